/* Buffered streams. The Linux stream contains the file's untranslated bytes, and text mode is
 * layered on top of it, so positions are exact. */
#include "base/memory.h"
#include "windows/filesystem/files.h"
#include "windows/kernel32/kernel32.h"
#include "windows/msvcrt/msvcrt.h"

#include <pthread.h>
#include <stdio_ext.h>
#include <unistd.h>

enum {
    STANDARD_FILE_COUNT = 20, /* the size of _iob, from which programs derive a stream's lock */
    CRT_UNBUFFERED = 0x4,     /* these three are flags of a stream */
    CRT_HAS_ENDED = 0x10,
    CRT_HAS_FAILED = 0x20,
    CRT_MAX_STREAM_COUNT = 2048,
};

/* mingw's printf takes the lock that follows the file. */
typedef struct {
    crt_file file;
    pthread_mutex_t lock;
} locked_file;

crt_file msvcrt_standard_files[STANDARD_FILE_COUNT];

void msvcrt_start_streams(void)
{
    FILE *const hosts[] = {stdin, stdout, stderr};
    for (int index = 0; index < (int)COUNT_OF(hosts); index++)
        msvcrt_standard_files[index] = (crt_file){.descriptor = index, .host = hosts[index]};
}

/* On Windows, console output is unbuffered. */
void msvcrt_prepare_console(void)
{
    if (isatty(STDOUT_FILENO))
        setvbuf(stdout, nullptr, _IONBF, 0);
    errno = 0;
}

/* Unlike fflush, this does not wait for a thread that is stuck in a read. */
void msvcrt_flush_at_exit(void)
{
    fcloseall();
}

/* ---- Opening and closing ---- */

crt_file *msvcrt_wrap_stream(FILE *host, bool is_binary)
{
    if (!host) {
        msvcrt_translate_errno();
        return nullptr;
    }
    locked_file *locked = memory_allocate(1, sizeof *locked);
    locked->file = (crt_file){.descriptor = fileno(host), .host = host};
    InitializeCriticalSection(&locked->lock);
    msvcrt_reset_descriptor(locked->file.descriptor, is_binary);
    return &locked->file;
}

static bool is_standard(const crt_file *file)
{
    return (uintptr_t)file - (uintptr_t)msvcrt_standard_files < sizeof msvcrt_standard_files;
}

FILE *msvcrt_release_stream(crt_file *file)
{
    FILE *host = file->host;
    if (!is_standard(file))
        free(file);
    return host;
}

typedef struct {
    char host[4];
    bool is_binary;
    bool is_temporary;
} open_mode;

static open_mode read_mode(const char *text, bool is_binary)
{
    open_mode mode = {.host = {*text}, .is_binary = is_binary};
    for (; *text && *text != ','; text++) {
        if (strchr("+x", *text) && strlen(mode.host) + 1 < sizeof mode.host)
            mode.host[strlen(mode.host)] = *text;
        mode.is_binary = *text == 'b' || (mode.is_binary && *text != 't');
        mode.is_temporary |= *text == 'D';
    }
    return mode;
}

static int open_descriptor(const char *path, const open_mode *mode, int sharing)
{
    char kind = mode->host[0];
    if (kind != 'r' && kind != 'w' && kind != 'a') {
        errno = EINVAL;
        return -1;
    }
    int flags = strchr(mode->host, '+') ? O_RDWR : kind == 'r' ? O_RDONLY : O_WRONLY;
    if (kind != 'r')
        flags |=
            O_CREAT | (kind == 'w' ? O_TRUNC : O_APPEND) | (strchr(mode->host, 'x') ? O_EXCL : 0);
    int descriptor = windows_open_file(path, flags, false,
                                       msvcrt_get_share_mode(flags, sharing, mode->is_temporary));
    if (descriptor >= 0 && mode->is_temporary)
        windows_set_delete_on_close(descriptor);
    return descriptor;
}

static crt_file *open_stream(const char *path, const char *mode_text, int sharing)
{
    open_mode mode = read_mode(mode_text, msvcrt_default_mode == CRT_BINARY_MODE);
    int descriptor = open_descriptor(path, &mode, sharing);
    FILE *host = descriptor < 0 ? nullptr : fdopen(descriptor, mode.host);
    if (host && *mode.host == 'a') /* on Windows, it is at the start until the first write */
        rewind(host);
    return msvcrt_wrap_stream(host, mode.is_binary);
}

static crt_file *open_on_descriptor(int descriptor, const char *mode_text)
{
    open_mode mode = read_mode(mode_text, msvcrt_is_binary(descriptor));
    return msvcrt_wrap_stream(fdopen(descriptor, mode.host), mode.is_binary);
}

/* freopen() resets the stream; the file that passed the share check then replaces its descriptor.
 */
static bool replace_stream_file(FILE *host, const char *path, open_mode mode)
{
    fflush(host);
    pending_deletion deletion = windows_begin_close(fileno(host));
    windows_release_claim(fileno(host));
    windows_end_close(deletion);
    int descriptor = open_descriptor(path, &mode, CRT_DENY_NONE);
    if (descriptor < 0)
        return false;
    char null_mode[] = {mode.host[0], strchr(mode.host, '+') ? '+' : '\0', '\0'};
    bool is_replaced = freopen("/dev/null", null_mode, host) && dup2(descriptor, fileno(host)) >= 0;
    if (descriptor != fileno(host))
        close(descriptor);
    return is_replaced;
}

static crt_file *reopen_stream(const char *path, const char *mode_text, crt_file *file)
{
    open_mode mode = read_mode(mode_text, msvcrt_default_mode == CRT_BINARY_MODE);
    if (path && !replace_stream_file(file->host, path, mode)) {
        msvcrt_translate_errno();
        return nullptr;
    }
    file->descriptor = fileno(file->host);
    msvcrt_reset_descriptor(file->descriptor, mode.is_binary);
    return file;
}

static int close_stream(FILE *host)
{
    pending_deletion deletion = windows_begin_close(fileno(host));
    int result = fclose(host);
    windows_end_close(deletion);
    return result;
}

#define PATH_MODE const void *path, const void *mode

DEFINE_BOTH(crt_file *, fopen, wfopen, (PATH_MODE),
            open_stream(HOST_PATH(path), NARROW(mode), CRT_DENY_NONE))
DEFINE_BOTH(crt_file *, fsopen, wfsopen, (PATH_MODE, int sharing),
            open_stream(HOST_PATH(path), NARROW(mode), sharing))
DEFINE_BOTH(int, fopen_s, wfopen_s, (crt_file * *file, PATH_MODE),
            (*file = open_stream(HOST_PATH(path), NARROW(mode), CRT_SHARE_SECURELY)) ? 0 : errno)
DEFINE_BOTH(crt_file *, freopen, wfreopen, (PATH_MODE, crt_file *file),
            reopen_stream(path ? HOST_PATH(path) : nullptr, NARROW(mode), file))
DEFINE(int, freopen_s, (crt_file * *result, PATH_MODE, crt_file *file),
       (*result = crt_freopen(path, mode, file)) ? 0 : errno)
DEFINE_BOTH(crt_file *, fdopen, wfdopen, (int descriptor, const void *mode),
            open_on_descriptor(descriptor, NARROW(mode)))
DEFINE(crt_file *, tmpfile, (void), msvcrt_wrap_stream(tmpfile(), true))
DEFINE(int, tmpfile_s, (crt_file * *file), (*file = crt_tmpfile()) ? 0 : errno)
DEFINE(int, fclose, (crt_file * file),
       file ? msvcrt_check_result(close_stream(msvcrt_release_stream(file))) : EOF)
DEFINE(crt_file *, iob_func, (void), msvcrt_standard_files)
DEFINE(crt_file *, acrt_iob_func, (unsigned index), &msvcrt_standard_files[index])
DEFINE(int, fileno, (const crt_file *file), file->descriptor)
DEFINE(int, getmaxstdio, (void), CRT_MAX_STREAM_COUNT)
DEFINE(int, setmaxstdio, (int count), count <= CRT_MAX_STREAM_COUNT ? count : -1)

/* ---- Reading ---- */

int msvcrt_read_byte(crt_file *file)
{
    int byte = getc(file->host);
    if (LIKELY(byte != '\r' && byte != CRT_END_OF_TEXT) || msvcrt_is_binary(file->descriptor))
        return byte;
    if (byte == CRT_END_OF_TEXT) {
        ungetc(byte, file->host);
        file->host->_flags |= _IO_EOF_SEEN;
        return EOF;
    }
    int next = getc(file->host);
    if (next == '\n')
        return next;
    ungetc(next, file->host);
    return byte;
}

/* A binary file contains UTF-16. A text file is UTF-8, and one unit can represent only the BMP. */
static int get_wide(crt_file *file)
{
    WCHAR unit;
    if (msvcrt_is_binary(file->descriptor))
        return fread(&unit, sizeof unit, 1, file->host) ? unit : EOF;
    int first = msvcrt_read_byte(file);
    char bytes[4] = {(char)first};
    size_t size = first == EOF ? 1 : windows_get_utf8_size((uint8_t)first);
    if (size == 1)
        return first;
    size = 1 + fread(bytes + 1, 1, size - 1, file->host);
    uint32_t character = windows_decode_utf8(&(lode_string){bytes, size});
    return character <= UINT16_MAX ? (int)character : WINDOWS_REPLACEMENT;
}

static void *get_line(void *buffer, size_t capacity, crt_file *file, bool keeps_end, bool is_wide)
{
    size_t length = 0;
    int unit = 0;
    while (length + 1 < capacity && unit != '\n' &&
           (unit = is_wide ? get_wide(file) : msvcrt_read_byte(file)) != EOF)
        windows_set_unit(buffer, length++, (unsigned)unit, is_wide);
    if (capacity == 0 || (length == 0 && unit == EOF))
        return nullptr;
    windows_set_unit(buffer, length - (unit == '\n' && !keeps_end), 0, is_wide);
    return buffer;
}

static CDECL size_t crt_fread(char *buffer, size_t size, size_t count, crt_file *file)
{
    if (size == 0 || msvcrt_is_binary(file->descriptor))
        return fread(buffer, size, count, file->host);
    size_t done = 0;
    for (int byte; done < size * count && (byte = msvcrt_read_byte(file)) != EOF;)
        buffer[done++] = (char)byte;
    return done / size;
}

static CDECL WCHAR crt_ungetwc(WCHAR unit, crt_file *file)
{
    lode_buffer bytes = {0};
    if (unit != CRT_WEOF)
        windows_append_character(&bytes, unit, msvcrt_is_binary(file->descriptor));
    while (bytes.count)
        ungetc((uint8_t)bytes.items[--bytes.count], file->host);
    VECTOR_FREE(&bytes);
    return unit;
}

DEFINE(int, fgetc, (crt_file * file), msvcrt_read_byte(file))
DEFINE(int, getchar, (void), msvcrt_read_byte(CRT_STDIN))
DEFINE(int, filbuf, (crt_file * file), (file->count = 0, msvcrt_read_byte(file)))
DEFINE(int, ungetc, (int byte, crt_file *file), ungetc(byte, file->host))
DEFINE(WCHAR, fgetwc, (crt_file * file), (WCHAR)get_wide(file))
DEFINE(WCHAR, getwchar, (void), (WCHAR)get_wide(CRT_STDIN))
DEFINE_BOTH(void *, fgets, fgetws, (void *buffer, int capacity, crt_file *file),
            get_line(buffer, capacity > 0 ? (size_t)capacity : 0, file, true, is_wide))
DEFINE_BOTH(void *, gets, getws, (void *buffer),
            get_line(buffer, SIZE_MAX, CRT_STDIN, false, is_wide))
DEFINE(void *, gets_s, (void *buffer, size_t capacity),
       get_line(buffer, capacity, CRT_STDIN, false, false))

/* ---- Writing ---- */

static size_t write_text(FILE *host, const char *text, size_t size)
{
    size_t done = 0;
    flockfile(host);
    while (done < size) {
        const char *end = memchr(text + done, '\n', size - done);
        size_t line_size = end ? (size_t)(end - text) - done : size - done;
        if (fwrite_unlocked(text + done, 1, line_size, host) != line_size ||
            (end && fputs_unlocked("\r\n", host) == EOF))
            break;
        done += line_size + (end != nullptr);
    }
    funlockfile(host);
    return done;
}

size_t msvcrt_write_text(crt_file *file, const void *text, size_t count, bool is_wide)
{
    if (msvcrt_is_binary(file->descriptor))
        return fwrite(text, windows_get_unit_size(is_wide), count, file->host);
    if (!is_wide)
        return write_text(file->host, text, count);
    lode_buffer bytes = {0};
    windows_append_as_utf8(&bytes, text, count, true);
    bool is_whole = write_text(file->host, bytes.items, bytes.count) == bytes.count;
    VECTOR_FREE(&bytes);
    return is_whole ? count : 0;
}

static CDECL int crt_fputc(int byte, crt_file *file)
{
    if ((char)byte == '\n' && !msvcrt_is_binary(file->descriptor))
        return fputs("\r\n", file->host) == EOF ? EOF : '\n';
    return putc(byte, file->host);
}

/* One half of a surrogate pair waits for the other. */
static CDECL WCHAR crt_fputwc(WCHAR unit, crt_file *file)
{
    WCHAR pair[] = {(WCHAR)file->half_character, unit};
    bool is_first_half = windows_is_high_surrogate(unit) && !msvcrt_is_binary(file->descriptor);
    file->half_character = is_first_half ? unit : 0;
    size_t count = pair[0] ? 2 : 1;
    return is_first_half || msvcrt_write_text(file, pair + 2 - count, count, true) ? unit
                                                                                   : CRT_WEOF;
}

static int write_string(const void *text, crt_file *file, bool is_wide)
{
    size_t length = windows_get_length(text, SIZE_MAX, is_wide);
    return msvcrt_write_text(file, text, length, is_wide) == length ? 0 : EOF;
}

static int write_line(const void *text, bool is_wide)
{
    flockfile(stdout);
    bool has_failed = write_string(text, CRT_STDOUT, is_wide) ||
                      write_string(is_wide ? (const void *)u"\n" : "\n", CRT_STDOUT, is_wide);
    funlockfile(stdout);
    return has_failed ? EOF : 0;
}

DEFINE(size_t, fwrite, (const void *items, size_t size, size_t count, crt_file *file),
       size ? msvcrt_write_text(file, items, (size * count), false) / size : 0)
DEFINE(int, putchar, (int byte), crt_fputc(byte, CRT_STDOUT))
DEFINE(int, flsbuf, (int byte, crt_file *file), (file->count = 0, crt_fputc(byte, file)))
DEFINE(WCHAR, putwchar, (WCHAR unit), crt_fputwc(unit, CRT_STDOUT))
DEFINE_BOTH(int, fputs, fputws, (const void *text, crt_file *file),
            write_string(text, file, is_wide))
DEFINE_BOTH(int, puts, putws, (const void *text), write_line(text, is_wide))

/* ---- State ---- */

/* Programs flush the console's input to drop the rest of a line. */
static CDECL int crt_fflush(crt_file *file)
{
    if (file == CRT_STDIN && isatty(file->descriptor))
        __fpurge(file->host);
    return file == CRT_STDIN ? 0 : msvcrt_check_result(fflush(file ? file->host : nullptr));
}

/* Windows treats line buffering as full buffering. The stream keeps its own buffer. */
static CDECL int crt_setvbuf(crt_file *file, UNUSED char *buffer, int mode, UNUSED size_t size)
{
    return mode == CRT_UNBUFFERED ? setvbuf(file->host, nullptr, _IONBF, 0) : 0;
}

DEFINE(int, setbuf, (crt_file * file, char *buffer),
       crt_setvbuf(file, buffer, buffer ? 0 : CRT_UNBUFFERED, 0))
DEFINE(int, getw, (crt_file * file), getw(file->host))
DEFINE(int, putw, (int word, crt_file *file), putw(word, file->host) == 0 ? word : EOF)
DEFINE(int, flushall, (void), fflush(nullptr))
DEFINE(int, feof, (crt_file * file), feof(file->host) ? CRT_HAS_ENDED : 0)
DEFINE(int, ferror, (crt_file * file), ferror(file->host) ? CRT_HAS_FAILED : 0)
DEFINE(int, clearerr, (crt_file * file), (clearerr(file->host), 0))
DEFINE(int, rewind, (crt_file * file), (rewind(file->host), 0))
DEFINE(int, lock_file, (crt_file * file), (flockfile(file->host), 0))
DEFINE(int, unlock_file, (crt_file * file), (funlockfile(file->host), 0))
DEFINE(int, fseeki64, (crt_file * file, int64_t offset, int origin),
       fseeko(file->host, offset, origin))
DEFINE(int, fseek, (crt_file * file, crt_long offset, int origin),
       fseeko(file->host, offset, origin))
DEFINE(int64_t, ftelli64, (crt_file * file), ftello(file->host))
DEFINE(crt_long, ftell, (crt_file * file),
       ftello(file->host) > INT32_MAX ? -1 : (crt_long)ftello(file->host))
DEFINE(int, fgetpos, (crt_file * file, int64_t *position),
       (*position = ftello(file->host)) < 0 ? -1 : 0)
DEFINE(int, fsetpos, (crt_file * file, const int64_t *position),
       fseeko(file->host, *position, SEEK_SET))

const windows_export msvcrt_streams_exports[] = {
    EXPORT_AS("_iob", msvcrt_standard_files),
    CRT_AS(__iob_func, iob_func),
    CRT_AS(__p__iob, iob_func),
    CRT_AS(__acrt_iob_func, acrt_iob_func),
    CRT(fopen),
    CRT_(wfopen),
    CRT_AND_WIDE_(fsopen),
    CRT(fopen_s),
    CRT_(wfopen_s),
    CRT(freopen),
    CRT_(wfreopen),
    CRT(freopen_s),
    CRT_AND_WIDE_(fdopen),
    CRT(tmpfile),
    CRT(fclose),
    CRT_(fileno),
    CRT_(getmaxstdio),
    CRT_(setmaxstdio),
    CRT(fgetc),
    CRT_AS(getc, fgetc),
    CRT(getchar),
    CRT_AS(_fgetchar, getchar),
    CRT_(filbuf),
    CRT(ungetc),
    CRT(fgetwc),
    CRT_AS(getwc, fgetwc),
    CRT(getwchar),
    CRT(ungetwc),
    CRT(fgets),
    CRT(fgetws),
    CRT(gets),
    CRT_(getws),
    CRT(gets_s),
    CRT(fread),
    CRT(fwrite),
    CRT(fputc),
    CRT_AS(putc, fputc),
    CRT(putchar),
    CRT_AS(_fputchar, putchar),
    CRT_(flsbuf),
    CRT(fputwc),
    CRT_AS(putwc, fputwc),
    CRT(putwchar),
    CRT(fputs),
    CRT(fputws),
    CRT(puts),
    CRT_(putws),
    CRT(fflush),
    CRT_(flushall),
    CRT(setvbuf),
    CRT(setbuf),
    CRT(feof),
    CRT(ferror),
    CRT(clearerr),
    CRT(rewind),
    CRT_(lock_file),
    CRT_(unlock_file),
    CRT_(fseeki64),
    CRT(fseek),
    CRT_(ftelli64),
    CRT(ftell),
    CRT(fgetpos),
    CRT(fsetpos),
    CRT_(getw),
    CRT_(putw),
    CRT(tmpfile_s),
    CRT_AS(clearerr_s, clearerr),
    CRT_AS(_fgetwchar, getwchar),
    CRT_AS(_fputwchar, putwchar),
    CRT_AS(_putwch, putwchar),
    CRT_AS(_fgetc_nolock, fgetc),
    CRT_AS(_fputc_nolock, fputc),
    CRT_AS(_fread_nolock, fread),
    CRT_AS(_fwrite_nolock, fwrite),
    {0},
};
