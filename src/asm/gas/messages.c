#include "asm/gas/messages.h"

#include "asm/gas/input.h"
#include "asm/gas/scanner.h"

constexpr size_t MAX_MESSAGE_COUNT = 1000;
constexpr size_t MAX_SUGGESTION_COUNT = 100;
constexpr unsigned MAX_BACKTRACE_LENGTH = 8;

static size_t measure_token(const char *text)
{
    if (*text == '"')
        return (size_t)(gas_skip_quoted(text) - text);
    const char *word = text + (*text == '%' || *text == '@');
    return max_u64((size_t)(gas_skip_class(word, CHARACTER_NAME) - text), 1);
}

static bool is_line_end(char character)
{
    return character == '\n' || character == COMMENT_LINE_END;
}

/* A `width` of 0 means that of the token. */
static lode_location describe_location(gas_state *gas, gas_location location, size_t width)
{
    lode_location described = gas_find_line(gas, location);
    const gas_buffer *buffer = gas_find_buffer(gas, location);
    const char *token = buffer->text.data + (location - buffer->start);
    const char *start = token;
    while (start > buffer->text.data && !is_line_end(start[-1]))
        start--;
    const char *end = token;
    while (!is_line_end(*end) && !(end[0] == '\r' && end[1] == '\n'))
        end++;
    described.text = (lode_string){start, (size_t)(end - start)};
    described.column = (uint32_t)(token - start) + 1;
    described.width =
        (uint32_t)max_u64(min_u64(width ? width : measure_token(token), (size_t)(end - token)), 1);
    return described;
}

static void build_backtrace(gas_state *gas, gas_location location)
{
    const gas_buffer *buffer = gas_find_buffer(gas, location);
    for (unsigned length = 0; buffer->caller; length++) {
        const gas_buffer *outer = gas_find_buffer(gas, buffer->caller);
        if (length < MAX_BACKTRACE_LENGTH || !outer->caller) {
            lode_location caller = describe_location(gas, buffer->caller, 0);
            if (buffer->is_macro)
                report_note(&gas->backtrace, &caller, "in this call of macro '%.*s'",
                            STRING_ARGS(buffer->name));
            else
                report_note(&gas->backtrace, &caller,
                            buffer->definition ? "in this repetition" : "included from here");
        }
        buffer = outer;
    }
}

void gas_flush_messages(gas_state *gas)
{
    report_merge(gas->report, &gas->backtrace);
}

[[gnu::format(printf, 5, 0)]] static void add_message(gas_state *gas, lode_severity severity,
                                                      gas_location location, size_t width,
                                                      const char *format, va_list arguments)
{
    gas_flush_messages(gas);
    if (severity == SEVERITY_WARNING && gas->options->has_fatal_warnings)
        severity = SEVERITY_ERROR;
    gas->error_count += severity == SEVERITY_ERROR;
    gas->hides_notes = severity == SEVERITY_WARNING
                           ? gas->options->hides_warnings || gas->message_count >= MAX_MESSAGE_COUNT
                           : gas->error_count > MAX_MESSAGE_COUNT;
    if (gas->hides_notes)
        return;
    lode_buffer text = {};
    buffer_vformat(&text, format, arguments);
    lode_location described =
        location ? describe_location(gas, location, width) : (lode_location){};
    report_add(gas->report, severity, location ? &described : nullptr, buffer_string(&text));
    VECTOR_FREE(&text);
    gas->message_count++;
    if (location)
        build_backtrace(gas, location);
    if (gas->error_count == MAX_MESSAGE_COUNT) {
        report_note(&gas->backtrace, nullptr, "stopping after %zu errors", MAX_MESSAGE_COUNT);
        gas->input.has_ended = true;
    }
}

#define ADD_MESSAGE(severity, location, width)                          \
    do {                                                                \
        va_list arguments;                                              \
        va_start(arguments, format);                                    \
        add_message(gas, severity, location, width, format, arguments); \
        va_end(arguments);                                              \
    } while (0)

bool gas_error(gas_state *gas, const char *text, const char *format, ...)
{
    ADD_MESSAGE(SEVERITY_ERROR, gas_locate(gas, text), 0);
    return false;
}

bool gas_error_at(gas_state *gas, gas_location location, const char *format, ...)
{
    ADD_MESSAGE(SEVERITY_ERROR, location, 0);
    return false;
}

bool gas_error_in(gas_state *gas, lode_string range, const char *format, ...)
{
    ADD_MESSAGE(SEVERITY_ERROR, gas_locate(gas, range.data), range.size);
    return false;
}

bool gas_fatal(gas_state *gas, gas_location location, const char *format, ...)
{
    ADD_MESSAGE(SEVERITY_ERROR, location, 0);
    gas->input.has_ended = true;
    return false;
}

void gas_warn(gas_state *gas, const char *text, const char *format, ...)
{
    ADD_MESSAGE(SEVERITY_WARNING, gas_locate(gas, text), 0);
}

void gas_warn_at(gas_state *gas, gas_location location, const char *format, ...)
{
    ADD_MESSAGE(SEVERITY_WARNING, location, 0);
}

bool gas_expected(gas_state *gas, const char *what)
{
    if (gas_is_at_end(gas))
        return gas_error(gas, gas->cursor, "expected %s, found the end of the statement", what);
    return gas_error(gas, gas->cursor, "expected %s, found '%.*s'", what,
                     (int)measure_token(gas->cursor), gas->cursor);
}

void gas_note(gas_state *gas, const char *format, ...)
{
    if (gas->hides_notes)
        return;
    lode_buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    report_add(gas->report, SEVERITY_NOTE, nullptr, buffer_string(&text));
    VECTOR_FREE(&text);
}

void gas_note_at(gas_state *gas, gas_location location, const char *text)
{
    if (gas->hides_notes || !location)
        return;
    lode_location described = describe_location(gas, location, 0);
    report_note(&gas->backtrace, &described, "%s", text);
}

bool gas_can_suggest(const gas_state *gas)
{
    return gas->message_count <= MAX_SUGGESTION_COUNT;
}
