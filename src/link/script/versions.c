/* Parses version scripts and dynamic lists. */
#include "link/script/parser.h"

static bool accept_label(script_parser *parser, const char *label)
{
    size_t start = parser->cursor;
    if (parser_accept_keyword(parser, label) && !parser_sees(parser, "::") &&
        parser_accept(parser, ":"))
        return true;
    parser->cursor = start;
    return false;
}

/* The last pattern of a list may go without its semicolon. */
static void parse_pattern(script_parser *parser, version_patterns *list, version_pattern pattern)
{
    bool is_quoted = parser_sees(parser, "\"");
    pattern.text = parser_name(parser, WORD_PATTERN, "a symbol")->text;
    pattern.is_wildcard = !is_quoted && has_wildcard(pattern.text);
    VECTOR_PUSH(list, pattern);
    if (!parser_sees(parser, "}"))
        parser_expect(parser, ";");
}

/* extern: "extern" LANGUAGE '{' pattern... '}' [';'] */
static void parse_extern(script_parser *parser, version_patterns *list, version_pattern pattern)
{
    script_name *language = parser_name(parser, WORD_PATTERN, "a language");
    pattern.is_demangled = string_equal_any_case(language->text, STRING("C++"));
    if (!pattern.is_demangled && !string_equal_any_case(language->text, STRING("C")))
        parser_fail(parser, language->loc, "expected \"C\" or \"C++\"");
    parser_expect(parser, "{");
    while (parser_until(parser, "}"))
        parse_pattern(parser, list, pattern);
    parser_accept(parser, ";");
}

/* patterns: '{' {"global:" | "local:" | extern | pattern} '}' */
static void parse_patterns(script_parser *parser, version_patterns *list, uint16_t version)
{
    version_pattern pattern = {.version = version, .node = version};
    parser_expect(parser, "{");
    while (parser_until(parser, "}")) {
        if (accept_label(parser, "global"))
            pattern.version = version;
        else if (accept_label(parser, "local"))
            pattern.version = VER_NDX_LOCAL;
        else if (parser_accept_keyword(parser, "extern"))
            parse_extern(parser, list, pattern);
        else
            parse_pattern(parser, list, pattern);
    }
}

/* version: [NAME] patterns PARENT... ';' */
void parse_version(script_parser *parser)
{
    link_script *script = parser->link->script;
    script_version version = {.loc = parser_get_location(parser)};
    version.name = parser_try_word(parser, WORD_SECTION);
    size_t number = version.name.size ? script->versions.count + 2 : VER_NDX_GLOBAL;
    if (number >= ELF_VERSION_HIDDEN)
        parser_fail(parser, version.loc, "an output has at most 32,766 versions");
    parse_patterns(parser, &script->version_patterns, (uint16_t)number);
    for (script_name **last = &version.parents; parser_until(parser, ";"); last = &(*last)->next)
        *last = parser_name(parser, WORD_SECTION, "';'");
    if (version.name.size)
        VECTOR_PUSH(&script->versions, version);
}

void script_read_versions(linker *link, script_source source)
{
    script_parser parser = parser_open(link, source);
    while (!parser_at_end(&parser))
        parse_version(&parser);
}

void script_read_dynamic_list(linker *link, script_source source)
{
    script_parser parser = parser_open(link, source);
    while (!parser_at_end(&parser)) {
        parse_patterns(&parser, &link->script->dynamic_list, VER_NDX_GLOBAL);
        parser_expect(&parser, ";");
    }
}
