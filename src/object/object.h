/* A relocatable object under construction: sections, symbols, groups and relocations.
 *
 * This library knows no source syntax. A front end resolves its own attributes and expressions,
 * fills in an object_file, and calls the writer of one format. Section types and flags, and
 * relocation types, are the numbers of that format.
 *
 * A front end that leaves addresses to this library appends fragments and fixups too (fragment.h),
 * and then calls object_lay_out() and elf_resolve_fixups() before the writer. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

/* Ids count from 1, in the order of creation. 0 means none. */
typedef uint32_t object_section_id;
typedef uint32_t object_symbol_id;
typedef uint32_t object_group_id;

/* The values of object_symbol.section that are not sections. */
constexpr object_section_id OBJECT_UNDEFINED = 0;
constexpr object_section_id OBJECT_EXPRESSION = UINT32_MAX - 3; /* see object_front_end */
constexpr object_section_id OBJECT_LARGE_COMMON = UINT32_MAX - 2;
constexpr object_section_id OBJECT_COMMON = UINT32_MAX - 1;
constexpr object_section_id OBJECT_ABSOLUTE = UINT32_MAX;

/* These three enumerations have ELF's values. */
typedef enum : uint8_t {
    OBJECT_LOCAL,
    OBJECT_GLOBAL,
    OBJECT_WEAK,
    OBJECT_UNIQUE = 10,
} object_binding;

typedef enum : uint8_t {
    OBJECT_NO_TYPE,
    OBJECT_DATA,
    OBJECT_FUNCTION,
    OBJECT_SECTION,
    OBJECT_FILE,
    OBJECT_COMMON_DATA,
    OBJECT_TLS,
    OBJECT_IFUNC = 10,
} object_symbol_type;

typedef enum : uint8_t {
    OBJECT_DEFAULT_VISIBILITY,
    OBJECT_INTERNAL,
    OBJECT_HIDDEN,
    OBJECT_PROTECTED,
} object_visibility;

typedef struct {
    lode_string name;
    uint64_t value; /* the offset in `section`; for a common symbol, its alignment */
    uint64_t size;
    object_section_id section;
    uint32_t fragment;    /* before layout, as in object_location */
    uint32_t table_index; /* set by the writer */
    object_binding binding;
    object_symbol_type type;
    object_visibility visibility;
    bool is_temporary; /* ELF: omitted from the symbol table */
} object_symbol;

/* The field receives symbol + addend, minus its own address if it is PC-relative. Where a format
 * has implicit addends, the writer stores `addend` in the field. */
typedef struct {
    uint64_t offset;
    int64_t addend;
    object_symbol_id symbol; /* 0 for an absolute address */
    uint16_t type;
    uint8_t size; /* of the field, in bytes */
    bool is_relative;
} object_relocation;

typedef struct object_fragment object_fragment;
typedef struct object_fixup object_fixup;

typedef struct {
    lode_string name; /* in Mach-O, "segment,section" */
    object_section_id id;
    object_group_id group;
    object_symbol_id symbol;          /* see object_get_section_symbol() */
    object_section_id linked_section; /* ELF: sh_link */
    uint32_t type;
    uint64_t flags;
    uint64_t alignment;
    uint64_t entry_size;
    bool has_contents;             /* false for .bss and its like */
    bool has_adjacent_relocations; /* ELF: its relocation section follows it, even if empty */
    bool is_omitted;               /* ELF: not written, like a subsection */
    uint64_t reserved_size;        /* without contents */
    lode_buffer contents;
    VECTOR(object_relocation) relocations;
    VECTOR(object_fragment) fragments;
    VECTOR(object_fixup) fixups;

    /* Set by object_merge_subsection() */
    object_section_id parent;
    uint32_t first_fragment;
    uint64_t parent_offset;

    /* Set by the writer */
    uint32_t table_index;
    uint64_t address;
} object_section;

/* Sections that a linker keeps or discards together. */
typedef struct {
    object_symbol_id signature; /* ELF; in COFF, it is the first symbol defined in the leader */
    object_section_id leader;   /* COFF: the other members are associated with this section */
    uint8_t selection;          /* COFF_SELECT_; in ELF, any value but 0 means GRP_COMDAT */
} object_group;

typedef struct {
    lode_arena *arena;
    VECTOR(object_section *) sections;
    VECTOR(object_symbol) symbols;
    VECTOR(object_group) groups;
} object_file;

/* Names are not copied. A new section has contents, and its other fields are zero. */
object_section *object_add_section(object_file *object, lode_string name);
object_group_id object_add_group(object_file *object, object_group group);

static inline object_symbol_id object_add_symbol(object_file *object, object_symbol symbol)
{
    VECTOR_PUSH(&object->symbols, symbol);
    return (object_symbol_id)object->symbols.count;
}

/* The symbol for the start of `section`, which the first call creates. */
object_symbol_id object_get_section_symbol(object_file *object, object_section *section);

/* Appends a field of `relocation.size` zero bytes, and `relocation` for it. */
void object_append_relocated_field(object_section *section, object_relocation relocation);

/* Overwrites `size` bytes at `offset` with the low bytes of `value`. */
void object_store_field(lode_buffer *contents, uint64_t offset, size_t size, int64_t value);

void object_free(object_file *object);

/* The pointer is valid until the next symbol is added. */
static inline object_symbol *object_get_symbol(const object_file *object, object_symbol_id id)
{
    return &object->symbols.items[id - 1];
}

static inline object_section *object_get_section(const object_file *object, object_section_id id)
{
    return object->sections.items[id - 1];
}

static inline object_group *object_get_group(const object_file *object, object_group_id id)
{
    return &object->groups.items[id - 1];
}

static inline bool object_is_in_section(const object_symbol *symbol)
{
    return symbol->section != OBJECT_UNDEFINED && symbol->section < OBJECT_EXPRESSION;
}

static inline uint64_t object_get_section_size(const object_section *section)
{
    return section->has_contents ? section->contents.count : section->reserved_size;
}
