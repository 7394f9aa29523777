/* Programs and DLLs in this process: mapping, binding, starting and stopping them. */
#pragma once

#include "base/diagnostics.h"
#include "base/hash_map.h"
#include "base/input_file.h"
#include "format/pe_tables.h"
#include "windows/api.h"

enum {
    WINDOWS_MAX_TLS_MODULE_COUNT = 256
};

typedef enum {
    DLL_PROCESS_DETACH,
    DLL_PROCESS_ATTACH,
    DLL_THREAD_ATTACH,
    DLL_THREAD_DETACH,
} windows_event;

typedef WINAPI void windows_tls_callback(void *base, DWORD event, void *reserved);

/* As an image has it. The addresses are absolute, and so are relocated. */
typedef struct {
    const char *start;
    const char *end;
    void *index;                      /* of a DWORD, at any alignment */
    windows_tls_callback **callbacks; /* up to a NULL */
    DWORD zeroed_size;
    DWORD flags;
} windows_tls;

typedef struct windows_module windows_module;

struct windows_module {
    char *path;
    const char *name; /* the last part of the path */
    lode_file source;
    coff_file file;
    pe_exports exports;
    lode_map export_numbers; /* by name: the index plus one; empty at first */
    uint32_t search_count;
    char *base;
    size_t size;
    windows_tls tls; /* a copy, since the image may be written to; `index` is NULL if it has none */
    DWORD tls_index;
    VECTOR(windows_module *) dependencies;
    struct windows_missing *missing; /* the unresolved imports */
    size_t reference_count;
    bool is_started; /* or being started */
    bool ignores_threads;
};

/* ---- image.c ---- */

/* Validates the module's file, copies its sections to their addresses and relocates them. */
bool windows_map_image(windows_module *module, lode_report *report);

/* Gives each page its final protection. */
void windows_protect_image(const windows_module *module);

/* NULL unless all of the range is within the image. */
static inline void *windows_get_image_range(const windows_module *module, uint64_t address,
                                            uint64_t size)
{
    return address <= module->size && size <= module->size - address ? module->base + address
                                                                     : nullptr;
}

/* ---- module.c. Each function acquires the loader lock, which is recursive. ---- */

void windows_lock_loader(void);
void windows_unlock_loader(void);

/* These return a new reference to a bound module, or NULL after an error. The first takes ownership
 * of `source`. The second searches the directories of `user` and the program, then the current
 * directory, and reports no error if the file does not exist. */
windows_module *windows_load_file(const char *path, lode_file source, lode_report *report);
windows_module *windows_load_module_by_name(const char *name, const windows_module *user,
                                            lode_report *report);

/* Runs the TLS callbacks and entry points of the module and its DLLs, those first. */
bool windows_start_module(windows_module *module, lode_report *report);
void windows_release_module(windows_module *module);

/* Notifies all started modules: in initialization order for an attach event, else in reverse. */
void windows_notify_modules(windows_event event);

/* NULL if there is none. */
windows_module *windows_find_module_by_name(const char *name);
windows_module *windows_find_module_by_address(const void *address);

/* ---- imports.c ---- */

bool windows_bind_imports(windows_module *module, lode_report *report);
void windows_free_missing(windows_module *module);

/* By name or, if that is NULL, by ordinal. Forwarded exports are followed. NULL if it is absent. */
const void *windows_find_export(windows_module *module, const char *name, uint32_t ordinal,
                                lode_report *report);
