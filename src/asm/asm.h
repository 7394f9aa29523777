/* The assembler as a library: a NASM source in, an object file's bytes out. */
#pragma once

#include "base/arena.h"
#include "base/diagnostics.h"

typedef enum {
    ASM_SETTING_DEFINE,        /* -D NAME[=TEXT] */
    ASM_SETTING_UNDEFINE,      /* -U NAME */
    ASM_SETTING_INCLUDE,       /* -P FILE */
    ASM_SETTING_LINE,          /* --before LINE */
    ASM_SETTING_PRAGMA,        /* --pragma TEXT */
    ASM_SETTING_INCLUDE_PATH,  /* -I DIRECTORY */
    ASM_SETTING_WARNING,       /* -w +CLASS */
    ASM_SETTING_GLOBAL_PREFIX, /* --gprefix TEXT */
    ASM_SETTING_GLOBAL_SUFFIX, /* --gpostfix TEXT */
    ASM_SETTING_LOCAL_PREFIX,  /* --lprefix TEXT */
    ASM_SETTING_LOCAL_SUFFIX,  /* --lpostfix TEXT */
    ASM_SETTING_LIMIT,         /* --limit-NAME VALUE, as "NAME VALUE" */
} asm_setting_kind;

/* The options that may be repeated, and whose order matters. */
typedef struct {
    asm_setting_kind kind;
    const char *text;
} asm_setting;

typedef enum {
    ASM_ASSEMBLE,
    ASM_PREPROCESS,        /* the output is the preprocessed text */
    ASM_FIND_DEPENDENCIES, /* there is no output */
} asm_job;

typedef enum {
    ASM_OPTIMIZE_ALL,
    ASM_OPTIMIZE_IMMEDIATES,
    ASM_OPTIMIZE_NONE,
} asm_optimization;

/* Where `lode run --check-abi` gets to look at a running program. */
typedef enum {
    ASM_HOOK_LABEL, /* one that is global, or whose address is taken */
    ASM_HOOK_CALL,
    ASM_HOOK_RETURNED, /* after a call */
    ASM_HOOK_JUMP,     /* one that is indirect, or to an external name */
    ASM_HOOK_RETURN,
} asm_hook;

/* With a number, a dot and an external name, the symbol of a instrumented call or jump to that
 * name. */
#define ASM_CALLEE_PREFIX "..@lode.callee."

typedef struct {
    uint32_t
        mark; /* the offsets count from the symbol that is section_symbol_prefix and this number */
    uint64_t start;
    uint64_t end;
    lode_string file;
    uint32_t line;
} asm_code_line;

/* Zero is the default of every field but the first two. */
typedef struct {
    const char *source_path;
    const char *format; /* as for -f: "elf64" */
    const asm_setting *settings;
    size_t setting_count;
    asm_job job;
    asm_optimization optimization;
    const char *output_path; /* some formats record it; it must not be one of the inputs */
    const char *other_output_paths[3]; /* nor must these */
    const char *debug_format;          /* as for -F, or "" for the format's usual one */
    const char *listing;               /* the letters of -L, or "" for a plain listing */
    uint8_t bits;                      /* the initial mode, instead of the format's */
    bool reads_standard_input;         /* source_path is then only a name for messages */
    bool has_json_messages;
    bool tracks_dependencies; /* a make rule is requested; OMF then records the inputs too */
    bool is_reproducible;
    bool ignores_line_directives;
    bool tolerates_missing_includes;
    bool skips_preprocessor;
    bool has_visual_studio_places; /* in messages: file(line) */
    const char *
        section_symbol_prefix; /* requests code_lines, and for a symbol in each section with code */
    uint32_t hook_table;       /* with a mark: the address of a pointer to call for each asm_hook */
} asm_options;

typedef struct {
    lode_buffer output;
    lode_buffer listing;
    lode_buffer map;      /* from a [map] directive */
    const char *map_path; /* a file, "stdout" or "stderr" */
    VECTOR(const char *) dependencies;
    VECTOR(asm_code_line) code_lines;
    size_t pass_count;
    unsigned last_bits;   /* the mode that the source ends in */
    bool may_write_files; /* the outputs were checked, and none is an input */
    lode_arena arena;     /* owns the strings above */
} asm_result;

/* False if there were errors. Either way, release the result with asm_result_free(). */
[[nodiscard]] bool asm_assemble(const asm_options *options, asm_result *result,
                                lode_report *report);
void asm_result_free(asm_result *result);

/* What a format's files usually end in, such as ".o". nullptr for an unknown format. */
const char *asm_format_extension(const char *format);

void asm_print_formats(FILE *stream);
void asm_print_warning_classes(FILE *stream);
