#include "link/target/attributes.h"

#include "link/diagnostics/messages.h"

bool has_code(const linker *link, const input_file *object)
{
    OBJECT_EACH_SECTION (section, link, object) {
        if ((section->flags & SHF_EXECINSTR) && section->size && object->order)
            return true;
    }
    return false;
}

void report_conflict(linker *link, lode_severity severity, const input_file *object,
                     attribute_conflict conflict)
{
    if (link->options->target.ignores_mismatches ||
        link->report->error_count >= MAX_ERRORS_PER_REPORT)
        return;
    lode_buffer name = {};
    report_object(link->report, severity, object, "%s mismatch: it uses %s, but %s uses %s",
                  conflict.subject, conflict.own, describe_object(&name, conflict.other),
                  conflict.others);
    VECTOR_FREE(&name);
}

static void create_attributes_section(const attribute_merge *merge)
{
    linker *link = merge->link;
    lode_buffer contents = {};
    build_attributes_append(&merge->merged, link->target->machine, &contents);
    input_section *section = get_synthetic_section(link, SYNTHETIC_ATTRIBUTES);
    section->data = arena_copy(&link->arena, contents.items, contents.count);
    section->size = contents.count;
    VECTOR_FREE(&contents);
}

/* Most objects have the same attributes as an earlier one, and change nothing. */
void merge_build_attributes(attribute_merge *merge, attribute_merger *merge_object)
{
    linker *link = merge->link;
    lode_map seen = {};
    bool is_first = true;
    VECTOR_EACH (each, &link->objects) {
        const input_file *object = *each;
        if (!object->attributes.size || map_insert(&seen, object->attributes)->id++)
            continue;
        build_attributes attributes = {};
        if (!build_attributes_read(&attributes, link->target->machine,
                                   (dwarf_reader){.rest = object->attributes})) {
            report_object(link->report, SEVERITY_ERROR, object, "section '%s' is malformed",
                          link->target->attributes.name);
        } else if (is_first) {
            merge->merged = attributes;
            for (unsigned tag = 0; tag < ATTRIBUTE_TAG_COUNT; tag++)
                merge->owners[tag] = object;
            is_first = false;
        } else {
            merge_object(merge, object, &attributes);
        }
    }
    map_free(&seen);
    if (!is_first)
        create_attributes_section(merge);
}
