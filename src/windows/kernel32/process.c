/* The process, its command line and its environment. */
#include "windows/process.h"

#include "windows/command_line.h"
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/text.h"

#include <unistd.h>

enum {
    STARTUP_INFO_SIZE = sizeof(void *) == 8 ? 104 : 68
};

/* ---- The process ---- */

[[noreturn]] static WINAPI void ExitProcess(DWORD code)
{
    windows_exit(code);
}

static WINAPI BOOL TerminateProcess(HANDLE process, DWORD code)
{
    if (process != WINDOWS_THIS_PROCESS)
        return windows_set_error(ERROR_INVALID_HANDLE);
    windows_release_shared_resources();
    _exit(windows_get_host_status(code));
}

static WINAPI HANDLE GetCurrentProcess(void)
{
    return WINDOWS_THIS_PROCESS;
}

static WINAPI DWORD GetCurrentProcessId(void)
{
    return (DWORD)getpid();
}

static WINAPI HANDLE OpenProcess(UNUSED DWORD access, UNUSED BOOL inherits, DWORD id)
{
    return id == GetCurrentProcessId() ? WINDOWS_THIS_PROCESS
                                       : windows_set_error(ERROR_ACCESS_DENIED);
}

static WINAPI BOOL IsDebuggerPresent(void)
{
    return false;
}

/* Without a debugger, Windows drops the text too. */
static WINAPI void OutputDebugString(UNUSED const void *text)
{
}

/* It starts with its size, and all else is optional. */
static WINAPI void GetStartupInfo(DWORD *info)
{
    memset(info, 0, STARTUP_INFO_SIZE);
    *info = STARTUP_INFO_SIZE;
}

/* The value is only stored and returned. */
static WINAPI void *EncodePointer(void *pointer)
{
    return pointer;
}

/* ---- The command line ---- */

DEFINE_A_W(void *, GetCommandLine, (void),
           is_wide ? (void *)windows_process.wide_command_line : windows_process.command_line)

/* One block for LocalFree: the pointers, then the argument strings. */
static WINAPI WCHAR **CommandLineToArgvW(const WCHAR *line, int *count)
{
    char *narrow = windows_duplicate_as_utf8(line, true);
    lode_buffer words = {0};
    lode_buffer wide = {0};
    *count = windows_split_command_line(narrow, &words);
    windows_append_from_utf8(&wide, buffer_string(&words), true);
    WCHAR **list = LocalAlloc(0, (size_t)(*count + 1) * sizeof *list + wide.count);
    if (list) {
        WCHAR *word = memcpy(list + *count + 1, buffer_string(&wide).data, wide.count);
        for (int index = 0; index < *count; index++) {
            list[index] = word;
            word += windows_get_length(word, SIZE_MAX, true) + 1;
        }
        list[*count] = nullptr;
    }
    free(narrow);
    VECTOR_FREE(&words);
    VECTOR_FREE(&wide);
    return list;
}

/* ---- The environment ---- */

static DWORD get_variable(const char *name, void *buffer, DWORD capacity, bool is_wide)
{
    const char *value = windows_get_variable(name);
    windows_set_error(value ? 0 : ERROR_ENVVAR_NOT_FOUND);
    return value ? windows_copy_to_buffer(value, buffer, capacity, is_wide) : 0;
}

static BOOL set_variable(const char *name, const void *value, bool is_wide)
{
    char *narrow = value ? windows_duplicate_as_utf8(value, is_wide) : nullptr;
    bool is_set = windows_set_variable(name, narrow);
    free(narrow);
    return is_set || windows_set_host_error();
}

static void *get_all_variables(bool is_wide)
{
    lode_buffer block = {0};
    for (char **entry = environ; *entry; entry++)
        windows_append_from_utf8(&block, (lode_string){*entry, strlen(*entry) + 1}, is_wide);
    buffer_fill(&block, 0, 2 * sizeof(WCHAR));
    return block.items;
}

static WINAPI BOOL FreeEnvironmentStrings(void *block)
{
    free(block);
    return true;
}

/* The result counts the terminator. "%NAME%" stays if there is no such variable. */
static DWORD expand_variables(const void *source, void *buffer, DWORD capacity, bool is_wide)
{
    char *narrow = windows_duplicate_as_utf8(source, is_wide);
    lode_buffer text = {0};
    for (char *next = narrow; *next; next++) {
        char *end = *next == '%' ? strchr(next + 1, '%') : nullptr;
        if (!end) {
            VECTOR_PUSH(&text, *next);
            continue;
        }
        *end = '\0';
        const char *value = windows_get_variable(next + 1);
        buffer_format(&text, "%s%s", value ? value : next, value ? "" : "%");
        next = end;
    }
    VECTOR_PUSH(&text, '\0');
    DWORD length = windows_copy_to_buffer(text.items, buffer, capacity, is_wide);
    free(narrow);
    VECTOR_FREE(&text);
    return length + (buffer && length < capacity);
}

DEFINE_A_W(DWORD, GetEnvironmentVariable, (const void *name, void *buffer, DWORD capacity),
           get_variable(NARROW(name), buffer, capacity, is_wide))
DEFINE_A_W(BOOL, SetEnvironmentVariable, (const void *name, const void *value),
           set_variable(NARROW(name), value, is_wide))
DEFINE_A_W(void *, GetEnvironmentStrings, (void), get_all_variables(is_wide))
DEFINE_A_W(DWORD, ExpandEnvironmentStrings, (const void *source, void *buffer, DWORD capacity),
           expand_variables(source, buffer, capacity, is_wide))

const windows_export kernel32_process_exports[] = {
    EXPORT(ExitProcess),
    EXPORT(TerminateProcess),
    EXPORT(GetCurrentProcess),
    EXPORT(GetCurrentProcessId),
    EXPORT(OpenProcess),
    EXPORT(IsDebuggerPresent),
    EXPORT_FOR_BOTH(OutputDebugString),
    EXPORT_FOR_BOTH(GetStartupInfo),
    EXPORT(EncodePointer),
    EXPORT_AS("DecodePointer", EncodePointer),
    EXPORT_A_W(GetCommandLine),
    EXPORT(CommandLineToArgvW),
    EXPORT_A_W(GetEnvironmentVariable),
    EXPORT_A_W(SetEnvironmentVariable),
    EXPORT_A_W(GetEnvironmentStrings),
    EXPORT_AS("GetEnvironmentStrings", GetEnvironmentStringsA),
    EXPORT_FOR_BOTH(FreeEnvironmentStrings),
    EXPORT_A_W(ExpandEnvironmentStrings),
    {0},
};
