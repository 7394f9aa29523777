#include "dl/search/hwcaps.h"

#include "base/compiler.h"

#include <cpuid.h>
#include <elf.h>
#include <gnu/libc-version.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/platform/x86.h>

enum {
    LAST_GLIBC_WITH_LEGACY_DIRECTORIES = 36
};

/* How an entry of ld.so.cache marks the parts of its subdirectory. */
enum {
    NO_BIT = -1,
    BIT_SSE2 = 0,
    BIT_X86_64 = 1,
    BIT_AVX512 = 2,
    BIT_I686 = 49,
    BIT_HASWELL = 50,
    BIT_TLS = 63,
};

#define HAS(feature) CPU_FEATURE_ACTIVE(feature)

typedef struct {
    const char *name;
    int bit;
} legacy_part;

unsigned dl_get_glibc_version(void)
{
    return (unsigned)strtoul(gnu_get_libc_version() + strlen("2."), NULL, 10);
}

int dl_get_cpu_level(void)
{
    if (!(HAS(CMPXCHG16B) && HAS(LAHF64_SAHF64) && HAS(POPCNT) && HAS(SSE3) && HAS(SSSE3) &&
          HAS(SSE4_1) && HAS(SSE4_2)))
        return 1;
    if (!(HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) && HAS(FMA) && HAS(LZCNT) &&
          HAS(MOVBE)))
        return 2;
    return HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) && HAS(AVX512VL) ? 4 : 3;
}

static bool is_intel(void)
{
    unsigned vendor;
    __get_cpuid_max(0, &vendor);
    return vendor == signature_INTEL_ebx;
}

/* Every selection of the parts, in their order, counting down from all of them. */
static void add_legacy_directories(dl_hwcaps *hwcaps, const legacy_part *parts, unsigned count)
{
    if (dl_get_glibc_version() > LAST_GLIBC_WITH_LEGACY_DIRECTORIES)
        return;
    for (unsigned selection = (1U << count) - 1; selection > 0; selection--) {
        char *end = hwcaps->subdirectories[hwcaps->count++];
        for (unsigned index = 0; index < count; index++) {
            if (selection & 1U << (count - 1 - index))
                end = stpcpy(stpcpy(end, parts[index].name), "/");
        }
    }
    for (unsigned index = 0; index < count; index++)
        hwcaps->legacy_bits |= parts[index].bit == NO_BIT ? 0 : 1ULL << parts[index].bit;
}

static void describe_x86_64(dl_hwcaps *hwcaps)
{
    int level = dl_get_cpu_level();
    for (int lower = level; lower > 1; lower--) {
        char *end = stpcpy(hwcaps->subdirectories[hwcaps->count++], "glibc-hwcaps/x86-64-v");
        stpcpy(end, (char[]){(char)('0' + lower), '/', '\0'});
    }
    hwcaps->level_count = hwcaps->count;

    bool is_haswell = level >= 3 && is_intel();
    hwcaps->platform = is_haswell ? "haswell" : "x86_64";
    legacy_part parts[4] = {{"tls", BIT_TLS},
                            {hwcaps->platform, is_haswell ? BIT_HASWELL : NO_BIT}};
    unsigned count = 2;
    if (is_haswell && level == 4)
        parts[count++] = (legacy_part){"avx512_1", BIT_AVX512};
    parts[count++] = (legacy_part){"x86_64", BIT_X86_64};
    add_legacy_directories(hwcaps, parts, count);
}

void dl_get_hwcaps(dl_hwcaps *hwcaps, uint16_t machine)
{
    *hwcaps = (dl_hwcaps){0};
    if (machine == EM_X86_64) {
        describe_x86_64(hwcaps);
    } else if (machine == EM_386) {
        hwcaps->platform = "i686";
        const legacy_part parts[] = {{"tls", BIT_TLS}, {"i686", BIT_I686}, {"sse2", BIT_SSE2}};
        add_legacy_directories(hwcaps, parts, COUNT_OF(parts));
    }
}
