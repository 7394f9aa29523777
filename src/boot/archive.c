#include "boot/archive.h"

#include "base/input_file.h"
#include "lode/boot.h"

/* For the firmware, the kernel and a small process. */
enum {
    RESERVED_MEMORY = 2 << 20
};

static lode_boot_archive *make_header(const lode_buffer *archive)
{
    return (lode_boot_archive *)archive->items;
}

static bool check_name(const boot_options *options, const boot_file *file, lode_report *report)
{
    size_t size = strlen(file->name);
    if (size == 0 || size > LODE_BOOT_NAME_LIMIT) {
        report_error(report, FILE_LOCATION(file->path),
                     "the kernel takes names of 1 to %d bytes, and '%s' has %zu",
                     LODE_BOOT_NAME_LIMIT, file->name, size);
        report_note(report, NULL, "give it another with --put %s:NAME", file->path);
        return false;
    }
    for (const boot_file *earlier = options->files.items; earlier < file; earlier++) {
        if (strcmp(earlier->name, file->name) == 0) {
            report_error(report, FILE_LOCATION(file->path), "'%s' already has the name '%s'",
                         earlier->path, file->name);
            return false;
        }
    }
    return true;
}

static bool add_file(const boot_options *options, size_t index, lode_buffer *archive,
                     lode_report *report)
{
    const boot_file *file = &options->files.items[index];
    lode_file input;
    int error = file_open(&input, file->path);
    if (error) {
        report_error(report, FILE_LOCATION(file->path), "cannot open: %s", strerror(error));
        return false;
    }
    size_t needed = archive->count + input.contents.size + RESERVED_MEMORY;
    bool fits = needed <= (size_t)options->memory_size << 20;
    if (fits) {
        lode_boot_file *entry = &make_header(archive)->files[index];
        memcpy(entry->name, file->name, strlen(file->name) + 1);
        entry->offset = (uint32_t)archive->count;
        entry->size = (uint32_t)input.contents.size;
        buffer_append_string(archive, input.contents);
    } else {
        report_error(report, FILE_LOCATION(file->path), "does not fit in the machine's %u MB",
                     options->memory_size);
        report_note(report, NULL, "it needs --memory %zu or more", (needed >> 20) + 1);
    }
    file_close(&input);
    return fits;
}

bool boot_make_archive(const boot_options *options, lode_buffer *archive, lode_report *report)
{
    size_t file_count = options->files.count;
    buffer_fill(archive, 0, sizeof(lode_boot_archive) + file_count * sizeof(lode_boot_file));
    make_header(archive)->file_count = (uint32_t)file_count;
    make_header(archive)->argument_count = (uint32_t)options->arguments.count;
    make_header(archive)->arguments_offset = (uint32_t)archive->count;
    VECTOR_EACH (argument, &options->arguments)
        buffer_append(archive, *argument, strlen(*argument) + 1);

    bool succeeded = true;
    for (size_t index = 0; index < file_count; index++) {
        succeeded &= check_name(options, &options->files.items[index], report) &&
                     add_file(options, index, archive, report);
    }
    return succeeded;
}
