/* How `lode ld` loads a compiler's plug-in.
 *
 * lode is linked statically to start quickly, and so cannot load one. It re-executes such a link as
 * lode-ld, which is the same command linked dynamically. Each defines this function differently. */
#pragma once

#include "link/link.h"

/* The options' `plugin_context` is the command's argv. */
link_plugin_loader ld_load_plugin;
