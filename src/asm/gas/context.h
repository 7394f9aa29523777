/* The state of one assembly of GNU syntax.
 *
 * The source is read once, directly from its text. Bytes, fragments and fixups go straight into the
 * object, and object/ computes all addresses at the end. A function that parses returns false after
 * it has reported an error; the rest of the statement is then skipped. */
#pragma once

#include "asm/core/source.h"
#include "asm/gas/gas.h"
#include "asm/gas/name_cache.h"
#include "object/cfi.h"
#include "object/line_table.h"
#include "x86/x86.h"

/* ---- Input ---- */

/* Each buffer has a range of these, with one for each byte. 0 means no location. */
typedef uint32_t gas_location;

/* A line such as `# 12 "file.S"`, from the C preprocessor. */
typedef struct {
    uint32_t physical_line; /* of the next line */
    uint32_t line;
    lode_string file; /* empty to return to the physical lines */
} gas_line_marker;

/* A file, or the expansion of a macro. */
typedef struct {
    lode_string text; /* ends with a line feed */
    lode_string name;
    gas_location start;
    gas_location caller;     /* the call or the .include */
    gas_location definition; /* of an expansion: where the body starts */
    uint32_t counted_size;   /* the text up to here has `counted_lines` line ends */
    uint32_t counted_lines;
    bool is_macro;
    VECTOR(gas_line_marker) markers;
} gas_buffer;

typedef struct {
    gas_location location;
    bool is_finished; /* a branch was taken, or the whole conditional is skipped */
    bool has_else;
    bool is_in_skipped_text;
} gas_conditional;

typedef struct {
    asm_sources sources;
    VECTOR(gas_buffer *) buffers;
    gas_buffer *buffer;
    uint64_t size; /* of all buffers */
    uint64_t expanded_size;
    uint64_t repetition_count;
    unsigned depth;
    unsigned macro_depth;
    VECTOR(gas_conditional) conditionals;
    bool is_skipping;
    bool is_leaving_macro;
    bool has_ended; /* by .end or a fatal error */
} gas_input;

/* ---- Names at the start of a statement ---- */

typedef struct gas_macro gas_macro;
typedef struct gas_directive gas_directive;

typedef struct {
    x86_mnemonic mnemonic;
    uint8_t rule;        /* see mnemonic.h */
    uint8_t size;        /* from the suffix, in bytes */
    uint8_t source_size; /* from the first of two suffixes, as in movzbl */
} gas_mnemonic;

typedef struct {
    gas_macro *macro;
    const gas_directive *directive;
    gas_mnemonic instruction;
    uint8_t prefix; /* its byte */
    bool is_intel;  /* the syntax that `instruction` was looked up for */
} gas_keyword;

/* ---- Symbols and values ---- */

/* A register has its scale in `terms.addend`. */
typedef struct {
    object_value terms;
    x86_register reg;
} gas_value;

typedef enum : uint8_t {
    OPERATOR_NONE,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_MODULO,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_OR,
    OPERATOR_OR_NOT,
    OPERATOR_XOR,
    OPERATOR_AND,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_OR_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_OR_EQUAL,
    OPERATOR_LOGICAL_AND,
    OPERATOR_LOGICAL_OR,
} gas_operator;

/* What an OBJECT_EXPRESSION symbol stands for. The symbol's `value` is the index of this. */
typedef struct {
    object_value left;
    object_value right;
    object_value result; /* valid during the evaluation `evaluation` */
    uint64_t evaluation;
    gas_operator operator; /* OPERATOR_NONE: just `left`, or `reg` */
    x86_register reg;
    bool is_being_evaluated;
} gas_expression;

/* What an object_symbol of the same id does not record. */
typedef struct {
    gas_location location; /* of the definition, or else the first use */
    bool is_variable : 1;  /* .set can define it again */
    bool is_lazy : 1;      /* .eqv: each use parses the expression at `location` */
    bool is_referenced : 1;
    bool is_weakly_referenced : 1; /* through .weakref */
    bool is_weak_alias : 1;
    bool is_declared_local : 1;
    bool is_numeric_label : 1;
    bool has_size : 1;
} gas_symbol;

typedef struct {
    object_symbol_id symbol;
    gas_location location;
    object_value value;
} gas_symbol_value;

typedef enum : uint8_t {
    VERSION_KEEPS_NAME,
    VERSION_MAKES_LOCAL,
    VERSION_MAKES_HIDDEN,
    VERSION_REMOVES_NAME,
} gas_version_action;

typedef struct {
    object_symbol_id symbol;
    gas_location location;
    lode_string name;
    gas_version_action action;
} gas_version;

typedef struct {
    object_symbol_id previous;
    object_symbol_id next;
} gas_numeric_label;

typedef struct {
    lode_map ids;
    VECTOR(gas_symbol) details;
    VECTOR(gas_expression) expressions;
    uint64_t evaluation_count;
    lode_map numeric_label_numbers;
    VECTOR(gas_numeric_label) numeric_labels;
    VECTOR(gas_symbol_value) sizes;
    VECTOR(gas_symbol_value) aliases; /* symbols that take the type and size of `value.plus` */
    VECTOR(gas_version) versions;
    object_symbol_id got;
} gas_symbols;

/* ---- Sections ---- */

typedef struct gas_frame gas_frame;

/* The last row of the line table in a section. */
typedef struct {
    object_location location;
    object_value view;
} gas_last_row;

/* A section, or one of its subsections. */
typedef struct gas_section {
    object_section *output;
    struct gas_section *parent; /* subsection 0, which may be this one */
    int64_t number;
    object_symbol_id linked_symbol;
    gas_location location;
    uint32_t line_sequence; /* an index plus one, or 0 */
    gas_last_row last_row;
    gas_frame *frame; /* between .cfi_startproc and .cfi_endproc */
    bool ends_with_data;
    bool is_absolute; /* after .struct: its labels are constants */
} gas_section;

typedef struct {
    gas_section *current;
    gas_section *previous;
} gas_section_pair;

/* A .reloc directive. */
typedef struct {
    object_value offset;
    object_section *section;
    object_fixup fixup;
} gas_explicit_relocation;

typedef struct {
    gas_section *previous;
    VECTOR(gas_section *) all;
    lode_map numbers; /* by name, group and unique id, or by section and subsection number */
    lode_map group_ids;
    VECTOR(gas_section_pair) stack;
    VECTOR(gas_explicit_relocation) relocations;
} gas_sections;

/* ---- Debugging information ---- */

typedef struct {
    line_table table;
    lode_map directory_numbers;
    lode_map file_numbers; /* of generated rows */
    line_row row;          /* from the latest .loc */
    uint8_t version;
    bool has_pending_row; /* it belongs to the next instruction */
    bool is_generated;    /* each instruction gets a row for its own source line */
    bool marks_labels;
} gas_lines;

typedef struct {
    cfi_table table;
    VECTOR(gas_frame *) all;
    bool has_eh_frame;
    bool has_debug_frame;
    bool has_sframe;
} gas_frames;

/* ---- The whole ---- */

struct gas_state {
    const char *cursor;
    const char *statement; /* where the current one starts */
    gas_section *section;
    object_file object;

    /* Modes */
    x86_mode mode;
    bool is_intel;
    bool has_bare_registers;
    bool has_32_bit_stack; /* .code16gcc */
    bool has_alternate_macros;

    /* The current expression */
    bool accepts_registers;
    bool accepts_specifier;
    object_specifier specifier;
    unsigned expression_depth;

    x86_mnemonic move_mnemonic; /* what movq usually means */
    lode_map keyword_numbers;
    name_cache keyword_cache;
    name_cache register_cache;
    VECTOR(gas_keyword) keywords;
    uint32_t macro_call_count;
    uint32_t local_name_count;

    gas_input input;
    gas_symbols symbols;
    gas_sections sections;
    gas_lines lines;
    gas_frames frames;

    const gas_options *options;
    elf_target target;
    object_front_end front_end;
    lode_report *report;
    lode_report backtrace; /* of the latest message; it follows that message's notes */
    size_t error_count;
    size_t message_count;
    bool hides_notes; /* the latest message was dropped */
    lode_buffer scratch;
    lode_buffer printed_text; /* from .print */
    lode_arena arena;
};
