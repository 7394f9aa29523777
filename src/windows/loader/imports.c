/* Binding: each import becomes an export of another module, a built-in function, or a few
 * instructions that name it when it is called. */
#include "windows/loader/module.h"

#include "base/memory.h"
#include "windows/loader/builtin.h"
#include "windows/pages.h"
#include "windows/text.h"

enum {
    MAX_FORWARDER_DEPTH = 32,
    STUB_SIZE = 32,
};

typedef struct {
    const windows_module *user;
    const char *library;
    bool is_library_absent;
    pe_import import;
} missing_import;

struct windows_missing {
    VECTOR(missing_import) imports;
    char *stubs;
};

/* Where a DLL's exports come from: one of the two, or neither. */
typedef struct {
    const windows_builtin *builtin;
    windows_module *module;
} provider;

/* ---- Exports ---- */

static provider open_provider(windows_module *user, const char *name, lode_report *report)
{
    provider found = {.builtin = windows_find_builtin_by_name(name)};
    if (!found.builtin)
        found.module = windows_load_module_by_name(name, user, report);
    if (!found.module)
        return found;
    bool is_known = found.module == user;
    VECTOR_EACH (dependency, &user->dependencies)
        is_known |= *dependency == found.module;
    if (is_known)
        found.module->reference_count--;
    else
        VECTOR_PUSH(&user->dependencies, found.module);
    return found;
}

static void index_exports(windows_module *module)
{
    for (uint32_t position = 0; position < module->exports.name_count; position++) {
        lode_string name;
        uint32_t index;
        if (pe_export_name_at(&module->file, &module->exports, position, &name, &index) == COFF_OK)
            map_insert(&module->export_numbers, name)->id = index + 1;
    }
}

/* The DLL's name table is searched by bisection. Once it has had more lookups than names, it gets a
 * hash index. */
static bool find_export_index(windows_module *module, const char *name, uint32_t *index)
{
    if (module->export_numbers.count) {
        *index = map_get(&module->export_numbers, string_from(name)) - 1;
        return *index != UINT32_MAX;
    }
    if (++module->search_count == module->exports.name_count + 1)
        index_exports(module);
    return pe_find_export(&module->file, &module->exports, name, index) == COFF_OK;
}

static bool read_export(windows_module *module, const char *name, uint32_t ordinal,
                        pe_export *export)
{
    uint32_t index = ordinal - module->exports.first_ordinal;
    if (name && !find_export_index(module, name, &index))
        return false;
    return pe_export_at(&module->file, &module->exports, index, export) == COFF_OK &&
           export->address != 0;
}

static const void *find_provider_export(provider source, const char *name, uint32_t ordinal,
                                        lode_report *report)
{
    for (int step = 0; source.module && step < MAX_FORWARDER_DEPTH; step++) {
        windows_module *module = source.module;
        pe_export export;
        if (!read_export(module, name, ordinal, &export))
            return nullptr;
        if (export.forward.size == 0)
            return windows_get_image_range(module, export.address, 0);

        const char *dot = strrchr(export.forward.data, '.');
        if (!dot)
            return nullptr;
        windows_name_buffer library;
        snprintf(library.text, sizeof library.text, "%.*s", (int)(dot - export.forward.data),
                 export.forward.data);
        name = dot[1] == '#' ? nullptr : dot + 1;
        ordinal = name ? 0 : (uint32_t)strtoul(dot + 2, nullptr, 10);
        source = open_provider(module, library.text, report);
        if (source.module && module->is_started && !windows_start_module(source.module, report))
            return nullptr;
    }
    return source.builtin && name ? windows_find_builtin_export(source.builtin, name) : nullptr;
}

const void *windows_find_export(windows_module *module, const char *name, uint32_t ordinal,
                                lode_report *report)
{
    windows_lock_loader();
    const void *address = find_provider_export((provider){.module = module}, name, ordinal, report);
    windows_unlock_loader();
    return address;
}

/* ---- Imports that nothing supplies ---- */

static const char *describe_import(const missing_import *missing, windows_name_buffer *buffer)
{
    const pe_import *import = &missing->import;
    if (import->is_by_ordinal)
        snprintf(buffer->text, sizeof buffer->text, "ordinal %u", import->ordinal);
    else
        snprintf(buffer->text, sizeof buffer->text, "'%s'", import->name.data);
    return buffer->text;
}

[[noreturn]] static CDECL void call_missing(const missing_import *missing)
{
    const char *reason = "which that DLL does not export";
    if (missing->is_library_absent)
        reason = "a DLL that is neither built into lode nor beside the program";
    else if (windows_find_builtin_by_name(missing->library))
        reason = "which lode does not supply";
    windows_exit_with_error("%s called %s of %s, %s", missing->user->name,
                            describe_import(missing, &(windows_name_buffer){0}), missing->library,
                            reason);
}

/* In 64 bits: mov rcx, MISSING; mov rax, FUNCTION; jmp rax.
 * In 32: push MISSING; mov eax, FUNCTION; call eax. */
static void write_stub(char *stub, const missing_import *missing)
{
    bool is_64_bit = sizeof(void *) == 8;
    const void *function = (const void *)call_missing;
    stub = mempcpy(stpcpy(stub, is_64_bit ? "\x48\xb9" : "\x68"), &missing, sizeof missing);
    stub = mempcpy(stpcpy(stub, is_64_bit ? "\x48\xb8" : "\xb8"), &function, sizeof function);
    stpcpy(stub, is_64_bit ? "\xff\xe0" : "\xff\xd0");
}

static void fill_slot(const windows_module *module, const pe_import *import, const void *address)
{
    memcpy(module->base + import->slot_address, &address, sizeof address);
}

static void bind_missing(const windows_module *module, struct windows_missing *missing)
{
    size_t size = missing->imports.count * STUB_SIZE;
    char *stub = missing->stubs = windows_map_pages(nullptr, size, PAGE_READWRITE, MEM_PRIVATE);
    if (!stub)
        out_of_memory();
    VECTOR_EACH (item, &missing->imports) {
        write_stub(stub, item);
        fill_slot(module, &item->import, stub);
        stub += STUB_SIZE;
    }
    windows_protect_pages(missing->stubs, size, PAGE_EXECUTE_READ);
}

void windows_free_missing(windows_module *module)
{
    if (!module->missing)
        return;
    windows_unmap_pages(module->missing->stubs);
    VECTOR_FREE(&module->missing->imports);
    free(module->missing);
}

/* ---- Imports ---- */

static void add_missing(windows_module *module, missing_import missing, lode_report *report)
{
    /* A program built from sources names no DLL, so a missing import is a link error. */
    if (strcmp(missing.library, PE_ANY_LIBRARY) == 0) {
        report_error(report, FILE_LOCATION(module->name), "undefined symbol '%s'",
                     missing.import.name.data);
        const char *similar = windows_suggest_export(missing.import.name.data);
        if (similar)
            report_note(report, nullptr, "did you mean '%s'?", similar);
        else
            report_note(report, nullptr,
                        "it is not among the Windows functions that lode supplies");
    }
    if (!module->missing)
        module->missing = memory_allocate(1, sizeof *module->missing);
    VECTOR_PUSH(&module->missing->imports, missing);
}

static coff_status bind_library(windows_module *module, const pe_library *library,
                                lode_report *report)
{
    provider source = open_provider(module, library->name.data, report);
    for (uint32_t index = 0;; index++) {
        pe_import import;
        coff_status status = pe_import_at(&module->file, library, index, &import);
        if (status != COFF_OK)
            return status == COFF_END ? COFF_OK : status;
        if (!windows_get_image_range(module, import.slot_address, sizeof(void *)))
            return COFF_DAMAGED_IMPORTS;
        const void *address = find_provider_export(
            source, import.is_by_ordinal ? nullptr : import.name.data, import.ordinal, report);
        if (address)
            fill_slot(module, &import, address);
        else
            add_missing(module,
                        (missing_import){module, library->name.data,
                                         !source.builtin && !source.module, import},
                        report);
    }
}

bool windows_bind_imports(windows_module *module, lode_report *report)
{
    size_t error_count = report->error_count;
    coff_status status = COFF_OK;
    for (uint32_t index = 0; status == COFF_OK && report->error_count == error_count; index++) {
        pe_library library;
        status = pe_library_at(&module->file, index, &library);
        if (status == COFF_OK)
            status = bind_library(module, &library, report);
    }
    if (status != COFF_OK && status != COFF_END)
        report_error(report, FILE_LOCATION(module->path), "%s", coff_status_text(status));
    if (module->missing)
        bind_missing(module, module->missing);
    return report->error_count == error_count;
}
