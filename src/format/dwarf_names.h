/* Finds the names by which a debugger looks up a unit: its functions, variables and types.
 *
 * A name is qualified by the namespaces and classes that enclose its declaration, and a definition
 * may refer to a declaration elsewhere, even in another unit. So there are two steps, each of which
 * may run on different units in parallel: the first finds the scopes and the entries to name, and
 * the second names those. */
#pragma once

#include "base/arena.h"
#include "format/dwarf_info.h"

/* The flags of a name, as in .debug_gnu_pubnames. */
enum {
    DWARF_NAME_TYPE = 1 << 4,
    DWARF_NAME_VARIABLE = 2 << 4,
    DWARF_NAME_FUNCTION = 3 << 4,
    DWARF_NAME_STATIC = 1 << 7,
};

typedef struct {
    lode_string text;
    uint8_t flags;
} dwarf_name;

typedef VECTOR(dwarf_name) dwarf_names;

/* The results of the first step for one unit. Start with a zeroed one. */
typedef struct {
    VECTOR(struct dwarf_scope) scopes;           /* by offset; the first is the unit itself */
    VECTOR(struct dwarf_definition) definitions; /* those whose name is in another entry */
    dwarf_names names;
    bool refers_to_other_units;
} dwarf_unit_names;

/* For a unit that is open. `all_names` has an item for each unit. False if the unit is malformed.
 */
bool dwarf_scan_unit(dwarf_info *info, size_t index, dwarf_unit_names *all_names,
                     lode_arena *arena);

/* Completes the unit's `names`. If it refers to other units, all units must have been scanned, and
 * dwarf_read_all_abbreviations() must have been called for each. */
void dwarf_name_definitions(dwarf_info *info, size_t index, dwarf_unit_names *all_names,
                            lode_arena *arena);

void dwarf_free_names(dwarf_unit_names *names);
