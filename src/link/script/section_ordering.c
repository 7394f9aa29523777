/* --section-ordering-file: input section descriptions that go at the start of output sections.
 *
 * The file is only split into its output sections here. Each body is parsed when the linker script
 * opens the section of that name, so that its descriptions match exactly as if they stood there. */
#include "link/script/parser.h"

struct section_ordering {
    section_ordering *next;
    script_name *name;
    script_parser body; /* after the "{" */
    bool is_applied;
};

static void skip_body(script_parser *parser)
{
    static const char punctuation[][2] = {"(", ")", ";", ",", "&"};
    while (parser_until(parser, "}")) {
        bool is_skipped = false;
        for (size_t index = 0; index < COUNT_OF(punctuation) && !is_skipped; index++)
            is_skipped = parser_accept(parser, punctuation[index]);
        if (!is_skipped)
            parser_name(parser, WORD_PATTERN, "an input section description");
    }
}

/* file: {NAME ':' '{' {input_description | ';'} '}'} */
void script_read_section_ordering(linker *link, script_source source)
{
    script_parser parser = parser_open(link, source);
    for (section_ordering **end = &link->script->orderings; !parser_at_end(&parser);
         end = &(*end)->next) {
        *end = ARENA_NEW(&link->arena, section_ordering);
        (*end)->name = parser_name(&parser, WORD_SECTION, "an output section");
        parser_expect(&parser, ":");
        parser_expect(&parser, "{");
        (*end)->body = parser;
        skip_body(&parser);
    }
    if (parser.has_failed)
        link->script->orderings = nullptr;
}

void apply_section_ordering(const script_parser *parser, script_section *section)
{
    for (section_ordering *item = parser->link->script->orderings; item; item = item->next) {
        if (item->is_applied || !string_equal(item->name->text, section->name))
            continue;
        item->is_applied = true;
        item->body.inputs = parser->inputs;
        while (parser_until(&item->body, "}")) {
            if (!parser_accept(&item->body, ";"))
                parse_input_description(&item->body, section);
        }
    }
}

void script_check_section_ordering(linker *link)
{
    for (const section_ordering *item = link->script->orderings; item; item = item->next) {
        if (!item->is_applied)
            script_error(link, item->name->loc, "the linker script has no output section '%.*s'",
                         STRING_ARGS(item->name->text));
    }
}
