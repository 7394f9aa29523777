/* Shows the parts of one input in objdump's order. */
#include "inspect/objdump/internal.h"
#include "inspect/readelf/readelf.h"

static void print_title(dump_object *object)
{
    stream_char(object->out, '\n');
    stream_string(object->out, NULL, input_name(object->input));
    stream_print(object->out, ":     file format {format}%s\n", object->format_name);
}

static void print_headers(dump_object *object)
{
    print_title(object);
    if (object_shows(object, DUMP_ARCHIVE_HEADER))
        print_archive_header(object);
    if (object_shows(object, DUMP_FILE_HEADER))
        print_file_header(object);
    if (object_shows(object, DUMP_PRIVATE_HEADERS) && object->format == FORMAT_ELF)
        print_elf_headers(object);
    if (object_shows(object, DUMP_PRIVATE_HEADERS) && object->format == FORMAT_COFF)
        print_pe_headers(object);
    stream_char(object->out, '\n');
    if (object_shows(object, DUMP_SECTIONS))
        print_sections(object);
}

static void print_line_tables(dump_object *object)
{
    if (object->format != FORMAT_ELF) {
        OBJECT_ERROR(object, "lode shows the line tables of ELF files only");
        return;
    }
    readelf_options options = {.parts = SHOW_LINES,
                               .is_wide = object_shows(object, DUMP_WIDE),
                               .ignores_debug_links = get_options(object)->ignores_debug_links};
    readelf_print_view(&object->elf.view, &options);
}

static void print_tables(dump_object *object)
{
    if (object_shows(object, DUMP_SYMBOLS | DUMP_DYNAMIC_SYMBOLS | DUMP_RELOCATIONS |
                                 DUMP_DYNAMIC_RELOCATIONS | DUMP_CODE))
        object_open_symbols(object);
    bool lacks_table = !object->tables[TABLE_DYNAMIC].view;
    if (object_shows(object, DUMP_DYNAMIC_SYMBOLS | DUMP_DYNAMIC_RELOCATIONS) && lacks_table)
        OBJECT_ERROR(object, "%s",
                     object->flags & FILE_DYNAMIC ? "the file does not contain its dynamic symbols"
                                                  : "not a dynamic object");
    if (object_shows(object, DUMP_CODE) && object->format == FORMAT_ELF &&
        !object->elf.view.elf.section_count)
        input_report(object->out, object->input, SEVERITY_WARNING,
                     "there are no section headers; '-D -b binary' disassembles the whole file");
    if (object_shows(object, DUMP_SYMBOLS))
        print_symbols(object, false);
    if (object_shows(object, DUMP_DYNAMIC_SYMBOLS))
        print_symbols(object, true);
    if (object_shows(object, DUMP_LINE_TABLES))
        print_line_tables(object);
    /* In a disassembly, the relocations stand between the instructions. */
    if (object_shows(object, DUMP_RELOCATIONS) && !object_shows(object, DUMP_CODE))
        print_relocations(object);
    if (object_shows(object, DUMP_DYNAMIC_RELOCATIONS) && !object_shows(object, DUMP_CODE) &&
        !lacks_table)
        print_dynamic_relocations(object);
}

static object_reading get_reading_options(const objdump_options *options)
{
    unsigned shows = options->shows;
    return (object_reading){
        .format_name = options->format_name,
        .format_hint = shows & DUMP_CODE ? "; for raw code, use -D -b binary -m MACHINE" : NULL,
        .raw_bits = options->machine.bits,
        .address_shift = options->address_shift,
        .keeps_compressed = shows & DUMP_CONTENTS,
        .reads_comdats = shows & DUMP_SECTIONS,
        .uses_debug_file = options->uses_separate_symbols || shows & (DUMP_LINES | DUMP_SOURCE),
    };
}

static void visit_object(record_stream *out, const inspect_input *input, void *context)
{
    dump_object object = {out, input, get_reading_options(context), .context = context};
    if (object_read(&object)) {
        print_headers(&object);
        print_tables(&object);
        if (object_shows(&object, DUMP_CONTENTS))
            print_contents(&object);
        if (object_shows(&object, DUMP_CODE))
            print_code(&object);
    }
    object_release(&object);
}

static void visit_archive(record_stream *out, const inspect_input *input, const archive_file *,
                          void *)
{
    stream_print(out, "In archive %s:\n", input->path);
}

input_visitor objdump_visitor(objdump_options *options)
{
    return (input_visitor){
        .visit_object = visit_object, .visit_archive = visit_archive, .context = options};
}
