/* --print-gc-sections and --why-live. */
#include "link/diagnostics/messages.h"
#include "link/diagnostics/reports.h"
#include "link/script/script.h"
#include "link/symbol/symbol_table.h"

static void append_section(const linker *link, lode_buffer *out, section_id id)
{
    buffer_append_escaped(out, string_from(link->sections[id].name));
    buffer_append_string(out, STRING(" in "));
    describe_object(out, get_section_object(link, &link->sections[id]));
    buffer_format(out, "\n");
}

static void append_root(const linker *link, lode_buffer *out, section_id id)
{
    VECTOR_EACH (root, &link->roots) {
        const link_symbol *symbol = &link->symbols[*root];
        if (symbol->section != id)
            continue;
        lode_buffer name = {0};
        buffer_format(out, "  which has '%s', %s\n",
                      describe_name(&name, link, get_symbol_name(symbol)),
                      *root == link->entry  ? "the entry point"
                      : symbol->is_exported ? "an exported symbol"
                                            : "which an option or a script names");
        VECTOR_FREE(&name);
        return;
    }
    bool is_kept = script_keeps_section(link->script, get_section_object(link, &link->sections[id]),
                                        &link->sections[id]);
    buffer_format(out, "  which %s\n", is_kept ? "the script keeps" : "is always kept");
}

static void explain_liveness(const linker *link, const section_id *keepers, const char *name,
                             section_id id)
{
    lode_buffer *out = link->options->listing;
    bool is_live = section_is_live(&link->sections[id]);
    buffer_format(out, "'%s' is %s: ", name, is_live ? "live" : "dropped");
    append_section(link, out, id);
    for (; keepers[id]; id = keepers[id]) {
        buffer_format(out, "  used by ");
        append_section(link, out, keepers[id]);
    }
    if (is_live)
        append_root(link, out, id);
}

/* False if no symbol of the object matches, whether mangled or not. */
static bool explain_matches(const linker *link, const section_id *keepers, const input_file *object,
                            lode_string pattern)
{
    bool has_matched = false;
    lode_buffer readable = {0};
    for (uint32_t index = 1; index < object->symbols.count; index++) {
        link_symbol scratch;
        const link_symbol *symbol = get_object_symbol(link, object, index, &scratch);
        if (symbol->section < SECTION_FIRST || symbol->object != object->order ||
            symbol->index != index || symbol->type == STT_SECTION)
            continue;
        lode_string name = object_symbol_name(object, index);
        readable.count = 0;
        describe_name(&readable, link, name);
        if (wildcard_matches(pattern, name) ||
            wildcard_matches(pattern, buffer_string(&readable))) {
            explain_liveness(link, keepers, readable.items, symbol->section);
            has_matched = true;
        }
    }
    VECTOR_FREE(&readable);
    return has_matched;
}

void list_reasons_to_live(const linker *link, const section_id *keepers)
{
    VECTOR_EACH (pattern, &link->options->explained_symbols) {
        bool has_matched = false;
        VECTOR_EACH (object, &link->objects)
            has_matched |= explain_matches(link, keepers, *object, string_from(*pattern));
        if (!has_matched)
            report_warning(link->report, NULL, "--why-live: no object defines '%s'", *pattern);
    }
}

void print_gc_sections(const linker *link)
{
    lode_buffer name = {0};
    VECTOR_EACH (object, &link->objects) {
        name.count = 0;
        describe_object(&name, *object);
        OBJECT_EACH_SECTION (section, link, *object) {
            if (section->size && !section_is_live(section) && !section->is_discarded)
                report_note(link->report, NULL, "removing unused section '%s' in file '%s'",
                            section->name, name.items);
        }
    }
    VECTOR_FREE(&name);
}
