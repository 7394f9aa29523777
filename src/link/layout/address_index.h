/* Finds output sections by address, after the layout. */
#pragma once

#include "link/context.h"

/* The output sections that occupy memory and have all of `flags`, by ascending address. */
id_vector list_outputs_by_address(const linker *link, uint64_t flags);

/* The number of those `outputs` that start at or below `address`. Only the last of them can contain
 * it, or in an overlay, any that start where that one does. */
size_t count_outputs_up_to(const linker *link, const id_vector *outputs, uint64_t address);
