/* The directives that store numbers, strings and files. */
#include "asm/core/digits.h"
#include "asm/core/float.h"
#include "asm/gas/directives.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "format/dwarf.h"

#include <endian.h>

static lode_buffer *begin_data(gas_state *gas)
{
    gas->section->parent->ends_with_data = true;
    return &gas->section->output->contents;
}

/* ---- Integers ---- */

static inline void append_integer(lode_buffer *out, uint64_t value, size_t size)
{
    uint64_t bytes = htole64(value);
    VECTOR_RESERVE(out, sizeof bytes);
    memcpy(out->items + out->count, &bytes, sizeof bytes);
    out->count += size;
}

static bool parse_integer(gas_state *gas, lode_buffer *out, uint8_t size)
{
    const char *start = gas->cursor;
    object_value value;
    gas->specifier = SPECIFIER_NONE;
    if (!gas_parse_expression(gas, &value))
        return false;
    if (!object_is_constant(value) || gas->specifier) {
        object_append_fixup(gas->section->output,
                            (object_fixup){value, .source = gas_locate(gas, start), .size = size,
                                           .specifier = gas->specifier});
        return true;
    }
    if (UNLIKELY(!x86_wraps_into(value.addend, size)))
        gas_warn(gas, start, "%#lx does not fit in %u bits, and is truncated", value.addend,
                 8U * size);
    append_integer(out, (uint64_t)value.addend, size);
    return true;
}

/* integers = [expression {"," expression}] */
bool gas_run_integers(gas_state *gas, int size)
{
    lode_buffer *out = begin_data(gas);
    if (gas_is_at_end(gas))
        return true;
    gas->accepts_specifier = true;
    bool is_valid;
    do {
        gas_peek(gas);
        is_valid = parse_integer(gas, out, size ? (uint8_t)size : gas->target.word_size);
    } while (is_valid && gas_consume(gas, ','));
    gas->accepts_specifier = false;
    return is_valid;
}

/* A literal on its own can have 128 bits. Any other expression has 64, and is sign-extended. */
static bool parse_wide_constant(gas_state *gas, gas_wide_integer *value)
{
    bool is_negative = gas_peek(gas) == '-';
    const char *digits = gas_skip_class(gas->cursor + is_negative, CHARACTER_SPACE);
    char next = *gas_skip_class(gas_skip_class(digits, CHARACTER_NAME), CHARACTER_SPACE);
    if (gas_has_class(*digits, CHARACTER_DIGIT) && !gas_has_class(next, CHARACTER_OPERATOR)) {
        gas->cursor = digits;
        bool is_valid = gas_parse_wide_integer(gas, value);
        *value = is_negative ? -*value : *value;
        return is_valid;
    }
    int64_t number;
    bool is_valid = gas_parse_constant(gas, &number);
    *value = (gas_wide_integer)number;
    return is_valid;
}

static void append_wide_integer(lode_buffer *out, gas_wide_integer value, size_t size)
{
    append_integer(out, (uint64_t)value, min_u64(size, 8));
    if (size > 8)
        append_integer(out, (uint64_t)(value >> 64), size - 8);
}

bool gas_run_wide_integers(gas_state *gas, int size)
{
    lode_buffer *out = begin_data(gas);
    for (bool has_more = !gas_is_at_end(gas); has_more; has_more = gas_consume(gas, ',')) {
        gas_wide_integer value;
        if (!parse_wide_constant(gas, &value))
            return false;
        append_wide_integer(out, value, (size_t)size);
    }
    return true;
}

bool gas_run_leb128(gas_state *gas, int kind)
{
    lode_buffer *out = begin_data(gas);
    for (bool has_more = !gas_is_at_end(gas); has_more; has_more = gas_consume(gas, ',')) {
        const char *start = gas->cursor;
        object_value value;
        if (!gas_parse_expression(gas, &value))
            return false;
        if (!object_is_constant(value))
            object_append_fragment(gas->section->output,
                                   (object_fragment){value, .source = gas_locate(gas, start),
                                                     .kind = (object_fragment_kind)kind});
        else if (kind == FRAGMENT_KIND_ULEB128)
            dwarf_append_unsigned(out, (uint64_t)value.addend);
        else
            dwarf_append_signed(out, value.addend);
    }
    return true;
}

/* ---- Floating-point numbers ---- */

static bool consume_special_float(gas_state *gas, float_special *special)
{
    *special = FLOAT_INFINITY;
    if (gas_consume_keyword(gas, "inf") || gas_consume_keyword(gas, "infinity"))
        return true;
    *special = FLOAT_QUIET_NAN;
    if (gas_consume_keyword(gas, "nan") || gas_consume_keyword(gas, "qnan"))
        return true;
    *special = FLOAT_SIGNALLING_NAN;
    return gas_consume_keyword(gas, "snan");
}

static lode_string consume_decimal_float(gas_state *gas)
{
    const char *start = gas->cursor;
    const char *end = gas_skip_class(start, CHARACTER_DIGIT);
    end = gas_skip_class(end + (*end == '.'), CHARACTER_DIGIT);
    if (end > start && fold_case(*end) == 'e')
        end = gas_skip_class(end + 1 + (end[1] == '-' || end[1] == '+'), CHARACTER_DIGIT);
    gas->cursor = end;
    return (lode_string){start, (size_t)(end - start)};
}

/* float = ["0" letter] ["+" | "-"] (decimal | "inf" | "nan" | "qnan" | "snan") */
static bool parse_float(gas_state *gas, float_format format, float_bits *bits)
{
    if (gas_peek(gas) == '0' && gas->cursor[1] && strchr("fFdDeErRhHbB", gas->cursor[1]))
        gas->cursor += 2;
    bool is_negative = gas_consume(gas, '-');
    if (!is_negative)
        gas_consume(gas, '+');
    float_special special;
    if (consume_special_float(gas, &special)) {
        *bits = float_special_bits(special, is_negative, format);
        return true;
    }
    gas_peek(gas);
    lode_string text = consume_decimal_float(gas);
    if (!text.size)
        return gas_expected(gas, "a decimal floating-point number");
    float_status status = float_read(arena_join(&gas->arena, STRING("0"), text), is_negative,
                                     format, (float_mode){}, bits);
    if (status == FLOAT_UNDERFLOW)
        gas_warn(gas, text.data, "this number is too small for its format, and becomes 0");
    return status <= FLOAT_UNDERFLOW ||
           gas_error_in(gas, text,
                        status == FLOAT_OVERFLOW ? "this number is too large for its format"
                                                 : "this is not a valid floating-point number");
}

bool gas_run_floats(gas_state *gas, int format)
{
    static const uint8_t sizes[] = {
        [FLOAT_16] = 2, [FLOAT_BRAIN_16] = 2, [FLOAT_32] = 4, [FLOAT_64] = 8, [FLOAT_80] = 10};
    lode_buffer *out = begin_data(gas);
    for (bool has_more = !gas_is_at_end(gas); has_more; has_more = gas_consume(gas, ',')) {
        float_bits bits = 0;
        if (!parse_float(gas, (float_format)format, &bits))
            return false;
        append_wide_integer(out, bits, sizes[format]);
    }
    return true;
}

/* ---- Strings ---- */

/* Adjacent strings are joined. */
static bool append_joined_strings(gas_state *gas, lode_buffer *out)
{
    do {
        if (!gas_append_string(gas, out))
            return false;
    } while (gas_peek(gas) == '"');
    return true;
}

/* `unit_size` is that of a character, or 0 for bytes without a terminator. */
bool gas_run_strings(gas_state *gas, int unit_size)
{
    lode_buffer *out = begin_data(gas);
    for (bool has_more = !gas_is_at_end(gas); has_more;
         has_more = gas_consume(gas, ',') && !gas_is_at_end(gas)) {
        gas->scratch.count = 0;
        if (!append_joined_strings(gas, unit_size > 1 ? &gas->scratch : out))
            return false;
        VECTOR_EACH (character, &gas->scratch)
            append_integer(out, (uint8_t)*character, (size_t)unit_size);
        append_integer(out, 0, (size_t)unit_size);
    }
    return true;
}

static bool decode_base64(lode_buffer *out, lode_string text)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (text.size % 4)
        return false;
    for (int count = 0; count < 2 && string_ends_with(text, STRING("=")); count++)
        text.size--;
    uint32_t bits = 0;
    unsigned bit_count = 0;
    for (size_t index = 0; index < text.size; index++) {
        const char *digit = memchr(alphabet, text.data[index], sizeof alphabet - 1);
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            VECTOR_PUSH(out, (char)(bits >> bit_count));
        }
    }
    return true;
}

bool gas_run_base64(gas_state *gas, int)
{
    lode_buffer *out = begin_data(gas);
    do {
        gas_peek(gas);
        const char *start = gas->cursor;
        gas->scratch.count = 0;
        if (!gas_append_string(gas, &gas->scratch))
            return false;
        if (!decode_base64(out, buffer_string(&gas->scratch)))
            return gas_error(gas, start, "this string is not valid base64");
    } while (gas_consume(gas, ','));
    return true;
}

/* ---- Files ---- */

/* incbin = ".incbin" string ["," offset ["," size]] */
bool gas_run_incbin(gas_state *gas, int)
{
    lode_string name;
    if (!gas_parse_string(gas, &name))
        return false;
    const asm_source *source = gas_open_source(gas, name.data, true);
    if (!source)
        return false;
    lode_string bytes = source->file.contents;
    int64_t offset = 0;
    int64_t size = 0;
    if (gas_consume(gas, ',') && !gas_parse_bounded(gas, "offset", 0, (int64_t)bytes.size, &offset))
        return false;
    bytes = string_skip(bytes, (size_t)offset);
    if (gas_consume(gas, ',') && !gas_parse_bounded(gas, "size", 0, (int64_t)bytes.size, &size))
        return false;
    buffer_append(begin_data(gas), bytes.data, size ? (size_t)size : bytes.size);
    return true;
}
