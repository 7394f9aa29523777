/* The built-in single-line macros: %eval() and the other functions, and __?LINE?__ and its like. */
#include "asm/nasm/preprocess/functions.h"

#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/directives.h"

#include <ctype.h>
#include <time.h>

constexpr int MAX_DIGITS = 253;

/* ---- Numbers and choices ---- */

static asm_tokens run_abs(preprocessor *, const pp_function_call *call)
{
    asm_tokens number = call->arguments[0];
    number.start += tokens_count(number) > 1;
    return number;
}

static asm_tokens run_count(preprocessor *pp, const pp_function_call *call)
{
    return pp_push_number(pp, (int64_t)call->argument_count);
}

/* %eval, %hex and %str, whose work is done by the kinds of their parameters. */
static asm_tokens run_list(preprocessor *pp, const pp_function_call *call)
{
    const asm_token *start = pp->top;
    for (size_t index = 0; index < call->argument_count; index++) {
        if (index)
            pp_push(pp, atom_for_character(pp->atoms, ','));
        pp_push_all(pp, call->arguments[index]);
    }
    return pp_since(pp, start);
}

static asm_tokens run_cond(preprocessor *, const pp_function_call *call)
{
    return call->arguments[get_number_argument(call->arguments[0], 0) ? 1 : 2];
}

static asm_tokens run_sel(preprocessor *pp, const pp_function_call *call)
{
    int64_t choice = get_number_argument(call->arguments[0], 0);
    if (choice >= 1 && (uint64_t)choice < call->argument_count)
        return call->arguments[choice];
    asm_warn(pp->as, WARNING_SEL_RANGE, AT_TOKEN(&call->called_as), "there is no choice %ld of %zu",
             choice, call->argument_count - 1);
    return NO_TOKENS;
}

static asm_tokens run_selbits(preprocessor *pp, const pp_function_call *call)
{
    size_t choice = pp->as->current.modes.x86.bits / 32;
    return call->arguments[min_u64(choice, call->argument_count - 1)];
}

static asm_tokens run_null(preprocessor *, const pp_function_call *)
{
    return NO_TOKENS;
}

static asm_tokens run_is(preprocessor *pp, const pp_function_call *call)
{
    unsigned detail = call->define->signature.variant;
    return pp_push_number(pp, pp_run_test(pp, call->called_as, detail, call->arguments[0]) ==
                                  ANSWER_YES);
}

/* A count of digits below 1 is the least number of them. The letter, if any, makes a prefix. */
static lode_string format_number(char (*text)[MAX_DIGITS + 2], uint64_t number, int64_t count,
                                 unsigned radix, char letter)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_";
    char *end = *text + sizeof *text;
    char *start = end;
    while (end - start < llabs(count) || (count <= 0 && number)) {
        char digit = digits[number % radix];
        *--start = isupper(letter) ? (char)toupper(digit) : digit;
        number /= radix;
    }
    if (letter && start < end) {
        *--start = letter;
        *--start = '0';
    }
    return (lode_string){start, (size_t)(end - start)};
}

asm_tokens pp_push_in_radix(preprocessor *pp, int64_t number, unsigned flags)
{
    char text[MAX_DIGITS + 2];
    char letter = (char)(flags >> PARAMETER_RADIX_SHIFT);
    bool has_sign = number < 0 && !(flags & PARAMETER_UNSIGNED);
    const asm_token *start = pp->top;
    if (has_sign)
        pp_push(pp, atom_for_character(pp->atoms, '-'));
    uint64_t magnitude = has_sign ? -(uint64_t)number : (uint64_t)number;
    unsigned radix = letter ? get_letter_radix(letter) : 10;
    pp_push(pp, atom_intern(pp->atoms, format_number(&text, magnitude, -1, radix, letter)));
    return pp_since(pp, start);
}

/* %num(number, digits, radix). A negative radix requests its prefix too. */
static asm_tokens run_num(preprocessor *pp, const pp_function_call *call)
{
    static const char letters[] = {[2] = 'b', [8] = 'q', [10] = 'd', [16] = 'x'};
    char text[MAX_DIGITS + 2];
    uint64_t number = (uint64_t)get_number_argument(call->arguments[0], 0);
    int64_t count = get_number_argument(call->arguments[1], -1);
    int64_t radix = get_number_argument(call->arguments[2], 10);
    char letter = '\0';
    if (radix < 0 && radix >= -16 && letters[-radix]) {
        radix = -radix;
        letter = letters[radix];
    }
    if (radix < 2 || radix > 64 || count < -MAX_DIGITS || count > MAX_DIGITS) {
        asm_error(pp->as, AT_TOKEN(&call->called_as),
                  "%%num takes up to %d digits, in a radix from 2 to 64, or -2, -8, -10 or -16",
                  MAX_DIGITS);
        return pp_push_string(pp, STRING(""));
    }
    return pp_push_string(pp, format_number(&text, number, count, (unsigned)radix, letter));
}

/* ---- %map(name[:(fixed arguments)[:count]], arguments) ---- */

typedef struct {
    asm_token name;
    asm_tokens fixed;
    int64_t count; /* of arguments for each call */
} map_plan;

static bool read_map_plan(preprocessor *pp, asm_token user, asm_tokens rest, map_plan *plan)
{
    if (!pp_starts_with_name(rest))
        return pp_expected(pp, rest, "the name of a macro");
    *plan = (map_plan){.name = *rest.start, .count = 1};
    if (!pp_is_defined(pp, plan->name, false))
        return asm_error(pp->as, AT_TOKEN(rest.start), "there is no macro '%s'", plan->name->text);
    rest = tokens_skip_spaces(tokens_rest(rest));
    if (tokens_first_code(rest) == ':')
        rest = tokens_skip_spaces(tokens_rest(rest));
    if (tokens_first_code(rest) == '(') {
        const asm_token *end = pp_find_argument_end(tokens_rest(rest), true);
        plan->fixed = tokens_trim((asm_tokens){rest.start + 1, end});
        rest = tokens_skip_spaces((asm_tokens){end + (end < rest.end), rest.end});
    }
    if (tokens_first_code(rest) == ':') {
        rest = pp_expand(pp, tokens_rest(rest));
        if (!pp_evaluate_start(pp, user, &rest, &plan->count))
            return false;
    }
    return tokens_are_empty(rest) || pp_expected(pp, rest, "':' or ','");
}

static void push_map_argument(preprocessor *pp, asm_tokens argument)
{
    bool needs_braces = pp_find_argument_end(argument, false) < argument.end;
    if (needs_braces)
        pp_push(pp, atom_for_character(pp->atoms, '{'));
    pp_push_all(pp, argument);
    if (needs_braces)
        pp_push(pp, atom_for_character(pp->atoms, '}'));
}

/* The result is the list of calls, which is then expanded like any body. */
static asm_tokens run_map(preprocessor *pp, const pp_function_call *call)
{
    /* Evaluating the count may move the arguments. */
    size_t first = (size_t)(call->arguments - pp->define_arguments.items);
    map_plan plan;
    if (!read_map_plan(pp, call->called_as, call->arguments[0], &plan))
        return NO_TOKENS;
    int64_t total = (int64_t)call->argument_count - 1;
    if (plan.count < 1 || total % plan.count) {
        asm_error(pp->as, AT_TOKEN(&call->called_as), "%ld arguments do not make groups of %ld",
                  total, plan.count);
        return NO_TOKENS;
    }
    const asm_token *start = pp->top;
    asm_token comma = atom_for_character(pp->atoms, ',');
    for (int64_t index = 0; index < total; index++) {
        if (index)
            pp_push(pp, comma);
        if (index % plan.count == 0) {
            pp_push(pp, plan.name);
            pp_push(pp, atom_for_character(pp->atoms, '('));
            if (!tokens_are_empty(pp_push_all(pp, plan.fixed)))
                pp_push(pp, comma);
        }
        push_map_argument(pp, pp->define_arguments.items[first + 1 + (size_t)index]);
        if ((index + 1) % plan.count == 0)
            pp_push(pp, atom_for_character(pp->atoms, ')'));
    }
    return pp_since(pp, start);
}

/* ---- The state of the assembly ---- */

static asm_tokens run_default(preprocessor *pp, const pp_function_call *)
{
    const x86_mode *mode = &pp->as->current.modes.x86;
    char text[32];
    snprintf(text, sizeof text, "%s,fs:%s,gs:%s,%s", mode->default_rel ? "rel" : "abs",
             mode->is_fs_relative ? "rel" : "abs", mode->is_gs_relative ? "rel" : "abs",
             mode->default_bnd ? "bnd" : "nobnd");
    return pp_lex(pp, text);
}

static asm_tokens run_file(preprocessor *pp, const pp_function_call *)
{
    const asm_location *origin = preprocessor_get_location(pp);
    return origin ? pp_push_string(pp, atom_text(origin->file)) : NO_TOKENS;
}

static asm_tokens run_line(preprocessor *pp, const pp_function_call *)
{
    const asm_location *origin = preprocessor_get_location(pp);
    return pp_push_number(pp, origin ? origin->line : 0);
}

static asm_tokens run_bits(preprocessor *pp, const pp_function_call *)
{
    return pp_push_number(pp, pp->as->current.modes.x86.bits);
}

static asm_tokens run_ptr(preprocessor *pp, const pp_function_call *call)
{
    static const char *const sizes[] = {"word", "dword", "qword"};
    (void)call;
    return pp_lex(pp, sizes[pp->as->current.modes.x86.bits / 32]);
}

static asm_tokens run_pass(preprocessor *pp, const pp_function_call *)
{
    asm_state *as = pp->as;
    as->replay.uses_pass_number = true;
    if (as->options->job != ASM_ASSEMBLE)
        return pp_push_number(pp, as->options->job == ASM_PREPROCESS ? 3 : 0);
    return pp_push_number(pp, as->replay.is_last_parse ? 2 : 1);
}

enum {
    CLOCK_DATE,
    CLOCK_DATE_NUMBER,
    CLOCK_TIME,
    CLOCK_TIME_NUMBER,
    CLOCK_SECONDS,
    CLOCK_IS_UTC = 8,
};

/* The clock is read once, so that every pass and every use agree. */
static asm_tokens run_clock(preprocessor *pp, const pp_function_call *call)
{
    asm_state *as = pp->as;
    unsigned variant = call->define->signature.variant;
    if (!as->start_time)
        as->start_time = time(nullptr);
    time_t now = as->start_time;
    struct tm fields;
    (variant & CLOCK_IS_UTC ? gmtime_r : localtime_r)(&now, &fields);
    char text[32];
    switch (variant % CLOCK_IS_UTC) {
    case CLOCK_DATE:
        strftime(text, sizeof text, "\"%Y-%m-%d\"", &fields);
        break;
    case CLOCK_DATE_NUMBER:
        strftime(text, sizeof text, "%Y%m%d", &fields);
        break;
    case CLOCK_TIME:
        strftime(text, sizeof text, "\"%H:%M:%S\"", &fields);
        break;
    case CLOCK_TIME_NUMBER:
        strftime(text, sizeof text, "%H%M%S", &fields);
        break;
    default:
        return pp_push_number(pp, now);
    }
    return pp_lex(pp, text);
}

/* ---- The table ---- */

enum {
    NUMBER = PARAMETER_EVALUATED,
    TEXT = PARAMETER_QUOTED | PARAMETER_KEEPS_STRING,
    HEX_NUMBER = NUMBER | PARAMETER_UNSIGNED | 'x' << PARAMETER_RADIX_SHIFT,
    OPTIONAL_NUMBER = NUMBER | PARAMETER_OPTIONAL,
};

static const struct {
    char name[20];
    uint8_t parameter_count;
    uint16_t parameters[3];
    uint8_t variant;
    pp_function *run;
} functions[] = {
    {"%abs", 1, {NUMBER}, 0, run_abs},
    {"%b2hs", 2, {TEXT, TEXT | PARAMETER_OPTIONAL}, 0, pp_call_b2hs},
    {"%chr", 1, {OPTIONAL_NUMBER | PARAMETER_REPEATS}, 0, pp_call_chr},
    {"%cond", 3, {NUMBER, 0, PARAMETER_OPTIONAL}, 0, run_cond},
    {"%count", 1, {PARAMETER_REPEATS}, 0, run_count},
    {"%depend", 1, {TEXT}, 0, pp_call_depend},
    {"%eval", 1, {NUMBER | PARAMETER_REPEATS}, 0, run_list},
    {"%find", 1, {TEXT | PARAMETER_REPEATS}, false, pp_call_find},
    {"%findi", 1, {TEXT | PARAMETER_REPEATS}, true, pp_call_find},
    {"%hex", 1, {HEX_NUMBER | PARAMETER_REPEATS}, 0, run_list},
    {"%hs2b", 1, {TEXT | PARAMETER_REPEATS}, 0, pp_call_hs2b},
    {"%map", 1, {PARAMETER_REPEATS}, 0, run_map},
    {"%null", 1, {PARAMETER_GREEDY}, 0, run_null},
    {"%num", 3, {NUMBER, OPTIONAL_NUMBER, OPTIONAL_NUMBER}, 0, run_num},
    {"%ord", 3, {TEXT, OPTIONAL_NUMBER, OPTIONAL_NUMBER}, 0, pp_call_ord},
    {"%pathsearch", 1, {TEXT}, 0, pp_call_pathsearch},
    {"%realpath", 1, {TEXT}, 0, pp_call_realpath},
    {"%sel", 2, {NUMBER, PARAMETER_REPEATS}, 0, run_sel},
    {"%selbits", 1, {PARAMETER_REPEATS}, 0, run_selbits},
    {"%str", 1, {PARAMETER_QUOTED | PARAMETER_GREEDY}, 0, run_list},
    {"%strcat", 1, {TEXT | PARAMETER_REPEATS}, 0, pp_call_strcat},
    {"%strlen", 1, {TEXT}, 0, pp_call_strlen},
    {"%substr", 3, {TEXT, NUMBER, OPTIONAL_NUMBER}, 0, pp_call_substr},
    {"%tok", 1, {TEXT}, 0, pp_call_tok},
    {"__?FILE?__", 0, {0}, 0, run_file},
    {"__?LINE?__", 0, {0}, 0, run_line},
    {"__?BITS?__", 0, {0}, 0, run_bits},
    {"__?DEFAULT?__", 0, {0}, 0, run_default},
    {"__?PTR?__", 0, {0}, 0, run_ptr},
    {"__?PASS?__", 0, {0}, 0, run_pass},
    {"__?DATE?__", 0, {0}, CLOCK_DATE, run_clock},
    {"__?DATE_NUM?__", 0, {0}, CLOCK_DATE_NUMBER, run_clock},
    {"__?TIME?__", 0, {0}, CLOCK_TIME, run_clock},
    {"__?TIME_NUM?__", 0, {0}, CLOCK_TIME_NUMBER, run_clock},
    {"__?UTC_DATE?__", 0, {0}, CLOCK_DATE | CLOCK_IS_UTC, run_clock},
    {"__?UTC_DATE_NUM?__", 0, {0}, CLOCK_DATE_NUMBER | CLOCK_IS_UTC, run_clock},
    {"__?UTC_TIME?__", 0, {0}, CLOCK_TIME | CLOCK_IS_UTC, run_clock},
    {"__?UTC_TIME_NUM?__", 0, {0}, CLOCK_TIME_NUMBER | CLOCK_IS_UTC, run_clock},
    {"__?POSIX_TIME?__", 0, {0}, CLOCK_SECONDS | CLOCK_IS_UTC, run_clock},
};

/* Each form of %if is a function too: %isdef(name), %isnnum(text). */
static void define_test(preprocessor *pp, lode_string prefix, unsigned detail)
{
    static const uint16_t parameters[] = {PARAMETER_GREEDY};
    pp_signature signature = {
        .parameters = parameters,
        .function = run_is,
        .parameter_count = 1,
        .variant = (uint16_t)detail,
        .ignores_case = true,
    };
    lode_string test = string_from(pp_test_name(detail & DETAIL_VARIANT));
    pp_define(pp, atom_intern_joined(pp->atoms, prefix, test), &signature, NO_TOKENS);
}

void pp_define_functions(preprocessor *pp)
{
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        pp_signature signature = {
            .parameters = functions[index].parameters,
            .function = functions[index].run,
            .parameter_count = functions[index].parameter_count,
            .variant = functions[index].variant,
            .ignores_case = *functions[index].name == '%',
        };
        asm_token name = atom_intern(pp->atoms, string_from(functions[index].name));
        pp_define(pp, name, &signature, NO_TOKENS);
    }
    for (unsigned test = 0; test < TEST_COUNT; test++) {
        define_test(pp, STRING("%is"), test);
        define_test(pp, STRING("%isn"), test | DETAIL_NEGATED);
    }
}
