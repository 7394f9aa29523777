/* A flat image as a file: its raw bytes, or those in lines of hexadecimal. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/bin.h"
#include "format/hex.h"

constexpr int RECORD_SIZE = 32;

constexpr uint64_t MAX_IMAGE_SIZE = (uint64_t)4 << 30;

static uint64_t get_image_end(const bin_state *state)
{
    uint64_t end = state->origin;
    VECTOR_EACH (section, &state->order) {
        if ((*section)->contents.count)
            end = bin_details(*section)->load.address + (*section)->contents.count;
    }
    return end;
}

static void write_raw(const bin_state *state, lode_buffer *out)
{
    VECTOR_EACH (section, &state->order) {
        if (!(*section)->contents.count)
            continue;
        buffer_fill(out, 0, bin_details(*section)->load.address - state->origin - out->count);
        buffer_append_string(out, buffer_string(&(*section)->contents));
    }
}

/* A record ends at a multiple of its size. */
static lode_string consume_record(lode_string *rest, uint64_t address)
{
    size_t capacity = RECORD_SIZE - address % RECORD_SIZE;
    lode_string data = string_slice(*rest, 0, rest->size < capacity ? rest->size : capacity);
    *rest = string_skip(*rest, data.size);
    return data;
}

static void write_records(const bin_state *state, bool is_intel, lode_buffer *out)
{
    hex_writer writer = {.out = out, .line_end = STRING("\n")};
    uint64_t end = get_image_end(state);
    size_t address_size = hex_s_address_size(end > state->origin ? end - 1 : 0);
    uint64_t upper_address = 0;
    if (!is_intel)
        hex_append_s_title(&writer, STRING(""));
    VECTOR_EACH (section, &state->order) {
        uint64_t address = bin_details(*section)->load.address;
        for (lode_string rest = buffer_string(&(*section)->contents); rest.size;) {
            lode_string data = consume_record(&rest, address);
            if (is_intel && address >> 16 != upper_address) {
                upper_address = address >> 16;
                hex_append_intel_setting(&writer, HEX_UPPER_ADDRESS, (uint32_t)upper_address, 2);
            }
            if (is_intel)
                hex_append_intel_record(&writer, HEX_DATA, address, data);
            else
                hex_append_s_data(&writer, address_size, address, data);
            address += data.size;
        }
    }
    if (is_intel)
        hex_append_intel_record(&writer, HEX_END, 0, STRING(""));
    else
        hex_append_s_end(&writer, address_size, 0);
}

void bin_write_image(asm_state *as, lode_buffer *out)
{
    const bin_state *state = as->format_state;
    bool is_raw = as->format == &bin_format;
    uint64_t end = get_image_end(state);
    if (end - (is_raw ? state->origin : 0) > MAX_IMAGE_SIZE)
        asm_error(as, AT_LINE, "the image reaches from 0x%lx to 0x%lx, and %s", state->origin, end,
                  is_raw ? "the limit is 4 GiB" : "this format has 32-bit addresses");
    else if (is_raw)
        write_raw(state, out);
    else
        write_records(state, as->format == &intel_hex_format, out);
}
