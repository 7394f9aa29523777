/* Hooks are ordinary statements that the source does not have. Which labels need one is known only
 * after a first reading, so the source is read twice. */
#include "asm/nasm/instrument.h"

#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/section.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/lexer.h"
#include "asm/nasm/statement.h"

/* ---- Adding statements ---- */

/* Hooks lengthen the code, so "short" is dropped. */
static void append_tokens(asm_token_vector *list, const asm_token *start, const asm_token *end)
{
    for (; start != end && (*start)->kind != TOKEN_END; start++) {
        if (!atom_is_word(*start, "short"))
            VECTOR_PUSH(list, *start);
    }
}

/* Assembles the list as a statement, and empties it. */
static void add_statement(asm_state *as, asm_token_vector *list)
{
    VECTOR_PUSH(list, as->atoms.end);
    statement_add(as, list->items);
    VECTOR_FREE(list);
}

#define ADD_TEXT(as, ...) add_text(as, arena_format((as)->arena, __VA_ARGS__).data)

static void add_text(asm_state *as, const char *text)
{
    asm_token_vector list = {};
    lexer_append_for_parser(&as->atoms, text, &list);
    add_statement(as, &list);
}

/* Below the red zone, and without a change to the flags. The callee returns with "ret 128". */
static void add_hook(asm_state *as, asm_hook hook)
{
    add_text(as, "lea rsp, [byte rsp - 128]");
    ADD_TEXT(as, "call [abs %u]", as->options->hook_table + 8 * hook);
}

/* ---- Labels ---- */

static bool has_hooks(const asm_state *as)
{
    return as->options->hook_table && as->current.modes.x86.bits == 64;
}

void instrument_label(asm_state *as, const asm_token *name)
{
    asm_symbol *symbol = obtain_symbol(as, *name);
    VECTOR_PUSH(&as->instrumentation.pending_labels, symbol);
    if (has_hooks(as) && symbol->starts_code &&
        (is_global_kind(symbol->previous_kind) || symbol->is_address_taken))
        add_hook(as, ASM_HOOK_LABEL);
}

static bool can_be_symbol(asm_token token)
{
    return token->kind == TOKEN_NAME && keyword_can_be_symbol(get_keyword(token));
}

static void note_addresses(asm_state *as, const asm_token *operands)
{
    for (; (*operands)->kind != TOKEN_END; operands++) {
        if (can_be_symbol(*operands))
            obtain_symbol(as, *operands)->is_address_taken = true;
    }
}

/* ---- Branches ---- */

typedef struct {
    const asm_token *start; /* with any prefixes */
    const asm_token *mnemonic;
    const asm_symbol *named; /* the first symbol among the operands */
    bool is_indirect;
    bool is_exempt; /* far, or to a stack probe, which has a convention of its own */
} branch;

static branch read_branch(asm_state *as, const asm_token *start, const asm_token *mnemonic)
{
    branch found = {.start = start, .mnemonic = mnemonic};
    for (const asm_token *next = mnemonic + 1; (*next)->kind != TOKEN_END; next++) {
        found.is_indirect |= (*next)->code == '[' || get_keyword(*next) == KEYWORD_REGISTER;
        found.is_exempt |= atom_is_word(*next, "far");
        if (!found.named && can_be_symbol(*next))
            found.named = obtain_symbol(as, *next);
    }
    found.is_exempt |= found.named && strstr(found.named->name->text, "chkstk");
    return found;
}

static bool names_external(const branch *found)
{
    return found->named && is_external_kind(found->named->previous_kind);
}

static void add_exit_hook(asm_state *as, const branch *found, asm_hook hook)
{
    add_hook(as, hook);
    if (names_external(found))
        ADD_TEXT(as, ASM_CALLEE_PREFIX "%u.%s:", as->input.sequence, found->named->name->text);
}

/* "loop X" becomes "loop taken / jmp over / taken: jmp X / over:", which reaches any distance, and
 * leaves space for a hook. */
static void add_as_long_jump(asm_state *as, const branch *found)
{
    const asm_token *operands = found->mnemonic + 1;
    const asm_token *comma = operands; /* "loop X, ecx" names the counter */
    while ((*comma)->kind != TOKEN_END && (*comma)->code != ',')
        comma++;
    asm_token_vector list = {};
    append_tokens(&list, found->start, operands);
    lexer_append_for_parser(
        &as->atoms, arena_format(as->arena, "..@lode.taken.%u", as->input.sequence).data, &list);
    append_tokens(&list, comma, nullptr);
    add_statement(as, &list);
    ADD_TEXT(as, "jmp ..@lode.over.%u", as->input.sequence);
    ADD_TEXT(as, "..@lode.taken.%u:", as->input.sequence);
    if (names_external(found))
        add_exit_hook(as, found, ASM_HOOK_JUMP);
    lexer_append_for_parser(&as->atoms, "jmp", &list);
    append_tokens(&list, operands, comma);
    add_statement(as, &list);
    ADD_TEXT(as, "..@lode.over.%u:", as->input.sequence);
}

static bool is_loop(asm_token mnemonic)
{
    return strncasecmp(mnemonic->text, "loop", strlen("loop")) == 0;
}

static void add_branch(asm_state *as, const branch *found)
{
    asm_token mnemonic = *found->mnemonic;
    bool is_call = atom_is_word(mnemonic, "call");
    bool is_jump = atom_is_word(mnemonic, "jmp");
    bool is_only_short = is_loop(mnemonic) || word_is_one_of(atom_text(mnemonic), "jrcxz jecxz");
    if (is_only_short || (!is_call && !is_jump && names_external(found))) {
        add_as_long_jump(as, found);
        return;
    }
    if (!found->is_exempt &&
        (is_call || (is_jump && (found->is_indirect || names_external(found)))))
        add_exit_hook(as, found, is_call ? ASM_HOOK_CALL : ASM_HOOK_JUMP);
    asm_token_vector list = {};
    append_tokens(&list, found->start, nullptr);
    add_statement(as, &list);
    if (is_call && !found->is_exempt)
        add_hook(as, ASM_HOOK_RETURNED);
}

static bool is_branch(asm_token mnemonic)
{
    return fold_case(*mnemonic->text) == 'j' || atom_is_word(mnemonic, "call") || is_loop(mnemonic);
}

static bool is_return(asm_token mnemonic)
{
    return word_is_one_of(atom_text(mnemonic), "ret retn retq retnq");
}

/* ---- Operations ---- */

static void define_section_start_symbol(asm_state *as)
{
    asm_section *section = as->position.section;
    if (section->code_pass == as->replay.pass)
        return;
    section->code_pass = as->replay.pass;
    section->start_symbol_number = as->input.sequence;
    ADD_TEXT(as, "%s%u equ $$", as->options->section_symbol_prefix, section->start_symbol_number);
}

void instrument_operation(asm_state *as, const asm_token *tokens)
{
    const asm_token *mnemonic = tokens;
    while (get_keyword(*mnemonic) == KEYWORD_PREFIX)
        mnemonic++;
    bool is_code = get_keyword(*mnemonic) == KEYWORD_INSTRUCTION && as->position.section;
    VECTOR_EACH (label, &as->instrumentation.pending_labels)
        (*label)->starts_code = is_code && (*label)->section == as->position.section;
    as->instrumentation.pending_labels.count = 0;
    as->replay.needs_second_parse |= has_hooks(as);
    if (is_code)
        define_section_start_symbol(as);

    if (has_hooks(as) && is_code && is_branch(*mnemonic)) {
        branch found = read_branch(as, tokens, mnemonic);
        add_branch(as, &found);
        return;
    }
    if (has_hooks(as) && (*mnemonic)->kind != TOKEN_END)
        note_addresses(as, mnemonic + 1);
    if (has_hooks(as) && is_code && is_return(*mnemonic))
        add_hook(as, ASM_HOOK_RETURN);
    statement_add(as, tokens);
}

/* A line of a macro counts as the line that called it. */
void instrument_list_lines(asm_state *as)
{
    asm_result *result = as->result;
    VECTOR_EACH (line, &as->lines) {
        asm_section *section = line->section;
        if (!section || !section->code_pass)
            continue;
        const asm_location *origin = line->origin;
        while (origin->macro && origin->caller)
            origin = origin->caller;
        if (section->last_code_line)
            result->code_lines.items[section->last_code_line - 1].end = (uint64_t)line->offset;
        asm_code_line code = {
            .mark = section->start_symbol_number,
            .start = (uint64_t)line->offset,
            .end = (uint64_t)section->size,
            .file = atom_text(origin->file),
            .line = origin->line,
        };
        VECTOR_PUSH(&result->code_lines, code);
        section->last_code_line = result->code_lines.count;
    }
}
