/* A line table is a header, with lists of directories and files, and then a program for a small
 * machine whose registers are an address, a file and a line. Some instructions put out a row of
 * them. */
#include "format/dwarf_lines.h"

#include "format/dwarf.h"

enum {
    CONTENT_PATH = 1,
    CONTENT_DIRECTORY = 2,
    LAST_OPCODE = 255,
};

/* ---- The header ---- */

/* A text goes to the result's name, and a number to its directory. */
static dwarf_path read_form(dwarf_line_table *table, dwarf_reader *reader, uint64_t form)
{
    static const uint8_t sizes[] = {[DWARF_FORM_DATA1] = 1,
                                    [DWARF_FORM_DATA2] = 2,
                                    [DWARF_FORM_DATA4] = 4,
                                    [DWARF_FORM_DATA8] = 8,
                                    [DWARF_FORM_DATA16] = 16};
    dwarf_path value = {.name = STRING("")};
    table->uses_strings |= form == DWARF_FORM_STRP;
    if (form == DWARF_FORM_STRING)
        value.name = dwarf_read_string(reader);
    else if (form == DWARF_FORM_STRP)
        value.name = dwarf_get_string(table->sections->strings,
                                      dwarf_read_number(reader, table->offset_size));
    else if (form == DWARF_FORM_LINE_STRP)
        value.name = dwarf_get_string(table->sections->line_strings,
                                      dwarf_read_number(reader, table->offset_size));
    else if (form == DWARF_FORM_UDATA)
        value.directory = dwarf_read_leb128(reader, false);
    else if (form < COUNT_OF(sizes) && sizes[form])
        value.directory = dwarf_read_number(reader, sizes[form]);
    else
        reader->has_failed = true;
    return value;
}

/* From version 5 on, a list begins by saying which fields its entries have. */
static void read_described_list(dwarf_line_table *table, dwarf_reader *reader,
                                dwarf_path_list *list)
{
    uint64_t field_count = dwarf_read_number(reader, 1);
    const dwarf_reader description = *reader;
    for (uint64_t index = 0; index < 2 * field_count; index++)
        dwarf_read_leb128(reader, false);
    for (uint64_t count = dwarf_read_leb128(reader, false);
         field_count && count && !reader->has_failed; count--) {
        dwarf_reader fields = description;
        dwarf_path entry = {.name = STRING("")};
        for (uint64_t index = 0; index < field_count; index++) {
            uint64_t content = dwarf_read_leb128(&fields, false);
            dwarf_path value = read_form(table, reader, dwarf_read_leb128(&fields, false));
            if (content == CONTENT_PATH)
                entry.name = value.name;
            else if (content == CONTENT_DIRECTORY)
                entry.directory = value.directory;
        }
        VECTOR_PUSH(list, entry);
    }
}

/* Before, entries count from 1. A file has a directory, a time and a size. */
static void read_plain_list(dwarf_reader *reader, dwarf_path_list *list, bool has_files)
{
    dwarf_path entry = {.name = STRING("")};
    do {
        VECTOR_PUSH(list, entry);
        entry.name = dwarf_read_string(reader);
        if (has_files && entry.name.size) {
            entry.directory = dwarf_read_leb128(reader, false);
            dwarf_read_leb128(reader, false);
            dwarf_read_leb128(reader, false);
        }
    } while (entry.name.size);
}

/* Leaves the unit's reader at the program. */
static bool read_header(dwarf_line_table *table, dwarf_reader *unit)
{
    unsigned version = (unsigned)dwarf_read_number(unit, 2);
    table->version = version;
    if (version >= 5)
        dwarf_read_bytes(unit, 2); /* the sizes of an address and of a segment */
    dwarf_reader header = dwarf_read_part(unit, dwarf_read_number(unit, table->offset_size));
    table->address_unit = dwarf_read_number(&header, 1);
    if (version >= 4)
        dwarf_read_bytes(&header, 1); /* operations to an instruction */
    table->starts_as_statement = dwarf_read_number(&header, 1);
    table->min_line_step = (int)(dwarf_read_number(&header, 1) ^ 0x80) - 0x80;
    table->line_step_count = (unsigned)dwarf_read_number(&header, 1);
    table->first_special = (unsigned)dwarf_read_number(&header, 1);
    table->operand_counts = dwarf_read_bytes(&header, table->first_special - 1);
    table->directories.count = table->files.count = 0;
    if (version >= 5) {
        read_described_list(table, &header, &table->directories);
        read_described_list(table, &header, &table->files);
    } else {
        read_plain_list(&header, &table->directories, false);
        read_plain_list(&header, &table->files, true);
    }
    return version >= 2 && version <= 5 && !header.has_failed && table->line_step_count > 0;
}

static dwarf_reader open_unit(const dwarf_line_sections *sections, size_t offset,
                              size_t *offset_size)
{
    dwarf_reader section = {string_skip(sections->lines, offset), sections->is_big_endian, false};
    return dwarf_read_unit(&section, offset_size);
}

size_t dwarf_table_end(const dwarf_line_sections *sections, size_t offset)
{
    size_t offset_size;
    dwarf_reader unit = open_unit(sections, offset, &offset_size);
    return unit.has_failed ? sections->lines.size
                           : (size_t)(unit.rest.data + unit.rest.size - sections->lines.data);
}

bool dwarf_open_table(dwarf_line_table *table, size_t offset)
{
    table->program = open_unit(table->sections, offset, &table->offset_size);
    table->last_step = DWARF_STEP_LAST_ROW;
    return read_header(table, &table->program);
}

void dwarf_free_table(dwarf_line_table *table)
{
    VECTOR_FREE(&table->directories);
    VECTOR_FREE(&table->files);
}

bool dwarf_lines_need_strings(const dwarf_line_sections *sections)
{
    dwarf_line_table table = {.sections = sections};
    for (size_t offset = 0; offset < sections->lines.size && !table.uses_strings;
         offset = dwarf_table_end(sections, offset))
        dwarf_open_table(&table, offset);
    dwarf_free_table(&table);
    return table.uses_strings;
}

/* ---- The program ---- */

static void advance_address(dwarf_line_table *table, uint64_t units)
{
    table->row.address += units * table->address_unit;
    if (units)
        table->row.view = 0;
}

static dwarf_step run_extended(dwarf_reader *program, dwarf_line_row *row)
{
    dwarf_reader operands = dwarf_read_part(program, dwarf_read_leb128(program, false));
    uint64_t opcode = dwarf_read_number(&operands, 1);
    if (opcode == DWARF_LINE_SET_ADDRESS) {
        row->address = dwarf_read_number(&operands, operands.rest.size);
        row->view = 0;
    } else if (opcode == DWARF_LINE_SET_DISCRIMINATOR) {
        row->discriminator = (uint32_t)dwarf_read_leb128(&operands, false);
    }
    return opcode == DWARF_LINE_END_SEQUENCE ? DWARF_STEP_LAST_ROW : DWARF_STEP_SILENT;
}

static dwarf_step run_step(dwarf_line_table *table)
{
    dwarf_reader *program = &table->program;
    dwarf_line_row *row = &table->row;
    if (!program->rest.size)
        return DWARF_STEP_END;
    unsigned opcode = (unsigned)dwarf_read_number(program, 1);
    if (opcode >= table->first_special) {
        advance_address(table, (opcode - table->first_special) / table->line_step_count);
        row->line += (opcode - table->first_special) % table->line_step_count;
        row->line += (uint64_t)table->min_line_step;
        return DWARF_STEP_ROW;
    }
    switch (opcode) {
    case DWARF_LINE_EXTENDED:
        return run_extended(program, row);
    case DWARF_LINE_COPY:
        return DWARF_STEP_ROW;
    case DWARF_LINE_ADVANCE_PC:
        advance_address(table, dwarf_read_leb128(program, false));
        break;
    case DWARF_LINE_ADVANCE_LINE:
        row->line += dwarf_read_leb128(program, true);
        break;
    case DWARF_LINE_SET_FILE:
        row->file = dwarf_read_leb128(program, false);
        return DWARF_STEP_FILE;
    case DWARF_LINE_NEGATE_STATEMENT:
        row->is_statement = !row->is_statement;
        break;
    case DWARF_LINE_CONST_ADD_PC:
        advance_address(table, (LAST_OPCODE - table->first_special) / table->line_step_count);
        break;
    case DWARF_LINE_FIXED_ADVANCE_PC: /* by definition, the view counts on */
        row->address += dwarf_read_number(program, 2);
        break;
    default:
        for (uint8_t count = (uint8_t)table->operand_counts.data[opcode - 1]; count > 0; count--)
            dwarf_read_leb128(program, false);
    }
    return DWARF_STEP_SILENT;
}

dwarf_step dwarf_next_step(dwarf_line_table *table)
{
    if (table->last_step == DWARF_STEP_LAST_ROW)
        table->row =
            (dwarf_line_row){.file = 1, .line = 1, .is_statement = table->starts_as_statement};
    if (table->last_step == DWARF_STEP_ROW) {
        table->row.view++;
        table->row.discriminator = 0;
    }
    do {
        table->last_step = run_step(table);
    } while (table->last_step == DWARF_STEP_SILENT);
    return table->last_step;
}

/* ---- Ranges ---- */

bool dwarf_next_range(dwarf_line_table *table, dwarf_line_row *row)
{
    for (;;) {
        bool is_in_sequence = table->last_step == DWARF_STEP_ROW;
        *row = table->row;
        while (dwarf_next_step(table) == DWARF_STEP_FILE)
            continue;
        if (table->last_step == DWARF_STEP_END)
            return false;
        if (is_in_sequence && row->address < table->row.address && row->file < table->files.count)
            return true;
    }
}

static dwarf_line_range get_range(const dwarf_line_table *table, const dwarf_line_row *row,
                                  uint64_t end)
{
    dwarf_path file = table->files.items[row->file];
    bool has_directory = file.directory > 0 && file.directory < table->directories.count &&
                         !string_starts_with(file.name, STRING("/"));
    return (dwarf_line_range){row->address, end,
                              has_directory ? table->directories.items[file.directory].name
                                            : STRING(""),
                              file.name, (uint32_t)row->line};
}

static bool visit_table(dwarf_line_table *table, dwarf_line_visitor *visit, void *context)
{
    for (dwarf_line_row row; dwarf_next_range(table, &row);) {
        dwarf_line_range range = get_range(table, &row, table->row.address);
        if (!visit(context, &range))
            return false;
    }
    return true;
}

void dwarf_visit_lines(const dwarf_line_sections *sections, dwarf_line_visitor *visit,
                       void *context)
{
    dwarf_line_table table = {.sections = sections};
    for (size_t offset = 0; offset < sections->lines.size;
         offset = dwarf_table_end(sections, offset)) {
        if (dwarf_open_table(&table, offset) && !visit_table(&table, visit, context))
            break;
    }
    dwarf_free_table(&table);
}
