/* Runs a program on the reference kernel, in QEMU. */
#pragma once

#include "base/diagnostics.h"

typedef struct {
    const char *path;
    const char *name; /* in the kernel's file system */
} boot_file;

typedef struct {
    const char *kernel_path;
    VECTOR(boot_file) files;
    VECTOR(const char *) arguments; /* the first is the name of one of the files */
    unsigned memory_size;           /* in MiB */
    double timeout;                 /* in seconds; 0 is none */
} boot_options;

enum {
    BOOT_MIN_MEMORY_SIZE = 4,
    BOOT_STATUS_FAILED = 1,
    BOOT_STATUS_TIMED_OUT = 124,
};

/* The kernel's console is this process's standard input, output and error. Returns the status of
 * its first process, or one of the two above after adding an error to the report. */
int boot_run(const boot_options *options, lode_report *report);
