/* Maps or reads the input files, in parallel. */
#include "link/input/inputs.h"
#include "link/passes.h"

#include <sys/stat.h>

enum {
    FILES_PER_TASK = 16,
    USUAL_FILE_SIZE = 32 << 10,
    MAX_MAPPED_FILE_COUNT =
        30000, /* twice this is below the mappings that Linux allows a process */
};

typedef struct {
    const link_input *inputs;
    opened_file *files;
} file_opener;

static int open_by_index(lode_file *file, const char *path, size_t number)
{
    return number < MAX_MAPPED_FILE_COUNT ? file_open(file, path) : file_read(file, path);
}

found_file keep_file(linker *link, const char *path, const lode_file *file)
{
    found_file found = {arena_string(&link->arena, string_from(path)).data, file->contents};
    VECTOR_PUSH(&link->files, *file);
    VECTOR_PUSH(&link->file_paths, found.path);
    return found;
}

int open_file(linker *link, const char *path, found_file *found)
{
    lode_file file;
    int error = open_by_index(&file, path, link->files.count);
    if (!error)
        *found = keep_file(link, path, &file);
    return error;
}

/* One thread will look at each file's header and section table, and is spared the page faults. */
static void prefault_file_ends(lode_string contents)
{
    const volatile char *bytes = contents.data;
    (void)bytes[0];
    (void)bytes[contents.size - 1];
}

static void open_range(void *context, parallel_range range)
{
    const file_opener *opener = context;
    for (size_t index = range.start; index < range.end; index++) {
        if (opener->inputs[index].kind != LINK_INPUT_PATH)
            continue;
        opened_file *opened = &opener->files[index];
        opened->error = open_by_index(&opened->file, opener->inputs[index].name, index);
        if (opened->file.is_mapped)
            prefault_file_ends(opened->file.contents);
    }
}

const opened_file *open_named_files(linker *link)
{
    size_t count = link->options->inputs.count;
    file_opener opener = {link->options->inputs.items,
                          ARENA_ARRAY(&link->arena, opened_file, count)};
    workers_engage(link, count * USUAL_FILE_SIZE);
    parallel_for_ranges(link->pool, count, FILES_PER_TASK, open_range, &opener);
    return opener.files;
}

const char *get_thin_member_path(linker *link, const char *archive_path, lode_string member_name)
{
    lode_string directory = get_thin_member_directory(archive_path, member_name);
    return arena_format(&link->arena, "%.*s%.*s", STRING_ARGS(directory), STRING_ARGS(member_name))
        .data;
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

static bool contains_file(const lode_file *files, size_t count, const struct stat *file)
{
    for (size_t index = 0; index < count; index++) {
        if (files[index].device == file->st_dev && files[index].inode == file->st_ino)
            return true;
    }
    return false;
}

static int compare_member_offset(const void *offset, const void *member)
{
    return compare_numbers(*(const uint64_t *)offset, ((const link_member *)member)->offset);
}

/* `members` lists those that are in the index, by ascending offset. */
static bool is_member_open(const linker *link, const link_archive *archive, uint64_t offset)
{
    const link_member *member =
        bsearch(&offset, link->members.items + archive->first_member, archive->member_count,
                sizeof *member, compare_member_offset);
    return member && member->object;
}

/* Open members are in `files`, and need no system call. */
static bool has_thin_member(linker *link, const link_archive *archive, const struct stat *file)
{
    archive_member member;
    for (uint64_t offset = archive->file.first_member;
         archive->file.is_thin && archive_get_member(&archive->file, offset, &member) == ARCHIVE_OK;
         offset = member.next) {
        if (!is_member_open(link, archive, offset) &&
            is_same_file(get_thin_member_path(link, archive->path, member.name), file))
            return true;
    }
    return false;
}

bool check_is_no_input(linker *link, const char *path)
{
    struct stat output;
    if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return true;
    const response_files *responses = &link->options->response_files;
    if (contains_file(link->files.items, link->files.count, &output) ||
        contains_file(responses->items, responses->count, &output)) {
        report_error(link->report, FILE_LOCATION(path), "the output would replace an input");
        return false;
    }
    if (link->options->plugin && is_same_file(link->options->plugin, &output)) {
        report_error(link->report, FILE_LOCATION(path), "the output would replace the plug-in");
        return false;
    }
    VECTOR_EACH (archive, &link->archives) {
        if (has_thin_member(link, *archive, &output)) {
            report_error(link->report, FILE_LOCATION(path),
                         "the output would replace a member of the thin archive %s",
                         (*archive)->path);
            return false;
        }
    }
    return true;
}
