/* The directives that start with '%'. */
#pragma once

#include "asm/nasm/preprocess/state.h"

/* In a directive's `detail`. The low bits tell apart the directives that share a handler. */
enum {
    DETAIL_VARIANT = 0xff,
    DETAIL_IGNORES_CASE = 1 << 8,
    DETAIL_NEGATED = 1 << 9,
};

static inline unsigned directive_variant(asm_token directive)
{
    return directive->detail & DETAIL_VARIANT;
}

/* Takes a token of the kind TOKEN_DIRECTIVE. ROLE_STATEMENT if no directive has that name. */
pp_role pp_get_role(asm_token directive);

void pp_run_directive(preprocessor *pp, asm_token directive, asm_tokens operands);
void pp_report_unknown_directive(preprocessor *pp, const asm_token *directive);

typedef void pp_handler(preprocessor *pp, asm_token directive, asm_tokens operands);

/* ---- condition.c ---- */

typedef enum {
    TEST_EXPRESSION,
    TEST_CONTEXT,
    TEST_DEFINED,
    TEST_ALIAS,
    TEST_DIRECTIVE,
    TEST_EMPTY,
    TEST_ENVIRONMENT,
    TEST_FILE,
    TEST_NAME,
    TEST_IDENTICAL,
    TEST_IDENTICAL_ANY_CASE,
    TEST_MACRO,
    TEST_NUMBER,
    TEST_STRING,
    TEST_TOKEN,
    TEST_USABLE,
    TEST_USING,
    TEST_COUNT,
    TEST_UNKNOWN, /* of a misspelt conditional, such as %elseif */
} pp_test;

typedef enum {
    ANSWER_NO,
    ANSWER_YES,
    ANSWER_FAULTY,
} pp_answer;

/* What follows "%if" or "%ifn" in a test's name. */
const char *pp_test_name(pp_test test);

/* `detail` is the test, perhaps with DETAIL_NEGATED. */
pp_answer pp_run_test(preprocessor *pp, asm_token user, unsigned detail, asm_tokens operands);

/* For a line whose role is from ROLE_IF to ROLE_ENDIF. */
void pp_run_conditional(preprocessor *pp, pp_line *line);

/* ---- define_directives.c ---- */

enum {
    DEFINE_PLAIN,
    DEFINE_EXPANDED,
    DEFINE_ALIAS,
};

pp_handler pp_run_define, pp_run_assign, pp_run_undef, pp_run_defstr, pp_run_deftok, pp_run_strcat,
    pp_run_strlen, pp_run_substr, pp_run_pathsearch, pp_run_aliases, pp_run_clear;

/* "yes", "off", an expression and so on. */
bool pp_read_switch(preprocessor *pp, asm_token user, asm_tokens operands);

/* ---- stack_frame.c ---- */

pp_handler pp_run_stacksize, pp_run_arg, pp_run_local;

/* ---- macro.c ---- */

enum {
    MACRO_PLAIN,
    MACRO_RECURSIVE,
};

pp_handler pp_run_macro, pp_run_unmacro;
pp_answer pp_test_macro(preprocessor *pp, asm_tokens operands);

/* ---- call.c ---- */

pp_handler pp_run_exitmacro, pp_run_rotate;

/* ---- repeat.c ---- */

pp_handler pp_run_rep, pp_run_exitrep;

/* ---- directives.c ---- */

/* Takes ".nolist" off the operands. True if it is there, and -Lf does not overrule it. */
bool pp_consume_nolist(preprocessor *pp, asm_tokens *operands);

/* The name after %use or %ifusing. False after an error. */
bool pp_read_package_name(preprocessor *pp, asm_tokens operands, lode_string *name);
