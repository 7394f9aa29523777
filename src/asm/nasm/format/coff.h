/* COFF object files, for Windows and for DJGPP, laid out exactly as NASM lays them out. */
#pragma once

#include "asm/nasm/format/support.h"
#include "asm/nasm/layout/symbol.h"
#include "object/coff_writer.h"

extern const asm_format coff_format;
extern const asm_format win32_format;
extern const asm_format win64_format;

/* ---- What the files of this format share ---- */

/* What `wrt` can name. */
typedef enum : uint8_t {
    COFF_WRT_IMAGEBASE,
    COFF_WRT_SYMTAB,
} coff_wrt;

/* The type of asm_section.details. asm_section.name also distinguishes COMDAT sections. */
typedef struct {
    lode_string name; /* nullptr data while it is only known as another section's leader */
    uint16_t default_alignment;
    uint16_t chosen_alignment; /* by "align=" */
    lode_string comdat;        /* the symbol by which the linker knows its copies */
    uint8_t selection;
    bool has_comdat_symbol;
    const asm_section *leader; /* of an associative section */
    const asm_statement *declaration;
} coff_section;

/* The operand of `export` or `safeseh`. */
typedef struct {
    lode_string name;
    const asm_statement *statement;
} coff_name_reference;

typedef struct {
    coff_target target;
    VECTOR(object_section_id) name_order; /* the sections, in the order that they were named */
    lode_map leaders;            /* a COMDAT symbol gives its first section's table_index */
    lode_map symbols_by_address; /* built for the first `wrt ..symtab` */
    VECTOR(coff_name_reference) exports;
    VECTOR(coff_name_reference) handlers;
} coff_state;

static inline coff_section *coff_details(const asm_section *section)
{
    return section->details;
}

/* These steps fill in the object, in this order. */
void coff_add_symbols(asm_state *as, object_file *object);
void coff_add_relocations(asm_state *as, object_file *object, asm_section *section);
void coff_add_codeview(asm_state *as, object_file *object);
