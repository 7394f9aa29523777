/* Labels, constants and external names. */
#pragma once

#include "asm/nasm/context.h"

typedef enum : uint8_t {
    SYMBOL_LOCAL,
    SYMBOL_STATIC,
    SYMBOL_GLOBAL,
    SYMBOL_EXTERN,
    SYMBOL_REQUIRED, /* an extern that the object lists even if nothing uses it */
    SYMBOL_COMMON,
    SYMBOL_SPECIAL, /* the format's own, such as ..got */
} asm_symbol_kind;

struct asm_symbol {
    asm_token name;
    asm_section *section; /* nullptr for a plain number */
    int64_t offset;
    uint32_t defined_in; /* the latest pass to define it, or 0 */
    asm_symbol_kind kind;
    uint8_t previous_kind; /* the kind at the end of the previous parse pass */
    asm_layout_dependence dependence;
    bool is_used;
    bool is_label;    /* it came from a position, not from `equ` */
    bool is_reported; /* as undefined, or its definition failed */
    bool is_far;      /* "equ segment:offset" */
    bool starts_code; /* this and the next are known only with instrumentation */
    bool is_address_taken;
    uint16_t far_segment;
    uint32_t definition_number; /* in asm_symbols.defined, plus one */
    uint32_t output_id;         /* in the object_file */
    uint32_t scratch_index;     /* for relax.c and constant_order.c */
    int64_t common_size;
    const asm_location *origin;
    lode_string attributes;           /* what followed the colon in "global name:function" */
    const asm_statement *declaration; /* where those were written */
};

asm_symbol *symbol_look_up(asm_state *as, asm_token name);

/* The symbol that a name stands for in the current scope. It need not be defined. */
static inline asm_symbol *obtain_symbol(asm_state *as, asm_token name)
{
    return name->symbol && *name->text != '.' ? name->symbol : symbol_look_up(as, name);
}

void symbol_define(asm_state *as, asm_symbol *symbol, asm_section *section, int64_t offset,
                   asm_layout_dependence dependence);
void symbol_define_label(asm_state *as, const asm_token *name);

/* For "global", "extern" and their like. */
void symbol_declare(asm_state *as, const asm_token *name, asm_symbol_kind kind,
                    lode_string attributes, int64_t common_size);

/* Defines a name for the format's own use, which stands for the start of `section`. */
void symbol_define_special(asm_state *as, lode_string name, asm_section *section);

/* Before and after a parse pass. Only values carry over from the previous one, and only for
 * symbols that this one defines again. */
void symbols_forget_declarations(asm_state *as);
void symbols_remove_stale_definitions(asm_state *as);

void symbol_report_undefined(asm_state *as, const asm_token *name, asm_symbol *symbol);

static inline bool is_external_kind(asm_symbol_kind kind)
{
    return kind == SYMBOL_EXTERN || kind == SYMBOL_REQUIRED;
}

static inline bool is_global_kind(asm_symbol_kind kind)
{
    return kind >= SYMBOL_GLOBAL && kind <= SYMBOL_COMMON;
}

static inline bool symbol_is_external(const asm_symbol *symbol)
{
    return is_external_kind(symbol->kind);
}

static inline bool symbol_is_global(const asm_symbol *symbol)
{
    return is_global_kind(symbol->kind);
}

/* Leaves in asm_symbols.defined just those that belong in a symbol table. */
void symbols_keep_listed(asm_state *as);

/* Takes a member of an asm_affixes. The first setting stands, so that the command line wins. */
void symbol_set_affix(asm_state *as, lode_string *affix, lode_string text);

/* Its name in the object file, with the requested prefix and suffix. */
lode_string symbol_get_output_name(asm_state *as, const asm_symbol *symbol);
