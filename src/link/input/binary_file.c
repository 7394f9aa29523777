/* Wraps any file in an object, for -b binary. */
#include "link/input/inputs.h"

#include "link/input/memory_object.h"

#include <ctype.h>

static void add_symbol(linker *link, memory_object *object, const char *path, const char *ending,
                       uint16_t section, uint64_t value)
{
    lode_string name = arena_format(&link->arena, "_binary_%s_%s", path, ending);
    for (char *letter = (char *)name.data; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    memory_object_add_symbol(
        object, name,
        (elf_symbol){value, .section = section, .info = ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE)});
}

lode_string wrap_binary_file(linker *link, found_file file)
{
    memory_object object = {.data = file.contents.size ? file.contents : STRING("")};
    add_symbol(link, &object, file.path, "start", MEMORY_OBJECT_DATA_INDEX, 0);
    add_symbol(link, &object, file.path, "end", MEMORY_OBJECT_DATA_INDEX, file.contents.size);
    add_symbol(link, &object, file.path, "size", SHN_ABS, file.contents.size);
    return memory_object_finish(link, &object);
}
