/* .dynsym, with its names, and the hash tables by which the loader finds a name in it. */
#include "base/radix_sort.h"
#include "elf/hashes.h"
#include "format/elf_encode.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/synthetic/dynamic.h"

enum {
    SYMBOLS_PER_BUCKET = 4,
    SYMBOLS_PER_BLOOM_WORD = 5,
    BLOOM_SHIFT = 26,
    HASH_HEADER_SIZE = 16,
    PREFETCH_DISTANCE = 8,
};

static void describe_symbols(void *context, parallel_range range)
{
    const linker *link = context;
    dynamic_symbol *entries = link->dynamic->symbols.items;
    for (size_t index = max_u64(range.start, 1); index < range.end; index++) {
        if (index + PREFETCH_DISTANCE < range.end)
            __builtin_prefetch(link->symbols[entries[index + PREFETCH_DISTANCE].id].name);
        const link_symbol *symbol = &link->symbols[entries[index].id];
        const char *version = memchr(symbol->name, '@', symbol->name_size);
        entries[index].name_size = version ? (uint32_t)(version - symbol->name) : symbol->name_size;
        entries[index].hash = elf_gnu_hash(symbol->name, entries[index].name_size);
        entries[index].version = symbol->version ? symbol->version : VER_NDX_GLOBAL;
    }
}

static void sort_by_bucket(linker *link, dynamic_symbol *entries, size_t count)
{
    uint64_t *keys = ARENA_ARRAY(&link->arena, uint64_t, count);
    const dynamic_symbol *unsorted = arena_copy(&link->arena, entries, count * sizeof *entries);
    for (size_t index = 0; index < count; index++)
        keys[index] = (uint64_t)(entries[index].hash % link->dynamic->bucket_count) << 32 | index;
    sort_by_upper_half(keys, count);
    for (size_t index = 0; index < count; index++)
        entries[index] = unsorted[(uint32_t)keys[index]];
}

static void number_symbols(void *context, parallel_range range)
{
    const linker *link = context;
    for (size_t index = max_u64(range.start, 1); index < range.end; index++) {
        const link_symbol *symbol = &link->symbols[link->dynamic->symbols.items[index].id];
        link->aux.items[symbol->aux_index].dynamic_index = (uint32_t)index;
    }
}

/* Other modules look up what is defined here, and functions whose address is a PLT entry here.
 * Those come last, with the symbols of each bucket side by side. */
static void list_symbols(linker *link, dynamic_state *dynamic)
{
    VECTOR_RESERVE(&dynamic->symbols, link->aux.count);
    VECTOR_PUSH(&dynamic->symbols, (dynamic_symbol){0});
    id_vector looked_up = {0};
    VECTOR_EACH (aux, &link->aux) {
        const link_symbol *symbol = &link->symbols[aux->symbol];
        if (symbol->is_exported ||
            (symbol->is_preemptible && (symbol->needs & NEEDS_COPY_OR_CANONICAL_PLT)))
            VECTOR_PUSH(&looked_up, aux->symbol);
        else if (symbol->is_preemptible)
            VECTOR_PUSH(&dynamic->symbols, (dynamic_symbol){.id = aux->symbol});
    }
    dynamic->first_hashed = (uint32_t)dynamic->symbols.count;
    VECTOR_EACH (id, &looked_up)
        VECTOR_PUSH(&dynamic->symbols, (dynamic_symbol){.id = *id});
    size_t count = looked_up.count;
    VECTOR_FREE(&looked_up);

    dynamic->bucket_count = (uint32_t)count / SYMBOLS_PER_BUCKET + 1;
    for (dynamic->bloom_size = 1; dynamic->bloom_size < count / SYMBOLS_PER_BLOOM_WORD;)
        dynamic->bloom_size *= 2;
    parallel_for_ranges(link->pool, dynamic->symbols.count, SYMBOLS_PER_TASK, describe_symbols,
                        link);
    sort_by_bucket(link, dynamic->symbols.items + dynamic->first_hashed, count);
    parallel_for_ranges(link->pool, dynamic->symbols.count, SYMBOLS_PER_TASK, number_symbols, link);
}

/* Tools recognize the symbol of a version by a name offset that equals its definition's. */
static bool is_version_symbol(const linker *link, const link_symbol *symbol)
{
    return symbol->precedence == SYMBOL_LINKER_DEFINED && symbol->version > VER_NDX_GLOBAL &&
           string_equal(get_symbol_name(symbol),
                        link->script->versions.items[symbol->version - 2].name);
}

static void write_symbol_range(void *context, parallel_range range)
{
    const table_output *table = context;
    const linker *link = table->link;
    const dynamic_symbol *entries = link->dynamic->symbols.items;
    for (size_t index = max_u64(range.start, 1); index < range.end; index++) {
        if (index + PREFETCH_DISTANCE < range.end)
            __builtin_prefetch(&link->symbols[entries[index + PREFETCH_DISTANCE].id]);
        const link_symbol *symbol = &link->symbols[entries[index].id];
        elf_symbol record = make_output_symbol(link, symbol);
        /* For pointers to compare equal, all modules must use the address that this one does. */
        if (get_symbol_aux(link, symbol)->plt && (symbol->needs & NEEDS_COPY_OR_CANONICAL_PLT)) {
            if (record.section != SHN_UNDEF) {
                output_id plt = get_synthetic_section(link, link->plt_call_section)->output;
                record.section = (uint16_t)link->outputs.items[plt].header_index;
                record.size = 0;
            }
            record.value = get_symbol_address(link, symbol, 0);
            record.info = (uint8_t)ELF64_ST_INFO(ELF64_ST_BIND(record.info), STT_FUNC);
        }
        /* An executable that ignores an undefined symbol must still start. */
        if (symbol->precedence == SYMBOL_UNDEFINED && link->options->output_kind != LINK_SHARED)
            record.info = ELF64_ST_INFO(STB_WEAK, ELF64_ST_TYPE(record.info));
        record.name = (uint32_t)link->dynamic->strings.count + entries[index].name_offset;
        if (UNLIKELY(symbol->is_absolute) && is_version_symbol(link, symbol))
            record.name = link->dynamic->version_name_offsets.items[symbol->version - 1];
        store_symbol(table->out + index * elf_symbol_size(link->format), link->format, &record);
    }
}

static void write_symbols(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    parallel_for_ranges(link->pool, link->dynamic->symbols.count, SYMBOLS_PER_TASK,
                        write_symbol_range, &(table_output){link, out});
}

static void write_name_range(void *context, parallel_range range)
{
    const table_output *table = context;
    const dynamic_symbol *entries = table->link->dynamic->symbols.items;
    for (size_t index = max_u64(range.start, 1); index < range.end; index++)
        memcpy(table->out + entries[index].name_offset,
               table->link->symbols[entries[index].id].name, entries[index].name_size);
}

static void write_names(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    const dynamic_state *dynamic = link->dynamic;
    out = mempcpy(out, dynamic->strings.items, dynamic->strings.count);
    parallel_for_ranges(link->pool, dynamic->symbols.count, SYMBOLS_PER_TASK, write_name_range,
                        &(table_output){link, out});
}

/* A Bloom filter, each bucket's first symbol, and each symbol's hash with the lowest bit set at the
 * end of a bucket. */
static void write_hash(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    const dynamic_state *dynamic = link->dynamic;
    const dynamic_symbol *symbols = dynamic->symbols.items;
    out = store(store(out, dynamic->bucket_count, 4), dynamic->first_hashed, 4);
    uint8_t *filter = store(store(out, dynamic->bloom_size, 4), BLOOM_SHIFT, 4);
    size_t word_size = elf_word_size(link->format);
    size_t word_bits = 8 * word_size;
    uint8_t *buckets = filter + word_size * dynamic->bloom_size;
    uint8_t *chain = buckets + 4 * (size_t)dynamic->bucket_count;
    for (size_t index = dynamic->first_hashed; index < dynamic->symbols.count; index++) {
        uint32_t hash = symbols[index].hash;
        uint8_t *word = filter + word_size * (hash / word_bits % dynamic->bloom_size);
        word[hash % word_bits / 8] |= (uint8_t)(1 << hash % 8);
        word[(hash >> BLOOM_SHIFT) % word_bits / 8] |= (uint8_t)(1 << (hash >> BLOOM_SHIFT) % 8);
        size_t bucket = hash % dynamic->bucket_count;
        if (!load32(buckets + 4 * bucket))
            store(buckets + 4 * bucket, index, 4);
        bool is_last = index + 1 == dynamic->symbols.count ||
                       symbols[index + 1].hash % dynamic->bucket_count != bucket;
        chain = store(chain, (hash & ~1U) | is_last, 4);
    }
}

/* As many buckets as symbols, then for each symbol the next one in its bucket. */
static void write_sysv_hash(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    size_t count = link->dynamic->symbols.count;
    uint8_t *buckets = store(store(out, count, 4), count, 4);
    for (size_t index = 1; index < count; index++) {
        const dynamic_symbol *entry = &link->dynamic->symbols.items[index];
        uint32_t hash = elf_sysv_hash(link->symbols[entry->id].name, entry->name_size);
        uint8_t *bucket = buckets + 4 * (hash % count);
        store(buckets + 4 * (count + index), load32(bucket), 4);
        store(bucket, index, 4);
    }
}

void plan_dynamic_symbols(linker *link)
{
    dynamic_state *dynamic = link->dynamic;
    list_symbols(link, dynamic);
    size_t count = dynamic->symbols.count;
    size_t names_size = 0;
    VECTOR_EACH (entry, &dynamic->symbols) {
        entry->name_offset = (uint32_t)names_size;
        names_size += entry->id ? entry->name_size + 1 : 0;
    }
    plan_versions(link);
    plan_synthetic_section(link, SYNTHETIC_DYNSYM, count * elf_symbol_size(link->format),
                           write_symbols);
    plan_synthetic_section(link, SYNTHETIC_DYNSTR, dynamic->strings.count + names_size,
                           write_names);
    if (link->options->has_sysv_hash)
        plan_synthetic_section(link, SYNTHETIC_SYSV_HASH, 4 * (2 + 2 * count), write_sysv_hash);
    if (!link->options->omits_gnu_hash)
        plan_synthetic_section(link, SYNTHETIC_GNU_HASH,
                               HASH_HEADER_SIZE +
                                   elf_word_size(link->format) * dynamic->bloom_size +
                                   4 * (dynamic->bucket_count + count - dynamic->first_hashed),
                               write_hash);
}
