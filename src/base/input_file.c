#include "base/input_file.h"

#include "base/asan.h"
#include "base/bits.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_READ_FILE_SIZE = 8 << 10,
    READ_SIZE = 64 << 10,
    PAGE_BYTES = 4096,
};

/* False, with errno set, if the stream has outgrown the limit or the memory. */
static bool grow_stream(char **data, size_t *capacity)
{
    errno = EFBIG;
    if (*capacity > FILE_MAX_STREAM_SIZE)
        return false;
    *capacity = (size_t)min_u64(*capacity ? 2 * *capacity : READ_SIZE, FILE_MAX_STREAM_SIZE + 1);
    char *grown = realloc(*data, *capacity);
    *data = grown ? grown : *data;
    return grown;
}

/* A size of 0 stands for a stream, which is read to its end. A file is read from its start. */
static int read_contents(lode_file *file, int descriptor, size_t size)
{
    bool is_stream = size == 0;
    char *data = is_stream ? NULL : memory_resize(NULL, size, 1);
    size_t capacity = size;
    size_t done = 0;
    for (ssize_t count = 1; count > 0 && (is_stream || done < size); done += (size_t)count) {
        if (!is_stream)
            count = pread(descriptor, data + done, capacity - done, (off_t)done);
        else if (done < capacity || grow_stream(&data, &capacity))
            count = read(descriptor, data + done, capacity - done);
        else
            count = -1;
        if (count < 0) {
            int error = errno;
            free(data);
            return error;
        }
    }
    file->contents = (lode_string){data, done};
    return 0;
}

static int load_contents(lode_file *file, int descriptor, bool may_map)
{
    *file = (lode_file){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return errno;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    if (!S_ISREG(status.st_mode))
        return read_contents(file, descriptor, 0);

    /* Reading a small file is cheaper than mapping it. Those in /proc claim to be empty. */
    if (status.st_size <= MAX_READ_FILE_SIZE || !may_map)
        return read_contents(file, descriptor, (size_t)status.st_size);

    const char *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return errno;
    file->contents = (lode_string){data, (size_t)status.st_size};
    file->is_mapped = true;
    POISON(data + status.st_size, -file->contents.size % PAGE_BYTES);
    return 0;
}

static int open_path(lode_file *file, const char *path, bool may_map)
{
    *file = (lode_file){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = load_contents(file, descriptor, may_map);
    close(descriptor);
    return error;
}

int file_open(lode_file *file, const char *path)
{
    return open_path(file, path, true);
}

int file_read(lode_file *file, const char *path)
{
    return open_path(file, path, false);
}

int file_open_descriptor(lode_file *file, int descriptor)
{
    return load_contents(file, descriptor, true);
}

void file_close(lode_file *file)
{
    if (file->is_mapped) {
        UNPOISON(file->contents.data, align_up(file->contents.size, PAGE_BYTES));
        munmap((void *)file->contents.data, file->contents.size);
    } else {
        free((void *)file->contents.data);
    }
    *file = (lode_file){0};
}

bool file_is_at(const lode_file *file, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

int file_beside_program(char path[PATH_MAX], const char *name)
{
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX);
    if (size < 0 && !realpath((const char *)getauxval(AT_EXECFN), path)) /* no /proc */
        return errno;
    char *own_name = (char *)memrchr(path, '/', size < 0 ? strlen(path) : (size_t)size) + 1;
    if (strlen(name) >= (size_t)(path + PATH_MAX - own_name))
        return ENAMETOOLONG;
    stpcpy(own_name, name);
    return 0;
}
