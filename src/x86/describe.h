/* Operands and forms as text, for messages. */
#pragma once

#include "x86/table.h"

/* "byte" to "zword". */
const char *x86_size_keyword(unsigned size);

/* As in a sentence: "'eax'", "dword memory", "an immediate". */
void x86_describe_operand(lode_buffer *out, const x86_operand *operand);

/* As in a manual: "r32/m32, imm8". */
void x86_describe_form(lode_buffer *out, const x86_form *form);

/* Writes what goes before item `index` of a list of `count`: nothing, a comma or the word. */
void x86_append_separator(lode_buffer *out, size_t index, size_t count, const char *last_word);
