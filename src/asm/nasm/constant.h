/* Strings and floating-point numbers, where they stand in data or in an expression. */
#pragma once

#include "asm/nasm/expression.h"

/* Whether a string, or a call such as __?utf16?__("text"), is next. */
bool constant_string_is_next(const asm_parser *parser);

/* The bytes are in asm_state.scratch. */
bool constant_read_string(asm_parser *parser, lode_string *bytes);

/* Whether a floating-point number is next, with or without a sign. */
bool constant_float_is_next(const asm_parser *parser);
bool constant_read_float(asm_parser *parser, float_format format, float_bits *bits);
