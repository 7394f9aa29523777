/* ELF object files, laid out exactly as NASM lays them out. */
#pragma once

#include "asm/nasm/format/support.h"
#include "object/elf_writer.h"

extern const asm_format elf32_format;
extern const asm_format elf64_format;
extern const asm_format elfx32_format;

/* ---- What the files of this format share ---- */

/* What `wrt` can name. */
typedef enum : uint8_t {
    ELF_WRT_NOTHING,
    ELF_WRT_GOTPC,
    ELF_WRT_GOTOFF,
    ELF_WRT_GOT,
    ELF_WRT_PLT,
    ELF_WRT_SYM,
    ELF_WRT_GOTTPOFF,
    ELF_WRT_TLSIE,
    ELF_WRT_COUNT,
} elf_wrt;

/* asm_state.format_state is an elf_target. These steps fill in the object, in this order. */
void elf_add_dwarf(asm_state *as, object_file *object);
void elf_add_symbols(asm_state *as, object_file *object);
void elf_add_relocations(asm_state *as, object_file *object, asm_section *section);
