/* -s: a section's bytes, in hexadecimal and as text. */
#include "inspect/objdump/internal.h"

enum {
    ROW_BYTES = 16,
    GROUP_BYTES = 4,
    MIN_ADDRESS_DIGITS = 4,
    HEX_COLUMNS = 37, /* four groups of eight digits, each after a space, and one more space */
    ROWS_PER_BATCH = 4096,
};

typedef struct {
    const dump_object *object;
    uint64_t address;
    elf_bytes bytes;
    size_t address_digits;
    size_t phase;
} row_walk;

/* The groups are aligned in the section, and the row starts `phase` bytes into one. */
static void write_row(record_stream *out, const uint8_t *bytes, size_t count, size_t phase)
{
    char *row = stream_reserve(out, HEX_COLUMNS + 1 + ROW_BYTES + 1);
    char *text = row + HEX_COLUMNS + 1;
    memset(row, ' ', HEX_COLUMNS + 1 + ROW_BYTES);
    for (size_t index = 0; index < count; index++) {
        stream_format_byte(row + 1 + 2 * index + (index + phase) / GROUP_BYTES, bytes[index]);
        text[index] = stream_byte_as_text(bytes[index]);
    }
    text[ROW_BYTES] = '\n';
    out->bytes.count += HEX_COLUMNS + 1 + ROW_BYTES + 1;
}

static void print_rows(record_stream *out, void *context, size_t start, size_t end)
{
    const row_walk *walk = context;
    for (size_t offset = start * ROW_BYTES; offset < end * ROW_BYTES; offset += ROW_BYTES) {
        size_t count = min_u64(walk->bytes.size - offset, ROW_BYTES);
        stream_open_record(out, NULL);
        stream_char(out, ' ');
        stream_hex(out, "address", object_wrap(walk->object, walk->address + offset),
                   walk->address_digits);
        if (out->is_json)
            stream_bytes(out, "bytes", walk->bytes.data + offset, count, "");
        else
            write_row(out, walk->bytes.data + offset, count, walk->phase);
        stream_close_record(out);
    }
}

static void print_section_contents(dump_object *object, const dump_section *section)
{
    record_stream *out = object->out;
    elf_bytes bytes = object_get_contents(object, section);
    byte_span span = object_get_span(object, section, bytes.size);
    if (span.start >= span.end)
        return;
    uint64_t first = section->address + span.start;
    uint64_t last = section->address + span.end - 1;
    row_walk walk = {
        .object = object,
        .address = first,
        .bytes = {bytes.data + span.start, span.end - span.start},
        .address_digits =
            max_u64(stream_count_hex_digits(object_wrap(object, first | last)), MIN_ADDRESS_DIGITS),
        .phase = span.start % GROUP_BYTES,
    };
    stream_open_record(out, NULL);
    stream_text(out, "Contents of section ");
    stream_string(out, "section", section->name);
    stream_char(out, ':');
    if (object_shows(object, DUMP_FILE_OFFSETS))
        stream_print(out, "  (Starting at file offset: 0x{offset}%lx)",
                     section->offset + span.start);
    stream_char(out, '\n');
    if (section->flags & SECTION_COMPRESSED && object->reading.keeps_compressed)
        stream_text(out, " NOTE: This section is compressed, but its contents have NOT been "
                         "expanded for this dump.\n");
    stream_open_list(out, "rows");
    stream_parallel(out, (walk.bytes.size + ROW_BYTES - 1) / ROW_BYTES, ROWS_PER_BATCH, print_rows,
                    &walk);
    stream_close_list(out);
    stream_close_record(out);
}

void print_contents(dump_object *object)
{
    stream_open_list(object->out, "contents");
    VECTOR_EACH (section, &object->sections) {
        if (object_selects(object, section->name) && section->flags & SECTION_CONTENTS)
            print_section_contents(object, section);
    }
    stream_close_list(object->out);
}
