/* -s and --dyn-syms: symbol tables. */
#include "inspect/names/elf_names.h"
#include "inspect/readelf/internal.h"

enum {
    ROWS_PER_BATCH = 1024,
    NAME_WIDTH = 21,
    KEPT_KINDS = 16,
    MAX_DECIMAL_SIZE = 99999,
};

typedef struct {
    const readelf_file *file;
    const symbol_table *table;
} symbol_job;

/* The columns from the type to the visibility, which few symbols differ in. */
typedef struct {
    uint32_t key; /* 0 while unused */
    uint32_t size;
    char text[120];
} kind_columns;

typedef struct {
    record_stream *out;
    const symbol_job *job;
    lode_buffer scratch;
    kind_columns kinds[KEPT_KINDS];
} row_printer;

static void print_size(record_stream *out, uint64_t size, unsigned base)
{
    if (base == 10 || (!base && size <= MAX_DECIMAL_SIZE))
        stream_decimal(out, "size", size, 5);
    else if (base == 8)
        stream_print(out, "{size}%5lo", size);
    else
        stream_print(out, base ? "0x{size}%05lx" : "0x{size}%lx", size);
}

static void print_kind(record_stream *out, const elf_header *header, const elf_symbol *symbol)
{
    static const char visibilities[][10] = {"DEFAULT", "INTERNAL", "HIDDEN", "PROTECTED"};
    unsigned visibility = ELF64_ST_VISIBILITY(symbol->other);
    stream_print(out, " {type}%-7s {binding}%-6s {visibility}%-7s",
                 get_symbol_type_name(header, ELF64_ST_TYPE(symbol->info)).text,
                 get_symbol_binding_name(header, ELF64_ST_BIND(symbol->info)).text,
                 visibilities[visibility]);
    if (symbol->other != visibility)
        stream_print(out, " [{other}%s] ",
                     get_symbol_other_name(header->machine, symbol->other ^ visibility).text);
}

static void print_kept_kind(row_printer *printer, const elf_symbol *symbol)
{
    record_stream *out = printer->out;
    uint32_t key = 1U << 16 | (uint32_t)symbol->other << 8 | symbol->info;
    kind_columns *kept = &printer->kinds[(key * 0x9e3779b1U >> 24) % KEPT_KINDS];
    /* With this much buffer space, the stream writes nothing out before the columns are copied. */
    char *destination = stream_reserve(out, 2 * sizeof kept->text);
    if (kept->key == key) {
        stream_raw(out, (lode_string){kept->text, kept->size});
        return;
    }
    print_kind(out, printer->job->file->header, symbol);
    if (!out->is_json) {
        kept->key = key;
        kept->size = (uint32_t)(out->bytes.items + out->bytes.count - destination);
        memcpy(kept->text, destination, kept->size);
    }
}

static void print_section(record_stream *out, const symbol_table *table, uint32_t index,
                          const elf_symbol *symbol)
{
    uint32_t section = symbols_get_section(table, index, symbol);
    stream_char(out, ' ');
    if (section)
        stream_decimal(out, "section_index", section, 4);
    else if (symbol->section == SHN_UNDEF && !out->is_json)
        stream_text(out, " UND");
    else if (out->is_json && symbol->section && symbol->section < SHN_LORESERVE)
        stream_json_number(out, "section_index", symbol->section);
    else
        stream_print(out, "{place}%4s", get_symbol_section_name(table, index, symbol).text);
    stream_char(out, ' ');
}

static void print_name(row_printer *printer, uint32_t index, const elf_symbol *symbol)
{
    record_stream *out = printer->out;
    const readelf_options *options = printer->job->file->options;
    lode_string name = symbols_get_name(printer->job->table, index, symbol);
    symbol_version version = symbols_get_version(printer->job->table, index);
    if (!version_is_shown(&version, name)) {
        readelf_print_name(out, options, &printer->scratch, "name", name, NAME_WIDTH);
        return;
    }
    bool is_default = version_is_default(&version);
    int width = NAME_WIDTH;
    if (!options->is_wide) {
        width -= (int)version.name.size + 1 + is_default;
        if (version.kind == VERSION_NEEDED)
            width -= snprintf(NULL, 0, " (%u)", version.index);
    }
    readelf_print_name(out, options, &printer->scratch, "name", name, width);
    stream_text(out, is_default ? "@@" : "@");
    stream_string(out, "version", version.name);
    stream_json_flag(out, "is_default_version", is_default);
    if (version.kind == VERSION_NEEDED)
        stream_print(out, " (%u)", version.index);
}

static void print_rows(record_stream *out, void *context, size_t start, size_t end)
{
    const symbol_job *job = context;
    row_printer printer = {.out = out, .job = job};
    for (uint32_t index = (uint32_t)start; index < end; index++) {
        symbols_prefetch_name(job->table, index);
        elf_symbol symbol = symbols_get(job->table, index);
        stream_open_record(out, NULL);
        stream_decimal(out, "index", index, 6);
        stream_text(out, ": ");
        stream_hex(out, "value", symbol.value, job->file->digits);
        stream_char(out, ' ');
        print_size(out, symbol.size, job->file->options->size_base);
        print_kept_kind(&printer, &symbol);
        print_section(out, job->table, index, &symbol);
        print_name(&printer, index, &symbol);
        stream_char(out, '\n');
        stream_close_record(out);
    }
    VECTOR_FREE(&printer.scratch);
}

/* The name is NULL for the table that the dynamic section points to. */
static void print_table(const readelf_file *file, const symbol_table *table, const char *name)
{
    record_stream *out = file->out;
    uint32_t count = table->symbols.count;
    stream_open_record(out, NULL);
    if (name)
        stream_print(out, "\nSymbol table '{section}%s'", name);
    else
        stream_text(out, "\nSymbol table for image");
    stream_print(out, " contains %u %s:\n   Num:    %-*sSize Type    Bind   Vis      Ndx Name\n",
                 count, plural(count, "entry", "entries"), (int)file->digits - 1, "Value");
    stream_open_list(out, "symbols");
    stream_parallel(out, count, ROWS_PER_BATCH, print_rows, &(symbol_job){file, table});
    stream_close_list(out);
    stream_close_record(out);
}

static void print_sections(readelf_file *file)
{
    unsigned parts = file->options->parts;
    bool dumps_all = parts & SHOW_SYMBOLS;
    if (!file->view.elf.section_count ||
        (file->options->uses_dynamic && !(parts & SHOW_DYNAMIC_SYMBOLS))) {
        if (dumps_all)
            stream_text(file->out,
                        "\nDynamic symbol information is not available for displaying symbols.\n");
        return;
    }
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        uint32_t type = view_get_section(&file->view, index).type;
        if (type == SHT_DYNSYM || (type == SHT_SYMTAB && dumps_all))
            print_table(file, readelf_get_symbols(file, index),
                        readelf_get_section_name(file, index));
    }
}

void readelf_print_symbol_tables(readelf_file *file)
{
    symbol_table table = {0};
    stream_open_list(file->out, "symbol_tables");
    if (file->options->uses_dynamic && file->options->parts & SHOW_SYMBOLS &&
        symbols_open_dynamic(&table, &file->view, &file->dynamic))
        print_table(file, &table, NULL);
    else
        print_sections(file);
    stream_close_list(file->out);
    symbols_close(&table);
}
