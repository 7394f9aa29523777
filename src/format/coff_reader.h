/* The bounds-checked reader for COFF objects and PE images in memory. It copies nothing.
 *
 * Opening a file checks that its section and symbol tables lie within the bytes, so reading a
 * record by an index below its count cannot fail. Whatever a record points to is checked when it
 * is followed. The tables that only an image has are in pe_tables.h. */
#pragma once

#include "base/string_view.h"
#include "format/coff.h"

#include <endian.h>
#include <stdint.h>

typedef enum : uint8_t {
    COFF_OK,
    COFF_END, /* not an error: a list has no more entries */
    COFF_NOT_COFF,
    COFF_ONLY_DOS,
    COFF_TRUNCATED_HEADER,
    COFF_UNKNOWN_OPTIONAL_HEADER,
    COFF_TRUNCATED_SECTION_TABLE,
    COFF_TRUNCATED_SYMBOLS,
    COFF_TRUNCATED_CONTENTS,
    COFF_TRUNCATED_RELOCATIONS,
    COFF_DAMAGED_IMPORTS,
    COFF_DAMAGED_EXPORTS,
    COFF_DAMAGED_BASE_RELOCATIONS,
} coff_status;

/* Reads well after "FILE: error: ". */
const char *coff_status_text(coff_status status);

/* In an image, an address is relative to the image's base (an RVA) unless its comment states
 * otherwise. */
typedef struct {
    uint32_t address;
    uint32_t size;
} pe_directory;

typedef struct {
    uint16_t major;
    uint16_t minor;
} pe_version;

/* The "optional header", which every image has. */
typedef struct {
    uint16_t magic;
    pe_version linker_version;
    uint32_t code_size;
    uint32_t data_size;
    uint32_t zeroed_size;
    uint32_t entry;
    uint32_t code_address;
    uint32_t data_address; /* only in PE32 */
    uint64_t base;         /* absolute: where the image would like to be */
    uint32_t section_alignment;
    uint32_t file_alignment;
    pe_version system_version;
    pe_version image_version;
    pe_version subsystem_version;
    uint32_t win32_version;
    uint32_t image_size;
    uint32_t headers_size;
    uint32_t checksum;
    uint16_t subsystem;
    uint16_t dll_flags;
    uint64_t stack_reserve;
    uint64_t stack_commit;
    uint64_t heap_reserve;
    uint64_t heap_commit;
    uint32_t loader_flags;
    uint32_t directory_count;                     /* as stored in the file */
    pe_directory directories[PE_DIRECTORY_COUNT]; /* zero where the file has none */
} pe_header;

typedef struct {
    lode_string bytes;
    bool is_image;
    bool is_big_object; /* "bigobj": section numbers have 32 bits */
    uint16_t machine;
    uint16_t flags;
    uint32_t time_stamp;
    uint32_t header_offset; /* of the COFF header, after any DOS stub and signature */
    uint32_t sections_offset;
    uint32_t section_count;
    uint32_t symbols_offset;
    uint32_t symbol_count; /* auxiliary records too; zero if an image has lost its table */
    lode_string strings;   /* from the length field on, as offsets count */
    pe_header image;       /* zero in an object */
} coff_file;

/* An object has no magic number, so it is known by its machine: i386, AMD64 or ARM64. */
[[nodiscard]] coff_status coff_open(coff_file *file, lode_string bytes);

/* The size of a pointer in the file's code. */
static inline size_t coff_word_size(const coff_file *file)
{
    if (file->is_image)
        return file->image.magic == PE_MAGIC_64 ? 8 : 4;
    return file->machine == COFF_MACHINE_I386 ? 4 : 8;
}

/* A little-endian number of at most 8 bytes, at any alignment. */
static inline uint64_t coff_number(const char *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return le64toh(value);
}

/* ---- Sections ---- */

typedef struct {
    lode_string name; /* the long one, if the string table has it */
    uint32_t virtual_size;
    uint32_t address;
    uint32_t raw_size;
    uint32_t raw_offset;
    uint32_t relocations_offset;
    uint32_t line_numbers_offset;
    uint16_t relocation_count; /* coff_open_relocations() knows the real one */
    uint16_t line_number_count;
    uint32_t flags;
} coff_section;

static inline const char *coff_section_record(const coff_file *file, uint32_t index)
{
    return file->bytes.data + file->sections_offset + (size_t)index * COFF_SECTION_SIZE;
}

/* The index counts from 0; symbols number sections from 1. */
coff_section coff_section_at(const coff_file *file, uint32_t index);

/* The raw size in an object, and where an image's linker left the virtual size at zero. */
uint32_t coff_section_memory_size(const coff_file *file, const coff_section *section);

/* The section's bytes in the file, without the padding to an image's file alignment. The rest of
 * its memory is zero. */
[[nodiscard]] coff_status coff_section_contents(const coff_file *file, const coff_section *section,
                                                lode_string *contents);

/* ---- Symbols ---- */

enum {
    COFF_SYMBOL_UNDEFINED = 0,
    COFF_SYMBOL_ABSOLUTE = -1,
    COFF_SYMBOL_DEBUG = -2,
};

typedef struct {
    lode_string name; /* empty if it is not within the string table */
    uint32_t value;
    int32_t section; /* from 1 and not yet checked against the count, or a COFF_SYMBOL_ value */
    uint16_t type;
    uint8_t storage_class;
    uint8_t auxiliary_count; /* the next symbol is at index + 1 + this, at most the count */
    lode_string auxiliary;   /* the bytes of those records */
} coff_symbol;

coff_symbol coff_symbol_at(const coff_file *file, uint32_t index);

static inline bool coff_is_function(const coff_symbol *symbol)
{
    return (symbol->type & COFF_TYPE_DERIVED) == COFF_TYPE_FUNCTION;
}

/* Empty if the offset is outside the string table. */
lode_string coff_string_at(const coff_file *file, uint64_t offset);

/* ---- Relocations of an object ---- */

typedef struct {
    const char *records;
    uint32_t count;
} coff_relocations;

typedef struct {
    uint32_t address;
    uint32_t symbol; /* not yet checked against the count */
    uint16_t type;
} coff_relocation;

[[nodiscard]] coff_status coff_open_relocations(const coff_file *file, const coff_section *section,
                                                coff_relocations *relocations);
coff_relocation coff_relocation_at(const coff_relocations *relocations, uint32_t index);
