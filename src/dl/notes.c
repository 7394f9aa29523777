#include "dl/notes.h"

#include "dl/error.h"
#include "dl/search/hwcaps.h"
#include "elf/notes.h"

static const elf_format native_format = {.is_64 = true};

/* Returns the description of the first note of this type whose owner is GNU. */
static elf_bytes find_gnu_note(const dl_object *object, uint32_t type)
{
    for (size_t index = 0; index < object->header_count; index++) {
        const Elf64_Phdr *header = &object->headers[index];
        uintptr_t address = dl_get_base(object) + header->p_vaddr;
        if (header->p_type != PT_NOTE || header->p_filesz > dl_get_readable_size(object, address))
            continue;
        note_reader reader = {
            native_format, {(const uint8_t *)address, header->p_filesz}, header->p_align};
        for (elf_note note; notes_next(&reader, &note);) {
            if (note.type == type && note.owner.size == sizeof ELF_NOTE_GNU &&
                memcmp(note.owner.data, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
                return note.description;
        }
    }
    return (elf_bytes){0};
}

elf_bytes dl_get_build_id(const dl_object *object)
{
    return find_gnu_note(object, NT_GNU_BUILD_ID);
}

/* Returns the value of a 32-bit property, or 0. Each has a type, a size and padded data. */
static uint32_t get_property(elf_bytes properties, uint32_t type)
{
    for (uint64_t offset = 0; offset + 3 * sizeof(uint32_t) <= properties.size;) {
        elf_cursor cursor = {properties.data + offset, native_format};
        uint32_t own_type = elf_read32(&cursor);
        uint32_t size = elf_read32(&cursor);
        if (own_type == type && size == sizeof(uint32_t))
            return elf_read32(&cursor);
        offset += 2 * sizeof(uint32_t) + align_up(size, 8);
    }
    return 0;
}

bool dl_read_properties(dl_object *object, lode_dl_error *error)
{
    elf_bytes properties = find_gnu_note(object, NT_GNU_PROPERTY_TYPE_0);
    object->needs_indirect_access = get_property(properties, GNU_PROPERTY_1_NEEDED) &
                                    GNU_PROPERTY_1_NEEDED_INDIRECT_EXTERN_ACCESS;
    uint32_t needed_levels = get_property(properties, GNU_PROPERTY_X86_ISA_1_NEEDED);
    if (needed_levels <= GNU_PROPERTY_X86_ISA_1_BASELINE || !(needed_levels >> dl_get_cpu_level()))
        return true;
    dl_set_error(error, LODE_DL_BAD_FILE, "%s: CPU ISA level is lower than required",
                 object->requester.path);
    dl_add_note(error, "it needs x86-64-v%d, and this CPU is x86-64-v%d",
                32 - __builtin_clz(needed_levels), dl_get_cpu_level());
    return false;
}
