/* Parses the commands at the top level of a script. */
#include "link/script/parser.h"
#include "link/target/target.h"

#include "base/spelling_suggestion.h"
#include "link/input/inputs.h"
#include "link/section/sframe.h"

#include <ctype.h>

static const char *parse_path(script_parser *parser)
{
    lode_string word = parser_name(parser, WORD_PATTERN, "a file name")->text;
    return arena_string(&parser->link->arena, word).data;
}

static script_name *parse_name_argument(script_parser *parser)
{
    parser_expect(parser, "(");
    script_name *name = parser_name(parser, WORD_PATTERN, "a name");
    parser_expect(parser, ")");
    return name;
}

/* files: '(' {FILE | -lNAME | AS_NEEDED files} ')' */
static void parse_files(script_parser *parser, bool is_as_needed)
{
    parser_expect(parser, "(");
    for (; parser_until(parser, ")"); parser_accept(parser, ",")) {
        if (!is_as_needed && parser_accept_keyword(parser, "AS_NEEDED")) {
            parse_files(parser, true);
            continue;
        }
        link_input input = {parser_accept(parser, "-l") ? LINK_INPUT_LIBRARY : LINK_INPUT_PATH,
                            .is_as_needed = is_as_needed,
                            .is_raw = parser->link->script->reads_raw_files};
        input.name = parse_path(parser);
        VECTOR_PUSH(parser->inputs, input);
    }
}

static void parse_input(script_parser *parser)
{
    parse_files(parser, false);
}

static void parse_group(script_parser *parser)
{
    VECTOR_PUSH(parser->inputs, (link_input){.kind = LINK_INPUT_GROUP_START});
    parse_files(parser, false);
    VECTOR_PUSH(parser->inputs, (link_input){.kind = LINK_INPUT_GROUP_END});
}

static void parse_entry(script_parser *parser)
{
    parser->link->script->entry = parse_name_argument(parser)->text;
}

static void parse_extern(script_parser *parser)
{
    parser_expect(parser, "(");
    for (; parser_until(parser, ")"); parser_accept(parser, ","))
        VECTOR_PUSH(&parser->link->script->undefined_symbols,
                    parser_name(parser, WORD_PATTERN, "a symbol")->text);
}

static const char *parse_path_argument(script_parser *parser)
{
    return arena_string(&parser->link->arena, parse_name_argument(parser)->text).data;
}

static void parse_search_directory(script_parser *parser)
{
    VECTOR_PUSH(&parser->link->script->library_directories, parse_path_argument(parser));
}

static void parse_startup(script_parser *parser)
{
    VECTOR_PUSH(parser->inputs,
                (link_input){LINK_INPUT_PATH, parse_path_argument(parser), .is_first = true});
}

static void parse_output(script_parser *parser)
{
    parser->link->script->output_path = parse_path_argument(parser);
}

/* The format of the files that follow, as -b gives it. */
static void parse_target(script_parser *parser)
{
    script_name *name = parse_name_argument(parser);
    bool is_raw = string_equal(name->text, STRING("binary"));
    parser->link->script->reads_raw_files = is_raw;
    if (!is_raw && !find_target_by_format(name->text))
        parser_fail(parser, name->loc, "unknown format; `ld --help` lists the supported ones");
}

static void parse_feature(script_parser *parser)
{
    script_name *name = parse_name_argument(parser);
    if (!string_equal_any_case(name->text, STRING("SANE_EXPR")))
        parser_fail(parser, name->loc, "the only feature is SANE_EXPR");
    parser->link->script->has_plain_numbers = true;
}

static void parse_separation(script_parser *parser, script_separation separation)
{
    parser_expect(parser, "(");
    for (script_name **end = &separation.sections; parser_until(parser, ")"); end = &(*end)->next) {
        *end = parser_name(parser, WORD_SECTION, "an output section");
        parser_accept(parser, ",");
    }
    VECTOR_PUSH(&parser->link->script->separations, separation);
}

static void parse_mutual_separation(script_parser *parser)
{
    parse_separation(parser, (script_separation){0});
}

static void parse_one_way_separation(script_parser *parser)
{
    parse_separation(parser, (script_separation){.guards_first_only = true});
}

/* The second and third names are for -EB and -EL. */
static void parse_output_format(script_parser *parser)
{
    link_script *script = parser->link->script;
    parser_expect(parser, "(");
    script_name *name = parser_name(parser, WORD_PATTERN, "a format");
    while (parser_accept(parser, ","))
        parser_name(parser, WORD_PATTERN, "a format");
    parser_expect(parser, ")");
    if (string_equal(name->text, STRING("binary")))
        script->is_flat_binary = true;
    else if (!script->format)
        script->format = name;
}

static void parse_output_architecture(script_parser *parser)
{
    script_name *name = parse_name_argument(parser);
    if (!is_known_architecture(name->text))
        parser_fail(parser, name->loc, "lode does not link for this architecture");
}

/* attributes: '(' {'r' | 'w' | 'x' | 'a' | 'i' | 'l' | '!'} ')' */
static void parse_attributes(script_parser *parser, script_region *region)
{
    static const char letters[] = "rwxail";
    static const uint32_t bits[] = {REGION_READ_ONLY, REGION_WRITABLE,    REGION_EXECUTABLE,
                                    REGION_ALLOCATED, REGION_INITIALIZED, REGION_INITIALIZED};
    bool is_inverted = false;
    while (parser_until(parser, ")")) {
        script_name *word = parser_name(parser, WORD_PATTERN, "attributes");
        for (size_t index = 0; index < word->text.size; index++) {
            const char *letter = strchr(letters, tolower((unsigned char)word->text.data[index]));
            if (letter)
                *(is_inverted ? &region->refused : &region->attributes) |= bits[letter - letters];
            else if (word->text.data[index] == '!')
                is_inverted = !is_inverted;
            else
                parser_fail(parser, word->loc, "the attributes are r, w, x, a, i, l and '!'");
        }
    }
}

static script_expression *parse_region_field(script_parser *parser, const char *name,
                                             const char *short_name, const char *letter)
{
    if (!parser_accept_keyword(parser, name) && !parser_accept_keyword(parser, short_name) &&
        !parser_accept_keyword(parser, letter))
        parser_fail_expecting(parser, name);
    parser_expect(parser, "=");
    script_expression *value = parse_expression(parser);
    parser_accept(parser, ",");
    return value;
}

static void name_region(script_parser *parser, const script_name *name, uint32_t number)
{
    map_entry *entry = map_insert(&parser->link->script->region_numbers, name->text);
    if (entry->id)
        parser_fail(parser, name->loc, "there is already a memory region of this name");
    entry->id = number;
}

/* region: NAME [attributes] ':' ORIGIN '=' expression ',' LENGTH '=' expression */
static void parse_region(script_parser *parser, void *context)
{
    link_script *script = context;
    if (parser_accept_keyword(parser, "INCLUDE")) {
        parser_include(parser, parse_region, script);
        return;
    }
    script_name *name = parser_name(parser, WORD_SECTION, "a memory region");
    script_region region = {.name = name->text};
    if (parser_accept(parser, "("))
        parse_attributes(parser, &region);
    parser_expect(parser, ":");
    region.origin = parse_region_field(parser, "ORIGIN", "org", "o");
    region.length = parse_region_field(parser, "LENGTH", "len", "l");
    VECTOR_PUSH(&script->regions, region);
    name_region(parser, name, (uint32_t)script->regions.count);
}

static void parse_memory(script_parser *parser)
{
    parser_expect(parser, "{");
    for (; parser_until(parser, "}"); parser_accept(parser, ","))
        parse_region(parser, parser->link->script);
}

static void parse_region_alias(script_parser *parser)
{
    parser_expect(parser, "(");
    script_name *alias = parser_name(parser, WORD_SECTION, "a name");
    parser_expect(parser, ",");
    script_name *region = parser_name(parser, WORD_SECTION, "a memory region");
    parser_expect(parser, ")");
    uint32_t number = map_get(&parser->link->script->region_numbers, region->text);
    if (!number)
        parser_fail(parser, region->loc, "there is no memory region of this name");
    name_region(parser, alias, number);
}

static uint32_t parse_segment_type(script_parser *parser)
{
    static const struct {
        const char *name;
        uint32_t type;
    } types[] = {
        {"PT_NULL", PT_NULL},
        {"PT_LOAD", PT_LOAD},
        {"PT_DYNAMIC", PT_DYNAMIC},
        {"PT_INTERP", PT_INTERP},
        {"PT_NOTE", PT_NOTE},
        {"PT_SHLIB", PT_SHLIB},
        {"PT_PHDR", PT_PHDR},
        {"PT_TLS", PT_TLS},
        {"PT_GNU_STACK", PT_GNU_STACK},
        {"PT_GNU_EH_FRAME", PT_GNU_EH_FRAME},
        {"PT_GNU_RELRO", PT_GNU_RELRO},
        {"PT_GNU_PROPERTY", PT_GNU_PROPERTY},
        {"PT_GNU_SFRAME", ELF_PT_GNU_SFRAME},
    };
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (parser_accept_keyword(parser, types[index].name))
            return types[index].type;
    }
    return parse_constant(parser, "a type such as PT_LOAD");
}

/* segment: NAME TYPE {FILEHDR | PHDRS | AT argument | FLAGS argument} ';' */
static void parse_segments(script_parser *parser)
{
    parser_expect(parser, "{");
    while (parser_until(parser, "}")) {
        script_segment segment = {.name = parser_name(parser, WORD_SECTION, "a segment")->text};
        segment.type = parse_segment_type(parser);
        while (parser_until(parser, ";")) {
            if (parser_accept_keyword(parser, "FILEHDR"))
                segment.has_file_header = true;
            else if (parser_accept_keyword(parser, "PHDRS"))
                segment.has_segment_table = true;
            else if (parser_accept_keyword(parser, "AT"))
                segment.load_address = parse_argument(parser);
            else if (parser_accept_keyword(parser, "FLAGS"))
                segment.flags = parse_argument(parser);
            else
                parser_fail_expecting(parser, "FILEHDR, PHDRS, AT, FLAGS or ';'");
        }
        VECTOR_PUSH(&parser->link->script->segments, segment);
    }
}

static void parse_versions(script_parser *parser)
{
    parser_expect(parser, "{");
    while (parser_until(parser, "}"))
        parse_version(parser);
}

/* Sets aside all statements so far, to go into the default layout. */
static void parse_insert(script_parser *parser)
{
    link_script *script = parser->link->script;
    script_insertion insertion = {script->statements,
                                  .is_after = parser_accept_keyword(parser, "AFTER")};
    if (!insertion.is_after && !parser_accept_keyword(parser, "BEFORE"))
        parser_fail_expecting(parser, "AFTER or BEFORE");
    insertion.section = parser_name(parser, WORD_SECTION, "an output section");
    VECTOR_PUSH(&script->insertions, insertion);
    script->statements = (statement_list){0};
}

static void parse_common_allocation(script_parser *parser)
{
    parser->link->script->allocates_commons = true;
}

static void parse_group_allocation(script_parser *parser)
{
    parser->link->script->dissolves_groups = true;
}

static void parse_inhibited_allocation(script_parser *parser)
{
    const link_options *options = parser->link->options;
    if (options->output_kind == LINK_SHARED)
        parser->link->script->leaves_commons_undefined = true;
    else if (!options->is_relocatable)
        parser_fail(parser, parser_get_location(parser),
                    "INHIBIT_COMMON_ALLOCATION requires -shared or -r");
}

static void parse_include(script_parser *parser);

static const struct {
    const char *name;
    void (*parse)(script_parser *parser);
} commands[] = {
    {"ENTRY", parse_entry},
    {"EXTERN", parse_extern},
    {"FORCE_COMMON_ALLOCATION", parse_common_allocation},
    {"FORCE_GROUP_ALLOCATION", parse_group_allocation},
    {"GROUP", parse_group},
    {"INCLUDE", parse_include},
    {"INHIBIT_COMMON_ALLOCATION", parse_inhibited_allocation},
    {"INPUT", parse_input},
    {"INSERT", parse_insert},
    {"LD_FEATURE", parse_feature},
    {"MEMORY", parse_memory},
    {"NOCROSSREFS", parse_mutual_separation},
    {"NOCROSSREFS_TO", parse_one_way_separation},
    {"OUTPUT", parse_output},
    {"OUTPUT_ARCH", parse_output_architecture},
    {"OUTPUT_FORMAT", parse_output_format},
    {"PHDRS", parse_segments},
    {"REGION_ALIAS", parse_region_alias},
    {"SEARCH_DIR", parse_search_directory},
    {"SECTIONS", parse_sections},
    {"STARTUP", parse_startup},
    {"TARGET", parse_target},
    {"VERSION", parse_versions},
};

static void reject_command(script_parser *parser)
{
    script_location loc = parser_get_location(parser);
    lode_suggestion suggestion = {.misspelt = parser_try_word(parser, WORD_SYMBOL)};
    for (size_t index = 0; index < COUNT_OF(commands); index++)
        suggestion_offer(&suggestion, string_from(commands[index].name));
    parser_fail(parser, loc, "expected a linker script command or an assignment");
    if (suggestion.best.size)
        report_note(parser->link->report, NULL, "did you mean '%.*s'?",
                    STRING_ARGS(suggestion.best));
}

static void parse_command(script_parser *parser, void *context)
{
    link_script *script = context;
    if (parser_accept(parser, ";") || parse_assignment(parser, &script->statements))
        return;
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (parser_accept_keyword(parser, commands[index].name)) {
            commands[index].parse(parser);
            return;
        }
    }
    reject_command(parser);
}

static void parse_include(script_parser *parser)
{
    parser_include(parser, parse_command, parser->link->script);
}

void script_read(linker *link, script_source source, bool is_layout, input_vector *inputs)
{
    size_t insertion_count = link->script->insertions.count;
    script_parser parser = parser_open(link, source);
    parser.inputs = inputs;
    while (!parser_at_end(&parser))
        parse_command(&parser, link->script);
    if (is_layout && link->script->insertions.count == insertion_count)
        link->script->has_layout = true;
}

void script_read_assignment(linker *link, const char *text)
{
    script_source source = {"--defsym", arena_format(&link->arena, "%s;", text)};
    script_parser parser = parser_open(link, source);
    if (!parse_assignment(&parser, &link->script->statements) || !parser_at_end(&parser))
        parser_fail_expecting(&parser, "SYMBOL=EXPRESSION");
}

static const script_section *find_preceding_section(const link_script *script,
                                                    const script_section *section)
{
    const script_section *previous = nullptr;
    for (script_statement *item = script->statements.first; item && item != section->statement;
         item = item->next) {
        if (item->kind == STATEMENT_SECTION)
            previous = item->section;
    }
    return previous;
}

/* The statements go where an orphan section would. */
static void apply_insertion(linker *link, script_insertion *insertion)
{
    statement_list *list = &link->script->statements;
    const script_statement *target = list->first;
    while (target && !(target->kind == STATEMENT_SECTION &&
                       string_equal(target->section->name, insertion->section->text)))
        target = target->next;
    if (!target) {
        script_error(link, insertion->section->loc, "there is no output section of this name");
        return;
    }
    if (!insertion->statements.first)
        return;
    script_statement **slot = script_find_slot(
        link, insertion->is_after ? target->section
                                  : find_preceding_section(link->script, target->section));
    if (!*slot)
        list->last = insertion->statements.last;
    insertion->statements.last->next = *slot;
    *slot = insertion->statements.first;
    insertion->slot = slot;
}

void script_apply_insertions(linker *link)
{
    VECTOR_EACH (insertion, &link->script->insertions)
        apply_insertion(link, insertion);
}

void script_repeat_insertions(linker *link)
{
    for (size_t index = link->script->insertions.count; index-- > 0;) {
        const script_insertion *insertion = &link->script->insertions.items[index];
        if (insertion->slot)
            *insertion->slot = insertion->statements.last->next;
    }
    script_apply_insertions(link);
}
