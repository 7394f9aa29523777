/* Input files: relocatable objects, shared libraries and archives. */
#pragma once

#include "base/bits.h"
#include "base/compiler.h"
#include "base/diagnostics.h"
#include "elf/reader.h"
#include "format/archive.h"
#include "link/section/input_section.h"

#include <elf.h>

/* A relocation, as the object has it, that the dynamic loader must finish. */
typedef struct {
    uint64_t offset : 48; /* in the section as it is written */
    uint16_t type : 16;   /* of the input relocation */
    int64_t addend;
    section_id section;
    uint32_t symbol_index;
} dynamic_relocation;

typedef VECTOR(dynamic_relocation) dynamic_relocation_vector;

typedef struct {
    symbol_id symbol;
    section_id section;
    uint64_t offset;
} symbol_use;

typedef VECTOR(symbol_use) symbol_uses;

typedef struct {
    uint32_t section_index;
    symbol_id signature;           /* 0 if it is not a COMDAT group */
    bool may_have_several_members; /* false once the group is discarded */
} section_group;

typedef struct input_file input_file;

/* What only a shared library has. */
typedef struct {
    const char *soname;
    bool is_needed_by_path;
    uint32_t soname_offset;     /* in the output's .dynstr */
    elf_bytes versions;         /* 16 bits for each symbol */
    const char **version_names; /* by version number, of both definitions and requirements */
    uint32_t version_count;
    uint16_t *output_versions; /* by version number: its number in the output, or 0 */
    const char **needed;
    uint32_t needed_count;
    const char *run_path;
    const char *audit_libraries;     /* DT_AUDIT */
    uint16_t default_import_version; /* its number in the output, for --default-imported-symver */
    bool searches_dependencies;
    const input_file
        *root; /* if --copy-dt-needed-entries has added it: the library that needs it */
    /* From .gnu.hash; empty unless that has exactly the definitions. */
    elf_bytes filter;
    elf_bytes buckets;
    const uint8_t *chains;
    uint32_t first_hashed;
    /* Built on first use. Each item has a symbol's index in its lower half. */
    uint64_t *definitions_by_hash; /* without .gnu.hash */
    uint32_t definition_count;
    uint64_t *variables_by_address;
    uint32_t variable_count;
    bool is_lazy;
} shared_file;

/* A relocatable object or a shared library. */
struct input_file {
    const char *path;        /* of the archive, for a member */
    lode_string member_name; /* empty otherwise */
    lode_string contents;
    lode_report report; /* filled by whichever thread works on the object */
    bool is_open;
    bool is_named; /* `global_ids` and `groups` are filled */
    bool is_loaded;
    bool awaits_plugin;    /* it holds IR, and has not been offered yet */
    bool has_only_symbols; /* it stands for a file of --just-symbols */
    bool is_claimed;       /* by the plug-in: it has symbols, but nothing else */
    bool has_versioned_names;
    uint32_t order;         /* its index in `objects` or `libraries` */
    uint32_t source_number; /* of the source that has loaded it */
    symbol_id loaded_for;   /* what its archive gave it for */

    elf_file elf;
    elf_bytes section_names;
    elf_symbols symbols;
    symbol_id *global_ids; /* for the symbols from `first_global` on; a library's may be 0 */
    section_group *groups;
    uint32_t group_count;
    uint32_t common_count;
    shared_file *library;

    section_id *section_ids; /* by index; 0 for those not built */
    section_id first_section;
    uint32_t section_count;
    elf_relocations *rewritten_relocations; /* by index; see RELOCATIONS_REWRITTEN */
    struct sframe_input *sframe_inputs;     /* a linked list */
    elf_bytes properties;                   /* .note.gnu.property */
    lode_string attributes;                 /* the target's build attributes */
    uint32_t properties_index;              /* of its section header */
    bool has_debug_groups;                  /* among those that it lost */
    bool requests_executable_stack;
    bool has_text_relocations;
    bool has_link_order_sections;
    bool has_ctf;
    bool has_gnu_symbols;      /* defines an STT_GNU_IFUNC or STB_GNU_UNIQUE symbol */
    bool has_notable_sections; /* named like C identifiers, or warnings */

    eh_frame_record *frames;
    uint32_t frame_count;
    uint32_t live_fde_count;
    uint32_t first_index_entry; /* of those, in .eh_frame_hdr before it is sorted */
    size_t first_relative;      /* its positions in .rela.dyn */
    size_t first_symbolic;
    dynamic_relocation_vector relative_relocations; /* they add the load address */
    dynamic_relocation_vector symbolic_relocations; /* they look up a symbol */
    symbol_uses reported_uses;      /* of symbols that are undefined or carry a warning */
    uint8_t *local_needs;           /* by symbol index; NULL if there are none */
    symbol_id *local_ids;           /* for the locals with needs */
    uint64_t *_Atomic symbol_order; /* see messages.c */
};

typedef VECTOR(input_file *) object_vector;

typedef struct {
    symbol_id symbol;
    uint32_t member;
} lazy_symbol;

typedef struct {
    const char *path;
    archive_file file;
    lazy_symbol *lazy_symbols; /* the index */
    size_t lazy_symbol_count;
    uint32_t first_lazy_symbol; /* see archive_queue.c */
    uint32_t first_source;
    uint32_t first_member;
    uint32_t member_count;
    bool is_virtual; /* see lazy_objects.c */
    bool is_index_malformed;
    bool has_versioned_names;
} link_archive;

typedef struct {
    link_archive *archive;
    uint64_t offset;
    input_file *object; /* NULL until it is looked at */
} link_member;

typedef enum {
    SOURCE_OBJECT,
    SOURCE_LIBRARY,
    SOURCE_ARCHIVE,
    SOURCE_GROUP_START,
    SOURCE_GROUP_END,
} source_kind;

/* The command line, with libraries found, and scripts and whole archives expanded. */
typedef struct {
    source_kind kind;
    bool is_as_needed;
    uint32_t number; /* its position on the command line, from 1; LTO resolves again with other
                        indexes */
    input_file *object;
    link_archive *archive;
} link_source;

/* ---- Reading an open object ---- */

/* With LTO, `flatten` inlines callees from other files too. Declare those that report errors
 * `noinline`, or a relocation loop grows to hundreds of kilobytes and compiles for minutes. */
#define ALWAYS_INLINE static inline __attribute__((always_inline, flatten))

/* Opening an object has checked that it is little-endian. With the class a constant too, reading a
 * field is one load. The hottest loops test the class once, and call the forms that end in _as. */
#define FORMAT_64 ((elf_format){.is_64 = true})
#define FORMAT_32 ((elf_format){.is_64 = false})

ALWAYS_INLINE elf_section read_input_section(const elf_file *file, uint32_t index)
{
    elf_section section;
    size_t offset = file->header.sections_offset + (size_t)index * file->header.section_size;
    if (LIKELY(file->header.format.is_64))
        elf_decode_section(FORMAT_64, file->bytes.data + offset, &section);
    else
        elf_decode_section(FORMAT_32, file->bytes.data + offset, &section);
    return section;
}

ALWAYS_INLINE elf_symbol read_input_symbol_as(elf_format format, const elf_symbols *symbols,
                                              uint32_t index)
{
    elf_symbol symbol;
    if (LIKELY(format.is_64))
        elf_decode_symbol(FORMAT_64, symbols->records + index * sizeof(Elf64_Sym), &symbol);
    else
        elf_decode_symbol(FORMAT_32, symbols->records + index * sizeof(Elf32_Sym), &symbol);
    return symbol;
}

ALWAYS_INLINE elf_symbol read_input_symbol(const elf_symbols *symbols, uint32_t index)
{
    return read_input_symbol_as(symbols->format, symbols, index);
}

/* The layouts of relocation records. */
typedef struct {
    elf_format elf;
    bool has_addends;
} record_format;

#define RELA_64 ((record_format){FORMAT_64, true})
#define RELA_32 ((record_format){FORMAT_32, true})
#define REL_32 ((record_format){FORMAT_32, false})

/* For REL the addend is left 0: relocation_load() reads it from the section. */
ALWAYS_INLINE elf_relocation read_input_relocation_as(record_format format,
                                                      const elf_relocations *table, size_t index)
{
    elf_relocation entry;
    elf_decode_relocation(
        format.elf, format.has_addends,
        table->records + index * elf_relocation_size(format.elf, format.has_addends), &entry);
    return entry;
}

/* Evaluates `function(format, ...)` with a constant format. No 64-bit target uses REL. */
#define WITH_RECORD_FORMAT(is_64, has_addends, function, ...) \
    (LIKELY(is_64)   ? function(RELA_64, __VA_ARGS__)         \
     : (has_addends) ? function(RELA_32, __VA_ARGS__)         \
                     : function(REL_32, __VA_ARGS__))

ALWAYS_INLINE elf_relocation read_input_relocation(const elf_relocations *table, size_t index)
{
    return WITH_RECORD_FORMAT(table->format.is_64, table->has_addends, read_input_relocation_as,
                              table, index);
}
