#include "windows/loader/module.h"

#include "base/memory.h"
#include "windows/pages.h"
#include "windows/process.h"
#include "windows/text.h"
#include "windows/thread.h"

#include <errno.h>
#include <pthread.h>

typedef VECTOR(windows_module *) module_list;
typedef WINAPI BOOL dll_entry(void *base, DWORD event, void *reserved);

static pthread_mutex_t loader_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static module_list started; /* in the order in which they were */

/* Exceptions look modules up, and must not wait for another thread's DllMain. */
static pthread_mutex_t loaded_lock = PTHREAD_MUTEX_INITIALIZER;
static module_list loaded;

void windows_lock_loader(void)
{
    pthread_mutex_lock(&loader_lock);
}

void windows_unlock_loader(void)
{
    pthread_mutex_unlock(&loader_lock);
}

static bool remove_module(module_list *list, const windows_module *module)
{
    VECTOR_EACH (item, list) {
        if (*item == module) {
            memmove(item, item + 1, (size_t)(VECTOR_LAST(list) - item) * sizeof *item);
            list->count--;
            return true;
        }
    }
    return false;
}

/* ---- Finding ---- */

typedef bool module_test(const windows_module *module, const void *key);

static windows_module *find_module(module_test *matches, const void *key)
{
    windows_module *found = nullptr;
    pthread_mutex_lock(&loaded_lock);
    VECTOR_EACH (module, &loaded) {
        if (!found && matches(*module, key))
            found = *module;
    }
    pthread_mutex_unlock(&loaded_lock);
    return found;
}

static bool has_name(const windows_module *module, const void *name)
{
    return strcasecmp(module->name, name) == 0;
}

static bool has_address(const windows_module *module, const void *address)
{
    return (uintptr_t)address - (uintptr_t)module->base < module->size;
}

static bool has_source(const windows_module *module, const void *key)
{
    const lode_file *source = key;
    return source->inode && module->source.inode == source->inode &&
           module->source.device == source->device;
}

/* A name without an extension means a DLL. */
static const char *complete_name(const char *name, windows_name_buffer *buffer)
{
    snprintf(buffer->text, sizeof buffer->text, "%s%s", name,
             strchr(windows_get_base_name(name), '.') ? "" : ".dll");
    return buffer->text;
}

windows_module *windows_find_module_by_name(const char *name)
{
    return find_module(has_name,
                       windows_get_base_name(complete_name(name, &(windows_name_buffer){0})));
}

windows_module *windows_find_module_by_address(const void *address)
{
    return find_module(has_address, address);
}

/* ---- Loading ---- */

/* It is listed before it is bound, since DLLs may import from each other. */
static windows_module *load_new_module(const char *path, lode_file source, lode_report *report)
{
    windows_module *module = memory_allocate(1, sizeof *module);
    module->path = windows_duplicate_text(path, false);
    module->name = windows_get_base_name(module->path);
    module->source = source;
    module->reference_count = 1;
    bool is_mapped = windows_map_image(module, report) && windows_add_tls(module, report);
    if (is_mapped) {
        pthread_mutex_lock(&loaded_lock);
        VECTOR_PUSH(&loaded, module);
        pthread_mutex_unlock(&loaded_lock);
    }
    if (!is_mapped || !windows_bind_imports(module, report)) {
        windows_release_module(module);
        return nullptr;
    }
    windows_protect_image(module);
    return module;
}

windows_module *windows_load_file(const char *path, lode_file source, lode_report *report)
{
    windows_lock_loader();
    windows_module *module = find_module(has_source, &source);
    if (module) {
        module->reference_count++;
        file_close(&source);
    } else {
        module = load_new_module(path, source, report);
    }
    windows_unlock_loader();
    return module;
}

static windows_module *load_from_module_directory(const windows_module *neighbour, const char *name,
                                                  lode_report *report)
{
    windows_name_buffer capacity;
    int directory_size = neighbour ? (int)(neighbour->name - neighbour->path) : 0;
    snprintf(capacity.text, sizeof capacity.text, "%.*s%s", directory_size,
             neighbour ? neighbour->path : "", name);
    const char *path = windows_get_host_path(capacity.text, false, &(windows_name_buffer){0});
    lode_file source;
    int error = file_open(&source, path);
    if (error && error != ENOENT && error != ENOTDIR)
        report_error(report, FILE_LOCATION(path), "cannot open: %s", strerror(error));
    if (error)
        return nullptr;
    /* Absolute, since the program may change its directory. A symbolic link keeps its own name. */
    return windows_load_file(windows_get_host_path(FULL_PATH(path), false, &capacity), source,
                             report);
}

windows_module *windows_load_module_by_name(const char *name, const windows_module *user,
                                            lode_report *report)
{
    name = complete_name(name, &(windows_name_buffer){0});
    bool is_base_name = windows_get_base_name(name) == name;
    bool is_absolute = strchr("/\\", name[0]) || name[1] == ':';
    const windows_module *neighbours[] = {user, windows_process.program};
    size_t error_count = report->error_count;

    windows_lock_loader();
    windows_module *module = is_base_name ? windows_find_module_by_name(name) : nullptr;
    if (module)
        module->reference_count++;
    for (size_t index = 0; index < COUNT_OF(neighbours) && !is_absolute; index++) {
        if (!module && neighbours[index] && report->error_count == error_count)
            module = load_from_module_directory(neighbours[index], name, report);
    }
    if (!module && report->error_count == error_count)
        module = load_from_module_directory(nullptr, name, report);
    windows_unlock_loader();
    return module;
}

/* ---- Starting and stopping ---- */

/* `is_with_process`: it starts or ends with the process, not by LoadLibrary or FreeLibrary. */
static bool notify_module(const windows_module *module, windows_event event, bool is_with_process)
{
    windows_tls_callback **callback = module->tls.callbacks;
    for (; callback && *callback; callback++)
        (*callback)(module->base, event, nullptr);
    if (!(module->file.flags & COFF_FILE_DLL) || module->file.image.entry == 0)
        return true;
    dll_entry *entry = (dll_entry *)(module->base + module->file.image.entry);
    return entry(module->base, event, (void *)(uintptr_t)is_with_process);
}

static bool start_module(windows_module *module, lode_report *report)
{
    if (module->is_started)
        return true;
    module->is_started = true;
    for (size_t index = 0; index < module->dependencies.count; index++) {
        if (!start_module(module->dependencies.items[index], report))
            return false;
    }
    VECTOR_PUSH(&started, module);
    const windows_module *program = windows_process.program;
    if (notify_module(module, DLL_PROCESS_ATTACH, program && !windows_process.is_running))
        return true;
    report_error(report, FILE_LOCATION(module->path), "the DLL's entry point refused to start");
    return false;
}

bool windows_start_module(windows_module *module, lode_report *report)
{
    windows_get_current_thread();
    windows_lock_loader();
    bool is_started = start_module(module, report);
    windows_unlock_loader();
    return is_started;
}

void windows_notify_modules(windows_event event)
{
    windows_lock_loader();
    while (event == DLL_PROCESS_DETACH && started.count)
        notify_module(started.items[--started.count], event, true);
    size_t count = started.count;
    for (size_t step = 0; step < count; step++) {
        size_t index = event == DLL_THREAD_ATTACH ? step : count - 1 - step;
        if (index < started.count && !started.items[index]->ignores_threads)
            notify_module(started.items[index], event, false);
    }
    windows_unlock_loader();
}

static void unload_module(windows_module *module)
{
    if (remove_module(&started, module))
        notify_module(module, DLL_PROCESS_DETACH, false);
    pthread_mutex_lock(&loaded_lock);
    remove_module(&loaded, module);
    pthread_mutex_unlock(&loaded_lock);
    while (module->dependencies.count)
        windows_release_module(module->dependencies.items[--module->dependencies.count]);

    windows_remove_tls(module);
    windows_free_missing(module);
    if (module->base)
        windows_unmap_pages(module->base);
    map_free(&module->export_numbers);
    file_close(&module->source);
    VECTOR_FREE(&module->dependencies);
    free(module->path);
    free(module);
}

void windows_release_module(windows_module *module)
{
    windows_lock_loader();
    if (--module->reference_count == 0)
        unload_module(module);
    windows_unlock_loader();
}
