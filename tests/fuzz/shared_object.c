/* A shared library, which is mapped and searched. Relocating it could run its code. */
#include "fuzz.h"

#include "dl/bind/lookup.h"

enum {
    MAX_NAMES = 64
};

static void look_up_own_names(const dl_object *object)
{
    size_t count = dl_count_symbols(object);
    for (uint32_t index = 0; index < count && index < MAX_NAMES; index++) {
        const char *name = dl_get_string(object, object->symbols[index].st_name);
        dl_query query = dl_make_query(name, DL_FOR_ADDRESS);
        dl_find_symbol(object, &query);
        query.version = dl_get_symbol_version(object, index);
        dl_find_symbol(object, &query);
    }
}

/* Each must be readable to its end. */
static void touch_relocations(const dl_object *object)
{
    const dl_relocations tables[] = {object->relative, object->symbolic, object->plt_relocations};
    for (const dl_relocations *table = tables; table < tables + COUNT_OF(tables); table++) {
        if (table->count)
            (void)*(const volatile int64_t *)&table->items[table->count - 1].r_addend;
    }
}

void fuzz(lode_string input)
{
    dl_image image;
    dl_image_from_memory(&image, FUZZ_PATH, input.data, input.size);
    dl_object *object = dl_object_load(&image, NULL, &(lode_dl_error){0});
    if (!object)
        return;
    dl_query absent = dl_make_query("absent", DL_FOR_DLSYM);
    dl_find_symbol(object, &absent);
    look_up_own_names(object);
    dl_find_symbol_by_address(object, object->writable.start);
    touch_relocations(object);
    dl_object_free(object);
}
