#include "base/output_file.h"

#include "base/compiler.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <linux/xattr.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    COPY_SIZE = 256 << 10,
    EXECUTE_BITS = S_IXUSR | S_IXGRP | S_IXOTH,
};

/* ---- Opening ---- */

static char *copy_path(const char *path)
{
    char *copy = strdup(path);
    if (!copy)
        out_of_memory();
    return copy;
}

static int open_in_memory(void)
{
    return memfd_create("output", MFD_CLOEXEC);
}

/* Whether an errno value means that a name cannot be replaced, although its file may be writable:
 * the directory is read-only or sticky, or the file is a mount point. */
static bool is_name_protected(int error)
{
    return error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
}

/* A nameless file disappears by itself if the process is killed. */
static int open_new_file(lode_output *output)
{
    char *directory = copy_path(output->path);
    int descriptor = open(dirname(directory), O_TMPFILE | O_RDWR | O_CLOEXEC, output->mode);
    free(directory);
    if (descriptor >= 0 || !(errno == EOPNOTSUPP || (output->replaces && is_name_protected(errno))))
        return descriptor;
    output->route = OUTPUT_COPIED_TO_FILE;
    return open_in_memory();
}

/* For a path such as /proc/self/fd/1, returns that descriptor if opening its regular file again
 * could overwrite what others write through it, and otherwise -1. */
static int find_own_descriptor(const char *path)
{
    const char *slash = strrchr(path, '/');
    int descriptor = (int)strtol(slash ? slash + 1 : path, nullptr, 10);
    struct stat named;
    struct stat opened;
    bool is_same = stat(path, &named) == 0 && S_ISREG(named.st_mode) &&
                   fstat(descriptor, &opened) == 0 && named.st_dev == opened.st_dev &&
                   named.st_ino == opened.st_ino;
    int flags = is_same ? fcntl(descriptor, F_GETFL) : O_RDONLY;
    if ((flags & O_ACCMODE) == O_RDONLY)
        return -1;
    bool is_shared =
        descriptor <= STDERR_FILENO || flags & O_APPEND || lseek(descriptor, 0, SEEK_CUR) > 0;
    return is_shared ? descriptor : -1;
}

static int open_in_place(lode_output *output, const char *path)
{
    int own_descriptor = find_own_descriptor(output->path);
    int descriptor = own_descriptor >= 0
                         ? fcntl(own_descriptor, F_DUPFD_CLOEXEC, 0)
                         : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, output->mode);
    if (descriptor < 0 || (own_descriptor < 0 && lseek(descriptor, 0, SEEK_CUR) >= 0))
        return descriptor;
    output->route = OUTPUT_COPIED_TO_STREAM;
    output->stream = descriptor;
    return open_in_memory();
}

/* A link in /proc, where /dev/stdout leads, stands for an open file and not for a name. */
static bool is_plain_link(const struct stat *status)
{
    struct stat proc;
    return S_ISLNK(status->st_mode) &&
           (lstat("/proc/self", &proc) != 0 || proc.st_dev != status->st_dev);
}

static void follow_link(lode_output *output)
{
    char target[PATH_MAX] = {0};
    if (readlink(output->path, target, sizeof target - 1) < 0)
        return;
    char *path;
    if (asprintf(&path, "%s/%s", target[0] == '/' ? "" : dirname(output->path), target) < 0)
        out_of_memory();
    free(output->path);
    output->path = path;
}

/* Symbolic links stay, and the file at their end is replaced, or created. */
static void find_destination(lode_output *output)
{
    struct stat status;
    for (int depth = 0; lstat(output->path, &status) == 0; depth++) {
        if (depth == MAXSYMLINKS || !is_plain_link(&status)) {
            output->replaces = S_ISREG(status.st_mode);
            output->route = output->replaces ? OUTPUT_NAMELESS : OUTPUT_IN_PLACE;
            return;
        }
        follow_link(output);
    }
}

int output_open(lode_output *output, const char *path, mode_t mode)
{
    *output = (lode_output){.path = copy_path(path), .mode = mode};
    find_destination(output);
    output->descriptor =
        output->route == OUTPUT_IN_PLACE ? open_in_place(output, path) : open_new_file(output);
    if (output->descriptor >= 0)
        return 0;
    int error = errno;
    output_abandon(output);
    return error;
}

int output_append(lode_output *output, lode_string bytes)
{
    while (bytes.size > 0) {
        ssize_t written = write(output->descriptor, bytes.data, bytes.size);
        if (written < 0)
            return errno;
        bytes = string_skip(bytes, (size_t)written);
    }
    return 0;
}

/* ---- Committing ---- */

static int copy_to(const lode_output *output, int descriptor)
{
    char *block = memory_resize(NULL, COPY_SIZE, 1);
    int error = 0;
    ssize_t size = 1;
    for (off_t offset = 0; size > 0 && !error; offset += size) {
        size = pread(output->descriptor, block, COPY_SIZE, offset);
        error = size < 0 ? errno
                         : output_append(&(lode_output){.descriptor = descriptor},
                                         (lode_string){block, (size_t)size});
    }
    free(block);
    return error;
}

/* A file that is not being appended to ends with the output. */
static int copy_to_stream(const lode_output *output)
{
    int error = copy_to(output, output->stream);
    off_t end = lseek(output->stream, 0, SEEK_CUR);
    if (!error && end >= 0 && !(fcntl(output->stream, F_GETFL) & O_APPEND) &&
        ftruncate(output->stream, end) != 0)
        return errno;
    return error;
}

/* An executable also gets those `execute_bits` whose class has read permission. */
static mode_t get_replacement_mode(mode_t old_mode, mode_t execute_bits)
{
    return (old_mode & ACCESSPERMS) | (execute_bits & old_mode >> 2 & EXECUTE_BITS);
}

/* With an access control list, the group's mode bits are only its mask. So the mode alone would
 * widen the access, and so would a list that the new file has from its directory. Returns whether
 * the list, and with it the mode, was set. */
static bool copy_access_list(const char *path, int descriptor)
{
    ssize_t size = getxattr(path, XATTR_NAME_POSIX_ACL_ACCESS, nullptr, 0);
    if (size <= 0) {
        if (fgetxattr(descriptor, XATTR_NAME_POSIX_ACL_ACCESS, nullptr, 0) > 0)
            fremovexattr(descriptor, XATTR_NAME_POSIX_ACL_ACCESS);
        return false;
    }
    char *list = memory_resize(nullptr, (size_t)size, 1);
    size = getxattr(path, XATTR_NAME_POSIX_ACL_ACCESS, list, (size_t)size);
    if (size > 0)
        fsetxattr(descriptor, XATTR_NAME_POSIX_ACL_ACCESS, list, (size_t)size, 0);
    free(list);
    return true;
}

/* Gives the new file the permissions of the file that it replaces and, where Linux allows, its
 * owner and group. Another group gets no more access than it has to any new file. */
static void inherit_access(const lode_output *output, int descriptor)
{
    struct stat old_status;
    struct stat status;
    bool is_private = !(output->mode & S_IRWXO);
    if (is_private || stat(output->path, &old_status) != 0 || fstat(descriptor, &status) != 0)
        return;
    mode_t mode = get_replacement_mode(old_status.st_mode, status.st_mode);
    if (old_status.st_gid != status.st_gid && fchown(descriptor, (uid_t)-1, old_status.st_gid) != 0)
        mode &= status.st_mode | (mode_t)~S_IRWXG;
    if (copy_access_list(output->path, descriptor) || mode != (status.st_mode & ACCESSPERMS))
        fchmod(descriptor, mode);
    if (old_status.st_uid != status.st_uid)
        (void)!fchown(descriptor, old_status.st_uid, (gid_t)-1);
}

/* Before Linux 6.10, the first call needs a capability. The second needs /proc. */
static bool link_nameless_file(int descriptor, const char *path)
{
    if (linkat(descriptor, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0)
        return true;
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", descriptor);
    return errno == ENOENT && linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Leaves no file behind if it fails. */
static int create_temporary_file(const lode_output *output, const char *path)
{
    if (output->route == OUTPUT_NAMELESS) {
        inherit_access(output, output->descriptor);
        if (link_nameless_file(output->descriptor, path))
            return 0;
    }
    int descriptor = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, output->mode);
    if (descriptor < 0)
        return errno;
    inherit_access(output, descriptor);
    int error = copy_to(output, descriptor);
    if (close(descriptor) != 0 && !error)
        error = errno;
    if (error)
        unlink(path);
    return error;
}

/* ext4 starts to write a file to disk when it is renamed over another, which takes ten times as
 * long as exchanging the two and deleting the old one. */
static int rename_over(const char *temporary_path, const char *path)
{
    int error = 0;
    if (renameat2(AT_FDCWD, temporary_path, AT_FDCWD, path, RENAME_EXCHANGE) != 0) {
        if (rename(temporary_path, path) == 0)
            return 0;
        error = errno;
    }
    unlink(temporary_path);
    return error;
}

static int replace_file(const lode_output *output)
{
    uint64_t random = 0;
    (void)!getrandom(&random, sizeof random, GRND_INSECURE);
    const char *slash = strrchr(output->path, '/');
    char *temporary_path;
    if (asprintf(&temporary_path, "%.*s.lode-%016" PRIx64,
                 slash ? (int)(slash + 1 - output->path) : 0, output->path, random) < 0)
        out_of_memory();
    int error = create_temporary_file(output, temporary_path);
    if (!error)
        error = rename_over(temporary_path, output->path);
    free(temporary_path);
    return error;
}

/* The space is reserved first, so that a full disk leaves the old contents. */
static int overwrite_contents(const lode_output *output, int descriptor)
{
    struct stat source;
    struct stat destination;
    if (fstat(output->descriptor, &source) != 0 || fstat(descriptor, &destination) != 0 ||
        (source.st_size > 0 && fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, source.st_size) != 0 &&
         errno != EOPNOTSUPP))
        return errno;
    int error = copy_to(output, descriptor);
    if (!error && ftruncate(descriptor, source.st_size) != 0)
        error = errno;
    if (output->mode & EXECUTE_BITS) /* only its owner can do this */
        fchmod(descriptor, get_replacement_mode(destination.st_mode, EXECUTE_BITS));
    return error;
}

static int overwrite_file(const lode_output *output)
{
    int descriptor = open(output->path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = overwrite_contents(output, descriptor);
    return close(descriptor) != 0 && !error ? errno : error;
}

/* Signals are blocked while there is a temporary file, or a partly overwritten one. */
static int commit_file(const lode_output *output)
{
    if (output->route == OUTPUT_NAMELESS && !output->replaces &&
        link_nameless_file(output->descriptor, output->path))
        return 0;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = replace_file(output);
    if (output->replaces && is_name_protected(error))
        error = overwrite_file(output);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int output_commit(lode_output *output)
{
    int error = 0;
    if (output->route == OUTPUT_COPIED_TO_STREAM)
        error = copy_to_stream(output);
    else if (output->route != OUTPUT_IN_PLACE)
        error = commit_file(output);
    output_abandon(output);
    return error;
}

void output_abandon(lode_output *output)
{
    close(output->descriptor);
    if (output->route == OUTPUT_COPIED_TO_STREAM)
        close(output->stream);
    free(output->path);
}

int output_finish(lode_output *output, int error)
{
    if (!error)
        return output_commit(output);
    output_abandon(output);
    return error;
}

int output_write_file(const char *path, lode_string bytes, mode_t mode)
{
    lode_output output;
    int error = output_open(&output, path, mode);
    return error ? error : output_finish(&output, output_append(&output, bytes));
}

/* Neither may exist yet, so it is their directories that are compared. */
bool output_paths_collide(const char *first_path, const char *second_path)
{
    lode_output outputs[] = {{.path = copy_path(first_path)}, {.path = copy_path(second_path)}};
    struct stat directories[COUNT_OF(outputs)];
    char *names[COUNT_OF(outputs)];
    bool are_files = true;
    for (size_t index = 0; index < COUNT_OF(outputs); index++) {
        lode_output *output = &outputs[index];
        find_destination(output);
        const char *slash = strrchr(output->path, '/');
        names[index] = copy_path(slash ? slash + 1 : output->path);
        are_files &= output->route != OUTPUT_IN_PLACE;
        are_files &= stat(dirname(output->path), &directories[index]) == 0;
        free(output->path);
    }
    bool collide = are_files && directories[0].st_dev == directories[1].st_dev &&
                   directories[0].st_ino == directories[1].st_ino &&
                   strcmp(names[0], names[1]) == 0;
    free(names[0]);
    free(names[1]);
    return collide;
}
