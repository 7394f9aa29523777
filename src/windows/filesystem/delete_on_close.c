/* A delete-on-close file keeps its name while it is open, so that it can serve as a lock file. Two
 * records mark it. A lock lasts as long as the handle that requested the deletion. An extended
 * attribute outlasts that handle and a killed process; it contains the file's path, so that it does
 * not apply to a copy or another hard link. */
#include "windows/filesystem/delete_on_close.h"

#include "windows/filesystem/share_modes.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static constexpr char ATTRIBUTE_NAME[] = "user.lode.delete_on_close";

static atomic_bool has_temporary_files;

/* Returns an allocated path, or NULL. */
static char *get_descriptor_path(int descriptor)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return realpath(link, nullptr);
}

void windows_set_delete_on_close(int descriptor)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    has_temporary_files = true;
    windows_set_deletion_lock(descriptor);
    int saved_error = errno;
    char *path = get_descriptor_path(descriptor);
    if (path)
        fsetxattr(descriptor, ATTRIBUTE_NAME, path, strlen(path), 0);
    free(path);
    errno = saved_error;
}

/* Returns the allocated path of a delete-on-close file, or NULL for any other. */
static char *get_marked_path(int descriptor)
{
    int saved_error = errno;
    char marked_path[PATH_MAX];
    ssize_t length = fgetxattr(descriptor, ATTRIBUTE_NAME, marked_path, sizeof marked_path - 1);
    marked_path[length > 0 ? length : 0] = '\0';
    bool is_locked = has_temporary_files && windows_has_deletion_lock(descriptor);
    char *path = is_locked || length > 0 ? get_descriptor_path(descriptor) : nullptr;
    if (path && !is_locked && strcmp(path, marked_path) != 0) {
        free(path);
        path = nullptr;
    }
    errno = saved_error;
    return path;
}

/* The exclusive claim fails while the file is open, and blocks other opens until it is unlinked. */
static void delete_unused_file(int descriptor, const char *path)
{
    struct stat status;
    if (windows_claim_file(descriptor, (share_mode){SHARE_DELETE, 0}) &&
        fstat(descriptor, &status) == 0 && status.st_nlink > 0)
        unlink(path);
}

/* A descriptor that is valid across the close identifies the file even if `path` is reused. */
pending_deletion windows_begin_close(int descriptor)
{
    pending_deletion deletion = {.path = get_marked_path(descriptor), .descriptor = -1};
    if (deletion.path)
        deletion.descriptor = open(deletion.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return deletion;
}

void windows_end_close(pending_deletion deletion)
{
    int saved_error = errno;
    if (deletion.descriptor >= 0) {
        delete_unused_file(deletion.descriptor, deletion.path);
        close(deletion.descriptor);
    }
    free(deletion.path);
    errno = saved_error;
}

int windows_close_file(int descriptor)
{
    pending_deletion deletion = windows_begin_close(descriptor);
    int result = close(descriptor);
    windows_end_close(deletion);
    return result;
}

void windows_delete_stale_file(const char *path)
{
    int saved_error = errno;
    if (getxattr(path, ATTRIBUTE_NAME, nullptr, 0) > 0) {
        has_temporary_files = true;
        windows_close_file(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    }
    errno = saved_error;
}

void windows_close_temporary_files(void)
{
    DIR *directory = has_temporary_files ? opendir("/proc/self/fd") : nullptr;
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int descriptor = (int)strtol(entry->d_name, nullptr, 10);
        pending_deletion deletion = windows_begin_close(descriptor);
        if (deletion.path)
            close(descriptor);
        windows_end_close(deletion);
    }
    closedir(directory);
}
