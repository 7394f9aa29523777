/* Cuts a line of text into tokens. */
#pragma once

#include "asm/nasm/intern.h"

typedef enum {
    LEX_FOR_PREPROCESSOR,
    LEX_FOR_PARSER, /* '%' is only an operator, and "1." is a number */
} lexer_mode;

typedef struct {
    asm_atoms *atoms;
    const char *next; /* the text ends with a line feed or a zero byte */
    lexer_mode mode;
    bool lends_numbers; /* see intern.h */
} asm_lexer;

/* The end token comes at the end of the line, at a comment, and for spaces before either. */
asm_token lexer_next(asm_lexer *lexer);

/* All the tokens before the end token, or as many as fit. Returns where they end, and sets the
 * bitwise or of their kinds. */
asm_token *lexer_read_line(asm_lexer *lexer, asm_token *out, const asm_token *limit,
                           unsigned *kinds);

/* Appends a line as the parser takes it, without its spaces. The end token is not added. */
void lexer_append_for_parser(asm_atoms *atoms, const char *text, asm_token_vector *out);

/* Fills in what follows from a new atom's text. */
void lexer_classify(asm_atom *atom);

bool lexer_is_space(char character);

/* The ';' that starts the line's comment, or else the end of the line. */
const char *lexer_find_comment(const char *text);
