/* The .dynamic section. */
#include "link/synthetic/dynamic.h"

#include "format/elf_encode.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/symbol/symbol_table.h"
#include "link/synthetic/plt.h"

enum {
    ELF_DT_GNU_FLAGS_1 = 0x6ffffdf4,
    ELF_DF_GNU_1_UNIQUE = 1,
    MAX_SPARE_ENTRY_COUNT = 1 << 20,
};

uint32_t add_dynamic_string(dynamic_state *dynamic, lode_string text)
{
    uint32_t offset = (uint32_t)dynamic->strings.count;
    buffer_append_string(&dynamic->strings, text);
    VECTOR_PUSH(&dynamic->strings, '\0');
    return offset;
}

static void add_entry(dynamic_entries *entries, int64_t tag, uint64_t value)
{
    VECTOR_PUSH(entries, (Elf64_Dyn){tag, {value}});
}

static void add_string_entry(dynamic_state *dynamic, int64_t tag, lode_string text)
{
    add_entry(&dynamic->string_entries, tag, add_dynamic_string(dynamic, text));
}

/* Adds those names of a list with colons that are not `known` yet. `list` may be NULL. */
static void append_new_names(lode_buffer *joined, lode_map *known, const char *list)
{
    for (const char *rest = list && *list ? list : NULL; rest;) {
        const char *end = strchrnul(rest, ':');
        lode_string name = {rest, (size_t)(end - rest)};
        if (map_insert(known, name)->id++ == 0)
            buffer_format(joined, "%.*s:", STRING_ARGS(name));
        rest = *end ? end + 1 : NULL;
    }
}

/* Adds one entry that joins the `count` lists, unless they are all empty. */
static void add_list_entry(dynamic_state *dynamic, int64_t tag, const char *const *lists,
                           size_t count)
{
    lode_buffer joined = {};
    lode_map known = {};
    for (size_t index = 0; index < count; index++)
        append_new_names(&joined, &known, lists[index]);
    if (joined.count)
        add_string_entry(dynamic, tag, (lode_string){joined.items, joined.count - 1});
    map_free(&known);
    VECTOR_FREE(&joined);
}

static void add_run_path(const link_options *options, dynamic_state *dynamic)
{
    int64_t tag = options->has_old_run_path ? DT_RPATH : DT_RUNPATH;
    if (options->run_paths.count)
        add_list_entry(dynamic, tag, options->run_paths.items, options->run_paths.count);
    else
        add_list_entry(dynamic, tag, (const char *[]){getenv("LD_RUN_PATH")}, 1);
}

/* A library's DT_AUDIT becomes part of the output's DT_DEPAUDIT. */
static void add_audit_entries(const linker *link, dynamic_state *dynamic)
{
    const link_options *options = link->options;
    add_list_entry(dynamic, DT_AUDIT, options->audit_libraries.items,
                   options->audit_libraries.count);
    link_names lists = {};
    VECTOR_EACH (list, &options->dependency_audit_libraries)
        VECTOR_PUSH(&lists, *list);
    VECTOR_EACH (library, &link->libraries) {
        if ((*library)->library->audit_libraries)
            VECTOR_PUSH(&lists, (*library)->library->audit_libraries);
    }
    add_list_entry(dynamic, DT_DEPAUDIT, lists.items, lists.count);
    VECTOR_FREE(&lists);
}

static void add_strings(const linker *link, dynamic_state *dynamic)
{
    dynamic_entries *entries = &dynamic->string_entries;
    add_dynamic_string(dynamic, STRING(""));
    VECTOR_EACH (source, &link->sources) { /* a group may have loaded them in another order */
        if (source->kind != SOURCE_LIBRARY || !source->object->is_loaded)
            continue;
        shared_file *library = source->object->library;
        library->soname_offset = add_dynamic_string(dynamic, string_from(library->soname));
        add_entry(entries, DT_NEEDED, library->soname_offset);
    }
    if (link->options->soname)
        add_string_entry(dynamic, DT_SONAME, string_from(link->options->soname));
    add_run_path(link->options, dynamic);
    if (link->options->filter)
        add_string_entry(dynamic, DT_FILTER, string_from(link->options->filter));
    VECTOR_EACH (name, &link->options->auxiliary_filters)
        add_string_entry(dynamic, DT_AUXILIARY, string_from(*name));
    add_audit_entries(link, dynamic);
}

static void add_function(const linker *link, dynamic_entries *entries, int64_t tag,
                         lode_string name)
{
    const link_symbol *symbol = &link->symbols[symbols_find(link, name)];
    if (symbol_is_defined_here(symbol) && section_is_live(&link->sections[symbol->section]))
        add_entry(entries, tag, get_definition_address(link, symbol, 0));
}

static void add_array(const linker *link, dynamic_entries *entries, int64_t tag, int64_t size_tag,
                      lode_string name)
{
    const script_section *section = script_find_section(link->script, name);
    const output_section *output = &link->outputs.items[section ? section->output : 0];
    if (output->members.count > 0) {
        add_entry(entries, tag, output->address);
        add_entry(entries, size_tag, output->size);
    }
}

typedef struct {
    uint64_t address;
    uint64_t size;
} table_extent;

static void extend_table(const linker *link, table_extent *extent, const input_section *section)
{
    if (section->size && section_is_live(section))
        *extent = (table_extent){min_u64(extent->address, get_section_address(link, section)),
                                 extent->size + section->size};
}

/* As for GNU ld, a script that divides the dynamic relocations must keep the parts adjacent. */
static table_extent get_table_extent(const linker *link, synthetic_kind which)
{
    table_extent extent = {.address = UINT64_MAX};
    extend_table(link, &extent, get_synthetic_section(link, which));
    for (size_t index = 0; which == SYNTHETIC_RELA_DYN && index < link->relocation_tables.count;
         index++)
        extend_table(link, &extent, &link->sections[link->relocation_tables.items[index]]);
    return extent;
}

static void add_tables(const linker *link, dynamic_entries *entries)
{
    bool has_addends = link->target->has_addends;
    const struct {
        synthetic_kind which;
        int64_t address_tag;
        int64_t size_tag;
        int64_t other_tag;
        uint64_t other_value;
    } tables[] = {
        {SYNTHETIC_SYSV_HASH, DT_HASH, 0, 0, 0},
        {SYNTHETIC_VERSION_DEFINITIONS, DT_VERDEF, 0, DT_VERDEFNUM,
         link->dynamic->version_definition_count},
        {SYNTHETIC_GNU_HASH, DT_GNU_HASH, 0, 0, 0},
        {SYNTHETIC_DYNSTR, DT_STRTAB, DT_STRSZ, 0, 0},
        {SYNTHETIC_DYNSYM, DT_SYMTAB, 0, DT_SYMENT, elf_symbol_size(link->format)},
        {SYNTHETIC_GOT_PLT, DT_PLTGOT, 0, 0, 0},
        {SYNTHETIC_RELA_PLT, DT_JMPREL, DT_PLTRELSZ, DT_PLTREL, has_addends ? DT_RELA : DT_REL},
        {SYNTHETIC_RELA_DYN, has_addends ? DT_RELA : DT_REL, has_addends ? DT_RELASZ : DT_RELSZ,
         has_addends ? DT_RELAENT : DT_RELENT, get_relocation_size(link)},
        {SYNTHETIC_RELR, DT_RELR, DT_RELRSZ, DT_RELRENT, elf_word_size(link->format)},
        {SYNTHETIC_VERSIONS, DT_VERSYM, 0, 0, 0},
        {SYNTHETIC_VERSION_NEEDS, DT_VERNEED, 0, DT_VERNEEDNUM, link->dynamic->version_need_count},
    };
    for (size_t index = 0; index < COUNT_OF(tables); index++) {
        table_extent extent = get_table_extent(link, tables[index].which);
        if (extent.size == 0)
            continue;
        add_entry(entries, tables[index].address_tag, extent.address);
        if (tables[index].size_tag)
            add_entry(entries, tables[index].size_tag, extent.size);
        if (tables[index].other_tag)
            add_entry(entries, tables[index].other_tag, tables[index].other_value);
    }
}

static void add_plt_marks(const linker *link, dynamic_entries *entries)
{
    const plt_marks *marks = get_plt_marks(link);
    if (!marks)
        return;
    add_entry(entries, marks->tags[0], get_synthetic_address(link, link->plt_call_section));
    add_entry(entries, marks->tags[1], get_synthetic_section(link, link->plt_call_section)->size);
    add_entry(entries, marks->tags[2], link->plt->entry_size);
}

static void add_flags(const linker *link, dynamic_entries *entries)
{
    const link_options *options = link->options;
    bool is_shared = options->output_kind == LINK_SHARED;
    uint64_t flags = (options->binds_now ? DF_BIND_NOW : 0) |
                     (is_shared && link->has_static_tls ? DF_STATIC_TLS : 0);
    VECTOR_EACH (object, &link->objects)
        flags |= (*object)->has_text_relocations ? DF_TEXTREL : 0;
    if (options->dynamic_flags_1 & DF_1_ORIGIN)
        flags |= DF_ORIGIN;
    if (is_shared && options->symbolic == LINK_SYMBOLIC_ALL &&
        link->script->dynamic_list.count == 0 && !options->dynamic_list_has_data) {
        flags |= DF_SYMBOLIC;
        add_entry(entries, DT_SYMBOLIC, 0);
    }
    if (flags & DF_TEXTREL)
        add_entry(entries, DT_TEXTREL, 0);
    add_entry(entries, DT_FLAGS, flags);
    uint32_t library_flags = is_shared ? 0 : DF_1_INITFIRST | DF_1_NODELETE | DF_1_NOOPEN;
    add_entry(entries, DT_FLAGS_1,
              (options->dynamic_flags_1 & ~library_flags) | (options->binds_now ? DF_1_NOW : 0) |
                  (options->output_kind == LINK_PIE ? DF_1_PIE : 0));
    if (options->is_unique)
        add_entry(entries, ELF_DT_GNU_FLAGS_1, ELF_DF_GNU_1_UNIQUE);
}

static void add_plt_tags(const linker *link, dynamic_entries *entries)
{
    for (size_t index = 0; link->plt_symbols.count && index < COUNT_OF(link->plt->dynamic_tags);
         index++) {
        if (link->plt->dynamic_tags[index])
            add_entry(entries, link->plt->dynamic_tags[index], 0);
    }
    VECTOR_EACH (id, &link->plt_symbols) {
        if (link->target->variant_call_tag && link->symbols[*id].other_flags) {
            add_entry(entries, link->target->variant_call_tag, 0);
            return;
        }
    }
}

/* Which entries there are does not depend on addresses, so this also serves to count them. */
static dynamic_entries collect_dynamic_entries(const linker *link)
{
    const link_options *options = link->options;
    bool is_shared = options->output_kind == LINK_SHARED;
    dynamic_entries entries = {0};
    VECTOR_EACH (entry, &link->dynamic->string_entries)
        VECTOR_PUSH(&entries, *entry);
    add_function(link, &entries, DT_INIT,
                 string_from(options->init_function ? options->init_function : "_init"));
    add_function(link, &entries, DT_FINI,
                 string_from(options->fini_function ? options->fini_function : "_fini"));
    add_array(link, &entries, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ, STRING(".preinit_array"));
    add_array(link, &entries, DT_INIT_ARRAY, DT_INIT_ARRAYSZ, STRING(".init_array"));
    add_array(link, &entries, DT_FINI_ARRAY, DT_FINI_ARRAYSZ, STRING(".fini_array"));
    add_tables(link, &entries);
    add_plt_tags(link, &entries);
    if (!link->relocation_tables.count && link->dynamic->relative_count &&
        !options->separates_relocations)
        add_entry(&entries, link->target->has_addends ? DT_RELACOUNT : DT_RELCOUNT,
                  link->dynamic->relative_count);
    if (!is_shared)
        add_entry(&entries, DT_DEBUG, 0);
    add_plt_marks(link, &entries);
    add_flags(link, &entries);
    for (uint64_t count = 0; count <= options->spare_dynamic_entry_count; count++)
        add_entry(&entries, DT_NULL, 0);
    return entries;
}

static void write_entries(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    dynamic_entries entries = collect_dynamic_entries(link);
    VECTOR_EACH (entry, &entries)
        out = store_word(store_word(out, link->format, (uint64_t)entry->d_tag), link->format,
                         entry->d_un.d_val);
    VECTOR_FREE(&entries);
}

void plan_dynamic_tables(linker *link)
{
    const link_options *options = link->options;
    if (!link->is_dynamic)
        return;
    if (options->spare_dynamic_entry_count > MAX_SPARE_ENTRY_COUNT) {
        report_error(link->report, NULL, "--spare-dynamic-tags is limited to %d",
                     MAX_SPARE_ENTRY_COUNT);
        return;
    }
    if (!options->has_no_interpreter && options->output_kind != LINK_SHARED) {
        const char *path = options->interpreter ? options->interpreter : link->target->interpreter;
        get_synthetic_section(link, SYNTHETIC_INTERPRETER)->data = (const uint8_t *)path;
        get_synthetic_section(link, SYNTHETIC_INTERPRETER)->size = strlen(path) + 1;
    }
    link->dynamic = ARENA_NEW(&link->arena, dynamic_state);
    add_strings(link, link->dynamic);
    plan_dynamic_symbols(link);
    plan_dynamic_relocations(link);
    dynamic_entries entries = collect_dynamic_entries(link);
    plan_synthetic_section(link, SYNTHETIC_DYNAMIC, entries.count * 2 * elf_word_size(link->format),
                           write_entries);
    VECTOR_FREE(&entries);
}

void release_dynamic_tables(linker *link)
{
    dynamic_state *dynamic = link->dynamic;
    if (!dynamic)
        return;
    VECTOR_FREE(&dynamic->strings);
    VECTOR_FREE(&dynamic->string_entries);
    VECTOR_FREE(&dynamic->symbols);
    VECTOR_FREE(&dynamic->packed);
    VECTOR_FREE(&dynamic->version_definitions);
    VECTOR_FREE(&dynamic->version_name_offsets);
    VECTOR_FREE(&dynamic->version_needs);
}
