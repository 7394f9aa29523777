/* Mach-O object files, for macOS, laid out exactly as NASM lays them out. */
#pragma once

#include "asm/nasm/format/nearest_symbol.h"
#include "asm/nasm/format/support.h"
#include "object/macho_writer.h"

extern const asm_format macho32_format;
extern const asm_format macho64_format;

/* ---- What the files of this format share ---- */

/* What `wrt` can name. */
typedef enum : uint8_t {
    MACHO_WRT_NOTHING,
    MACHO_WRT_TLVP,
    MACHO_WRT_GOTPCREL,
} macho_wrt;

/* The type of asm_section.details. asm_section.name is "segment,section". */
typedef struct {
    bool is_named_in_full;
    nearest_symbol_set *divisions; /* the symbols at which the linker may cut it */
} macho_section;

typedef struct {
    asm_symbol *symbol;
    const asm_statement *statement;
} macho_symbol_reference;

typedef struct {
    bool is_64;
    VECTOR(macho_symbol_reference) kept; /* by no_dead_strip */
    nearest_symbol_set *constants;
    macho_build_version build_version;
} macho_state;

static inline macho_section *macho_details(const asm_section *section)
{
    return section->details;
}

static inline size_t macho_word_size(const macho_state *state)
{
    return state->is_64 ? 8 : 4;
}

void macho_read_build_version(asm_state *as, lode_string text, macho_build_version *version);

/* These steps fill in the object, in this order. */
void macho_declare_dwarf_sections(asm_state *as);
void macho_add_dwarf(asm_state *as, object_file *object);
void macho_add_symbols(asm_state *as, object_file *object);
void macho_add_relocations(asm_state *as, object_file *object, asm_section *section);

/* Whether the source requests subsections, and uses no distance between two of them as a number. */
bool macho_can_split_sections(const asm_state *as);
