#include "monitor/monitor.h"

#include "base/input_file.h"
#include "monitor/protocol.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096
};

static const unsigned char runtime_64[] = {
#embed "monitor64"
};
static const unsigned char runtime_32[] = {
#embed "monitor32"
};

static uint32_t get_next_address(const lode_buffer *image)
{
    return (uint32_t)(MONITOR_CODE + image->count);
}

static uint32_t add_string(lode_buffer *image, const char *text)
{
    uint32_t address = get_next_address(image);
    buffer_append(image, text, strlen(text) + 1);
    return address;
}

/* Strings that do not fit below MONITOR_END are left out. */
static uint32_t add_list(lode_buffer *image, const char *first, const char *const *others,
                         unsigned word_size)
{
    lode_buffer pointers = {0};
    if (first)
        buffer_append_little_endian(&pointers, add_string(image, first), word_size);
    for (; *others; others++) {
        if (get_next_address(image) + pointers.count + strlen(*others) < MONITOR_END - PAGE_BYTES)
            buffer_append_little_endian(&pointers, add_string(image, *others), word_size);
    }
    buffer_fill(&pointers, 0, word_size);
    buffer_align(image, word_size);
    uint32_t address = get_next_address(image);
    buffer_append(image, pointers.items, pointers.count);
    VECTOR_FREE(&pointers);
    return address;
}

static int compare_starts(const void *left, const void *right)
{
    const monitor_range *one = left;
    const monitor_range *other = right;
    return (one->start > other->start) - (one->start < other->start);
}

static bool list_assembly(monitor_settings *settings, const monitor_map *map)
{
    VECTOR(monitor_range) ranges = {0};
    VECTOR_EACH (line, &map->lines) {
        if (line->source)
            VECTOR_PUSH(&ranges,
                        (monitor_range){(uint32_t)line->start, (uint32_t)line->end, line->source});
    }
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_starts);
    size_t count = 0;
    VECTOR_EACH (range, &ranges) {
        if (count && ranges.items[count - 1].end == range->start &&
            ranges.items[count - 1].source == range->source)
            ranges.items[count - 1].end = range->end;
        else
            ranges.items[count++] = *range;
    }
    for (; settings->range_count < count && count <= MONITOR_MAX_RANGE_COUNT;
         settings->range_count++)
        settings->ranges[settings->range_count] = ranges.items[settings->range_count];
    VECTOR_FREE(&ranges);
    return count <= MONITOR_MAX_RANGE_COUNT;
}

static bool set_rules(monitor_settings *settings, const monitor_request *request,
                      lode_report *report)
{
    const abi_convention *convention = request->convention;
    settings->is_freestanding = request->is_freestanding;
    settings->callee_saved = convention->callee_saved;
    settings->clobbered = convention->scratch & ~convention->results;
    settings->shadow_size = convention->shadow_size;
    if (list_assembly(settings, request->map))
        return true;
    report_error(report, NULL, "--check-abi takes at most %d sections of assembly code",
                 MONITOR_MAX_RANGE_COUNT);
    return false;
}

static void write_image(lode_buffer *image, monitor_settings *settings,
                        const monitor_request *request)
{
    bool is_64_bit = request->word_size == 8;
    buffer_append(image, is_64_bit ? runtime_64 : runtime_32,
                  is_64_bit ? sizeof runtime_64 : sizeof runtime_32);
    buffer_fill(image, 0, MONITOR_SETTINGS + sizeof *settings - get_next_address(image));

    char path[PATH_MAX];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    settings->start_time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    settings->directory = add_string(image, getcwd(path, sizeof path) ? path : ".");
    const char *lode = file_beside_program(path, "lode") == 0 ? path : "lode";
    settings->report_arguments =
        add_list(image, lode, request->report_arguments, request->word_size);
    settings->report_environment =
        add_list(image, NULL, (const char *const *)environ, request->word_size);
    memcpy(image->items + (MONITOR_SETTINGS - MONITOR_CODE), settings, sizeof *settings);
}

bool monitor_embed(int descriptor, const monitor_request *request, lode_report *report)
{
    monitor_settings settings = {0};
    if (request->convention && !set_rules(&settings, request, report))
        return false;
    lode_buffer image = {0};
    VECTOR_RESERVE(&image, 4 * PAGE_BYTES);
    write_image(&image, &settings, request);
    monitor_footer footer = {align_up((uint64_t)lseek(descriptor, 0, SEEK_END), PAGE_BYTES),
                             MONITOR_MAGIC};
    buffer_append(&image, &footer, sizeof footer);
    bool is_written =
        pwrite(descriptor, image.items, image.count, (off_t)footer.offset) == (ssize_t)image.count;
    if (!is_written)
        report_error(report, NULL, "cannot write a file in memory: %s", strerror(errno));
    VECTOR_FREE(&image);
    return is_written;
}
