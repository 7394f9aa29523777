/* nm: the symbols of ELF, COFF and PE files, as binutils 2.46 lists them. */
#pragma once

#include "format/demangle.h"
#include "inspect/inputs.h"

#include <locale.h>

typedef enum : uint8_t {
    NM_BSD,
    NM_POSIX,
    NM_SYSTEM_V,
    NM_NAMES_ONLY,
} nm_format;

typedef enum : uint8_t {
    ORDER_BY_NAME,
    ORDER_BY_VALUE,
    ORDER_BY_SIZE,
    ORDER_OF_FILE,
} nm_order;

typedef struct {
    nm_format format;
    nm_order order;
    locale_t collation; /* NULL for the order of bytes */
    demangle_style demangling;
    unsigned radix;
    const char *indirect_letters; /* for global and local indirect functions; NULL for 'i' */
    bool is_reversed;
    bool reads_dynamic;
    bool lists_debugging_symbols;
    bool lists_special_symbols;
    bool lists_plt_symbols;
    bool lists_only_external;
    bool lists_only_undefined;
    bool lists_only_defined;
    bool omits_weak;
    bool omits_versions;
    bool shows_sizes;
    bool shows_lines;
    bool shows_index;
    bool shows_file_on_each_line;
    bool is_quiet;
} nm_options;

input_visitor nm_visitor(nm_options *options);
