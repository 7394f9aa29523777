/* Buffers of source text, and the mapping from locations to files and lines. */
#pragma once

#include "asm/gas/context.h"

/* `text` points into the current buffer. */
static inline gas_location gas_locate(const gas_state *gas, const char *text)
{
    const gas_buffer *buffer = gas->input.buffer;
    return buffer->start + (gas_location)(text - buffer->text.data);
}

static inline gas_location gas_locate_statement(const gas_state *gas)
{
    return gas_locate(gas, gas->statement);
}

/* Assigns locations to `description.text`, which must last as long as the state. */
gas_buffer *gas_add_buffer(gas_state *gas, gas_buffer description);
gas_buffer *gas_find_buffer(const gas_state *gas, gas_location location);

/* The file and line. In an expansion, the line is that of the body. */
lode_location gas_find_line(gas_state *gas, gas_location location);

/* Opens `name`, searching the include directories if `is_included`. nullptr after an error. */
asm_source *gas_open_source(gas_state *gas, const char *name, bool is_included);

/* Assembles a file's `contents`, which must last as long as the state. */
void gas_run_source(gas_state *gas, const char *name, lode_string contents);

/* Assembles a copy of `text`, which was generated from the body at `description.definition`. */
void gas_run_expansion(gas_state *gas, gas_buffer description, lode_string text);

/* The cursor is at a '#' that starts a line. Records it if it is a line marker. */
void gas_read_line_marker(gas_state *gas);

void gas_free_input(gas_input *input);
