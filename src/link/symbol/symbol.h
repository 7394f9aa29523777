/* A global symbol, and its entries in the GOT, the PLT and .dynsym. */
#pragma once

#include "base/string_view.h"
#include "link/ids.h"

/* A definition replaces one of a lower rank. */
typedef enum : uint8_t {
    SYMBOL_UNDEFINED,
    SYMBOL_SHARED,
    SYMBOL_WEAK,
    SYMBOL_COMMON,
    SYMBOL_STRONG,
    SYMBOL_LINKER_DEFINED, /* by a script, or by the linker itself */
} symbol_precedence;

/* What relocations ask of a symbol. */
enum {
    NEEDS_DYNSYM = 1 << 0, /* set for every symbol that is bound at run time, and used */
    NEEDS_GOT = 1 << 1,
    NEEDS_PLT = 1 << 2,
    NEEDS_COPY_OR_CANONICAL_PLT = 1 << 3,
    NEEDS_GOTTP = 1 << 4,
    NEEDS_TLSGD = 1 << 5,
    NEEDS_TLSDESC = 1 << 6,
    NEEDS_NEGATED_GOTTP = 1 << 7,
};

/* On AArch64 and RISC-V: the function takes arguments in registers that lazy binding clobbers. */
constexpr uint8_t STO_VARIANT_CALL = 0x80;

/* One cache line. */
typedef struct {
    const char *name; /* not always followed by a zero byte */
    uint64_t value;   /* within `section`; of a common symbol at first its size */
    uint32_t name_size;
    section_id section;
    uint32_t object;    /* where it is defined: in `objects`, or if shared in `libraries` */
    uint32_t index;     /* in that object's table; of a computed symbol, its output section */
    uint32_t aux_index; /* in `aux` */
    _Atomic uint32_t lazy_member; /* the first archive member that defines it, in `members` */
    _Atomic uint64_t group_owner; /* who has the COMDAT group of this name: see input_sections.c */
    uint16_t version;
    _Atomic uint8_t needs;
    symbol_precedence precedence;
    uint8_t type;
    uint8_t visibility;
    _Atomic uint8_t other_flags; /* of st_other, such as a variant calling convention */
    uint8_t common_alignment;    /* as a power of two */
    bool is_absolute;
    bool is_preemptible; /* the dynamic loader decides which definition counts */
    bool is_exported;
    /* Written only where one thread runs. */
    bool is_listed : 1;           /* in `globals` */
    bool is_required : 1;         /* an object refers to it, and not weakly */
    bool is_referenced : 1;       /* the same, by an object or a shared library */
    bool is_known_to_library : 1; /* a shared library refers to it or defines it */
    bool is_assigned : 1;         /* a script will define it */
    bool is_wrapped : 1;
    bool has_warning : 1;
    bool is_in_relocation : 1; /* only for --retain-symbols-file: an emitted relocation names it */
    bool bounds_sections : 1;  /* __start_NAME or __stop_NAME */
} link_symbol;

/* A symbol's entries in the tables that the linker makes. Each is a position plus one, or 0. */
typedef struct {
    symbol_id symbol;
    uint32_t got;
    uint32_t plt;
    uint32_t tls_offset;
    uint32_t tls_negated_offset;
    uint32_t tlsgd;
    uint32_t tls_descriptor;
    uint32_t dynamic_index; /* in .dynsym, whose first entry is empty anyway */
    bool is_copy;           /* this symbol, not an alias of it, carries the copy relocation */
} symbol_aux;

typedef struct {
    _Atomic uint64_t *entries; /* a hash above a symbol id */
    size_t capacity;
    size_t symbol_capacity;
    _Atomic uint32_t symbol_count;
} name_table;

typedef struct {
    symbol_id symbol;
    lode_string text;
} symbol_warning;

/* A name whose references have been redirected to another symbol: see symbol_versions.c. */
typedef struct {
    symbol_id alias;
    symbol_id target;
} symbol_alias;
