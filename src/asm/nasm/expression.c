#include "asm/nasm/expression.h"

#include "asm/nasm/constant.h"
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/lexer.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/value.h"

#include <endian.h>

static bool parse_conditional(asm_parser *parser, asm_value *value);
static bool parse_unary(asm_parser *parser, asm_value *value);

/* ---- Operands ---- */

static bool check_number(asm_state *as, const asm_token *token)
{
    if ((*token)->meaning == INTEGER_TOO_LARGE) {
        asm_warn(as, WARNING_VALUE_CHANGED, AT_TOKEN(token), "%s does not fit in 64 bits",
                 (*token)->text);
        return true;
    }
    asm_error(as, AT_TOKEN(token), "'%s' is not a valid number", (*token)->text);
    if ((*token)->text[strspn((*token)->text, "0123456789abcdefABCDEF")] == '\0')
        asm_note(as, "hexadecimal is written 0x%s", (*token)->text);
    return false;
}

static bool parse_character_constant(asm_parser *parser, asm_value *value)
{
    const asm_token *start = parser->next;
    lode_string bytes;
    if (!constant_read_string(parser, &bytes))
        return false;
    uint64_t number = 0;
    memcpy(&number, bytes.data, bytes.size < 8 ? bytes.size : 8);
    if (bytes.size > sizeof number)
        asm_warn(parser->as, WARNING_VALUE_CHANGED, parser_since(parser, start),
                 "a character constant has at most 8 bytes, and this one has %zu", bytes.size);
    value_set_number(value, (int64_t)le64toh(number), DEPENDENCE_NONE);
    return true;
}

/* While the source is being read, a symbol may yet get another kind of value: an extern may turn
 * out to be defined here, and one from the pass before may be defined differently. */
static uint8_t get_current_dependence(const asm_state *as, const asm_symbol *symbol)
{
    bool is_open = symbol->defined_in < as->replay.pass || symbol_is_external(symbol);
    return as->replay.pass_kind == PASS_PARSE && is_open ? DEPENDENCE_SECTION : symbol->dependence;
}

static bool reject_without_addresses(asm_parser *parser, const asm_token *token)
{
    return asm_error(parser->as, AT_TOKEN(token), "'%s' has no value when only preprocessing",
                     (*token)->text);
}

static bool parse_symbol(asm_parser *parser, asm_value *value)
{
    asm_state *as = parser->as;
    const asm_token *name = parser->next++;
    if (UNLIKELY(as->options->job != ASM_ASSEMBLE))
        return reject_without_addresses(parser, name);
    asm_symbol *symbol = obtain_symbol(as, *name);
    symbol->is_used = true;
    as->current.progress.uses_names = true;
    if (symbol->defined_in) {
        value_set_address(value, symbol->section, symbol->offset,
                          get_current_dependence(as, symbol));
        return true;
    }
    if (parser->is_critical || as->replay.pass_kind == PASS_EMIT) {
        symbol_report_undefined(as, name, symbol);
        return false;
    }
    value_set_unknown(value);
    return true;
}

static bool parse_position(asm_parser *parser, asm_value *value)
{
    asm_state *as = parser->as;
    const asm_token *token = parser->next++;
    as->current.progress.uses_names = true;
    if (as->options->job != ASM_ASSEMBLE)
        return reject_without_addresses(parser, token);
    if ((*token)->code == '$')
        value_set_address(value, as->position.base, as->current.progress.offset,
                          as->position.dependence);
    else
        value_set_address(value, as->position.base, 0, DEPENDENCE_NONE);
    return true;
}

static void parse_register(asm_parser *parser, asm_value *value)
{
    x86_register reg = (*parser->next++)->detail;
    value_set_term(value, reg, DEPENDENCE_NONE);
    if (parser->hint == X86_HINT_NONE) {
        parser->hint = X86_HINT_BASE;
        parser->hint_register = reg;
    }
}

/* float-function = "__?float32?__" "(" ["+" | "-"] float ")" */
static bool parse_float_function(asm_parser *parser, asm_value *value)
{
    uint16_t detail = (*parser->next++)->detail;
    float_bits bits;
    if (!parser_consume(parser, '('))
        return asm_expected(parser->as, parser->next, "'('");
    if (!constant_read_float(parser, (uint8_t)detail, &bits))
        return false;
    value_set_number(value, (int64_t)(detail & UPPER_HALF ? bits >> 64 : bits), DEPENDENCE_NONE);
    return parser_consume(parser, ')') || asm_expected(parser->as, parser->next, "')'");
}

/* For an operator that takes a plain number. `*is_known` is false if the result is set already. */
static bool parse_number_operand(asm_parser *parser, asm_value *value, bool *is_known)
{
    const asm_token *operation = parser->next++;
    if (!parse_unary(parser, value))
        return false;
    *is_known = value_is_number(value);
    if (*is_known)
        return true;
    if (!value_is_unknown(value) || value_register(value))
        return value_reject(parser->as, AT_TOKEN(operation), (*operation)->text, value);
    value_set_unknown(value);
    return true;
}

static bool parse_logarithm(asm_parser *parser, asm_value *value)
{
    const asm_token *start = parser->next;
    logarithm_kind kind = (*start)->detail;
    bool is_known;
    if (!parse_number_operand(parser, value, &is_known))
        return false;
    if (!is_known)
        return true;
    uint64_t number = (uint64_t)value->number;
    bool is_exact = is_power_of_two(number);
    if (!is_exact && kind == LOGARITHM_EXACT)
        return asm_error(parser->as, parser_since(parser, start), "%lu is not a power of two",
                         number);
    if (!is_exact && kind == LOGARITHM_WARNING)
        asm_warn(parser->as, WARNING_OTHER, parser_since(parser, start),
                 "%lu is not a power of two", number);
    int logarithm = 63 - __builtin_clzll(number | 1);
    value_set_number(value, logarithm + (kind == LOGARITHM_CEILING && number && !is_exact),
                     value->dependence);
    return true;
}

/* "seg" takes a constant such as "equ 0xb800:0" or, in a format with segments, an address. */
static bool parse_segment_of(asm_parser *parser, asm_value *value)
{
    const asm_token *start = parser->next++;
    const asm_token *name = parser->next;
    if (!parse_unary(parser, value))
        return false;
    if (value_is_unknown(value))
        return true;
    const asm_symbol *symbol =
        (*name)->kind == TOKEN_NAME ? obtain_symbol(parser->as, *name) : nullptr;
    asm_state *as = parser->as;
    if (as->format->get_segment_base && (!symbol || !symbol->is_far)) {
        asm_address address;
        if (value_register(value) || !value_to_address(as, value, &address) || !address.section ||
            address.section->kind == SECTION_SPECIAL)
            return asm_error(as, parser_since(parser, start), "'seg' takes a label or an external");
        value_set_address(value, as->format->get_segment_base(as, address.section), 0,
                          value->dependence);
        return true;
    }
    if (!symbol || !symbol->is_far)
        return asm_error(parser->as, parser_since(parser, start),
                         "'seg' has no meaning here: the '%s' format has no segments",
                         parser->as->options->format);
    value_set_number(value, symbol->far_segment, value->dependence);
    return true;
}

static bool reject_operand(asm_parser *parser)
{
    asm_state *as = parser->as;
    asm_token token = *parser->next;
    if (constant_float_is_next(parser)) {
        asm_error(as, AT_TOKEN(parser->next), "a floating-point number cannot be used here");
        asm_note(as, "__?float32?__(%s) gives its bits as an integer", token->text);
        return false;
    }
    if (token->kind == TOKEN_CONTEXT_NAME)
        return asm_error(as, AT_TOKEN(parser->next), "'%s' is not defined", token->text);
    return asm_expected(as, parser->next, "an expression");
}

static bool parse_name(asm_parser *parser, asm_value *value)
{
    asm_keyword keyword = get_keyword(*parser->next);
    if (keyword_can_be_symbol(keyword))
        return parse_symbol(parser, value);
    switch (keyword) {
    case KEYWORD_REGISTER:
        parse_register(parser, value);
        return true;
    case KEYWORD_FLOAT_FUNCTION:
        return parse_float_function(parser, value);
    case KEYWORD_UNICODE_FUNCTION:
        return parse_character_constant(parser, value);
    case KEYWORD_LOG_FUNCTION:
        return parse_logarithm(parser, value);
    case KEYWORD_SEG:
        return parse_segment_of(parser, value);
    default:
        return reject_operand(parser);
    }
}

/* ---- Operators ---- */

static bool parse_prefixed(asm_parser *parser, asm_value *value)
{
    unsigned code = (*parser->next)->code;
    bool is_known;
    switch (code) {
    case '(':
        parser->next++;
        if (!parse_conditional(parser, value))
            return false;
        return parser_consume(parser, ')') || asm_expected(parser->as, parser->next, "')'");
    case '+':
    case '-':
        parser->next++;
        if (!parse_unary(parser, value))
            return false;
        value_scale(value, code == '-' ? -1 : 1);
        return true;
    case '~':
    case '!':
        if (!parse_number_operand(parser, value, &is_known))
            return false;
        if (is_known)
            value_set_number(value, code == '~' ? ~value->number : !value->number,
                             value->dependence);
        return true;
    case '$':
    case CODE_SECTION_START:
        return parse_position(parser, value);
    default:
        return reject_operand(parser);
    }
}

/* Every level of recursion counts, so that the limit protects the C stack. */
static bool can_nest(asm_parser *parser)
{
    int64_t limit = parser->as->limits[LIMIT_EVAL];
    return parser->depth < limit ||
           asm_error(parser->as, AT_LINE, "this expression nests more than %ld deep", limit);
}

/* unary = number | string | name | "$" | "$$" | "(" conditional ")" | ("+"|"-"|"~"|"!") unary */
static inline bool parse_unary(asm_parser *parser, asm_value *value)
{
    asm_token token = *parser->next;
    if (token->kind == TOKEN_NUMBER) {
        value_set_number(value, token->number, DEPENDENCE_NONE);
        parser->next++;
        return token->meaning == INTEGER_OK || check_number(parser->as, parser->next - 1);
    }
    if (token->kind == TOKEN_STRING)
        return parse_character_constant(parser, value);
    if (!can_nest(parser))
        return false;
    parser->depth++;
    bool is_valid =
        token->kind == TOKEN_NAME ? parse_name(parser, value) : parse_prefixed(parser, value);
    parser->depth--;
    return is_valid;
}

/* binary = unary {operator unary}, taking the operators that bind at least this tightly */
static bool parse_operators(asm_parser *parser, asm_value *left, unsigned precedence)
{
    while ((*parser->next)->precedence >= precedence) {
        const asm_token *operation = parser->next++;
        unsigned tighter = (*operation)->precedence + 1U;
        asm_value right;
        if (!parse_unary(parser, &right))
            return false;
        if ((*parser->next)->precedence >= tighter) {
            parser->depth++;
            if (!parse_operators(parser, &right, tighter))
                return false;
            parser->depth--;
        }
        if (!value_combine(parser, operation, left, &right))
            return false;
    }
    return true;
}

__attribute__((noinline)) static bool parse_choice(asm_parser *parser, asm_value *value)
{
    const asm_token *operation = parser->next++;
    asm_value choices[2];
    if (!can_nest(parser))
        return false;
    parser->depth++;
    if (!parse_conditional(parser, &choices[0]))
        return false;
    if (!parser_consume(parser, ':'))
        return asm_expected(parser->as, parser->next, "':' to go with the '?'");
    if (!parse_conditional(parser, &choices[1]))
        return false;
    parser->depth--;

    if (!value_is_number(value)) {
        if (!value_is_unknown(value))
            return value_reject(parser->as, AT_TOKEN(operation), "?", value);
        value_set_unknown(value);
        return true;
    }
    bool may_switch = value->dependence != DEPENDENCE_NONE;
    *value = choices[value->number == 0];
    if (may_switch)
        value->dependence = DEPENDENCE_SECTION;
    return true;
}

/* conditional = binary ["?" conditional ":" conditional] */
static bool parse_conditional(asm_parser *parser, asm_value *value)
{
    if (!parse_unary(parser, value))
        return false;
    if ((*parser->next)->precedence && !parse_operators(parser, value, 1))
        return false;
    return (*parser->next)->code != '?' || parse_choice(parser, value);
}

__attribute__((noinline)) static bool parse_wrt(asm_parser *parser, asm_value *value)
{
    const asm_token *start = ++parser->next;
    asm_value reference;
    if (!parse_unary(parser, &reference))
        return false;
    if (value_is_unknown(&reference)) {
        value_set_unknown(value);
        return true;
    }
    if (reference.term_count != 1 || !reference.terms[0].section ||
        reference.terms[0].section->kind != SECTION_SPECIAL)
        return asm_error(parser->as, parser_since(parser, start),
                         "'wrt' takes one of the format's special names, such as '..plt' in ELF or "
                         "a segment in OMF");
    value->wrt = reference.terms[0].section;
    return true;
}

/* expression = conditional ["wrt" unary] */
bool expression_evaluate(asm_parser *parser, asm_value *value)
{
    parser->hint = X86_HINT_NONE;
    if (!parse_conditional(parser, value))
        return false;
    value->wrt = nullptr;
    return get_keyword(*parser->next) != KEYWORD_WRT || parse_wrt(parser, value);
}

/* ---- Values that are needed at once, or at the very end ---- */

bool expression_observe(asm_parser *parser, asm_value *value)
{
    asm_state *as = parser->as;
    const asm_token *start = parser->next;
    parser->is_critical = true;
    as->current.progress.offset = as->position.offset;
    if (!expression_evaluate(parser, value))
        return false;
    if (UNLIKELY(value->dependence != DEPENDENCE_NONE)) {
        asm_statement *statement = statement_keep(as, start);
        fragment_add(as, (asm_fragment){.kind = FRAGMENT_OBSERVATION,
                                        .size = value->number,
                                        .statement = statement});
        as->replay.observation_count++;
    }
    return true;
}

bool expression_observe_number(asm_parser *parser, const char *user, int64_t *number)
{
    const asm_token *start = parser->next;
    asm_value value;
    if (!expression_observe(parser, &value))
        return false;
    *number = value.number;
    return value_is_number(&value) ||
           value_reject(parser->as, parser_since(parser, start), user, &value);
}

bool expression_evaluate_text(asm_state *as, lode_string text, const char *user, int64_t *number)
{
    asm_token_vector tokens = {};
    lexer_append_for_parser(&as->atoms, arena_string(as->arena, text).data, &tokens);
    VECTOR_PUSH(&tokens, as->atoms.end);

    asm_parser parser = {.as = as, .next = tokens.items, .is_critical = true};
    asm_value value;
    bool is_valid = expression_evaluate(&parser, &value) &&
                    (value_is_number(&value) ||
                     value_reject(as, parser_since(&parser, tokens.items), user, &value));
    *number = is_valid ? value.number : 0;
    VECTOR_FREE(&tokens);
    return is_valid;
}
