/* Finds the name that a misspelt one was probably meant to be. */
#pragma once

#include "base/string_view.h"

/* Set `misspelt`, pass every known name to suggestion_offer(), then read `best`: it is empty if
 * none was close. */
typedef struct {
    lode_string misspelt;
    lode_string best;
    size_t best_distance;
} lode_suggestion;

void suggestion_offer(lode_suggestion *suggestion, lode_string candidate);
