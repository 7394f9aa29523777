#include "asm/nasm/data.h"

#include "asm/nasm/constant.h"
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/emit.h"
#include "asm/nasm/value.h"
#include "base/memory.h"

#include <errno.h>

enum {
    MAX_LISTED_COPIES = 4096,
    MAX_DATA_DEPTH = 1000,
};

static bool parse_list(asm_parser *parser, uint8_t size);

static bool check_count(asm_parser *parser, asm_tokens written, const char *user,
                        const asm_value *value, int64_t *count)
{
    asm_state *as = parser->as;
    emit_size_depends_on(as, value->dependence);
    *count = value->number;
    if (!value_is_number(value))
        return value_reject(as, written, user, value);
    if (*count >= 0)
        return true;
    *count = 0;
    if (!emit_is_final(as))
        return true;
    asm_error(as, written, "the count of '%s' is negative: %ld", user, value->number);
    const asm_location *origin = asm_get_location(as);
    if (origin && origin->is_in_hidden_macro)
        asm_note(as, "in 'istruc', the fields go in order, and each must fit in its size");
    return false;
}

bool data_read_count(asm_parser *parser, const char *user, int64_t *count)
{
    const asm_token *start = parser->next;
    asm_value value;
    return expression_evaluate(parser, &value) &&
           check_count(parser, parser_since(parser, start), user, &value, count);
}

/* ---- db and its like ---- */

static bool emit_string(asm_parser *parser, uint8_t size)
{
    lode_string bytes;
    if (!constant_read_string(parser, &bytes))
        return false;
    emit_bytes(parser->as, bytes.data, bytes.size);
    emit_fill(parser->as, 0, (int64_t)((size - bytes.size % size) % size));
    return true;
}

static bool emit_float(asm_parser *parser, uint8_t size)
{
    float_format format;
    float_bits bits;
    if (!float_format_of_size(size, &format))
        return asm_error(parser->as, AT_TOKEN(parser->next),
                         "there is no floating-point format of %u bytes", size);
    if (!constant_read_float(parser, format, &bits))
        return false;
    uint8_t bytes[sizeof bits];
    for (size_t index = 0; index < size; index++)
        bytes[index] = (uint8_t)(bits >> 8 * index);
    emit_bytes(parser->as, bytes, size);
    return true;
}

static bool emit_value(asm_state *as, asm_tokens written, const asm_value *value, uint8_t size)
{
    asm_fixup field = {.size = size, .dependence = value->dependence, .written = written};
    if (value_register(value))
        return asm_error(as, written, "a register cannot be used as data");
    if (!value_to_address(as, value, &field.target))
        return asm_error(as, written, "this is neither a number nor an address plus a number");
    if (size > 8) {
        asm_error(as, written, "an integer can be at most 8 bytes wide, not %u", size);
        asm_note(as, "split it into 'dq' items, or write a floating-point number such as 1.0");
        return false;
    }
    emit_fixup(as, &field);
    return true;
}

static bool ends_item(asm_token token)
{
    return token->kind == TOKEN_END || token->code == ',' || token->code == ')';
}

static bool parse_item(asm_parser *parser, uint8_t size, bool may_be_list);

static bool parse_repeated_item(asm_parser *parser, void *size)
{
    return parse_item(parser, *(const uint8_t *)size, true);
}

static bool parse_nested(asm_parser *parser, int64_t count, uint8_t size)
{
    if (parser->depth++ >= MAX_DATA_DEPTH)
        return asm_error(parser->as, AT_LINE, "this data nests more than %d deep", MAX_DATA_DEPTH);
    /* A listing shows each copy of data, unlike the repetitions of `times`. */
    const asm_token *start = parser->next;
    bool is_listed = parser->as->listing && count <= MAX_LISTED_COPIES &&
                     start[(*start)->code == '(']->code != '?';
    bool is_valid = true;
    for (; is_valid && is_listed && count > 1; count--) {
        is_valid = parse_repeated_item(parser, &size);
        parser->next = start;
    }
    is_valid = is_valid && emit_repeatedly(parser, count, parse_repeated_item, &size);
    parser->depth--;
    return is_valid;
}

/* item = "?" | string | float | expression | expression "dup" item | size item | "%" item
 *      | "(" list ")"   after "dup", a size or "%" */
static bool parse_item(asm_parser *parser, uint8_t size, bool may_be_list)
{
    const asm_token *start = parser->next;
    if ((*start)->kind != TOKEN_NUMBER) {
        if (parser_consume(parser, '?')) {
            emit_reserve(parser->as, size);
            return true;
        }
        if (may_be_list && parser_consume(parser, '('))
            return parse_list(parser, size) &&
                   (parser_consume(parser, ')') ||
                    asm_expected(parser->as, parser->next, "',' or ')'"));
        if (parser_consume(parser, '%'))
            return parse_nested(parser, 1, size);
        if (get_keyword(*start) == KEYWORD_SIZE)
            return parse_nested(parser, 1, (uint8_t)(*parser->next++)->detail);
        if (constant_string_is_next(parser) &&
            ((*start)->kind == TOKEN_NAME || ends_item(start[1])))
            return emit_string(parser, size);
        if (constant_float_is_next(parser))
            return emit_float(parser, size);
    }
    asm_value value;
    if (!expression_evaluate(parser, &value))
        return false;
    asm_tokens written = parser_since(parser, start);
    if (get_keyword(*parser->next) != KEYWORD_DUP)
        return emit_value(parser->as, written, &value, size);
    parser->next++;
    int64_t count;
    return check_count(parser, written, "dup", &value, &count) && parse_nested(parser, count, size);
}

/* list = [item {"," item} [","]] */
static bool parse_list(asm_parser *parser, uint8_t size)
{
    while (!parser_is_done(parser) && (*parser->next)->code != ')') {
        if (!parse_item(parser, size, false))
            return false;
        if (!parser_consume(parser, ','))
            break;
    }
    return true;
}

bool data_define(asm_parser *parser)
{
    const asm_token *operation = parser->next++;
    if (parser_is_done(parser))
        asm_warn(parser->as, WARNING_DB_EMPTY, AT_TOKEN(operation), "'%s' has no data after it",
                 (*operation)->text);
    return parse_list(parser, (uint8_t)(*operation)->detail) &&
           (parser_is_done(parser) || asm_expected(parser->as, parser->next, "','"));
}

/* ---- resb and its like ---- */

bool data_reserve(asm_parser *parser)
{
    asm_state *as = parser->as;
    asm_token operation = *parser->next++;
    const asm_token *start = parser->next;
    asm_value value;
    if (!expression_evaluate(parser, &value))
        return false;
    if (!parser_is_done(parser))
        return asm_expected(as, parser->next, "the end of the line");
    if (value_is_unknown(&value)) {
        asm_warn(as, WARNING_FORWARD, parser_since(parser, start),
                 "this size rests on a name that is defined later");
        value_set_number(&value, 0, DEPENDENCE_SECTION);
    }
    int64_t count;
    if (!check_count(parser, parser_since(parser, start), operation->text, &value, &count))
        return false;
    emit_reserve(as, multiply_saturating(count, operation->detail));
    return true;
}

/* ---- incbin ---- */

static bool read_optional_count(asm_parser *parser, int64_t *count)
{
    parser->is_critical = true;
    return !parser_consume(parser, ',') || parser_is_done(parser) ||
           data_read_count(parser, "incbin", count);
}

/* Takes the name. nullptr after an error. */
static const asm_source *open_named_file(asm_parser *parser)
{
    asm_state *as = parser->as;
    const asm_token *name = parser->next;
    if ((*name)->kind != TOKEN_STRING) {
        asm_expected(as, name, "a file name in quotes");
        return nullptr;
    }
    lode_string unquoted;
    constant_read_string(parser, &unquoted);
    VECTOR_PUSH(&as->scratch, '\0');
    const char *path = as->scratch.items;
    int error;
    const asm_source *source = sources_open(&as->sources, path, false, &error);
    if (!source)
        asm_error(as, AT_TOKEN(name), "cannot read '%s': %s", path, strerror(error));
    return source;
}

/* A device may never end, so only the requested range is read. `size` is INT64_MAX if not given. */
static bool include_device(asm_state *as, const asm_source *source, int64_t start, int64_t size)
{
    bool is_bounded = size <= FILE_MAX_STREAM_SIZE - start;
    size_t end = is_bounded ? (size_t)(start + size) : 1;
    FILE *device = fopen(source->path, "rbe");
    if (!device)
        return asm_error(as, AT_LINE, "cannot read '%s': %s", source->path, strerror(errno));
    char *data = memory_allocate(end + 1, 1);
    lode_string bytes = {data, fread(data, 1, end, device)};
    bool is_valid = true;
    if (ferror(device))
        is_valid = asm_error(as, AT_LINE, "cannot read '%s': %s", source->path, strerror(errno));
    else if (!is_bounded && bytes.size)
        is_valid = asm_error(as, AT_LINE,
                             "'%s' is a device: 'incbin' needs an offset and a size, which "
                             "together are at most 1 GiB",
                             source->path);
    else
        emit_file(as, string_skip(bytes, min_u64((uint64_t)start, bytes.size)));
    free(data);
    fclose(device);
    return is_valid;
}

/* incbin = "incbin" string ["," start ["," size]] */
bool data_include(asm_parser *parser)
{
    asm_state *as = parser->as;
    parser->next++;
    const asm_source *source = open_named_file(parser);
    if (!source)
        return false;
    int64_t start = 0;
    int64_t size = INT64_MAX;
    if (!read_optional_count(parser, &start) || !read_optional_count(parser, &size))
        return false;
    if (!parser_is_done(parser))
        return asm_expected(as, parser->next, "the end of the line");
    if (source->is_device)
        return include_device(as, source, start, size);
    lode_string bytes = source->file.contents;
    bytes = string_skip(bytes, (uint64_t)start < bytes.size ? (size_t)start : bytes.size);
    if ((uint64_t)size < bytes.size)
        bytes.size = (size_t)size;
    emit_file(as, bytes);
    return true;
}
