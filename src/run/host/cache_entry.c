#include "run/host/cache_entry.h"

#include "base/hash.h"
#include "dl/bind/relocate.h"
#include "dl/notes.h"
#include "elf/relr.h"

enum {
    MIN_PACKED_COUNT = 128 /* a shorter table is as quickly read from its own file */
};

/* An entry is the header, then for each object that lode loaded: these counts, and the arrays of
 * its dl_cached_relocations, in that order. */
typedef struct {
    uint64_t checksum; /* of all after it */
    uint64_t identity;
} entry_header;

typedef struct {
    uint64_t relative_count;
    uint64_t addend_count; /* rounded up to an even number */
} cached_counts;

/* ---- Making an entry ---- */

/* GNU ld also stores each addend at its location, and lld does not. Without a build id, checking
 * that the relative relocations have not changed would take as long as applying them. */
static bool can_pack(const dl_object *object, bool *needs_addends)
{
    if (!dl_get_build_id(object).size)
        return false;
    uint64_t next = 0;
    for (size_t index = 0; index < object->relative.count; index++) {
        const Elf64_Rela *item = &object->relative.items[index];
        const int64_t *location = (const int64_t *)(dl_get_base(object) + item->r_offset);
        if (item->r_offset % 8 || item->r_offset < next || (uint64_t)item->r_addend > UINT32_MAX ||
            !dl_range_contains(object->writable, (uintptr_t)location, sizeof *location))
            return false;
        *needs_addends |= *location != item->r_addend;
        next = item->r_offset + sizeof *location;
    }
    return object->relative.count >= MIN_PACKED_COUNT;
}

/* Returns how many words they take. */
static size_t append_packed(lode_buffer *entry, const dl_relocations *table)
{
    uint64_t *arguments = (uint64_t *)buffer_extend(entry, table->count * sizeof *arguments);
    for (size_t index = 0; index < table->count; index++)
        arguments[index] = table->items[index].r_offset;
    size_t word_count = elf_encode_relr(arguments, table->count, sizeof *arguments);
    entry->count -= (table->count - word_count) * sizeof *arguments;
    return word_count;
}

/* Returns how many there are, with the padding. */
static size_t append_addends(lode_buffer *entry, const dl_relocations *table)
{
    for (size_t index = 0; index < table->count; index++)
        buffer_append_little_endian(entry, (uint64_t)table->items[index].r_addend,
                                    sizeof(uint32_t));
    buffer_align(entry, sizeof(uint64_t));
    return align_up(table->count, 2);
}

static void append_bindings(lode_buffer *entry, dl_object *object, const dl_relocations *table)
{
    uint64_t binding = 0;
    for (size_t index = 0; index < table->count; index++) {
        if (index == 0 || table->items[index].r_info != table->items[index - 1].r_info)
            binding = dl_encode_cached_binding(object, &table->items[index]);
        buffer_append(entry, &binding, sizeof binding);
    }
}

static void append_cached_relocations(lode_buffer *entry, dl_object *object)
{
    cached_counts counts = {0};
    size_t start = entry->count;
    buffer_append(entry, &counts, sizeof counts);
    bool needs_addends = false;
    if (can_pack(object, &needs_addends)) {
        counts.relative_count = append_packed(entry, &object->relative);
        counts.addend_count = needs_addends ? append_addends(entry, &object->relative) : 0;
    }
    memcpy(entry->items + start, &counts, sizeof counts);
    append_bindings(entry, object, &object->symbolic);
    append_bindings(entry, object, &object->plt_relocations);
}

static uint64_t checksum(lode_string entry)
{
    return hash_string(string_skip(entry, sizeof(uint64_t)));
}

lode_buffer cache_entry_make(const dl_scope *objects, uint64_t identity)
{
    lode_buffer entry = {0};
    buffer_append(&entry, &(entry_header){.identity = identity}, sizeof(entry_header));
    for (size_t index = 0; index < objects->count; index++) {
        if (objects->items[index]->namespace)
            append_cached_relocations(&entry, objects->items[index]);
    }
    ((entry_header *)entry.items)->checksum = checksum(buffer_string(&entry));
    return entry;
}

/* ---- Using one ---- */

/* NULL if there are too few. */
static const void *consume_items(lode_string *rest, uint64_t count, size_t item_size)
{
    if (count > rest->size / item_size)
        return NULL;
    const void *items = rest->data;
    *rest = string_skip(*rest, count * item_size);
    return items;
}

static bool read_cached(lode_string *rest, const dl_object *object, dl_cached_relocations *cached)
{
    const cached_counts *counts = consume_items(rest, 1, sizeof *counts);
    if (!counts ||
        (counts->addend_count && counts->addend_count != align_up(object->relative.count, 2)))
        return false;
    const uint64_t *relative = consume_items(rest, counts->relative_count, sizeof *relative);
    const uint32_t *addends = consume_items(rest, counts->addend_count, sizeof *addends);
    *cached = (dl_cached_relocations){
        .relative = counts->relative_count ? relative : NULL,
        .relative_count = counts->relative_count,
        .addends = counts->addend_count ? addends : NULL,
    };
    cached->bindings = consume_items(rest, object->symbolic.count, sizeof *cached->bindings);
    cached->plt_bindings =
        consume_items(rest, object->plt_relocations.count, sizeof *cached->plt_bindings);
    return relative && addends && cached->bindings && cached->plt_bindings;
}

bool cache_entry_use(const dl_scope *objects, uint64_t identity, lode_string entry)
{
    lode_string rest = entry;
    const entry_header *header = consume_items(&rest, 1, sizeof *header);
    bool is_valid = header && header->identity == identity && header->checksum == checksum(entry);
    for (size_t index = 0; is_valid && index < objects->count; index++) {
        dl_object *object = objects->items[index];
        is_valid = !object->namespace || read_cached(&rest, object, &object->cached);
    }
    for (size_t index = 0; !is_valid && index < objects->count; index++)
        objects->items[index]->cached = (dl_cached_relocations){0};
    return is_valid;
}
