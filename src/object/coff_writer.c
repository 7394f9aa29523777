/* The file consists of the headers, each section with its relocations, the symbol table and the
 * string table. The symbol table has two records for the file, two for each section, one for the
 * address 0, and then the object's symbols. */
#include "object/coff_writer.h"

#include "object/string_table.h"

#include <zlib.h>

constexpr uint32_t MAX_NAME_OFFSET = 9'999'999; /* a section header has seven digits for it */
constexpr uint32_t STRING_TABLE_HEADER_SIZE = 4;

typedef struct {
    object_file *object;
    const coff_options *options;
    lode_buffer strings;
    uint32_t *name_offsets; /* by section id; 0 for a short name */
    lode_buffer *out;
} coff_writer;

typedef struct {
    lode_string name;
    uint32_t name_offset;
    uint32_t value;
    uint16_t section;
    uint16_t type;
    uint8_t class;
    uint8_t auxiliary_count;
} symbol_record;

static void append_number(const coff_writer *writer, uint64_t value, size_t size)
{
    buffer_append_little_endian(writer->out, value, size);
}

/* Returns the offset of a long name in the string table, or 0 for a short one. */
static uint32_t store_name(coff_writer *writer, lode_string name)
{
    if (name.size <= COFF_NAME_SIZE)
        return 0;
    return STRING_TABLE_HEADER_SIZE + append_terminated_string(&writer->strings, name);
}

static uint32_t get_zero_symbol_index(const object_file *object)
{
    return 2 + 2 * (uint32_t)object->sections.count;
}

uint32_t coff_number_symbols(object_file *object)
{
    uint32_t count = get_zero_symbol_index(object) + 1;
    VECTOR_EACH (symbol, &object->symbols)
        symbol->table_index = symbol->type == OBJECT_SECTION ? 2 * symbol->section : count++;
    return count;
}

/* ---- Relocations ---- */

static bool has_relocation_overflow(const object_section *section)
{
    return section->relocations.count >= UINT16_MAX;
}

/* Includes the first record after an overflow, which only contains this count. */
static size_t count_relocation_records(const object_section *section)
{
    return section->relocations.count + has_relocation_overflow(section);
}

int64_t coff_get_implicit_addend(const object_file *object, coff_target target,
                                 const object_relocation *relocation)
{
    uint64_t addend = (uint64_t)relocation->addend;
    /* Windows counts from the end of the field, and DJGPP from the start of its section. */
    if (relocation->is_relative)
        addend += target.is_windows ? relocation->size : -relocation->offset;
    /* DJGPP's linker subtracts the symbol's value in this file: a common symbol's size. */
    const object_symbol *symbol =
        relocation->symbol ? object_get_symbol(object, relocation->symbol) : nullptr;
    if (!target.is_windows && symbol && symbol->section == OBJECT_COMMON)
        addend += (uint32_t)symbol->size;
    return (int64_t)addend;
}

static void write_section(const coff_writer *writer, object_section *section)
{
    const object_file *object = writer->object;
    VECTOR_EACH (relocation, &section->relocations)
        object_store_field(&section->contents, relocation->offset, relocation->size,
                           coff_get_implicit_addend(object, writer->options->target, relocation));
    buffer_append_string(writer->out, buffer_string(&section->contents));
    if (has_relocation_overflow(section)) {
        append_number(writer, count_relocation_records(section), 4);
        buffer_fill(writer->out, 0, COFF_RELOCATION_SIZE - 4);
    }
    VECTOR_EACH (relocation, &section->relocations) {
        uint64_t index = relocation->symbol
                             ? object_get_symbol(object, relocation->symbol)->table_index
                             : get_zero_symbol_index(object);
        append_number(writer, relocation->offset | index << 32, 8);
        append_number(writer, relocation->type, 2);
    }
}

/* ---- Headers ---- */

static uint64_t get_size_in_file(const object_section *section)
{
    return section->contents.count + count_relocation_records(section) * COFF_RELOCATION_SIZE;
}

static void write_header(const coff_writer *writer, uint64_t symbols_offset, size_t record_count)
{
    coff_target target = writer->options->target;
    append_number(writer, target.is_64 ? COFF_MACHINE_AMD64 : COFF_MACHINE_I386, 2);
    append_number(writer, writer->object->sections.count, 2);
    append_number(writer, 0, 4); /* no time stamp, so that the output is reproducible */
    append_number(writer, symbols_offset, 4);
    append_number(writer, record_count, 4);
    append_number(writer, 0, 2); /* no optional header */
    append_number(writer, target.is_windows ? 0 : COFF_FILE_32_BIT | COFF_FILE_NO_LINE_NUMBERS, 2);
}

static uint64_t get_section_flags(const object_section *section)
{
    int alignment = (int)min_u64(section->alignment, COFF_MAX_ALIGNMENT);
    return section->flags | (uint64_t)__builtin_ffs(alignment) << COFF_ALIGNMENT_SHIFT |
           (section->group ? COFF_SECTION_COMDAT : 0) |
           (has_relocation_overflow(section) ? COFF_SECTION_MANY_RELOCATIONS : 0);
}

static void write_section_header(const coff_writer *writer, const object_section *section,
                                 uint64_t offset)
{
    uint64_t size = object_get_section_size(section);
    if (writer->name_offsets[section->id])
        buffer_format(writer->out, "/%07u", writer->name_offsets[section->id]);
    else
        append_padded_string(writer->out, section->name, COFF_NAME_SIZE);
    append_number(writer, 0, 8); /* the virtual size and address */
    append_number(writer, size, 4);
    append_number(writer, section->has_contents ? offset : 0, 4);
    append_number(writer, section->has_contents ? offset + size : 0, 4);
    append_number(writer, 0, 4); /* the offset of line numbers */
    append_number(writer, min_u64(section->relocations.count, UINT16_MAX), 2);
    append_number(writer, 0, 2); /* their count */
    append_number(writer, get_section_flags(section), 4);
}

/* ---- Symbols ---- */

static void write_record(const coff_writer *writer, symbol_record record)
{
    if (record.name_offset)
        append_number(writer, (uint64_t)record.name_offset << 32, COFF_NAME_SIZE);
    else
        append_padded_string(writer->out, record.name, COFF_NAME_SIZE);
    append_number(writer, record.value, 4);
    append_number(writer, record.section, 2);
    append_number(writer, record.type, 2);
    append_number(writer, record.class, 1);
    append_number(writer, record.auxiliary_count, 1);
}

/* CRC-32 without the inversions at either end. */
static uint64_t compute_checksum(lode_string bytes)
{
    return ~crc32_z(UINT32_MAX, (const Bytef *)bytes.data, bytes.size);
}

static void write_section_symbol(const coff_writer *writer, const object_section *section)
{
    const object_group *group =
        section->group ? object_get_group(writer->object, section->group) : &(object_group){};
    bool is_associative = section->group && group->leader != section->id;
    write_record(writer, (symbol_record){.name = section->name,
                                         .section = (uint16_t)section->id,
                                         .class = COFF_CLASS_STATIC,
                                         .auxiliary_count = 1});
    append_number(writer, object_get_section_size(section), 4);
    append_number(writer, count_relocation_records(section), 2);
    append_number(writer, 0, 2); /* no line numbers */
    append_number(writer, section->group ? compute_checksum(buffer_string(&section->contents)) : 0,
                  4);
    append_number(writer, is_associative ? group->leader : 0, 2);
    append_number(writer, is_associative ? COFF_SELECT_ASSOCIATIVE : group->selection, 4);
}

static void write_symbol(coff_writer *writer, const object_symbol *symbol)
{
    symbol_record record = {
        .name = symbol->name,
        .name_offset = store_name(writer, symbol->name),
        .value = (uint32_t)(symbol->section == OBJECT_COMMON ? symbol->size : symbol->value),
        .type = symbol->type == OBJECT_FUNCTION ? COFF_TYPE_FUNCTION : 0,
        .class = symbol->binding == OBJECT_LOCAL ? COFF_CLASS_STATIC : COFF_CLASS_EXTERNAL,
    };
    if (object_is_in_section(symbol))
        record.section = (uint16_t)symbol->section;
    else if (symbol->section == OBJECT_ABSOLUTE)
        record.section = COFF_IN_ABSOLUTE;
    write_record(writer, record);
}

static void write_symbols(coff_writer *writer)
{
    write_record(writer, (symbol_record){.name = STRING(".file"),
                                         .section = COFF_IN_DEBUG,
                                         .class = COFF_CLASS_FILE,
                                         .auxiliary_count = 1});
    append_padded_string(writer->out, writer->options->source_name, COFF_SYMBOL_SIZE);
    VECTOR_EACH (section, &writer->object->sections)
        write_section_symbol(writer, *section);
    write_record(writer, (symbol_record){.name = STRING(".absolut"),
                                         .section = COFF_IN_ABSOLUTE,
                                         .class = COFF_CLASS_STATIC});
    VECTOR_EACH (symbol, &writer->object->symbols) {
        if (symbol->type != OBJECT_SECTION)
            write_symbol(writer, symbol);
    }
}

/* ---- The file ---- */

static void store_section_names(coff_writer *writer)
{
    const object_file *object = writer->object;
    const object_section_id *order = writer->options->name_order;
    writer->name_offsets = ARENA_ARRAY(object->arena, uint32_t, object->sections.count + 1);
    for (uint32_t index = 0; index < object->sections.count; index++) {
        object_section_id id = order ? order[index] : index + 1;
        writer->name_offsets[id] = store_name(writer, object_get_section(object, id)->name);
    }
}

static const char *check_section(const coff_writer *writer, const object_section *section)
{
    lode_arena *arena = writer->object->arena;
    if (has_relocation_overflow(section) && !writer->options->target.is_windows)
        return arena_format(arena, "'%.*s' has more than the %d relocations that 'coff' allows",
                            STRING_ARGS(section->name), UINT16_MAX - 1)
            .data;
    if (object_get_section_size(section) > UINT32_MAX)
        return arena_format(arena, "'%.*s' is larger than COFF's limit of 4 GiB",
                            STRING_ARGS(section->name))
            .data;
    if (writer->name_offsets[section->id] > MAX_NAME_OFFSET)
        return "the names of the sections are longer than COFF's limit of 10 MB";
    return nullptr;
}

static const char *write_file(coff_writer *writer)
{
    object_file *object = writer->object;
    uint64_t offset = COFF_HEADER_SIZE + object->sections.count * COFF_SECTION_SIZE;
    uint64_t symbols_offset = offset;
    VECTOR_EACH (section, &object->sections) {
        const char *error = check_section(writer, *section);
        if (error)
            return error;
        symbols_offset += get_size_in_file(*section);
    }
    if (symbols_offset > UINT32_MAX)
        return "the object is larger than COFF's limit of 4 GiB";

    size_t record_count = coff_number_symbols(object);
    VECTOR_RESERVE(writer->out, symbols_offset + (record_count + 1) * COFF_SYMBOL_SIZE);
    write_header(writer, symbols_offset, record_count);
    VECTOR_EACH (section, &object->sections) {
        write_section_header(writer, *section, offset);
        offset += get_size_in_file(*section);
    }
    VECTOR_EACH (section, &object->sections)
        write_section(writer, *section);
    write_symbols(writer);
    append_number(writer, STRING_TABLE_HEADER_SIZE + writer->strings.count, 4);
    buffer_append_string(writer->out, buffer_string(&writer->strings));
    return nullptr;
}

const char *coff_write_object(object_file *object, const coff_options *options, lode_buffer *out)
{
    if (object->sections.count > COFF_MAX_SECTIONS)
        return arena_format(object->arena, "there are %zu sections, and COFF allows %d",
                            object->sections.count, COFF_MAX_SECTIONS)
            .data;
    coff_writer writer = {object, options, .out = out};
    store_section_names(&writer);
    const char *error = write_file(&writer);
    VECTOR_FREE(&writer.strings);
    return error;
}
