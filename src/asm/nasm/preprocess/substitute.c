/* The first step for a line: %1, %%name, %[...] and their like give way to what they stand for. */
#include "asm/nasm/preprocess/state.h"

/* Each condition code beside its opposite. */
static const char conditions[][2][5] = {
    {"a", "na"},  {"ae", "nae"}, {"b", "nb"}, {"be", "nbe"}, {"c", "nc"},  {"e", "ne"},
    {"g", "ng"},  {"ge", "nge"}, {"l", "nl"}, {"le", "nle"}, {"o", "no"},  {"p", "np"},
    {"pe", "po"}, {"s", "ns"},   {"z", "nz"}, {"cxz", ""},   {"ecxz", ""}, {"rcxz", ""},
};

/* %+1 is the condition code in argument 1, and %-1 its opposite. */
static void push_condition(preprocessor *pp, const asm_token *form, asm_tokens argument)
{
    bool is_opposite = (*form)->text[1] == '-';
    for (size_t index = 0; tokens_count(argument) == 1 && index < 2 * COUNT_OF(conditions);
         index++) {
        if (!atom_is_word(*argument.start, conditions[index / 2][index % 2]))
            continue;
        const char *code = conditions[index / 2][(index % 2) ^ is_opposite];
        if (*code)
            pp_push(pp, atom_intern(pp->atoms, string_from(code)));
        else
            asm_error(pp->as, AT_TOKEN(form), "the condition '%s' has no opposite",
                      (*argument.start)->text);
        return;
    }
    asm_error(pp->as, argument, "'%s' needs a condition code, such as 'nz', as its argument",
              (*form)->text);
}

/* %{1:-1} is all the arguments, with commas between. */
static void push_range(preprocessor *pp, const asm_token *form, int64_t first, int64_t last)
{
    const pp_call *call = pp->frame->call;
    int64_t count = (int64_t)call->arguments.count;
    first += first < 0 ? count + 1 : 0;
    last += last < 0 ? count + 1 : 0;
    if (first < 1 || first > count || last < 1 || last > count) {
        asm_error(pp->as, AT_TOKEN(form), "this range goes outside the call's %ld arguments",
                  count);
        return;
    }
    for (int64_t step = first < last ? 1 : -1; first != last; first += step) {
        pp_push_all(pp, pp_argument(call, (size_t)first));
        pp_push(pp, atom_for_character(pp->atoms, ','));
    }
    pp_push_all(pp, pp_argument(call, (size_t)last));
}

static void push_argument_form(preprocessor *pp, const asm_token *form)
{
    const pp_call *call = pp->frame->call;
    const char *text = (*form)->text + 1;
    if (text[0] == '0' && !text[1]) {
        pp_push(pp, atom_for_number(pp->atoms, call->arguments.count));
        return;
    }
    char *end;
    int64_t number = strtoll(text, &end, 10);
    if (*end == ':') {
        push_range(pp, form, number, strtoll(end + 1, nullptr, 10));
    } else if (strcmp(text, "00") == 0) {
        if (call->label)
            pp_push(pp, call->label);
    } else if (!*end && number && (*text == '+' || *text == '-')) {
        push_condition(pp, form, pp_argument(call, (size_t)llabs(number)));
    } else {
        asm_error(pp->as, AT_TOKEN(form), "'%s' is not a valid parameter", (*form)->text);
    }
}

static void push_indirect(preprocessor *pp, const asm_token *form)
{
    lode_string text = string_skip(atom_text(*form), 2);
    if (string_ends_with(text, STRING("]")))
        text.size--;
    else
        asm_warn(pp->as, WARNING_OPEN_BRACKETS, AT_TOKEN(form), "this lacks its closing ']'");
    if (pp->expansion_depth >= pp->as->limits[LIMIT_EVAL]) {
        asm_fatal(pp->as, AT_LINE, "%%[...] nests more than %u deep", pp->expansion_depth);
        return;
    }
    asm_token own_name = pp_find_inert_self_reference(pp, form, text);
    if (own_name) {
        pp_push(pp, own_name);
        return;
    }
    asm_token *start = pp->top;
    pp->expansion_depth++;
    asm_tokens result = pp_substitute(pp, pp_lex_string(pp, text));
    pp->expansion_depth--;
    result = pp_expand(pp, result);
    pp->top = start;
    pp_push_all(pp, result);
}

__attribute__((noinline)) static void push_other_form(preprocessor *pp, const asm_token *form)
{
    const pp_call *call = pp->frame->call;
    asm_token token = *form;
    if (token->kind == TOKEN_INDIRECT)
        push_indirect(pp, form);
    else if (token->kind == TOKEN_MACRO_NAME && call)
        pp_push(pp, token->size == 2 ? call->called_as : call->macro->name);
    else if (token->kind == TOKEN_MACRO_NAME)
        pp_push(pp, token);
    else if (!call)
        asm_error(pp->as, AT_TOKEN(form), "'%s' has a meaning only inside a %%macro", token->text);
    else if (token->kind == TOKEN_LOCAL_NAME)
        pp_push(pp, pp_numbered_name(pp, token, 2, call->number));
    else
        push_argument_form(pp, form);
}

static bool has_neighbours_that_join(asm_tokens tokens)
{
    unsigned joins = 0;
    unsigned edge = 0;
    for (const asm_token *token = tokens.start; token < tokens.end; token++) {
        joins |= edge & (*token)->left_edge;
        edge = (*token)->right_edge;
    }
    return joins & ~(unsigned)JOINS_ANYTHING;
}

asm_tokens pp_substitute(preprocessor *pp, asm_tokens tokens)
{
    const pp_call *call = pp->frame->call;
    asm_token *start = pp->top;
    asm_token *out = start;
    if (!pp_has_capacity(pp, tokens_count(tokens)))
        return pp_since(pp, start);
    for (const asm_token *next = tokens.start; next < tokens.end; next++) {
        asm_token token = *next;
        if (token->kind < TOKEN_MACRO_NAME) {
            *out++ = token;
            continue;
        }
        bool is_argument = token->kind == TOKEN_ARGUMENT && call;
        asm_tokens argument = is_argument ? pp_argument(call, (size_t)token->number) : NO_TOKENS;
        if (tokens_count(argument) == 1) {
            *out++ = *argument.start;
            continue;
        }
        pp->top = out;
        if (is_argument)
            pp_push_all(pp, argument);
        else
            push_other_form(pp, next);
        out = pp->top;
        if (!pp_has_capacity(pp, (size_t)(tokens.end - next)))
            break;
    }
    pp->top = out;
    asm_tokens result = {start, out};
    if (has_neighbours_that_join(result))
        pp_paste(pp, &result, PASTE_AFTER_SUBSTITUTION);
    return result;
}
