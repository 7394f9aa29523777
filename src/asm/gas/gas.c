/* The driver: creates the state, and runs the steps that follow parsing. */
#include "asm/gas/directives.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/frames.h"
#include "asm/gas/input.h"
#include "asm/gas/lines.h"
#include "asm/gas/messages.h"
#include "asm/gas/sections.h"
#include "asm/gas/symbol_table.h"
#include "base/memory.h"
#include "object/elf_fixups.h"

#include <elf.h>
#include <unistd.h>

static void report_layout_error(void *context, uint32_t source, const char *message)
{
    gas_error_at(context, source, "%s", message);
}

static void set_target(gas_state *gas)
{
    const gas_options *options = gas->options;
    bool is_i386 = options->target == GAS_I386;
    gas->target = (elf_target){
        .machine = is_i386 ? EM_386 : EM_X86_64,
        .word_size = options->target == GAS_X86_64 ? 8 : 4,
        .has_addends = !is_i386,
        .sets_info_link = true,
    };
    gas->mode = (x86_mode){.bits = is_i386 ? 32 : 64, .optimization = X86_OPTIMIZE_IMMEDIATES};
    gas->frames.table.address_size = gas->target.word_size;
    gas->frames.table.slot_size = gas->mode.bits / 8;
    gas->frames.table.cie_version = options->cie_version ? options->cie_version : 1;
}

static void define_option_symbol(gas_state *gas, const char *definition)
{
    size_t name_size = strcspn(definition, "=");
    char *end = nullptr;
    uint64_t value = definition[name_size] ? strtoull(definition + name_size + 1, &end, 0) : 0;
    if (!name_size || !end || *end || end == definition + name_size + 1)
        gas_error_at(gas, 0, "--defsym takes NAME=INTEGER, not '%s'", definition);
    else
        gas_assign_symbol(gas, (lode_string){definition, name_size},
                          (gas_value){.terms.addend = (int64_t)value}, ASSIGN_VARIABLE);
}

gas_state *gas_create(const gas_options *options, lode_report *report)
{
    gas_state *gas = memory_allocate(1, sizeof *gas);
    gas->options = options;
    gas->report = report;
    gas->object.arena = gas->input.sources.arena = &gas->arena;
    gas->front_end =
        (object_front_end){gas, gas_expand, report_layout_error, options->preempts_globals};
    gas->is_intel = options->is_intel_syntax;
    gas->has_bare_registers = options->has_bare_registers;
    gas->has_alternate_macros = options->has_alternate_macros;
    gas->move_mnemonic = x86_find_mnemonic(STRING("mov"));
    gas->lines.is_generated = options->generates_lines;
    gas->lines.version = options->dwarf_version ? options->dwarf_version : 3;
    gas->frames.has_eh_frame = true;
    set_target(gas);
    gas->section = gas_obtain_named_section(gas, ".text"); /* in the order of STANDARD_TEXT */
    gas_obtain_named_section(gas, ".data");
    gas_obtain_named_section(gas, ".bss");
    VECTOR_EACH (directory, &options->include_directories)
        VECTOR_PUSH(&gas->input.sources.directories, *directory);
    VECTOR_EACH (definition, &options->definitions)
        define_option_symbol(gas, *definition);
    return gas;
}

void gas_assemble_file(gas_state *gas, const char *path)
{
    if (path) {
        const asm_source *source = gas_open_source(gas, path, false);
        if (source)
            gas_run_source(gas, source->path, source->file.contents);
        return;
    }
    lode_file file;
    int error = file_open_descriptor(&file, STDIN_FILENO);
    if (error) {
        gas_fatal(gas, 0, "cannot read standard input: %s", strerror(error));
        return;
    }
    if (gas->options->output_path && file.is_mapped && file_is_at(&file, gas->options->output_path))
        gas_fatal(gas, 0, "the output would overwrite standard input");
    gas_assemble_text(gas, "{standard input}", file.contents);
    file_close(&file);
}

void gas_assemble_text(gas_state *gas, const char *name, lode_string text)
{
    gas_run_source(gas, arena_string(&gas->arena, string_from(name)).data,
                   arena_string(&gas->arena, text));
}

object_file *gas_get_object(gas_state *gas)
{
    return &gas->object;
}

gas_strings gas_get_dependencies(const gas_state *gas)
{
    return (gas_strings){gas->input.sources.dependencies.items,
                         .count = gas->input.sources.dependencies.count};
}

lode_string gas_get_printed_text(const gas_state *gas)
{
    return buffer_string(&gas->printed_text);
}

/* ---- Finishing ---- */

static void mark_stack(gas_state *gas)
{
    if (!gas->options->stack)
        return;
    object_section *note = gas_obtain_named_section(gas, ".note.GNU-stack")->output;
    note->flags = gas->options->stack == GAS_STACK_EXECUTABLE ? SHF_EXECINSTR : 0;
}

static void close_source(gas_state *gas)
{
    if (gas->input.conditionals.count)
        gas_error_at(gas, VECTOR_LAST(&gas->input.conditionals)->location, "this has no '.endif'");
    gas_close_frames(gas);
    mark_stack(gas);
    gas_close_sections(gas);
    gas_resolve_aliases(gas);
}

static void lay_out_object(gas_state *gas)
{
    size_t error_count = gas->error_count;
    object_lay_out(&gas->object, &gas->front_end);
    if (gas->error_count > error_count)
        return;
    gas_resolve_values(gas);
    gas_complete_sections(gas);
    gas_complete_symbols(gas);
    gas_write_lines(gas);
    gas_write_frames(gas);
    elf_resolve_fixups(&gas->object, &gas->target, &gas->front_end);
}

bool gas_finish(gas_state *gas, lode_buffer *out)
{
    if (!gas->input.has_ended || !gas->error_count)
        close_source(gas);
    if (!gas->error_count)
        lay_out_object(gas);
    if (!gas->error_count) {
        elf_compress_debug_sections(&gas->object, &gas->target, gas->options->compression);
        const char *error = elf_write_object(&gas->object, &gas->target, out);
        if (error)
            gas_error_at(gas, 0, "%s", error);
    }
    gas_flush_messages(gas);
    return !gas->error_count;
}

void gas_destroy(gas_state *gas)
{
    gas_flush_messages(gas);
    gas_free_input(&gas->input);
    gas_free_symbols(&gas->symbols);
    gas_free_sections(&gas->sections);
    gas_free_lines(&gas->lines);
    gas_free_frames(&gas->frames);
    object_free(&gas->object);
    map_free(&gas->keyword_numbers);
    VECTOR_FREE(&gas->keywords);
    VECTOR_FREE(&gas->scratch);
    VECTOR_FREE(&gas->printed_text);
    arena_free(&gas->arena);
    free(gas);
}
