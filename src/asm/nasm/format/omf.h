/* OMF object files, which NASM calls `obj`.
 *
 * Segment N of the module is section N of asm_state.sections, and that is its table_index. The base
 * of a segment, of a group or of an external is a special section, which can follow `wrt`. */
#pragma once

#include "asm/nasm/format/support.h"
#include "asm/nasm/layout/symbol.h"
#include "object/omf_writer.h"

extern const asm_format omf_format;

/* ---- What the files of this format share ---- */

/* The asm_section.type of a base. Its `details` is the section, or the omf_group_declaration. */
typedef enum : uint8_t {
    OMF_BASE_OF_SEGMENT,
    OMF_BASE_OF_GROUP,
    OMF_PREFERRED_BASE, /* the result of `seg`, which is resolved when all groups are known */
} omf_base_kind;

/* The type of asm_section.details, for a segment or an external. */
typedef struct {
    asm_section *preferred_base;
    uint32_t declared_in;                 /* of a segment: the latest pass to declare it */
    const asm_section *enclosing_segment; /* of an external: the one that it was declared in */
    omf_reference frame;                  /* of an external: the default for `wrt` */
} omf_section;

typedef struct {
    uint32_t index;
    uint32_t declared_in;
    lode_string members;
    size_t known_segment_count; /* at the declaration */
    const asm_statement *statement;
} omf_group_declaration;

typedef struct {
    omf_module module;
    VECTOR(omf_group_declaration *) groups;
    lode_map groups_by_name;
    const asm_section *current_segment; /* nullptr before the first `segment` of a pass */
    bool omits_dependencies;
} omf_state;

omf_section *omf_get_details(asm_state *as, asm_section *section);

static inline omf_segment *omf_get_segment(const asm_state *as, const asm_section *section)
{
    const omf_state *state = as->format_state;
    return &state->module.segments.items[section->table_index - 1];
}

/* The declared segment of this name, or nullptr. */
asm_section *omf_find_segment(const asm_state *as, lode_string name);

/* ---- omf_directives.c ---- */

bool omf_run_directive(asm_state *as, asm_directive *directive);
omf_group_declaration *omf_obtain_group(asm_state *as, lode_string name);
void omf_resolve_groups(asm_state *as);

/* Makes `name` a symbol for `base` or, if that is nullptr, for the number `frame`. */
void omf_define_base(asm_state *as, lode_string name, asm_section *base, uint16_t frame);

/* Without the dots that it starts with. */
lode_string omf_trim_name(lode_string name);

/* These steps fill in the module, in this order, after omf_resolve_groups(). */
void omf_add_symbols(asm_state *as);
void omf_add_fixups(asm_state *as, asm_section *section);
