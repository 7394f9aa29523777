/* Decides which objects are linked, and whose definition each symbol gets.
 *
 * This follows GNU ld step for step, since the order decides both: an archive gives the members
 * that define what is undefined when its turn comes, in the order of its index, again and again
 * until it has no more to give; a group does the same over all its archives. */
#include "link/input/inputs.h"
#include "link/passes.h"
#include "link/section/input_sections.h"
#include "link/symbol/archive_queue.h"
#include "link/symbol/linker_defined.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"

enum {
    PREFETCH_DISTANCE = 12,
};

typedef struct {
    symbol_id from;
    symbol_id to;
} symbol_redirection;

typedef struct {
    linker *link;
    VECTOR(symbol_redirection) redirections; /* of references, by --wrap */
    size_t reference_count;                  /* grows whenever an archive may have more to give */
    archive_queue queue;
    uint32_t source_number; /* of the source that is being visited */
    uint32_t visited_count;
} symbol_resolver;

static symbol_precedence get_precedence(const elf_symbol *record)
{
    if (record->section == SHN_UNDEF)
        return SYMBOL_UNDEFINED;
    if (record->section == SHN_COMMON || record->section == SHN_LARGE_COMMON)
        return SYMBOL_COMMON;
    return ELF64_ST_BIND(record->info) == STB_GLOBAL ? SYMBOL_STRONG : SYMBOL_WEAK;
}

static bool is_missing(const link_symbol *symbol)
{
    return symbol->precedence == SYMBOL_UNDEFINED && symbol->is_referenced && !symbol->is_assigned;
}

/* For a symbol that an archive member may now be extracted for. */
static void resume_search(symbol_resolver *resolver, const link_symbol *symbol)
{
    resolver->reference_count++;
    archive_queue_resume(&resolver->queue, (symbol_id)(symbol - resolver->link->symbols));
}

static void mark_referenced(symbol_resolver *resolver, link_symbol *symbol)
{
    if (!symbol->is_referenced && symbol->precedence == SYMBOL_UNDEFINED)
        resume_search(resolver, symbol);
    symbol->is_referenced = true;
}

/* ---- Objects ---- */

static symbol_id redirect_symbol(const symbol_resolver *resolver, symbol_id id)
{
    VECTOR_EACH (redirection, &resolver->redirections) {
        if (redirection->from == id)
            return redirection->to;
    }
    return id;
}

/* A library cannot define a symbol whose visibility is restricted. */
static void restrict_visibility(symbol_resolver *resolver, link_symbol *symbol, uint8_t visibility)
{
    if (LIKELY(visibility == STV_DEFAULT))
        return;
    symbol_restrict_visibility(symbol, visibility);
    if (symbol->precedence == SYMBOL_SHARED) {
        symbol->precedence = SYMBOL_UNDEFINED;
        resume_search(resolver, symbol);
    }
}

/* Common symbols of one name become one, with the largest size and alignment. */
static void add_common(link_symbol *symbol, input_file *object, uint32_t index,
                       const elf_symbol *record)
{
    object->common_count++;
    if (symbol->precedence > SYMBOL_COMMON)
        return;
    if (symbol->precedence < SYMBOL_COMMON || record->size > symbol->value) {
        symbol_define(symbol, SYMBOL_COMMON, object, index);
        symbol->value = record->size;
    }
    uint64_t alignment = record->value ? (uint64_t)__builtin_ctzll(record->value) : 0;
    symbol->common_alignment = (uint8_t)max_u64(symbol->common_alignment, alignment);
}

static void add_global(symbol_resolver *resolver, input_file *object, uint32_t index)
{
    linker *link = resolver->link;
    elf_symbol record = read_input_symbol(&object->symbols, index);
    symbol_precedence precedence = get_precedence(&record);
    symbol_id *id = &object->global_ids[index - object->symbols.first_global];
    if (precedence == SYMBOL_UNDEFINED && UNLIKELY(link->symbols[*id].is_wrapped))
        *id = redirect_symbol(resolver, *id);
    link_symbol *symbol = &link->symbols[*id];
    symbols_list(link, *id);
    restrict_visibility(resolver, symbol, ELF64_ST_VISIBILITY(record.other));
    if (precedence == SYMBOL_COMMON &&
        (link->script->leaves_commons_undefined ||
         (symbol->precedence == SYMBOL_SHARED &&
          library_initializes(link->libraries.items[symbol->object], symbol->index))))
        precedence = SYMBOL_UNDEFINED;

    if (precedence == SYMBOL_COMMON) {
        if (symbol->precedence < SYMBOL_COMMON)
            resume_search(resolver, symbol);
        add_common(symbol, object, index, &record);
    } else if (precedence > symbol->precedence) {
        symbol_define(symbol, precedence, object, index);
    } else if (precedence == SYMBOL_UNDEFINED) {
        if (symbol->precedence == SYMBOL_UNDEFINED && ELF64_ST_TYPE(record.info) == STT_TLS)
            symbol->type = STT_TLS;
        if (ELF64_ST_BIND(record.info) != STB_WEAK) {
            symbol->is_required = true;
            mark_referenced(resolver, symbol);
        }
    }
}

static void load_object(symbol_resolver *resolver, input_file *object)
{
    linker *link = resolver->link;
    object->is_loaded = true;
    object->source_number = resolver->source_number;
    if (!object_prepare(link, object))
        return;
    look_up_new_names(link);
    object->order = (uint32_t)link->objects.count;
    VECTOR_PUSH(&link->objects, object);
    if (object->has_versioned_names)
        redirect_renamed_definitions(link, object);
    uint32_t count = object->symbols.count;
    for (uint32_t index = object->symbols.first_global; index < count; index++) {
        if (index + PREFETCH_DISTANCE < count)
            __builtin_prefetch(
                &link->symbols[get_object_global(object, index + PREFETCH_DISTANCE)]);
        add_global(resolver, object, index);
    }
    if (object->has_versioned_names)
        add_versioned_names(link, object);
}

/* ---- Archives ---- */

/* A member is taken for a common symbol only if it gives the variable a value. */
static bool has_initializer(linker *link, input_file *object, symbol_id id)
{
    if (!object_prepare(link, object))
        return false;
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        elf_symbol record = read_input_symbol(&object->symbols, index);
        if (get_object_global(object, index) == id)
            return get_precedence(&record) == SYMBOL_STRONG &&
                   ELF64_ST_TYPE(record.info) != STT_FUNC;
    }
    return false;
}

static void resolve_lazy_symbol(symbol_resolver *resolver, size_t entry, lazy_symbol offer)
{
    linker *link = resolver->link;
    const link_symbol *symbol = &link->symbols[offer.symbol];
    bool is_common = symbol->precedence == SYMBOL_COMMON;
    if (!is_missing(symbol) && !is_common) {
        if (!symbol_is_defined_here(symbol))
            archive_queue_suspend(&resolver->queue, entry, offer);
        return;
    }
    input_file *object = get_member_object(link, &link->members.items[offer.member], &link->arena);
    if (!object->is_loaded && (!is_common || has_initializer(link, object, offer.symbol))) {
        object->loaded_for = offer.symbol;
        load_object(resolver, object);
    }
}

static void search_archive(symbol_resolver *resolver, const link_archive *archive)
{
    const index_set *entries = &resolver->queue.entries;
    size_t start = archive->first_lazy_symbol;
    size_t end = start + archive->lazy_symbol_count;
    for (size_t entry; (entry = index_set_remove_next(entries, start, end)) < end;) {
        for (; entry < end; entry = index_set_remove_next(entries, entry + 1, end))
            resolve_lazy_symbol(resolver, entry, archive->lazy_symbols[entry - start]);
    }
}

/* ---- Shared libraries ---- */

static bool is_needed_by_library(const linker *link, const char *soname)
{
    VECTOR_EACH (loaded, &link->libraries) {
        const shared_file *details = (*loaded)->library;
        for (uint32_t index = 0; index < details->needed_count; index++) {
            if (strcmp(details->needed[index], soname) == 0)
                return true;
        }
    }
    return false;
}

static bool is_needed(linker *link, const input_file *library)
{
    bool is_loaded_anyway = is_needed_by_library(link, library->library->soname);
    for (uint32_t index = library->symbols.first_global; index < library->symbols.count; index++) {
        const link_symbol *symbol = &link->symbols[get_object_global(library, index)];
        bool is_referenced =
            symbol->precedence == SYMBOL_COMMON
                ? library_would_define(symbol, library, index)
                : is_missing(symbol) &&
                      (symbol->is_required || (symbol->is_known_to_library && !is_loaded_anyway));
        if (is_referenced && library_exports(library, index))
            return true;
    }
    return satisfies_versioned_reference(link, library);
}

static void load_library(symbol_resolver *resolver, input_file *library, bool is_as_needed)
{
    linker *link = resolver->link;
    VECTOR_EACH (loaded, &link->libraries) {
        if (strcmp((*loaded)->library->soname, library->library->soname) == 0)
            return;
    }
    const input_file *root = library->library->root;
    if ((root && !root->is_loaded) || (is_as_needed && !is_needed(link, library)))
        return;
    library->is_loaded = true;
    library->order = (uint32_t)link->libraries.count;
    VECTOR_PUSH(&link->libraries, library);
    for (uint32_t index = library->symbols.first_global; index < library->symbols.count; index++) {
        symbol_id id = get_object_global(library, index);
        if (!id)
            continue;
        adopt_library_symbol(link, library, index);
        elf_symbol record = read_input_symbol(&library->symbols, index);
        if (record.section == SHN_UNDEF && ELF64_ST_BIND(record.info) != STB_WEAK &&
            library_version(library, index) <= VER_NDX_GLOBAL)
            mark_referenced(resolver, &link->symbols[id]);
    }
    bind_versioned_references(link, library);
}

/* ---- The command line ---- */

static void visit_source(symbol_resolver *resolver, const link_source *source)
{
    /* GNU ld does not record where a later pass over a group has found a member. */
    bool is_repeated = source->number < resolver->visited_count && !resolver->link->is_after_lto;
    resolver->source_number = is_repeated ? 0 : source->number;
    resolver->visited_count = (uint32_t)max_u64(resolver->visited_count, source->number + 1);
    if (source->kind == SOURCE_ARCHIVE)
        search_archive(resolver, source->archive);
    else if (source->kind == SOURCE_LIBRARY)
        load_library(resolver, source->object, source->is_as_needed);
    else if (source->kind == SOURCE_OBJECT && !source->object->is_loaded)
        load_object(resolver, source->object);
}

static void visit_sources(symbol_resolver *resolver)
{
    typedef struct {
        size_t start;
        size_t reference_count;
    } open_group;
    VECTOR(open_group) groups = {0};
    const linker *link = resolver->link;
    const index_set *queued = &resolver->queue.sources;
    size_t count = link->sources.count;
    for (size_t index = 0; (index = index_set_remove_next(queued, index, count)) < count &&
                           !link->report->error_count;
         index++) {
        const link_source *source = &link->sources.items[index];
        visit_source(resolver, source);
        /* The next pass needs a group's delimiters, and the libraries that are not yet needed. */
        if (!source->archive && !(source->object && source->object->is_loaded))
            index_set_add(queued, index);
        if (source->kind == SOURCE_GROUP_START) {
            VECTOR_PUSH(&groups, (open_group){index, resolver->reference_count});
        } else if (source->kind != SOURCE_GROUP_END) {
            continue;
        } else if (VECTOR_LAST(&groups)->reference_count == resolver->reference_count) {
            groups.count--;
        } else {
            VECTOR_LAST(&groups)->reference_count = resolver->reference_count;
            index = VECTOR_LAST(&groups)->start;
        }
    }
    VECTOR_FREE(&groups);
}

static void add_redirection(symbol_resolver *resolver, lode_string from, lode_string to)
{
    linker *link = resolver->link;
    symbol_redirection redirection = {symbols_add(link, from), symbols_add(link, to)};
    link->symbols[redirection.from].is_wrapped = true;
    VECTOR_PUSH(&resolver->redirections, redirection);
}

static void add_wrappers(symbol_resolver *resolver)
{
    lode_arena *arena = &resolver->link->arena;
    VECTOR_EACH (name, &resolver->link->options->wrapped_symbols) {
        add_redirection(resolver, string_from(*name), arena_format(arena, "__wrap_%s", *name));
        add_redirection(resolver, arena_format(arena, "__real_%s", *name), string_from(*name));
    }
}

/* "_start" is the default script's choice. Under another, a program starts at "start" or .text. */
static lode_string get_default_entry(const linker *link)
{
    if ((!link->script->has_layout || link->script->is_bare_metal_default))
        return STRING("_start");
    return symbols_find(link, STRING("start")) ? STRING("start") : STRING("");
}

static void add_roots(linker *link)
{
    const link_options *options = link->options;
    lode_string entry = options->entry ? string_from(options->entry) : link->script->entry;
    if (!entry.size && options->output_kind != LINK_SHARED && !options->is_relocatable)
        entry = get_default_entry(link);
    if (entry.size)
        link->entry = add_root(link, entry);
    VECTOR_EACH (name, &options->undefined_symbols)
        add_root(link, string_from(*name));
    VECTOR_EACH (name, &options->required_symbols)
        add_root(link, string_from(*name));
    if (options->init_function)
        add_root(link, string_from(options->init_function));
    if (options->fini_function)
        add_root(link, string_from(options->fini_function));
    VECTOR_EACH (name, &link->script->undefined_symbols)
        add_root(link, *name);
    VECTOR_EACH (name, &options->traced_symbols)
        symbols_add(link, string_from(*name));
    announce_script_symbols(link);
}

/* A shared library needs no entry point, but one that defines _start can be run. */
static void add_library_entry(linker *link)
{
    if (link->options->output_kind == LINK_SHARED && !link->entry && !link->script->has_layout &&
        symbol_is_defined_here(&link->symbols[symbols_find(link, STRING("_start"))]))
        link->entry = add_root(link, STRING("_start"));
}

void resolve_symbols(linker *link)
{
    input_file *own = ARENA_NEW(&link->arena, input_file);
    own->path = "<linker>";
    VECTOR_PUSH(&link->objects, own);

    link->aliases.count = link->versioned_references.count = 0;
    symbol_resolver resolver = {.link = link, .queue = archive_queue_open(link)};
    add_wrappers(&resolver);
    add_roots(link);
    look_up_new_names(link);
    visit_sources(&resolver);
    join_versioned_names(link);
    add_library_entry(link);
    VECTOR_FREE(&resolver.redirections);
    link->is_dynamic = link->is_position_independent || link->libraries.count > 0;
}

void release_resolution(linker *link)
{
    VECTOR_FREE(&link->objects);
    VECTOR_FREE(&link->libraries);
    VECTOR_FREE(&link->lazy_libraries);
    VECTOR_FREE(&link->globals);
    VECTOR_FREE(&link->roots);
    VECTOR_FREE(&link->aliases);
    VECTOR_FREE(&link->versioned_references);
}
