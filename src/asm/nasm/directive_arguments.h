/* Text that is read as words and not as tokens: the operands of directives, and section attributes.
 * NASM ignores letter case in all of these. */
#pragma once

#include "asm/core/digits.h"
#include "base/string_view.h"

static inline bool word_is(lode_string word, const char *expected)
{
    return string_equal_any_case(word, string_from(expected));
}

/* Spaces separate the choices. */
bool word_is_one_of(lode_string word, const char *choices);

/* Without the spaces at either end. */
lode_string words_trim(lode_string text);

/* Takes the first word off the text. Empty if there is none. */
lode_string words_consume(lode_string *text);

/* The same, where commas separate words as spaces do. */
lode_string words_consume_from_list(lode_string *text);

/* Takes all up to the first separator, or to the end, and drops the separator. */
lode_string words_consume_until(lode_string *text, char separator);

/* False if the text does not start with the prefix, and is left as it is. */
bool words_consume_prefix(lode_string *text, const char *prefix);
