/* Flat images: raw bytes, Intel hex and S-records. Here the assembler is its own linker. */
#pragma once

#include "asm/nasm/format/support.h"

extern const asm_format bin_format;
extern const asm_format intel_hex_format;
extern const asm_format s_record_format;

/* ---- What the files of this format share ---- */

/* A section has two addresses: where it lies in the image, and where its code will run. */
typedef struct {
    bool has_address;
    uint64_t address;
    uint64_t alignment;  /* 0 if none was requested */
    lode_string follows; /* a section's name, or empty */
} bin_placement;

typedef struct {
    bin_placement load; /* start=, align=, follows= */
    bin_placement run;  /* vstart=, valign=, vfollows= */
    const asm_statement *declaration;
    const asm_section *previous; /* by order of declaration */
    bool has_type;
    bool has_labels; /* section.NAME.start and .vstart */
} bin_section;

typedef struct {
    asm_section *section;
    lode_string text;
    const asm_statement *statement;
} bin_attributes;

typedef enum {
    MAP_ORIGIN = 1 << 0,
    MAP_SUMMARY = 1 << 1,
    MAP_SECTIONS = 1 << 2,
    MAP_SYMBOLS = 1 << 3,
} bin_map_part;

typedef VECTOR(asm_section *) section_list;

typedef struct {
    bool has_origin;
    uint64_t origin;
    unsigned map_parts;
    VECTOR(bin_attributes) attributes; /* they may name later symbols, so they are read last */
    section_list order;                /* those with bytes by address, and then the others */
} bin_state;

static inline bin_section *bin_details(const asm_section *section)
{
    return section->details;
}

/* Makes the section's declaration the source location of the next message. */
asm_tokens bin_locate_section(asm_state *as, const asm_section *section);

/* Lists the sections with contents in the order of their load addresses. False after an error. */
bool bin_order_sections(asm_state *as, section_list *order);

/* Gives every section its two addresses, and fills in bin_state.order. */
bool bin_place_sections(asm_state *as);

void bin_write_image(asm_state *as, lode_buffer *out);
void bin_write_map(asm_state *as, lode_buffer *out);
