/* Chooses the target and the frame of the OMF fixup for each field. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/omf.h"

/* `section` is a segment or an external. */
static omf_reference get_own_reference(const asm_section *section)
{
    return section_is_external(section) ? (omf_reference){OMF_EXTERNAL, section->symbol->output_id}
                                        : (omf_reference){OMF_SEGMENT, section->table_index};
}

/* What the offsets in a segment, or that of an external, count from without `wrt`. */
static omf_reference get_default_frame(asm_state *as, asm_section *section)
{
    if (section_is_external(section))
        return omf_get_details(as, section)->frame;
    uint32_t group = omf_get_segment(as, section)->group;
    return (omf_reference){group ? OMF_GROUP : OMF_TARGET_FRAME, group};
}

static omf_reference resolve_base(asm_state *as, const asm_section *base)
{
    if (base->type == OMF_BASE_OF_GROUP) {
        const omf_group_declaration *group = base->details;
        return (omf_reference){OMF_GROUP, group->index};
    }
    omf_reference frame = get_default_frame(as, base->details);
    bool has_own_frame = base->type == OMF_BASE_OF_SEGMENT || frame.kind == OMF_TARGET_FRAME;
    return has_own_frame ? get_own_reference(base->details) : frame;
}

/* The segment that `base` stands for, if that has a fixed address. Otherwise nullptr. */
static const omf_segment *find_absolute_segment(asm_state *as, const asm_section *base)
{
    const asm_section *section = base->details;
    if (base->type != OMF_PREFERRED_BASE || section_is_external(section))
        return nullptr;
    const omf_segment *segment = omf_get_segment(as, section);
    return segment->is_absolute ? segment : nullptr;
}

static omf_fixup make_fixup(asm_state *as, const asm_relocation *relocation)
{
    const asm_address *target = &relocation->target;
    omf_fixup fixup = {
        .offset = (uint32_t)relocation->offset,
        .kind = relocation->size == 2 ? OMF_OFFSET_16 : OMF_OFFSET_32,
        .size = relocation->size,
        .is_relative = relocation->kind == X86_FIELD_RELATIVE,
    };
    if (target->section->kind == SECTION_SPECIAL) {
        fixup.kind = OMF_SELECTOR;
        fixup.target = resolve_base(as, target->section);
        fixup.frame.kind = OMF_TARGET_FRAME;
    } else {
        fixup.target = get_own_reference(target->section);
        fixup.frame = get_default_frame(as, target->section);
    }
    if (target->wrt)
        fixup.frame = resolve_base(as, target->wrt);
    return fixup;
}

static void add_fixup(asm_state *as, asm_section *section, asm_relocation *relocation)
{
    const asm_section *target = relocation->target.section;
    bool is_relative = relocation->kind == X86_FIELD_RELATIVE;
    bool is_base = target && target->kind == SECTION_SPECIAL;
    const omf_segment *absolute = is_base ? find_absolute_segment(as, target) : nullptr;
    format_narrow_address(as, relocation);
    if ((relocation->size != 2 && relocation->size != 4) || (is_relative && (!target || is_base))) {
        format_reject_relocation(as, relocation);
        return;
    }
    /* The linker subtracts the address of the field's end. */
    int64_t addend = format_get_addend(relocation) + (is_relative ? relocation->size : 0);
    if (absolute)
        addend += absolute->frame;
    format_check_addend(as, relocation, addend, relocation->size);
    format_fill_field(&section->contents, relocation, addend);
    if (target && !absolute) {
        omf_fixup fixup = make_fixup(as, relocation);
        VECTOR_PUSH(&omf_get_segment(as, section)->fixups, fixup);
    }
}

void omf_add_fixups(asm_state *as, asm_section *section)
{
    VECTOR_EACH (relocation, &section->relocations)
        add_fixup(as, section, relocation);
}
