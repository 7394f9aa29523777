/* The scanf functions. Linux's fscanf reads the numbers; text goes through text mode. */
#include "windows/msvcrt/msvcrt.h"

#include <ctype.h>

enum {
    UCRT_IS_SAFE = 1
};

typedef enum {
    SCAN_MATCHED,
    SCAN_DIFFERS,
    SCAN_ENDED,
} scan_result;

typedef struct {
    FILE *host;
    crt_file *file; /* NULL for a string */
    windows_arguments arguments;
    bool is_wide;
    bool is_safe; /* a count follows each argument for text */
    size_t taken;
    int assigned_count;
} scanner;

typedef struct {
    bool is_stored;
    size_t width; /* zero if there is none */
    crt_size size;
    char conversion;
    bool accepts[256];
} specification;

static int read_byte(scanner *state)
{
    int byte = state->file ? msvcrt_read_byte(state->file) : getc(state->host);
    state->taken += byte != EOF;
    return byte;
}

static void unread_byte(scanner *state, int byte)
{
    state->taken -= byte != EOF;
    ungetc(byte, state->host);
}

/* False at the end of the input. */
static bool skip_space(scanner *state)
{
    int byte;
    while ((byte = read_byte(state)) != EOF && isspace(byte))
        continue;
    unread_byte(state, byte);
    return byte != EOF;
}

static scan_result match_byte(scanner *state, char expected)
{
    int byte = read_byte(state);
    if (byte == (uint8_t)expected)
        return SCAN_MATCHED;
    unread_byte(state, byte);
    return byte == EOF ? SCAN_ENDED : SCAN_DIFFERS;
}

/* ---- Specifications ---- */

/* set = ["^"] (byte | byte "-" byte)+ "]" */
static const char *read_set(const char *format, bool accepts[256])
{
    bool is_inverted = *format == '^';
    const uint8_t *first = (const uint8_t *)format + is_inverted;
    const uint8_t *next = first;
    memset(accepts, is_inverted, 256);
    for (; *next && (*next != ']' || next == first); next++) {
        unsigned byte = *next;
        if (next[1] == '-' && next[2] && next[2] != ']')
            next += 2;
        for (; byte <= *next; byte++)
            accepts[byte] = !is_inverted;
    }
    return (const char *)next + (*next != '\0');
}

/* specification = ["*"] [width] [size] conversion */
static const char *read_specification(const char *format, specification *found)
{
    found->is_stored = *format != '*';
    format += !found->is_stored;
    for (found->width = 0; isdigit((unsigned char)*format); format++)
        found->width = found->width * 10 + (size_t)(*format - '0');
    found->size = msvcrt_parse_size(&format);
    found->conversion = *format;
    format += *format != '\0';
    if (found->conversion == '[')
        return read_set(format, found->accepts);
    for (int byte = 0; strchr("cCsS", found->conversion) && byte < 256; byte++)
        found->accepts[byte] = tolower(found->conversion) == 'c' || !isspace(byte);
    return format;
}

/* ---- Conversions ---- */

static void store_value(scanner *state, const specification *spec, const void *value, size_t size)
{
    if (spec->is_stored)
        memcpy(windows_read_pointer(&state->arguments), value, size);
}

static scan_result scan_number(scanner *state, const specification *spec)
{
    bool is_real = strchr("aAeEfFgG", spec->conversion);
    bool is_pointer = spec->conversion == 'p';
    const char *size_letters = is_real ? (spec->size.is_long ? "l" : "") : "ll";
    char format[32];
    snprintf(format, sizeof format, "%%%.0d%s%c%%n", (int)spec->width, size_letters,
             is_pointer ? 'x' : spec->conversion);
    uint64_t value = 0;
    int taken = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (fscanf(state->host, format, &value, &taken) != 1)
        return SCAN_DIFFERS;
#pragma GCC diagnostic pop
    state->taken += (size_t)taken;
    size_t size = is_pointer ? sizeof(void *) : spec->size.integer_size;
    store_value(state, spec, &value, is_real ? (spec->size.is_long ? 8 : 4) : size);
    return SCAN_MATCHED;
}

static scan_result store_text(scanner *state, const specification *spec, lode_string bytes)
{
    bool is_wide = msvcrt_is_wide_argument(spec->size, spec->conversion, state->is_wide);
    lode_buffer text = {0};
    windows_append_from_utf8(&text, bytes, is_wide);
    if (tolower(spec->conversion) != 'c')
        windows_append_character(&text, 0, is_wide);
    void *target = windows_read_pointer(&state->arguments);
    uint64_t capacity = state->is_safe ? windows_read_argument(&state->arguments, 4) : UINT64_MAX;
    bool fits = text.count / windows_get_unit_size(is_wide) <= capacity;
    if (fits)
        memcpy(target, text.items, text.count);
    else if (capacity)
        windows_set_unit(target, 0, 0, is_wide);
    VECTOR_FREE(&text);
    return fits ? SCAN_MATCHED : SCAN_DIFFERS;
}

static scan_result scan_text(scanner *state, const specification *spec)
{
    size_t default_width = tolower(spec->conversion) == 'c' ? 1 : SIZE_MAX;
    size_t width = spec->width ? spec->width : default_width;
    lode_buffer bytes = {0};
    int byte = 0;
    while (bytes.count < width && (byte = read_byte(state)) != EOF && spec->accepts[byte])
        VECTOR_PUSH(&bytes, (char)byte);
    if (bytes.count < width)
        unread_byte(state, byte);
    scan_result result = byte == EOF ? SCAN_ENDED : SCAN_DIFFERS;
    if (bytes.count)
        result = spec->is_stored ? store_text(state, spec, buffer_string(&bytes)) : SCAN_MATCHED;
    VECTOR_FREE(&bytes);
    return result;
}

static scan_result scan_conversion(scanner *state, const specification *spec)
{
    char conversion = spec->conversion;
    if (conversion == 'n') {
        store_value(state, spec, &(uint64_t){state->taken}, spec->size.integer_size);
        return SCAN_MATCHED;
    }
    if (!strchr("cC[", conversion) && !skip_space(state))
        return SCAN_ENDED;
    if (!conversion || !strchr("cCsS[diuoxXpaAeEfFgG", conversion))
        return match_byte(state, conversion);
    scan_result result =
        strchr("cCsS[", conversion) ? scan_text(state, spec) : scan_number(state, spec);
    state->assigned_count += result == SCAN_MATCHED && spec->is_stored;
    return result;
}

static int scan_format(scanner state, const void *format)
{
    char *narrow = windows_duplicate_as_utf8(format, state.is_wide);
    scan_result result = SCAN_MATCHED;
    for (const char *next = narrow; *next && result == SCAN_MATCHED;) {
        char byte = *next++;
        if (isspace((unsigned char)byte)) {
            skip_space(&state);
        } else if (byte != '%') {
            result = match_byte(&state, byte);
        } else {
            specification spec;
            next = read_specification(next, &spec);
            result = scan_conversion(&state, &spec);
        }
    }
    free(narrow);
    return result == SCAN_ENDED && state.assigned_count == 0 ? EOF : state.assigned_count;
}

static int scan_file(crt_file *file, const void *format, windows_arguments arguments, bool is_safe,
                     bool is_wide)
{
    return scan_format((scanner){file->host, file, arguments, is_wide, is_safe, 0, 0}, format);
}

static int scan_string(const void *text, size_t limit, const void *format,
                       windows_arguments arguments, bool is_safe, bool is_wide)
{
    lode_buffer copy = {0};
    lode_string bytes = {text, windows_get_length(text, limit, is_wide)};
    if (is_wide) {
        windows_append_as_utf8(&copy, text, bytes.size, true);
        bytes = buffer_string(&copy);
    }
    FILE *host = fmemopen((void *)bytes.data, bytes.size, "r");
    int count =
        host ? scan_format((scanner){host, nullptr, arguments, is_wide, is_safe, 0, 0}, format)
             : EOF;
    if (host)
        fclose(host);
    VECTOR_FREE(&copy);
    return count;
}

#define DEFINE_FAMILY(suffix, is_safe)                                                             \
    DEFINE_BOTH(int, scanf##suffix, wscanf##suffix, (const void *format, ...),                     \
                scan_file(CRT_STDIN, format, ARGUMENTS_AFTER(format), is_safe, is_wide))           \
    DEFINE_BOTH(int, fscanf##suffix, fwscanf##suffix, (crt_file * file, const void *format, ...),  \
                scan_file(file, format, ARGUMENTS_AFTER(format), is_safe, is_wide))                \
    DEFINE_BOTH(int, sscanf##suffix, swscanf##suffix, (const void *text, const void *format, ...), \
                scan_string(text, SIZE_MAX, format, ARGUMENTS_AFTER(format), is_safe, is_wide))
#define EXPORT_FAMILY(suffix)                                                           \
    CRT(scanf##suffix), CRT(wscanf##suffix), CRT(fscanf##suffix), CRT(fwscanf##suffix), \
        CRT(sscanf##suffix), CRT(swscanf##suffix)

DEFINE_FAMILY(, false)
DEFINE_FAMILY(_s, true)
DEFINE_BOTH(int, snscanf, snwscanf, (const void *text, size_t limit, const void *format, ...),
            scan_string(text, limit, format, ARGUMENTS_AFTER(format), false, is_wide))
DEFINE_BOTH(int, common_vfscanf, common_vfwscanf,
            (uint64_t options, crt_file *file, const void *format, UNUSED void *locale,
             windows_arguments arguments),
            scan_file(file, format, arguments, (options & UCRT_IS_SAFE), is_wide))
DEFINE_BOTH(int, common_vsscanf, common_vswscanf,
            (uint64_t options, const void *text, size_t limit, const void *format,
             UNUSED void *locale, windows_arguments arguments),
            scan_string(text, limit, format, arguments, (options & UCRT_IS_SAFE), is_wide))

const windows_export msvcrt_scanf_exports[] = {
    EXPORT_FAMILY(),
    EXPORT_FAMILY(_s),
    CRT_(snscanf),
    CRT_(snwscanf),
    CRT_AS(__stdio_common_vfscanf, common_vfscanf),
    CRT_AS(__stdio_common_vfwscanf, common_vfwscanf),
    CRT_AS(__stdio_common_vsscanf, common_vsscanf),
    CRT_AS(__stdio_common_vswscanf, common_vswscanf),
    {0},
};
