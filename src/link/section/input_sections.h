/* Input sections and synthetic sections. */
#pragma once

#include "elf/crel.h"
#include "link/context.h"

enum {
    SHF_LARGE = 0x10000000, /* x86-64: may lie more than 2 GiB away from the code */
    SHN_LARGE_COMMON = 0xff02,
};

/* input_sections.c */

/* Sets the rule that takes the section, and whether it is live before garbage is collected. */
void classify_section(const linker *link, input_file *object, input_section *section);

/* Whether a pattern of --unique gives the section an output section of its own. */
bool is_unique_section(const linker *link, const input_section *section);

/* The indexes of a group's sections, 4 bytes each. */
elf_bytes get_group_members(const input_file *object, uint32_t section_index);

/* As the options say, or else as the objects do. */
bool has_executable_stack(const linker *link);

/* decompress.c: replaces the section's bytes, size and alignment with the real ones. */
bool decompress_section(input_file *object, input_section *section, lode_arena *arena);

/* Whether the section has SHF_COMPRESSED, or the older ".zdebug" format. */
static inline bool is_compressed_section(const input_section *section)
{
    return (section->flags & SHF_COMPRESSED) ||
           (!(section->flags & SHF_ALLOC) && strncmp(section->name, ".zdebug", 7) == 0);
}

/* relocation_tables.c */

/* In a section's `relocations`: the table is in its object's `rewritten_relocations`. */
#define RELOCATIONS_REWRITTEN (UINT32_C(1) << 31)

static inline bool is_relocation_section_type(uint32_t type)
{
    return type == SHT_RELA || type == SHT_REL || type == ELF_SHT_CREL;
}

/* Opens a REL or RELA section, or decodes a CREL section into `arena`. False if it is malformed. */
bool read_relocation_table(const input_file *object, const elf_section *header, lode_arena *arena,
                           elf_relocations *table);

/* Once the object's sections are built. False after an error. */
bool attach_relocations(const linker *link, input_file *object, lode_arena *arena);
elf_relocations section_relocations(const input_file *object, const input_section *section);
void replace_relocations(input_file *object, input_section *section, elf_relocations table,
                         lode_arena *arena);

/* section_types.c */

typedef enum {
    SECTION_TYPE_CONTENTS, /* concatenating and relocating such sections preserves their meaning */
    SECTION_TYPE_METADATA, /* read or ignored by the linker, and never copied */
    SECTION_TYPE_UNKNOWN,
} section_type_class;

section_type_class classify_section_type(const linker *link, const input_file *object,
                                         const elf_section *header);

/* Discards a section of SECTION_TYPE_UNKNOWN, with a warning or an error. */
void reject_unknown_section(input_file *object, input_section *section);

/* link_order.c */

/* The section that sh_link names, or SECTION_NONE without SHF_LINK_ORDER. */
section_id get_linked_section(const input_file *object, const input_section *section);

/* Discards the object's SHF_LINK_ORDER sections whose linked section is not in the output. */
void discard_unlinked_sections(const linker *link, const input_file *object,
                               bool is_liveness_final);

/* The first runs once sections are placed; the second after a layout pass. */
void find_link_order_rules(linker *link);
bool sort_link_order_sections(const linker *link); /* true if the order has changed */

/* arm_exidx.c */

/* By code section: its .ARM.exidx section, or 0. */
section_id *find_exidx_sections(linker *link);

/* After a layout. True if that must be repeated. */
bool merge_exidx_sections(linker *link);

/* ctors.c */
bool needs_reversing(const linker *link, const input_section *section);
void reverse_entries(input_file *object, input_section *section, lode_arena *arena);

/* synthetic.c */

/* Capacity for the sections that the linker makes, in this pass and later ones. */
size_t count_synthetic_sections(const linker *link);
void create_synthetic_sections(linker *link); /* most start empty; later passes size them */

/* A table that is in no script, and that is not loaded. */
output_id add_table(linker *link, const char *name, uint32_t type, uint64_t alignment);
input_section *add_table_part(linker *link, output_id table, section_writer *writer,
                              uint32_t object, uint64_t size);

static inline void plan_synthetic_section(const linker *link, synthetic_kind which, uint64_t size,
                                          section_writer *writer)
{
    input_section *section = get_synthetic_section(link, which);
    section->size = size;
    section->writer = writer;
    section->content = CONTENT_SYNTHETIC;
}

static inline bool has_synthetic_section(const linker *link, synthetic_kind which)
{
    return get_synthetic_section(link, which)->size > 0 &&
           section_is_live(get_synthetic_section(link, which));
}

/* build_id.c: the id is a digest of the digests of the file's parts, so threads share the work. */

typedef struct {
    uint8_t bytes[20];
} content_digest;

void plan_build_id(const linker *link);
content_digest digest_bytes(const linker *link, const void *bytes, size_t size);
lode_string finish_build_id(linker *link, const content_digest *parts, size_t count);

/* The predecessor of a COMDAT group. */
static inline bool is_linkonce_section(const input_section *section)
{
    const char *name = section->name;
    return name[0] == '.' && name[1] == 'g' && !(section->flags & SHF_GROUP) &&
           string_starts_with(string_from(name), STRING(".gnu.linkonce."));
}
