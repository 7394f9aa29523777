/* Finds libraries and scripts. */
#include "link/input/inputs.h"
#include "link/target/target.h"

#include <limits.h>

const link_target *get_object_target(lode_string contents)
{
    archive_file archive;
    archive_member member;
    if (archive_open(&archive, contents) == ARCHIVE_OK &&
        archive_get_member(&archive, archive.first_member, &member) == ARCHIVE_OK)
        contents = member.contents;
    const uint8_t *bytes = (const uint8_t *)contents.data;
    elf_format format;
    if (contents.size < sizeof(Elf64_Ehdr) || !elf_has_magic(bytes) ||
        !elf_decode_format(bytes, &format))
        return NULL;
    elf_header header;
    elf_decode_header(format, bytes, &header);
    return find_target_by_header(&header);
}

/* A library that is a script, such as libc.so, names its format. */
static bool is_for_another_machine(const linker *link, lode_string contents)
{
    archive_file archive;
    if (archive_open(&archive, contents) == ARCHIVE_OK && archive.index.offset_size &&
        archive.index.count == 0)
        return false; /* it defines nothing, like picolibc's libm.a, which is the same for all
                         targets */
    const link_target *target = get_object_target(contents);
    if (!target && !archive_has_magic(contents))
        target = find_target_in_script(contents);
    return target && target != link->target;
}

static size_t measure_sysroot_prefix(const char *path)
{
    return path[0] == '$' && strncmp(path, "$SYSROOT", strlen("$SYSROOT")) == 0 ? strlen("$SYSROOT")
                                                                                : path[0] == '=';
}

const char *expand_sysroot(linker *link, const char *path)
{
    size_t size = measure_sysroot_prefix(path);
    const char *root = link->options->sysroot;
    return size && root ? arena_join(&link->arena, string_from(root), string_from(path + size)).data
                        : path + size;
}

bool link_remap_input(const link_options *options, link_input *input)
{
    if (input->kind != LINK_INPUT_PATH && input->kind != LINK_INPUT_LIBRARY &&
        input->kind != LINK_INPUT_SYMBOLS)
        return true;
    VECTOR_EACH (remapping, &options->remappings) {
        if (wildcard_matches(remapping->pattern, string_from(input->name))) {
            input->name = remapping->replacement;
            return strcmp(input->name, "/dev/null") != 0 && strcmp(input->name, "NUL") != 0;
        }
    }
    return true;
}

static bool try_directory(linker *link, const char *directory, const char *const *names,
                          found_file *found)
{
    directory = expand_sysroot(link, directory);
    for (; *names; names++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", directory, *names) < (int)sizeof path &&
            open_file(link, path, found) == 0 &&
            !(link->target && is_for_another_machine(link, found->contents)))
            return true;
    }
    return false;
}

static bool try_all_directories(linker *link, const char *const *names, found_file *found)
{
    const link_names *lists[] = {&link->options->library_directories,
                                 &link->options->default_directories,
                                 &link->script->library_directories};
    for (size_t index = 0; index < COUNT_OF(lists) - link->options->skips_default_directories;
         index++) {
        VECTOR_EACH (directory, lists[index]) {
            if (try_directory(link, *directory, names, found))
                return true;
        }
    }
    if (link->options->skips_default_directories)
        return false;
    const link_target *target = get_default_emulation(link->target)->target;
    for (const char *const *directory = target->library_directories; *directory; directory++) {
        if (try_directory(link, *directory, names, found))
            return true;
    }
    return false;
}

bool find_in_directories(linker *link, const char *name, found_file *found)
{
    return try_all_directories(link, (const char *const[]){name, NULL}, found);
}

bool find_library(linker *link, const char *name, bool is_static, found_file *found)
{
    if (name[0] == ':')
        return find_in_directories(link, name + 1, found);
    const char *names[] = {arena_format(&link->arena, "lib%s.so", name).data,
                           arena_format(&link->arena, "lib%s.a", name).data, NULL};
    return try_all_directories(link, is_static ? names + 1 : names, found);
}

bool find_script(linker *link, const char *name, script_source *source)
{
    found_file found;
    if (open_file(link, expand_sysroot(link, name), &found) != 0 &&
        !find_in_directories(link, name, &found))
        return false;
    *source = (script_source){found.path, found.contents};
    return true;
}
