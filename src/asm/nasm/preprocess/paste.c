/* Pasting: tokens that have become neighbours are read again as one text, so that "xmm%1" can be a
 * register. Which neighbours are pasted depends on the step. A run starts at a name, or after
 * substitution also at a number, and takes in the tokens after it while they are of these kinds:
 *
 *   after substitution   a name takes names, numbers and punctuation; a number takes numbers
 *   after expansion      a name takes names and numbers; "%+" pastes whatever is on its two sides
 */
#include "asm/nasm/preprocess/state.h"

enum {
    PASTE_CACHE_BITS = 12,
    MAX_PASTE_LENGTH = 64 << 10,
};

#define KIND(kind) (1U << (kind))

static const unsigned NUMBERS = KIND(TOKEN_NUMBER) | KIND(TOKEN_FLOAT);
static const unsigned NAMES =
    KIND(TOKEN_NAME) | KIND(TOKEN_DIRECTIVE) | KIND(TOKEN_CONTEXT_NAME) | KIND(TOKEN_ENVIRONMENT);

/* A lone "?" is punctuation to the parser, and a name to the preprocessor. */
static unsigned get_kind_bit(asm_token token)
{
    return token->code == '?' ? KIND(TOKEN_NAME) : KIND(token->kind);
}

/* The kinds that a run takes in if it starts with a token of this kind. */
static unsigned run_from(unsigned kind, pp_paste_rules rules)
{
    if (rules == PASTE_AFTER_EXPANSION)
        return kind & NAMES ? NAMES | NUMBERS : 0;
    if (kind == KIND(TOKEN_NAME))
        return KIND(TOKEN_NAME) | NUMBERS | KIND(TOKEN_PUNCTUATION);
    return kind & NUMBERS ? NUMBERS : 0;
}

/* Pushes the tokens that the left one and those to its right spell together. */
static void push_read_together(preprocessor *pp, asm_token left, asm_tokens right)
{
    lode_buffer *text = &pp->as->scratch;
    text->count = 0;
    buffer_append_string(text, atom_text(left));
    tokens_append_text(text, right);
    VECTOR_PUSH(text, '\n');
    if (text->count > MAX_PASTE_LENGTH)
        asm_fatal(pp->as, AT_LINE, "pasting on this line makes a text of more than %d bytes",
                  MAX_PASTE_LENGTH);
    else
        pp_lex(pp, text->items);
}

/* Replaces the top of the stack by its paste with `right`. True if that is a single token. The
 * same pairs come again and again, so those that give one token are remembered. */
static bool paste_onto_top(preprocessor *pp, const asm_token *right)
{
    asm_token left = pp->top[-1];
    if (UNLIKELY(!pp->cached_pastes))
        pp->cached_pastes = ARENA_ARRAY(pp->as->arena, pp_cached_paste, 1 << PASTE_CACHE_BITS);
    uint64_t hash = (uintptr_t)left * 31 + (uintptr_t)*right;
    pp_cached_paste *known = &pp->cached_pastes[get_hash_slot(hash, PASTE_CACHE_BITS)];
    if (known->left == left && known->right == *right) {
        pp->top[-1] = known->joined;
        return true;
    }
    asm_token *start = --pp->top;
    push_read_together(pp, left, AT_TOKEN(right));
    if (pp->top != start + 1)
        return false;
    *known = (pp_cached_paste){left, *right, *start};
    return true;
}

void pp_forget_pastes(preprocessor *pp)
{
    if (pp->cached_pastes)
        memset(pp->cached_pastes, 0, sizeof *pp->cached_pastes << PASTE_CACHE_BITS);
}

/* A pair that is not one token may still become one with what follows, as "1" "." "5" do. */
static const asm_token *paste_in_run(preprocessor *pp, asm_tokens rest, unsigned run)
{
    asm_token *start = pp->top - 1;
    asm_token left = *start;
    if (paste_onto_top(pp, rest.start))
        return rest.start + 1;
    const asm_token *end = rest.start;
    while (end < rest.end && get_kind_bit(*end) & run)
        end++;
    pp->top = start;
    push_read_together(pp, left, (asm_tokens){rest.start, end});
    return end;
}

/* `rest` starts at a "%+". */
static const asm_token *paste_explicitly(preprocessor *pp, const asm_token *start, asm_tokens rest)
{
    while (pp->top > start && pp->top[-1]->kind == TOKEN_SPACE)
        pp->top--;
    while (tokens_first_kind(rest) == TOKEN_SPACE || tokens_first_kind(rest) == TOKEN_PASTE)
        rest.start++;
    if (tokens_are_empty(rest) || pp->top == start)
        return rest.start;
    paste_onto_top(pp, rest.start);
    return rest.start + 1;
}

bool pp_paste(preprocessor *pp, asm_tokens *tokens, pp_paste_rules rules)
{
    asm_token *start = pp->top;
    asm_tokens rest = *tokens;
    bool has_pasted = false;
    unsigned run = 0;
    while (!tokens_are_empty(rest) && pp_has_capacity(pp, 1)) {
        asm_token token = *rest.start;
        unsigned kind = get_kind_bit(token);
        bool joins = pp->top > start && atoms_may_join(pp->top[-1], token);
        if (token->kind == TOKEN_PASTE && rules == PASTE_AFTER_EXPANSION &&
            tokens_count(rest) > 1) {
            rest.start = paste_explicitly(pp, start, rest);
            run = pp->top > start ? run_from(get_kind_bit(pp->top[-1]), rules) : 0;
            has_pasted = true;
        } else if (joins && kind & run) {
            rest.start = paste_in_run(pp, rest, run);
            has_pasted = true;
        } else {
            if (!joins || token->kind != TOKEN_SPACE)
                *pp->top++ = token;
            run = kind & run ? run : run_from(kind, rules);
            rest.start++;
        }
    }
    *tokens = pp_since(pp, start);
    return has_pasted;
}
