/* Turns C++, Rust, D, Java and Ada symbols back into their source's names, as binutils does. */
#pragma once

#include "base/buffer.h"

/* libiberty's flags, or 0 for leaving names as they are. */
typedef int demangle_style;

/* For --demangle[=NAME]: "auto" (as is NULL), "none", "gnu-v3", "rust", "dlang", "java" or "gnat".
 * False if the name is none of them. */
bool demangle_style_named(const char *name, demangle_style *style);

/* The name itself if it is not mangled; otherwise text in `scratch`, good until its next use. Dots
 * and dollars in front, and an "@version" behind, stay. */
lode_string demangle_symbol(lode_buffer *scratch, lode_string name, demangle_style style);
