/* The driver: runs the passes in order. */
#include "base/clock.h"
#include "link/diagnostics/reports.h"
#include "link/input/inputs.h"
#include "link/lto/lto.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/target/target.h"

typedef struct {
    const char *name;
    void (*run)(linker *link);
    void (*release)(linker *link);
    bool is_final; /* -r leaves it to a later link */
    bool runs_after_errors;
} link_pass;

static void merge_attributes(linker *link)
{
    if (link->target->merge_attributes)
        link->target->merge_attributes(link);
}

static const link_pass passes[] = {
    {"open inputs", .run = open_inputs, .release = release_inputs},
    {"read names", .run = read_names},
    {"resolve symbols", .run = resolve_symbols, .release = release_resolution},
    {"LTO", .run = run_lto},
    {"build sections", .run = build_sections},
    {"define symbols", .run = define_symbols, .release = release_symbol_warnings},
    {"declare script symbols", .run = declare_script_symbols, .release = release_boundary_symbols},
    {"load dependencies", .run = load_dependencies, .release = release_dependencies},
    {"choose exports", .run = choose_exports},
    {"merge attributes", .run = merge_attributes},
    {"GC sections", .run = gc_sections},
    {"ICF", .run = fold_identical_code, .is_final = true},
    {"merge CTF", .run = merge_ctf_sections},
    {"place sections", .run = place_sections, .release = release_output_sections},
    {"export boundaries", .run = export_boundary_symbols, .is_final = true},
    {"check libraries", .run = check_library_uses, .is_final = true},
    {"merge constants", .run = merge_constants, .is_final = true},
    {"prune .eh_frame", .run = prune_eh_frame},
    {"scan relocations", .run = scan_relocations, .release = release_scan_results,
     .is_final = true},
    {"check references", .run = check_references, .is_final = true},
    {"allocate GOT and PLT", .run = allocate_got_plt_entries, .release = release_got_plt_entries,
     .is_final = true},
    {"merge properties", .run = merge_properties},
    {"plan PLT", .run = plan_plt, .is_final = true},
    {"plan unwind tables", .run = plan_unwind_tables},
    {"separate relocations", .run = separate_dynamic_relocations,
     .release = release_separate_tables, .is_final = true},
    {"plan dynamic tables", .run = plan_dynamic_tables, .release = release_dynamic_tables,
     .is_final = true},
    {"assign addresses", .run = assign_addresses, .release = release_layout},
    {"check header references", .run = check_header_references, .is_final = true},
    {"check lost relocations", .run = check_lost_relocations},
    {"check permissions", .run = check_permissions},
    {"check cross references", .run = check_cross_references, .is_final = true},
    {"split dynamic relocations", .run = split_dynamic_relocations, .is_final = true},
    {"gdb index", .run = build_gdb_index, .is_final = true},
    {"emit relocations", .run = plan_emitted_relocations},
    {"plan symbol table", .run = plan_symbol_table},
    {"compress debug sections", .run = compress_debug_sections},
    {"assign file offsets", .run = assign_file_offsets},
    {"write reports", .run = write_listings, .runs_after_errors = true},
    {"write output", .run = write_output},
    {"write import library", .run = write_import_library, .is_final = true},
};

typedef struct {
    double elapsed;
    double processor; /* of all threads */
    double parallel;
} link_time;

static link_time get_time(const linker *link)
{
    if (!link->options->timings)
        return (link_time){0};
    return (link_time){clock_milliseconds(CLOCK_MONOTONIC),
                       clock_milliseconds(CLOCK_PROCESS_CPUTIME_ID),
                       parallel_milliseconds(link->pool)};
}

static void print_time(const linker *link, const char *name, link_time start)
{
    link_time end = get_time(link);
    double elapsed = end.elapsed - start.elapsed;
    if (link->options->timings)
        buffer_format(link->options->timings,
                      "%-24s%9.2f ms elapsed%9.2f ms processor%9.2f ms serial\n", name, elapsed,
                      end.processor - start.processor, elapsed - (end.parallel - start.parallel));
}

static void release_passes(linker *link)
{
    for (size_t index = COUNT_OF(passes); index-- > 0;) {
        if (passes[index].release)
            passes[index].release(link);
    }
    arena_free(&link->arena);
}

static bool run_passes(linker *link, lode_report *messages)
{
    lode_report report = {0};
    link->report = &report;
    link_time start = get_time(link);
    for (size_t index = 0; index < COUNT_OF(passes); index++) {
        if ((passes[index].is_final && link->options->is_relocatable) ||
            (report.error_count && !passes[index].runs_after_errors))
            continue;
        link_time pass_start = get_time(link);
        passes[index].run(link);
        print_time(link, passes[index].name, pass_start);
        if (link->options->warnings_are_errors && report.warning_count && !report.error_count)
            report_error(&report, NULL, "--fatal-warnings makes a warning an error");
    }
    lto_close(link);
    print_time(link, "total", start);
    if (!link->options->skips_cleanup)
        release_passes(link);
    bool has_succeeded = report.error_count == 0;
    report_merge(messages, &report);
    return has_succeeded;
}

bool link_to_path(const link_options *options, const char *path, lode_report *report)
{
    return run_passes(&(linker){.options = options, .output_path = path}, report);
}

bool link_to_descriptor(const link_options *options, int descriptor, lode_report *report)
{
    return run_passes(&(linker){.options = options, .descriptor = descriptor}, report);
}

/* A linker with only its target, for queries that need no inputs. */
static linker make_empty_linker(const link_options *options)
{
    linker link = {.options = options};
    if (options->emulation)
        link.emulation = find_emulation(string_from(options->emulation));
    apply_target_defaults(&link);
    return link;
}

const char *link_get_format_name(const link_options *options)
{
    return options->is_flat_binary ? "binary" : make_empty_linker(options).target->format_name;
}

void link_default_script(const link_options *options, lode_buffer *out)
{
    linker link = make_empty_linker(options);
    buffer_format(out, "OUTPUT_FORMAT(\"%s\")\nENTRY(_start)\n", link.target->format_name);
    for (const char *const *directory = link.target->library_directories; *directory; directory++)
        buffer_format(out, "SEARCH_DIR(\"%s\");\n", *directory);
    buffer_append_string(out, script_build_default(&link).text);
    arena_free(&link.arena);
}

void link_options_free(link_options *options)
{
    link_names *lists[] = {
        &options->library_directories,
        &options->default_directories,
        &options->plugin_options,
        &options->undefined_symbols,
        &options->wrapped_symbols,
        &options->required_symbols,
        &options->ignored_symbols,
        &options->unique_sections,
        &options->auxiliary_filters,
        &options->audit_libraries,
        &options->dependency_audit_libraries,
        &options->run_paths,
        &options->needed_directories,
        &options->version_scripts,
        &options->dynamic_lists,
        &options->exported_symbols,
        &options->export_lists,
        &options->excluded_libraries,
        &options->traced_symbols,
        &options->explained_symbols,
    };
    for (size_t index = 0; index < COUNT_OF(lists); index++)
        VECTOR_FREE(lists[index]);
    VECTOR_FREE(&options->inputs);
    VECTOR_FREE(&options->response_files);
    VECTOR_FREE(&options->remappings);
    VECTOR_FREE(&options->section_addresses);
    VECTOR_FREE(&options->segment_addresses);
    map_free(&options->retained_symbols);
}
