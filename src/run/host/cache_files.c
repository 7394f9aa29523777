#include "run/host/cache_files.h"

#include "base/output_file.h"
#include "base/vector.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_CACHE_SIZE = 64 << 20,
    MAX_ENTRY_SIZE = MAX_CACHE_SIZE / 2,
    NAME_SIZE = 16,
    MAX_NEW_DIRECTORY_COUNT = 2, /* .cache/lode */
};

bool cache_find_path(cache_path *location, uint64_t name)
{
    const char *base = secure_getenv("XDG_CACHE_HOME");
    bool is_given = base && base[0] == '/';
    if (!is_given)
        base = secure_getenv("HOME");
    if (!base || base[0] != '/')
        return false;
    int size = snprintf(location->path, sizeof location->path, "%s%s/lode/%0*" PRIx64, base,
                        is_given ? "" : "/.cache", NAME_SIZE, name);
    location->directory_size = (size_t)size - NAME_SIZE - 1;
    return size < PATH_MAX;
}

/* An entry determines where calls go, so one that another user could have written is ignored. */
static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

lode_string cache_read(const cache_path *location)
{
    lode_string entry = STRING("");
    int descriptor = open(location->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0)
        return entry;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && is_private(&status) &&
        status.st_size <= MAX_ENTRY_SIZE) {
        size_t size = (size_t)status.st_size;
        char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes != MAP_FAILED)
            entry = (lode_string){bytes, size};
    }
    close(descriptor);
    return entry;
}

/* Up to `depth` missing directories are made, but never in another user's, as under sudo. A shared
 * one such as /tmp will do as a parent. */
static bool make_directory(char *path, int depth)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return status.st_uid == geteuid() ||
               (depth < MAX_NEW_DIRECTORY_COUNT && status.st_mode & S_ISVTX);
    char *slash = strrchr(path, '/');
    if (depth == 0 || slash == path)
        return false;
    *slash = '\0';
    bool has_parent = make_directory(path, depth - 1);
    *slash = '/';
    return has_parent && mkdir(path, S_IRWXU) == 0;
}

static char *copy_directory(const cache_path *location, char directory[PATH_MAX])
{
    *(char *)mempcpy(directory, location->path, location->directory_size) = '\0';
    return directory;
}

/* Under a limit on the size of files, writing could end the process. */
static bool may_write(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= MAX_ENTRY_SIZE;
}

void cache_amend(const cache_path *location, size_t offset, lode_string bytes)
{
    int descriptor =
        may_write() ? open(location->path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW) : -1;
    if (descriptor < 0)
        return;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && is_private(&status) &&
        (size_t)status.st_size == offset + bytes.size)
        (void)!pwrite(descriptor, bytes.data, bytes.size, (off_t)offset);
    close(descriptor);
}

bool cache_prepare_directory(const cache_path *location)
{
    char directory[PATH_MAX];
    struct stat status;
    return may_write() &&
           make_directory(copy_directory(location, directory), MAX_NEW_DIRECTORY_COUNT) &&
           stat(directory, &status) == 0 && is_private(&status) && access(directory, W_OK) == 0;
}

typedef struct {
    char name[NAME_SIZE + 1];
    time_t used;
    size_t size;
} cache_file;

static int compare_use(const void *left, const void *right)
{
    time_t left_time = ((const cache_file *)left)->used;
    time_t right_time = ((const cache_file *)right)->used;
    return (left_time > right_time) - (left_time < right_time);
}

/* Removes the entries that were read longest ago, until the new one fits. */
static void evict_entries(const cache_path *location, size_t total)
{
    char path[PATH_MAX];
    DIR *directory = opendir(copy_directory(location, path));
    if (!directory)
        return;
    VECTOR(cache_file) files = {0};
    for (const struct dirent *item; (item = readdir(directory));) {
        struct stat status;
        if (strspn(item->d_name, "0123456789abcdef") != NAME_SIZE || item->d_name[NAME_SIZE] ||
            fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        VECTOR_PUSH(&files, (cache_file){.used = status.st_atime, .size = (size_t)status.st_size});
        memcpy(VECTOR_LAST(&files)->name, item->d_name, NAME_SIZE);
        total += (size_t)status.st_size;
    }
    if (total > MAX_CACHE_SIZE)
        qsort(files.items, files.count, sizeof *files.items, compare_use);
    for (size_t index = 0; index < files.count && total > MAX_CACHE_SIZE; index++) {
        unlinkat(dirfd(directory), files.items[index].name, 0);
        total -= files.items[index].size;
    }
    VECTOR_FREE(&files);
    closedir(directory);
}

bool cache_write(const cache_path *location, lode_string entry)
{
    if (entry.size > MAX_ENTRY_SIZE)
        return false;
    unlink(location->path); /* whatever it is, it is not written through */
    evict_entries(location, entry.size);
    return output_write_file(location->path, entry, S_IRUSR | S_IWUSR) == 0;
}
