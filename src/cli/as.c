/* `lode as`, and lode called as `nasm`: runs the assembler and writes its files. */
#include "base/output_file.h"
#include "cli/as_options.h"
#include "cli/commands.h"
#include "format/make_rule.h"

#include <errno.h>
#include <unistd.h>

/* As in NASM, a write-protected output is an error, although the file could be replaced. */
static int write_file(const char *path, lode_string bytes)
{
    if (access(path, W_OK) != 0 && errno == EACCES)
        return EACCES;
    return output_write_file(path, bytes, 0666);
}

/* No path, or "-", means standard output. */
static void write_to(const char *path, lode_string bytes, lode_report *report)
{
    int error;
    if (path && strcmp(path, "-") != 0)
        error = write_file(path, bytes);
    else
        error = output_append(&(lode_output){.descriptor = STDOUT_FILENO}, bytes);
    if (error)
        report_error(report, FILE_LOCATION(path ? path : "standard output"), "cannot write: %s",
                     strerror(error));
}

static void write_dependencies(const as_request *request, const asm_result *result,
                               lode_report *report)
{
    make_rule rule = request->rule;
    rule.needs = result->dependencies.items;
    rule.need_count = result->dependencies.count;
    lode_buffer text = {0};
    if (make_rule_append(&text, &rule, report))
        write_to(request->dependency_path, buffer_string(&text), report);
    VECTOR_FREE(&text);
}

static bool is_map_a_file(const asm_result *result)
{
    const char *path = result->map_path;
    return path && strcasecmp(path, "stdout") != 0 && strcasecmp(path, "stderr") != 0;
}

static void write_map(const asm_result *result, lode_report *report)
{
    const char *path = result->map_path;
    if (strcasecmp(path, "stderr") == 0)
        fwrite(result->map.items, 1, result->map.count, stderr);
    else
        write_to(is_map_a_file(result) ? path : nullptr, buffer_string(&result->map), report);
}

/* The object comes last, so that a build which finds it can rely on the others. */
static void write_results(const as_request *request, const asm_result *result, lode_report *report)
{
    if (is_map_a_file(result) && !as_check_outputs(request, result->map_path, report))
        return;
    if (request->listing_path && request->options.job == ASM_ASSEMBLE)
        write_to(request->listing_path, buffer_string(&result->listing), report);
    if (result->map_path)
        write_map(result, report);
    if (request->writes_dependencies)
        write_dependencies(request, result, report);
    if (request->options.job != ASM_FIND_DEPENDENCIES && !report->error_count)
        write_to(request->options.output_path, buffer_string(&result->output), report);
    if (request->reports_passes)
        report_note(report, FILE_LOCATION(request->options.source_path), "assembled in %zu passes",
                    result->pass_count);
}

static void print_messages(const as_request *request, const asm_result *result, lode_report *report)
{
    if (request->message_path && result->may_write_files) {
        lode_report failure = {.is_json = report->is_json};
        write_to(request->message_path, buffer_string(&report->text), &failure);
        if (!failure.error_count)
            report->text.count = 0;
        report_merge(report, &failure);
    }
    report_print(report, request->prints_messages_on_output ? stdout : stderr);
}

int command_as(char **arguments)
{
    lode_report report = {0};
    as_request request = {0};
    asm_result result = {0};
    if (as_read_options(arguments, &request, &report)) {
        if (asm_assemble(&request.options, &result, &report))
            write_results(&request, &result, &report);
        else if (result.listing.count && result.may_write_files &&
                 strpbrk(request.listing_letters, "p+"))
            write_to(request.listing_path, buffer_string(&result.listing), &report);
    }
    print_messages(&request, &result, &report);
    asm_result_free(&result);
    as_request_free(&request);
    return report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
