/* Links COFF objects into a PE image, for the Windows helper alone: it names no DLLs, cannot move,
 * and has a section for each of the objects'. */
#pragma once

#include "monitor/monitor.h"

typedef struct {
    const char *path;
    lode_string bytes;
} pe_link_input;

/* Fills the map's symbols and code too, unless it is NULL. False after an error. */
bool pe_link(const pe_link_input *inputs, size_t count, size_t word_size, lode_buffer *image,
             monitor_map *map, lode_report *report);
