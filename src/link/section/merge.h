/* Mergeable sections: strings and constants of which the output needs only one copy. */
#pragma once

#include "link/context.h"

/* Where the byte at this offset in the input has gone. */
uint64_t get_merged_address(const linker *link, const input_section *section, uint64_t offset);
void write_merged(const linker *link, const input_section *section, uint8_t *out);
