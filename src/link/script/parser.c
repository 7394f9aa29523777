/* Reads the tokens of a script. */
#include "link/script/parser.h"

#include "base/text_file.h"
#include "link/input/inputs.h"

#include <ctype.h>

enum {
    MAX_NESTING_DEPTH = 200
};

static lode_string get_remaining_text(const script_parser *parser)
{
    return string_skip(parser->source->text, parser->cursor);
}

static void skip_past(script_parser *parser, size_t from, lode_string end)
{
    lode_string text = string_skip(get_remaining_text(parser), from);
    const char *found = memmem(text.data, text.size, end.data, end.size);
    if (!found)
        parser_fail(parser, parser_get_location(parser), "this comment is never closed");
    else
        parser->cursor += from + (size_t)(found - text.data) + end.size;
}

static void skip_line(script_parser *parser)
{
    while (!parser_at_end(parser) && get_remaining_text(parser).data[0] != '\n' &&
           get_remaining_text(parser).data[0] != '\r')
        parser->cursor++;
}

static void advance_position(script_parser *parser, size_t size)
{
    for (parser->cursor += size; !parser_at_end(parser);) {
        lode_string text = get_remaining_text(parser);
        if (isspace((unsigned char)text.data[0]))
            parser->cursor++;
        else if (string_starts_with(text, STRING("/*")))
            skip_past(parser, 2, STRING("*/"));
        else if (text.data[0] == '#')
            skip_line(parser);
        else
            return;
    }
}

script_parser parser_open(linker *link, script_source source)
{
    decoded_text decoded = text_file_decode(source.text);
    source.text = decoded.text;
    script_parser parser = {link, .source = arena_copy(&link->arena, &source, sizeof source)};
    if (decoded.error || memchr(source.text.data, '\0', source.text.size)) {
        report_error(link->report, FILE_LOCATION(source.path), "the script is %s",
                     decoded.error ? decoded.error : "not text: it contains a zero byte");
        parser.has_failed = true;
    }
    advance_position(&parser, 0);
    return parser;
}

bool parser_at_end(const script_parser *parser)
{
    return parser->has_failed || parser->cursor == parser->source->text.size;
}

static bool is_word_letter(word_kind kind, char letter)
{
    unsigned char byte = (unsigned char)letter;
    if (isalnum(byte) || byte == '_' || byte == '.' || byte == '$' || byte >= 0x80)
        return true;
    if (kind == WORD_SYMBOL || byte <= ' ' || strchr("(){};,\"", byte))
        return false;
    return kind == WORD_PATTERN || !strchr(":=<>", byte);
}

static size_t measure_word(lode_string text, word_kind kind)
{
    size_t size = 0;
    while (size < text.size && is_word_letter(kind, text.data[size]))
        size++;
    return size;
}

script_location parser_get_location(const script_parser *parser)
{
    return (script_location){parser->source, (uint32_t)parser->cursor,
                             (uint32_t)measure_word(get_remaining_text(parser), WORD_SYMBOL)};
}

bool parser_sees(const script_parser *parser, const char *text)
{
    return !parser_at_end(parser) && get_remaining_text(parser).data[0] == text[0] &&
           string_starts_with(get_remaining_text(parser), string_from(text));
}

bool parser_accept(script_parser *parser, const char *text)
{
    if (!parser_sees(parser, text))
        return false;
    advance_position(parser, strlen(text));
    return true;
}

bool parser_accept_keyword(script_parser *parser, const char *keyword)
{
    return parser_sees(parser, keyword) &&
           measure_word(get_remaining_text(parser), WORD_SYMBOL) == strlen(keyword) &&
           parser_accept(parser, keyword);
}

const named_value *parser_accept_one_of(script_parser *parser, const named_value *table,
                                        size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (parser_accept_keyword(parser, table[index].name))
            return &table[index];
    }
    return nullptr;
}

void parser_expect(script_parser *parser, const char *text)
{
    if (!parser_accept(parser, text))
        parser_fail_expecting(parser, arena_format(&parser->link->arena, "'%s'", text).data);
}

bool parser_until(script_parser *parser, const char *closing)
{
    if (!parser_at_end(parser))
        return !parser_accept(parser, closing);
    parser_expect(parser, closing);
    return false;
}

static lode_string parse_quoted_name(script_parser *parser)
{
    lode_string text = string_skip(get_remaining_text(parser), 1);
    const char *end = memchr(text.data, '"', text.size);
    if (!end) {
        parser_fail(parser, parser_get_location(parser), "this quote is never closed");
        return STRING("");
    }
    text.size = (size_t)(end - text.data);
    advance_position(parser, text.size + 2);
    return text;
}

lode_string parser_try_word(script_parser *parser, word_kind kind)
{
    if (parser_sees(parser, "\""))
        return parse_quoted_name(parser);
    lode_string word = get_remaining_text(parser);
    word.size = parser->has_failed ? 0 : measure_word(word, kind);
    advance_position(parser, word.size);
    return word;
}

script_name *parser_name(script_parser *parser, word_kind kind, const char *what)
{
    script_name *name = ARENA_NEW(&parser->link->arena, script_name);
    name->loc = parser_get_location(parser);
    name->text = parser_try_word(parser, kind);
    if (parser->cursor == name->loc.offset)
        parser_fail_expecting(parser, what);
    name->loc.width = (uint32_t)name->text.size;
    return name;
}

void parser_fail(script_parser *parser, script_location loc, const char *message)
{
    if (!parser->has_failed)
        script_error(parser->link, loc, "%s", message);
    parser->has_failed = true;
}

void parser_fail_expecting(script_parser *parser, const char *what)
{
    const char *ending = parser_at_end(parser) ? " before the end of the script" : "";
    parser_fail(parser, parser_get_location(parser),
                arena_format(&parser->link->arena, "expected %s%s", what, ending).data);
}

bool parser_descend(script_parser *parser)
{
    if (++parser->depth > MAX_NESTING_DEPTH)
        parser_fail(parser, parser_get_location(parser), "the script nests more than 200 deep");
    return !parser->has_failed;
}

void parser_include(script_parser *parser, item_parser *parse, void *context)
{
    linker *link = parser->link;
    script_name *name = parser_name(parser, WORD_PATTERN, "a file name");
    script_source source;
    if (!parser_descend(parser))
        return;
    if (!find_script(link, arena_string(&link->arena, name->text).data, &source)) {
        parser_fail(parser, name->loc, "cannot find this script here or in a library directory");
        return;
    }
    script_parser inner = parser_open(link, source);
    inner.depth = parser->depth--;
    inner.inputs = parser->inputs;
    while (!parser_at_end(&inner))
        parse(&inner, context);
    parser->has_failed = inner.has_failed;
}
