/* Range-extension thunks (veneers), and patches for processor errata. See layout/thunks.c. */
#pragma once

#include "link/relocation/relocation.h"

constexpr int MAX_THUNK_SECTION_COUNT = 1024;
constexpr uint64_t ERRATUM_PAGE_SIZE = 0x1000;

/* What makes two thunks the same. It has no padding, since it is hashed as bytes. */
typedef struct {
    int64_t addend;  /* of a patch: the offset of the instruction that it replaces */
    uint32_t symbol; /* a global symbol's id, or a local one's index; of a patch: its section */
    uint32_t object; /* that has the local symbol, or 0 */
    uint32_t group;
    uint32_t kind; /* defined by the target */
} thunk_key;

typedef struct {
    thunk_key key;
    section_id section;
    uint32_t offset;
    uint32_t next_in_group; /* an index in `thunks`, or 0 */
    uint32_t next_patch;    /* of the same section, likewise */
} link_thunk;

typedef VECTOR(thunk_key) thunk_requests;

typedef struct {
    uint8_t size;
    uint8_t reserved_size; /* by which its section grows */
    uint8_t alignment;
    bool is_thumb;
    const char *patch_name; /* null unless it is a patch */
    struct {
        uint8_t offset;
        char letter;
    } mapping_symbols[3]; /* up to one without a letter */
} thunk_format;

typedef struct thunk_support {
    uint32_t group_size;        /* less than the reach of a branch */
    uint32_t script_group_size; /* under a user's script: GNU ld's */
    uint64_t min_reach;         /* in less code than this no branch needs a thunk; 0 if any may */
    bool pads_under_script;     /* with patches, as GNU ld does: see thunks.c */
    /* Returns by how much any distance from the section can change without changing the result. */
    uint64_t (*find_thunks)(const linker *link, const input_section *section,
                            thunk_requests *requests);
    thunk_format (*get_format)(uint32_t kind);
    void (*write_thunk)(const linker *link, const link_thunk *thunk, uint8_t *out);
    bool (*needs_patches)(const linker *link);
    void (*find_patches)(const linker *link, const input_section *section,
                         thunk_requests *requests);
    /* Replaces the relocated instruction at `loc`. */
    void (*branch_to_patch)(const linker *link, const link_thunk *patch, uint8_t *loc,
                            lode_report *report);
} thunk_support;

/* How far a distance is from the bounds of a signed field. */
static inline uint64_t get_slack(uint64_t distance, unsigned bit_count)
{
    uint64_t magnitude = (int64_t)distance < 0 ? -distance : distance;
    uint64_t limit = UINT64_C(1) << (bit_count - 1);
    return max_u64(magnitude, limit) - min_u64(magnitude, limit);
}

/* Adds the thunks that the current layout lacks. True if there are any, so that it must be redone.
 */
bool create_thunks(linker *link);
void add_thunk_symbols(linker *link);
void release_thunks(linker *link);

/* A thunk to the relocation's symbol that is within reach of `section`. */
thunk_key make_thunk_key(const relocation_context *reloc, const input_section *section,
                         uint32_t kind, int64_t addend);
thunk_key make_patch_key(const linker *link, const input_section *section, uint32_t kind,
                         uint64_t offset);

/* The group of thunks that the code of a section can reach, or 0. */
uint32_t get_thunk_group(const linker *link, const input_section *section);

const link_thunk *find_thunk(const linker *link, thunk_key key); /* null if there is none */
uint64_t get_thunk_address(const linker *link, const link_thunk *thunk);
const link_symbol *get_thunk_symbol(const linker *link, thunk_key key, link_symbol *scratch);

/* Of the instruction that the patch replaces. */
uint64_t get_patched_address(const linker *link, const link_thunk *patch);

/* The four bytes at `offset`, with their relocations applied. */
uint32_t get_relocated_instruction(const linker *link, const input_section *section,
                                   uint64_t offset);

/* Reports a patch that a branch of so many bits cannot reach, or return from. */
void check_patch_distance(const linker *link, const link_thunk *patch, unsigned bit_count,
                          lode_report *report);

/* For a section with `has_patches`, once it is relocated. */
void branch_to_patches(const linker *link, const input_section *section, uint8_t *out,
                       lode_report *report);
