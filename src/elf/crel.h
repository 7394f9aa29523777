/* CREL, LLVM's compact relocation format. Freestanding.
 *
 * A ULEB128 header holds the count, whether addends are explicit, and a shift that applies to every
 * offset. Each entry is a ULEB128 offset delta whose low bits are flags, followed by an SLEB128
 * delta for each flagged field: symbol index, type and addend. */
#pragma once

#include "elf/reader.h"

enum {
    ELF_SHT_CREL = 0x40000014
};

typedef struct {
    size_t count; /* at most the section's size in bytes */
    bool has_addends;

    elf_bytes remaining;
    bool is_64;
    bool is_truncated;
    uint8_t offset_shift;
    elf_relocation previous;
} elf_crel_reader;

/* Reads the header of a section's `contents`. False if they are too short for its count. */
[[nodiscard]] bool elf_open_crel(elf_crel_reader *reader, elf_format format, elf_bytes contents);

/* Decodes the next of `count` entries. False if the section ends within the entry. */
[[nodiscard]] bool elf_read_crel(elf_crel_reader *reader, elf_relocation *relocation);
