/* The file system: one directory of files that live in memory and keep their size. */
#pragma once

#include "lode/boot.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct kernel_file {
    struct kernel_file *next;
    uint8_t *bytes;
    uint32_t size;
    uint32_t
        reference_count; /* its name, each open file description, and each process that runs it */
    uint32_t executing_process_count;
    bool owns_bytes; /* not those in the boot archive */
    char name[LODE_BOOT_NAME_LIMIT + 1];
} kernel_file;

/* With NULL for the bytes, the file gets zeros. False if the name is taken, empty or too long, or
 * if memory runs out. */
bool file_create(const char *name, uint8_t *bytes, uint32_t size);
bool file_remove(const char *name);
kernel_file *file_find(const char *name, size_t name_size);

void file_hold(kernel_file *file);
void file_release(kernel_file *file);

/* Both return how many bytes there were before the end of the file. */
uint32_t file_read(const kernel_file *file, uint32_t offset, void *buffer, uint32_t size);
uint32_t file_write(kernel_file *file, uint32_t offset, const void *data, uint32_t size);
