#include "fuzz.h"

#include "base/input_file.h"
#include "base/memory.h"

#include <errno.h>
#include <sys/stat.h>

static lode_string current;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int open_input(lode_file *file, const char *path) __asm__("__wrap_file_open");
int describe_input(const char *path, struct stat *status) __asm__("__wrap_stat");
int describe_real_file(const char *path, struct stat *status) __asm__("__real_stat");

void fuzz_set_input(lode_string input)
{
    current = input;
}

int open_input(lode_file *file, const char *path)
{
    *file = (lode_file){0};
    if (strcmp(path, FUZZ_PATH) != 0)
        return ENOENT;
    char *copy = memcpy(memory_allocate(current.size, 1), current.data, current.size);
    file->contents = (lode_string){copy, current.size};
    return 0;
}

int describe_input(const char *path, struct stat *status)
{
    if (strcmp(path, FUZZ_PATH) != 0)
        return describe_real_file(path, status);
    *status = (struct stat){.st_mode = S_IFREG, .st_size = (off_t)current.size};
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    current = (lode_string){(const char *)data, size};
    if (size)
        fuzz(current);
    return 0;
}
