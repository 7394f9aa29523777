/* Prints names from the lists of base/name_list.h. */
#pragma once

#include "base/name_list.h"
#include "inspect/output/stream.h"

/* Prints the names of the set bits, by a list of their positions, each after `separator` but the
 * first. In JSON they are a list. Returns the bits that have no name. */
uint64_t name_list_print_bits(record_stream *out, const char *key, const char *list, uint64_t bits,
                              const char *separator);

/* A name, or else a short description that includes the number. */
typedef struct {
    char text[72];
} short_name;

short_name short_name_from(lode_string name);

/* The name, unless it is empty. */
PRINTF_LIKE(2) short_name short_name_or(lode_string name, const char *format, ...);

#define short_name_format(...) short_name_or(STRING(""), __VA_ARGS__)
