#include "dl/object_index.h"

#include "dl/allocate.h"
#include "dl/process.h"
#include "elf/hashes.h"

/* Linux allows a process 65,530 mappings, and so about 16,000 libraries. */
enum {
    BUCKET_COUNT = 1024
};

/* Each chain is in the order of loading. */
static dl_index_entry *buckets[BUCKET_COUNT];

static uint32_t hash_name(const char *name)
{
    return elf_gnu_hash(name, strlen(name));
}

static void add_entry(dl_index_entry *entry, dl_object *object, const char *name)
{
    *entry = (dl_index_entry){
        .next_of_object = object->index_entries,
        .object = object,
        .name = name,
        .hash = name ? hash_name(name) : (uint32_t)object->file.inode,
    };
    object->index_entries = entry;
    dl_index_entry **link = &buckets[entry->hash % BUCKET_COUNT];
    while (*link)
        link = &(*link)->next_in_bucket;
    *link = entry;
}

void dl_index_add(dl_object *object)
{
    if (object->soname)
        add_entry(&object->soname_entry, object, object->soname);
    if (object == dl_process.program) /* as in glibc, opening its file loads it again */
        return;
    add_entry(&object->path_entry, object, object->requester.path);
    if (object->file.inode)
        add_entry(&object->file_entry, object, NULL);
}

void dl_index_add_alias(dl_object *object, const char *name)
{
    for (const dl_index_entry *entry = object->index_entries; entry;
         entry = entry->next_of_object) {
        if (entry->name && strcmp(entry->name, name) == 0)
            return;
    }
    size_t size = strlen(name) + 1;
    dl_index_entry *entry = dl_allocate(sizeof *entry + size);
    if (!entry)
        return;
    add_entry(entry, object, memcpy(entry + 1, name, size));
    entry->is_allocated = true;
}

void dl_index_remove(dl_object *object)
{
    for (dl_index_entry *entry; (entry = object->index_entries);) {
        object->index_entries = entry->next_of_object;
        dl_index_entry **link = &buckets[entry->hash % BUCKET_COUNT];
        while (*link != entry)
            link = &(*link)->next_in_bucket;
        *link = entry->next_in_bucket;
        if (entry->is_allocated)
            dl_free(entry);
    }
}

static bool is_visible(const dl_object *object, const dl_namespace *namespace)
{
    if (object->namespace)
        return object->namespace == namespace && !object->is_unloading;
    return object != dl_process.main && !dl_scope_has(dl_process.interposers, object);
}

dl_object *dl_index_find_name(const dl_namespace *namespace, const char *name)
{
    uint32_t hash = hash_name(name);
    for (dl_index_entry *entry = buckets[hash % BUCKET_COUNT]; entry;
         entry = entry->next_in_bucket) {
        if (entry->hash == hash && entry->name && strcmp(entry->name, name) == 0 &&
            is_visible(entry->object, namespace))
            return entry->object;
    }
    return NULL;
}

dl_object *dl_index_find_file(const dl_namespace *namespace, const struct stat *status)
{
    uint32_t hash = (uint32_t)status->st_ino;
    for (dl_index_entry *entry = buckets[hash % BUCKET_COUNT]; entry;
         entry = entry->next_in_bucket) {
        if (entry->hash == hash && dl_is_from_file(entry->object, status) &&
            is_visible(entry->object, namespace))
            return entry->object;
    }
    return NULL;
}
