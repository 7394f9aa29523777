/* NASM's command line. */
#pragma once

#include "asm/asm.h"
#include "base/response_file.h"
#include "format/make_rule.h"

typedef struct {
    asm_options options;
    VECTOR(asm_setting) settings;
    const char *listing_path;
    const char *listing_letters;
    const char *dependency_path;
    const char *message_path;
    make_rule rule;
    bool writes_dependencies;
    bool reports_passes;
    bool prints_messages_on_output;
    int question; /* the option that requests the help or the version */
    response_files responses;
    lode_arena arena;
} as_request;

/* False if there is nothing to assemble: after an error, or a request for help. */
bool as_read_options(char **arguments, as_request *request, lode_report *report);

/* False after an error, such as an output that is a response file or the same file as another
 * output. `map_path` may be nullptr. */
bool as_check_outputs(const as_request *request, const char *map_path, lode_report *report);

void as_request_free(as_request *request);
