#include "format/demangle.h"

#include <libiberty/demangle.h>

enum {
    SHORT_NAME_SIZE = 1024,
};

bool demangle_style_named(const char *name, demangle_style *style)
{
    enum demangling_styles found = name ? cplus_demangle_name_to_style(name) : auto_demangling;
    *style = found == no_demangling ? 0 : (int)found | DMGL_PARAMS | DMGL_ANSI;
    return found != unknown_demangling;
}

static void append_piece(const char *text, size_t size, void *buffer)
{
    buffer_append(buffer, text, size);
}

/* False if it may be one of Rust's older names, which are valid C++ names that end with a hash:
 * "17h", 16 digits, "E". */
static bool is_cxx_only(lode_string name)
{
    const size_t hash_size = 20;
    if (!string_starts_with(name, STRING("_Z")))
        return false;
    if (memchr(name.data, '.', name.size)) /* a suffix may follow */
        return !memmem(name.data, name.size, "17h", 3);
    return name.size < hash_size || memcmp(name.data + name.size - hash_size, "17h", 3) != 0;
}

/* The name ends with a zero byte. Plain C++ takes a way that allocates nothing. */
static bool append_demangled(lode_buffer *out, lode_string name, demangle_style style)
{
    if ((style & (DMGL_AUTO | DMGL_GNU_V3)) && is_cxx_only(name))
        return cplus_demangle_v3_callback(name.data, style, append_piece, out);
    char *text = cplus_demangle(name.data, style);
    if (!text)
        return false;
    buffer_append_string(out, string_from(text));
    free(text);
    return true;
}

lode_string demangle_symbol(lode_buffer *scratch, lode_string name, demangle_style style)
{
    size_t start = 0;
    while (start < name.size && (name.data[start] == '.' || name.data[start] == '$'))
        start++;
    if (!style || start == name.size || ((style & DMGL_AUTO) && name.data[start] != '_'))
        return name;
    const char *at_sign = memchr(name.data, '@', name.size);
    size_t end = at_sign ? (size_t)(at_sign - name.data) : name.size;

    char short_copy[SHORT_NAME_SIZE];
    lode_buffer long_copy = {0};
    size_t size = end - start;
    char *copy = size < sizeof short_copy ? short_copy : buffer_extend(&long_copy, size + 1);
    memcpy(copy, name.data + start, size);
    copy[size] = '\0';

    scratch->count = 0;
    buffer_append(scratch, name.data, start);
    bool is_mangled = append_demangled(scratch, (lode_string){copy, size}, style);
    buffer_append_string(scratch, string_skip(name, end));
    VECTOR_FREE(&long_copy);
    return is_mangled ? buffer_string(scratch) : name;
}
