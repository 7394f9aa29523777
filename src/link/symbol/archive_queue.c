#include "link/symbol/archive_queue.h"

static uint64_t *allocate_full_bitmap(lode_arena *arena, size_t bit_count)
{
    size_t size = (bit_count / 64 + 1) * sizeof(uint64_t);
    return memset(arena_allocate(arena, size), 0xff, size);
}

static index_set make_full_set(lode_arena *arena, size_t count)
{
    return (index_set){allocate_full_bitmap(arena, count), allocate_full_bitmap(arena, count / 64)};
}

void index_set_add(const index_set *set, size_t index)
{
    set->words[index / 64] |= UINT64_C(1) << index % 64;
    set->summary[index / 64 / 64] |= UINT64_C(1) << index / 64 % 64;
}

/* Returns `end` if no bit from `start` up to `end` is set. */
static size_t find_set_bit(const uint64_t *words, size_t start, size_t end)
{
    for (size_t index = start; index < end; index = (index | 63) + 1) {
        uint64_t bits = words[index / 64] >> index % 64;
        if (bits)
            return min_u64(index + (size_t)__builtin_ctzll(bits), end);
    }
    return end;
}

size_t index_set_find(const index_set *set, size_t start, size_t end)
{
    size_t word_end = min_u64((start | 63) + 1, end);
    size_t index = find_set_bit(set->words, start, word_end);
    if (index < word_end || word_end == end)
        return index;
    return find_set_bit(set->words, 64 * find_set_bit(set->summary, word_end / 64, (end + 63) / 64),
                        end);
}

archive_queue archive_queue_open(linker *link)
{
    lode_arena *arena = &link->arena;
    size_t entry_count = 0;
    VECTOR_EACH (archive, &link->archives) {
        (*archive)->first_lazy_symbol = (uint32_t)entry_count;
        (*archive)->first_source = 0;
        entry_count += (*archive)->lazy_symbol_count;
    }
    archive_queue queue = {
        .link = link,
        .entries = make_full_set(arena, entry_count),
        .sources = make_full_set(arena, link->sources.count),
        .next_sources = ARENA_ARRAY(arena, uint32_t, link->sources.count),
        .first_waiting = ARENA_ARRAY(arena, uint32_t, link->names.symbol_count),
        .symbol_count = link->names.symbol_count,
        .waiting = ARENA_ARRAY(arena, waiting_entry, entry_count),
    };
    for (uint32_t index = 0; index < link->sources.count; index++) {
        link_archive *archive = link->sources.items[index].archive;
        if (archive) {
            queue.next_sources[index] = archive->first_source;
            archive->first_source = index + 1;
        }
    }
    return queue;
}

void archive_queue_resume(const archive_queue *queue, symbol_id symbol)
{
    if (symbol >= queue->symbol_count)
        return;
    while (queue->first_waiting[symbol]) {
        uint32_t entry = queue->first_waiting[symbol] - 1;
        queue->first_waiting[symbol] = queue->waiting[entry].next;
        index_set_add(&queue->entries, entry);
        const link_archive *archive =
            queue->link->members.items[queue->waiting[entry].member].archive;
        for (uint32_t source = archive->first_source; source;
             source = queue->next_sources[source - 1])
            index_set_add(&queue->sources, source - 1);
    }
}
