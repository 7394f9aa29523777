/* A line for each symbol, in one of nm's four formats. */
#include "inspect/names/elf_names.h"
#include "inspect/nm/internal.h"

enum {
    ROWS_PER_BATCH = 2048,
    DEMANGLED_ROWS_PER_BATCH = 256,
    PREFETCH_LEAD = 6,
    SYSTEM_V_NAME_WIDTH = 20,
};

typedef struct {
    const nm_file *file;
    const nm_rows *rows;
} print_job;

typedef struct {
    record_stream *out;
    const nm_file *file;
    lode_buffer scratch;
} row_printer;

static uint32_t get_index(const nm_file *file, const nm_symbol *symbol)
{
    return (uint32_t)(symbol - file->symbols.items);
}

static void print_number(const row_printer *printer, const char *key, uint64_t value)
{
    const nm_options *options = printer->file->options;
    size_t digits = options->format == NM_POSIX ? 1 : printer->file->digits;
    value = object_wrap(&printer->file->object, value);
    if (options->radix == 16 || printer->out->is_json)
        stream_hex(printer->out, key, value, digits);
    else if (options->radix == 8)
        stream_print(printer->out, "%0*lo", (int)digits, value);
    else
        stream_print(printer->out, "%0*ld", (int)digits, (int64_t)value);
}

static size_t print_name(row_printer *printer, const nm_symbol *symbol)
{
    record_stream *out = printer->out;
    const nm_options *options = printer->file->options;
    lode_string name = symbol->name;
    const char *at_sign = options->omits_versions ? memchr(name.data, '@', name.size) : NULL;
    if (at_sign)
        name.size = (size_t)(at_sign - name.data);
    if (options->demangling)
        name = demangle_symbol(&printer->scratch, name, options->demangling);
    size_t used = stream_string(out, "name", name);
    if (printer->file->table != TABLE_DYNAMIC || symbol->flags & SYMBOL_PLT_ENTRY ||
        options->omits_versions)
        return used;

    symbol_version version = symbols_get_version(&printer->file->object.tables[TABLE_DYNAMIC],
                                                 get_index(printer->file, symbol));
    if (!version_is_shown(&version, symbol->name))
        return used;
    bool is_default = version_is_default(&version) && symbol->section != IN_OTHER_FILE;
    stream_text(out, is_default ? "@@" : "@");
    used += 1 + is_default + stream_string(out, "version", version.name);
    stream_json_flag(out, "is_default_version", is_default);
    return used;
}

static void print_value(const row_printer *printer, const nm_symbol *symbol)
{
    if (symbol->section == IN_OTHER_FILE)
        stream_pad(printer->out, 0, printer->file->digits);
    else
        print_number(printer, "value", symbol->address);
}

static void print_bsd(row_printer *printer, const nm_symbol *symbol)
{
    record_stream *out = printer->out;
    const nm_options *options = printer->file->options;
    if (options->order == ORDER_BY_SIZE && !options->shows_sizes)
        print_number(printer, NULL, symbol->size);
    else
        print_value(printer, symbol);
    if (options->shows_sizes && symbol->size && symbol->section != IN_OTHER_FILE) {
        stream_char(out, ' ');
        print_number(printer, NULL, symbol->size);
    }
    stream_raw(out, (lode_string){(const char[]){' ', symbol->letter, ' '}, 3});
    print_name(printer, symbol);
}

static void print_posix(row_printer *printer, const nm_symbol *symbol)
{
    record_stream *out = printer->out;
    print_name(printer, symbol);
    stream_raw(out, (lode_string){(const char[]){' ', symbol->letter, ' '}, 3});
    if (symbol->section == IN_OTHER_FILE) {
        stream_pad(out, 0, 8);
        return;
    }
    print_number(printer, NULL, symbol->address);
    stream_char(out, ' ');
    if (symbol->size)
        print_number(printer, NULL, symbol->size);
}

static lode_string get_coff_type_name(const coff_file *file, uint32_t index)
{
    coff_symbol symbol = coff_symbol_at(file, index);
    if (symbol.storage_class == COFF_CLASS_FILE)
        return STRING("File");
    return symbol.type ? name_list_find("0x10=Pointer|0x20=Function|0x30=Array",
                                        symbol.type & COFF_TYPE_DERIVED)
                       : STRING("None");
}

static short_name get_type_name(const nm_file *file, const nm_symbol *symbol)
{
    if (file->object.format == FORMAT_COFF)
        return short_name_from(get_coff_type_name(&file->object.coff, get_index(file, symbol)));
    unsigned type =
        ELF64_ST_TYPE(symbols_get(&file->object.tables[file->table], get_index(file, symbol)).info);
    return name_or_symbol_range(name_list_find("NOTYPE|OBJECT|FUNC|SECTION|FILE|COMMON|TLS", type),
                                type);
}

/* This format shows the most, so JSON is made from it. */
static void print_system_v(row_printer *printer, const nm_symbol *symbol)
{
    record_stream *out = printer->out;
    const nm_file *file = printer->file;
    bool has_type = get_index(file, symbol) < file->table_end && !(symbol->flags & SYMBOL_SECTION);
    stream_pad(out, print_name(printer, symbol), SYSTEM_V_NAME_WIDTH);
    stream_char(out, '|');
    print_value(printer, symbol);
    stream_print(out, "|   {letter}%c  |", symbol->letter);
    if (has_type)
        stream_print(out, "{type}%18s|", get_type_name(file, symbol).text);
    else
        stream_print(out, "%18s|", "");
    if (symbol->size)
        print_number(printer, "size", symbol->size);
    else
        stream_pad(out, 0, file->digits);
    stream_text(out, "|     |");
    if (has_type || (out->is_json && get_index(file, symbol) < file->table_end))
        stream_string(out, "section", object_get_section_name(&file->object, symbol->section));
}

static void print_file_name(record_stream *out, const nm_file *file)
{
    const inspect_input *input = file->object.input;
    bool is_posix = file->options->format == NM_POSIX;
    stream_string(out, NULL, string_from(input->path));
    if (input->member.data) {
        stream_char(out, is_posix ? '[' : ':');
        stream_string(out, NULL, input_name(input));
        stream_text(out, is_posix ? "]" : "");
    }
    stream_text(out, is_posix ? ": " : ":");
}

static void print_row(row_printer *printer, const nm_symbol *symbol)
{
    const nm_options *options = printer->file->options;
    stream_open_record(printer->out, NULL);
    if (options->shows_file_on_each_line && options->format != NM_NAMES_ONLY)
        print_file_name(printer->out, printer->file);
    if (options->format == NM_SYSTEM_V || printer->out->is_json)
        print_system_v(printer, symbol);
    else if (options->format == NM_BSD)
        print_bsd(printer, symbol);
    else if (options->format == NM_POSIX)
        print_posix(printer, symbol);
    else
        print_name(printer, symbol);
    const source_location *location =
        printer->file->locations ? &printer->file->locations[get_index(printer->file, symbol)]
                                 : NULL;
    if (location && location->line)
        stream_print(printer->out, "\t{source}%s:{line}%u", location->path.data, location->line);
    stream_char(printer->out, '\n');
    stream_close_record(printer->out);
}

static void print_rows(record_stream *out, void *context, size_t start, size_t end)
{
    const print_job *job = context;
    const nm_symbol *symbols = job->file->symbols.items;
    const nm_row *rows = job->rows->items;
    row_printer printer = {.out = out, .file = job->file};
    for (size_t index = start; index < end; index++) {
        if (index + 2 * PREFETCH_LEAD < end) {
            __builtin_prefetch(&symbols[rows[index + 2 * PREFETCH_LEAD].position]);
            const char *name = symbols[rows[index + PREFETCH_LEAD].position].name.data;
            __builtin_prefetch(name);
            __builtin_prefetch(name + 64);
        }
        print_row(&printer, &symbols[rows[index].position]);
    }
    VECTOR_FREE(&printer.scratch);
}

void nm_print(const nm_file *file, const nm_rows *rows)
{
    record_stream *out = file->object.out;
    stream_open_list(out, "symbols");
    stream_parallel(out, rows->count,
                    file->options->demangling ? DEMANGLED_ROWS_PER_BATCH : ROWS_PER_BATCH,
                    print_rows, &(print_job){file, rows});
    stream_close_list(out);
}
