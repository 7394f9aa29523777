/* What the commands readelf, nm, size, objdump and ldd share: binutils' way with a command line,
 * the options below, and the run over the files. */
#pragma once

#include "base/arena.h"
#include "base/options.h"
#include "format/demangle.h"
#include "inspect/inputs.h"

/* Options that inspector_next() handles, if the command's table has them. */
enum {
    INSPECTOR_JSON = 1,
    INSPECTOR_HELP,
    INSPECTOR_VERSION,
    INSPECTOR_DEMANGLE, /* its value is "[STYLE]" */
    INSPECTOR_NO_DEMANGLE,
    INSPECTOR_DEBUG_DUMP,  /* letters, as in "-wLN", or names, as in "--dwarf=decodedline" */
    INSPECTOR_NO_EFFECT,   /* selects lode's only behaviour */
    INSPECTOR_UNSUPPORTED, /* a binutils option that lode reports as unsupported */
    INSPECTOR_FIRST_OWN,
};

/* Whether to look into a separate debug file. */
typedef enum {
    DEBUG_LINKS_AS_USUAL,
    DEBUG_LINKS_FOLLOWED,
    DEBUG_LINKS_IGNORED,
} debug_link_choice;

typedef struct {
    const char *name;
    option_reader reader;
    lode_report report; /* an error here keeps the files from being read */
    lode_arena arena;
    VECTOR(const char *) paths;
    demangle_style demangling;
    debug_link_choice debug_links;
    bool shows_line_tables;
    bool is_json;
    bool shows_help;
    bool shows_version;
    record_stream out;
} inspector;

void inspector_open(inspector *tool, const char *name, char **arguments, const lode_option *table,
                    size_t table_size);

/* The next of the command's own options. */
bool inspector_next(inspector *tool, option_match *match);

/* Opens `tool->out`. False if there is nothing to read: after an error, --help or --version. With
 * no file named, it takes `default_path`, or rejects if that is NULL. */
bool inspector_start(inspector *tool, const char *default_path);
void inspector_visit(inspector *tool, const input_visitor *visitor);

/* Prints the messages, and returns the exit status. */
int inspector_close(inspector *tool);
