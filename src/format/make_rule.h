/* Writes the make rule that lists the dependencies of an output. */
#pragma once

#include "base/buffer.h"
#include "base/diagnostics.h"

typedef struct {
    const char *target;
    const char *const *needs;
    size_t need_count;
    bool target_is_quoted; /* already, by the user */
    bool adds_empty_rules; /* so that make goes on when one of the files is deleted */
    bool is_for_watcom;
} make_rule;

/* Reports an error and returns false if a file name cannot be written in a makefile. */
bool make_rule_append(lode_buffer *out, const make_rule *rule, lode_report *report);
