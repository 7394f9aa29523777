/* What the steps from a file to a process share. */
#pragma once

#include "base/arena.h"
#include "run/run.h"

typedef struct {
    const run_options *options;
    lode_report *report;
    lode_arena arena;
    double step_start; /* in milliseconds */

    /* Of a build */
    struct monitor_map *map; /* gets the program's symbols and lines, if it is not NULL */
    bool is_explaining;      /* the program was built before, and has failed */
    bool has_compiled_c;
    bool is_freestanding;
    unsigned word_size;
} run_job;

static inline bool run_targets_windows(const run_options *options)
{
    return options->format && strncmp(options->format, "win", 3) == 0;
}

static inline bool run_targets_i386(const run_options *options)
{
    return options->format && strstr(options->format, "32");
}

static inline bool run_requests_own_loader(const run_options *options)
{
    return options->loader == RUN_LOADER_OWN || options->traces || options->binds_now;
}

run_job run_start_job(const run_options *options, lode_report *report);

/* Ends a step, such as "load", and reports its time under -v. */
void run_end_step(run_job *job, const char *verb, const char *object);

/* Links into the descriptor if the path is NULL. */
bool run_build_executable(run_job *job, const char *path, int descriptor);
