/* Converts the source's symbols, with their attributes, for a Mach-O object. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/macho.h"

static void add_nearest_symbols(asm_state *as, const asm_symbol *symbol)
{
    macho_state *state = as->format_state;
    asm_section *section = symbol->section;
    nearest_symbol_add(as->arena, section ? &section->nearest_symbols : &state->constants, symbol);
    if (section && as->has_subsections && symbol->kind != SYMBOL_LOCAL)
        nearest_symbol_add(as->arena, &macho_details(section)->divisions, symbol);
}

static void read_attributes(asm_state *as, const asm_symbol *symbol, object_symbol *entry)
{
    lode_string text = symbol->attributes;
    if (!word_is(words_consume(&text), "private_extern"))
        asm_error(as, format_locate_symbol(as, symbol),
                  "Mach-O's only attribute for symbols is 'private_extern', not '%s'",
                  symbol->attributes.data);
    else if (!symbol_is_global(symbol) || section_is_external(symbol->section))
        asm_error(as, format_locate_symbol(as, symbol),
                  "only a global that this file defines can be 'private_extern'");
    entry->visibility = OBJECT_HIDDEN;
}

void macho_add_symbols(asm_state *as, object_file *object)
{
    VECTOR_EACH (item, &as->symbols.defined) {
        asm_symbol *symbol = *item;
        if (!format_can_list(as, symbol))
            continue;
        object_symbol entry = format_convert_symbol(as, symbol);
        if (symbol->attributes.size)
            read_attributes(as, symbol, &entry);
        if (section_is_external(symbol->section))
            format_check_common_size(as, symbol, macho_word_size(as->format_state));
        else
            add_nearest_symbols(as, symbol);
        symbol->output_id = object_add_symbol(object, entry);
    }
}
