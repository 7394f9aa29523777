#include "inspect/elf/debug_link.h"

#include "inspect/elf/notes.h"

#include <libgen.h>
#include <zlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

static bool open_by_build_id(debug_link *link, const elf_view *program)
{
    uint32_t index = view_find_name(program, ".note.gnu.build-id");
    if (!index)
        return false;
    elf_section section = view_get_section(program, index);
    note_reader reader = {program->format, view_get_contents(program, &section), section.alignment};
    elf_note note;
    if (!notes_next(&reader, &note) || note.type != NT_GNU_BUILD_ID)
        return false;
    buffer_format(&link->path, DEBUG_ROOT "/.build-id/");
    for (size_t byte_index = 0; byte_index < note.description.size; byte_index++)
        buffer_format(&link->path, byte_index ? "%02x" : "%02x/",
                      note.description.data[byte_index]);
    buffer_format(&link->path, ".debug");
    return file_open(&link->file, link->path.items) == 0;
}

static bool open_in(debug_link *link, const char *root, const char *directory, const char *inner,
                    const char *name, uint32_t checksum)
{
    link->path.count = 0;
    buffer_format(&link->path, "%s%s%s%s", root, directory, inner, name);
    if (file_open(&link->file, link->path.items) != 0)
        return false;
    lode_string bytes = link->file.contents;
    if (crc32_z(0, (const uint8_t *)bytes.data, bytes.size) == checksum)
        return true;
    file_close(&link->file);
    return false;
}

/* The section has a file's name, padded to 4 bytes, and its checksum. */
static bool open_by_name(debug_link *link, const elf_view *program)
{
    uint32_t index = view_find_name(program, ".gnu_debuglink");
    char path[PATH_MAX];
    if (!index || !realpath(program->input->path, path))
        return false;
    elf_section section = view_get_section(program, index);
    elf_bytes bytes = view_get_contents(program, &section);
    const char *name = (const char *)bytes.data;
    size_t size = align_up(strnlen(name, bytes.size) + 1, 4);
    if (size + 4 > bytes.size || strchr(name, '/'))
        return false;
    uint32_t checksum = elf_read32(&(elf_cursor){bytes.data + size, program->format});
    const char *directory = dirname(path);
    return open_in(link, "", "", "", name, checksum) ||
           open_in(link, "", directory, "/", name, checksum) ||
           open_in(link, "", directory, "/.debug/", name, checksum) ||
           open_in(link, DEBUG_ROOT, directory, "/", name, checksum);
}

bool debug_link_open(debug_link *link, const elf_view *program)
{
    *link = (debug_link){0};
    if (!open_by_build_id(link, program) && !open_by_name(link, program))
        return false;
    link->input = (inspect_input){.path = link->path.items, .contents = link->file.contents};
    return !file_is_at(&link->file, program->input->path) &&
           view_open(&link->view, program->out, &link->input);
}

void debug_link_close(debug_link *link)
{
    file_close(&link->file);
    VECTOR_FREE(&link->path);
}
