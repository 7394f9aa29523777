/* The map of a flat image, in NASM's layout, since scripts read addresses from it. */
#include "asm/nasm/format/bin.h"
#include "asm/nasm/layout/symbol.h"

constexpr int RULE_WIDTH = 79;

static void write_rule(lode_buffer *out, const char *start, const char *title)
{
    size_t line_start = out->count;
    buffer_format(out, "%s%s ", start, title);
    size_t width = out->count - line_start;
    buffer_fill(out, '-', width < RULE_WIDTH ? RULE_WIDTH - width : 0);
    buffer_append_string(out, STRING("\n\n"));
}

static const char *get_section_class(const asm_section *section)
{
    return section->has_contents ? "progbits" : "nobits";
}

static void write_summary(const bin_state *state, lode_buffer *out)
{
    write_rule(out, "-- ", "Sections (summary)");
    buffer_format(out, "%-18s%-18s%-18s%-10s%-10s%s\n", "Vstart", "Start", "Stop", "Length",
                  "Class", "Name");
    VECTOR_EACH (entry, &state->order) {
        const asm_section *section = *entry;
        const bin_section *details = bin_details(section);
        uint64_t size = (uint64_t)section->size;
        buffer_format(out, "%16lX  %16lX  %16lX  %08lX  %-10s%s\n", details->run.address,
                      details->load.address, details->load.address + size, size,
                      get_section_class(section), section->name.data);
    }
    VECTOR_PUSH(out, '\n');
}

static void write_placement(lode_buffer *out, const char *prefix, const bin_placement *placement)
{
    int width = 11 - (int)strlen(prefix);
    buffer_format(out, "%s%-*s%16lX\n", prefix, width, "start:", placement->address);
    buffer_format(out, "%s%-*s", prefix, width, "align:");
    if (placement->alignment)
        buffer_format(out, "%16lX\n", placement->alignment);
    else
        buffer_append_string(out, STRING("not defined\n"));
    lode_string follows = placement->follows.size ? placement->follows : STRING("not defined");
    buffer_format(out, "%s%-*s%.*s\n", prefix, width, "follows:", STRING_ARGS(follows));
}

static void write_details(const bin_state *state, lode_buffer *out)
{
    write_rule(out, "-- ", "Sections (detailed)");
    VECTOR_EACH (entry, &state->order) {
        const asm_section *section = *entry;
        write_rule(out, "---- Section ", section->name.data);
        buffer_format(out, "class:     %s\nlength:    %16lX\n", get_section_class(section),
                      (uint64_t)section->size);
        write_placement(out, "", &bin_details(section)->load);
        write_placement(out, "v", &bin_details(section)->run);
        VECTOR_PUSH(out, '\n');
    }
}

static void write_constants(asm_state *as, lode_buffer *out)
{
    size_t count = 0;
    VECTOR_EACH (symbol, &as->symbols.defined) {
        if ((*symbol)->section && (*symbol)->section->kind == SECTION_REAL)
            continue;
        if (count++ == 0) {
            write_rule(out, "---- ", "No Section");
            buffer_append_string(out, STRING("Value     Name\n"));
        }
        buffer_format(out, "%08lX  %s\n", (uint64_t)(*symbol)->offset,
                      symbol_get_output_name(as, *symbol).data);
    }
    buffer_fill(out, '\n', count ? 2 : 0);
}

static void write_labels(asm_state *as, const asm_section *section, lode_buffer *out)
{
    const bin_section *details = bin_details(section);
    size_t count = 0;
    VECTOR_EACH (symbol, &as->symbols.defined) {
        if ((*symbol)->section != section)
            continue;
        if (count++ == 0) {
            write_rule(out, "---- Section ", section->name.data);
            buffer_format(out, "%-18s%-18s%s\n", "Real", "Virtual", "Name");
        }
        uint64_t offset = (uint64_t)(*symbol)->offset;
        buffer_format(out, "%16lX  %16lX  %s\n", details->load.address + offset,
                      details->run.address + offset, symbol_get_output_name(as, *symbol).data);
    }
    buffer_fill(out, '\n', count ? 1 : 0);
}

void bin_write_map(asm_state *as, lode_buffer *out)
{
    const bin_state *state = as->format_state;
    const char *output_path = as->options->output_path;
    VECTOR_PUSH(out, '\n');
    write_rule(out, "- ", "NASM Map file");
    buffer_format(out, "Source file:  %s\nOutput file:  %s\n\n", as->options->source_path,
                  output_path ? output_path : "");
    if (state->map_parts & MAP_ORIGIN) {
        write_rule(out, "-- ", "Program origin");
        buffer_format(out, "%08lX\n\n", state->origin);
    }
    if (state->map_parts & MAP_SUMMARY)
        write_summary(state, out);
    if (state->map_parts & MAP_SECTIONS)
        write_details(state, out);
    if (state->map_parts & MAP_SYMBOLS) {
        write_rule(out, "-- ", "Symbols");
        write_constants(as, out);
        VECTOR_EACH (section, &state->order)
            write_labels(as, *section, out);
    }
}
