/* -p: the strings among a section's bytes. */
#include "base/escape.h"
#include "inspect/readelf/internal.h"

enum {
    OFFSET_DIGITS = 6,
    TEXT_COLUMN = 12,
};

static bool is_printable(uint8_t byte)
{
    return byte >= ' ' && byte <= '~';
}

/* These are data, not names, so away from a terminal only ASCII's control characters change. */
static void print_text(const readelf_file *file, lode_string text)
{
    if (file->options->is_for_terminal) {
        stream_string(file->out, NULL, text);
        return;
    }
    for (size_t plain; (plain = escape_plain_size(text)) < text.size;
         text = string_skip(text, plain + 1)) {
        uint8_t byte = (uint8_t)text.data[plain];
        stream_raw(file->out, string_slice(text, 0, plain));
        if (byte < 0x80)
            stream_char(file->out, '^');
        stream_char(file->out, (char)(byte < 0x80 ? byte + 0x40 : byte));
    }
    stream_raw(file->out, text);
}

/* The text breaks a string at each new line, and gives no offset for what comes next. Returns
 * whether that is still to come, as it is when only unprintable bytes were left. */
static bool print_string(const readelf_file *file, lode_string text, size_t offset, bool goes_on)
{
    record_stream *out = file->out;
    stream_open_record(out, NULL);
    stream_json_number(out, "offset", offset);
    stream_json_string(out, "string", text);
    stream_close_record(out);
    while (text.size && !out->is_json) {
        if (goes_on) {
            stream_pad(out, 0, TEXT_COLUMN);
        } else {
            stream_text(out, "  [");
            stream_pad(out, stream_count_hex_digits(offset), OFFSET_DIGITS);
            stream_hex(out, NULL, offset, 1);
            stream_text(out, "]  ");
        }
        const char *end = memchr(text.data, '\n', text.size);
        size_t size = end ? (size_t)(end - text.data) : text.size;
        print_text(file, string_slice(text, 0, size));
        stream_text(out, end ? "\\n\n" : "\n");
        goes_on = size + 1 < text.size;
        while (size < text.size && !is_printable((uint8_t)text.data[size]))
            size++;
        text = string_skip(text, size);
    }
    return goes_on;
}

void readelf_print_strings(const readelf_file *file, elf_bytes bytes)
{
    record_stream *out = file->out;
    bool has_any = false;
    bool goes_on = false;
    stream_open_list(out, "strings");
    for (size_t offset = 0; offset < bytes.size; offset++) {
        if (!is_printable(bytes.data[offset]))
            continue;
        const char *start = (const char *)bytes.data + offset;
        lode_string text = {start, strnlen(start, bytes.size - offset)};
        goes_on = print_string(file, text, offset, goes_on);
        offset += text.size;
        has_any = true;
    }
    stream_close_list(out);
    stream_text(out, has_any ? "\n" : "  No strings found in this section.\n");
}
