/* Locates a file's hash tables through its dynamic section. */
#pragma once

#include "elf/hash_table.h"
#include "inspect/elf/view.h"

/* `bucket_count` is 0 if the file has no such table, or after an error. */
elf_hash_table hash_open(const elf_view *view, const dynamic_table *dynamic, bool is_gnu);

/* The dynamic section has no other record of the number of symbols. */
uint64_t hash_count_symbols(const elf_view *view, const dynamic_table *dynamic);
