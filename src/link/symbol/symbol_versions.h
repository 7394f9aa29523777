/* Resolves the versioned names that .symver gives to symbols in objects. */
#pragma once

#include "link/context.h"

typedef struct {
    lode_string name;
    lode_string version;
    bool has_version; /* `version` may still be empty, which is the base version */
    bool is_default;  /* "f@@V" */
} versioned_name;

versioned_name split_versioned_name(lode_string name);

/* "name@version", in the link's arena. */
lode_string format_versioned_name(linker *link, lode_string name, lode_string version);

/* For an object with `has_versioned_names`: before its symbols are resolved, and after. */
void redirect_renamed_definitions(linker *link, input_file *object);
void add_versioned_names(linker *link, const input_file *object);

/* Whether the library satisfies a strong versioned reference that is still undefined. */
bool satisfies_versioned_reference(linker *link, const input_file *library);
void bind_versioned_references(linker *link, const input_file *library);

/* After resolution: redirects all references to each alias. */
void join_versioned_names(linker *link);

/* Once symbols have their sections: lets options and scripts use the aliases too. */
void locate_aliases(linker *link);
