/* readelf: the structures of an ELF file, as binutils 2.46 prints them. */
#pragma once

#include "format/demangle.h"
#include "inspect/elf/view.h"

typedef enum {
    SHOW_HEADER = 1 << 0,
    SHOW_SECTIONS = 1 << 1,
    SHOW_SECTION_DETAILS = 1 << 2,
    SHOW_GROUPS = 1 << 3,
    SHOW_SEGMENTS = 1 << 4,
    SHOW_DYNAMIC = 1 << 5,
    SHOW_RELOCATIONS = 1 << 6,
    SHOW_UNWINDING = 1 << 7,
    SHOW_SYMBOLS = 1 << 8,
    SHOW_DYNAMIC_SYMBOLS = 1 << 9,
    SHOW_HISTOGRAMS = 1 << 10,
    SHOW_VERSIONS = 1 << 11,
    SHOW_LINES = 1 << 12,
    SHOW_NOTES = 1 << 13,
    SHOW_MACHINE_DATA = 1 << 14,
    SHOW_ARCHIVE_INDEX = 1 << 15,
    SHOW_GOT = 1 << 16,
} readelf_part;

typedef enum {
    DUMP_HEX = 1 << 0,
    DUMP_RELOCATED = 1 << 1,
    DUMP_STRINGS = 1 << 2,
} dump_kind;

typedef struct {
    dump_kind kind;
    const char *name; /* NULL if the section is given by its index */
    uint64_t index;
} dump_request;

typedef struct {
    unsigned parts; /* of readelf_part */
    VECTOR(dump_request) dumps;
    demangle_style demangling;
    unsigned size_base; /* of symbols' sizes: 8, 10, 16, or 0 for decimal while it fits */
    bool is_wide;
    bool cuts_silently; /* no "[...]" after a name that is truncated */
    bool uses_dynamic;  /* symbols and relocations are found as the dynamic loader finds them */
    bool decompresses;
    bool is_for_terminal;
    bool ignores_debug_links;
} readelf_options;

input_visitor readelf_visitor(readelf_options *options);

/* The requested parts of a file that is open, with no title. */
void readelf_print_view(const elf_view *view, const readelf_options *options);
