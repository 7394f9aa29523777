/* Decompresses debug sections. */
#include "format/compressed.h"
#include "link/diagnostics/messages.h"
#include "link/section/input_sections.h"

bool decompress_section(input_file *object, input_section *section, lode_arena *arena)
{
    compressed_section packed;
    elf_bytes contents = {section->data, section->data ? section->size : 0};
    bool is_zdebug = !(section->flags & SHF_COMPRESSED);
    if (is_zdebug ? !compressed_open_gnu(&packed, contents)
                  : !compressed_open(&packed, object->elf.header.format, contents))
        return OBJECT_ERROR(object, "the compressed section '%s' is truncated", section->name);
    elf_bytes bytes;
    const char *fault = compressed_decompress(&packed, arena, &bytes);
    if (fault)
        return OBJECT_ERROR(object, "the compressed section '%s' %s", section->name, fault);
    section->data = bytes.data;
    section->size = packed.size;
    if (is_zdebug) {
        section->name = arena_format(arena, ".%s", section->name + strlen(".z")).data;
        return true;
    }
    section->alignment = (uint8_t)(packed.alignment ? __builtin_ctzll(packed.alignment) : 0);
    section->flags &= ~(uint32_t)SHF_COMPRESSED;
    return true;
}
