/* What the i386 and x86-64 targets share. */
#pragma once

#include "link/relocation/apply.h"
#include "link/synthetic/plt.h"

#define NOP_2 "\x66\x90"
#define NOP_6 "\x66\x0f\x1f\x44\0\0"

enum {
    X86_PLT_ENTRY_SIZE = 16, /* also of the header */
    X86_PLT_LAZY_OFFSET = 6, /* after an entry's indirect jump */
};

/* The medium and large code models have data more than 2 GiB away from the code. */
#define X86_LARGE_DATA_SCRIPT                                              \
    ".lbss : { *(.lbss .lbss.* LARGE_COMMON) }\n"                          \
    ". = SEGMENT_START(ldata-segment, .);\n"                               \
    ".lrodata ALIGN(CONSTANT(MAXPAGESIZE)) : { *(.lrodata .lrodata.*) }\n" \
    ".ldata ALIGN(CONSTANT(MAXPAGESIZE)) : { *(.ldata .ldata.*) }\n"

/* The members of `link_target` that both targets have. */
#define X86_TARGET_MEMBERS                                                                   \
    .architecture = "i386", .separates_code = true,                                          \
    .not_pic_cause =                                                                         \
        "is not position-independent; compile with -fPIC, or in assembly use 'default rel'", \
    .eh_frame_type = 0x70000001, .feature_property = GNU_PROPERTY_X86_FEATURE_1_AND,         \
    .max_page_size = 0x1000, .script = {.after_bss = X86_LARGE_DATA_SCRIPT},                 \
    .got = {SYNTHETIC_GOT_PLT, .plt_reserved_count = 3},                                     \
    .tls = {.is_variant_2 = true, .relaxes_local_dynamic = true},                            \
    .is_branch_operand = x86_is_branch_operand, .finish_properties = x86_finish_properties

#define X86_PLT_MEMBERS                                                  \
    .header_size = X86_PLT_ENTRY_SIZE, .entry_size = X86_PLT_ENTRY_SIZE, \
    .binds_through_entry = true, .get_unwind_ranges = x86_get_plt_unwind_ranges

bool x86_is_branch_operand(const relocation_context *reloc);
void x86_finish_properties(linker *link, property_list *properties);
plt_unwind_ranges x86_get_plt_unwind_ranges(const linker *link);
bool x86_uses_ibt_plt(const linker *link);

/* Whether the entry ends with a return instruction that no call matches, which a shadow stack
 * forbids. That is the case on i386 for an IFUNC whose callers may not have set ebx. */
bool x86_is_returning_plt_entry(const linker *link, uint32_t number);

/* Completes the PLT entry at `entry` and `address` from `out` on: push argument; jmp header */
void x86_store_lazy_binding_call(const linker *link, uint8_t *entry, uint8_t *out, uint64_t address,
                                 uint64_t argument);

/* Turns "mov, lea or add register, [memory]" into "mov or add register, value". */
void x86_store_immediate(uint8_t *loc, uint64_t value);

/* Turns the indirect call or jump whose displacement is at `reloc` into a direct one to `address`.
 */
void x86_store_direct_branch(const section_patch *patch, const relocation_context *reloc,
                             uint64_t address);

/* 1 if that moves the displacement back by a byte, for -z call-nop=suffix-..., and otherwise 0. */
uint64_t x86_get_branch_shift(const relocation_context *reloc);

void x86_fill_with_nops(uint8_t *out, uint64_t size, size_t max_nop_size);

static inline uint8_t *store_code(uint8_t *out, lode_string code)
{
    return mempcpy(out, code.data, code.size);
}

/* A displacement counts from the end of its instruction, of which it is the last field. */
static inline uint64_t x86_get_displacement(const section_patch *patch,
                                            const relocation_context *reloc, uint64_t address)
{
    return address - (get_relocation_address(patch, reloc) + 4);
}

ALWAYS_INLINE void x86_apply_relocation(void *patch, const relocation_context *reloc,
                                        relocation_action action)
{
    apply_relocation(patch, reloc, action, nullptr);
}
