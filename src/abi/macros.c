/* Headers wrap a prototype in linkage and annotation macros. There is no preprocessor, so a macro
 * is detected by position, where C's grammar allows no further identifier, and is accepted only if
 * its name matches a known pattern. */
#include "abi/parser.h"

#include <ctype.h>
#include <fnmatch.h>

enum {
    MAX_LOOKAHEAD = 64 /* in tokens, from a macro before it */
};

/* Substrings of the names of macros that may change a size or a calling convention. */
static const char *const abi_affecting_substrings[] = {
    "fastcall", "vector",  "thiscall", "regparm", "regcall", "long",  "int64", "int128",
    "double",   "complex", "pack",     "align",   "atomic",  "ptr32", "ptr64",
};

/* The names of macros that only set linkage, inlining or annotations, as fnmatch() patterns. */
static const char *const neutral_patterns[] = {
    "*API",      "*EXPORT",      "*EXPORTED",       "*IMPORT",    "*EXTERN",
    "*EXTERN_C", "*PUBLIC",      "*INLINE",         "*inline",    "*inline__",
    "*NORETURN", "*NOTHROW",     "*DEPRECATED",     "*NODISCARD", "*UNUSED",
    "*RESTRICT", "noexcept",     "throw",           "__THROW*",   "__nonnull",
    "__wur",     "__attr_*",     "__attribute_*__", "_In_*",      "_Inout_*",
    "_Out_*",    "_Outptr_*",    "_Ret_*",          "_Reserved_", "_Check_return_",
    "_Success_", "_Frees_ptr_*", "_Post_*",         "_Pre_*",     "_Printf_format_string_",
    "IN",        "OUT",          "OPTIONAL",        "FAR",        "NEAR",
};

static bool is_neutral_macro(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(abi_affecting_substrings); index++) {
        if (strcasestr(name, abi_affecting_substrings[index]))
            return false;
    }
    for (size_t index = 0; index < COUNT_OF(neutral_patterns); index++) {
        if (fnmatch(neutral_patterns[index], name, 0) == 0)
            return true;
    }
    return false;
}

static bool may_be_macro(const abi_parser *parser)
{
    lode_string word = abi_peek_token(parser, 0);
    if (parser->macros == ABI_MACROS_NONE || !abi_is_name(word) || abi_starts_type(parser, word) ||
        abi_is_qualifier(word) || abi_is_one_of(word, "typedef"))
        return false;
    bool has_lower_case = false;
    for (size_t index = 0; index < word.size; index++)
        has_lower_case |= islower((unsigned char)word.data[index]) != 0;
    return parser->macros == ABI_MACROS_ANY || word.data[0] == '_' || !has_lower_case;
}

static bool skip_macro(abi_parser *parser)
{
    size_t start = parser->position;
    lode_string word = abi_consume_token(parser);
    const char *text = arena_string(parser->arena, word).data;
    if (!is_neutral_macro(text))
        abi_report_error(
            parser, word,
            "'%s' may change a type or the calling convention: write its expansion, or remove it",
            text);
    if (abi_is_next_token(parser, "("))
        abi_skip_brackets(parser);
    abi_hide_tokens(parser, start);
    return true;
}

/* Whether one of the names after the next is the type: a known one, one before a "*", or one
 * that the declared name follows. */
static bool is_followed_by_type(const abi_parser *parser)
{
    size_t depth = 0;
    size_t names = 0;
    bool has_brackets = false;
    for (size_t lookahead = 1; lookahead < MAX_LOOKAHEAD; lookahead++) {
        lode_string token = abi_peek_token(parser, lookahead);
        if (depth || abi_is_one_of(token, "(")) {
            depth += abi_is_one_of(token, "(");
            depth -= abi_is_one_of(token, ")");
            has_brackets = true;
        } else if (!abi_is_name(token)) {
            return names > 0 && abi_is_one_of(token, "*");
        } else if (!abi_is_qualifier(token)) {
            if (abi_starts_type(parser, token) || (++names == 2 && !has_brackets))
                return true;
        }
    }
    return false;
}

bool abi_skip_macro_before_type(abi_parser *parser)
{
    return may_be_macro(parser) && is_followed_by_type(parser) && skip_macro(parser);
}

bool abi_skip_macro_before_name(abi_parser *parser)
{
    size_t lookahead = 1;
    while (lookahead < MAX_LOOKAHEAD && abi_is_qualifier(abi_peek_token(parser, lookahead)))
        lookahead++;
    lode_string next = abi_peek_token(parser, lookahead);
    bool has_more =
        abi_is_one_of(next, "*") || (abi_is_name(next) && !abi_starts_type(parser, next));
    return has_more && may_be_macro(parser) && skip_macro(parser);
}

bool abi_skip_macro_after_name(abi_parser *parser)
{
    return may_be_macro(parser) && skip_macro(parser);
}
