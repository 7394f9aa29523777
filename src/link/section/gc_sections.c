/* Section garbage collection (--gc-sections): marks live the sections that relocations reach from
 * the roots.
 *
 * The walk goes in waves. A task follows a few of the wave's sections depth first, and after so
 * many steps leaves the rest for the next wave, where all workers share it.
 *
 * A live section also keeps its dependents: the other allocated members of its group, and the
 * SHF_LINK_ORDER sections that link to it. A symbol __start_NAME or __stop_NAME has the sections
 * called NAME as its dependents. */
#include "format/elf_encode.h"
#include "link/diagnostics/reports.h"
#include "link/passes.h"
#include "link/section/input_sections.h"
#include "link/symbol/linker_defined.h"
#include "link/symbol/symbol_table.h"

enum {
    SECTIONS_PER_TASK = 16,
    STEPS_PER_TASK = 4096,
};

typedef struct dependent_node {
    const struct dependent_node *next;
    section_id section;
} dependent_node;

typedef const dependent_node *_Atomic dependent_list;

typedef struct {
    id_vector found; /* live, with relocations not yet followed */
    char padding[64];
} walk_stack;

typedef struct {
    linker *link;
    id_vector wave;
    walk_stack *stacks;                 /* by worker */
    dependent_list *section_dependents; /* by section, for those with `has_gc_dependents` */
    dependent_list *symbol_dependents;  /* by symbol, for those with `bounds_sections` */
    section_id *keepers;                /* by section, for --why-live: the one that led to it */
} mark_state;

static void mark_section(const mark_state *walk, section_id id, id_vector *found)
{
    input_section *section = &walk->link->sections[id];
    if (!section_is_live(section) && !section->is_discarded &&
        !atomic_exchange(&section->is_live, true))
        VECTOR_PUSH(found, id);
}

/* Empties the list, so that it is traversed once. */
static void mark_dependents(const mark_state *walk, dependent_list *list, id_vector *found)
{
    for (const dependent_node *node = atomic_exchange(list, nullptr); node; node = node->next)
        mark_section(walk, node->section, found);
}

static void mark_symbol(const mark_state *walk, const link_symbol *symbol, id_vector *found)
{
    mark_section(walk, symbol->section, found);
    if (UNLIKELY(symbol->bounds_sections))
        mark_dependents(walk, &walk->symbol_dependents[symbol - walk->link->symbols], found);
}

ALWAYS_INLINE void mark_relocation_range(record_format format, const mark_state *walk,
                                         const input_file *object, elf_relocations table,
                                         size_t first, size_t end, id_vector *found)
{
    const elf_symbols symbols = object->symbols;
    for (size_t position = first; position < end; position++) {
        uint32_t index = read_input_relocation_as(format, &table, position).symbol;
        if (index < symbols.first_global) {
            elf_symbol record = read_input_symbol_as(format.elf, &symbols, index);
            mark_section(
                walk, get_object_section(object, get_symbol_section_index(object, index, &record)),
                found);
        } else if (index < symbols.count) {
            mark_symbol(walk, &walk->link->symbols[get_object_global(object, index)], found);
        }
    }
}

static void mark_referenced_sections(const mark_state *walk, const input_section *section,
                                     size_t first, size_t count, id_vector *found)
{
    const input_file *object = get_section_object(walk->link, section);
    elf_relocations table = section_relocations(object, section);
    size_t end = min_u64(first + count, table.count);
    WITH_RECORD_FORMAT(walk->link->format.is_64, table.has_addends, mark_relocation_range, walk,
                       object, table, first, end, found);
}

/* Code keeps what its unwind records name: its exception table and its personality routine. */
static void mark_eh_frame_references(const mark_state *walk, const input_section *code,
                                     id_vector *found)
{
    const eh_frame_record *frames = get_section_object(walk->link, code)->frames;
    for (uint32_t number = code->detail; number; number = frames[number - 1].next) {
        const eh_frame_record *fde = &frames[number - 1];
        const eh_frame_record *cie = &frames[fde->cie];
        const input_section *section = &walk->link->sections[fde->section];
        if (fde->relocation_count > 1)
            mark_referenced_sections(walk, section, fde->first_relocation + 1,
                                     fde->relocation_count - 1, found);
        if (cie->relocation_count > 0)
            mark_referenced_sections(walk, section, cie->first_relocation, cie->relocation_count,
                                     found);
    }
}

static void mark_reachable_from(void *context, parallel_range range)
{
    mark_state *walk = context;
    id_vector *found = &walk->stacks[range.worker].found;
    size_t left_over = found->count;
    for (size_t index = range.start; index < range.end; index++)
        VECTOR_PUSH(found, walk->wave.items[index]);
    for (size_t step = 0; step < STEPS_PER_TASK && found->count > left_over; step++) {
        section_id id = found->items[--found->count];
        const input_section *section = &walk->link->sections[id];
        size_t known_count = found->count;
        if (LIKELY(section->flags & SHF_ALLOC) && section->content != CONTENT_EH_FRAME)
            mark_referenced_sections(walk, section, 0, SIZE_MAX, found);
        mark_eh_frame_references(walk, section, found);
        if (section->has_gc_dependents)
            mark_dependents(walk, &walk->section_dependents[id], found);
        for (size_t index = known_count; walk->keepers && index < found->count; index++)
            walk->keepers[found->items[index]] = id;
    }
}

static void add_dependent(dependent_list *list, section_id section, lode_arena *arena)
{
    dependent_node *node = ARENA_NEW(arena, dependent_node);
    *node = (dependent_node){atomic_load_explicit(list, memory_order_relaxed), section};
    atomic_store_explicit(list, node, memory_order_relaxed);
}

static void add_section_dependent(const mark_state *walk, section_id owner, section_id dependent,
                                  lode_arena *arena)
{
    walk->link->sections[owner].has_gc_dependents = true;
    add_dependent(&walk->section_dependents[owner], dependent, arena);
}

/* Links the group's allocated members into a ring. */
static void link_group_members(const mark_state *walk, const input_file *object, elf_bytes members,
                               lode_arena *arena)
{
    section_id first = SECTION_NONE;
    section_id previous = SECTION_NONE;
    for (size_t offset = 0; offset < members.size; offset += 4) {
        section_id id = get_object_section(object, load32(members.data + offset));
        if (!(walk->link->sections[id].flags & SHF_ALLOC) || walk->link->sections[id].is_discarded)
            continue;
        if (previous)
            add_section_dependent(walk, previous, id, arena);
        first = first ? first : id;
        previous = id;
    }
    if (previous != first)
        add_section_dependent(walk, previous, first, arena);
}

static void find_section_dependents(void *context, size_t position, size_t worker)
{
    const mark_state *walk = context;
    const linker *link = walk->link;
    const input_file *object = link->objects.items[position];
    lode_arena *arena = &link->workers[worker].arena;
    for (uint32_t index = 0; index < object->group_count; index++) {
        if (object->groups[index].may_have_several_members)
            link_group_members(walk, object,
                               get_group_members(object, object->groups[index].section_index),
                               arena);
    }
    if (!object->has_link_order_sections)
        return;
    OBJECT_EACH_SECTION (section, link, object) {
        section_id linked = get_linked_section(object, section);
        if (linked >= SECTION_FIRST && link->sections[linked].object == object->order)
            add_section_dependent(walk, linked, (section_id)(section - link->sections), arena);
    }
}

static void find_bounds(mark_state *walk, const input_section *section)
{
    linker *link = walk->link;
    for (boundary_kind kind = MARK_OUTPUT_START; kind <= MARK_OUTPUT_END; kind++) {
        symbol_id id = find_section_bound(link, string_from(section->name), kind);
        if (id) {
            link->symbols[id].bounds_sections = true;
            if (link->symbols[id].is_known_to_library)
                VECTOR_PUSH(&link->roots, id);
            add_dependent(&walk->symbol_dependents[id], (section_id)(section - link->sections),
                          &link->arena);
        }
    }
}

static void find_roots(mark_state *walk)
{
    linker *link = walk->link;
    VECTOR_EACH (object, &link->objects) {
        OBJECT_EACH_SECTION (section, link, *object) {
            if (section_is_live(section) && section->content == CONTENT_BYTES &&
                ((section->flags & SHF_ALLOC) || section->has_gc_dependents))
                VECTOR_PUSH(&walk->wave, (section_id)(section - link->sections));
            if ((*object)->has_notable_sections && !link->options->has_start_stop_gc)
                find_bounds(walk, section);
        }
    }
    VECTOR_EACH (id, &link->roots)
        mark_symbol(walk, &link->symbols[*id], &walk->wave);
}

void gc_sections(linker *link)
{
    const link_options *options = link->options;
    if (!options->collects_garbage) {
        if (options->explained_symbols.count)
            report_error(link->report, NULL, "--why-live needs --gc-sections");
        return;
    }
    if (options->is_relocatable && link->roots.count == 0) {
        report_error(link->report, NULL,
                     "--gc-sections with -r needs a symbol to keep: give -e or -u");
        return;
    }
    mark_state walk = {link, .stacks = ARENA_ARRAY(&link->arena, walk_stack, link->worker_count)};
    if (options->explained_symbols.count)
        walk.keepers = ARENA_ARRAY(&link->arena, section_id, link->section_count);
    /* With one thread, the reasons are the same in every run. */
    parallel_pool *pool = walk.keepers ? NULL : link->pool;
    walk.section_dependents = ARENA_ARRAY(&link->arena, dependent_list, link->section_count);
    walk.symbol_dependents = ARENA_ARRAY(&link->arena, dependent_list, link->names.symbol_count);
    parallel_for(link->pool, link->objects.count, find_section_dependents, &walk);
    find_roots(&walk);
    while (walk.wave.count > 0) {
        parallel_for_ranges(pool, walk.wave.count, SECTIONS_PER_TASK, mark_reachable_from, &walk);
        walk.wave.count = 0;
        for (size_t worker = 0; worker < link->worker_count; worker++) {
            VECTOR_EACH (id, &walk.stacks[worker].found)
                VECTOR_PUSH(&walk.wave, *id);
            VECTOR_FREE(&walk.stacks[worker].found);
        }
    }
    list_reasons_to_live(link, walk.keepers);
    if (options->lists_garbage)
        print_gc_sections(link);
    VECTOR_FREE(&walk.wave);
}
