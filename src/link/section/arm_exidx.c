/* .ARM.exidx, Arm's index of unwind information.
 *
 * An entry is a function's address and a word: "cannot unwind", unwind instructions, or a pointer
 * to more. The unwinder searches the index for the last entry at or below an address, so an entry
 * covers everything up to the next one. The index is sorted like any SHF_LINK_ORDER section. Here,
 * in the order of the code's addresses, an entry that repeats the previous word is deleted, and a
 * "cannot unwind" entry is appended wherever code without an entry follows, and at the end. */
#include "elf/relocation_types.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/section/input_sections.h"
#include "link/symbol/symbol_table.h"
#include "link/target/target.h"

enum : uint32_t {
    ENTRY_SIZE = 8,
    CANNOT_UNWIND = 1,
    INLINE_BIT = 0x80000000,
    PREL31_MASK = 0x7fffffff,
    HAS_TABLE = 0, /* stands for any word that points into .ARM.extab */
};

typedef struct {
    uint32_t previous_word; /* of the entry before the section's first */
    bool needs_terminator;
    bool has_deleted_entries;
    bool has_kept_entries;
} exidx_edit;

typedef struct {
    linker *link;
    exidx_edit *edits; /* by section */
} exidx_merge;

static uint32_t get_unwind_word(const input_section *index, uint64_t offset)
{
    uint32_t word = load32(index->data + offset + 4);
    return word == CANNOT_UNWIND || (word & INLINE_BIT) ? word : HAS_TABLE;
}

static bool is_redundant(const linker *link, uint32_t word, uint32_t previous_word)
{
    return word == previous_word && word != HAS_TABLE &&
           (word == CANNOT_UNWIND || !link->options->target.keeps_exidx_entries);
}

static bool is_exidx(const input_section *section)
{
    return section->type == SHT_ARM_EXIDX && section_is_live(section) && section->size > 0;
}

typedef struct {
    const linker *link;
    section_id *indexes;
} exidx_search;

static void find_in_object(void *context, size_t order, size_t)
{
    const exidx_search *search = context;
    const linker *link = search->link;
    input_file *object = link->objects.items[order];
    OBJECT_EACH_SECTION (section, link, object) {
        if (!is_exidx(section))
            continue;
        section_id code = get_linked_section(object, section);
        if (section->size % ENTRY_SIZE || code < SECTION_FIRST || !section->relocations)
            (void)OBJECT_ERROR(object,
                               "section '%s' is malformed: it needs 8-byte entries, relocations, "
                               "and a code section in sh_link",
                               section->name);
        else
            search->indexes[code] = (section_id)(section - link->sections);
    }
}

section_id *find_exidx_sections(linker *link)
{
    exidx_search search = {link, ARENA_ARRAY(&link->arena, section_id, link->section_count)};
    parallel_for(link->pool, link->objects.count, find_in_object, &search);
    collect_reports(link);
    return search.indexes;
}

/* ---- Planning ---- */

static int compare_addresses(const void *left, const void *right, void *outputs)
{
    return compare_numbers(((const output_section *)outputs)[*(const output_id *)left].address,
                           ((const output_section *)outputs)[*(const output_id *)right].address);
}

typedef struct {
    exidx_edit *last_edit;
    uint32_t last_word;
} exidx_walk;

static void terminate_index(exidx_walk *walk)
{
    if (!walk->last_edit || walk->last_word == CANNOT_UNWIND)
        return;
    walk->last_edit->needs_terminator = true;
    walk->last_word = CANNOT_UNWIND;
}

static void plan_section(const exidx_merge *merge, exidx_walk *walk, section_id id)
{
    const input_section *index = &merge->link->sections[id];
    if (load32(index->data) != 0) /* the code starts with bytes that have no entry */
        terminate_index(walk);
    walk->last_edit = &merge->edits[id];
    walk->last_edit->previous_word = walk->last_word;
    for (uint64_t offset = 0; offset < index->size; offset += ENTRY_SIZE) {
        uint32_t word = get_unwind_word(index, offset);
        bool is_deleted = is_redundant(merge->link, word, walk->last_word);
        walk->last_edit->has_deleted_entries |= is_deleted;
        walk->last_edit->has_kept_entries |= !is_deleted;
        walk->last_word = word;
    }
}

static void plan_edits(const exidx_merge *merge, const section_id *indexes)
{
    linker *link = merge->link;
    size_t count = link->output_order.count;
    output_id *order = arena_copy(&link->arena, link->output_order.items, count * sizeof *order);
    qsort_r(order, count, sizeof *order, compare_addresses, link->outputs.items);
    exidx_walk walk = {};
    for (size_t rank = 0; rank < count; rank++) {
        const output_section *output = &link->outputs.items[order[rank]];
        if (!(output->flags & SHF_EXECINSTR))
            continue;
        VECTOR_EACH (id, &output->members) {
            const input_section *code = &link->sections[*id];
            if (indexes[*id])
                plan_section(merge, &walk, indexes[*id]);
            else if ((code->flags & SHF_EXECINSTR) && code->size)
                terminate_index(&walk);
        }
    }
    terminate_index(&walk);
}

/* ---- Rewriting ---- */

/* Writes an entry for the end of the code, relative to the symbol that the first entry uses. */
static elf_relocation store_terminator(const linker *link, const input_section *index,
                                       const elf_relocations *table, uint8_t *out)
{
    const input_file *object = get_section_object(link, index);
    section_id code = get_linked_section(object, index);
    for (size_t number = 0; number < table->count; number++) {
        elf_relocation entry = read_input_relocation(table, number);
        if (entry.type != ELF_R_ARM_PREL31 || entry.offset % ENTRY_SIZE)
            continue;
        link_symbol scratch;
        const link_symbol *symbol = get_object_symbol(link, object, entry.symbol, &scratch);
        if (symbol->section != code)
            continue;
        store(store(out, (link->sections[code].size - symbol->value) & PREL31_MASK, 4),
              CANNOT_UNWIND, 4);
        return entry;
    }
    return (elf_relocation){};
}

static void rewrite_section(const linker *link, input_section *index, exidx_edit edit,
                            lode_arena *arena)
{
    input_file *object = get_section_object(link, index);
    elf_relocations table = section_relocations(object, index);
    uint8_t *contents = arena_allocate(arena, index->size + ENTRY_SIZE);
    uint32_t *new_ends = ARENA_ARRAY(arena, uint32_t, index->size / ENTRY_SIZE); /* 0 if deleted */
    uint32_t size = 0;
    for (uint64_t offset = 0; offset < index->size; offset += ENTRY_SIZE) {
        uint32_t word = get_unwind_word(index, offset);
        if (!is_redundant(link, word, edit.previous_word)) {
            memcpy(contents + size, index->data + offset, ENTRY_SIZE);
            new_ends[offset / ENTRY_SIZE] = size += ENTRY_SIZE;
        }
        edit.previous_word = word;
    }
    uint8_t *records = arena_allocate_array(arena, table.count + 1, sizeof(Elf32_Rel));
    uint8_t *out = records;
    for (size_t number = 0; number < table.count; number++) {
        elf_relocation entry = read_input_relocation(&table, number);
        uint32_t end = entry.offset < index->size ? new_ends[entry.offset / ENTRY_SIZE] : 0;
        entry.offset = end - ENTRY_SIZE + entry.offset % ENTRY_SIZE;
        if (end)
            out = store_output_relocation(link, out, entry);
    }
    if (edit.needs_terminator) {
        elf_relocation entry = store_terminator(link, index, &table, contents + size);
        if (!entry.type)
            (void)OBJECT_ERROR(object, "section '%s' has no entry for its code", index->name);
        entry.offset = size;
        out = store_output_relocation(link, out, entry);
        size += ENTRY_SIZE;
    }
    table.records = records;
    table.count = (size_t)(out - records) / sizeof(Elf32_Rel);
    replace_relocations(object, index, table, arena);
    index->data = contents;
    index->size = size;
}

static void rewrite_object(void *context, size_t order, size_t worker)
{
    const exidx_merge *merge = context;
    const linker *link = merge->link;
    OBJECT_EACH_SECTION (section, link, link->objects.items[order]) {
        exidx_edit edit = merge->edits[section - link->sections];
        if (edit.needs_terminator || (edit.has_deleted_entries && edit.has_kept_entries))
            rewrite_section(link, section, edit, &link->workers[worker].arena);
        else if (edit.has_deleted_entries)
            section->size = section->relocations = 0;
    }
}

bool merge_exidx_sections(linker *link)
{
    if (!link->link_order_rules.count)
        return false;
    exidx_merge merge = {link, ARENA_ARRAY(&link->arena, exidx_edit, link->section_count)};
    plan_edits(&merge, find_exidx_sections(link));
    parallel_for(link->pool, link->objects.count, rewrite_object, &merge);
    collect_reports(link);
    return true;
}
