/* Prints the requested parts of each file, in readelf's order. */
#include "base/escape.h"
#include "inspect/readelf/internal.h"

const symbol_table readelf_no_symbols = {0};

const symbol_table *readelf_get_symbols(readelf_file *file, uint32_t section_index)
{
    if (!file->symbols.view || file->symbols_index != section_index) {
        symbols_close(&file->symbols);
        symbols_open(&file->symbols, &file->view, section_index);
        file->symbols_index = section_index;
    }
    return &file->symbols;
}

/* As many whole characters as fit. A control character takes two columns. */
static lode_string cut_to_width(lode_string name, size_t width)
{
    size_t size = escape_plain_size(string_slice(name, 0, min_u64(name.size, width)));
    for (size_t used = size; size < name.size && used < width;) {
        unsigned char byte = (unsigned char)name.data[size];
        size_t step = byte < 0x80 ? 0 : escape_character_size(string_skip(name, size));
        used += step ? step : byte < ' ' || byte == 0x7f ? 2 : 1;
        if (used <= width)
            size += step ? step : 1;
    }
    return string_slice(name, 0, size);
}

/* Unlike nm, readelf does not look past a leading dot, or before a version. */
static lode_string demangle_name(lode_buffer *scratch, lode_string name, demangle_style style)
{
    if (!style || !name.size || strchr(".$", name.data[0]) || memchr(name.data, '@', name.size))
        return name;
    return demangle_symbol(scratch, name, style);
}

size_t readelf_print_name(record_stream *out, const readelf_options *options, lode_buffer *scratch,
                          const char *key, lode_string name, int width)
{
    const lode_string dots = STRING("[...]");
    size_t column_count = (size_t)abs(width);
    bool is_whole = options->is_wide || out->is_json;
    bool has_dots =
        !is_whole && !options->cuts_silently && column_count > 0 && name.size > column_count;
    name = demangle_name(scratch, name, options->demangling);
    if (!is_whole)
        name = cut_to_width(name, !has_dots                  ? column_count
                                  : column_count > dots.size ? column_count - dots.size
                                                             : 0);
    size_t used = stream_string(out, key, name);
    if (has_dots)
        used += stream_string(out, NULL, dots);
    if (width < 0)
        stream_pad(out, used, column_count);
    return used;
}

static void print_title(record_stream *out, const inspect_input *input)
{
    if (input->inner_archive)
        stream_print(out, "\nFile: %s[%s(%.*s)]\n", input->path, input->inner_archive,
                     STRING_ARGS(input->member));
    else if (input->member.data)
        stream_print(out, input->own_path ? "\nFile: %s[%.*s]\n" : "\nFile: %s(%.*s)\n",
                     input->path, STRING_ARGS(input->member));
    else if (input->is_one_of_many_files)
        stream_print(out, "\nFile: %s\n", input->path);
}

static void print_parts(readelf_file *file)
{
    unsigned parts = file->options->parts;
    if (parts & SHOW_HEADER)
        readelf_print_header(file);
    if (parts & SHOW_SECTIONS)
        readelf_print_sections(file);
    if (parts & SHOW_GROUPS)
        readelf_print_groups(file);
    if (parts & SHOW_SEGMENTS)
        readelf_print_segments(file);
    if (parts & SHOW_DYNAMIC)
        readelf_print_dynamic(file);
    if (parts & SHOW_RELOCATIONS)
        readelf_print_relocations(file);
    if (parts & SHOW_UNWINDING)
        readelf_print_unwind_tables(file);
    if (parts & (SHOW_SYMBOLS | SHOW_DYNAMIC_SYMBOLS))
        readelf_print_symbol_tables(file);
    if (parts & SHOW_HISTOGRAMS)
        readelf_print_histograms(file);
    if (parts & SHOW_VERSIONS)
        readelf_print_versions(file);
    if (parts & SHOW_LINES || file->options->dumps.count)
        readelf_print_dumps(file);
    if (parts & SHOW_GOT)
        readelf_print_got(file);
    if (parts & SHOW_NOTES)
        readelf_print_notes(file);
    if (parts & SHOW_MACHINE_DATA)
        readelf_print_attributes(file);
    if (parts & SHOW_MACHINE_DATA && file->header->machine == EM_MIPS)
        readelf_print_mips(file);
}

void readelf_print_view(const elf_view *view, const readelf_options *options)
{
    readelf_file file = {
        .view = *view,
        .out = view->out,
        .options = options,
        .header = &view->elf.header,
        .digits = 2 * elf_word_size(view->format),
        .max_title_length = view->out->is_json ? INT32_MAX : 256,
        .dynamic = view_read_dynamic(view),
    };
    if (options->parts & SHOW_SECTIONS)
        view_check_sections(view);
    print_parts(&file);
    symbols_close(&file.symbols);
    VECTOR_FREE(&file.scratch);
}

static void visit_object(record_stream *out, const inspect_input *input, void *context)
{
    const readelf_options *options = context;
    if (options->parts & SHOW_ARCHIVE_INDEX && !input->member.data)
        input_report(out, input, SEVERITY_WARNING, "not an archive, so it has no index");
    if (options->parts == SHOW_ARCHIVE_INDEX && !options->dumps.count && input->member.data)
        return;
    print_title(out, input);
    elf_view view;
    if (view_open(&view, out, input))
        readelf_print_view(&view, options);
}

static void visit_archive(record_stream *out, const inspect_input *input,
                          const archive_file *archive, void *context)
{
    const readelf_options *options = context;
    if (options->parts & SHOW_ARCHIVE_INDEX)
        readelf_print_archive_index(out, input, archive);
}

input_visitor readelf_visitor(readelf_options *options)
{
    return (input_visitor){
        .visit_object = visit_object, .visit_archive = visit_archive, .context = options};
}
