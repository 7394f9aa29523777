/* The state of one assembly of NASM source, by subject. layout/pass.h explains the passes. */
#pragma once

#include "asm/asm.h"
#include "asm/core/float.h"
#include "asm/core/source.h"
#include "asm/nasm/diagnostics/warning.h"
#include "asm/nasm/intern.h"
#include "asm/nasm/keyword.h"
#include "x86/x86.h"

#include <stdckdint.h>

typedef struct asm_format asm_format;
typedef struct asm_section asm_section;
typedef struct asm_location asm_location;
typedef struct asm_listing asm_listing;
typedef struct preprocessor preprocessor;

typedef enum {
    PASS_PARSE,
    PASS_LAYOUT,
    PASS_EMIT,
} asm_pass_kind;

/* What a later pass may change about a value. */
typedef enum : uint8_t {
    DEPENDENCE_NONE,
    DEPENDENCE_OFFSET, /* its sections and registers stay as they are */
    DEPENDENCE_SECTION,
} asm_layout_dependence;

static inline uint8_t combine_dependence(uint8_t left, uint8_t right)
{
    return left > right ? left : right;
}

static inline bool is_power_of_two(uint64_t number)
{
    return number && !(number & (number - 1));
}

/* For sizes and counts, where all that matters of a huge one is that it is past every limit. */
static inline int64_t multiply_saturating(int64_t left, int64_t right)
{
    int64_t product;
    return ckd_mul(&product, left, right) ? INT64_MAX : product;
}

/* A source line, and how it came to be assembled. */
struct asm_location {
    const asm_location *caller; /* the line that called this macro or included this file */
    asm_token macro;            /* nullptr outside macros */
    asm_token file;
    const char *text; /* ends with a line feed */
    uint32_t line;
    uint32_t sequence;       /* puts messages from different passes in source order */
    bool is_in_hidden_macro; /* a standard or .nolist one: the line is then its call */
};

/* What directives have set. */
typedef struct {
    x86_mode x86;
    float_mode floats;
    warning_state warnings;
} asm_modes;

/* A statement kept for later, with all that it takes to parse it again. */
typedef struct {
    const asm_token *tokens; /* without spaces, up to the end token */
    const asm_location *origin;
    const asm_modes *modes;
    asm_token scope;    /* the label that local labels belong to */
    asm_symbol *symbol; /* the one that an `equ` defines, or that a jump goes to */
} asm_statement;

typedef enum : uint8_t {
    FRAGMENT_SECTION,     /* a switch to another section */
    FRAGMENT_ABSOLUTE,    /* a switch to `absolute` space, at the address in `size` */
    FRAGMENT_LABEL,       /* one that may move */
    FRAGMENT_STATEMENT,   /* its size may change */
    FRAGMENT_FIXED_SIZE,  /* a statement whose size is final, though its bytes are not */
    FRAGMENT_JUMP,        /* to a plain label, and either short or near */
    FRAGMENT_ALIGNMENT,   /* a byte of padding at a time, up to a power of two */
    FRAGMENT_OBSERVATION, /* an expression whose value, in `size`, steered the parse pass */
    FRAGMENT_LINE,        /* the bytes from here on belong to another source line */
} asm_fragment_kind;

/* What a statement is, as far as debugging information cares. */
typedef struct {
    asm_keyword keyword;
    uint8_t item_size; /* of data */
    bool has_float;
} asm_line_kind;

typedef struct {
    const asm_location *origin;
    asm_section *section; /* nullptr in `absolute` space */
    int64_t offset;
    asm_line_kind kind;
    bool has_output;
} asm_line;

/* One step of the layout and emit passes. */
typedef struct {
    int64_t fixed_size; /* of the unchanging bytes since the fragment before */
    int64_t size;
    union {
        asm_statement *statement;
        asm_symbol *symbol;
        asm_section *section;
        const asm_location *origin;
    };
    asm_fragment_kind kind;
    uint8_t short_size; /* of a jump's two forms */
    uint8_t near_size;
    uint8_t alignment_shift; /* the boundary is 2 to this power */
    asm_line_kind line_kind;
} asm_fragment;

/* Where the next byte goes. */
typedef struct {
    asm_section *section; /* nullptr in `absolute` space */
    asm_section *base;    /* what `$` counts from: the section, unless in `absolute` space */
    int64_t offset;
    lode_buffer *output; /* nullptr if bytes are only counted */
    asm_layout_dependence dependence;
} asm_position;

/* What parsing the current statement has shown. */
typedef struct {
    int64_t offset;    /* `$` */
    bool must_be_kept; /* a later pass may change its bytes */
    bool size_may_change;
    bool has_failed;
    bool uses_names;       /* a symbol, `$`, or a directive */
    int64_t address_count; /* of the fields that a repetition cannot just copy */
} asm_progress;

typedef struct {
    uint32_t sequence;
    warning_class class; /* of a warning */
    lode_report text;
    lode_report backtrace; /* the macro calls, shown after any notes */
} asm_message;

typedef struct {
    VECTOR(asm_message) list;
    lode_map seen;          /* each source location with its message text */
    lode_map search_counts; /* per long source line: see can_search_line() */
    bool last_was_dropped;  /* and so its notes are too */
    bool has_error;
    bool has_certain_error; /* one that reading the source again would not take back */
    bool is_fatal;          /* there is no point in going on */
} asm_messages;

typedef enum {
    LIMIT_PASSES,
    LIMIT_STALLED_PASSES,
    LIMIT_MACRO_LEVELS,
    LIMIT_MACRO_TOKENS,
    LIMIT_MACRO_CALLS,
    LIMIT_REP,
    LIMIT_EVAL,
    LIMIT_LINES,
    LIMIT_COUNT,
} asm_limit;

typedef struct {
    lode_string prefix;
    lode_string suffix;
} asm_affixes;

/* What the layout and emit passes replay, and the progress of the passes. */
typedef struct {
    VECTOR(asm_fragment) fragments;
    int64_t last_fragment_end;
    asm_pass_kind pass_kind;
    uint32_t pass;      /* from 1 */
    size_t moved_count; /* of symbols whose value differs from that of the previous pass */
    size_t observation_count;
    bool has_forward_constant; /* an `equ` refers to a later symbol */
    bool needs_second_parse;   /* a later line affects earlier ones */
    bool uses_pass_number;     /* the source used __?PASS?__ */
    bool is_last_parse;        /* the extra one, after the labels have converged */
} asm_replay;

/* Tokens and macros, during a parse pass. */
typedef struct {
    preprocessor *preprocessor;
    uint32_t sequence;   /* counts the statements */
    uint32_t generation; /* grows whenever a macro or a mode changes */
    asm_token_vector statement_tokens;
    VECTOR(warning_state) warning_stack;
} asm_input;

/* The statement that is being assembled, or that a message is about. */
typedef struct {
    const asm_statement *statement; /* nullptr during a parse pass */
    const asm_token *tokens;
    const asm_location *location; /* nullptr while the preprocessor has it */
    asm_modes modes;
    const asm_modes *kept_modes; /* a copy of `modes`, cleared whenever those change */
    asm_token scope;
    asm_progress progress;
} asm_current;

typedef struct {
    VECTOR(asm_symbol *) all;     /* every one ever named */
    VECTOR(asm_symbol *) defined; /* in the order of definition; nullptr for a superseded one */
    asm_affixes global_affixes;
    asm_affixes local_affixes;
} asm_symbols;

typedef struct {
    bool is_enabled;                     /* asm_options.section_symbol_prefix is set */
    VECTOR(asm_symbol *) pending_labels; /* those since the last operation */
} asm_instrumentation;

typedef struct {
    const asm_options *options;
    asm_result *result;
    lode_arena *arena;
    int64_t limits[LIMIT_COUNT];
    int64_t start_time;
    asm_modes initial_modes; /* from the options; every parse pass starts with them */
    lode_buffer scratch;     /* temporary text, valid until the next use */

    asm_sources sources;
    asm_atoms atoms;
    asm_input input;
    asm_current current;
    asm_replay replay;
    asm_messages messages;
    asm_listing *listing; /* set during the pass that makes the listing */
    asm_instrumentation instrumentation;

    /* The output */
    const asm_format *format;
    void *format_state;
    const char *debug_format; /* nullptr without debugging information */
    VECTOR(asm_line) lines;   /* with debugging information: each operation, in source order */
    VECTOR(asm_section *) sections; /* in the order that they were declared */
    lode_map sections_by_name;      /* gives an index, plus one */
    asm_section *default_section;
    bool has_subsections; /* the linker may move the parts of a section apart */
    asm_position position;
    asm_symbols symbols;
} asm_state;
