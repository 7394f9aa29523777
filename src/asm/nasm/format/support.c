#include "asm/nasm/format/support.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/lexer.h"
#include "asm/nasm/literal.h"

/* ---- Attributes and names ---- */

static lode_string consume_until_space(lode_string *text, char stop)
{
    size_t size = 0;
    for (size_t depth = 0; size < text->size; size++) {
        char character = text->data[size];
        if (depth == 0 && (lexer_is_space(character) || character == stop))
            break;
        depth += character == '(';
        depth -= character == ')' && depth > 0;
    }
    lode_string taken = string_slice(*text, 0, size);
    *text = words_trim(string_skip(*text, size));
    return taken;
}

bool format_consume_attribute(lode_string *text, format_attribute *attribute)
{
    *text = words_trim(*text);
    if (!text->size)
        return false;
    *attribute = (format_attribute){.name = consume_until_space(text, '=')};
    if (string_starts_with(*text, STRING("="))) {
        *text = words_trim(string_skip(*text, 1));
        attribute->value = consume_until_space(text, ' ');
    }
    return true;
}

bool format_read_alignment(asm_state *as, lode_string text, uint64_t *alignment)
{
    int64_t number;
    if (literal_read_integer(text, &number) != INTEGER_OK ||
        __builtin_popcountll((uint64_t)number) > 1)
        return asm_error(as, AT_LINE, "an alignment must be a power of two, not '%.*s'",
                         STRING_ARGS(text));
    *alignment = (uint64_t)number;
    return true;
}

void format_define_special(asm_state *as, const char *name, uint32_t type)
{
    asm_section *section = section_create(as, SECTION_SPECIAL, string_from(name));
    section->type = type;
    symbol_define_special(as, section->name, section);
}

void format_add_sections(asm_state *as, object_file *object)
{
    VECTOR_EACH (entry, &as->sections) {
        asm_section *section = *entry;
        object_section *output = object_add_section(object, section->name);
        output->type = section->type;
        output->flags = section->flags;
        output->alignment = section->alignment;
        output->entry_size = section->entry_size;
        output->has_contents = section->has_contents;
        output->reserved_size = (uint64_t)section->size;
        output->contents = section->contents;
        section->contents = (lode_buffer){};
        section->output = output;
    }
}

object_symbol format_convert_symbol(asm_state *as, const asm_symbol *symbol)
{
    const asm_section *section = symbol->section;
    object_symbol converted = {
        .name = symbol_get_output_name(as, symbol),
        .binding = symbol_is_global(symbol) ? OBJECT_GLOBAL : OBJECT_LOCAL,
    };
    if (symbol->kind == SYMBOL_COMMON) {
        converted.section = OBJECT_COMMON;
        converted.size = (uint64_t)symbol->common_size;
    } else if (!section || section->kind == SECTION_REAL) {
        converted.section = section ? section->output->id : OBJECT_ABSOLUTE;
        converted.value = (uint64_t)symbol->offset;
    }
    return converted;
}

bool format_can_list(asm_state *as, const asm_symbol *symbol)
{
    const asm_section *section = symbol->section;
    if (!section || section->kind == SECTION_REAL || section->symbol == symbol)
        return true;
    if (symbol_is_global(symbol))
        asm_error(as, format_locate_symbol(as, symbol),
                  "'%s' cannot be global: it stands for '%s', which this file does not define",
                  symbol->name->text, section->name.data);
    return false;
}

void format_check_common_size(asm_state *as, const asm_symbol *symbol, size_t field_size)
{
    if (field_size < sizeof(uint64_t) && (uint64_t)symbol->common_size > UINT32_MAX)
        asm_error(as, format_locate_symbol(as, symbol),
                  "the size %lu of '%s' does not fit in the 32 bits that '%s' has for it",
                  symbol->common_size, symbol->name->text, as->format->name);
}

/* ---- Relocations ---- */

object_relocation format_convert_relocation(object_file *object, const asm_relocation *relocation,
                                            uint16_t type)
{
    const asm_section *target = relocation->target.section;
    object_relocation converted = {
        .offset = (uint64_t)relocation->offset,
        .addend = format_get_addend(relocation),
        .type = type,
        .size = relocation->size,
        .is_relative = relocation->kind == X86_FIELD_RELATIVE,
    };
    if (section_is_external(target))
        converted.symbol = target->symbol->output_id;
    else if (target && target->output)
        converted.symbol = object_get_section_symbol(object, target->output);
    return converted;
}

void format_use_symbol(object_relocation *relocation, const asm_symbol *symbol)
{
    relocation->symbol = symbol->output_id;
    relocation->addend = (int64_t)((uint64_t)relocation->addend - (uint64_t)symbol->offset);
}

void format_fill_field(lode_buffer *contents, const asm_relocation *relocation, int64_t value)
{
    object_store_field(contents, (uint64_t)relocation->offset, relocation->size, value);
}

void format_narrow_address(asm_state *as, asm_relocation *relocation)
{
    if (as->format->bits > 32 || relocation->size != 8 || relocation->kind != X86_FIELD_WRAPPING)
        return;
    asm_warn(as, WARNING_ZEXT_RELOC, format_locate_relocation(as, relocation),
             "addresses have 32 bits in this format, so the upper half is zero");
    relocation->size = 4;
}

bool format_check_target(asm_state *as, const asm_relocation *relocation)
{
    const asm_section *target = relocation->target.section;
    return !target || target->kind != SECTION_SPECIAL ||
           asm_error(as, format_locate_relocation(as, relocation), "'%s' can only follow 'wrt'",
                     target->name.data);
}

static void report_overflow(asm_state *as, const asm_relocation *relocation, warning_class class,
                            const char *value_name, int64_t value, unsigned size, bool is_signed)
{
    bool is_negative = value < 0 && relocation->kind == X86_FIELD_RELATIVE;
    asm_warn(as, class, format_locate_relocation(as, relocation),
             "the %s %s0x%lx does not fit in %u %sbits", value_name, is_negative ? "-" : "",
             is_negative ? -(uint64_t)value : (uint64_t)value, 8 * size,
             is_signed ? "signed " : "");
}

void format_check_range(asm_state *as, const asm_relocation *relocation, int64_t value,
                        bool is_modulo_32_bits)
{
    bool is_relative = relocation->kind == X86_FIELD_RELATIVE;
    const char *value_name = is_relative ? "distance" : "address";
    unsigned size = relocation->size;
    unsigned effective_size = relocation->effective_size > size ? relocation->effective_size : size;
    if (is_relative && size == 1 && value != (int8_t)value) {
        asm_error(as, format_locate_relocation(as, relocation),
                  "this goes %ld bytes, and a byte reaches from -128 to 127", value);
    } else if (x86_is_changed_by_extension(value, size, effective_size)) {
        report_overflow(as, relocation, WARNING_VALUE_CHANGED, value_name, value, size, true);
    } else if (!x86_wraps_into(value, effective_size)) {
        bool is_idiom = effective_size < 4 || is_modulo_32_bits;
        report_overflow(as, relocation, is_idiom ? WARNING_NUMBER_OVERFLOW : WARNING_VALUE_CHANGED,
                        value_name, value, effective_size, false);
    }
}

void format_check_addend(asm_state *as, const asm_relocation *relocation, int64_t addend,
                         uint8_t size)
{
    bool is_signed = size == 4 && relocation->effective_size > size;
    if (is_signed ? addend != (int32_t)addend : !x86_wraps_into(addend, size))
        report_overflow(as, relocation, size < 4 ? WARNING_NUMBER_OVERFLOW : WARNING_VALUE_CHANGED,
                        "addend", addend, size, is_signed);
}

void format_store_addend(asm_state *as, asm_section *section, const asm_relocation *relocation,
                         int64_t addend)
{
    format_check_addend(as, relocation, addend, relocation->size);
    format_fill_field(&section->output->contents, relocation, addend);
}

void format_reject_relocation(asm_state *as, const asm_relocation *relocation)
{
    const asm_section *wrt = relocation->target.wrt;
    asm_error(as, format_locate_relocation(as, relocation),
              "'%s' has no relocation for a %s %u-bit field%s%s", as->format->name,
              relocation->kind == X86_FIELD_RELATIVE ? "relative" : "plain", 8U * relocation->size,
              wrt ? " with wrt " : "", wrt ? wrt->name.data : "");
}

/* ---- Messages ---- */

asm_tokens format_locate_relocation(asm_state *as, const asm_relocation *relocation)
{
    statement_resume(as, relocation->statement);
    const asm_section *named =
        relocation->target.wrt ? relocation->target.wrt : relocation->target.section;
    constexpr ptrdiff_t MAX_SEARCHED_TOKEN_COUNT = 256; /* a line can have any number of fields */
    for (const asm_token *token = as->current.tokens;
         named && (*token)->kind != TOKEN_END &&
         token - as->current.tokens < MAX_SEARCHED_TOKEN_COUNT;
         token++) {
        if ((*token)->symbol && (*token)->symbol->section == named)
            return AT_TOKEN(token);
    }
    return AT_LINE;
}

asm_tokens format_locate_symbol(asm_state *as, const asm_symbol *symbol)
{
    if (symbol->declaration)
        statement_resume(as, symbol->declaration);
    else
        as->current.location = symbol->origin;
    as->current.tokens = nullptr;
    return AT_TOKEN(&symbol->name);
}

void format_locate_file(asm_state *as)
{
    statement_forget(as);
    as->current.modes.warnings = as->initial_modes.warnings;
}

void format_report_writer_error(asm_state *as, const char *error)
{
    format_locate_file(as);
    if (error)
        asm_error(as, AT_LINE, "%s", error);
}
