/* Starts a program in this process: from an executable, a script or sources. */
#pragma once

#include "base/diagnostics.h"

typedef VECTOR(const char *) run_string_list;

/* Who loads a dynamic program's libraries. */
typedef enum {
    RUN_LOADER_AUTO,
    RUN_LOADER_OWN,
    RUN_LOADER_SYSTEM,
} run_loader;

typedef struct {
    run_string_list files; /* the program first, then what is linked with it */
    run_string_list libraries;
    run_string_list library_directories;
    run_string_list include_directories;
    run_string_list definitions;
    const char *format;         /* of the objects that sources become; NULL is "elf64" */
    char *const *own_arguments; /* of the command line: the options and the file */
    size_t own_argument_count;
    bool checks_abi;
    run_loader loader;
    bool binds_now;
    bool traces;
    bool is_verbose; /* each step and its time is added to the report */
} run_options;

/* All that is left to do for a program that is mapped and has its stack ready. */
typedef struct run_trampoline run_trampoline;

/* Either the trampoline is set, or the arguments of execve, for a helper or for the program. */
typedef struct {
    const run_trampoline *trampoline;
    char **arguments;
    const char *path;
    char **environment;
    int descriptor; /* of a file in memory, which is executed instead of `path`; else -1 */
} run_exec_plan;

/* The arguments, up to a NULL, are those after the program's name. The process must have one
 * thread, and the environment that it was started with. */
bool run_prepare(const run_options *options, char *const *arguments, run_exec_plan *exec_plan,
                 lode_report *report);

/* Prints the report, removes lode from the process and enters the program. If it returns, it has
 * added an error. */
void run_exec_program(const run_exec_plan *exec_plan, lode_report *report);

/* The `main` of a helper for ELF programs, which gives dynamic ones to their interpreter. */
int run_as_helper(char **arguments);

/* The `main` of lode when the host has started it. */
int run_restart_host(char **arguments);

/* A program that crashes or violates the ABI starts lode with its original arguments and this
 * option. The monitor's fault record is on standard input. */
#define RUN_EXPLAIN_OPTION "--explain-incident"
void run_diagnose_fault(const run_options *options, lode_report *report);

/* Assembles, compiles and links the files into an executable. */
bool run_build(const run_options *options, const char *output_path, lode_report *report);

void run_options_free(run_options *options);
