/* Several rows can have one address. Their view numbers count them from 0, so that a location list
 * can refer to a point between two statements that have no code. */
#include "asm/gas/lines.h"

#include "asm/gas/directives.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/line_files.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "asm/gas/sections.h"
#include "object/dwarf_lines.h"
#include "object/dwarf_summary.h"

#include <elf.h>

/* ---- Rows ---- */

static line_sequence *obtain_sequence(gas_state *gas, gas_section *section)
{
    line_table *table = &gas->lines.table;
    if (!section->line_sequence) {
        VECTOR_PUSH(&table->sequences, (line_sequence){.section = section->output});
        section->line_sequence = (uint32_t)table->sequences.count;
    }
    return &table->sequences.items[section->line_sequence - 1];
}

static bool is_certainly_later(const object_section *section, object_location location,
                               object_location previous)
{
    if (location.offset != previous.offset)
        return true;
    for (uint32_t index = previous.fragment; index < location.fragment; index++) {
        if (section->fragments.items[index].kind == FRAGMENT_KIND_JUMP)
            return true;
    }
    return false;
}

static object_value create_label(gas_state *gas, object_location location)
{
    object_symbol_id id = gas_create_unnamed_symbol(gas);
    object_define_label(gas_get_symbol(gas, id), location);
    return (object_value){.plus = id};
}

/* If only padding separates the row from the previous one, the result depends on the layout. */
static object_value compute_view(gas_state *gas, object_location location)
{
    const gas_last_row *last = &gas->section->last_row;
    if (!last->location.section ||
        is_certainly_later(gas->section->output, location, last->location))
        return (object_value){};
    object_value view = last->view;
    view.addend++;
    if (location.fragment == last->location.fragment)
        return view;
    object_value is_same_address = create_label(gas, location);
    gas_apply_operator(gas, OPERATOR_EQUAL, &is_same_address, create_label(gas, last->location));
    gas_apply_operator(gas, OPERATOR_AND, &view, is_same_address);
    return view;
}

/* Returns the row's view number. Line 0 gets no row, and neither does a section without code. */
static object_value add_row(gas_state *gas, line_row row)
{
    gas_section *section = gas->section;
    object_location location = object_get_end(section->output);
    object_value view =
        row.flags & LINE_RESETS_VIEW ? (object_value){} : compute_view(gas, location);
    if (!row.line || !(section->parent->output->flags & SHF_EXECINSTR))
        return view;
    section->last_row = (gas_last_row){location, view};
    row.offset = (uint32_t)location.offset;
    row.fragment = location.fragment;
    line_sequence *sequence = obtain_sequence(gas, section);
    VECTOR_PUSH(&sequence->rows, row);
    return view;
}

static object_value add_stated_row(gas_state *gas)
{
    line_row *row = &gas->lines.row;
    object_value view = add_row(gas, *row);
    row->flags &= LINE_NOT_STATEMENT;
    row->discriminator = 0;
    gas->lines.has_pending_row = false;
    return view;
}

/* Code from a macro belongs to the line of the outermost call. */
static void add_generated_row(gas_state *gas)
{
    gas_location location = gas_locate_statement(gas);
    for (const gas_buffer *buffer = gas->input.buffer; buffer->definition;
         buffer = gas_find_buffer(gas, buffer->caller)) {
        if (buffer->is_macro)
            location = buffer->caller;
    }
    lode_location source = gas_find_line(gas, location);
    line_row *row = &gas->lines.row;
    uint32_t file = gas_obtain_file_number(gas, source.file);
    if (file == row->file && source.line == row->line && gas->section->line_sequence)
        return;
    *row = (line_row){.file = file, .line = source.line};
    add_row(gas, *row);
}

void gas_add_pending_row(gas_state *gas)
{
    if (gas->lines.has_pending_row)
        add_stated_row(gas);
    else
        add_generated_row(gas);
}

void gas_add_label_row(gas_state *gas)
{
    gas->lines.row.flags |= LINE_BASIC_BLOCK;
    add_stated_row(gas);
}

void gas_merge_rows(gas_state *gas, gas_section *subsection)
{
    if (!subsection->line_sequence)
        return;
    line_sequence *parent = obtain_sequence(gas, subsection->parent);
    line_sequence *sequence = obtain_sequence(gas, subsection);
    VECTOR_EACH (row, &sequence->rows) {
        row->offset += (uint32_t)subsection->output->parent_offset;
        row->fragment += subsection->output->first_fragment;
    }
    VECTOR_MOVE(&parent->rows, &sequence->rows);
}

/* ---- .loc ---- */

static bool parse_row_number(gas_state *gas, const char *name, int64_t max, uint32_t *field)
{
    int64_t number = 0;
    bool is_valid = gas_parse_bounded(gas, name, 0, max, &number);
    *field = (uint32_t)number;
    return is_valid;
}

/* view = "view" (name | "0" | "-0") */
static bool parse_view(gas_state *gas, lode_string *name, bool *has_view)
{
    *has_view = true;
    if (gas_consume(gas, '-'))
        gas->lines.row.flags |= LINE_RESETS_VIEW;
    else if (gas_peek(gas) != '0')
        return gas_parse_name(gas, name);
    return gas_expect(gas, '0');
}

static bool parse_loc_option(gas_state *gas, lode_string *view_name, bool *has_view)
{
    line_row *row = &gas->lines.row;
    lode_string word = gas_consume_word(gas);
    uint32_t number = 0;
    bool is_valid = true;
    if (string_equal(word, STRING("view")))
        return parse_view(gas, view_name, has_view);
    if (string_equal(word, STRING("discriminator")))
        return parse_row_number(gas, "discriminator", UINT32_MAX, &row->discriminator);
    if (string_equal(word, STRING("is_stmt"))) {
        is_valid = parse_row_number(gas, "value of is_stmt", 1, &number);
        row->flags = (row->flags & ~LINE_NOT_STATEMENT) | (number ? 0 : LINE_NOT_STATEMENT);
    } else if (string_equal(word, STRING("isa"))) {
        is_valid = parse_row_number(gas, "instruction set", UINT8_MAX, &number);
        row->isa = (uint8_t)number;
    } else if (string_equal(word, STRING("basic_block"))) {
        row->flags |= LINE_BASIC_BLOCK;
    } else if (string_equal(word, STRING("prologue_end"))) {
        row->flags |= LINE_PROLOGUE_END;
    } else if (string_equal(word, STRING("epilogue_begin"))) {
        row->flags |= LINE_EPILOGUE_BEGIN;
    } else {
        gas->cursor = word.data;
        return gas_expected(gas, "an option of '.loc'");
    }
    return is_valid;
}

/* loc = ".loc" file line [column] {option}
 * The row belongs to the next instruction, unless it has a view or another .loc comes first. */
bool gas_run_loc(gas_state *gas, int)
{
    gas_lines *lines = &gas->lines;
    line_row *row = &lines->row;
    if (lines->has_pending_row)
        add_stated_row(gas);
    const char *start = gas->cursor;
    if (!parse_row_number(gas, "file number", UINT32_MAX, &row->file) ||
        !parse_row_number(gas, "line", UINT32_MAX, &row->line))
        return false;
    if (lines->is_generated || row->file >= lines->table.files.count ||
        !lines->table.files.items[row->file].name.data)
        return gas_error(gas, start, "no '.file' directive has assigned the number %u", row->file);
    if (gas_has_class(gas_peek(gas), CHARACTER_DIGIT) &&
        !parse_row_number(gas, "column", UINT32_MAX, &row->column))
        return false;
    lode_string view_name = {};
    bool has_view = false;
    while (!gas_is_at_end(gas)) {
        if (!parse_loc_option(gas, &view_name, &has_view))
            return false;
    }
    lines->has_pending_row = true;
    if (!has_view)
        return true;
    gas_value view = {.terms = add_stated_row(gas)};
    return !view_name.size || gas_assign_symbol(gas, view_name, view, ASSIGN_VARIABLE);
}

bool gas_run_loc_mark_labels(gas_state *gas, int)
{
    uint32_t is_enabled;
    bool is_valid = parse_row_number(gas, "value", 1, &is_enabled);
    gas->lines.marks_labels = is_valid && is_enabled;
    return is_valid;
}

/* ---- Writing ---- */

static bool has_contents(gas_state *gas, const char *name)
{
    const gas_section *section = gas_find_section(gas, name);
    return section && section->output->contents.count;
}

static object_section *obtain_string_section(gas_state *gas, const char *name)
{
    object_section *section = gas_obtain_output_section(gas, name);
    section->flags |= SHF_MERGE | SHF_STRINGS;
    section->entry_size = 1;
    return section;
}

static lode_string get_source_path(gas_state *gas)
{
    const line_table *table = &gas->lines.table;
    const line_file *file = &table->files.items[table->files.count > 1];
    if (!file->directory)
        return file->name;
    return arena_format(&gas->arena, "%.*s/%.*s",
                        STRING_ARGS(table->directories.items[file->directory]),
                        STRING_ARGS(file->name));
}

static void write_summary(gas_state *gas, const dwarf_line_unit *lines)
{
    dwarf_summary unit = {
        .object = &gas->object,
        .table = lines->table,
        .version = lines->version,
        .address_size = lines->address_size,
        .name = get_source_path(gas),
        .directory = gas_get_compilation_directory(gas),
        .producer = STRING("GNU AS " GAS_COMPATIBLE_VERSION),
        .lines = lines->lines,
    };
    unit.info = gas_obtain_output_section(gas, ".debug_info");
    unit.abbreviations = gas_obtain_output_section(gas, ".debug_abbrev");
    unit.aranges = gas_obtain_output_section(gas, ".debug_aranges");
    unit.strings = obtain_string_section(gas, ".debug_str");
    if (lines->table->sequences.count > 1)
        unit.ranges =
            gas_obtain_output_section(gas, unit.version >= 5 ? ".debug_rnglists" : ".debug_ranges");
    dwarf_write_summary(&unit);
}

static void remove_empty_sequences(line_table *table)
{
    size_t count = 0;
    VECTOR_EACH (sequence, &table->sequences) {
        if (sequence->rows.count)
            table->sequences.items[count++] = *sequence;
    }
    table->sequences.count = count;
}

void gas_write_lines(gas_state *gas)
{
    gas_lines *lines = &gas->lines;
    bool has_info = has_contents(gas, ".debug_info");
    remove_empty_sequences(&lines->table);
    if (has_contents(gas, ".debug_line")) {
        if (lines->table.sequences.count && !lines->is_generated)
            gas_error_at(
                gas, gas_find_section(gas, ".debug_line")->location,
                "the source has both '.loc' directives and its own contents for '.debug_line'");
        return;
    }
    if (!lines->table.sequences.count && !has_info)
        return;
    gas_complete_files(gas);
    dwarf_line_unit unit = {&gas->object, &lines->table, lines->version, gas->target.word_size,
                            .lines = gas_obtain_output_section(gas, ".debug_line")};
    if (unit.version >= 5)
        unit.strings = obtain_string_section(gas, ".debug_line_str");
    dwarf_write_lines(&unit);
    if (!has_info)
        write_summary(gas, &unit);
}

void gas_free_lines(gas_lines *lines)
{
    line_table_free(&lines->table);
    map_free(&lines->directory_numbers);
    map_free(&lines->file_numbers);
}
