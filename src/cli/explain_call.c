/* `lode explain call`. */
#include "cli/explain.h"
#include "cli/frame.h"
#include "inspect/explain/call/call.h"

#include <unistd.h>

#define USAGE "lode explain call [OPTIONS] 'C PROTOTYPE'"

enum {
    OPTION_ABI = FRAME_FIRST_OWN,
    OPTION_ASM,
    OPTION_JSON,
};

static const lode_option option_table[] = {
    {OPTION_ABI, "--abi", "NAME", "sysv, win64, cdecl or stdcall (default: the first two)"},
    {OPTION_ASM, "--asm", NULL, "print a NASM caller and callee (default: for sysv)"},
    {OPTION_JSON, "--json", NULL, "print the facts as JSON"},
    {FRAME_HELP, "-h --help", NULL, "print this help"},
};

typedef struct {
    const abi_convention *conventions[ABI_COUNT];
    size_t count;
    lode_buffer prototype; /* all operands, joined */
    bool writes_asm;
    bool writes_json;
} call_request;

static void add_convention(call_request *request, const char *name, lode_report *report)
{
    const abi_convention *convention = abi_find_convention(name);
    if (!convention) {
        report_error(report, NULL, "--abi takes sysv, win64, cdecl or stdcall, not '%s'", name);
        return;
    }
    for (size_t index = 0; index < request->count; index++) {
        if (request->conventions[index] == convention)
            return;
    }
    request->conventions[request->count++] = convention;
}

static void read_options(command_frame *frame, call_request *request)
{
    lode_report *report = &frame->report;
    for (option_match match; frame_next(frame, &match);) {
        if (match.id == OPTION_OPERAND)
            buffer_format(&request->prototype, "%s%s", request->prototype.count ? " " : "",
                          match.value);
        else if (match.id == OPTION_ABI)
            add_convention(request, match.value, report);
        request->writes_asm |= match.id == OPTION_ASM;
        request->writes_json |= match.id == OPTION_JSON;
    }
    if (request->count == 0) {
        add_convention(request, "sysv", report);
        if (!request->writes_asm)
            add_convention(request, "win64", report);
    }
    frame_require(frame, request->prototype.count, "no prototype given");
    if (request->writes_asm && request->writes_json)
        report_error(report, NULL, "--asm and --json are two forms of output: choose one");
    if (request->writes_asm && request->count > 1)
        report_error(report, NULL, "--asm writes a program for one convention");
}

static void print_calls(const call_request *request, const abi_call *calls, lode_report *report)
{
    record_stream out;
    stream_open(&out, STDOUT_FILENO, request->writes_json);
    if (request->writes_asm)
        call_write_program(&out, calls);
    else if (request->writes_json)
        call_write_json(&out, calls, request->count);
    else
        call_write_text(&out, calls, request->count);
    stream_close(&out);
    report_merge(report, &out.report);
}

static void explain_prototype(const call_request *request, lode_report *report)
{
    lode_arena arena = {0};
    abi_call calls[ABI_COUNT];
    for (size_t index = 0; index < request->count && !report->error_count; index++)
        abi_describe_call(buffer_string(&request->prototype), request->conventions[index], &arena,
                          &calls[index], report);
    if (!report->error_count)
        print_calls(request, calls, report);
    arena_free(&arena);
}

int explain_call(char **arguments)
{
    command_frame frame;
    frame_open(&frame, USAGE, arguments, option_table, COUNT_OF(option_table));
    call_request request = {0};
    read_options(&frame, &request);
    if (frame_start(&frame))
        explain_prototype(&request, &frame.report);
    VECTOR_FREE(&request.prototype);
    return frame_close(&frame);
}
