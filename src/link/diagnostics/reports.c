/* Writes the map file, the memory region usage and the dependency file. */
#include "link/diagnostics/reports.h"

#include "format/make_rule.h"
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/relocation/addresses.h"
#include "link/synthetic/got.h"

#include <sys/stat.h>

static void report_write_error(linker *link, const char *path, int error)
{
    if (error)
        report_error(link->report, FILE_LOCATION(path), "cannot write: %s", strerror(error));
}

static int write_map_file(const linker *link, const char *path)
{
    lode_output file;
    int error = output_open(&file, path, 0666);
    if (error)
        return error;
    lode_buffer text = {0};
    error = list_map(link, &text, &file);
    VECTOR_FREE(&text);
    return output_finish(&file, error);
}

/* For paths that the command line alone does not determine. `other_path` may be nullptr. */
static bool check_paths_differ(linker *link, const char *path, const char *other_path)
{
    if (!other_path || !output_paths_collide(path, other_path))
        return true;
    report_error(link->report, FILE_LOCATION(path), "the listing would replace another output");
    return false;
}

/* The first '%' stands for the output's path, and gets ".map" if nothing follows it. */
static const char *expand_map_path(linker *link, const char *path)
{
    const char *percent = strchr(path, '%');
    if (!percent || !link->output_path)
        return path;
    return arena_format(&link->arena, "%.*s%s%s", (int)(percent - path), path, link->output_path,
                        percent[1] ? percent + 1 : ".map")
        .data;
}

/* In a directory, the map is named after the output. */
static void write_map(linker *link, const char *path)
{
    if (strcmp(path, "-") == 0) {
        list_map(link, link->options->listing, NULL);
        return;
    }
    path = expand_map_path(link, path);
    struct stat status;
    if (link->output_path && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        path = arena_format(&link->arena, "%s/%s.map", path, basename(link->output_path)).data;
    if (check_paths_differ(link, path, link->output_path) &&
        check_paths_differ(link, path, link->options->dependency_path) &&
        check_is_no_input(link, path))
        report_write_error(link, path, write_map_file(link, path));
}

/* In the largest unit that divides it. */
static void list_size(lode_buffer *out, uint64_t size)
{
    static const char *const units[] = {"B", "KB", "MB", "GB"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && size % 1024 == 0; unit++)
        size /= 1024;
    buffer_format(out, "%*lu %s", unit ? 10 : 11, size, units[unit]);
}

static void list_memory_usage(const linker *link, lode_buffer *out)
{
    buffer_format(out, "Memory region         Used Size  Region Size  %%age Used\n");
    VECTOR_EACH (region, &link->script->regions) {
        uint64_t used = region->next - region->start;
        buffer_fill(out, ' ', 16 - min_u64(region->name.size, 16));
        buffer_append_escaped(out, region->name);
        buffer_append_string(out, STRING(": "));
        list_size(out, used);
        list_size(out, region->size);
        if (region->size)
            buffer_format(out, "    %6.2f%%", 100.0 * (double)used / (double)region->size);
        buffer_format(out, "\n");
    }
}

static void write_dependencies(linker *link, const char *path)
{
    link_names needs = {0};
    lode_map seen = {0};
    VECTOR_EACH (name, &link->file_paths) {
        if (*name && map_insert(&seen, string_from(*name))->id++ == 0)
            VECTOR_PUSH(&needs, *name);
    }
    make_rule rule = {link->output_path, needs.items, needs.count, .adds_empty_rules = true};
    lode_buffer text = {0};
    if (make_rule_append(&text, &rule, link->report) &&
        check_paths_differ(link, path, link->output_path) && check_is_no_input(link, path))
        report_write_error(link, path, output_write_file(path, buffer_string(&text), 0666));
    VECTOR_FREE(&text);
    VECTOR_FREE(&needs);
    map_free(&seen);
}

/* In GNU ld's form, "(ARCHIVE)MEMBER". */
static void list_extracted_members(linker *link, lode_buffer *out)
{
    VECTOR_EACH (each, &link->objects) {
        const input_file *object = *each;
        if (object->member_name.size)
            append_name_line(out, "",
                             arena_format(&link->arena, "(%s)%.*s", object->path,
                                          STRING_ARGS(object->member_name)));
    }
}

static void list_relative_relocation(const linker *link, lode_buffer *out,
                                     const input_section *section, uint64_t address,
                                     lode_string symbol_name)
{
    buffer_format(out, "relative relocation at 0x%lx against '", address);
    describe_name(out, link, symbol_name);
    buffer_format(out, "' for section '");
    buffer_append_escaped(out, string_from(section->name));
    buffer_format(out, "' in ");
    describe_object(out, get_section_object(link, section));
    VECTOR_PUSH(out, '\n');
}

static void list_relative_relocations(const linker *link, lode_buffer *out)
{
    VECTOR_EACH (object, &link->objects) {
        VECTOR_EACH (record, &(*object)->relative_relocations) {
            const input_section *section = &link->sections[record->section];
            list_relative_relocation(link, out, section,
                                     get_section_address(link, section) + record->offset,
                                     object_symbol_name(*object, record->symbol_index));
        }
    }
    for (uint32_t number = 1; number <= link->got.count; number++) {
        elf_relocation relocation = get_got_relocation(link, number);
        const link_symbol *symbol = &link->symbols[link->got.items[number - 1].symbol];
        if (relocation.type == link->target->dynamic.relative)
            list_relative_relocation(
                link, out, get_synthetic_section(link, SYNTHETIC_GOT), relocation.offset,
                symbol->name
                    ? get_symbol_name(symbol)
                    : object_symbol_name(link->objects.items[symbol->object], symbol->index));
    }
}

void write_listings(linker *link)
{
    const link_options *options = link->options;
    bool is_laid_out = link->output_order.count > 0;
    VECTOR_EACH (path, &link->file_paths) {
        if (options->lists_files && *path)
            append_name_line(options->listing, "", string_from(*path));
    }
    if (options->lists_members)
        list_extracted_members(link, options->listing);
    if (options->lists_relative_relocations && is_laid_out && link->is_dynamic)
        list_relative_relocations(link, options->listing);
    if (options->traced_symbols.count)
        list_traced_symbols(link, options->listing);
    if (options->lists_cross_references && !options->map_path && is_laid_out)
        list_cross_references(link, options->listing);
    if (options->map_path && is_laid_out)
        write_map(link, options->map_path);
    if (options->lists_memory_usage && is_laid_out)
        list_memory_usage(link, options->listing);
    if (options->dependency_path && link->output_path && !link->report->error_count)
        write_dependencies(link, options->dependency_path);
}
