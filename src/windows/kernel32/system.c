/* The machine and the system that the process runs on. */
#include "windows/handle.h"
#include "windows/text.h"

#include <sys/random.h>
#include <unistd.h>

#define STATUS_UNSUCCESSFUL 0xc0000001U

enum {
    PROCESSOR_ARCHITECTURE_INTEL = 0,
    PROCESSOR_ARCHITECTURE_AMD64 = 9,
    PROCESSOR_INTEL_PENTIUM = 586,
    PROCESSOR_AMD_X8664 = 8664,
};

/* The version that later releases of Windows report to a program without a manifest. */
enum {
    MAJOR_VERSION = 6,
    MINOR_VERSION = 2,
    BUILD_NUMBER = 9200,
    VER_PLATFORM_WIN32_NT = 2,
};

/* ---- Processors ---- */

typedef struct {
    WORD architecture;
    DWORD page_size;
    uintptr_t lowest_address;
    uintptr_t highest_address;
    uintptr_t processor_mask;
    DWORD processor_count;
    DWORD processor_type;
    DWORD granularity;
    WORD processor_level;
} SYSTEM_INFO;

/* A mask has a bit for each. */
static DWORD count_processors(void)
{
    cpu_set_t set;
    size_t count = sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : 1;
    return (DWORD)(count < sizeof(uintptr_t) * 8 ? count : sizeof(uintptr_t) * 8);
}

static WINAPI BOOL GetProcessAffinityMask(UNUSED HANDLE process, uintptr_t *own, uintptr_t *all)
{
    *own = *all = UINTPTR_MAX >> (sizeof(uintptr_t) * 8 - count_processors());
    return true;
}

static WINAPI void GetSystemInfo(SYSTEM_INFO *info)
{
    bool is_64_bit = sizeof(void *) == 8;
    *info = (SYSTEM_INFO){
        .architecture = is_64_bit ? PROCESSOR_ARCHITECTURE_AMD64 : PROCESSOR_ARCHITECTURE_INTEL,
        .page_size = WINDOWS_PAGE_SIZE,
        .lowest_address = WINDOWS_GRANULARITY,
        .highest_address = (UINTPTR_MAX >> (is_64_bit ? 17 : 0)) - WINDOWS_GRANULARITY,
        .processor_count = count_processors(),
        .processor_type = is_64_bit ? PROCESSOR_AMD_X8664 : PROCESSOR_INTEL_PENTIUM,
        .granularity = WINDOWS_GRANULARITY,
        .processor_level = 6,
    };
    GetProcessAffinityMask(0, &info->processor_mask, &info->processor_mask);
}

static WINAPI DWORD GetCurrentProcessorNumber(void)
{
    return (DWORD)sched_getcpu() % count_processors();
}

static WINAPI BOOL IsProcessorFeaturePresent(DWORD feature)
{
    const bool features[] = {
        [2] = true, /* CMPXCHG8B, MMX, SSE, RDTSC and SSE2 */
        [3] = true,
        [6] = true,
        [8] = true,
        [10] = true,
        [13] = __builtin_cpu_supports("sse3"),
        [36] = __builtin_cpu_supports("ssse3"),
        [37] = __builtin_cpu_supports("sse4.1"),
        [38] = __builtin_cpu_supports("sse4.2"),
        [39] = __builtin_cpu_supports("avx"),
        [40] = __builtin_cpu_supports("avx2"),
        [41] = __builtin_cpu_supports("avx512f"),
    };
    return feature < COUNT_OF(features) && features[feature];
}

static WINAPI BOOL IsWow64Process(UNUSED HANDLE process, BOOL *is_32_bit)
{
    *is_32_bit = sizeof(void *) == 4;
    return true;
}

/* ---- Names and versions ---- */

/* Programs look there for DLLs, and the built-in ones are found in any directory. */
DEFINE_A_W(DWORD, GetWindowsDirectory, (void *buffer, DWORD capacity),
           windows_copy_to_buffer("C:\\windows", buffer, capacity, is_wide))
DEFINE_A_W(DWORD, GetSystemDirectory, (void *buffer, DWORD capacity),
           windows_copy_to_buffer("C:\\windows\\system32", buffer, capacity, is_wide))

static WINAPI DWORD GetVersion(void)
{
    return BUILD_NUMBER << 16 | MINOR_VERSION << 8 | MAJOR_VERSION;
}

static WINAPI BOOL GetVersionEx(DWORD *info)
{
    const DWORD fields[] = {MAJOR_VERSION, MINOR_VERSION, BUILD_NUMBER, VER_PLATFORM_WIN32_NT};
    if (info[0] < sizeof fields + sizeof *info)
        return windows_set_error(ERROR_INSUFFICIENT_BUFFER);
    memset(info + 1, 0, info[0] - sizeof *info);
    memcpy(info + 1, fields, sizeof fields);
    return true;
}

static BOOL copy_name(const char *name, void *buffer, DWORD *size, bool counts_end, bool is_wide)
{
    DWORD length = windows_copy_to_buffer(name, buffer, *size, is_wide);
    bool fits = buffer && length < *size;
    *size = length + (fits && counts_end);
    return fits || windows_set_error(ERROR_INSUFFICIENT_BUFFER);
}

static const char *get_user_name(void)
{
    const char *name = getenv("USER");
    return name ? name : "user";
}

static const char *get_computer_name(windows_name_buffer *buffer)
{
    gethostname(buffer->text, PATH_MAX);
    buffer->text[15] = '\0'; /* NetBIOS's limit */
    return buffer->text;
}

DEFINE_A_W(BOOL, GetUserName, (void *buffer, DWORD *size),
           copy_name(get_user_name(), buffer, size, true, is_wide))
DEFINE_A_W(BOOL, GetComputerName, (void *buffer, DWORD *size),
           copy_name(get_computer_name(&(windows_name_buffer){0}), buffer, size, false, is_wide))

/* ---- Random bytes ---- */

static WINAPI BOOL RtlGenRandom(char *buffer, DWORD size)
{
    for (ssize_t count; size > 0; buffer += count, size -= (DWORD)count) {
        count = getrandom(buffer, size, 0);
        if (count < 0)
            return windows_set_host_error();
    }
    return true;
}

static WINAPI BOOL CryptAcquireContext(uintptr_t *provider, UNUSED const void *container,
                                       UNUSED const void *name, UNUSED DWORD type,
                                       UNUSED DWORD flags)
{
    *provider = 1;
    return true;
}

static WINAPI BOOL CryptGenRandom(UNUSED uintptr_t provider, DWORD size, char *buffer)
{
    return RtlGenRandom(buffer, size);
}

static WINAPI BOOL CryptReleaseContext(UNUSED uintptr_t provider, UNUSED DWORD flags)
{
    return true;
}

static WINAPI DWORD BCryptGenRandom(UNUSED void *algorithm, char *buffer, DWORD size,
                                    UNUSED DWORD flags)
{
    return RtlGenRandom(buffer, size) ? 0 : STATUS_UNSUCCESSFUL;
}

const windows_export kernel32_system_exports[] = {
    EXPORT(GetProcessAffinityMask),
    EXPORT(GetSystemInfo),
    EXPORT_AS("GetNativeSystemInfo", GetSystemInfo),
    EXPORT(GetVersion),
    EXPORT_FOR_BOTH(GetVersionEx),
    EXPORT_A_W(GetUserName),
    EXPORT_A_W(GetComputerName),
    EXPORT_AS("SystemFunction036", RtlGenRandom),
    EXPORT_FOR_BOTH(CryptAcquireContext),
    EXPORT(CryptGenRandom),
    EXPORT(CryptReleaseContext),
    EXPORT(BCryptGenRandom),
    EXPORT(IsProcessorFeaturePresent),
    EXPORT(GetCurrentProcessorNumber),
    EXPORT(IsWow64Process),
    EXPORT_A_W(GetWindowsDirectory),
    EXPORT_A_W(GetSystemDirectory),
    {0},
};
