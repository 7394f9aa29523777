/* The help and the version of lode ld, in the forms that configure scripts search. */
#include "cli/ld_options.h"

#define VERSION_LINE "GNU ld (lode " LODE_VERSION ", compatible) 2.46"

static void print_keywords(lode_arena *arena)
{
    for (size_t index = 0; index < ld_keyword_count; index++) {
        const lode_option *keyword = &ld_keywords[index];
        lode_string form = keyword->value_name
                               ? arena_format(arena, "%s=%s", keyword->names, keyword->value_name)
                               : string_from(keyword->names);
        if (keyword->id != UNSUPPORTED)
            options_print_help(stdout, &(lode_option){KEYWORD, "-z", form.data, keyword->help}, 1);
    }
}

static void print_names(const char *heading, void (*append_names)(lode_buffer *out),
                        const char *ending)
{
    lode_buffer names = {};
    append_names(&names);
    printf("%s%.*s%s\n", heading, STRING_ARGS(buffer_string(&names)), ending);
    VECTOR_FREE(&names);
}

void ld_print_help(ld_command *command, option_match match)
{
    if (match.id == HELP) {
        puts("usage: lode ld [OPTIONS] FILE...\n");
        for (size_t index = 0; index < ld_option_count; index++) {
            if ((ld_options[index].id & ~OPTION_NO_ABBREVIATION) != UNSUPPORTED)
                options_print_help(stdout, &ld_options[index], 1);
        }
        putchar('\n');
    }
    print_keywords(&command->arena);
    print_names("\nld: supported targets:", link_append_formats, " binary");
    print_names("ld: supported emulations:", link_append_emulations, "");
    command->is_done = true;
}

/* One name on each line, as GNU ld has them. */
static void print_emulations(void)
{
    lode_buffer names = {};
    link_append_emulations(&names);
    fputs("  Supported emulations:", stdout);
    VECTOR_EACH (letter, &names)
        printf(*letter == ' ' ? "\n  %c" : "%c", *letter);
    putchar('\n');
    VECTOR_FREE(&names);
}

void ld_print_version(ld_command *command, option_match match)
{
    puts(VERSION_LINE);
    if (match.id == SHOW_EMULATIONS || match.id == VERBOSE)
        print_emulations();
    command->has_shown_version = true;
    command->is_done |= match.id == VERSION;
    command->shows_script |= match.id == VERBOSE;
    command->link.lists_files |= match.id == VERBOSE;
}
