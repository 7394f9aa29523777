/* The tables that a PE image has for its loader: imports, exports and base relocations. They are
 * read from the file, with bounds checked, and nothing is copied. */
#pragma once

#include "format/coff_reader.h"

/* The file's bytes from an address to the end of its section; empty if the file has none there. */
lode_string pe_bytes_at(const coff_file *file, uint64_t address);

/* A string that is read from an image has its zero byte after it, so `.data` is a C string. */
bool pe_string_at(const coff_file *file, uint64_t address, lode_string *string);

/* ---- Imports. Count up from index 0 until the status is COFF_END. ---- */

enum {
    PE_LIBRARY_SIZE = 20 /* of its record in the file */
};

typedef struct {
    lode_string name;
    uint32_t address; /* of this record */
    uint32_t lookup_address;
    uint32_t time_stamp;
    uint32_t forwarder_chain;
    uint32_t name_address;
    uint32_t slots_address; /* the import address table, which the loader fills */
} pe_library;

typedef struct {
    bool is_by_ordinal;
    uint16_t ordinal; /* or, with a name, a hint at its position among the exported names */
    lode_string name;
    uint64_t entry; /* as it stands in the lookup table */
    uint32_t slot_address;
} pe_import;

[[nodiscard]] coff_status pe_library_at(const coff_file *file, uint32_t index, pe_library *library);
[[nodiscard]] coff_status pe_import_at(const coff_file *file, const pe_library *library,
                                       uint32_t index, pe_import *import);

/* ---- Exports ---- */

typedef struct {
    lode_string name; /* the DLL's own; may be empty */
    uint32_t flags;
    uint32_t time_stamp;
    pe_version version;
    uint32_t name_address;
    uint32_t first_ordinal;
    uint32_t count;
    uint32_t name_count;
    uint32_t addresses_address;
    uint32_t names_address;
    uint32_t indexes_address;
    const char *addresses; /* those three tables, known to be whole */
    const char *names;
    const char *indexes;
    lode_string bytes; /* of the whole directory */
} pe_exports;

typedef struct {
    uint32_t address;    /* zero for an unused ordinal */
    lode_string forward; /* "DLL.name" or "DLL.#ordinal" if another DLL has it; else empty */
} pe_export;

/* All zero if the image exports nothing. */
[[nodiscard]] coff_status pe_open_exports(const coff_file *file, pe_exports *exports);

/* The index is the ordinal less the first one. COFF_END if it is not below the count. */
[[nodiscard]] coff_status pe_export_at(const coff_file *file, const pe_exports *exports,
                                       uint32_t index, pe_export *export);

/* The name at a position below `name_count`, and the index of its export. */
[[nodiscard]] coff_status pe_export_name_at(const coff_file *file, const pe_exports *exports,
                                            uint32_t position, lode_string *name, uint32_t *index);

/* COFF_END if there is no such name. */
[[nodiscard]] coff_status pe_find_export(const coff_file *file, const pe_exports *exports,
                                         const char *name, uint32_t *index);

/* ---- Base relocations: a block for each page that contains absolute addresses ---- */

typedef struct {
    uint32_t page;
    uint32_t size; /* of the block in the table */
    uint32_t count;
    const char *entries;
} pe_relocation_block;

typedef struct {
    uint32_t address;
    uint8_t type;
} pe_relocation;

/* The first block is at offset 0, and each other at the offset of the last plus its size. */
[[nodiscard]] coff_status pe_relocation_block_at(const coff_file *file, uint32_t offset,
                                                 pe_relocation_block *block);

static inline pe_relocation pe_relocation_at(const pe_relocation_block *block, uint32_t index)
{
    uint32_t entry = (uint32_t)coff_number(block->entries + (size_t)index * 2, 2);
    return (pe_relocation){.address = block->page + (entry & 0xfff),
                           .type = (uint8_t)(entry >> 12)};
}
