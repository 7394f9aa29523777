#include "cli/inspector.h"

#include "base/response_file.h"

#include <malloc.h>
#include <unistd.h>

enum {
    KEPT_MEMORY = 16 << 20
};

void inspector_open(inspector *tool, const char *name, char **arguments, const lode_option *table,
                    size_t table_size)
{
    *tool = (inspector){.name = name, .out.descriptor = -1};
    /* Each member of an archive needs much the same memory as the last, so keep it at hand. */
    mallopt(M_MMAP_THRESHOLD, KEPT_MEMORY);
    mallopt(M_TRIM_THRESHOLD, KEPT_MEMORY);
    char **rest = arguments + 1;
    while (*rest && **rest != '@')
        rest++;
    response_files files = {0};
    tool->reader = (option_reader){
        .table = table,
        .table_size = table_size,
        .arguments = *rest ? response_expand(arguments + 1, &files, &tool->arena, &tool->report)
                           : arguments + 1,
        .report = &tool->report,
        .follows_getopt = true,
    };
    VECTOR_FREE(&files);
}

static void apply_debug_dump(inspector *tool, lode_string dump)
{
    if (string_equal(dump, STRING("decodedline")) || string_equal(dump, STRING("L")))
        tool->shows_line_tables = true;
    else if (string_equal(dump, STRING("follow-links")) || string_equal(dump, STRING("K")))
        tool->debug_links = DEBUG_LINKS_FOLLOWED;
    else if (string_equal(dump, STRING("no-follow-links")) || string_equal(dump, STRING("N")))
        tool->debug_links = DEBUG_LINKS_IGNORED;
    else
        report_error(
            &tool->report, NULL,
            "lode's %s does not support the debug dump '%.*s'; it has only 'decodedline' (L)",
            tool->name, STRING_ARGS(dump));
}

static void apply_debug_dumps(inspector *tool, const option_match *match)
{
    for (const char *rest = match->value ? match->value : ""; *rest;) {
        lode_string dump = {rest, match->letter ? 1 : strcspn(rest, ",")};
        apply_debug_dump(tool, dump);
        rest += dump.size + (rest[dump.size] == ',');
    }
    if (!match->value)
        report_error(&tool->report, NULL,
                     "lode's %s does not support all debug dumps; it has only 'decodedline' (L)",
                     tool->name);
}

/* False if the option is the command's own. */
static bool apply_shared(inspector *tool, const option_match *match)
{
    switch (match->id) {
    case OPTION_OPERAND:
        VECTOR_PUSH(&tool->paths, match->value);
        break;
    case INSPECTOR_JSON:
        tool->is_json = true;
        break;
    case INSPECTOR_HELP:
        tool->shows_help = true;
        break;
    case INSPECTOR_VERSION:
        tool->shows_version = true;
        break;
    case INSPECTOR_DEMANGLE:
        if (!demangle_style_named(match->value, &tool->demangling))
            report_error(&tool->report, NULL,
                         "unknown demangling style '%s': it is auto, gnu-v3, rust, dlang, java, "
                         "gnat or none",
                         match->value);
        break;
    case INSPECTOR_NO_DEMANGLE:
        tool->demangling = 0;
        break;
    case INSPECTOR_DEBUG_DUMP:
        apply_debug_dumps(tool, match);
        break;
    case INSPECTOR_UNSUPPORTED:
        report_error(&tool->report, NULL, "lode's %s does not support the option %s", tool->name,
                     match->letter ? (const char[]){'-', match->letter, '\0'} : match->word);
        break;
    default:
        return match->id == INSPECTOR_NO_EFFECT;
    }
    return true;
}

bool inspector_next(inspector *tool, option_match *match)
{
    while (options_next(&tool->reader, match)) {
        if (!apply_shared(tool, match))
            return true;
    }
    return false;
}

bool inspector_start(inspector *tool, const char *default_path)
{
    if (tool->shows_help) {
        printf("usage: lode %s [OPTIONS] FILE...\n\n", tool->name);
        options_print_help(stdout, tool->reader.table, tool->reader.table_size);
        puts("  @FILE                       read more options from FILE");
        return false;
    }
    if (tool->shows_version) {
        /* libtool and others look for "GNU" before they use GNU's options. */
        printf("lode %s " LODE_VERSION " (compatible with GNU %s) 2.46\n", tool->name, tool->name);
        return false;
    }
    if (!tool->paths.count && default_path)
        VECTOR_PUSH(&tool->paths, default_path);
    if (!tool->paths.count && !tool->report.error_count)
        report_error(&tool->report, NULL, "no file is named; usage: lode %s [OPTIONS] FILE...",
                     tool->name);
    if (tool->report.error_count)
        return false;
    stream_open(&tool->out, STDOUT_FILENO, tool->is_json);
    return true;
}

void inspector_visit(inspector *tool, const input_visitor *visitor)
{
    inputs_visit(&tool->out, tool->paths.items, tool->paths.count, visitor);
}

int inspector_close(inspector *tool)
{
    stream_close(&tool->out);
    report_merge(&tool->report, &tool->out.report);
    report_print(&tool->report, stderr);
    VECTOR_FREE(&tool->paths);
    arena_free(&tool->arena);
    return tool->report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
