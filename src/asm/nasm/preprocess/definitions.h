/* The two kinds of macro, as they hang on the atoms of their names. */
#pragma once

#include "asm/nasm/intern.h"

typedef struct preprocessor preprocessor;
typedef struct pp_line pp_line;

/* ---- Single-line macros: %define and its relatives ---- */

typedef enum {
    PARAMETER_EVALUATED = 1 << 0,    /* =name */
    PARAMETER_QUOTED = 1 << 1,       /* &name */
    PARAMETER_KEEPS_STRING = 1 << 2, /* &&name: quoted unless it is a string already */
    PARAMETER_UNSTRIPPED = 1 << 3,   /* name! */
    PARAMETER_GREEDY = 1 << 4,       /* name+ */
    PARAMETER_OPTIONAL = 1 << 5,
    PARAMETER_REPEATS = 1 << 6,  /* stands for any number of arguments */
    PARAMETER_UNSIGNED = 1 << 7, /* =name/u */
    PARAMETER_RADIX_SHIFT = 8,   /* =name/x: the letter is in the upper byte */
} pp_parameter_flag;

typedef struct {
    asm_token called_as;
    const asm_define *define;
    const asm_tokens *arguments;
    size_t argument_count;
} pp_function_call;

/* Computes the body of a built-in macro. */
typedef asm_tokens pp_function(preprocessor *pp, const pp_function_call *call);

/* All of a definition but its name and body. */
typedef struct {
    const uint16_t *parameters; /* pp_parameter_flag */
    pp_function *function;
    uint16_t parameter_count;
    uint16_t variant; /* for the function */
    bool ignores_case;
    bool is_alias;
} pp_signature;

/* Whether its last parameter takes any number of arguments. */
static inline bool signature_is_open(const pp_signature *signature)
{
    size_t count = signature->parameter_count;
    return count && signature->parameters[count - 1] & (PARAMETER_GREEDY | PARAMETER_REPEATS);
}

struct asm_define {
    asm_define *next; /* an older one, under any spelling of the name */
    asm_token name;
    asm_token *body;
    uint32_t body_count;
    uint32_t body_capacity;
    uint32_t front_capacity;   /* unused elements before `body` */
    uint32_t inert_generation; /* see append.c; 0 if the body is not known to be inert */
    pp_signature signature;
    bool is_expanding;
    bool is_hidden; /* an alias, after "%aliases off" */
    asm_token short_body[1];
};

static inline bool define_matches_name(const asm_define *define, const asm_atom *spelling)
{
    return (define->name == spelling || define->signature.ignores_case) && !define->is_hidden;
}

/* ---- Multi-line macros ---- */

typedef struct {
    pp_line *start;
    pp_line *end;
} pp_block;

struct asm_macro {
    asm_macro *next; /* an older one, under any spelling of the name */
    asm_token name;
    pp_block body;
    const asm_tokens *defaults;
    uint32_t default_count;
    uint32_t fewest;
    uint32_t most;
    uint32_t active_count;
    bool is_greedy;
    bool ignores_case;
    bool is_recursive;
    bool is_unlisted; /* .nolist */
};

static inline bool macro_matches_name(const asm_macro *macro, const asm_atom *spelling)
{
    return macro->name == spelling || macro->ignores_case;
}

/* Points an atom at the macros that its spelling calls. */
void atom_find_macros(asm_atom *atom);
