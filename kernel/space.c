#include "space.h"

#include "bytes.h"
#include "cpu.h"
#include "memory.h"

enum {
    TOP_LEVEL = 4, /* level 1 contains the page table entries, and level 0 is a page */
    KERNEL_INDEX = TABLE_ENTRY_COUNT - 1,
    OFFSET_BITS = 12,
    BITS_PER_LEVEL = 9,
};

#define PRESENT (1UL << 0)
#define WRITABLE (1UL << 1)
#define USER (1UL << 2)
#define NO_EXECUTE (1UL << 63)
#define ADDRESS_BITS 0x000ffffffffff000UL

static const page_table *kernel_space;

static void *follow(uint64_t entry)
{
    return memory_get_pointer(entry & ADDRESS_BITS);
}

/* Points the entry to a new page, unless it has one. */
static bool fill(uint64_t *entry, uint64_t flags)
{
    void *page = *entry ? NULL : pages_allocate(PAGE_SIZE);
    if (page)
        *entry = memory_get_physical_address(page) | flags;
    return *entry != 0;
}

static uint64_t *find_entry(page_table *table, uint64_t address, bool adds_tables)
{
    for (int level = TOP_LEVEL;; level--) {
        int shift = OFFSET_BITS + BITS_PER_LEVEL * (level - 1);
        uint64_t *entry = &table->entries[(address >> shift) % TABLE_ENTRY_COUNT];
        if (level == 1)
            return entry;
        if (adds_tables ? !fill(entry, PRESENT | WRITABLE | USER) : !*entry)
            return NULL;
        table = follow(*entry);
    }
}

static size_t user_entry_count(int level)
{
    if (level == 0)
        return 0;
    return level == TOP_LEVEL ? KERNEL_INDEX : TABLE_ENTRY_COUNT;
}

static void free_level(page_table *table, int level)
{
    for (size_t index = 0; index < user_entry_count(level); index++) {
        if (table->entries[index])
            free_level(follow(table->entries[index]), level - 1);
    }
    pages_free(table, PAGE_SIZE);
}

static bool copy_level(page_table *copy, const page_table *table, int level)
{
    if (level == 0)
        memcpy(copy, table, PAGE_SIZE);
    for (size_t index = 0; index < user_entry_count(level); index++) {
        uint64_t entry = table->entries[index];
        if (entry && !(fill(&copy->entries[index], entry & ~ADDRESS_BITS) &&
                       copy_level(follow(copy->entries[index]), follow(entry), level - 1)))
            return false;
    }
    return true;
}

void space_start(void)
{
    kernel_space = follow(cpu_get_page_map());
}

page_table *space_create(void)
{
    page_table *space = pages_allocate(sizeof *space);
    if (space)
        space->entries[KERNEL_INDEX] = kernel_space->entries[KERNEL_INDEX];
    return space;
}

page_table *space_copy(const page_table *space)
{
    page_table *copy = space_create();
    if (copy && !copy_level(copy, space, TOP_LEVEL)) {
        space_free(copy);
        return NULL;
    }
    return copy;
}

void space_free(page_table *space)
{
    if (cpu_get_page_map() == memory_get_physical_address(space))
        space_activate(kernel_space);
    free_level(space, TOP_LEVEL);
}

void space_activate(const page_table *space)
{
    if (cpu_get_page_map() != memory_get_physical_address(space))
        cpu_set_page_map(memory_get_physical_address(space));
}

void *space_map(void *space, lode_word address, size_t size, unsigned permissions)
{
    (void)size;
    uint64_t flags = PRESENT | (permissions ? USER : 0) |
                     (permissions & LODE_WRITE ? WRITABLE : 0) |
                     (permissions & LODE_EXECUTE ? 0 : NO_EXECUTE);
    uint64_t *entry = find_entry(space, address, true);
    return entry && fill(entry, flags) ? (uint8_t *)follow(*entry) + address % PAGE_SIZE : NULL;
}

bool space_allows(page_table *space, uint64_t address, uint64_t size, bool is_write)
{
    if (size == 0)
        return true;
    if (address >= USER_END || size > USER_END - address)
        return false;
    uint64_t required_flags = USER | (is_write ? WRITABLE : 0);
    for (uint64_t page = address - address % PAGE_SIZE; page < address + size; page += PAGE_SIZE) {
        const uint64_t *entry = find_entry(space, page, false);
        if (!entry || (*entry & required_flags) != required_flags)
            return false;
    }
    return true;
}

bool space_has_string(page_table *space, uint64_t address)
{
    while (space_allows(space, address, 1, false)) {
        const char *byte = (const char *)follow(*find_entry(space, address, false));
        do {
            if (byte[address % PAGE_SIZE] == '\0')
                return true;
        } while (++address % PAGE_SIZE != 0);
    }
    return false;
}
