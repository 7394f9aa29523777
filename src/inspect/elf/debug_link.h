/* Finds the file to which a program's debug sections were moved, where debuggers look for it. */
#pragma once

#include "base/input_file.h"
#include "inspect/elf/view.h"

/* It points into itself, so it must stay where it was opened. */
typedef struct {
    lode_buffer path;
    lode_file file;
    inspect_input input;
    elf_view view;
} debug_link;

/* By build id, or else by .gnu_debuglink and its checksum. False if there is no such file. Close it
 * either way. */
bool debug_link_open(debug_link *link, const elf_view *program);
void debug_link_close(debug_link *link);
