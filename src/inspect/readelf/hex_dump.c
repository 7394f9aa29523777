/* Bytes in rows, in hexadecimal and as text. */
#include "inspect/readelf/internal.h"

enum {
    ROW_SIZE = 16,
    GROUP_SIZE = 4,
    ROWS_PER_BATCH = 4096,
};

typedef struct {
    elf_bytes bytes;
    uint64_t address;
} hex_job;

/* Inlined twice, so that the loops over a whole row have a constant count. */
__attribute__((always_inline)) static inline void print_hex_row(record_stream *out,
                                                                const uint8_t *bytes, size_t size)
{
    const size_t text_column = 1 + 2 * ROW_SIZE + ROW_SIZE / GROUP_SIZE;
    char *row = stream_reserve(out, text_column + ROW_SIZE + 1);
    uint8_t copy[ROW_SIZE];
    memcpy(copy, bytes, size);
    memset(row, ' ', text_column);
#pragma GCC unroll 16
    for (size_t index = 0; index < size; index++)
        stream_format_byte(row + 1 + 2 * index + index / GROUP_SIZE, copy[index]);
    for (size_t index = 0; index < size; index++)
        row[text_column + index] = stream_byte_as_text(copy[index]);
    row[text_column + size] = '\n';
    out->bytes.count += text_column + size + 1;
}

static void print_hex_rows(record_stream *out, void *context, size_t start, size_t end)
{
    const hex_job *job = context;
    for (size_t offset = start * ROW_SIZE; offset < end * ROW_SIZE; offset += ROW_SIZE) {
        stream_text(out, "  0x");
        stream_hex(out, NULL, job->address + offset, 8);
        if (job->bytes.size - offset >= ROW_SIZE)
            print_hex_row(out, job->bytes.data + offset, ROW_SIZE);
        else
            print_hex_row(out, job->bytes.data + offset, (job->bytes.size - offset) % ROW_SIZE);
    }
}

void readelf_print_hex_dump(record_stream *out, elf_bytes bytes, uint64_t address)
{
    if (out->is_json)
        stream_bytes(out, "bytes", bytes.data, bytes.size, "");
    else
        stream_parallel(out, (bytes.size + ROW_SIZE - 1) / ROW_SIZE, ROWS_PER_BATCH, print_hex_rows,
                        &(hex_job){bytes, address});
    stream_char(out, '\n');
}
