/* What the files of the prototype parser share. After the first error every token reads as the
 * end, so each loop stops and no caller needs to check. */
#pragma once

#include "abi/prototype.h"
#include "base/hash_map.h"

enum {
    ABI_MAX_NESTING_DEPTH = 64,
    ABI_MAX_TOKEN_COUNT = 1 << 16,
};

typedef struct {
    lode_map ids;
    VECTOR(abi_type *) types; /* by id, less one */
} abi_scope;

/* Which unknown identifiers may be parsed as macros. */
typedef enum {
    ABI_MACROS_NONE,   /* in the definition of a type */
    ABI_MACROS_MARKED, /* among parameters: those in capitals, or that start with "_" */
    ABI_MACROS_ANY,
} abi_macros;

typedef struct {
    const abi_convention *convention;
    lode_arena *arena;
    lode_report *report;
    lode_string source;
    VECTOR(lode_string) tokens; /* the last is empty */
    bool *is_hidden;            /* for each token: abi_format_tokens() omits it */
    size_t position;
    abi_macros macros;
    unsigned depth;
    bool has_failed;
    abi_scope type_names;
    abi_scope tags;
} abi_parser;

typedef struct {
    uint32_t alignment;
    uint32_t vector_size;
    bool is_packed;
} abi_attributes;

typedef struct {
    const abi_type *type;
    abi_attributes attributes;
    bool is_typedef;
} abi_specifiers;

typedef struct {
    const abi_type *type;
    abi_attributes attributes;
    lode_string name;
    size_t name_start;
    size_t function_start; /* the tokens of the name with its parameters, as in "(*f)(int)" */
    size_t function_end;
} abi_declarator;

/* ---- tokens.c ---- */

void abi_read_tokens(abi_parser *parser, lode_string source);
lode_string abi_peek_token(const abi_parser *parser, size_t lookahead);
lode_string abi_consume_token(abi_parser *parser);
bool abi_is_name(lode_string token);
bool abi_is_one_of(lode_string token, const char *keywords); /* which spaces separate */
bool abi_is_next_token(const abi_parser *parser, const char *keywords);
bool abi_accept_token(abi_parser *parser, const char *keywords);
void abi_expect_token(abi_parser *parser, const char *word);
void abi_skip_brackets(abi_parser *parser); /* from an opening one to after its partner */
void abi_hide_tokens(abi_parser *parser, size_t start); /* up to the position */
uint32_t abi_parse_number(abi_parser *parser);
void abi_enter_nesting(abi_parser *parser); /* the caller lowers `depth` again */
PRINTF_LIKE(3)
void abi_report_error(abi_parser *parser, lode_string token, const char *format, ...);

/* The tokens from `start` up to the position as tidy text, without those of the gap. */
lode_string abi_format_tokens(abi_parser *parser, size_t start, size_t gap_start, size_t gap_end);

/* ---- macros.c: each skips one macro with its arguments, and returns whether it did ---- */

bool abi_skip_macro_before_type(abi_parser *parser);
bool abi_skip_macro_before_name(abi_parser *parser);
bool abi_skip_macro_after_name(abi_parser *parser);

/* ---- known_types.c ---- */

/* As C source. */
lode_string abi_build_known_types(lode_arena *arena, const abi_convention *convention);

/* ---- specifiers.c ---- */

bool abi_is_qualifier(lode_string token);
abi_type *abi_find_type(const abi_scope *scope, lode_string name);
void abi_define_type(abi_scope *scope, lode_string name, abi_type *type);
bool abi_starts_type(const abi_parser *parser, lode_string token);
void abi_parse_qualifiers(abi_parser *parser, abi_attributes *attributes);
abi_specifiers abi_parse_specifiers(abi_parser *parser);

/* ---- prototype.c ---- */

abi_declarator abi_parse_declarator(abi_parser *parser, const abi_specifiers *specifiers);
void abi_require_complete(abi_parser *parser, const abi_type *type, lode_string token);
