/* A program's or library's file, planned and mapped into this process. */
#pragma once

#include "base/string_view.h"
#include "lode/load.h"

#include <elf.h>
#include <sys/stat.h>

/* Where the psABIs put glibc's loader. */
#define DL_INTERPRETER_64 "/lib64/ld-linux-x86-64.so.2"
#define DL_INTERPRETER_32 "/lib/ld-linux.so.2"

enum {
    DL_PAGE_SIZE = 4096,
    DL_MACHINE = sizeof(void *) == 8 ? EM_X86_64 : EM_386,
};

typedef struct dl_image dl_image;

/* A quicker way to read megabytes. If it declines or fails, they are read as usual. */
typedef bool dl_bulk_reader(const dl_image *image, uint64_t offset, char *buffer, size_t size);

struct dl_image {
    const char *path;
    int descriptor;       /* -1 for a file in memory */
    const char *contents; /* of such a file, or NULL */
    struct stat status;
    char start[1024]; /* one read gives the headers of most files */
    size_t start_size;

    lode_plan plan;
    lode_range written; /* by linked address: nearly every page of it is about to be written */

    dl_bulk_reader *read_in_bulk; /* may be NULL */

    lode_range extent;                  /* all the pages that it takes */
    const lode_segment *failed_segment; /* if mapping it gave LODE_MAP_FAILED */
};

/* These return 0 or an errno value. The second takes over an open descriptor. */
int dl_image_open(dl_image *image, const char *path);
int dl_image_adopt(dl_image *image, const char *path, int descriptor);
void dl_image_from_memory(dl_image *image, const char *name, const void *bytes, size_t size);

static inline lode_string dl_image_get_first_bytes(const dl_image *image)
{
    return (lode_string){image->start, image->start_size};
}

bool dl_image_read(const dl_image *image, uint64_t offset, void *buffer, size_t size);

/* The caller has given the plan its array of segments. */
lode_status dl_image_plan(dl_image *image, bool needs_entry);

/* LODE_MAP_FAILED comes with errno. The mapping outlives the descriptor. */
lode_status dl_image_map(dl_image *image);

int dl_get_protection(unsigned permissions);

static inline uintptr_t dl_page_start(uintptr_t address)
{
    return address & ~(uintptr_t)(DL_PAGE_SIZE - 1);
}

static inline uintptr_t dl_page_end(uintptr_t address)
{
    return dl_page_start(address + DL_PAGE_SIZE - 1);
}
