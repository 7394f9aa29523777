/* The addresses of symbols and of GOT and PLT entries, after the layout. */
#pragma once

#include "link/section/merge.h"
#include "link/section/shrunk_section.h"
#include "link/target/target.h"

static inline uint64_t get_common_page_size(const linker *link)
{
    return link->options->common_page_size ? link->options->common_page_size : 4096;
}

/* Where bytes have moved, the addend of a section symbol selects the byte, while that of a named
 * symbol counts from the symbol's new address. */
static inline uint64_t get_definition_address(const linker *link, const link_symbol *symbol,
                                              int64_t addend)
{
    const input_section *section = &link->sections[symbol->section];
    if (LIKELY(section->content < CONTENT_MERGED))
        return get_section_address(link, section) + symbol->value + (uint64_t)addend;
    if (section->content == CONTENT_SHRUNK) {
        uint64_t inner = symbol->type == STT_SECTION ? (uint64_t)addend : 0;
        return get_section_address(link, section) +
               get_output_offset(link, section, symbol->value + inner) + ((uint64_t)addend - inner);
    }
    if (symbol->type == STT_SECTION)
        return get_merged_address(link, section, symbol->value + (uint64_t)addend);
    return get_merged_address(link, section, symbol->value) + (uint64_t)addend;
}

static inline uint64_t get_dynamic_relocation_address(const linker *link,
                                                      const dynamic_relocation *record)
{
    const input_section *section = &link->sections[record->section];
    return get_section_address(link, section) + get_output_offset(link, section, record->offset);
}

static inline uint64_t get_thumb_bit(const linker *link, const link_symbol *symbol)
{
    return link->target->has_thumb_bit && symbol->type == STT_FUNC ? symbol->value & 1 : 0;
}

static inline uint64_t get_got_base_address(const linker *link)
{
    if (UNLIKELY(link->counts_from_got_output))
        return link->outputs.items[get_synthetic_section(link, SYNTHETIC_GOT)->output].address;
    return get_synthetic_address(link, link->target->got.base);
}

/* GOT and PLT entries are numbered from 1, as in `symbol_aux`. */
static inline uint64_t get_got_entry_address(const linker *link, uint32_t number)
{
    return get_synthetic_address(link, SYNTHETIC_GOT) +
           (link->target->got.reserved_count + number - 1) * elf_word_size(link->format);
}

static inline uint64_t get_plt_entry_address(const linker *link, uint32_t number)
{
    return get_synthetic_address(link, link->plt_call_section) + link->plt_call_offset +
           (uint64_t)(number - 1) * link->plt->entry_size;
}

static inline uint64_t get_got_plt_entry_address(const linker *link, uint32_t number)
{
    return get_synthetic_address(link, SYNTHETIC_GOT_PLT) +
           (link->target->got.plt_reserved_count + number - 1) * elf_word_size(link->format);
}

/* The address that the program sees: that of an indirect function is its PLT entry, and so is that
 * of a library's function if code here needs one that is fixed. */
static inline uint64_t get_symbol_address(const linker *link, const link_symbol *symbol,
                                          int64_t addend)
{
    if (UNLIKELY(symbol->aux_index) && get_symbol_aux(link, symbol)->plt &&
        (!symbol->is_preemptible || (symbol->needs & NEEDS_COPY_OR_CANONICAL_PLT)))
        return get_plt_entry_address(link, get_symbol_aux(link, symbol)->plt) + (uint64_t)addend;
    return get_definition_address(link, symbol, addend);
}

static inline bool uses_thread_pointer_as_tls_base(const linker *link)
{
    return link->target->tls.relaxes_local_dynamic && link->options->output_kind != LINK_SHARED;
}

/* What local-dynamic code adds its offsets to. */
static inline uint64_t get_tls_base(const linker *link)
{
    return uses_thread_pointer_as_tls_base(link) ? link->thread_pointer : link->tls_start;
}

static inline uint64_t get_thread_pointer_offset(const linker *link, const link_symbol *symbol)
{
    return symbol->precedence == SYMBOL_UNDEFINED
               ? 0
               : get_definition_address(link, symbol, 0) - link->thread_pointer;
}

static inline uint64_t get_tls_module_offset(const linker *link, const link_symbol *symbol)
{
    return get_definition_address(link, symbol, 0) - link->tls_start;
}

/* symtab.c: the symbol as the output's tables have it, without its name. */
elf_symbol make_output_symbol(const linker *link, const link_symbol *symbol);
