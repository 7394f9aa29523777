/* The table of directives, and the functions that it names. */
#pragma once

#include "asm/gas/symbols.h"
#include "base/spelling_suggestion.h"

/* Parses the operands. `argument` distinguishes the directives that share a handler. */
typedef bool gas_handler(gas_state *gas, int argument);

struct gas_directive {
    const char *names; /* separated by spaces */
    gas_handler *run;
    int argument;
};

/* `name` is in lower case. nullptr if there is none. */
const gas_directive *gas_find_directive(lode_string name);
void gas_offer_directives(lode_suggestion *suggestion);
bool gas_is_conditional(const gas_directive *directive);

/* ---- data.c: the argument is the size of an item, unless stated ---- */

gas_handler gas_run_integers, gas_run_wide_integers, gas_run_strings, gas_run_base64,
    gas_run_incbin;
gas_handler gas_run_leb128; /* an object_fragment_kind */
gas_handler gas_run_floats; /* a float_format */

/* ---- padding.c ---- */

enum {
    ALIGN_BY_POWER = 0x10 /* added to the size of the fill pattern */
};

gas_handler gas_run_align, gas_run_space, gas_run_fill, gas_run_org, gas_run_nops, gas_run_nop;
[[nodiscard]] bool gas_set_location_counter(gas_state *gas, object_value value, uint8_t fill);
[[nodiscard]] bool gas_append_space(gas_state *gas, object_value count, object_fill fill);
void gas_align(gas_state *gas, uint8_t shift, object_fill fill, int64_t max_size);

/* ---- section_directives.c ---- */

enum {
    STANDARD_TEXT,
    STANDARD_DATA,
    STANDARD_BSS,
};

gas_handler gas_run_section; /* whether it is .pushsection */
gas_handler gas_run_standard_section, gas_run_popsection, gas_run_previous, gas_run_subsection,
    gas_run_struct, gas_run_ident, gas_run_version, gas_run_attach_to_group, gas_run_reloc;

/* ---- symbol_directives.c ---- */

enum {
    COMMON_GLOBAL,
    COMMON_LOCAL,
    COMMON_LARGE,
};

gas_handler gas_run_binding;    /* an object_binding */
gas_handler gas_run_visibility; /* an object_visibility */
gas_handler gas_run_set;        /* a gas_assignment */
gas_handler gas_run_common, gas_run_type, gas_run_size, gas_run_symver, gas_run_weakref;

/* Parses the value for `name`. */
[[nodiscard]] bool gas_parse_assignment(gas_state *gas, lode_string name, gas_assignment kind);

/* ---- conditional.c ---- */

typedef enum {
    TEST_DEFINED = OPERATOR_LOGICAL_OR + 1, /* the lower ones are operators that compare with 0 */
    TEST_BLANK,
    TEST_SAME_TEXT,
    TEST_SAME_STRING,
    TEST_NEGATED = 0x100,
} gas_test;

gas_handler gas_run_if, gas_run_elseif, gas_run_else, gas_run_endif;

/* ---- macro.c and repetition.c ---- */

gas_handler gas_run_macro, gas_run_purgem, gas_run_exitm, gas_run_rept;
gas_handler gas_run_irp; /* whether it is .irpc */

/* ---- lines.c and frames.c ---- */

gas_handler gas_run_file, gas_run_loc, gas_run_loc_mark_labels;

enum {
    FRAME_RELATIVE_OFFSET = 0x100, /* the lower ones are values of cfi_opcode */
    FRAME_ADJUST_CFA_OFFSET,
    FRAME_RETURN_COLUMN,
    FRAME_SIGNAL,
    FRAME_PERSONALITY,
    FRAME_LSDA,
};

gas_handler gas_run_cfi, gas_run_cfi_startproc, gas_run_cfi_endproc, gas_run_cfi_sections;
