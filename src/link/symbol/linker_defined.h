/* Script symbols and linker-defined symbols, whose values the layout computes. */
#pragma once

#include "link/context.h"

typedef enum {
    MARK_SYNTHETIC_SECTION,
    MARK_OUTPUT_START,
    MARK_OUTPUT_END,
    MARK_FILE_HEADER,
    MARK_TLS_BASE,
} boundary_kind;

typedef struct boundary_symbol {
    symbol_id symbol;
    boundary_kind kind;
    uint32_t target;
} boundary_symbol;

/* A symbol that the link needs though no object may refer to it. */
symbol_id add_root(linker *link, lode_string name);

/* Before resolution: tells it what the scripts define, and what they need. */
void announce_script_symbols(linker *link);

/* The symbol "__start_NAME" or "__stop_NAME", if it is used and not defined. */
symbol_id find_section_bound(const linker *link, lode_string name, boundary_kind kind);

void declare_section_bounds(linker *link);   /* once there are output sections */
void attach_top_level_symbols(linker *link); /* after the layout */
void update_boundary_symbols(linker *link);  /* after each pass of the layout */
