#include "asm/nasm/lexer.h"

#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/literal.h"

enum {
    IS_END = 1 << 0,
    IS_SPACE = 1 << 1,
    IS_LETTER = 1 << 2,
    IS_DIGIT = 1 << 3,
    IS_QUOTE = 1 << 4,
    STARTS_NAME = 1 << 5,
    CONTINUES_NAME = 1 << 6,
    STANDS_ALONE = 1 << 7,
};

/* Bytes outside ASCII belong to names, which lets a name be written in any encoding. */
static const uint8_t character_classes[256] = {
    ['\0'] = IS_END,
    ['\n'] = IS_END,
    [' '] = IS_SPACE,
    ['\t'] = IS_SPACE,
    ['\v' ... '\r'] = IS_SPACE,
    ['a' ... 'z'] = IS_LETTER | STARTS_NAME | CONTINUES_NAME,
    ['A' ... 'Z'] = IS_LETTER | STARTS_NAME | CONTINUES_NAME,
    ['_'] = IS_LETTER | STARTS_NAME | CONTINUES_NAME,
    ['0' ... '9'] = IS_DIGIT | CONTINUES_NAME,
    ['.'] = STARTS_NAME | CONTINUES_NAME,
    ['@'] = STARTS_NAME | CONTINUES_NAME,
    ['?'] = STARTS_NAME | CONTINUES_NAME,
    [0x80 ... 0xff] = STARTS_NAME | CONTINUES_NAME,
    ['$'] = CONTINUES_NAME,
    ['#'] = CONTINUES_NAME,
    ['~'] = CONTINUES_NAME,
    ['\''] = IS_QUOTE,
    ['"'] = IS_QUOTE,
    ['`'] = IS_QUOTE,
    ['(' ... '-'] = STANDS_ALONE,
    ['['] = STANDS_ALONE,
    [']'] = STANDS_ALONE,
    [':'] = STANDS_ALONE,
};

/* Binary operators, from the loosest binding to the tightest. */
static const struct {
    char text[4];
    uint8_t code;
    uint8_t precedence;
} operators[] = {
    {"||", CODE_LOGICAL_OR, 1},
    {"^^", CODE_LOGICAL_XOR, 2},
    {"&&", CODE_LOGICAL_AND, 3},
    {"=", '=', 4},
    {"==", '=', 4},
    {"!=", CODE_NOT_EQUAL, 4},
    {"<>", CODE_NOT_EQUAL, 4},
    {"<", '<', 4},
    {"<=", CODE_LESS_OR_EQUAL, 4},
    {">", '>', 4},
    {">=", CODE_GREATER_OR_EQUAL, 4},
    {"<=>", CODE_COMPARE, 4},
    {"|", '|', 5},
    {"^", '^', 6},
    {"&", '&', 7},
    {"<<", CODE_SHIFT_LEFT, 8},
    {"<<<", CODE_SHIFT_LEFT, 8},
    {">>", CODE_SHIFT_RIGHT, 8},
    {">>>", CODE_SIGNED_SHIFT_RIGHT, 8},
    {"+", '+', 9},
    {"-", '-', 9},
    {"*", '*', 10},
    {"/", '/', 10},
    {"//", CODE_SIGNED_DIVIDE, 10},
    {"%", '%', 10},
    {"%%", CODE_SIGNED_MODULO, 10},
};

static bool has_class(char character, unsigned classes)
{
    return character_classes[(uint8_t)character] & classes;
}

bool lexer_is_space(char character)
{
    return has_class(character, IS_SPACE);
}

/* ---- Finding where a token ends ---- */

static const char *skip_class(const char *text, unsigned classes)
{
    while (has_class(*text, classes))
        text++;
    return text;
}

/* Stops at the closing quote, or at the end of the line. */
static const char *find_closing_quote(const char *text)
{
    char quote = *text++;
    for (; *text != quote && !has_class(*text, IS_END); text++) {
        if (quote == '`' && *text == '\\' && !has_class(text[1], IS_END))
            text++;
    }
    return text;
}

static const char *skip_string(const char *text)
{
    const char *end = find_closing_quote(text);
    return end + (*end == *text);
}

const char *lexer_find_comment(const char *text)
{
    while (*text != ';' && !has_class(*text, IS_END))
        text = has_class(*text, IS_QUOTE) ? skip_string(text) : text + 1;
    return text;
}

/* To the preprocessor "1.x" is a number and a name, so that labels can be built from numbers. */
static bool fraction_follows(const char *text, bool is_hexadecimal)
{
    while (*text == '_')
        text++;
    char letter = fold_case(*text);
    return has_class(*text, IS_DIGIT) || letter == 'p' ||
           (is_hexadecimal ? letter >= 'a' && letter <= 'f' : letter == 'e');
}

/* An "e" starts an exponent unless the number turns out to be hexadecimal, as 1e0h does. */
static const char *skip_number(const char *text, lexer_mode mode, bool *is_float)
{
    bool is_hexadecimal = *text == '$';
    bool has_exponent = false;
    *is_float = false;
    for (text = skip_class(text + is_hexadecimal, IS_DIGIT);; text++) {
        if (*text == '.' &&
            (mode == LEX_FOR_PARSER || fraction_follows(text + 1, is_hexadecimal))) {
            *is_float = true;
            continue;
        }
        if (!has_class(*text, IS_LETTER | IS_DIGIT))
            break;
        char letter = fold_case(*text);
        is_hexadecimal |= letter == 'x' || letter == 'h';
        if (letter == 'p' || (letter == 'e' && !is_hexadecimal)) {
            bool has_sign = text[1] == '+' || text[1] == '-';
            *is_float |= has_sign || letter == 'p';
            has_exponent = true;
            text += has_sign;
        }
    }
    *is_float |= has_exponent && !is_hexadecimal;
    return text;
}

/* Stops at the bracket that closes the one at `text`, or at the end of the line. */
static const char *find_closing_bracket(const char *text)
{
    char opening = *text;
    char closing = opening == '[' ? ']' : '}';
    size_t depth = 0;
    while (!has_class(*text, IS_END)) {
        depth += *text == opening;
        if (*text == closing && --depth == 0)
            break;
        text = has_class(*text, IS_QUOTE) ? skip_string(text) : text + 1;
    }
    return text;
}

/* `text` is just past the percent sign. */
static const char *skip_percent_form(const char *text)
{
    if (has_class(*text, IS_DIGIT) ||
        ((*text == '+' || *text == '-') && has_class(text[1], IS_DIGIT)))
        return skip_class(text + 1, IS_DIGIT);
    switch (*text) {
    case '+':
    case ',':
        return text + 1;
    case '[':
        text = find_closing_bracket(text);
        return text + (*text == ']');
    case '?':
        return text + 1 + (text[1] == '?');
    case '*':
        return text[1] == '?' ? text + 2 + (text[2] == '?') : text;
    case '!':
        return has_class(text[1], IS_QUOTE) ? skip_string(text + 1)
                                            : skip_class(text + 1, CONTINUES_NAME);
    case '%':
        return skip_class(text + 1, CONTINUES_NAME);
    default:
        return skip_class(text, CONTINUES_NAME);
    }
}

static const char *skip_operator(const char *text)
{
    switch (*text) {
    case '<':
        if (text[1] == '=')
            return text + 2 + (text[2] == '>');
        if (text[1] == '<')
            return text + 2 + (text[2] == '<');
        return text + 1 + (text[1] == '>');
    case '>':
        if (text[1] == '>')
            return text + 2 + (text[2] == '>');
        return text + 1 + (text[1] == '=');
    case '!':
        return text + 1 + (text[1] == '=');
    default:
        return text + 1 + (text[1] == text[0] && strchr("/=&|^%$", *text));
    }
}

static bool starts_number(const char *text, lexer_mode mode)
{
    if (*text != '$')
        return has_class(*text, IS_DIGIT);
    return has_class(text[1], IS_DIGIT) ||
           (mode == LEX_FOR_PARSER && has_class(text[1], IS_LETTER));
}

static const char *skip_token(const char *text, lexer_mode mode)
{
    bool is_float;
    if (*text == '$' && has_class(text[1], STARTS_NAME))
        return skip_class(text + 1, CONTINUES_NAME);
    if (starts_number(text, mode))
        return skip_number(text, mode, &is_float);
    if (has_class(*text, IS_QUOTE))
        return skip_string(text);
    if (*text == '%' && mode == LEX_FOR_PREPROCESSOR)
        return skip_percent_form(text + 1);
    return skip_operator(text);
}

/* "%{1}0" is %1 and then 0: the braces only mark where the token ends. */
static asm_token consume_braced(asm_lexer *lexer)
{
    const char *inside = lexer->next + 2;
    const char *end = find_closing_bracket(inside - 1);
    lexer->next = end + (*end == '}');
    return atom_intern_joined(lexer->atoms, STRING("%"),
                              (lode_string){inside, (size_t)(end - inside)});
}

__attribute__((noinline)) static asm_token consume_rare_token(asm_lexer *lexer)
{
    const char *start = lexer->next;
    if (*start == '%' && start[1] == '{' && lexer->mode == LEX_FOR_PREPROCESSOR)
        return consume_braced(lexer);
    lexer->next = skip_token(start, lexer->mode);
    lode_string text = {start, (size_t)(lexer->next - start)};
    return lexer->lends_numbers && has_class(*start, IS_DIGIT) ? atom_lend(lexer->atoms, text)
                                                               : atom_intern(lexer->atoms, text);
}

static inline bool is_short_decimal(const char *text)
{
    const char *end = skip_class(text, IS_DIGIT);
    return end > text && end - text < ATOM_MIN_LENT_LENGTH && !has_class(*end, CONTINUES_NAME);
}

/* A name, or a short decimal number. */
static inline asm_token consume_word(asm_lexer *lexer, const char **next)
{
    const char *start = *next;
    const char *end = start;
    uint64_t word = 0;
    do
        word = word << 8 | (uint8_t)*end++;
    while (has_class(*end, CONTINUES_NAME));
    asm_token token =
        atom_intern_word(lexer->atoms, (lode_string){start, (size_t)(end - start)}, word);
    *next = end;
    return token;
}

static inline asm_token consume_token(asm_lexer *lexer, const char **next)
{
    const char *start = *next;
    if (has_class(*start, STARTS_NAME))
        return consume_word(lexer, next);
    if (has_class(*start, STANDS_ALONE))
        return atom_for_character(lexer->atoms, *(*next)++);
    if (has_class(*start, IS_SPACE)) {
        *next = skip_class(start + 1, IS_SPACE);
        return has_class(**next, IS_END) || **next == ';' ? lexer->atoms->end : lexer->atoms->space;
    }
    if (has_class(*start, IS_END) || *start == ';')
        return lexer->atoms->end;
    if (is_short_decimal(start))
        return consume_word(lexer, next);
    lexer->next = start;
    asm_token token = consume_rare_token(lexer);
    *next = lexer->next;
    return token;
}

asm_token lexer_next(asm_lexer *lexer)
{
    const char *next = lexer->next;
    asm_token token = consume_token(lexer, &next);
    lexer->next = next;
    return token;
}

__attribute__((flatten)) asm_token *lexer_read_line(asm_lexer *lexer, asm_token *out,
                                                    const asm_token *limit, unsigned *kinds)
{
    const char *next = lexer->next;
    asm_token end = lexer->atoms->end;
    unsigned all_kinds = 0;
    for (asm_token token; out < limit && (token = consume_token(lexer, &next)) != end; out++) {
        *out = token;
        all_kinds |= token->kind;
    }
    *kinds = all_kinds;
    return out;
}

void lexer_append_for_parser(asm_atoms *atoms, const char *text, asm_token_vector *out)
{
    asm_lexer lexer = {.atoms = atoms, .next = text, .mode = LEX_FOR_PARSER};
    for (asm_token token; (token = lexer_next(&lexer))->kind != TOKEN_END;) {
        if (token->kind != TOKEN_SPACE)
            VECTOR_PUSH(out, token);
    }
}

/* ---- What a token is ---- */

static asm_token_kind classify_argument(asm_atom *atom)
{
    const char *digits = atom->text + 1;
    if (*digits == '0' || *skip_class(digits, IS_DIGIT))
        return TOKEN_ARGUMENT_FORM;
    atom->number = strtoll(digits, nullptr, 10);
    return TOKEN_ARGUMENT;
}

static asm_token_kind classify_percent_form(asm_atom *atom)
{
    const char *rest = atom->text + 1;
    bool is_pair = atom->size == 2;
    switch (*rest) {
    case '\0':
        return TOKEN_PUNCTUATION;
    case '+':
        return is_pair ? TOKEN_PASTE : TOKEN_ARGUMENT_FORM;
    case '-':
    case ':':
        return TOKEN_ARGUMENT_FORM;
    case '?':
        return is_pair || strcmp(rest, "??") == 0 ? TOKEN_MACRO_NAME : TOKEN_DIRECTIVE;
    case '*':
        return rest[1] == '?' ? TOKEN_DEFINE_NAME : TOKEN_DIRECTIVE;
    case '!':
        return is_pair ? TOKEN_DIRECTIVE : TOKEN_ENVIRONMENT;
    case '%':
        return is_pair ? TOKEN_PUNCTUATION : TOKEN_LOCAL_NAME;
    case '$':
        return is_pair ? TOKEN_DIRECTIVE : TOKEN_CONTEXT_NAME;
    case '[':
        return TOKEN_INDIRECT;
    case ',':
        return is_pair ? TOKEN_OPTIONAL_COMMA : TOKEN_DIRECTIVE;
    default:
        return has_class(*rest, IS_DIGIT) ? classify_argument(atom) : TOKEN_DIRECTIVE;
    }
}

static asm_token_kind classify_number(asm_atom *atom)
{
    atom->meaning = (uint8_t)literal_read_integer(atom_text(atom), &atom->number);
    bool is_float = false;
    if (atom->meaning == INTEGER_MALFORMED)
        skip_number(atom->text, LEX_FOR_PARSER, &is_float);
    return is_float ? TOKEN_FLOAT : TOKEN_NUMBER;
}

static asm_token_kind classify_kind(asm_atom *atom)
{
    const char *text = atom->text;
    if (has_class(*text, STARTS_NAME))
        return *text == '?' && atom->size == 1 ? TOKEN_PUNCTUATION : TOKEN_NAME;
    if (*text == '$' && has_class(text[1], STARTS_NAME))
        return TOKEN_NAME;
    if (starts_number(text, LEX_FOR_PARSER))
        return classify_number(atom);
    if (has_class(*text, IS_QUOTE))
        return *find_closing_quote(text) == *text ? TOKEN_STRING : TOKEN_OPEN_STRING;
    if (has_class(*text, IS_SPACE))
        return TOKEN_SPACE;
    return *text == '%' ? classify_percent_form(atom) : TOKEN_PUNCTUATION;
}

static void classify_punctuation(asm_atom *atom)
{
    atom->code = strcmp(atom->text, "$$") == 0 ? CODE_SECTION_START : (uint8_t)*atom->text;
    for (size_t index = 0; index < COUNT_OF(operators); index++) {
        if (*operators[index].text == *atom->text && !strcmp(operators[index].text, atom->text)) {
            atom->code = operators[index].code;
            atom->precedence = operators[index].precedence;
        }
    }
}

static unsigned get_edge_class(char character)
{
    if (has_class(character, CONTINUES_NAME))
        return JOINS_WORD;
    if (has_class(character, IS_SPACE))
        return JOINS_SPACE;
    return strchr("<>=!/&|^%", character) ? JOINS_OPERATOR : 0;
}

static void classify_edges(asm_atom *atom)
{
    char first = atom->text[0];
    char last = atom->text[atom->size - 1];
    unsigned left = first == '+' || first == '-' ? JOINS_SIGN : get_edge_class(first);
    unsigned right = get_edge_class(last) | JOINS_ANYTHING;
    if (atom->kind == TOKEN_PASTE)
        left |= JOINS_ANYTHING;
    bool is_number = atom->kind == TOKEN_NUMBER || atom->kind == TOKEN_FLOAT;
    if (is_number)
        right |=
            fold_case(last) == 'e' || fold_case(last) == 'p' ? JOINS_WORD | JOINS_SIGN : JOINS_WORD;
    if (last == '%')
        right |= JOINS_WORD | JOINS_SIGN;
    atom->left_edge = (uint8_t)left;
    atom->right_edge = (uint8_t)right;
}

void lexer_classify(asm_atom *atom)
{
    atom->kind = (uint8_t)classify_kind(atom);
    if (atom->kind == TOKEN_PUNCTUATION)
        classify_punctuation(atom);
    classify_edges(atom);
}
