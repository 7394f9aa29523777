/* Errors, warnings and notes. Libraries add them to a report; only a command prints it.
 *
 *     hello.asm:12:9: error: no form of 'mov' takes two memory operands
 *        12 |     mov [rdi], [rsi]
 *           |         ^~~~~~~~~~~~
 *       note: load one into a register first
 *
 * Control characters are escaped, so text from an input file cannot drive the terminal. A zeroed
 * report is empty. One thread uses it at a time. */
#pragma once

#include "base/buffer.h"

#include <stdio.h>

typedef enum : uint8_t {
    SEVERITY_NOTE,
    SEVERITY_WARNING,
    SEVERITY_ERROR,
} lode_severity;

/* A source location; unknown fields are zero. Lines and columns count from 1. */
typedef struct {
    lode_string file;
    uint32_t line;
    uint32_t column; /* in bytes */
    uint32_t width;
    lode_string text; /* the whole source line */
} lode_location;

typedef struct {
    lode_buffer text;
    size_t error_count;
    size_t warning_count;
    bool has_visual_studio_places; /* "file(12) : " */
    bool is_json;                  /* each message is an object on one line */
} lode_report;

#define FILE_LOCATION(path) (&(lode_location){.file = string_from(path)})

/* `location` may be NULL. A note belongs to the message before it. */
PRINTF_LIKE(3)
void report_error(lode_report *report, const lode_location *location, const char *format, ...);
PRINTF_LIKE(3)
void report_warning(lode_report *report, const lode_location *location, const char *format, ...);
PRINTF_LIKE(3)
void report_note(lode_report *report, const lode_location *location, const char *format, ...);
void report_add(lode_report *report, lode_severity severity, const lode_location *location,
                lode_string message);

/* Appends `text` with each control character but the tab written as \xNN. */
void buffer_append_escaped(lode_buffer *out, lode_string text);

/* Moves all of `other` to the end of `report`. */
void report_merge(lode_report *report, lode_report *other);

/* Prints and releases the messages, keeping the counts. */
void report_print(lode_report *report, FILE *stream);

/* For main() to return: `status`, or a failure and a message if what was printed did not arrive. */
int report_exit_status(int status);
