/* What the steps of a build share. Those that return false have added an error. */
#pragma once

#include "asm/asm.h"
#include "base/input_file.h"
#include "link/link.h"
#include "run/job.h"

/* One of the user's files, and the object that it is or became. */
typedef struct {
    const char *path;
    lode_file file;
    asm_result assembled;
    const char *section_symbol_prefix;
    lode_string object; /* empty for a file that the linker reads itself */
    bool is_shared_library;
} build_unit;

/* What the objects' symbols imply about the entry point. */
typedef struct {
    bool runs_at_once; /* the program is not stored */
    bool is_i386;
    bool has_start;
    bool has_main;
    bool is_for_windows;    /* by the names that it uses */
    bool has_references;    /* to symbols in other files */
    bool is_partly_unknown; /* an archive may define either, and the linker reports a bad object */
    const char *local_name; /* one of the two, defined but not global */
    const char *local_path;
    const char *data_name; /* one of the two, in a section that cannot be executed */
    const char *data_path;
} build_entries;

/* compile.c: assembles or compiles the unit's file, if it is a source. */
bool build_make_object(run_job *job, build_unit *unit, const char *output_path);

/* compile_c.c. `output_path` is rejected if the source includes it; it may be NULL. */
bool build_compile_c(run_job *job, build_unit *unit, const char *output_path);
bool build_preprocess_assembly(run_job *job, build_unit *unit, const char *output_path);

/* Runs a command, and returns whether it succeeded. If so, `output` has its standard output. */
bool build_capture_output(const char *const *arguments, lode_file *output);

/* library_directories.c */
void build_add_c_library_directories(link_names *directories, bool is_i386);
const char *build_find_libgcc_directory(run_job *job, bool is_i386); /* NULL if there is none */

/* entry_point.c */
bool build_find_entries(run_job *job, const build_unit *units, build_entries *entries);
void build_note_windows(run_job *job);
