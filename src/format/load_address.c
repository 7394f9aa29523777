#include "format/load_address.h"

#include <elf.h>

bool elf_has_load_addresses(const elf_file *file)
{
    size_t load_count = 0;
    for (uint32_t index = 0; index < file->segment_count; index++) {
        elf_segment segment = elf_segment_at(file, index);
        if (segment.physical_address)
            return true;
        load_count += segment.type == PT_LOAD && segment.memory_size;
    }
    return load_count <= 1;
}

static bool lies_within(uint64_t start, uint64_t size, uint64_t outer_start, uint64_t outer_size)
{
    return start >= outer_start && size <= outer_size && start - outer_start <= outer_size - size;
}

uint64_t elf_load_address(const elf_file *file, const elf_section *header)
{
    uint32_t type = header->flags & SHF_TLS ? PT_TLS : PT_LOAD;
    for (uint32_t index = 0; index < file->segment_count; index++) {
        elf_segment segment = elf_segment_at(file, index);
        if (segment.type != type || !lies_within(header->address, header->size,
                                                 segment.virtual_address, segment.memory_size))
            continue;
        if (header->type == SHT_NOBITS)
            return segment.physical_address + header->address - segment.virtual_address;
        if (lies_within(header->offset, header->size, segment.offset, segment.file_size))
            return segment.physical_address + header->offset - segment.offset;
    }
    return header->address;
}
