/* The file and directory tables of .debug_line. Their indexes are DWARF's numbers. */
#pragma once

#include "asm/gas/context.h"

/* The number of a file that a generated row refers to, which is added if it is new. */
uint32_t gas_obtain_file_number(gas_state *gas, lode_string path);

/* Fills in the entries that the source left out, and applies the path prefix map. */
void gas_complete_files(gas_state *gas);

/* The compilation directory, after the path prefix map. */
lode_string gas_get_compilation_directory(gas_state *gas);
