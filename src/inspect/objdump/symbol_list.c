/* -t and -T: the tables of symbols. */
#include "inspect/objdump/internal.h"

enum {
    SYMBOLS_PER_BATCH = 1024,
    VERSION_COLUMNS = 11,
};

/* ---- ELF ---- */

typedef struct {
    const dump_object *object;
    table_kind table;
} symbol_walk;

static void write_flag_letters(record_stream *out, unsigned flags, bool is_dynamic)
{
    char letters[] = "       ";
    if (flags & (SYMBOL_LOCAL | SYMBOL_GLOBAL | SYMBOL_UNIQUE))
        letters[0] = (char)(flags & SYMBOL_LOCAL ? 'l' : flags & SYMBOL_GLOBAL ? 'g' : 'u');
    if (flags & SYMBOL_WEAK)
        letters[1] = 'w';
    if (flags & SYMBOL_INDIRECT_FUNCTION)
        letters[4] = 'i';
    if (flags & SYMBOL_DEBUGGING || is_dynamic)
        letters[5] = flags & SYMBOL_DEBUGGING ? 'd' : 'D';
    if (flags & (SYMBOL_FUNCTION | SYMBOL_FILE | SYMBOL_OBJECT))
        letters[6] = (char)(flags & SYMBOL_FUNCTION ? 'F' : flags & SYMBOL_FILE ? 'f' : 'O');
    if (out->is_json)
        name_list_print_bits(out, "flags",
                             "local|global|unique|weak|indirect_function|debugging|function|"
                             "file|object|section",
                             flags & ~(unsigned)(SYMBOL_MAPPING | SYMBOL_SPECIAL | SYMBOL_THUMB),
                             ", ");
    else
        stream_raw(out, (lode_string){letters, sizeof letters - 1});
}

static void write_version_column(record_stream *out, const dump_symbol *symbol)
{
    bool is_hidden = symbol->flags & SYMBOL_HIDDEN_VERSION;
    stream_text(out, is_hidden ? " (" : "  ");
    size_t size = stream_string(out, symbol->version.size ? "version" : NULL, symbol->version);
    if (is_hidden) {
        stream_char(out, ')');
        stream_json_flag(out, "version_is_hidden", true);
    }
    stream_pad(out, size + is_hidden, VERSION_COLUMNS);
}

static void write_visibility(record_stream *out, uint8_t other)
{
    static const char names[][10] = {"", "internal", "hidden", "protected"};
    if (other >= COUNT_OF(names))
        stream_print(out, " 0x{other}%02x", other);
    else if (other)
        stream_print(out, " .{visibility}%s", names[other]);
}

static void print_elf_symbols(record_stream *out, void *context, size_t start, size_t end)
{
    const symbol_walk *walk = context;
    const dump_object *object = walk->object;
    lode_buffer scratch = {0};
    for (size_t index = start; index < end; index++) {
        dump_symbol symbol = elf_object_get_symbol(object, walk->table, (uint32_t)index + 1);
        if (!object_selects(object, object_get_section_name(object, symbol.section)) ||
            (symbol.flags & SYMBOL_SPECIAL && !object_shows(object, DUMP_SPECIAL_SYMBOLS)))
            continue;
        stream_open_record(out, NULL);
        write_full_address(out, object, "value", symbol.address);
        stream_char(out, ' ');
        write_flag_letters(out, symbol.flags, walk->table == TABLE_DYNAMIC);
        stream_char(out, ' ');
        stream_string(out, "section", object_get_section_name(object, symbol.section));
        stream_char(out, '\t');
        write_full_address(out, object, "size", symbol.size);
        if (symbol.version.data)
            write_version_column(out, &symbol);
        write_visibility(out, symbol.other);
        stream_char(out, ' ');
        stream_string(out, "name", get_display_name(object, symbol.name, &scratch));
        stream_char(out, '\n');
        stream_close_record(out);
    }
    VECTOR_FREE(&scratch);
}

/* ---- COFF ---- */

static unsigned field(const char *record, size_t offset, size_t size)
{
    return (unsigned)coff_number(record + offset, size);
}

static void print_auxiliary(record_stream *out, const coff_symbol *symbol, const char *record)
{
    bool is_static = symbol->storage_class == COFF_CLASS_STATIC;
    if (symbol->storage_class == COFF_CLASS_FILE) {
        stream_text(out, "File ");
    } else if (is_static && symbol->type == 0) {
        stream_print(out, "AUX scnlen 0x%x nreloc %u nlnno %u", field(record, 0, 4),
                     field(record, 4, 2), field(record, 6, 2));
        if (coff_number(record + 8, 7))
            stream_print(out, " checksum 0x%x assoc %u comdat %u", field(record, 8, 4),
                         field(record, 12, 2), field(record, 14, 1));
    } else if ((is_static || symbol->storage_class == COFF_CLASS_EXTERNAL) &&
               coff_is_function(symbol)) {
        stream_print(out, "AUX tagndx %u ttlsiz 0x%x lnnos %u next %u", field(record, 0, 4),
                     field(record, 4, 4), field(record, 8, 4), field(record, 12, 4));
    } else {
        stream_print(out, "AUX lnno %u size 0x%x tagndx %u", field(record, 4, 2),
                     field(record, 6, 2), field(record, 0, 4));
    }
    stream_char(out, '\n');
}

static void print_coff_symbols(const dump_object *object)
{
    record_stream *out = object->out;
    lode_buffer scratch = {0};
    for (uint32_t index = 0; index < object->coff.symbol_count;
         index = object_next_symbol(object, index)) {
        coff_symbol record = coff_symbol_at(&object->coff, index);
        dump_symbol symbol = coff_object_get_symbol(object, index);
        if (!object_selects(object, object_get_section_name(object, symbol.section)))
            continue;
        stream_open_record(out, NULL);
        stream_print(out,
                     "[{index}%3u](sec {section_number}%2d)(fl 0x00)(ty {type}%4x)(scl "
                     "{storage_class}%3u) (nx %u) 0x",
                     index, record.section, record.type, record.storage_class,
                     record.auxiliary_count);
        write_full_address(out, object, "value", record.value);
        stream_json_string(out, "section", object_get_section_name(object, symbol.section));
        stream_char(out, ' ');
        stream_string(out, "name", get_display_name(object, symbol.name, &scratch));
        stream_char(out, '\n');
        for (size_t position = 0; position < record.auxiliary_count; position++)
            print_auxiliary(out, &record,
                            record.auxiliary.data +
                                position * (record.auxiliary.size / record.auxiliary_count));
        stream_close_record(out);
    }
    VECTOR_FREE(&scratch);
}

/* Returns whether the table has any. */
static bool print_table(const dump_object *object, table_kind table)
{
    uint32_t end = object_get_symbol_end(object, table);
    if (end <= object_get_first_symbol(object))
        return false;
    if (object->format == FORMAT_COFF)
        print_coff_symbols(object);
    else
        stream_parallel(object->out, end - 1, SYMBOLS_PER_BATCH, print_elf_symbols,
                        &(symbol_walk){object, table});
    return true;
}

void print_symbols(dump_object *object, bool is_dynamic)
{
    record_stream *out = object->out;
    stream_text(out, is_dynamic ? "DYNAMIC SYMBOL TABLE:\n" : "SYMBOL TABLE:\n");
    stream_open_list(out, is_dynamic ? "dynamic_symbols" : "symbols");
    bool has_any = print_table(object, is_dynamic ? TABLE_DYNAMIC : TABLE_STATIC);
    if (!is_dynamic && get_options(object)->uses_separate_symbols)
        has_any |= print_table(object, TABLE_SEPARATE);
    stream_close_list(out);
    stream_text(out, has_any ? "\n\n" : "no symbols\n\n\n");
}
