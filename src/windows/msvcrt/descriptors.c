/* Unbuffered files, and keys from the terminal. */
#include "windows/filesystem/files.h"
#include "windows/handle.h"
#include "windows/msvcrt/msvcrt.h"

#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

enum {
    CRT_APPEND = 0x8,
    CRT_TEMPORARY = 0x40,
    CRT_NO_INHERIT = 0x80,
    CRT_CREATE = 0x100,
    CRT_TRUNCATE = 0x200,
    CRT_EXCLUSIVE = 0x400,
    CRT_IS_DEVICE = 0x40, /* what _isatty returns for true */
    MAX_DESCRIPTOR_COUNT = 1 << 20,
};

typedef struct {
    bool is_binary;
    bool has_ended; /* at a Ctrl-Z */
    bool has_byte;  /* read from a pipe in search of a line feed */
    char byte;
} descriptor_state;

int msvcrt_default_mode;
static int permission_mask;
static int pushed_back_key = EOF;
static descriptor_state states[MAX_DESCRIPTOR_COUNT];

static descriptor_state *get_descriptor_state(int descriptor)
{
    return &states[(unsigned)descriptor % MAX_DESCRIPTOR_COUNT];
}

void msvcrt_reset_descriptor(int descriptor, bool is_binary)
{
    *get_descriptor_state(descriptor) = (descriptor_state){.is_binary = is_binary};
}

bool msvcrt_is_binary(int descriptor)
{
    return get_descriptor_state(descriptor)->is_binary;
}

/* ---- Opening ---- */

static int set_translation_mode(int descriptor, int flags)
{
    if (!(flags & (CRT_TEXT_MODE | CRT_BINARY_MODE)))
        flags = msvcrt_default_mode;
    if (descriptor >= 0)
        msvcrt_reset_descriptor(descriptor, flags & CRT_BINARY_MODE);
    return msvcrt_check_result(descriptor);
}

share_mode msvcrt_get_share_mode(int flags, int sharing, bool is_temporary)
{
    if (sharing == CRT_SHARE_SECURELY)
        sharing = (flags & O_ACCMODE) == O_RDONLY ? CRT_DENY_WRITE : CRT_DENY_ALL;
    bool shares_read = sharing != CRT_DENY_ALL && sharing != CRT_DENY_READ;
    bool shares_write = sharing != CRT_DENY_ALL && sharing != CRT_DENY_WRITE;
    unsigned deletion = is_temporary ? SHARE_DELETE : 0U;
    share_mode mode = windows_get_share_mode(
        flags, (shares_read ? SHARE_READ : 0U) | (shares_write ? SHARE_WRITE : 0U) | deletion);
    mode.access |= deletion;
    return mode;
}

static int open_file(const char *path, int flags, int sharing, int permissions)
{
    int host = (flags & O_ACCMODE) | (flags & CRT_APPEND ? O_APPEND : 0) |
               (flags & CRT_CREATE ? O_CREAT : 0) | (flags & CRT_TRUNCATE ? O_TRUNC : 0) |
               (flags & CRT_EXCLUSIVE ? O_EXCL : 0) | (flags & CRT_NO_INHERIT ? O_CLOEXEC : 0);
    int descriptor = windows_open_file(path, host, !(permissions & ~permission_mask & CRT_WRITABLE),
                                       msvcrt_get_share_mode(host, sharing, flags & CRT_TEMPORARY));
    if (descriptor >= 0 && flags & CRT_TEMPORARY)
        windows_set_delete_on_close(descriptor);
    return set_translation_mode(descriptor, flags);
}

static int copy_mode(int original, int copy)
{
    return set_translation_mode(copy, msvcrt_is_binary(original) ? CRT_BINARY_MODE : CRT_TEXT_MODE);
}

static int replace_descriptor(int source, int target)
{
    pending_deletion deletion = windows_begin_close(target);
    int result = dup2(source, target);
    windows_end_close(deletion);
    return result;
}

static CDECL int crt_pipe(int ends[2], UNUSED unsigned size, int flags)
{
    if (pipe2(ends, flags & CRT_NO_INHERIT ? O_CLOEXEC : 0) != 0)
        return msvcrt_check_result(-1);
    set_translation_mode(ends[0], flags);
    set_translation_mode(ends[1], flags);
    return 0;
}

static CDECL int crt_umask(int mask)
{
    int previous = permission_mask;
    permission_mask = mask;
    return previous;
}

/* The modes for Unicode text give UTF-8, as plain text mode does. */
static CDECL int crt_setmode(int descriptor, int mode)
{
    if (fcntl(descriptor, F_GETFD) < 0)
        return -1;
    int previous = msvcrt_is_binary(descriptor) ? CRT_BINARY_MODE : CRT_TEXT_MODE;
    get_descriptor_state(descriptor)->is_binary = mode == CRT_BINARY_MODE;
    return previous;
}

DEFINE_BOTH(int, open, wopen, (const void *path, int flags, int permissions),
            open_file(HOST_PATH(path), flags, CRT_DENY_NONE, permissions))
DEFINE_BOTH(int, sopen, wsopen, (const void *path, int flags, int sharing, int permissions),
            open_file(HOST_PATH(path), flags, sharing, permissions))
DEFINE_BOTH(int, sopen_s, wsopen_s,
            (int *descriptor, const void *path, int flags, int sharing, int permissions),
            (*descriptor = open_file(HOST_PATH(path), flags, sharing, permissions)) < 0 ? errno : 0)
DEFINE_BOTH(int, creat, wcreat, (const void *path, int permissions),
            open_file(HOST_PATH(path), O_RDWR | CRT_CREATE | CRT_TRUNCATE, CRT_DENY_NONE,
                      permissions))
DEFINE(int, close, (int descriptor), windows_close_file(descriptor))
DEFINE(int, dup, (int descriptor), copy_mode(descriptor, dup(descriptor)))
DEFINE(int, dup2, (int from, int to), copy_mode(from, replace_descriptor(from, to)) < 0 ? -1 : 0)
DEFINE(HANDLE, get_osfhandle, (int descriptor),
       windows_get_handle(fcntl(descriptor, F_GETFD) < 0 ? -1 : descriptor))
DEFINE(int, open_osfhandle, (HANDLE handle, int flags),
       set_translation_mode(windows_get_descriptor(handle),
                            (flags & CRT_TEXT_MODE) ? flags : CRT_BINARY_MODE))

static CDECL int crt_isatty(int descriptor)
{
    int saved_error = errno;
    int result = isatty(descriptor) ? CRT_IS_DEVICE : 0;
    errno = saved_error;
    return result;
}

/* ---- Reading and writing ---- */

/* For a carriage return at the end of what was read. */
static bool consume_line_feed(int descriptor)
{
    descriptor_state *state = get_descriptor_state(descriptor);
    if (read(descriptor, &state->byte, 1) != 1)
        return false;
    state->has_byte = state->byte != '\n' && lseek(descriptor, -1, SEEK_CUR) < 0;
    return state->byte == '\n';
}

static CDECL int crt_read(int descriptor, char *buffer, unsigned capacity)
{
    descriptor_state *state = get_descriptor_state(descriptor);
    if (state->has_ended || capacity == 0)
        return 0;
    ssize_t count = state->has_byte ? 1 : read(descriptor, buffer, capacity);
    if (state->has_byte)
        *buffer = state->byte;
    state->has_byte = false;
    if (count <= 0 || state->is_binary)
        return msvcrt_check_result((int)count);

    int kept = 0;
    for (ssize_t index = 0; index < count && !state->has_ended; index++) {
        char byte = buffer[index];
        state->has_ended = byte == CRT_END_OF_TEXT;
        if (byte == '\r' && index + 1 == count)
            buffer[kept++] = consume_line_feed(descriptor) ? '\n' : '\r';
        else if (!state->has_ended && (byte != '\r' || buffer[index + 1] != '\n'))
            buffer[kept++] = byte;
    }
    return kept;
}

static CDECL int crt_write(int descriptor, const char *bytes, unsigned count)
{
    lode_buffer text = {0};
    bool is_translated = !msvcrt_is_binary(descriptor) && memchr(bytes, '\n', count);
    for (unsigned index = 0; is_translated && index < count; index++) {
        if (bytes[index] == '\n')
            VECTOR_PUSH(&text, '\r');
        VECTOR_PUSH(&text, bytes[index]);
    }
    int result = is_translated ? windows_write_all(descriptor, text.items, text.count)
                               : windows_write_all(descriptor, bytes, count);
    VECTOR_FREE(&text);
    return result < 0 ? msvcrt_check_result(result) : (int)count;
}

/* ---- Positions and sizes ---- */

static CDECL int64_t crt_lseeki64(int descriptor, int64_t offset, int origin)
{
    if (offset || origin != SEEK_CUR)
        get_descriptor_state(descriptor)->has_ended = false;
    return lseek(descriptor, offset, origin);
}

static CDECL int64_t crt_filelengthi64(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_size : -1;
}

DEFINE(crt_long, lseek, (int descriptor, crt_long offset, int origin),
       (crt_long)crt_lseeki64(descriptor, offset, origin))
DEFINE(int64_t, telli64, (int descriptor), lseek(descriptor, 0, SEEK_CUR))
DEFINE(crt_long, tell, (int descriptor), (crt_long)crt_telli64(descriptor))
DEFINE(crt_long, filelength, (int descriptor), (crt_long)crt_filelengthi64(descriptor))
DEFINE(int, eof, (int descriptor),
       crt_telli64(descriptor) < 0 ? -1 : crt_telli64(descriptor) >= crt_filelengthi64(descriptor))
DEFINE(int, chsize, (int descriptor, crt_long size),
       msvcrt_check_result(windows_resize_file(descriptor, size)))
DEFINE(int, chsize_s, (int descriptor, int64_t size),
       windows_resize_file(descriptor, size) == 0 ? 0 : msvcrt_translate_errno())
DEFINE(int, commit, (int descriptor), msvcrt_check_result(fsync(descriptor)))

/* ---- Keys. They come from standard input, so that a pipe can stand in for the keyboard. ---- */

static int call_in_raw_mode(int (*action)(void))
{
    struct termios saved;
    if (tcgetattr(STDIN_FILENO, &saved) != 0)
        return action();
    struct termios raw = saved;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_iflag &= ~(tcflag_t)ICRNL;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    int result = action();
    tcsetattr(STDIN_FILENO, TCSANOW, &saved);
    return result;
}

static int read_key(void)
{
    uint8_t key;
    if (!isatty(STDIN_FILENO))
        return getchar();
    return read(STDIN_FILENO, &key, 1) == 1 ? key : EOF;
}

static int has_key(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return isatty(STDIN_FILENO) && poll(&input, 1, 0) > 0;
}

int msvcrt_read_key(void)
{
    int key = pushed_back_key;
    pushed_back_key = EOF;
    return key == EOF ? call_in_raw_mode(read_key) : key;
}

DEFINE(int, getch, (void), msvcrt_read_key())
DEFINE(int, ungetch, (int key), pushed_back_key == EOF ? pushed_back_key = key : EOF)
DEFINE(int, kbhit, (void), pushed_back_key != EOF || call_in_raw_mode(has_key))
DEFINE(int, putch, (int byte), byte == EOF ? EOF : putchar(byte))
DEFINE(int, getche, (void), crt_putch(crt_getch()))
DEFINE(int, cputs, (const char *text), fputs(text, stdout) == EOF ? -1 : 0)

const windows_export msvcrt_descriptors_exports[] = {
    CRT_AND_WIDE_(open),
    CRT_AND_WIDE_(sopen),
    CRT_AND_WIDE_(sopen_s),
    CRT_AND_WIDE_(creat),
    CRT_(close),
    CRT_(dup),
    CRT_(dup2),
    CRT_(pipe),
    CRT_(setmode),
    CRT_(get_osfhandle),
    CRT_(open_osfhandle),
    CRT_(isatty),
    CRT_(read),
    CRT_(write),
    CRT_(lseeki64),
    CRT_(lseek),
    CRT_(telli64),
    CRT_(tell),
    CRT_(filelengthi64),
    CRT_(filelength),
    CRT_(eof),
    CRT_(chsize),
    CRT_(chsize_s),
    CRT_(commit),
    CRT_(getch),
    CRT_(getche),
    CRT_(kbhit),
    CRT_(putch),
    CRT_(cputs),
    CRT_(umask),
    CRT_(ungetch),
    CRT_AS(_getwch, getch),
    CRT_AS(_getwche, getche),
    {0},
};
