#pragma once

#include "link/context.h"

/* Adds to the script's versions and dynamic list, once the input sections are built. */
void add_option_exports(linker *link);

/* The name of the base version: DT_SONAME, or else the output's file name. */
lode_string get_output_soname(const linker *link);

static inline bool has_dynamic_list(const link_options *options)
{
    return options->dynamic_lists.count || options->dynamic_list_has_data ||
           options->dynamic_list_has_new || options->dynamic_list_has_typeinfo;
}
