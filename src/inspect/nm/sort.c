/* Orders symbols, keeping the file's order among equals.
 *
 * Comparing names would chase two pointers at each step, and read the long prefixes of C++ again
 * and again. So rows are sorted by a number: first the value, the size or the first eight bytes of
 * the name, and then, within each run of equals, the next eight bytes. */
#include "inspect/nm/internal.h"

#include <endian.h>

enum {
    FEW_ROWS = 32,
    BATCH_COUNT = 64,
};

/* Rows whose names agree up to `depth`. */
typedef struct {
    size_t start;
    size_t count;
    size_t depth;
} row_run;

typedef struct {
    const nm_file *file;
    const lode_string *collated; /* by position; NULL if names sort as their bytes do */
    uint64_t flip;               /* all ones for the reverse order */
    nm_row *rows;
    nm_row *spare;
    VECTOR(row_run) runs; /* still to be sorted */
} sorter;

/* ---- By key ---- */

static void insertion_sort(nm_row *rows, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        nm_row row = rows[next];
        size_t slot = next;
        for (; slot > 0 && rows[slot - 1].key > row.key; slot--)
            rows[slot] = rows[slot - 1];
        rows[slot] = row;
    }
}

/* Deals the rows out by the highest byte in which they differ, and then sorts each pile. */
static void sort_by_key(nm_row *rows, nm_row *spare, size_t count)
{
    if (count <= FEW_ROWS) {
        insertion_sort(rows, count);
        return;
    }
    uint64_t differences = 0;
    for (size_t index = 1; index < count; index++)
        differences |= rows[index].key ^ rows[0].key;
    if (!differences)
        return;
    int shift = 56 - __builtin_clzll(differences | UINT8_MAX);
    uint32_t ends[UINT8_MAX + 2] = {0};
    for (size_t index = 0; index < count; index++)
        ends[(uint8_t)(rows[index].key >> shift) + 1]++;
    for (size_t pile = 1; pile <= UINT8_MAX; pile++)
        ends[pile] += ends[pile - 1];
    for (size_t index = 0; index < count; index++)
        spare[ends[(uint8_t)(rows[index].key >> shift)]++] = rows[index];
    memcpy(rows, spare, count * sizeof *rows);
    for (size_t pile = 0, start = 0; start < count; start = ends[pile++]) {
        if (ends[pile] - start > 1)
            sort_by_key(rows + start, spare, ends[pile] - start);
    }
}

/* ---- By name ---- */

static uint64_t get_name_key(lode_string name, size_t depth)
{
    uint64_t key = 0;
    if (depth + sizeof key <= name.size) {
        memcpy(&key, name.data + depth, sizeof key);
        return be64toh(key);
    }
    for (size_t index = depth; index < name.size; index++)
        key |= (uint64_t)(uint8_t)name.data[index] << (56 - 8 * (index - depth));
    return key;
}

/* Sorts by the keys that the rows have, and leaves the runs of equals for later. A name's key that
 * ends with a zero byte is its last. */
static void split_run(sorter *sort, row_run run, bool are_name_keys)
{
    nm_row *rows = sort->rows + run.start;
    sort_by_key(rows, sort->spare + run.start, run.count);
    for (size_t start = 0, end; start < run.count; start = end) {
        for (end = start + 1; end < run.count && rows[end].key == rows[start].key;)
            end++;
        if (end - start > 1 && (!are_name_keys || (uint8_t)(rows[start].key ^ sort->flip)))
            VECTOR_PUSH(&sort->runs, (row_run){run.start + start, end - start,
                                               are_name_keys ? run.depth + sizeof rows->key : 0});
    }
}

static void refine_run(sorter *sort, row_run run)
{
    const nm_symbol *symbols = sort->file->symbols.items;
    for (nm_row *row = sort->rows + run.start; row < sort->rows + run.start + run.count; row++) {
        lode_string name =
            sort->collated ? sort->collated[row->position] : symbols[row->position].name;
        row->key = get_name_key(name, run.depth) ^ sort->flip;
    }
    split_run(sort, run, true);
}

static void finish_runs(sorter *sort)
{
    while (sort->runs.count)
        refine_run(sort, sort->runs.items[--sort->runs.count]);
}

static void finish_batch(void *context, size_t batch, size_t)
{
    const sorter *shared = context;
    sorter own = *shared;
    memset(&own.runs, 0, sizeof own.runs);
    size_t count = shared->runs.count;
    for (size_t index = batch * count / BATCH_COUNT; index < (batch + 1) * count / BATCH_COUNT;
         index++)
        VECTOR_PUSH(&own.runs, shared->runs.items[index]);
    finish_runs(&own);
    VECTOR_FREE(&own.runs);
}

/* Once no run is a large part of the whole, the runs can be shared out. */
static void sort_runs_by_name(sorter *sort)
{
    parallel_pool *pool = nm_pool(sort->file);
    if (!pool) {
        finish_runs(sort);
        return;
    }
    for (size_t index = 0; index < sort->runs.count; index++) {
        row_run run = sort->runs.items[index];
        if (run.count > sort->file->symbols.count / 4) {
            sort->runs.items[index].count = 0;
            refine_run(sort, run);
        }
    }
    parallel_for(pool, BATCH_COUNT, finish_batch, sort);
    sort->runs.count = 0;
}

/* For each name, bytes that sort as it does in the user's language. */
static const lode_string *collate_names(nm_file *file)
{
    lode_arena *arena = &file->object.arena;
    lode_string *keys = ARENA_ARRAY(arena, lode_string, file->symbols.count);
    lode_buffer key = {0};
    for (size_t index = 0; index < file->symbols.count; index++) {
        const char *name = arena_string(arena, file->symbols.items[index].name).data;
        size_t size;
        while ((size = strxfrm_l(key.items, name, key.capacity, file->options->collation)) >=
               key.capacity)
            VECTOR_RESERVE(&key, size + 1);
        keys[index] = arena_string(arena, (lode_string){key.items, size});
    }
    VECTOR_FREE(&key);
    return keys;
}

/* ---- The orders ---- */

/* Undefined symbols come first. */
static void sort_by_value(sorter *sort, size_t count)
{
    const nm_symbol *symbols = sort->file->symbols.items;
    for (size_t index = 0; index < count; index++)
        sort->rows[index].key =
            (symbols[sort->rows[index].position].section != IN_OTHER_FILE) ^ (sort->flip & 1);
    sort_by_key(sort->rows, sort->spare, count);
    size_t border = 0;
    for (size_t index = 0; index < count; index++) {
        nm_row *row = &sort->rows[index];
        const nm_symbol *symbol = &symbols[row->position];
        border += !row->key;
        row->key = (symbol->section == IN_OTHER_FILE ? 0 : symbol->address) ^ sort->flip;
    }
    split_run(sort, (row_run){.count = border}, false);
    split_run(sort, (row_run){.start = border, .count = count - border}, false);
    sort_runs_by_name(sort);
}

/* Only ELF records sizes. A symbol without one reaches to the next one, or to its section's end. */
static uint64_t get_symbol_size(const nm_file *file, const nm_symbol *symbol, const nm_symbol *next)
{
    if (symbol->section == IN_COMMON)
        return symbol->address;
    if (file->object.format == FORMAT_ELF &&
        !(symbol->flags & (SYMBOL_SECTION | SYMBOL_PLT_ENTRY)) && symbol->size)
        return symbol->size;
    if (symbol->section >= file->object.sections.count)
        return 0;
    const dump_section *section = &file->object.sections.items[symbol->section];
    if (next && next->section == symbol->section)
        return next->address - symbol->address;
    return section->address + section->size - symbol->address;
}

static uint64_t get_section_address(const nm_file *file, const nm_symbol *symbol)
{
    const dump_object *object = &file->object;
    return symbol->section < object->sections.count
               ? object->sections.items[symbol->section].address
               : 0;
}

/* Among the symbols of one address, those that end a section go before those that start the next.
 */
static void order_ties_by_section(nm_row *rows, const nm_file *file, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        nm_row row = rows[next];
        const nm_symbol *symbol = &file->symbols.items[row.position];
        size_t index = next;
        for (; index > 0; index--) {
            const nm_symbol *before = &file->symbols.items[rows[index - 1].position];
            if (before->address != symbol->address ||
                get_section_address(file, before) <= get_section_address(file, symbol))
                break;
            rows[index] = rows[index - 1];
        }
        rows[index] = row;
    }
}

static size_t sort_by_size(sorter *sort, nm_file *file, size_t count)
{
    uint64_t flip = sort->flip;
    sort->flip = 0;
    sort_by_value(sort, count);
    order_ties_by_section(sort->rows, file, count);
    sort->flip = flip;
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        uint32_t position = sort->rows[index].position;
        nm_symbol *entry = &file->symbols.items[position];
        entry->size = get_symbol_size(
            file, entry,
            index + 1 < count ? &file->symbols.items[sort->rows[index + 1].position] : NULL);
        if (entry->size)
            sort->rows[kept++] = (nm_row){entry->size ^ flip, position};
    }
    split_run(sort, (row_run){.count = kept}, false);
    sort_runs_by_name(sort);
    return kept;
}

nm_rows nm_sort(nm_file *file)
{
    const nm_options *options = file->options;
    nm_rows rows = {0};
    VECTOR_RESERVE(&rows, 2 * file->symbols.count); /* the second half is spare */
    for (uint32_t position = 0; position < file->symbols.count; position++) {
        if (file->symbols.items[position].letter)
            rows.items[rows.count++] = (nm_row){.position = position};
    }
    size_t count = rows.count;
    if (!count || options->order == ORDER_OF_FILE)
        return rows;

    sorter sort = {
        .file = file,
        .collated = options->collation ? collate_names(file) : NULL,
        .flip = options->is_reversed ? UINT64_MAX : 0,
        .rows = rows.items,
        .spare = rows.items + count,
    };
    if (options->order == ORDER_BY_VALUE) {
        sort_by_value(&sort, count);
    } else if (options->order == ORDER_BY_SIZE) {
        rows.count = sort_by_size(&sort, file, count);
    } else {
        VECTOR_PUSH(&sort.runs, (row_run){.count = count});
        sort_runs_by_name(&sort);
    }
    VECTOR_FREE(&sort.runs);
    return rows;
}
