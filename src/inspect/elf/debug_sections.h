/* The contents of sections as a debugger needs them: decompressed, and in an object, relocated. */
#pragma once

#include "base/arena.h"
#include "format/compressed.h"
#include "format/dwarf_lines.h"
#include "inspect/elf/view.h"

/* False if the section is not compressed, or is smaller than the header. */
bool debug_open_compressed(const elf_view *view, const elf_section *section,
                           compressed_section *compressed);

/* Decompressed if they are compressed. Empty, with an error, if they cannot be read. */
elf_bytes debug_decompress(const elf_view *view, const elf_section *section, lode_arena *arena);

/* A copy with the section's relocations applied, or the same bytes if the file is not relocatable.
 * An object's sections all start at 0; `section_addresses` gives them distinct addresses, and may
 * be NULL. */
elf_bytes debug_relocate(const elf_view *view, uint32_t section_index, elf_bytes bytes,
                         const uint64_t *section_addresses, lode_arena *arena);

/* Both of those. */
elf_bytes debug_read(const elf_view *view, uint32_t section_index,
                     const uint64_t *section_addresses, lode_arena *arena);

/* The line table in this section, with its strings. */
dwarf_line_sections debug_read_lines(const elf_view *view, uint32_t section_index,
                                     lode_arena *arena);

/* The index of ".debug_SUFFIX" or ".zdebug_SUFFIX", or 0. */
uint32_t debug_find(const elf_view *view, const char *suffix);
