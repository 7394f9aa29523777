#include "windows/loader/builtin.h"

#include "base/hash.h"
#include "base/spelling_suggestion.h"
#include "format/coff.h"
#include "windows/text.h"

#include <pthread.h>
#include <stdio.h>

typedef enum {
    GROUP_SYSTEM = 1,
    GROUP_C = 2,
    GROUP_ANY = GROUP_SYSTEM | GROUP_C,
} dll_group;

struct windows_builtin {
    const char *name; /* without ".dll" */
    bool is_prefix;
    dll_group dll_groups;
};

static const windows_builtin builtins[] = {
    {"kernel32", false, GROUP_SYSTEM},
    {"kernelbase", false, GROUP_SYSTEM},
    {"api-ms-win-core-", true, GROUP_SYSTEM},
    {"advapi32", false, GROUP_SYSTEM},
    {"bcrypt", false, GROUP_SYSTEM},
    {"shell32", false, GROUP_SYSTEM},
    {"user32", false, GROUP_SYSTEM},
    {"winmm", false, GROUP_SYSTEM},
    {"ws2_32", false, GROUP_SYSTEM},
    {"msvcrt", false, GROUP_C},
    {"crtdll", false, GROUP_C},
    {"ucrtbase", false, GROUP_C},
    {"api-ms-win-crt-", true, GROUP_C},
    {"ntdll", false, GROUP_ANY},
    {PE_ANY_LIBRARY, false, GROUP_ANY},
};

#define EACH_TABLE(X)                     \
    X(kernel32_absent, GROUP_SYSTEM)      \
    X(kernel32_console, GROUP_SYSTEM)     \
    X(kernel32_errors, GROUP_SYSTEM)      \
    X(kernel32_files, GROUP_SYSTEM)       \
    X(kernel32_directories, GROUP_SYSTEM) \
    X(kernel32_handles, GROUP_SYSTEM)     \
    X(kernel32_heaps, GROUP_SYSTEM)       \
    X(kernel32_locks, GROUP_SYSTEM)       \
    X(kernel32_memory, GROUP_SYSTEM)      \
    X(kernel32_modules, GROUP_SYSTEM)     \
    X(kernel32_process, GROUP_SYSTEM)     \
    X(kernel32_strings, GROUP_SYSTEM)     \
    X(kernel32_system, GROUP_SYSTEM)      \
    X(kernel32_threads, GROUP_SYSTEM)     \
    X(kernel32_time, GROUP_SYSTEM)        \
    X(kernel32_volumes, GROUP_SYSTEM)     \
    X(kernel32_waits, GROUP_SYSTEM)       \
    X(user32_printf, GROUP_SYSTEM)        \
    X(windows_exception, GROUP_ANY)       \
    X(windows_machine, GROUP_ANY)         \
    X(msvcrt_characters, GROUP_C)         \
    X(msvcrt_commands, GROUP_C)           \
    X(msvcrt_descriptors, GROUP_C)        \
    X(msvcrt_errors, GROUP_C)             \
    X(msvcrt_heap, GROUP_C)               \
    X(msvcrt_math, GROUP_C)               \
    X(msvcrt_numbers, GROUP_C)            \
    X(msvcrt_paths, GROUP_C)              \
    X(msvcrt_printf, GROUP_C)             \
    X(msvcrt_process, GROUP_C)            \
    X(msvcrt_scanf, GROUP_C)              \
    X(msvcrt_startup, GROUP_C)            \
    X(msvcrt_streams, GROUP_C)            \
    X(msvcrt_strings, GROUP_C)            \
    X(msvcrt_time, GROUP_C)

#define DECLARE_TABLE(file, dll_group) extern const windows_export file##_exports[];
#define LIST_TABLE(file, dll_group) {file##_exports, dll_group},

EACH_TABLE(DECLARE_TABLE)

static const struct {
    const windows_export *exports;
    dll_group dll_groups;
} tables[] = {EACH_TABLE(LIST_TABLE)};

/* A hash table of ids, each a table number from 1 above an index in that table. It occupies two
 * pages; a lode_map would touch fifty, which costs a quarter of the start-up time. */
enum {
    INDEX_BITS = 10,
    SLOT_COUNT = 4096,
};

static_assert(COUNT_OF(tables) < 1 << (16 - INDEX_BITS), "an id has 16 bits");

static uint16_t slots[SLOT_COUNT];
static pthread_once_t slots_once = PTHREAD_ONCE_INIT;

static const windows_export *get_export(unsigned id)
{
    return &tables[(id >> INDEX_BITS) - 1].exports[id % (1U << INDEX_BITS)];
}

/* Returns the slot that contains `name`, or else the free slot for it. */
static uint16_t *find_hash_slot(const char *name)
{
    size_t index = hash_string(string_from(name)) % SLOT_COUNT;
    while (slots[index] && strcmp(get_export(slots[index])->name, name) != 0)
        index = (index + 1) % SLOT_COUNT;
    return &slots[index];
}

static void index_exports(void)
{
    for (unsigned table = 0; table < COUNT_OF(tables); table++) {
        const windows_export *exports = tables[table].exports;
        for (unsigned position = 0; exports[position].name; position++)
            *find_hash_slot(exports[position].name) =
                (uint16_t)((table + 1) << INDEX_BITS | position);
    }
}

const windows_builtin *windows_find_builtin_by_name(const char *library)
{
    library = windows_get_base_name(library);
    for (const windows_builtin *builtin = builtins; builtin < builtins + COUNT_OF(builtins);
         builtin++) {
        size_t size = strlen(builtin->name);
        if (strncasecmp(library, builtin->name, size) == 0 &&
            (builtin->is_prefix || !library[size] || strcasecmp(library + size, ".dll") == 0))
            return builtin;
    }
    return nullptr;
}

const windows_builtin *windows_find_builtin_by_address(const void *handle)
{
    return (uintptr_t)handle - (uintptr_t)builtins < sizeof builtins ? handle : nullptr;
}

const void *windows_find_builtin_export(const windows_builtin *builtin, const char *name)
{
    pthread_once(&slots_once, index_exports);
    unsigned id = *find_hash_slot(name);
    if (id == 0 && builtin->dll_groups == GROUP_ANY) {
        /* Like an import library, this maps POSIX's "strdup" to Microsoft's "_strdup". */
        windows_name_buffer other;
        snprintf(other.text, sizeof other.text, "_%s", name);
        id = *find_hash_slot(other.text);
    }
    if (id == 0 || !(tables[(id >> INDEX_BITS) - 1].dll_groups & builtin->dll_groups))
        return nullptr;
    return get_export(id)->address;
}

const char *windows_suggest_export(const char *name)
{
    lode_suggestion suggestion = {.misspelt = string_from(name)};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (const windows_export *item = tables[table].exports; item->name; item++)
            suggestion_offer(&suggestion, string_from(item->name));
    }
    return suggestion.best.size ? suggestion.best.data : nullptr;
}
