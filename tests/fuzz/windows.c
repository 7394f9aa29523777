/* A PE image, which is mapped and bound but never started, or a COFF object to link into one. */
#include "fuzz.h"

#include "run/build/pe_link.h"
#include "windows/thread.h"

static void look_up_exports(windows_module *module, lode_report *report)
{
    const pe_exports *exports = &module->exports;
    for (uint32_t position = 0; position < exports->name_count; position++) {
        lode_string name;
        uint32_t index;
        if (pe_export_name_at(&module->file, exports, position, &name, &index) == COFF_OK)
            windows_find_export(module, name.data, 0, report);
        windows_find_export(module, NULL, exports->first_ordinal + position, report);
    }
}

/* Takes over the bytes. */
static void load(lode_buffer bytes, lode_report *report)
{
    lode_file source = {.contents = {bytes.items, bytes.count}};
    windows_module *module = windows_load_file(FUZZ_PATH, source, report);
    if (!module)
        return;
    look_up_exports(module, report);

    /* A new thread copies the TLS data, by what the image says after it was bound. */
    windows_detach_thread();
    windows_get_current_thread();
    windows_release_module(module);
}

/* Twice, so that its definitions meet each other. */
static void link_and_load(lode_string object, size_t word_size, lode_report *report)
{
    const pe_link_input inputs[] = {{FUZZ_PATH, object}, {FUZZ_PATH, object}};
    for (size_t count = 1; count <= COUNT_OF(inputs); count++) {
        lode_buffer image = {0};
        monitor_map map = {0};
        if (pe_link(inputs, count, word_size, &image, &map, report))
            load(image, report);
        else
            VECTOR_FREE(&image);
        monitor_map_free(&map);
    }
}

void fuzz(lode_string input)
{
    lode_report report = {0};
    windows_get_current_thread();
    if (string_starts_with(input, STRING("MZ"))) {
        lode_buffer copy = {0};
        buffer_append_string(&copy, input);
        load(copy, &report);
    } else {
        link_and_load(input, 8, &report);
        link_and_load(input, 4, &report);
    }
    VECTOR_FREE(&report.text);
}
