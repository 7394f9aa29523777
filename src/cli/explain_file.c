/* `lode explain file`. */
#include "base/input_file.h"
#include "base/output_file.h"
#include "cli/explain.h"
#include "cli/frame.h"
#include "inspect/explain/file/layout.h"
#include "run/file_type.h"

#include <unistd.h>

#define USAGE "lode explain file [OPTIONS] FILE"

enum {
    OPTION_HTML = FRAME_FIRST_OWN,
    OPTION_JSON,

    SHOWN_SYMBOLS = 5,
};

static const lode_option option_table[] = {
    {OPTION_HTML, "--html", "OUT", "write a web page to this file"},
    {OPTION_JSON, "--json", NULL, "write JSON"},
    {FRAME_HELP, "-h --help", NULL, "print this help"},
};

typedef struct {
    const char *path;
    const char *page_path;
    bool is_json;
} file_request;

static void read_options(command_frame *frame, file_request *request)
{
    for (option_match match; frame_next(frame, &match);) {
        if (match.id == OPTION_OPERAND && request->path)
            report_error(&frame->report, NULL, "one file is explained at a time, so not '%s' too",
                         match.value);
        else if (match.id == OPTION_OPERAND)
            request->path = match.value;
        else if (match.id == OPTION_HTML)
            request->page_path = match.value;
        else
            request->is_json = true;
    }
    frame_require(frame, request->path, "no file is named");
    if (request->page_path && request->is_json)
        report_error(&frame->report, NULL, "choose either --html or --json");
}

static bool uses_colours(void)
{
    const char *no_color = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(no_color && *no_color) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

/* Returns whether the complete layout was written. */
static bool print_layout(const file_request *request, const inspect_input *input, int descriptor,
                         lode_report *report)
{
    record_stream out;
    file_layout layout;
    stream_open(&out, descriptor, request->is_json);
    bool is_open = layout_open(&layout, &out, input, request->page_path ? SIZE_MAX : SHOWN_SYMBOLS);
    if (is_open && request->page_path)
        layout_write_html(&out, &layout);
    else if (is_open && request->is_json)
        layout_write_json(&out, &layout);
    else if (is_open)
        layout_write_text(&out, &layout, uses_colours());
    else if (request->is_json)
        layout_write_unread_json(&out, input->path);
    if (layout.load_errors.count)
        INPUT_ERROR(&out, input, "it would not load");
    layout_close(&layout);
    stream_close(&out);
    report_merge(report, &out.report);
    return is_open && !out.write_error;
}

static void write_page(const file_request *request, const inspect_input *input, lode_report *report)
{
    lode_output output;
    int error = output_open(&output, request->page_path, 0666);
    if (!error && print_layout(request, input, output.descriptor, report))
        error = output_commit(&output);
    else if (!error)
        output_abandon(&output);
    if (error)
        report_error(report, FILE_LOCATION(request->page_path), "cannot write: %s",
                     strerror(error));
}

/* `error` is from opening the file, or 0 if it is open but not ELF. */
static void report_failure(const file_request *request, int error, lode_string contents,
                           lode_report *report)
{
    if (error)
        report_error(report, FILE_LOCATION(request->path), "cannot open: %s", strerror(error));
    else
        run_report_load_error(report, request->path, contents, &(lode_plan){0}, LODE_NOT_ELF);
    if (!request->is_json)
        return;
    record_stream out;
    stream_open(&out, STDOUT_FILENO, true);
    layout_write_unread_json(&out, request->path);
    stream_close(&out);
    report_merge(report, &out.report);
}

static void explain_path(const file_request *request, lode_report *report)
{
    lode_file file;
    int error = file_open(&file, request->path);
    inspect_input input = {.path = request->path, .contents = file.contents};
    if (error || !string_starts_with(file.contents, STRING(ELFMAG)))
        report_failure(request, error, file.contents, report);
    else if (request->page_path && file_is_at(&file, request->page_path))
        report_error(report, FILE_LOCATION(request->path),
                     "the page would replace the file that it explains");
    else if (request->page_path)
        write_page(request, &input, report);
    else
        print_layout(request, &input, STDOUT_FILENO, report);
    file_close(&file);
}

int explain_file(char **arguments)
{
    command_frame frame;
    frame_open(&frame, USAGE, arguments, option_table, COUNT_OF(option_table));
    file_request request = {0};
    read_options(&frame, &request);
    if (frame_start(&frame))
        explain_path(&request, &frame.report);
    return frame_close(&frame);
}
