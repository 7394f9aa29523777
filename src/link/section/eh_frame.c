#include "link/section/eh_frame.h"

#include "base/memory.h"
#include "base/radix_sort.h"
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/relocation/iterator.h"
#include "link/script/script.h"
#include "link/section/sframe.h"
#include "link/synthetic/plt.h"

enum {
    LENGTH_SIZE = 4,         /* also the size of the end mark */
    CODE_POINTER_OFFSET = 8, /* in an FDE, after the length and the pointer to the CIE */
    INDEX_HEADER_SIZE = 12,
    /* DWARF's pointer encodings */
    ENCODING_UNSIGNED_4 = 0x03,
    ENCODING_SIGNED_4 = 0x0b,
    ENCODING_PC_RELATIVE = 0x10,
    ENCODING_DATA_RELATIVE = 0x30,
};

typedef struct {
    const linker *link;
    uint64_t base;
    uint64_t *entries; /* the code's distance from the base, made unsigned, above the record's */
} eh_frame_hdr;

#define SIGN_BIT 0x80000000U

/* False if the lengths do not add up to the section's. */
static bool count_records(const input_section *section, uint32_t *count)
{
    uint64_t offset = 0;
    for (*count = 0; offset + LENGTH_SIZE <= section->size; ++*count) {
        uint32_t length = load32(section->data + offset);
        if (length > 0 && length < 4)
            return false;
        offset += LENGTH_SIZE + (uint64_t)length;
    }
    return offset == section->size && offset <= UINT32_MAX;
}

/* An FDE's CIE is mostly the one that the record before it has. */
static bool find_cie(const input_file *object, uint32_t first, eh_frame_record *fde,
                     uint32_t offset)
{
    for (uint32_t index = object->frame_count; index-- > first;) {
        fde->cie = object->frames[index].cie;
        if (object->frames[fde->cie].offset == offset)
            return true;
    }
    return false;
}

/* The code is this object's own, even where another object's symbol of that name has won. */
static void attach_to_code(linker *link, input_file *object, eh_frame_record *fde,
                           const elf_relocations *table)
{
    fde->code = SECTION_DISCARDED;
    if (fde->relocation_count == 0)
        return;
    elf_relocation first = read_input_relocation(table, fde->first_relocation);
    if (first.offset != fde->offset + CODE_POINTER_OFFSET || first.symbol >= object->symbols.count)
        return;
    elf_symbol record = read_input_symbol(&object->symbols, first.symbol);
    fde->code =
        get_object_section(object, elf_symbol_section(&object->symbols, first.symbol, &record));
    if (fde->code != SECTION_DISCARDED) {
        fde->next = link->sections[fde->code].detail;
        link->sections[fde->code].detail = object->frame_count + 1;
    }
}

static bool read_records(linker *link, input_file *object, input_section *section, uint32_t count)
{
    elf_relocations table = section_relocations(object, section);
    uint32_t first = object->frame_count;
    uint32_t relocation = 0;
    for (uint32_t offset = 0; object->frame_count < first + count; object->frame_count++) {
        eh_frame_record *record = &object->frames[object->frame_count];
        *record = (eh_frame_record){offset, LENGTH_SIZE + load32(section->data + offset),
                                    relocation, .cie = object->frame_count,
                                    .section = (section_id)(section - link->sections)};
        while (relocation < table.count &&
               read_input_relocation(&table, relocation).offset - offset < record->size)
            relocation++;
        record->relocation_count = relocation - record->first_relocation;
        uint32_t distance =
            record->size == LENGTH_SIZE ? 0 : load32(section->data + offset + LENGTH_SIZE);
        if (distance && !find_cie(object, first, record, offset + LENGTH_SIZE - distance))
            return false;
        if (distance)
            attach_to_code(link, object, record, &table);
        offset += record->size;
    }
    return relocation == table.count;
}

void split_eh_frame(linker *link, input_file *object, input_section *section, lode_arena *arena)
{
    uint32_t count;
    if (count_records(section, &count)) {
        eh_frame_record *frames = ARENA_ARRAY(arena, eh_frame_record, object->frame_count + count);
        if (object->frame_count)
            memcpy(frames, object->frames, object->frame_count * sizeof *frames);
        object->frames = frames;
        if (read_records(link, object, section, count))
            return;
    }
    (void)OBJECT_ERROR(object, "the unwind records in .eh_frame are damaged");
}

static void prune_object(linker *link, input_file *object, link_worker *worker)
{
    (void)worker;
    for (uint32_t index = 0; index < object->frame_count; index++) {
        eh_frame_record *record = &object->frames[index];
        if (record->size == LENGTH_SIZE) {
            /* Only the mark that a start file brings by itself ends the table. */
            record->is_live = link->sections[record->section].size == LENGTH_SIZE;
        } else if (record->code && section_is_live(&link->sections[record->code]) &&
                   section_is_live(&link->sections[record->section])) {
            record->is_live = object->frames[record->cie].is_live = true;
            object->live_fde_count++;
        }
    }
    for (uint32_t index = 0; index < object->frame_count; index++) {
        eh_frame_record *record = &object->frames[index];
        input_section *section = &link->sections[record->section];
        record->output_offset = record->offset ? (uint32_t)section->size : 0;
        section->size = record->output_offset + (record->is_live ? record->size : 0);
    }
}

void write_eh_frame(const linker *link, const input_section *section, uint8_t *out)
{
    const input_file *object = get_section_object(link, section);
    for (uint32_t index = 0; index < object->frame_count; index++) {
        const eh_frame_record *record = &object->frames[index];
        if (!frame_is_written(link, record, section))
            continue;
        memcpy(out + record->output_offset, section->data + record->offset,
               min_u64(record->size, frame_output_size(record)));
        uint8_t *pointer = store(out + record->output_offset,
                                 frame_output_size(record) - LENGTH_SIZE, LENGTH_SIZE);
        const eh_frame_record *cie = &object->frames[record->cie];
        if (record->code)
            store(pointer,
                  section->offset + (uint64_t)(pointer - out) -
                      (link->sections[cie->section].offset + cie->output_offset),
                  4);
    }
}

static uint64_t make_eh_frame_hdr_entry(const eh_frame_hdr *index, uint64_t code, uint64_t record)
{
    return ((code - index->base) ^ SIGN_BIT) << 32 | (uint32_t)(record - index->base);
}

static void index_object(void *context, size_t position, size_t worker)
{
    (void)worker;
    const eh_frame_hdr *index = context;
    const linker *link = index->link;
    const input_file *object = link->objects.items[position];
    uint64_t *entry = index->entries + object->first_index_entry;
    relocation_context reloc = {0};
    for (uint32_t number = 0; number < object->frame_count; number++) {
        const eh_frame_record *fde = &object->frames[number];
        if (!fde->is_live || !fde->code)
            continue;
        if (reloc.section != &link->sections[fde->section])
            relocation_open(&reloc, link, &link->sections[fde->section]);
        uint64_t code = relocation_load(&reloc, fde->first_relocation)
                            ? get_definition_address(link, reloc.symbol, reloc.entry.addend)
                            : 0;
        uint64_t record = get_section_address(link, reloc.section) + fde->output_offset;
        *entry++ = make_eh_frame_hdr_entry(index, code, record);
    }
}

static const output_section *find_eh_frame_output(const linker *link)
{
    if (link->frame_count == 0)
        return &link->outputs.items[get_synthetic_section(link, SYNTHETIC_PLT_EH_FRAME)->output];
    input_file *const *object = VECTOR_LAST(&link->objects);
    while (!(*object)->live_fde_count)
        object--;
    const eh_frame_record *record = (*object)->frames;
    while (!record->is_live || !record->code)
        record++;
    return &link->outputs.items[link->sections[record->section].output];
}

static void write_eh_frame_hdr(const linker *link, const input_section *section, uint8_t *out)
{
    plt_fdes plt = get_plt_fdes(link);
    size_t count = link->frame_count + plt.count;
    eh_frame_hdr index = {link, get_section_address(link, section),
                          memory_allocate(count, sizeof(uint64_t))};
    parallel_for(link->pool, link->objects.count, index_object, &index);
    for (size_t number = 0; number < plt.count; number++)
        index.entries[link->frame_count + number] = make_eh_frame_hdr_entry(
            &index, plt.items[number].code_address, plt.items[number].fde_address);
    sort_by_upper_half(index.entries, count);

    const uint8_t header[] = {1, ENCODING_PC_RELATIVE | ENCODING_SIGNED_4, ENCODING_UNSIGNED_4,
                              ENCODING_DATA_RELATIVE | ENCODING_SIGNED_4};
    out = mempcpy(out, header, sizeof header);
    out = store(out, find_eh_frame_output(link)->address - (index.base + sizeof header), 4);
    out = store(out, count, 4);
    for (const uint64_t *entry = index.entries; entry < index.entries + count; entry++)
        out = store(store(out, *entry >> 32 ^ SIGN_BIT, 4), (uint32_t)*entry, 4);
    free(index.entries);
}

void prune_eh_frame(linker *link)
{
    for_each_object(link, prune_object);
    if (link->script->has_layout && !link->options->is_relocatable &&
        !link->options->has_traditional_format)
        compact_eh_frame(link);
    VECTOR_EACH (object, &link->objects) {
        (*object)->first_index_entry = (uint32_t)link->frame_count;
        link->frame_count += (*object)->live_fde_count;
    }
}

void plan_unwind_tables(linker *link)
{
    plan_sframe_table(link);
    if (link->options->is_relocatable)
        return;
    plan_plt_eh_frame(link);
    size_t count = link->frame_count + get_plt_fdes(link).count;
    if (link->options->has_eh_frame_hdr && count > 0)
        plan_synthetic_section(link, SYNTHETIC_EH_FRAME_HDR,
                               INDEX_HEADER_SIZE + count * sizeof(uint64_t), write_eh_frame_hdr);
}
