/* -V: each symbol's version, and the versions that are defined and needed. */
#include "inspect/readelf/internal.h"

enum {
    VERSIONS_PER_LINE = 4,
    LINES_PER_BATCH = 1024,
    NAME_WIDTH = 12,
};

static void print_title(const readelf_file *file, const elf_section *section, const char *kind,
                        uint64_t count)
{
    stream_print(file->out,
                 "\nVersion {kind}%s section '{section}%s' contains %lu %s:\n"
                 " Addr: 0x{address}%016lx  Offset: 0x{offset}%08lx  Link: {link}%u (%s)\n",
                 kind, view_get_section_name(&file->view, section), count,
                 plural(count, "entry", "entries"), section->address, section->offset,
                 section->link, readelf_get_section_name(file, section->link));
}

static void print_flags(record_stream *out, uint16_t flags)
{
    stream_text(out, flags ? "  Flags: " : "  Flags: none");
    uint64_t rest = name_list_print_bits(out, "flag_names", "BASE|WEAK|INFO", flags, " | ");
    if (rest)
        stream_text(out, rest == flags ? "<unknown>" : " | <unknown>");
}

/* Takes the rows of one record. */
static void print_definition(record_stream *out, const elf_version_entry *rows, size_t count,
                             elf_bytes strings)
{
    stream_print(out, "  %#06zx: Rev: {revision}%u", rows->record_offset, rows->revision);
    print_flags(out, rows->flags);
    stream_print(out, "  Index: {index}%u  Cnt: %u  Name: {name}%s\n", rows->index,
                 rows->name_count, versions_get_string(strings, rows->name));
    stream_open_list(out, "parents");
    for (size_t index = 1; index < count; index++)
        stream_print(out, "  %#06zx: Parent %zu: {}%s\n", rows[index].name_offset, index,
                     versions_get_string(strings, rows[index].name));
    stream_close_list(out);
}

static void print_need(record_stream *out, const elf_version_entry *rows, size_t count,
                       elf_bytes strings)
{
    stream_print(out, "  %#06zx: Version: {revision}%u  File: {file}%s  Cnt: %u\n",
                 rows->record_offset, rows->revision, versions_get_string(strings, rows->file),
                 rows->name_count);
    stream_open_list(out, "versions");
    for (const elf_version_entry *row = rows; row < rows + count; row++) {
        stream_open_record(out, NULL);
        stream_print(out, "  %#06zx:   Name: {name}%s", row->name_offset,
                     versions_get_string(strings, row->name));
        print_flags(out, row->flags);
        stream_print(out, "  Version: {index}%u\n", row->index);
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void print_chain(const readelf_file *file, const elf_section *section)
{
    record_stream *out = file->out;
    bool is_defined = section->type == SHT_GNU_verdef;
    elf_bytes strings;
    if (!view_check(&file->view, section,
                    elf_open_strings(&file->view.elf, section->link, &strings)))
        strings = view_get_available_strings(&file->view, section->link);
    version_rows rows = {0};
    bool is_whole =
        versions_read(&rows, is_defined ? VERSION_DEFINED : VERSION_NEEDED, file->view.format,
                      view_get_contents(&file->view, section), section->info);
    VECTOR_EACH (row, &rows)
        is_whole &= row->name < strings.size && row->file < strings.size;

    print_title(file, section, is_defined ? "definition" : "needs", section->info);
    stream_open_list(out, "entries");
    for (size_t start = 0, end; start < rows.count; start = end) {
        end = min_u64(start + rows.items[start].name_count, rows.count);
        stream_open_record(out, NULL);
        (is_defined ? print_definition : print_need)(out, rows.items + start, end - start, strings);
        stream_close_record(out);
    }
    stream_close_list(out);
    if (!is_whole)
        VIEW_ERROR(&file->view, "the versions in section '%s' are corrupt",
                   view_get_section_name(&file->view, section));
    VECTOR_FREE(&rows);
}

static void print_symbol_version(record_stream *out, symbol_version version)
{
    stream_open_record(out, NULL);
    stream_pad(out, stream_count_hex_digits(version.index), 4);
    stream_hex(out, "index", version.index, 1);
    stream_char(out, version.is_hidden ? 'h' : ' ');
    stream_json_flag(out, "is_hidden", version.is_hidden);
    stream_char(out, '(');
    size_t used =
        version.name.size
            ? stream_string(out, "name", version.name)
            : stream_string(out, NULL, version.index ? STRING("*global*") : STRING("*local*"));
    stream_char(out, ')');
    /* As with printf's negative widths, a name that is too long gets more spaces, not fewer. */
    stream_pad(out, 1, (size_t)abs(NAME_WIDTH - (int)used));
    stream_close_record(out);
}

static void print_lines(record_stream *out, void *context, size_t start, size_t end)
{
    const symbol_table *table = context;
    size_t count = table->version_indexes.size / 2;
    for (size_t line = start; line < end; line++) {
        size_t first = line * VERSIONS_PER_LINE;
        stream_text(out, "  ");
        stream_hex(out, NULL, first, 3);
        stream_char(out, ':');
        for (size_t index = first; index < count && index < first + VERSIONS_PER_LINE; index++)
            print_symbol_version(out, symbols_get_version(table, (uint32_t)index));
        stream_char(out, '\n');
    }
}

static void print_symbol_versions(readelf_file *file, const elf_section *section)
{
    symbol_table table = *readelf_get_symbols(file, section->link);
    table.version_indexes = view_get_contents(&file->view, section);
    size_t count = table.version_indexes.size / 2;
    print_title(file, section, "symbols", count);
    stream_open_list(file->out, "entries");
    stream_parallel(file->out, (count + VERSIONS_PER_LINE - 1) / VERSIONS_PER_LINE, LINES_PER_BATCH,
                    print_lines, &table);
    stream_close_list(file->out);
}

void readelf_print_versions(readelf_file *file)
{
    bool has_any = false;
    stream_open_list(file->out, "versions");
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (section.type < SHT_GNU_verdef || section.type > SHT_GNU_versym)
            continue;
        has_any = true;
        stream_open_record(file->out, NULL);
        if (section.type == SHT_GNU_versym)
            print_symbol_versions(file, &section);
        else
            print_chain(file, &section);
        stream_close_record(file->out);
    }
    stream_close_list(file->out);
    if (!has_any && dynamic_get_value(&file->dynamic, DT_VERSYM))
        stream_text(file->out, "\nThe version information has no section headers.\n"
                               "To see each symbol's version use --use-dynamic --syms.\n");
    else if (!has_any)
        stream_text(file->out, "\nNo version information found in this file.\n");
}
