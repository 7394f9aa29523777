/* Names the entries of the procedure linkage table. No symbol does; but each entry jumps through a
 * slot of the GOT, and that slot's relocation has a symbol. */
#include "inspect/object/labels.h"
#include "inspect/object/plt_entries.h"

static const dump_section *find_section(const dump_object *object, lode_string name)
{
    VECTOR_EACH (section, &object->sections) {
        if (string_equal(section->name, name))
            return section;
    }
    return NULL;
}

/* The value of EBX in position-independent 32-bit code. */
static uint64_t get_table_address(const dump_object *object)
{
    const dump_section *table = find_section(object, STRING(".got.plt"));
    table = table ? table : find_section(object, STRING(".got"));
    return table ? table->address - table->shift : 0;
}

static void add_plt_symbol(label_index *labels, const dump_section *section, size_t offset,
                           const dump_relocation *slot, bool is_thumb)
{
    dump_object *object = labels->object;
    dump_symbol target = object_get_symbol(object, TABLE_DYNAMIC, slot->symbol);
    lode_string addend = slot->addend ? arena_format(&object->arena, "+0x%lx",
                                                     object_wrap(object, (uint64_t)slot->addend))
                                      : STRING("");
    size_t size = target.name.size + addend.size + STRING("@plt").size;
    char *name = arena_allocate(&object->arena, size + 1);
    memcpy(mempcpy(mempcpy(name, target.name.data, target.name.size), addend.data, addend.size),
           "@plt", sizeof "@plt");
    uint16_t binding = target.flags & SYMBOL_LOCAL ? 0 : SYMBOL_GLOBAL;
    dump_symbol entry = {
        .name = {name, size},
        .address = section->address + offset,
        .section = (uint32_t)(section - object->sections.items),
        .flags = (uint16_t)((target.flags & ~(SYMBOL_SECTION | SYMBOL_THUMB)) |
                            (is_thumb ? SYMBOL_THUMB : 0) | binding | SYMBOL_PLT_ENTRY),
    };
    VECTOR_PUSH(&labels->all, (code_label){.symbol = entry, .order = UINT32_MAX});
}

void labels_add_plt_symbols(label_index *labels)
{
    dump_object *object = labels->object;
    if (!labels->slots.count || object_get_symbol_end(object, TABLE_DYNAMIC) <= 1)
        return;
    uint64_t table = get_table_address(object);
    VECTOR_EACH (section, &object->sections) {
        if (!string_starts_with(section->name, STRING(".plt")) ||
            !(section->flags & SECTION_CONTENTS))
            continue;
        elf_bytes bytes = object_get_contents(object, section);
        lode_string code = string_from_bytes(bytes);
        size_t alignment = object->isa == DISASM_X86 ? 8 : 4;
        for (size_t offset = 0; offset < code.size;) {
            plt_entry entry = decode_plt_entry(object, string_skip(code, offset),
                                               section->address - section->shift + offset, table);
            const dump_relocation *slot =
                entry.slot_address
                    ? labels_find_slot(labels,
                                       object_wrap(object, entry.slot_address) + section->shift)
                    : NULL;
            if (slot)
                add_plt_symbol(labels, section, offset, slot, entry.is_thumb);
            offset += slot ? align_up(entry.size, alignment) : alignment;
        }
    }
}
