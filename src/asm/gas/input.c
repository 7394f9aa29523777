#include "asm/gas/input.h"

#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "asm/gas/statement.h"
#include "base/text_file.h"

constexpr uint64_t MAX_INPUT_SIZE = UINT32_MAX;
constexpr uint64_t MAX_EXPANDED_SIZE = 1 << 30;

/* ---- Locations ---- */

gas_buffer *gas_find_buffer(const gas_state *gas, gas_location location)
{
    size_t low = 0;
    for (size_t high = gas->input.buffers.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (gas->input.buffers.items[middle]->start <= location)
            low = middle;
        else
            high = middle;
    }
    return gas->input.buffers.items[low];
}

/* Nothing counts lines while the text is parsed. Requests tend to be near the previous one. */
static uint32_t count_line_ends(gas_buffer *buffer, uint32_t size)
{
    uint32_t start = size < buffer->counted_size ? size : buffer->counted_size;
    uint32_t end = size < buffer->counted_size ? buffer->counted_size : size;
    uint32_t count = 0;
    for (const char *next = buffer->text.data + start; next < buffer->text.data + end; next++)
        count += *next == '\n' || *next == COMMENT_LINE_END;
    buffer->counted_lines += size < buffer->counted_size ? -count : count;
    buffer->counted_size = size;
    return buffer->counted_lines;
}

static void apply_line_marker(const gas_buffer *buffer, lode_location *position)
{
    size_t end = 0;
    for (size_t high = buffer->markers.count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (buffer->markers.items[middle].physical_line <= position->line)
            end = middle + 1;
        else
            high = middle;
    }
    const gas_line_marker *marker = end ? &buffer->markers.items[end - 1] : nullptr;
    if (marker && marker->file.size) {
        position->file = marker->file;
        position->line += marker->line - marker->physical_line;
    }
}

lode_location gas_find_line(gas_state *gas, gas_location location)
{
    uint32_t line = 1;
    gas_buffer *buffer = gas_find_buffer(gas, location);
    for (;; buffer = gas_find_buffer(gas, location)) {
        line += count_line_ends(buffer, location - buffer->start);
        location = buffer->definition;
        if (!location)
            break;
    }
    lode_location position = {.file = buffer->name, .line = line};
    apply_line_marker(buffer, &position);
    return position;
}

void gas_read_line_marker(gas_state *gas)
{
    gas_buffer *buffer = gas->input.buffer;
    const char *digits = gas_skip_class(gas->cursor + 1, CHARACTER_SPACE);
    const char *quote = gas_skip_class(gas_skip_class(digits, CHARACTER_DIGIT), CHARACTER_SPACE);
    if (buffer->definition || !gas_has_class(*digits, CHARACTER_DIGIT) || *quote != '"' ||
        gas_skip_quoted(quote) == quote + 1 || gas_skip_quoted(quote)[-1] != '"')
        return;
    gas_line_marker marker = {
        .physical_line = count_line_ends(buffer, (uint32_t)(quote - buffer->text.data)) + 2,
        .line = (uint32_t)strtoul(digits, nullptr, 10),
    };
    gas->cursor = quote;
    bool is_new = !buffer->markers.count ||
                  VECTOR_LAST(&buffer->markers)->physical_line < marker.physical_line;
    if (is_new && gas_parse_string(gas, &marker.file))
        VECTOR_PUSH(&buffer->markers, marker);
}

/* ---- Buffers ---- */

gas_buffer *gas_add_buffer(gas_state *gas, gas_buffer description)
{
    description.start = (gas_location)gas->input.size + 1;
    gas->input.size += description.text.size;
    gas_buffer *buffer = arena_copy(&gas->arena, &description, sizeof description);
    VECTOR_PUSH(&gas->input.buffers, buffer);
    return buffer;
}

static void run_buffer(gas_state *gas, gas_buffer description)
{
    gas_input *input = &gas->input;
    if (input->size + description.text.size >= MAX_INPUT_SIZE) {
        gas_fatal(gas, description.caller, "the source is larger than the limit of 4 GiB");
        return;
    }
    gas_buffer *outer = input->buffer;
    const char *cursor = gas->cursor;
    const char *statement = gas->statement;
    input->buffer = gas_add_buffer(gas, description);
    gas->cursor = gas->statement = description.text.data;
    gas_run_statements(gas, description.text.data + description.text.size);
    input->buffer = outer;
    gas->cursor = cursor;
    gas->statement = statement;
}

void gas_run_expansion(gas_state *gas, gas_buffer description, lode_string text)
{
    description.caller = gas_locate_statement(gas);
    gas->input.expanded_size += text.size + sizeof description;
    if (gas->input.expanded_size > MAX_EXPANDED_SIZE) {
        gas_fatal(gas, description.caller, "macro expansions exceed the limit of 1 GiB in total");
        return;
    }
    description.text = arena_join(&gas->arena, text, STRING("\n"));
    run_buffer(gas, description);
}

/* ---- Files ---- */

/* Returns the start of the line that has the first block comment, or nullptr. Compiler output has
 * the opening characters only in strings, and is then neither copied nor scanned byte by byte. */
static const char *find_block_comment_line(lode_string text)
{
    const char *end = text.data + text.size;
    for (const char *next = text.data; (next = memchr(next, '/', (size_t)(end - next))); next++) {
        if (next[1] != '*')
            continue;
        const char *line = memrchr(text.data, '\n', (size_t)(next - text.data));
        line = line ? line + 1 : text.data;
        for (next = line; *next != '\n' && *next != '#'; next = gas_skip_quoted(next)) {
            if (*next == '/' && next[1] == '*')
                return line;
        }
        next = rawmemchr(next, '\n');
    }
    return nullptr;
}

/* Replaces each block comment by spaces, so that the parser never meets one. Returns the start of
 * one that is not closed, or nullptr. */
static const char *blank_block_comments(char *text, const char *end)
{
    for (bool is_line_start = true; text < end;) {
        if (*text == '/' && text[1] == '*') {
            char *close = memmem(text + 2, (size_t)(end - text - 2), "*/", 2);
            if (!close)
                return text;
            for (; text < close + 2; text++)
                *text = *text == '\n' ? COMMENT_LINE_END : ' ';
        } else if (*text == '#' || (*text == '/' && is_line_start)) {
            text = rawmemchr(text, '\n');
        } else {
            is_line_start =
                *text == '\n' || (is_line_start && gas_has_class(*text, CHARACTER_SPACE));
            text += *text == '"' || *text == '\'' ? gas_skip_quoted(text) - text : 1;
        }
    }
    return nullptr;
}

static lode_string end_last_line(lode_arena *arena, lode_string text)
{
    bool has_line_feed = memchr(text.data, '\n', text.size);
    text = arena_join(arena, text, STRING("\n"));
    for (char *next = (char *)text.data;
         !has_line_feed && (next = memchr(next, '\r', (size_t)(text.data + text.size - next)));)
        *next = '\n';
    return text;
}

void gas_run_source(gas_state *gas, const char *name, lode_string contents)
{
    gas_buffer buffer = {.name = string_from(name)};
    buffer.caller = gas->input.buffer ? gas_locate_statement(gas) : 0;
    decoded_text decoded = source_decode(contents.size ? contents : STRING("\n"));
    if (decoded.error) {
        gas_fatal(gas, buffer.caller, "'%s' is %s", name, decoded.error);
        return;
    }
    buffer.text = decoded.text;
    if (!string_ends_with(buffer.text, STRING("\n")))
        buffer.text = end_last_line(&gas->arena, buffer.text);
    const char *open_comment = nullptr;
    const char *comment_line = find_block_comment_line(buffer.text);
    if (comment_line) {
        char *copy = (char *)arena_string(&gas->arena, buffer.text).data;
        open_comment =
            blank_block_comments(copy + (comment_line - buffer.text.data), copy + buffer.text.size);
        buffer.text.data = copy;
    }
    if (!open_comment) {
        run_buffer(gas, buffer);
        return;
    }
    gas_location location =
        (gas_location)(gas->input.size + 1 + (size_t)(open_comment - buffer.text.data));
    gas->input.has_ended = true;
    run_buffer(gas, buffer);
    gas_error_at(gas, location, "this comment has no closing '*/'");
}

asm_source *gas_open_source(gas_state *gas, const char *name, bool is_included)
{
    asm_sources *sources = &gas->input.sources;
    int error;
    asm_source *source = sources_open(sources, name, is_included, &error);
    if (source && source->is_device && !source->file.contents.data)
        error = file_open(&source->file, source->path);
    else if (source)
        error = 0;
    gas_location location = is_included ? gas_locate_statement(gas) : 0;
    if (!source || error) {
        gas_fatal(gas, location, "cannot open '%s': %s", name, strerror(error));
        return nullptr;
    }
    const char *output_path = gas->options->output_path;
    if (!source->is_device && output_path && file_is_at(&source->file, output_path)) {
        gas_fatal(gas, location, "the output would overwrite the input '%s'", source->path);
        return nullptr;
    }
    sources_add_dependency(sources, source->path);
    return source;
}

void gas_free_input(gas_input *input)
{
    VECTOR_EACH (buffer, &input->buffers)
        VECTOR_FREE(&(*buffer)->markers);
    VECTOR_FREE(&input->buffers);
    VECTOR_FREE(&input->conditionals);
    sources_free(&input->sources);
}
