/* nm's steps: gather the symbols, order them, print them. */
#pragma once

#include "inspect/nm/nm.h"
#include "inspect/object/addr2line.h"

typedef struct {
    lode_string name;
    uint64_t address;
    uint64_t size;
    uint32_t section;
    uint16_t flags;
    char letter; /* 0 if the symbol is not listed */
} nm_symbol;

typedef struct {
    const nm_options *options;
    dump_object object;
    table_kind table;
    size_t digits; /* of a value */

    /* Those of the file's table are at their indexes, up to `table_end`. Any others follow. */
    VECTOR(nm_symbol) symbols;
    uint32_t table_end;
    source_location *locations; /* one for each; NULL unless they are requested */
} nm_file;

/* What is sorted: a part of the symbol's key, and its position in `symbols`. */
typedef struct {
    uint64_t key;
    uint32_t position;
} nm_row;

typedef VECTOR(nm_row) nm_rows;

enum {
    MAX_SERIAL_SYMBOL_COUNT = 4096
};

static inline parallel_pool *nm_pool(const nm_file *file)
{
    return file->symbols.count > MAX_SERIAL_SYMBOL_COUNT ? stream_get_pool(file->object.out) : NULL;
}

/* False if the file has no symbols at all, selected or not. */
bool nm_collect_symbols(nm_file *file);

/* Adds a symbol that is not in the table. */
void nm_add_symbol(nm_file *file, const dump_symbol *symbol, char letter);

/* The symbols that GCC records for link-time optimisation. False if the file has none. */
bool nm_collect_lto_symbols(nm_file *file);

/* Sorting by size also gives a size to symbols that have none, and drops the empty ones. */
nm_rows nm_sort(nm_file *file);

void nm_find_lines(nm_file *file);
void nm_print(const nm_file *file, const nm_rows *rows);
