/* The interface to a target architecture. Everything that depends on the processor is behind it,
 * and targets.c lists the implementations. A function that a target does not need is null. */
#pragma once

#include "format/elf_encode.h"
#include "link/relocation/relocation.h"

/* The relocation types that the linker leaves for the dynamic loader. */
typedef struct {
    uint16_t word; /* stores a symbol's address plus the addend */
    uint16_t relative;
    uint16_t got;
    uint16_t plt;
    uint16_t copy;
    uint16_t irelative;
    uint16_t tls_module;
    uint16_t tls_module_offset;
    uint16_t tls_offset;
    uint16_t tls_negated_offset; /* i386 only */
    uint16_t tls_descriptor;
} dynamic_types;

typedef struct {
    synthetic_kind base;    /* the section at which _GLOBAL_OFFSET_TABLE_ points */
    uint8_t reserved_count; /* of words at the start of .got */
    uint8_t plt_reserved_count;
    /* Under a user's script, GOT offsets count from the output section that has .got, which
     * start-up code for GNU ld loads into the GOT register. */
    bool counts_from_output;
    bool marks_resolver_slot; /* the first word of .got.plt is -1 */
} got_format;

/* Variant I has the TLS block above the thread pointer, after the thread control block (TCB).
 * Variant II has it just below the thread pointer. */
typedef struct {
    bool is_variant_2;
    uint8_t tcb_size;
    uint16_t dtv_bias; /* subtracted from every offset that __tls_get_addr receives */
    /* In an executable, local-dynamic code then adds its offsets to the thread pointer. */
    bool relaxes_local_dynamic;
} tls_format;

typedef void plt_entry_writer(const linker *link, uint8_t *out, uint32_t number);

/* How -z mark-plt lets the loader find each entry's indirect jump, to make it a direct one. The
 * jump's address is the addend of the slot's relocation. */
typedef struct {
    uint32_t tags[3]; /* for the PLT's address, its size and the size of an entry */
    char glibc_version[24];
    uint8_t jump_offset; /* in an entry */
} plt_marks;

typedef struct plt_format {
    uint8_t header_size;
    uint8_t entry_size;
    /* Until its symbol is bound, a slot points `lazy_offset` bytes into the header or its entry. */
    bool binds_through_entry;
    uint8_t lazy_offset;
    bool omits_irelative;       /* from DT_JMPREL, where the lazy loader would reject it */
    char mapping_letter;        /* of the mapping symbol for its code, or 0 */
    uint8_t header_data_offset; /* of a literal, or 0 */
    uint32_t dynamic_tags[2];   /* that tell the loader of this form */
    void (*write_header)(const linker *link, uint8_t *out);
    plt_entry_writer *write_entry;
    /* If set, `write_entry` writes only the code for lazy binding, and this the code that is
     * called, in .plt.sec. */
    plt_entry_writer *write_call_entry;
    struct plt_unwind_ranges (*get_unwind_ranges)(const linker *link);
    const plt_marks *marks;
} plt_format;

/* The lines that the default script has for this target only. Any of them may be null. */
typedef struct {
    const char *after_constants;
    const char *before_data;
    const char *after_data;
    const char *before_bss;
    const char *after_bss;
    const char *at_end;
    const char *bare_metal_end; /* in a bare-metal emulation: everything from .data on */
} default_script_parts;

/* The symbols that newlib's start-up code and sbrk() use. */
#define NEWLIB_BSS_START_SCRIPT "PROVIDE(__bss_start__ = .);\n"
#define NEWLIB_END_SCRIPT \
    "PROVIDE(__bss_end__ = .); PROVIDE(_bss_end__ = .); PROVIDE(__end__ = .);\n"

typedef struct {
    const char *name; /* null if the inputs' sections are dropped */
    uint32_t section_type;
    uint32_t segment_type; /* or 0 */
} attributes_format;

typedef struct {
    uint8_t abi;                  /* 0 if SFrame has none for the target */
    int8_t return_address_offset; /* 0 if it is not fixed */
    uint16_t pc32_type;           /* relocation types, for -r */
    uint16_t pc64_type;
} sframe_format;

typedef struct property_list property_list;
typedef struct section_patch section_patch;

struct link_target {
    const char *name;
    const char *format_name;  /* for OUTPUT_FORMAT */
    const char *architecture; /* how the argument of OUTPUT_ARCH starts */
    uint16_t machine;
    elf_format format;
    bool has_addends;           /* RELA. With REL, addends are in the bytes to relocate. */
    bool separates_code;        /* the default of -z separate-code */
    bool has_plt_base_register; /* a position-independent PLT needs the GOT's address in it */
    bool has_thumb_bit;         /* bit 0 of a function's address selects its instruction set */
    bool has_cross_ld;          /* see follows_cross_ld() */
    bool has_exidx;             /* see arm_exidx.c */
    uint8_t dwarf_stack_pointer;
    uint8_t dwarf_program_counter;
    uint32_t eh_frame_type;    /* a section type that stands for SHT_PROGBITS, or 0 */
    uint32_t feature_property; /* the GNU property with the bits of `link->features` */
    uint32_t variant_call_tag; /* the dynamic tag for a PLT with STO_VARIANT_CALL symbols */
    uint32_t max_page_size;
    const char *not_pic_cause; /* the end of that message, if it has a hint for this target */
    const char *interpreter;
    const char *library_directories[6]; /* up to a null pointer */
    default_script_parts script;
    got_format got;
    tls_format tls;
    sframe_format sframe;
    attributes_format attributes;

    /* ---- Relocations ---- */

    const relocation_type *types;
    size_t type_count; /* an unknown type follows them */
    uint32_t
        marker_type; /* a frequent type that changes no byte; only -r and --emit-relocs see it */
    dynamic_types dynamic;

    /* An instance of the loop in apply.h. `out` is where the section starts as it is written; only
     * the bytes near the relocations of `span` are accessed. */
    void (*apply_relocations)(const linker *link, const input_section *section,
                              relocation_span span, uint8_t *out, lode_report *report);

    /* For REL: completes a relocation from the bytes at its location. */
    void (*read_addend)(relocation_context *reloc);

    /* For REL, and a type with a `field`. False if the addend does not fit. */
    bool (*write_addend)(const relocation_type *type, uint8_t *loc, int64_t addend);

    /* Whether a PC-relative relocation whose type does not say so is the operand of a branch. */
    bool (*is_branch_operand)(const relocation_context *reloc);

    /* Whether the code at the relocation is a GOT or TLS sequence that `relax` can rewrite. */
    bool (*can_relax)(const relocation_context *reloc);

    /* `value` is the symbol's address, its offset from the thread pointer, or the address of the
     * GOT entry with that offset, according to the action. */
    void (*relax)(const section_patch *patch, const relocation_context *reloc,
                  relocation_action action, uint64_t value);

    /* For --emit-relocs: the relocation that describes the code after `action`, or after
     * `relax_section`. */
    elf_relocation (*get_relaxed_relocation)(const relocation_context *reloc,
                                             relocation_action action);

    /* ---- Changing the size of code ---- */

    const struct thunk_support *thunks;

    /* See shrink_sections.c. Sets relaxed types and pending deletions, but moves nothing. */
    void (*relax_section)(const linker *link, const input_section *section, lode_arena *arena);
    void (*trim_alignment)(const linker *link, input_section *section, lode_report *report);
    const relocation_type *relaxed_types;

    /* ---- Synthetic contents ---- */

    /* Checks that the objects are compatible, and sets the output's e_flags and attributes. */
    void (*merge_attributes)(linker *link);

    /* Applies the target's options to the merged GNU properties. */
    void (*finish_properties)(linker *link, property_list *properties);

    const plt_format *(*select_plt)(const linker *link);

    /* Pads a gap in an executable section, instead of zeros. */
    void (*fill_code)(uint8_t *out, uint64_t size);
};

/* A name for -m. */
struct link_emulation {
    char name[20];
    char triple[24]; /* a pattern for the prefix of a cross linker's name */
    const link_target *target;
    uint64_t image_base;
    bool is_bare_metal;
};

extern const link_target target_aarch64;
extern const link_target target_arm;
extern const link_target target_i386;
extern const link_target target_riscv32;
extern const link_target target_riscv64;
extern const link_target target_x86_64;

/* targets.c. Each returns null if there is none. */

const link_emulation *find_emulation(lode_string name);
const link_emulation *get_default_emulation(const link_target *target); /* `target` may be null */
const link_target *find_target_by_format(lode_string format_name);
const link_target *find_target_by_header(const elf_header *header);

/* The target that the OUTPUT_FORMAT command in a library's script names. */
const link_target *find_target_in_script(lode_string text);

bool is_known_architecture(lode_string name);

static inline void store_instructions(uint8_t *out, const uint32_t *code, size_t count)
{
    for (size_t index = 0; index < count; index++)
        out = store(out, code[index], 4);
}

/* ---- Relocation records ---- */

static inline const relocation_type *get_relocation_type(const link_target *target, uint32_t number)
{
    return &target->types[min_u64(number, target->type_count)];
}

/* For REL. False if the addend does not fit. */
static inline bool store_addend(const link_target *target, const relocation_type *type,
                                uint8_t *loc, int64_t addend)
{
    if (type->field)
        return target->write_addend(type, loc, addend);
    store(loc, (uint64_t)addend, type->size);
    return true;
}

static inline size_t get_relocation_size(const linker *link)
{
    return elf_relocation_size(link->format, link->target->has_addends);
}

static inline uint8_t *store_output_relocation(const linker *link, uint8_t *out,
                                               elf_relocation relocation)
{
    return store_relocation(out, link->format, link->target->has_addends, relocation);
}
