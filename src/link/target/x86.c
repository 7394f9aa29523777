/* What the i386 and x86-64 targets share: encodings, the PLT's unwind rules, and CET properties.
 *
 * Under indirect branch tracking (IBT), both parts of a PLT entry are targets of indirect branches
 * and must start with ENDBR, which does not fit in one entry. The psABI then splits them: code
 * calls an entry in .plt.sec, and .plt has the part for lazy binding. */
#include "link/target/x86.h"

#include "link/diagnostics/messages.h"
#include "link/synthetic/gnu_property.h"
#include "x86/nops.h"

enum {
    /* Offsets just after the push instruction. */
    HEADER_PUSH_END = 6,
    ENTRY_PUSH_END = 11,
    IBT_ENTRY_PUSH_END = 9,
    RETURNING_ENTRY_PUSH_END = 1,
};

/* ---- Encodings ---- */

/* The byte before a RIP-relative operand is a ModRM byte, which has none of these values. */
bool x86_is_branch_operand(const relocation_context *reloc)
{
    if (!(reloc->section->flags & SHF_EXECINSTR) || reloc->type->size != 4)
        return false;
    int opcode = relocation_get_byte(reloc, -1);
    return opcode == 0xe8 || opcode == 0xe9 ||
           (relocation_get_byte(reloc, -2) == 0x0f && opcode >> 4 == 8);
}

void x86_store_immediate(uint8_t *loc, uint64_t value)
{
    const uint8_t add = 0x03;
    loc[-2] = loc[-2] == add ? 0x81 : 0xc7;
    loc[-1] = 0xc0 | (loc[-1] >> 3 & 7);
    store(loc, value, 4);
}

static bool is_indirect_call(const relocation_context *reloc)
{
    return relocation_get_byte(reloc, -2) == 0xff && (relocation_get_byte(reloc, -1) >> 3 & 7) == 2;
}

uint64_t x86_get_branch_shift(const relocation_context *reloc)
{
    return reloc->link->options->call_padding.is_suffix && is_indirect_call(reloc);
}

/* The direct form is one byte shorter. A jump is padded with a NOP. */
void x86_store_direct_branch(const section_patch *patch, const relocation_context *reloc,
                             uint64_t address)
{
    const link_call_padding *padding = &reloc->link->options->call_padding;
    uint8_t *loc = patch->out + reloc->output_offset;
    uint64_t shift = x86_get_branch_shift(reloc);
    bool is_call = is_indirect_call(reloc);
    loc[shift ? 3 : -2] = !is_call ? 0x90 : padding->is_given ? padding->byte : 0x67;
    uint8_t *displacement = loc - shift;
    displacement[-1] = is_call ? 0xe8 : 0xe9;
    store(displacement, x86_get_displacement(patch, reloc, address) + shift, 4);
}

void x86_fill_with_nops(uint8_t *out, uint64_t size, size_t max_nop_size)
{
    static const x86_nop_table nops = X86_LONG_NOPS;
    while (size > 0) {
        size_t step = min_u64(size, max_nop_size);
        out = mempcpy(out, nops[step - 1], step);
        size -= step;
    }
}

/* ---- The PLT ---- */

bool x86_uses_ibt_plt(const linker *link)
{
    return link->options->forces_ibt_plt || (link->features & GNU_PROPERTY_X86_FEATURE_1_IBT);
}

bool x86_is_returning_plt_entry(const linker *link, uint32_t number)
{
    const link_symbol *symbol = get_plt_symbol(link, number);
    return link->target->has_plt_base_register && link->is_position_independent &&
           !symbol->is_preemptible && (symbol->needs & NEEDS_COPY_OR_CANONICAL_PLT);
}

void x86_store_lazy_binding_call(const linker *link, uint8_t *entry, uint8_t *out, uint64_t address,
                                 uint64_t argument)
{
    out = store_code(store(store_code(out, STRING("\x68")), argument, 4), STRING("\xe9"));
    out = store(
        out, get_synthetic_address(link, SYNTHETIC_PLT) - (address + (uint64_t)(out + 4 - entry)),
        4);
    if (out < entry + X86_PLT_ENTRY_SIZE)
        store_code(out, STRING(NOP_2));
}

static void add_unwind_range(plt_unwind_ranges *ranges, synthetic_kind section, size_t entry_count,
                             uint8_t stack_word_count, uint8_t push_end)
{
    if (entry_count == 0)
        return;
    const plt_unwind_range *previous = ranges->count ? &ranges->items[ranges->count - 1] : nullptr;
    uint32_t offset =
        previous && previous->section == section ? previous->offset + previous->size : 0;
    ranges->items[ranges->count++] = (plt_unwind_range){
        section, offset, (uint32_t)entry_count * X86_PLT_ENTRY_SIZE, stack_word_count, push_end};
}

/* Returning entries come last: see allocate_got_plt_entries(). */
plt_unwind_ranges x86_get_plt_unwind_ranges(const linker *link)
{
    plt_unwind_ranges ranges = {};
    bool uses_ibt = x86_uses_ibt_plt(link);
    uint32_t count = (uint32_t)link->plt_symbols.count;
    uint32_t ordinary_count = count;
    while (ordinary_count > 0 && x86_is_returning_plt_entry(link, ordinary_count))
        ordinary_count--;
    if (link->is_dynamic) {
        add_unwind_range(&ranges, SYNTHETIC_PLT, 1, 2, HEADER_PUSH_END);
        add_unwind_range(&ranges, SYNTHETIC_PLT, ordinary_count, 1,
                         uses_ibt ? IBT_ENTRY_PUSH_END : ENTRY_PUSH_END);
        add_unwind_range(&ranges, SYNTHETIC_PLT, count - ordinary_count, 1,
                         RETURNING_ENTRY_PUSH_END);
    }
    if (uses_ibt || !link->is_dynamic)
        add_unwind_range(&ranges, link->plt_call_section, count, 1, 0);
    return ranges;
}

/* ---- Properties ---- */

enum {
    FEATURE_LAM_U48 = 1 << 2,
    FEATURE_LAM_U57 = 1 << 3,
};

/* Code that works with 48-bit linear address masking also works with 57 bits. */
static uint32_t get_forced_features(const linker *link)
{
    uint32_t features = link->options->forced_x86_features;
    if (!link->format.is_64)
        return features & ~(uint32_t)(FEATURE_LAM_U48 | FEATURE_LAM_U57);
    return features | (features & FEATURE_LAM_U48 ? FEATURE_LAM_U57 : 0);
}

static void report_missing(linker *link, const input_file *object, link_report_level level,
                           const char *subject)
{
    if (level != LINK_REPORT_NONE)
        report_object(link->report, level == LINK_REPORT_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING,
                      object, "missing %s", subject);
}

/* -z cet-report and -z lam-report. A feature that an option forces is not missing. */
static void report_missing_features(linker *link, const input_file *object)
{
    const link_options *options = link->options;
    uint64_t features = get_object_property(link, object, GNU_PROPERTY_X86_FEATURE_1_AND) |
                        get_forced_features(link);
    bool has_ibt = features & GNU_PROPERTY_X86_FEATURE_1_IBT;
    bool has_shstk = features & GNU_PROPERTY_X86_FEATURE_1_SHSTK;
    if (!has_ibt || !has_shstk)
        report_missing(link, object, options->cet_report,
                       has_ibt     ? "SHSTK property"
                       : has_shstk ? "IBT property"
                                   : "IBT and SHSTK properties");
    if (link->format.is_64 && !(features & FEATURE_LAM_U48))
        report_missing(link, object, options->lam_u48_report, "LAM_U48 property");
    if (link->format.is_64 && !(features & FEATURE_LAM_U57))
        report_missing(link, object, options->lam_u57_report, "LAM_U57 property");
}

/* -z isa-level-report */
static void report_isa_levels(linker *link, const input_file *object, uint32_t type,
                              const char *subject)
{
    static const char names[][9] = {"baseline", "v2", "v3", "v4"};
    uint64_t levels = get_object_property(link, object, type);
    lode_buffer text = {};
    for (size_t level = 0; level < COUNT_OF(names); level++) {
        if (levels >> level & 1)
            buffer_format(&text, "%sx86-64-%s", text.count ? ", " : "", names[level]);
    }
    if (text.count)
        report_object(link->report, SEVERITY_NOTE, object, "x86 ISA %s: %.*s", subject,
                      STRING_ARGS(buffer_string(&text)));
    VECTOR_FREE(&text);
}

static void report_properties(linker *link)
{
    const link_options *options = link->options;
    VECTOR_EACH (each, &link->objects) {
        const input_file *object = *each;
        if (!object->order || object->has_only_symbols)
            continue;
        report_missing_features(link, object);
        if (options->isa_report & LINK_ISA_REPORT_NEEDED)
            report_isa_levels(link, object, GNU_PROPERTY_X86_ISA_1_NEEDED, "needed");
        if (options->isa_report & LINK_ISA_REPORT_USED)
            report_isa_levels(link, object, GNU_PROPERTY_X86_ISA_1_USED, "used");
    }
}

static void drop_shstk_for_returning_entry(linker *link)
{
    uint32_t last = (uint32_t)link->plt_symbols.count;
    if (!(link->features & GNU_PROPERTY_X86_FEATURE_1_SHSTK) || !last ||
        !x86_is_returning_plt_entry(link, last))
        return;
    link->features &= ~(uint32_t)GNU_PROPERTY_X86_FEATURE_1_SHSTK;
    const link_symbol *symbol = get_plt_symbol(link, last);
    const input_file *owner = link->objects.items[symbol->object];
    report_object(link->report, SEVERITY_WARNING, owner,
                  "the output has no SHSTK property: the IFUNC '%.*s' is used other than by a call "
                  "through the PLT",
                  STRING_ARGS(symbol->name ? get_symbol_name(symbol)
                                           : object_symbol_name(owner, symbol->index)));
}

void x86_finish_properties(linker *link, property_list *properties)
{
    const link_options *options = link->options;
    if (options->cet_report || options->lam_u48_report || options->lam_u57_report ||
        options->isa_report)
        report_properties(link);
    set_property(properties, GNU_PROPERTY_X86_ISA_1_NEEDED,
                 get_property(properties, GNU_PROPERTY_X86_ISA_1_NEEDED) | options->needed_levels);
    link->features = (uint32_t)get_property(properties, GNU_PROPERTY_X86_FEATURE_1_AND) |
                     get_forced_features(link);
    drop_shstk_for_returning_entry(link);
    set_property(properties, GNU_PROPERTY_X86_FEATURE_1_AND, link->features);
}
