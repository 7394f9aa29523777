/* size: how much code and data a file has, as binutils 2.46 counts it. */
#pragma once

#include "inspect/inputs.h"

#include <stdatomic.h>

typedef enum : uint8_t {
    SIZE_BERKELEY, /* read-only data counts as text */
    SIZE_GNU,      /* it counts as data */
    SIZE_SYSTEM_V, /* a line for each section */
} size_format;

typedef struct {
    size_format format;
    unsigned radix;
    bool shows_totals;
    bool counts_common;

    /* Of the run. */
    _Atomic uint64_t totals[3];
    atomic_bool has_met_unknown_format;
} size_job;

input_visitor size_visitor(size_job *job, record_stream *out);
