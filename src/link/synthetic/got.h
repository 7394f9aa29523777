/* The global offset table (GOT), and each symbol's indexes in it and in the PLT. */
#pragma once

#include "link/context.h"

typedef enum {
    GOT_ADDRESS,
    GOT_TLS_OFFSET,
    GOT_TLS_NEGATED_OFFSET,
    GOT_TLS_MODULE,
    GOT_TLS_MODULE_OFFSET,
    GOT_TLS_BASE_OFFSET, /* the second word of the pair for local-dynamic code */
    GOT_TLS_DESCRIPTOR,
    GOT_TLS_ARGUMENT,
    GOT_KIND_COUNT,
} got_kind;

typedef struct got_entry {
    symbol_id symbol;
    got_kind kind;
} got_entry;

/* What the loader must do to a word: nothing if the type is 0. The addend is the word's contents.
 */
elf_relocation get_got_relocation(const linker *link, uint32_t number);

static inline bool is_got_used(const linker *link)
{
    return link->got.count > 0 || link->plt_symbols.count > 0 || link->needs_got_base;
}

/* Writes the reserved words of .got or .got.plt, and returns their end. The first word of the GOT
 * is the address of .dynamic; the loader fills those of .got.plt for lazy binding. */
uint8_t *store_got_header(const linker *link, synthetic_kind section, uint8_t *out);

/* The symbol's auxiliary data, which is created if it has none. Valid until the next call. */
symbol_aux *obtain_symbol_aux(linker *link, symbol_id id);

/* copy_relocations.c: gives a library's symbol an address in the executable. May move
 * `link->symbols`. */
void allocate_copy_or_canonical_plt(linker *link, symbol_id id);
