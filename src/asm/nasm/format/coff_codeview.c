/* Collects the files, lines and symbol types that -g adds to a Windows object. */
#include "asm/nasm/format/coff.h"
#include "asm/nasm/format/debug.h"
#include "object/codeview.h"

/* Makes the names absolute. A name from %line need not be that of a file, and has no contents. */
static const lode_string *read_files(asm_state *as, line_table *table)
{
    lode_string *contents = ARENA_ARRAY(as->arena, lode_string, table->files.count);
    for (size_t index = 0; index < table->files.count; index++) {
        const char *path = table->files.items[index].name.data;
        int error;
        const asm_source *source = sources_open(&as->sources, path, false, &error);
        if (source)
            contents[index] = source->file.contents.data ? source->file.contents : STRING("");
        table->files.items[index].name = debug_get_real_path(as, path);
    }
    return contents;
}

static void add_symbol(const asm_state *as, codeview_unit *unit, const asm_symbol *symbol,
                       const asm_symbol *next)
{
    bool is_code = symbol->section->flags & COFF_SECTION_EXECUTE;
    debug_type type = is_code ? (debug_type){} : debug_get_type(as, symbol, next);
    VECTOR_PUSH(&unit->symbols, (codeview_symbol){symbol->output_id, type.size, type.is_float});
}

static void add_symbols(const asm_state *as, codeview_unit *unit)
{
    const asm_symbol *previous = nullptr;
    VECTOR_EACH (symbol, &as->symbols.defined) {
        const asm_section *section = (*symbol)->section;
        if (!section || section->kind != SECTION_REAL)
            continue;
        if (previous)
            add_symbol(as, unit, previous, *symbol);
        previous = *symbol;
    }
    if (previous)
        add_symbol(as, unit, previous, nullptr);
}

static void prepend_empty_sequence(line_table *table, object_section *section)
{
    VECTOR_RESERVE(&table->sequences, 1);
    line_sequence *sequences = table->sequences.items;
    memmove(sequences + 1, sequences, table->sequences.count++ * sizeof *sequences);
    sequences[0] = (line_sequence){.section = section};
}

void coff_add_codeview(asm_state *as, object_file *object)
{
    const coff_state *state = as->format_state;
    const char *output_path = as->options->output_path;
    line_table table = debug_build_line_table(as, COFF_SECTION_EXECUTE);
    if (as->default_section->is_declared && !as->default_section->size)
        prepend_empty_sequence(&table, as->default_section->output);
    codeview_unit unit = {
        .object = object,
        .table = &table,
        .file_contents = read_files(as, &table),
        .main_code = as->default_section->output,
        .is_64 = state->target.is_64,
        .object_path = output_path ? debug_get_real_path(as, output_path) : STRING(""),
        .language = 'N',
        .producer_version = {2, 16, 300},
        .producer = STRING("The Netwide Assembler " DEBUG_NASM_VERSION),
    };
    add_symbols(as, &unit);
    codeview_write_unit(&unit, object->sections.items[0], object->sections.items[1]);
    VECTOR_FREE(&unit.symbols);
    line_table_free(&table);
}
