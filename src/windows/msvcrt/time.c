/* A function with 32 or 64 in its name has a time_t of that width; any other has a word. */
#include "windows/msvcrt/msvcrt.h"

#include <time.h>

#define LATEST_TIME 32535215999LL /* the end of the year 3000 */

enum {
    DATE_TEXT_SIZE = 26,
    MAX_FIELD_LENGTH = 128,
};

/* The first nine fields of Linux's. */
typedef struct {
    int fields[9];
} crt_tm;

typedef struct {
    WORD milliseconds;
    int16_t minutes_west;
    int16_t is_summer;
} timeb_tail;

static struct timespec started;
static int zone_has_summer;
static crt_long zone_seconds_west;
static const char *zone_names[2] = {"UTC", "UTC"};

void msvcrt_start_clock(void)
{
    clock_gettime(CLOCK_MONOTONIC, &started);
}

/* Milliseconds on the wall, not of the processor. */
static CDECL crt_long crt_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (crt_long)(((now.tv_sec - started.tv_sec) * 1000000000 + now.tv_nsec - started.tv_nsec) /
                      1000000);
}

static CDECL void crt_tzset(void)
{
    tzset();
    zone_has_summer = daylight;
    zone_seconds_west = (crt_long)timezone;
    memcpy(zone_names, tzname, sizeof zone_names);
}

DEFINE(void *, get_daylight_address, (void), (crt_tzset(), &zone_has_summer))
DEFINE(void *, get_timezone_address, (void), (crt_tzset(), &zone_seconds_west))
DEFINE(void *, get_tzname_address, (void), (crt_tzset(), zone_names))

/* ---- The calendar ---- */

static struct tm convert_to_host_tm(const crt_tm *parts)
{
    struct tm host = {0};
    memcpy(&host, parts, sizeof *parts);
    return host;
}

static int split_time(time_t seconds, crt_tm *parts, bool is_local)
{
    struct tm host;
    if (is_local)
        crt_tzset();
    if (seconds < 0 || seconds > LATEST_TIME ||
        !(is_local ? localtime_r : gmtime_r)(&seconds, &host))
        return msvcrt_set_errno(EINVAL);
    memcpy(parts, &host, sizeof *parts);
    return 0;
}

static crt_tm *split_into_shared(time_t seconds, bool is_local)
{
    static _Thread_local crt_tm parts;
    return split_time(seconds, &parts, is_local) ? nullptr : &parts;
}

static time_t join_time(crt_tm *parts, bool is_local)
{
    struct tm host = convert_to_host_tm(parts);
    time_t seconds = is_local ? mktime(&host) : timegm(&host);
    return split_time(seconds, parts, is_local) ? -1 : seconds;
}

/* ---- Text ---- */

/* Where Microsoft's "C" locale differs from Linux's. '#' selects a long date, or no leading zeros.
 */
static void append_field(lode_buffer *text, char letter, bool has_flag, const struct tm *parts)
{
    char format[4] = "%-";
    format[1 + has_flag] = letter;
    const char *chosen = format;
    if (letter == 'c')
        chosen = has_flag ? "%A, %B %d, %Y %H:%M:%S" : "%m/%d/%y %H:%M:%S";
    else if (letter == 'x' && has_flag)
        chosen = "%A, %B %d, %Y";
    VECTOR_RESERVE(text, MAX_FIELD_LENGTH);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-y2k"
    text->count += strftime(text->items + text->count, MAX_FIELD_LENGTH, chosen, parts);
#pragma GCC diagnostic pop
}

static size_t format_time(void *buffer, size_t capacity, const void *format, const crt_tm *parts,
                          bool is_wide)
{
    struct tm host = convert_to_host_tm(parts);
    struct tm zoned = host;
    mktime(&zoned);
    host.tm_gmtoff = zoned.tm_gmtoff;
    host.tm_zone = zoned.tm_zone;

    char *narrow = windows_duplicate_as_utf8(format, is_wide);
    lode_buffer text = {0};
    for (const char *next = narrow; *next; next++) {
        bool has_flag = next[0] == '%' && next[1] == '#';
        size_t letter = has_flag || (next[0] == '%' && next[1] && strchr("EO", next[1])) ? 2 : 1;
        if (*next != '%' || !next[letter]) {
            VECTOR_PUSH(&text, *next);
        } else {
            next += letter;
            append_field(&text, *next, has_flag, &host);
        }
    }
    VECTOR_PUSH(&text, '\0');
    size_t length = windows_copy_to_buffer(text.items, buffer, capacity, is_wide);
    free(narrow);
    VECTOR_FREE(&text);
    return length < capacity ? length : 0;
}

static CDECL int crt_asctime_s(char *buffer, size_t capacity, const crt_tm *parts)
{
    bool is_done = parts && format_time(buffer, capacity, "%a %b %d %H:%M:%S %Y\n", parts, false);
    return is_done ? 0 : msvcrt_set_errno(EINVAL);
}

static CDECL char *crt_asctime(const crt_tm *parts)
{
    static _Thread_local char text[DATE_TEXT_SIZE];
    return crt_asctime_s(text, sizeof text, parts) ? nullptr : text;
}

static char *format_now(char *buffer, const char *format)
{
    format_time(buffer, sizeof "00/00/00", format, split_into_shared(time(nullptr), true), false);
    return buffer;
}

DEFINE_BOTH(size_t, strftime, wcsftime,
            (void *buffer, size_t capacity, const void *format, const crt_tm *parts),
            format_time(buffer, capacity, format, parts, is_wide))
DEFINE(char *, strdate, (char *buffer), format_now(buffer, "%x"))
DEFINE(char *, strtime, (char *buffer), format_now(buffer, "%X"))

/* ---- Each width ---- */

static time_t get_current_time(void *destination, size_t size)
{
    time_t now = time(nullptr);
    if (destination)
        memcpy(destination, &now, size);
    return now;
}

static int get_precise_time(char *destination, size_t size)
{
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    crt_tzset();
    localtime_r(&now.tv_sec, &parts);
    timeb_tail tail = {(WORD)(now.tv_nsec / 1000000), (int16_t)(zone_seconds_west / 60),
                       (int16_t)(parts.tm_isdst > 0)};
    memcpy(mempcpy(destination, &now.tv_sec, size), &tail, sizeof tail);
    return 0;
}

#define DEFINE_WIDTH(bits, type)                                                               \
    DEFINE(type, time##bits, (void *destination),                                              \
           (type)get_current_time(destination, sizeof(type)))                                  \
    DEFINE(int, ftime##bits, (void *destination), get_precise_time(destination, sizeof(type))) \
    DEFINE(double, difftime##bits, (type end, type start), (double)end - (double)start)        \
    DEFINE(type, mktime##bits, (crt_tm * parts), (type)join_time(parts, true))                 \
    DEFINE(type, mkgmtime##bits, (crt_tm * parts), (type)join_time(parts, false))              \
    DEFINE(crt_tm *, gmtime##bits, (const type *time), split_into_shared(*time, false))        \
    DEFINE(crt_tm *, localtime##bits, (const type *time), split_into_shared(*time, true))      \
    DEFINE(int, gmtime##bits##_s, (crt_tm * parts, const type *time),                          \
           split_time(*time, parts, false))                                                    \
    DEFINE(int, localtime##bits##_s, (crt_tm * parts, const type *time),                       \
           split_time(*time, parts, true))                                                     \
    DEFINE(char *, ctime##bits, (const type *time), crt_asctime(crt_localtime##bits(time)))    \
    DEFINE(int, ctime##bits##_s, (char *buffer, size_t capacity, const type *time),            \
           crt_asctime_s(buffer, capacity, crt_localtime##bits(time)))

DEFINE_WIDTH(32, int32_t)
DEFINE_WIDTH(64, int64_t)

#ifdef __x86_64__
#define OF_WORD(name) crt_##name##64
#else
#define OF_WORD(name) crt_##name##32
#endif
#define EACH_WIDTH(plain, name) EXPORT_AS(plain, OF_WORD(name)), CRT_(name##32), CRT_(name##64)
#define EACH_SAFE_WIDTH(name) CRT_(name##32_s), CRT_(name##64_s)

const windows_export msvcrt_time_exports[] = {
    CRT(clock),
    CRT_(tzset),
    EXPORT_AS("_daylight", &zone_has_summer),
    EXPORT_AS("_timezone", &zone_seconds_west),
    EXPORT_AS("_tzname", zone_names),
    CRT_AS(__daylight, get_daylight_address),
    CRT_AS(__timezone, get_timezone_address),
    CRT_AS(__tzname, get_tzname_address),
    CRT_AS(__p__daylight, get_daylight_address),
    CRT_AS(__p__timezone, get_timezone_address),
    CRT_AS(__p__tzname, get_tzname_address),
    CRT(asctime),
    CRT(asctime_s),
    CRT(strftime),
    CRT(wcsftime),
    CRT_(strdate),
    CRT_(strtime),
    EACH_WIDTH("time", time),
    EACH_WIDTH("_ftime", ftime),
    EACH_WIDTH("difftime", difftime),
    EACH_WIDTH("mktime", mktime),
    EACH_WIDTH("_mkgmtime", mkgmtime),
    EACH_WIDTH("gmtime", gmtime),
    EACH_WIDTH("localtime", localtime),
    EACH_WIDTH("ctime", ctime),
    EACH_SAFE_WIDTH(gmtime),
    EACH_SAFE_WIDTH(localtime),
    EACH_SAFE_WIDTH(ctime),
    CRT_AS(_ftime32_s, ftime32),
    CRT_AS(_ftime64_s, ftime64),
    EXPORT_AS("_ftime_s", OF_WORD(ftime)),
    {0},
};
