#include "asm/nasm/diagnostics/message.h"

#include "asm/nasm/diagnostics/source_range.h"
#include "asm/nasm/listing.h"
#include "asm/nasm/preprocess/preprocessor.h"

enum {
    MAX_MESSAGES = 10000,
    MAX_SUGGESTIONS = 100,
};

const asm_location *asm_get_location(asm_state *as)
{
    return as->current.location || !as->input.preprocessor
               ? as->current.location
               : preprocessor_get_location(as->input.preprocessor);
}

/* ---- Adding messages ---- */

static bool is_repeat(asm_state *as, const lode_location *location, lode_string text)
{
    lode_buffer key = {};
    buffer_format(&key, "%.*s:%u:%.*s", STRING_ARGS(location->file), location->line,
                  STRING_ARGS(text));
    bool is_seen = map_get(&as->messages.seen, buffer_string(&key));
    if (!is_seen)
        map_insert(&as->messages.seen, arena_string(as->arena, buffer_string(&key)))->id = 1;
    VECTOR_FREE(&key);
    return is_seen;
}

static void add_message(asm_state *as, lode_severity severity, asm_tokens offending_token,
                        lode_string text)
{
    asm_messages *messages = &as->messages;
    const asm_location *origin = asm_get_location(as);
    asm_source_range range = source_range_find(as, origin, offending_token);
    if (as->listing)
        listing_add_message(as->listing, severity, text);
    messages->has_error |= severity == SEVERITY_ERROR;
    /* After one error in a hidden macro, errors in its other lines are redundant. */
    bool is_hidden = origin && origin->is_in_hidden_macro;
    messages->last_was_dropped =
        is_repeat(as, &range.location, is_hidden && severity == SEVERITY_ERROR ? STRING("") : text);
    if (messages->last_was_dropped)
        return;

    asm_message message = {.sequence = origin ? origin->sequence : UINT32_MAX};
    message.text.has_visual_studio_places = as->options->has_visual_studio_places;
    message.backtrace.has_visual_studio_places = as->options->has_visual_studio_places;
    message.text.is_json = message.backtrace.is_json = as->options->has_json_messages;
    report_add(&message.text, severity, &range.location, text);
    add_macro_backtrace(as, &range, &message.backtrace);
    if (messages->list.count >= MAX_MESSAGES && messages->has_error) {
        report_note(&message.backtrace, nullptr, "stopping after %d messages", MAX_MESSAGES);
        messages->is_fatal = true;
    } else if (messages->list.count + 1 == MAX_MESSAGES && !messages->has_error) {
        report_note(&message.backtrace, nullptr, "after %d warnings, no more are shown",
                    MAX_MESSAGES);
    }
    VECTOR_PUSH(&messages->list, message);
}

__attribute__((format(printf, 5, 0))) static void
add_formatted(asm_state *as, lode_severity severity, asm_tokens offending_token,
              const char *class_name, const char *format, va_list arguments)
{
    asm_messages *messages = &as->messages;
    messages->last_was_dropped =
        as->replay.pass_kind == PASS_LAYOUT || messages->is_fatal ||
        (severity == SEVERITY_WARNING && messages->list.count >= MAX_MESSAGES);
    if (messages->last_was_dropped)
        return;
    lode_buffer text = {};
    buffer_vformat(&text, format, arguments);
    if (class_name)
        buffer_format(&text, " [-w+%s%s]", severity == SEVERITY_ERROR ? "error=" : "", class_name);
    add_message(as, severity, offending_token, buffer_string(&text));
    VECTOR_FREE(&text);
}

bool asm_error(asm_state *as, asm_tokens offending_token, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(as, SEVERITY_ERROR, offending_token, nullptr, format, arguments);
    va_end(arguments);
    as->current.progress.has_failed = true;
    as->messages.has_certain_error |= as->replay.pass_kind != PASS_LAYOUT;
    return false;
}

void asm_provisional_error(asm_state *as, const char *text)
{
    bool had_certain_error = as->messages.has_certain_error;
    asm_error(as, AT_CALL, "%s", text);
    as->messages.has_certain_error = had_certain_error;
}

bool asm_fatal(asm_state *as, asm_tokens offending_token, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(as, SEVERITY_ERROR, offending_token, nullptr, format, arguments);
    va_end(arguments);
    as->messages.is_fatal = true;
    return false;
}

void asm_warn(asm_state *as, warning_class class, asm_tokens offending_token, const char *format,
              ...)
{
    as->messages.last_was_dropped = !(as->current.modes.warnings.enabled >> class & 1);
    if (as->messages.last_was_dropped)
        return;
    lode_severity severity =
        as->current.modes.warnings.fatal >> class & 1 ? SEVERITY_ERROR : SEVERITY_WARNING;
    va_list arguments;
    va_start(arguments, format);
    add_formatted(as, severity, offending_token, warning_name(class), format, arguments);
    va_end(arguments);
    if (!as->messages.last_was_dropped)
        VECTOR_LAST(&as->messages.list)->class = class;
}

static void free_message(asm_message *message)
{
    VECTOR_FREE(&message->text.text);
    VECTOR_FREE(&message->backtrace.text);
}

void asm_withdraw_warning(asm_state *as, warning_class class)
{
    asm_message *last = as->messages.list.count ? VECTOR_LAST(&as->messages.list) : nullptr;
    if (last && last->sequence == as->input.sequence && last->class == class) {
        free_message(last);
        as->messages.list.count--;
    }
}

bool asm_expected(asm_state *as, const asm_token *found, const char *what)
{
    switch ((*found)->kind) {
    case TOKEN_END:
        return asm_error(as, AT_LINE, "expected %s at the end of the line", what);
    case TOKEN_OPEN_STRING:
        return asm_error(as, AT_TOKEN(found), "this string lacks its closing %c", *(*found)->text);
    default:
        return asm_error(as, AT_TOKEN(found), "expected %s, found '%s'", what, (*found)->text);
    }
}

void asm_note(asm_state *as, const char *format, ...)
{
    if (as->messages.last_was_dropped)
        return;
    lode_buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    report_add(&VECTOR_LAST(&as->messages.list)->text, SEVERITY_NOTE, nullptr,
               buffer_string(&text));
    VECTOR_FREE(&text);
}

void asm_note_at(asm_state *as, const asm_location *origin, asm_token offending_token,
                 const char *text)
{
    if (as->messages.last_was_dropped || !origin)
        return;
    lode_location location = source_range_find(as, origin, AT_TOKEN(&offending_token)).location;
    report_note(&VECTOR_LAST(&as->messages.list)->backtrace, &location, "%s", text);
}

bool asm_can_suggest(const asm_state *as)
{
    return !as->messages.last_was_dropped && as->messages.list.count <= MAX_SUGGESTIONS;
}

void asm_suggest(asm_state *as, lode_string name)
{
    if (name.size)
        asm_note(as, "did you mean '%.*s'?", STRING_ARGS(name));
}

/* ---- Handing them over ---- */

void messages_clear(asm_messages *messages)
{
    VECTOR_EACH (message, &messages->list)
        free_message(message);
    VECTOR_FREE(&messages->list);
    map_free(&messages->seen);
    map_free(&messages->search_counts);
    *messages = (asm_messages){};
}

static int compare_order(const void *left, const void *right)
{
    const asm_message *first = *(const asm_message *const *)left;
    const asm_message *second = *(const asm_message *const *)right;
    if (first->sequence != second->sequence)
        return first->sequence < second->sequence ? -1 : 1;
    return first < second ? -1 : 1;
}

void messages_deliver(asm_messages *messages, lode_report *report)
{
    VECTOR(asm_message *) ordered = {};
    VECTOR_EACH (message, &messages->list)
        VECTOR_PUSH(&ordered, message);
    if (ordered.count)
        qsort(ordered.items, ordered.count, sizeof *ordered.items, compare_order);
    VECTOR_EACH (message, &ordered) {
        report_merge(report, &(*message)->text);
        report_merge(report, &(*message)->backtrace);
    }
    VECTOR_FREE(&ordered);
    messages_clear(messages);
}
