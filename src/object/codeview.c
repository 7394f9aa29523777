/* .debug$S is a sequence of subsections, each with a kind and a length: the names of the files,
 * their checksums, the lines of each code section, and symbol records. */
#include "object/codeview.h"

#include "format/coff.h"
#include "object/string_table.h"

#include <md5.h>

enum {
    SIGNATURE = 4,
    SUBSECTION_SYMBOLS = 0xf1,
    SUBSECTION_LINES = 0xf2,
    SUBSECTION_NAMES = 0xf3,
    SUBSECTION_CHECKSUMS = 0xf4,
};

enum {
    RECORD_PROCEDURE_TYPE = 0x1008,
    RECORD_OBJECT = 0x1101,
    RECORD_LABEL = 0x1105,
    RECORD_LOCAL_DATA = 0x110c,
    RECORD_GLOBAL_DATA = 0x110d,
    RECORD_COMPILER = 0x1116,
    RECORD_ARGUMENTS = 0x1201,
};

enum {
    TYPE_NONE = 0,
    TYPE_VOID = 0x3,
    TYPE_8_BITS = 0x20,
    TYPE_16_BITS,
    TYPE_32_BITS,
    TYPE_64_BITS,
    TYPE_FLOAT_32 = 0x40,
    TYPE_FLOAT_80 = 0x42,
    TYPE_FLOAT_128,
    TYPE_FIRST_DEFINED = 0x1000,
};

enum {
    MACHINE_PENTIUM_PRO = 0x6,
    MACHINE_X86_64 = 0xd0,
    CHECKSUM_MD5 = 1,
    FILE_HEADER_SIZE = 12, /* before a file's lines */
    ROW_SIZE = 8,
    MAX_NAME_LENGTH = 0xff00, /* a record's length has 16 bits */
};

constexpr uint32_t ROW_IS_STATEMENT = 0x80000000;

typedef struct {
    const codeview_unit *unit;
    object_section *section;
    lode_buffer *out;
    uint32_t *checksum_offsets; /* by which lines name each file */
} codeview_writer;

static void append_number(const codeview_writer *writer, uint64_t value, size_t size)
{
    buffer_append_little_endian(writer->out, value, size);
}

/* These return where the length counts from. */
static size_t open_subsection(const codeview_writer *writer, uint32_t kind)
{
    append_number(writer, kind, 4);
    append_number(writer, 0, 4);
    return writer->out->count;
}

static size_t open_record(const codeview_writer *writer, uint16_t kind)
{
    append_number(writer, 0, 2);
    append_number(writer, kind, 2);
    return writer->out->count - 2;
}

static void set_length(const codeview_writer *writer, size_t start, size_t size)
{
    object_store_field(writer->out, start - size, size, (int64_t)(writer->out->count - start));
}

static void close_subsection(const codeview_writer *writer, size_t start)
{
    set_length(writer, start, 4);
    buffer_align(writer->out, 4);
}

static void close_record(const codeview_writer *writer, size_t start)
{
    set_length(writer, start, 2);
}

/* An offset in a section, and that section's number. */
static void append_address(const codeview_writer *writer, object_symbol_id symbol)
{
    bool is_64 = writer->unit->is_64;
    uint16_t offset_type = is_64 ? COFF_AMD64_FROM_SECTION : COFF_I386_FROM_SECTION;
    uint16_t section_type = is_64 ? COFF_AMD64_SECTION : COFF_I386_SECTION;
    object_append_relocated_field(
        writer->section, (object_relocation){.symbol = symbol, .type = offset_type, .size = 4});
    object_append_relocated_field(
        writer->section, (object_relocation){.symbol = symbol, .type = section_type, .size = 2});
}

/* ---- Files ---- */

static void append_checksum(const codeview_writer *writer, lode_string bytes)
{
    append_number(writer, bytes.data ? MD5_DIGEST_LENGTH : 0, 1);
    append_number(writer, bytes.data ? CHECKSUM_MD5 : 0, 1);
    if (bytes.data) {
        MD5_CTX context;
        MD5Init(&context);
        MD5Update(&context, (const uint8_t *)bytes.data, bytes.size);
        MD5Final((uint8_t *)buffer_extend(writer->out, MD5_DIGEST_LENGTH), &context);
    }
    buffer_align(writer->out, 4);
}

static void write_files(codeview_writer *writer)
{
    const line_file *files = writer->unit->table->files.items;
    size_t count = writer->unit->table->files.count;
    size_t *name_offsets = ARENA_ARRAY(writer->unit->object->arena, size_t, count);
    size_t start = open_subsection(writer, SUBSECTION_NAMES);
    append_terminated_string(writer->out, STRING(""));
    for (size_t index = 0; index < count; index++)
        name_offsets[index] = append_terminated_string(writer->out, files[index].name) - start;
    close_subsection(writer, start);

    writer->checksum_offsets = ARENA_ARRAY(writer->unit->object->arena, uint32_t, count);
    start = open_subsection(writer, SUBSECTION_CHECKSUMS);
    for (size_t index = 0; index < count; index++) {
        writer->checksum_offsets[index] = (uint32_t)(writer->out->count - start);
        append_number(writer, name_offsets[index], 4);
        append_checksum(writer, writer->unit->file_contents[index]);
    }
    close_subsection(writer, start);
}

/* ---- Lines ---- */

static int compare_rows(const void *left, const void *right)
{
    const line_row *first = left;
    const line_row *second = right;
    if (first->file != second->file)
        return first->file < second->file ? -1 : 1;
    return first->offset < second->offset ? -1 : 1;
}

/* Writes the file's rows, which start at `first`, and returns where they end. */
static size_t write_rows(const codeview_writer *writer, const line_sequence *code, uint32_t file,
                         size_t first)
{
    const line_row *rows = code->rows.items;
    size_t end = first;
    while (end < code->rows.count && rows[end].file == file)
        end++;
    append_number(writer, writer->checksum_offsets[file], 4);
    append_number(writer, end - first, 4);
    append_number(writer, FILE_HEADER_SIZE + (end - first) * ROW_SIZE, 4);
    for (size_t index = first; index < end; index++) {
        append_number(writer, rows[index].offset, 4);
        append_number(writer, rows[index].line | ROW_IS_STATEMENT, 4);
    }
    return end;
}

static void write_lines(const codeview_writer *writer, line_sequence *code)
{
    size_t start = open_subsection(writer, SUBSECTION_LINES);
    append_address(writer, object_get_section_symbol(writer->unit->object, code->section));
    append_number(writer, 0, 2); /* flags */
    append_number(writer, object_get_section_size(code->section), 4);
    if (code->rows.count)
        qsort(code->rows.items, code->rows.count, sizeof(line_row), compare_rows);
    size_t done = 0;
    if (code->section == writer->unit->main_code) {
        for (uint32_t file = 0; file < writer->unit->table->files.count; file++)
            done = write_rows(writer, code, file, done);
    }
    while (done < code->rows.count)
        done = write_rows(writer, code, code->rows.items[done].file, done);
    close_subsection(writer, start);
}

/* ---- Symbols ---- */

static void write_producer(const codeview_writer *writer)
{
    const codeview_unit *unit = writer->unit;
    size_t start = open_record(writer, RECORD_OBJECT);
    append_number(writer, 0, 4); /* signature */
    append_terminated_string(writer->out, unit->object_path);
    close_record(writer, start);

    start = open_record(writer, RECORD_COMPILER);
    append_number(writer, unit->language, 4);
    append_number(writer, writer->unit->is_64 ? MACHINE_X86_64 : MACHINE_PENTIUM_PRO, 2);
    append_number(writer, 0, 6); /* the version of the front end */
    for (size_t index = 0; index < COUNT_OF(unit->producer_version); index++)
        append_number(writer, unit->producer_version[index], 2);
    append_terminated_string(writer->out, unit->producer);
    append_number(writer, 0, 2); /* ends a list of further strings */
    close_record(writer, start);
}

static uint32_t get_type_index(const codeview_symbol *entry)
{
    static const uint8_t by_size[] = {
        [1] = TYPE_8_BITS,  [2] = TYPE_16_BITS,   [4] = TYPE_32_BITS,
        [8] = TYPE_64_BITS, [10] = TYPE_FLOAT_80, [16] = TYPE_FLOAT_128,
    };
    if (entry->is_float && entry->data_size == 4)
        return TYPE_FLOAT_32;
    return entry->data_size < COUNT_OF(by_size) ? by_size[entry->data_size] : TYPE_NONE;
}

static void write_symbol(const codeview_writer *writer, const codeview_symbol *entry)
{
    const object_file *object = writer->unit->object;
    const object_symbol *symbol = object_get_symbol(object, entry->symbol);
    size_t start;
    if (object_get_section(object, symbol->section)->flags & COFF_SECTION_EXECUTE) {
        start = open_record(writer, RECORD_LABEL);
        append_address(writer, entry->symbol);
        append_number(writer, 0, 1); /* flags */
    } else {
        start = open_record(writer, symbol->binding != OBJECT_LOCAL ? RECORD_GLOBAL_DATA
                                                                    : RECORD_LOCAL_DATA);
        append_number(writer, get_type_index(entry), 4);
        append_address(writer, entry->symbol);
    }
    lode_string name = symbol->name;
    name.size = name.size < MAX_NAME_LENGTH ? name.size : MAX_NAME_LENGTH;
    append_terminated_string(writer->out, name);
    close_record(writer, start);
}

static void write_symbols(const codeview_writer *writer)
{
    size_t start = open_subsection(writer, SUBSECTION_SYMBOLS);
    write_producer(writer);
    VECTOR_EACH (symbol, &writer->unit->symbols)
        write_symbol(writer, symbol);
    close_subsection(writer, start);
}

/* The one type, which nothing uses: a procedure without arguments or a result. */
static void write_types(const codeview_writer *writer)
{
    append_number(writer, SIGNATURE, 4);
    size_t start = open_record(writer, RECORD_ARGUMENTS);
    append_number(writer, 0, 4); /* their count */
    close_record(writer, start);
    start = open_record(writer, RECORD_PROCEDURE_TYPE);
    append_number(writer, TYPE_VOID, 4);
    append_number(writer, 0, 4); /* the convention, attributes and count of arguments */
    append_number(writer, TYPE_FIRST_DEFINED, 4);
    close_record(writer, start);
}

void codeview_write_unit(const codeview_unit *unit, object_section *symbols, object_section *types)
{
    codeview_writer writer = {unit, symbols, .out = &symbols->contents};
    append_number(&writer, SIGNATURE, 4);
    write_files(&writer);
    VECTOR_EACH (sequence, &unit->table->sequences)
        write_lines(&writer, sequence);
    write_symbols(&writer);
    write_types(&(codeview_writer){.out = &types->contents});
}
