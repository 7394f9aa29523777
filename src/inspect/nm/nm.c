/* Lists each file under its title. */
#include "inspect/archive_index.h"
#include "inspect/nm/internal.h"

static void print_name(record_stream *out, const inspect_input *input)
{
    lode_string member = input_name(input);
    stream_print(out, "%s", input->path);
    if (input->member.data)
        stream_print(out, "[%.*s]", STRING_ARGS(member));
}

static void print_title(record_stream *out, const nm_file *file)
{
    const inspect_input *input = file->object.input;
    const nm_options *options = file->options;
    if (options->format == NM_SYSTEM_V) {
        bool is_wide = file->digits == 16;
        stream_text(out, options->lists_only_undefined ? "\n\nUndefined symbols from "
                                                       : "\n\nSymbols from ");
        print_name(out, input);
        stream_print(
            out, ":\n\nName                  %-*sClass        Type         %-*sLine  Section\n\n",
            is_wide ? 16 : 8, "Value", is_wide ? 17 : 9, "Size");
    }
    if (options->shows_file_on_each_line || !(input->is_one_of_many_files || input->member.data))
        return;
    if (options->format == NM_POSIX) {
        print_name(out, input);
        stream_text(out, ":\n");
    } else if (options->format == NM_BSD) {
        stream_char(out, '\n');
        stream_string(out, NULL, input_name(input));
        stream_text(out, ":\n");
    }
}

static void list_symbols(record_stream *out, nm_file *file)
{
    size_t error_count = out->report.error_count;
    file->digits = file->object.address_digits;
    if (!nm_collect_symbols(file) && !file->options->is_quiet &&
        out->report.error_count == error_count)
        input_report(out, file->object.input, SEVERITY_NOTE, "no symbols");
    if (file->options->shows_lines && file->table_end)
        nm_find_lines(file);
    nm_rows rows = nm_sort(file);
    print_title(out, file);
    nm_print(file, &rows);
    VECTOR_FREE(&rows);
    VECTOR_FREE(&file->symbols);
}

static bool is_object(lode_string bytes)
{
    coff_file coff;
    return string_starts_with(bytes, STRING(ELFMAG)) || coff_open(&coff, bytes) != COFF_NOT_COFF;
}

static void visit_object(record_stream *out, const inspect_input *input, void *context)
{
    const nm_options *options = context;
    nm_file file = {
        .options = options,
        .object = {.out = out,
                   .input = input,
                   .reading = {.uses_debug_file = options->shows_lines, .keeps_compressed = true}},
        .table = options->reads_dynamic ? TABLE_DYNAMIC : TABLE_STATIC,
    };
    if (string_starts_with(input->contents, STRING("BC\xc0\xde")))
        INPUT_ERROR(out, input, "this is LLVM bitcode, which lode cannot read; llvm-nm can");
    else if (input->member.data && !is_object(input->contents))
        input_report(out, input, SEVERITY_WARNING, "file format not recognized");
    else if (object_read(&file.object))
        list_symbols(out, &file);
    object_release(&file.object);
}

typedef struct {
    const nm_options *options;
    bool is_thin;
    lode_buffer scratch;
} index_job;

static void print_index_entry(record_stream *out, const inspect_input *input,
                              const index_entry *entry, void *context)
{
    index_job *job = context;
    stream_string(out, "name",
                  demangle_symbol(&job->scratch, entry->symbol, job->options->demangling));
    stream_text(out, " in ");
    if (job->is_thin)
        stream_string(out, NULL, get_thin_member_directory(input->path, entry->member));
    stream_string(out, NULL, entry->member);
    stream_char(out, '\n');
}

static void visit_archive(record_stream *out, const inspect_input *input,
                          const archive_file *archive, void *context)
{
    const nm_options *options = context;
    if (input->is_one_of_many_files && options->format == NM_BSD)
        stream_print(out, "\n%s:\n", input->path);
    if (!options->shows_index || !archive_count_index_entries(archive))
        return;
    index_job job = {.options = options, .is_thin = archive->is_thin};
    stream_text(out, "\nArchive index:\n");
    archive_index_print(out, input, archive, print_index_entry, &job);
    VECTOR_FREE(&job.scratch);
}

input_visitor nm_visitor(nm_options *options)
{
    return (input_visitor){
        .visit_object = visit_object, .visit_archive = visit_archive, .context = options};
}
