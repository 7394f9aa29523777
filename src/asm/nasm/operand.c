/* One operand of an instruction: a register, an immediate or a memory reference. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/instruction.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/emit.h"
#include "asm/nasm/value.h"

typedef struct {
    asm_parser *parser;
    asm_instruction *instruction;
    x86_operand *operand;
    operand_details *details;
    const asm_token *start;
    size_t open_brackets;
    bool is_memory;
} operand_reader;

static asm_tokens get_source_tokens(const operand_reader *reader)
{
    return parser_since(reader->parser, reader->start);
}

/* ---- Decorators ---- */

static x86_rounding find_rounding(lode_string name)
{
    static const char *const names[] = {
        [X86_ROUNDING_NEAREST] = "{rn-sae}", [X86_ROUNDING_DOWN] = "{rd-sae}",
        [X86_ROUNDING_UP] = "{ru-sae}",      [X86_ROUNDING_ZERO] = "{rz-sae}",
        [X86_ROUNDING_SAE] = "{sae}",
    };
    x86_rounding rounding = X86_ROUNDING_SAE;
    while (rounding != X86_ROUNDING_NONE && !string_equal(name, string_from(names[rounding])))
        rounding--;
    return rounding;
}

static uint8_t find_broadcast(lode_string name)
{
    if (!string_starts_with(name, STRING("{1to")))
        return 0;
    char *end;
    unsigned long count = strtoul(name.data + strlen("{1to"), &end, 10);
    bool is_valid = *end == '}' && count >= 2 && count <= 32 && is_power_of_two(count);
    return is_valid ? (uint8_t)count : 0;
}

/* rounding = "{" ("rn-sae" | "rd-sae" | "ru-sae" | "rz-sae" | "sae") "}" */
static bool parse_rounding(asm_parser *parser, x86_instruction *instruction)
{
    const asm_token *start = parser->next;
    char buffer[KEYWORD_CAPACITY];
    lode_string name = {};
    parser->next += parser_peek_braced(parser, buffer, &name);
    instruction->rounding = (uint8_t)find_rounding(name);
    if (!instruction->rounding || !instruction->operand_count)
        return asm_error(parser->as, parser_since(parser, start),
                         "expected an operand or, after one, rounding such as {rn-sae} or {sae}");
    instruction->rounding_operand = (uint8_t)(instruction->operand_count - 1);
    return true;
}

/* decorator = "{" (mask-register | "z" | "1to" count) "}" */
static bool parse_decorator(asm_parser *parser, x86_operand *operand)
{
    const asm_token *start = parser->next;
    char buffer[KEYWORD_CAPACITY];
    lode_string name = {};
    size_t count = parser_peek_braced(parser, buffer, &name);
    parser->next += count;
    bool is_one_token = count == 3; /* with its braces */
    if (is_one_token && get_keyword(start[1]) == KEYWORD_REGISTER &&
        X86_CLASS_OF(start[1]->detail) == X86_CLASS_MASK) {
        if (X86_NUMBER_OF(operand->mask))
            return asm_error(parser->as, parser_since(parser, start),
                             "this operand has a mask already");
        operand->mask = start[1]->detail;
    } else if (string_equal(name, STRING("{z}"))) {
        operand->flags |= X86_ZEROING;
    } else if (find_broadcast(name)) {
        operand->broadcast = find_broadcast(name);
    } else {
        asm_error(parser->as, parser_since(parser, start),
                  "expected a mask such as {k1}, {z}, or a broadcast such as {1to8}");
        if (find_rounding(name))
            asm_note(parser->as, "rounding is written like an operand, after a comma");
        return false;
    }
    return true;
}

/* ---- Values ---- */

static void set_value(operand_reader *reader, const asm_value *value)
{
    asm_state *as = reader->parser->as;
    const asm_address *address = &reader->details->address;
    x86_operand *operand = reader->operand;
    operand->value = address->offset;
    if (value->dependence == DEPENDENCE_SECTION && value_is_unknown(value))
        operand->value_kind = X86_VALUE_UNKNOWN;
    else if (address->section == as->position.section && address->section && !address->wrt &&
             !as->has_subsections)
        operand->value_kind = X86_VALUE_THIS_SECTION;
    else if (address->section || address->wrt || address->is_self_relative)
        operand->value_kind = X86_VALUE_ELSEWHERE;
    if (address->is_self_relative)
        operand->flags |= X86_SELF_RELATIVE;

    /* The field for an address is as wide wherever the address turns out to be. */
    reader->details->dependence = value->dependence;
    if (value->dependence == DEPENDENCE_OFFSET && operand->value_kind != X86_VALUE_NUMBER)
        emit_depends_on(as, value->dependence);
    else
        emit_size_depends_on(as, value->dependence);
}

static bool consume_address(operand_reader *reader, const asm_value *value)
{
    asm_state *as = reader->parser->as;
    if (!value_to_address(as, value, &reader->details->address)) {
        asm_error(as, get_source_tokens(reader),
                  "this is neither a number nor an address plus a number");
        asm_note(as, "only labels in the same section can be subtracted, and none can be scaled");
        return false;
    }
    set_value(reader, value);
    return true;
}

/* "zmm4+3" is four registers. */
static bool consume_register(operand_reader *reader, const asm_value *value)
{
    x86_operand *operand = reader->operand;
    operand->kind = X86_OPERAND_REGISTER;
    operand->reg = value_register(value);
    emit_size_depends_on(reader->parser->as, value->dependence);
    for (size_t index = 0; index < value->term_count; index++) {
        const asm_term *term = &value->terms[index];
        if (term->factor != (term->reg == operand->reg)) {
            asm_error(reader->parser->as, get_source_tokens(reader),
                      "a register cannot be calculated with");
            asm_note(reader->parser->as, "an address goes in square brackets");
            return false;
        }
    }
    operand->value = value->number;
    if (value->number)
        operand->flags |= X86_REGISTER_SET;
    return true;
}

/* ---- Addresses ---- */

static bool is_general(x86_register reg)
{
    return X86_CLASS_OF(reg) >= X86_CLASS_GPR8 && X86_CLASS_OF(reg) <= X86_CLASS_GPR64;
}

/* Of two registers that could each be the base, NASM starts from the one whose name sorts first. */
static bool sorts_before(x86_register left, x86_register right)
{
    /* By number: ax cx dx bx sp bp si di, and 8 to 31. As text, "10" is before "8" and "ax". */
    static const uint8_t ranks[32] = {32, 35, 37, 34, 39, 33, 38, 36, 22, 23, 0,
                                      1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                                      12, 13, 14, 15, 16, 17, 18, 19, 20, 21};
    unsigned left_rank = ranks[X86_NUMBER_OF(left)];
    unsigned right_rank = ranks[X86_NUMBER_OF(right)];
    if (X86_CLASS_OF(left) == X86_CLASS_GPR32) {
        left_rank ^= 32; /* "eax" sorts before "r8d" */
        right_rank ^= 32;
    }
    return left_rank < right_rank;
}

/* A factor that does not fit must not wrap around to a valid one. */
static void set_index(x86_operand *operand, const asm_term *term)
{
    operand->index = term->reg;
    operand->scale = (uint64_t)term->factor < UINT8_MAX ? (uint8_t)term->factor : UINT8_MAX;
}

static bool consume_registers(operand_reader *reader, const asm_value *value)
{
    x86_operand *operand = reader->operand;
    for (const asm_term *term = value->terms; term < value->terms + value->term_count; term++) {
        if (!term->reg)
            continue;
        bool may_be_base = term->factor == 1 && is_general(term->reg);
        if (may_be_base && !operand->reg) {
            operand->reg = term->reg;
        } else if (operand->index) {
            return asm_error(reader->parser->as, get_source_tokens(reader),
                             "an address has at most two registers, and one of them scaled");
        } else if (may_be_base && sorts_before(term->reg, operand->reg)) {
            operand->index = operand->reg;
            operand->reg = term->reg;
            operand->scale = 1;
        } else {
            set_index(operand, term);
        }
    }
    return true;
}

/* The second half of "[base + displacement, index * scale]". */
static bool parse_split_index(operand_reader *reader)
{
    x86_operand *operand = reader->operand;
    asm_value index;
    if (!expression_evaluate(reader->parser, &index))
        return false;
    emit_size_depends_on(reader->parser->as, index.dependence);
    if (operand->index || index.number || index.term_count > 1 ||
        (index.term_count && !index.terms[0].reg))
        return asm_error(reader->parser->as, get_source_tokens(reader),
                         "a split address is written [base + displacement, index * scale]");
    if (index.term_count)
        set_index(operand, &index.terms[0]);
    operand->flags |= X86_SPLIT_ADDRESS;
    return true;
}

static bool consume_memory(operand_reader *reader, const asm_value *value)
{
    asm_parser *parser = reader->parser;
    x86_operand *operand = reader->operand;
    operand->kind = X86_OPERAND_MEMORY;
    operand->hint = parser->hint;
    operand->hint_register = parser->hint_register;
    if (!consume_registers(reader, value) || !consume_address(reader, value))
        return false;
    if (reader->open_brackets && parser_consume(parser, ',') && !parse_split_index(reader))
        return false;
    if (reader->open_brackets > 1)
        return asm_error(parser->as, get_source_tokens(reader),
                         "an address has one pair of brackets");
    return !reader->open_brackets || parser_consume(parser, ']') ||
           asm_expected(parser->as, parser->next, "']'");
}

/* address-modifier = size | "rel" | "abs" | "nosplit" | "a16" | "a32" | "a64" | "[" */
static bool parse_address_modifiers(operand_reader *reader)
{
    asm_parser *parser = reader->parser;
    for (;; parser->next++) {
        asm_token token = *parser->next;
        asm_keyword keyword = get_keyword(token);
        if (keyword == KEYWORD_REGISTER)
            return true;
        if (keyword == KEYWORD_SIZE && token->detail <= 8) {
            reader->operand->displacement_size = (uint8_t)token->detail;
        } else if (keyword == KEYWORD_MODIFIER &&
                   token->detail & (X86_REL | X86_ABS | X86_NOSPLIT)) {
            reader->operand->flags |= token->detail;
        } else if (keyword == KEYWORD_PREFIX && fold_case(token->text[0]) == 'a') {
            if (x86_add_prefix(&reader->instruction->x86, (x86_prefix)token->detail) ==
                X86_PREFIX_CONFLICTS)
                return asm_error(parser->as, AT_TOKEN(parser->next), "two address sizes are given");
        } else if (keyword == KEYWORD_MASM_FLAT && parser->next[1]->code == ':') {
            parser->next++;
        } else if (token->code == '[') {
            reader->open_brackets++;
        } else {
            return true;
        }
    }
}

static bool consume_segment(operand_reader *reader, const asm_value *value)
{
    x86_instruction *instruction = &reader->instruction->x86;
    x86_register segment = value_register(value);
    if (value->term_count != 1 || value->has_number || X86_CLASS_OF(segment) != X86_CLASS_SEGMENT)
        return asm_error(reader->parser->as, get_source_tokens(reader),
                         "only a segment register can stand before this ':'");
    if (instruction->segment)
        return asm_error(reader->parser->as, get_source_tokens(reader), "two segments are given");
    instruction->segment = segment;
    return true;
}

static bool takes_far_address(const asm_instruction *instruction)
{
    asm_token mnemonic = *instruction->written.start;
    return atom_is_word(mnemonic, "jmp") || atom_is_word(mnemonic, "call");
}

static bool parse_part(operand_reader *reader, asm_value *value)
{
    asm_parser *parser = reader->parser;
    if (reader->is_memory && !parse_address_modifiers(reader))
        return false;
    if (!reader->open_brackets || (*parser->next)->code != ',')
        return expression_evaluate(parser, value);
    *value = (asm_value){};
    return true;
}

/* The parts of an address may also stand outside the brackets, as MASM has them: es:table[bx]. */
static bool parse_value(operand_reader *reader, asm_value *value)
{
    asm_parser *parser = reader->parser;
    if (!parse_part(reader, value))
        return false;
    while ((*parser->next)->code == ':' &&
           (reader->is_memory || !takes_far_address(reader->instruction))) {
        if (!consume_segment(reader, value))
            return false;
        parser->next++;
        reader->is_memory = true;
        if (!parse_part(reader, value))
            return false;
    }
    if ((*parser->next)->code != '[' || reader->open_brackets)
        return true;

    reader->is_memory = true;
    asm_value inside;
    if (!parse_value(reader, &inside))
        return false;
    uint8_t hint = parser->hint;
    asm_token plus = atom_for_character(&parser->as->atoms, '+');
    bool is_valid = value_combine(parser, &plus, value, &inside);
    parser->hint = hint;
    return is_valid;
}

/* ---- The whole operand ---- */

static bool parse_modifiers(operand_reader *reader)
{
    asm_parser *parser = reader->parser;
    x86_operand *operand = reader->operand;
    for (;; parser->next++) {
        asm_token token = *parser->next;
        asm_keyword keyword = get_keyword(token);
        if (keyword == KEYWORD_SIZE)
            operand->size = operand->size ? operand->size : (uint8_t)token->detail;
        else if (keyword != KEYWORD_MODIFIER)
            break;
        else if (token->detail == X86_ABS &&
                 atom_is_word(*reader->instruction->written.start, "jmp"))
            reader->instruction->x86.mnemonic = x86_find_mnemonic(STRING("jmpabs"));
        else if (token->detail & (X86_REL | X86_ABS | X86_NOSPLIT))
            return asm_error(parser->as, AT_TOKEN(parser->next), "'%s' goes inside square brackets",
                             token->text);
        else
            operand->flags |= token->detail;
    }
    asm_token token = *parser->next;
    reader->is_memory =
        token->code == '[' || token->code == '&' || get_keyword(token) == KEYWORD_MASM_PTR;
    parser->next += reader->is_memory && token->code != '[';
    return true;
}

static bool parse_body(operand_reader *reader)
{
    asm_value value;
    if (!parse_modifiers(reader) || !parse_value(reader, &value))
        return false;
    x86_operand *operand = reader->operand;
    if ((*reader->parser->next)->code == ':')
        operand->flags |= X86_BEFORE_COLON;
    if (reader->is_memory)
        return consume_memory(reader, &value);
    if (operand->flags & X86_FAR && !takes_far_address(reader->instruction))
        return asm_error(reader->parser->as, get_source_tokens(reader),
                         "only 'jmp' and 'call' can go 'far'");
    if (value_register(&value))
        return consume_register(reader, &value);
    operand->kind = X86_OPERAND_IMMEDIATE;
    return consume_address(reader, &value);
}

static bool is_lone_register(const asm_token *token)
{
    return get_keyword(*token) == KEYWORD_REGISTER &&
           (token[1]->code == ',' || token[1]->kind == TOKEN_END);
}

/* operand = {size | modifier} (expression | "[" address "]") {decorator} | rounding */
bool operand_parse(asm_parser *parser, asm_instruction *instruction)
{
    const asm_token *start = parser->next;
    if ((*start)->code == '{')
        return parse_rounding(parser, &instruction->x86);
    size_t index = instruction->x86.operand_count++;
    x86_operand *operand = &instruction->x86.operands[index];
    operand_details *details = &instruction->details[index];
    *operand = (x86_operand){};
    if (is_lone_register(start)) {
        operand->kind = X86_OPERAND_REGISTER;
        operand->reg = (*parser->next++)->detail;
    } else {
        operand_reader reader = {
            .parser = parser,
            .instruction = instruction,
            .operand = operand,
            .details = details,
            .start = start,
        };
        if (!parse_body(&reader))
            return false;
    }
    while ((*parser->next)->code == '{') {
        if (!parse_decorator(parser, operand))
            return false;
    }
    details->written = parser_since(parser, start);
    return true;
}
