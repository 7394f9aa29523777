#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"
#include "windows/text.h"

#include <sys/resource.h>

#define TICKS_PER_SECOND 10000000LL
#define SECONDS_FROM_1601_TO_1970 11644473600LL

enum {
    TICKS_PER_MILLISECOND = 10000,
    NANOSECONDS_PER_TICK = 100,
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

typedef struct {
    WORD year, month, weekday, day, hour, minute, second, millisecond;
} SYSTEMTIME;

typedef struct {
    int32_t bias; /* in minutes, from local time to UTC */
    struct {
        WCHAR name[32];
        SYSTEMTIME start;
        int32_t bias;
    } standard, daylight;
} TIME_ZONE_INFORMATION;

static FILETIME convert_ticks_to_file_time(int64_t ticks)
{
    return (FILETIME){(DWORD)ticks, (DWORD)((uint64_t)ticks >> 32)};
}

static int64_t get_ticks(FILETIME time)
{
    return (int64_t)((uint64_t)time.high << 32 | time.low);
}

static int64_t convert_duration_to_ticks(struct timespec time)
{
    return time.tv_sec * TICKS_PER_SECOND + time.tv_nsec / NANOSECONDS_PER_TICK;
}

FILETIME windows_convert_to_file_time(struct timespec time)
{
    return convert_ticks_to_file_time(convert_duration_to_ticks(time) +
                                      SECONDS_FROM_1601_TO_1970 * TICKS_PER_SECOND);
}

struct timespec windows_convert_to_host_time(FILETIME time)
{
    return (struct timespec){
        .tv_sec = get_ticks(time) / TICKS_PER_SECOND - SECONDS_FROM_1601_TO_1970,
        .tv_nsec = (long)(get_ticks(time) % TICKS_PER_SECOND * NANOSECONDS_PER_TICK),
    };
}

static struct timespec read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now;
}

struct timespec windows_get_deadline(DWORD milliseconds)
{
    struct timespec time = read_clock(CLOCK_MONOTONIC);
    int64_t nanoseconds = time.tv_nsec + (int64_t)milliseconds * NANOSECONDS_PER_MILLISECOND;
    time.tv_sec += nanoseconds / 1000000000;
    time.tv_nsec = (long)(nanoseconds % 1000000000);
    return time;
}

/* ---- Counters ---- */

static WINAPI BOOL QueryPerformanceCounter(FILETIME *count)
{
    *count = convert_ticks_to_file_time(convert_duration_to_ticks(read_clock(CLOCK_MONOTONIC)));
    return true;
}

static WINAPI BOOL QueryPerformanceFrequency(FILETIME *frequency)
{
    *frequency = convert_ticks_to_file_time(TICKS_PER_SECOND);
    return true;
}

static WINAPI uint64_t GetTickCount64(void)
{
    return (uint64_t)convert_duration_to_ticks(read_clock(CLOCK_MONOTONIC)) / TICKS_PER_MILLISECOND;
}

static WINAPI DWORD GetTickCount(void)
{
    return (DWORD)GetTickCount64();
}

/* Linux's timer resolution is already finer than any period that can be requested. */
static WINAPI DWORD set_timer_period(UNUSED DWORD milliseconds)
{
    return 0;
}

/* The start is not known, and is given as zero. */
static BOOL get_times(int who, FILETIME *start, FILETIME *end, FILETIME *kernel, FILETIME *user)
{
    struct rusage usage;
    getrusage(who, &usage);
    *start = *end = convert_ticks_to_file_time(0);
    *kernel = convert_ticks_to_file_time(usage.ru_stime.tv_sec * TICKS_PER_SECOND +
                                         usage.ru_stime.tv_usec * 10);
    *user = convert_ticks_to_file_time(usage.ru_utime.tv_sec * TICKS_PER_SECOND +
                                       usage.ru_utime.tv_usec * 10);
    return true;
}

static WINAPI BOOL GetProcessTimes(UNUSED HANDLE process, FILETIME *start, FILETIME *end,
                                   FILETIME *kernel, FILETIME *user)
{
    return get_times(RUSAGE_SELF, start, end, kernel, user);
}

static WINAPI BOOL GetThreadTimes(HANDLE thread, FILETIME *start, FILETIME *end, FILETIME *kernel,
                                  FILETIME *user)
{
    if (thread != WINDOWS_THIS_THREAD)
        return windows_set_error(ERROR_NOT_SUPPORTED);
    return get_times(RUSAGE_THREAD, start, end, kernel, user);
}

static WINAPI BOOL GetSystemTimeAdjustment(DWORD *adjustment, DWORD *increment, BOOL *is_disabled)
{
    *adjustment = *increment = TICKS_PER_MILLISECOND;
    *is_disabled = true;
    return true;
}

/* ---- The calendar ---- */

static WINAPI void GetSystemTimeAsFileTime(FILETIME *time)
{
    *time = windows_convert_to_file_time(read_clock(CLOCK_REALTIME));
}

static WINAPI BOOL FileTimeToSystemTime(const FILETIME *time, SYSTEMTIME *fields)
{
    struct timespec host = windows_convert_to_host_time(*time);
    struct tm parts;
    if (get_ticks(*time) < 0 || !gmtime_r(&host.tv_sec, &parts))
        return windows_set_error(ERROR_INVALID_PARAMETER);
    *fields = (SYSTEMTIME){
        .year = (WORD)(parts.tm_year + 1900),
        .month = (WORD)(parts.tm_mon + 1),
        .weekday = (WORD)parts.tm_wday,
        .day = (WORD)parts.tm_mday,
        .hour = (WORD)parts.tm_hour,
        .minute = (WORD)parts.tm_min,
        .second = (WORD)parts.tm_sec,
        .millisecond = (WORD)(host.tv_nsec / NANOSECONDS_PER_MILLISECOND),
    };
    return true;
}

static WINAPI BOOL SystemTimeToFileTime(const SYSTEMTIME *fields, FILETIME *time)
{
    struct tm parts = {
        .tm_year = fields->year - 1900,
        .tm_mon = fields->month - 1,
        .tm_mday = fields->day,
        .tm_hour = fields->hour,
        .tm_min = fields->minute,
        .tm_sec = fields->second,
    };
    time_t seconds = timegm(&parts);
    if (parts.tm_mon != fields->month - 1 || parts.tm_mday != fields->day ||
        parts.tm_min != fields->minute || fields->year < 1601 || fields->millisecond > 999)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    *time = windows_convert_to_file_time((struct timespec){
        .tv_sec = seconds, .tv_nsec = fields->millisecond * NANOSECONDS_PER_MILLISECOND});
    return true;
}

static struct tm get_local_time(void)
{
    struct tm parts;
    localtime_r(&(time_t){time(nullptr)}, &parts);
    return parts;
}

static WINAPI BOOL FileTimeToLocalFileTime(const FILETIME *time, FILETIME *local)
{
    *local = convert_ticks_to_file_time(get_ticks(*time) +
                                        get_local_time().tm_gmtoff * TICKS_PER_SECOND);
    return true;
}

static WINAPI BOOL LocalFileTimeToFileTime(const FILETIME *local, FILETIME *time)
{
    *time = convert_ticks_to_file_time(get_ticks(*local) -
                                       get_local_time().tm_gmtoff * TICKS_PER_SECOND);
    return true;
}

static WINAPI BOOL SystemTimeToTzSpecificLocalTime(const TIME_ZONE_INFORMATION *zone,
                                                   const SYSTEMTIME *fields, SYSTEMTIME *local)
{
    FILETIME time;
    struct tm parts;
    if (!SystemTimeToFileTime(fields, &time))
        return false;
    localtime_r(&(time_t){windows_convert_to_host_time(time).tv_sec}, &parts);
    long offset = zone ? -60L * zone->bias : parts.tm_gmtoff;
    time = convert_ticks_to_file_time(get_ticks(time) + offset * TICKS_PER_SECOND);
    return FileTimeToSystemTime(&time, local);
}

static WINAPI void GetSystemTime(SYSTEMTIME *fields)
{
    FILETIME time;
    GetSystemTimeAsFileTime(&time);
    FileTimeToSystemTime(&time, fields);
}

static WINAPI void GetLocalTime(SYSTEMTIME *fields)
{
    GetSystemTime(fields);
    SystemTimeToTzSpecificLocalTime(nullptr, fields, fields);
}

static WINAPI int32_t CompareFileTime(const FILETIME *left, const FILETIME *right)
{
    return (get_ticks(*left) > get_ticks(*right)) - (get_ticks(*left) < get_ticks(*right));
}

/* The zone is described as one without summer time, at today's offset. */
static WINAPI DWORD GetTimeZoneInformation(TIME_ZONE_INFORMATION *zone)
{
    struct tm now = get_local_time();
    *zone = (TIME_ZONE_INFORMATION){.bias = (int32_t)(-now.tm_gmtoff / 60)};
    windows_copy_to_buffer(now.tm_zone, zone->standard.name, COUNT_OF(zone->standard.name), true);
    zone->daylight = zone->standard;
    return 0;
}

const windows_export kernel32_time_exports[] = {
    EXPORT(QueryPerformanceCounter),
    EXPORT(QueryPerformanceFrequency),
    EXPORT(GetTickCount64),
    EXPORT(GetTickCount),
    EXPORT_AS("timeGetTime", GetTickCount),
    EXPORT_AS("timeBeginPeriod", set_timer_period),
    EXPORT_AS("timeEndPeriod", set_timer_period),
    EXPORT(GetProcessTimes),
    EXPORT(GetThreadTimes),
    EXPORT(GetSystemTimeAdjustment),
    EXPORT(GetSystemTimeAsFileTime),
    EXPORT_AS("GetSystemTimePreciseAsFileTime", GetSystemTimeAsFileTime),
    EXPORT(FileTimeToSystemTime),
    EXPORT(SystemTimeToFileTime),
    EXPORT(FileTimeToLocalFileTime),
    EXPORT(LocalFileTimeToFileTime),
    EXPORT(SystemTimeToTzSpecificLocalTime),
    EXPORT(GetSystemTime),
    EXPORT(GetLocalTime),
    EXPORT(CompareFileTime),
    EXPORT(GetTimeZoneInformation),
    {0},
};
