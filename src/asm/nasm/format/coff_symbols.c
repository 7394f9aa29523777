/* Converts the source's symbols for a COFF object, in the order of their definitions. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/coff.h"
#include "asm/nasm/layout/fragment.h"

constexpr uint64_t FEATURE_SAFE_HANDLERS = 1;

/* The first symbol of a COMDAT section is its signature, so that is added unless it is next. */
static void add_comdat_symbol(object_file *object, const asm_section *section,
                              lode_string next_name)
{
    coff_section *details = coff_details(section);
    if (!details->selection || details->leader || details->has_comdat_symbol)
        return;
    details->has_comdat_symbol = true;
    if (!string_equal(next_name, details->comdat))
        object_add_symbol(object, (object_symbol){.name = details->comdat,
                                                  .section = section->output->id,
                                                  .binding = OBJECT_GLOBAL});
}

static void add_symbol(asm_state *as, object_file *object, asm_symbol *symbol)
{
    object_symbol entry = format_convert_symbol(as, symbol);
    if (word_is(symbol->attributes, "function"))
        entry.type = OBJECT_FUNCTION;
    else if (symbol->attributes.size)
        asm_error(as, format_locate_symbol(as, symbol),
                  "the only attribute of a COFF symbol is 'function'");
    if (symbol->kind == SYMBOL_COMMON)
        format_check_common_size(as, symbol, sizeof(uint32_t));
    if (object_is_in_section(&entry))
        add_comdat_symbol(object, symbol->section, entry.name);
    symbol->output_id = object_add_symbol(object, entry);
}

/* This symbol declares that .sxdata lists all the exception handlers. */
static void add_feature_symbol(object_file *object)
{
    object_symbol features = {STRING("@feat.00"), FEATURE_SAFE_HANDLERS,
                              .section = OBJECT_ABSOLUTE};
    VECTOR_EACH (symbol, &object->symbols) {
        if (string_equal(symbol->name, features.name))
            return;
    }
    object_add_symbol(object, features);
}

static void list_handlers(asm_state *as, object_file *object)
{
    const coff_state *state = as->format_state;
    lode_map ids = {};
    coff_number_symbols(object);
    for (object_symbol_id id = (object_symbol_id)object->symbols.count; id > 0; id--)
        map_insert(&ids, object_get_symbol(object, id)->name)->id = id;
    VECTOR_EACH (handler, &state->handlers) {
        object_symbol_id id = map_get(&ids, handler->name);
        if (!id) {
            statement_resume(as, handler->statement);
            asm_error(as, AT_LINE, "the handler '%s' is not in the symbol table",
                      handler->name.data);
            asm_note(as, "define it, or declare it with 'required'");
            continue;
        }
        object_symbol *symbol = object_get_symbol(object, id);
        symbol->type = OBJECT_FUNCTION;
        buffer_append_little_endian(&section_find(as, STRING(".sxdata"))->output->contents,
                                    symbol->table_index, 4);
    }
    map_free(&ids);
}

void coff_add_symbols(asm_state *as, object_file *object)
{
    const coff_state *state = as->format_state;
    VECTOR_EACH (symbol, &as->symbols.defined) {
        if (format_can_list(as, *symbol))
            add_symbol(as, object, *symbol);
    }
    if (as->format == &win32_format)
        add_feature_symbol(object);
    VECTOR_EACH (section, &as->sections)
        add_comdat_symbol(object, *section, STRING(""));
    if (state->handlers.count)
        list_handlers(as, object);
}
