/* Reports undefined symbols, with a hint at the probable cause. */
#include "base/spelling_suggestion.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/symbol/linker_defined.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"

enum {
    MAX_REPORTED_USE_COUNT = 3,
    /* Hints and source lines take time, and the first few messages are the ones that get read. */
    MAX_HINTED_SYMBOL_COUNT = 20,
    MESSAGES_PER_TASK = 2,
};

typedef struct {
    symbol_use shown[MAX_REPORTED_USE_COUNT];
    size_t use_count;
    lode_report report;
} missing_symbol;

typedef struct {
    const linker *link;
    VECTOR(missing_symbol) symbols;
} missing_list;

lode_severity get_undefined_severity(const linker *link)
{
    return link->options->warns_of_undefined ? SEVERITY_WARNING : get_recoverable_severity(link);
}

bool is_ignored_symbol(const linker *link, lode_string name)
{
    VECTOR_EACH (ignored, &link->options->ignored_symbols) {
        if (string_equal(string_from(*ignored), name))
            return true;
    }
    return false;
}

static void add_use(missing_symbol *missing, symbol_use use)
{
    if (missing->use_count++ < MAX_REPORTED_USE_COUNT)
        missing->shown[missing->use_count - 1] = use;
}

/* Whether the one is a C++ function outside any namespace, and the other its plain name. */
static bool is_mangled_form(lode_string mangled, lode_string plain)
{
    if (!string_starts_with(mangled, STRING("_Z")) || mangled.size <= plain.size)
        return false;
    char *name;
    unsigned long size = strtoul(mangled.data + 2, &name, 10);
    return size == plain.size && strncmp(name, plain.data, size) == 0;
}

static bool defines_name(const input_file *library, lode_string name)
{
    for (uint32_t index = library->symbols.first_global; index < library->symbols.count; index++) {
        if (read_input_symbol(&library->symbols, index).section != SHN_UNDEF &&
            string_equal(object_symbol_name(library, index), name))
            return true;
    }
    return false;
}

typedef struct {
    lode_suggestion suggestion;
    lode_string other_form;
} name_search;

static void consider_name(name_search *search, lode_string other)
{
    lode_string misspelt = search->suggestion.misspelt;
    if (is_mangled_form(other, misspelt) || is_mangled_form(misspelt, other))
        search->other_form = other;
    suggestion_offer(&search->suggestion, other);
}

static void consider_defined_names(name_search *search, const linker *link)
{
    for (symbol_id id = 1; id < link->names.symbol_count; id++) {
        if (link->symbols[id].precedence != SYMBOL_UNDEFINED || link->symbols[id].lazy_member)
            consider_name(search, get_symbol_name(&link->symbols[id]));
    }
    VECTOR_EACH (each, &link->libraries) {
        const input_file *library = *each;
        for (uint32_t index = entered_symbols_end(library); index < library->symbols.count;
             index++) {
            if (library_exports(library, index))
                consider_name(search, object_symbol_name(library, index));
        }
    }
}

static void suggest_name(const linker *link, lode_string name, lode_report *report)
{
    name_search search = {.suggestion.misspelt = name};
    consider_defined_names(&search, link);
    lode_buffer text = {0};
    if (search.other_form.size)
        report_note(report, NULL, "'%s' is defined: does the C++ declaration lack extern \"C\"?",
                    describe_name(&text, link, search.other_form));
    else if (search.suggestion.best.size)
        report_note(report, NULL, "did you mean '%s'?",
                    describe_name(&text, link, search.suggestion.best));
    VECTOR_FREE(&text);
}

static void add_hints(const linker *link, const link_symbol *symbol, lode_report *report)
{
    if (symbol->lazy_member) {
        const link_member *member = &link->members.items[symbol->lazy_member];
        report_note(report, NULL,
                    "%s has it, but comes too early: a library must follow the files that use it",
                    member->archive->is_virtual ? member->object->path : member->archive->path);
        return;
    }
    lode_string name = get_symbol_name(symbol);
    VECTOR_EACH (library, &link->indirect_libraries) {
        if (defines_name(*library, name)) {
            report_note(report, NULL, "%s has it: name that library after the files that use it",
                        (*library)->path);
            return;
        }
    }
    suggest_name(link, name, report);
}

static void describe_missing(const linker *link, missing_symbol *missing, bool has_lines)
{
    for (size_t index = 0; index < min_u64(missing->use_count, MAX_REPORTED_USE_COUNT); index++) {
        const symbol_use *use = &missing->shown[index];
        const input_section *section = &link->sections[use->section];
        const link_symbol *symbol = &link->symbols[use->symbol];
        lode_severity severity = symbol->visibility == STV_DEFAULT ? get_undefined_severity(link)
                                                                   : get_recoverable_severity(link);
        const input_file *object = get_section_object(link, section);
        lode_buffer name = {0};
        lode_buffer position = {0};
        (has_lines ? describe_position : describe_offset)(&position, link, section, use->offset);
        if (index > 0)
            report_note(&missing->report, NULL, "also used in %s, in %s",
                        describe_object(&name, object), position.items);
        else
            report_object(&missing->report, severity, object, "undefined reference to '%s' in %s",
                          describe_name(&name, link, get_symbol_name(symbol)), position.items);
        VECTOR_FREE(&name);
        VECTOR_FREE(&position);
    }
    if (missing->use_count > MAX_REPORTED_USE_COUNT)
        report_note(&missing->report, NULL, "and in %zu more places",
                    missing->use_count - MAX_REPORTED_USE_COUNT);
}

static void describe_range(void *context, parallel_range range)
{
    const missing_list *list = context;
    const linker *link = list->link;
    for (size_t index = range.start; index < range.end; index++) {
        missing_symbol *missing = &list->symbols.items[index];
        describe_missing(link, missing, index < MAX_HINTED_SYMBOL_COUNT);
        if (index < MAX_HINTED_SYMBOL_COUNT)
            add_hints(link, &link->symbols[missing->shown[0].symbol], &missing->report);
    }
}

static bool may_stay_undefined(const linker *link, const link_symbol *symbol)
{
    const link_options *options = link->options;
    bool is_allowed = options->rejects_undefined == LINK_DEFAULT
                          ? options->output_kind == LINK_SHARED
                          : options->rejects_undefined == LINK_NO;
    return !symbol->is_required || (is_allowed && symbol->visibility == STV_DEFAULT) ||
           is_ignored_symbol(link, get_symbol_name(symbol));
}

static void report_symbol_warning(linker *link, const input_file *object, symbol_id id)
{
    VECTOR_EACH (warning, &link->warnings) {
        if (warning->symbol == id && link->symbols[id].has_warning &&
            (link->symbols[id].precedence == SYMBOL_SHARED ||
             link->symbols[id].object != object->order)) {
            report_object(link->report, SEVERITY_WARNING, object, "%.*s",
                          STRING_ARGS(warning->text));
            link->symbols[id].has_warning = false;
        }
    }
}

static void check_required(linker *link)
{
    VECTOR_EACH (name, &link->options->required_symbols) {
        const link_symbol *symbol = &link->symbols[symbols_find(link, string_from(*name))];
        if (symbol->precedence != SYMBOL_UNDEFINED)
            continue;
        report_error(link->report, NULL, "the required symbol '%s' is not defined", *name);
        add_hints(link, symbol, link->report);
    }
}

void check_references(linker *link)
{
    check_required(link);
    missing_list missing = {.link = link};
    lode_map numbers = {0};
    VECTOR_EACH (object, &link->objects) {
        VECTOR_EACH (use, &(*object)->reported_uses) {
            const link_symbol *symbol = &link->symbols[use->symbol];
            if (symbol->has_warning)
                report_symbol_warning(link, *object, use->symbol);
            if (symbol->precedence != SYMBOL_UNDEFINED || may_stay_undefined(link, symbol))
                continue;
            map_entry *entry = map_insert(&numbers, get_symbol_name(symbol));
            if (!entry->id) {
                run_error_script(link, "undefined-symbol", get_symbol_name(symbol));
                VECTOR_PUSH(&missing.symbols, (missing_symbol){0});
                entry->id = (uint32_t)missing.symbols.count;
            }
            add_use(&missing.symbols.items[entry->id - 1], *use);
        }
    }
    parallel_for_ranges(link->pool, missing.symbols.count, MESSAGES_PER_TASK, describe_range,
                        &missing);
    VECTOR_EACH (symbol, &missing.symbols)
        report_merge(link->report, &symbol->report);
    VECTOR_FREE(&missing.symbols);
    map_free(&numbers);
}

static void find_uses(const linker *link, const input_file *object, symbol_id id,
                      missing_symbol *missing)
{
    OBJECT_EACH_SECTION (section, link, object) {
        if (!section->relocations || !(section->flags & SHF_ALLOC) || !section_is_live(section))
            continue;
        elf_relocations table = section_relocations(object, section);
        for (size_t position = 0; position < table.count; position++) {
            elf_relocation entry = read_input_relocation(&table, position);
            if (entry.symbol >= object->symbols.first_global &&
                entry.symbol < object->symbols.count &&
                get_object_global(object, entry.symbol) == id)
                add_use(missing,
                        (symbol_use){id, (section_id)(section - link->sections), entry.offset});
        }
    }
}

/* Only the layout shows whether the interpreter and __ehdr_start find the headers in memory. */
void check_header_references(linker *link)
{
    VECTOR_EACH (segment, &link->segments) {
        if (segment->has_file_header)
            return;
    }
    if (has_synthetic_section(link, SYNTHETIC_INTERPRETER) && !link->script->segments.count &&
        !link->script->is_flat_binary) {
        report_error(link->report, nullptr,
                     "the interpreter needs the program headers, which this layout does not load");
        report_note(
            link->report, nullptr,
            "start the first section at SIZEOF_HEADERS or later, or pass --no-dynamic-linker");
        return;
    }
    missing_symbol missing = {0};
    VECTOR_EACH (marker, &link->boundary_symbols) {
        if (marker->kind != MARK_FILE_HEADER || !link->symbols[marker->symbol].is_required)
            continue;
        VECTOR_EACH (object, &link->objects)
            find_uses(link, *object, marker->symbol, &missing);
    }
    describe_missing(link, &missing, true);
    report_merge(link->report, &missing.report);
    if (missing.use_count)
        report_note(link->report, NULL,
                    "it stands for the ELF header, which this layout does not load");
}
