/* Applies a section's relocations to its copy in the output.
 *
 * Each target instantiates this loop with its own record format and field encoder, so that the
 * common case has no indirect call. The rare cases are in apply.c. */
#pragma once

#include "link/relocation/addresses.h"
#include "link/relocation/iterator.h"

struct section_patch {
    uint8_t *out; /* where the section starts */
    uint64_t address;
    lode_report *report;
};

/* Encodes a value, which is in range, in the instruction at `loc`. */
typedef void field_writer(const relocation_type *type, uint8_t *loc, uint64_t value);

/* The value of any kind but the symbol's address and its PLT entry, without addend and base. */
[[gnu::noinline]] uint64_t get_indirect_value(const relocation_context *reloc);

/* The value that a target's `relax` receives. */
uint64_t get_relaxed_value(const relocation_context *reloc, relocation_action action);

typedef struct {
    uint64_t minimum;
    uint64_t maximum;
} value_range;

[[gnu::cold, gnu::noinline]] void report_range(const section_patch *patch,
                                               const relocation_context *reloc, uint64_t value,
                                               value_range range);

/* Reports the value, unless it is in range once addresses wrap around at 32 bits. */
[[gnu::cold, gnu::noinline]] void
report_out_of_range(const section_patch *patch, const relocation_context *reloc, uint64_t value);
[[gnu::cold, gnu::noinline]] void
report_misaligned(const section_patch *patch, const relocation_context *reloc, uint64_t value);
[[gnu::cold, gnu::noinline]] void
report_unencodable(const section_patch *patch, const relocation_context *reloc, uint64_t value);
void store_tombstone(const section_patch *patch, const relocation_context *reloc);
[[gnu::noinline]] void apply_rare_action(const section_patch *patch,
                                         const relocation_context *reloc, relocation_action action);

/* The psABIs' P. */
static inline uint64_t get_relocation_address(const section_patch *patch,
                                              const relocation_context *reloc)
{
    return patch->address + reloc->output_offset;
}

static inline uint64_t get_page_address(uint64_t address)
{
    return address & ~UINT64_C(0xfff);
}

/* Where a branch to the symbol goes. */
static inline uint64_t get_branch_target(const linker *link, const link_symbol *symbol,
                                         int64_t addend)
{
    return symbol->is_preemptible
               ? get_plt_entry_address(link, get_symbol_aux(link, symbol)->plt) + (uint64_t)addend
               : get_symbol_address(link, symbol, addend);
}

ALWAYS_INLINE uint64_t subtract_base(const section_patch *patch, const relocation_context *reloc,
                                     uint64_t value)
{
    relocation_base base = reloc->type->base;
    uint64_t address = get_relocation_address(patch, reloc);
    if (base == BASE_PC)
        return value - address;
    if (LIKELY(base <= BASE_PAGE_OFFSET))
        return value;
    if (base == BASE_PC_PAGE)
        return get_page_address(value) - get_page_address(address);
    if (base == BASE_PC_WORD)
        return value - (address & ~UINT64_C(3));
    uint64_t got = get_got_base_address(reloc->link);
    return value - (base == BASE_GOT ? got : get_page_address(got));
}

ALWAYS_INLINE uint64_t compute_relocation_value(const section_patch *patch,
                                                const relocation_context *reloc)
{
    relocation_value_kind kind = reloc->type->value_kind;
    int64_t addend = reloc->entry.addend;
    return subtract_base(patch, reloc,
                         UNLIKELY(kind > VALUE_PLT) ? get_indirect_value(reloc) + (uint64_t)addend
                         : kind == VALUE_PLT
                             ? get_branch_target(reloc->link, reloc->symbol, addend)
                             : get_symbol_address(reloc->link, reloc->symbol, addend));
}

static inline bool fits_signed(uint64_t value, unsigned bit_count)
{
    return (value + (UINT64_C(1) << (bit_count - 1))) >> bit_count == 0;
}

ALWAYS_INLINE bool is_in_range(const relocation_type *type, uint64_t value)
{
    if (type->range == RANGE_ANY)
        return true;
    if (type->range == RANGE_UNSIGNED)
        return value >> type->bit_count == 0;
    return fits_signed(value, type->bit_count + (type->range == RANGE_EITHER ? 1U : 0U));
}

ALWAYS_INLINE void check_range(const section_patch *patch, const relocation_context *reloc,
                               uint64_t value)
{
    if (UNLIKELY(!is_in_range(reloc->type, value)))
        report_out_of_range(patch, reloc, value);
}

/* `write_field` is null if the target's fields are all plain integers. */
ALWAYS_INLINE void store_relocation_value(const section_patch *patch,
                                          const relocation_context *reloc, uint64_t value,
                                          field_writer *write_field)
{
    uint8_t *loc = patch->out + reloc->output_offset;
    check_range(patch, reloc, value);
    if (!write_field || !reloc->type->field) {
        store(loc, value, reloc->type->size);
        return;
    }
    if (UNLIKELY(value & reloc->type->alignment_mask))
        report_misaligned(patch, reloc, value);
    write_field(reloc->type, loc, value);
}

ALWAYS_INLINE bool is_symbol_dead(const relocation_context *reloc)
{
    return UNLIKELY(!section_is_live(&reloc->link->sections[reloc->symbol->section]));
}

ALWAYS_INLINE void apply_relocation(const section_patch *patch, const relocation_context *reloc,
                                    relocation_action action, field_writer *write_field)
{
    if (is_symbol_dead(reloc))
        store_tombstone(patch, reloc);
    else if (LIKELY(action < ACTION_DYNAMIC_SYMBOLIC))
        store_relocation_value(patch, reloc, compute_relocation_value(patch, reloc), write_field);
    else if (action != ACTION_DYNAMIC_SYMBOLIC && reloc->type->value_kind != VALUE_NONE)
        apply_rare_action(patch, reloc, action);
}

/* Defines a target's `apply_relocations`. `visit` receives a `section_patch` as its context. */
#define DEFINE_APPLY_RELOCATIONS(name, record_format, choose, visit)                             \
    static void name(const linker *link, const input_section *section, relocation_span span,     \
                     uint8_t *out, lode_report *report)                                          \
    {                                                                                            \
        section_patch patch = {.address = get_section_address(link, section), .report = report}; \
        patch.out = out;                                                                         \
        visit_relocations_as(record_format, true, link, section, span, choose, visit, &patch,    \
                             report);                                                            \
    }
