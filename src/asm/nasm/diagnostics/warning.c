#include "asm/nasm/diagnostics/warning.h"

#include "asm/asm.h"
#include "asm/nasm/directive_arguments.h"

typedef enum {
    ON,
    OFF,
    FATAL,
} warning_default;

static const struct {
    char name[28];
    char old_name[24];
    warning_default initially;
} classes[WARNING_CLASS_COUNT] = {
    [WARNING_DB_EMPTY] = {"db-empty", "", ON},
    [WARNING_EA_ABSOLUTE] = {"ea-absolute", "", ON},
    [WARNING_EA_DISPSIZE] = {"ea-dispsize", "", ON},
    [WARNING_FLOAT_DENORM] = {"float-denorm", "", OFF},
    [WARNING_FLOAT_OVERFLOW] = {"float-overflow", "", FATAL},
    [WARNING_FLOAT_TOOLONG] = {"float-toolong", "", ON},
    [WARNING_FLOAT_UNDERFLOW] = {"float-underflow", "", OFF},
    [WARNING_FORWARD] = {"forward", "", ON},
    [WARNING_LABEL_ORPHAN] = {"label-orphan", "orphan-labels", ON},
    [WARNING_LABEL_REDEF] = {"label-redef", "", OFF},
    [WARNING_NUMBER_OVERFLOW] = {"number-overflow", "", ON},
    [WARNING_VALUE_CHANGED] = {"number-overflow-value", "", FATAL},
    [WARNING_OBSOLETE_NOP] = {"obsolete-nop", "", ON},
    [WARNING_OBSOLETE_REMOVED] = {"obsolete-removed", "", ON},
    [WARNING_OBSOLETE_VALID] = {"obsolete-valid", "", ON},
    [WARNING_COMMENT_CONTINUATION] = {"pp-comment-continuation", "", ON},
    [WARNING_ELSE_ELIF] = {"pp-else-elif", "", ON},
    [WARNING_ELSE_ELSE] = {"pp-else-else", "", ON},
    [WARNING_ENVIRONMENT] = {"pp-environment", "environment", ON},
    [WARNING_DEFINE_CASE] = {"pp-macro-def-case-single", "macro-def-case-single", ON},
    [WARNING_DEFINE_GREEDY] = {"pp-macro-def-greedy-single", "macro-def-greedy-single", ON},
    [WARNING_DEFINE_PARAMETERS] = {"pp-macro-def-param-single", "macro-def-param-single", FATAL},
    [WARNING_MACRO_DEFAULTS] = {"pp-macro-defaults", "macro-defaults", ON},
    [WARNING_ARGUMENTS_LEGACY] = {"pp-macro-params-legacy", "macro-params-legacy", ON},
    [WARNING_MACRO_ARGUMENTS] = {"pp-macro-params-multi", "macro-params-multi", ON},
    [WARNING_DEFINE_ARGUMENTS] = {"pp-macro-params-single", "macro-params-single", ON},
    [WARNING_MACRO_REDEFINED] = {"pp-macro-redef-multi", "", ON},
    [WARNING_OPEN_BRACKETS] = {"pp-open-brackets", "", ON},
    [WARNING_OPEN_STRING] = {"pp-open-string", "", ON},
    [WARNING_REP_NEGATIVE] = {"pp-rep-negative", "negative-rep", ON},
    [WARNING_SEL_RANGE] = {"pp-sel-range", "", ON},
    [WARNING_TRAILING] = {"pp-trailing", "", ON},
    [WARNING_PRAGMA_BAD] = {"pragma-bad", "bad-pragma", OFF},
    [WARNING_PRAGMA_UNKNOWN] = {"pragma-unknown", "unknown-pragma", OFF},
    [WARNING_PREFIX_BND] = {"prefix-bnd", "bnd", ON},
    [WARNING_PREFIX_HLE] = {"prefix-hle", "hle", ON},
    [WARNING_PREFIX_LOCK] = {"prefix-lock-error", "lock", ON},
    [WARNING_PREFIX_LOCK_XCHG] = {"prefix-lock-xchg", "", OFF},
    [WARNING_PREFIX_OPSIZE] = {"prefix-opsize", "", ON},
    [WARNING_PREFIX_OPSIZE_CONFLICT] = {"prefix-opsize-conflict", "", FATAL},
    [WARNING_PREFIX_SEG] = {"prefix-seg", "", ON},
    [WARNING_REGISTER_OVERLAP] = {"register-overlap", "", FATAL},
    [WARNING_REGSIZE] = {"regsize", "", ON},
    [WARNING_RELOC_ABS_BYTE] = {"reloc-abs-byte", "", OFF},
    [WARNING_RELOC_ABS_WORD] = {"reloc-abs-word", "", OFF},
    [WARNING_RELOC_ABS_DWORD] = {"reloc-abs-dword", "", OFF},
    [WARNING_RELOC_ABS_QWORD] = {"reloc-abs-qword", "", OFF},
    [WARNING_RELOC_REL_BYTE] = {"reloc-rel-byte", "", OFF},
    [WARNING_RELOC_REL_WORD] = {"reloc-rel-word", "", OFF},
    [WARNING_RELOC_REL_DWORD] = {"reloc-rel-dword", "", OFF},
    [WARNING_RELOC_REL_QWORD] = {"reloc-rel-qword", "", OFF},
    [WARNING_SECTION_ATTRIBUTE] = {"section-attribute", "", FATAL},
    [WARNING_UNKNOWN_WARNING] = {"unknown-warning", "", OFF},
    [WARNING_USER] = {"user", "", ON},
    [WARNING_STACK_EMPTY] = {"warn-stack-empty", "", ON},
    [WARNING_ZEROING] = {"zeroing", "", ON},
    [WARNING_ZEXT_RELOC] = {"zext-reloc", "", ON},
    [WARNING_OTHER] = {"other", "", ON},
};

warning_state warning_defaults(void)
{
    warning_state state = {};
    for (warning_class id = 0; id < WARNING_CLASS_COUNT; id++) {
        state.enabled |= (uint64_t)(classes[id].initially != OFF) << id;
        state.fatal |= (uint64_t)(classes[id].initially == FATAL) << id;
    }
    return state;
}

const char *warning_name(warning_class id)
{
    return classes[id].name;
}

warning_class warning_find(const char *name)
{
    warning_class id = 0;
    while (id < WARNING_OTHER && strcmp(classes[id].name, name) != 0)
        id++;
    return id;
}

/* A group is a name, or the part of one before a dash. */
static bool is_in_group(const char *name, lode_string group)
{
    return strncasecmp(name, group.data, group.size) == 0 &&
           (!name[group.size] || name[group.size] == '-');
}

static uint64_t get_classes_in_group(lode_string group)
{
    if (!group.size || word_is(group, "all"))
        return UINT64_MAX;
    uint64_t chosen = 0;
    for (warning_class id = 0; id < WARNING_CLASS_COUNT; id++) {
        if (is_in_group(classes[id].name, group) || is_in_group(classes[id].old_name, group))
            chosen |= (uint64_t)1 << id;
    }
    return chosen;
}

bool warning_apply(warning_state *state, const warning_state *initial, lode_string request)
{
    warning_state requested = {UINT64_MAX, UINT64_MAX};
    if (words_consume_prefix(&request, "*"))
        requested = *initial;
    else if (words_consume_prefix(&request, "-") || words_consume_prefix(&request, "no-") ||
             words_consume_prefix(&request, "none"))
        requested = (warning_state){};
    else
        words_consume_prefix(&request, "+");

    bool is_about_errors =
        words_consume_prefix(&request, "error=") || words_consume_prefix(&request, "error");
    uint64_t chosen = get_classes_in_group(request);
    if (is_about_errors)
        state->fatal = (state->fatal & ~chosen) | (requested.fatal & chosen);
    else
        state->enabled = (state->enabled & ~chosen) | (requested.enabled & chosen);
    return chosen != 0;
}

void asm_print_warning_classes(FILE *stream)
{
    static const char *const defaults[] = {[ON] = "on", [OFF] = "off", [FATAL] = "an error"};
    for (warning_class id = 0; id < WARNING_CLASS_COUNT; id++)
        fprintf(stream, "  %-28s%s\n", classes[id].name, defaults[classes[id].initially]);
}
