/* Files by their paths, and facts about them. */
#include "windows/filesystem/files.h"
#include "windows/handle.h"
#include "windows/msvcrt/msvcrt.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    DRIVE_Z = 25,
    TEMPORARY_NAME_SIZE = 14, /* L_tmpnam */
};

/* ---- Changes ---- */

static int set_times(const char *path, const int64_t *times)
{
    struct timespec host[] = {{.tv_sec = times ? times[0] : 0}, {.tv_sec = times ? times[1] : 0}};
    return msvcrt_check_result(utimensat(AT_FDCWD, path, times ? host : nullptr, 0));
}

#define DEFINE_ON_PATH(name, call) \
    DEFINE_BOTH(int, name, w##name, (const void *path), msvcrt_check_result(call))

DEFINE_ON_PATH(unlink, windows_delete_file(HOST_PATH(path)))
DEFINE_ON_PATH(rmdir, rmdir(HOST_PATH(path)))
DEFINE_ON_PATH(mkdir, mkdir(HOST_PATH(path), 0777))
DEFINE_ON_PATH(chdir, chdir(HOST_PATH(path)))
DEFINE_BOTH(int, rename, wrename, (const void *from, const void *to),
            msvcrt_check_result(windows_rename_file(HOST_PATH(from), HOST_PATH(to), false)))
DEFINE_BOTH(int, access, waccess, (const void *path, int mode),
            msvcrt_check_result(access(HOST_PATH(path), (mode & (R_OK | W_OK)))))
DEFINE_BOTH(int, chmod, wchmod, (const void *path, int mode),
            msvcrt_check_result(windows_set_read_only(HOST_PATH(path), !(mode & CRT_WRITABLE))))
DEFINE_BOTH(int, utime64, wutime64, (const void *path, const int64_t *times),
            set_times(HOST_PATH(path), times))
DEFINE_BOTH(int, utime32, wutime32, (const void *path, const int32_t *times),
            set_times(HOST_PATH(path), times ? (int64_t[]){times[0], times[1]} : nullptr))

/* ---- Names ---- */

/* Without a buffer, the result is allocated. */
static void *return_path(const char *path, void *buffer, size_t capacity, bool is_wide)
{
    if (!buffer)
        return windows_duplicate_text(path, is_wide);
    if (windows_copy_to_buffer(path, buffer, capacity, is_wide) < capacity)
        return buffer;
    errno = ERANGE;
    return nullptr;
}

static const char *generate_temporary_name(const char *prefix, windows_name_buffer *buffer)
{
    static _Atomic unsigned count;
    windows_name_buffer path;
    do
        snprintf(path.text, sizeof path.text, "%s/%s%x.%x", windows_get_temporary_directory(),
                 prefix ? prefix : "s", getpid(), count++);
    while (access(path.text, F_OK) == 0);
    return windows_get_full_path(path.text, buffer) + strlen("Z:");
}

/* The caller's buffer is small, so the name is in the current directory. */
static CDECL char *crt_tmpnam(char *buffer)
{
    static _Thread_local char shared[TEMPORARY_NAME_SIZE];
    static _Atomic uint16_t count;
    buffer = buffer ? buffer : shared;
    do
        snprintf(buffer, sizeof shared, "s%x.%x", getpid() & 0xffffff, count++);
    while (access(buffer, F_OK) == 0);
    return buffer;
}

static CDECL char *crt_mktemp(char *pattern)
{
    char *end = pattern + strlen(pattern);
    if (!string_ends_with(string_from(pattern), STRING("XXXXXX")))
        return nullptr;
    for (int letter = 'a'; letter <= 'z'; letter++) {
        snprintf(end - 6, 7, "%c%05u", letter, (unsigned)getpid() % 100000);
        if (access(windows_get_host_path(pattern, false, &(windows_name_buffer){0}), F_OK) != 0)
            return pattern;
    }
    return nullptr;
}

static void copy_path_component(char *buffer, const char *start, const char *end)
{
    if (buffer)
        windows_copy_text(buffer, start, (size_t)(end - start), false);
}

static CDECL void crt_splitpath(const char *path, char *drive, char *directory, char *stem,
                                char *extension)
{
    const char *after_drive = path[0] && path[1] == ':' ? path + 2 : path;
    const char *name = windows_get_base_name(after_drive);
    const char *end = name + strlen(name);
    const char *dot = strrchr(name, '.');
    copy_path_component(drive, path, after_drive);
    copy_path_component(directory, after_drive, name);
    copy_path_component(stem, name, dot ? dot : end);
    copy_path_component(extension, dot ? dot : end, end);
}

static CDECL void crt_makepath(char *path, const char *drive, const char *directory,
                               const char *stem, const char *extension)
{
    if (drive && *drive)
        path += sprintf(path, "%c:", *drive);
    if (directory && *directory)
        path += sprintf(path, "%s%s", directory, *windows_get_base_name(directory) ? "\\" : "");
    path = stpcpy(path, stem ? stem : "");
    if (extension && *extension)
        sprintf(path, "%s%s", *extension == '.' ? "" : ".", extension);
}

DEFINE_BOTH(void *, getcwd, wgetcwd, (void *buffer, unsigned capacity),
            return_path(FULL_PATH("."), buffer, capacity, is_wide))
DEFINE_BOTH(void *, fullpath, wfullpath, (void *buffer, const void *path, size_t capacity),
            return_path(FULL_PATH(path ? NARROW(path) : "."), buffer, capacity, is_wide))
DEFINE_BOTH(void *, tempnam, wtempnam, (UNUSED const void *directory, const void *prefix),
            windows_duplicate_text(generate_temporary_name(NARROW(prefix),
                                                           &(windows_name_buffer){0}),
                                   is_wide))
DEFINE(int, getdrive, (void), DRIVE_Z + 1)

/* ---- File information. Each struct comes in four forms, by the widths of its times and its size.
 * ---- */

typedef struct {
    size_t time_size;
    size_t length_size;
} record_form;

/* How all four forms of `struct stat` start. */
typedef struct {
    DWORD drive;
    WORD inode, mode, link_count, user, group;
    DWORD device;
} status_head;

static void write_field(char *record, size_t *offset, int64_t value, size_t size)
{
    *offset = (size_t)align_up(*offset, size);
    memcpy(record + *offset, &value, size);
    *offset += size;
}

static int store_status(int result, const struct stat *status, char *record, record_form form)
{
    if (result != 0)
        return msvcrt_check_result(result);
    bool is_directory = S_ISDIR(status->st_mode);
    mode_t kind = S_ISSOCK(status->st_mode) ? S_IFIFO : status->st_mode & S_IFMT;
    mode_t mode = kind | 0444 | (status->st_mode & S_IWUSR ? 0222 : 0) | (is_directory ? 0111 : 0);
    status_head head = {.drive = DRIVE_Z, .mode = (WORD)mode, .link_count = 1, .device = DRIVE_Z};
    size_t offset = sizeof head;
    memcpy(record, &head, sizeof head);
    write_field(record, &offset, is_directory ? 0 : status->st_size, form.length_size);
    write_field(record, &offset, status->st_atime, form.time_size);
    write_field(record, &offset, status->st_mtime, form.time_size);
    write_field(record, &offset, status->st_ctime, form.time_size);
    return 0;
}

static int stat_path(const char *path, char *record, record_form form)
{
    struct stat status;
    return store_status(stat(path, &status), &status, record, form);
}

static int stat_descriptor(int descriptor, char *record, record_form form)
{
    struct stat status;
    return store_status(fstat(descriptor, &status), &status, record, form);
}

static int find_next(intptr_t search, char *record, record_form form, bool is_wide)
{
    struct stat status;
    const char *name =
        search == -1 ? nullptr : windows_find_next_file((windows_search *)search, &status);
    if (!name) {
        windows_set_error(ERROR_NO_MORE_FILES); /* by which mingw's readdir detects the end */
        return -1;
    }
    size_t offset = 0;
    write_field(record, &offset, windows_get_attributes(&status), sizeof(DWORD));
    write_field(record, &offset, status.st_ctime, form.time_size);
    write_field(record, &offset, status.st_atime, form.time_size);
    write_field(record, &offset, status.st_mtime, form.time_size);
    write_field(record, &offset, S_ISDIR(status.st_mode) ? 0 : status.st_size, form.length_size);
    windows_copy_to_buffer(name, record + offset, MAX_PATH, is_wide);
    return 0;
}

static CDECL int crt_findclose(intptr_t search)
{
    if (search == -1 || search == 0)
        return -1;
    windows_end_search((windows_search *)search);
    return 0;
}

static intptr_t find_first(const char *pattern, char *record, record_form form, bool is_wide)
{
    intptr_t search = (intptr_t)windows_start_search(pattern);
    if (search && find_next(search, record, form, is_wide) == 0)
        return search;
    crt_findclose(search);
    errno = ENOENT;
    return -1;
}

#define DEFINE_FORM(suffix, ...)                                                                   \
    DEFINE(int, fstat##suffix, (int descriptor, char *record),                                     \
           stat_descriptor(descriptor, record, (record_form){__VA_ARGS__}))                        \
    DEFINE_BOTH(int, stat##suffix, wstat##suffix, (const void *path, char *record),                \
                stat_path(HOST_PATH(path), record, (record_form){__VA_ARGS__}))                    \
    DEFINE_BOTH(intptr_t, findfirst##suffix, wfindfirst##suffix, (const void *path, char *record), \
                find_first(HOST_PATH(path), record, (record_form){__VA_ARGS__}, is_wide))          \
    DEFINE_BOTH(int, findnext##suffix, wfindnext##suffix, (intptr_t search, char *record),         \
                find_next(search, record, (record_form){__VA_ARGS__}, is_wide))
#define EXPORT_FORM(suffix, form)                                                                 \
    CRT_AS(_fstat##suffix, fstat##form), CRT_AS(_stat##suffix, stat##form),                       \
        CRT_AS(_wstat##suffix, wstat##form), CRT_AS(_findfirst##suffix, findfirst##form),         \
        CRT_AS(_wfindfirst##suffix, wfindfirst##form), CRT_AS(_findnext##suffix, findnext##form), \
        CRT_AS(_wfindnext##suffix, wfindnext##form)

DEFINE_FORM(32, 4, 4)
DEFINE_FORM(32i64, 4, 8)
DEFINE_FORM(64i32, 8, 4)
DEFINE_FORM(64, 8, 8)

const windows_export msvcrt_paths_exports[] = {
    CRT_AND_WIDE_(unlink),
    CRT_AS(remove, unlink),
    CRT_AS(_wremove, wunlink),
    CRT_AND_WIDE_(rmdir),
    CRT_AND_WIDE_(mkdir),
    CRT_AND_WIDE_(chdir),
    CRT(rename),
    CRT_(wrename),
    CRT_AND_WIDE_(access),
    CRT_AND_WIDE_(chmod),
    CRT_AND_WIDE_(utime64),
    CRT_AND_WIDE_(utime32),
    CRT(tmpnam),
    CRT_(mktemp),
    CRT_(splitpath),
    CRT_(makepath),
    CRT_AND_WIDE_(getcwd),
    CRT_AND_WIDE_(fullpath),
    CRT_AND_WIDE_(tempnam),
    CRT_(getdrive),
    CRT_(findclose),
    EXPORT_FORM(32, 32),
    EXPORT_FORM(32i64, 32i64),
    EXPORT_FORM(64i32, 64i32),
    EXPORT_FORM(64, 64),
#ifdef __x86_64__
    EXPORT_FORM(, 64i32),
    EXPORT_FORM(i64, 64),
    CRT_AS(_utime, utime64),
    CRT_AS(_wutime, wutime64),
#else
    EXPORT_FORM(, 32),
    EXPORT_FORM(i64, 32i64),
    CRT_AS(_utime, utime32),
    CRT_AS(_wutime, wutime32),
#endif
    {0},
};
