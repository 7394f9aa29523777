/* `lode explain stack`. */
#include "cli/explain.h"
#include "cli/frame.h"
#include "inspect/explain/stack/stack.h"

#include <ctype.h>
#include <errno.h>

#define USAGE "lode explain stack [OPTIONS] -- PROGRAM [ARGS...]"

enum {
    OPTION_ABI = FRAME_FIRST_OWN,
    OPTION_BITS,
    OPTION_TOP,
    OPTION_ENVIRONMENT,
};

static const lode_option option_table[] = {
    {OPTION_ABI, "--abi", "NAME", "linux (the default) or pintos"},
    {OPTION_BITS, "--bits", "N", "64 (the default) or 32"},
    {OPTION_TOP, "--top", "ADDRESS", "the first address above the stack"},
    {OPTION_ENVIRONMENT, "--env", "NAME=TEXT", "add a variable to Linux's environment"},
    {FRAME_HELP, "-h --help", NULL, "print this help"},
};

typedef struct {
    lode_stack stack;
    bool is_32_bit;
    VECTOR(const char *) arguments;
    VECTOR(const char *) environment;
} stack_request;

/* Whether the value is the second of the two that an option takes. */
static bool is_second(lode_report *report, const char *option, const char *value, const char *first,
                      const char *second)
{
    if (strcmp(value, first) != 0 && strcmp(value, second) != 0)
        report_error(report, NULL, "%s takes %s or %s, not '%s'", option, first, second, value);
    return strcmp(value, second) == 0;
}

static lode_word parse_address(lode_report *report, const char *text)
{
    char *end;
    errno = 0;
    lode_word address = strtoul(text, &end, 0);
    if (!isdigit((unsigned char)*text) || *end || errno || address == 0)
        report_error(report, NULL, "--top takes an address such as 0x47480000, not '%s'", text);
    return address;
}

static void read_options(command_frame *frame, stack_request *request)
{
    lode_report *report = &frame->report;
    for (option_match match; frame_next(frame, &match);) {
        if (match.id == OPTION_OPERAND) {
            VECTOR_PUSH(&request->arguments, match.value);
            frame->reader.has_seen_end_marker = true;
        } else if (match.id == OPTION_ABI) {
            bool is_pintos = is_second(report, "--abi", match.value, "linux", "pintos");
            request->stack.style = is_pintos ? LODE_STACK_PINTOS : LODE_STACK_LINUX;
        } else if (match.id == OPTION_BITS) {
            request->is_32_bit = is_second(report, "--bits", match.value, "64", "32");
        } else if (match.id == OPTION_TOP) {
            request->stack.top = parse_address(report, match.value);
        } else {
            VECTOR_PUSH(&request->environment, match.value);
        }
    }
    frame_require(frame, request->arguments.count, "no program name given");
    if (request->environment.count && request->stack.style == LODE_STACK_PINTOS)
        report_error(report, NULL, "a Pintos stack has no environment");
    if (request->is_32_bit && request->stack.top > (lode_word)UINT32_MAX + 1)
        report_error(report, NULL, "--top is beyond a 32-bit address space");
}

/* Linux's are those without address randomisation. */
static lode_word get_default_top(const stack_request *request)
{
    if (request->stack.style == LODE_STACK_PINTOS)
        return request->is_32_bit ? 0xc0000000 : 0x47480000;
    return request->is_32_bit ? 0xffffe000 : 0x7ffffffff000;
}

static void print_stack(stack_request *request, lode_report *report)
{
    lode_stack *stack = &request->stack;
    VECTOR_PUSH(&request->arguments, NULL);
    VECTOR_PUSH(&request->environment, NULL);
    stack->arguments = request->arguments.items;
    stack->environment = request->environment.items;
    stack->top = stack->top ? stack->top : get_default_top(request);
    lode_buffer text = {0};
    lode_status status = inspect_stack(&text, *stack, request->is_32_bit ? 4 : 8);
    if (status != LODE_OK)
        report_error(report, NULL, "%s", lode_status_text(status));
    else if (fwrite(text.items, text.count, 1, stdout) != 1 || fflush(stdout) != 0)
        report_error(report, NULL, "cannot write the table: %s", strerror(errno));
    VECTOR_FREE(&text);
}

int explain_stack(char **arguments)
{
    command_frame frame;
    frame_open(&frame, USAGE, arguments, option_table, COUNT_OF(option_table));
    stack_request request = {0};
    read_options(&frame, &request);
    if (frame_start(&frame))
        print_stack(&request, &frame.report);
    VECTOR_FREE(&request.arguments);
    VECTOR_FREE(&request.environment);
    return frame_close(&frame);
}
