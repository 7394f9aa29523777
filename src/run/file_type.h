/* Detects a file's type, and reports why one cannot be loaded. */
#pragma once

#include "base/diagnostics.h"
#include "lode/load.h"

typedef enum {
    RUN_FILE_ASSEMBLY,
    RUN_FILE_C,
    RUN_FILE_OBJECT,
    RUN_FILE_ARCHIVE,
    RUN_FILE_EXECUTABLE, /* any ELF file that is not an object */
    RUN_FILE_SCRIPT,
    RUN_FILE_OTHER,
} run_file_type;

/* `start` is the first bytes of the file. */
run_file_type run_detect_file_type(const char *path, lode_string start);

/* Adds an error for a plan that failed, naming the format or machine that the file is for. */
void run_report_load_error(lode_report *report, const char *path, lode_string start,
                           const lode_plan *plan, lode_status status);
