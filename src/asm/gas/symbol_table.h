/* Gives each symbol its final value, binding and type, once the whole source has been read. */
#pragma once

#include "asm/gas/context.h"

/* Before layout: turns equated symbols into labels and constants, and reports missing labels. */
void gas_resolve_aliases(gas_state *gas);

/* After layout: computes the remaining values and sizes. */
void gas_resolve_values(gas_state *gas);

/* Then: decides which symbols are listed, and adds the versioned ones. */
void gas_complete_symbols(gas_state *gas);
