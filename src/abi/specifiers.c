/* Declaration specifiers: qualifiers, attributes, records, enums and arithmetic types. */
#include "abi/parser.h"

#define QUALIFIERS                                                                            \
    "const volatile restrict __restrict __restrict__ register extern static inline __inline " \
    "_Noreturn __extension__ __cdecl __stdcall WINAPI WINAPIV APIENTRY CALLBACK NTAPI "       \
    "CONST _Nullable _Nonnull"
#define TYPE_KEYWORDS                                                            \
    "void char short int long float double signed unsigned _Bool bool __int128 " \
    "__int8 __int16 __int32 __int64 _Complex complex __float128 _Float128"
#define UNKNOWN_CONVENTIONS                                                                    \
    "__fastcall __vectorcall __thiscall fastcall vectorcall thiscall regparm sseregparm mode " \
    "__mode__ transparent_union __transparent_union__ __regparm__ __fastcall__ ms_struct "     \
    "gcc_struct"

abi_type *abi_find_type(const abi_scope *scope, lode_string name)
{
    uint32_t id = map_get(&scope->ids, name);
    return id ? scope->types.items[id - 1] : nullptr;
}

void abi_define_type(abi_scope *scope, lode_string name, abi_type *type)
{
    VECTOR_PUSH(&scope->types, type);
    map_insert(&scope->ids, name)->id = (uint32_t)scope->types.count;
}

bool abi_is_qualifier(lode_string token)
{
    return abi_is_one_of(token, QUALIFIERS " __attribute__ __declspec");
}

bool abi_starts_type(const abi_parser *parser, lode_string token)
{
    return abi_is_one_of(token, TYPE_KEYWORDS " struct union enum const volatile") ||
           abi_find_type(&parser->type_names, token);
}

/* ---- Attributes ---- */

static uint32_t parse_power_of_two(abi_parser *parser)
{
    abi_expect_token(parser, "(");
    lode_string token = abi_peek_token(parser, 0);
    uint32_t value = abi_parse_number(parser);
    if (value == 0 || value & (value - 1) || value > 4096)
        abi_report_error(parser, token, "expected a power of two, up to 4096");
    abi_expect_token(parser, ")");
    return value;
}

static void reject_unsupported_convention(abi_parser *parser)
{
    lode_string token = abi_peek_token(parser, 0);
    if (abi_is_one_of(token, UNKNOWN_CONVENTIONS))
        abi_report_error(parser, token,
                         "'%.*s' changes how values travel, in a way that is not described",
                         STRING_ARGS(token));
}

/* attribute = name ["(" ... ")"] */
static void parse_attribute(abi_parser *parser, abi_attributes *attributes)
{
    reject_unsupported_convention(parser);
    lode_string name = abi_consume_token(parser);
    if (abi_is_one_of(name, "packed __packed__"))
        attributes->is_packed = true;
    else if (abi_is_one_of(name, "aligned __aligned__ align"))
        attributes->alignment = abi_is_next_token(parser, "(") ? parse_power_of_two(parser) : 16;
    else if (abi_is_one_of(name, "vector_size __vector_size__"))
        attributes->vector_size = parse_power_of_two(parser);
    else if (abi_is_next_token(parser, "("))
        abi_skip_brackets(parser);
}

/* attributes = "(" attribute ("," attribute)* ")" */
static void parse_attributes(abi_parser *parser, abi_attributes *attributes)
{
    abi_expect_token(parser, "(");
    do
        parse_attribute(parser, attributes);
    while (abi_accept_token(parser, ","));
    abi_expect_token(parser, ")");
}

/* standard-attributes = "[" "[" (attribute | "," | ":")* "]" "]" */
static void parse_standard_attributes(abi_parser *parser, abi_attributes *attributes)
{
    parser->position += 2;
    while (abi_peek_token(parser, 0).size && !abi_is_next_token(parser, "]"))
        parse_attribute(parser, attributes);
    abi_expect_token(parser, "]");
    abi_expect_token(parser, "]");
}

void abi_parse_qualifiers(abi_parser *parser, abi_attributes *attributes)
{
    for (;;) {
        reject_unsupported_convention(parser);
        size_t start = parser->position;
        if (abi_is_next_token(parser, "[") && abi_is_one_of(abi_peek_token(parser, 1), "[")) {
            parse_standard_attributes(parser, attributes);
            abi_hide_tokens(parser, start);
        } else if (abi_is_next_token(parser, "extern") &&
                   abi_is_one_of(abi_peek_token(parser, 1), "\"")) {
            parser->position += 2;
            abi_expect_token(parser, "C");
            abi_expect_token(parser, "\"");
            abi_hide_tokens(parser, start);
        } else if (abi_accept_token(parser, "__attribute__")) {
            abi_expect_token(parser, "(");
            parse_attributes(parser, attributes);
            abi_expect_token(parser, ")");
        } else if (abi_accept_token(parser, "__declspec")) {
            parse_attributes(parser, attributes);
        } else if (abi_accept_token(parser, "_Alignas alignas")) {
            attributes->alignment = parse_power_of_two(parser);
        } else if (!abi_accept_token(parser, QUALIFIERS)) {
            return;
        }
    }
}

/* ---- Structs, unions and enums ---- */

/* member = declarator [":" number] */
static abi_member *parse_member(abi_parser *parser, const abi_specifiers *specifiers)
{
    lode_string token = abi_peek_token(parser, 0);
    abi_declarator declarator = abi_parse_declarator(parser, specifiers);
    abi_member *member = ARENA_NEW(parser->arena, abi_member);
    *member = (abi_member){
        .type = declarator.type,
        .name = declarator.name,
        .alignment = declarator.attributes.alignment,
        .is_packed = declarator.attributes.is_packed,
        .is_bit_field = abi_accept_token(parser, ":"),
    };
    abi_require_complete(parser, member->type, token);
    if (member->is_bit_field) {
        member->bit_count = abi_parse_number(parser);
        if (member->type->kind != ABI_TYPE_INTEGER || member->bit_count > member->type->size * 8)
            abi_report_error(parser, token,
                             "a bit-field needs an integer type that is at least as wide");
    }
    return member;
}

/* members = "{" (specifiers member ("," member)* ";")* "}" */
static abi_member *parse_members(abi_parser *parser)
{
    abi_member *first = nullptr;
    abi_member **link = &first;
    abi_macros outer_macros = parser->macros;
    parser->macros = ABI_MACROS_NONE;
    abi_expect_token(parser, "{");
    while (!parser->has_failed && !abi_accept_token(parser, "}")) {
        abi_specifiers specifiers = abi_parse_specifiers(parser);
        do {
            *link = parse_member(parser, &specifiers);
            link = &(*link)->next;
        } while (abi_accept_token(parser, ","));
        if (!abi_is_next_token(parser, "}"))
            abi_expect_token(parser, ";");
    }
    parser->macros = outer_macros;
    return first;
}

static void define_record(abi_parser *parser, abi_type *type, abi_attributes attributes)
{
    lode_string token = abi_peek_token(parser, 0);
    abi_member *members = parse_members(parser);
    abi_parse_qualifiers(parser, &attributes);
    if (type->alignment)
        abi_report_error(parser, token, "this type is already defined");
    if (parser->has_failed)
        return;
    type->members = members;
    for (abi_member *member = members; member; member = member->next)
        member->is_packed |= attributes.is_packed;
    if (!abi_lay_out_record(type, parser->convention, attributes.alignment))
        abi_report_error(parser, token, "a type can have at most %d bytes", ABI_MAX_TYPE_SIZE);
    else if (type->size == 0)
        abi_report_error(parser, token, "this type has no bytes, which C does not allow");
    else if (type->member_count > ABI_MAX_TOKEN_COUNT)
        abi_report_error(parser, token, "a type can have at most %d members in all",
                         ABI_MAX_TOKEN_COUNT);
    else if (type->depth > ABI_MAX_NESTING_DEPTH)
        abi_report_error(parser, token, "types are nested more than %d deep",
                         ABI_MAX_NESTING_DEPTH);
}

/* record = ("struct" | "union") [tag] [members] */
static const abi_type *parse_record(abi_parser *parser)
{
    abi_type_kind kind =
        abi_is_one_of(abi_consume_token(parser), "union") ? ABI_TYPE_UNION : ABI_TYPE_STRUCT;
    abi_attributes attributes = {0};
    abi_parse_qualifiers(parser, &attributes);
    lode_string tag =
        abi_is_name(abi_peek_token(parser, 0)) ? abi_consume_token(parser) : STRING("");
    abi_type *type = tag.size ? abi_find_type(&parser->tags, tag) : nullptr;
    if (!type) {
        type = ARENA_NEW(parser->arena, abi_type);
        type->kind = kind;
        abi_define_type(&parser->tags, tag, type);
    }
    if (type->kind != kind)
        abi_report_error(parser, tag, "this tag is used for both a struct and a union");
    if (tag.size == 0 || abi_is_next_token(parser, "{"))
        define_record(parser, type, attributes);
    return type;
}

static abi_type *create_integer_type(abi_parser *parser, uint32_t size, bool is_signed)
{
    abi_type *type = abi_create_scalar(parser->arena, parser->convention, ABI_TYPE_INTEGER, size);
    type->is_signed = is_signed;
    return type;
}

/* enum = "enum" [tag] ["{" ... "}"] */
static const abi_type *parse_enum(abi_parser *parser)
{
    lode_string keyword = abi_consume_token(parser);
    abi_attributes attributes = {0};
    abi_parse_qualifiers(parser, &attributes);
    if (abi_is_name(abi_peek_token(parser, 0)))
        abi_consume_token(parser);
    if (abi_is_next_token(parser, "{"))
        abi_skip_brackets(parser);
    abi_parse_qualifiers(parser, &attributes);
    if (attributes.is_packed)
        abi_report_error(parser, keyword, "write an integer type in place of a packed enum");
    return create_integer_type(parser, 4, true);
}

/* ---- Arithmetic types ---- */

typedef struct {
    lode_string base; /* such as "char" or "double"; empty for int */
    unsigned count;
    unsigned long_count;
    bool is_short;
    bool is_unsigned;
    bool is_complex;
} type_keywords;

static void add_type_keyword(abi_parser *parser, type_keywords *keywords)
{
    lode_string word = abi_consume_token(parser);
    keywords->count++;
    if (abi_is_one_of(word, "long"))
        keywords->long_count++;
    else if (abi_is_one_of(word, "short"))
        keywords->is_short = true;
    else if (abi_is_one_of(word, "signed unsigned"))
        keywords->is_unsigned = word.data[0] == 'u';
    else if (abi_is_one_of(word, "_Complex complex"))
        keywords->is_complex = true;
    else if (keywords->base.size)
        abi_report_error(parser, word, "a second type in one declaration: is a comma missing?");
    else
        keywords->base = word;
}

static const abi_type *make_integer(abi_parser *parser, const type_keywords *keywords)
{
    uint32_t size = keywords->is_short || abi_is_one_of(keywords->base, "__int16") ? 2 : 4;
    if (abi_is_one_of(keywords->base, "char __int8 _Bool bool"))
        size = 1;
    else if (abi_is_one_of(keywords->base, "__int128"))
        size = 16;
    else if (keywords->long_count > 1 || abi_is_one_of(keywords->base, "__int64"))
        size = 8;
    else if (keywords->long_count)
        size = parser->convention->long_size;
    if (size == 16 && parser->convention->word_size == 4)
        abi_report_error(parser, keywords->base, "32-bit code has no __int128");
    bool is_boolean = abi_is_one_of(keywords->base, "_Bool bool");
    abi_type *type = create_integer_type(parser, size, !keywords->is_unsigned && !is_boolean);
    type->is_boolean = is_boolean;
    return type;
}

static const abi_type *make_arithmetic(abi_parser *parser, const type_keywords *keywords)
{
    const abi_convention *convention = parser->convention;
    const abi_type *type;
    if (abi_is_one_of(keywords->base, "void"))
        type = abi_create_scalar(parser->arena, convention, ABI_TYPE_VOID, 0);
    else if (abi_is_one_of(keywords->base, "float"))
        type = abi_create_scalar(parser->arena, convention, ABI_TYPE_FLOAT, 4);
    else if (abi_is_one_of(keywords->base, "__float128 _Float128"))
        type = abi_create_scalar(parser->arena, convention, ABI_TYPE_FLOAT, 16);
    else if (!abi_is_one_of(keywords->base, "double") &&
             (keywords->base.size || !keywords->is_complex))
        type = make_integer(parser, keywords);
    else if (keywords->long_count)
        type = abi_create_scalar(parser->arena, convention, ABI_TYPE_X87,
                                 convention->long_double_size);
    else
        type = abi_create_scalar(parser->arena, convention, ABI_TYPE_FLOAT, 8);
    return keywords->is_complex ? abi_create_sequence(parser->arena, ABI_TYPE_COMPLEX, type, 2)
                                : type;
}

/* An undeclared name, such as FILE, is accepted as the target of a pointer. */
static const abi_type *parse_type_name(abi_parser *parser)
{
    lode_string name = abi_consume_token(parser);
    const abi_type *type = abi_find_type(&parser->type_names, name);
    if (type)
        return type;
    while (abi_accept_token(parser, QUALIFIERS) || abi_skip_macro_before_name(parser))
        continue;
    if (abi_is_one_of(name, "#")) {
        abi_report_error(parser, name, "there is no preprocessor: leave this line out");
    } else if (!abi_is_name(name)) {
        abi_report_error(parser, name, "expected a type");
    } else if (!abi_is_next_token(parser, "* &")) {
        abi_report_error(parser, name, "unknown type '%.*s'", STRING_ARGS(name));
        report_note(parser->report, nullptr,
                    "declare it before the prototype, as in 'typedef int %.*s;' or "
                    "'typedef void *%.*s;'",
                    STRING_ARGS(name), STRING_ARGS(name));
    }
    return abi_create_scalar(parser->arena, parser->convention, ABI_TYPE_VOID, 0);
}

/* specifiers = (qualifier | "typedef" | type-word | record | enum | type-name)+ */
abi_specifiers abi_parse_specifiers(abi_parser *parser)
{
    abi_specifiers specifiers = {0};
    type_keywords keywords = {0};
    abi_enter_nesting(parser);
    for (;;) {
        abi_parse_qualifiers(parser, &specifiers.attributes);
        if (!specifiers.type && !keywords.count && abi_skip_macro_before_type(parser))
            continue;
        if (abi_is_next_token(parser, "typedef"))
            parser->macros = ABI_MACROS_NONE;
        if (abi_accept_token(parser, "typedef"))
            specifiers.is_typedef = true;
        else if (!specifiers.type && abi_is_next_token(parser, TYPE_KEYWORDS))
            add_type_keyword(parser, &keywords);
        else if (specifiers.type || keywords.count)
            break;
        else if (abi_is_next_token(parser, "struct union"))
            specifiers.type = parse_record(parser);
        else
            specifiers.type =
                abi_is_next_token(parser, "enum") ? parse_enum(parser) : parse_type_name(parser);
    }
    parser->depth--;
    if (!specifiers.type)
        specifiers.type = make_arithmetic(parser, &keywords);
    return specifiers;
}
