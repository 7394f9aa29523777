/* Open files. All input and output is synchronous. */
#include "windows/filesystem/files.h"

#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define GENERIC_READ 0x80000000U
#define GENERIC_WRITE 0x40000000U
#define GENERIC_EXECUTE 0x20000000U
#define GENERIC_ALL 0x10000000U

enum {
    FILE_READ_DATA = 0x1,
    FILE_WRITE_DATA = 0x2,
    FILE_APPEND_DATA = 0x4,
    DELETE = 0x10000,
    FILE_FLAG_BACKUP_SEMANTICS = 0x2000000, /* a directory may be opened */
    FILE_FLAG_DELETE_ON_CLOSE = 0x4000000,
};

enum {
    CREATE_NEW = 1,
    CREATE_ALWAYS,
    OPEN_EXISTING,
    OPEN_ALWAYS,
    TRUNCATE_EXISTING,
};

enum {
    FILE_TYPE_DISK = 1,
    FILE_TYPE_CHAR,
    FILE_TYPE_PIPE,
};

typedef struct {
    uintptr_t status;
    uintptr_t count;
    DWORD offset_low;
    DWORD offset_high;
    HANDLE event;
} OVERLAPPED;

typedef struct {
    DWORD attributes;
    FILETIME created, accessed, written;
    DWORD volume, size_high, size_low, link_count, index_high, index_low;
} BY_HANDLE_FILE_INFORMATION;

/* ---- Opening ---- */

static int get_access_flags(DWORD access)
{
    bool reads = access & (GENERIC_READ | GENERIC_ALL | FILE_READ_DATA);
    bool writes = access & (GENERIC_WRITE | GENERIC_ALL | FILE_WRITE_DATA);
    if (!writes && !(access & FILE_APPEND_DATA))
        return O_RDONLY;
    return (reads ? O_RDWR : O_WRONLY) | (writes ? 0 : O_APPEND);
}

static unsigned get_share_access(DWORD access, DWORD flags)
{
    bool reads = access & (GENERIC_READ | GENERIC_EXECUTE | GENERIC_ALL | FILE_READ_DATA);
    bool writes = access & (GENERIC_WRITE | GENERIC_ALL | FILE_WRITE_DATA | FILE_APPEND_DATA);
    bool deletes = access & (GENERIC_ALL | DELETE) || flags & FILE_FLAG_DELETE_ON_CLOSE;
    return (reads ? SHARE_READ : 0U) | (writes ? SHARE_WRITE : 0U) | (deletes ? SHARE_DELETE : 0U);
}

static HANDLE create_file(const char *path, DWORD access_rights, DWORD sharing, DWORD disposition,
                          DWORD flags)
{
    static const int creation_flags[] = {
        [CREATE_NEW] = O_CREAT | O_EXCL,
        [CREATE_ALWAYS] = O_CREAT | O_TRUNC,
        [OPEN_ALWAYS] = O_CREAT,
        [TRUNCATE_EXISTING] = O_TRUNC,
    };
    if (disposition < CREATE_NEW || disposition > TRUNCATE_EXISTING) {
        windows_set_error(ERROR_INVALID_PARAMETER);
        return INVALID_HANDLE_VALUE;
    }
    if (creation_flags[disposition] & O_CREAT)
        windows_delete_stale_file(path);
    bool existed = creation_flags[disposition] & O_CREAT && access(path, F_OK) == 0;
    int host_flags = get_access_flags(access_rights) | creation_flags[disposition] | O_CLOEXEC;
    int descriptor = windows_open_file(
        path, host_flags, flags & FILE_ATTRIBUTE_READONLY,
        (share_mode){get_share_access(access_rights, flags), sharing & SHARE_ALL});
    if (descriptor < 0 && errno == EISDIR && flags & FILE_FLAG_BACKUP_SEMANTICS)
        descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor >= 0)
        windows_set_error(existed ? ERROR_ALREADY_EXISTS : 0);
    else if (errno == EEXIST)
        windows_set_error(ERROR_FILE_EXISTS);
    else
        windows_set_path_error(path);
    if (descriptor >= 0 && flags & FILE_FLAG_DELETE_ON_CLOSE)
        windows_set_delete_on_close(descriptor);
    return windows_get_handle(descriptor);
}

DEFINE_A_W(HANDLE, CreateFile,
           (const void *path, DWORD access, DWORD sharing, UNUSED void *security, DWORD disposition,
            DWORD flags, UNUSED HANDLE model),
           create_file(HOST_PATH(path), access, sharing, disposition, flags))

static WINAPI BOOL CreatePipe(HANDLE *reader, HANDLE *writer, UNUSED void *security,
                              UNUSED DWORD size)
{
    int ends[2];
    if (!windows_check_result(pipe2(ends, O_CLOEXEC)))
        return false;
    *reader = windows_get_handle(ends[0]);
    *writer = windows_get_handle(ends[1]);
    return true;
}

static WINAPI DWORD GetFileType(HANDLE handle)
{
    struct stat status;
    if (!windows_check_result(fstat(windows_get_descriptor(handle), &status)))
        return 0;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return FILE_TYPE_PIPE;
    return S_ISCHR(status.st_mode) ? FILE_TYPE_CHAR : FILE_TYPE_DISK;
}

/* ---- Reading and writing ---- */

/* An offset of all ones means the end. A pipe has no offset, and ignores it. */
static void seek_to_overlapped_offset(int descriptor, const OVERLAPPED *request)
{
    if (!request)
        return;
    off_t offset = (off_t)((uint64_t)request->offset_high << 32 | request->offset_low);
    lseek(descriptor, offset < 0 ? 0 : offset, offset < 0 ? SEEK_END : SEEK_SET);
}

static BOOL end_transfer(int descriptor, ssize_t count, DWORD *transferred, OVERLAPPED *request)
{
    DWORD done = count > 0 ? (DWORD)count : 0;
    if (transferred)
        *transferred = done;
    if (request && count >= 0) {
        request->status = 0;
        request->count = done;
        if (request->event)
            SetEvent(request->event);
    }
    /* Linux also calls a descriptor bad that is open only for the other direction. */
    if (count < 0 && errno == EBADF && fcntl(descriptor, F_GETFD) >= 0)
        errno = EACCES;
    return windows_check_result(count);
}

static WINAPI BOOL ReadFile(HANDLE handle, void *buffer, DWORD size, DWORD *transferred,
                            OVERLAPPED *request)
{
    int descriptor = windows_get_descriptor(handle);
    seek_to_overlapped_offset(descriptor, request);
    ssize_t count = read(descriptor, buffer, size);
    if (!end_transfer(descriptor, count, transferred, request))
        return false;
    if (count == 0 && size && GetFileType(handle) == FILE_TYPE_PIPE)
        return windows_set_error(ERROR_BROKEN_PIPE);
    return count || size == 0 || !request || windows_set_error(ERROR_HANDLE_EOF);
}

static WINAPI BOOL WriteFile(HANDLE handle, const void *buffer, DWORD size, DWORD *transferred,
                             OVERLAPPED *request)
{
    int descriptor = windows_get_descriptor(handle);
    seek_to_overlapped_offset(descriptor, request);
    return end_transfer(descriptor,
                        windows_write_all(descriptor, buffer, size) < 0 ? -1 : (ssize_t)size,
                        transferred, request);
}

static WINAPI BOOL GetOverlappedResult(UNUSED HANDLE handle, const OVERLAPPED *request,
                                       DWORD *transferred, UNUSED BOOL waits)
{
    *transferred = (DWORD)request->count;
    return true;
}

/* Reports the number of available bytes. Copying them is not supported. */
static WINAPI BOOL PeekNamedPipe(HANDLE handle, UNUSED void *buffer, DWORD size, DWORD *copied,
                                 DWORD *waiting, DWORD *left_in_message)
{
    int count;
    struct pollfd pipe_end = {.fd = windows_get_descriptor(handle), .events = POLLIN};
    if (size)
        return windows_set_error(ERROR_NOT_SUPPORTED);
    if (poll(&pipe_end, 1, 0) > 0 && pipe_end.revents == POLLHUP)
        return windows_set_error(ERROR_BROKEN_PIPE);
    if (!windows_check_result(ioctl(pipe_end.fd, FIONREAD, &count)))
        return false;
    if (waiting)
        *waiting = (DWORD)count;
    if (left_in_message)
        *left_in_message = 0;
    if (copied)
        *copied = 0;
    return true;
}

static WINAPI BOOL FlushFileBuffers(HANDLE handle)
{
    return fsync(windows_get_descriptor(handle)) == 0 || errno == EINVAL ||
           windows_set_host_error();
}

/* ---- Positions and sizes. The origins have Linux's numbers. ---- */

static WINAPI BOOL SetFilePointerEx(HANDLE handle, int64_t distance, int64_t *position,
                                    DWORD origin)
{
    off_t reached = lseek(windows_get_descriptor(handle), distance, (int)origin);
    if (reached < 0)
        return errno == EINVAL ? windows_set_error(ERROR_NEGATIVE_SEEK) : windows_set_host_error();
    if (position)
        *position = reached;
    return true;
}

/* All ones is a failure only if the last error is set too. */
static DWORD split_number(bool is_known, int64_t number, DWORD *high)
{
    if (!is_known)
        return UINT32_MAX;
    if (high)
        *high = (DWORD)(number >> 32);
    windows_set_error(0);
    return (DWORD)number;
}

static WINAPI DWORD SetFilePointer(HANDLE handle, int32_t low, DWORD *high, DWORD origin)
{
    int64_t position = high ? (int64_t)((uint64_t)*high << 32 | (DWORD)low) : low;
    bool is_set = SetFilePointerEx(handle, position, &position, origin);
    return split_number(is_set, position, high);
}

static WINAPI BOOL GetFileSizeEx(HANDLE handle, int64_t *size)
{
    struct stat status;
    if (!windows_check_result(fstat(windows_get_descriptor(handle), &status)))
        return false;
    *size = status.st_size;
    return true;
}

static WINAPI DWORD GetFileSize(HANDLE handle, DWORD *high)
{
    int64_t size = 0;
    bool is_known = GetFileSizeEx(handle, &size);
    return split_number(is_known, size, high);
}

static WINAPI BOOL SetEndOfFile(HANDLE handle)
{
    int descriptor = windows_get_descriptor(handle);
    return windows_check_result(windows_resize_file(descriptor, lseek(descriptor, 0, SEEK_CUR)));
}

/* ---- File information. Linux's time of the last change stands for that of creation. ---- */

static WINAPI BOOL GetFileInformationByHandle(HANDLE handle, BY_HANDLE_FILE_INFORMATION *info)
{
    struct stat status;
    if (!windows_check_result(fstat(windows_get_descriptor(handle), &status)))
        return false;
    *info = (BY_HANDLE_FILE_INFORMATION){
        .attributes = windows_get_attributes(&status),
        .created = windows_convert_to_file_time(status.st_ctim),
        .accessed = windows_convert_to_file_time(status.st_atim),
        .written = windows_convert_to_file_time(status.st_mtim),
        .volume = (DWORD)status.st_dev,
        .size_high = (DWORD)(status.st_size >> 32),
        .size_low = (DWORD)status.st_size,
        .link_count = (DWORD)status.st_nlink,
        .index_high = (DWORD)(status.st_ino >> 32),
        .index_low = (DWORD)status.st_ino,
    };
    return true;
}

static WINAPI BOOL GetFileTime(HANDLE handle, FILETIME *created, FILETIME *accessed,
                               FILETIME *written)
{
    BY_HANDLE_FILE_INFORMATION info;
    if (!GetFileInformationByHandle(handle, &info))
        return false;
    if (created)
        *created = info.created;
    if (accessed)
        *accessed = info.accessed;
    if (written)
        *written = info.written;
    return true;
}

static WINAPI BOOL SetFileTime(HANDLE handle, UNUSED const FILETIME *created,
                               const FILETIME *accessed, const FILETIME *written)
{
    const struct timespec unchanged = {.tv_nsec = UTIME_OMIT};
    const struct timespec times[] = {accessed ? windows_convert_to_host_time(*accessed) : unchanged,
                                     written ? windows_convert_to_host_time(*written) : unchanged};
    return windows_check_result(futimens(windows_get_descriptor(handle), times));
}

const windows_export kernel32_files_exports[] = {
    EXPORT_A_W(CreateFile),
    EXPORT(CreatePipe),
    EXPORT(GetFileType),
    EXPORT(ReadFile),
    EXPORT(WriteFile),
    EXPORT(GetOverlappedResult),
    EXPORT(FlushFileBuffers),
    EXPORT(SetFilePointerEx),
    EXPORT(SetFilePointer),
    EXPORT(GetFileSizeEx),
    EXPORT(GetFileSize),
    EXPORT(SetEndOfFile),
    EXPORT(GetFileInformationByHandle),
    EXPORT(GetFileTime),
    EXPORT(SetFileTime),
    EXPORT(PeekNamedPipe),
    {0},
};
