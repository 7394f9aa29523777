/* The program that expands the instruction table at build time. docs/instructions.md describes
 * the notation. It runs once and exits, so it frees nothing, and stops at the first error. */
#pragma once

#include "x86/table.h"

typedef VECTOR(lode_string) string_list;

/* A form before its patterns and its mnemonic are numbered. */
typedef struct {
    lode_string name;
    x86_form form;
    x86_pattern patterns[X86_FORM_OPERANDS];
    size_t order; /* among all drafts, as written */
} draft;

typedef struct {
    lode_string name;
    x86_unsupported_kind kind;
} unsupported_name;

typedef struct {
    const char *path; /* the current source location, for messages */
    size_t line;
    x86_cpu cpu;              /* from the last `cpu` line */
    lode_string common_words; /* from the last `all` line */
    VECTOR(draft) drafts;
    VECTOR(unsupported_name) unsupported_names;
} generator;

/* What the size-dependent words of a row stand for in one of its forms, in bytes. */
typedef struct {
    unsigned operand_size;
    unsigned vector_size;
    x86_scheme scheme;
} row_sizes;

typedef struct {
    x86_pattern pattern;
    bool is_fixed;    /* implied by the opcode, so it is not encoded */
    bool is_optional; /* if omitted, the operand before it stands in */
} table_operand;

/* text.c */
PRINTF_LIKE(2) _Noreturn void fail(const generator *state, const char *format, ...);
/* Pieces lose the spaces around them. */
string_list split(lode_string text, char separator);
string_list split_words(lode_string text);
bool is_word(lode_string text, const char *word);
/* These remove the affix if it is there. */
bool consume_prefix(lode_string *text, const char *prefix);
bool consume_suffix(lode_string *text, const char *suffix);
bool parse_number(lode_string text, unsigned base, unsigned *number);

/* expand.c: loops and alternatives, down to plain rows */
void expand_file(generator *state, const char *path);

/* rows.c: a plain row, down to drafts */
void add_row(generator *state, lode_string text);

/* operands.c: an operand, down to a pattern */
table_operand parse_operand(const generator *state, lode_string text, const row_sizes *sizes);

/* emit.c: the drafts, as C */
void emit_table(generator *state, lode_buffer *out);
