#include "asm/nasm/layout/fragment.h"

#include "asm/nasm/diagnostics/message.h"

void fragment_add_from(asm_state *as, asm_fragment fragment, int64_t offset)
{
    fragment.fixed_size = offset - as->replay.last_fragment_end;
    as->replay.last_fragment_end = as->position.offset;
    VECTOR_PUSH(&as->replay.fragments, fragment);
}

asm_statement *statement_keep(asm_state *as, const asm_token *tokens)
{
    if (!as->current.kept_modes)
        as->current.kept_modes =
            arena_copy(as->arena, &as->current.modes, sizeof as->current.modes);
    asm_statement *statement = ARENA_NEW(as->arena, asm_statement);
    *statement = (asm_statement){.origin = asm_get_location(as),
                                 .modes = as->current.kept_modes,
                                 .scope = as->current.scope};
    if (tokens) {
        size_t count = 1;
        while (tokens[count - 1]->kind != TOKEN_END)
            count++;
        asm_token *copy = arena_copy(as->arena, tokens, count * sizeof *copy);
        atoms_keep(&as->atoms, copy, count);
        statement->tokens = copy;
    }
    return statement;
}

void statement_resume(asm_state *as, const asm_statement *statement)
{
    as->current.statement = statement;
    as->current.tokens = statement->tokens;
    as->current.location = statement->origin;
    as->current.modes = *statement->modes;
    as->current.scope = statement->scope;
    as->current.progress = (asm_progress){.offset = as->position.offset};
}

void statement_forget(asm_state *as)
{
    as->current.statement = nullptr;
    as->current.tokens = nullptr;
    as->current.location = nullptr;
}
