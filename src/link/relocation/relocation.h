/* The target-independent model of relocations.
 *
 * A relocation stores `value + addend - base`. A target's table gives the value and base of each
 * of its types, and choose_action() decides how this link computes the value. The scan and the
 * writer both call it, so the tables that the one reserves are those that the other uses. */
#pragma once

#include "link/context.h"

/* Code finds a thread-local variable in one of four ways, each cheaper than the one before:
 *
 *   general dynamic   call __tls_get_addr with a pair in the GOT, or call through a descriptor;
 *   local dynamic     call it once for this module, then add constant offsets;
 *   initial exec      add an offset from the GOT to the thread pointer;
 *   local exec        add a constant to the thread pointer.
 *
 * A compiler must assume that its code goes into a library. In an executable the linker rewrites
 * ("relaxes") the code to the last way, or to the third for a library's variable. */
typedef enum : uint8_t {
    VALUE_UNKNOWN,
    VALUE_NONE,
    VALUE_LABEL, /* the address of a definition, as one term of a difference */
    VALUE_SYMBOL,
    VALUE_PLT,
    VALUE_GOT_ENTRY,
    VALUE_GOT_BASE,
    VALUE_SIZE,
    VALUE_TLSGD, /* this and all that follow are about thread-local variables */
    VALUE_TLSLD,
    VALUE_DTPOFF,
    VALUE_TLSDESC,
    VALUE_TLSDESC_CALL,
    VALUE_GOTTP,
    VALUE_NEGATED_GOTTP, /* a GOT slot with the offset, negated */
    VALUE_TPOFF,
    VALUE_NEGATED_TPOFF, /* the offset, negated */
} relocation_value_kind;

typedef enum : uint8_t {
    BASE_ZERO,
    BASE_PAGE_OFFSET, /* only the low 12 bits are used, so the load address does not matter */
    BASE_PC,
    BASE_PC_PAGE, /* both addresses are rounded down to 4 KiB */
    BASE_PC_WORD, /* the relocation's address is rounded down to 4 bytes */
    BASE_GOT,
    BASE_GOT_PAGE,
} relocation_base;

typedef enum : uint8_t {
    RANGE_ANY,
    RANGE_SIGNED,
    RANGE_UNSIGNED,
    RANGE_EITHER,
} relocation_range;

typedef struct {
    alignas(8) relocation_value_kind value_kind;
    relocation_base base;
    uint8_t size; /* of the bytes that it changes */
    relocation_range range;
    uint8_t bit_count;      /* of the range */
    uint8_t field;          /* a target's instruction format, or 0 for an integer of `size` bytes */
    uint8_t alignment_mask; /* with a `field`: the bits of the value that must be 0 */
} relocation_type;

typedef enum {
    ACTION_PLAIN,                 /* as the type says */
    ACTION_COPY_OR_CANONICAL_PLT, /* the same, once a library's symbol has an address in this
                                     executable */
    ACTION_DYNAMIC_RELATIVE,      /* the loader adds the load address */
    ACTION_DYNAMIC_SYMBOLIC,      /* the loader looks the symbol up */
    ACTION_DYNAMIC_OWN_TLS,       /* the loader adds the offset of this module's TLS block */
    ACTION_CALL_PLT,  /* a branch goes through the PLT, although its type does not say so */
    ACTION_RELAX_GOT, /* the code is rewritten to use the address itself */
    ACTION_TO_LOCAL_EXEC,
    ACTION_TO_INITIAL_EXEC,
    ACTION_NOT_PIC,
    ACTION_UNKNOWN_CODE, /* it must be rewritten, and cannot be */
} relocation_action;

/* Positions in a section's table of relocations. */
typedef struct {
    uint32_t first;
    uint32_t end;
} relocation_span;

#define ALL_RELOCATIONS ((relocation_span){0, UINT32_MAX})

/* One relocation of a section, with all that is known about it. */
typedef struct {
    const linker *link;
    const input_file *object;
    const input_section *section;
    elf_relocations table;
    uint64_t input_size;

    size_t position;
    elf_relocation entry;
    uint64_t output_offset; /* differs from the entry's in .eh_frame */
    const relocation_type *type;
    const link_symbol *symbol;
    link_symbol scratch;
} relocation_context;

static inline bool is_word_relocation(const linker *link, const relocation_type *type)
{
    return type->size == elf_word_size(link->format) && !type->field;
}

/* The input's bytes at a distance from the relocated field. A byte outside the section is -1. */
int relocation_get_byte(const relocation_context *reloc, int distance);
bool relocation_has_code(const relocation_context *reloc, int distance, lode_string code);

/* Whether the next relocation is at this distance, as that of a call to __tls_get_addr is. */
bool relocation_is_followed(const relocation_context *reloc, int distance);

relocation_action choose_for_tls(const relocation_context *reloc);
relocation_action choose_for_size(const relocation_context *reloc);

/* The value that a relocation with ACTION_DYNAMIC_OWN_TLS leaves for the loader to add to. */
uint64_t get_own_tls_addend(const linker *link, const relocation_type *type,
                            const link_symbol *symbol, int64_t addend);

/* Whether the relocation can be handled without the one before it. */
bool relocation_is_independent(const linker *link, const elf_relocations *table, size_t position);

/* Tables outside a COMDAT group may still name its dropped code. */
bool may_refer_to_discarded(const input_section *section);

enum {
    /* A file that was compiled with the wrong options has the same mistake all over. */
    MAX_ERRORS_PER_REPORT = 10
};

#define CAUSE_DISCARDED "refers to a discarded section"

/* The cause goes on from "R_X86_64_PC32 against 'name' in function 'main' (.text+0x5) ". */
[[gnu::cold, gnu::noinline]] void
report_relocation(lode_report *report, const relocation_context *reloc, const char *cause);
/* An error, or a warning under --noinhibit-exec. */
[[gnu::cold, gnu::noinline]] void report_recoverable_relocation(lode_report *report,
                                                                const relocation_context *reloc,
                                                                const char *cause);
void warn_about_relocation(lode_report *report, const relocation_context *reloc, const char *cause);

[[gnu::cold, gnu::noinline]] void report_malformed_relocation(lode_report *report,
                                                              const relocation_context *reloc);
