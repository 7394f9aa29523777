/* Steps through a section's relocations. Inline, since a large link has tens of millions. */
#pragma once

#include "format/elf_encode.h"
#include "link/section/eh_frame.h"
#include "link/section/input_sections.h"
#include "link/section/shrunk_section.h"
#include "link/symbol/symbol_table.h"
#include "link/target/target.h"

static inline void relocation_open(relocation_context *reloc, const linker *link,
                                   const input_section *section)
{
    reloc->link = link;
    reloc->object = get_section_object(link, section);
    reloc->section = section;
    reloc->table = section_relocations(reloc->object, section);
    reloc->input_size = section->content == CONTENT_SHRUNK
                            ? get_shrunk_section(link, section)->input_size
                        : section->content == CONTENT_EH_FRAME
                            ? read_input_section(&reloc->object->elf, section->index).size
                            : section->size;
}

/* False if the relocation is malformed, or of an unknown type. */
ALWAYS_INLINE bool relocation_load_as(record_format format, relocation_context *reloc,
                                      size_t position)
{
    const link_target *target = reloc->link->target;
    elf_relocation entry = read_input_relocation_as(format, &reloc->table, position);
    reloc->position = position;
    reloc->entry = entry;
    reloc->output_offset = entry.offset;
    reloc->type = get_relocation_type(target, entry.type);
    if (UNLIKELY(reloc->type->value_kind == VALUE_UNKNOWN ||
                 entry.symbol >= reloc->object->symbols.count || entry.offset > reloc->input_size ||
                 reloc->type->size > reloc->input_size - entry.offset))
        return false;
    reloc->symbol =
        get_object_symbol_as(format.elf, reloc->link, reloc->object, entry.symbol, &reloc->scratch);
    if (!format.has_addends)
        target->read_addend(reloc);
    return true;
}

ALWAYS_INLINE bool relocation_load(relocation_context *reloc, size_t position)
{
    const link_target *target = reloc->link->target;
    return WITH_RECORD_FORMAT(target->format.is_64, target->has_addends, relocation_load_as, reloc,
                              position);
}

static inline bool is_untyped_branch(const relocation_context *reloc)
{
    const link_target *target = reloc->link->target;
    return reloc->type->base == BASE_PC && target->is_branch_operand &&
           target->is_branch_operand(reloc);
}

static inline bool can_target_relax(const relocation_context *reloc)
{
    const link_target *target = reloc->link->target;
    return target->can_relax && target->can_relax(reloc);
}

/* Whether the symbol's address changes with the address at which the output is loaded. */
static inline bool is_symbol_load_relative(const linker *link, const link_symbol *symbol)
{
    return link->is_position_independent && !symbol->is_absolute &&
           symbol->precedence != SYMBOL_UNDEFINED;
}

ALWAYS_INLINE relocation_action choose_for_symbol(const relocation_context *reloc)
{
    const linker *link = reloc->link;
    const link_symbol *symbol = reloc->symbol;
    bool is_address = reloc->type->base == BASE_ZERO;
    bool is_word = is_address && is_word_relocation(link, reloc->type);
    if (LIKELY(!symbol->is_preemptible)) {
        if (is_address && is_symbol_load_relative(link, symbol))
            return is_word ? ACTION_DYNAMIC_RELATIVE : ACTION_NOT_PIC;
        bool is_fixed = link->is_position_independent && symbol->is_absolute;
        return reloc->type->base >= BASE_PC && is_fixed ? ACTION_NOT_PIC : ACTION_PLAIN;
    }
    if (is_word && (link->is_position_independent || (reloc->section->flags & SHF_WRITE)))
        return ACTION_DYNAMIC_SYMBOLIC;
    /* Such a call has not set the register that a position-independent PLT needs on i386. */
    if (UNLIKELY(link->target->has_plt_base_register) && link->is_position_independent &&
        reloc->type->base == BASE_PC && reloc->type->size == elf_word_size(link->format))
        return ACTION_DYNAMIC_SYMBOLIC;
    if (link->options->output_kind == LINK_SHARED)
        return ACTION_NOT_PIC;
    if (symbol->precedence == SYMBOL_UNDEFINED)
        return ACTION_PLAIN;
    if (symbol->type != STT_OBJECT && is_untyped_branch(reloc))
        return ACTION_CALL_PLT;
    return is_address && link->is_position_independent ? ACTION_NOT_PIC
                                                       : ACTION_COPY_OR_CANONICAL_PLT;
}

static inline bool can_relax_got(const relocation_context *reloc)
{
    const linker *link = reloc->link;
    const link_symbol *symbol = reloc->symbol;
    return !symbol->is_preemptible && symbol_is_defined_here(symbol) && !symbol->is_absolute &&
           !link->options->skips_relaxation &&
           !(link->sections[symbol->section].flags & SHF_LARGE) && can_target_relax(reloc);
}

/* Code that has the very address of a GOT slot cannot move. */
static inline relocation_action choose_for_got(const relocation_context *reloc)
{
    return reloc->type->base == BASE_ZERO && reloc->link->is_position_independent ? ACTION_NOT_PIC
                                                                                  : ACTION_PLAIN;
}

ALWAYS_INLINE relocation_action choose_action(relocation_context *reloc)
{
    relocation_value_kind target = reloc->type->value_kind;
    if (!(reloc->section->flags & SHF_ALLOC))
        return ACTION_PLAIN;
    if (target == VALUE_SYMBOL)
        return choose_for_symbol(reloc);
    if (target == VALUE_GOT_ENTRY)
        return can_relax_got(reloc) ? ACTION_RELAX_GOT : choose_for_got(reloc);
    if (LIKELY(target < VALUE_SIZE))
        return ACTION_PLAIN;
    return target == VALUE_SIZE ? choose_for_size(reloc) : choose_for_tls(reloc);
}

/* The same after the layout, on a target that deletes bytes: moves the relocation, and gives it its
 * relaxed type. */
ALWAYS_INLINE relocation_action choose_shrunk_action(relocation_context *reloc)
{
    if (reloc->section->content == CONTENT_SHRUNK) {
        uint8_t relaxed =
            get_shrunk_section(reloc->link, reloc->section)->relaxed_types[reloc->position];
        reloc->output_offset = get_output_offset(reloc->link, reloc->section, reloc->entry.offset);
        if (relaxed)
            reloc->type = &reloc->link->target->relaxed_types[relaxed];
    }
    return choose_action(reloc);
}

typedef relocation_action action_chooser(relocation_context *reloc);
typedef void relocation_visitor(void *context, const relocation_context *reloc,
                                relocation_action action);

ALWAYS_INLINE void visit_run(record_format format, bool skips_markers, relocation_context *reloc,
                             const eh_frame_record *run, action_chooser *choose,
                             relocation_visitor *visit, void *context, lode_report *report)
{
    size_t end = (size_t)run->first_relocation + run->relocation_count;
    uint32_t marker_type = reloc->link->target->marker_type;
    uint64_t end_offset = run->offset + min_u64(run->size, frame_output_size(run));
    for (size_t position = run->first_relocation; position < end; position++) {
        if (skips_markers &&
            read_input_relocation_as(format, &reloc->table, position).type == marker_type)
            continue;
        bool is_valid = relocation_load_as(format, reloc, position);
        /* Nothing in a CIE or FDE may reach outside it, as rewritten code would. */
        if (run->size)
            is_valid = is_valid && reloc->type->value_kind <= VALUE_PLT &&
                       reloc->entry.offset + reloc->type->size <= end_offset;
        if (UNLIKELY(!is_valid)) {
            report_malformed_relocation(report, reloc);
            return;
        }
        reloc->output_offset += (uint64_t)run->output_offset - run->offset;
        relocation_action action = choose(reloc);
        visit(context, reloc, action);
        /* Relaxing has removed the call to __tls_get_addr that the next one is for. */
        if (UNLIKELY(action >= ACTION_TO_LOCAL_EXEC) &&
            (reloc->type->value_kind == VALUE_TLSGD || reloc->type->value_kind == VALUE_TLSLD))
            position++;
    }
}

/* Visits the relocations of those parts of the section that are written. For .eh_frame, `span` is
 * ignored. */
ALWAYS_INLINE void visit_relocations_as(record_format format, bool skips_markers,
                                        const linker *link, const input_section *section,
                                        relocation_span span, action_chooser *choose,
                                        relocation_visitor *visit, void *context,
                                        lode_report *report)
{
    relocation_context reloc;
    relocation_open(&reloc, link, section);
    bool has_frames = section->content == CONTENT_EH_FRAME;
    eh_frame_record whole = {.first_relocation = span.first,
                             .relocation_count =
                                 (uint32_t)min_u64(span.end, reloc.table.count) - span.first};
    size_t run_count = has_frames ? reloc.object->frame_count : 1;
    for (size_t index = 0; index < run_count; index++) {
        const eh_frame_record *run = has_frames ? &reloc.object->frames[index] : &whole;
        if (!has_frames || frame_is_written(link, run, section))
            visit_run(format, skips_markers, &reloc, run, choose, visit, context, report);
    }
}

ALWAYS_INLINE void visit_relocations(bool skips_markers, const linker *link,
                                     const input_section *section, relocation_span span,
                                     action_chooser *choose, relocation_visitor *visit,
                                     void *context, lode_report *report)
{
    WITH_RECORD_FORMAT(link->format.is_64, link->target->has_addends, visit_relocations_as,
                       skips_markers, link, section, span, choose, visit, context, report);
}
