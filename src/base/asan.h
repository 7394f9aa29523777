/* Shows the address sanitizer where data ends inside memory that lode maps itself. Other builds get
 * no code from this. */
#pragma once

#ifdef LODE_SANITIZE
#include <sanitizer/asan_interface.h>
#define POISON(start, size) ASAN_POISON_MEMORY_REGION(start, size)
#define UNPOISON(start, size) ASAN_UNPOISON_MEMORY_REGION(start, size)
#define POISONED_GAP 8
#else
#define POISON(start, size) ((void)0)
#define UNPOISON(start, size) ((void)0)
#define POISONED_GAP 0
#endif
