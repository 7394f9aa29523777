/* Damage to an entry of the start-up cache. An entry fits only the very files that it was made
 * for, so the input is laid over a sound one: two bytes change its size, and the rest flip bits. */
#include "fuzz.h"

#include "base/hash.h"
#include "base/input_file.h"
#include "base/memory.h"
#include "dl/bind/relocate.h"
#include "dl/process.h"
#include "run/host/cache_entry.h"

#include <unistd.h>

enum {
    IDENTITY = 1,
    OBJECT_COUNT = 2,
};

static dl_namespace namespace;
static dl_scope *objects;
static lode_buffer sound_entry;
static lode_buffer data_as_mapped[OBJECT_COUNT];
static lode_buffer data_as_relocated[OBJECT_COUNT];

static lode_string data_of(const dl_object *object)
{
    return (lode_string){(const char *)object->writable.start, object->writable.size};
}

static dl_object *load_library(void)
{
    char path[PATH_MAX];
    dl_image image;
    require(file_beside_program(path, "libcached-library.so") == 0);
    require(dl_image_open(&image, path) == 0);
    dl_object *object = dl_object_load(&image, NULL, NULL);
    require(object);
    close(image.descriptor);
    object->namespace = &namespace;
    object->is_permanent = true;
    objects->items[objects->count++] = object;
    object->initial_index = objects->count;
    return object;
}

/* The second copy has its addends only in its relocations, as lld leaves them. */
static void prepare(void)
{
    dl_process.initial_objects = objects = dl_scope_allocate(OBJECT_COUNT);
    namespace.global = objects;
    load_library();
    const dl_object *second = load_library();
    for (size_t index = 0; index < second->relative.count; index++)
        *(uint64_t *)(dl_get_base(second) + second->relative.items[index].r_offset) = 0;

    sound_entry = cache_entry_make(objects, IDENTITY);
    for (size_t index = 0; index < OBJECT_COUNT; index++) {
        buffer_append_string(&data_as_mapped[index], data_of(objects->items[index]));
        require(dl_relocate(objects->items[index], false, NULL));
        buffer_append_string(&data_as_relocated[index], data_of(objects->items[index]));
    }
    require(cache_entry_use(objects, IDENTITY, buffer_string(&sound_entry)));
    require(objects->items[0]->cached.relative && second->cached.addends);
}

static void check_relocating(void)
{
    for (size_t index = 0; index < OBJECT_COUNT; index++) {
        dl_object *object = objects->items[index];
        memcpy((void *)object->writable.start, data_as_mapped[index].items, object->writable.size);
        require(dl_relocate(object, false, NULL));
        require(string_equal(data_of(object), buffer_string(&data_as_relocated[index])));
    }
}

static void check_bounds(lode_string entry)
{
    lode_range range = {(uintptr_t)entry.data, entry.size};
    for (size_t index = 0; index < OBJECT_COUNT; index++) {
        const dl_object *object = objects->items[index];
        const dl_cached_relocations *cached = &object->cached;
        const lode_range arrays[] = {
            {(uintptr_t)cached->relative, cached->relative_count * sizeof *cached->relative},
            {(uintptr_t)cached->addends, object->relative.count * sizeof *cached->addends},
            {(uintptr_t)cached->bindings, object->symbolic.count * sizeof *cached->bindings},
            {(uintptr_t)cached->plt_bindings,
             object->plt_relocations.count * sizeof *cached->plt_bindings},
        };
        for (const lode_range *array = arrays; array < arrays + COUNT_OF(arrays); array++)
            require(!array->start || dl_range_contains(range, array->start, array->size));
    }
}

void fuzz(lode_string input)
{
    if (!objects)
        prepare();
    uint16_t change;
    if (input.size < sizeof change)
        return;
    memcpy(&change, input.data, sizeof change);
    lode_string flips = string_skip(input, sizeof change);
    size_t size = sound_entry.count ^ change;
    char *bytes = memory_allocate(size, 1);
    memcpy(bytes, sound_entry.items, size < sound_entry.count ? size : sound_entry.count);
    for (size_t index = 0; index < size && index < flips.size; index++)
        bytes[index] = (char)(bytes[index] ^ flips.data[index]);
    lode_string entry = {bytes, size};

    /* Whether it is taken or not, the objects end up as they would without it. */
    bool is_sound = string_equal(entry, buffer_string(&sound_entry));
    require(cache_entry_use(objects, IDENTITY, entry) == is_sound);
    check_relocating();

    /* With its checksum mended, it reaches the code that takes it apart. */
    if (size >= sizeof(uint64_t)) {
        *(uint64_t *)bytes = hash_string(string_skip(entry, sizeof(uint64_t)));
        cache_entry_use(objects, IDENTITY, entry);
        check_bounds(entry);
    }
    free(bytes);
}
