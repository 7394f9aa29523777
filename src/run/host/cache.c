/* The relocation cache: it keeps a program's symbol bindings from one start to the next.
 *
 * The libraries are searched for and opened at every start. An entry is used only if they are the
 * same files in the same order, by their metadata and by their contents, so it gives the same
 * result as a look-up. It contains no address, so the files are still mapped at random ones. */
#include "run/host/host.h"

#include "base/hash.h"
#include "dl/allocate.h"
#include "dl/bind/lookup.h"
#include "dl/error.h"
#include "dl/notes.h"
#include "dl/open.h"
#include "run/host/cache_entry.h"
#include "run/host/page_bitmap.h"

#include <errno.h>
#include <time.h>

enum {
    MIN_LOOK_UP_COUNT = 1000,  /* in look-ups; below it, reading an entry saves nothing */
    RELATIVE_PER_LOOK_UP = 16, /* take as long as one */
    MIN_AGE_MILLISECONDS = 50, /* more than a tick of the clock that stamps files */
    COARSE_MIN_AGE_MILLISECONDS = 2500,
};

/* ---- What an entry depends on ---- */

static bool is_worth_caching(const dl_scope *objects)
{
    size_t work = 0;
    for (size_t index = 0; index < objects->count; index++) {
        const dl_object *object = objects->items[index];
        if (object->namespace)
            work += object->symbolic.count + object->plt_relocations.count +
                    object->relative.count / RELATIVE_PER_LOOK_UP;
    }
    return work >= MIN_LOOK_UP_COUNT;
}

/* Digests all that a look-up in the object, or for it, reads. */
static uint64_t digest_tables(const dl_object *object, uint64_t seed)
{
    size_t symbol_count = dl_count_symbols(object);
    const lode_range tables[] = {
        {(uintptr_t)object->symbols, symbol_count * sizeof *object->symbols},
        {(uintptr_t)object->strings, object->strings_size},
        {(uintptr_t)object->version_indexes,
         object->version_indexes ? symbol_count * sizeof *object->version_indexes : 0},
        {(uintptr_t)object->symbolic.items, object->symbolic.count * sizeof(Elf64_Rela)},
        {(uintptr_t)object->plt_relocations.items,
         object->plt_relocations.count * sizeof(Elf64_Rela)},
        {(uintptr_t)&object->flags, sizeof object->flags},
    };
    for (size_t index = 0; index < COUNT_OF(tables); index++)
        seed = XXH3_64bits_withSeed((const void *)tables[index].start, tables[index].size, seed);
    for (size_t index = 0; index < object->version_count; index++) {
        const dl_version *version = &object->versions[index];
        const ptrdiff_t fields[] = {version->name ? version->name - object->strings : -1,
                                    version->file ? version->file - object->strings : -1,
                                    version->is_hidden, version->is_weak};
        seed = XXH3_64bits_withSeed(fields, sizeof fields, seed);
    }
    return seed;
}

/* Metadata alone is not enough: a reproducible file system image gives different files the same
 * inode, size and times. A build id alone is not either: tools such as patchelf preserve it. */
static uint64_t digest_object(const dl_object *object, uint64_t seed)
{
    seed = XXH3_64bits_withSeed(&object->file, sizeof object->file, seed);
    elf_bytes build_id = dl_get_build_id(object);
    return build_id.size ? XXH3_64bits_withSeed(build_id.data, build_id.size, seed)
                         : digest_tables(object, seed);
}

/* 0 if a file's status is unavailable. */
static uint64_t compute_identity(const dl_scope *objects)
{
    uint64_t identity = dl_process.replacement_count;
    for (size_t index = 0; index < objects->count; index++) {
        dl_object *object = objects->items[index];
        if (!object->namespace) { /* glibc opened it, so its file is not known yet */
            struct stat status;
            if (stat(object->requester.path, &status) != 0)
                return 0;
            dl_object_set_file(object, &status);
        }
        identity = digest_object(object, identity);
    }
    return identity;
}

/* A file that has only just changed could change again and keep its times. */
static bool are_old_enough(const dl_scope *objects)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    for (size_t index = 0; index < objects->count; index++) {
        struct timespec changed = objects->items[index]->file.changed;
        int64_t age =
            (now.tv_sec - changed.tv_sec) * 1000 + (now.tv_nsec - changed.tv_nsec) / 1000000;
        if (age < (changed.tv_nsec ? MIN_AGE_MILLISECONDS : COARSE_MIN_AGE_MILLISECONDS))
            return false;
    }
    return true;
}

/* A rebuilt program replaces its entry. One that is run with other libraries gets another. */
static uint64_t compute_entry_name(const dl_scope *objects)
{
    uint64_t name = dl_process.replacement_count;
    for (size_t index = 0; index < objects->count; index++) {
        const char *path = objects->items[index]->requester.absolute_path;
        name = XXH3_64bits_withSeed(path, strlen(path), name);
    }
    return name;
}

/* ---- Reading or writing it ---- */

/* The file has the entry, and then the page bitmap, which the second start fills in. */
static bool read_entry(host_job *job, const dl_scope *objects, uint64_t identity)
{
    lode_string file = cache_read(&job->cache);
    size_t bits_size = page_bitmap_get_size(objects);
    if (file.size < bits_size)
        return false;
    lode_string entry = string_slice(file, 0, file.size - bits_size);
    if (!cache_entry_use(objects, identity, entry))
        return false;
    if (bits_size && !page_bitmap_replay(objects, (const uint8_t *)file.data + entry.size))
        job->page_bitmap_offset = entry.size;
    return true;
}

/* This start uses the new entry too, so its memory is not freed. */
static bool write_entry(const host_job *job, const dl_scope *objects, uint64_t identity)
{
    lode_buffer file = cache_entry_make(objects, identity);
    size_t entry_size = file.count;
    buffer_fill(&file, 0, page_bitmap_get_size(objects));
    cache_entry_use(objects, identity, (lode_string){file.items, entry_size});
    return cache_write(&job->cache, buffer_string(&file));
}

/* Returns the outcome, for -v. */
static const char *consult_cache(host_job *job)
{
    const dl_scope *objects = dl_process.initial_objects;
    if (!job->real_path[0] || !is_worth_caching(objects))
        return "not worth using";
    uint64_t identity = compute_identity(objects);
    if (!identity || !cache_find_path(&job->cache, compute_entry_name(objects)))
        return "not available";
    if (read_entry(job, objects, identity))
        return "used";
    if (!are_old_enough(objects))
        return "not written: a file has only just changed";
    if (!cache_prepare_directory(&job->cache))
        return "not available";
    bool is_written = dl_check_versions(objects, NULL) && write_entry(job, objects, identity);
    return is_written ? "written" : "not written";
}

/* The file could be changed while the program runs, so what lazy binding needs is copied. */
void host_detach_cache(void)
{
    for (size_t index = 0; index < dl_process.initial_objects->count; index++) {
        dl_object *object = dl_process.initial_objects->items[index];
        const uint64_t *bindings = object->is_lazy ? object->cached.plt_bindings : NULL;
        size_t size = object->plt_relocations.count * sizeof *bindings;
        uint64_t *copy = bindings ? dl_allocate(size) : NULL;
        object->cached =
            (dl_cached_relocations){.plt_bindings = copy ? memcpy(copy, bindings, size) : NULL};
    }
}

void host_use_cache(host_job *job)
{
    job->page_bitmap_offset = 0;
    const char *outcome = consult_cache(job);
    if (job->request.flags & HELPER_IS_VERBOSE)
        dl_log_message("lode: note: lode's own loader has %zu objects; the cache is %s",
                       job->program->search_list->count, outcome);
}

void host_complete_cache(const host_job *job)
{
    size_t size = job->page_bitmap_offset ? page_bitmap_get_size(dl_process.initial_objects) : 0;
    uint8_t *bits = size ? dl_allocate(size) : NULL;
    if (!bits)
        return;
    int saved_error = errno;
    page_bitmap_record(dl_process.initial_objects, bits);
    cache_amend(&job->cache, job->page_bitmap_offset, (lode_string){(const char *)bits, size});
    dl_free(bits);
    errno = saved_error;
}
