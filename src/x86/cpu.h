/* The encoding of the `cpu` directive's settings in x86_mode.cpu. */
#pragma once

#include "x86/table.h"

enum {
    X86_CPU_LEVEL_MASK = 0x1f, /* an x86_cpu, or zero for the default */
    X86_CPU_NO_VEX = 0x20,
    X86_CPU_NO_EVEX = 0x40,
    X86_CPU_LATE_VEX = 0x80,
};

static inline x86_cpu x86_cpu_level(const x86_mode *mode)
{
    unsigned level = mode->cpu & X86_CPU_LEVEL_MASK;
    return level ? (x86_cpu)level : X86_CPU_DEFAULT;
}
