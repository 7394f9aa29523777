/* Sections, and the other things that an address can count from. */
#pragma once

#include "asm/nasm/context.h"
#include "object/object.h"

typedef enum : uint8_t {
    SECTION_REAL,
    SECTION_EXTERNAL, /* stands for an extern or common symbol */
    SECTION_SPECIAL,  /* defined by the format, and identified by `type` */
} asm_section_kind;

/* An expression that has one of the shapes that object files can express. */
typedef struct {
    asm_section *section; /* nullptr for a plain number */
    asm_section *wrt;
    int64_t offset;
    bool is_self_relative; /* the start of the current section is subtracted from it */
} asm_address;

/* A field that only the format can fill. Its bytes are zero until then. */
typedef struct {
    asm_address target;
    int64_t offset;
    int64_t distance; /* for a PC-relative field: from the field to the PC */
    const asm_statement *statement;
    uint8_t size;
    uint8_t effective_size; /* as in x86_field; 0 for data */
    uint8_t apx_code_size;  /* as in asm_fixup */
    x86_field_kind kind;
} asm_relocation;

/* Two offsets in one section. */
typedef struct {
    int64_t first;
    int64_t last;
} asm_span;

struct asm_section {
    asm_section_kind kind;
    uint8_t dependence; /* of `size`, while it is not the current section */
    bool has_contents;  /* false for the likes of .bss */
    bool is_declared;
    uint8_t bits; /* the mode that selecting it sets, or 0 */
    lode_string name;
    asm_symbol *symbol; /* of an external */
    int64_t size;

    /* The output format defines the meaning of these. */
    uint32_t type;
    uint32_t table_index;
    uint64_t flags;
    uint64_t alignment; /* raised by `align` and `sectalign` */
    uint64_t entry_size;
    struct nearest_symbol_set *nearest_symbols;
    void *details;
    object_section *output; /* set by format_add_sections(), which moves `contents` there */

    /* With instrumentation */
    uint32_t code_pass; /* the latest pass to find an instruction here, or 0 */
    uint32_t start_symbol_number;
    size_t last_code_line; /* in asm_result.code_lines, plus one */

    lode_buffer fixed; /* the bytes that the parse pass fixed, run after run */
    size_t fixed_copied_size;
    lode_buffer contents;
    VECTOR(asm_relocation) relocations;
    VECTOR(asm_span) spans; /* with asm_state.has_subsections: differences used as numbers */
    VECTOR(asm_span) gaps;  /* with asm_format.has_gaps: the reserved bytes */
};

asm_section *section_create(asm_state *as, asm_section_kind kind, lode_string name);
asm_section *section_create_external(asm_state *as, asm_symbol *symbol);

/* The declared section of this name or, for the default section's name, that one. Else nullptr. */
asm_section *section_find(const asm_state *as, lode_string name);

/* Adds it to asm_state.sections, unless it is there. */
void section_declare(asm_state *as, asm_section *section);

/* The default section exists from the start, but is in the output only if something went there. */
bool section_default_is_used(const asm_state *as);

/* Puts the position at the start of the default section, with every section empty. */
void sections_rewind(asm_state *as);
void section_enter(asm_state *as, asm_section *section);
void section_enter_absolute(asm_state *as, asm_section *base, int64_t offset);

/* Records the current section's size. */
void section_leave(asm_state *as);

void sections_free(asm_state *as);

static inline void section_raise_alignment(asm_section *section, uint64_t alignment)
{
    if (alignment > section->alignment)
        section->alignment = alignment;
}

static inline bool section_is_external(const asm_section *section)
{
    return section && section->kind == SECTION_EXTERNAL;
}
