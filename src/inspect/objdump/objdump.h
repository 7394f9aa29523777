/* objdump: shows ELF, COFF, PE and raw files in the format of GNU objdump. */
#pragma once

#include "disasm/disasm.h"
#include "format/demangle.h"
#include "inspect/inputs.h"

#include <stdatomic.h>

enum {
    DUMP_ARCHIVE_HEADER = 1 << 0,
    DUMP_FILE_HEADER = 1 << 1,
    DUMP_PRIVATE_HEADERS = 1 << 2,
    DUMP_SECTIONS = 1 << 3,
    DUMP_SYMBOLS = 1 << 4,
    DUMP_DYNAMIC_SYMBOLS = 1 << 5,
    DUMP_RELOCATIONS = 1 << 6,
    DUMP_DYNAMIC_RELOCATIONS = 1 << 7,
    DUMP_CONTENTS = 1 << 8,
    DUMP_CODE = 1 << 9,
    DUMP_LINE_TABLES = 1 << 10,

    /* These only change how the parts above look. */
    DUMP_DATA_AS_CODE = 1 << 11,
    DUMP_LINES = 1 << 12,
    DUMP_SOURCE = 1 << 13,
    DUMP_FILE_START = 1 << 14, /* of a source file, up to its first line with code */
    DUMP_WIDE = 1 << 15,
    DUMP_ZEROS = 1 << 16,
    DUMP_FILE_OFFSETS = 1 << 17,
    DUMP_LONG_ADDRESSES = 1 << 18,
    DUMP_NO_ADDRESSES = 1 << 19,
    DUMP_BYTES = 1 << 20,
    DUMP_ALL_LABELS = 1 << 21,
    DUMP_SPECIAL_SYMBOLS = 1 << 22,

    DUMP_PARTS = DUMP_DATA_AS_CODE - 1,
};

enum {
    MAX_BYTES_PER_LINE = 256
};

typedef struct {
    const char *name;
    atomic_bool was_found; /* in any file */
} section_filter;

typedef struct {
    disasm_isa isa;
    uint8_t bits;
    disasm_arm_profile arm_profile;
} machine_choice;

typedef struct {
    unsigned shows;
    VECTOR(section_filter) sections; /* none stands for all */
    const char *only_symbol;
    uint64_t start_address;
    uint64_t stop_address; /* UINT64_MAX for none */
    uint64_t address_shift;
    demangle_style demangling;
    bool uses_separate_symbols; /* those of a debug file, for -t and for labels */
    bool ignores_debug_links;   /* for the line tables */

    const char *format_name; /* -b; NULL for any */
    machine_choice machine;  /* -m; zero for that of each file */
    disasm_style style;      /* its bits are 0 unless -M gives them */
    bool omits_aliases;
    disasm_backend backend;
    size_t bytes_per_line; /* 0 for the usual */

    const char *source_comment; /* in front of each line of source */
    const char *source_prefix;  /* in front of each absolute path; NULL for none */
    size_t source_prefix_strip; /* how many directories it replaces */
    VECTOR(const char *) source_directories;
} objdump_options;

input_visitor objdump_visitor(objdump_options *options);
