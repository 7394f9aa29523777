/* Maps an address to its function and source line. Units are read on demand, so one function of a
 * large program is quick. Not thread-safe. */
#pragma once

#include "inspect/object/labels.h"

/* What is not known is empty or zero. The strings last as long as the map. */
typedef struct {
    lode_string function;
    lode_string path; /* followed by a zero byte */
    uint32_t line;
    uint32_t discriminator;
} source_location;

typedef struct source_map source_map;

source_map *source_map_open(const label_index *labels);
void source_map_close(source_map *map);
source_location source_map_find(source_map *map, const dump_section *section, uint64_t offset);

/* Where the function or variable of this symbol is declared; failing that, as above. The first call
 * reads every unit. */
source_location source_map_find_symbol(source_map *map, const dump_section *section,
                                       uint64_t offset, lode_string name);
