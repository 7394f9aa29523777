/* The three output formats. The two text ones are cut into records as objcopy cuts them. */
#include "image/image.h"

#include "format/hex.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    MAX_GAP_SIZE = 1 << 30,
    RECORD_DATA_SIZE = 16,
    MAX_TITLE_LENGTH = 40,
    MAX_SEGMENTED_ADDRESS = 0xfffff,
};

static uint64_t last_address(const image_layout *layout)
{
    const image_piece *last = VECTOR_LAST(&layout->pieces);
    return last->address + last->bytes.size - 1;
}

static uint64_t gap_before(const image_piece *piece)
{
    return piece->address - (piece[-1].address + piece[-1].bytes.size);
}

/* Such a gap is nearly always a section for RAM that was given no load address in the ROM. */
static bool check_gaps(const image_layout *layout, const char *path, lode_report *report)
{
    for (const image_piece *piece = layout->pieces.items + 1; piece <= VECTOR_LAST(&layout->pieces);
         piece++) {
        if (gap_before(piece) <= MAX_GAP_SIZE)
            continue;
        report_error(report, FILE_LOCATION(path),
                     "%s at 0x%" PRIx64 " and %s at 0x%" PRIx64
                     " are too far apart: a binary image fills gaps of at most 1 GiB",
                     piece[-1].name, piece[-1].address, piece->name, piece->address);
        report_note(
            report, NULL,
            "load both into one memory with AT> in the linker script, or use -O ihex or srec");
        return false;
    }
    return true;
}

bool image_check_range(const image_layout *layout, image_format format, const char *path,
                       lode_report *report)
{
    uint64_t first = layout->pieces.items[0].address;
    uint64_t last = last_address(layout);
    /* 64-bit MIPS and x86-64 reach the upper 2 GiB of a 32-bit bus by negative addresses. */
    bool fits = format == IMAGE_BINARY ? last - first <= UINT32_MAX
                                       : last <= UINT32_MAX || first >= (uint64_t)INT32_MIN;
    if (!fits)
        report_error(report, FILE_LOCATION(path),
                     "its contents reach from 0x%" PRIx64 " to 0x%" PRIx64 ", and %s", first, last,
                     format == IMAGE_BINARY ? "a binary image holds at most 4 GiB"
                                            : "this format has 32-bit addresses");
    return fits && (format != IMAGE_BINARY || check_gaps(layout, path, report));
}

/* ---- Binary ---- */

/* In a regular file, a gap is a hole that takes no space. */
static int write_gap(lode_output *output, uint64_t size)
{
    static const char zeros[4096];
    if (output->route != OUTPUT_IN_PLACE)
        return lseek(output->descriptor, (off_t)size, SEEK_CUR) < 0 ? errno : 0;
    int error = 0;
    while (size > 0 && !error) {
        size_t step = size < sizeof zeros ? size : sizeof zeros;
        error = output_append(output, (lode_string){zeros, step});
        size -= step;
    }
    return error;
}

static int write_binary(lode_output *output, const image_layout *layout)
{
    VECTOR_EACH (piece, &layout->pieces) {
        int error = piece > layout->pieces.items ? write_gap(output, gap_before(piece)) : 0;
        if (!error)
            error = output_append(output, piece->bytes);
        if (error)
            return error;
    }
    return 0;
}

/* ---- Records ---- */

static lode_string take_data(lode_string *rest, size_t limit)
{
    size_t size = min_u64(rest->size, RECORD_DATA_SIZE);
    lode_string data = string_slice(*rest, 0, min_u64(size, limit));
    *rest = string_skip(*rest, data.size);
    return data;
}

/* A record has 16 bits of address. Its base is set as an 8086 segment as long as that reaches. */
static void append_hex_base(hex_writer *writer, uint32_t old_base, uint32_t base)
{
    if (base <= MAX_SEGMENTED_ADDRESS) {
        hex_append_intel_setting(writer, HEX_SEGMENT, base >> 4, 2);
        return;
    }
    if (old_base > 0 && old_base <= MAX_SEGMENTED_ADDRESS)
        hex_append_intel_setting(writer, HEX_SEGMENT, 0, 2);
    hex_append_intel_setting(writer, HEX_UPPER_ADDRESS, base >> 16, 2);
}

static void append_intel_hex(hex_writer *writer, const image_layout *layout)
{
    uint32_t base = 0;
    VECTOR_EACH (piece, &layout->pieces) {
        uint32_t address = (uint32_t)piece->address;
        for (lode_string rest = piece->bytes; rest.size > 0;) {
            if (address - base > 0xffff) {
                append_hex_base(writer, base, address & 0xffff0000);
                base = address & 0xffff0000;
            }
            lode_string data = take_data(&rest, 0x10000 - (address - base));
            hex_append_intel_record(writer, HEX_DATA, address - base, data);
            address += (uint32_t)data.size;
        }
    }
    uint32_t entry = (uint32_t)layout->entry;
    if (entry > MAX_SEGMENTED_ADDRESS)
        hex_append_intel_setting(writer, HEX_ENTRY, entry, 4);
    else if (entry > 0)
        hex_append_intel_setting(writer, HEX_SEGMENTED_ENTRY,
                                 (entry & 0xf0000) << 12 | (entry & 0xffff), 4);
    hex_append_intel_record(writer, HEX_END, 0, STRING(""));
}

static void append_s_records(hex_writer *writer, const image_layout *layout, const char *title)
{
    size_t address_size = hex_s_address_size(last_address(layout) | (uint32_t)layout->entry);
    hex_append_s_title(writer, (lode_string){title, strnlen(title, MAX_TITLE_LENGTH)});
    VECTOR_EACH (piece, &layout->pieces) {
        for (lode_string rest = piece->bytes; rest.size > 0;) {
            uint64_t address = piece->address + (piece->bytes.size - rest.size);
            hex_append_s_data(writer, address_size, address, take_data(&rest, SIZE_MAX));
        }
    }
    hex_append_s_end(writer, address_size, layout->entry);
}

static int write_records(lode_output *output, const image_layout *layout, image_format format,
                         const char *title)
{
    lode_buffer text = {0};
    hex_writer writer = {.out = &text, .output = output, .line_end = STRING("\r\n")};
    if (format == IMAGE_INTEL_HEX)
        append_intel_hex(&writer, layout);
    else
        append_s_records(&writer, layout, title);
    hex_flush(&writer);
    VECTOR_FREE(&text);
    return writer.error;
}

int image_write(const image_layout *layout, image_format format, const char *output_path)
{
    lode_output output;
    int error = output_open(&output, output_path, 0666);
    if (error)
        return error;
    error = format == IMAGE_BINARY ? write_binary(&output, layout)
                                   : write_records(&output, layout, format, output_path);
    if (!error)
        return output_commit(&output);
    output_abandon(&output);
    return error;
}
