/* --debug-dump=decodedline: the rows of DWARF's line tables. */
#include "inspect/elf/debug_sections.h"
#include "inspect/readelf/internal.h"

enum {
    MAX_NAME_LENGTH = 35,
    NAME_WIDTH = 31,
    BYTES_PER_BATCH = 16 << 10,
};

typedef struct {
    const elf_view *view;
    bool is_wide;
    dwarf_line_sections sections;
    VECTOR(size_t) offsets; /* of the tables */
} line_job;

static bool has_file(const dwarf_line_table *table, uint64_t index)
{
    return index < table->files.count && (index > 0 || table->version >= 5);
}

static lode_string get_directory(const dwarf_line_table *table, const dwarf_path *file)
{
    if (file->directory == 0 && table->version < 5)
        return STRING(".");
    return file->directory < table->directories.count
               ? table->directories.items[file->directory].name
               : STRING("<corrupt>");
}

static void write_json_files(record_stream *out, const dwarf_line_table *table)
{
    stream_json_number(out, "version", table->version);
    stream_open_list(out, "files");
    for (size_t index = table->version < 5; index < table->files.count; index++) {
        stream_open_record(out, NULL);
        stream_json_number(out, "index", index);
        stream_json_string(out, "folder", get_directory(table, &table->files.items[index]));
        stream_json_string(out, "name", table->files.items[index].name);
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void print_heading(record_stream *out, const dwarf_line_table *table, bool is_wide)
{
    size_t first = table->version < 5;
    if (!has_file(table, first)) {
        stream_text(out, "CU: No directory table\nCU: Empty file name table\n");
        return;
    }
    const dwarf_path *file = &table->files.items[first];
    if (table->directories.count <= first)
        stream_text(out, "CU: ");
    else if (is_wide)
        stream_print(out, "CU: %.*s/", STRING_ARGS(get_directory(table, file)));
    stream_string(out, NULL, file->name);
    stream_print(out, ":\n%-*sLine number    Starting address    View    Stmt\n", is_wide ? 37 : 33,
                 "File name");
}

static void print_file_change(record_stream *out, const dwarf_line_table *table)
{
    if (!has_file(table, table->row.file)) {
        stream_print(out, "\n <over large file table index %lu>", table->row.file);
        return;
    }
    const dwarf_path *file = &table->files.items[table->row.file];
    stream_char(out, '\n');
    stream_string(out, NULL, get_directory(table, file));
    stream_char(out, '/');
    stream_string(out, NULL, file->name);
    stream_text(out, file->directory || table->version >= 5 ? ":\n" : ":[++]\n");
}

static void print_row(record_stream *out, const dwarf_line_table *table, bool is_last, bool is_wide)
{
    const dwarf_line_row *row = &table->row;
    lode_string name =
        has_file(table, row->file) ? table->files.items[row->file].name : STRING("<corrupt>");
    if (!is_wide && name.size > MAX_NAME_LENGTH)
        name = string_skip(name, name.size - MAX_NAME_LENGTH);
    stream_open_record(out, NULL);
    stream_json_number(out, "file", row->file);
    stream_pad(out, stream_string(out, NULL, name), NAME_WIDTH);
    if (is_last)
        stream_text(out, "            -");
    else if ((int32_t)row->line < 0)
        stream_print(out, "{line}%13d", (int32_t)row->line);
    else
        stream_decimal(out, "line", (uint32_t)row->line, 13);

    stream_pad(out, row->address ? 2 + stream_count_hex_digits(row->address) : 1, 20);
    if (row->address)
        stream_text(out, "0x");
    stream_hex(out, "address", row->address, 1);
    if (is_last) {
        stream_json_flag(out, "is_end", true);
        stream_char(out, '\n');
    } else {
        if (row->view || out->is_json)
            stream_decimal(out, "view", row->view, 8);
        else
            stream_pad(out, 0, 8);
        stream_json_flag(out, "is_statement", row->is_statement);
        if (row->is_statement)
            stream_text(out, "       x");
    }
    stream_char(out, '\n');
    stream_close_record(out);
}

/* False if the table is corrupt. */
static bool print_table(record_stream *out, dwarf_line_table *table, bool is_wide)
{
    bool has_all_files = true;
    stream_open_record(out, NULL);
    if (out->is_json)
        write_json_files(out, table);
    print_heading(out, table, is_wide);
    stream_open_list(out, "rows");
    for (dwarf_step step; (step = dwarf_next_step(table)) != DWARF_STEP_END;) {
        has_all_files &= step == DWARF_STEP_LAST_ROW || has_file(table, table->row.file);
        if (step == DWARF_STEP_FILE)
            print_file_change(out, table);
        else
            print_row(out, table, step == DWARF_STEP_LAST_ROW, is_wide);
    }
    stream_close_list(out);
    stream_char(out, '\n');
    stream_close_record(out);
    return has_all_files && !table->program.has_failed;
}

static void print_tables(record_stream *out, void *context, size_t start, size_t end)
{
    const line_job *job = context;
    dwarf_line_table table = {.sections = &job->sections};
    for (size_t index = start; index < end; index++) {
        size_t offset = job->offsets.items[index];
        if (!dwarf_open_table(&table, offset) || !print_table(out, &table, job->is_wide))
            INPUT_ERROR(out, job->view->input, "the line table at offset %#zx is corrupt", offset);
    }
    dwarf_free_table(&table);
}

void readelf_print_lines(const readelf_file *file, const elf_view *view, uint32_t index,
                         bool names_file)
{
    record_stream *out = file->out;
    elf_section section = view_get_section(view, index);
    const char *name = view_get_section_name(view, &section);
    if (!section.size || section.type == SHT_NOBITS) {
        stream_print(out,
                     section.size
                         ? "section '%s' has the NOBITS type - its contents are unreliable.\n"
                         : "\nSection '%s' has no debugging data.\n",
                     name);
        return;
    }
    lode_arena arena = {0};
    line_job job = {.view = view,
                    .is_wide = file->options->is_wide,
                    .sections = debug_read_lines(view, index, &arena)};
    size_t size = job.sections.lines.size;
    for (size_t offset = 0; offset < size; offset = dwarf_table_end(&job.sections, offset))
        VECTOR_PUSH(&job.offsets, offset);

    stream_open_record(out, NULL);
    stream_print(out, "Contents of the {section}%s section", name);
    if (names_file)
        stream_print(out, " (loaded from {loaded_from}%s)", view->input->path);
    stream_text(out, ":\n\n");
    stream_open_list(out, "line_tables");
    stream_parallel(out, job.offsets.count, 1 + BYTES_PER_BATCH * job.offsets.count / (size + 1),
                    print_tables, &job);
    stream_close_list(out);
    stream_close_record(out);
    VECTOR_FREE(&job.offsets);
    arena_free(&arena);
}
