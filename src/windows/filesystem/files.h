/* Files with Windows' rules, for both kernel32 and the C library. Paths are Linux's. Failures
 * return -1 or NULL, and set errno. */
#pragma once

#include "windows/filesystem/delete_on_close.h"
#include "windows/filesystem/share_modes.h"
#include "windows/text.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    FILE_ATTRIBUTE_READONLY = 0x1,
    FILE_ATTRIBUTE_DIRECTORY = 0x10,
    FILE_ATTRIBUTE_ARCHIVE = 0x20,
    MAX_PATH = 260,
};

DWORD windows_get_attributes(const struct stat *status);

/* A directory is not opened as a file. O_TRUNC takes effect only once the share mode is accepted.
 */
int windows_open_file(const char *path, int flags, bool is_read_only, share_mode mode);

/* The mode of an open with these flags. */
static inline share_mode windows_get_share_mode(int flags, unsigned shared)
{
    int access = flags & O_ACCMODE;
    return (share_mode){
        (access == O_WRONLY ? 0U : SHARE_READ) | (access == O_RDONLY ? 0U : SHARE_WRITE), shared};
}
int windows_set_read_only(const char *path, bool is_read_only);

/* A read-only file is not deleted. */
int windows_delete_file(const char *path);

/* ftruncate(), which fails with USER_MAPPED_FILE if it would remove mapped bytes. */
int windows_resize_file(int descriptor, int64_t size);

/* Both fail if `to` exists, unless `replaces` is set. A file, but not a directory, can be renamed
 * into another file system. */
int windows_copy_file(const char *from, const char *to, bool replaces);
int windows_rename_file(const char *from, const char *to, bool replaces);

/* Writes all of the bytes. */
int windows_write_all(int descriptor, const void *data, size_t size);

const char *windows_get_temporary_directory(void);

/* ---- The files whose names match a pattern, in the order of their names ---- */

typedef struct windows_search windows_search;

windows_search *windows_start_search(const char *pattern);
const char *windows_find_next_file(windows_search *search, struct stat *status);
void windows_end_search(windows_search *search);
