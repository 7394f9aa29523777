/* Names for numbers, kept as one string: "NONE|REL|EXEC|0xfe00=LOOS".
 *
 * A name's number is one more than that of the name before, unless it is given; the first is 0. An
 * array of pointers would have to be relocated whenever lode starts, which a string need not. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>

typedef struct {
    const char *rest;
    uint64_t number;
    lode_string name;
} name_list_reader;

static inline name_list_reader name_list_open(const char *list)
{
    return (name_list_reader){.rest = list, .number = UINT64_MAX}; /* one before the first, 0 */
}

/* Advances to the next name. False at the end. */
bool name_list_read(name_list_reader *reader);

/* Empty if the number has no name. */
lode_string name_list_find(const char *list, uint64_t number);
