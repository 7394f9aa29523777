/* The layout as one web page. All of its text is written here; page.js only points and searches.
 *
 * All text from the file passes through write_string(), and the page's policy lets it fetch
 * nothing.
 */
#include "inspect/explain/file/layout.h"

#include <ctype.h>

static const unsigned char page_css[] = {
#embed "page.css" suffix(, 0)
};
static const unsigned char page_js[] = {
#embed "page.js" suffix(, 0)
};

enum {
    SYMBOLS_PER_BATCH = 512,
    MIN_ROW_HEIGHT = 19,
};

static constexpr int MAX_EXTRA_HEIGHT = 96;

static void write_string(record_stream *out, lode_string text)
{
    size_t start = 0;
    for (size_t index = 0; index < text.size; index++) {
        char character = text.data[index];
        if (character != '<' && character != '&' && character != '"')
            continue;
        stream_string(out, NULL, string_slice(text, start, index));
        stream_text(out, character == '<' ? "&lt;" : character == '&' ? "&amp;" : "&quot;");
        start = index + 1;
    }
    stream_string(out, NULL, string_skip(text, start));
}

/* The markup around the text is lode's own. */
static void write_text(record_stream *out, const char *before, const char *text, const char *after)
{
    stream_text(out, before);
    write_string(out, string_from(text));
    stream_text(out, after);
}

static size_t get_id(const file_layout *layout, const file_region *region)
{
    return (size_t)(region - layout->regions.items);
}

static short_name get_side_title(const file_layout *layout, bool is_memory)
{
    short_name title = short_name_from(string_from(layout_get_side_name(layout, is_memory)));
    title.text[0] = (char)toupper(title.text[0]);
    return title;
}

/* ---- The top ---- */

static void write_bar(record_stream *out, const file_layout *layout, bool is_memory)
{
    uint64_t total = layout_get_side_size(layout, is_memory);
    stream_print(out, "<span>%s</span><div class=bar>", get_side_title(layout, is_memory).text);
    const file_region *region;
    for (size_t index = 0; (region = layout_get_side_region(layout, is_memory, index)); index++) {
        if (region->kind != REGION_UNMAPPED)
            stream_print(out, "<i class=%s data-part=%zu style=\"flex-grow:%lu\"></i>",
                         layout_get_kind_name(region->kind), get_id(layout, region), region->size);
    }
    stream_print(out, "</div><b>%s</b>\n", layout_format_bytes(layout, total).text);
}

static void write_header(record_stream *out, const file_layout *layout)
{
    write_text(out, "<header><h1>", layout->view.input->path, "</h1>");
    write_text(out, "<p>", layout->description, "</p></header>\n");
    VECTOR_EACH (error, &layout->load_errors)
        write_text(out, "<p class=\"message fault\"><b>It cannot load.</b> ", *error, "</p>\n");
    VECTOR_EACH (note, &layout->notes)
        write_text(out, "<p class=message>", *note, "</p>\n");
    stream_text(out, "<section id=overview>");
    write_bar(out, layout, false);
    if (layout_get_side_size(layout, true))
        write_bar(out, layout, true);
    stream_text(out, "<ul id=legend>");
    for (region_kind kind = 0; kind < REGION_UNMAPPED; kind++) {
        if (!layout->is_firmware || kind < REGION_TOOLS)
            stream_print(out, "<li><i class=%s></i>%s</li>", layout_get_kind_name(kind),
                         layout_get_kind_name(kind));
    }
    stream_text(out, "</ul></section>\n");
}

/* ---- The two columns ---- */

/* By the square root of the part's share, since small ones must stay readable. */
static unsigned get_row_height(const file_layout *layout, const file_region *region, bool is_memory)
{
    uint64_t whole = layout_get_side_size(layout, is_memory);
    double share = region->kind >= REGION_PADDING ? 0 : (double)region->size / (double)whole;
    unsigned extra = 0;
    while (extra < MAX_EXTRA_HEIGHT &&
           (extra + 4) * (extra + 4) < share * (MAX_EXTRA_HEIGHT * MAX_EXTRA_HEIGHT))
        extra++;
    return MIN_ROW_HEIGHT + extra;
}

static void write_row(record_stream *out, const file_layout *layout, const file_region *region,
                      bool is_memory)
{
    stream_print(
        out,
        "<div class=\"row %s\" tabindex=0 data-part=%zu style=\"height:%upx\"><code>%lx</code>",
        layout_get_kind_name(region->kind), get_id(layout, region),
        get_row_height(layout, region, is_memory),
        layout_get_side_start(layout, region, is_memory));
    write_text(out, "<span>", region->name, "</span>");
    if (is_memory && region->action != STARTUP_NOTHING)
        stream_text(out, region->action == STARTUP_COPY ? "<em>copied</em>" : "<em>cleared</em>");
    bool runs_on_this_side = is_memory == (!layout->is_firmware || region->is_in_ram);
    if (runs_on_this_side && layout_starts_in(layout, region))
        stream_text(out, "<em id=entry>entry</em>");
    if (is_memory && region->is_relro)
        stream_text(out, "<em>relro</em>");
    stream_print(out, "<small>%s</small></div>\n", layout_format_bytes(layout, region->size).text);
}

static void write_column(record_stream *out, const file_layout *layout, bool is_memory)
{
    size_t open = NO_SEGMENT;
    const file_region *region;
    for (size_t index = 0; (region = layout_get_side_region(layout, is_memory, index)); index++) {
        size_t segment = layout->is_firmware ? NO_SEGMENT : region->segment;
        if (segment != open && open != NO_SEGMENT)
            stream_text(out, "</div>\n");
        if (segment != open && segment != NO_SEGMENT)
            stream_print(
                out, "<div class=segment data-segment=%zu data-label=\"%s\">\n", region->segment,
                layout_format_permissions(layout->segments[region->segment].permissions).text);
        open = segment;
        write_row(out, layout, region, is_memory);
    }
    if (open != NO_SEGMENT)
        stream_text(out, "</div>\n");
}

static void write_map(record_stream *out, const file_layout *layout)
{
    stream_print(
        out,
        "<section id=map><h2>%s <small>%s</small></h2><h2><small>%s</small></h2><h2>%s <small>",
        get_side_title(layout, false).text, layout->is_firmware ? "load address" : "offset",
        layout->is_firmware && !layout->firmware.is_loaded_into_ram ? "start-up copy →" : "",
        get_side_title(layout, true).text);
    stream_text(out, layout->plan.is_position_independent ? "from a random base" : "address");
    stream_text(out, "</small></h2>\n<div id=file>");
    write_column(out, layout, false);
    stream_text(out, "</div><svg id=ribbons aria-hidden=true></svg><div id=memory>");
    write_column(out, layout, true);
    if (!layout->plan.segment_count)
        stream_text(out, "<p>Nothing is loaded.</p>");
    stream_text(out, "</div></section>\n");
}

/* ---- Explanations, which stay hidden until their part is pointed at ---- */

static void write_range(record_stream *out, const char *title, uint64_t start, uint64_t size)
{
    stream_print(out, "<dt>%s</dt><dd><code>0x%lx – 0x%lx</code></dd>", title, start, start + size);
}

static void write_explanation(record_stream *out, const file_layout *layout,
                              const file_region *region)
{
    stream_print(out, "<div hidden id=about-%zu><h3><i class=%s></i>", get_id(layout, region),
                 layout_get_kind_name(region->kind));
    write_text(out, "", region->name, "</h3>");
    write_text(out, "<p>", region->purpose, "</p>");
    stream_print(out, "<dl><dt>Size</dt><dd>%s", layout_format_bytes(layout, region->size).text);
    if (region->size >= 1024 && !layout->is_firmware)
        stream_print(out, " (%lu bytes)", region->size);
    stream_text(out, "</dd>");
    if (region->is_in_file)
        write_range(out, "File", region->offset, region->size);
    if (region->is_in_memory)
        write_range(out, layout->is_firmware ? "Runs at" : "Memory", region->address, region->size);
    else
        stream_text(out, "<dt>Memory</dt><dd>not loaded</dd>");
    if (region->segment != NO_SEGMENT) {
        const lode_segment *segment = &layout->segments[region->segment];
        if (layout->has_load_addresses && region->is_in_file)
            write_range(out, layout->is_firmware ? "Stored at" : "Loaded at",
                        layout_get_load_address(layout, region), region->size);
        stream_print(out, "<dt>Segment %zu</dt><dd>%s%s</dd>", region->segment + 1,
                     layout_describe_permissions(segment->permissions),
                     region->is_relro ? ", until it is relocated; then read only" : "");
    }
    stream_text(out, "</dl></div>\n");
}

/* ---- The side ---- */

static void write_start(record_stream *out, const file_layout *layout)
{
    if (!layout_has_entry(layout) && !layout->libraries.count)
        return;
    stream_text(out, "<section><h2>Start</h2><dl>");
    if (layout_has_entry(layout)) {
        stream_print(out, "<dt>Entry</dt><dd><code>0x%lx", layout->view.elf.header.entry);
        write_text(out, " ", layout->entry_name ? layout->entry_name : "", "</code></dd>");
    }
    if (layout->is_firmware)
        stream_print(out, "<dt>Image</dt><dd>%lu B from <code>0x%lx</code></dd>",
                     layout->firmware.image_size, layout->firmware.image_start);
    if (layout->interpreter)
        write_text(out, "<dt>Loader</dt><dd><code>", layout->interpreter, "</code></dd>");
    if (layout->libraries.count)
        stream_text(out, "<dt>Libraries</dt><dd>");
    VECTOR_EACH (library, &layout->libraries) {
        write_text(out, "<code class=library title=\"", library->path ? library->path : "", "\">");
        write_text(out, "", library->name, "</code> ");
    }
    stream_text(out, "</dl></section>\n");
}

static void write_checks(record_stream *out, const file_layout *layout)
{
    static const char classes[][6] = {
        [VERDICT_GOOD] = "good", [VERDICT_MIXED] = "mixed", [VERDICT_BAD] = "bad"};
    if (!layout->checks.count)
        return;
    stream_text(out, "<section><h2>Hardening</h2><ul id=checks>");
    VECTOR_EACH (check, &layout->checks)
        stream_print(out, "<li class=%s><b>%s: %s</b> %s</li>", classes[check->verdict],
                     check->name, check->answer, check->meaning);
    stream_text(out, "</ul></section>\n");
}

/* A line for each: its address, size and part, a tab, and its name. */
static void write_symbols(record_stream *out, void *context, size_t start, size_t end)
{
    const file_layout *layout = context;
    lode_buffer scratch = {0};
    for (const sized_symbol *symbol = layout->symbols.items + start; start < end;
         start++, symbol++) {
        const file_region *region = layout_find_region_at(layout, symbol->address);
        stream_print(out, "%lx %lu %ld\t", symbol->address, symbol->size,
                     region ? (long)get_id(layout, region) : -1);
        write_string(out, layout_get_symbol_name(layout, symbol, &scratch));
        stream_char(out, '\n');
    }
    VECTOR_FREE(&scratch);
}

static void write_side(record_stream *out, const file_layout *layout)
{
    stream_text(out, "<aside><section id=about aria-live=polite><div id=about-none><h3>Point at a "
                     "part</h3><p>It lights up in the file and in memory, and is explained here. A "
                     "click keeps it.</p></div>\n");
    VECTOR_EACH (region, &layout->regions)
        write_explanation(out, layout, region);
    stream_text(out, "</section>\n");
    write_start(out, layout);
    write_checks(out, layout);
    if (layout->symbols.count) {
        stream_print(
            out,
            "<section><h2>Symbols <small>%slargest first</small></h2><input id=search type=search "
            "aria-label=Symbols placeholder=\"Search %zu names\"><ol id=found></ol></section>\n",
            layout->is_stripped ? "the exported ones, " : "", layout->symbols.count);
    }
    stream_text(out, "</aside>\n");
}

void layout_write_html(record_stream *out, const file_layout *layout)
{
    stream_text(out, "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
                     "content=\"width=device-width\">\n"
                     "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                     "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    write_text(out, "<title>How ", layout->view.input->path, " loads</title>\n");
    stream_text(out, "<style>\n");
    stream_text(out, (const char *)page_css);
    stream_text(out, "</style>\n");
    write_header(out, layout);
    stream_text(out, "<main>");
    write_map(out, layout);
    write_side(out, layout);
    stream_text(out, "</main>\n<template id=symbols>");
    stream_parallel(out, layout->symbols.count, SYMBOLS_PER_BATCH, write_symbols, (void *)layout);
    stream_text(out, "</template>\n<script>\n");
    stream_text(out, (const char *)page_js);
    stream_text(out, "</script>\n</html>\n");
}
