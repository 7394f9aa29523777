/* What the formats have in common: reading attributes, filling fields and placing messages. */
#pragma once

#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/format/format.h"

/* ---- Attributes and names ---- */

/* One of "name" or "name=value" from a section's attributes. */
typedef struct {
    lode_string name;
    lode_string value; /* nullptr data if there is no '=' */
} format_attribute;

/* False when there are no more. A value in parentheses may contain spaces. */
bool format_consume_attribute(lode_string *text, format_attribute *attribute);

/* A number that is a power of two, or 0. False after an error. */
bool format_read_alignment(asm_state *as, lode_string text, uint64_t *alignment);

/* Defines a name such as "..plt", to be used after `wrt`. */
void format_define_special(asm_state *as, const char *name, uint32_t type);

/* Adds asm_state.sections to `object`, and moves their contents there. */
void format_add_sections(asm_state *as, object_file *object);

/* The name, binding, section and value of `symbol`, without the format's attributes. */
object_symbol format_convert_symbol(asm_state *as, const asm_symbol *symbol);

/* False for an `equ` of an external address, which no symbol table can represent. */
bool format_can_list(asm_state *as, const asm_symbol *symbol);

/* Reports a common symbol whose size does not fit in a field of `field_size` bytes. */
void format_check_common_size(asm_state *as, const asm_symbol *symbol, size_t field_size);

/* ---- Relocations ---- */

/* The target's offset; for a relative field, as if it counted from its own first byte. */
static inline int64_t format_get_addend(const asm_relocation *relocation)
{
    int64_t distance = relocation->kind == X86_FIELD_RELATIVE ? relocation->distance : 0;
    return (int64_t)((uint64_t)relocation->target.offset - (uint64_t)distance);
}

/* The relocation for the same field, against the target's external symbol or else its section. */
object_relocation format_convert_relocation(object_file *object, const asm_relocation *relocation,
                                            uint16_t type);

/* Changes `relocation` to refer to the same address by `symbol`. */
void format_use_symbol(object_relocation *relocation, const asm_symbol *symbol);

/* Writes the low bytes of `value` into the field of `relocation`. */
void format_fill_field(lode_buffer *contents, const asm_relocation *relocation, int64_t value);

/* In a 32-bit format, "dq label" gets a relocation for its lower half, and a warning. */
void format_narrow_address(asm_state *as, asm_relocation *relocation);

/* Rejects a name such as "..plt" as the target itself. */
bool format_check_target(asm_state *as, const asm_relocation *relocation);

/* Reports a final `value` that the field cannot represent. Losing bits above an 8- or 16-bit field
 * is a warning. Above a 32-bit field it is an error, unless `is_modulo_32_bits`. */
void format_check_range(asm_state *as, const asm_relocation *relocation, int64_t value,
                        bool is_modulo_32_bits);

/* Reports an `addend` that does not fit in the `size` bytes that the format stores it in. */
void format_check_addend(asm_state *as, const asm_relocation *relocation, int64_t addend,
                         uint8_t size);

/* Checks the addend, and stores it in a field that needs no relocation. */
void format_store_addend(asm_state *as, asm_section *section, const asm_relocation *relocation,
                         int64_t addend);

/* Reports that the format has no relocation for such a field. */
void format_reject_relocation(asm_state *as, const asm_relocation *relocation);

/* ---- Messages ---- */

/* Makes the relocation's statement the location of the next message, and returns the offending
 * token. */
asm_tokens format_locate_relocation(asm_state *as, const asm_relocation *relocation);
asm_tokens format_locate_symbol(asm_state *as, const asm_symbol *symbol);
void format_locate_file(asm_state *as);

/* Reports the result of a writer in object/, unless that is nullptr. */
void format_report_writer_error(asm_state *as, const char *error);
