/* Parses the SECTIONS command. */
#include "link/script/parser.h"

#include <ctype.h>

static const named_value data_sizes[] = {
    {"BYTE", 1}, {"SHORT", 2}, {"LONG", 4}, {"QUAD", 8}, {"SQUAD", 8},
};

static const named_value section_types[] = {
    {"SHT_PROGBITS", SHT_PROGBITS},
    {"SHT_STRTAB", SHT_STRTAB},
    {"SHT_NOTE", SHT_NOTE},
    {"SHT_NOBITS", SHT_NOBITS},
    {"SHT_INIT_ARRAY", SHT_INIT_ARRAY},
    {"SHT_FINI_ARRAY", SHT_FINI_ARRAY},
    {"SHT_PREINIT_ARRAY", SHT_PREINIT_ARRAY},
};

static const named_value section_kinds[] = {
    {"NOLOAD", OUTPUT_NO_LOAD}, {"DSECT", OUTPUT_NO_ALLOC},   {"COPY", OUTPUT_NO_ALLOC},
    {"INFO", OUTPUT_NO_ALLOC},  {"OVERLAY", OUTPUT_NO_ALLOC},
};

/* ---- The contents of an output section ---- */

static void append_data(script_parser *parser, statement_list *list, uint32_t size,
                        script_expression *value)
{
    script_statement *statement = script_append(parser->link, list, STATEMENT_DATA);
    statement->data.size = size;
    statement->value = value;
}

/* Decodes the escape that follows a backslash: n, r, t, up to three octal digits, or any other
 * character as itself. `text` must not be empty, and is advanced. */
static uint8_t decode_escape(lode_string *text)
{
    unsigned value = 0;
    size_t size = 0;
    for (; size < min_u64(text->size, 3) && value < 040; size++) {
        if (text->data[size] < '0' || text->data[size] > '7')
            break;
        value = 8 * value + (unsigned)(text->data[size] - '0');
    }
    uint8_t letter = (uint8_t)text->data[0];
    *text = string_skip(*text, max_u64(size, 1));
    if (size)
        return (uint8_t)value;
    return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
}

static void append_byte(script_parser *parser, statement_list *list, uint8_t byte)
{
    script_expression *value = make_named(parser, EXPRESSION_NUMBER, STRING(""));
    value->number = byte;
    append_data(parser, list, 1, value);
}

static void append_string(script_parser *parser, statement_list *list, lode_string text)
{
    while (text.size) {
        uint8_t letter = (uint8_t)text.data[0];
        text = string_skip(text, 1);
        if (letter != '\\')
            append_byte(parser, list, letter);
        else if (text.size)
            append_byte(parser, list, decode_escape(&text));
    }
    append_byte(parser, list, 0);
}

/* item: assignment | (BYTE | ...) argument | ASCIZ STRING | FILL argument | input_description */
static void parse_section_item(script_parser *parser, void *context)
{
    script_section *section = context;
    statement_list *list = &section->statements;
    if (parser_accept(parser, ";") || parse_assignment(parser, list))
        return;
    const named_value *size = ACCEPT_ONE_OF(parser, data_sizes);
    if (size) {
        append_data(parser, list, size->value, parse_argument(parser));
    } else if (parser_accept_keyword(parser, "ASCIZ")) {
        append_string(parser, list, parser_name(parser, WORD_PATTERN, "a string")->text);
    } else if (parser_accept_keyword(parser, "LINKER_VERSION")) {
        if (parser->link->options->writes_linker_version)
            append_string(parser, list, STRING("lode " LODE_VERSION));
    } else if (parser_accept_keyword(parser, "FILL")) {
        parser_expect(parser, "(");
        script_append(parser->link, list, STATEMENT_FILL)->fill = parse_fill(parser);
        parser_expect(parser, ")");
    } else if (parser_accept_keyword(parser, "INCLUDE")) {
        parser_include(parser, parse_section_item, section);
    } else if (parser_accept_keyword(parser, "CREATE_OBJECT_SYMBOLS")) {
        section->is_kept_when_empty = true; /* ELF gets no symbols */
        script_append(parser->link, list, STATEMENT_CREATE);
    } else {
        parse_input_description(parser, section);
    }
}

/* ---- Output sections ---- */

/* explicit_type: TYPE '=' (NAME | NUMBER) */
static bool parse_explicit_type(script_parser *parser, script_section *section)
{
    if (!parser_accept_keyword(parser, "TYPE"))
        return false;
    parser_expect(parser, "=");
    const named_value *type = ACCEPT_ONE_OF(parser, section_types);
    section->explicit_type = type ? type->value : parse_constant(parser, "a type such as SHT_NOTE");
    section->kind = OUTPUT_TYPED;
    return true;
}

/* type: '(' [NOLOAD | INFO | ... | READONLY ['(' explicit_type ')'] | explicit_type] ')'
 * Takes nothing if the parenthesis opens an address instead. */
static bool parse_type(script_parser *parser, script_section *section)
{
    size_t start = parser->cursor;
    if (!parser_accept(parser, "("))
        return false;
    const named_value *kind = ACCEPT_ONE_OF(parser, section_kinds);
    if (kind) {
        section->kind = kind->value;
    } else if (parser_accept_keyword(parser, "READONLY")) {
        section->kind = OUTPUT_TYPED;
        section->is_read_only = true;
        if (parser_accept(parser, "(") && parse_explicit_type(parser, section))
            parser_expect(parser, ")");
    } else if (!parse_explicit_type(parser, section) && !parser_sees(parser, ")")) {
        parser->cursor = start;
        return false;
    }
    parser_expect(parser, ")");
    return true;
}

/* head: [expression] [type] ':' {AT argument | ALIGN argument | SUBALIGN argument | ...} */
static void parse_head(script_parser *parser, script_section *section)
{
    if (!parse_type(parser, section) && !parser_sees(parser, ":")) {
        section->address = parse_expression(parser);
        parse_type(parser, section);
    }
    parser_expect(parser, ":");
    for (;;) {
        if (parser_accept_keyword(parser, "NOCROSSREFS"))
            section->separates_members = true;
        else if (parser_accept_keyword(parser, "AT"))
            section->load_address = parse_argument(parser);
        else if (parser_accept_keyword(parser, "ALIGN"))
            section->alignment = parse_argument(parser);
        else if (parser_accept_keyword(parser, "SUBALIGN"))
            section->member_alignment = parse_argument(parser);
        else if (parser_accept_keyword(parser, "ALIGN_WITH_INPUT"))
            section->aligns_with_input = true;
        else if (parser_accept_keyword(parser, "ONLY_IF_RO"))
            section->constraint = CONSTRAINT_READ_ONLY;
        else if (parser_accept_keyword(parser, "ONLY_IF_RW"))
            section->constraint = CONSTRAINT_WRITABLE;
        else
            break;
    }
    parser->link->script->has_constraints |= section->constraint != CONSTRAINT_NONE;
    if (section->alignment && section->aligns_with_input)
        parser_fail(parser, section->alignment->loc, "ALIGN cannot go with ALIGN_WITH_INPUT");
}

static void parse_body(script_parser *parser, script_section *section)
{
    parser_expect(parser, "{");
    apply_section_ordering(parser, section);
    while (parser_until(parser, "}"))
        parse_section_item(parser, section);
}

/* tail: ['>' REGION] [AT '>' REGION] {':' SEGMENT} ['=' fill] [','] */
static void parse_tail(script_parser *parser, script_section *section)
{
    if (parser_accept(parser, ">"))
        section->region = parser_name(parser, WORD_SECTION, "a memory region");
    if (parser_accept_keyword(parser, "AT")) {
        parser_expect(parser, ">");
        section->load_region = parser_name(parser, WORD_SECTION, "a memory region");
        if (section->load_address)
            parser_fail(parser, section->load_region->loc,
                        "the section has both a load address and a load region");
    }
    while (parser_accept(parser, ":")) {
        script_name *name = parser_name(parser, WORD_SECTION, "a segment");
        name->next = section->segments;
        section->segments = name;
    }
    if (parser_accept(parser, "="))
        section->fill = parse_fill(parser);
    parser_accept(parser, ",");
}

static script_section *begin_section(script_parser *parser)
{
    script_name *name = parser_name(parser, WORD_SECTION, "an output section or an assignment");
    script_section *section = script_add_section(parser->link, name->text);
    section->loc = name->loc;
    section->is_discarded = string_equal(name->text, STRING("/DISCARD/"));
    script_insert_section(parser->link, nullptr, section);
    return section;
}

static script_expression *make_load_end(script_parser *parser, lode_string name)
{
    return make_binary(parser, EXPRESSION_ADD, make_named(parser, EXPRESSION_LOAD_ADDRESS, name),
                       make_named(parser, EXPRESSION_SIZE, name));
}

/* The symbol's name is the prefix, and the section's name without its punctuation. */
static void provide_overlay_symbol(script_parser *parser, const char *prefix, lode_string section,
                                   script_expression *value)
{
    linker *link = parser->link;
    char *name = arena_allocate(&link->arena, strlen(prefix) + section.size + 1);
    char *end = stpcpy(name, prefix);
    for (size_t index = 0; index < section.size; index++) {
        if (isalnum((unsigned char)section.data[index]) || section.data[index] == '_')
            *end++ = section.data[index];
    }
    script_statement *statement = script_append(link, &link->script->statements, STATEMENT_ASSIGN);
    statement->assignment.name = string_from(name);
    statement->assignment.is_provided = true;
    statement->value = value;
}

/* Overlaid sections are plain ones that share an address, and are loaded one after another. */
static void finish_overlay(script_parser *parser, size_t first, const script_section *shared)
{
    link_script *script = parser->link->script;
    lode_string first_name = script->sections.items[first]->name;
    script_expression *start = make_named(parser, EXPRESSION_ADDRESS, first_name);
    script_expression *size = make_named(parser, EXPRESSION_NUMBER, STRING(""));
    script_separation separation = {0};
    for (size_t index = first; index < script->sections.count; index++) {
        script_section *section = script->sections.items[index];
        lode_string name = section->name;
        section->address = index == first ? shared->address : start;
        section->kind = index == first ? OUTPUT_FIRST_OVERLAY : OUTPUT_LATER_OVERLAY;
        section->load_address = index == first ? shared->load_address : nullptr;
        section->member_alignment = shared->member_alignment;
        section->region = shared->region ? shared->region : shared->load_region;
        section->load_region = shared->load_region;
        if (!section->segments)
            section->segments = shared->segments;
        if (!section->fill.value && !section->fill.pattern.size)
            section->fill = shared->fill;
        size = make_binary(parser, EXPRESSION_MAX, size, make_named(parser, EXPRESSION_SIZE, name));
        script_name *member = ARENA_NEW(&parser->link->arena, script_name);
        *member = (script_name){name, .next = separation.sections};
        separation.sections = member;
    }
    if (shared->separates_members)
        VECTOR_PUSH(&script->separations, separation);
    (*VECTOR_LAST(&script->sections))->overlay_end =
        make_binary(parser, EXPRESSION_ADD, start, size);
}

/* overlay: OVERLAY head '{' {NAME body tail} '}' tail */
static void parse_overlay(script_parser *parser)
{
    size_t first = parser->link->script->sections.count;
    script_section shared = {0};
    parse_head(parser, &shared);
    parser_expect(parser, "{");
    while (parser_until(parser, "}")) {
        script_section *section = begin_section(parser);
        parse_body(parser, section);
        parse_tail(parser, section);
        if (section->region || section->load_region)
            parser_fail(parser, section->loc, "only the whole overlay can have a memory region");
        provide_overlay_symbol(parser, "__load_start_", section->name,
                               make_named(parser, EXPRESSION_LOAD_ADDRESS, section->name));
        provide_overlay_symbol(parser, "__load_stop_", section->name,
                               make_load_end(parser, section->name));
    }
    parse_tail(parser, &shared);
    if (parser->link->script->sections.count > first)
        finish_overlay(parser, first, &shared);
}

/* item: assignment | ENTRY '(' SYMBOL ')' | overlay | NAME head body tail */
static void parse_sections_item(script_parser *parser, void *context)
{
    link_script *script = context;
    if (parser_accept(parser, ";") || parse_assignment(parser, &script->statements))
        return;
    if (parser_accept_keyword(parser, "ENTRY")) {
        parser_expect(parser, "(");
        script->entry = parser_name(parser, WORD_SECTION, "a symbol")->text;
        parser_expect(parser, ")");
    } else if (parser_accept_keyword(parser, "INCLUDE")) {
        parser_include(parser, parse_sections_item, script);
    } else if (parser_accept_keyword(parser, "OVERLAY")) {
        parse_overlay(parser);
    } else {
        script_section *section = begin_section(parser);
        parse_head(parser, section);
        parse_body(parser, section);
        parse_tail(parser, section);
        if (!section->region && !section->address)
            section->region = section->load_region;
    }
}

void parse_sections(script_parser *parser)
{
    parser_expect(parser, "{");
    while (parser_until(parser, "}"))
        parse_sections_item(parser, parser->link->script);
}
