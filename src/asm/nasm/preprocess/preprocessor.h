/* NASM's preprocessor, as the rest of the assembler sees it: a source of lines of tokens. */
#pragma once

#include "asm/nasm/context.h"

/* Sets asm_state.preprocessor, at the start of the standard macros and the source. */
void preprocessor_start(asm_state *as);
void preprocessor_finish(asm_state *as);

/* The tokens last until the next call. False at the end, or after a fatal error. */
bool preprocessor_next_line(preprocessor *pp, asm_tokens *out);

/* The text still to come, if the next line comes straight from a file, and a way past that line. */
lode_string preprocessor_peek(const preprocessor *pp);
void preprocessor_skip_line(preprocessor *pp, lode_string text);

/* Whether the latest line was that text, with nothing in it expanded. */
bool preprocessor_passed_unchanged(const preprocessor *pp, lode_string text);

/* The current line. nullptr if it is none of the user's. */
const asm_location *preprocessor_get_location(preprocessor *pp);

/* With %$names and %!VARIABLES spelt out. */
void preprocessor_append_final_text(preprocessor *pp, lode_buffer *out, asm_tokens tokens);

/* The macro whose name is nearest to this one, or nothing. */
lode_string preprocessor_suggest_macro(asm_state *as, lode_string misspelt);

/* For a statement that starts with the name of a macro, and is no instruction either. */
bool preprocessor_reject_call(asm_state *as, const asm_token *name);

/* Only preprocesses. Without `out`, that is for the list of dependencies. */
void preprocessor_print(asm_state *as, lode_buffer *out);
