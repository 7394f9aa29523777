/* Address spaces: a program's pages, in four levels of tables, beside the kernel's. */
#pragma once

#include "lode/load.h"

/* Addresses from here up are the kernel's. */
#define USER_END 0x8004000000

enum {
    TABLE_ENTRY_COUNT = 512
};

typedef struct {
    uint64_t entries[TABLE_ENTRY_COUNT];
} page_table;

void space_start(void);

/* These two return NULL if memory runs out. */
page_table *space_create(void);
page_table *space_copy(const page_table *space);

void space_free(page_table *space);
void space_activate(const page_table *space);

/* The loader's `map` callback. Its context is the space. */
void *space_map(void *space, lode_word address, size_t size, unsigned permissions);

/* Whether the program itself could read, or also write, all of these bytes. */
bool space_allows(page_table *space, uint64_t address, uint64_t size, bool is_write);
bool space_has_string(page_table *space, uint64_t address);
