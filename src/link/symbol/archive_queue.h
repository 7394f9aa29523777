/* Tracks which entries of the archives' indexes resolution has yet to examine.
 *
 * GNU ld rereads an index, or all indexes of a group, until a pass extracts nothing, which takes
 * quadratic time on members in reverse dependency order. Here an entry whose symbol is not needed
 * leaves the queue and waits on that symbol, and returns once the symbol is needed. A pass skips to
 * the next queued entry, so members are extracted in the same order. */
#pragma once

#include "link/context.h"

/* A set of small integers: a bitmap, and a summary with a bit for each nonzero word. */
typedef struct {
    uint64_t *words;
    uint64_t *summary;
} index_set;

typedef struct {
    uint32_t next; /* an entry's number plus one */
    uint32_t member;
} waiting_entry;

/* Entries are numbered through all archives, from each one's `first_lazy_symbol`. */
typedef struct {
    const linker *link;
    index_set entries;
    index_set sources;       /* those that a pass over a group must visit */
    uint32_t *next_sources;  /* by source: the next one with the same archive, plus one */
    uint32_t *first_waiting; /* by symbol: an entry's number plus one */
    size_t symbol_count;     /* no later symbol is in an index */
    waiting_entry *waiting;  /* by entry */
} archive_queue;

/* Queues every entry and every source. */
archive_queue archive_queue_open(linker *link);

void index_set_add(const index_set *set, size_t index);

/* The lowest index of the set from `start` on, or `end` if there is none before `end`. */
size_t index_set_find(const index_set *set, size_t start, size_t end);

/* Like index_set_find(), and removes the index. */
static inline size_t index_set_remove_next(const index_set *set, size_t start, size_t end)
{
    size_t index = start < end && set->words[start / 64] >> start % 64 & 1
                       ? start
                       : index_set_find(set, start, end);
    if (index < end && !(set->words[index / 64] &= ~(UINT64_C(1) << index % 64)))
        set->summary[index / 64 / 64] &= ~(UINT64_C(1) << index / 64 % 64);
    return index;
}

static inline void archive_queue_suspend(const archive_queue *queue, size_t entry,
                                         lazy_symbol offer)
{
    queue->waiting[entry] = (waiting_entry){queue->first_waiting[offer.symbol], offer.member};
    queue->first_waiting[offer.symbol] = (uint32_t)entry + 1;
}

/* Queues the entries that wait on `symbol` again, and their archives' sources. */
void archive_queue_resume(const archive_queue *queue, symbol_id symbol);
