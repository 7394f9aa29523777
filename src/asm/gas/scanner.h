/* Reads characters, names, numbers and strings at the cursor. There are no tokens: the text ends
 * with a line feed, which stops every loop. */
#pragma once

#include "asm/gas/context.h"

enum : uint8_t {
    CHARACTER_SPACE = 1 << 0,
    CHARACTER_NAME_START = 1 << 1,
    CHARACTER_DIGIT = 1 << 2,
    CHARACTER_UPPER_CASE = 1 << 3,
    CHARACTER_TERMINATOR = 1 << 4, /* ends a statement */
    CHARACTER_OPERATOR = 1 << 5,
    CHARACTER_NAME = CHARACTER_NAME_START | CHARACTER_DIGIT,
};

/* Stands for a line feed inside a block comment: it counts as a line, but is only a space. */
constexpr char COMMENT_LINE_END = '\v';

extern const uint8_t gas_character_classes[256];

static inline bool gas_has_class(char character, unsigned classes)
{
    return gas_character_classes[(uint8_t)character] & classes;
}

static inline const char *gas_skip_class(const char *text, unsigned classes)
{
    while (gas_has_class(*text, classes))
        text++;
    return text;
}

/* Skips spaces, and returns the next character. */
static inline char gas_peek(gas_state *gas)
{
    gas->cursor = gas_skip_class(gas->cursor, CHARACTER_SPACE);
    return *gas->cursor;
}

static inline bool gas_consume(gas_state *gas, char character)
{
    bool matches = gas_peek(gas) == character;
    gas->cursor += matches;
    return matches;
}

static inline bool gas_is_at_end(gas_state *gas)
{
    return gas_has_class(gas_peek(gas), CHARACTER_TERMINATOR);
}

/* Letters, digits and the other characters of names. Empty if there are none. */
static inline lode_string gas_consume_word(gas_state *gas)
{
    gas_peek(gas);
    const char *start = gas->cursor;
    gas->cursor = gas_skip_class(start, CHARACTER_NAME);
    return (lode_string){start, (size_t)(gas->cursor - start)};
}

/* Consumes `word`, in any letter case, if it is next. */
bool gas_consume_keyword(gas_state *gas, const char *word);

/* Whether `word` is in `list`, where words are separated by spaces. */
bool gas_is_listed(lode_string word, const char *list);

/* `buffer` receives the lower-case text. Empty if it does not fit. */
constexpr size_t GAS_WORD_CAPACITY = 32;
lode_string gas_to_lower_case(char buffer[GAS_WORD_CAPACITY], lode_string word);

[[nodiscard]] bool gas_expect(gas_state *gas, char character);

/* A symbol's name, which may be in quotes. The result lasts as long as the state. */
[[nodiscard]] bool gas_parse_name(gas_state *gas, lode_string *name);

/* Appends the contents of a string in double quotes. */
[[nodiscard]] bool gas_append_string(gas_state *gas, lode_buffer *out);

/* The same as a copy in the arena, with a zero byte after it. */
[[nodiscard]] bool gas_parse_string(gas_state *gas, lode_string *text);

/* The value of a character constant. The cursor is after its opening quote. */
uint8_t gas_consume_character(gas_state *gas);

__extension__ typedef unsigned __int128 gas_wide_integer;

/* An integer of up to 128 bits. The cursor is at a digit. */
[[nodiscard]] bool gas_parse_wide_integer(gas_state *gas, gas_wide_integer *value);

/* The end of the string or character constant at `text`, or else `text + 1`. */
const char *gas_skip_quoted(const char *text);

/* The terminator of the statement that `text` is in. */
const char *gas_find_statement_end(const char *text);

/* Consumes the rest of the statement, and returns it without surrounding spaces. */
lode_string gas_consume_rest(gas_state *gas);
