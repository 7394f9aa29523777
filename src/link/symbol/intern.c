/* Turns names into symbol ids, in parallel, so that resolution can work on integers alone.
 *
 * Which archive members a link takes depends on order, so only one thread can decide it. Here all
 * threads guess: in waves, they read each member that first offers a name that an object read so
 * far refers to. A wrong guess only costs time, and resolution reads what the guess missed. */
#include "link/input/inputs.h"
#include "link/passes.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"

typedef struct {
    linker *link;
    const object_vector *objects;
    atomic_bool *is_guessed;   /* by member */
    uint32_t *guessed_members; /* each at most once, in no fixed order */
    _Atomic uint32_t guessed_count;
    uint32_t opened_count;
} member_prediction;

static void record_lazy_symbol(link_symbol *symbol, uint32_t member)
{
    uint32_t first = atomic_load_explicit(&symbol->lazy_member, memory_order_relaxed);
    while ((first == 0 || member < first) &&
           !atomic_compare_exchange_weak(&symbol->lazy_member, &first, member))
        continue;
}

static void read_index(void *context, size_t position, size_t worker)
{
    linker *link = context;
    link_archive *archive = link->archives.items[position];
    lode_string names = archive->file.index.names;
    for (size_t done = 0; done < archive->lazy_symbol_count; done += KEYS_PER_BATCH) {
        symbol_key keys[KEYS_PER_BATCH];
        size_t size = min_u64(KEYS_PER_BATCH, archive->lazy_symbol_count - done);
        for (size_t index = 0; index < size; index++) {
            if (names.size == 0) {
                archive->is_index_malformed = true;
                return;
            }
            bool has_version = false;
            lode_string name = get_table_name(names.data, &has_version);
            archive->has_versioned_names |= has_version;
            keys[index] = symbols_key(link, name);
            names = string_skip(names, (has_version ? strlen(name.data) : name.size) + 1);
        }
        for (size_t index = 0; index < size; index++) {
            lazy_symbol *offer = &archive->lazy_symbols[done + index];
            offer->symbol = symbols_intern(link, &link->workers[worker], keys[index]);
            record_lazy_symbol(&link->symbols[offer->symbol], offer->member);
        }
    }
}

/* The entry "f@@V" also satisfies references to "f@V", so it gets a second entry. */
static void add_default_version_entries(linker *link, link_archive *archive)
{
    lazy_symbol *lazy_symbols =
        ARENA_ARRAY(&link->arena, lazy_symbol, 2 * archive->lazy_symbol_count);
    size_t count = 0;
    const char *next_name = archive->file.index.names.data;
    for (size_t index = 0; index < archive->lazy_symbol_count; index++) {
        versioned_name name = split_versioned_name(string_from(next_name));
        next_name += strlen(next_name) + 1;
        lazy_symbols[count++] = archive->lazy_symbols[index];
        if (name.is_default)
            lazy_symbols[count++] = (lazy_symbol){
                symbols_add(link, format_versioned_name(link, name.name, name.version)),
                archive->lazy_symbols[index].member};
    }
    archive->lazy_symbols = lazy_symbols;
    archive->lazy_symbol_count = count;
}

static void read_indexes(linker *link)
{
    parallel_for(link->pool, link->archives.count, read_index, link);
    VECTOR_EACH (archive, &link->archives) {
        if ((*archive)->is_index_malformed)
            report_error(link->report, FILE_LOCATION((*archive)->path), "%s",
                         archive_status_text(ARCHIVE_MALFORMED_INDEX));
        else if ((*archive)->has_versioned_names)
            add_default_version_entries(link, *archive);
    }
}

static size_t count_lazy_symbols(const linker *link)
{
    size_t count = 0;
    VECTOR_EACH (archive, &link->archives)
        count += (*archive)->lazy_symbol_count;
    return count;
}

static size_t count_names(const object_vector *objects)
{
    size_t name_count = 0;
    VECTOR_EACH (object, objects)
        name_count += object_name_count(*object);
    return name_count;
}

static void read_and_predict_members(void *context, size_t position, size_t worker)
{
    member_prediction *guess = context;
    linker *link = guess->link;
    input_file *object = guess->objects->items[position];
    object_read_names(link, object, &link->workers[worker]);
    if (!object->is_named || !guess->is_guessed || object->library)
        return;
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        elf_symbol record = read_input_symbol(&object->symbols, index);
        if (record.section != SHN_UNDEF || ELF64_ST_BIND(record.info) == STB_WEAK)
            continue;
        uint32_t member = link->symbols[get_object_global(object, index)].lazy_member;
        atomic_bool *mark = &guess->is_guessed[member];
        if (!atomic_load_explicit(mark, memory_order_relaxed) && !atomic_exchange(mark, true) &&
            member)
            guess->guessed_members[guess->guessed_count++] = member;
    }
}

static int compare_members(const void *left, const void *right)
{
    return compare_numbers(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void collect_predicted_members(member_prediction *guess, object_vector *wave)
{
    linker *link = guess->link;
    wave->count = 0;
    uint32_t count = guess->guessed_count;
    if (count > guess->opened_count) /* thin archives must open their members in a fixed order */
        qsort(guess->guessed_members + guess->opened_count, count - guess->opened_count,
              sizeof(uint32_t), compare_members);
    for (; guess->opened_count < count; guess->opened_count++) {
        link_member *member = &link->members.items[guess->guessed_members[guess->opened_count]];
        if (!member->object)
            VECTOR_PUSH(wave, get_member_object(link, member, &link->arena));
    }
}

void read_names(linker *link)
{
    object_vector wave = {0};
    VECTOR_EACH (source, &link->sources) {
        if (source->object)
            VECTOR_PUSH(&wave, source->object);
    }
    if (link->has_lazy_objects)
        list_lazy_objects(link, &wave);
    workers_visit(link, &wave, object_open);
    choose_lazy_libraries(link, &wave, count_lazy_symbols(link));
    symbols_reserve(link, count_lazy_symbols(link) + count_names(&wave));
    read_indexes(link);
    symbols_reserve(link, count_names(&wave));

    member_prediction guess = {.link = link, .objects = &wave};
    if (link->pool) {
        guess.is_guessed = ARENA_ARRAY(&link->arena, atomic_bool, link->members.count);
        guess.guessed_members = ARENA_ARRAY(&link->arena, uint32_t, link->members.count);
    }
    while (wave.count > 0 && !link->report->error_count) {
        parallel_for(link->pool, wave.count, read_and_predict_members, &guess);
        collect_predicted_members(&guess, &wave);
        workers_visit(link, &wave, object_open);
        symbols_reserve(link, count_names(&wave));
    }
    VECTOR_FREE(&wave);
    VECTOR_EACH (source, &link->sources) {
        if (source->object)
            report_merge(link->report, &source->object->report);
    }
    if (link->has_lazy_objects && !link->report->error_count)
        index_lazy_objects(link);
    if (!link->report->error_count)
        look_up_all_names(link);
}
