/* What the command line chooses to show of an object. */
#pragma once

#include "inspect/objdump/objdump.h"
#include "inspect/object/object.h"

static inline const objdump_options *get_options(const dump_object *object)
{
    return object->context;
}

static inline bool object_shows(const dump_object *object, unsigned flags)
{
    return get_options(object)->shows & flags;
}

/* Whether -j leaves the section in. */
bool object_selects(const dump_object *object, lode_string section_name);

/* The part of a section's contents from --start-address to --stop-address, by offset. */
typedef struct {
    size_t start;
    size_t end;
} byte_span;

byte_span object_get_span(const dump_object *object, const dump_section *section, size_t size);
