/* Reads relocations of any machine. */
#pragma once

#include "base/arena.h"
#include "elf/crel.h"
#include "inspect/elf/view.h"

/* Whether a section of this type can be given to relocations_open(). */
static inline bool relocations_is_table_type(uint32_t type)
{
    return type == SHT_REL || type == SHT_RELA || type == ELF_SHT_CREL;
}

/* CREL is decoded into the arena. Returns false after an error; the table then has what could be
 * read. */
bool relocations_open(const elf_view *view, const elf_section *section, lode_arena *arena,
                      elf_relocations *table);

/* A table that the dynamic section names */
typedef struct {
    const char *name;
    uint32_t type; /* SHT_REL, SHT_RELA or SHT_RELR */
    uint64_t address;
    uint64_t size;
    elf_bytes bytes; /* as much of it as the file has */
} dynamic_relocations;

enum {
    MAX_DYNAMIC_RELOCATION_TABLES = 4
};

/* Returns how many there are. */
size_t relocations_find_dynamic(const elf_view *view, const dynamic_table *dynamic,
                                dynamic_relocations tables[MAX_DYNAMIC_RELOCATION_TABLES]);

/* Returns false, with an error, if there are dynamic relocations in a format that lode lacks. */
bool relocations_check_dynamic(const elf_view *view, const dynamic_table *dynamic);

/* For SHT_REL or SHT_RELA records */
static inline elf_relocations relocations_from_bytes(elf_format format, uint32_t type,
                                                     elf_bytes bytes)
{
    bool has_addends = type == SHT_RELA;
    return (elf_relocations){format, has_addends, bytes.data,
                             bytes.size / elf_relocation_size(format, has_addends)};
}

static inline elf_relocation relocations_get(const elf_view *view, const elf_relocations *table,
                                             size_t index)
{
    return elf_get_relocation(&view->elf.header, table, index);
}
