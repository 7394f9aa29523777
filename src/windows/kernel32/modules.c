#include "windows/handle.h"
#include "windows/loader/builtin.h"
#include "windows/process.h"
#include "windows/text.h"

enum {
    GET_MODULE_PINS = 1,
    GET_MODULE_KEEPS_COUNT = 2,
    GET_MODULE_FROM_ADDRESS = 4,
};

/* A module's handle is its base address; NULL denotes the executable. */
static windows_module *get_module(const void *handle)
{
    windows_module *module =
        handle ? windows_find_module_by_address(handle) : windows_process.program;
    if (!module)
        windows_set_error(ERROR_MOD_NOT_FOUND);
    return module;
}

static const void *get_handle(const windows_module *module)
{
    if (!module)
        windows_set_error(ERROR_MOD_NOT_FOUND);
    return module ? module->base : nullptr;
}

static const void *get_module_handle(const char *name)
{
    const windows_builtin *builtin = name ? windows_find_builtin_by_name(name) : nullptr;
    if (builtin)
        return builtin;
    return get_handle(name ? windows_find_module_by_name(name) : windows_process.program);
}

static BOOL get_module_handle_ex(DWORD flags, const void *key, const void **handle, bool is_wide)
{
    windows_lock_loader();
    *handle = flags & GET_MODULE_FROM_ADDRESS ? get_handle(windows_find_module_by_address(key))
                                              : get_module_handle(NARROW(key));
    windows_module *module = windows_find_module_by_address(*handle);
    if (module && !(flags & GET_MODULE_KEEPS_COUNT))
        module->reference_count += flags & GET_MODULE_PINS ? UINT16_MAX : 1;
    windows_unlock_loader();
    return *handle != nullptr;
}

static const void *load_library(const char *name)
{
    if (!name || !*name || windows_find_builtin_by_name(name))
        return name && *name ? get_module_handle(name) : get_handle(nullptr);
    lode_report report = {0};
    windows_module *module = windows_load_module_by_name(name, nullptr, &report);
    const void *handle = get_handle(module);
    if (report.error_count)
        windows_set_error(ERROR_BAD_EXE_FORMAT);
    if (module && !windows_start_module(module, &report)) {
        windows_release_module(module);
        windows_set_error(ERROR_DLL_INIT_FAILED);
        handle = nullptr;
    }
    VECTOR_FREE(&report.text);
    return handle;
}

static WINAPI BOOL FreeLibrary(const void *handle)
{
    if (windows_find_builtin_by_address(handle))
        return true;
    windows_module *module = get_module(handle);
    if (module && module != windows_process.program)
        windows_release_module(module);
    return module != nullptr;
}

/* A name pointer with a small value is an ordinal. */
static WINAPI const void *GetProcAddress(const void *handle, const char *name)
{
    uintptr_t ordinal = (uintptr_t)name;
    name = ordinal > UINT16_MAX ? name : nullptr;
    const windows_builtin *builtin = windows_find_builtin_by_address(handle);
    windows_module *module = builtin ? nullptr : get_module(handle);
    lode_report report = {0};
    const void *address = builtin && name ? windows_find_builtin_export(builtin, name) : nullptr;
    if (module)
        address = windows_find_export(module, name, (uint32_t)ordinal, &report);
    VECTOR_FREE(&report.text);
    if (!address && (builtin || module))
        windows_set_error(ERROR_PROC_NOT_FOUND);
    return address;
}

/* Unlike most, this function cuts its result to fit. */
static DWORD get_module_file_name(const void *handle, void *buffer, DWORD capacity, bool is_wide)
{
    const windows_module *module = get_module(handle);
    if (!module || capacity == 0)
        return 0;
    void *path = windows_duplicate_text(FULL_PATH(module->path), is_wide);
    size_t length = windows_get_length(path, capacity, is_wide);
    memcpy(buffer, path, length * windows_get_unit_size(is_wide));
    windows_set_unit(buffer, length < capacity ? length : capacity - 1, 0, is_wide);
    windows_set_error(length < capacity ? 0 : ERROR_INSUFFICIENT_BUFFER);
    free(path);
    return (DWORD)length;
}

static WINAPI BOOL DisableThreadLibraryCalls(const void *handle)
{
    windows_module *module = get_module(handle);
    if (module && !module->tls.index)
        module->ignores_threads = true;
    return module != nullptr;
}

DEFINE_A_W(const void *, GetModuleHandle, (const void *name), get_module_handle(NARROW(name)))
DEFINE_A_W(BOOL, GetModuleHandleEx, (DWORD flags, const void *key, const void **handle),
           get_module_handle_ex(flags, key, handle, is_wide))
DEFINE_A_W(const void *, LoadLibrary, (const void *name), load_library(NARROW(name)))
DEFINE_A_W(const void *, LoadLibraryEx, (const void *name, UNUSED HANDLE file, UNUSED DWORD flags),
           load_library(NARROW(name)))
DEFINE_A_W(DWORD, GetModuleFileName, (const void *handle, void *buffer, DWORD capacity),
           get_module_file_name(handle, buffer, capacity, is_wide))

const windows_export kernel32_modules_exports[] = {
    EXPORT_A_W(GetModuleHandle), EXPORT_A_W(GetModuleHandleEx),     EXPORT_A_W(LoadLibrary),
    EXPORT_A_W(LoadLibraryEx),   EXPORT_A_W(GetModuleFileName),     EXPORT(FreeLibrary),
    EXPORT(GetProcAddress),      EXPORT(DisableThreadLibraryCalls), {0},
};
