/* The prototype's lexer, error locations, and the formatting of token ranges. */
#include "abi/parser.h"

#include <ctype.h>

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static size_t get_size_through(lode_string text, lode_string end)
{
    const char *found = memmem(text.data + 2, text.size - 2, end.data, end.size);
    return found ? (size_t)(found - text.data) + end.size : text.size;
}

static size_t get_whitespace_size(lode_string text)
{
    if (string_starts_with(text, STRING("/*")))
        return get_size_through(text, STRING("*/"));
    if (string_starts_with(text, STRING("//")))
        return get_size_through(text, STRING("\n"));
    if (string_starts_with(text, STRING("\xef\xbb\xbf")))
        return 3;
    return isspace((unsigned char)text.data[0]) ? 1 : 0;
}

static size_t get_token_size(lode_string text)
{
    if (string_starts_with(text, STRING("...")))
        return 3;
    size_t size = 0;
    while (size < text.size && (is_word_character(text.data[size]) || text.data[size] & 0x80))
        size++;
    return size ? size : 1;
}

void abi_read_tokens(abi_parser *parser, lode_string source)
{
    parser->source = source;
    parser->position = parser->tokens.count = 0;
    while (source.size) {
        size_t size = get_whitespace_size(source);
        if (size == 0) {
            size = get_token_size(source);
            VECTOR_PUSH(&parser->tokens, string_slice(source, 0, size));
        }
        source = string_skip(source, size);
    }
    VECTOR_PUSH(&parser->tokens, source);
    parser->is_hidden = ARENA_ARRAY(parser->arena, bool, parser->tokens.count);
    if (parser->tokens.count > ABI_MAX_TOKEN_COUNT) {
        report_error(parser->report, nullptr, "the prototype has more than %d tokens",
                     ABI_MAX_TOKEN_COUNT);
        parser->has_failed = true;
    }
}

lode_string abi_peek_token(const abi_parser *parser, size_t lookahead)
{
    size_t index = parser->position + lookahead;
    bool is_past_end = parser->has_failed || index >= parser->tokens.count;
    return parser->tokens.items[is_past_end ? parser->tokens.count - 1 : index];
}

lode_string abi_consume_token(abi_parser *parser)
{
    lode_string token = abi_peek_token(parser, 0);
    parser->position += token.size > 0;
    return token;
}

bool abi_is_name(lode_string token)
{
    return token.size && is_word_character(token.data[0]) && !isdigit((unsigned char)token.data[0]);
}

bool abi_is_one_of(lode_string token, const char *keywords)
{
    while (*keywords) {
        size_t size = strcspn(keywords, " ");
        if (string_equal(token, (lode_string){keywords, size}))
            return true;
        keywords += size + (keywords[size] == ' ');
    }
    return false;
}

bool abi_is_next_token(const abi_parser *parser, const char *keywords)
{
    return abi_is_one_of(abi_peek_token(parser, 0), keywords);
}

bool abi_accept_token(abi_parser *parser, const char *keywords)
{
    bool is_next = abi_is_next_token(parser, keywords);
    parser->position += is_next;
    return is_next;
}

void abi_expect_token(abi_parser *parser, const char *word)
{
    if (!abi_accept_token(parser, word))
        abi_report_error(parser, abi_peek_token(parser, 0), "expected '%s'", word);
}

void abi_skip_brackets(abi_parser *parser)
{
    lode_string opening = abi_consume_token(parser);
    for (size_t depth = 1; depth > 0;) {
        lode_string token = abi_consume_token(parser);
        if (token.size == 0) {
            abi_report_error(parser, opening, "this bracket is never closed");
            return;
        }
        depth += abi_is_one_of(token, "( [ {");
        depth -= abi_is_one_of(token, ") ] }");
    }
}

void abi_hide_tokens(abi_parser *parser, size_t start)
{
    for (size_t index = start; index < parser->position; index++)
        parser->is_hidden[index] = true;
}

static uint64_t parse_literal(abi_parser *parser)
{
    lode_string token = abi_consume_token(parser);
    const char *text = arena_string(parser->arena, token).data;
    char *end;
    uint64_t value = strtoull(text, &end, 0);
    if (!isdigit((unsigned char)*text) || end[strspn(end, "uUlL")])
        abi_report_error(parser, token, "expected a number");
    return value > ABI_MAX_TYPE_SIZE ? ABI_MAX_TYPE_SIZE + 1 : value;
}

/* number = literal ("*" literal)* */
uint32_t abi_parse_number(abi_parser *parser)
{
    lode_string token = abi_peek_token(parser, 0);
    uint64_t value = parse_literal(parser);
    while (value <= ABI_MAX_TYPE_SIZE && abi_accept_token(parser, "*"))
        value *= parse_literal(parser);
    if (value > ABI_MAX_TYPE_SIZE)
        abi_report_error(parser, token, "a number here can be at most %d", ABI_MAX_TYPE_SIZE);
    return parser->has_failed ? 1 : (uint32_t)value;
}

void abi_report_error(abi_parser *parser, lode_string token, const char *format, ...)
{
    if (parser->has_failed)
        return;
    parser->has_failed = true;
    lode_location location = {
        .file = STRING("prototype"), .line = 1, .width = (uint32_t)token.size};
    const char *line = parser->source.data;
    for (const char *next = line; next < token.data; next++) {
        if (*next == '\n') {
            line = next + 1;
            location.line++;
        }
    }
    location.column = (uint32_t)(token.data - line) + 1;
    location.text = string_skip(parser->source, (size_t)(line - parser->source.data));
    const char *line_end = memchr(line, '\n', location.text.size);
    if (line_end)
        location.text.size = (size_t)(line_end - line);

    lode_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    report_add(parser->report, SEVERITY_ERROR, &location, buffer_string(&message));
    VECTOR_FREE(&message);
}

void abi_enter_nesting(abi_parser *parser)
{
    if (++parser->depth > ABI_MAX_NESTING_DEPTH)
        abi_report_error(parser, abi_peek_token(parser, 0), "nested more than %d deep",
                         ABI_MAX_NESTING_DEPTH);
}

static bool needs_space(char last, const lode_string *next)
{
    lode_string token = next[0];
    if (abi_is_one_of(token, "("))
        return is_word_character(last) && abi_is_one_of(next[1], "*");
    bool is_word = is_word_character(token.data[0]);
    return last == ',' || ((is_word_character(last) || last == '}' || last == ')') &&
                           (is_word || abi_is_one_of(token, "* {")));
}

/* Omits struct bodies, and replaces non-printable bytes with '?'. */
lode_string abi_format_tokens(abi_parser *parser, size_t start, size_t gap_start, size_t gap_end)
{
    lode_buffer text = {0};
    size_t braces = 0;
    for (size_t index = start; index < parser->position; index++) {
        lode_string token = parser->tokens.items[index];
        bool is_hidden =
            braces > 0 || parser->is_hidden[index] || (index >= gap_start && index < gap_end);
        braces += abi_is_one_of(token, "{");
        braces -= abi_is_one_of(token, "}");
        if (is_hidden || abi_is_one_of(token, "extern static inline typedef"))
            continue;
        if (text.count && needs_space(*VECTOR_LAST(&text), &parser->tokens.items[index]))
            VECTOR_PUSH(&text, ' ');
        token = braces ? STRING("{...}") : token;
        for (size_t at = 0; at < token.size; at++)
            VECTOR_PUSH(&text, isprint((unsigned char)token.data[at]) ? token.data[at] : '?');
    }
    lode_string formatted = arena_string(parser->arena, buffer_string(&text));
    VECTOR_FREE(&text);
    return formatted;
}
