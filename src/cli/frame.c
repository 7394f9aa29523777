#include "cli/frame.h"

void frame_open(command_frame *frame, const char *usage, char **arguments, const lode_option *table,
                size_t table_size)
{
    *frame = (command_frame){
        .usage = usage,
        .reader = {.table = table,
                   .table_size = table_size,
                   .arguments = arguments + 1,
                   .report = &frame->report},
    };
}

bool frame_next(command_frame *frame, option_match *match)
{
    while (options_next(&frame->reader, match)) {
        if (match->id != FRAME_HELP)
            return true;
        frame->shows_help = true;
    }
    return false;
}

void frame_require(command_frame *frame, bool is_given, const char *message)
{
    if (is_given || frame->shows_help)
        return;
    report_error(&frame->report, NULL, "%s", message);
    report_note(&frame->report, NULL, "usage: %s", frame->usage);
}

bool frame_start(const command_frame *frame)
{
    if (frame->shows_help) {
        printf("usage: %s\n\n", frame->usage);
        options_print_help(stdout, frame->reader.table, frame->reader.table_size);
    }
    return !frame->shows_help && !frame->report.error_count;
}

int frame_close(command_frame *frame)
{
    report_print(&frame->report, stderr);
    return frame->report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
