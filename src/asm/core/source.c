#include "asm/core/source.h"

#include "asm/core/unicode_space.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int END_OF_FILE_MARK = 0x1a; /* Ctrl-Z, from DOS editors */

static const char *join_path(asm_sources *sources, const char *directory, const char *name)
{
    bool needs_slash = *directory && !string_ends_with(string_from(directory), STRING("/"));
    return arena_format(sources->arena, "%s%s%s", directory, needs_slash ? "/" : "", name).data;
}

static uint32_t record_source(asm_sources *sources, const asm_source *found)
{
    asm_source *source = arena_copy(sources->arena, found, sizeof *found);
    VECTOR_PUSH(&sources->opened, source);
    return (uint32_t)sources->opened.count;
}

static int open_source(asm_sources *sources, asm_source *source, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    *source = (asm_source){.path = path, .is_device = S_ISCHR(status.st_mode)};
    int error = source->is_device ? 0 : file_open(&source->file, path);
    if (error)
        VECTOR_PUSH(&sources->unread_paths, path);
    return error;
}

asm_source *sources_open(asm_sources *sources, const char *name, bool searches, int *error)
{
    uint32_t known = map_get(&sources->opened_by_name, string_from(name));
    if (known)
        return sources->opened.items[known - 1];

    lode_string kept_name = arena_string(sources->arena, string_from(name));
    asm_source found = {};
    *error = open_source(sources, &found, kept_name.data);
    for (size_t index = 0; *error && searches && index < sources->directories.count; index++) {
        int directory_error = open_source(
            sources, &found, join_path(sources, sources->directories.items[index], name));
        if (directory_error != ENOENT && directory_error != ENOTDIR)
            *error = directory_error;
    }
    if (*error)
        return nullptr;
    map_insert(&sources->opened_by_name, kept_name)->id = record_source(sources, &found);
    return *VECTOR_LAST(&sources->opened);
}

asm_source *sources_open_standard_input(asm_sources *sources, const char *name, int *error)
{
    uint32_t id = map_get(&sources->opened_by_name, string_from(name));
    if (!id) {
        asm_source source = {.path = name, .is_standard_input = true};
        *error = file_open_descriptor(&source.file, STDIN_FILENO);
        if (*error)
            return nullptr;
        id = map_insert(&sources->opened_by_name, string_from(name))->id =
            record_source(sources, &source);
    }
    return sources->opened.items[id - 1];
}

void sources_add_dependency(asm_sources *sources, const char *path)
{
    if (map_get(&sources->dependency_names, string_from(path)))
        return;
    lode_string kept = arena_string(sources->arena, string_from(path));
    map_insert(&sources->dependency_names, kept)->id = 1;
    VECTOR_PUSH(&sources->dependencies, kept.data);
    if (!map_get(&sources->opened_by_name, kept))
        VECTOR_PUSH(&sources->unread_paths, kept.data);
}

void sources_free(asm_sources *sources)
{
    VECTOR_EACH (source, &sources->opened)
        file_close(&(*source)->file);
    VECTOR_FREE(&sources->opened);
    VECTOR_FREE(&sources->directories);
    VECTOR_FREE(&sources->unread_paths);
    VECTOR_FREE(&sources->dependencies);
    map_free(&sources->opened_by_name);
    map_free(&sources->dependency_names);
}

static const char *detect_binary_format(lode_string bytes)
{
    if (string_starts_with(bytes, STRING("\177ELF")))
        return "an ELF file, not assembly source";
    size_t start_size = bytes.size < 64 ? bytes.size : 64;
    return memmem(bytes.data, start_size, "\0\0", 2) ? "a binary file, not assembly source"
                                                     : nullptr;
}

decoded_text source_decode(lode_string bytes)
{
    decoded_text decoded = text_file_decode(bytes);
    if (!decoded.error)
        decoded.error = detect_binary_format(decoded.text);
    return decoded;
}

static bool is_clean(lode_string bytes)
{
    return string_ends_with(bytes, STRING("\n")) && !memchr(bytes.data, '\r', bytes.size) &&
           !memchr(bytes.data, '\0', bytes.size) &&
           !memchr(bytes.data, END_OF_FILE_MARK, bytes.size);
}

static lode_string clean_copy(lode_arena *arena, lode_string bytes)
{
    char *copy = arena_allocate(arena, bytes.size + 1);
    size_t size = 0;
    for (size_t index = 0; index < bytes.size; index++) {
        char byte = bytes.data[index];
        if (byte == '\r' && index + 1 < bytes.size && bytes.data[index + 1] == '\n')
            continue;
        copy[size++] = (char)(byte == '\r' || !byte || byte == END_OF_FILE_MARK ? '\n' : byte);
    }
    if (size && copy[size - 1] != '\n')
        copy[size++] = '\n';
    return (lode_string){copy, size};
}

const char *source_get_text(asm_sources *sources, asm_source *source, lode_string *text)
{
    if (!source->text.data) {
        int error = source->is_device ? file_open(&source->file, source->path) : 0;
        if (error)
            return error == EFBIG ? "a device that does not end" : "a device that cannot be read";
        decoded_text decoded = source_decode(source->file.contents);
        if (decoded.error)
            return decoded.error;
        lode_string bytes = decoded.text;
        bytes = is_clean(bytes) ? bytes : clean_copy(sources->arena, bytes);
        source->text = unicode_space_normalize(sources->arena, bytes);
    }
    *text = source->text;
    return nullptr;
}
