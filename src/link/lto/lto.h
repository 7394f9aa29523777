/* Link-time optimisation, through the compiler's plug-in.
 *
 * An object of IR has no sections to link, but the plug-in lists its symbols, so it
 * takes part in resolution like any other. Then the plug-in learns which definitions have won and
 * who uses them, and compiles them. Resolution runs again with the compiled objects in the place
 * of the first intermediate one, so that they win each symbol and COMDAT group that it had won. */
#pragma once

#include "link/context.h"

#include <plugin-api.h>

/* An object that the plug-in has taken. Its address is the plug-in's handle. */
typedef struct lto_claim {
    input_file *object;
    struct ld_plugin_input_file file;
} lto_claim;

typedef struct lto_state {
    linker *link;
    ld_plugin_claim_file_handler claim_file;
    ld_plugin_all_symbols_read_handler compile;
    ld_plugin_cleanup_handler clean_up;
    bool has_compiled;
    bool *is_used_outside; /* by symbol: by anything but IR */
    lode_map group_owners; /* by COMDAT name: the first object's order */
    object_vector compiled;
} lto_state;

/* plugin.c */

/* Offers the object to the plug-in, which the first call loads. If the plug-in takes it, the object
 * gets a table of the symbols that its code will have. False after reporting an error. */
bool lto_submit_input(linker *link, input_file *object);
void lto_compile(linker *link);
void lto_close(linker *link);

/* resolutions.c */

void lto_make_symbols(linker *link, input_file *object, const struct ld_plugin_symbol *symbols,
                      uint32_t count);
void lto_find_outside_uses(linker *link);

/* What became of the symbol at this position of the object's list. */
enum ld_plugin_symbol_resolution lto_get_resolution(linker *link, const input_file *object,
                                                    uint32_t position,
                                                    const struct ld_plugin_symbol *listed);
