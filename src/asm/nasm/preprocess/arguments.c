/* Splits the arguments of a multi-line macro's call, or its defaults, at their commas. */
#include "asm/nasm/preprocess/state.h"

static const asm_token *find_closing_brace(asm_tokens tokens)
{
    size_t depth = 0;
    for (; !tokens_are_empty(tokens); tokens.start++) {
        depth += (*tokens.start)->code == '{';
        if ((*tokens.start)->code == '}' && --depth == 0)
            break;
    }
    return tokens.start;
}

/* In "f({a,b})" the comma starts a second argument, and yet the first one runs on past it. */
static const asm_token *find_outer_comma(asm_tokens tokens)
{
    for (int64_t depth = 0; !tokens_are_empty(tokens); tokens.start++) {
        unsigned code = (*tokens.start)->code;
        if (code == ',' && depth == 0)
            break;
        depth += (code == '{') - (code == '}');
    }
    return tokens.start;
}

/* Takes "{...}" off the tokens, and returns what is inside. */
static asm_tokens consume_braced(preprocessor *pp, asm_tokens *rest)
{
    asm_tokens inside = {rest->start + 1, find_closing_brace(*rest)};
    if (inside.end == rest->end) {
        asm_error(pp->as, AT_TOKEN(rest->start), "this argument lacks its closing '}'");
        rest->start = rest->end;
        return inside;
    }
    *rest = tokens_skip_spaces((asm_tokens){inside.end + 1, rest->end});
    if (!tokens_are_empty(*rest) && tokens_first_code(*rest) != ',')
        asm_error(pp->as, AT_TOKEN(rest->start), "braces must enclose the whole of an argument");
    return inside;
}

pp_argument_list pp_split_arguments(preprocessor *pp, asm_tokens tokens)
{
    asm_tokens rest = tokens_skip_spaces(tokens);
    pp_argument_list list = {.all = rest};
    pp->spare_arguments.count = 0;
    while (!tokens_are_empty(rest) || list.ends_with_comma) {
        bool has_braces = tokens_first_code(rest) == '{';
        asm_tokens argument = has_braces ? consume_braced(pp, &rest) : rest;
        bool may_have_brace = false;
        for (; !tokens_are_empty(rest) && (*rest.start)->code != ','; rest.start++)
            may_have_brace |= (*rest.start)->code >= '{';
        if (!has_braces)
            argument = tokens_trim((asm_tokens){
                argument.start, may_have_brace ? find_outer_comma(argument) : rest.start});
        VECTOR_PUSH(&pp->spare_arguments, argument);
        if (tokens_are_empty(rest))
            break;
        rest = tokens_skip_spaces(tokens_rest(rest));
        list.ends_with_comma = tokens_are_empty(rest);
    }
    list.count = pp->spare_arguments.count;
    return list;
}
