#include "asm/nasm/format/debug.h"

#include "asm/nasm/keyword.h"

/* ---- Lines ---- */

static uint32_t number_file(line_table *table, lode_map *numbers, asm_token file)
{
    map_entry *entry = map_insert(numbers, atom_text(file));
    if (!entry->id) {
        VECTOR_PUSH(&table->files, (line_file){.name = atom_text(file)});
        entry->id = (uint32_t)table->files.count;
    }
    return entry->id - 1;
}

static bool continues_row(const asm_line *line, const asm_line *before)
{
    return line->section == before->section && line->origin->file == before->origin->file &&
           line->origin->line == before->origin->line;
}

line_table debug_build_line_table(const asm_state *as, uint64_t code_flag)
{
    line_table table = {};
    lode_map file_numbers = {};
    size_t *sequence_numbers = ARENA_ARRAY(as->arena, size_t, as->sections.count + 1);
    const asm_line *before = nullptr;
    uint32_t file = 0;
    VECTOR_EACH (line, &as->lines) {
        if (!line->has_output || (before && continues_row(line, before)))
            continue;
        if (!before || line->origin->file != before->origin->file)
            file = number_file(&table, &file_numbers, line->origin->file);
        before = line;
        if (!line->section || !(line->section->flags & code_flag))
            continue;
        size_t *number = &sequence_numbers[line->section->output->id];
        if (!*number) {
            VECTOR_PUSH(&table.sequences, (line_sequence){.section = line->section->output});
            *number = table.sequences.count;
        }
        VECTOR_PUSH(&table.sequences.items[*number - 1].rows,
                    (line_row){(uint32_t)line->offset, file, .line = line->origin->line});
    }
    map_free(&file_numbers);
    return table;
}

dwarf_unit debug_start_dwarf_unit(asm_state *as, object_file *object, const line_table *table)
{
    return (dwarf_unit){
        .object = object,
        .table = table,
        .directory = debug_get_directory(debug_get_real_path(as, as->options->source_path)),
        .producer = string_from(as->options->is_reproducible ? "NASM" : "NASM " DEBUG_NASM_VERSION),
    };
}

/* ---- Types ---- */

static size_t find_first_line(const asm_state *as, const asm_symbol *symbol)
{
    uint32_t sequence = symbol->origin ? symbol->origin->sequence : 0;
    size_t low = 0;
    for (size_t high = as->lines.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (as->lines.items[middle].origin->sequence < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NASM's smartalign writes its padding with `db`, except where it jumps over it. */
static bool is_padding_as_data(const asm_line *line)
{
    if (!line->has_output || !line->section ||
        (size_t)line->offset >= line->section->output->contents.count)
        return line->has_output;
    uint8_t opcode = (uint8_t)line->section->output->contents.items[line->offset];
    return opcode != X86_OPCODE_NEAR_JUMP && opcode != X86_OPCODE_SHORT_JUMP;
}

debug_type debug_get_type(const asm_state *as, const asm_symbol *symbol, const asm_symbol *next)
{
    size_t end = next ? find_first_line(as, next) : as->lines.count;
    for (size_t index = find_first_line(as, symbol); index < end; index++) {
        const asm_line *line = &as->lines.items[index];
        asm_line_kind kind = line->kind;
        if (kind.keyword == KEYWORD_RESERVE || (kind.keyword == KEYWORD_DATA && line->has_output))
            return (debug_type){kind.item_size, kind.has_float};
        /* To NASM, a prefix on its own is a byte of data too. */
        if ((kind.keyword == KEYWORD_PADDING && is_padding_as_data(line)) ||
            (kind.keyword == KEYWORD_NONE && line->has_output))
            return (debug_type){.size = 1};
    }
    return (debug_type){};
}

/* ---- Paths ---- */

lode_string debug_get_file_name(lode_string path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    return slash ? string_skip(path, (size_t)(slash + 1 - path.data)) : path;
}

lode_string debug_get_directory(lode_string path)
{
    size_t size = path.size - debug_get_file_name(path).size;
    return size ? string_slice(path, 0, size) : STRING(".");
}

lode_string debug_get_real_path(asm_state *as, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_string(as->arena, string_from(real));
    /* The output file does not exist yet. */
    lode_string written = string_from(path);
    if (!realpath(arena_string(as->arena, debug_get_directory(written)).data, real))
        return written;
    return arena_format(as->arena, "%s/%s", real[1] ? real : "", debug_get_file_name(written).data);
}
