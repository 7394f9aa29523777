/* Directories, and file operations by path. */
#include "windows/filesystem/files.h"
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MOVEFILE_REPLACE_EXISTING = 1,
    SHORT_NAME_SIZE = 14,
};

typedef struct {
    DWORD attributes;
    FILETIME created, accessed, written;
    DWORD size_high, size_low;
} WIN32_FILE_ATTRIBUTE_DATA;

typedef struct {
    WIN32_FILE_ATTRIBUTE_DATA info;
    DWORD reserved[2];
    char names[]; /* MAX_PATH units, then the short name */
} WIN32_FIND_DATA;

BOOL windows_set_path_error(const char *path)
{
    if (errno != ENOENT)
        return windows_set_host_error();
    windows_name_buffer directory;
    snprintf(directory.text, sizeof directory.text, "%.*s.",
             (int)(windows_get_base_name(path) - path), path);
    return windows_set_error(access(directory.text, F_OK) == 0 ? ERROR_FILE_NOT_FOUND
                                                               : ERROR_PATH_NOT_FOUND);
}

static BOOL apply_path_operation(int (*action)(const char *path), const char *path)
{
    return action(path) == 0 || windows_set_path_error(path);
}

/* ---- File information ---- */

static WIN32_FILE_ATTRIBUTE_DATA build_attribute_data(const struct stat *status)
{
    off_t size = S_ISDIR(status->st_mode) ? 0 : status->st_size;
    return (WIN32_FILE_ATTRIBUTE_DATA){
        .attributes = windows_get_attributes(status),
        .created = windows_convert_to_file_time(status->st_ctim),
        .accessed = windows_convert_to_file_time(status->st_atim),
        .written = windows_convert_to_file_time(status->st_mtim),
        .size_high = (DWORD)(size >> 32),
        .size_low = (DWORD)size,
    };
}

static BOOL get_attribute_data(const char *path, WIN32_FILE_ATTRIBUTE_DATA *info)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return windows_set_path_error(path);
    *info = build_attribute_data(&status);
    return true;
}

static DWORD get_attributes(const char *path)
{
    WIN32_FILE_ATTRIBUTE_DATA info = {.attributes = UINT32_MAX};
    get_attribute_data(path, &info);
    return info.attributes;
}

static BOOL get_free_space(const char *path, uint64_t *available, uint64_t *total, uint64_t *unused)
{
    struct statvfs disk;
    if (!windows_check_result(statvfs(*path ? path : ".", &disk)))
        return false;
    if (available)
        *available = disk.f_bavail * disk.f_frsize;
    if (total)
        *total = disk.f_blocks * disk.f_frsize;
    if (unused)
        *unused = disk.f_bfree * disk.f_frsize;
    return true;
}

DEFINE_A_W(DWORD, GetFileAttributes, (const void *path), get_attributes(HOST_PATH(path)))
DEFINE_A_W(BOOL, GetFileAttributesEx, (const void *path, UNUSED int level, void *info),
           get_attribute_data(HOST_PATH(path), info))
DEFINE_A_W(BOOL, SetFileAttributes, (const void *path, DWORD attributes),
           windows_check_result(windows_set_read_only(HOST_PATH(path),
                                                      (attributes & FILE_ATTRIBUTE_READONLY))))
DEFINE_A_W(BOOL, GetDiskFreeSpaceEx,
           (const void *path, uint64_t *available, uint64_t *total, uint64_t *unused),
           get_free_space(HOST_PATH(path), available, total, unused))

/* ---- Changes ---- */

static int make_directory(const char *path)
{
    return mkdir(path, 0777);
}

static BOOL move_file(const char *from, const char *to, DWORD flags)
{
    return windows_rename_file(from, to, flags & MOVEFILE_REPLACE_EXISTING) == 0 ||
           windows_set_path_error(from);
}

static BOOL copy_file(const char *from, const char *to, bool keeps_existing)
{
    if (access(from, F_OK) != 0)
        return windows_set_path_error(from);
    if (windows_copy_file(from, to, !keeps_existing) == 0)
        return true;
    return errno == EEXIST ? windows_set_error(ERROR_FILE_EXISTS) : windows_set_path_error(to);
}

DEFINE_A_W(BOOL, DeleteFile, (const void *path),
           apply_path_operation(windows_delete_file, HOST_PATH(path)))
DEFINE_A_W(BOOL, RemoveDirectory, (const void *path), apply_path_operation(rmdir, HOST_PATH(path)))
DEFINE_A_W(BOOL, SetCurrentDirectory, (const void *path),
           apply_path_operation(chdir, HOST_PATH(path)))
DEFINE_A_W(BOOL, CreateDirectory, (const void *path, UNUSED void *security),
           apply_path_operation(make_directory, HOST_PATH(path)))
DEFINE_A_W(BOOL, MoveFile, (const void *from, const void *to),
           move_file(HOST_PATH(from), HOST_PATH(to), 0))
DEFINE_A_W(BOOL, MoveFileEx, (const void *from, const void *to, DWORD flags),
           move_file(HOST_PATH(from), HOST_PATH(to), flags))
DEFINE_A_W(BOOL, CopyFile, (const void *from, const void *to, BOOL keeps_existing),
           copy_file(HOST_PATH(from), HOST_PATH(to), keeps_existing))
DEFINE_A_W(BOOL, CreateHardLink, (const void *name, const void *target, UNUSED void *security),
           windows_check_result(link(HOST_PATH(target), HOST_PATH(name))))

/* ---- Paths ---- */

static DWORD get_full_path(const char *path, DWORD capacity, char *buffer, void **name,
                           bool is_wide)
{
    DWORD length = windows_copy_to_buffer(FULL_PATH(path), buffer, capacity, is_wide);
    if (!name || !buffer || length >= capacity)
        return length;
    size_t start = length;
    while (windows_get_unit(buffer, start - 1, is_wide) != '\\')
        start--;
    *name = start < length ? buffer + start * windows_get_unit_size(is_wide) : nullptr;
    return length;
}

static DWORD get_temporary_path(DWORD capacity, void *buffer, bool is_wide)
{
    windows_name_buffer directory;
    snprintf(directory.text, sizeof directory.text, "%s/", windows_get_temporary_directory());
    return windows_copy_to_buffer(FULL_PATH(directory.text), buffer, capacity, is_wide);
}

/* Without a number of the caller's, it finds a free one and creates the file. */
static DWORD get_temporary_name(const char *directory, const char *prefix, DWORD number,
                                void *buffer, bool is_wide)
{
    bool has_end = !*windows_get_base_name(directory);
    for (DWORD step = 0; step <= UINT16_MAX; step++) {
        DWORD tried = (number ? number : (DWORD)getpid() + step) % (UINT16_MAX + 1);
        windows_name_buffer path;
        snprintf(path.text, sizeof path.text, "%s%s%.3s%x.tmp", directory, has_end ? "" : "\\",
                 prefix ? prefix : "", tried);
        if (windows_copy_to_buffer(path.text, buffer, MAX_PATH, is_wide) >= MAX_PATH)
            return (DWORD)windows_set_error(ERROR_FILENAME_EXCED_RANGE);
        if (number)
            return tried;
        int descriptor = tried ? open(HOST_PATH(buffer), O_CREAT | O_EXCL, 0600) : -1;
        if (descriptor >= 0 && close(descriptor) == 0)
            return tried;
        if (tried && errno != EEXIST)
            break;
    }
    return (DWORD)windows_set_host_error();
}

DEFINE_A_W(DWORD, GetCurrentDirectory, (DWORD capacity, void *buffer),
           windows_copy_to_buffer(FULL_PATH("."), buffer, capacity, is_wide))
DEFINE_A_W(DWORD, GetFullPathName, (const void *path, DWORD capacity, void *buffer, void **name),
           get_full_path(NARROW(path), capacity, buffer, name, is_wide))
DEFINE_A_W(DWORD, GetTempPath, (DWORD capacity, void *buffer),
           get_temporary_path(capacity, buffer, is_wide))
DEFINE_A_W(DWORD, GetTempFileName,
           (const void *directory, const void *prefix, DWORD number, void *buffer),
           get_temporary_name(NARROW(directory), NARROW(prefix), number, buffer, is_wide))

/* ---- Searches. The handle is the search's address. ---- */

static BOOL find_next(HANDLE search, WIN32_FIND_DATA *data, bool is_wide)
{
    struct stat status;
    if (search == INVALID_HANDLE_VALUE)
        return windows_set_error(ERROR_INVALID_HANDLE);
    const char *name = windows_find_next_file((windows_search *)search, &status);
    if (!name)
        return windows_set_error(ERROR_NO_MORE_FILES);
    memset(data, 0, sizeof *data + (MAX_PATH + SHORT_NAME_SIZE) * windows_get_unit_size(is_wide));
    data->info = build_attribute_data(&status);
    windows_copy_to_buffer(name, data->names, MAX_PATH, is_wide);
    return true;
}

static WINAPI BOOL FindClose(HANDLE search)
{
    if (search == INVALID_HANDLE_VALUE || search == 0)
        return windows_set_error(ERROR_INVALID_HANDLE);
    windows_end_search((windows_search *)search);
    return true;
}

static HANDLE find_first(const char *pattern, WIN32_FIND_DATA *data, bool is_wide)
{
    HANDLE search = (HANDLE)windows_start_search(pattern);
    if (search && find_next(search, data, is_wide))
        return search;
    FindClose(search);
    windows_set_error(search ? ERROR_FILE_NOT_FOUND : ERROR_PATH_NOT_FOUND);
    return INVALID_HANDLE_VALUE;
}

DEFINE_A_W(HANDLE, FindFirstFile, (const void *pattern, void *data),
           find_first(HOST_PATH(pattern), data, is_wide))
DEFINE_A_W(HANDLE, FindFirstFileEx,
           (const void *pattern, UNUSED int level, void *data, UNUSED int hint, UNUSED void *filter,
            UNUSED DWORD flags),
           find_first(HOST_PATH(pattern), data, is_wide))
DEFINE_A_W(BOOL, FindNextFile, (HANDLE search, void *data), find_next(search, data, is_wide))

const windows_export kernel32_directories_exports[] = {
    EXPORT_A_W(GetFileAttributes),
    EXPORT_A_W(GetFileAttributesEx),
    EXPORT_A_W(SetFileAttributes),
    EXPORT_A_W(GetDiskFreeSpaceEx),
    EXPORT_A_W(DeleteFile),
    EXPORT_A_W(RemoveDirectory),
    EXPORT_A_W(SetCurrentDirectory),
    EXPORT_A_W(CreateDirectory),
    EXPORT_A_W(MoveFile),
    EXPORT_A_W(MoveFileEx),
    EXPORT_A_W(CopyFile),
    EXPORT_A_W(CreateHardLink),
    EXPORT_A_W(GetCurrentDirectory),
    EXPORT_A_W(GetFullPathName),
    EXPORT_A_W(GetTempPath),
    EXPORT_A_W(GetTempFileName),
    EXPORT_A_W(FindFirstFile),
    EXPORT_A_W(FindFirstFileEx),
    EXPORT_A_W(FindNextFile),
    EXPORT(FindClose),
    {0},
};
