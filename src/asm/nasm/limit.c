#include "asm/nasm/limit.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/literal.h"

static const struct {
    char name[16];
    int64_t usual;
    int64_t largest;
} limits[LIMIT_COUNT] = {
    [LIMIT_PASSES] = {"passes", INT32_MAX, INT32_MAX},
    [LIMIT_STALLED_PASSES] = {"stalled-passes", 1000, INT32_MAX},
    [LIMIT_MACRO_LEVELS] = {"macro-levels", 10000, 1000000},
    [LIMIT_MACRO_TOKENS] = {"macro-tokens", 10000000, INT64_MAX},
    [LIMIT_MACRO_CALLS] = {"mmacros", 10000000, INT64_MAX},
    [LIMIT_REP] = {"rep", 1000000, INT64_MAX},
    [LIMIT_EVAL] = {"eval", 8192, 8192}, /* each level takes space on the C stack */
    [LIMIT_LINES] = {"lines", 2000000000, INT64_MAX},
};

void limit_set_defaults(asm_state *as)
{
    for (asm_limit limit = 0; limit < LIMIT_COUNT; limit++)
        as->limits[limit] = limits[limit].usual;
}

void limit_set(asm_state *as, lode_string text)
{
    lode_string name = words_consume(&text);
    int64_t value = INT64_MAX;
    asm_limit limit = 0;
    while (limit < LIMIT_COUNT && !word_is(name, limits[limit].name))
        limit++;
    if (limit == LIMIT_COUNT)
        asm_warn(as, WARNING_OTHER, AT_LINE, "there is no limit named '%.*s'", STRING_ARGS(name));
    else if (!word_is(text, "unlimited") && (literal_read_integer(text, &value) || value < 0))
        asm_warn(as, WARNING_OTHER, AT_LINE, "a limit is a number or 'unlimited'");
    else
        as->limits[limit] = value < limits[limit].largest ? value : limits[limit].largest;
}
