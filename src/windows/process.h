/* The Windows program that this process runs. With only the library there is none. */
#pragma once

#include "windows/loader/module.h"

/* The few fields of the PEB that programs read. */
typedef struct {
    uint8_t flags[4]; /* the third: whether a debugger is there */
    void *unused_1;
    void *image_base;
    void *unused_2[3];
    HANDLE heap;
    char unused_3[0x800];
} windows_process_block;

typedef struct {
    windows_process_block block;
    windows_module *program;
    bool is_running; /* its entry point has been called */
    int argument_count;
    char **arguments;
    char *command_line;
    WCHAR *wide_command_line;
} windows_process_state;

extern windows_process_state windows_process;

/* Loads and runs the program, and returns only after an error. The arguments, up to a NULL, start
 * with the program's name. */
void windows_run(const char *path, lode_file source, char **arguments, lode_report *report);

/* Sets the process's arguments and command line. */
void windows_set_arguments(char **arguments);

/* Notifies the modules, flushes the streams and ends the process. */
[[noreturn]] void windows_exit(DWORD code);

/* Deletes the delete-on-close files and named objects that only this process has open. */
void windows_release_shared_resources(void);

/* Linux keeps 8 bits of the status, and a failure must not become 0. */
static inline int windows_get_host_status(DWORD code)
{
    return code && !(code & 0xff) ? 1 : (int)(code & 0xff);
}

/* Names match in any letter case. A NULL value removes the variable. */
const char *windows_get_variable(const char *name);
bool windows_set_variable(const char *name, const char *value);
