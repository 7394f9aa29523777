#include "asm/nasm/layout/constant_order.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/symbol.h"
#include "base/memory.h"

/* A node of the depth-first search, which is iterative because a chain can be of any length. */
typedef struct {
    const asm_token *next_token; /* nullptr until the node is visited */
    uint32_t parent;             /* the index of the node that refers to this one */
    bool is_finished;
} search_node;

constexpr uint32_t NO_NODE = UINT32_MAX;

/* The index of the definition that a token of `statement` names. Symbols borrow their
 * scratch_index, which has no other use until the file is written. */
static uint32_t find_definition(asm_state *as, const constant_list *constants,
                                const asm_statement *statement, asm_token token)
{
    if (token->kind != TOKEN_NAME || !keyword_can_be_symbol(get_keyword(token)))
        return NO_NODE;
    as->current.scope = statement->scope;
    const asm_symbol *symbol = obtain_symbol(as, token);
    uint32_t index = symbol->scratch_index;
    bool is_listed =
        index < constants->count && constants->items[index].statement->symbol == symbol;
    return is_listed ? index : NO_NODE;
}

const asm_statement *constants_sort(asm_state *as, constant_list *constants)
{
    for (uint32_t index = 0; index < constants->count; index++)
        constants->items[index].statement->symbol->scratch_index = index;
    search_node *nodes = memory_allocate(constants->count + 1, sizeof *nodes);
    constant_list sorted = {};
    const asm_statement *in_cycle = nullptr;
    for (uint32_t root = 0; root < constants->count; root++) {
        if (nodes[root].is_finished)
            continue;
        nodes[root].parent = NO_NODE;
        for (uint32_t index = root; index != NO_NODE;) {
            search_node *node = &nodes[index];
            const asm_statement *statement = constants->items[index].statement;
            node->next_token = (node->next_token ? node->next_token : statement->tokens) + 1;
            if ((*node->next_token)->kind == TOKEN_END) {
                node->is_finished = true;
                VECTOR_PUSH(&sorted, constants->items[index]);
                index = node->parent;
                continue;
            }
            uint32_t child = find_definition(as, constants, statement, *node->next_token);
            if (child == NO_NODE || nodes[child].is_finished)
                continue;
            if (nodes[child].next_token) {
                in_cycle = constants->items[child].statement;
                continue;
            }
            nodes[child].parent = index;
            index = child;
        }
    }
    free(nodes);
    VECTOR_FREE(constants);
    *constants = sorted;
    return in_cycle;
}

bool constants_check_cycles(asm_state *as)
{
    constant_list constants = {};
    VECTOR_EACH (fragment, &as->replay.fragments) {
        if (fragment_is_constant(fragment))
            VECTOR_PUSH(&constants, (constant_definition){.statement = fragment->statement});
    }
    const asm_statement *in_cycle = constants_sort(as, &constants);
    VECTOR_FREE(&constants);
    if (!in_cycle)
        return true;
    statement_resume(as, in_cycle);
    return asm_fatal(as, AT_LINE, "'%s' is defined in terms of itself",
                     in_cycle->symbol->name->text);
}
