#include "files.h"

#include "bytes.h"
#include "memory.h"

_Static_assert(sizeof(kernel_file) <= OBJECT_SIZE, "a file is an object");

static kernel_file *named_files;

/* What points to the file, or to NULL at the end of the list. */
static kernel_file **find_link(const char *name, size_t name_size)
{
    kernel_file **link = &named_files;
    while (*link && !text_equal((*link)->name, name, name_size))
        link = &(*link)->next;
    return link;
}

kernel_file *file_find(const char *name, size_t name_size)
{
    return *find_link(name, name_size);
}

bool file_create(const char *name, uint8_t *bytes, uint32_t size)
{
    size_t name_size = text_size(name, '\0');
    kernel_file **link = find_link(name, name_size);
    if (name_size == 0 || name_size > LODE_BOOT_NAME_LIMIT || *link)
        return false;
    kernel_file *file = object_allocate();
    if (!file)
        return false;
    file->owns_bytes = !bytes && size > 0;
    file->bytes = file->owns_bytes ? pages_allocate(size) : bytes;
    if (file->owns_bytes && !file->bytes) {
        object_free(file);
        return false;
    }
    file->size = size;
    memcpy(file->name, name, name_size);
    file_hold(file);
    *link = file;
    return true;
}

bool file_remove(const char *name)
{
    kernel_file **link = find_link(name, text_size(name, '\0'));
    kernel_file *file = *link;
    if (!file)
        return false;
    *link = file->next;
    file_release(file);
    return true;
}

void file_hold(kernel_file *file)
{
    file->reference_count++;
}

void file_release(kernel_file *file)
{
    if (--file->reference_count > 0)
        return;
    if (file->owns_bytes)
        pages_free(file->bytes, file->size);
    object_free(file);
}

static uint32_t size_within(const kernel_file *file, uint32_t offset, uint32_t size)
{
    uint32_t rest = offset < file->size ? file->size - offset : 0;
    return size < rest ? size : rest;
}

uint32_t file_read(const kernel_file *file, uint32_t offset, void *buffer, uint32_t size)
{
    size = size_within(file, offset, size);
    memcpy(buffer, file->bytes + offset, size);
    return size;
}

uint32_t file_write(kernel_file *file, uint32_t offset, const void *data, uint32_t size)
{
    size = file->executing_process_count ? 0 : size_within(file, offset, size);
    memcpy(file->bytes + offset, data, size);
    return size;
}
