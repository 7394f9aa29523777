/* The cases of apply.h that are too rare to be inline. */
#include "link/relocation/apply.h"

/* In an executable's relaxed code, the module's base has become the thread pointer. */
static uint64_t get_dtpoff_value(const relocation_context *reloc)
{
    const linker *link = reloc->link;
    return uses_thread_pointer_as_tls_base(link) && (reloc->section->flags & SHF_EXECINSTR)
               ? get_thread_pointer_offset(link, reloc->symbol)
               : get_tls_module_offset(link, reloc->symbol) - link->target->tls.dtv_bias;
}

uint64_t get_indirect_value(const relocation_context *reloc)
{
    const linker *link = reloc->link;
    const symbol_aux *aux = get_symbol_aux(link, reloc->symbol);
    switch (reloc->type->value_kind) {
    case VALUE_GOT_ENTRY:
        return get_got_entry_address(link, aux->got);
    case VALUE_GOT_BASE:
        return get_got_base_address(link);
    case VALUE_SIZE:
        return get_symbol_size(link, reloc->symbol);
    case VALUE_TLSGD:
        return get_got_entry_address(link, aux->tlsgd);
    case VALUE_TLSLD:
        return get_got_entry_address(link, link->tls_module);
    case VALUE_TLSDESC:
        return get_got_entry_address(link, aux->tls_descriptor);
    case VALUE_GOTTP:
        return get_got_entry_address(link, aux->tls_offset);
    case VALUE_NEGATED_GOTTP:
        return get_got_entry_address(link, aux->tls_negated_offset);
    case VALUE_DTPOFF:
        return get_dtpoff_value(reloc);
    case VALUE_NEGATED_TPOFF:
        return -get_thread_pointer_offset(link, reloc->symbol);
    default:
        return get_thread_pointer_offset(link, reloc->symbol);
    }
}

static void append_signed_hex(lode_buffer *out, uint64_t value)
{
    bool is_negative = (int64_t)value < 0;
    buffer_format(out, "%s0x%lx", is_negative ? "-" : "", is_negative ? -value : value);
}

static void append_value(lode_buffer *out, const relocation_type *type, uint64_t value)
{
    bool is_distance = type->base > BASE_PAGE_OFFSET;
    buffer_format(out, "the %s ", is_distance ? "distance" : "value");
    if (is_distance || (int64_t)value == (int32_t)value)
        append_signed_hex(out, value);
    else
        buffer_format(out, "0x%lx", value);
}

static void report_cause(const section_patch *patch, const relocation_context *reloc,
                         lode_buffer *cause)
{
    VECTOR_PUSH(cause, '\0');
    report_recoverable_relocation(patch->report, reloc, cause->items);
    VECTOR_FREE(cause);
}

void report_range(const section_patch *patch, const relocation_context *reloc, uint64_t value,
                  value_range range)
{
    lode_buffer cause = {};
    buffer_format(&cause, "is out of range: ");
    append_value(&cause, reloc->type, value);
    buffer_format(&cause, " does not fit in %u bits (", reloc->type->bit_count);
    append_signed_hex(&cause, range.minimum);
    buffer_format(&cause, " to 0x%lx)", range.maximum);
    report_cause(patch, reloc, &cause);
}

void report_out_of_range(const section_patch *patch, const relocation_context *reloc,
                         uint64_t value)
{
    const relocation_type *type = reloc->type;
    if (!reloc->link->format.is_64) {
        value = (uint64_t)(int32_t)value;
        if (is_in_range(type, value))
            return;
    }
    uint64_t end = UINT64_C(1) << (type->bit_count - (type->range == RANGE_SIGNED ? 1 : 0));
    report_range(patch, reloc, value,
                 (value_range){type->range == RANGE_UNSIGNED ? 0 : -end, end - 1});
}

void report_misaligned(const section_patch *patch, const relocation_context *reloc, uint64_t value)
{
    lode_buffer cause = {};
    buffer_format(&cause, "is misaligned: ");
    append_value(&cause, reloc->type, value);
    buffer_format(&cause, " is not a multiple of %u", reloc->type->alignment_mask + 1U);
    report_cause(patch, reloc, &cause);
}

void report_unencodable(const section_patch *patch, const relocation_context *reloc, uint64_t value)
{
    lode_buffer cause = {};
    buffer_format(&cause, "is out of range: ");
    append_value(&cause, reloc->type, value);
    buffer_format(&cause, " is not an immediate that the instruction can encode");
    report_cause(patch, reloc, &cause);
}

/* Debug information about discarded code gets address 0, or 1 where 0 would end a list. */
void store_tombstone(const section_patch *patch, const relocation_context *reloc)
{
    const char *name = reloc->section->name;
    if (!reloc->type->field)
        store(patch->out + reloc->output_offset,
              strcmp(name, ".debug_ranges") == 0 || strcmp(name, ".debug_loc") == 0,
              reloc->type->size);
}

uint64_t get_relaxed_value(const relocation_context *reloc, relocation_action action)
{
    const linker *link = reloc->link;
    if (action == ACTION_TO_LOCAL_EXEC)
        return get_thread_pointer_offset(link, reloc->symbol);
    if (action == ACTION_RELAX_GOT)
        return get_symbol_address(link, reloc->symbol, 0);
    return get_got_entry_address(link, get_symbol_aux(link, reloc->symbol)->tls_offset);
}

void apply_rare_action(const section_patch *patch, const relocation_context *reloc,
                       relocation_action action)
{
    const linker *link = reloc->link;
    if (action == ACTION_DYNAMIC_OWN_TLS)
        store(patch->out + reloc->output_offset,
              get_own_tls_addend(link, reloc->type, reloc->symbol, reloc->entry.addend),
              reloc->type->size);
    else if (action == ACTION_CALL_PLT)
        store_relocation_value(patch, reloc,
                               get_branch_target(link, reloc->symbol, reloc->entry.addend) -
                                   get_relocation_address(patch, reloc),
                               nullptr);
    else
        link->target->relax(patch, reloc, action, get_relaxed_value(reloc, action));
}
