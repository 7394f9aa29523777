#include "inspect/elf/hash_tables.h"

elf_hash_table hash_open(const elf_view *view, const dynamic_table *dynamic, bool is_gnu)
{
    uint16_t machine = view->elf.header.machine;
    uint64_t address = dynamic_get_value(dynamic, is_gnu ? DT_GNU_HASH : DT_HASH);
    if (!address && is_gnu && machine == EM_MIPS)
        address = dynamic_get_value(dynamic, DT_MIPS_XHASH);
    if (!address)
        return (elf_hash_table){};
    bool is_wide = view->format.is_64 && (machine == EM_S390 || machine == EM_ALPHA);
    elf_bytes bytes = view_get_bytes_at(view, address);
    elf_hash_table table;
    if (is_gnu ? elf_open_gnu_hash(&table, view->format, bytes)
               : elf_open_sysv_hash(&table, view->format, is_wide ? 8 : 4, bytes))
        return table;
    VIEW_ERROR(view, "the symbols' hash table reaches past the end of its segment");
    return (elf_hash_table){};
}

uint64_t hash_count_symbols(const elf_view *view, const dynamic_table *dynamic)
{
    elf_hash_table table = hash_open(view, dynamic, false);
    if (!table.bucket_count)
        table = hash_open(view, dynamic, true);
    return elf_count_hashed_symbols(&table);
}
