#include "asm/nasm/statement.h"

#include "asm/nasm/data.h"
#include "asm/nasm/diagnostics/hints.h"
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive.h"
#include "asm/nasm/instruction.h"
#include "asm/nasm/instrument.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/emit.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/lexer.h"
#include "asm/nasm/preprocess/preprocessor.h"
#include "asm/nasm/smartalign.h"
#include "asm/nasm/value.h"

/* ---- Operations ---- */

static bool reject_operation(asm_parser *parser)
{
    asm_state *as = parser->as;
    const asm_token *name = parser->next;
    if ((*name)->kind != TOKEN_NAME || get_keyword(*name) > KEYWORD_DUP)
        return asm_expected(as, name, "an instruction");
    if ((*name)->macro)
        return preprocessor_reject_call(as, name);
    if (report_unsupported_name(as, name)) {
        if (name == as->current.tokens)
            asm_note(as, "if this is a label, write a colon after it");
        return false;
    }
    asm_error(as, AT_TOKEN(name), "'%s' is not an instruction or a macro", (*name)->text);
    if (!asm_can_suggest(as) || hint_at_name(as, name))
        return false;
    lode_string suggestion = preprocessor_suggest_macro(as, atom_text(*name));
    asm_suggest(as, suggestion.size ? suggestion : keyword_suggest_operation(atom_text(*name)));
    return false;
}

/* equ = "equ" expression [":" expression] */
static bool define_constant(asm_parser *parser, asm_symbol *symbol)
{
    asm_state *as = parser->as;
    const asm_token *start = ++parser->next;
    asm_value value;
    asm_address address;
    while (get_keyword(*parser->next) == KEYWORD_SIZE)
        parser->next++;
    if (!expression_evaluate(parser, &value))
        return false;
    symbol->is_far = value_is_number(&value) && parser_consume(parser, ':');
    symbol->far_segment = (uint16_t)value.number;
    emit_size_depends_on(as, value.dependence);
    if (symbol->is_far && !x86_wraps_into(value.number, 2) && emit_is_final(as))
        return asm_error(as, parser_since(parser, start),
                         "the segment 0x%lx does not fit in 16 bits", value.number);
    if (symbol->is_far && !expression_evaluate(parser, &value))
        return false;
    if (!parser_is_done(parser))
        return asm_expected(as, parser->next, "the end of the line");
    if (value_register(&value) || value.wrt || !value_to_address(as, &value, &address)) {
        asm_error(as, parser_since(parser, start), "'equ' takes a number or an address");
        asm_note(as, "'%%define' can give a name to anything else");
        return false;
    }
    emit_size_depends_on(as, value.dependence);
    symbol_define(as, symbol, address.section, address.offset, value.dependence);
    return true;
}

static bool emit_operation(asm_parser *parser, void *prefixed)
{
    asm_instruction *instruction = prefixed;
    switch (get_keyword(*parser->next)) {
    case KEYWORD_INSTRUCTION:
        break;
    case KEYWORD_DATA:
        return data_define(parser);
    case KEYWORD_RESERVE:
        return data_reserve(parser);
    case KEYWORD_INCBIN:
        return data_include(parser);
    case KEYWORD_PADDING:
        return padding_emit(parser);
    case KEYWORD_EQU:
        return asm_error(parser->as, AT_TOKEN(parser->next), "'equ' needs a name before it");
    default:
        if (!parser_is_done(parser))
            return reject_operation(parser);
    }
    /* A repeated instruction is parsed once: its `$` is the start of the whole statement. */
    if (!instruction->written.start && !instruction_parse(parser, instruction))
        return false;
    return instruction_emit(parser->as, instruction);
}

/* operation = {prefix | "times" expression} (instruction | data | reservation | incbin) */
static void run_operation(asm_state *as, const asm_token *tokens, asm_instruction *instruction)
{
    asm_parser parser = {.as = as, .next = tokens};
    instruction_start(instruction);
    instruction->written.start = nullptr;
    int64_t count = 1;
    bool has_more = true;
    while (has_more && !keyword_is_operation(get_keyword(*parser.next))) {
        if (get_keyword(*parser.next) == KEYWORD_TIMES) {
            parser.next++;
            if (!data_read_count(&parser, "times", &count))
                return;
        } else if (!instruction_parse_prefix(&parser, instruction, &has_more)) {
            return;
        }
    }
    /* x86inc omits a `rep` with "times ((last_branch - $) >> 31) + 1 rep", which relies on NASM
     * truncating the count to 32 bits. */
    if (UNLIKELY(count == INT64_C(1) << 33) && parser_is_done(&parser))
        count = 0;
    if (count == 1)
        emit_operation(&parser, instruction);
    else
        emit_repeatedly(&parser, count, emit_operation, instruction);
}

void statement_repeat(asm_state *as, const asm_statement *statement)
{
    statement_resume(as, statement);
    asm_instruction instruction;
    if (get_keyword(*statement->tokens) == KEYWORD_EQU)
        define_constant(&(asm_parser){.as = as, .next = statement->tokens}, statement->symbol);
    else
        run_operation(as, statement->tokens, &instruction);
}

/* ---- Deciding what to keep ---- */

static bool is_plain_jump(const asm_token *tokens, const asm_instruction *instruction)
{
    return instruction->is_relaxable_jump && tokens[1]->kind == TOKEN_NAME &&
           tokens[2]->kind == TOKEN_END;
}

/* Takes the count that the macros `align` and `alignb` write, and returns its boundary, or 0. */
static uint64_t consume_alignment_count(const asm_token **tokens)
{
    static const char pattern[] = "(((N)-(($-S)%(N)))%(N))"; /* N is the boundary, and S is $$ */
    asm_token boundary = nullptr;
    for (const char *expected = pattern; *expected; expected++) {
        asm_token token = *(*tokens)++;
        if (*expected == 'N' && !boundary && token->kind == TOKEN_NUMBER)
            boundary = token;
        unsigned code = *expected == 'S' ? CODE_SECTION_START : (unsigned)*expected;
        if (*expected == 'N' ? token != boundary : token->code != code)
            return 0;
    }
    return (uint64_t)boundary->number;
}

static bool is_one_byte(const asm_token *tokens)
{
    if (atom_is_word(*tokens, "db"))
        return tokens[1]->kind == TOKEN_NUMBER && tokens[2]->kind == TOKEN_END;
    return (atom_is_word(*tokens, "nop") || atom_is_word(*tokens, "int3")) &&
           tokens[1]->kind == TOKEN_END;
}

/* The power of two that the statement pads to, a byte at a time. 0 for any other statement. */
static uint64_t find_alignment(const asm_token *tokens)
{
    asm_token first = *tokens++;
    bool is_resb = get_keyword(first) == KEYWORD_RESERVE && first->detail == 1;
    if (!is_resb && get_keyword(first) != KEYWORD_TIMES)
        return 0;
    uint64_t boundary = consume_alignment_count(&tokens);
    if (!is_power_of_two(boundary))
        return 0;
    return (is_resb ? (*tokens)->kind == TOKEN_END : is_one_byte(tokens)) ? boundary : 0;
}

static void keep_operation(asm_state *as, const asm_token *tokens,
                           const asm_instruction *instruction)
{
    asm_fragment fragment = {
        .kind = as->current.progress.size_may_change ? FRAGMENT_STATEMENT : FRAGMENT_FIXED_SIZE,
        .size = as->position.offset - as->current.progress.offset,
        .statement = statement_keep(as, tokens),
    };
    uint64_t alignment = find_alignment(tokens);
    if (fragment.kind == FRAGMENT_STATEMENT && is_plain_jump(tokens, instruction)) {
        fragment.kind = FRAGMENT_JUMP;
        fragment.statement->symbol = obtain_symbol(as, tokens[1]);
        instruction_measure_jump(as, instruction, &fragment);
    } else if (fragment.kind == FRAGMENT_STATEMENT && alignment) {
        fragment.kind = FRAGMENT_ALIGNMENT;
        fragment.alignment_shift = (uint8_t)__builtin_ctzll(alignment);
    }
    if (as->position.output)
        as->position.output->count -= (size_t)fragment.size;
    fragment_add_from(as, fragment, as->current.progress.offset);
    if (as->current.progress.size_may_change)
        as->position.dependence = DEPENDENCE_OFFSET;
}

static void mark_line(asm_state *as, const asm_token *tokens)
{
    asm_fragment fragment = {.kind = FRAGMENT_LINE, .origin = asm_get_location(as)};
    while ((*tokens)->kind != TOKEN_END && !keyword_is_operation(get_keyword(*tokens)))
        tokens++;
    fragment.line_kind = (asm_line_kind){.keyword = (uint8_t)get_keyword(*tokens),
                                         .item_size = (uint8_t)(*tokens)->detail};
    for (; (*tokens)->kind != TOKEN_END; tokens++)
        fragment.line_kind.has_float |= (*tokens)->kind == TOKEN_FLOAT;
    if (fragment.origin)
        fragment_add(as, fragment);
}

static void read_operation(asm_state *as, const asm_token *tokens)
{
    if (as->debug_format || as->instrumentation.is_enabled)
        mark_line(as, tokens);
    asm_instruction instruction;
    run_operation(as, tokens, &instruction);
    if (as->current.progress.must_be_kept && !as->current.progress.has_failed)
        keep_operation(as, tokens, &instruction);
}

static void read_constant(asm_state *as, const asm_token *name, const asm_token *equ)
{
    asm_symbol *symbol = obtain_symbol(as, *name);
    if (!define_constant(&(asm_parser){.as = as, .next = equ}, symbol))
        symbol->is_reported = true;
    if (as->current.progress.must_be_kept && !as->current.progress.has_failed) {
        asm_statement *statement = statement_keep(as, equ);
        statement->symbol = symbol;
        as->replay.has_forward_constant |= symbol->dependence == DEPENDENCE_SECTION;
        fragment_add(as, (asm_fragment){.kind = FRAGMENT_STATEMENT, .statement = statement});
    }
}

/* ---- Reading a line ---- */

static void lex_again(asm_state *as, asm_tokens line)
{
    lode_buffer text = {};
    preprocessor_append_final_text(as->input.preprocessor, &text, line);
    VECTOR_PUSH(&text, '\n');
    as->input.statement_tokens.count = 0;
    lexer_append_for_parser(&as->atoms, text.items, &as->input.statement_tokens);
    VECTOR_PUSH(&as->input.statement_tokens, as->atoms.end);
    VECTOR_FREE(&text);
}

/* NASM's parser reads the preprocessor's output as text. That makes a difference only where
 * neighbours run together or a '%' is left, and only such a line is turned back into text. */
static const asm_token *prepare_tokens(asm_state *as, asm_tokens line)
{
    as->input.statement_tokens.count = 0;
    VECTOR_RESERVE(&as->input.statement_tokens, tokens_count(line) + 1);
    asm_token *out = as->input.statement_tokens.items;
    unsigned previous_edge = 0;
    unsigned joins = 0;
    unsigned kinds = 0;
    for (const asm_token *next = line.start; next < line.end; next++) {
        asm_token token = *next;
        unsigned kind = token->kind;
        joins |= previous_edge & token->left_edge;
        kinds |= kind;
        previous_edge = token->right_edge;
        *out = token;
        out += kind != TOKEN_SPACE;
    }
    *out = as->atoms.end;
    if (UNLIKELY(joins || kinds >= TOKEN_DIRECTIVE))
        lex_again(as, line);
    return as->input.statement_tokens.items;
}

/* Whether the rest of the line cannot be the operands of its first word, and so follows a label. */
static bool is_before_statement(const asm_token *tokens)
{
    asm_keyword next = get_keyword(tokens[1]);
    if (next == KEYWORD_INSTRUCTION)
        return tokens[2]->kind != TOKEN_END;
    return next == KEYWORD_TIMES || keyword_is_operation(next);
}

/* Earlier lines have been encoded with the register, so the name must be new. */
[[gnu::cold]] static bool is_register_a_label(asm_state *as, const asm_token *tokens, bool is_new)
{
    if (!keyword_release_extended_register(*tokens))
        return false;
    if (!is_new) {
        asm_error(as, AT_TOKEN(tokens), "'%s' is defined as a symbol after its use as a register",
                  (*tokens)->text);
        asm_note(as, "if the earlier lines mean the symbol, write '$%s' in them", (*tokens)->text);
    }
    return true;
}

static bool starts_with_label(asm_state *as, const asm_token *tokens)
{
    if ((*tokens)->kind != TOKEN_NAME)
        return false;
    bool is_new = (*tokens)->meaning == KEYWORD_NOT_YET_KNOWN;
    asm_keyword keyword = get_keyword(*tokens);
    if (!keyword_can_be_symbol(keyword))
        return keyword == KEYWORD_REGISTER && is_register_a_label(as, tokens, is_new);
    if (!keyword_is_operation(keyword) || tokens[1]->code == ':')
        return true;
    return UNLIKELY(tokens[1]->meaning != KEYWORD_REGISTER) && keyword == KEYWORD_INSTRUCTION &&
           is_before_statement(tokens) && x86_is_new_mnemonic((*tokens)->detail);
}

/* "mvo eax, 1" parses as a label and a faulty instruction, but the mistake is the first word. */
static bool is_misspelt_operation(const asm_token *tokens)
{
    asm_keyword next = get_keyword(tokens[1]);
    if (tokens[1]->code == ':' || tokens[1]->kind == TOKEN_END || tokens[1]->code == '{')
        return false;
    if (next == KEYWORD_REGISTER)
        return X86_CLASS_OF(tokens[1]->detail) != X86_CLASS_SEGMENT || tokens[2]->code == ',';
    return !keyword_is_operation(next) && next != KEYWORD_PREFIX && next != KEYWORD_TIMES;
}

/* Whether a name without a colon is an unsupported instruction or prefix. */
static bool is_unsupported_operation(const asm_token *tokens)
{
    if (tokens[1]->code == ':')
        return false;
    if (!is_before_statement(tokens))
        return keyword_find_unsupported(*tokens) != X86_NOT_UNSUPPORTED;
    return get_keyword(tokens[1]) == KEYWORD_INSTRUCTION &&
           keyword_find_unsupported(*tokens) == X86_UNSUPPORTED_PREFIX;
}

static void warn_of_lone_label(asm_state *as, const asm_token *name)
{
    asm_warn(as, WARNING_LABEL_ORPHAN, AT_TOKEN(name),
             "'%s' is taken for a label, though it has no colon", (*name)->text);
    if (asm_can_suggest(as) && !hint_at_name(as, name))
        asm_suggest(as, keyword_suggest_operation(atom_text(*name)));
}

/* line = "[" directive "]" | [label [":"]] [operation] | label [":"] equ */
static inline void read_tokens(asm_state *as, const asm_token *tokens, bool is_hooked)
{
    if (starts_with_label(as, tokens)) {
        if (is_misspelt_operation(tokens) || is_unsupported_operation(tokens)) {
            reject_operation(&(asm_parser){.as = as, .next = tokens});
            return;
        }
        const asm_token *name = tokens;
        tokens += tokens[1]->code == ':' ? 2 : 1;
        if (get_keyword(*tokens) == KEYWORD_EQU) {
            read_constant(as, name, tokens);
            return;
        }
        if (name[1]->kind == TOKEN_END)
            warn_of_lone_label(as, name);
        symbol_define_label(as, name);
        as->current.progress.has_failed = false;
        if (UNLIKELY(is_hooked))
            instrument_label(as, name);
    }
    if ((*tokens)->kind == TOKEN_END)
        return;
    if (UNLIKELY(is_hooked))
        instrument_operation(as, tokens);
    else
        read_operation(as, tokens);
}

void statement_add(asm_state *as, const asm_token *tokens)
{
    as->current.progress = (asm_progress){.offset = as->position.offset};
    read_tokens(as, tokens, false);
}

void statement_read(asm_state *as, asm_tokens line)
{
    as->current.progress = (asm_progress){.offset = as->position.offset};
    as->current.tokens = prepare_tokens(as, line);
    if ((*as->current.tokens)->code == '[')
        directive_run(as, as->current.tokens, line);
    else
        read_tokens(as, as->current.tokens, as->instrumentation.is_enabled);
    as->current.tokens = nullptr;
    as->input.sequence++;
}
