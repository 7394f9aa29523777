/* Which parts of very large libraries their constructors access: a bit for each run of pages that
 * Linux maps in one fault. It is only a hint, so any value is safe. */
#pragma once

#include "dl/object.h"

/* In bytes, for these objects. */
size_t page_bitmap_get_size(const dl_scope *objects);

/* Queues those pages for the prefault thread. Returns false if there are none. */
bool page_bitmap_replay(const dl_scope *objects, const uint8_t *bits);

/* Sets the bits of what is mapped now. */
void page_bitmap_record(const dl_scope *objects, uint8_t *bits);
