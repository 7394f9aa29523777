/* -x, -R and -p: chooses the sections to dump, and reads them. Line tables take their turn among
 * them. */
#include "base/memory.h"
#include "inspect/elf/debug_link.h"
#include "inspect/elf/debug_sections.h"
#include "inspect/elf/relocations.h"
#include "inspect/readelf/internal.h"

enum {
    HAS_RELOCATIONS = 1 << 7, /* beside the bits of dump_kind */
};

static void print_dump(const readelf_file *file, uint32_t index, dump_kind kind, bool is_relocated)
{
    record_stream *out = file->out;
    elf_section section = view_get_section(&file->view, index);
    const char *name = view_get_section_name(&file->view, &section);
    if (!section.size || section.type == SHT_NOBITS) {
        stream_print(out, "Section '{section}%s' has no data to dump.\n", name);
        return;
    }
    lode_arena arena = {0};
    elf_bytes bytes = file->options->decompresses ? debug_decompress(&file->view, &section, &arena)
                                                  : view_get_contents(&file->view, &section);
    if (kind == DUMP_RELOCATED)
        bytes = debug_relocate(&file->view, index, bytes, NULL, &arena);
    stream_print(out, "\n%s dump of section '{section}%.*s':\n",
                 kind == DUMP_STRINGS ? "String" : "Hex", file->max_title_length, name);
    stream_json_number(out, "address", section.address);
    if (is_relocated && kind != DUMP_RELOCATED)
        stream_text(out, " NOTE: This section has relocations against it, but these have NOT been "
                         "applied to this dump.\n");
    if (kind == DUMP_STRINGS)
        readelf_print_strings(file, bytes);
    else
        readelf_print_hex_dump(out, bytes, section.address);
    arena_free(&arena);
}

static void mark_request(const readelf_file *file, const dump_request *request, uint8_t *marks)
{
    bool is_found = false;
    for (uint32_t index = 0; index < file->view.elf.section_count; index++) {
        if (request->name ? strcmp(readelf_get_section_name(file, index), request->name) == 0
                          : index == request->index) {
            marks[index] |= (uint8_t)request->kind;
            is_found = true;
        }
    }
    if (!is_found)
        input_report(file->out, file->view.input, request->name ? SEVERITY_WARNING : SEVERITY_ERROR,
                     "section '%s' is not dumped, because it does not exist",
                     request->name ? request->name : short_name_format("%lu", request->index).text);
}

/* For each section, the kinds of dump that are requested, and whether it has relocations. */
static uint8_t *mark_sections(const readelf_file *file)
{
    uint32_t count = file->view.elf.section_count;
    uint8_t *marks = memory_allocate((size_t)count + 1, 1);
    VECTOR_EACH (request, &file->options->dumps)
        mark_request(file, request, marks);
    for (uint32_t index = 1; index < count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (relocations_is_table_type(section.type) && section.size && section.info < count &&
            section.link < count)
            marks[section.info] |= HAS_RELOCATIONS;
    }
    return marks;
}

static void print_if_lines(const readelf_file *file, const elf_view *view, uint32_t index,
                           bool names_file)
{
    elf_section section = view_get_section(view, index);
    const char *name = view_get_section_name(view, &section);
    if (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0 ||
        strcmp(name, ".debug_line.dwo") == 0)
        readelf_print_lines(file, view, index, names_file);
}

void readelf_print_dumps(readelf_file *file)
{
    bool dumps_lines = file->options->parts & SHOW_LINES;
    debug_link link = {0};
    bool is_linked =
        dumps_lines && !file->options->ignores_debug_links && debug_link_open(&link, &file->view);
    uint8_t *marks = mark_sections(file);
    stream_open_list(file->out, "dumps");
    for (uint32_t index = 0; index < file->view.elf.section_count; index++) {
        for (unsigned kind = DUMP_HEX; kind <= DUMP_STRINGS; kind <<= 1) {
            if (!(marks[index] & kind))
                continue;
            stream_open_record(file->out, NULL);
            print_dump(file, index, kind, marks[index] & HAS_RELOCATIONS);
            stream_close_record(file->out);
        }
        if (dumps_lines)
            print_if_lines(file, &file->view, index, is_linked);
    }
    for (uint32_t index = 1; is_linked && index < link.view.elf.section_count; index++)
        print_if_lines(file, &link.view, index, true);
    stream_close_list(file->out);
    debug_link_close(&link);
    free(marks);
}
