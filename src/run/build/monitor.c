/* Builds a program with the monitor, which reports crashes and, with --check-abi, ABI violations.
 */
#include "run/build/monitor.h"

#include "base/input_file.h"
#include "base/sigbus.h"
#include "monitor/monitor.h"
#include "monitor/signal_handlers.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static const abi_convention *get_checked_convention(const run_options *options)
{
    if (!options->checks_abi)
        return NULL;
    return abi_get_convention(run_targets_windows(options) ? ABI_WIN64 : ABI_SYSV);
}

static bool can_check(const run_job *job, const monitor_map *map)
{
    const lode_location *location = FILE_LOCATION(job->options->files.items[0]);
    bool has_assembly = false;
    VECTOR_EACH (line, &map->lines)
        has_assembly |= line->source != 0;
    if (job->word_size != 8)
        report_error(job->report, location, "--check-abi is for 64-bit code");
    else if (!has_assembly)
        report_error(job->report, location,
                     "--check-abi needs an assembly source, and there is none");
    return job->word_size == 8 && has_assembly;
}

static bool attach_monitor(const run_job *job, int descriptor)
{
    const run_options *options = job->options;
    run_string_list arguments = {0};
    VECTOR_PUSH(&arguments, "run");
    VECTOR_PUSH(&arguments, RUN_EXPLAIN_OPTION);
    for (size_t index = 0; index < options->own_argument_count; index++)
        VECTOR_PUSH(&arguments, options->own_arguments[index]);
    VECTOR_PUSH(&arguments, NULL);
    monitor_request request = {
        .word_size = job->word_size,
        .report_arguments = arguments.items,
        .convention = get_checked_convention(options),
        .map = job->map,
        .is_freestanding = job->is_freestanding,
    };
    bool is_attached = monitor_embed(descriptor, &request, job->report);
    VECTOR_FREE(&arguments);
    return is_attached;
}

/* A helper executable installs the monitor again, since it starts with execve. */
bool run_build_monitored(run_job *job, int descriptor)
{
    monitor_map map = {0};
    job->map = job->options->checks_abi ? &map : NULL;
    struct sigaction inherited = install_sigbus_handler();
    bool is_built = run_build_executable(job, NULL, descriptor) &&
                    (!job->map || can_check(job, &map)) && attach_monitor(job, descriptor);
    sigaction(SIGBUS, &inherited, NULL);
    bool is_for_helper = job->word_size == 4 || run_targets_windows(job->options);
    if (is_built && !is_for_helper && !monitor_install_handlers(descriptor) && job->map) {
        report_error(job->report, NULL, "cannot map the code of --check-abi: %s", strerror(errno));
        is_built = false;
    }
    job->map = NULL;
    monitor_map_free(&map);
    return is_built;
}

/* The build's own diagnostics were printed the first time. */
void run_diagnose_fault(const run_options *options, lode_report *report)
{
    lode_file record;
    lode_report discarded_report = {0};
    monitor_map map = {0};
    run_job job = run_start_job(options, &discarded_report);
    job.map = &map;
    job.is_explaining = true;
    int descriptor = memfd_create("program", MFD_CLOEXEC);
    if (file_open_descriptor(&record, STDIN_FILENO) != 0)
        record = (lode_file){0};
    run_build_executable(&job, NULL, descriptor);
    monitor_diagnose(record.contents, &map, get_checked_convention(options),
                     options->files.items[0], report);
    close(descriptor);
    file_close(&record);
    monitor_map_free(&map);
    VECTOR_FREE(&discarded_report.text);
    arena_free(&job.arena);
}
