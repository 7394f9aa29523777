/* What the preprocessor's files share.
 *
 * A line goes through up to three steps: a macro's arguments are put in (substitute.c), single-line
 * macros are expanded (expand.c), and what is left may be a call of a multi-line macro (call.c).
 * After the first two, neighbouring tokens may be pasted into one (paste.c). Each step reads a run
 * of tokens and leaves its result on the token stack, which is emptied before the next line. */
#pragma once

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/preprocess/definitions.h"
#include "asm/nasm/preprocess/preprocessor.h"

/* How a directive bears on the lines after it, even where it is being skipped. */
typedef enum : uint8_t {
    ROLE_STATEMENT, /* not a directive */
    ROLE_BLANK,
    ROLE_OTHER,
    ROLE_IF,
    ROLE_ELIF,
    ROLE_ELSE,
    ROLE_ENDIF,
    ROLE_MACRO,
    ROLE_ENDMACRO,
    ROLE_REP,
    ROLE_ENDREP,
    ROLE_LINE,
} pp_role;

/* A line of a macro or %rep is cut into tokens when it first runs, and never again. */
struct pp_line {
    asm_tokens tokens;   /* after the directive, if there is one; nullptr until it first runs */
    asm_token directive; /* its atom's `meaning` is a row of the table of directives */
    uint32_t skip;       /* how many lines on its %else, %endrep or the like is, once known */
    pp_role role;
    bool has_substitutions;
    bool is_memorable;      /* see condition_cache.h */
    bool has_trailing_text; /* after %else or %endif */
    uint32_t number;
    asm_token file;
    const char *text; /* ends with a line feed */
};

typedef enum {
    FRAME_FILE,
    FRAME_MACRO,
    FRAME_REP,
} pp_frame_kind;

typedef struct {
    const char *next;
    const char *end;
    asm_token name;
    uint32_t next_number;
    uint32_t step; /* from one line's number to the next, which %line can change */
    pp_line line;
} pp_file_reader;

typedef VECTOR(asm_tokens) pp_argument_vector;

typedef struct {
    asm_macro *macro;
    asm_token called_as;
    asm_token label; /* for %00 */
    pp_argument_vector arguments;
    size_t rotation;
    uint64_t number; /* the N of "..@N.name" */
} pp_call;

typedef struct {
    pp_line *start;
    int64_t round; /* from 1 */
    int64_t round_count;
    int64_t lines_before; /* preprocessor.repeated_lines when it began */
} pp_repetition;

/* Something that lines are being taken from. */
typedef struct pp_frame pp_frame;
struct pp_frame {
    pp_line *next;
    pp_line *end;
    pp_line *current;
    pp_call *call;        /* of the innermost macro, within this file */
    asm_token *stack_top; /* below this, the token stack contains the arguments of calls */
    pp_frame *outer;
    pp_frame *inner; /* kept for use again when this is the innermost */
    pp_frame_kind kind;
    uint32_t depth;
    uint32_t listed_depth;
    size_t condition_count; /* of those that were open when it was entered */
    bool is_unlisted;
    bool is_quiet;              /* messages and debuggers point at the line that called it */
    const asm_location *caller; /* created on first use */

    /* One for each kind */
    pp_call own_call;
    pp_repetition rep;
    pp_file_reader file;
};

typedef struct {
    bool is_decided; /* a branch has been taken, or none may be */
    bool has_else;
    uint32_t line;
    asm_token file;
    const char *text;
} pp_condition;

typedef struct {
    asm_token name; /* may be nullptr */
    uint64_t number;
} pp_context;

typedef struct {
    asm_token left;
    asm_token right;
    asm_token joined;
} pp_cached_paste;

/* For %arg and %local. */
typedef struct {
    const char *frame_register;
    int64_t slot_size;
    int64_t argument_offset;
    int64_t local_offset;
} pp_stack_layout;

typedef struct pp_cache pp_cache;

struct preprocessor {
    asm_state *as;
    asm_atoms *atoms;
    pp_frame *frame;

    /* Results grow up from `stack`. Expansions in the making grow down from the other end. */
    asm_token *stack;
    asm_token *top;
    asm_token *pending;

    VECTOR(pp_condition) conditions;
    VECTOR(pp_context) contexts;
    pp_argument_vector define_arguments;
    pp_argument_vector spare_arguments; /* a call's arguments, until the macro is known */
    pp_cached_paste *cached_pastes;
    pp_cache *cache;
    bool cache_is_recording;
    asm_define *spare_defines;
    asm_tokens passed_on; /* a line that a directive has for the assembler */

    uint64_t next_number;    /* of the next macro call or context */
    uint32_t generation;     /* the latest that an atom was given */
    int64_t expansions_left; /* for this line */
    int64_t calls_left;      /* until a line of the source itself comes again */
    int64_t repeated_lines;
    int64_t next_forecast; /* the value of `repeated_lines` at which to check the limit again */
    size_t collection_threshold; /* for asm_atoms.new_number_count */
    uint32_t inert_generation;   /* see append.c */
    uint32_t include_count;
    uint32_t expansion_depth;
    asm_token miscalled; /* a macro that this round of expansion found no form of */
    size_t miscalled_count;

    uint32_t used_packages;
    bool hides_aliases;
    bool keeps_empty_arguments; /* %pragma preproc sane_empty_expansion */
    pp_stack_layout stack_layout;
};

/* ---- The token stack: tokens.c ---- */

void pp_stack_start(preprocessor *pp);
void pp_stack_free(preprocessor *pp);
__attribute__((cold)) bool pp_report_full_stack(preprocessor *pp);

/* Running out of space is fatal, so a caller may then return any tokens it likes. */
static inline bool pp_has_capacity(preprocessor *pp, size_t count)
{
    return LIKELY((size_t)(pp->pending - pp->top) > count) || pp_report_full_stack(pp);
}

static inline void pp_push(preprocessor *pp, asm_token token)
{
    if (pp_has_capacity(pp, 1))
        *pp->top++ = token;
}

static inline asm_tokens pp_since(const preprocessor *pp, const asm_token *start)
{
    return (asm_tokens){start, pp->top};
}

asm_tokens pp_push_all(preprocessor *pp, asm_tokens tokens);
asm_tokens pp_push_number(preprocessor *pp, int64_t number);
constexpr int MAX_STRING_LENGTH = 16 << 20; /* a longer one is a fatal error */
asm_tokens pp_push_string(preprocessor *pp, lode_string text);

/* The text ends with a line feed or a zero byte. */
asm_tokens pp_lex(preprocessor *pp, const char *text);
asm_tokens pp_lex_string(preprocessor *pp, lode_string text);
void pp_lex_line(preprocessor *pp, pp_line *line);

/* These two results are in asm_state.scratch, with a zero byte after them. */
lode_string pp_get_text(preprocessor *pp, asm_tokens tokens);
lode_string pp_unquote(preprocessor *pp, asm_token string);

const char *pp_environment_value(preprocessor *pp, asm_token name);

/* "..@number.name" */
asm_token pp_numbered_name(preprocessor *pp, asm_token written, size_t prefix_size,
                           uint64_t number);

/* A plain name or a %$name. */
static inline bool pp_starts_with_name(asm_tokens tokens)
{
    asm_token_kind kind = tokens_first_kind(tokens);
    return kind == TOKEN_NAME || kind == TOKEN_CONTEXT_NAME;
}

/* The name that %$name stands for. nullptr after an error. */
asm_token pp_context_name(preprocessor *pp, asm_token name);

/* The expression at the start of the tokens, which are expanded already. */
bool pp_evaluate_start(preprocessor *pp, asm_token user, asm_tokens *tokens, int64_t *number);
bool pp_evaluate(preprocessor *pp, asm_token user, asm_tokens tokens, int64_t *number);

bool pp_expected(preprocessor *pp, asm_tokens found, const char *what);
void pp_warn_if_more(preprocessor *pp, asm_tokens rest);

/* ---- Where lines come from: input_stack.c ---- */

/* nullptr after a fatal error. */
pp_frame *pp_enter(preprocessor *pp, pp_frame_kind kind, pp_block lines, bool is_unlisted);
void pp_enter_text(preprocessor *pp, const char *name, lode_string text, bool is_built_in);
void pp_enter_source(preprocessor *pp, asm_source *source, asm_tokens offending_tokens);
void pp_leave(preprocessor *pp);

pp_line *pp_consume_line_slowly(preprocessor *pp);

/* nullptr at the end of the source, or after a fatal error. */
static inline pp_line *pp_consume_line(preprocessor *pp)
{
    pp_frame *frame = pp->frame;
    if (UNLIKELY(frame->next == frame->end || pp->as->listing || pp->as->messages.is_fatal))
        return pp_consume_line_slowly(pp);
    return frame->current = frame->next++;
}

/* The lines up to the one that closes the current line, a %macro or %rep. */
bool pp_consume_block(preprocessor *pp, pp_role closing, pp_block *block);

/* At the end of the innermost frame, a %rep. False after its last round. In repeat.c. */
bool pp_start_another_round(preprocessor *pp);

/* ---- The lines of a file: reader.c ---- */

/* nullptr at the end. The line lasts until the next call. */
pp_line *pp_read_line(preprocessor *pp, pp_file_reader *file);

/* For a line whose role is ROLE_LINE. */
void pp_renumber(preprocessor *pp, pp_file_reader *file);

/* ---- The three steps, and pasting ---- */

asm_tokens pp_substitute(preprocessor *pp, asm_tokens tokens);

/* The line's tokens, or its directive's, after substitution. */
static inline asm_tokens pp_line_tokens(preprocessor *pp, pp_line *line)
{
    if (UNLIKELY(!line->tokens.start))
        pp_lex_line(pp, line);
    return line->has_substitutions ? pp_substitute(pp, line->tokens) : line->tokens;
}

static inline asm_tokens pp_argument(const pp_call *call, size_t number)
{
    size_t count = call->arguments.count;
    if (number > count)
        return NO_TOKENS;
    size_t index = number - 1 + call->rotation;
    return call->arguments.items[index < count ? index : index - count];
}

asm_tokens pp_expand_all(preprocessor *pp, asm_tokens tokens);

/* Many lines have nothing to expand or to paste, and stay where they are. */
static inline asm_tokens pp_expand(preprocessor *pp, asm_tokens tokens)
{
    for (const asm_token *token = tokens.start; token < tokens.end; token++) {
        if ((*token)->define || (*token)->kind >= TOKEN_DIRECTIVE)
            return pp_expand_all(pp, tokens);
    }
    return tokens;
}

/* The end of an argument, or of all that are left if it is greedy: a comma, ")" or `rest.end`. */
const asm_token *pp_find_argument_end(asm_tokens rest, bool is_greedy);

/* The one ordinary token that a macro expands to, directly or through others, or nullptr. */
asm_token pp_expand_to_token(asm_token token);

/* Expands the first name only, and only if it is written in several parts. */
asm_tokens pp_expand_name(preprocessor *pp, asm_tokens tokens);

typedef struct {
    asm_tokens all;
    size_t count;
    bool ends_with_comma;
} pp_argument_list;

/* For a multi-line macro. Leaves the arguments in preprocessor.spare_arguments. */
pp_argument_list pp_split_arguments(preprocessor *pp, asm_tokens tokens);

/* If the line calls a macro, enters it, and leaves in `line` only a label to be defined first. */
bool pp_call_macro(preprocessor *pp, asm_tokens *line);

typedef enum {
    PASTE_AFTER_SUBSTITUTION,
    PASTE_AFTER_EXPANSION,
} pp_paste_rules;

/* False if nothing was pasted, though spaces may have been merged. */
bool pp_paste(preprocessor *pp, asm_tokens *tokens, pp_paste_rules rules);

void pp_forget_pastes(preprocessor *pp);

/* ---- Unused numbers: collect.c ---- */

constexpr size_t MIN_COLLECTION_THRESHOLD = 8192;

/* Only between lines, when every token in use is on the token stack or in a macro. */
void pp_collect_numbers(preprocessor *pp);

/* ---- Single-line macros: define.c and append.c ---- */

constexpr size_t MIN_EXTENDED_TOKEN_COUNT = 32; /* a shorter value is quicker to expand */

/* A quick test that rules out pp_extend_define() for nearly all macros. */
static inline bool pp_may_be_long_define(asm_token name)
{
    return name->define ? name->define->body_count >= MIN_EXTENDED_TOKEN_COUNT
                        : name->kind == TOKEN_CONTEXT_NAME;
}

/* Runs "%xdefine name body" without copying the old value, if `body` only adds to that. Returns
 * false, with nothing changed, in any other case. */
bool pp_extend_define(preprocessor *pp, asm_token name, bool ignores_case, asm_tokens body);

/* For the %[text] at `form`: in "%xdefine name %[name], item", returns `name` if that has the same
 * effect, so that pp_extend_define() applies. Otherwise nullptr. */
asm_token pp_find_inert_self_reference(preprocessor *pp, const asm_token *form, lode_string text);

/* The name may be a %$name. */
void pp_define(preprocessor *pp, asm_token name, const pp_signature *signature, asm_tokens body);
void pp_undefine(preprocessor *pp, asm_token name, bool takes_alias_itself);
asm_define *pp_find_sole_define(preprocessor *pp, asm_token name); /* nullptr if overloaded */
bool pp_is_defined(preprocessor *pp, asm_token name, bool asks_for_alias);

/* To be called when the list of a name's macros, of either kind, has changed. */
void pp_update_spellings(preprocessor *pp, asm_token name);

/* ---- Built-in macros: functions.c and standard.c ---- */

void pp_define_functions(preprocessor *pp);

/* The number as a parameter with these flags shows it. */
asm_tokens pp_push_in_radix(preprocessor *pp, int64_t number, unsigned flags);
void pp_enter_standard_macros(preprocessor *pp);
asm_tokens pp_search_path(preprocessor *pp, asm_token string);
asm_tokens pp_substring(preprocessor *pp, asm_token string, int64_t start, int64_t count);

/* A bit for preprocessor.used_packages, or 0 if there is no such package. */
uint32_t pp_find_package(lode_string name, lode_string *text);
