/* A constant is first read into 113 or more bits, plus a mark for whatever was cut off. That is
 * enough to round it once, and so correctly, to any narrower format. */
#include "asm/core/float.h"

#include "asm/core/digits.h"
#include "base/buffer.h"

#include <fenv.h>

/* The C library has this for every compiler, but declares it only for gcc. */
#ifdef __clang__
__float128 strtof128(const char *text, char **end);
#endif

typedef struct {
    uint8_t size;
    uint8_t exponent_bits;
    uint8_t fraction_bits;
    bool shows_leading_bit;
} float_layout;

static const float_layout layouts[] = {
    [FLOAT_8] = {1, 4, 3, false},        [FLOAT_16] = {2, 5, 10, false},
    [FLOAT_BRAIN_16] = {2, 8, 7, false}, [FLOAT_32] = {4, 8, 23, false},
    [FLOAT_64] = {8, 11, 52, false},     [FLOAT_80] = {10, 15, 63, true},
    [FLOAT_128] = {16, 15, 112, false},
};

/* significand * 2^exponent, and a little more if it is inexact. */
typedef struct {
    float_bits significand;
    int64_t exponent;
    bool is_inexact;
} float_magnitude;

enum {
    MAX_EXPONENT = 100000,
    DECIMAL_DIGITS = 18,
};

bool float_format_of_size(size_t size, float_format *format)
{
    for (*format = FLOAT_8; *format <= FLOAT_128; (*format)++) {
        if (layouts[*format].size == size)
            return true;
    }
    return false;
}

static float_bits get_bit_mask(int64_t bit_index)
{
    return (float_bits)1 << bit_index;
}

static int64_t get_exponent_bias(const float_layout *layout)
{
    return (1 << (layout->exponent_bits - 1)) - 1;
}

/* The significand includes its leading bit. */
static float_bits pack_float(const float_layout *layout, bool is_negative, int64_t biased_exponent,
                             float_bits significand)
{
    int stored_bits = layout->fraction_bits + layout->shows_leading_bit;
    return (float_bits)is_negative << (8 * layout->size - 1) |
           (float_bits)biased_exponent << stored_bits |
           (significand & (get_bit_mask(stored_bits) - 1));
}

float_bits float_special_bits(float_special special, bool is_negative, float_format format)
{
    const float_layout *layout = &layouts[format];
    float_bits significand = get_bit_mask(layout->fraction_bits);
    if (special == FLOAT_QUIET_NAN)
        significand |= significand >> 1;
    if (special == FLOAT_SIGNALLING_NAN)
        significand |= 1;
    return pack_float(layout, is_negative, 2 * get_exponent_bias(layout) + 1, significand);
}

/* ---- Reading ---- */

static bool read_binary_exponent(lode_string text, int64_t *exponent)
{
    bool has_sign = text.size && (*text.data == '+' || *text.data == '-');
    *exponent = 0;
    for (size_t index = has_sign; index < text.size; index++) {
        unsigned digit = get_digit_value(text.data[index]);
        if (digit >= 10 && text.data[index] != '_')
            return false;
        if (digit < 10 && *exponent < MAX_EXPONENT)
            *exponent = 10 * *exponent + digit;
    }
    if (has_sign && *text.data == '-')
        *exponent = -*exponent;
    return true;
}

static bool read_power_of_two_radix(lode_string text, unsigned radix, float_magnitude *magnitude)
{
    int digit_bits = __builtin_ctz(radix);
    bool has_point = false;
    *magnitude = (float_magnitude){};
    for (; text.size && fold_case(*text.data) != 'p'; text = string_skip(text, 1)) {
        unsigned digit = get_digit_value(*text.data);
        if (*text.data == '.' && !has_point) {
            has_point = true;
        } else if (digit >= radix) {
            if (*text.data != '_')
                return false;
        } else if (magnitude->significand < get_bit_mask(120)) {
            magnitude->significand = magnitude->significand << digit_bits | digit;
            magnitude->exponent -= has_point ? digit_bits : 0;
        } else {
            magnitude->is_inexact |= digit != 0;
            magnitude->exponent += has_point ? 0 : digit_bits;
        }
    }
    int64_t exponent = 0;
    bool is_valid = !text.size || read_binary_exponent(string_skip(text, 1), &exponent);
    magnitude->exponent += exponent;
    return is_valid;
}

static bool convert_decimal(const char *text, int direction, float_bits *bits)
{
    char *end;
    fesetround(direction);
    __float128 value = strtof128(text, &end);
    fesetround(FE_TONEAREST);
    memcpy(bits, &value, sizeof *bits);
    /* An exponent may lack its digits. */
    return !end[strspn(end, "eE+-")];
}

/* Rounding down and up tells whether the value is exact. Rounding to nearest tells on which side
 * of the midpoint it lies, which 128-bit results need. */
static bool read_decimal(lode_string text, float_magnitude *magnitude)
{
    lode_buffer digits = {};
    for (size_t index = 0; index < text.size; index++) {
        if (text.data[index] != '_')
            VECTOR_PUSH(&digits, text.data[index]);
    }
    VECTOR_PUSH(&digits, '\0');
    float_bits down;
    float_bits up;
    float_bits nearest;
    bool is_valid = convert_decimal(digits.items, FE_TOWARDZERO, &down) &&
                    convert_decimal(digits.items, FE_UPWARD, &up) &&
                    convert_decimal(digits.items, FE_TONEAREST, &nearest);
    VECTOR_FREE(&digits);
    if (!is_valid)
        return false;

    const float_layout *layout = &layouts[FLOAT_128];
    int64_t biased_exponent = (int64_t)(down >> layout->fraction_bits);
    float_bits significand = down & (get_bit_mask(layout->fraction_bits) - 1);
    if (biased_exponent)
        significand |= get_bit_mask(layout->fraction_bits);
    else
        biased_exponent = 1;
    magnitude->significand = significand << 2 | (nearest != down ? 2 : 0) | (up != down);
    magnitude->exponent = biased_exponent - get_exponent_bias(layout) - layout->fraction_bits - 2;
    magnitude->is_inexact = false;
    return true;
}

static bool read_magnitude(lode_string text, float_magnitude *magnitude)
{
    if (*text.data == '$')
        return read_power_of_two_radix(string_skip(text, 1), 16, magnitude);
    unsigned radix = *text.data == '0' && text.size > 2 ? get_letter_radix(text.data[1]) : 0;
    if (radix)
        text = string_skip(text, 2);
    if (radix && radix != 10)
        return read_power_of_two_radix(text, radix, magnitude);
    return read_decimal(text, magnitude);
}

/* ---- Rounding ---- */

static int64_t count_bits(float_bits value)
{
    uint64_t high = (uint64_t)(value >> 64);
    if (high)
        return 128 - __builtin_clzll(high);
    return value ? 64 - __builtin_clzll((uint64_t)value) : 0;
}

/* The magnitude in units of 2^unit_exponent. */
static float_bits round_to_unit(float_magnitude magnitude, int64_t unit_exponent, bool is_negative,
                                float_rounding rounding)
{
    int64_t shift = unit_exponent - magnitude.exponent;
    if (shift <= 0)
        return magnitude.significand << -shift;
    if (shift > 127)
        shift = 127;
    float_bits kept = magnitude.significand >> shift;
    float_bits lost = magnitude.significand & (get_bit_mask(shift) - 1);
    float_bits half = get_bit_mask(shift - 1);
    bool tie_goes_up = magnitude.is_inexact || kept & 1;
    if (rounding == FLOAT_ROUND_NEAR)
        return kept + (lost > half || (lost == half && tie_goes_up));
    bool rounds_away = rounding == (is_negative ? FLOAT_ROUND_DOWN : FLOAT_ROUND_UP);
    return kept + (rounds_away && (lost || magnitude.is_inexact));
}

static float_status round_to_format(float_magnitude magnitude, bool is_negative,
                                    float_format format, float_mode mode, float_bits *bits)
{
    const float_layout *layout = &layouts[format];
    int64_t bias = get_exponent_bias(layout);
    *bits = pack_float(layout, is_negative, 0, 0);
    if (!magnitude.significand)
        return FLOAT_OK;

    int64_t exponent = magnitude.exponent + count_bits(magnitude.significand) - 1;
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    float_bits significand =
        round_to_unit(magnitude, exponent - layout->fraction_bits, is_negative, mode.rounding);
    if (significand >= get_bit_mask(layout->fraction_bits + 1)) {
        significand >>= 1;
        exponent++;
    }
    if (exponent > bias) {
        *bits = float_special_bits(FLOAT_INFINITY, is_negative, format);
        return FLOAT_OVERFLOW;
    }
    bool is_denormal = significand < get_bit_mask(layout->fraction_bits);
    if (!significand || (is_denormal && mode.flushes_denormals))
        return FLOAT_UNDERFLOW;
    *bits = pack_float(layout, is_negative, is_denormal ? 0 : exponent + bias, significand);
    return is_denormal ? FLOAT_DENORMAL : FLOAT_OK;
}

/* The x87's packed decimal: 123p or 0p123. */
static float_status read_packed_decimal(lode_string digits, bool is_negative, float_format format,
                                        float_bits *bits)
{
    if (format != FLOAT_80)
        return FLOAT_DECIMAL_NEEDS_80_BITS;
    size_t count = 0;
    *bits = 0;
    for (size_t index = 0; index < digits.size; index++) {
        unsigned digit = get_digit_value(digits.data[index]);
        if (digits.data[index] == '_')
            continue;
        if (digit >= 10)
            return FLOAT_MALFORMED;
        *bits = *bits << 4 | digit;
        count++;
    }
    *bits = (*bits & (get_bit_mask(4 * DECIMAL_DIGITS) - 1)) |
            pack_float(&layouts[format], is_negative, 0, 0);
    return count > DECIMAL_DIGITS ? FLOAT_TOO_MANY_DIGITS : FLOAT_OK;
}

float_status float_read(lode_string text, bool is_negative, float_format format, float_mode mode,
                        float_bits *bits)
{
    if (fold_case(text.data[text.size - 1]) == 'p')
        return read_packed_decimal(string_slice(text, 0, text.size - 1), is_negative, format, bits);
    if (text.size > 2 && text.data[0] == '0' && fold_case(text.data[1]) == 'p')
        return read_packed_decimal(string_skip(text, 2), is_negative, format, bits);
    float_magnitude magnitude;
    if (!read_magnitude(text, &magnitude))
        return FLOAT_MALFORMED;
    return round_to_format(magnitude, is_negative, format, mode, bits);
}
