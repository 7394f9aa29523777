/* Mark-and-sweep collection of the numbers that the preprocessor computes.
 *
 * Each value of a counter in %rep is an interned atom. Whatever keeps tokens beyond their line
 * makes them permanent, except single-line macros, the token stack and the caches. So the first two
 * are the roots, and the caches are emptied. */
#include "asm/nasm/preprocess/condition_cache.h"
#include "asm/nasm/preprocess/state.h"

/* Returns the number of tokens. */
static size_t mark_tokens(asm_tokens tokens)
{
    for (const asm_token *token = tokens.start; token < tokens.end; token++) {
        if ((*token)->lifetime == ATOM_COLLECTABLE)
            (*token)->lifetime = ATOM_MARKED;
    }
    return tokens_count(tokens);
}

void pp_collect_numbers(preprocessor *pp)
{
    size_t root_count = mark_tokens(pp_since(pp, pp->stack));
    VECTOR_EACH (atom, &pp->atoms->all) {
        for (const asm_define *define = (*atom)->defines; define; define = define->next)
            root_count +=
                mark_tokens((asm_tokens){define->body, define->body + define->body_count});
    }
    pp_forget_pastes(pp);
    cache_forget_answers(pp);
    atoms_sweep(pp->atoms);
    /* In proportion to the work done here, so that the total stays linear. */
    pp->collection_threshold = MIN_COLLECTION_THRESHOLD + (root_count + pp->atoms->all.count) / 2;
}
