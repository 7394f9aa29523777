/* NASM's classes of warnings and lode's own, which -w and [warning] turn on, off or into errors. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>

typedef enum {
    WARNING_DB_EMPTY,
    WARNING_EA_ABSOLUTE,
    WARNING_EA_DISPSIZE,
    WARNING_FLOAT_DENORM,
    WARNING_FLOAT_OVERFLOW,
    WARNING_FLOAT_TOOLONG,
    WARNING_FLOAT_UNDERFLOW,
    WARNING_FORWARD,
    WARNING_LABEL_ORPHAN,
    WARNING_LABEL_REDEF,
    WARNING_NUMBER_OVERFLOW,
    WARNING_VALUE_CHANGED,
    WARNING_OBSOLETE_NOP,
    WARNING_OBSOLETE_REMOVED,
    WARNING_OBSOLETE_VALID,
    WARNING_COMMENT_CONTINUATION,
    WARNING_ELSE_ELIF,
    WARNING_ELSE_ELSE,
    WARNING_ENVIRONMENT,
    WARNING_DEFINE_CASE,
    WARNING_DEFINE_GREEDY,
    WARNING_DEFINE_PARAMETERS,
    WARNING_MACRO_DEFAULTS,
    WARNING_ARGUMENTS_LEGACY,
    WARNING_MACRO_ARGUMENTS,
    WARNING_DEFINE_ARGUMENTS,
    WARNING_MACRO_REDEFINED,
    WARNING_OPEN_BRACKETS,
    WARNING_OPEN_STRING,
    WARNING_REP_NEGATIVE,
    WARNING_SEL_RANGE,
    WARNING_TRAILING,
    WARNING_PRAGMA_BAD,
    WARNING_PRAGMA_UNKNOWN,
    WARNING_PREFIX_BND,
    WARNING_PREFIX_HLE,
    WARNING_PREFIX_LOCK,
    WARNING_PREFIX_LOCK_XCHG,
    WARNING_PREFIX_OPSIZE,
    WARNING_PREFIX_OPSIZE_CONFLICT,
    WARNING_PREFIX_SEG,
    WARNING_REGISTER_OVERLAP,
    WARNING_REGSIZE,
    WARNING_RELOC_ABS_BYTE,
    WARNING_RELOC_ABS_WORD,
    WARNING_RELOC_ABS_DWORD,
    WARNING_RELOC_ABS_QWORD,
    WARNING_RELOC_REL_BYTE,
    WARNING_RELOC_REL_WORD,
    WARNING_RELOC_REL_DWORD,
    WARNING_RELOC_REL_QWORD,
    WARNING_SECTION_ATTRIBUTE,
    WARNING_UNKNOWN_WARNING,
    WARNING_USER,
    WARNING_STACK_EMPTY,
    WARNING_ZEROING,
    WARNING_ZEXT_RELOC,
    WARNING_OTHER,
    WARNING_CLASS_COUNT,
} warning_class;

/* A bit for each class. */
typedef struct {
    uint64_t enabled;
    uint64_t fatal;
} warning_state;

warning_state warning_defaults(void);
const char *warning_name(warning_class id);

/* WARNING_OTHER for an unknown name. */
warning_class warning_find(const char *name);

/* Applies "+name", "-name", "no-name", "*name" (back to `initial`), "error=name" and so on, where
 * the name may be "all" or stop at a dash. False if it names no class. */
bool warning_apply(warning_state *state, const warning_state *initial, lode_string request);
