/* Writes an object_file as a Mach-O object. */
#pragma once

#include "format/macho.h"
#include "object/object.h"

/* A version is major << 16 | minor << 8 | patch. */
typedef struct {
    uint32_t platform; /* 0 for no LC_BUILD_VERSION */
    uint32_t minimum_os;
    uint32_t sdk;
} macho_build_version;

typedef struct {
    bool is_64;
    bool has_subsections; /* sets MH_SUBSECTIONS_VIA_SYMBOLS */
    macho_build_version build_version;
} macho_options;

/* Sets each section's address, and returns the size of the segment in memory. The writer does this
 * too; the next two functions require it. */
uint64_t macho_assign_addresses(object_file *object);

/* The value that the writer stores in the field of `relocation`, which belongs to `section`. */
int64_t macho_get_implicit_addend(const object_file *object, bool is_64,
                                  const object_section *section,
                                  const object_relocation *relocation);

/* Applies and removes the relocations of a DWARF section, which refer to section symbols. The
 * linker leaves these sections in the object, where a debugger reads them. */
void macho_resolve_debug_relocations(const object_file *object, object_section *section);

/* Appends the file to `out`. Returns an error message, or nullptr. */
[[nodiscard]] const char *macho_write_object(object_file *object, const macho_options *options,
                                             lode_buffer *out);
