/* From a source to an object in memory. */
#include "asm/gas/gas.h"
#include "elf/reader.h"
#include "monitor/protocol.h"
#include "run/build/build.h"
#include "run/file_type.h"

#include <elf.h>

static bool assemble_source(run_job *job, build_unit *unit, const char *output_path)
{
    const run_options *options = job->options;
    VECTOR(asm_setting) settings = {0};
    VECTOR_EACH (definition, &options->definitions)
        VECTOR_PUSH(&settings, (asm_setting){ASM_SETTING_DEFINE, *definition});
    VECTOR_EACH (directory, &options->include_directories)
        VECTOR_PUSH(&settings, (asm_setting){ASM_SETTING_INCLUDE_PATH, *directory});
    if (run_targets_windows(options)) /* else COFF loses the labels before the first section */
        VECTOR_PUSH(&settings, (asm_setting){ASM_SETTING_LINE, "section .text"});
    const char *slash = strrchr(unit->path, '/');
    if (slash) {
        lode_string own_directory = {unit->path, (size_t)(slash + 1 - unit->path)};
        VECTOR_PUSH(&settings, (asm_setting){ASM_SETTING_INCLUDE_PATH,
                                             arena_string(&job->arena, own_directory).data});
    }

    asm_options assembly = {
        .source_path = unit->path,
        .format = options->format ? options->format : "elf64",
        .settings = settings.items,
        .setting_count = settings.count,
        .output_path = output_path,
        .section_symbol_prefix = unit->section_symbol_prefix,
        .hook_table = options->checks_abi ? MONITOR_CODE : 0,
    };
    bool succeeded = asm_assemble(&assembly, &unit->assembled, job->report);
    unsigned bits = run_targets_i386(options) ? 32 : 64;
    if (succeeded && unit->assembled.last_bits != bits) {
        report_warning(job->report, FILE_LOCATION(unit->path),
                       "this source ends in 'bits %u', and the program starts in %u-bit mode",
                       unit->assembled.last_bits, bits);
        if (unit->assembled.last_bits == 32)
            report_note(job->report, NULL, "'-f %s32' makes a 32-bit program",
                        run_targets_windows(options) ? "win" : "elf");
    }
    unit->object = buffer_string(&unit->assembled.output);
    VECTOR_FREE(&settings);
    run_end_step(job, "assemble", unit->path);
    return succeeded;
}

/* ---- GNU syntax ---- */

static bool is_gnu_source(const build_unit *unit)
{
    return strcasecmp(strrchr(unit->path, '.'), ".s") == 0 &&
           gas_is_gnu_syntax(unit->file.contents);
}

static bool check_gnu_options(run_job *job, const build_unit *unit)
{
    bool is_supported = !run_targets_windows(job->options) && !job->options->checks_abi;
    if (!is_supported)
        report_error(job->report, FILE_LOCATION(unit->path),
                     "%s is not supported for a source in GNU syntax",
                     job->options->checks_abi ? "--check-abi" : "Windows");
    return is_supported;
}

/* As with gcc, a .S file is preprocessed. In a .s file, -D defines a constant. */
static bool assemble_gnu_source(run_job *job, build_unit *unit, const char *output_path)
{
    bool is_preprocessed = string_ends_with(string_from(unit->path), STRING(".S"));
    if (!check_gnu_options(job, unit) ||
        (is_preprocessed && !build_preprocess_assembly(job, unit, output_path)))
        return false;
    gas_options options = {
        .target = run_targets_i386(job->options) ? GAS_I386 : GAS_X86_64,
        .output_path = output_path,
        .generates_lines = job->is_explaining,
    };
    VECTOR_EACH (directory, &job->options->include_directories)
        VECTOR_PUSH(&options.include_directories, *directory);
    const char *slash = strrchr(unit->path, '/');
    if (slash)
        VECTOR_PUSH(
            &options.include_directories,
            arena_string(&job->arena, (lode_string){unit->path, (size_t)(slash + 1 - unit->path)})
                .data);
    VECTOR_EACH (definition, &job->options->definitions) {
        if (!is_preprocessed)
            VECTOR_PUSH(&options.definitions,
                        strchr(*definition, '=')
                            ? *definition
                            : arena_format(&job->arena, "%s=1", *definition).data);
    }
    gas_state *gas = gas_create(&options, job->report);
    gas_assemble_text(gas, unit->path, unit->file.contents);
    bool succeeded = gas_finish(gas, &unit->assembled.output);
    unit->object = buffer_string(&unit->assembled.output);
    gas_destroy(gas);
    VECTOR_FREE(&options.include_directories);
    VECTOR_FREE(&options.definitions);
    run_end_step(job, "assemble", unit->path);
    return succeeded;
}

/* ---- Any file ---- */

static bool is_shared_object(lode_string contents)
{
    elf_file file;
    return elf_open(&file, contents.data, contents.size) == ELF_OK && file.header.type == ET_DYN;
}

bool build_make_object(run_job *job, build_unit *unit, const char *output_path)
{
    int error = file_open(&unit->file, unit->path);
    if (error) {
        report_error(job->report, FILE_LOCATION(unit->path), "cannot open: %s", strerror(error));
        return false;
    }
    if (output_path && file_is_at(&unit->file, output_path)) {
        report_error(job->report, FILE_LOCATION(unit->path), "the output would replace this input");
        return false;
    }
    run_file_type kind = run_detect_file_type(unit->path, unit->file.contents);
    if (kind == RUN_FILE_ASSEMBLY)
        return (is_gnu_source(unit) ? assemble_gnu_source : assemble_source)(job, unit,
                                                                             output_path);
    if (kind == RUN_FILE_C)
        return build_compile_c(job, unit, output_path);
    unit->is_shared_library = is_shared_object(unit->file.contents);
    if (kind == RUN_FILE_OBJECT || run_targets_windows(job->options))
        unit->object = unit->file.contents;
    return true;
}
