/* From an executable's open file to an exec plan: in this process, or through a helper. */
#pragma once

#include "run/exec/trampoline.h"
#include "run/job.h"

typedef struct {
    run_job job;
    run_string_list arguments; /* up to a NULL */
    dl_image program;
    dl_image host;
    dl_image interpreter;
    run_start start;
    run_exec_plan *exec_plan;
} run_launch;

void launch_prepend_argument(run_launch *launch, const char *argument);
void launch_append_arguments(run_launch *launch, char *const *arguments);

/* The functions below return false after an error. `user` is the file that names the path. */
bool launch_open_interpreter(run_launch *launch, dl_image *image, const char *path,
                             const char *user);
bool launch_plan(run_launch *launch, dl_image *image);
bool launch_map(run_launch *launch, dl_image *image);

/* Of a planned file; empty if it is static, and NULL after an error. */
const char *launch_read_interpreter_path(run_launch *launch, const dl_image *image);

/* Maps a planned image and its interpreter. */
bool launch_load(run_launch *launch, dl_image *image);

/* Returns why the kernel gives the program privileges that lode cannot, or NULL. */
const char *launch_find_privilege(const dl_image *program);

/* The next four fill in the exec plan. This one enters what launch_load() has mapped. */
bool launch_prepare_entry(run_launch *launch);

/* Starts a planned program as execve would: in this process, or by execve itself where nothing else
 * gives the same result. */
bool launch_directly(run_launch *launch);

/* `name` is a helper executable beside lode; run/exec/helper_protocol.h has the flags. */
bool launch_by_helper(run_launch *launch, const char *name, unsigned flags);

/* Chooses the dynamic linker for a planned program. */
bool launch_with_chosen_loader(run_launch *launch);

/* The `main` of a helper. `start` gets the planned program and the helper's flags. */
int launch_as_helper(char **arguments, bool start(run_launch *launch, unsigned flags));

/* Prepends a helper's arguments to the program's, and returns its path or NULL. */
const char *launch_prepend_helper_arguments(run_launch *launch, const char *name, unsigned flags);
void launch_by_execve(run_launch *launch, const char *path, char **environment);
