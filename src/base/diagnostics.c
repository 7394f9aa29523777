#include "base/diagnostics.h"

#include "base/escape.h"

/* Of a longer source line, this many bytes are shown on each side of the caret. */
enum {
    CONTEXT_SIZE = 120
};

static bool is_control(unsigned char byte)
{
    return (byte < ' ' && byte != '\t') || byte == 0x7f;
}

static bool continues_utf8(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

void buffer_append_escaped(lode_buffer *out, lode_string text)
{
    size_t start = 0;
    for (size_t index = 0; index < text.size; index++) {
        if (LIKELY(!is_control((unsigned char)text.data[index])))
            continue;
        buffer_append_string(out, string_slice(text, start, index));
        buffer_format(out, "\\x%02x", (unsigned char)text.data[index]);
        start = index + 1;
    }
    buffer_append_string(out, string_skip(text, start));
}

/* As wide as buffer_append_escaped() shows the text. Tabs stay tabs, to line up at any tab width.
 */
static void append_same_width(lode_buffer *out, lode_string text, char filler)
{
    for (size_t index = 0; index < text.size; index++) {
        unsigned char byte = (unsigned char)text.data[index];
        if (byte == '\t')
            VECTOR_PUSH(out, '\t');
        else if (!continues_utf8(byte))
            buffer_fill(out, filler, is_control(byte) ? 4 : 1);
    }
}

static void append_source_line(lode_buffer *out, const lode_location *location)
{
    size_t caret =
        (size_t)min_u64(location->column ? location->column - 1 : 0, location->text.size);
    size_t start = caret - (size_t)min_u64(caret, CONTEXT_SIZE);
    size_t end = (size_t)min_u64(caret + CONTEXT_SIZE, location->text.size);
    size_t margin_start = out->count;
    buffer_format(out, "%5u", location->line);
    size_t margin = out->count - margin_start;
    buffer_append_string(out, STRING(" | "));
    buffer_append_escaped(out, string_slice(location->text, start, end));
    VECTOR_PUSH(out, '\n');
    if (!location->column)
        return;

    buffer_fill(out, ' ', margin);
    buffer_append_string(out, STRING(" | "));
    append_same_width(out, string_slice(location->text, start, caret), ' ');
    VECTOR_PUSH(out, '^');
    size_t marked_end = (size_t)min_u64(caret + location->width, end);
    if (marked_end > caret + 1)
        append_same_width(out, string_slice(location->text, caret + 1, marked_end), '~');
    VECTOR_PUSH(out, '\n');
}

static void append_location(lode_report *report, const lode_location *location)
{
    lode_buffer *out = &report->text;
    buffer_append_escaped(out, location->file);
    if (report->has_visual_studio_places) {
        buffer_format(out, location->line ? "(%u) : " : " : ", location->line);
        return;
    }
    if (location->line)
        buffer_format(out, ":%u", location->line);
    if (location->line && location->column)
        buffer_format(out, ":%u", location->column);
    buffer_append_string(out, STRING(": "));
}

static void append_json(lode_buffer *out, lode_severity severity, const lode_location *location,
                        lode_string message)
{
    static const char names[][8] = {"note", "warning", "error"};
    buffer_format(out, "{\"severity\":\"%s\",\"message\":", names[severity]);
    escape_append_json_string(out, message);
    if (location) {
        buffer_append_string(out, STRING(",\"file\":"));
        escape_append_json_string(out, location->file);
        if (location->line)
            buffer_format(out, ",\"line\":%u", location->line);
        if (location->line && location->column)
            buffer_format(out, ",\"column\":%u,\"end_column\":%u", location->column,
                          location->column + (location->width ? location->width : 1));
    }
    buffer_append_string(out, STRING("}\n"));
}

void report_add(lode_report *report, lode_severity severity, const lode_location *location,
                lode_string message)
{
    static const char *const labels[] = {"note: ", "warning: ", "error: "};
    lode_buffer *out = &report->text;
    report->error_count += severity == SEVERITY_ERROR;
    report->warning_count += severity == SEVERITY_WARNING;
    if (report->is_json) {
        append_json(out, severity, location, message);
        return;
    }
    if (location)
        append_location(report, location);
    else
        buffer_append_string(out, severity == SEVERITY_NOTE ? STRING("  ") : STRING("lode: "));
    buffer_append_string(out, string_from(labels[severity]));
    buffer_append_escaped(out, message);
    VECTOR_PUSH(out, '\n');
    if (location && location->text.size)
        append_source_line(out, location);
}

__attribute__((format(printf, 4, 0))) static void
add_formatted(lode_report *report, lode_severity severity, const lode_location *location,
              const char *format, va_list arguments)
{
    lode_buffer message = {0};
    buffer_vformat(&message, format, arguments);
    report_add(report, severity, location, buffer_string(&message));
    VECTOR_FREE(&message);
}

void report_error(lode_report *report, const lode_location *location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(report, SEVERITY_ERROR, location, format, arguments);
    va_end(arguments);
}

void report_warning(lode_report *report, const lode_location *location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(report, SEVERITY_WARNING, location, format, arguments);
    va_end(arguments);
}

void report_note(lode_report *report, const lode_location *location, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(report, SEVERITY_NOTE, location, format, arguments);
    va_end(arguments);
}

void report_merge(lode_report *report, lode_report *other)
{
    VECTOR_MOVE(&report->text, &other->text);
    report->error_count += other->error_count;
    report->warning_count += other->warning_count;
    *other = (lode_report){0};
}

void report_print(lode_report *report, FILE *stream)
{
    if (report->text.count)
        fwrite(report->text.items, 1, report->text.count, stream);
    VECTOR_FREE(&report->text);
}

int report_exit_status(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    perror("lode: error: cannot write the output");
    return EXIT_FAILURE;
}
