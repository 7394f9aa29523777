/* Draws firmware in a terminal: ROM and RAM side by side, with an arrow for each start-up copy. */
#include "inspect/explain/file/canvas.h"

enum {
    REGION_NAME_COLUMNS = 14,
    BYTE_COUNT_COLUMNS = 10,
    ARROW_COLUMNS = 8,
};

/* Between the two vertical lines of a box. */
static size_t get_inner_width(const diagram *canvas)
{
    return (size_t)canvas->address_digits + strlen(" 0x  ") + REGION_NAME_COLUMNS +
           BYTE_COUNT_COLUMNS;
}

static void write_borders(const diagram *canvas, bool is_top)
{
    stream_text(canvas->out, "  ");
    for (int is_ram = 0; is_ram < 2; is_ram++) {
        const char *title = layout_get_side_name(canvas->layout, is_ram);
        stream_pad(canvas->out, 0, is_ram ? ARROW_COLUMNS : 0);
        write_styled(canvas, FAINT, is_top ? "╭─ " : "╰");
        if (is_top)
            write_styled(canvas, BOLD, short_name_format("%s ", title).text);
        set_style(canvas, FAINT);
        write_repeated(canvas->out, "─",
                       get_inner_width(canvas) - (is_top ? strlen(title) + 3 : 0));
        stream_text(canvas->out, is_top ? "╮" : "╯");
        set_style(canvas, PLAIN);
    }
    stream_char(canvas->out, '\n');
}

/* `region` may be null. */
static void write_cell(const diagram *canvas, const file_region *region, bool is_ram)
{
    record_stream *out = canvas->out;
    if (!region) {
        stream_pad(out, 0, get_inner_width(canvas));
        return;
    }
    stream_print(out, " 0x%0*lx ", canvas->address_digits,
                 layout_get_side_start(canvas->layout, region, is_ram));
    set_style(canvas, get_kind_style(region->kind));
    stream_pad(out, print_truncated_text(out, string_from(region->name), REGION_NAME_COLUMNS),
               REGION_NAME_COLUMNS);
    set_style(canvas, PLAIN);
    stream_print(out, "%*s ", BYTE_COUNT_COLUMNS,
                 layout_format_bytes(canvas->layout, region->size).text);
}

static void write_row(const diagram *canvas, const file_region *rom, const file_region *ram)
{
    stream_text(canvas->out, "  ");
    write_styled(canvas, FAINT, "│");
    write_cell(canvas, rom, false);
    if (rom != ram)
        write_styled(canvas, FAINT, "│        │");
    else if (rom->action == STARTUP_COPY)
        write_styled(canvas, BOLD, "├─ copy ▶│");
    else
        write_styled(canvas, FAINT, "├─ same ─┤");
    write_cell(canvas, ram, true);
    write_styled(canvas, FAINT, "│");
    stream_char(canvas->out, '\n');
}

/* Both columns are in address order. A region that is in both waits for its counterpart, so that
 * they share a row, unless the two orders differ. */
void write_firmware_boxes(const diagram *canvas)
{
    write_borders(canvas, true);
    for (size_t rom_index = 0, ram_index = 0;;) {
        const file_region *rom = layout_get_side_region(canvas->layout, false, rom_index);
        const file_region *ram = layout_get_side_region(canvas->layout, true, ram_index);
        if (!rom && !ram)
            break;
        if (rom && ram && rom->is_in_ram != ram->is_in_file)
            *(rom->is_in_ram ? &rom : &ram) = nullptr;
        write_row(canvas, rom, ram);
        rom_index += rom != nullptr;
        ram_index += ram != nullptr;
    }
    write_borders(canvas, false);
}

void write_firmware_facts(const diagram *canvas)
{
    const firmware_layout *firmware = &canvas->layout->firmware;
    record_stream *out = canvas->out;
    write_title(canvas, BOLD, "image", true);
    stream_print(out, "%lu B from 0x%lx", firmware->image_size, firmware->image_start);
    if (firmware->image_size > firmware->rom_size)
        stream_print(out, ", including %lu B of gaps", firmware->image_size - firmware->rom_size);
    stream_char(out, '\n');
    bool is_first = true;
    VECTOR_EACH (each, &firmware->ram) {
        const file_region *region = *each;
        if (region->action == STARTUP_NOTHING)
            continue;
        write_title(canvas, BOLD, "start-up", is_first);
        is_first = false;
        if (region->action == STARTUP_COPY)
            stream_print(out, "copy %s, %lu B, from 0x%lx to 0x%lx\n", region->name, region->size,
                         region->load_address, region->address);
        else
            stream_print(out, "clear %s, %lu B, at 0x%lx\n", region->name, region->size,
                         region->address);
    }
}
