/* The subdirectories in which glibc looks for libraries built for this processor. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    DL_MAX_HWCAPS_COUNT = 18
};

typedef struct {
    char subdirectories[DL_MAX_HWCAPS_COUNT][32]; /* the best first, each with its last slash */
    size_t count;
    size_t level_count;   /* those at the front that are under glibc-hwcaps/ */
    uint64_t legacy_bits; /* the others, as ld.so.cache marks them */
    const char *platform; /* $PLATFORM, or NULL */
} dl_hwcaps;

/* Empty for a machine whose programs cannot run here. */
void dl_get_hwcaps(dl_hwcaps *hwcaps, uint16_t machine);

/* The level of the x86-64 psABI, from 1 to 4. */
int dl_get_cpu_level(void);

/* 36 for glibc 2.36. */
unsigned dl_get_glibc_version(void);
