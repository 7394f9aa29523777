/* Distinguishes GNU syntax from NASM's, for files whose extension is used for both. */
#include "asm/gas/directives.h"
#include "asm/gas/scanner.h"

typedef enum : uint8_t {
    SYNTAX_UNKNOWN,
    SYNTAX_NASM,
    SYNTAX_GNU,
} source_syntax;

static lode_string consume_class(lode_string *line, unsigned classes)
{
    size_t size = 0;
    while (size < line->size && gas_has_class(line->data[size], classes))
        size++;
    lode_string consumed = string_slice(*line, 0, size);
    *line = string_skip(*line, size);
    return consumed;
}

/* Skips labels that have a colon. */
static lode_string consume_word(lode_string *line, char buffer[GAS_WORD_CAPACITY])
{
    for (;; *line = string_skip(*line, 1)) {
        consume_class(line, CHARACTER_SPACE);
        lode_string word = consume_class(line, CHARACTER_NAME);
        consume_class(line, CHARACTER_SPACE);
        if (!string_starts_with(*line, STRING(":")))
            return gas_to_lower_case(buffer, word);
    }
}

/* NASM accepts the C preprocessor's line markers too. */
static source_syntax classify_punctuation(lode_string line)
{
    if (!line.size)
        return SYNTAX_UNKNOWN;
    if (line.data[0] != '#')
        return line.data[0] == '/' ? SYNTAX_GNU : SYNTAX_NASM;
    line = string_skip(line, 1);
    consume_class(&line, CHARACTER_SPACE);
    return consume_class(&line, CHARACTER_DIGIT).size ? SYNTAX_UNKNOWN : SYNTAX_GNU;
}

static source_syntax classify_line(lode_string line)
{
    static const char directives[] = "section segment global extern bits default org cpu use16 "
                                     "use32 use64 struc absolute common";
    static const char operations[] = "times equ db dw dd dq resb resw resd resq incbin";
    char buffers[2][GAS_WORD_CAPACITY];
    lode_string first = consume_word(&line, buffers[0]);
    if (!first.size)
        return classify_punctuation(line);
    if (string_starts_with(line, STRING("%")))
        return SYNTAX_GNU;
    lode_string second = consume_word(&line, buffers[1]);
    if (gas_is_listed(first, directives) || gas_is_listed(first, operations) ||
        gas_is_listed(second, operations))
        return SYNTAX_NASM;
    return gas_find_directive(first) ? SYNTAX_GNU : SYNTAX_UNKNOWN;
}

bool gas_is_gnu_syntax(lode_string text)
{
    source_syntax syntax = SYNTAX_UNKNOWN;
    for (text = text_file_decode(text).text; text.size && !syntax;) {
        const char *end = memchr(text.data, '\n', text.size);
        size_t size = end ? (size_t)(end - text.data) : text.size;
        syntax = classify_line(string_slice(text, 0, size));
        text = string_skip(text, size + (end != nullptr));
    }
    return syntax == SYNTAX_GNU;
}
