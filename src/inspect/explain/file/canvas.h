/* Styles and text helpers for drawing a layout in a terminal. */
#pragma once

#include "inspect/explain/file/layout.h"

enum {
    TITLE_COLUMNS = 14
};

#define PLAIN "0"
#define BOLD "1"
#define FAINT "38;5;244"
#define GREEN "32"
#define YELLOW "33"
#define RED "1;31"

typedef struct {
    record_stream *out;
    const file_layout *layout;
    bool has_colours;
    int offset_digits;
    int address_digits;
    uint64_t largest_region;
} diagram;

static inline void set_style(const diagram *canvas, const char *style)
{
    if (canvas->has_colours) {
        stream_text(canvas->out, "\033[");
        stream_text(canvas->out, style);
        stream_char(canvas->out, 'm');
    }
}

static inline void write_styled(const diagram *canvas, const char *style, const char *text)
{
    set_style(canvas, style);
    stream_string(canvas->out, NULL, string_from(text));
    set_style(canvas, PLAIN);
}

static inline const char *get_kind_style(region_kind kind)
{
    static const char styles[REGION_KIND_COUNT][9] = {"38;5;103", "38;5;140", "38;5;208",
                                                      "38;5;39",  "38;5;35",  "38;5;79",
                                                      "38;5;137", FAINT,      FAINT};
    return styles[kind];
}

static inline void write_repeated(record_stream *out, const char *text, size_t count)
{
    while (count-- > 0)
        stream_text(out, text);
}

/* Returns the number of columns written. A longer name is truncated with an ellipsis. */
static inline size_t print_truncated_text(record_stream *out, lode_string name, size_t columns)
{
    if (name.size <= columns)
        return stream_string(out, NULL, name);
    size_t size = columns - 1;
    while (size > 0 && (name.data[size] & 0xc0) == 0x80)
        size--;
    size = stream_string(out, NULL, string_slice(name, 0, size));
    stream_text(out, "…");
    return size + 1;
}

/* A title is printed only before the first line of its group. */
static inline void write_title(const diagram *canvas, const char *style, const char *title,
                               bool is_first)
{
    stream_text(canvas->out, is_first ? "\n  " : "  ");
    if (is_first)
        write_styled(canvas, style, title);
    stream_pad(canvas->out, is_first ? strlen(title) : 0, TITLE_COLUMNS);
}

/* terminal_firmware.c */
void write_firmware_boxes(const diagram *canvas);
void write_firmware_facts(const diagram *canvas);
