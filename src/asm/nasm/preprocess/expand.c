/* The second step for a line: single-line macros give way to their bodies.
 *
 * NASM expands a body from right to left, so that a call inside it finds its arguments expanded
 * already, and may take them from beyond the body's end. To do the same, the rest of the line waits
 * at the far end of the token stack, and a body is pushed in front of it, last token first. */
#include "asm/nasm/preprocess/condition_cache.h"
#include "asm/nasm/preprocess/state.h"

enum {
    MAX_FAST_PATH_LENGTH = 8,
    MAX_EXPANSION_DEPTH = 10000,
    MAX_ROUNDS = 1000,
};

typedef struct {
    asm_token called_as;
    asm_define *define;
    const asm_token *line_end;
    asm_token *untouched;             /* from here on, the line is not part of this expansion */
    size_t first_argument;            /* in preprocessor.define_arguments */
    bool has_pushed_more_than_spaces; /* since the last parameter; "%," goes by this */
} expansion;

static asm_token *expand_first(preprocessor *pp, const asm_token *line_end);
static asm_tokens expand_until_stable(preprocessor *pp, asm_tokens tokens);

static bool may_expand(asm_token token)
{
    return token->define || token->kind == TOKEN_CONTEXT_NAME;
}

/* Most macros stand for one token, or for another such macro. nullptr if this one does not. */
static asm_token consume_fast_path(asm_token token)
{
    for (int step = 0; step < MAX_FAST_PATH_LENGTH && token->replacement; step++) {
        token = token->replacement;
        if (!token->define)
            return token;
    }
    return nullptr;
}

asm_token pp_expand_to_token(asm_token token)
{
    return consume_fast_path(token);
}

/* ---- Arguments ---- */

const asm_token *pp_find_argument_end(asm_tokens rest, bool is_greedy)
{
    size_t parentheses = 0;
    size_t braces = 0;
    for (; !tokens_are_empty(rest); rest.start++) {
        unsigned code = (*rest.start)->code;
        if (code == '{')
            braces++;
        else if (braces)
            braces -= code == '}';
        else if (code == '(')
            parentheses++;
        else if (parentheses)
            parentheses -= code == ')';
        else if (code == ')' || (code == ',' && !is_greedy))
            break;
    }
    return rest.start;
}

/* `rest` starts just inside the parenthesis. Zero if that is never closed. */
static size_t count_arguments(asm_tokens rest)
{
    for (size_t count = 1;; count++) {
        rest.start = pp_find_argument_end(rest, false);
        if (tokens_are_empty(rest))
            return 0;
        if ((*rest.start++)->code == ')')
            return count;
    }
}

static bool accepts_count(const pp_signature *signature, size_t count)
{
    size_t most = signature->parameter_count;
    size_t fewest = most;
    while (fewest > 1 && signature->parameters[fewest - 1] & PARAMETER_OPTIONAL)
        fewest--;
    return count >= fewest && (count <= most || signature_is_open(signature));
}

/* Without the surrounding spaces, and without the braces that let it contain a comma. */
static asm_tokens push_stripped(preprocessor *pp, asm_tokens argument)
{
    argument = tokens_trim(argument);
    if (tokens_first_code(argument) != '{')
        return pp_push_all(pp, argument);
    const asm_token *start = pp->top;
    size_t depth = 1;
    for (const asm_token *token = argument.start + 1; token < argument.end; token++) {
        depth += (*token)->code == '{';
        if ((*token)->code != '}' || depth == 0 || --depth > 0)
            pp_push(pp, *token);
    }
    return tokens_trim(pp_since(pp, start));
}

static asm_tokens convert_argument(preprocessor *pp, asm_token user, unsigned flags,
                                   asm_tokens argument)
{
    if (flags & PARAMETER_EVALUATED) {
        int64_t number = 0;
        argument = tokens_skip_spaces(expand_until_stable(pp, argument));
        if (tokens_are_empty(argument) && flags & PARAMETER_OPTIONAL)
            return argument;
        if (pp_evaluate_start(pp, user, &argument, &number) && !tokens_are_empty(argument))
            pp_expected(pp, argument, "the end of the argument");
        bool is_plain = !(flags & PARAMETER_UNSIGNED) && !(flags >> PARAMETER_RADIX_SHIFT);
        argument = is_plain ? pp_push_number(pp, number) : pp_push_in_radix(pp, number, flags);
    }
    if (flags & PARAMETER_QUOTED) {
        argument = expand_until_stable(pp, argument);
        bool is_string = tokens_count(argument) == 1 && tokens_first_kind(argument) == TOKEN_STRING;
        if (!is_string || !(flags & PARAMETER_KEEPS_STRING))
            argument = pp_push_string(pp, pp_get_text(pp, argument));
    }
    return argument;
}

/* Moves the arguments out of the line, since the body will be pushed over them. */
static void consume_arguments(preprocessor *pp, expansion *call, asm_tokens rest)
{
    const pp_signature *signature = &call->define->signature;
    size_t last = signature->parameter_count - 1U;
    bool is_closed = false;
    for (size_t index = 0; !is_closed || index <= last; index++) {
        unsigned flags = signature->parameters[index < last ? index : last];
        asm_tokens argument = {rest.start, rest.start};
        if (!is_closed) {
            argument.end = pp_find_argument_end(rest, flags & PARAMETER_GREEDY);
            is_closed = (*argument.end)->code == ')';
            rest.start = argument.end + 1;
        }
        argument =
            flags & PARAMETER_UNSTRIPPED ? pp_push_all(pp, argument) : push_stripped(pp, argument);
        if (flags & (PARAMETER_EVALUATED | PARAMETER_QUOTED))
            argument = convert_argument(pp, call->called_as, flags, argument);
        VECTOR_PUSH(&pp->define_arguments, argument);
    }
    call->untouched = (asm_token *)rest.start;
}

/* Chooses among the definitions by the number of arguments. False if this is not a call. */
static bool find_call(preprocessor *pp, expansion *call, asm_token name, asm_tokens *inside)
{
    asm_tokens rest = tokens_skip_spaces((asm_tokens){call->untouched, call->line_end});
    if (tokens_first_code(rest) != '(')
        return false;
    *inside = tokens_rest(rest);
    size_t count = count_arguments(*inside);
    if (!count)
        return asm_error(pp->as, AT_TOKEN(&call->called_as), "this call of '%s' lacks its ')'",
                         call->called_as->text);
    for (; call->define; call->define = call->define->next) {
        if (define_matches_name(call->define, name) &&
            accepts_count(&call->define->signature, count))
            return true;
    }
    pp->miscalled = call->called_as;
    pp->miscalled_count = count;
    return false;
}

/* ---- Bodies ---- */

static void push_in_front(preprocessor *pp, expansion *call, asm_token token)
{
    if (!pp_has_capacity(pp, 1))
        return;
    *--pp->pending = token;
    call->has_pushed_more_than_spaces |= token->kind != TOKEN_SPACE;
}

static void push_and_expand(preprocessor *pp, expansion *call, asm_token token)
{
    if (UNLIKELY(pp->cache_is_recording))
        cache_note_use(pp, token);
    if (!may_expand(token)) {
        push_in_front(pp, call, token);
        return;
    }
    asm_token replacement = consume_fast_path(token);
    if (replacement) {
        push_in_front(pp, call, replacement);
        return;
    }
    if (!pp_has_capacity(pp, 1))
        return;
    *--pp->pending = token;
    asm_token *untouched = expand_first(pp, call->line_end);
    for (const asm_token *pushed = pp->pending; pushed < untouched; pushed++)
        call->has_pushed_more_than_spaces |= (*pushed)->kind != TOKEN_SPACE;
    if (untouched > call->untouched)
        call->untouched = untouched;
}

/* %?? is the name as it was defined, which may differ in case. */
static asm_token get_own_name(const expansion *call, asm_token form)
{
    bool as_defined = string_ends_with(atom_text(form), STRING("??"));
    return as_defined && call->called_as->kind != TOKEN_CONTEXT_NAME ? call->define->name
                                                                     : call->called_as;
}

static void push_body(preprocessor *pp, expansion *call, asm_tokens body, bool has_parameters)
{
    while (body.end > body.start) {
        asm_token token = *--body.end;
        if (LIKELY(token->kind < TOKEN_OPTIONAL_COMMA)) {
            push_and_expand(pp, call, token);
        } else if (token->kind == TOKEN_PARAMETER && has_parameters) {
            size_t index = call->first_argument + (size_t)token->number;
            call->has_pushed_more_than_spaces = false;
            push_body(pp, call, pp->define_arguments.items[index], false);
        } else if (token->kind == TOKEN_OPTIONAL_COMMA) {
            if (call->has_pushed_more_than_spaces)
                push_in_front(pp, call, atom_for_character(pp->atoms, ','));
        } else if (token->kind == TOKEN_DEFINE_NAME || token->kind == TOKEN_MACRO_NAME) {
            push_in_front(pp, call, get_own_name(call, token));
        } else {
            push_in_front(pp, call, token);
        }
    }
}

static asm_tokens call_function(preprocessor *pp, const expansion *call)
{
    pp_function_call arguments = {
        .called_as = call->called_as,
        .define = call->define,
        .argument_count = pp->define_arguments.count - call->first_argument,
    };
    if (arguments.argument_count)
        arguments.arguments = pp->define_arguments.items + call->first_argument;
    cache_note_unrepeatable(pp);
    return call->define->signature.function(pp, &arguments);
}

static bool is_within_limits(preprocessor *pp, const asm_token *name)
{
    asm_state *as = pp->as;
    if (--pp->expansions_left >= 0 && pp->expansion_depth < MAX_EXPANSION_DEPTH)
        return !as->messages.is_fatal;
    if (pp->expansions_left >= 0)
        return asm_fatal(as, AT_TOKEN(name), "single-line macros nest more than %d deep at '%s'",
                         MAX_EXPANSION_DEPTH, (*name)->text);
    return asm_fatal(as, AT_TOKEN(name), "this line expands more than %ld single-line macros",
                     as->limits[LIMIT_MACRO_TOKENS]);
}

/* Replaces the first pending token and its arguments by its expansion, and returns its end. */
static asm_token *expand_first(preprocessor *pp, const asm_token *line_end)
{
    asm_token *first = pp->pending;
    asm_token name = *first;
    if (name->kind == TOKEN_CONTEXT_NAME) {
        cache_note_unrepeatable(pp);
        name = pp_context_name(pp, name);
    }
    if (!name || !name->define || !is_within_limits(pp, first))
        return first + 1;
    expansion call = {
        .called_as = *first,
        .define = name->define,
        .line_end = line_end,
        .untouched = first + 1,
        .first_argument = pp->define_arguments.count,
    };
    asm_tokens inside = {};
    if (call.define->signature.parameter_count && !find_call(pp, &call, name, &inside))
        return first + 1;
    asm_define *define = call.define;
    if (define->is_expanding)
        return first + 1;

    asm_token *top = pp->top;
    bool is_function = define->signature.function != nullptr;
    define->is_expanding = !is_function;
    pp->expansion_depth++;
    if (inside.start)
        consume_arguments(pp, &call, inside);
    asm_tokens body = {define->body, define->body + define->body_count};
    if (is_function)
        body = call_function(pp, &call);
    pp->pending = call.untouched;
    push_body(pp, &call, body, !is_function);
    pp->expansion_depth--;
    define->is_expanding = false;
    pp->define_arguments.count = call.first_argument;
    pp->top = top;
    return call.untouched;
}

/* ---- Lines ---- */

typedef struct {
    asm_token *out;
    unsigned edge;  /* the right one of the last token */
    unsigned joins; /* not zero if any neighbours may run together */
    bool has_expanded;
} round_result;

static void append_token(round_result *round, asm_token token)
{
    round->joins |= round->edge & token->left_edge;
    round->edge = token->right_edge;
    *round->out++ = token;
}

/* The first of `rest` may expand. The rest of the line is moved to the pending end if it is not
 * there yet. */
static asm_tokens expand_next(preprocessor *pp, round_result *round, asm_tokens rest,
                              asm_token *line_end)
{
    size_t count = tokens_count(rest);
    pp->top = round->out;
    pp->pending = line_end - count;
    if (rest.end != line_end)
        memcpy(pp->pending, rest.start, count * sizeof(asm_token));
    asm_token name = *rest.start;
    const asm_token *untouched = expand_first(pp, line_end);
    round->has_expanded |= untouched != pp->pending + 1 || *pp->pending != name;
    for (const asm_token *token = pp->pending; token < untouched; token++)
        append_token(round, *token);
    return (asm_tokens){untouched, line_end};
}

static round_result expand_once(preprocessor *pp, asm_tokens *tokens)
{
    asm_token *start = pp->top;
    asm_token *line_end = pp->pending;
    round_result round = {.out = start};
    asm_tokens rest = pp_has_capacity(pp, 2 * tokens_count(*tokens)) ? *tokens : NO_TOKENS;
    bool is_recording = pp->cache_is_recording;
    while (!tokens_are_empty(rest)) {
        asm_token token = *rest.start;
        if (UNLIKELY(is_recording))
            cache_note_use(pp, token);
        if (may_expand(token)) {
            token = consume_fast_path(token);
            if (!token) {
                round_result copy = round; /* so that `round` can stay in registers */
                rest = expand_next(pp, &copy, rest, line_end);
                round = copy;
                continue;
            }
            round.has_expanded = true;
        }
        append_token(&round, token);
        rest.start++;
    }
    pp->pending = line_end;
    pp->top = round.out;
    *tokens = pp_since(pp, start);
    return round;
}

static void warn_of_miscall(preprocessor *pp)
{
    asm_warn(pp->as, WARNING_DEFINE_ARGUMENTS, AT_TOKEN(&pp->miscalled),
             "no form of the macro '%s' takes %zu argument%s", pp->miscalled->text,
             pp->miscalled_count, pp->miscalled_count == 1 ? "" : "s");
    pp->miscalled = nullptr;
    cache_note_unrepeatable(pp);
}

/* Pasting can make a new macro's name, so the two take turns. */
static asm_tokens expand_until_stable(preprocessor *pp, asm_tokens tokens)
{
    if (tokens_are_empty(tokens))
        return tokens;
    asm_token *start = pp->top;
    for (size_t round_count = 1;; round_count++) {
        bool starts_with_paste = tokens_first_kind(tokens) == TOKEN_PASTE;
        round_result round = expand_once(pp, &tokens);
        if (!(round.joins || starts_with_paste) || !(round.has_expanded || round_count == 1) ||
            !pp_paste(pp, &tokens, PASTE_AFTER_EXPANSION))
            break;
        pp->miscalled = nullptr;
        if (round_count == MAX_ROUNDS) {
            asm_fatal(pp->as, AT_LINE, "pasting on this line does not end");
            break;
        }
        pp->top = start;
        tokens = pp_push_all(pp, tokens);
    }
    if (UNLIKELY(pp->miscalled))
        warn_of_miscall(pp);
    /* A line that expands to nothing leaves a space, and conditions can tell the difference. */
    return tokens_are_empty(tokens) ? AT_TOKEN(&pp->atoms->space) : tokens;
}

asm_tokens pp_expand_all(preprocessor *pp, asm_tokens tokens)
{
    if (!pp->expansion_depth)
        pp->expansions_left = pp->as->limits[LIMIT_MACRO_TOKENS];
    return expand_until_stable(pp, tokens);
}

static bool continues_name(asm_token token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER ||
           token->kind == TOKEN_DIRECTIVE || token->kind == TOKEN_CONTEXT_NAME;
}

asm_tokens pp_expand_name(preprocessor *pp, asm_tokens tokens)
{
    tokens = tokens_skip_spaces(tokens);
    if (tokens_count(tokens) < 2 || !continues_name(tokens.start[1]))
        return tokens;
    const asm_token *end = tokens.start + 1;
    while (end < tokens.end && continues_name(*end))
        end++;
    asm_tokens name = pp_push_all(pp, pp_expand(pp, (asm_tokens){tokens.start, end}));
    pp_push_all(pp, (asm_tokens){end, tokens.end});
    return pp_since(pp, name.start);
}
