#include "windows/filesystem/files.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    MAX_COPY_CHUNK_SIZE = 1 << 30
};

struct windows_search {
    int directory;
    struct dirent **entries;
    int count;
    int next;
    lode_buffer pattern; /* for fnmatch */
};

DWORD windows_get_attributes(const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return FILE_ATTRIBUTE_DIRECTORY;
    return FILE_ATTRIBUTE_ARCHIVE | (status->st_mode & S_IWUSR ? 0 : FILE_ATTRIBUTE_READONLY);
}

static bool is_same_file(const char *path, const struct stat *status)
{
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

/* Returns 0 or an errno value. */
static int prepare_open_file(int descriptor, const char *path, int flags, share_mode mode)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : 0;
    if (flags & O_TRUNC && status.st_size > 0)
        mode.access |= SHARE_WRITE;
    if (!windows_claim_file(descriptor, mode))
        return SHARING_VIOLATION;
    /* The last close of a delete-on-close file may have unlinked it before the claim. */
    if (fstat(descriptor, &status) == 0 && status.st_nlink == 0 && !is_same_file(path, &status))
        return SHARING_VIOLATION;
    if (!(flags & O_TRUNC))
        return 0;
    if (windows_is_mapped_beyond(descriptor, 0))
        return USER_MAPPED_FILE;
    if ((flags & O_ACCMODE) == O_RDONLY)
        return status.st_size == 0 || truncate(path, 0) == 0 ? 0 : errno;
    return ftruncate(descriptor, 0) == 0 ? 0 : errno;
}

int windows_open_file(const char *path, int flags, bool is_read_only, share_mode mode)
{
    windows_delete_stale_file(path);
    int descriptor = open(path, (flags & ~O_TRUNC) | O_NOCTTY, is_read_only ? 0444 : 0666);
    int error = descriptor < 0 ? 0 : prepare_open_file(descriptor, path, flags, mode);
    if (!error)
        return descriptor;
    close(descriptor);
    errno = error;
    return -1;
}

/* Sets errno if the file is open without FILE_SHARE_DELETE. */
static bool check_deletion(const char *path)
{
    if (windows_can_delete(path))
        return true;
    errno = SHARING_VIOLATION;
    return false;
}

int windows_resize_file(int descriptor, int64_t size)
{
    if (windows_is_mapped_beyond(descriptor, (uint64_t)size)) {
        errno = USER_MAPPED_FILE;
        return -1;
    }
    return ftruncate(descriptor, size);
}

int windows_set_read_only(const char *path, bool is_read_only)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    if (S_ISDIR(status.st_mode))
        return 0;
    return chmod(path, is_read_only ? status.st_mode & ~0222U : status.st_mode | S_IWUSR);
}

int windows_delete_file(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && windows_get_attributes(&status) & FILE_ATTRIBUTE_READONLY) {
        errno = EACCES;
        return -1;
    }
    return check_deletion(path) ? unlink(path) : -1;
}

/* As on Windows, the copy has the permissions and times of the original. */
static bool copy_contents(int source, int target)
{
    struct stat from;
    struct stat to;
    if (fstat(source, &from) != 0 || fstat(target, &to) != 0)
        return false;
    errno = EACCES;
    if ((from.st_dev == to.st_dev && from.st_ino == to.st_ino) ||
        windows_resize_file(target, 0) != 0)
        return false;
    fchmod(target, from.st_mode & ACCESSPERMS);
    ssize_t count;
    while ((count = sendfile(target, source, nullptr, MAX_COPY_CHUNK_SIZE)) > 0)
        continue;
    if (count == 0)
        futimens(target, (struct timespec[]){from.st_atim, from.st_mtim});
    return count == 0;
}

int windows_copy_file(const char *from, const char *to, bool replaces)
{
    int source =
        windows_open_file(from, O_RDONLY | O_CLOEXEC, false, (share_mode){SHARE_READ, SHARE_ALL});
    if (source < 0)
        return -1;
    int target = windows_open_file(to, O_WRONLY | O_CREAT | O_CLOEXEC | (replaces ? 0 : O_EXCL),
                                   false, (share_mode){SHARE_WRITE, SHARE_ALL});
    bool is_copied = target >= 0 && copy_contents(source, target);
    int error = errno;
    if (target >= 0 && !is_copied && !replaces)
        unlink(to);
    if (target >= 0)
        close(target);
    close(source);
    errno = error;
    return is_copied ? 0 : -1;
}

int windows_rename_file(const char *from, const char *to, bool replaces)
{
    if (!replaces && strcmp(from, to) != 0 && access(from, F_OK) == 0 && access(to, F_OK) == 0) {
        errno = EEXIST;
        return -1;
    }
    if (!check_deletion(from) || !check_deletion(to))
        return -1;
    if (rename(from, to) == 0)
        return 0;
    return errno == EXDEV && windows_copy_file(from, to, replaces) == 0 ? unlink(from) : -1;
}

int windows_write_all(int descriptor, const void *data, size_t size)
{
    if (descriptor < 0) { /* even with nothing to write */
        errno = EBADF;
        return -1;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count < 0 && errno != EINTR)
            return -1;
        done += count > 0 ? (size_t)count : 0;
    }
    return 0;
}

const char *windows_get_temporary_directory(void)
{
    static const char *const variables[] = {"TMP", "TEMP", "TMPDIR"};
    for (size_t index = 0; index < COUNT_OF(variables); index++) {
        const char *directory = getenv(variables[index]);
        if (directory && *directory)
            return directory;
    }
    return P_tmpdir;
}

/* ---- Searches ---- */

static int compare_entries(const struct dirent **left, const struct dirent **right)
{
    return strcasecmp((*left)->d_name, (*right)->d_name);
}

windows_search *windows_start_search(const char *pattern)
{
    const char *name = windows_get_base_name(pattern);
    windows_name_buffer path;
    snprintf(path.text, sizeof path.text, "%.*s.", (int)(name - pattern), pattern);
    int directory = open(path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return nullptr;
    windows_search *search = memory_allocate(1, sizeof *search);
    search->directory = directory;
    search->count = scandirat(directory, ".", &search->entries, nullptr, compare_entries);

    /* "*.*" matches names without a dot too, and a bracket is no wildcard. */
    for (name = strcmp(name, "*.*") == 0 ? "*" : name; *name; name++) {
        buffer_fill(&search->pattern, '\\', *name == '[');
        VECTOR_PUSH(&search->pattern, *name);
    }
    VECTOR_PUSH(&search->pattern, '\0');
    return search;
}

const char *windows_find_next_file(windows_search *search, struct stat *status)
{
    while (search->next < search->count) {
        const char *name = search->entries[search->next++]->d_name;
        if (fnmatch(search->pattern.items, name, FNM_CASEFOLD) == 0 &&
            (fstatat(search->directory, name, status, 0) == 0 ||
             fstatat(search->directory, name, status, AT_SYMLINK_NOFOLLOW) == 0))
            return name;
    }
    errno = ENOENT;
    return nullptr;
}

void windows_end_search(windows_search *search)
{
    for (int index = 0; index < search->count; index++)
        free(search->entries[index]);
    free(search->entries);
    close(search->directory);
    VECTOR_FREE(&search->pattern);
    free(search);
}
