/* Parses input section descriptions, such as "KEEP(*crt0.o(SORT(.text.*)))". */
#include "link/script/parser.h"

static const named_value sorts[] = {
    {"SORT", SORT_BY_NAME},
    {"SORT_BY_NAME", SORT_BY_NAME},
    {"SORT_BY_ALIGNMENT", SORT_BY_ALIGNMENT},
    {"SORT_BY_INIT_PRIORITY", SORT_BY_PRIORITY},
    {"SORT_NONE", SORT_NONE},
};

static const named_value section_flags[] = {
    {"SHF_WRITE", SHF_WRITE},           {"SHF_ALLOC", SHF_ALLOC},
    {"SHF_EXECINSTR", SHF_EXECINSTR},   {"SHF_MERGE", SHF_MERGE},
    {"SHF_STRINGS", SHF_STRINGS},       {"SHF_INFO_LINK", SHF_INFO_LINK},
    {"SHF_LINK_ORDER", SHF_LINK_ORDER}, {"SHF_OS_NONCONFORMING", SHF_OS_NONCONFORMING},
    {"SHF_GROUP", SHF_GROUP},           {"SHF_TLS", SHF_TLS},
    {"SHF_MASKOS", SHF_MASKOS},         {"SHF_EXCLUDE", SHF_EXCLUDE},
};

/* A file or section pattern with its modifiers. */
typedef struct {
    script_name *name;
    script_name *excluded_files;
    sort_specification sort;
    bool has_sort_keyword;
} wildcard;

/* exclusion: [EXCLUDE_FILE '(' PATTERN... ')'] */
static void parse_exclusion(script_parser *parser, script_name **list)
{
    if (!parser_accept_keyword(parser, "EXCLUDE_FILE"))
        return;
    parser_expect(parser, "(");
    while (parser_until(parser, ")")) {
        script_name *name = parser_name(parser, WORD_PATTERN, "a file pattern");
        name->next = *list;
        *list = name;
    }
}

/* Returns the number of parentheses that the keywords open. */
static size_t parse_sort_keywords(script_parser *parser, sort_specification *sort)
{
    size_t key_count = 0;
    for (;;) {
        const named_value *key = key_count < 2 ? ACCEPT_ONE_OF(parser, sorts) : nullptr;
        if (key)
            sort->keys[key_count++] = key->value;
        else if (!sort->is_reversed && parser_accept_keyword(parser, "REVERSE"))
            sort->is_reversed = true;
        else
            break;
        parser_expect(parser, "(");
    }
    if (sort->is_reversed && key_count == 0)
        sort->keys[0] = SORT_BY_NAME;
    return key_count + sort->is_reversed;
}

/* wildcard: exclusion PATTERN | (SORT | ... | REVERSE) '(' wildcard ')' */
static wildcard parse_wildcard(script_parser *parser)
{
    wildcard result = {};
    parse_exclusion(parser, &result.excluded_files);
    size_t depth = parse_sort_keywords(parser, &result.sort);
    result.has_sort_keyword = depth > 0;
    parse_exclusion(parser, &result.excluded_files);
    result.name = parser_name(parser, WORD_PATTERN, "a pattern");
    for (; depth > 0; depth--)
        parser_expect(parser, ")");
    return result;
}

/* flags: [INPUT_SECTION_FLAGS '(' ['!'] FLAG {'&' ['!'] FLAG} ')'] */
static void parse_flags(script_parser *parser, input_description *rule)
{
    if (!parser_accept_keyword(parser, "INPUT_SECTION_FLAGS"))
        return;
    parser_expect(parser, "(");
    do {
        bool is_forbidden = parser_accept(parser, "!");
        const named_value *flag = ACCEPT_ONE_OF(parser, section_flags);
        if (flag)
            *(is_forbidden ? &rule->forbidden_flags : &rule->required_flags) |= flag->value;
        else
            parser_fail_expecting(parser, "a flag such as SHF_WRITE");
    } while (parser_accept(parser, "&"));
    parser_expect(parser, ")");
}

static uint32_t add_rule(script_parser *parser, script_section *section, input_description rule,
                         script_name *file)
{
    linker *link = parser->link;
    uint32_t id = script_add_rule(link, section, rule);
    size_t source_index = link->sources.count + (parser->inputs ? parser->inputs->count : 0);
    if (!has_wildcard(file->text) && !memchr(file->text.data, ':', file->text.size))
        VECTOR_PUSH(&link->script->named_files, (script_named_file){file, id, source_index});
    return id;
}

static bool has_conflicting_sorts(sort_specification left, sort_specification right)
{
    return left.keys[0] != SORT_NONE && right.keys[0] != SORT_NONE &&
           (left.keys[0] != right.keys[0] || left.keys[1] != right.keys[1] ||
            left.is_reversed != right.is_reversed);
}

/* --sort-section adds a key to a pattern that has none, or only the other one. SORT_NONE overrides
 * it, and the code fragments in .init and .fini must stay in link order. */
static void apply_sort_option(link_sort_order order, const script_section *section,
                              wildcard *pattern)
{
    script_sort *keys = pattern->sort.keys;
    script_sort key = order == LINK_SORT_NAME ? SORT_BY_NAME : SORT_BY_ALIGNMENT;
    if (!order || string_equal(section->name, STRING(".init")) ||
        string_equal(section->name, STRING(".fini")))
        return;
    if (!pattern->has_sort_keyword)
        keys[0] = key;
    else if (keys[0] == (key == SORT_BY_NAME ? SORT_BY_ALIGNMENT : SORT_BY_NAME) &&
             keys[1] == SORT_NONE)
        keys[1] = key;
}

/* A rule has one sort order, so a pattern that requests a second one starts another rule. */
static void parse_section_patterns(script_parser *parser, script_section *section,
                                   input_description prototype, script_name *file)
{
    link_script *script = parser->link->script;
    for (uint32_t id = 0; parser_until(parser, ")"); parser_accept(parser, ",")) {
        wildcard pattern = parse_wildcard(parser);
        apply_sort_option(parser->link->options->section_order, section, &pattern);
        if (!id || has_conflicting_sorts(script->rules.items[id].sort, pattern.sort))
            id = add_rule(parser, section, prototype, file);
        bool is_sorted = pattern.sort.keys[0] != SORT_NONE;
        if (is_sorted)
            script->rules.items[id].sort = pattern.sort;
        else
            script->rules.items[id].has_unsorted_patterns = true;
        VECTOR_PUSH(&script->patterns,
                    (script_pattern){pattern.name->text, .excluded_files = pattern.excluded_files,
                                     .rule = id, .is_sorted = is_sorted});
    }
}

/* rule: flags (wildcard ['(' wildcard... ')'] | '[COMMON]') */
static void parse_rule(script_parser *parser, script_section *section, bool is_kept)
{
    input_description rule = {.is_kept = is_kept};
    parse_flags(parser, &rule);
    wildcard file = parse_wildcard(parser);
    if (string_equal(file.name->text, STRING("CONSTRUCTORS")))
        return; /* means nothing for ELF */
    bool is_common = string_equal(file.name->text, STRING("[COMMON]"));
    if (!is_common && !string_equal(file.name->text, STRING("*")))
        rule.file_pattern = file.name->text;
    rule.excluded_files = file.excluded_files;
    rule.sorts_files = file.sort.keys[0] == SORT_BY_NAME;
    rule.reverses_files = file.sort.is_reversed;
    if (file.sort.keys[0] > SORT_BY_NAME)
        parser_fail(parser, file.name->loc, "files can only be sorted by name");
    if (parser_accept(parser, "(")) {
        parse_section_patterns(parser, section, rule, file.name);
        return;
    }
    uint32_t id = add_rule(parser, section, rule, file.name);
    VECTOR_PUSH(&parser->link->script->patterns,
                (script_pattern){is_common ? STRING("COMMON") : STRING("*"), .rule = id});
}

/* input_description: KEEP '(' rule ')' | rule */
void parse_input_description(script_parser *parser, script_section *section)
{
    bool is_kept = parser_accept_keyword(parser, "KEEP");
    if (is_kept)
        parser_expect(parser, "(");
    parse_rule(parser, section, is_kept);
    if (is_kept)
        parser_expect(parser, ")");
}
