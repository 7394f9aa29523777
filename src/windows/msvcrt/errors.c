/* errno, and its texts. */
#include "windows/msvcrt/msvcrt.h"
#include "windows/thread.h"

enum {
    CRT_ERROR_COUNT = 43
};

static const struct {
    int host;
    int number;
} renumbered[] = {
    {EDEADLK, 36}, {ENAMETOOLONG, 38}, {ENOLCK, 39},
    {ENOSYS, 40},  {ENOTEMPTY, 41},    {EILSEQ, CRT_EILSEQ},
};

int msvcrt_translate_errno(void)
{
    for (size_t index = 0; index < COUNT_OF(renumbered); index++) {
        if (renumbered[index].host == errno)
            return errno = renumbered[index].number;
    }
    if (errno == EISDIR || errno == EPERM || errno == SHARING_VIOLATION)
        return errno = EACCES;
    if (errno == ENOTDIR || errno == ELOOP)
        return errno = ENOENT;
    return errno = errno <= ERANGE ? errno : EINVAL;
}

static CDECL const char *crt_strerror(int number)
{
    static const char *const own_texts[CRT_ERROR_COUNT] = {
        [0] = "No error",
        [ENOMEM] = "Not enough space",
        [EDOM] = "Domain error",
        [ERANGE] = "Result too large",
        [CRT_EILSEQ] = "Illegal byte sequence",
    };
    if (number >= 0 && number < CRT_ERROR_COUNT && own_texts[number])
        return own_texts[number];
    for (size_t index = 0; index < COUNT_OF(renumbered); index++) {
        if (renumbered[index].number == number)
            return strerrordesc_np(renumbered[index].host);
    }
    return number > 0 && number <= ERANGE ? strerrordesc_np(number) : "Unknown error";
}

static CDECL int crt_strerror_s(char *buffer, size_t capacity, int number)
{
    snprintf(buffer, capacity, "%s", crt_strerror(number));
    return capacity ? 0 : msvcrt_set_errno(EINVAL);
}

void msvcrt_print_error(const char *format, ...)
{
    lode_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    msvcrt_write_text(CRT_STDERR, text.items, text.count, false);
    VECTOR_FREE(&text);
}

static CDECL void crt_perror(const char *prefix)
{
    bool has_prefix = prefix && *prefix;
    msvcrt_print_error("%s%s%s\n", has_prefix ? prefix : "", has_prefix ? ": " : "",
                       crt_strerror(errno));
}

static CDECL void crt_wperror(const WCHAR *prefix)
{
    crt_perror(windows_convert_name(prefix, true, &(windows_name_buffer){0}));
}

static const char *error_texts[CRT_ERROR_COUNT];
static const int error_count = CRT_ERROR_COUNT;

void msvcrt_start_errors(void)
{
    for (int number = 0; number < CRT_ERROR_COUNT; number++)
        error_texts[number] = crt_strerror(number);
}

DEFINE(int *, get_errno_address, (void), &errno)
DEFINE(DWORD *, get_doserrno_address, (void), &windows_get_current_thread()->block.last_error)
DEFINE(int, get_errno, (int *number), (*number = errno, 0))
DEFINE(int, set_errno, (int number), (errno = number, 0))

const windows_export msvcrt_errors_exports[] = {
    CRT(strerror),
    CRT(strerror_s),
    CRT(perror),
    CRT_(wperror),
    CRT_AS(_errno, get_errno_address),
    CRT_AS(__doserrno, get_doserrno_address),
    CRT_(get_errno),
    CRT_(set_errno),
    EXPORT_AS("_sys_errlist", error_texts),
    EXPORT_AS("_sys_nerr", &error_count),
    {0},
};
