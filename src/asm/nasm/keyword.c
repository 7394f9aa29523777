#include "asm/nasm/keyword.h"

#include "asm/core/float.h"
#include "asm/nasm/directive_arguments.h"
#include "base/spelling_suggestion.h"
#include "x86/x86.h"

#include <ctype.h>

/* Those before "dup" can start a statement, and so are suggested for a misspelt one. */
static const struct {
    char text[16];
    uint8_t keyword;
    uint16_t detail;
} keywords[] = {
    {"db", KEYWORD_DATA, 1},
    {"dw", KEYWORD_DATA, 2},
    {"dd", KEYWORD_DATA, 4},
    {"dq", KEYWORD_DATA, 8},
    {"dt", KEYWORD_DATA, 10},
    {"do", KEYWORD_DATA, 16},
    {"dy", KEYWORD_DATA, 32},
    {"dz", KEYWORD_DATA, 64},
    {"resb", KEYWORD_RESERVE, 1},
    {"resw", KEYWORD_RESERVE, 2},
    {"resd", KEYWORD_RESERVE, 4},
    {"resq", KEYWORD_RESERVE, 8},
    {"rest", KEYWORD_RESERVE, 10},
    {"reso", KEYWORD_RESERVE, 16},
    {"resy", KEYWORD_RESERVE, 32},
    {"resz", KEYWORD_RESERVE, 64},
    {"incbin", KEYWORD_INCBIN, 0},
    {"equ", KEYWORD_EQU, 0},
    {"times", KEYWORD_TIMES, 0},
    {"dup", KEYWORD_DUP, 0},
    {"__?pad?__", KEYWORD_PADDING, 0},
    {"byte", KEYWORD_SIZE, 1},
    {"word", KEYWORD_SIZE, 2},
    {"dword", KEYWORD_SIZE, 4},
    {"long", KEYWORD_SIZE, 4},
    {"qword", KEYWORD_SIZE, 8},
    {"tword", KEYWORD_SIZE, 10},
    {"oword", KEYWORD_SIZE, 16},
    {"yword", KEYWORD_SIZE, 32},
    {"zword", KEYWORD_SIZE, 64},
    {"strict", KEYWORD_MODIFIER, X86_STRICT},
    {"short", KEYWORD_MODIFIER, X86_SHORT},
    {"near", KEYWORD_MODIFIER, X86_NEAR},
    {"far", KEYWORD_MODIFIER, X86_FAR},
    {"to", KEYWORD_MODIFIER, X86_TO},
    {"rel", KEYWORD_MODIFIER, X86_REL},
    {"abs", KEYWORD_MODIFIER, X86_ABS},
    {"nosplit", KEYWORD_MODIFIER, X86_NOSPLIT},
    {"seg", KEYWORD_SEG, 0},
    {"wrt", KEYWORD_WRT, 0},
    {"__?infinity?__", KEYWORD_SPECIAL_FLOAT, FLOAT_INFINITY},
    {"__?nan?__", KEYWORD_SPECIAL_FLOAT, FLOAT_QUIET_NAN},
    {"__?qnan?__", KEYWORD_SPECIAL_FLOAT, FLOAT_QUIET_NAN},
    {"__?snan?__", KEYWORD_SPECIAL_FLOAT, FLOAT_SIGNALLING_NAN},
    {"__?float8?__", KEYWORD_FLOAT_FUNCTION, FLOAT_8},
    {"__?float16?__", KEYWORD_FLOAT_FUNCTION, FLOAT_16},
    {"__?bfloat16?__", KEYWORD_FLOAT_FUNCTION, FLOAT_BRAIN_16},
    {"__?float32?__", KEYWORD_FLOAT_FUNCTION, FLOAT_32},
    {"__?float64?__", KEYWORD_FLOAT_FUNCTION, FLOAT_64},
    {"__?float80m?__", KEYWORD_FLOAT_FUNCTION, FLOAT_80},
    {"__?float80e?__", KEYWORD_FLOAT_FUNCTION, FLOAT_80 | UPPER_HALF},
    {"__?float128l?__", KEYWORD_FLOAT_FUNCTION, FLOAT_128},
    {"__?float128h?__", KEYWORD_FLOAT_FUNCTION, FLOAT_128 | UPPER_HALF},
    {"__?utf16?__", KEYWORD_UNICODE_FUNCTION, 2},
    {"__?utf16le?__", KEYWORD_UNICODE_FUNCTION, 2},
    {"__?utf16be?__", KEYWORD_UNICODE_FUNCTION, 2 | MOST_SIGNIFICANT_FIRST},
    {"__?utf32?__", KEYWORD_UNICODE_FUNCTION, 4},
    {"__?utf32le?__", KEYWORD_UNICODE_FUNCTION, 4},
    {"__?utf32be?__", KEYWORD_UNICODE_FUNCTION, 4 | MOST_SIGNIFICANT_FIRST},
    {"__?ilog2e?__", KEYWORD_LOG_FUNCTION, LOGARITHM_EXACT},
    {"__?ilog2w?__", KEYWORD_LOG_FUNCTION, LOGARITHM_WARNING},
    {"__?ilog2f?__", KEYWORD_LOG_FUNCTION, LOGARITHM_FLOOR},
    {"__?ilog2c?__", KEYWORD_LOG_FUNCTION, LOGARITHM_CEILING},
    {"__?masm_ptr?__", KEYWORD_MASM_PTR, 0},
    {"__?masm_flat?__", KEYWORD_MASM_FLAT, 0},
};

lode_string keyword_lower_case(char buffer[KEYWORD_CAPACITY], lode_string text)
{
    size_t size = text.size < KEYWORD_CAPACITY ? text.size : 0;
    memset(buffer, 0, KEYWORD_CAPACITY);
    for (size_t index = 0; index < size; index++) {
        char character = text.data[index];
        buffer[index] =
            (char)(character >= 'A' && character <= 'Z' ? fold_case(character) : character);
    }
    return (lode_string){buffer, size};
}

static bool set_if_found(asm_atom *name, asm_keyword keyword, uint16_t detail)
{
    if (detail) {
        name->meaning = (uint8_t)keyword;
        name->detail = detail;
    }
    return detail != 0;
}

void keyword_resolve(asm_atom *name)
{
    name->meaning = KEYWORD_NONE;
    char buffer[KEYWORD_CAPACITY];
    if (*name->text == '.')
        return;
    lode_string text = keyword_lower_case(buffer, atom_text(name));
    if (!text.size || set_if_found(name, KEYWORD_REGISTER, x86_find_register(text)) ||
        set_if_found(name, KEYWORD_PREFIX, x86_find_prefix(text)) ||
        set_if_found(name, KEYWORD_INSTRUCTION, x86_find_mnemonic(text)))
        return;
    /* Generated labels usually end in a digit, and none of these keywords does. */
    if (isdigit((unsigned char)text.data[text.size - 1]))
        return;
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        if (*keywords[index].text == *buffer &&
            memcmp(keywords[index].text, buffer, sizeof keywords[index].text) == 0) {
            name->meaning = keywords[index].keyword;
            name->detail = keywords[index].detail;
            return;
        }
    }
}

bool keyword_release_extended_register(asm_token name)
{
    if (get_keyword(name) != KEYWORD_REGISTER || !x86_is_extended_register(name->detail))
        return false;
    name->meaning = KEYWORD_NONE;
    return true;
}

x86_unsupported_kind keyword_find_unsupported(asm_token name)
{
    char buffer[KEYWORD_CAPACITY];
    return x86_find_unsupported(keyword_lower_case(buffer, atom_text(name)));
}

lode_string keyword_suggest_operation(lode_string misspelt)
{
    lode_suggestion suggestion = {.misspelt = misspelt};
    for (size_t index = 0; keywords[index].keyword != KEYWORD_DUP; index++)
        suggestion_offer(&suggestion, string_from(keywords[index].text));
    for (size_t mnemonic = 1; mnemonic <= x86_mnemonic_count(); mnemonic++)
        suggestion_offer(&suggestion, x86_mnemonic_name((x86_mnemonic)mnemonic));
    return suggestion.best;
}
