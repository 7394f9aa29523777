/* Microsoft's C library, on top of Linux's. Its function `name` or `_name` is `crt_name` here.
 *
 * The program's errno is Linux's own variable: the two agree on the numbers up to ERANGE. */
#pragma once

#include "windows/filesystem/share_modes.h"
#include "windows/text.h"

#include <errno.h>
#include <stdio.h>

// clang-format off
#define CRT(name) {#name, (const void *)crt_##name}
#define CRT_(name) {"_" #name, (const void *)crt_##name}
#define CRT_AS(name, function) {#name, (const void *)crt_##function}
#define CRT_AND_WIDE_(name) CRT_(name), CRT_(w##name)
// clang-format on

/* A function that returns one expression. */
#define DEFINE(type, name, parameters, ...) \
    static CDECL type crt_##name parameters \
    {                                       \
        return __VA_ARGS__;                 \
    }

/* Also defines the wide-character variant: see NARROW_AND_WIDE. */
#define DEFINE_BOTH(type, name, wide_name, parameters, ...) \
    NARROW_AND_WIDE(CDECL type, crt_##name, crt_##wide_name, parameters, __VA_ARGS__)

/* Windows' `long`. */
typedef int32_t crt_long;
typedef uint32_t crt_unsigned_long;

/* The sharing argument of _sopen and _fsopen */
enum {
    CRT_DENY_ALL = 0x10,
    CRT_DENY_WRITE = 0x20,
    CRT_DENY_READ = 0x30,
    CRT_DENY_NONE = 0x40,
    CRT_SHARE_SECURELY = 0x80, /* shared among readers, exclusive for a writer */
};

/* The share mode of an open with Linux's `flags`. */
share_mode msvcrt_get_share_mode(int flags, int sharing, bool is_temporary);

enum {
    CRT_EILSEQ = 42,
    CRT_STRUNCATE = 80,
    CRT_WEOF = 0xffff,
    CRT_TEXT_MODE = 0x4000,
    CRT_BINARY_MODE = 0x8000,
    CRT_WRITABLE = 0x80,    /* among the permissions of a file */
    CRT_END_OF_TEXT = 0x1a, /* Ctrl-Z */
};

/* Converts errno to Microsoft's number, and returns it. */
int msvcrt_translate_errno(void);

/* To the program's standard error, in that stream's mode. */
PRINTF_LIKE(1) void msvcrt_print_error(const char *format, ...);

/* For a call that fails with a negative result. */
static inline int msvcrt_check_result(int result)
{
    if (result < 0)
        msvcrt_translate_errno();
    return result < 0 ? -1 : result;
}

/* Sets errno and returns it, as the functions that end in "_s" do. */
static inline int msvcrt_set_errno(int error)
{
    return errno = error;
}

/* ---- The life of the library ---- */

void msvcrt_start(void);
void msvcrt_start_characters(void);
void msvcrt_start_clock(void);
void msvcrt_start_errors(void);
void msvcrt_start_streams(void);
void msvcrt_prepare_console(void);
void msvcrt_flush_at_exit(void);
void msvcrt_refresh_environment(void);

/* False if the program has no handler for SIGINT. */
bool msvcrt_dispatch_interrupt(void);

/* ---- Descriptors: Linux's, each with a mode ---- */

extern int msvcrt_default_mode; /* _fmode */

void msvcrt_reset_descriptor(int descriptor, bool is_binary);
bool msvcrt_is_binary(int descriptor);
int msvcrt_read_key(void);

/* ---- Streams ---- */

/* Programs depend on its size and some fields. It has no buffer: the Linux stream buffers the data.
 */
typedef struct {
    char *next;
    int count; /* zero, so that a macro such as _getc_nolock always calls for more */
    char *buffer;
    int flags;
    int descriptor;
    int half_character; /* a surrogate that fputwc has not yet written */
    int unused;
    FILE *host;
} crt_file;

extern crt_file msvcrt_standard_files[];

#define CRT_STDIN (&msvcrt_standard_files[0])
#define CRT_STDOUT (&msvcrt_standard_files[1])
#define CRT_STDERR (&msvcrt_standard_files[2])

/* NULL stays NULL. */
crt_file *msvcrt_wrap_stream(FILE *host, bool is_binary);
FILE *msvcrt_release_stream(crt_file *file);

/* These turn CR LF into LF and back, in text mode. Wide text is UTF-8 in the file. */
int msvcrt_read_byte(crt_file *file);
size_t msvcrt_write_text(crt_file *file, const void *text, size_t count, bool is_wide);

/* ---- Formatting ---- */

typedef struct {
    bool is_wide;     /* the format is UTF-16 */
    bool is_standard; /* the newer library, UCRT, follows ISO C where msvcrt.dll does not */
} crt_dialect;

/* Appends text of the format's width. False if there is no format. */
bool msvcrt_format(lode_buffer *out, const void *format, windows_arguments arguments,
                   crt_dialect dialect);

/* The length modifier of a printf or scanf conversion. */
typedef struct {
    size_t integer_size;
    bool is_long;  /* l, w or L: a wide string, or for scanf a double */
    bool is_short; /* h: a narrow string */
} crt_size;

crt_size msvcrt_parse_size(const char **format);

/* Whether the string or character of %s, %S, %c, %C or %[ is wide. */
static inline bool msvcrt_is_wide_argument(crt_size size, char conversion, bool is_wide)
{
    if (size.is_long || size.is_short)
        return size.is_long;
    return is_wide != (conversion == 'S' || conversion == 'C');
}
