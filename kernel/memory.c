#include "memory.h"

#include "bytes.h"

/* ---- Pages ---- */

static struct {
    uint8_t *start;
    bool *is_used; /* for each page; this table takes the first ones */
    size_t count;
    size_t first_candidate; /* no page before it is free */
} pages;

static size_t get_page_count(size_t size)
{
    return (size + PAGE_SIZE - 1) / PAGE_SIZE;
}

void memory_start(uint8_t *start, const uint8_t *end)
{
    pages.start = start;
    pages.count = (size_t)(end - start) / PAGE_SIZE;
    pages.is_used = memset(start, false, pages.count);
    memset(pages.is_used, true, get_page_count(pages.count));
}

void *pages_allocate(size_t size)
{
    while (pages.first_candidate < pages.count && pages.is_used[pages.first_candidate])
        pages.first_candidate++;
    size_t required_count = get_page_count(size);
    size_t found = 0;
    for (size_t index = pages.first_candidate; index < pages.count; index++) {
        found = pages.is_used[index] ? 0 : found + 1;
        if (found == required_count) {
            size_t first = index + 1 - required_count;
            memset(pages.is_used + first, true, required_count);
            return memset(pages.start + first * PAGE_SIZE, 0, required_count * PAGE_SIZE);
        }
    }
    return NULL;
}

void pages_free(void *start, size_t size)
{
    size_t first = (size_t)((uint8_t *)start - pages.start) / PAGE_SIZE;
    memset(pages.is_used + first, false, get_page_count(size));
    if (first < pages.first_candidate)
        pages.first_candidate = first;
}

/* ---- Objects ---- */

typedef union object_slot {
    union object_slot *next_free;
    uint8_t bytes[OBJECT_SIZE];
} object_slot;

/* A page goes back when its last object does, so that no memory is lost to an earlier peak. */
typedef struct object_page {
    struct object_page *next;
    struct object_page **link; /* what points to this page, while it has free space */
    object_slot *first_free;
    size_t used_count;
    object_slot slots[PAGE_SIZE / OBJECT_SIZE - 1];
} object_page;

static object_page *partial_pages;

static void list_page(object_page *page)
{
    page->next = partial_pages;
    page->link = &partial_pages;
    if (page->next)
        page->next->link = &page->next;
    partial_pages = page;
}

static void unlist_page(const object_page *page)
{
    *page->link = page->next;
    if (page->next)
        page->next->link = page->link;
}

static void add_free_slot(object_page *page, object_slot *slot)
{
    if (!page->first_free)
        list_page(page);
    slot->next_free = page->first_free;
    page->first_free = slot;
}

void *object_allocate(void)
{
    object_page *page = partial_pages;
    if (!page) {
        page = pages_allocate(sizeof *page);
        if (!page)
            return NULL;
        for (size_t index = 0; index < sizeof page->slots / OBJECT_SIZE; index++)
            add_free_slot(page, &page->slots[index]);
    }
    object_slot *slot = page->first_free;
    page->first_free = slot->next_free;
    page->used_count++;
    if (!page->first_free)
        unlist_page(page);
    return memset(slot, 0, sizeof *slot);
}

void object_free(void *object)
{
    object_page *page = (object_page *)((uint64_t)object / PAGE_SIZE * PAGE_SIZE);
    add_free_slot(page, object);
    if (--page->used_count == 0) {
        unlist_page(page);
        pages_free(page, sizeof *page);
    }
}
