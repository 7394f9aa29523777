/* Positions orphan sections, which the script does not mention, as GNU ld does.
 *
 * Orphans fall into classes. The first of a class follows the section that usually holds that
 * class, or else the last section that is most like it, and each later one follows the previous
 * one. Notes are kept together by descending alignment, so that they can share PT_NOTE segments. */
#include "link/layout/assign_addresses.h"

typedef enum {
    CLASS_CODE,
    CLASS_CONSTANTS,
    CLASS_TLS,
    CLASS_DATA,
    CLASS_ZEROS,
    CLASS_RELOCATIONS,
    CLASS_NOTES,
    CLASS_UNALLOCATED,
    CLASS_COUNT,
} orphan_class;

enum {
    LOADED = TRAIT_ALLOCATED | TRAIT_LOADED | TRAIT_CONTENTS,
    EXACT_MATCH = LOADED | TRAIT_WRITABLE | TRAIT_CODE | TRAIT_TLS,
};

static const struct {
    const char *usual_name;
    uint32_t traits; /* assumed for the section of that name while it has no contents */
} classes[CLASS_COUNT] = {
    [CLASS_CODE] = {".text", LOADED | TRAIT_CODE},
    [CLASS_CONSTANTS] = {".rodata", LOADED},
    [CLASS_TLS] = {".tdata", LOADED | TRAIT_WRITABLE | TRAIT_TLS},
    [CLASS_DATA] = {".data", LOADED | TRAIT_WRITABLE},
    [CLASS_ZEROS] = {".bss", TRAIT_ALLOCATED | TRAIT_WRITABLE},
    [CLASS_RELOCATIONS] = {"", 0},
    [CLASS_NOTES] = {".interp", LOADED},
    [CLASS_UNALLOCATED] = {".comment", TRAIT_CONTENTS},
};

typedef struct {
    const script_section *anchor; /* gives the orphans their regions and segments */
    script_section *last_orphan;
    size_t checked_note_count; /* `note_count` when the position was last compared with the notes */
} class_state;

typedef struct {
    linker *link;
    class_state classes[CLASS_COUNT];
    const script_section *last_notes[64]; /* by alignment as a power of two */
    size_t note_count;                    /* of the orphans that have joined other notes */
} orphan_placer;

/* ---- Walking the output section statements ---- */

static const script_section *get_next_section(const linker *link, const script_section *section)
{
    const script_statement *item =
        section ? section->statement->next : link->script->statements.first;
    while (item && item->kind != STATEMENT_SECTION)
        item = item->next;
    return item ? item->section : nullptr;
}

#define EACH_SECTION(section, link)                                                  \
    for (const script_section *(section) = get_next_section(link, nullptr); section; \
         (section) = get_next_section(link, section))

/* An orphan counts once it has a position. */
static const script_section *find_usual_section(const linker *link, orphan_class class)
{
    const script_section *section =
        script_find_section(link->script, string_from(classes[class].usual_name));
    return section && section->statement ? section : nullptr;
}

static uint32_t get_assumed_traits(const linker *link, const script_section *section)
{
    if (section->is_instantiated)
        return section->traits;
    for (orphan_class class = 0; class < CLASS_COUNT && section->kind != OUTPUT_NO_LOAD; class++) {
        if (section == find_usual_section(link, class))
            return classes[class].traits;
    }
    return TRAIT_WRITABLE;
}

static bool is_loaded_note(const script_section *section)
{
    return section->input_type == SHT_NOTE && (section->traits & TRAIT_LOADED);
}

/* ---- Choosing an anchor ---- */

/* The last section that agrees with the orphan in the traits of `mask`. */
static const script_section *find_last_like(const linker *link, const script_section *orphan,
                                            uint32_t mask, bool needs_same_type)
{
    const script_section *found = nullptr;
    EACH_SECTION(section, link)
    {
        if (needs_same_type && section->is_instantiated &&
            section->input_type != orphan->input_type)
            continue;
        if (!((get_assumed_traits(link, section) ^ orphan->traits) & mask))
            found = section;
    }
    return found;
}

/* TLS sections must be adjacent, with the initialized ones first. The first follows the data. */
static const script_section *find_tls_anchor(const linker *link, const script_section *orphan)
{
    const script_section *found = nullptr;
    bool has_seen_tls = false;
    EACH_SECTION(section, link)
    {
        uint32_t traits = get_assumed_traits(link, section);
        bool is_tls = (traits & TRAIT_TLS) && (traits & TRAIT_ALLOCATED);
        if (is_tls ? orphan->traits & ~traits & TRAIT_LOADED : has_seen_tls)
            break;
        if (is_tls || (traits & LOADED) == LOADED)
            found = section;
        has_seen_tls = is_tls;
    }
    return found;
}

/* The traits that must agree if no section has all those of the orphan. */
static uint32_t get_essential_traits(uint32_t traits)
{
    if (!(traits & TRAIT_ALLOCATED))
        return TRAIT_DEBUG;
    if (traits & TRAIT_CODE)
        return LOADED | TRAIT_CODE | TRAIT_TLS;
    if (!(traits & TRAIT_WRITABLE))
        return LOADED | TRAIT_WRITABLE;
    return traits & TRAIT_CONTENTS ? LOADED | TRAIT_TLS : TRAIT_ALLOCATED;
}

/* An exact match of traits and type becomes the anchor of the whole class. */
static const script_section *find_similar_section(const linker *link, const script_section *orphan,
                                                  class_state *class)
{
    class->anchor = find_last_like(link, orphan, EXACT_MATCH, true);
    if (class->anchor)
        return class->anchor;
    if ((orphan->traits & TRAIT_TLS) && (orphan->traits & TRAIT_WRITABLE))
        return find_tls_anchor(link, orphan);
    uint32_t essential = get_essential_traits(orphan->traits);
    const script_section *found =
        find_last_like(link, orphan, essential, orphan->traits & TRAIT_ALLOCATED);
    if (!found)
        found = find_last_like(link, orphan, EXACT_MATCH, false);
    return found ? found : find_last_like(link, orphan, essential, false);
}

/* Dynamic relocations go after the read-only sections that precede any other relocations. */
static const script_section *find_relocation_anchor(const linker *link)
{
    const script_section *last = nullptr;
    const script_section *last_allocated = nullptr;
    const script_section *last_read_only = nullptr;
    EACH_SECTION(section, link)
    {
        if (string_starts_with(section->name, STRING(".rel")))
            break;
        last = section;
        if (section->traits & TRAIT_ALLOCATED)
            last_allocated = section;
        if ((section->traits & (TRAIT_ALLOCATED | TRAIT_WRITABLE)) == TRAIT_ALLOCATED)
            last_read_only = section;
    }
    return last_read_only ? last_read_only : last_allocated ? last_allocated : last;
}

static orphan_class classify_orphan(const linker *link, const script_section *orphan)
{
    uint32_t traits = orphan->traits;
    if (!(traits & TRAIT_ALLOCATED))
        return CLASS_UNALLOCATED;
    if (is_loaded_note(orphan))
        return find_usual_section(link, CLASS_NOTES)       ? CLASS_NOTES
               : find_usual_section(link, CLASS_CONSTANTS) ? CLASS_CONSTANTS
                                                           : CLASS_CODE;
    if (traits & TRAIT_TLS)
        return CLASS_TLS;
    if (!(traits & TRAIT_CONTENTS))
        return CLASS_ZEROS;
    if (traits & TRAIT_WRITABLE)
        return CLASS_DATA;
    if (orphan->input_type == SHT_RELA || orphan->input_type == SHT_REL)
        return CLASS_RELOCATIONS;
    return traits & TRAIT_CODE ? CLASS_CODE : CLASS_CONSTANTS;
}

/* ---- Notes ---- */

/* Within the first run of notes, the section that the orphan note follows. False without notes. */
static bool find_note_anchor(orphan_placer *placer, const script_section *orphan,
                             const script_section **anchor)
{
    const linker *link = placer->link;
    uint64_t alignment = orphan->input_alignment;
    const script_section **cached = &placer->last_notes[__builtin_ctzll(alignment)];
    const script_section *found = *cached;
    bool has_notes = found;
    const script_section *previous = nullptr;
    for (const script_section *section = *cached ? nullptr : get_next_section(link, nullptr);
         section; previous = section, section = get_next_section(link, section)) {
        if (is_loaded_note(section) &&
            max_u64(section->input_alignment, get_literal_alignment(section)) >= alignment)
            found = section;
        else if (is_loaded_note(section) && !has_notes)
            found = previous;
        else if (!is_loaded_note(section) && section->is_instantiated && has_notes)
            break;
        has_notes |= is_loaded_note(section);
    }
    if (has_notes) {
        *anchor = found;
        *cached = orphan;
        placer->note_count++;
    }
    return has_notes;
}

/* If a note directly follows `previous`, the last note of the output; otherwise NULL. */
static const script_section *skip_notes(const linker *link, const script_section *previous)
{
    const script_section *next = get_next_section(link, previous);
    while (next && !next->is_instantiated)
        next = get_next_section(link, next);
    const script_section *last_note = nullptr;
    for (bool is_note = next && is_loaded_note(next); is_note && next;
         next = get_next_section(link, next)) {
        if (is_loaded_note(next))
            last_note = next;
    }
    return last_note;
}

/* ---- Inserting ---- */

static script_statement **choose_slot(orphan_placer *placer, const script_section *orphan,
                                      class_state *class, const script_section *anchor)
{
    linker *link = placer->link;
    if (!link->options->is_relocatable && is_loaded_note(orphan)) {
        if (find_note_anchor(placer, orphan, &anchor))
            return script_find_slot(link, anchor);
    } else if (class->checked_note_count != placer->note_count) {
        class->checked_note_count = placer->note_count;
        const script_section *note =
            skip_notes(link, class->last_orphan ? class->last_orphan : anchor);
        if (note)
            return script_find_slot(link, note);
    }
    return class->last_orphan ? &class->last_orphan->statement->next
                              : script_find_slot(link, anchor);
}

static void position_orphan(orphan_placer *placer, script_section *orphan)
{
    linker *link = placer->link;
    /* Its class goes by all inputs of its name. They count for other orphans only in their turn. */
    uint32_t own_traits = orphan->traits;
    if (!link->options->is_relocatable)
        orphan->traits |= link->script->rules.items[orphan->orphan_rule].inputs.traits;
    orphan_class index = classify_orphan(link, orphan);
    class_state *class = &placer->classes[index];
    if (!class->anchor)
        class->anchor = index == CLASS_RELOCATIONS ? find_relocation_anchor(link)
                                                   : find_usual_section(link, index);
    const script_section *anchor =
        class->anchor ? class->anchor : find_similar_section(link, orphan, class);
    script_insert_section(link, choose_slot(placer, orphan, class, anchor), orphan);
    class->last_orphan = orphan;
    orphan->traits = own_traits;
    if (anchor && (orphan->traits & TRAIT_ALLOCATED)) {
        orphan->region = anchor->region;
        orphan->load_region = anchor->load_region;
        orphan->segments = anchor->segments;
    }
}

/* Replays the adoption of the orphans, since each is positioned by what is known at its turn. */
void position_orphans(linker *link)
{
    orphan_placer placer = {.link = link};
    script_expression *zero = ARENA_NEW(&link->arena, script_expression);
    bool is_relocatable = link->options->is_relocatable;
    VECTOR_EACH (id, &link->script->orphans) {
        const input_section *section = &link->sections[*id];
        if (!is_effective_input(link, section))
            continue;
        script_section *orphan = link->outputs.items[section->output].description;
        input_summary inputs = {};
        add_input_to_summary(link, &inputs, section);
        if (orphan->statement && is_loaded_note(orphan) &&
            orphan->input_alignment >> section->alignment == 0)
            memset(placer.last_notes, 0, sizeof placer.last_notes);
        add_output_inputs(link, orphan, inputs);
        if (orphan->statement)
            continue;
        if (is_relocatable || !(orphan->traits & TRAIT_ALLOCATED))
            orphan->address = zero;
        if ((orphan->traits & TRAIT_DEBUG) || has_only_identification(link, orphan) ||
            (is_relocatable && !link->script->has_layout))
            script_insert_section(link, nullptr, orphan);
        else
            position_orphan(&placer, orphan);
    }
}
