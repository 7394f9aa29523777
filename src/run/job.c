#include "run/job.h"

#include "base/clock.h"

run_job run_start_job(const run_options *options, lode_report *report)
{
    run_job job = {.options = options, .report = report};
    if (options->is_verbose)
        job.step_start = clock_milliseconds(CLOCK_MONOTONIC);
    return job;
}

void run_end_step(run_job *job, const char *verb, const char *object)
{
    if (!job->options->is_verbose)
        return;
    double milliseconds = clock_milliseconds(CLOCK_MONOTONIC) - job->step_start;
    report_note(job->report, FILE_LOCATION("lode"), "%8.3f ms  %-9s%s", milliseconds, verb, object);
    job->step_start = clock_milliseconds(CLOCK_MONOTONIC);
}

void run_options_free(run_options *options)
{
    VECTOR_FREE(&options->files);
    VECTOR_FREE(&options->libraries);
    VECTOR_FREE(&options->library_directories);
    VECTOR_FREE(&options->include_directories);
    VECTOR_FREE(&options->definitions);
}
