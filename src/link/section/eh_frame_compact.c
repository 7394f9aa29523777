/* Makes .eh_frame as small as GNU ld does, since the addresses that a user's script gives depend on
 * its size: records lose the padding at their end, and equal CIEs become one. It takes a pass over
 * every unwind instruction, so the default layout goes without. */
#include "elf/leb128.h"
#include "link/section/eh_frame.h"
#include "link/section/input_sections.h"
#include "link/target/target.h"

enum {
    RECORD_HEADER_SIZE = 8,
    RECORD_ALIGNMENT = 4,
    OPERATION_NOP = 0,
    OPERATION_OFFSET = 2, /* in the two highest bits; the others there have no operands */
};

/* The operands of DW_CFA_ operations: a size in bytes, 'n' for a LEB128 number, 'b' for a block. */
static const char *const operands[64] = {
    "",   NULL, "1",  "2",  "4",  "nn",        "n",          "n",           "n",
    "nn", "",   "",   "nn", "n",  "n",         "b",          "nb",          "nn",
    "nn", "n",  "nn", "nn", "nb", [0x2d] = "", [0x2e] = "n", [0x2f] = "nn",
};

typedef struct {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t offset; /* past `size` once the record has turned out too short */
} record_reader;

static void skip_bytes(record_reader *reader, const char *fields)
{
    for (; *fields; fields++) {
        if (*fields != 'n' && *fields != 'b') {
            reader->offset += (uint64_t)(*fields - '0');
            continue;
        }
        uint64_t start = min_u64(reader->offset, reader->size);
        uint64_t number;
        size_t size = leb128_decode(reader->bytes + start, reader->size - start, false, &number);
        reader->offset += size ? size : reader->size + 1;
        reader->offset += *fields == 'b' ? (uint32_t)number : 0;
    }
}

/* Where the last instruction ends, or the whole size if one is not understood. */
static uint64_t find_end(record_reader reader)
{
    uint64_t end = reader.offset;
    while (reader.offset < reader.size) {
        uint8_t operation = reader.bytes[reader.offset++];
        const char *fields = operation >> 6 == OPERATION_OFFSET ? "n"
                             : operation >> 6                   ? ""
                                                                : operands[operation];
        if (!fields)
            return reader.size;
        skip_bytes(&reader, fields);
        if (operation != OPERATION_NOP)
            end = reader.offset;
    }
    return min_u64(end, reader.size);
}

/* A CIE has a version, an augmentation string and three numbers. An FDE has two addresses. Both go
 * on with a block if the string begins with 'z'. */
static uint32_t get_trimmed_size(const linker *link, const input_section *section,
                                 const eh_frame_record *record)
{
    const input_file *object = get_section_object(link, section);
    const eh_frame_record *cie = &object->frames[record->cie];
    const size_t string_offset = RECORD_HEADER_SIZE + 1;
    if (cie->size <= string_offset || section->data[cie->offset + string_offset] != 'z')
        return record->size;
    record_reader reader = {section->data + record->offset, record->size, RECORD_HEADER_SIZE};
    if (record == cie) {
        reader.offset =
            string_offset + 1 +
            strnlen((const char *)reader.bytes + string_offset, record->size - string_offset);
        skip_bytes(&reader, "nnnb");
    } else {
        elf_relocations table = section_relocations(object, section);
        uint32_t type = read_input_relocation(&table, record->first_relocation).type;
        reader.offset += 2 * (uint64_t)get_relocation_type(link->target, type)->size;
        skip_bytes(&reader, "b");
    }
    uint64_t size = align_up(find_end(reader), RECORD_ALIGNMENT);
    return size < record->size && record->size - size <= INT8_MAX ? (uint32_t)size : record->size;
}

/* What makes CIEs equal: their bytes after the length, and the global symbol that is their
 * personality routine. Empty for one that is relocated in any other way. */
static lode_string get_cie_key(linker *link, const input_section *section,
                               const eh_frame_record *cie)
{
    const input_file *object = get_section_object(link, section);
    elf_relocations table = section_relocations(object, section);
    elf_relocation personality = {0};
    if (cie->relocation_count > 0) {
        personality = read_input_relocation(&table, cie->first_relocation);
        if (cie->relocation_count > 1 || personality.symbol < object->symbols.first_global ||
            personality.symbol >= object->symbols.count)
            return (lode_string){0};
        personality.symbol = get_object_global(object, personality.symbol);
        personality.offset -= cie->offset;
    }
    size_t size = frame_output_size(cie) - 4;
    char *key = arena_allocate(&link->arena, sizeof personality + size);
    memcpy(mempcpy(key, &personality, sizeof personality), section->data + cie->offset + 4, size);
    return (lode_string){key, sizeof personality + size};
}

typedef struct {
    linker *link;
    lode_map cie_numbers; /* by key: the position in `cies` plus one */
    VECTOR(const eh_frame_record *) cies;
} frame_compactor;

static bool is_repeated(frame_compactor *compactor, const input_section *section,
                        eh_frame_record *cie)
{
    lode_string key = get_cie_key(compactor->link, section, cie);
    if (key.size == 0)
        return false;
    map_entry *entry = map_insert(&compactor->cie_numbers, key);
    if (!entry->id) {
        VECTOR_PUSH(&compactor->cies, cie);
        entry->id = (uint32_t)compactor->cies.count;
        return false;
    }
    cie->section = compactor->cies.items[entry->id - 1]->section;
    cie->output_offset = compactor->cies.items[entry->id - 1]->output_offset;
    cie->is_live = false;
    return true;
}

/* Returns the last record that is left, or NULL if there is none but an end mark. */
static eh_frame_record *compact_section(frame_compactor *compactor, input_section *section)
{
    const linker *link = compactor->link;
    const input_file *object = get_section_object(link, section);
    eh_frame_record *last = NULL;
    uint32_t size = 0;
    for (uint32_t index = 0; index < object->frame_count; index++) {
        eh_frame_record *record = &object->frames[index];
        if (!frame_is_written(link, record, section))
            continue;
        record->size_change = (int8_t)(get_trimmed_size(link, section, record) - record->size);
        bool is_end_mark = record->size < RECORD_HEADER_SIZE;
        if (!record->code && !is_end_mark && is_repeated(compactor, section, record))
            continue;
        record->output_offset = size;
        size += frame_output_size(record);
        last = is_end_mark ? NULL : record;
    }
    section->size = size;
    return last;
}

/* A gap would read as an end mark, so a section's last record grows to align the next section. */
static void compact_output(linker *link, output_section *output)
{
    frame_compactor compactor = {.link = link};
    eh_frame_record *previous = NULL;
    bool follows_frames = false;
    VECTOR_EACH (id, &output->members) {
        input_section *section = &link->sections[*id];
        if (*id == link->synthetic[SYNTHETIC_PLT_EH_FRAME]) /* its size is a multiple of 8 */
            continue;
        if (section->content != CONTENT_EH_FRAME) {
            previous = NULL;
            follows_frames = false;
            continue;
        }
        uint64_t alignment =
            read_input_section(&get_section_object(link, section)->elf, section->index).alignment;
        if (!follows_frames && alignment > RECORD_ALIGNMENT) {
            section->alignment = 3;
            output->alignment = max_u64(output->alignment, 8);
        }
        follows_frames = true;
        eh_frame_record *last = compact_section(&compactor, section);
        if (last && previous && alignment > RECORD_ALIGNMENT &&
            link->sections[previous->section].size % 8) {
            previous->size_change += RECORD_ALIGNMENT;
            link->sections[previous->section].size += RECORD_ALIGNMENT;
        }
        previous = last ? last : previous;
    }
    map_free(&compactor.cie_numbers);
    VECTOR_FREE(&compactor.cies);
}

void compact_eh_frame(linker *link)
{
    VECTOR_EACH (output, &link->outputs)
        compact_output(link, output);
}
