/* Attaches each relocation section to the section that it applies to.
 *
 * Later passes read only the machine's own format, RELA or REL. A table in any other format is
 * converted here. */
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/section/input_sections.h"
#include "link/target/target.h"

static bool decode_crel(const input_file *object, const elf_section *header, lode_arena *arena,
                        elf_relocations *table)
{
    elf_format format = object->elf.header.format;
    elf_bytes contents;
    elf_crel_reader reader;
    if (elf_section_contents(&object->elf, header, &contents) != ELF_OK ||
        !elf_open_crel(&reader, format, contents))
        return false;
    uint8_t *out =
        arena_allocate_array(arena, reader.count, elf_relocation_size(format, reader.has_addends));
    *table = (elf_relocations){format, reader.has_addends, out, reader.count};
    for (size_t index = 0; index < reader.count; index++) {
        elf_relocation entry;
        if (!elf_read_crel(&reader, &entry) ||
            (!format.is_64 && (entry.type >> 8 || entry.symbol >> 24)))
            return false;
        out = store_relocation(out, format, reader.has_addends, entry);
    }
    return true;
}

bool read_relocation_table(const input_file *object, const elf_section *header, lode_arena *arena,
                           elf_relocations *table)
{
    return UNLIKELY(header->type == ELF_SHT_CREL)
               ? decode_crel(object, header, arena, table)
               : elf_open_relocations(&object->elf, header, table) == ELF_OK;
}

void replace_relocations(input_file *object, input_section *section, elf_relocations table,
                         lode_arena *arena)
{
    if (!object->rewritten_relocations)
        object->rewritten_relocations =
            ARENA_ARRAY(arena, elf_relocations, object->elf.section_count);
    object->rewritten_relocations[section->relocations & ~RELOCATIONS_REWRITTEN] = table;
    section->relocations |= RELOCATIONS_REWRITTEN;
}

/* Stores explicit addends in a copy of the section's contents. Returns the table without them. A
 * relocation whose offset is out of range is reported when it is scanned. */
static elf_relocations make_addends_implicit(const link_target *target, input_file *object,
                                             input_section *section, const elf_relocations *table,
                                             lode_arena *arena)
{
    uint8_t *contents = arena_copy(arena, section->data, section->size);
    uint8_t *records =
        arena_allocate_array(arena, table->count, elf_relocation_size(table->format, false));
    uint8_t *out = records;
    for (size_t index = 0; index < table->count; index++) {
        elf_relocation entry = elf_relocation_at(table, index);
        const relocation_type *type = get_relocation_type(target, entry.type);
        if (entry.offset < section->size && type->size <= section->size - entry.offset &&
            !store_addend(target, type, contents + entry.offset, entry.addend))
            (void)OBJECT_ERROR(
                object,
                "section '%s': the addend of relocation %zu does not fit in its instruction",
                section->name, index);
        out = store_relocation(out, table->format, false, entry);
    }
    section->data = contents;
    return (elf_relocations){table->format, false, records, table->count};
}

static bool attach_table(const linker *link, input_file *object, uint32_t index,
                         input_section *section, lode_arena *arena)
{
    elf_section header = read_input_section(&object->elf, index);
    elf_relocations table;
    if (!read_relocation_table(object, &header, arena, &table) || !section->data ||
        section->relocations || table.has_addends < link->target->has_addends)
        return OBJECT_ERROR(object, "the relocations of section '%s' are damaged", section->name);
    section->relocations = index;
    if (UNLIKELY(table.has_addends != link->target->has_addends))
        replace_relocations(object, section,
                            make_addends_implicit(link->target, object, section, &table, arena),
                            arena);
    else if (UNLIKELY(header.type == ELF_SHT_CREL))
        replace_relocations(object, section, table, arena);
    return true;
}

bool attach_relocations(const linker *link, input_file *object, lode_arena *arena)
{
    const elf_file elf = object->elf; /* a copy stays in registers */
    for (uint32_t index = 1; index < elf.section_count; index++) {
        elf_section header = read_input_section(&elf, index);
        if (!is_relocation_section_type(header.type))
            continue;
        section_id target = get_object_section(object, header.info);
        if (target != SECTION_DISCARDED &&
            !attach_table(link, object, index, &link->sections[target], arena))
            return false;
    }
    return true;
}

/* attach_relocations() has validated the table. */
elf_relocations section_relocations(const input_file *object, const input_section *section)
{
    if (!section->relocations)
        return (elf_relocations){};
    if (UNLIKELY(section->relocations & RELOCATIONS_REWRITTEN))
        return object->rewritten_relocations[section->relocations & ~RELOCATIONS_REWRITTEN];
    elf_section header = read_input_section(&object->elf, section->relocations);
    bool has_addends = header.type == SHT_RELA;
    elf_format format = object->elf.header.format;
    return (elf_relocations){format, has_addends, object->elf.bytes.data + header.offset,
                             header.size / elf_relocation_size(format, has_addends)};
}
