/* The layout for a terminal: a box for each segment, with its regions' addresses on either side. */
#include "inspect/explain/file/canvas.h"

enum {
    NAME_COLUMNS = 22,
    SIZE_COLUMNS = 10,
    SMALL_BAR_COLUMNS = 10,
    WHOLE_BAR_COLUMNS = 64,
    TEXT_COLUMNS = 88,
    BOX_COLUMNS = NAME_COLUMNS + SIZE_COLUMNS + SMALL_BAR_COLUMNS + 3,
    MIN_DIGITS = 4,
};

/* ---- The two bars ---- */

/* Without colours, the shade shows the kind. */
static const char *get_kind_block(const diagram *canvas, region_kind kind)
{
    static const char blocks[REGION_KIND_COUNT][4] = {"▪", "╬", "█", "▓", "▒", "░", "≡", "·", " "};
    return canvas->has_colours && kind != REGION_ZEROS && kind != REGION_PADDING ? "█"
                                                                                 : blocks[kind];
}

static void write_whole_bar(const diagram *canvas, bool is_memory, bool is_used[REGION_KIND_COUNT])
{
    const file_layout *layout = canvas->layout;
    uint64_t total = layout_get_side_size(layout, is_memory);
    stream_print(canvas->out, "  %-8s", layout_get_side_name(layout, is_memory));
    double done = 0;
    size_t column = 0;
    const file_region *region;
    for (size_t index = 0; (region = layout_get_side_region(layout, is_memory, index)); index++) {
        if (region->kind == REGION_UNMAPPED)
            continue;
        done += (double)(region->size - (layout->is_firmware ? region->gap_size : 0)) *
                (double)WHOLE_BAR_COLUMNS / (double)total;
        for (; column < WHOLE_BAR_COLUMNS && (double)column + 0.5 < done; column++) {
            write_styled(canvas, get_kind_style(region->kind),
                         get_kind_block(canvas, region->kind));
            is_used[region->kind] = true;
        }
    }
    stream_pad(canvas->out, column, WHOLE_BAR_COLUMNS);
    stream_print(canvas->out, "%*s\n", SIZE_COLUMNS + 1, layout_format_bytes(layout, total).text);
}

static void write_overview(const diagram *canvas)
{
    bool is_used[REGION_KIND_COUNT] = {0};
    write_whole_bar(canvas, false, is_used);
    if (layout_get_side_size(canvas->layout, true))
        write_whole_bar(canvas, true, is_used);
    stream_text(canvas->out, "        ");
    for (region_kind kind = 0; kind < REGION_KIND_COUNT; kind++) {
        if (is_used[kind]) {
            stream_text(canvas->out, "  ");
            write_styled(canvas, get_kind_style(kind), get_kind_block(canvas, kind));
            stream_print(canvas->out, " %s", layout_get_kind_name(kind));
        }
    }
    stream_text(canvas->out, "\n\n");
}

/* ---- The boxes ---- */

static void write_small_bar(const diagram *canvas, const file_region *region)
{
    static const char ends[8][4] = {"▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    size_t eighths = (size_t)((double)region->size / (double)canvas->largest_region *
                              (8 * SMALL_BAR_COLUMNS - 1));
    set_style(canvas, get_kind_style(region->kind));
    write_repeated(canvas->out, "█", eighths / 8);
    stream_text(canvas->out, ends[eighths % 8]);
    set_style(canvas, PLAIN);
    stream_pad(canvas->out, eighths / 8 + 1, SMALL_BAR_COLUMNS);
}

static void write_offset(const diagram *canvas, const file_region *region)
{
    if (region && region->is_in_file)
        stream_print(canvas->out, "  0x%0*lx ", canvas->offset_digits, region->offset);
    else
        stream_pad(canvas->out, 0, (size_t)canvas->offset_digits + 5);
}

static void write_region(const diagram *canvas, const file_region *region)
{
    record_stream *out = canvas->out;
    write_offset(canvas, region);
    write_styled(canvas, FAINT, "│ ");
    set_style(canvas, get_kind_style(region->kind));
    stream_pad(out, print_truncated_text(out, string_from(region->name), NAME_COLUMNS),
               NAME_COLUMNS);
    set_style(canvas, PLAIN);
    stream_print(out, "%*s ", SIZE_COLUMNS, layout_format_size(region->size).text);
    write_small_bar(canvas, region);
    write_styled(canvas, FAINT, " │");
    if (region->is_in_memory)
        stream_print(out, "    0x%0*lx", canvas->address_digits, region->address);
    if (layout_starts_in(canvas->layout, region))
        write_styled(canvas, BOLD, "  ◀ entry");
    if (region->is_relro || !region->is_in_file)
        write_styled(canvas, FAINT,
                     region->is_in_file ? "  read-only after start-up" : "  zero-filled");
    stream_char(out, '\n');
}

static void write_box_top(const diagram *canvas, const char *title, bool has_arrow)
{
    write_offset(canvas, NULL);
    write_styled(canvas, FAINT, "╭─ ");
    write_styled(canvas, BOLD, title);
    set_style(canvas, FAINT);
    stream_char(canvas->out, ' ');
    write_repeated(canvas->out, "─", BOX_COLUMNS - 3 - strlen(title));
    stream_text(canvas->out, has_arrow ? "┬─▶  " : "╮");
    set_style(canvas, PLAIN);
}

static void write_box_bottom(const diagram *canvas)
{
    write_offset(canvas, NULL);
    set_style(canvas, FAINT);
    stream_text(canvas->out, "╰");
    write_repeated(canvas->out, "─", BOX_COLUMNS);
    stream_text(canvas->out, "╯");
    set_style(canvas, PLAIN);
}

/* What lies between a segment and the next, on each side. */
static void write_gaps(const diagram *canvas, const lode_segment *segment)
{
    const file_layout *layout = canvas->layout;
    if (segment + 1 == layout->segments + layout->plan.segment_count)
        return;
    VECTOR_EACH (region, &layout->regions) {
        if (region->kind == REGION_UNMAPPED && region->address > segment->address &&
            region->address < segment[1].address)
            write_styled(
                canvas, FAINT,
                short_name_format("    %s not mapped", layout_format_size(region->size).text).text);
    }
    VECTOR_EACH (region, &layout->regions) {
        if (region->kind != REGION_PADDING || region->is_in_memory ||
            region->offset + region->size != segment[1].file_offset)
            continue;
        stream_char(canvas->out, '\n');
        set_style(canvas, FAINT);
        write_offset(canvas, region);
        stream_print(canvas->out, "  %-*s%*s", NAME_COLUMNS, region->name, SIZE_COLUMNS,
                     layout_format_size(region->size).text);
        set_style(canvas, PLAIN);
    }
}

static void write_segment(const diagram *canvas, size_t index)
{
    const file_layout *layout = canvas->layout;
    const lode_segment *segment = &layout->segments[index];
    record_stream *out = canvas->out;
    write_box_top(canvas, short_name_format("segment %zu", index + 1).text, true);
    bool is_dangerous = segment->permissions & LODE_WRITE && segment->permissions & LODE_EXECUTE;
    write_styled(canvas, is_dangerous ? RED : BOLD,
                 layout_format_permissions(segment->permissions).text);
    stream_print(out, " %s", layout_format_size(segment->memory_size).text);
    if (layout->has_load_addresses && layout->load_addresses[index] != segment->address)
        stream_print(out, ", loaded at 0x%lx", layout->load_addresses[index]);
    stream_char(out, '\n');
    VECTOR_EACH (region, &layout->regions) {
        if (region->segment == index)
            write_region(canvas, region);
    }
    write_box_bottom(canvas);
    write_gaps(canvas, segment);
    stream_char(out, '\n');
}

static bool precedes_a_segment(const file_layout *layout, const file_region *region)
{
    for (size_t index = 1; index < layout->plan.segment_count; index++) {
        if (region->kind == REGION_PADDING &&
            region->offset + region->size == layout->segments[index].file_offset)
            return true;
    }
    return false;
}

static void write_unloaded(const diagram *canvas)
{
    bool is_open = false;
    VECTOR_EACH (region, &canvas->layout->file_order) {
        if ((*region)->is_in_memory || precedes_a_segment(canvas->layout, *region))
            continue;
        if (!is_open) {
            write_box_top(canvas, "not loaded", false);
            stream_char(canvas->out, '\n');
        }
        is_open = true;
        write_region(canvas, *region);
    }
    if (is_open) {
        write_box_bottom(canvas);
        stream_char(canvas->out, '\n');
    }
}

static void write_boxes(const diagram *canvas)
{
    const file_layout *layout = canvas->layout;
    set_style(canvas, FAINT);
    stream_text(canvas->out, "  offset");
    if (layout->plan.segment_count)
        stream_print(canvas->out, "%*s%s", canvas->offset_digits + BOX_COLUMNS + 3, "",
                     layout->plan.is_position_independent ? "address, from a random base"
                                                          : "address");
    set_style(canvas, PLAIN);
    stream_char(canvas->out, '\n');
    for (size_t index = 0; index < layout->plan.segment_count; index++)
        write_segment(canvas, index);
    write_unloaded(canvas);
}

/* ---- The facts below ---- */

static void write_sentences(const diagram *canvas, const char *style, const char *title,
                            const sentence_list *list)
{
    bool is_first = true;
    VECTOR_EACH (sentence, list) {
        for (lode_string rest = string_from(*sentence); rest.size > 0; is_first = false) {
            const char *space = rest.size > TEXT_COLUMNS - TITLE_COLUMNS
                                    ? memrchr(rest.data, ' ', TEXT_COLUMNS - TITLE_COLUMNS)
                                    : NULL;
            size_t size = space ? (size_t)(space - rest.data) : rest.size;
            write_title(canvas, style, title, is_first);
            stream_print(canvas->out, "%.*s\n", (int)size, rest.data);
            rest = string_skip(rest, size + (space != NULL));
        }
    }
}

static void write_start(const diagram *canvas)
{
    const file_layout *layout = canvas->layout;
    record_stream *out = canvas->out;
    if (layout_has_entry(layout)) {
        write_title(canvas, BOLD, "entry point", true);
        stream_print(out, "0x%lx", layout->view.elf.header.entry);
        if (layout->entry_name)
            stream_print(out, " %s", layout->entry_name);
        if (layout->interpreter)
            stream_print(out, ", after %s has run", layout->interpreter);
        stream_char(out, '\n');
    }
    VECTOR_EACH (library, &layout->libraries) {
        write_title(canvas, BOLD, "libraries", library == layout->libraries.items);
        size_t size = stream_string(out, NULL, string_from(library->name));
        if (library->path) {
            stream_pad(out, size, NAME_COLUMNS + 2);
            stream_char(out, ' ');
            write_styled(canvas, FAINT, library->path);
        }
        stream_char(out, '\n');
    }
}

static void write_symbols(const diagram *canvas)
{
    const file_layout *layout = canvas->layout;
    lode_buffer scratch = {0};
    VECTOR_EACH (symbol, &layout->symbols) {
        if (!symbol->size)
            break;
        const file_region *region = layout_find_region_at(layout, symbol->address);
        write_title(canvas, BOLD, "largest", symbol == layout->symbols.items);
        stream_print(canvas->out, "%*s  ", SIZE_COLUMNS - 1,
                     layout_format_bytes(layout, symbol->size).text);
        set_style(canvas, region ? get_kind_style(region->kind) : PLAIN);
        print_truncated_text(canvas->out, layout_get_symbol_name(layout, symbol, &scratch),
                             TEXT_COLUMNS - TITLE_COLUMNS - SIZE_COLUMNS);
        set_style(canvas, PLAIN);
        if (layout->is_stripped && symbol == layout->symbols.items)
            write_styled(canvas, FAINT, "  (of the exported symbols)");
        stream_char(canvas->out, '\n');
    }
    VECTOR_FREE(&scratch);
}

static void write_checks(const diagram *canvas)
{
    static const struct {
        char style[5];
        char sign[5];
    } marks[] = {[VERDICT_GOOD] = {GREEN, "✓ "},
                 [VERDICT_MIXED] = {YELLOW, "~ "},
                 [VERDICT_BAD] = {RED, "✗ "}};
    VECTOR_EACH (check, &canvas->layout->checks) {
        write_title(canvas, BOLD, "hardening", check == canvas->layout->checks.items);
        set_style(canvas, marks[check->verdict].style);
        stream_text(canvas->out, marks[check->verdict].sign);
        stream_print(canvas->out, "%-*s", NAME_COLUMNS + 1,
                     short_name_format("%s: %s", check->name, check->answer).text);
        set_style(canvas, PLAIN);
        stream_print(canvas->out, "%s\n", check->meaning);
    }
}

static int count_digits(uint64_t number)
{
    return (int)max_u64(stream_count_hex_digits(number), MIN_DIGITS);
}

void layout_write_text(record_stream *out, const file_layout *layout, bool has_colours)
{
    diagram canvas = {
        .out = out,
        .layout = layout,
        .has_colours = has_colours,
        .offset_digits = count_digits(layout->view.elf.bytes.size),
        .address_digits = MIN_DIGITS,
        .largest_region = 1,
    };
    VECTOR_EACH (region, &layout->regions) {
        if (region->kind != REGION_UNMAPPED && region->size > canvas.largest_region)
            canvas.largest_region = region->size;
        if (region->segment != NO_SEGMENT)
            canvas.address_digits = count_digits(region->address);
    }
    if (layout->is_firmware)
        canvas.address_digits =
            (int)max_u64((uint64_t)canvas.address_digits,
                         stream_count_hex_digits(layout->firmware.image_start +
                                                 layout->firmware.image_size - 1));
    write_styled(&canvas, BOLD, layout->view.input->path);
    stream_print(out, ": %s\n\n", layout->description);
    write_overview(&canvas);
    if (layout->is_firmware) {
        write_firmware_boxes(&canvas);
        write_firmware_facts(&canvas);
    } else {
        write_boxes(&canvas);
    }
    write_start(&canvas);
    write_symbols(&canvas);
    write_checks(&canvas);
    write_sentences(&canvas, YELLOW, "note", &layout->notes);
    write_sentences(&canvas, RED, "cannot load", &layout->load_errors);
}
