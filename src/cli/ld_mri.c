/* --mri-script: translates a script for the MRI linker into an ordinary linker script.
 *
 * Each line is a keyword and its operands. The output sections are those that ORDER lists, and then
 * those that SECT and ABSOLUTE name; all others are orphans. Expressions are copied as they are. */
#include "cli/ld_options.h"

typedef struct {
    const char *name;
    const char *address; /* these two may be NULL */
    const char *alignment;
    lode_buffer patterns; /* of its aliases */
    size_t rank;          /* 0 unless a command lists it; the lowest comes first */
    bool is_absolute;
} mri_section;

typedef struct {
    ld_command *command;
    lode_location location;
    lode_buffer commands;
    VECTOR(mri_section) sections;
    lode_map section_numbers;
    const char *base;
    size_t listed_count;
    bool has_absolute_sections;
} mri_script;

typedef enum {
    MRI_ORDER,
    MRI_ABSOLUTE,
    MRI_LOAD,
    MRI_NAME,
    MRI_SECT,
    MRI_ALIGN,
    MRI_ALIAS,
    MRI_PUBLIC,
    MRI_BASE,
    MRI_LIST,
    MRI_CHIP,
    MRI_END,
    MRI_KEYWORD_COUNT,
} mri_keyword;

static const char keywords[MRI_KEYWORD_COUNT][9] = {"ORDER", "ABSOLUTE", "LOAD",  "NAME",
                                                    "SECT",  "ALIGN",    "ALIAS", "PUBLIC",
                                                    "BASE",  "LIST",     "CHIP",  "END"};
static const char separators[] = " \t\r,=";

static mri_section *get_section(mri_script *script, const char *name)
{
    map_entry *entry = map_insert(&script->section_numbers, string_from(name));
    if (!entry->id) {
        VECTOR_PUSH(&script->sections, (mri_section){.name = name});
        entry->id = (uint32_t)script->sections.count;
    }
    return &script->sections.items[entry->id - 1];
}

static mri_section *list_section(mri_script *script, const char *name, bool is_ordered)
{
    mri_section *section = get_section(script, name);
    if (is_ordered || !section->rank)
        section->rank = ++script->listed_count + (is_ordered ? 0 : UINT32_MAX);
    return section;
}

/* For the commands whose operands are a list of names. */
static void apply_to_name(mri_script *script, mri_keyword keyword, const char *name)
{
    if (keyword == MRI_LOAD || keyword == MRI_NAME)
        buffer_format(&script->commands, "%s(\"%s\")\n", keyword == MRI_LOAD ? "INPUT" : "OUTPUT",
                      name);
    else if (keyword == MRI_ORDER)
        list_section(script, name, true);
    else
        list_section(script, name, false)->is_absolute = script->has_absolute_sections = true;
}

/* For the commands whose operands are a name and a value. The first SECT of a section counts. */
static void apply_to_pair(mri_script *script, mri_keyword keyword, const char *name,
                          const char *value)
{
    if (keyword == MRI_PUBLIC)
        buffer_format(&script->commands, "\"%s\" = %s;\n", name, value);
    else if (keyword == MRI_ALIAS)
        buffer_format(&get_section(script, name)->patterns, " *(%s)", value);
    else if (keyword == MRI_ALIGN)
        get_section(script, name)->alignment = value;
    else if (!list_section(script, name, false)->address)
        get_section(script, name)->address = value;
}

static void parse_line(mri_script *script, char *line)
{
    char *rest;
    const char *word = strtok_r(strsep(&line, ";\r"), separators, &rest);
    if (!word || *word == '*')
        return;
    mri_keyword keyword = 0;
    while (keyword < MRI_KEYWORD_COUNT && strcasecmp(word, keywords[keyword]) != 0)
        keyword++;
    lode_report *report = &script->command->report;
    if (keyword == MRI_KEYWORD_COUNT) {
        report_error(report, &script->location, "the MRI command '%s' is not supported", word);
    } else if (keyword <= MRI_NAME) {
        for (const char *name; (name = strtok_r(NULL, separators, &rest));)
            apply_to_name(script, keyword, name);
    } else if (keyword <= MRI_BASE) {
        const char *name = keyword == MRI_BASE ? "" : strtok_r(NULL, separators, &rest);
        const char *value = rest + strspn(rest, separators);
        if (!*value)
            report_error(report, &script->location, "the MRI command '%s' lacks an operand", word);
        else if (keyword == MRI_BASE)
            script->base = value;
        else
            apply_to_pair(script, keyword, name, value);
    } else if (keyword == MRI_LIST) {
        script->command->link.map_path = "-";
    }
}

static int compare_ranks(const void *left, const void *right)
{
    return compare_numbers(((const mri_section *)left)->rank, ((const mri_section *)right)->rank);
}

static void append_sections(mri_script *script, lode_buffer *out)
{
    if (script->sections.count)
        qsort(script->sections.items, script->sections.count, sizeof(mri_section), compare_ranks);
    buffer_format(out, "SECTIONS {\n. = %s;\n", script->base ? script->base : "0");
    VECTOR_EACH (section, &script->sections) {
        if (section->rank)
            buffer_format(out, "%s %s %s : ALIGN(%s) { *(%s)%.*s }\n", section->name,
                          section->address ? section->address : "",
                          script->has_absolute_sections && !section->is_absolute ? "(NOLOAD)" : "",
                          section->alignment ? section->alignment : "1", section->name,
                          STRING_ARGS(buffer_string(&section->patterns)));
        VECTOR_FREE(&section->patterns);
    }
    buffer_format(out, "}\n");
}

void ld_read_mri_script(ld_command *command, option_match match)
{
    mri_script script = {command, .location.file = string_from(match.value)};
    for (char *rest = ld_read_text_file(command, match.value); rest;) {
        script.location.line++;
        parse_line(&script, strsep(&rest, "\n"));
    }
    append_sections(&script, &script.commands);
    link_input input = command->next;
    input.kind = LINK_INPUT_SCRIPT;
    input.name = arena_format(&command->arena, "%s (translated)", match.value).data;
    input.contents = arena_string(&command->arena, buffer_string(&script.commands));
    VECTOR_PUSH(&command->link.inputs, input);
    VECTOR_FREE(&script.commands);
    VECTOR_FREE(&script.sections);
    map_free(&script.section_numbers);
}
