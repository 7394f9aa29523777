/* Symbols and sections refer to each other by 32-bit ids, which index the arrays of `linker`.
 * Threads assign symbol and section ids in no fixed order, so nothing in the output may depend on
 * an id. Code that needs an order uses that of `objects` or `globals`. */
#pragma once

#include "base/vector.h"

#include <stdint.h>

typedef uint32_t symbol_id;  /* 0 is no symbol */
typedef uint32_t section_id; /* see SECTION_NONE */
typedef uint32_t output_id;  /* 0 is no output section; its address is 0 */

typedef VECTOR(uint32_t) id_vector;
typedef struct linker linker;
typedef struct link_target link_target;
typedef struct link_emulation link_emulation;
typedef struct link_script link_script;
typedef struct script_section script_section;
