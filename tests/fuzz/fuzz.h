/* What the fuzzers share. They read no real file, whatever an input names. */
#pragma once

#include "base/string_view.h"

#include <stdint.h>
#include <stdlib.h>

/* The one path that opens. It has the current input. */
#define FUZZ_PATH "input"

void fuzz_set_input(lode_string input);

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

/* Each fuzzer defines it. */
void fuzz(lode_string input);
