/* Page faults and system calls are most of the cost of loading, so this makes few of either. */
#include "dl/map_segments.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    MIN_HUGE_PAGE_USE = 512 << 10, /* below it, small pages are cheaper to clear */
};

/* Relocating is left to the file itself, its interpreter, or the rest of this directory. */
#define THIS_PROCESS                                                                         \
    .page_size = DL_PAGE_SIZE, .machine = DL_MACHINE, .word_size = sizeof(void *),           \
    .window_end = (lode_word)(sizeof(void *) == 8 ? 1ULL << 47 : 1ULL << 32) - DL_PAGE_SIZE, \
    .byte_order = LODE_LITTLE_ENDIAN, .has_dynamic_linker = true

static const lode_target program_target = {THIS_PROCESS};
static const lode_target library_target = {THIS_PROCESS, .ignores_entry = true};

/* ---- The file ---- */

int dl_image_adopt(dl_image *image, const char *path, int descriptor)
{
    *image = (dl_image){.path = path, .descriptor = descriptor};
    fstat(descriptor, &image->status);
    ssize_t size = pread(descriptor, image->start, sizeof image->start, 0);
    if (size < 0) {
        int error = errno;
        close(descriptor);
        return error;
    }
    image->start_size = (size_t)size;
    return 0;
}

int dl_image_open(dl_image *image, const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? errno : dl_image_adopt(image, path, descriptor);
}

void dl_image_from_memory(dl_image *image, const char *name, const void *bytes, size_t size)
{
    *image = (dl_image){.path = name, .descriptor = -1, .contents = bytes};
    image->status.st_size = (off_t)size;
}

bool dl_image_read(const dl_image *image, uint64_t offset, void *buffer, size_t size)
{
    const char *known = image->contents ? image->contents : image->start;
    size_t known_size = image->contents ? (size_t)image->status.st_size : image->start_size;
    if (offset <= known_size && size <= known_size - offset) {
        memcpy(buffer, known + offset, size);
        return true;
    }
    return (image->read_in_bulk && image->read_in_bulk(image, offset, buffer, size)) ||
           pread(image->descriptor, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool read_image(void *image, lode_word offset, void *buffer, size_t size)
{
    return dl_image_read(image, offset, buffer, size);
}

lode_status dl_image_plan(dl_image *image, bool needs_entry)
{
    image->plan.target = needs_entry ? &program_target : &library_target;
    lode_source source = {read_image, image, (lode_word)image->status.st_size};
    return lode_plan_file(&image->plan, &source);
}

/* ---- Mapping ---- */

typedef struct {
    dl_image *image;
    bool is_covered;    /* the first segment's mapping goes on over the whole extent */
    uintptr_t bulk_end; /* the written range up to here is read into huge pages; linked address */
} mapping;

int dl_get_protection(unsigned permissions)
{
    return (permissions & LODE_READ ? PROT_READ : 0) | (permissions & LODE_WRITE ? PROT_WRITE : 0) |
           (permissions & LODE_EXECUTE ? PROT_EXEC : 0);
}

static uintptr_t get_segment_end(const lode_segment *segment)
{
    return dl_page_end(segment->address + segment->memory_size);
}

/* A segment can be mapped from its file if this is a multiple of the page size. */
static uintptr_t get_displacement(const lode_segment *segment)
{
    return segment->linked_address - segment->file_offset;
}

static bool can_map(const dl_image *image, const lode_segment *segment)
{
    return image->descriptor >= 0 && get_displacement(segment) % DL_PAGE_SIZE == 0;
}

static bool protect_pages(uintptr_t start, uintptr_t end, int protection)
{
    return start >= end || mprotect((void *)start, end - start, protection) == 0;
}

/* Maps zeros if the descriptor is -1. Only a position-independent file has its addresses reserved.
 */
static bool map_pages(const dl_image *image, uintptr_t start, uintptr_t end, int protection,
                      int descriptor, uintptr_t offset)
{
    int flags = MAP_PRIVATE | (descriptor < 0 ? MAP_ANONYMOUS : 0) |
                (image->plan.is_position_independent ? MAP_FIXED : MAP_FIXED_NOREPLACE);
    return start >= end || mmap((void *)start, end - start, protection, flags, descriptor,
                                (off_t)offset) == (void *)start;
}

/* Reads the segment's share of writable pages, and returns where it ends, or 0. */
static uintptr_t read_in_bulk_if_large(const dl_image *image, const lode_segment *segment,
                                       uintptr_t start, uintptr_t end)
{
    uintptr_t contents_end = segment->address + segment->file_size;
    uintptr_t from = start > segment->address ? start : segment->address;
    uintptr_t to = end < contents_end ? end : contents_end;
    uintptr_t offset = segment->file_offset + (from - segment->address);
    return from >= to || dl_image_read(image, offset, (void *)from, to - from) ? to : 0;
}

static bool join_shared_page(const dl_image *image, const lode_segment *segment, uintptr_t page)
{
    uintptr_t end = page + DL_PAGE_SIZE;
    uintptr_t filled = 0;
    if (!protect_pages(page, end, PROT_READ | PROT_WRITE) ||
        !(filled = read_in_bulk_if_large(image, segment, page, end)))
        return false;
    memset((void *)filled, 0, end - filled);
    return protect_pages(page, end, dl_get_protection(lode_page_permissions(&image->plan, page)));
}

static bool copy_contents(const dl_image *image, const lode_segment *segment, uintptr_t start,
                          uintptr_t end)
{
    int protection = dl_get_protection(segment->permissions);
    if (!map_pages(image, start, end, PROT_READ | PROT_WRITE, -1, 0))
        return false;
    madvise((void *)start, end - start,
            end - start >= HUGE_PAGE_SIZE ? MADV_HUGEPAGE : MADV_POPULATE_WRITE);
    return read_in_bulk_if_large(image, segment, start, end) &&
           (protection == (PROT_READ | PROT_WRITE) || protect_pages(start, end, protection));
}

static bool map_file(const mapping *map, const lode_segment *segment, uintptr_t start,
                     uintptr_t end, int protection)
{
    const dl_image *image = map->image;
    const lode_segment *first = &image->plan.segments[0];
    if (map->is_covered && get_displacement(segment) == get_displacement(first))
        return protection == dl_get_protection(first->permissions) ||
               protect_pages(start, end, protection);
    return map_pages(image, start, end, protection, image->descriptor,
                     segment->file_offset + (start - segment->address));
}

/* One call is cheaper than a fault for each page. The page after the range has the lazy slots. */
static void populate_written(const dl_image *image, uintptr_t start, uintptr_t end)
{
    lode_range written = image->written;
    uintptr_t written_end = dl_page_end(image->plan.base + written.start + written.size);
    if (written.size && written_end > start && written_end <= end)
        madvise((void *)start, written_end - start + (written_end < end ? DL_PAGE_SIZE : 0),
                MADV_POPULATE_WRITE);
}

/* The file goes on after the segment's contents, so a BSS starts with a part of a page to clear. */
static bool map_contents(const mapping *map, const lode_segment *segment, uintptr_t start,
                         uintptr_t end)
{
    if (!can_map(map->image, segment))
        return copy_contents(map->image, segment, start, end);
    int protection = dl_get_protection(segment->permissions);
    uintptr_t contents_end = segment->address + segment->file_size;
    size_t dirty_size = segment->memory_size > segment->file_size ? end - contents_end : 0;
    int first_protection = protection | (dirty_size ? PROT_WRITE : 0);
    if (!map_file(map, segment, start, end, first_protection))
        return false;

    if (protection & PROT_WRITE)
        populate_written(map->image, start, end);
    memset((void *)contents_end, 0, dirty_size);
    return first_protection == protection || protect_pages(start, end, protection);
}

static bool map_segment(const mapping *map, const lode_segment *segment)
{
    const dl_image *image = map->image;
    const lode_plan *plan = &image->plan;
    uintptr_t start = dl_page_start(segment->address);
    uintptr_t last_end = segment > plan->segments ? get_segment_end(segment - 1) : start;
    if (last_end > start) {
        if (!join_shared_page(image, segment, start))
            return false;
        start += DL_PAGE_SIZE;
    } else if (map->is_covered && !protect_pages(last_end, start, PROT_NONE)) {
        return false;
    }

    if (map->bulk_end && segment->linked_address == image->written.start) {
        bool is_last = segment == &plan->segments[plan->segment_count - 1];
        uintptr_t end = plan->base + map->bulk_end;
        if (!is_last && end > get_segment_end(segment))
            end = get_segment_end(segment);
        if (!copy_contents(image, segment, start, end))
            return false;
        start = end;
    }
    uintptr_t contents_end = dl_page_end(segment->address + segment->file_size);
    if (segment->file_size > 0 && start < contents_end) {
        if (!map_contents(map, segment, start, contents_end))
            return false;
        start = contents_end;
    }
    return map_pages(image, start, get_segment_end(segment),
                     dl_get_protection(segment->permissions), -1, 0);
}

/* Takes `size` bytes of addresses, so that the one at `offset` is a multiple of `alignment`. */
static void *reserve_aligned(size_t size, uintptr_t offset, uintptr_t alignment)
{
    size_t excess_size = alignment - DL_PAGE_SIZE;
    char *readable_size = mmap(NULL, size + excess_size, PROT_NONE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (readable_size == MAP_FAILED)
        return readable_size;
    size_t before = -((uintptr_t)readable_size + offset) & (alignment - 1);
    if (before)
        munmap(readable_size, before);
    if (excess_size > before)
        munmap(readable_size + before + size, excess_size - before);
    return readable_size + before;
}

/* The kernel chooses a free, random address for a position-independent file. */
static lode_status reserve_addresses(mapping *map)
{
    dl_image *image = map->image;
    lode_plan *plan = &image->plan;
    const lode_segment *first = &plan->segments[0];
    uintptr_t start = dl_page_start(first->address);
    uintptr_t end = get_segment_end(&plan->segments[plan->segment_count - 1]);
    if (image->written.start < start || image->written.start > end ||
        image->written.size > end - image->written.start)
        image->written = (lode_range){0}; /* it is a hint from a file that may be malformed */
    bool is_aligned = plan->alignment > DL_PAGE_SIZE && !(plan->alignment & (plan->alignment - 1));
    void *readable_size;
    if (!plan->is_position_independent) {
        readable_size = (void *)start;
    } else if (is_aligned) {
        readable_size = reserve_aligned(end - start, 0 - start, plan->alignment);
    } else if (image->written.size >= MIN_HUGE_PAGE_USE) {
        uintptr_t bulk_start = dl_page_start(image->written.start);
        /* Whole huge pages, and one more if the rest would use enough of it. */
        uintptr_t size = image->written.size + HUGE_PAGE_SIZE - MIN_HUGE_PAGE_USE;
        map->bulk_end = bulk_start + size / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE;
        end = end > map->bulk_end ? end : map->bulk_end;
        readable_size = reserve_aligned(end - start, bulk_start - start, HUGE_PAGE_SIZE);
    } else if (can_map(image, first) && first->file_size > 0) {
        map->is_covered = true;
        readable_size = mmap(NULL, end - start, dl_get_protection(first->permissions), MAP_PRIVATE,
                             image->descriptor, (off_t)dl_page_start(first->file_offset));
    } else {
        readable_size = reserve_aligned(end - start, 0, DL_PAGE_SIZE);
    }
    if (readable_size == MAP_FAILED)
        return LODE_MAP_FAILED;
    image->extent = (lode_range){(uintptr_t)readable_size, end - start};
    return lode_plan_move(plan, (uintptr_t)readable_size - start);
}

lode_status dl_image_map(dl_image *image)
{
    mapping map = {.image = image};
    lode_plan *plan = &image->plan;
    image->failed_segment = plan->segments;
    lode_status status = reserve_addresses(&map);
    for (size_t index = 0; status == LODE_OK && index < plan->segment_count; index++) {
        image->failed_segment = &plan->segments[index];
        if (!map_segment(&map, image->failed_segment))
            status = LODE_MAP_FAILED;
    }
    return status;
}
