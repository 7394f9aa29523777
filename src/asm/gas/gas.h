/* The assembler for GNU syntax, as a library: source text in, an ELF object out. */
#pragma once

#include "base/diagnostics.h"
#include "object/compress.h"

/* The release of GNU as whose language and encodings are matched. */
#define GAS_COMPATIBLE_VERSION "2.46.1"
constexpr uint32_t GAS_COMPATIBLE_VERSION_NUMBER = 24601;

typedef enum : uint8_t {
    GAS_X86_64,
    GAS_I386,
    GAS_X32,
} gas_target;

typedef enum : uint8_t {
    GAS_STACK_UNSPECIFIED,
    GAS_STACK_EXECUTABLE,
    GAS_STACK_NOT_EXECUTABLE,
} gas_stack;

typedef VECTOR(const char *) gas_strings;

/* Zero is the default of every member. */
typedef struct {
    gas_target target;
    gas_strings include_directories;
    gas_strings definitions;   /* NAME=VALUE */
    gas_strings path_prefixes; /* OLD=NEW, for debugging information */
    const char *output_path;   /* it must not be one of the inputs */
    uint8_t dwarf_version;     /* 0 leaves it to the source */
    uint8_t cie_version;
    bool generates_lines; /* for the assembly source itself, unless that has .loc */
    bool generates_sframe;
    object_compression compression;
    gas_stack stack;
    bool keeps_temporary_symbols;
    bool strips_local_constants;
    bool uses_common_type; /* STT_COMMON */
    bool is_intel_syntax;
    bool has_bare_registers; /* no % is needed */
    bool has_alternate_macros;
    bool substitutes_section_names; /* %S */
    bool preempts_globals;
    bool has_no_relaxable_relocations;
    bool pads_with_single_nops;
    bool warns_of_bad_sizes; /* an unresolved .size is not an error */
    bool hides_warnings;
    bool has_fatal_warnings;
} gas_options;

typedef struct gas_state gas_state;

/* `options` and `report` must outlive the state. Errors are added to `report`. */
gas_state *gas_create(const gas_options *options, lode_report *report);
void gas_destroy(gas_state *gas);

/* Each call continues the same assembly. A `path` of nullptr means standard input. */
void gas_assemble_file(gas_state *gas, const char *path);

/* `text` is copied, and messages refer to it as `name`. */
void gas_assemble_text(gas_state *gas, const char *name, lode_string text);

/* The object so far. Between calls, a compiler can append its own code to it. */
object_file *gas_get_object(gas_state *gas);

/* Lays out the object and appends its ELF file to `out`. False if there were errors. */
[[nodiscard]] bool gas_finish(gas_state *gas, lode_buffer *out);

/* The paths of the files that were read. */
gas_strings gas_get_dependencies(const gas_state *gas);

/* What .print directives have produced. */
lode_string gas_get_printed_text(const gas_state *gas);

/* Whether `text` is in GNU syntax rather than NASM's, by its first distinctive line. */
bool gas_is_gnu_syntax(lode_string text);
