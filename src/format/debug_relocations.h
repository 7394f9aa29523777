/* Applies the relocations of an object's debug sections, for any processor, so that the DWARF
 * readers can use them before the object is linked. */
#pragma once

#include "elf/reader.h"

typedef enum : uint8_t {
    PATCH_NOTHING,
    PATCH_SET,
    PATCH_PC_RELATIVE,
    PATCH_ADD,
    PATCH_SUBTRACT,
} patch_operation;

/* As a field width: a ULEB128 number, which keeps its length. */
constexpr uint8_t PATCH_ULEB128 = UINT8_MAX;

/* A writable copy of a section's contents. */
typedef struct {
    uint8_t *data;
    size_t size;
    bool is_big_endian;
} debug_contents;

/* Combines `value` with the field of `bit_count` bits at `offset`, modulo the width of the field.
 * Returns false if the field extends beyond the contents. */
bool debug_patch_field(debug_contents contents, uint64_t offset, uint8_t bit_count,
                       patch_operation operation, uint64_t value);

typedef struct {
    bool is_malformed;
    size_t malformed_index;    /* of the relocation with an invalid symbol or offset */
    uint32_t unsupported_type; /* the last one that was skipped, or 0 */
} debug_relocation_result;

/* Applies `table` up to its first malformed entry. `section_addresses` has an address for each
 * section of `file`; if it is null, they all start at 0. */
debug_relocation_result debug_apply_relocations(debug_contents contents, const elf_file *file,
                                                const elf_relocations *table,
                                                const elf_symbols *symbols,
                                                const uint64_t *section_addresses);
