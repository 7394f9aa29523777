/* Linker scripts as trees. The default layout is a script too, so there is one way to lay out. */
#pragma once

#include "link/context.h"

typedef struct {
    const char *path;
    lode_string text;
} script_source;

/* A stretch of a script. What the linker adds by itself has no source. */
typedef struct {
    const script_source *source;
    uint32_t offset;
    uint32_t width;
} script_location;

/* ---- Expressions ---- */

typedef enum {
    EXPRESSION_NUMBER,
    EXPRESSION_DOT,
    EXPRESSION_SYMBOL,
    EXPRESSION_DEFINED,
    EXPRESSION_CHOICE,
    EXPRESSION_ASSERT,
    EXPRESSION_HEADER_SIZE,
    EXPRESSION_CONSTANT,
    /* Of the output section or memory region `name` */
    EXPRESSION_ADDRESS,
    EXPRESSION_LOAD_ADDRESS,
    EXPRESSION_SIZE,
    EXPRESSION_ALIGNMENT,
    EXPRESSION_ORIGIN,
    EXPRESSION_LENGTH,
    /* Of the layout */
    EXPRESSION_ALIGN_DOT,
    EXPRESSION_NEXT,
    EXPRESSION_SEGMENT_START,
    EXPRESSION_DATA_ALIGN,
    EXPRESSION_RELRO_END,
    EXPRESSION_DATA_END,
    /* Of one operand */
    EXPRESSION_ABSOLUTE,
    EXPRESSION_NEGATE,
    EXPRESSION_COMPLEMENT,
    EXPRESSION_NOT,
    EXPRESSION_LOG2,
    /* Of two, keeping an operand's section */
    EXPRESSION_ADD,
    EXPRESSION_SUBTRACT,
    EXPRESSION_MULTIPLY,
    EXPRESSION_DIVIDE,
    EXPRESSION_REMAINDER,
    EXPRESSION_SHIFT_LEFT,
    EXPRESSION_SHIFT_RIGHT,
    EXPRESSION_AND,
    EXPRESSION_OR,
    EXPRESSION_XOR,
    EXPRESSION_ALIGN,
    EXPRESSION_MAX,
    EXPRESSION_MIN,
    /* Of two, giving 0 or 1 */
    EXPRESSION_EQUAL,
    EXPRESSION_UNEQUAL,
    EXPRESSION_LESS,
    EXPRESSION_LESS_OR_EQUAL,
    EXPRESSION_GREATER,
    EXPRESSION_GREATER_OR_EQUAL,
    EXPRESSION_BOTH,
    EXPRESSION_EITHER,
} expression_kind;

typedef struct script_expression {
    expression_kind kind;
    symbol_id symbol;
    uint32_t depth;
    bool is_constant; /* operators applied to literals only */
    script_location loc;
    uint64_t number;
    lode_string name; /* or an assertion's message */
    struct script_expression *operands[3];
} script_expression;

/* ---- Statements ---- */

typedef struct script_name {
    lode_string text;
    script_location loc;
    struct script_name *next;
} script_name;

typedef enum {
    SORT_NONE,
    SORT_BY_NAME,
    SORT_BY_ALIGNMENT,
    SORT_BY_PRIORITY,
    SORT_BY_ASCENDING_ALIGNMENT, /* only for --sort-common */
} script_sort;

typedef struct {
    script_sort keys[2];
    bool is_reversed; /* names and priorities descend; alignments always do */
} sort_specification;

/* The properties of a section that decide its placement. Those of an output section are the union
 * of its inputs'. */
enum {
    TRAIT_ALLOCATED = 1 << 0,
    TRAIT_LOADED = 1 << 1,
    TRAIT_CONTENTS = 1 << 2,
    TRAIT_WRITABLE = 1 << 3,
    TRAIT_CODE = 1 << 4,
    TRAIT_DATA = 1 << 5, /* loaded, and not code */
    TRAIT_TLS = 1 << 6,
    TRAIT_LARGE = 1 << 7,
    TRAIT_DEBUG = 1 << 8,
    TRAIT_RETAINED = 1 << 9,
    TRAIT_EXCLUDED = 1 << 10,
};

/* What a set of input sections contributes to the attributes of their output section. */
typedef struct {
    uint32_t traits;
    uint32_t type;     /* of the first; SHT_NULL if the set is empty */
    uint8_t alignment; /* as a power of two */
    bool is_untyped;   /* for GNU ld, the first has no type yet, as common symbols do */
} input_summary;

/* Which input sections go to a spot in an output section: "KEEP(*crt0.o(.text .text.*))". */
typedef struct {
    script_section *section;
    lode_string file_pattern; /* empty for every file */
    script_name *excluded_files;
    uint64_t required_flags;
    uint64_t forbidden_flags;
    sort_specification sort;
    uint32_t first_pattern; /* its index in `patterns` */
    bool has_unsorted_patterns;
    bool sorts_files;
    bool reverses_files;
    bool is_kept;
    bool is_in_relro; /* between DATA_SEGMENT_ALIGN and DATA_SEGMENT_RELRO_END */

    input_summary inputs;
    uint64_t summarized_kind; /* the type and flags of the latest member */
    section_id *members;
    uint32_t member_count;
    /* Where the members were last laid out: while these hold, so do their offsets. */
    uint64_t start_address;
    uint64_t start_offset;
    uint64_t size;
    bool is_laid_out;
} input_description;

typedef struct {
    lode_string text;
    lode_string rest; /* what follows the literal start, which the matcher's tree stands for */
    script_name *excluded_files;
    uint32_t rule;
    uint32_t next; /* used by the matcher */
    bool is_sorted;
} script_pattern;

typedef struct {
    lode_string pattern; /* where the script spells out the bytes */
    script_expression *value;
} script_fill;

typedef enum {
    STATEMENT_SET_DOT,
    STATEMENT_ASSIGN,
    STATEMENT_ASSERT,
    STATEMENT_SECTION,
    STATEMENT_RULE,
    STATEMENT_DATA,
    STATEMENT_FILL,
    STATEMENT_CREATE, /* only makes its output section exist */
} statement_kind;

typedef struct script_statement {
    statement_kind kind;
    struct script_statement *next;
    script_location loc;
    script_expression *value;
    uint64_t dot; /* within an output section: the location counter before the statement */
    union {
        struct {
            lode_string name;
            symbol_id symbol;   /* stays 0 for a PROVIDE that nothing needs */
            uint32_t text_size; /* from `loc` on */
            uint64_t result;
            output_id output;     /* that the result is relative to, or 0 */
            bool is_dot_relative; /* the result derives from the location counter */
            bool is_provided;
            bool is_hidden;
        } assignment;
        script_section *section;
        uint32_t rule;
        struct {
            uint32_t size;
            section_id section;
            uint8_t bytes[8];
            bool is_address; /* the value is relative to a section */
        } data;
        script_fill fill;
    };
} script_statement;

typedef struct {
    script_statement *first;
    script_statement *last;
} statement_list;

typedef struct {
    lode_string name;
    script_expression *origin;
    script_expression *length;
    uint32_t attributes; /* REGION_ bits: a section with any of them may go here... */
    uint32_t refused;    /* ...unless it has one of these */

    uint64_t start;
    uint64_t size;
    uint64_t next;
    uint64_t previous_end; /* `next` at the end of the previous pass */
    bool has_overflowed;
    output_id last_output;
} script_region;

enum {
    REGION_READ_ONLY = 1,
    REGION_WRITABLE = 2,
    REGION_EXECUTABLE = 4,
    REGION_ALLOCATED = 8,
    REGION_INITIALIZED = 16,
};

typedef enum {
    OUTPUT_NORMAL,
    OUTPUT_FIRST_OVERLAY,
    OUTPUT_LATER_OVERLAY,
    /* With a type in parentheses */
    OUTPUT_TYPED, /* READONLY or TYPE */
    OUTPUT_NO_LOAD,
    OUTPUT_NO_ALLOC, /* COPY, DSECT, INFO or OVERLAY */
} output_section_kind;

typedef enum {
    CONSTRAINT_NONE,
    CONSTRAINT_READ_ONLY,
    CONSTRAINT_WRITABLE,
} section_constraint;

/* An output section's description. */
struct script_section {
    lode_string name;
    script_location loc;
    statement_list statements;
    script_expression *address;
    script_expression *load_address;
    script_expression *alignment;
    script_expression *member_alignment;
    script_expression *overlay_end; /* of an overlay's last section: the next location counter */
    script_name *region;
    script_name *load_region;
    script_name *segments;
    script_fill fill;
    script_section *next_with_name;
    script_section *last_with_name; /* valid in the first */
    output_section_kind kind;
    section_constraint constraint;
    uint32_t explicit_type; /* TYPE = ... */
    bool is_read_only;
    bool is_discarded;
    bool is_disabled; /* its constraint does not hold */
    bool aligns_with_input;
    bool separates_members; /* of an overlay: NOCROSSREFS */
    bool is_orphan;
    bool is_outside_regions; /* only --section-start describes it */
    bool defines_symbols;

    /* Set by placement and layout */
    script_statement *statement;
    output_id output;
    const script_region *chosen_region;
    struct output_split *split; /* see split_outputs.c */
    uint32_t orphan_rule;       /* takes the orphans of the same name */
    uint64_t input_alignment;   /* before ALIGN and SUBALIGN */
    uint32_t traits;
    uint32_t input_type;  /* the section type that the first input gives it, or SHT_NULL */
    bool is_instantiated; /* it has inputs or statements, or its address is referenced */
    bool has_data;
    bool has_writable_input;
    bool is_kept_when_empty;
    bool skips_padding; /* the first pass found it empty, so its empty inputs are not aligned */
    bool is_ignored; /* empty and without symbols, so that it does not move the location counter */
};

/* An entry of PHDRS. */
typedef struct {
    lode_string name;
    uint32_t type;
    bool has_file_header;
    bool has_segment_table;
    script_expression *load_address;
    script_expression *flags;
} script_segment;

/* ---- Versions ---- */

typedef struct {
    lode_string text;
    uint16_t version; /* VER_NDX_LOCAL, VER_NDX_GLOBAL, or the position in `versions` plus 2 */
    bool is_wildcard;
    bool is_demangled;
    uint16_t node; /* `version`, also for a pattern in that version's "local:" list */
} version_pattern;

typedef VECTOR(version_pattern) version_patterns;

typedef struct {
    lode_string name;
    script_name *parents;
    script_location loc;
} script_version;

/* ---- The whole ---- */

typedef struct {
    statement_list statements;
    script_name *section;
    bool is_after;
    script_statement **slot; /* where they have been linked in, or NULL */
} script_insertion;

/* Output sections that must not refer to each other. */
typedef struct {
    script_name *sections;
    bool guards_first_only; /* NOCROSSREFS_TO */
} script_separation;

typedef struct {
    uint32_t first_child;
    uint32_t next_sibling;
    uint32_t first_pattern; /* plus one */
    char letter;
} matcher_node;

/* A file name without wildcards in an input section description. */
typedef struct {
    script_name *name;
    uint32_t rule;
    size_t source_index; /* the number of sources that precede the script on the command line */
} script_named_file;

typedef struct section_ordering section_ordering;

struct link_script {
    statement_list statements;
    bool has_layout;            /* a -T script has replaced the default one */
    bool is_default_only;       /* so that no statement uses a later result, or can fail */
    bool is_bare_metal_default; /* the default script, although `has_layout` is set */
    bool uses_header_size;
    bool is_flat_binary;
    bool has_constraints;
    bool is_parsing_relro;
    bool allocates_commons;        /* FORCE_COMMON_ALLOCATION */
    bool dissolves_groups;         /* FORCE_GROUP_ALLOCATION */
    bool leaves_commons_undefined; /* INHIBIT_COMMON_ALLOCATION */
    bool reads_raw_files;          /* TARGET(binary) is in force */
    bool has_plain_numbers;        /* LD_FEATURE("SANE_EXPR") */
    size_t error_count;
    const char *output_path;
    lode_string entry;
    script_name *format;
    VECTOR(lode_string) undefined_symbols;
    link_names library_directories;
    VECTOR(script_insertion) insertions;
    VECTOR(script_separation) separations;
    VECTOR(script_named_file) named_files;
    section_ordering *orderings;
    VECTOR(script_section *) sections;
    lode_map section_numbers;        /* by name: the position in `sections` plus one */
    id_vector orphans;               /* input sections, in link order */
    VECTOR(input_description) rules; /* the first is unused */
    VECTOR(script_pattern) patterns;
    VECTOR(matcher_node) matcher;
    uint32_t *synthetic_rules; /* by index among the linker's own sections */
    VECTOR(script_region) regions;
    lode_map region_numbers; /* by name or alias: the position in `regions` plus one */
    VECTOR(script_segment) segments;
    VECTOR(script_version) versions;
    version_patterns version_patterns;
    version_patterns dynamic_list;
    uint16_t default_version; /* for --default-symver */
};

typedef VECTOR(link_input) input_vector;

/* commands.c: each adds to `link->script`, and reports the first mistake. */
void script_read(linker *link, script_source source, bool is_layout, input_vector *inputs);
void script_read_assignment(linker *link, const char *text);
void script_apply_insertions(linker *link);
void script_repeat_insertions(linker *link); /* once the sections' traits decide the positions */

/* versions.c */
void script_read_versions(linker *link, script_source source);
void script_read_dynamic_list(linker *link, script_source source);

/* section_ordering.c. The first runs before the scripts are read, and the second after. */
void script_read_section_ordering(linker *link, script_source source);
void script_check_section_ordering(linker *link);

/* script.c: whether the layout must be that of GNU ld 2.40, which Debian's cross compilers use, so
 * that firmware gets the same ROM image. */
bool follows_cross_ld(const linker *link);

/* default.c */
script_source script_build_default(linker *link);

/* Whether the default script is one for firmware, which is laid out like a user's. */
bool script_is_bare_metal(const linker *link);

/* script.c */
script_statement *script_append(linker *link, statement_list *list, statement_kind kind);
script_section *script_add_anonymous_section(linker *link,
                                             lode_string name); /* not found by name */
script_section *script_add_section(linker *link, lode_string name);
script_section *script_find_section(const link_script *script, lode_string name); /* the first */

/* Links the section into the top-level statements at `slot`, or at their end if `slot` is NULL. */
void script_insert_section(linker *link, script_statement **slot, script_section *section);

/* Where statements go that follow the output section `anchor`; NULL is the start of the script. */
script_statement **script_find_slot(linker *link, const script_section *anchor);
script_region *script_find_region(const link_script *script, lode_string name);
uint32_t script_add_rule(linker *link, script_section *section, input_description rule);
lode_location script_find_line(script_location loc);
PRINTF_LIKE(4)
void script_report(linker *link, lode_severity severity, script_location loc, const char *format,
                   ...);
#define script_error(link, ...) script_report(link, SEVERITY_ERROR, __VA_ARGS__)
void script_free(link_script *script);

/* Visits every statement in order, those within output sections too. */
typedef void statement_visitor(void *context, script_statement *statement, script_section *within);
void script_visit(const link_script *script, statement_visitor *visit, void *context);

typedef void expression_visitor(linker *link, script_expression *expression);
void script_visit_expression(linker *link, script_expression *expression,
                             expression_visitor *visit);

/* Visits the expressions of the statement itself, not those of nested statements. */
void script_visit_expressions(linker *link, script_statement *statement, expression_visitor *visit);

/* constraints.c: disables the ONLY_IF_RO and ONLY_IF_RW sections whose inputs do not qualify. */
void script_resolve_constraints(linker *link);

/* named_files.c. `load` adds the file to the link's sources, or returns false. */
typedef bool named_file_loader(void *context, const char *name, const char *script_path);
void script_load_named_files(linker *link, named_file_loader *load, void *context);

/* match.c */
bool wildcard_matches(lode_string pattern, lode_string text);
bool has_wildcard(lode_string pattern);
void script_build_matcher(link_script *script);

/* Visits every pattern that matches the section's name and file, in no particular order. */
typedef void pattern_visitor(void *context, const script_pattern *pattern,
                             const input_section *section);
void script_visit_matches(const link_script *script, const input_file *object,
                          const input_section *section, pattern_visitor *visit, void *context);

/* Whether a KEEP matches the section, even one that comes after the rule that takes it. */
bool script_keeps_section(const link_script *script, const input_file *object,
                          const input_section *section);

/* Whether a rule in the RELRO range matches the section, even if an earlier rule takes it. */
bool script_matches_in_relro(const link_script *script, const input_file *object,
                             const input_section *section);

/* The first rule that takes the section, or 0. */
uint32_t script_match(const link_script *script, const input_file *object,
                      const input_section *section);
