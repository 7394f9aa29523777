/* lode ld: GNU ld's command line. */
#include "base/clock.h"
#include "base/fast_exit.h"
#include "base/response_file.h"
#include "cli/commands.h"
#include "cli/ld_options.h"
#include "cli/ld_plugin.h"

#include <ctype.h>
#include <errno.h>
#include <sys/resource.h>

/* Builds cut the script out from between the two rules. */
static void list_default_script(const link_options *options)
{
    const char *rule = "==================================================\n";
    VECTOR_EACH (input, &options->inputs) {
        if (input->kind == LINK_INPUT_SCRIPT)
            return;
    }
    if (options->is_relocatable)
        return;
    buffer_format(options->listing, "using internal linker script:\n%s", rule);
    link_default_script(options, options->listing);
    buffer_format(options->listing, "%s", rule);
}

/* NULL unless --stats names a file. A leading "+" requests appending. */
static const char *get_statistics_file(const ld_command *command)
{
    const char *path = command->statistics_path;
    return path && *path && strcmp(path, "-") != 0 ? path + (*path == '+') : NULL;
}

static void check_outputs(ld_command *command, const response_files *responses)
{
    const char *paths[] = {command->output, command->link.map_path, command->link.dependency_path,
                           command->link.import_library_path, get_statistics_file(command)};
    response_check_outputs(responses, paths, COUNT_OF(paths), &command->report);
}

/* Applies the options that override others, wherever those are. */
static void apply_overriding_options(ld_command *command)
{
    link_options *link = &command->link;
    if (link->has_retained_symbols)
        link->strips_symbols = link->strips_debug = false;
    link->strips_debug |= link->omits_section_headers;
    link->warnings_are_errors &= !command->suppresses_messages;
}

static void print_requested_settings(ld_command *command)
{
    if (command->shows_sysroot && command->link.sysroot)
        puts(command->link.sysroot);
    if (command->shows_output_format)
        puts(link_get_format_name(&command->link));
    command->is_done |=
        command->shows_sysroot || ((command->has_shown_version || command->shows_output_format) &&
                                   command->link.inputs.count == 0);
}

static void read_command(ld_command *command, char **arguments)
{
    response_files *responses = &command->link.response_files;
    char **expanded = response_expand(arguments + 1, responses, &command->arena, &command->report);
    option_reader reader = {ld_options, ld_option_count, expanded, &command->report,
                            .allows_one_dash = true};
    for (option_match match; !command->is_done && options_next(&reader, &match);) {
        const char *next = *reader.arguments;
        if (match.id == SMALL_DATA_SIZE && !match.value && next && isdigit((unsigned char)*next))
            match.value = *reader.arguments++;
        ld_apply_option(command, match);
    }
    apply_overriding_options(command);
    command->link.has_default_path = !command->output;
    command->output = command->output ? command->output : "a.out";
    print_requested_settings(command);
    check_outputs(command, responses);
}

/* The processor time and the peak memory, after any durations of the phases in `text`. */
static void write_statistics(ld_command *command, lode_buffer *text)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    buffer_format(text, "lode: total time in link: %.6f\nlode: peak memory: %ld KiB\n",
                  clock_milliseconds(CLOCK_PROCESS_CPUTIME_ID) / 1000, usage.ru_maxrss);
    const char *path = get_statistics_file(command);
    FILE *stream = path ? fopen(path, path == command->statistics_path ? "we" : "ae")
                   : *command->statistics_path ? stdout
                                               : stderr;
    if (stream)
        fwrite(text->items, 1, text->count, stream);
    if (path && (!stream || fclose(stream) != 0))
        report_error(&command->report, FILE_LOCATION(path), "cannot write: %s", strerror(errno));
}

static void run_link(ld_command *command)
{
    lode_buffer statistics = {};
    command->link.statistics_path = get_statistics_file(command);
    if (command->statistics_path && *command->statistics_path)
        command->link.timings = &statistics;
    bool has_succeeded = link_to_path(&command->link, command->output, &command->report);
    if (has_succeeded && command->suppresses_messages)
        command->report.text.count = 0;
    if (has_succeeded && command->statistics_path)
        write_statistics(command, &statistics);
    VECTOR_FREE(&statistics);
}

int command_ld(char **arguments)
{
    lode_buffer listing = {0};
    ld_command command = {.link.listing = &listing, .link.has_sysv_hash = true};
    command.link.execstack_warning = LINK_WARN_EXECSTACK_OBJECTS;
    command.link.warns_of_rwx_by_default = true;
    command.link.target.bti_report = command.link.target.gcs_report = LINK_REPORT_WARNING;
    command.link.load_plugin = ld_load_plugin;
    command.link.plugin_context = arguments;
#ifndef LODE_SANITIZE
    command.link.skips_cleanup = true;
#endif
    command.link.emulation = link_find_emulation(basename(arguments[0]));
    ld_read_environment(&command);
    read_command(&command, arguments);
    if (command.shows_script)
        list_default_script(&command.link);
    bool may_fork = command.link.skips_cleanup && !command.must_not_fork;
    if (!command.is_done && !command.report.error_count) {
        if (may_fork)
            fast_exit_hold_file(command.output);
        run_link(&command);
    }
    fwrite(buffer_string(&listing).data, 1, listing.count, stdout);
    report_print(&command.report, stderr);

    VECTOR_FREE(&listing);
    VECTOR_FREE(&command.saved);
    link_options_free(&command.link);
    arena_free(&command.arena);
    if (may_fork)
        fast_exit_defer_unmapping();
    return command.report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
