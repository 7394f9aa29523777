/* -r: relocations, by section or as the dynamic section lists them. */
#include "format/relocation_names.h"
#include "inspect/elf/relocations.h"
#include "inspect/names/elf_names.h"
#include "inspect/readelf/relr.h"

enum {
    ROWS_PER_BATCH = 2048,
    NAME_WIDTH = 22,
    NARROW_TYPE_WIDTH = 17,
};

typedef struct {
    const readelf_file *file;
    elf_relocations table;
    const symbol_table *symbols;
    const char *name;
} relocation_job;

/* Most rows have the type of the row before, so its column is kept. */
typedef struct {
    uint64_t type;
    size_t size;
    char text[64];
} type_column;

typedef struct {
    record_stream *out;
    const relocation_job *job;
    lode_buffer scratch;
    type_column column;
    bool has_reported;
} row_printer;

static type_column make_type_column(const readelf_file *file, uint32_t type, bool is_wide)
{
    type_column column = {.type = type, .size = is_wide ? NAME_WIDTH : NARROW_TYPE_WIDTH};
    lode_string name = relocation_get_name(file->header->machine, type);
    if (!name.size) {
        column.size = (size_t)snprintf(column.text, sizeof column.text, "unrecognized: %-7x", type);
        return column;
    }
    memset(column.text, ' ', sizeof column.text);
    memcpy(column.text, name.data, name.size);
    if (is_wide && name.size > column.size)
        column.size = name.size;
    return column;
}

static void write_json_type(record_stream *out, const readelf_file *file, const char *key,
                            uint32_t type)
{
    lode_string name = relocation_get_name(file->header->machine, type);
    if (name.size)
        stream_json_string(out, key, name);
}

static void print_type(row_printer *printer, uint32_t type)
{
    record_stream *out = printer->out;
    const readelf_file *file = printer->job->file;
    if (UNLIKELY(out->is_json)) {
        write_json_type(out, file, "type", type);
        stream_json_number(out, "type_number", type);
        return;
    }
    if (printer->column.type != type)
        printer->column = make_type_column(file, type, file->options->is_wide);
    memcpy(stream_reserve(out, sizeof printer->column.text), printer->column.text,
           sizeof printer->column.text);
    out->bytes.count += printer->column.size;
}

static void print_later_type(record_stream *out, const readelf_file *file, unsigned position,
                             uint32_t type)
{
    type_column column = make_type_column(file, type, false);
    stream_print(out, "%20sType%u: %.*s\n", "", position, (int)column.size, column.text);
    write_json_type(out, file, position == 2 ? "type2" : "type3", type);
}

void readelf_print_version(record_stream *out, const symbol_version *version, lode_string name,
                           const char *key)
{
    if (version_is_shown(version, name)) {
        stream_text(out, version_is_default(version) ? "@@" : "@");
        stream_string(out, key, version->name);
    }
}

/* An indirect function has no value until it is called, so its name stands in that column. */
static void print_symbol_value(row_printer *printer, const elf_symbol *symbol, lode_string name,
                               const symbol_version *version)
{
    record_stream *out = printer->out;
    const readelf_file *file = printer->job->file;
    if (ELF64_ST_TYPE(symbol->info) != STT_GNU_IFUNC || out->is_json) {
        stream_hex(out, "symbol_value", symbol->value, file->digits);
        stream_pad(out, 0, file->view.format.is_64 ? 1 : 3);
        return;
    }
    size_t width = file->view.format.is_64 ? 14 : 8;
    size_t used = readelf_print_name(out, file->options, &printer->scratch, NULL,
                                     name.size ? name : STRING("??"), (int)width);
    readelf_print_version(out, version, name, NULL);
    stream_text(out, "() ");
    stream_pad(out, used, width);
}

static void print_symbol(row_printer *printer, uint32_t index)
{
    record_stream *out = printer->out;
    const symbol_table *symbols = printer->job->symbols;
    elf_symbol symbol = symbols_get(symbols, index);
    lode_string name = symbols_get_name(symbols, index, &symbol);
    symbol_version version = symbols_get_version(symbols, index);
    stream_char(out, ' ');
    print_symbol_value(printer, &symbol, name, &version);
    if (!name.size && !symbol.name && !out->is_json) {
        bool is_special_section = ELF64_ST_TYPE(symbol.info) == STT_SECTION &&
                                  !symbols_get_section(symbols, index, &symbol);
        name = is_special_section ? name_list_find("0xfff1=ABS|COMMON", symbol.section)
                                  : STRING("<null>");
    }
    readelf_print_name(out, printer->job->file->options, &printer->scratch, "symbol", name,
                       NAME_WIDTH);
    if (symbol.name)
        readelf_print_version(out, &version, name, "version");
}

static void print_target(row_printer *printer, const elf_relocation *relocation, size_t index)
{
    record_stream *out = printer->out;
    const relocation_job *job = printer->job;
    stream_json_number(out, "symbol_index", relocation->symbol);
    if (relocation->symbol && relocation->symbol >= job->symbols->symbols.count) {
        if (!printer->has_reported)
            INPUT_ERROR(out, job->file->view.input,
                        "relocation %zu of '%s' refers to symbol %u, which does not exist", index,
                        job->name, relocation->symbol);
        printer->has_reported = true;
        return;
    }
    if (relocation->symbol)
        print_symbol(printer, relocation->symbol);
    if (!job->table.has_addends)
        return;
    bool is_negative = relocation->addend < 0;
    if (relocation->symbol) {
        stream_text(out, is_negative ? " - " : " + ");
    } else {
        stream_pad(out, 0, job->file->digits + 4);
        if (is_negative)
            stream_char(out, '-');
    }
    uint64_t addend = (uint64_t)relocation->addend;
    stream_hex(out, NULL, is_negative ? -addend : addend, 1);
    if (UNLIKELY(out->is_json))
        stream_json_signed(out, "addend", relocation->addend);
}

static void print_rows(record_stream *out, void *context, size_t start, size_t end)
{
    const relocation_job *job = context;
    const elf_view *view = &job->file->view;
    row_printer printer = {.out = out, .job = job, .column.type = UINT64_MAX};
    size_t digits = !view->format.is_64 ? 8 : job->file->options->is_wide ? 16 : 12;
    bool has_three_types = elf_has_three_relocation_types(&view->elf.header);
    for (size_t index = start; index < end; index++) {
        elf_relocation relocation = relocations_get(view, &job->table, index);
        uint64_t info = (uint64_t)relocation.symbol << (view->format.is_64 ? 32 : 8);
        stream_open_record(out, NULL);
        stream_hex(out, "offset", relocation.offset, digits);
        stream_text(out, "  ");
        stream_hex(out, NULL, info | relocation.type, digits);
        stream_char(out, ' ');
        print_type(&printer, has_three_types ? (uint8_t)relocation.type : relocation.type);
        print_target(&printer, &relocation, index);
        stream_char(out, '\n');
        if (has_three_types) {
            print_later_type(out, job->file, 2, (uint8_t)(relocation.type >> 8));
            print_later_type(out, job->file, 3, (uint8_t)(relocation.type >> 16));
        }
        stream_close_record(out);
    }
    VECTOR_FREE(&printer.scratch);
}

static const char *heading(const readelf_file *file)
{
    if (!file->view.format.is_64)
        return file->options->is_wide
                   ? " Offset     Info    Type                Sym. Value  Symbol's Name"
                   : " Offset     Info    Type            Sym.Value  Sym. Name";
    return file->options->is_wide
               ? "    Offset             Info             Type               Symbol's Value  "
                 "Symbol's Name"
               : "  Offset          Info           Type           Sym. Value    Sym. Name";
}

static void print_table(relocation_job *job)
{
    record_stream *out = job->file->out;
    stream_text(out, heading(job->file));
    stream_text(out, job->table.has_addends ? " + Addend\n" : "\n");
    stream_open_list(out, "entries");
    stream_parallel(out, job->table.count, ROWS_PER_BATCH, print_rows, job);
    stream_close_list(out);
}

static void print_title(const readelf_file *file, const elf_section *section, uint64_t count)
{
    stream_print(file->out,
                 "\nRelocation section '{section}%.*s' at offset {offset}%#lx contains %lu %s",
                 file->max_title_length, view_get_section_name(&file->view, section),
                 section->offset, count, plural(count, "entry", "entries"));
}

/* RELR names no symbols, so its addresses are described by those of .symtab. */
static void print_relr_section(readelf_file *file, const elf_section *section)
{
    size_t entry_size = elf_word_size(file->view.format);
    if (section->entry_size != entry_size)
        view_check(&file->view, section, ELF_WRONG_RECORD_SIZE);
    elf_bytes entries = view_get_contents(&file->view, section);
    uint64_t count = readelf_count_relr(file->view.format, entries);
    print_title(file, section, section->size / entry_size);
    stream_print(file->out, " which %s %lu %s:\n",
                 plural(section->size / entry_size, "relocates", "relocate"), count,
                 plural(count, "location", "locations"));
    uint32_t symbols = section->link ? section->link : view_find_type(&file->view, SHT_SYMTAB);
    readelf_print_relr(file, entries,
                       symbols ? readelf_get_symbols(file, symbols) : &readelf_no_symbols);
}

static void print_table_section(readelf_file *file, const elf_section *section)
{
    elf_format format = file->view.format;
    lode_arena arena = {0};
    relocation_job job = {.file = file, .name = view_get_section_name(&file->view, section)};
    if (section->type == ELF_SHT_CREL) {
        relocations_open(&file->view, section, &arena, &job.table);
        print_title(file, section, job.table.count);
    } else {
        size_t entry_size = elf_relocation_size(format, section->type == SHT_RELA);
        if (section->entry_size != entry_size)
            view_check(&file->view, section, ELF_WRONG_RECORD_SIZE);
        job.table =
            relocations_from_bytes(format, section->type, view_get_contents(&file->view, section));
        print_title(file, section, section->size / entry_size);
    }
    stream_text(file->out, ":\n");
    job.symbols = section->link ? readelf_get_symbols(file, section->link) : &readelf_no_symbols;
    print_table(&job);
    arena_free(&arena);
}

static void print_dynamic_tables(const readelf_file *file)
{
    dynamic_relocations tables[MAX_DYNAMIC_RELOCATION_TABLES];
    size_t count = relocations_find_dynamic(&file->view, &file->dynamic, tables);
    if (relocations_check_dynamic(&file->view, &file->dynamic) && !count)
        stream_text(file->out, "\nThere are no dynamic relocations in this file.\n");
    if (!count)
        return;
    symbol_table symbols;
    symbols_open_dynamic(&symbols, &file->view, &file->dynamic);
    for (const dynamic_relocations *table = tables; table < tables + count; table++) {
        stream_open_record(file->out, NULL);
        stream_print(
            file->out,
            "\n'{table}%s' relocation section at offset {address}%#lx contains %lu bytes:\n",
            table->name, table->address, table->size);
        if (table->type == SHT_RELR)
            readelf_print_relr(file, table->bytes, &symbols);
        else
            print_table(&(relocation_job){
                file, relocations_from_bytes(file->view.format, table->type, table->bytes),
                &symbols, table->name});
        stream_close_record(file->out);
    }
    symbols_close(&symbols);
}

static void print_sections(readelf_file *file)
{
    bool has_any = !relocations_check_dynamic(&file->view, &file->dynamic);
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (!section.size || (section.type != SHT_RELR && !relocations_is_table_type(section.type)))
            continue;
        has_any = true;
        stream_open_record(file->out, NULL);
        if (section.type == SHT_RELR)
            print_relr_section(file, &section);
        else
            print_table_section(file, &section);
        stream_close_record(file->out);
    }
    dynamic_relocations tables[MAX_DYNAMIC_RELOCATION_TABLES];
    if (!has_any && relocations_find_dynamic(&file->view, &file->dynamic, tables))
        stream_text(file->out,
                    "\nThere are no static relocations in this file.\n"
                    "To see the dynamic relocations add --use-dynamic to the command line.\n");
    else if (!has_any)
        stream_text(file->out, "\nThere are no relocations in this file.\n");
}

void readelf_print_relocations(readelf_file *file)
{
    stream_open_list(file->out, "relocations");
    if (file->options->uses_dynamic)
        print_dynamic_tables(file);
    else
        print_sections(file);
    stream_close_list(file->out);
}
