/* What lode's own commands share: a usage line, --help, and the exit status. */
#pragma once

#include "base/options.h"

enum {
    FRAME_HELP = 1, /* frame_next() handles it */
    FRAME_FIRST_OWN,
};

typedef struct {
    const char *usage;
    option_reader reader;
    lode_report report;
    bool shows_help;
} command_frame;

/* The arguments start with the command's name. */
void frame_open(command_frame *frame, const char *usage, char **arguments, const lode_option *table,
                size_t table_size);

/* The next operand, or the next of the command's own options. */
bool frame_next(command_frame *frame, option_match *match);

/* An error, with the usage, unless `is_given` or help is needed. */
void frame_require(command_frame *frame, bool is_given, const char *message);

/* False if there is nothing to do: after an error, or after the help, which it prints. */
bool frame_start(const command_frame *frame);

/* Prints the messages, and returns the exit status. */
int frame_close(command_frame *frame);
