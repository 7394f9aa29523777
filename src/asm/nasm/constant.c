#include "asm/nasm/constant.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/literal.h"

bool constant_string_is_next(const asm_parser *parser)
{
    asm_token token = *parser->next;
    return token->kind == TOKEN_STRING || get_keyword(token) == KEYWORD_UNICODE_FUNCTION;
}

static bool read_unicode_string(asm_parser *parser, lode_buffer *out)
{
    asm_token function = *parser->next++;
    bool has_parenthesis = parser_consume(parser, '(');
    const asm_token *string = parser->next;
    if ((*string)->kind != TOKEN_STRING)
        return asm_expected(parser->as, string, "a string");
    parser->next++;
    if (has_parenthesis && !parser_consume(parser, ')'))
        return asm_expected(parser->as, parser->next, "')'");

    unicode_form form = {(uint8_t)function->detail, function->detail & MOST_SIGNIFICANT_FIRST};
    lode_buffer text = {};
    literal_unquote(&text, atom_text(*string));
    bool is_valid = literal_convert_unicode(out, buffer_string(&text), form);
    VECTOR_FREE(&text);
    return is_valid || asm_error(parser->as, AT_TOKEN(string), "this string is not valid UTF-8");
}

bool constant_read_string(asm_parser *parser, lode_string *bytes)
{
    lode_buffer *out = &parser->as->scratch;
    out->count = 0;
    if ((*parser->next)->kind == TOKEN_STRING)
        literal_unquote(out, atom_text(*parser->next++));
    else if (!read_unicode_string(parser, out))
        return false;
    *bytes = buffer_string(out);
    return true;
}

bool constant_float_is_next(const asm_parser *parser)
{
    const asm_token *next = parser->next;
    next += (*next)->code == '-' || (*next)->code == '+';
    return (*next)->kind == TOKEN_FLOAT || get_keyword(*next) == KEYWORD_SPECIAL_FLOAT;
}

static bool report_status(asm_state *as, const asm_token *number, float_status status)
{
    asm_tokens offending_token = AT_TOKEN(number);
    const char *text = (*number)->text;
    switch (status) {
    case FLOAT_OK:
        break;
    case FLOAT_DENORMAL:
        asm_warn(as, WARNING_FLOAT_DENORM, offending_token, "%s is a denormal number", text);
        break;
    case FLOAT_UNDERFLOW:
        asm_warn(as, WARNING_FLOAT_UNDERFLOW, offending_token, "%s is too small, and becomes zero",
                 text);
        break;
    case FLOAT_OVERFLOW:
        asm_warn(as, WARNING_FLOAT_OVERFLOW, offending_token, "%s is too large for its format",
                 text);
        asm_note(as, "for infinity, write __?Infinity?__");
        break;
    case FLOAT_TOO_MANY_DIGITS:
        asm_warn(as, WARNING_VALUE_CHANGED, offending_token,
                 "packed decimal has at most 18 digits");
        break;
    case FLOAT_MALFORMED:
        return asm_error(as, offending_token, "'%s' is not a valid floating-point number", text);
    case FLOAT_DECIMAL_NEEDS_80_BITS:
        return asm_error(as, offending_token, "packed decimal takes 10 bytes: write it with 'dt'");
    }
    return true;
}

bool constant_read_float(asm_parser *parser, float_format format, float_bits *bits)
{
    if (!constant_float_is_next(parser))
        return asm_expected(parser->as, parser->next, "a floating-point number");
    bool is_negative = parser_consume(parser, '-');
    parser_consume(parser, '+');
    const asm_token *number = parser->next++;
    if ((*number)->kind == TOKEN_NAME) {
        *bits = float_special_bits((*number)->detail, is_negative, format);
        return true;
    }
    float_mode mode = parser->as->current.modes.floats;
    return report_status(parser->as, number,
                         float_read(atom_text(*number), is_negative, format, mode, bits));
}
