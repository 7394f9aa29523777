/* -r and -R, outside a disassembly. */
#include "inspect/objdump/internal.h"
#include "inspect/objdump/source_text.h"

enum {
    RELOCATIONS_PER_BATCH = 4096,
    TYPE_COLUMNS = 16,
};

typedef struct {
    const dump_object *object;
    const dump_section *section; /* NULL for dynamic relocations */
    source_text *source;         /* NULL unless lines are shown */
    const relocation_run *run;
} relocation_walk;

static void print_records(record_stream *out, void *context, size_t start, size_t end)
{
    const relocation_walk *walk = context;
    const dump_object *object = walk->object;
    lode_buffer scratch = {0};
    for (size_t index = start; index < end; index++) {
        dump_relocation relocation = object_get_relocation(object, walk->run, index);
        if (relocation.address < get_options(object)->start_address ||
            relocation.address > get_options(object)->stop_address)
            continue;
        dump_symbol symbol = object_get_symbol(object, walk->run->symbols, relocation.symbol);
        stream_open_record(out, NULL);
        if (walk->source)
            source_text_print(walk->source, walk->section, relocation.address);
        write_full_address(out, object, "offset", relocation.address);
        stream_char(out, ' ');
        stream_pad(out,
                   stream_string(out, "type", object_get_relocation_name(object, relocation.type)),
                   TYPE_COLUMNS);
        stream_text(out, "  ");
        write_symbol_name(out, object, "symbol", &symbol, &scratch);
        write_addend(out, "addend", relocation.addend, object->address_digits);
        stream_char(out, '\n');
        stream_close_record(out);
    }
    VECTOR_FREE(&scratch);
}

static void print_runs(relocation_walk walk, const char *key, const relocation_run *runs,
                       size_t run_count)
{
    const dump_object *object = walk.object;
    record_stream *out = object->out;
    size_t total = 0;
    for (size_t index = 0; index < run_count; index++)
        total += runs[index].count;
    if (total)
        stream_text(out, object->address_digits == 8
                             ? "\nOFFSET   TYPE              VALUE\n"
                             : "\nOFFSET           TYPE              VALUE\n");
    stream_open_list(out, key);
    for (size_t index = 0; index < run_count; index++) {
        walk.run = &runs[index];
        stream_parallel(out, walk.run->count, walk.source ? walk.run->count : RELOCATIONS_PER_BATCH,
                        print_records, &walk);
    }
    stream_close_list(out);
    stream_text(out, total ? "\n\n" : " (none)\n\n");
}

static bool has_relr_section(const dump_object *object)
{
    return object->format == FORMAT_ELF && view_find_type(&object->elf.view, SHT_RELR);
}

void print_relocations(dump_object *object)
{
    record_stream *out = object->out;
    label_index labels = {0};
    source_text *source = NULL;
    if (object_shows(object, DUMP_LINES)) {
        labels_open(&labels, object, false);
        source = source_text_open(&labels);
    }
    bool has_relocations = false;
    stream_open_list(out, "relocations");
    VECTOR_EACH (section, &object->sections) {
        if (!object_selects(object, section->name) || !(section->flags & SECTION_RELOC))
            continue;
        relocation_run run = object_get_relocations(object, section);
        has_relocations = true;
        stream_open_record(out, NULL);
        stream_text(out, "RELOCATION RECORDS FOR [");
        stream_string(out, "section", section->name);
        stream_text(out, "]:");
        if (source)
            source_text_forget(source);
        print_runs((relocation_walk){object, section, source, NULL}, "entries", &run, 1);
        stream_close_record(out);
    }
    stream_close_list(out);
    if (!has_relocations && has_relr_section(object))
        stream_print(
            out,
            "%s: This file does not contain any ordinary relocations.\n%s: It does however "
            "contain RELR relocations.  These can be displayed by the readelf program\n",
            object->input->path, object->input->path);
    source_text_close(source);
    labels_close(&labels);
}

void print_dynamic_relocations(dump_object *object)
{
    relocation_runs runs = elf_object_get_dynamic_relocations(object);
    stream_text(object->out, "DYNAMIC RELOCATION RECORDS");
    print_runs((relocation_walk){.object = object}, "dynamic_relocations", runs.items, runs.count);
    if (!runs.count && has_relr_section(object))
        stream_print(object->out,
                     "%s: contains RELR relocations which are not displayed by objdump.\n"
                     "These can be displayed by the readelf program instead.\n",
                     object->input->path);
    VECTOR_FREE(&runs);
}
