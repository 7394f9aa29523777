#include "cli/as_options.h"

#include "base/options.h"

#include <ctype.h>

enum {
    OPTION_OUTPUT = 1,
    OPTION_FORMAT,
    OPTION_BITS,
    OPTION_OPTIMIZE,
    OPTION_DEBUG,
    OPTION_LISTING,
    OPTION_LISTING_LETTERS,
    OPTION_PREPROCESS,
    OPTION_NO_PREPROCESSOR,
    OPTION_NO_LINE,
    OPTION_ONLY_DEPENDENCIES,
    OPTION_GENERATED_DEPENDENCIES,
    OPTION_ALSO_DEPENDENCIES,
    OPTION_DEPENDENCY_FILE,
    OPTION_TARGET,
    OPTION_TARGET_TO_QUOTE,
    OPTION_EMPTY_RULES,
    OPTION_WATCOM,
    OPTION_MESSAGE_STYLE,
    OPTION_MESSAGE_FORMAT,
    OPTION_MESSAGE_FILE,
    OPTION_MESSAGES_ON_OUTPUT,
    OPTION_REPRODUCIBLE,
    OPTION_WORDS_FILE,
    OPTION_LIMIT,
    OPTION_TASM,
    OPTION_NO_EFFECT,
    OPTION_VERSION,
    OPTION_HELP,
    OPTION_SETTING, /* plus an asm_setting_kind */
};

static const lode_option option_table[] = {
    {OPTION_OUTPUT, "-o", "FILE", "the file to write"},
    {OPTION_FORMAT, "-f", "FORMAT", "its format: bin, unless one from the list below is given"},
    {OPTION_BITS, "--bits", "N", "start in 16-, 32- or 64-bit mode"},
    {OPTION_SETTING + ASM_SETTING_INCLUDE_PATH, "-I -i", "DIR", "look here for included files"},
    {OPTION_SETTING + ASM_SETTING_INCLUDE, "-P -p --include", "FILE", "include this file first"},
    {OPTION_SETTING + ASM_SETTING_DEFINE, "-D -d", "NAME[=TEXT]", "define a macro"},
    {OPTION_SETTING + ASM_SETTING_UNDEFINE, "-U -u", "NAME", "remove a macro"},
    {OPTION_SETTING + ASM_SETTING_LINE, "--before", "LINE", "assemble this line first"},
    {OPTION_SETTING + ASM_SETTING_PRAGMA, "--pragma", "TEXT",
     "the same as --before '%pragma TEXT'"},
    {OPTION_OPTIMIZE, "-O", "LEVEL",
     "-O0 no shortening, -O1 of immediates, -Ox of jumps too (usual)"},
    {OPTION_DEBUG, "-g", "[KIND]", "add debugging information"},
    {OPTION_DEBUG, "-F", "KIND", "the same, of one of the kinds listed below"},
    {OPTION_LISTING, "-l", "FILE", "write a listing"},
    {OPTION_LISTING_LETTERS, "-L", "LETTERS",
     "list also: b built-in macros, e expansions, f .nolist macros, F [list -] lines, m macro "
     "calls, s definitions; d in decimal; p even after errors; + all"},
    {OPTION_PREPROCESS, "-E -e", NULL, "only preprocess"},
    {OPTION_NO_PREPROCESSOR, "-a", NULL, "do not preprocess"},
    {OPTION_NO_LINE, "--no-line", NULL, "ignore %line"},
    {OPTION_ONLY_DEPENDENCIES, "-M", NULL, "only print a make rule with the files that are needed"},
    {OPTION_GENERATED_DEPENDENCIES, "-MG", NULL, "the same, where included files may be missing"},
    {OPTION_ALSO_DEPENDENCIES, "-MD", NULL,
     "assemble, and write the rule to the next word or OUTPUT.d"},
    {OPTION_DEPENDENCY_FILE, "-MF", "FILE", "write the rule here"},
    {OPTION_TARGET, "-MT", "TEXT", "the rule's target"},
    {OPTION_TARGET_TO_QUOTE, "-MQ", "FILE", "the same, quoted for make"},
    {OPTION_EMPTY_RULES, "-MP", NULL, "add an empty rule for each file"},
    {OPTION_WATCOM, "-MW", NULL, "write the rule for Watcom's make"},
    {OPTION_SETTING + ASM_SETTING_WARNING, "-w -W", "CLASS",
     "-w+CLASS on, -w-CLASS off, -w+error=CLASS an error; also -Werror"},
    {OPTION_MESSAGE_STYLE, "-X", "STYLE", "the style of source locations: gnu (default) or vc"},
    {OPTION_MESSAGE_FORMAT, "--diagnostics-format", "FORMAT",
     "text (default), or json: one object on each line"},
    {OPTION_MESSAGE_FILE, "-Z", "FILE", "write the messages here"},
    {OPTION_MESSAGES_ON_OUTPUT, "-s", NULL, "print the messages on standard output"},
    {OPTION_SETTING + ASM_SETTING_GLOBAL_PREFIX, "--prefix --gprefix", "TEXT",
     "put this before the names of global and extern symbols"},
    {OPTION_SETTING + ASM_SETTING_GLOBAL_SUFFIX, "--postfix --gpostfix --suffix", "TEXT",
     "put this after them"},
    {OPTION_SETTING + ASM_SETTING_LOCAL_PREFIX, "--lprefix", "TEXT", "put this before other names"},
    {OPTION_SETTING + ASM_SETTING_LOCAL_SUFFIX, "--lpostfix", "TEXT", "put this after them"},
    {OPTION_REPRODUCIBLE, "--reproducible", NULL,
     "leave out what NASM leaves out under this option"},
    {OPTION_LIMIT, "--limit-rep --limit-macro-levels --limit-macro-tokens --limit-mmacros", "N",
     "raise or lower a limit; N may be 'unlimited'"},
    {OPTION_LIMIT, "--limit-eval --limit-lines --limit-passes --limit-stalled-passes", "N",
     "the same"},
    {OPTION_WORDS_FILE, "-@", "FILE",
     "read options from here, one a line; @FILE has several a line"},
    {OPTION_VERSION, "-v --v --version", NULL, "print the version"},
    {OPTION_HELP, "-h", "[f]", "print this help; also --help"},
    {OPTION_HELP, "--help -y", NULL, NULL},
    {OPTION_TASM, "-t", NULL, NULL},
    {OPTION_NO_EFFECT, "--keep-all --abort-on-panic", NULL, NULL},
};

static void print_help(void)
{
    puts("usage: lode as [OPTIONS] FILE\n\nThe FILE '-' is standard input.\n");
    options_print_help(stdout, option_table, COUNT_OF(option_table));
    puts("\nOutput formats, and their kinds of debugging information:");
    asm_print_formats(stdout);
    puts("\nClasses of warnings:");
    asm_print_warning_classes(stdout);
}

/* ---- Single options ---- */

static void read_optimization(as_request *request, const char *letters, lode_report *report)
{
    static const asm_optimization lowest[] = {ASM_OPTIMIZE_NONE, ASM_OPTIMIZE_IMMEDIATES};
    for (char *next = (char *)letters; *next;) {
        if (isdigit((unsigned char)*next)) {
            unsigned long level = strtoul(next, &next, 10);
            request->options.optimization =
                level < COUNT_OF(lowest) ? lowest[level] : ASM_OPTIMIZE_ALL;
        } else if (*next == 'x') {
            request->options.optimization = ASM_OPTIMIZE_ALL;
            next++;
        } else if (*next++ == 'v') {
            request->reports_passes = true;
        } else {
            report_error(report, NULL, "'-O%s' is not a level: there are -O0, -O1 and -Ox",
                         letters);
            return;
        }
    }
}

static void read_message_style(as_request *request, const char *style, lode_report *report)
{
    request->options.has_visual_studio_places =
        !strcasecmp(style, "vc") || !strcasecmp(style, "msvc") || !strcasecmp(style, "ms");
    if (!request->options.has_visual_studio_places && strcasecmp(style, "gnu") != 0 &&
        strcasecmp(style, "gcc") != 0)
        report_error(report, NULL, "'%s' is not a style of messages: there are gnu and vc", style);
}

static void read_message_format(as_request *request, const char *format, lode_report *report)
{
    report->is_json = request->options.has_json_messages = strcmp(format, "json") == 0;
    if (!report->is_json && strcmp(format, "text") != 0)
        report_error(report, NULL, "'%s' is not a format of messages: there are text and json",
                     format);
}

static void read_bits(as_request *request, const char *bits, lode_report *report)
{
    if (strcmp(bits, "16") == 0 || strcmp(bits, "32") == 0 || strcmp(bits, "64") == 0)
        request->options.bits = (uint8_t)strtoul(bits, nullptr, 10);
    else
        report_error(report, NULL, "'--bits' takes 16, 32 or 64, not '%s'", bits);
}

static void read_listing_letters(as_request *request, const char *letters, lode_report *report)
{
    char unsupported = letters[strspn(letters, "bdefFmpsw+")];
    if (unsupported)
        report_error(report, NULL, "lode's listings do not have '-L%c'", unsupported);
    request->listing_letters =
        arena_format(&request->arena, "%s%s", request->listing_letters, letters).data;
}

static void set_once(const char **path, const char *value, const char *what, lode_report *report)
{
    if (*path)
        report_error(report, NULL, "there can be one %s, but '%s' and '%s' are given", what, *path,
                     value);
    *path = value;
}

static void add_limit(as_request *request, option_match match)
{
    const char *name = match.word + strlen("--limit-");
    lode_string text =
        arena_format(&request->arena, "%.*s %s", (int)strcspn(name, "="), name, match.value);
    VECTOR_PUSH(&request->settings, (asm_setting){ASM_SETTING_LIMIT, text.data});
}

static void apply_dependency_option(as_request *request, option_reader *reader, option_match match)
{
    const char *next = *reader->arguments;
    switch (match.id) {
    case OPTION_GENERATED_DEPENDENCIES:
    case OPTION_ONLY_DEPENDENCIES:
        request->options.job = ASM_FIND_DEPENDENCIES;
        request->options.tolerates_missing_includes = true;
        request->writes_dependencies = true;
        break;
    case OPTION_ALSO_DEPENDENCIES:
        request->writes_dependencies = true;
        if (next && (*next != '-' || !next[1]))
            request->dependency_path = *reader->arguments++;
        break;
    case OPTION_DEPENDENCY_FILE:
        request->dependency_path = match.value;
        break;
    case OPTION_TARGET:
    case OPTION_TARGET_TO_QUOTE:
        request->rule.target = match.value;
        request->rule.target_is_quoted = match.id == OPTION_TARGET;
        break;
    case OPTION_EMPTY_RULES:
        request->rule.adds_empty_rules = true;
        break;
    case OPTION_WATCOM:
        request->rule.is_for_watcom = true;
        break;
    default:
        break;
    }
}

static void read_arguments(as_request *request, char *const *arguments, lode_report *report);

/* The pieces between the separators, without the spaces around them, up to a NULL. */
static char **split_arguments(as_request *request, lode_string text, const char *separators)
{
    char *rest = (char *)arena_string(&request->arena, text).data;
    char **arguments = ARENA_ARRAY(&request->arena, char *, text.size + 1);
    for (char **word = arguments; (*word = strtok_r(rest, separators, &rest)); word++) {
        *word += strspn(*word, " \t");
        for (char *end = strchr(*word, '\0'); end > *word && isspace((unsigned char)end[-1]);)
            *--end = '\0';
    }
    return arguments;
}

static void read_response_file(as_request *request, const char *path, lode_report *report)
{
    lode_string text = response_read(path, &request->responses, &request->arena, report);
    if (memmem(text.data, text.size, "-@", 2))
        report_error(report, FILE_LOCATION(path), "a file of options cannot name another with -@");
    else
        read_arguments(request, split_arguments(request, text, "\r\n"), report);
}

static void apply_option(as_request *request, option_reader *reader, option_match match)
{
    asm_options *options = &request->options;
    lode_report *report = reader->report;
    /* In a response file, a line such as "-f elf64" is one argument. */
    const char *value =
        match.value && match.id ? match.value + strspn(match.value, " \t") : match.value;
    switch (match.id) {
    case OPTION_OPERAND:
        if (*value)
            set_once(&options->source_path, value, "source file", report);
        break;
    case OPTION_OUTPUT:
        set_once(&options->output_path, value, "output file", report);
        break;
    case OPTION_FORMAT:
        options->format = value;
        break;
    case OPTION_BITS:
        read_bits(request, value, report);
        break;
    case OPTION_MESSAGE_FORMAT:
        read_message_format(request, value, report);
        break;
    case OPTION_OPTIMIZE:
        read_optimization(request, value, report);
        break;
    case OPTION_DEBUG:
        if (value || !options->debug_format)
            options->debug_format = value ? value : "";
        break;
    case OPTION_LISTING:
        set_once(&request->listing_path, value, "listing", report);
        break;
    case OPTION_LISTING_LETTERS:
        read_listing_letters(request, value, report);
        break;
    case OPTION_PREPROCESS:
        options->job = ASM_PREPROCESS;
        break;
    case OPTION_NO_PREPROCESSOR:
        options->skips_preprocessor = true;
        break;
    case OPTION_NO_LINE:
        options->ignores_line_directives = true;
        break;
    case OPTION_MESSAGE_STYLE:
        read_message_style(request, value, report);
        break;
    case OPTION_MESSAGE_FILE:
        request->message_path = value;
        break;
    case OPTION_MESSAGES_ON_OUTPUT:
        request->prints_messages_on_output = true;
        break;
    case OPTION_REPRODUCIBLE:
        options->is_reproducible = true;
        break;
    case OPTION_WORDS_FILE:
        read_response_file(request, value, report);
        break;
    case OPTION_LIMIT:
        add_limit(request, match);
        break;
    case OPTION_TASM:
        report_error(report, NULL, "lode does not have the TASM mode of '-t'");
        break;
    case OPTION_NO_EFFECT:
        break;
    case OPTION_VERSION:
    case OPTION_HELP:
        request->question = match.id;
        break;
    default:
        if (match.id < OPTION_SETTING)
            apply_dependency_option(request, reader, match);
        else
            VECTOR_PUSH(&request->settings,
                        (asm_setting){(unsigned)match.id - OPTION_SETTING, value});
    }
}

/* ---- The whole command line ---- */

static void read_arguments(as_request *request, char *const *arguments, lode_report *report)
{
    option_reader reader = {.table = option_table,
                            .table_size = COUNT_OF(option_table),
                            .arguments = arguments,
                            .report = report};
    for (option_match match; options_next(&reader, &match);)
        apply_option(request, &reader, match);
}

/* Spaces separate the arguments in NASMENV, unless it starts with another character than '-'. */
static void read_environment(as_request *request, lode_report *report)
{
    const char *text = getenv("NASMENV");
    if (!text || !*text)
        return;
    char separator[] = {(char)(*text == '-' ? ' ' : *text), '\0'};
    read_arguments(request, split_arguments(request, string_from(text), separator), report);
}

static const char *replace_extension(as_request *request, const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    size_t size = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return arena_format(&request->arena, "%.*s%s", (int)size, path, extension).data;
}

static void choose_dependency_path(as_request *request)
{
    const asm_options *options = &request->options;
    if (request->writes_dependencies && !request->dependency_path &&
        options->job != ASM_FIND_DEPENDENCIES)
        request->dependency_path =
            options->output_path ? arena_format(&request->arena, "%s.d", options->output_path).data
                                 : replace_extension(request, options->source_path, ".d");
}

static void choose_paths(as_request *request, lode_report *report)
{
    asm_options *options = &request->options;
    options->reads_standard_input = strcmp(options->source_path, "-") == 0;
    if (options->reads_standard_input) {
        options->source_path = "<stdin>";
        if (!options->output_path && options->job == ASM_ASSEMBLE)
            report_error(report, NULL, "a source on standard input needs '-o FILE'");
    }
    const char *source = options->source_path;
    choose_dependency_path(request);
    const char *extension = asm_format_extension(options->format);
    const char *usual = replace_extension(request, source, extension ? extension : "");
    if (!options->output_path && options->job == ASM_ASSEMBLE && !report->error_count &&
        strcmp(usual, source) == 0) {
        usual = "nasm.out";
        report_warning(report, FILE_LOCATION(source),
                       "the output would have this name too, so it is 'nasm.out'");
    }
    if (!request->rule.target)
        request->rule.target = options->output_path ? options->output_path : usual;
    if (!options->output_path && options->job == ASM_ASSEMBLE)
        options->output_path = usual;
    options->other_output_paths[0] = request->listing_path;
    options->other_output_paths[1] = request->writes_dependencies ? request->dependency_path : NULL;
    options->other_output_paths[2] = request->message_path;
}

bool as_check_outputs(const as_request *request, const char *map_path, lode_report *report)
{
    bool has_output = request->options.job != ASM_FIND_DEPENDENCIES;
    const char *const *others = request->options.other_output_paths;
    const char *paths[] = {has_output ? request->options.output_path : NULL, others[0], others[1],
                           others[2], map_path};
    response_check_outputs(&request->responses, paths, COUNT_OF(paths), report);
    return !report->error_count;
}

bool as_read_options(char **arguments, as_request *request, lode_report *report)
{
    asm_options *options = &request->options;
    options->format = "bin";
    request->listing_letters = "";
    read_environment(request, report);
    read_arguments(request,
                   response_expand(arguments + 1, &request->responses, &request->arena, report),
                   report);
    if (request->question == OPTION_HELP)
        print_help();
    else if (request->question == OPTION_VERSION)
        puts("NASM version 2.16.03 (lode " LODE_VERSION ", compatible)");
    else if (!options->source_path && !report->error_count)
        report_error(report, NULL, "no source file is given; 'lode as -h' lists the options");
    if (request->question || report->error_count)
        return false;

    choose_paths(request, report);
    as_check_outputs(request, nullptr, report);
    options->tracks_dependencies = request->writes_dependencies;
    options->settings = request->settings.items;
    options->setting_count = request->settings.count;
    options->listing = request->listing_path ? request->listing_letters : NULL;
    return !report->error_count;
}

void as_request_free(as_request *request)
{
    VECTOR_FREE(&request->settings);
    VECTOR_FREE(&request->responses);
    arena_free(&request->arena);
}
