/* The PLT, .got.plt and .rela.plt, with lazy binding.
 *
 * An entry jumps through its slot in .got.plt, which at first points back into the PLT, to code
 * that asks the loader to bind the symbol. The slot of an IFUNC receives what its resolver returns.
 */
#include "link/synthetic/plt.h"

#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/section/input_sections.h"
#include "link/symbol/symbol_table.h"
#include "link/synthetic/got.h"
#include "link/synthetic/symbols.h"

static uint64_t get_initial_slot_value(const linker *link, uint32_t number)
{
    const link_symbol *symbol = get_plt_symbol(link, number);
    if (!symbol->is_preemptible)
        return get_definition_address(link, symbol, 0);
    return link->plt->lazy_offset + (link->plt->binds_through_entry
                                         ? get_lazy_plt_address(link, number)
                                         : get_synthetic_address(link, SYNTHETIC_PLT));
}

static void write_got_plt(const linker *link, const input_section *, uint8_t *out)
{
    out = store_got_header(link, SYNTHETIC_GOT_PLT, out);
    for (uint32_t number = 1; number <= link->plt_symbols.count; number++)
        out = store_word(out, link->format, get_initial_slot_value(link, number));
}

elf_relocation make_plt_relocation(const linker *link, uint32_t number)
{
    const dynamic_types *types = &link->target->dynamic;
    const link_symbol *symbol = get_plt_symbol(link, number);
    uint64_t slot = get_got_plt_entry_address(link, number);
    const plt_marks *marks = get_plt_marks(link);
    uint64_t jump_address = marks ? get_plt_entry_address(link, number) + marks->jump_offset : 0;
    if (symbol->is_preemptible)
        return (elf_relocation){slot, (int64_t)jump_address,
                                .symbol = get_symbol_aux(link, symbol)->dynamic_index,
                                .type = types->plt};
    return (elf_relocation){slot, (int64_t)get_definition_address(link, symbol, 0),
                            .type = types->irelative};
}

/* IFUNCs come last: see allocate_got_plt_entries(). */
uint32_t count_plt_relocations(const linker *link)
{
    uint32_t count = (uint32_t)link->plt_symbols.count;
    while (link->is_dynamic && link->plt->omits_irelative && count > 0 &&
           !get_plt_symbol(link, count)->is_preemptible)
        count--;
    return count;
}

static void write_plt_relocations(const linker *link, const input_section *, uint8_t *out)
{
    for (uint32_t number = 1, count = count_plt_relocations(link); number <= count; number++)
        out = store_output_relocation(link, out, make_plt_relocation(link, number));
}

static void write_plt(const linker *link, const input_section *section, uint8_t *out)
{
    const plt_format *format = link->plt;
    if (link->is_dynamic && section == get_synthetic_section(link, SYNTHETIC_PLT)) {
        format->write_header(link, out);
        out += format->header_size;
    }
    plt_entry_writer *write_entry =
        format->write_call_entry && section == get_synthetic_section(link, link->plt_call_section)
            ? format->write_call_entry
            : format->write_entry;
    for (uint32_t number = 1; number <= link->plt_symbols.count; number++)
        write_entry(link, out + (size_t)(number - 1) * format->entry_size, number);
}

static void add_mapping_symbols(linker *link)
{
    section_id section = link->synthetic[SYNTHETIC_PLT];
    add_mapping_symbol(link, section, 0, link->plt->mapping_letter);
    if (link->is_dynamic && link->plt->header_data_offset) {
        add_mapping_symbol(link, section, link->plt->header_data_offset, 'd');
        add_mapping_symbol(link, section, link->plt->header_size, link->plt->mapping_letter);
    }
}

/* A reference need not repeat what the library's definition says. */
static void import_variant_calls(linker *link)
{
    VECTOR_EACH (id, &link->plt_symbols) {
        link_symbol *symbol = &link->symbols[*id];
        if (symbol->precedence == SYMBOL_SHARED)
            symbol->other_flags |= get_symbol_record(link, symbol).other & STO_VARIANT_CALL;
    }
}

void plan_plt(linker *link)
{
    size_t count = link->plt_symbols.count;
    link->plt = link->target->select_plt(link);
    bool has_second_plt = link->plt->write_call_entry && link->is_dynamic;
    link->plt_call_section = has_second_plt ? SYNTHETIC_SECOND_PLT : SYNTHETIC_PLT;
    link->plt_call_offset = has_second_plt ? 0 : get_plt_header_size(link);
    if (is_got_used(link))
        plan_synthetic_section(link, SYNTHETIC_GOT_PLT,
                               (link->target->got.plt_reserved_count + count) *
                                   elf_word_size(link->format),
                               write_got_plt);
    if (count == 0)
        return;
    if (link->plt->mapping_letter)
        add_mapping_symbols(link);
    if (link->target->variant_call_tag)
        import_variant_calls(link);
    size_t entries_size = count * link->plt->entry_size;
    plan_synthetic_section(link, SYNTHETIC_PLT, get_plt_header_size(link) + entries_size,
                           write_plt);
    if (has_second_plt)
        plan_synthetic_section(link, SYNTHETIC_SECOND_PLT, entries_size, write_plt);
    plan_synthetic_section(link, SYNTHETIC_RELA_PLT,
                           count_plt_relocations(link) * get_relocation_size(link),
                           write_plt_relocations);
    const input_section *section = get_synthetic_section(
        link, has_synthetic_section(link, SYNTHETIC_PLT) ? link->plt_call_section : SYNTHETIC_PLT);
    if (!section_is_live(section))
        report_error(link->report, NULL, "the script discards %s, which the code needs",
                     section->name);
}

plt_unwind_ranges get_plt_unwind_ranges(const linker *link)
{
    if (link->options->omits_plt_unwind_info || !has_synthetic_section(link, SYNTHETIC_PLT) ||
        !link->plt->get_unwind_ranges)
        return (plt_unwind_ranges){};
    return link->plt->get_unwind_ranges(link);
}
