#include "windows/filesystem/share_modes.h"
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/text.h"

#include <errno.h>

enum {
    FORMAT_MESSAGE_MAX_WIDTH = 0xff,
    FORMAT_MESSAGE_ALLOCATE_BUFFER = 0x100,
    FORMAT_MESSAGE_FROM_SYSTEM = 0x1000,
};

static const struct {
    DWORD code;
    int host; /* the errno value that becomes it, if any does */
    const char *text;
} errors[] = {
    {0, 0, "Success."},
    {ERROR_FILE_NOT_FOUND, ENOENT, "File not found."},
    {ERROR_PATH_NOT_FOUND, ENOTDIR, "Path not found."},
    {ERROR_TOO_MANY_OPEN_FILES, EMFILE, "Too many open files."},
    {ERROR_ACCESS_DENIED, EACCES, "Access denied."},
    {ERROR_ACCESS_DENIED, EPERM, nullptr},
    {ERROR_ACCESS_DENIED, EISDIR, nullptr},
    {ERROR_ACCESS_DENIED, EROFS, nullptr},
    {ERROR_INVALID_HANDLE, EBADF, "Invalid handle."},
    {ERROR_INVALID_HANDLE, ENOTTY, nullptr},
    {ERROR_NOT_ENOUGH_MEMORY, ENOMEM, "Not enough memory."},
    {ERROR_NOT_SAME_DEVICE, EXDEV, "Not the same device."},
    {ERROR_NO_MORE_FILES, 0, "No more files."},
    {ERROR_GEN_FAILURE, EIO, "General failure."},
    {ERROR_SHARING_VIOLATION, SHARING_VIOLATION, "Sharing violation."},
    {ERROR_HANDLE_EOF, 0, "End of file."},
    {ERROR_NOT_SUPPORTED, ENOTSUP, "Request not supported."},
    {ERROR_FILE_EXISTS, 0, "File already exists."},
    {ERROR_INVALID_PARAMETER, EINVAL, "Invalid parameter."},
    {ERROR_BROKEN_PIPE, EPIPE, "Broken pipe."},
    {ERROR_DISK_FULL, ENOSPC, "Disk full."},
    {ERROR_INSUFFICIENT_BUFFER, 0, "Insufficient buffer."},
    {ERROR_MOD_NOT_FOUND, 0, "Module not found."},
    {ERROR_PROC_NOT_FOUND, 0, "Procedure not found."},
    {ERROR_NEGATIVE_SEEK, 0, "Negative seek."},
    {ERROR_DIR_NOT_EMPTY, ENOTEMPTY, "Directory is not empty."},
    {ERROR_ALREADY_EXISTS, EEXIST, "File already exists."},
    {ERROR_BAD_EXE_FORMAT, ENOEXEC, "Bad EXE format."},
    {ERROR_ENVVAR_NOT_FOUND, 0, "Environment variable not found."},
    {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG, "File name is too long."},
    {ERROR_INVALID_ADDRESS, EFAULT, "Invalid address."},
    {ERROR_NO_UNICODE_TRANSLATION, EILSEQ, "No Unicode translation."},
    {ERROR_DLL_INIT_FAILED, 0, "DLL initialization failed."},
    {ERROR_USER_MAPPED_FILE, USER_MAPPED_FILE, "The file has an open mapping."},
    {ERROR_TIMEOUT, ETIMEDOUT, "Timeout."},
};

BOOL windows_set_error(DWORD error)
{
    windows_get_current_thread()->block.last_error = error;
    return false;
}

BOOL windows_set_host_error(void)
{
    for (size_t index = 0; index < COUNT_OF(errors); index++) {
        if (errors[index].host == errno)
            return windows_set_error(errors[index].code);
    }
    return windows_set_error(ERROR_GEN_FAILURE);
}

static WINAPI DWORD GetLastError(void)
{
    return windows_get_current_thread()->block.last_error;
}

static WINAPI void SetLastError(DWORD error)
{
    windows_set_error(error);
}

static DWORD format_message(DWORD flags, DWORD code, void *buffer, DWORD capacity, bool is_wide)
{
    size_t index = 0;
    while (index < COUNT_OF(errors) && errors[index].code != code)
        index++;
    if (!(flags & FORMAT_MESSAGE_FROM_SYSTEM))
        return (DWORD)windows_set_error(ERROR_NOT_SUPPORTED);
    if (index == COUNT_OF(errors))
        return (DWORD)windows_set_error(ERROR_MR_MID_NOT_FOUND);

    char text[64];
    snprintf(text, sizeof text, "%s%s", errors[index].text,
             flags & FORMAT_MESSAGE_MAX_WIDTH ? " " : "\r\n");
    if (flags & FORMAT_MESSAGE_ALLOCATE_BUFFER) {
        capacity = capacity > sizeof text ? capacity : sizeof text;
        buffer = *(void **)buffer = LocalAlloc(0, capacity * sizeof(WCHAR));
    }
    DWORD length = windows_copy_to_buffer(text, buffer, capacity, is_wide);
    return length < capacity ? length : (DWORD)windows_set_error(ERROR_INSUFFICIENT_BUFFER);
}

DEFINE_A_W(DWORD, FormatMessage,
           (DWORD flags, UNUSED const void *source, DWORD code, UNUSED DWORD language, void *buffer,
            DWORD capacity, UNUSED void *arguments),
           format_message(flags, code, buffer, capacity, is_wide))

/* There are no error dialogs to turn off. */
static WINAPI DWORD SetErrorMode(DWORD mode)
{
    static DWORD current;
    DWORD previous = current;
    current = mode;
    return previous;
}

const windows_export kernel32_errors_exports[] = {
    EXPORT(GetLastError),
    EXPORT(SetLastError),
    EXPORT_A_W(FormatMessage),
    EXPORT(SetErrorMode),
    {0},
};
