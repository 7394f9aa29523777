/* Converts the source's global, external and common symbols for an OMF object. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/expression.h"
#include "asm/nasm/format/omf.h"

/* ---- Externals and commons ---- */

/* One that is declared in a 32-bit segment counts from that segment, or from its group. */
static omf_reference get_implied_frame(const asm_state *as, const asm_section *enclosing)
{
    const omf_segment *segment = enclosing ? omf_get_segment(as, enclosing) : nullptr;
    if (!segment || !segment->is_32_bit)
        return (omf_reference){.kind = OMF_TARGET_FRAME};
    return segment->group ? (omf_reference){OMF_GROUP, segment->group}
                          : (omf_reference){OMF_SEGMENT, enclosing->table_index};
}

static void read_frame(asm_state *as, lode_string name, omf_reference *frame)
{
    const omf_state *state = as->format_state;
    const asm_section *segment = omf_find_segment(as, name);
    uint32_t group = map_get(&state->groups_by_name, name);
    if (segment || group)
        *frame = segment ? (omf_reference){OMF_SEGMENT, segment->table_index}
                         : (omf_reference){OMF_GROUP, group};
    else
        asm_error(as, AT_LINE, "'wrt' takes a segment or a group, and '%.*s' is neither",
                  STRING_ARGS(name));
}

/* distance = "near" | ["far"] [element-size] */
static void read_distance(asm_state *as, lode_string text, omf_external *external)
{
    if (word_is(text, "near")) {
        external->element_size = 0;
        return;
    }
    words_consume_prefix(&text, "far");
    int64_t size = 1;
    if (words_trim(text).size && !expression_evaluate_text(as, text, "common", &size))
        return;
    if (size < 1 || external->common_size % (uint64_t)size)
        asm_error(as, AT_LINE, "the element size %ld does not divide the size %u", size,
                  external->common_size);
    external->element_size = (uint32_t)size;
}

/* attributes = attribute {":" attribute}; attribute = "wrt" name | distance, if common */
static void add_external(asm_state *as, asm_symbol *symbol)
{
    omf_state *state = as->format_state;
    omf_section *details = omf_get_details(as, symbol->section);
    omf_external external = {symbol_get_output_name(as, symbol), (uint32_t)symbol->common_size, 1};
    details->frame = get_implied_frame(as, details->enclosing_segment);
    format_check_common_size(as, symbol, sizeof external.common_size);
    for (lode_string text = symbol->attributes; text.size;) {
        asm_tokens declaration = format_locate_symbol(as, symbol);
        lode_string attribute = words_trim(words_consume_until(&text, ':'));
        if (words_consume_prefix(&attribute, "wrt"))
            read_frame(as, words_trim(attribute), &details->frame);
        else if (external.common_size)
            read_distance(as, attribute, &external);
        else
            asm_error(as, declaration, "the only attribute of an OMF external is 'wrt'");
    }
    VECTOR_PUSH(&state->module.externals, external);
    symbol->output_id = (uint32_t)state->module.externals.count;
}

/* ---- Publics, and the entry point ---- */

static void add_public(asm_state *as, const asm_symbol *symbol)
{
    omf_state *state = as->format_state;
    omf_public entry = {symbol_get_output_name(as, symbol), (uint32_t)symbol->offset,
                        symbol->is_far ? symbol->far_segment : 0};
    if (symbol->attributes.size)
        asm_error(as, format_locate_symbol(as, symbol), "global symbols have no attributes in OMF");
    if (!x86_wraps_into(symbol->offset, sizeof entry.offset))
        asm_error(as, format_locate_symbol(as, symbol), "the value of '%s' does not fit in 32 bits",
                  symbol->name->text);
    omf_public_list *list = symbol->section ? &omf_get_segment(as, symbol->section)->publics
                                            : &state->module.absolute_publics;
    VECTOR_PUSH(list, entry);
}

static void set_entry_point(asm_state *as)
{
    omf_state *state = as->format_state;
    const asm_symbol *entry =
        atom_intern(&as->atoms, string_from(as->format->entry_symbol))->symbol;
    if (!entry || !entry->defined_in)
        return;
    if (!entry->section || entry->section->kind != SECTION_REAL) {
        asm_error(as, format_locate_symbol(as, entry),
                  "the entry point must be in a segment of this file");
        return;
    }
    state->module.entry_segment = entry->section->table_index;
    state->module.entry_offset = (uint32_t)entry->offset;
}

void omf_add_symbols(asm_state *as)
{
    VECTOR_EACH (item, &as->symbols.defined) {
        asm_symbol *symbol = *item;
        if (!format_can_list(as, symbol))
            continue;
        if (section_is_external(symbol->section))
            add_external(as, symbol);
        else if (symbol_is_global(symbol))
            add_public(as, symbol);
    }
    set_entry_point(as);
}
