/* The console is the terminal, driven by escape sequences. Its reading and writing functions also
 * work on a pipe or file, where Windows' would fail; those that only decorate then do nothing. */
#include "windows/filesystem/files.h"
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/msvcrt/msvcrt.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

enum {
    ENABLE_PROCESSED = 0x1,
    ENABLE_LINE_INPUT = 0x2,
    ENABLE_ECHO_INPUT = 0x4,
    DEFAULT_OUTPUT_MODE = 0x7,
    DEFAULT_ATTRIBUTES = 0x7,
    INTENSE = 0x8,
    MAX_CONTROL_HANDLER_COUNT = 16,
};

/* These add up to the number of a color in an escape sequence. */
enum {
    TERMINAL_DEFAULT = 9,
    TERMINAL_TEXT = 30,
    TERMINAL_BACKGROUND = 40,
    TERMINAL_BRIGHT = 60,
};

typedef struct {
    int16_t x;
    int16_t y;
} COORD;

typedef struct {
    COORD size;
    COORD cursor;
    WORD attributes;
    COORD window[2];
    COORD max_window_size;
} CONSOLE_SCREEN_BUFFER_INFO;

typedef WINAPI BOOL control_handler(DWORD event);

static HANDLE replaced_handles[3];
static bool is_cursor_hidden;
static WORD text_attributes = DEFAULT_ATTRIBUTES;
static control_handler *control_handlers[MAX_CONTROL_HANDLER_COUNT];

/* ---- Standard handles ---- */

static WINAPI HANDLE GetStdHandle(DWORD number)
{
    DWORD descriptor = STD_INPUT_HANDLE - number;
    if (descriptor >= COUNT_OF(replaced_handles)) {
        windows_set_error(ERROR_INVALID_HANDLE);
        return INVALID_HANDLE_VALUE;
    }
    HANDLE replaced = replaced_handles[descriptor];
    return replaced ? replaced : windows_get_handle((int)descriptor);
}

static WINAPI BOOL SetStdHandle(DWORD number, HANDLE handle)
{
    DWORD descriptor = STD_INPUT_HANDLE - number;
    if (descriptor >= COUNT_OF(replaced_handles))
        return windows_set_error(ERROR_INVALID_HANDLE);
    replaced_handles[descriptor] = handle;
    return true;
}

/* The process has its console from the start. */
static WINAPI BOOL AllocConsole(void)
{
    return windows_set_error(ERROR_ACCESS_DENIED);
}

/* ---- Reading and writing ---- */

static BOOL write_console(HANDLE handle, const void *text, DWORD count, DWORD *written,
                          bool is_wide)
{
    lode_buffer bytes = {0};
    windows_append_as_utf8(&bytes, text, count, is_wide);
    BOOL is_done = windows_check_result(
        windows_write_all(windows_get_descriptor(handle), bytes.items, bytes.count));
    VECTOR_FREE(&bytes);
    if (written)
        *written = is_done ? count : 0;
    return is_done;
}

/* A line ends in CR LF. From a terminal that is not in line mode, a key comes at a time. */
static bool read_line(int descriptor, lode_buffer *line, bool is_wide)
{
    struct termios modes;
    bool is_raw_mode = tcgetattr(descriptor, &modes) == 0 && !(modes.c_lflag & ICANON);
    lode_buffer bytes = {0};
    char byte = 0;
    ssize_t count = 0;
    while (byte != '\n' && (count = read(descriptor, &byte, 1)) > 0) {
        if (byte == '\n' && !string_ends_with(buffer_string(&bytes), STRING("\r")))
            VECTOR_PUSH(&bytes, '\r');
        if (byte != '\n' || !is_raw_mode)
            VECTOR_PUSH(&bytes, byte);
        if (is_raw_mode)
            break;
    }
    windows_append_from_utf8(line, buffer_string(&bytes), is_wide);
    VECTOR_FREE(&bytes);
    return count >= 0;
}

static BOOL read_console(HANDLE handle, void *buffer, DWORD capacity, DWORD *count, bool is_wide)
{
    static lode_buffer pending[2]; /* the rest of a line, for each width */
    lode_buffer *line = &pending[is_wide];
    if (line->count == 0 && !read_line(windows_get_descriptor(handle), line, is_wide))
        return windows_set_host_error();
    size_t size = capacity * windows_get_unit_size(is_wide);
    size = size < line->count ? size : line->count;
    if (size) {
        memcpy(buffer, line->items, size);
        memmove(line->items, line->items + size, line->count -= size);
    }
    if (count)
        *count = (DWORD)(size / windows_get_unit_size(is_wide));
    return true;
}

DEFINE_A_W(BOOL, WriteConsole,
           (HANDLE handle, const void *text, DWORD count, DWORD *written, UNUSED void *reserved),
           write_console(handle, text, count, written, is_wide))
DEFINE_A_W(BOOL, ReadConsole,
           (HANDLE handle, void *buffer, DWORD capacity, DWORD *count, UNUSED void *control),
           read_console(handle, buffer, capacity, count, is_wide))

/* ---- Modes ---- */

static WINAPI BOOL GetConsoleMode(HANDLE handle, DWORD *mode)
{
    struct termios modes;
    int descriptor = windows_get_descriptor(handle);
    if (!windows_check_result(tcgetattr(descriptor, &modes)))
        return false;
    DWORD input = ENABLE_PROCESSED | (modes.c_lflag & ICANON ? ENABLE_LINE_INPUT : 0) |
                  (modes.c_lflag & ECHO ? ENABLE_ECHO_INPUT : 0);
    *mode = descriptor == STDIN_FILENO ? input : DEFAULT_OUTPUT_MODE;
    return true;
}

static WINAPI BOOL SetConsoleMode(HANDLE handle, DWORD mode)
{
    struct termios modes;
    int descriptor = windows_get_descriptor(handle);
    if (!windows_check_result(tcgetattr(descriptor, &modes)))
        return false;
    modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    modes.c_lflag |=
        (mode & ENABLE_LINE_INPUT ? ICANON : 0) | (mode & ENABLE_ECHO_INPUT ? ECHO : 0);
    return descriptor != STDIN_FILENO ||
           windows_check_result(tcsetattr(descriptor, TCSANOW, &modes));
}

static WINAPI BOOL FlushConsoleInputBuffer(HANDLE handle)
{
    return windows_check_result(tcflush(windows_get_descriptor(handle), TCIFLUSH));
}

/* ---- The screen ---- */

PRINTF_LIKE(2) static BOOL send_sequence(HANDLE handle, const char *format, ...)
{
    int descriptor = windows_get_descriptor(handle);
    if (!isatty(descriptor))
        return windows_set_error(ERROR_INVALID_HANDLE);
    va_list arguments;
    va_start(arguments, format);
    int count = vdprintf(descriptor, format, arguments);
    va_end(arguments);
    return windows_check_result(count);
}

/* Windows has blue in the lowest bit, and a terminal red. */
static int get_terminal_color(unsigned bits)
{
    return (int)((bits & 1) << 2 | (bits & 2) | (bits & 4) >> 2) +
           (bits & INTENSE ? TERMINAL_BRIGHT : 0);
}

static WINAPI BOOL SetConsoleTextAttribute(HANDLE handle, WORD attributes)
{
    text_attributes = attributes;
    unsigned text_bits = attributes & 0xfU;
    unsigned background_bits = attributes >> 4U & 0xfU;
    int text = text_bits == DEFAULT_ATTRIBUTES ? TERMINAL_DEFAULT : get_terminal_color(text_bits);
    int background = background_bits ? get_terminal_color(background_bits) : TERMINAL_DEFAULT;
    return send_sequence(handle, "\033[%d;%dm", TERMINAL_TEXT + text,
                         TERMINAL_BACKGROUND + background);
}

static WINAPI BOOL SetConsoleCursorPosition(HANDLE handle, COORD position)
{
    return send_sequence(handle, "\033[%d;%dH", position.y + 1, position.x + 1);
}

static WINAPI BOOL SetConsoleCursorInfo(HANDLE handle, const DWORD info[2])
{
    is_cursor_hidden = !info[1];
    return send_sequence(handle, "\033[?25%c", is_cursor_hidden ? 'l' : 'h');
}

static WINAPI BOOL GetConsoleCursorInfo(HANDLE handle, DWORD info[2])
{
    info[0] = 25; /* percent of the cell */
    info[1] = !is_cursor_hidden;
    return isatty(windows_get_descriptor(handle)) || windows_set_error(ERROR_INVALID_HANDLE);
}

/* A terminal is no window of the program's. */
static WINAPI HANDLE GetConsoleWindow(void)
{
    return 0;
}

/* Programs call this to clear the screen. The cursor position is saved and restored. */
static BOOL fill_screen(HANDLE handle, WCHAR unit, DWORD count, COORD position, DWORD *written,
                        bool is_wide)
{
    struct winsize window;
    *written = 0;
    if (!windows_check_result(ioctl(windows_get_descriptor(handle), TIOCGWINSZ, &window)))
        return false;
    int capacity = (window.ws_row - position.y) * window.ws_col - position.x;
    lode_buffer text = {0};
    for (; *written < count && (int)*written < capacity; ++*written)
        windows_append_as_utf8(&text, &unit, 1, is_wide);
    BOOL is_sent = send_sequence(handle, "\0337\033[%d;%dH%.*s\0338", position.y + 1,
                                 position.x + 1, STRING_ARGS(buffer_string(&text)));
    VECTOR_FREE(&text);
    return is_sent;
}

DEFINE_A_W(BOOL, FillConsoleOutputCharacter,
           (HANDLE handle, WCHAR unit, DWORD count, COORD position, DWORD *written),
           fill_screen(handle, unit, count, position, written, is_wide))

/* A terminal cannot recolor existing cells, so they keep their attributes. */
static WINAPI BOOL FillConsoleOutputAttribute(UNUSED HANDLE handle, UNUSED WORD attributes,
                                              DWORD count, UNUSED COORD position, DWORD *written)
{
    *written = count;
    return true;
}

static BOOL set_title(const char *title)
{
    for (const char *next = title; *next; next++) {
        if ((uint8_t)*next < ' ')
            return windows_set_error(ERROR_INVALID_PARAMETER);
    }
    return send_sequence(windows_get_handle(STDOUT_FILENO), "\033]0;%s\a", title);
}

DEFINE_A_W(BOOL, SetConsoleTitle, (const void *title), set_title(NARROW(title)))

/* The cursor position is unknown, and is reported as the origin. */
static WINAPI BOOL GetConsoleScreenBufferInfo(HANDLE handle, CONSOLE_SCREEN_BUFFER_INFO *info)
{
    struct winsize window;
    if (!windows_check_result(ioctl(windows_get_descriptor(handle), TIOCGWINSZ, &window)))
        return false;
    COORD size = {(int16_t)window.ws_col, (int16_t)window.ws_row};
    *info = (CONSOLE_SCREEN_BUFFER_INFO){
        .size = size,
        .attributes = text_attributes,
        .window = {[1] = {(int16_t)(size.x - 1), (int16_t)(size.y - 1)}},
        .max_window_size = size,
    };
    return true;
}

/* ---- Ctrl-C ---- */

static void handle_interrupt(int number)
{
    for (size_t index = MAX_CONTROL_HANDLER_COUNT; index-- > 0;) {
        if (control_handlers[index] && control_handlers[index](0))
            return;
    }
    if (msvcrt_dispatch_interrupt())
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void windows_catch_interrupt(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = handle_interrupt, .sa_flags = SA_RESTART},
              nullptr);
}

static WINAPI BOOL SetConsoleCtrlHandler(control_handler *handler, BOOL adds)
{
    windows_catch_interrupt();
    if (!handler)
        return !adds || signal(SIGINT, SIG_IGN) != SIG_ERR;
    for (size_t index = 0; index < MAX_CONTROL_HANDLER_COUNT; index++) {
        if (control_handlers[index] == (adds ? nullptr : handler)) {
            control_handlers[index] = adds ? handler : nullptr;
            return true;
        }
    }
    return windows_set_error(ERROR_INVALID_PARAMETER);
}

const windows_export kernel32_console_exports[] = {
    EXPORT(GetStdHandle),
    EXPORT(SetStdHandle),
    EXPORT(AllocConsole),
    EXPORT_A_W(WriteConsole),
    EXPORT_A_W(ReadConsole),
    EXPORT(GetConsoleMode),
    EXPORT(SetConsoleMode),
    EXPORT(FlushConsoleInputBuffer),
    EXPORT(SetConsoleTextAttribute),
    EXPORT(SetConsoleCursorPosition),
    EXPORT(SetConsoleCursorInfo),
    EXPORT_A_W(SetConsoleTitle),
    EXPORT(GetConsoleScreenBufferInfo),
    EXPORT(SetConsoleCtrlHandler),
    EXPORT(GetConsoleCursorInfo),
    EXPORT(GetConsoleWindow),
    EXPORT(FillConsoleOutputAttribute),
    EXPORT_A_W(FillConsoleOutputCharacter),
    {0},
};
