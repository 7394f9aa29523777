/* The public face of the loader: include/lode/pe.h. */
#include "lode/pe.h"

#include "base/memory.h"
#include "windows/process.h"
#include "windows/text.h"
#include "windows/thread.h"

#include <errno.h>
#include <pthread.h>

static void set_process_name(void)
{
    static char *arguments[2];
    arguments[0] = program_invocation_name;
    windows_set_arguments(arguments);
}

void lode_pe_attach_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_process_name);
    windows_get_current_thread();
}

static lode_pe *finish_open(windows_module *module, lode_report *report, lode_pe_error *error)
{
    lode_string text = buffer_string(&report->text);
    if (error)
        snprintf(error->message, sizeof error->message, "%.*s", (int)text.size - (text.size > 0),
                 text.data);
    VECTOR_FREE(&report->text);
    return (lode_pe *)module;
}

static lode_pe *open_source(const char *path, lode_file source, lode_pe_error *error)
{
    lode_report report = {0};
    lode_pe_attach_thread();
    windows_module *module = windows_load_file(path, source, &report);
    if (module && !(module->file.flags & COFF_FILE_DLL))
        report_error(&report, FILE_LOCATION(path), "a program, not a DLL");
    if (module && (report.error_count || !windows_start_module(module, &report))) {
        windows_release_module(module);
        module = nullptr;
    }
    return finish_open(module, &report, error);
}

lode_pe *lode_pe_open(const char *path, lode_pe_error *error)
{
    lode_file source;
    int number = file_open(&source, path);
    if (number == 0)
        return open_source(path, source, error);
    lode_report report = {0};
    report_error(&report, FILE_LOCATION(path), "cannot open: %s", strerror(number));
    return finish_open(nullptr, &report, error);
}

lode_pe *lode_pe_open_memory(const void *bytes, size_t size, const char *path, lode_pe_error *error)
{
    lode_buffer copy = {0};
    memcpy(buffer_extend(&copy, size), bytes, size);
    return open_source(path, (lode_file){.contents = {copy.items, size}}, error);
}

static void *find_export(lode_pe *dll, const char *name, unsigned ordinal)
{
    lode_report report = {0};
    lode_pe_attach_thread();
    const void *address = windows_find_export((windows_module *)dll, name, ordinal, &report);
    VECTOR_FREE(&report.text);
    return (void *)address;
}

lode_pe_any_function lode_pe_function(lode_pe *dll, const char *name)
{
    return (lode_pe_any_function)find_export(dll, name, 0);
}

lode_pe_any_function lode_pe_ordinal(lode_pe *dll, unsigned ordinal)
{
    return (lode_pe_any_function)find_export(dll, nullptr, ordinal);
}

void *lode_pe_data(lode_pe *dll, const char *name)
{
    return find_export(dll, name, 0);
}

void lode_pe_close(lode_pe *dll)
{
    if (!dll)
        return;
    lode_pe_attach_thread();
    windows_release_module((windows_module *)dll);
}
