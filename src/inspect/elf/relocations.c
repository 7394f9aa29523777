#include "inspect/elf/relocations.h"

#include "format/elf_encode.h"

enum {
    ANDROID_TAG_REL = 0x6000000f,
    ANDROID_TAG_RELA = 0x60000011,
    ANDROID_TAG_RELR = 0x6fffe000,
    LLVM_TAG_CREL = 0x40000026,
};

/* The records are little-endian and 64-bit, whatever the file is. */
static elf_status decode_crel(const elf_view *view, const elf_section *section, lode_arena *arena,
                              elf_relocations *table)
{
    *table = (elf_relocations){.format = USUAL_FORMAT};
    elf_crel_reader reader;
    if (!elf_open_crel(&reader, view->format, view_get_available_bytes(view, section)))
        return ELF_TRUNCATED_CONTENTS;
    uint8_t *next = arena_allocate_array(arena, reader.count, sizeof(Elf64_Rela));
    table->has_addends = reader.has_addends;
    table->records = next;
    for (elf_relocation entry; table->count < reader.count; table->count++) {
        if (!elf_read_crel(&reader, &entry))
            return ELF_TRUNCATED_CONTENTS;
        if (elf_has_three_relocation_types(&view->elf.header) && !view->format.is_big_endian)
            entry = (elf_relocation){.offset = entry.offset,
                                     .symbol = __builtin_bswap32(entry.type),
                                     .type = entry.symbol,
                                     .addend = entry.addend};
        next = store_relocation(next, table->format, table->has_addends, entry);
    }
    return ELF_OK;
}

bool relocations_open(const elf_view *view, const elf_section *section, lode_arena *arena,
                      elf_relocations *table)
{
    return view_check(view, section,
                      section->type == ELF_SHT_CREL
                          ? decode_crel(view, section, arena, table)
                          : elf_open_relocations(&view->elf, section, table));
}

size_t relocations_find_dynamic(const elf_view *view, const dynamic_table *dynamic,
                                dynamic_relocations tables[MAX_DYNAMIC_RELOCATION_TABLES])
{
    static const struct {
        char name[5];
        uint8_t address_tag;
        uint8_t size_tag;
        uint8_t type;
    } kinds[MAX_DYNAMIC_RELOCATION_TABLES] = {
        {"REL", DT_REL, DT_RELSZ, SHT_REL},
        {"RELA", DT_RELA, DT_RELASZ, SHT_RELA},
        {"RELR", DT_RELR, DT_RELRSZ, SHT_RELR},
        {"PLT", DT_JMPREL, DT_PLTRELSZ, SHT_NULL},
    };
    uint32_t plt_type = dynamic_get_value(dynamic, DT_PLTREL) == DT_REL ? SHT_REL : SHT_RELA;
    size_t count = 0;
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        dynamic_relocations table = {
            .name = kinds[index].name,
            .type = kinds[index].type ? kinds[index].type : plt_type,
            .address = dynamic_get_value(dynamic, kinds[index].address_tag),
            .size = dynamic_get_value(dynamic, kinds[index].size_tag),
        };
        if (!table.size)
            continue;
        table.bytes = view_get_bytes_at(view, table.address);
        if (table.bytes.size < table.size)
            VIEW_ERROR(view, "truncated: the %s relocations reach past their segment", table.name);
        else
            table.bytes.size = table.size;
        tables[count++] = table;
    }
    return count;
}

bool relocations_check_dynamic(const elf_view *view, const dynamic_table *dynamic)
{
    static const uint32_t tags[] = {ANDROID_TAG_REL, ANDROID_TAG_RELA, ANDROID_TAG_RELR,
                                    LLVM_TAG_CREL};
    for (size_t index = 0; index < COUNT_OF(tags); index++) {
        if (dynamic_get_value(dynamic, tags[index])) {
            VIEW_ERROR(view, "lode cannot decode the packed relocations of the dynamic tag %#x",
                       tags[index]);
            return false;
        }
    }
    return true;
}
