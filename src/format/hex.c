#include "format/hex.h"

enum {
    PIECE_SIZE = 128 << 10
};

#define DIGIT(value) (char)((value) < 10 ? '0' + (value) : 'A' + (value) - 10)

/* Without a table or a store through the writer, the compiler does many bytes at once. */
static inline uint8_t format_bytes(char *restrict digits, const uint8_t *restrict data, size_t size)
{
    uint8_t sum = 0;
    for (size_t index = 0; index < size; index++) {
        digits[2 * index] = DIGIT(data[index] >> 4);
        digits[2 * index + 1] = DIGIT(data[index] & 15);
        sum += data[index];
    }
    return sum;
}

static inline void append_bytes(hex_writer *writer, lode_string bytes)
{
    writer->sum += format_bytes(buffer_extend(writer->out, 2 * bytes.size),
                                (const uint8_t *)bytes.data, bytes.size);
}

/* The compiler does many bytes at once only for a constant size. */
static void append_data(hex_writer *writer, lode_string data)
{
    for (; data.size >= 16; data = string_skip(data, 16))
        append_bytes(writer, (lode_string){data.data, 16});
    append_bytes(writer, data);
}

static lode_string to_big_endian(char bytes[4], uint64_t value, size_t size)
{
    for (size_t index = 0; index < size; index++)
        bytes[size - 1 - index] = (char)(value >> 8 * index);
    return (lode_string){bytes, size};
}

static inline void append_number(hex_writer *writer, uint64_t value, size_t size)
{
    char *digits = buffer_extend(writer->out, 2 * size);
    uint8_t sum = 0;
    for (size_t index = 0; index < size; index++) {
        uint8_t byte = (uint8_t)(value >> 8 * (size - 1 - index));
        digits[2 * index] = "0123456789ABCDEF"[byte >> 4];
        digits[2 * index + 1] = "0123456789ABCDEF"[byte & 15];
        sum += byte;
    }
    writer->sum += sum;
}

void hex_flush(hex_writer *writer)
{
    if (!writer->error)
        writer->error = output_append(writer->output, buffer_string(writer->out));
    writer->out->count = 0;
}

static void end_record(hex_writer *writer, uint8_t checksum)
{
    append_number(writer, checksum, 1);
    buffer_append_string(writer->out, writer->line_end);
    writer->sum = 0;
    if (writer->output && writer->out->count >= PIECE_SIZE)
        hex_flush(writer);
}

/* ---- Intel hex ---- */

void hex_append_intel_record(hex_writer *writer, hex_record_type type, uint64_t address,
                             lode_string data)
{
    VECTOR_PUSH(writer->out, ':');
    append_number(writer, data.size << 24 | (address & 0xffff) << 8 | type, 4);
    append_data(writer, data);
    end_record(writer, (uint8_t)-writer->sum);
}

void hex_append_intel_setting(hex_writer *writer, hex_record_type type, uint32_t value, size_t size)
{
    hex_append_intel_record(writer, type, 0, to_big_endian((char[4]){0}, value, size));
}

/* ---- S-records ---- */

/* Addresses of 2, 3 and 4 bytes make data S1, S2 and S3, and an end S9, S8 and S7. */
static void append_s_record(hex_writer *writer, size_t type, size_t address_size, uint64_t address,
                            lode_string data)
{
    VECTOR_PUSH(writer->out, 'S');
    VECTOR_PUSH(writer->out, (char)('0' + type));
    append_number(writer, address_size + data.size + 1, 1);
    append_number(writer, address, address_size);
    append_data(writer, data);
    end_record(writer, (uint8_t)~writer->sum);
}

size_t hex_s_address_size(uint64_t highest_address)
{
    if (highest_address > 0xffffff)
        return 4;
    return highest_address > 0xffff ? 3 : 2;
}

void hex_append_s_title(hex_writer *writer, lode_string title)
{
    append_s_record(writer, 0, 2, 0, title);
}

void hex_append_s_data(hex_writer *writer, size_t address_size, uint64_t address, lode_string data)
{
    append_s_record(writer, address_size - 1, address_size, address, data);
}

void hex_append_s_end(hex_writer *writer, size_t address_size, uint64_t entry)
{
    append_s_record(writer, 11 - address_size, address_size, entry, STRING(""));
}
