/* Input and output files, each test in a directory of its own. */
#include "base/input_file.h"
#include "base/output_file.h"

#include "../support/cmocka_all.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void expect_contents(const char *path, const char *expected)
{
    lode_file file;
    assert_int_equal(file_open(&file, path), 0);
    assert_true(string_equal(file.contents, string_from(expected)));
    file_close(&file);
}

static void write_text(const char *path, const char *text)
{
    assert_int_equal(output_write_file(path, string_from(text), 0666), 0);
}

static void write_to_descriptor(int descriptor, const char *text)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    write_text(path, text);
}

static void expect_replaced_only_on_commit(const char *path, const char *destination)
{
    write_text(destination, "old");
    lode_output output;
    assert_int_equal(output_open(&output, path, 0666), 0);
    assert_int_equal(output_append(&output, STRING("half")), 0);
    expect_contents(destination, "old");
    output_abandon(&output);
    expect_contents(destination, "old");
    write_text(path, "new");
    expect_contents(destination, "new");
}

static void a_file_is_replaced_only_on_commit(void **state)
{
    (void)state;
    expect_replaced_only_on_commit("out", "out");
}

static void so_is_a_file_behind_links(void **state)
{
    (void)state;
    assert_int_equal(mkdir("directory", 0777), 0);
    assert_int_equal(symlink("directory/second", "first"), 0);
    assert_int_equal(symlink("real", "directory/second"), 0);
    write_text("first", "created");
    expect_contents("directory/real", "created");
    expect_replaced_only_on_commit("first", "directory/real");
}

static void pipes_devices_and_open_files_are_written_in_place(void **state)
{
    (void)state;
    write_text("/dev/null", "gone");
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    write_to_descriptor(ends[1], "piped");
    close(ends[1]);
    lode_file file;
    assert_int_equal(file_open_descriptor(&file, ends[0]), 0);
    assert_true(string_equal(file.contents, STRING("piped")));
    file_close(&file);
    close(ends[0]);

    int descriptor = open("open", O_RDWR | O_CREAT, 0666);
    write_to_descriptor(descriptor, "same");
    char text[8] = {0};
    assert_int_equal(read(descriptor, text, sizeof text), 4);
    close(descriptor);
}

static void failures_give_their_cause(void **state)
{
    (void)state;
    lode_file file;
    assert_int_equal(file_open(&file, "absent"), ENOENT);
    assert_int_equal(file_open(&file, "."), EISDIR);
    assert_int_equal(output_write_file("absent/out", STRING("x"), 0666), ENOENT);
    assert_int_equal(output_write_file(".", STRING("x"), 0666), EISDIR);
    assert_int_equal(output_write_file("/dev/full", STRING("x"), 0666), ENOSPC);
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_int_equal(output_write_file("loop", STRING("x"), 0666), ELOOP);
}

static void a_file_is_known_by_any_name(void **state)
{
    (void)state;
    write_text("one", "");
    write_text("other", "");
    assert_int_equal(link("one", "same"), 0);
    lode_file file;
    assert_int_equal(file_open(&file, "one"), 0);
    assert_int_equal(file.contents.size, 0);
    assert_true(file_is_at(&file, "same"));
    assert_false(file_is_at(&file, "other"));
    file_close(&file);
}

static int enter_directory(void **state)
{
    *state = strdup("/tmp/lode-test-XXXXXX");
    return !mkdtemp(*state) || chdir(*state) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static int remove_directory(void **state)
{
    int status = nftw(*state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

#define IN_DIRECTORY(test) cmocka_unit_test_setup_teardown(test, enter_directory, remove_directory)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_DIRECTORY(a_file_is_replaced_only_on_commit),
        IN_DIRECTORY(so_is_a_file_behind_links),
        IN_DIRECTORY(pipes_devices_and_open_files_are_written_in_place),
        IN_DIRECTORY(failures_give_their_cause),
        IN_DIRECTORY(a_file_is_known_by_any_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
