/* The state that the passes of one link share. */
#pragma once

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/input_file.h"
#include "base/parallel.h"
#include "link/input/input_file.h"
#include "link/layout/output_section.h"
#include "link/link.h"
#include "link/symbol/symbol.h"
#include "link/synthetic/synthetic_kind.h"

typedef struct {
    lode_arena arena;
    symbol_id next_symbol; /* a run of ids that only this worker hands out */
    symbol_id symbol_limit;
    char padding[64]; /* keeps workers off each other's cache lines */
} link_worker;

struct linker {
    const link_options *options;
    lode_report *report;
    const char *output_path; /* NULL when writing to `descriptor` */
    int descriptor;
    const link_emulation *emulation;
    const link_target *target;
    elf_format format;
    lode_arena arena; /* for the calling thread, outside parallel loops */
    parallel_pool *pool;
    link_worker *workers;
    size_t worker_count;

    /* Inputs */
    VECTOR(lode_file) files;
    link_names file_paths; /* of `files`; NULL for a temporary one */
    VECTOR(link_source) sources;
    VECTOR(link_archive *) archives;
    VECTOR(link_member) members; /* the first is unused */
    bool has_lazy_objects;       /* see lazy_objects.c */
    link_script *script;
    struct lto_state *lto; /* NULL unless a plug-in is loaded */

    /* Resolution */
    name_table names;
    object_vector lazy_libraries; /* see shared_lookup.c */
    symbol_id first_unsearched;
    link_symbol *symbols;  /* moves in symbols_reserve() */
    object_vector objects; /* in link order; the first is the linker's own */
    object_vector libraries;
    object_vector indirect_libraries; /* only other libraries need them */
    id_vector globals; /* the symbols that objects mention, in order of first mention */
    id_vector roots;   /* those that options and scripts request */
    VECTOR(symbol_warning) warnings;
    VECTOR(symbol_alias) aliases;
    id_vector versioned_references; /* such as "memcpy@GLIBC_2.2.5" */
    symbol_id entry;
    bool is_after_lto; /* symbols are being resolved again */
    bool is_position_independent;
    bool is_dynamic; /* there is a .dynamic section */

    /* Sections */
    input_section *sections;
    _Atomic uint32_t section_count;
    section_id synthetic[SYNTHETIC_COUNT];
    struct merge_state *merged;
    size_t frame_count; /* of the objects' live FDEs */
    struct sframe_table *sframe;
    id_vector link_order_rules; /* the script's rules that have SHF_LINK_ORDER sections */

    /* Tables */
    VECTOR(symbol_aux) aux; /* the first is empty */
    id_vector plt_symbols;
    synthetic_kind plt_call_section; /* has the entries that code calls: see plt.c */
    uint32_t plt_call_offset;        /* of the first of those */
    const struct plt_format *plt;
    uint32_t features;            /* of the output, such as IBT or BTI: see `feature_property` */
    uint32_t header_flags;        /* e_flags */
    VECTOR(struct got_entry) got; /* a word each */
    uint32_t tls_module;          /* a position in the GOT plus one */
    atomic_bool needs_tlsld;
    atomic_bool needs_got_base;
    bool counts_from_got_output; /* see `got_format` */
    atomic_bool has_static_tls;
    atomic_bool has_branch_to_data; /* or to an address that a script computes */
    struct dynamic_state *dynamic;
    VECTOR(struct separate_table) separate_tables;
    id_vector relocation_tables; /* their sections */

    /* Layout */
    VECTOR(output_section) outputs;
    id_vector output_order; /* those present, as the section table lists them */
    VECTOR(link_segment) segments;
    VECTOR(struct boundary_symbol) boundary_symbols;
    uint64_t page_size;
    bool separates_code; /* code shares no page with other sections */
    uint64_t header_address;
    uint64_t tls_start;
    uint64_t thread_pointer;                /* its value if the TLS block were at `tls_start` */
    struct shrunk_section *shrunk_sections; /* by section, on a target that deletes bytes */
    uint64_t max_alignment;                 /* of the output sections, likewise */
    uint64_t max_data_shift;                /* by which shrinking can move the data segment up */
    symbol_id global_pointer;
    struct thunk_state *thunks;
    VECTOR(struct synthetic_symbol) synthetic_symbols;
    uint64_t file_size;
    output_id section_table;
    output_id section_names;
    output_id symbol_table;
    output_id symbol_names;
    struct symbol_listing *listings; /* by object: its share of .symtab */
    uint32_t local_symbol_count;
    uint32_t *emitted_counts; /* of relocations, by section */
    uint32_t *symbol_indexes; /* in .symtab, by id, if relocations are kept */
};

/* ---- Accessors ---- */

/* For an error after which the output can still be written, as --noinhibit-exec requests. */
static inline lode_severity get_recoverable_severity(const linker *link)
{
    return link->options->continues_after_errors ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static inline lode_string get_symbol_name(const link_symbol *symbol)
{
    return (lode_string){symbol->name, symbol->name_size};
}

/* Whether the output itself has the definition. */
static inline bool symbol_is_defined_here(const link_symbol *symbol)
{
    return symbol->precedence > SYMBOL_SHARED;
}

/* An undefined weak symbol that is 0, and that the loader does not look up. */
static inline bool is_unresolved_weak(const link_symbol *symbol)
{
    return symbol->precedence == SYMBOL_UNDEFINED && !symbol->is_preemptible;
}

static inline const symbol_aux *get_symbol_aux(const linker *link, const link_symbol *symbol)
{
    return &link->aux.items[symbol->aux_index];
}

static inline bool section_is_live(const input_section *section)
{
    return atomic_load_explicit(&section->is_live, memory_order_relaxed);
}

static inline void section_set_live(input_section *section, bool is_live)
{
    atomic_store_explicit(&section->is_live, is_live, memory_order_relaxed);
}

static inline uint64_t get_section_address(const linker *link, const input_section *section)
{
    return link->outputs.items[section->output].address + section->offset;
}

static inline input_section *get_synthetic_section(const linker *link, synthetic_kind which)
{
    return &link->sections[link->synthetic[which]];
}

static inline uint64_t get_synthetic_address(const linker *link, synthetic_kind which)
{
    return get_section_address(link, get_synthetic_section(link, which));
}

static inline input_file *get_section_object(const linker *link, const input_section *section)
{
    return link->objects.items[section->object];
}

static inline symbol_id get_object_global(const input_file *object, uint32_t index)
{
    return object->global_ids[index - object->symbols.first_global];
}

/* The index may be out of range. */
static inline section_id get_object_section(const input_file *object, uint32_t index)
{
    section_id id = index < object->elf.section_count ? object->section_ids[index] : 0;
    return id ? id : SECTION_DISCARDED;
}

/* Declares `section` as a pointer to each section built from the object, in turn. */
#define OBJECT_EACH_SECTION(section, link, object)                                         \
    for (input_section * (section) = &(link)->sections[(object)->first_section];           \
         (section) < &(link)->sections[(object)->first_section + (object)->section_count]; \
         (section)++)

/* A section number that does not fit in a 16-bit field is kept elsewhere. */
static inline uint16_t narrow_section_index(uint32_t header_index)
{
    return header_index < SHN_LORESERVE ? (uint16_t)header_index : SHN_XINDEX;
}
