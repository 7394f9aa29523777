/* Parses expressions and assignments. */
#include "link/script/evaluate.h"
#include "link/script/parser.h"

#include <ctype.h>
#include <errno.h>

enum {
    MAX_EXPRESSION_DEPTH = 5000
};

typedef struct {
    const char *text;
    expression_kind kind;
    int precedence;
} binary_operator;

/* Longer signs stand before their beginnings. */
static const binary_operator binary_operators[] = {
    {"||", EXPRESSION_EITHER, 1},
    {"&&", EXPRESSION_BOTH, 2},
    {"|", EXPRESSION_OR, 3},
    {"^", EXPRESSION_XOR, 4},
    {"&", EXPRESSION_AND, 5},
    {"==", EXPRESSION_EQUAL, 6},
    {"!=", EXPRESSION_UNEQUAL, 6},
    {"<<", EXPRESSION_SHIFT_LEFT, 8},
    {">>", EXPRESSION_SHIFT_RIGHT, 8},
    {"<=", EXPRESSION_LESS_OR_EQUAL, 7},
    {">=", EXPRESSION_GREATER_OR_EQUAL, 7},
    {"<", EXPRESSION_LESS, 7},
    {">", EXPRESSION_GREATER, 7},
    {"+", EXPRESSION_ADD, 9},
    {"-", EXPRESSION_SUBTRACT, 9},
    {"*", EXPRESSION_MULTIPLY, 10},
    {"/", EXPRESSION_DIVIDE, 10},
    {"%", EXPRESSION_REMAINDER, 10},
};

static const binary_operator compound_assignments[] = {
    {"+=", EXPRESSION_ADD, 0},         {"-=", EXPRESSION_SUBTRACT, 0},
    {"*=", EXPRESSION_MULTIPLY, 0},    {"/=", EXPRESSION_DIVIDE, 0},
    {"<<=", EXPRESSION_SHIFT_LEFT, 0}, {">>=", EXPRESSION_SHIFT_RIGHT, 0},
    {"&=", EXPRESSION_AND, 0},         {"|=", EXPRESSION_OR, 0},
    {"^=", EXPRESSION_XOR, 0},
};

typedef struct {
    const char *name;
    expression_kind kind;
    const char *parameters; /* 'e' for an expression, 'n' for a name */
} script_function;

static const script_function functions[] = {
    {"ABSOLUTE", EXPRESSION_ABSOLUTE, "e"},
    {"ADDR", EXPRESSION_ADDRESS, "n"},
    {"ALIGN", EXPRESSION_ALIGN_DOT, "e"},
    {"ALIGNOF", EXPRESSION_ALIGNMENT, "n"},
    {"ASSERT", EXPRESSION_ASSERT, "en"},
    {"BLOCK", EXPRESSION_ALIGN_DOT, "e"},
    {"CONSTANT", EXPRESSION_CONSTANT, "n"},
    {"DATA_SEGMENT_ALIGN", EXPRESSION_DATA_ALIGN, "ee"},
    {"DATA_SEGMENT_END", EXPRESSION_DATA_END, "e"},
    {"DATA_SEGMENT_RELRO_END", EXPRESSION_RELRO_END, "ee"},
    {"DEFINED", EXPRESSION_DEFINED, "n"},
    {"LENGTH", EXPRESSION_LENGTH, "n"},
    {"LOADADDR", EXPRESSION_LOAD_ADDRESS, "n"},
    {"LOG2CEIL", EXPRESSION_LOG2, "e"},
    {"MAX", EXPRESSION_MAX, "ee"},
    {"MIN", EXPRESSION_MIN, "ee"},
    {"NEXT", EXPRESSION_NEXT, "e"},
    {"ORIGIN", EXPRESSION_ORIGIN, "n"},
    {"SEGMENT_START", EXPRESSION_SEGMENT_START, "ne"},
    {"SIZEOF", EXPRESSION_SIZE, "n"},
};

script_expression *make_named(script_parser *parser, expression_kind kind, lode_string name)
{
    script_expression *expression = ARENA_NEW(&parser->link->arena, script_expression);
    *expression = (script_expression){kind, .loc = parser_get_location(parser), .name = name};
    expression->is_constant = kind == EXPRESSION_NUMBER || kind == EXPRESSION_CHOICE ||
                              (kind >= EXPRESSION_NEGATE && kind != EXPRESSION_ALIGN);
    return expression;
}

static script_expression *make_at(script_parser *parser, expression_kind kind, script_location loc)
{
    script_expression *expression = make_named(parser, kind, STRING(""));
    expression->loc = loc;
    return expression;
}

/* A long sum nests in the tree though not in the parser, and the tree is walked by recursion. */
static void set_operand(script_parser *parser, script_expression *expression, size_t index,
                        script_expression *operand)
{
    expression->operands[index] = operand;
    expression->is_constant &= operand->is_constant;
    expression->depth = (uint32_t)max_u64(expression->depth, operand->depth + 1);
    if (expression->depth > MAX_EXPRESSION_DEPTH)
        parser_fail(parser, operand->loc, "the expression has more than 5000 terms");
}

script_expression *make_binary(script_parser *parser, expression_kind kind, script_expression *left,
                               script_expression *right)
{
    script_expression *expression = make_at(parser, kind, right->loc);
    set_operand(parser, expression, 0, left);
    set_operand(parser, expression, 1, right);
    return expression;
}

/* Hexadecimal after "0x" or "$", octal after "0". A last letter gives a base or a multiple. */
static bool convert_number(const char *word, uint64_t *value)
{
    static const char suffixes[] = "hxobdkm";
    static const int bases[] = {16, 16, 8, 2, 10, 0, 0};
    static const unsigned shifts[] = {0, 0, 0, 0, 0, 10, 20};
    bool is_hexadecimal = word[0] == '$' || strncasecmp(word, "0x", 2) == 0;
    const char *end = word + strlen(word);
    const char *suffix = strchr(suffixes, tolower((unsigned char)end[-1]));
    if (suffix && is_hexadecimal && !shifts[suffix - suffixes])
        suffix = NULL;
    int base = is_hexadecimal ? 16 : suffix ? bases[suffix - suffixes] : 0;
    char *stop;
    errno = 0;
    *value = strtoull(word + (word[0] == '$'), &stop, base);
    if (suffix)
        *value <<= shifts[suffix - suffixes];
    return errno == 0 && stop == (suffix ? end - 1 : end);
}

/* call: FUNCTION '(' argument {',' argument} ')' */
static script_expression *parse_call(script_parser *parser, const script_function *function,
                                     script_location loc)
{
    script_expression *call = make_at(parser, function->kind, loc);
    size_t count = 0;
    for (const char *parameter = function->parameters; *parameter; parameter++) {
        parser_expect(parser, parameter == function->parameters ? "(" : ",");
        if (*parameter == 'e')
            set_operand(parser, call, count++, parse_expression(parser));
        else
            call->name = parser_name(parser, WORD_SECTION, "a name")->text;
    }
    if (call->kind == EXPRESSION_ALIGN_DOT && parser_accept(parser, ",")) {
        call->kind = EXPRESSION_ALIGN;
        set_operand(parser, call, 1, parse_expression(parser));
    }
    if (call->kind == EXPRESSION_DATA_ALIGN || call->kind == EXPRESSION_RELRO_END)
        parser->link->script->is_parsing_relro = call->kind == EXPRESSION_DATA_ALIGN;
    bool is_known_constant = string_equal(call->name, STRING("MAXPAGESIZE")) ||
                             string_equal(call->name, STRING("COMMONPAGESIZE"));
    if (call->kind == EXPRESSION_CONSTANT && !is_known_constant)
        parser_fail(parser, loc, "the constants are MAXPAGESIZE and COMMONPAGESIZE");
    parser_expect(parser, ")");
    return call;
}

static script_expression *make_reference(script_parser *parser, lode_string name,
                                         script_location loc)
{
    bool is_dot = string_equal(name, STRING("."));
    script_expression *reference =
        make_at(parser, is_dot ? EXPRESSION_DOT : EXPRESSION_SYMBOL, loc);
    reference->name = name;
    return reference;
}

/* primary: '(' expression ')' | call | SIZEOF_HEADERS | NUMBER | SYMBOL | '.' */
static script_expression *parse_primary(script_parser *parser)
{
    script_location loc = parser_get_location(parser);
    if (parser_sees(parser, "("))
        return parse_argument(parser);
    for (size_t index = 0; index < COUNT_OF(functions); index++) {
        if (parser_accept_keyword(parser, functions[index].name))
            return parse_call(parser, &functions[index], loc);
    }
    if (parser_accept_keyword(parser, "SIZEOF_HEADERS")) {
        parser->link->script->uses_header_size = true;
        return make_at(parser, EXPRESSION_HEADER_SIZE, loc);
    }
    bool is_quoted = parser_sees(parser, "\"");
    lode_string word = parser_name(parser, WORD_SYMBOL, "an expression")->text;
    bool is_number =
        !is_quoted && word.size &&
        (isdigit((unsigned char)word.data[0]) ||
         (word.data[0] == '$' && word.size > 1 && isxdigit((unsigned char)word.data[1])));
    if (!is_number)
        return make_reference(parser, word, loc);
    script_expression *number = make_at(parser, EXPRESSION_NUMBER, loc);
    if (!convert_number(arena_string(&parser->link->arena, word).data, &number->number))
        parser_fail(parser, loc, "this is not a number of at most 64 bits");
    return number;
}

/* unary: ('-' | '~' | '!' | '+') unary | primary */
static script_expression *parse_unary(script_parser *parser)
{
    script_location loc = parser_get_location(parser);
    while (parser_accept(parser, "+"))
        continue;
    expression_kind kind = parser_accept(parser, "-")   ? EXPRESSION_NEGATE
                           : parser_accept(parser, "~") ? EXPRESSION_COMPLEMENT
                           : parser_accept(parser, "!") ? EXPRESSION_NOT
                                                        : EXPRESSION_NUMBER;
    if (kind == EXPRESSION_NUMBER)
        return parse_primary(parser);
    script_expression *expression = make_at(parser, kind, loc);
    if (parser_descend(parser))
        set_operand(parser, expression, 0, parse_unary(parser));
    parser->depth--;
    return expression;
}

static const binary_operator *next_operator(const script_parser *parser)
{
    if (parser_sees(parser, "/DISCARD/"))
        return NULL;
    for (size_t index = 0; index < COUNT_OF(binary_operators); index++) {
        if (parser_sees(parser, binary_operators[index].text))
            return &binary_operators[index];
    }
    return NULL;
}

/* binary: unary {OPERATOR unary}, by C's precedences */
static script_expression *parse_binary(script_parser *parser, int lowest)
{
    script_expression *left = parse_unary(parser);
    for (const binary_operator *sign; (sign = next_operator(parser));) {
        if (sign->precedence < lowest)
            break;
        parser_expect(parser, sign->text);
        left = make_binary(parser, sign->kind, left, parse_binary(parser, sign->precedence + 1));
    }
    return left;
}

/* expression: binary ['?' expression ':' expression] */
script_expression *parse_expression(script_parser *parser)
{
    parser_descend(parser);
    script_expression *expression = parse_binary(parser, 0);
    if (parser_accept(parser, "?")) {
        expression = make_binary(parser, EXPRESSION_CHOICE, expression, parse_expression(parser));
        parser_expect(parser, ":");
        set_operand(parser, expression, 2, parse_expression(parser));
    }
    parser->depth--;
    return expression;
}

script_expression *parse_argument(script_parser *parser)
{
    parser_expect(parser, "(");
    script_expression *expression = parse_expression(parser);
    parser_expect(parser, ")");
    return expression;
}

uint32_t parse_constant(script_parser *parser, const char *alternative)
{
    script_expression *value = parse_expression(parser);
    if (!value->is_constant)
        parser_fail(
            parser, value->loc,
            arena_format(&parser->link->arena, "expected a number, or %s", alternative).data);
    if (parser->has_failed)
        return 0;
    return (uint32_t)script_evaluate(&(layout_pass){parser->link, .is_final = true}, value).value;
}

/* A bare hexadecimal number is a pattern as long as it is written. Anything else gives 4 bytes. */
script_fill parse_fill(script_parser *parser)
{
    script_parser before = *parser;
    lode_string word = parser_try_word(parser, WORD_SYMBOL);
    const char *text = arena_string(&parser->link->arena, word).data;
    if (word.size <= 2 || strncasecmp(text, "0x", 2) != 0 || next_operator(parser) ||
        strspn(text + 2, "0123456789abcdefABCDEF") != word.size - 2) {
        parser->cursor = before.cursor;
        return (script_fill){.value = parse_expression(parser)};
    }
    size_t digit_count = word.size - 2;
    size_t size = (digit_count + 1) / 2;
    uint8_t *bytes = arena_allocate(&parser->link->arena, size);
    for (size_t index = 0; index < digit_count; index++) {
        char digit[] = {text[2 + index], '\0'};
        uint8_t *byte = &bytes[(index + digit_count % 2) / 2];
        *byte = (uint8_t)(*byte << 4 | (uint8_t)strtoul(digit, NULL, 16));
    }
    return (script_fill){.pattern = {(const char *)bytes, size}};
}

/* plain: SYMBOL ('=' | '+=' | ...) expression
 * Takes nothing if something else comes next. */
static script_statement *parse_plain_assignment(script_parser *parser, statement_list *list)
{
    script_location loc = parser_get_location(parser);
    lode_string name = parser_try_word(parser, WORD_SYMBOL);
    script_expression *value = NULL;
    if (name.size && parser_accept(parser, "="))
        value = parse_expression(parser);
    for (size_t index = 0; name.size && !value && index < COUNT_OF(compound_assignments); index++) {
        if (parser_accept(parser, compound_assignments[index].text))
            value = make_binary(parser, compound_assignments[index].kind,
                                make_reference(parser, name, loc), parse_expression(parser));
    }
    if (!value) {
        parser->cursor = loc.offset;
        return NULL;
    }
    bool is_dot = string_equal(name, STRING("."));
    script_statement *statement =
        script_append(parser->link, list, is_dot ? STATEMENT_SET_DOT : STATEMENT_ASSIGN);
    statement->loc = loc;
    statement->value = value;
    statement->assignment.name = name;
    statement->assignment.text_size = (uint32_t)parser->cursor - loc.offset;
    return statement;
}

/* assignment: plain ';' | (PROVIDE | HIDDEN | PROVIDE_HIDDEN) '(' plain ')' | ASSERT '(' ... ')' */
bool parse_assignment(script_parser *parser, statement_list *list)
{
    script_parser ahead = *parser;
    if (parser_accept_keyword(&ahead, "ASSERT")) {
        script_append(parser->link, list, STATEMENT_ASSERT)->value = parse_primary(parser);
        return true;
    }
    bool is_both = parser_accept_keyword(parser, "PROVIDE_HIDDEN");
    bool is_provided = is_both || parser_accept_keyword(parser, "PROVIDE");
    bool is_hidden = is_both || parser_accept_keyword(parser, "HIDDEN");
    if (!is_provided && !is_hidden) {
        if (!parse_plain_assignment(parser, list))
            return false;
        if (!parser_accept(parser, ","))
            parser_expect(parser, ";");
        return true;
    }
    parser_expect(parser, "(");
    script_statement *statement = parse_plain_assignment(parser, list);
    if (statement && is_provided && statement->kind == STATEMENT_SET_DOT) {
        parser_fail(parser, statement->loc, "PROVIDE cannot assign to the location counter");
    } else if (statement) {
        statement->assignment.is_provided = is_provided;
        statement->assignment.is_hidden = is_hidden;
    } else {
        parser_fail_expecting(parser, "an assignment");
    }
    parser_expect(parser, ")");
    return true;
}
