/* Lists that grow by "%xdefine list list, item" or "%xdefine list item, list".
 *
 * Expanding the old value each time would take quadratic time. That is unnecessary if the value is
 * inert: none of its tokens is a macro or would be pasted to its neighbour. Then only its first or
 * last element can interact with the new text, so just those are expanded with it.
 *
 * A body remains inert until one of its names becomes a macro. Those names are flagged, and
 * defining a flagged name advances preprocessor.inert_generation, after which each body is checked
 * again. */
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/preprocess/state.h"

constexpr size_t MAX_TOKEN_COUNT = 2 << 20; /* beyond this, the token stack's limit applies */

static asm_tokens get_body(const asm_define *define)
{
    return (asm_tokens){define->body, define->body + define->body_count};
}

static bool is_separator(asm_token token)
{
    return token->kind == TOKEN_SPACE || (token->kind == TOKEN_PUNCTUATION && token->code != '?');
}

static bool would_be_pasted(asm_token left, asm_token right)
{
    if (left->kind == TOKEN_SPACE && right->kind == TOKEN_SPACE)
        return true;
    return atoms_may_join(left, right) && !is_separator(left) && !is_separator(right);
}

/* Returns whether the tokens are inert, and flags their names. */
static bool check_inert(asm_tokens tokens)
{
    for (const asm_token *token = tokens.start; token < tokens.end; token++) {
        if ((*token)->kind >= TOKEN_DIRECTIVE || (*token)->first_spelling->defines ||
            (token > tokens.start && would_be_pasted(token[-1], *token)))
            return false;
        (*token)->first_spelling->is_in_inert_body = true;
    }
    return true;
}

/* Ensures that `front_count` tokens fit before the body, and `back_count` after it. */
static void reserve_tokens(preprocessor *pp, asm_define *define, size_t front_count,
                           size_t back_count)
{
    size_t count = define->body_count;
    if (front_count <= define->front_capacity && count + back_count <= define->body_capacity)
        return;
    define->front_capacity = (uint32_t)(front_count + count / 2);
    define->body_capacity = (uint32_t)(count + back_count + count / 2);
    asm_token *storage =
        ARENA_ARRAY(pp->as->arena, asm_token, define->front_capacity + define->body_capacity);
    define->body = memcpy(storage + define->front_capacity, define->body, count * sizeof *storage);
}

/* Replaces the first `head_count` tokens of the body by `head`, and the last `tail_count` by
 * `tail`. */
static void replace_ends(preprocessor *pp, asm_define *define, size_t head_count, asm_tokens head,
                         size_t tail_count, asm_tokens tail)
{
    reserve_tokens(pp, define, tokens_count(head), tokens_count(tail));
    size_t middle_count = define->body_count - head_count - tail_count;
    asm_token *middle = define->body + head_count;
    asm_token *start = middle - tokens_count(head);
    memcpy(start, head.start, tokens_count(head) * sizeof *start);
    memcpy(middle + middle_count, tail.start, tokens_count(tail) * sizeof *start);
    define->front_capacity = (uint32_t)(define->front_capacity + (start - define->body));
    define->body_capacity = (uint32_t)(define->body_capacity - (start - define->body));
    define->body = start;
    define->body_count = (uint32_t)(tokens_count(head) + middle_count + tokens_count(tail));
}

/* The number of tokens from one end of the body, `step` being 1 or -1, up to and including the
 * first separator after an element. Pasting stops there. */
static size_t count_end_tokens(const asm_token *end_token, ptrdiff_t step, size_t max_count)
{
    size_t count = 1;
    for (bool has_element = false; count < max_count; count++, end_token += step) {
        if (has_element && is_separator(*end_token))
            break;
        has_element |= !is_separator(*end_token);
    }
    return count;
}

static asm_tokens expand_joined(preprocessor *pp, asm_tokens left, asm_tokens right)
{
    const asm_token *start = pp_push_all(pp, left).start;
    pp_push_all(pp, right);
    return pp_expand_all(pp, pp_since(pp, start));
}

/* Finds `name` in `body`, if no token before it can take it as an argument or paste to it. */
static const asm_token *find_old_value(asm_token name, asm_tokens body)
{
    for (const asm_token *token = body.start; token < body.end; token++) {
        if (*token == name)
            return token;
        if ((*token)->kind >= TOKEN_DIRECTIVE || ((*token)->define && !pp_expand_to_token(*token)))
            break;
    }
    return nullptr;
}

asm_token pp_find_inert_self_reference(preprocessor *pp, const asm_token *form, lode_string text)
{
    const pp_line *line = pp->frame->current;
    if (!line->directive || form < line->tokens.start || form >= line->tokens.end)
        return nullptr;
    asm_tokens operands = tokens_skip_spaces(line->tokens);
    asm_token name = *operands.start;
    asm_tokens body = tokens_rest(operands);
    if (!pp_may_be_long_define(name) || !string_equal(atom_text(name), text) ||
        !word_is_one_of(atom_text(line->directive), "%xdefine %ixdefine") ||
        tokens_first_kind(body) != TOKEN_SPACE || find_old_value(*form, body) != form ||
        !is_separator(form[-1]) || (form + 1 < body.end && !is_separator(form[1])))
        return nullptr;
    const asm_define *define = pp_find_sole_define(pp, name);
    bool is_inert =
        define && !define->signature.parameter_count &&
        (define->inert_generation == pp->inert_generation || check_inert(get_body(define)));
    return is_inert ? name : nullptr;
}

bool pp_extend_define(preprocessor *pp, asm_token name, bool ignores_case, asm_tokens body)
{
    const asm_token *old_value = find_old_value(name, body);
    asm_define *define = old_value ? pp_find_sole_define(pp, name) : nullptr;
    if (!define || define->body_count < MIN_EXTENDED_TOKEN_COUNT ||
        define->body_count > MAX_TOKEN_COUNT || define->signature.parameter_count ||
        define->signature.ignores_case != ignores_case)
        return false;
    asm_tokens old = get_body(define);
    size_t max_count = define->body_count / 2;
    size_t head_count = count_end_tokens(old.start, 1, max_count);
    size_t tail_count = count_end_tokens(old.end - 1, -1, max_count);
    if (head_count == max_count || tail_count == max_count ||
        (define->inert_generation != pp->inert_generation && !check_inert(old)))
        return false;

    asm_tokens head = expand_joined(pp, (asm_tokens){body.start, old_value},
                                    (asm_tokens){old.start, old.start + head_count});
    asm_tokens tail = expand_joined(pp, (asm_tokens){old.end - tail_count, old.end},
                                    (asm_tokens){old_value + 1, body.end});
    replace_ends(pp, define, head_count, head, tail_count, tail);
    define->inert_generation = check_inert(head) && check_inert(tail) ? pp->inert_generation : 0;
    pp_update_spellings(pp, define->name);
    return true;
}
