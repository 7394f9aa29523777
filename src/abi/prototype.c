/* Declarators, and the list of declarations that ends in the prototype. */
#include "abi/parser.h"

#include <ctype.h>

static const abi_type *create_pointer_type(abi_parser *parser, const abi_type *target)
{
    const abi_convention *convention = parser->convention;
    abi_type *pointer =
        abi_create_scalar(parser->arena, convention, ABI_TYPE_POINTER, convention->word_size);
    pointer->target = target;
    return pointer;
}

/* The function that a type is or points to, or NULL. */
static const abi_type *get_function_type(const abi_type *type)
{
    if (type->kind == ABI_TYPE_POINTER)
        type = type->target;
    return type->kind == ABI_TYPE_FUNCTION ? type : nullptr;
}

void abi_require_complete(abi_parser *parser, const abi_type *type, lode_string token)
{
    if (type->alignment || parser->has_failed)
        return;
    abi_report_error(parser, token, "the size of this type is not known");
    if (abi_is_record(type))
        report_note(parser->report, nullptr,
                    "define it before the prototype, as in 'struct point { int x, y; };'");
    else if (type->kind == ABI_TYPE_ARRAY)
        report_note(parser->report, nullptr, "write the array's length as a number");
}

/* ---- Parameters ---- */

/* Arrays and functions decay to pointers; variadic arguments get the default promotions. */
static const abi_type *adjust_parameter(abi_parser *parser, const abi_type *type, bool is_unnamed)
{
    if (type->kind == ABI_TYPE_ARRAY || type->kind == ABI_TYPE_FUNCTION)
        return create_pointer_type(parser, type);
    if (is_unnamed && type->kind == ABI_TYPE_FLOAT && type->size == 4)
        return abi_create_scalar(parser->arena, parser->convention, ABI_TYPE_FLOAT, 8);
    if (is_unnamed && type->kind == ABI_TYPE_INTEGER && type->size < 4)
        return abi_find_type(&parser->type_names, STRING("int32_t"));
    return type;
}

/* parameter = specifiers declarator */
static abi_member *parse_parameter(abi_parser *parser, bool is_unnamed)
{
    /* Microsoft's pages write "[in, optional]" before each. */
    size_t start = parser->position;
    if (abi_is_next_token(parser, "[") && !abi_is_one_of(abi_peek_token(parser, 1), "["))
        abi_skip_brackets(parser);
    abi_hide_tokens(parser, start);
    lode_string token = abi_peek_token(parser, 0);
    abi_macros outer_macros = parser->macros;
    parser->macros = ABI_MACROS_MARKED;
    abi_specifiers specifiers = abi_parse_specifiers(parser);
    abi_declarator declarator = abi_parse_declarator(parser, &specifiers);
    parser->macros = outer_macros;
    abi_member *parameter = ARENA_NEW(parser->arena, abi_member);
    *parameter = (abi_member){
        .type = adjust_parameter(parser, declarator.type, is_unnamed),
        .name = declarator.name,
        .declaration = abi_format_tokens(parser, start, 0, 0),
        .type_text = abi_format_tokens(parser, start, declarator.name_start,
                                       declarator.name_start + (declarator.name.size > 0)),
        .is_unnamed = is_unnamed,
    };
    abi_require_complete(parser, parameter->type, token);
    return parameter;
}

/* parameters = "(" ["void" | (parameter | "...") ("," (parameter | "..."))*] ")" */
static abi_type *parse_parameters(abi_parser *parser)
{
    abi_type *function = ARENA_NEW(parser->arena, abi_type);
    function->kind = ABI_TYPE_FUNCTION;
    abi_expect_token(parser, "(");
    if (abi_is_one_of(abi_peek_token(parser, 1), ")"))
        abi_accept_token(parser, "void VOID");
    if (abi_accept_token(parser, ")"))
        return function;
    abi_member **link = &function->members;
    do {
        if (!function->is_variadic && abi_accept_token(parser, "...")) {
            function->is_variadic = true;
        } else {
            *link = parse_parameter(parser, function->is_variadic);
            link = &(*link)->next;
        }
    } while (abi_accept_token(parser, ","));
    abi_expect_token(parser, ")");
    return function;
}

/* ---- Declarators ---- */

static bool is_number(lode_string token)
{
    return token.size && isdigit((unsigned char)token.data[0]);
}

/* A length that is no number or product, as in "int row[static n]", leaves the array incomplete. */
static uint32_t parse_length(abi_parser *parser, bool *is_known)
{
    size_t lookahead = 1;
    while (is_number(abi_peek_token(parser, lookahead)) &&
           abi_is_one_of(abi_peek_token(parser, lookahead + 1), "*"))
        lookahead += 2;
    lookahead += is_number(abi_peek_token(parser, lookahead));
    *is_known = abi_is_one_of(abi_peek_token(parser, lookahead), "]");
    if (!*is_known) {
        abi_skip_brackets(parser);
        return 0;
    }
    abi_expect_token(parser, "[");
    uint32_t count = abi_is_next_token(parser, "]") ? 0 : abi_parse_number(parser);
    abi_expect_token(parser, "]");
    return count;
}

/* suffixes = (parameters | "[" [number] "]")* */
static const abi_type *parse_suffixes(abi_parser *parser, const abi_type *type)
{
    lode_string token = abi_peek_token(parser, 0);
    abi_enter_nesting(parser);
    if (abi_is_next_token(parser, "(")) {
        abi_type *function = parse_parameters(parser);
        function->element = parse_suffixes(parser, type);
        type = function;
    } else if (abi_is_next_token(parser, "[")) {
        bool is_known;
        uint32_t count = parse_length(parser, &is_known);
        const abi_type *element = parse_suffixes(parser, type);
        if ((uint64_t)count * element->size > ABI_MAX_TYPE_SIZE)
            abi_report_error(parser, token, "a type can have at most %d bytes", ABI_MAX_TYPE_SIZE);
        abi_type *array = abi_create_sequence(parser->arena, ABI_TYPE_ARRAY, element, count);
        array->alignment = is_known ? array->alignment : 0;
        type = array;
    }
    parser->depth--;
    return type;
}

static bool starts_inner_declarator(const abi_parser *parser)
{
    lode_string next = abi_peek_token(parser, 1);
    return abi_is_next_token(parser, "(") && !abi_is_one_of(next, ") ...") &&
           !abi_starts_type(parser, next);
}

/* declarator = "*"* ("(" declarator ")" | [name]) suffixes
 *
 * What follows the brackets applies before what is inside them, so that is read first. */
static void parse_declarator(abi_parser *parser, abi_declarator *declarator)
{
    abi_enter_nesting(parser);
    for (;;) {
        abi_parse_qualifiers(parser, &declarator->attributes);
        if (abi_accept_token(parser, "* &"))
            declarator->type = create_pointer_type(parser, declarator->type);
        else if (!abi_skip_macro_before_name(parser))
            break;
    }
    if (starts_inner_declarator(parser)) {
        size_t inside = parser->position + 1;
        abi_skip_brackets(parser);
        declarator->type = parse_suffixes(parser, declarator->type);
        const abi_type *outer = declarator->type;
        size_t end = parser->position;
        parser->position = inside;
        parse_declarator(parser, declarator);
        abi_expect_token(parser, ")");
        parser->position = end;
        if (get_function_type(declarator->type) == outer) {
            declarator->function_start = inside - 1;
            declarator->function_end = end;
        }
    } else {
        declarator->name_start = declarator->function_start = parser->position;
        if (abi_is_name(abi_peek_token(parser, 0)))
            declarator->name = abi_consume_token(parser);
        declarator->type = parse_suffixes(parser, declarator->type);
        declarator->function_end = parser->position;
    }
    parser->depth--;
}

static const abi_type *apply_vector_size(abi_parser *parser, const abi_type *type, uint32_t size)
{
    if (size == 0)
        return type;
    bool is_numeric = type->kind == ABI_TYPE_INTEGER || type->kind == ABI_TYPE_FLOAT;
    if (is_numeric && size >= 8 && size <= 64 && size > type->size && type->size <= 8)
        return abi_create_sequence(parser->arena, ABI_TYPE_VECTOR, type, size / type->size);
    abi_report_error(parser, abi_peek_token(parser, 0),
                     "a vector is two or more numbers, in 8 to 64 bytes");
    return type;
}

abi_declarator abi_parse_declarator(abi_parser *parser, const abi_specifiers *specifiers)
{
    abi_declarator declarator = {
        .type = apply_vector_size(parser, specifiers->type, specifiers->attributes.vector_size),
        .attributes = specifiers->attributes,
        .name = STRING(""),
    };
    declarator.attributes.vector_size = 0;
    parse_declarator(parser, &declarator);
    do
        abi_parse_qualifiers(parser, &declarator.attributes);
    while (get_function_type(declarator.type) && abi_skip_macro_after_name(parser));
    declarator.type = apply_vector_size(parser, declarator.type, declarator.attributes.vector_size);
    return declarator;
}

/* ---- Declarations ---- */

static void define_type_name(abi_parser *parser, const abi_declarator *declarator)
{
    if (declarator->name.size == 0)
        abi_report_error(parser, abi_peek_token(parser, 0),
                         "expected the name that this typedef declares");
    else if (declarator->attributes.alignment)
        abi_report_error(parser, declarator->name,
                         "put the alignment on a struct or member, not a typedef");
    abi_define_type(&parser->type_names, declarator->name, (abi_type *)declarator->type);
}

static void report_non_function(abi_parser *parser, lode_string token)
{
    abi_report_error(parser, token, "expected a function, such as 'int add(int a, int b)'");
}

static void define_function(abi_parser *parser, const abi_declarator *declarator, size_t start,
                            abi_prototype *prototype)
{
    lode_string token = parser->tokens.items[start];
    const abi_type *type = get_function_type(declarator->type);
    if (!type) {
        report_non_function(parser,
                            declarator->name.size ? declarator->name : abi_peek_token(parser, 0));
        return;
    }
    if (prototype->type)
        abi_report_error(parser, token, "a second function: give one prototype at a time");
    if (type->element->kind == ABI_TYPE_ARRAY || type->element->kind == ABI_TYPE_FUNCTION)
        abi_report_error(parser, token, "a function cannot return an array or a function");
    if (type->element->kind != ABI_TYPE_VOID)
        abi_require_complete(parser, type->element, token);
    *prototype = (abi_prototype){
        .name = declarator->name.size ? declarator->name : STRING("function"),
        .text = abi_format_tokens(parser, start, 0, 0),
        .result_text = type->result_text,
        .type = type,
    };
}

static bool is_at_end(const abi_parser *parser)
{
    return abi_peek_token(parser, abi_is_next_token(parser, ";")).size == 0;
}

/* declarations = (specifiers [declarator ("," declarator)*] (";" | body))*
 *
 * The last ";" may go. A last typedef of a function, or of a pointer to one, is the prototype. */
static void parse_declarations(abi_parser *parser, lode_string source, abi_prototype *prototype)
{
    abi_read_tokens(parser, source);
    while (abi_peek_token(parser, 0).size) {
        size_t start = parser->position;
        parser->macros = ABI_MACROS_ANY;
        abi_specifiers specifiers = abi_parse_specifiers(parser);
        if (abi_accept_token(parser, ";"))
            continue;
        size_t previous = parser->position;
        do {
            abi_hide_tokens(parser, previous); /* in "int a, f(void)", the type of f is "int" */
            previous = parser->position;
            abi_declarator declarator = abi_parse_declarator(parser, &specifiers);
            abi_type *function = (abi_type *)get_function_type(declarator.type);
            if (function && !function->result_text.size)
                function->result_text = abi_format_tokens(parser, start, declarator.function_start,
                                                          declarator.function_end);
            bool is_prototype = function && !prototype->type && is_at_end(parser);
            if (specifiers.is_typedef && !is_prototype)
                define_type_name(parser, &declarator);
            else
                define_function(parser, &declarator, start, prototype);
        } while (abi_accept_token(parser, ","));
        if (abi_is_next_token(parser, "{") && prototype->type)
            abi_skip_brackets(parser);
        if (abi_peek_token(parser, 0).size)
            abi_expect_token(parser, ";");
    }
}

bool abi_parse_prototype(lode_string source, const abi_convention *convention, lode_arena *arena,
                         abi_prototype *prototype, lode_report *report)
{
    abi_parser parser = {.convention = convention, .arena = arena, .report = report};
    *prototype = (abi_prototype){0};
    parse_declarations(&parser, abi_build_known_types(arena, convention), prototype);
    parse_declarations(&parser, source, prototype);
    if (!prototype->type)
        report_non_function(&parser, abi_peek_token(&parser, 0));

    VECTOR_FREE(&parser.tokens);
    VECTOR_FREE(&parser.type_names.types);
    VECTOR_FREE(&parser.tags.types);
    map_free(&parser.type_names.ids);
    map_free(&parser.tags.ids);
    return !parser.has_failed;
}
