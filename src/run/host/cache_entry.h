/* The contents of a cache entry: the cached relocations of each object that lode loaded. */
#pragma once

#include "base/buffer.h"
#include "dl/object.h"

/* The objects are not relocated yet. `identity` stands for their files. */
lode_buffer cache_entry_make(const dl_scope *objects, uint64_t identity);

/* Points the objects' cached relocations into the entry, which is aligned to 8 bytes. If that is
 * malformed or has another identity, they get none, and the result is false. */
bool cache_entry_use(const dl_scope *objects, uint64_t identity, lode_string entry);
