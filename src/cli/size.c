/* `lode size`: GNU size's command line. */
#include "inspect/size/size.h"
#include "cli/commands.h"
#include "cli/inspector.h"

#include <ctype.h>

enum {
    OPTION_SYSTEM_V = INSPECTOR_FIRST_OWN,
    OPTION_BERKELEY,
    OPTION_GNU,
    OPTION_FORMAT,
    OPTION_OCTAL,
    OPTION_DECIMAL,
    OPTION_HEX,
    OPTION_RADIX,
    OPTION_TOTALS,
    OPTION_COMMON,

    STATUS_UNKNOWN_FORMAT = 3,
};

static const lode_option option_table[] = {
    {OPTION_BERKELEY, "-B", NULL, "a line for each file; read-only data is text (the default)"},
    {OPTION_GNU, "-G", NULL, "a line for each file; read-only data is data"},
    {OPTION_SYSTEM_V, "-A", NULL, "a line for each section"},
    {OPTION_FORMAT, "--format", "FORMAT", "those three, as berkeley, gnu and sysv"},
    {OPTION_OCTAL, "-o", NULL, "print numbers in octal"},
    {OPTION_DECIMAL, "-d", NULL, "in decimal (the default)"},
    {OPTION_HEX, "-x", NULL, "in hexadecimal"},
    {OPTION_RADIX, "--radix", "RADIX", "those three, as 8, 10 and 16"},
    {OPTION_TOTALS, "-t --totals", NULL, "add a line of totals"},
    {OPTION_COMMON, "--common", NULL, "count common symbols"},
    {INSPECTOR_JSON, "--json", NULL, "print JSON"},
    {INSPECTOR_HELP, "-h -H -? --help", NULL, "print this help"},
    {INSPECTOR_VERSION, "-v -V --version", NULL, "print the version"},
    {INSPECTOR_NO_EFFECT, "-f", NULL, NULL},
    {INSPECTOR_UNSUPPORTED, "--target", "NAME", NULL},
};

/* Only the first letter counts. */
static void set_format(inspector *tool, size_job *job, const char *name)
{
    int letter = tolower((unsigned char)name[0]);
    if (letter != 'b' && letter != 'g' && letter != 's')
        report_error(&tool->report, NULL, "unknown format '%s': it is berkeley, gnu or sysv", name);
    job->format = letter == 'b' ? SIZE_BERKELEY : letter == 'g' ? SIZE_GNU : SIZE_SYSTEM_V;
}

static void set_radix(inspector *tool, size_job *job, const char *value)
{
    job->radix = (unsigned)strtoul(value, NULL, 10);
    if (job->radix != 8 && job->radix != 10 && job->radix != 16)
        report_error(&tool->report, NULL, "unknown radix '%s': it is 8, 10 or 16", value);
}

static void apply_option(inspector *tool, size_job *job, const option_match *match)
{
    switch (match->id) {
    case OPTION_SYSTEM_V:
        job->format = SIZE_SYSTEM_V;
        break;
    case OPTION_BERKELEY:
        job->format = SIZE_BERKELEY;
        break;
    case OPTION_GNU:
        job->format = SIZE_GNU;
        break;
    case OPTION_FORMAT:
        set_format(tool, job, match->value);
        break;
    case OPTION_OCTAL:
        job->radix = 8;
        break;
    case OPTION_DECIMAL:
        job->radix = 10;
        break;
    case OPTION_HEX:
        job->radix = 16;
        break;
    case OPTION_RADIX:
        set_radix(tool, job, match->value);
        break;
    case OPTION_TOTALS:
        job->shows_totals = true;
        break;
    default:
        job->counts_common = true;
    }
}

int command_size(char **arguments)
{
    inspector tool;
    size_job job = {.radix = 10};
    inspector_open(&tool, "size", arguments, option_table, COUNT_OF(option_table));
    for (option_match match; inspector_next(&tool, &match);)
        apply_option(&tool, &job, &match);
    if (inspector_start(&tool, "a.out")) {
        input_visitor visitor = size_visitor(&job, &tool.out);
        inspector_visit(&tool, &visitor);
    }
    int status = inspector_close(&tool);
    return job.has_met_unknown_format ? STATUS_UNKNOWN_FORMAT : status;
}
