/* The preprocessor functions on strings, bytes and file names. functions.c has their table. */
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/functions.h"

static asm_token get_string_argument(preprocessor *pp, asm_tokens argument)
{
    return tokens_are_empty(argument) ? atom_intern(pp->atoms, STRING("''")) : *argument.start;
}

/* ---- Strings ---- */

asm_tokens pp_call_strcat(preprocessor *pp, const pp_function_call *call)
{
    lode_buffer *text = &pp->as->scratch;
    text->count = 0;
    for (size_t index = 0; index < call->argument_count; index++)
        literal_unquote(text, atom_text(get_string_argument(pp, call->arguments[index])));
    return pp_push_string(pp, buffer_string(text));
}

asm_tokens pp_call_strlen(preprocessor *pp, const pp_function_call *call)
{
    return pp_push_number(
        pp, (int64_t)pp_unquote(pp, get_string_argument(pp, call->arguments[0])).size);
}

asm_tokens pp_call_tok(preprocessor *pp, const pp_function_call *call)
{
    return pp_lex(pp, pp_unquote(pp, get_string_argument(pp, call->arguments[0])).data);
}

/* The first character is number 1. A count of -1 reaches the end, -2 stops one short of it. */
asm_tokens pp_substring(preprocessor *pp, asm_token string, int64_t start, int64_t count)
{
    lode_string text = pp_unquote(pp, string);
    uint64_t skipped = start < 1 ? 0 : (uint64_t)start - 1;
    text = string_skip(text, skipped < text.size ? skipped : text.size);
    if (count < 0)
        count += (int64_t)text.size + 1;
    if (count < (int64_t)text.size)
        text.size = count < 0 ? 0 : (size_t)count;
    return pp_push_string(pp, text);
}

asm_tokens pp_call_substr(preprocessor *pp, const pp_function_call *call)
{
    return pp_substring(pp, get_string_argument(pp, call->arguments[0]),
                        get_number_argument(call->arguments[1], 1),
                        get_number_argument(call->arguments[2], -1));
}

/* %find and %findi: the position of the first argument among the others, or 0. */
asm_tokens pp_call_find(preprocessor *pp, const pp_function_call *call)
{
    bool ignores_case = call->define->signature.variant;
    lode_buffer target = {};
    literal_unquote(&target, atom_text(get_string_argument(pp, call->arguments[0])));
    size_t position = 0;
    for (size_t index = 1; !position && index < call->argument_count; index++) {
        lode_string text = pp_unquote(pp, get_string_argument(pp, call->arguments[index]));
        if ((ignores_case ? string_equal_any_case : string_equal)(text, buffer_string(&target)))
            position = index;
    }
    VECTOR_FREE(&target);
    return pp_push_number(pp, (int64_t)position);
}

/* ---- Bytes ---- */

static asm_tokens push_string_and_free(preprocessor *pp, lode_buffer *text)
{
    asm_tokens result = pp_push_string(pp, buffer_string(text));
    VECTOR_FREE(text);
    return result;
}

asm_tokens pp_call_chr(preprocessor *pp, const pp_function_call *call)
{
    lode_buffer text = {};
    for (size_t index = 0; index < call->argument_count; index++)
        if (!tokens_are_empty(call->arguments[index]))
            VECTOR_PUSH(&text, (char)get_number_argument(call->arguments[index], 0));
    return push_string_and_free(pp, &text);
}

/* %ord(string, start, count) */
asm_tokens pp_call_ord(preprocessor *pp, const pp_function_call *call)
{
    asm_tokens part = pp_substring(pp, get_string_argument(pp, call->arguments[0]),
                                   get_number_argument(call->arguments[1], 1),
                                   get_number_argument(call->arguments[2], 1));
    lode_buffer bytes = {};
    literal_unquote(&bytes, atom_text(get_string_argument(pp, part)));
    const asm_token *start = pp->top;
    for (size_t index = 0; index < bytes.count; index++) {
        if (index)
            pp_push(pp, atom_for_character(pp->atoms, ','));
        pp_push_number(pp, (uint8_t)bytes.items[index]);
    }
    VECTOR_FREE(&bytes);
    return pp_since(pp, start);
}

/* %b2hs(string, separator) */
asm_tokens pp_call_b2hs(preprocessor *pp, const pp_function_call *call)
{
    lode_string bytes = pp_unquote(pp, get_string_argument(pp, call->arguments[0]));
    lode_string separator = atom_text(get_string_argument(pp, call->arguments[1]));
    lode_buffer text = {};
    for (size_t index = 0; index < bytes.size && text.count <= MAX_STRING_LENGTH; index++) {
        if (index)
            literal_unquote(&text, separator);
        buffer_format(&text, "%02x", (uint8_t)bytes.data[index]);
    }
    return push_string_and_free(pp, &text);
}

/* A byte ends after two digits, or at any other character. */
asm_tokens pp_call_hs2b(preprocessor *pp, const pp_function_call *call)
{
    lode_buffer bytes = {};
    for (size_t argument = 0; argument < call->argument_count; argument++) {
        lode_string text = pp_unquote(pp, get_string_argument(pp, call->arguments[argument]));
        for (size_t index = 0; index < text.size; index++) {
            unsigned byte = get_digit_value(text.data[index]);
            if (byte >= 16)
                continue;
            if (index + 1 < text.size && get_digit_value(text.data[index + 1]) < 16)
                byte = 16 * byte + get_digit_value(text.data[++index]);
            VECTOR_PUSH(&bytes, (char)byte);
        }
    }
    return push_string_and_free(pp, &bytes);
}

/* ---- Files ---- */

asm_tokens pp_search_path(preprocessor *pp, asm_token string)
{
    lode_string path = pp_unquote(pp, string);
    int error;
    const asm_source *source = sources_open(&pp->as->sources, path.data, true, &error);
    return pp_push_string(pp, source ? string_from(source->path) : path);
}

asm_tokens pp_call_pathsearch(preprocessor *pp, const pp_function_call *call)
{
    return pp_search_path(pp, get_string_argument(pp, call->arguments[0]));
}

asm_tokens pp_call_realpath(preprocessor *pp, const pp_function_call *call)
{
    char resolved[PATH_MAX];
    const char *path = pp_unquote(pp, get_string_argument(pp, call->arguments[0])).data;
    return realpath(path, resolved) ? pp_push_string(pp, string_from(resolved))
                                    : call->arguments[0];
}

asm_tokens pp_call_depend(preprocessor *pp, const pp_function_call *call)
{
    sources_add_dependency(&pp->as->sources,
                           pp_unquote(pp, get_string_argument(pp, call->arguments[0])).data);
    return call->arguments[0];
}
