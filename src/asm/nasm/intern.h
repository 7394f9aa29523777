/* Atoms: each distinct piece of source text, stored once.
 *
 * A token is a pointer to an atom. Comparing two tokens, or asking whether one names a macro, a
 * register or a label, is therefore a load and never a look-up.
 *
 * The one exception is a long number in a line that no macro touches. A generated source has about
 * as many of those as lines, and each is needed once, so it is only lent an atom for its line. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

typedef struct asm_atom asm_atom;
typedef struct asm_define asm_define;
typedef struct asm_macro asm_macro;
typedef struct asm_symbol asm_symbol;
typedef asm_atom *asm_token;

/* The kind follows from the text. */
typedef enum {
    TOKEN_END,
    TOKEN_SPACE,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_FLOAT,
    TOKEN_STRING,
    TOKEN_OPEN_STRING, /* lacks its closing quote */
    TOKEN_PUNCTUATION,

    /* From here on, only the preprocessor knows them. */
    TOKEN_DIRECTIVE,      /* %define, and the functions such as %eval */
    TOKEN_CONTEXT_NAME,   /* %$name */
    TOKEN_ENVIRONMENT,    /* %!NAME */
    TOKEN_PASTE,          /* %+ */
    TOKEN_OPTIONAL_COMMA, /* %, */
    TOKEN_PARAMETER,      /* a parameter in the body of a %define; the one kind never interned */
    TOKEN_DEFINE_NAME,    /* %*? and %*?? */

    /* From here on, they are replaced before a line is looked at. */
    TOKEN_MACRO_NAME = 16, /* %? and %?? */
    TOKEN_ARGUMENT,        /* %1 */
    TOKEN_ARGUMENT_FORM,   /* %0, %00, %+1, %-1 and %{1:3} */
    TOKEN_LOCAL_NAME,      /* %%name */
    TOKEN_INDIRECT,        /* %[...] */
} asm_token_kind;

/* So the bitwise or of some tokens' kinds tells whether any is of these two groups. */
static_assert(TOKEN_DIRECTIVE == 8 && TOKEN_MACRO_NAME == 16, "the groups start at powers of two");

/* Punctuation of one character has that character as its code. These are the longer ones. */
enum {
    CODE_SHIFT_LEFT = 128,
    CODE_SHIFT_RIGHT,
    CODE_SIGNED_SHIFT_RIGHT,
    CODE_SIGNED_DIVIDE,
    CODE_SIGNED_MODULO,
    CODE_NOT_EQUAL,
    CODE_LESS_OR_EQUAL,
    CODE_GREATER_OR_EQUAL,
    CODE_COMPARE,
    CODE_LOGICAL_AND,
    CODE_LOGICAL_OR,
    CODE_LOGICAL_XOR,
    CODE_SECTION_START, /* $$ */
};

/* NASM's tokens are text, so neighbours can run together. These bits tell when that may happen. */
enum {
    JOINS_WORD = 1 << 0,
    JOINS_SIGN = 1 << 1,
    JOINS_OPERATOR = 1 << 2,
    JOINS_SPACE = 1 << 3,
    JOINS_ANYTHING = 1 << 4,
};

/* A number that the preprocessor computes is collectable until something permanent refers to it. */
typedef enum : uint8_t {
    ATOM_PERMANENT,
    ATOM_COLLECTABLE,
    ATOM_MARKED, /* collectable, but found to be in use by the current collection */
} atom_lifetime;

struct asm_atom {
    asm_token_kind kind;
    uint8_t code;       /* of punctuation; zero for all else */
    uint8_t left_edge;  /* JOINS_ bits */
    uint8_t right_edge; /* JOINS_ bits */
    uint8_t meaning;    /* a name's asm_keyword, a directive's row or a number's error */
    uint8_t precedence; /* as a binary operator */
    uint16_t detail;    /* which register, instruction or the like */

    asm_define *define;    /* the single-line macro that this spelling calls */
    asm_token replacement; /* all that it expands to, where that is one ordinary token */
    asm_macro *macro;      /* the newest multi-line macro that this spelling calls */
    uint32_t generation;   /* changes with `define`; zero if `replacement` is the whole expansion */
    uint32_t size;
    const char *text; /* with a zero byte after it */
    union {
        int64_t number;      /* a number's value; an argument's or a parameter's index */
        uint64_t cached_for; /* the call, context or scope in which this name means `cached` */
    };
    asm_token cached;
    asm_symbol *symbol;

    /* Spellings that differ only in letter case form a ring, whose first member keeps the lists of
     * their macros. */
    asm_token first_spelling;
    asm_token next_spelling;
    asm_define *defines;
    asm_macro *macros;

    atom_lifetime lifetime;
    bool is_in_inert_body; /* in the first spelling: see preprocess/append.c */
};

typedef struct {
    const asm_token *start;
    const asm_token *end;
} asm_tokens;

#define NO_TOKENS ((asm_tokens){nullptr, nullptr})

typedef VECTOR(asm_token) asm_token_vector;

typedef struct {
    uint32_t hash;
    uint32_t index;
} atom_slot;

/* Most names fit in one word, and then comparing that word is the whole look-up. */
typedef struct {
    uint64_t word;
    asm_token atom;
} atom_fast_path;

enum {
    ATOM_FAST_PATH_BITS = 11,
    ATOM_MAX_LENT = 16,
    ATOM_MIN_LENT_LENGTH = 5, /* of shorter numbers there are few, and they come again and again */
};

typedef struct {
    asm_atom atom;
    char text[24];
} atom_loan;

typedef struct {
    lode_arena *arena;
    atom_slot *slots;
    atom_fast_path *fast_paths;
    size_t slot_count;
    asm_token_vector all;
    asm_token_vector free_numbers; /* collected atoms, for reuse */
    size_t new_number_count;       /* of collectable atoms since the last collection */
    bool has_collectable;
    asm_token characters[256];
    asm_token small_numbers[256];
    asm_token end;
    asm_token space;
    atom_loan loans[ATOM_MAX_LENT];
    size_t loan_count; /* setting it to zero ends the loans */
} asm_atoms;

void atoms_start(asm_atoms *atoms, lode_arena *arena);
void atoms_free(asm_atoms *atoms);

asm_token atom_intern(asm_atoms *atoms, lode_string text);
asm_token atom_intern_joined(asm_atoms *atoms, lode_string left, lode_string right);
asm_token atom_for_number(asm_atoms *atoms, uint64_t number);

/* Frees the collectable atoms that are not marked, and clears the marks. */
void atoms_sweep(asm_atoms *atoms);

/* An atom for a number, which may be another than that of the same text elsewhere. */
asm_token atom_lend(asm_atoms *atoms, lode_string text);

/* Replaces the lent atoms among the tokens by interned ones, and makes all of them permanent. */
void atoms_keep(asm_atoms *atoms, asm_token *tokens, size_t count);

/* Multiplying by 2^64 over the golden ratio stirs every bit into the upper ones. */
constexpr uint64_t HASH_MULTIPLIER = 0x9e3779b97f4a7c15;

/* An index in a table of 2^bits entries. */
static inline size_t get_hash_slot(uint64_t word, unsigned bits)
{
    return (size_t)(word * HASH_MULTIPLIER >> (64 - bits));
}

/* `word` contains the text's last eight bytes, in any order that the caller uses consistently. */
static inline asm_token atom_intern_word(asm_atoms *atoms, lode_string text, uint64_t word)
{
    if (UNLIKELY(text.size > sizeof word))
        return atom_intern(atoms, text);
    atom_fast_path *known = &atoms->fast_paths[get_hash_slot(word, ATOM_FAST_PATH_BITS)];
    if (UNLIKELY(known->word != word))
        *known = (atom_fast_path){word, atom_intern(atoms, text)};
    return known->atom;
}

static inline asm_token atom_for_character(asm_atoms *atoms, char character)
{
    asm_token *known = &atoms->characters[(uint8_t)character];
    if (UNLIKELY(!*known))
        *known = atom_intern(atoms, (lode_string){&character, 1});
    return *known;
}

static inline lode_string atom_text(const asm_atom *atom)
{
    return (lode_string){atom->text, atom->size};
}

/* Whether the token is this word, in any letter case. */
static inline bool atom_is_word(const asm_atom *atom, const char *word)
{
    return strcasecmp(atom->text, word) == 0;
}

static inline bool atoms_may_join(const asm_atom *left, const asm_atom *right)
{
    return left->right_edge & right->left_edge;
}

/* ---- Runs of tokens ---- */

static inline size_t tokens_count(asm_tokens tokens)
{
    return (size_t)(tokens.end - tokens.start);
}

static inline bool tokens_are_empty(asm_tokens tokens)
{
    return tokens.start == tokens.end;
}

static inline asm_token_kind tokens_first_kind(asm_tokens tokens)
{
    return tokens_are_empty(tokens) ? TOKEN_END : (*tokens.start)->kind;
}

static inline unsigned tokens_first_code(asm_tokens tokens)
{
    return tokens_are_empty(tokens) ? 0 : (*tokens.start)->code;
}

static inline asm_tokens tokens_rest(asm_tokens tokens)
{
    return (asm_tokens){tokens.start + 1, tokens.end};
}

static inline asm_tokens tokens_skip_spaces(asm_tokens tokens)
{
    while (tokens_first_kind(tokens) == TOKEN_SPACE)
        tokens.start++;
    return tokens;
}

static inline asm_tokens tokens_trim(asm_tokens tokens)
{
    while (!tokens_are_empty(tokens) && tokens.end[-1]->kind == TOKEN_SPACE)
        tokens.end--;
    return tokens_skip_spaces(tokens);
}

asm_tokens tokens_copy(lode_arena *arena, asm_tokens tokens);
void tokens_append_text(lode_buffer *out, asm_tokens tokens);
