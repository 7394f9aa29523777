/* Floating-point constants, correctly rounded to each format that x86 has. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>

typedef enum {
    FLOAT_8,
    FLOAT_16,
    FLOAT_BRAIN_16,
    FLOAT_32,
    FLOAT_64,
    FLOAT_80,
    FLOAT_128,
} float_format;

typedef enum : uint8_t {
    FLOAT_ROUND_NEAR,
    FLOAT_ROUND_DOWN,
    FLOAT_ROUND_UP,
    FLOAT_ROUND_ZERO,
} float_rounding;

typedef struct {
    float_rounding rounding;
    bool flushes_denormals;
} float_mode;

typedef enum {
    FLOAT_OK,
    FLOAT_DENORMAL,
    FLOAT_UNDERFLOW,
    FLOAT_OVERFLOW,
    FLOAT_TOO_MANY_DIGITS, /* for packed decimal */
    FLOAT_MALFORMED,
    FLOAT_DECIMAL_NEEDS_80_BITS,
} float_status;

typedef enum {
    FLOAT_INFINITY,
    FLOAT_QUIET_NAN,
    FLOAT_SIGNALLING_NAN,
} float_special;

__extension__ typedef unsigned __int128 float_bits;

/* False if no format has this size in bytes. */
bool float_format_of_size(size_t size, float_format *format);

[[nodiscard]] float_status float_read(lode_string text, bool is_negative, float_format format,
                                      float_mode mode, float_bits *bits);
float_bits float_special_bits(float_special special, bool is_negative, float_format format);
