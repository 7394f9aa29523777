/* Chooses the COFF relocation for each field. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/coff.h"

typedef struct {
    bool is_relative;
    bool counts_from_image;
    uint8_t size;
    uint8_t type;
} relocation_rule;

static const relocation_rule i386_rules[] = {
    {true, false, 4, COFF_I386_RELATIVE},
    {false, false, 4, COFF_I386_ADDRESS},
    {0},
};

static const relocation_rule x86_64_rules[] = {
    {true, false, 4, COFF_AMD64_RELATIVE},
    {false, false, 8, COFF_AMD64_ADDRESS_64},
    {false, false, 4, COFF_AMD64_ADDRESS_32},
    {false, true, 4, COFF_AMD64_FROM_IMAGE},
    {0},
};

/* Addresses in these sections are implicitly relative to the image base. */
static bool is_for_unwinding(const asm_section *section)
{
    lode_string name = coff_details(section)->name;
    return string_equal(name, STRING(".pdata")) || string_equal(name, STRING(".xdata"));
}

static const relocation_rule *find_rule(asm_state *as, const asm_section *section,
                                        asm_relocation *relocation)
{
    const coff_state *state = as->format_state;
    bool is_relative = relocation->kind == X86_FIELD_RELATIVE;
    bool counts_from_image = state->target.is_64 && !is_relative &&
                             (relocation->target.wrt || is_for_unwinding(section));
    format_narrow_address(as, relocation);
    for (const relocation_rule *rule = state->target.is_64 ? x86_64_rules : i386_rules; rule->size;
         rule++) {
        if (rule->is_relative == is_relative && rule->counts_from_image == counts_from_image &&
            rule->size == relocation->size)
            return rule;
    }
    format_reject_relocation(as, relocation);
    if (counts_from_image && !relocation->target.wrt)
        asm_note(as, "an address in %s is always 'wrt ..imagebase', which has 32 bits",
                 coff_details(section)->name.data);
    return nullptr;
}

/* ---- wrt ..symtab ---- */

typedef struct {
    uint64_t section;
    uint64_t value;
} address_key;

/* Of the symbols at one address, the first function is chosen, or else the first symbol. */
static void index_symbols(asm_state *as, object_file *object, lode_map *ids)
{
    coff_number_symbols(object);
    for (object_symbol_id id = 1; id <= object->symbols.count; id++) {
        const object_symbol *symbol = object_get_symbol(object, id);
        address_key key = {symbol->section, symbol->value};
        if (symbol->type == OBJECT_SECTION)
            continue;
        uint32_t *known =
            &map_insert(ids, arena_string(as->arena, (lode_string){(char *)&key, sizeof key}))->id;
        if (!*known || (symbol->type == OBJECT_FUNCTION &&
                        object_get_symbol(object, *known)->type != OBJECT_FUNCTION))
            *known = id;
    }
}

static void store_symbol_index(asm_state *as, object_file *object, asm_section *section,
                               const asm_relocation *relocation)
{
    coff_state *state = as->format_state;
    const asm_address *target = &relocation->target;
    if (!state->symbols_by_address.count)
        index_symbols(as, object, &state->symbols_by_address);
    object_symbol_id id = 0;
    if (section_is_external(target->section)) {
        id = target->offset ? 0 : target->section->symbol->output_id;
    } else if (!target->section || target->section->output) {
        address_key key = {target->section ? target->section->output->id : OBJECT_ABSOLUTE,
                           (uint64_t)target->offset};
        id = map_get(&state->symbols_by_address, (lode_string){(char *)&key, sizeof key});
    }
    if (!id || relocation->kind == X86_FIELD_RELATIVE) {
        asm_error(as, format_locate_relocation(as, relocation),
                  "'wrt ..symtab' needs a symbol, with nothing added to it");
        return;
    }
    uint32_t index = object_get_symbol(object, id)->table_index;
    format_check_range(as, relocation, index, false);
    format_fill_field(&section->output->contents, relocation, index);
}

/* ---- Each field ---- */

static void add_relocation(asm_state *as, object_file *object, asm_section *section,
                           asm_relocation *relocation)
{
    const coff_state *state = as->format_state;
    if (relocation->target.wrt && relocation->target.wrt->type == COFF_WRT_SYMTAB) {
        store_symbol_index(as, object, section, relocation);
        return;
    }
    const relocation_rule *rule = find_rule(as, section, relocation);
    if (!rule || !format_check_target(as, relocation))
        return;
    if (!relocation->target.section && as->format == &win32_format)
        asm_error(as, format_locate_relocation(as, relocation),
                  "'win32' cannot express the distance to an absolute address");
    object_relocation converted = format_convert_relocation(object, relocation, rule->type);
    format_check_addend(as, relocation, coff_get_implicit_addend(object, state->target, &converted),
                        relocation->size);
    VECTOR_PUSH(&section->output->relocations, converted);
}

void coff_add_relocations(asm_state *as, object_file *object, asm_section *section)
{
    VECTOR_EACH (relocation, &section->relocations)
        add_relocation(as, object, section, relocation);
}
