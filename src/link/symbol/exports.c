/* Decides which symbols other modules see, with what version, and which ones they may replace. */
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/passes.h"
#include "link/symbol/linker_defined.h"
#include "link/symbol/name_matcher.h"
#include "link/symbol/option_exports.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"

typedef struct {
    linker *link;
    name_matcher versions;
    name_matcher dynamic_list;
    lode_map version_numbers;        /* by name */
    id_vector versioned_definitions; /* those that .symver has named */
} export_rules;

/* See name_matcher_find() for `node`. */
static const version_pattern *match_symbol(const name_matcher *matcher, const link_symbol *symbol,
                                           uint16_t node)
{
    if (LIKELY(matcher->patterns->count == 0))
        return nullptr;
    lode_string name = get_symbol_name(symbol);
    return name_matcher_find(matcher, node ? split_versioned_name(name).name : name, node);
}

/* Whether an option binds a shared library's references to its own definition. The loader must
 * still make an STB_GNU_UNIQUE symbol unique. */
static bool is_bound_by_option(const linker *link, const link_symbol *symbol)
{
    const link_options *options = link->options;
    bool is_variable = symbol->type == STT_OBJECT || symbol->type == STT_TLS;
    return (options->symbolic == LINK_SYMBOLIC_ALL || has_dynamic_list(options) ||
            (options->symbolic == LINK_SYMBOLIC_FUNCTIONS && !is_variable)) &&
           !(symbol->precedence == SYMBOL_WEAK &&
             ELF64_ST_BIND(get_symbol_record(link, symbol).info) == STB_GNU_UNIQUE);
}

/* A symbol that already has a version is hidden only by that version's own "local:" list, and, as
 * in GNU ld, not at all in a library with --export-dynamic. */
static const version_pattern *find_version_pattern(const export_rules *rules,
                                                   const link_symbol *symbol)
{
    uint16_t node = symbol->version % ELF_VERSION_HIDDEN;
    const link_options *options = rules->link->options;
    if (node == VER_NDX_GLOBAL ||
        (node && options->exports_all && options->output_kind == LINK_SHARED))
        return nullptr;
    return match_symbol(&rules->versions, symbol, node);
}

static void decide_definition(const export_rules *rules, link_symbol *symbol)
{
    const link_options *options = rules->link->options;
    bool is_shared = options->output_kind == LINK_SHARED;
    bool is_listed = match_symbol(&rules->dynamic_list, symbol, 0) ||
                     (UNLIKELY(options->dynamic_list_has_data) && symbol->type == STT_OBJECT);
    if (!is_shared && !options->exports_all && !is_listed && !symbol->is_known_to_library)
        return;
    const version_pattern *pattern = find_version_pattern(rules, symbol);
    if ((pattern && pattern->version == VER_NDX_LOCAL) ||
        is_from_excluded_library(rules->link, symbol)) {
        symbol->visibility = STV_HIDDEN;
        return;
    }
    if (!symbol->version) {
        symbol->version = pattern ? pattern->version : 0;
        if (UNLIKELY(options->has_default_version) && symbol->version <= VER_NDX_GLOBAL)
            symbol->version = rules->link->script->default_version;
    }
    symbol->is_exported = !rules->link->sections[symbol->section].is_discarded;
    symbol->is_preemptible = is_shared && symbol->visibility == STV_DEFAULT &&
                             (is_listed || !is_bound_by_option(rules->link, symbol));
}

static void decide_range(void *context, parallel_range range)
{
    const export_rules *rules = context;
    const linker *link = rules->link;
    bool has_loader =
        link->options->output_kind == LINK_SHARED || !link->options->has_no_interpreter;
    for (size_t position = range.start; position < range.end; position++) {
        link_symbol *symbol = &link->symbols[link->globals.items[position]];
        if (has_hidden_visibility(symbol))
            continue;
        if (symbol_is_defined_here(symbol))
            decide_definition(rules, symbol);
        else
            symbol->is_preemptible =
                symbol->precedence == SYMBOL_SHARED ||
                (has_loader && (symbol->is_required || !link->options->resolves_undefined_weak));
    }
}

/* ---- Versions that .symver has named ---- */

static lode_string get_named_version(const linker *link, const link_symbol *symbol)
{
    return split_versioned_name(
               object_symbol_name(link->objects.items[symbol->object], symbol->index))
        .version;
}

/* The symbol table has a default version under its plain name. */
static void set_named_version(link_symbol *symbol, uint32_t number)
{
    bool is_default = !split_versioned_name(get_symbol_name(symbol)).has_version;
    symbol->version = (uint16_t)(number + (is_default ? 0 : ELF_VERSION_HIDDEN));
}

/* A version that no script defines is VER_NDX_GLOBAL until add_missing_versions(). */
static void read_named_versions(export_rules *rules, const input_file *object)
{
    linker *link = rules->link;
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        link_symbol *symbol = &link->symbols[get_object_global(object, index)];
        versioned_name name = split_versioned_name(object_symbol_name(object, index));
        if (!name.has_version || !symbol_is_defined_here(symbol) ||
            symbol->object != object->order || symbol->index != index)
            continue;
        uint32_t number = map_get(&rules->version_numbers, name.version);
        if (!number && name.version.size && link->options->output_kind == LINK_SHARED)
            report_object(link->report, SEVERITY_ERROR, object,
                          "no version script defines the version of '%s'", name.name.data);
        set_named_version(symbol, number ? number : VER_NDX_GLOBAL);
        VECTOR_PUSH(&rules->versioned_definitions, get_object_global(object, index));
    }
}

/* "f@V" takes the place of a plain "f" that the script names, exactly, in the version V. */
static void hide_duplicate_version(const export_rules *rules, const link_symbol *versioned)
{
    const linker *link = rules->link;
    link_symbol *plain =
        &link->symbols[symbols_find(link, split_versioned_name(get_symbol_name(versioned)).name)];
    if (!symbol_is_defined_here(plain) || plain->version)
        return;
    const version_pattern *pattern = match_symbol(&rules->versions, plain, 0);
    if (pattern && !pattern->is_wildcard && pattern->version > VER_NDX_GLOBAL &&
        pattern->version == versioned->version % ELF_VERSION_HIDDEN)
        plain->visibility = STV_HIDDEN;
}

static void mark_library_references(linker *link, const object_vector *libraries)
{
    VECTOR_EACH (each, libraries) {
        const input_file *library = *each;
        for (uint32_t index = library->symbols.first_global; index < library->symbols.count;
             index++) {
            if (read_input_symbol(&library->symbols, index).section != SHN_UNDEF)
                continue;
            lode_string name = object_symbol_name(library, index);
            const char *version = get_library_version_name(library, index);
            if (version)
                name = format_versioned_name(link, name, string_from(version));
            symbol_id id = symbols_find(link, name);
            link->symbols[id].is_known_to_library |= id != 0;
        }
    }
}

static void apply_named_versions(export_rules *rules)
{
    linker *link = rules->link;
    VECTOR_EACH (object, &link->objects) {
        if ((*object)->has_versioned_names)
            read_named_versions(rules, *object);
    }
    VECTOR_EACH (id, &rules->versioned_definitions)
        hide_duplicate_version(rules, &link->symbols[*id]);
    if (rules->versioned_definitions.count == 0 || link->options->output_kind == LINK_SHARED)
        return;
    /* An executable exports "f@V" only if a library refers to it, by that name or by an alias. */
    VECTOR_EACH (pair, &link->aliases)
        link->symbols[pair->alias].is_known_to_library = false;
    mark_library_references(link, &link->libraries);
    mark_library_references(link, &link->indirect_libraries);
    VECTOR_EACH (pair, &link->aliases)
        link->symbols[pair->target].is_known_to_library |=
            link->symbols[pair->alias].is_known_to_library;
}

/* An executable needs no version script for the versions that it exports. */
static void add_missing_versions(export_rules *rules)
{
    linker *link = rules->link;
    VECTOR_EACH (id, &rules->versioned_definitions) {
        link_symbol *symbol = &link->symbols[*id];
        lode_string version = get_named_version(link, symbol);
        if (!symbol->is_exported || !version.size)
            continue;
        map_entry *entry = map_insert(&rules->version_numbers, version);
        if (!entry->id) {
            VECTOR_PUSH(&link->script->versions, (script_version){.name = version});
            entry->id = (uint32_t)link->script->versions.count + 1;
        }
        set_named_version(symbol,
                          entry->id % ELF_VERSION_HIDDEN); /* plan_versions() has the limit */
    }
}

/* ---- Version scripts ---- */

static bool is_defined(const linker *link, lode_string name)
{
    return symbol_is_defined_here(&link->symbols[symbols_find(link, name)]);
}

static void check_versioned_names(linker *link)
{
    VECTOR_EACH (pattern, &link->script->version_patterns) {
        if (pattern->is_wildcard || pattern->is_demangled || pattern->version == VER_NDX_LOCAL ||
            is_defined(link, pattern->text))
            continue;
        lode_string version = pattern->version == VER_NDX_GLOBAL
                                  ? STRING("")
                                  : link->script->versions.items[pattern->version - 2].name;
        if (!is_defined(link, format_versioned_name(link, pattern->text, version)))
            report_error(link->report, NULL, "a version script names '%.*s', which is not defined",
                         STRING_ARGS(pattern->text));
    }
}

/* Returns each version's number, by name. */
static lode_map number_versions(linker *link)
{
    lode_map numbers = {};
    VECTOR_EACH (version, &link->script->versions) {
        for (const script_name *parent = version->parents; parent; parent = parent->next) {
            if (!map_get(&numbers, parent->text))
                script_error(link, parent->loc, "no version '%.*s' is defined before this",
                             STRING_ARGS(parent->text));
        }
        map_entry *entry = map_insert(&numbers, version->name);
        if (entry->id)
            script_error(link, version->loc, "the script defines the version '%.*s' twice",
                         STRING_ARGS(version->name));
        entry->id = (uint32_t)(version - link->script->versions.items) + 2;
    }
    return numbers;
}

/* Each version has an absolute symbol of its name, which packagers' symbol lists expect. */
static void add_version_symbols(linker *link)
{
    for (size_t position = 0; position < link->script->versions.count; position++) {
        lode_string name = link->script->versions.items[position].name;
        if (link->symbols[symbols_find(link, name)].is_listed)
            continue;
        link_symbol symbol = {.name = name.data,
                              .name_size = (uint32_t)name.size,
                              .version = (uint16_t)(position + 2),
                              .precedence = SYMBOL_LINKER_DEFINED,
                              .type = STT_OBJECT,
                              .is_absolute = true,
                              .is_exported = true};
        symbols_list(link, symbols_add_unnamed(link, symbol));
    }
}

/* --gc-keep-exported keeps what a shared library would export. */
static void keep_visible_symbols(const export_rules *rules)
{
    linker *link = rules->link;
    VECTOR_EACH (id, &link->globals) {
        const link_symbol *symbol = &link->symbols[*id];
        if (!symbol_is_defined_here(symbol) || has_hidden_visibility(symbol))
            continue;
        const version_pattern *pattern = find_version_pattern(rules, symbol);
        if (!pattern || pattern->version != VER_NDX_LOCAL)
            VECTOR_PUSH(&link->roots, *id);
    }
}

static void apply_export_rules(export_rules *rules)
{
    linker *link = rules->link;
    if (link->options->gc_keeps_exported)
        keep_visible_symbols(rules);
    if (!link->is_dynamic)
        return;
    apply_named_versions(rules);
    if (link->options->checks_versioned_names)
        check_versioned_names(link);
    parallel_for_ranges(link->pool, link->globals.count, SYMBOLS_PER_TASK, decide_range, rules);
    VECTOR_EACH (id, &link->globals) {
        if (link->symbols[*id].is_exported)
            VECTOR_PUSH(&link->roots, *id);
    }
    add_missing_versions(rules);
    add_version_symbols(link);
}

static void run_with_export_rules(linker *link, void (*apply)(export_rules *rules))
{
    export_rules rules = {.link = link,
                          .versions = name_matcher_open(&link->script->version_patterns),
                          .dynamic_list = name_matcher_open(&link->script->dynamic_list),
                          .version_numbers = number_versions(link)};
    apply(&rules);
    name_matcher_close(&rules.versions);
    name_matcher_close(&rules.dynamic_list);
    map_free(&rules.version_numbers);
    VECTOR_FREE(&rules.versioned_definitions);
}

void choose_exports(linker *link)
{
    add_option_exports(link);
    run_with_export_rules(link, apply_export_rules);
}

static void decide_boundary_symbols(export_rules *rules)
{
    VECTOR_EACH (marker, &rules->link->boundary_symbols) {
        link_symbol *symbol = &rules->link->symbols[marker->symbol];
        if (!has_hidden_visibility(symbol))
            decide_definition(rules, symbol);
    }
}

/* __start_NAME and __stop_NAME are defined only once the output sections are known. */
void export_boundary_symbols(linker *link)
{
    VECTOR_EACH (marker, &link->boundary_symbols) {
        if (!has_hidden_visibility(&link->symbols[marker->symbol])) {
            run_with_export_rules(link, decide_boundary_symbols);
            return;
        }
    }
}
