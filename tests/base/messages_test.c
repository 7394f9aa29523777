/* Reports, suggestions and command lines. */
#include "base/options.h"
#include "base/spelling_suggestion.h"

#include "../support/cmocka_all.h"

static void expect_text(lode_buffer *buffer, const char *expected)
{
    VECTOR_PUSH(buffer, '\0');
    assert_string_equal(buffer->items, expected);
    VECTOR_FREE(buffer);
}

static void the_caret_lines_up_after_tabs_and_utf8(void **state)
{
    (void)state;
    lode_report report = {0};
    lode_location place = {STRING("a.asm"), 12, 5, 3, STRING("\té bad")};
    report_error(&report, &place, "no %s", "good");
    report_note(&report, NULL, "mend it");
    assert_int_equal(report.error_count, 1);
    expect_text(&report.text, "a.asm:12:5: error: no good\n"
                              "   12 | \té bad\n"
                              "      | \t  ^~~\n"
                              "  note: mend it\n");
}

static void control_characters_are_escaped(void **state)
{
    (void)state;
    lode_report report = {0};
    lode_report other = {0};
    report_warning(&other, FILE_LOCATION("a\nb"), "%s", "\x1b[2J");
    report_merge(&report, &other);
    assert_int_equal(report.warning_count, 1);
    expect_text(&report.text, "a\\x0ab: warning: \\x1b[2J\n");
}

static lode_string suggest(const char *expected)
{
    const char *names[] = {"section", "segment", "global", "GLOBALS"};
    lode_suggestion suggestion = {.misspelt = string_from(expected)};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        suggestion_offer(&suggestion, string_from(names[index]));
    return suggestion.best;
}

static void only_close_names_are_suggested(void **state)
{
    (void)state;
    assert_true(string_equal(suggest("secton"), STRING("section")));
    assert_true(string_equal(suggest("sgement"), STRING("segment")));
    assert_true(string_equal(suggest("GLOBAL"), STRING("global")));
    assert_int_equal(suggest("extern").size, 0);
}

/* Splits the line at spaces. Each match is written as ID=VALUE, and any messages follow. */
static void expect_options(const char *line, bool follows_getopt, const char *expected)
{
    static const lode_option table[] = {
        {1, "-o --output", "FILE", "help"},
        {2, "-M", NULL, "help"},
        {3, "-MF", "FILE", "help"},
        {4, "--color", "[WHEN]", "help"},
    };
    char *copy = strdup(line);
    char *arguments[16] = {0};
    char *rest = copy;
    for (size_t count = 0; rest; count++)
        arguments[count] = strsep(&rest, " ");
    lode_report report = {0};
    option_reader reader = {.table = table,
                            .table_size = COUNT_OF(table),
                            .arguments = arguments,
                            .report = &report,
                            .follows_getopt = follows_getopt};
    lode_buffer text = {0};
    for (option_match match; options_next(&reader, &match);)
        buffer_format(&text, "%d=%s ", match.id, match.value ? match.value : "");
    buffer_append_string(&text, buffer_string(&report.text));
    expect_text(&text, expected);
    VECTOR_FREE(&report.text);
    free(copy);
}

static void values_are_joined_or_follow(void **state)
{
    (void)state;
    expect_options("-oa -o b --output=c --output d", false, "1=a 1=b 1=c 1=d ");
    expect_options("-M -MF x", false, "2= 3=x ");
    expect_options("--color x --color=never", false, "4= 0=x 4=never ");
    expect_options("- -- -M", false, "0=- 0=-M ");
}

static void getopt_bundles_letters_and_shortens_names(void **state)
{
    (void)state;
    expect_options("-MMoa -Mo b", true, "2= 2= 1=a 2= 1=b ");
    expect_options("--out=a --o b --col", true, "1=a 1=b 4= ");
    expect_options("-MzM", true, "2= lode: error: unrecognized option '-z'\n");
}

static void faulty_options_are_reported_and_skipped(void **state)
{
    (void)state;
    expect_options("--ouput=x -M", false,
                   "2= lode: error: unrecognized option '--ouput=x'\n"
                   "  note: did you mean '--output'?\n");
    expect_options("-o", false, "lode: error: option '-o' needs a value: -o FILE\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_caret_lines_up_after_tabs_and_utf8),
        cmocka_unit_test(control_characters_are_escaped),
        cmocka_unit_test(only_close_names_are_suggested),
        cmocka_unit_test(values_are_joined_or_follow),
        cmocka_unit_test(getopt_bundles_letters_and_shortens_names),
        cmocka_unit_test(faulty_options_are_reported_and_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
