/* Letters and digits, independent of the locale. */
#pragma once

#include <stdint.h>

/* For comparing with a lower-case letter. Any other character does not turn into one. */
static inline char fold_case(char character)
{
    return (char)(character | 0x20);
}

static inline char to_lower_case(char character)
{
    return character >= 'A' && character <= 'Z' ? fold_case(character) : character;
}

/* From 0 to 35, or more if `digit` is not a digit in any radix. */
static inline unsigned get_digit_value(char digit)
{
    unsigned decimal = (unsigned)digit - '0';
    unsigned letter = (unsigned)fold_case(digit) - 'a';
    if (decimal < 10)
        return decimal;
    return letter < 26 ? letter + 10 : UINT8_MAX;
}

/* The radix that a letter before or after a number stands for, or 0. */
static inline unsigned get_letter_radix(char letter)
{
    switch (fold_case(letter)) {
    case 'b':
    case 'y':
        return 2;
    case 'o':
    case 'q':
        return 8;
    case 'd':
    case 't':
        return 10;
    case 'h':
    case 'x':
        return 16;
    default:
        return 0;
    }
}
