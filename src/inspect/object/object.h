/* An input as objdump, nm and size see it: sections, symbols and relocations, whatever the file's
 * format. It follows the model of binutils' library, since their output does. */
#pragma once

#include "base/arena.h"
#include "disasm/disasm.h"
#include "format/coff_reader.h"
#include "inspect/elf/debug_link.h"

#include "inspect/elf/symbols.h"

/* In the order in which objdump -h names them. */
enum {
    SECTION_CONTENTS = 1 << 0,
    SECTION_ALLOC = 1 << 1,
    SECTION_LOAD = 1 << 2,
    SECTION_RELOC = 1 << 3,
    SECTION_READONLY = 1 << 4,
    SECTION_CODE = 1 << 5,
    SECTION_DATA = 1 << 6,
    SECTION_DEBUGGING = 1 << 7,
    SECTION_EXCLUDE = 1 << 8,
    SECTION_SHARED = 1 << 9,
    SECTION_NOREAD = 1 << 10,
    SECTION_OCTETS = 1 << 11,
    SECTION_THREAD_LOCAL = 1 << 12,
    SECTION_GROUP = 1 << 13,
    SECTION_ONCE_DISCARD = 1 << 14,
    SECTION_ONCE_ONE_ONLY = 1 << 15,
    SECTION_ONCE_SAME_SIZE = 1 << 16,
    SECTION_ONCE_SAME_CONTENTS = 1 << 17,
    SECTION_COMPRESSED = 1 << 18,
};

typedef struct {
    lode_string name;
    uint64_t address;
    uint64_t load_address;
    uint64_t size;
    uint64_t offset;
    uint64_t shift; /* what the reading's shift has added to both addresses */
    unsigned alignment_power;
    unsigned flags;
    uint32_t header;             /* its index in the file */
    uint32_t relocations_header; /* in ELF */
    uint32_t comdat_symbol;      /* in COFF; 0 for none */
} dump_section;

enum {
    SYMBOL_LOCAL = 1 << 0,
    SYMBOL_GLOBAL = 1 << 1,
    SYMBOL_UNIQUE = 1 << 2,
    SYMBOL_WEAK = 1 << 3,
    SYMBOL_INDIRECT_FUNCTION = 1 << 4,
    SYMBOL_DEBUGGING = 1 << 5,
    SYMBOL_FUNCTION = 1 << 6,
    SYMBOL_FILE = 1 << 7,
    SYMBOL_OBJECT = 1 << 8,
    SYMBOL_SECTION = 1 << 9,
    SYMBOL_PLT_ENTRY = 1 << 10, /* "name@plt", which no table has */
    SYMBOL_HIDDEN_VERSION = 1 << 11,
    SYMBOL_SPECIAL = 1 << 12, /* listed only with --special-syms */
    SYMBOL_MAPPING = 1 << 13, /* marks the start of code or data */
    SYMBOL_THUMB = 1 << 14,   /* the lowest bit of its address has been cleared */
};

/* Special section indexes of a symbol. */
constexpr uint32_t IN_OTHER_FILE = UINT32_MAX;
constexpr uint32_t IN_ABSOLUTE = UINT32_MAX - 1;
constexpr uint32_t IN_COMMON = UINT32_MAX - 2;

typedef struct {
    lode_string name;
    lode_string version; /* `.data` is NULL if the file has no versions */
    uint64_t address;
    uint64_t size;
    uint32_t section;
    uint16_t flags;
    uint8_t other; /* ELF's visibility */
} dump_symbol;

typedef enum : uint8_t {
    TABLE_STATIC,
    TABLE_DYNAMIC,
    TABLE_SEPARATE, /* that of a separate debug file */
    TABLE_COUNT,
} table_kind;

typedef struct {
    uint64_t address;
    int64_t addend;
    uint32_t type;
    uint32_t symbol;
    size_t position; /* before sorting */
} dump_relocation;

/* One table of relocations in the file. */
typedef struct {
    size_t count;
    table_kind symbols;
    uint64_t base; /* taken off each address */
    elf_relocations elf;
    coff_relocations coff;
} relocation_run;

typedef VECTOR(relocation_run) relocation_runs;

typedef enum : uint8_t {
    FORMAT_ELF,
    FORMAT_COFF,
    FORMAT_RAW,
} object_format;

/* As objdump -f names them. */
enum {
    FILE_HAS_RELOC = 0x1,
    FILE_EXEC_P = 0x2,
    FILE_HAS_LINENO = 0x4,
    FILE_HAS_DEBUG = 0x8,
    FILE_HAS_SYMS = 0x10,
    FILE_HAS_LOCALS = 0x20,
    FILE_DYNAMIC = 0x40,
    FILE_D_PAGED = 0x100,
};

/* An ELF file, and for each of its sections, the index of objdump's or IN_ABSOLUTE. */
typedef struct {
    elf_view view;
    uint32_t *section_indexes;
} elf_part;

/* How to read an input. Zero is the usual way. */
typedef struct {
    const char *format_name; /* that it must have, or "binary" for raw bytes; NULL for any */
    const char *format_hint; /* for the message if it has no known format; may be NULL */
    uint8_t raw_bits;        /* of the code in raw bytes, or 0 */
    uint64_t address_shift;
    bool keeps_compressed; /* sections are as the file has them */
    bool reads_comdats;
    bool uses_debug_file;
} object_reading;

/* Start with the first four fields set, and the rest zero. */
typedef struct {
    record_stream *out;
    const inspect_input *input;
    object_reading reading;
    const void *context; /* the caller's own */
    lode_arena arena;

    object_format format;
    const char *format_name;
    const char *machine_name;
    disasm_isa isa;
    disasm_arm_profile arm_profile;
    uint8_t code_bits; /* 0 if it is not x86 */
    size_t address_digits;
    unsigned flags;
    uint64_t entry;
    VECTOR(dump_section) sections;

    elf_part elf;
    symbol_table tables[TABLE_COUNT];
    coff_file coff;

    debug_link debug_file;
    elf_part debug; /* `section_indexes` is NULL if there is no such file */
} dump_object;

#define OBJECT_ERROR(object, ...) INPUT_ERROR((object)->out, (object)->input, __VA_ARGS__)

/* False, with an error, if the format is unknown. Release it either way. */
bool object_read(dump_object *object);
void object_release(dump_object *object);

/* For those who show the sections' sizes: reports any that the file does not bear out. */
void object_check_sections(dump_object *object);

/* At most `section->size` bytes: fewer, with an error, if the file is corrupt. */
elf_bytes object_get_contents(dump_object *object, const dump_section *section);

/* Symbols are counted from `object_get_first_symbol()`, and in COFF their indexes have gaps. */
void object_open_symbols(dump_object *object);
uint32_t object_get_symbol_end(const dump_object *object, table_kind table);
uint32_t object_next_symbol(const dump_object *object, uint32_t index);
dump_symbol object_get_symbol(const dump_object *object, table_kind table, uint32_t index);
lode_string object_get_section_name(const dump_object *object, uint32_t section);

static inline uint32_t object_get_first_symbol(const dump_object *object)
{
    return object->format == FORMAT_ELF;
}

/* Malformed entries are reported here, so that reading a relocation and its symbol cannot fail. */
relocation_run object_get_relocations(dump_object *object, const dump_section *section);
dump_relocation object_get_relocation(const dump_object *object, const relocation_run *run,
                                      size_t index);
lode_string object_get_relocation_name(const dump_object *object, uint32_t type);

/* Addresses wrap around in a 32-bit file. */
static inline uint64_t object_wrap(const dump_object *object, uint64_t address)
{
    return object->address_digits == 8 ? (uint32_t)address : address;
}

/* ---- The formats' own parts ---- */

/* The section flags that follow from an ELF section header. */
static inline unsigned elf_memory_flags(const elf_section *header)
{
    bool has_contents = header->type != SHT_NOBITS;
    unsigned flags = has_contents ? SECTION_CONTENTS : 0;
    if (header->flags & SHF_ALLOC)
        flags |= SECTION_ALLOC | (has_contents ? SECTION_LOAD : 0);
    if (!(header->flags & SHF_WRITE))
        flags |= SECTION_READONLY;
    if (header->flags & SHF_EXECINSTR)
        flags |= SECTION_CODE;
    else if (flags & SECTION_LOAD)
        flags |= SECTION_DATA;
    return flags;
}

/* Sets the names of the format and the machine, and the instruction set. */
void elf_object_identify_machine(dump_object *object);

/* Such as "elf32-little". */
const char *elf_object_get_generic_format(const dump_object *object);

/* SYMBOL_SPECIAL and SYMBOL_MAPPING, for Arm, AArch64 or RISC-V. */
uint16_t elf_object_classify_special_symbol(uint16_t machine, lode_string name);

bool elf_object_open(dump_object *object);
void elf_object_open_symbols(dump_object *object);
elf_bytes elf_object_get_contents(dump_object *object, const dump_section *section);
dump_symbol elf_object_get_symbol(const dump_object *object, table_kind table, uint32_t index);
relocation_run elf_object_get_relocations(dump_object *object, const dump_section *section);
relocation_runs elf_object_get_dynamic_relocations(dump_object *object);

/* Looks for the separate debug file of a stripped file, by build ID or debug link. */
void elf_object_find_debug_file(dump_object *object);

bool coff_object_open(dump_object *object);
elf_bytes coff_object_get_contents(dump_object *object, const dump_section *section);
dump_symbol coff_object_get_symbol(const dump_object *object, uint32_t index);
relocation_run coff_object_get_relocations(dump_object *object, const dump_section *section);
dump_relocation coff_object_get_relocation(const dump_object *object, const relocation_run *run,
                                           size_t index);
lode_string coff_object_get_relocation_name(const dump_object *object, uint32_t type);
