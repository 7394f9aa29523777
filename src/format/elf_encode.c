#include "format/elf_encode.h"

#include <elf.h>

uint8_t *store_header(uint8_t *out, const elf_header *header)
{
    elf_format format = header->format;
    uint8_t identity[EI_NIDENT] = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3};
    identity[EI_CLASS] = format.is_64 ? ELFCLASS64 : ELFCLASS32;
    identity[EI_DATA] = ELFDATA2LSB;
    identity[EI_VERSION] = EV_CURRENT;
    identity[EI_OSABI] = header->os_abi;
    out = mempcpy(out, identity, sizeof identity);
    out = store(out, header->type, 2);
    out = store(out, header->machine, 2);
    out = store(out, EV_CURRENT, 4);
    out = store_word(out, format, header->entry);
    out = store_word(out, format, header->segments_offset);
    out = store_word(out, format, header->sections_offset);
    out = store(out, header->flags, 4);
    out = store(out, elf_header_size(format), 2);
    out = store(out, header->segment_count ? elf_segment_size(format) : 0, 2);
    out = store(out, header->segment_count, 2);
    out = store(out, elf_section_size(format), 2);
    out = store(out, header->section_count, 2);
    return store(out, header->section_names_index, 2);
}

uint8_t *store_segment(uint8_t *out, elf_format format, const elf_segment *segment)
{
    out = store(out, segment->type, 4);
    if (format.is_64)
        out = store(out, segment->flags, 4);
    out = store_word(out, format, segment->offset);
    out = store_word(out, format, segment->virtual_address);
    out = store_word(out, format, segment->physical_address);
    out = store_word(out, format, segment->file_size);
    out = store_word(out, format, segment->memory_size);
    if (!format.is_64)
        out = store(out, segment->flags, 4);
    return store_word(out, format, segment->alignment);
}

uint8_t *store_section(uint8_t *out, elf_format format, const elf_section *section)
{
    out = store(out, section->name, 4);
    out = store(out, section->type, 4);
    out = store_word(out, format, section->flags);
    out = store_word(out, format, section->address);
    out = store_word(out, format, section->offset);
    out = store_word(out, format, section->size);
    out = store(out, section->link, 4);
    out = store(out, section->info, 4);
    out = store_word(out, format, section->alignment);
    return store_word(out, format, section->entry_size);
}

uint8_t *store_note_header(uint8_t *out, const char name[4], uint32_t type, uint64_t size)
{
    out = store(out, 4, 4);
    out = store(out, size, 4);
    out = store(out, type, 4);
    return mempcpy(out, name, 4);
}
