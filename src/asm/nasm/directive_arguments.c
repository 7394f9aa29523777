#include "asm/nasm/directive_arguments.h"

#include "asm/nasm/lexer.h"

bool word_is_one_of(lode_string word, const char *choices)
{
    for (lode_string rest = string_from(choices); rest.size;) {
        if (string_equal_any_case(word, words_consume(&rest)))
            return true;
    }
    return false;
}

lode_string words_trim(lode_string text)
{
    while (text.size && lexer_is_space(*text.data))
        text = string_skip(text, 1);
    while (text.size && lexer_is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

lode_string words_consume(lode_string *text)
{
    *text = words_trim(*text);
    size_t size = 0;
    while (size < text->size && !lexer_is_space(text->data[size]))
        size++;
    lode_string word = string_slice(*text, 0, size);
    *text = words_trim(string_skip(*text, size));
    return word;
}

static bool separates_items(char character)
{
    return character == ',' || lexer_is_space(character);
}

lode_string words_consume_from_list(lode_string *text)
{
    size_t start = 0;
    while (start < text->size && separates_items(text->data[start]))
        start++;
    size_t end = start;
    while (end < text->size && !separates_items(text->data[end]))
        end++;
    lode_string word = string_slice(*text, start, end);
    *text = string_skip(*text, end);
    return word;
}

lode_string words_consume_until(lode_string *text, char separator)
{
    const char *end = memchr(text->data, separator, text->size);
    lode_string part = string_slice(*text, 0, end ? (size_t)(end - text->data) : text->size);
    *text = string_skip(*text, part.size + (end != nullptr));
    return part;
}

bool words_consume_prefix(lode_string *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || !word_is(string_slice(*text, 0, size), prefix))
        return false;
    *text = string_skip(*text, size);
    return true;
}
