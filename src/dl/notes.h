/* The GNU notes of a mapped object: its build id, and what it requires of the process. */
#pragma once

#include "dl/object.h"
#include "elf/reader.h"

/* Empty if there is none. */
elf_bytes dl_get_build_id(const dl_object *object);

/* Reads the object's GNU properties. Fails if it needs an x86-64 ISA level that the CPU lacks. */
bool dl_read_properties(dl_object *object, lode_dl_error *error);
