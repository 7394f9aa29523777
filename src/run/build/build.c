/* From sources and objects to an executable, with no file in between. */
#include "run/build/build.h"

#include "base/output_file.h"
#include "dl/map_segments.h"
#include "link/link.h"
#include "run/build/pe_link.h"

#include <libgen.h>
#include <unistd.h>

/* ---- Linking ---- */

static void add_input(link_options *link, link_input_kind kind, const char *name)
{
    bool is_static = !link->interpreter;
    VECTOR_PUSH(&link->inputs, (link_input){.kind = kind, .name = name, .is_static = is_static});
}

/* The names end at a NULL. */
static void add_libraries(link_options *link, const char *const *names)
{
    while (*names)
        add_input(link, LINK_INPUT_LIBRARY, *names++);
}

/* The compiler's crtbegin.o and crtend.o are not linked, so that a program runs without a compiler.
 * Of what they provide, an executable with an .eh_frame_hdr needs only this. */
static const char startup_script[] = "PROVIDE_HIDDEN(__dso_handle = __ehdr_start);";

/* Without `libgcc_directory`, libgcc is not linked. */
static void list_inputs(link_options *link, const run_options *options, const build_unit *units,
                        const build_entries *entries, const char *libgcc_directory)
{
    VECTOR_EACH (directory, &options->library_directories)
        VECTOR_PUSH(&link->library_directories, *directory);
    if (libgcc_directory)
        VECTOR_PUSH(&link->library_directories, libgcc_directory);
    build_add_c_library_directories(&link->library_directories, entries->is_i386);

    bool has_c_library = !entries->has_start;
    link->has_eh_frame_hdr = has_c_library;
    if (has_c_library) {
        add_libraries(link, (const char *[]){":crt1.o", ":crti.o", NULL});
        add_input(link, LINK_INPUT_MEMORY, "the start-up script");
        VECTOR_LAST(&link->inputs)->contents = string_from(startup_script);
    }
    add_input(link, LINK_INPUT_GROUP_START, NULL);
    for (const build_unit *unit = units; unit < units + options->files.count; unit++) {
        add_input(link, unit->object.size ? LINK_INPUT_MEMORY : LINK_INPUT_PATH, unit->path);
        VECTOR_LAST(&link->inputs)->contents = unit->object;
        VECTOR_LAST(&link->inputs)->is_needed_by_path = entries->runs_at_once;
    }
    VECTOR_EACH (library, &options->libraries)
        add_input(link, LINK_INPUT_LIBRARY, *library);
    if (has_c_library)
        add_libraries(link, (const char *[]){"c", libgcc_directory ? "gcc" : NULL, "gcc_eh", NULL});
    add_input(link, LINK_INPUT_GROUP_END, NULL);
    if (has_c_library)
        add_input(link, LINK_INPUT_LIBRARY, ":crtn.o");
}

static const char *get_interpreter_path(const build_entries *entries)
{
    return entries->is_i386 ? DL_INTERPRETER_32 : DL_INTERPRETER_64;
}

/* A shared library among the files makes the program dynamic. It is found at run time by DT_RPATH,
 * which takes precedence over LD_LIBRARY_PATH, since the user has named that very file. */
static void add_run_paths(run_job *job, link_options *link, const build_unit *units,
                          const build_entries *entries)
{
    for (const build_unit *unit = units; unit < units + job->options->files.count; unit++) {
        if (!unit->is_shared_library)
            continue;
        link->interpreter = get_interpreter_path(entries);
        link->has_old_run_path = true;
        char *copy = (char *)arena_string(&job->arena, string_from(unit->path)).data;
        char *directory = arena_allocate(&job->arena, PATH_MAX);
        if (realpath(dirname(copy), directory))
            VECTOR_PUSH(&link->run_paths, directory);
    }
}

/* Other libraries are archives, which may need internal symbols of the static C library. */
static bool names_only_c_libraries(const run_options *options)
{
    VECTOR_EACH (library, &options->libraries) {
        if (strcmp(*library, "c") != 0 && strcmp(*library, "m") != 0 &&
            strcmp(*library, "pthread") != 0)
            return false;
    }
    return true;
}

/* Linking with the shared C library and loading it takes a third of the time of a static link. What
 * needs the static one, or libgcc, is left to a second attempt, which also gives the messages. */
static bool link_dynamically(run_job *job, const build_unit *units, const build_entries *entries,
                             int descriptor)
{
    link_options link = {
        .interpreter = get_interpreter_path(entries),
        .allows_text_relocations = LINK_NO,
        .checks_libraries = LINK_NO,
        .strips_symbols = !job->map,
    };
    lode_report report = {0};
    add_run_paths(job, &link, units, entries);
    list_inputs(&link, job->options, units, entries, NULL);
    bool succeeded = link_to_descriptor(&link, descriptor, &report);
    link_options_free(&link);
    if (succeeded)
        report_merge(job->report, &report);
    VECTOR_FREE(&report.text);
    return succeeded;
}

static bool link_units(run_job *job, const build_unit *units, const char *path, int descriptor)
{
    build_entries entries;
    if (!build_find_entries(job, units, &entries))
        return false;
    entries.runs_at_once = !path;
    job->is_freestanding = entries.has_start;
    job->word_size = entries.is_i386 ? 4 : 8;
    if (!path && !entries.has_start && names_only_c_libraries(job->options) &&
        link_dynamically(job, units, &entries, descriptor)) {
        run_end_step(job, "link", "with the shared C library");
        return true;
    }

    link_options link = {0};
    bool needs_libraries = !entries.has_start || job->options->libraries.count;
    const char *libgcc_directory =
        needs_libraries ? build_find_libgcc_directory(job, entries.is_i386) : NULL;
    add_run_paths(job, &link, units, &entries);
    list_inputs(&link, job->options, units, &entries, libgcc_directory);
    bool succeeded =
        path ? link_to_path(&link, path, job->report)
             : ftruncate(descriptor, 0) == 0 && link_to_descriptor(&link, descriptor, job->report);
    link_options_free(&link);
    if (!succeeded && entries.is_for_windows)
        build_note_windows(job);
    else if (!succeeded && entries.has_start && entries.has_references)
        report_note(job->report, NULL,
                    "a program with '_start' runs bare; to get the C library, start at 'main'");
    else if (!succeeded && !entries.has_start && !libgcc_directory)
        report_note(job->report, NULL,
                    "no %s-bit libgcc.a was found, which the static C library needs; it comes "
                    "with GCC",
                    entries.is_i386 ? "32" : "64");
    const char *c_library =
        link.interpreter ? "with the shared C library" : "with the static C library";
    run_end_step(job, "link", entries.has_start ? "bare" : c_library);
    return succeeded;
}

/* ---- For Windows ---- */

static bool check_windows_options(const run_job *job, const char *path)
{
    static const char *const built_in[] = {"kernel32", "msvcrt",  "user32",
                                           "advapi32", "shell32", "m"};
    if (path)
        report_error(job->report, NULL, "lode runs sources for Windows, but writes no .exe file");
    VECTOR_EACH (library, &job->options->libraries) {
        size_t index = 0;
        while (index < COUNT_OF(built_in) && strcasecmp(*library, built_in[index]) != 0)
            index++;
        if (index == COUNT_OF(built_in))
            report_error(job->report, NULL,
                         "-l%s: a source for Windows can use only the DLLs that "
                         "lode supplies, and those that it opens with LoadLibrary",
                         *library);
    }
    return !job->report->error_count;
}

static bool link_for_windows(run_job *job, const build_unit *units, int descriptor)
{
    size_t count = job->options->files.count;
    pe_link_input *inputs = ARENA_ARRAY(&job->arena, pe_link_input, count);
    for (size_t index = 0; index < count; index++)
        inputs[index] = (pe_link_input){units[index].path, units[index].object};
    job->word_size = run_targets_i386(job->options) ? 4 : 8;
    lode_buffer image = {0};
    bool is_linked = pe_link(inputs, count, job->word_size, &image, job->map, job->report);
    int error = output_append(&(lode_output){.descriptor = descriptor}, buffer_string(&image));
    if (error)
        report_error(job->report, NULL, "cannot write a file in memory: %s", strerror(error));
    VECTOR_FREE(&image);
    run_end_step(job, "link", "for Windows");
    return is_linked && !error;
}

/* ---- The addresses of source lines ---- */

static void map_lines(monitor_map *map, const build_unit *unit, uint32_t number)
{
    const asm_code_line *last = NULL;
    uint64_t base = 0;
    lode_string file = {0};
    VECTOR_EACH (line, &unit->assembled.code_lines) {
        if (!last || line->mark != last->mark)
            base = monitor_find_symbol(
                map, arena_format(&map->arena, "%s%u", unit->section_symbol_prefix, line->mark));
        if (!last || line->file.data != last->file.data)
            file = arena_string(&map->arena, line->file);
        last = line;
        if (base && line->end > line->start)
            VECTOR_PUSH(&map->lines, (monitor_line){base + line->start, base + line->end, file,
                                                    line->line, number});
    }
}

static void fill_map(const run_job *job, const build_unit *units, int descriptor)
{
    lode_file executable;
    if (file_open_descriptor(&executable, descriptor) == 0)
        monitor_map_add_elf(job->map, executable.contents);
    file_close(&executable);
    for (size_t index = 0; index < job->options->files.count; index++)
        map_lines(job->map, &units[index], (uint32_t)index + 1);
}

/* ---- The build ---- */

bool run_build_executable(run_job *job, const char *path, int descriptor)
{
    const run_string_list *files = &job->options->files;
    build_unit *units = ARENA_ARRAY(&job->arena, build_unit, files->count);
    bool is_for_windows = run_targets_windows(job->options);
    if (is_for_windows && !check_windows_options(job, path))
        return false;
    bool succeeded = true;
    for (size_t index = 0; index < files->count; index++) {
        units[index].path = files->items[index];
        if (job->map)
            units[index].section_symbol_prefix =
                arena_format(&job->arena, "..@lode.code.%zu.", index).data;
        succeeded &= build_make_object(job, &units[index], path);
    }
    succeeded = succeeded && (is_for_windows ? link_for_windows(job, units, descriptor)
                                             : link_units(job, units, path, descriptor));
    if (succeeded && job->map)
        fill_map(job, units, descriptor);
    for (size_t index = 0; index < files->count; index++) {
        file_close(&units[index].file);
        asm_result_free(&units[index].assembled);
    }
    return succeeded;
}

bool run_build(const run_options *options, const char *output_path, lode_report *report)
{
    run_job job = run_start_job(options, report);
    bool succeeded = run_build_executable(&job, output_path, -1);
    arena_free(&job.arena);
    return succeeded;
}
