/* The procedure linkage table (PLT), and its unwind information. */
#pragma once

#include "link/target/target.h"

static inline const link_symbol *get_plt_symbol(const linker *link, uint32_t number)
{
    return &link->symbols[link->plt_symbols.items[number - 1]];
}

/* A static executable binds nothing lazily, and so has no header. */
static inline uint32_t get_plt_header_size(const linker *link)
{
    return link->is_dynamic ? link->plt->header_size : 0;
}

/* Null unless -z mark-plt applies to the output. */
static inline const plt_marks *get_plt_marks(const linker *link)
{
    return link->options->marks_plt && link->plt_symbols.count ? link->plt->marks : nullptr;
}

/* The entry in .plt. If there is a .plt.sec, it serves lazy binding only. */
static inline uint64_t get_lazy_plt_address(const linker *link, uint32_t number)
{
    return get_synthetic_address(link, SYNTHETIC_PLT) + get_plt_header_size(link) +
           (uint64_t)(number - 1) * link->plt->entry_size;
}

/* The relocations of the first `count_plt_relocations` entries are in .rela.plt, and the others in
 * .rela.dyn. */
uint32_t count_plt_relocations(const linker *link);
elf_relocation make_plt_relocation(const linker *link, uint32_t number);

/* Adjacent entries that use the stack in the same way. */
typedef struct {
    synthetic_kind section;
    uint32_t offset;
    uint32_t size;
    uint8_t stack_word_count; /* at the start of an entry, including the return address */
    uint8_t push_end;         /* the offset in an entry from which there is one word more, or 0 */
} plt_unwind_range;

enum {
    MAX_PLT_UNWIND_RANGE_COUNT = 4
};

typedef struct plt_unwind_ranges {
    plt_unwind_range items[MAX_PLT_UNWIND_RANGE_COUNT];
    size_t count;
} plt_unwind_ranges;

/* Ordered by section and offset. Empty under --no-ld-generated-unwind-info. */
plt_unwind_ranges get_plt_unwind_ranges(const linker *link);

/* plt_eh_frame.c */

typedef struct {
    uint64_t code_address;
    uint64_t fde_address;
} plt_fde;

typedef struct {
    plt_fde items[MAX_PLT_UNWIND_RANGE_COUNT];
    size_t count;
} plt_fdes;

void plan_plt_eh_frame(const linker *link);
plt_fdes get_plt_fdes(const linker *link);
