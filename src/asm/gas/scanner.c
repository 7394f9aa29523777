#include "asm/gas/scanner.h"

#include "asm/core/digits.h"
#include "asm/gas/messages.h"

#include <stdckdint.h>

__extension__ const uint8_t gas_character_classes[256] = {
    [' '] = CHARACTER_SPACE,
    ['\t'] = CHARACTER_SPACE,
    ['\r'] = CHARACTER_SPACE,
    ['\f'] = CHARACTER_SPACE,
    [COMMENT_LINE_END] = CHARACTER_SPACE,
    ['a' ... 'z'] = CHARACTER_NAME_START,
    ['A' ... 'Z'] = CHARACTER_NAME_START | CHARACTER_UPPER_CASE,
    ['_'] = CHARACTER_NAME_START,
    ['.'] = CHARACTER_NAME_START,
    ['$'] = CHARACTER_NAME_START,
    [0x80 ... 0xff] = CHARACTER_NAME_START,
    ['0' ... '9'] = CHARACTER_DIGIT,
    ['\n'] = CHARACTER_TERMINATOR,
    [';'] = CHARACTER_TERMINATOR,
    ['#'] = CHARACTER_TERMINATOR,
    ['+'] = CHARACTER_OPERATOR,
    ['-'] = CHARACTER_OPERATOR,
    ['*'] = CHARACTER_OPERATOR,
    ['/'] = CHARACTER_OPERATOR,
    ['%'] = CHARACTER_OPERATOR,
    ['<'] = CHARACTER_OPERATOR,
    ['>'] = CHARACTER_OPERATOR,
    ['='] = CHARACTER_OPERATOR,
    ['!'] = CHARACTER_OPERATOR,
    ['&'] = CHARACTER_OPERATOR,
    ['|'] = CHARACTER_OPERATOR,
    ['^'] = CHARACTER_OPERATOR,
};

/* ---- Words ---- */

bool gas_consume_keyword(gas_state *gas, const char *word)
{
    const char *start = gas->cursor;
    if (string_equal_any_case(gas_consume_word(gas), string_from(word)))
        return true;
    gas->cursor = start;
    return false;
}

bool gas_is_listed(lode_string word, const char *list)
{
    if (!word.size)
        return false;
    for (const char *next = list; (next = strchr(next, word.data[word.size - 1])) && *next;
         next++) {
        size_t end = (size_t)(next + 1 - list);
        if (end >= word.size && (next[1] == ' ' || !next[1]) &&
            (end == word.size || list[end - word.size - 1] == ' ') &&
            memcmp(list + end - word.size, word.data, word.size) == 0)
            return true;
    }
    return false;
}

lode_string gas_to_lower_case(char buffer[GAS_WORD_CAPACITY], lode_string word)
{
    size_t size = word.size <= GAS_WORD_CAPACITY ? word.size : 0;
    for (size_t index = 0; index < size; index++)
        buffer[index] = to_lower_case(word.data[index]);
    return (lode_string){buffer, size};
}

bool gas_expect(gas_state *gas, char character)
{
    return gas_consume(gas, character) || gas_expected(gas, (char[]){'\'', character, '\'', '\0'});
}

bool gas_parse_name(gas_state *gas, lode_string *name)
{
    if (gas_has_class(gas_peek(gas), CHARACTER_NAME_START)) {
        *name = gas_consume_word(gas);
        return true;
    }
    const char *start = gas->cursor;
    *name = STRING("");
    if (*start != '"')
        return gas_expected(gas, "a name");
    if (!gas_parse_string(gas, name))
        return false;
    return (name->size && strlen(name->data) == name->size) ||
           gas_error(gas, start, "a name cannot be empty or contain a zero byte");
}

/* ---- Strings ---- */

static uint8_t consume_digits(gas_state *gas, unsigned radix, size_t max_count)
{
    unsigned value = 0;
    for (; max_count && get_digit_value(*gas->cursor) < radix; max_count--)
        value = value * radix + get_digit_value(*gas->cursor++);
    return (uint8_t)value;
}

/* The cursor is after the backslash. */
static uint8_t consume_escape(gas_state *gas)
{
    static const char letters[] = "bfnrtv";
    static const char values[] = "\b\f\n\r\t\v";
    char character = *gas->cursor;
    if (character == '\n')
        return '\\';
    if (get_digit_value(character) < 8)
        return consume_digits(gas, 8, 3);
    gas->cursor++;
    if (fold_case(character) == 'x')
        return consume_digits(gas, 16, SIZE_MAX);
    const char *letter = memchr(letters, character, sizeof letters - 1);
    return (uint8_t)(letter ? values[letter - letters] : character);
}

bool gas_append_string(gas_state *gas, lode_buffer *out)
{
    if (gas_peek(gas) != '"')
        return gas_expected(gas, "a string");
    const char *start = gas->cursor++;
    for (;;) {
        size_t size = strcspn(gas->cursor, "\"\\\n");
        buffer_append(out, gas->cursor, size);
        gas->cursor += size;
        if (*gas->cursor == '\n')
            return gas_error(gas, start, "this string has no closing quote");
        char character = *gas->cursor++;
        if (character == '"')
            return true;
        character = character == '\\' ? (char)consume_escape(gas) : character;
        VECTOR_PUSH(out, character);
    }
}

bool gas_parse_string(gas_state *gas, lode_string *text)
{
    gas->scratch.count = 0;
    bool is_valid = gas_append_string(gas, &gas->scratch);
    *text = arena_string(&gas->arena, buffer_string(&gas->scratch));
    return is_valid;
}

uint8_t gas_consume_character(gas_state *gas)
{
    uint8_t value = (uint8_t)*gas->cursor;
    if (value == '\n')
        return value;
    gas->cursor++;
    if (value == '\\')
        value = consume_escape(gas);
    gas->cursor += *gas->cursor == '\'';
    return value;
}

/* ---- Numbers ---- */

bool gas_parse_wide_integer(gas_state *gas, gas_wide_integer *value)
{
    const char *start = gas->cursor;
    unsigned radix = *start == '0' ? 8 : 10;
    if (*start == '0' && (fold_case(start[1]) == 'x' || fold_case(start[1]) == 'b')) {
        radix = fold_case(start[1]) == 'x' ? 16 : 2;
        gas->cursor += 2;
    }
    const char *digits = gas->cursor;
    bool overflows = false;
    for (*value = 0; get_digit_value(*gas->cursor) < radix; gas->cursor++)
        overflows |=
            ckd_mul(value, *value, radix) || ckd_add(value, *value, get_digit_value(*gas->cursor));
    bool has_digits = gas->cursor > digits;
    gas->cursor += fold_case(*gas->cursor) == 'u'; /* C's suffixes, from shared headers */
    for (int count = 0; count < 2 && fold_case(*gas->cursor) == 'l'; count++)
        gas->cursor++;
    if (!has_digits || gas_has_class(*gas->cursor, CHARACTER_NAME)) {
        const char *end = gas_skip_class(start, CHARACTER_NAME);
        gas_error(gas, start, "'%.*s' is not a valid integer", (int)(end - start), start);
        if (fold_case(end[-1]) == 'h')
            gas_note(gas, "a hexadecimal number starts with '0x'");
        else if (radix == 8 && gas_has_class(*gas->cursor, CHARACTER_DIGIT))
            gas_note(gas, "a number that starts with '0' is octal");
        return false;
    }
    return !overflows || gas_error(gas, start, "this number does not fit in 128 bits");
}

/* ---- Statements ---- */

const char *gas_skip_quoted(const char *text)
{
    char quote = *text++;
    if (quote == '\'') {
        text += *text == '\\';
        text += *text != '\n';
    } else if (quote == '"') {
        while (*text != '"' && *text != '\n')
            text += *text == '\\' && text[1] != '\n' ? 2 : 1;
    } else {
        return text;
    }
    return text + (*text == quote);
}

const char *gas_find_statement_end(const char *text)
{
    while (!gas_has_class(*text, CHARACTER_TERMINATOR))
        text = *text == '"' || *text == '\'' ? gas_skip_quoted(text) : text + 1;
    return text;
}

lode_string gas_consume_rest(gas_state *gas)
{
    gas_peek(gas);
    const char *start = gas->cursor;
    const char *end = gas->cursor = gas_find_statement_end(start);
    while (end > start && gas_has_class(end[-1], CHARACTER_SPACE))
        end--;
    return (lode_string){start, (size_t)(end - start)};
}
