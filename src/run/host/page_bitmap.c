#include "run/host/page_bitmap.h"

#include "run/host/host.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    PAGES_PER_RUN = 16,
    RUN_SIZE = PAGES_PER_RUN * DL_PAGE_SIZE,
    MIN_RELOCATED_SIZE = 512 << 10,
    PAGE_IS_PRESENT = 63, /* a bit in /proc/self/pagemap */
};

/* Of the code and constants. The runs are aligned, as such a library's base is to its data. */
static size_t count_runs(const dl_object *object)
{
    bool is_large = object->namespace && object->relro.size >= MIN_RELOCATED_SIZE;
    return is_large ? (object->writable.start - object->extent.start) / RUN_SIZE : 0;
}

static uintptr_t get_run_address(const dl_object *object, size_t run)
{
    return align_up(object->extent.start, RUN_SIZE) + run * RUN_SIZE;
}

size_t page_bitmap_get_size(const dl_scope *objects)
{
    size_t count = 0;
    for (size_t index = 0; index < objects->count; index++)
        count += count_runs(objects->items[index]);
    return (count + 7) / 8;
}

bool page_bitmap_replay(const dl_scope *objects, const uint8_t *bits)
{
    bool has_any = false;
    for (size_t index = 0, bit = 0; index < objects->count; index++) {
        const dl_object *object = objects->items[index];
        for (size_t run = 0; run < count_runs(object); run++, bit++) {
            if (bits[bit / 8] >> bit % 8 & 1 &&
                dl_get_readable_size(object, get_run_address(object, run))) {
                host_queue_prefault(get_run_address(object, run));
                has_any = true;
            }
        }
    }
    host_start_prefaulting();
    return has_any;
}

void page_bitmap_record(const dl_scope *objects, uint8_t *bits)
{
    int descriptor = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    for (size_t index = 0, bit = 0; index < objects->count; index++) {
        const dl_object *object = objects->items[index];
        for (size_t run = 0; run < count_runs(object); run++, bit++) {
            uint64_t page = 0;
            off_t offset = (off_t)(get_run_address(object, run) / DL_PAGE_SIZE * sizeof page);
            if (pread(descriptor, &page, sizeof page, offset) > 0)
                bits[bit / 8] |= (uint8_t)((page >> PAGE_IS_PRESENT) << bit % 8);
        }
    }
    close(descriptor);
}
