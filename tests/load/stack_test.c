/* The first stack, built for another address space. */
#include "fixture.h"

enum {
    TOP = 0x47480000
};

static void start_memory(load_fixture *test, elf_format format)
{
    start_fixture(test, format);
    test->origin = TOP - MEMORY_SIZE;
    test->target.word_size = (uint8_t)elf_word_size(format);
    test->target.byte_order = format.is_big_endian ? LODE_BIG_ENDIAN : LODE_LITTLE_ENDIAN;
}

static const char *text_at(const load_fixture *test, uint64_t address)
{
    assert_true(address >= test->origin && address < TOP);
    return (const char *)test->memory.bytes + (address - test->origin);
}

static elf_cursor cursor_at(const load_fixture *test, uint64_t address)
{
    return (elf_cursor){(const uint8_t *)text_at(test, address), test->format};
}

static void lays_out_the_pintos_example(void **state)
{
    (void)state;
    load_fixture test;
    start_memory(&test, all_formats[2]);
    lode_stack stack = {.style = LODE_STACK_PINTOS, .top = TOP};
    stack.command_line = "  /bin/ls   -l foo bar ";
    lode_stack_layout layout;
    assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_OK);
    assert_int_equal(layout.stack_pointer, 0x4747ffb8);
    assert_int_equal(layout.argc, 4);
    assert_int_equal(layout.argv, 0x4747ffc0);
    const uint64_t words[] = {0, 0x4747ffed, 0x4747fff5, 0x4747fff8, 0x4747fffc, 0};
    assert_memory_equal(text_at(&test, 0x4747ffb8), words, sizeof words);
    assert_memory_equal(text_at(&test, 0x4747ffe8), "\0\0\0\0\0/bin/ls\0-l\0foo\0bar", 24);
    assert_int_equal((uint8_t)*text_at(&test, 0x4747ffb7), UNTOUCHED);
}

static void is_aligned_for_every_count(void **state)
{
    (void)state;
    const char *arguments[400] = {0};
    for (size_t count = 0; count < 399; count++) {
        load_fixture test;
        start_memory(&test, all_formats[count % 3]);
        lode_stack stack = {.style = LODE_STACK_PINTOS, .top = TOP, .arguments = arguments};
        lode_stack_layout layout;
        assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_OK);
        assert_int_equal(layout.argc, count);
        assert_int_equal(layout.argv % 16, 0);
        assert_int_equal((layout.stack_pointer + test.target.word_size) % 16, 0);
        elf_cursor frame = cursor_at(&test, layout.stack_pointer);
        assert_int_equal(elf_read_word(&frame), 0);
        if (!test.format.is_64) {
            assert_int_equal(elf_read_word(&frame), count);
            assert_int_equal(elf_read_word(&frame), layout.argv);
        }
        elf_cursor argv = cursor_at(&test, layout.argv);
        for (size_t index = 0; index < count; index++)
            assert_string_equal(text_at(&test, elf_read_word(&argv)), arguments[index]);
        assert_int_equal(elf_read_word(&argv), 0);

        stack.style = LODE_STACK_LINUX;
        assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_OK);
        assert_int_equal(layout.stack_pointer % 16, 0);
        arguments[count] = &"a b c d"[count % 8];
    }
}

static void lays_out_a_linux_stack_in_every_format(void **state)
{
    (void)state;
    const lode_auxiliary auxiliary[] = {{AT_PAGESZ, 4096, NULL, 0}, {AT_EXECFN, 0, "/path", 6}};
    lode_stack stack = {
        .top = TOP,
        .arguments = (const char *[]){"name", "", NULL},
        .environment = (const char *[]){"A=1 2", NULL},
        .auxiliary = auxiliary,
        .auxiliary_count = 2,
    };
    for (size_t index = 0; index < 4; index++) {
        load_fixture test;
        start_memory(&test, all_formats[index]);
        lode_stack_layout layout;
        assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_OK);
        elf_cursor cursor = cursor_at(&test, layout.stack_pointer);
        assert_int_equal(elf_read_word(&cursor), 2);
        assert_string_equal(text_at(&test, elf_read_word(&cursor)), "name");
        assert_string_equal(text_at(&test, elf_read_word(&cursor)), "");
        assert_int_equal(elf_read_word(&cursor), 0);
        assert_string_equal(text_at(&test, elf_read_word(&cursor)), "A=1 2");
        assert_int_equal(elf_read_word(&cursor), 0);
        assert_ptr_equal(cursor.next, text_at(&test, layout.auxiliary_vector.start));
        assert_int_equal(elf_read_word(&cursor), AT_PAGESZ);
        assert_int_equal(elf_read_word(&cursor), 4096);
        assert_int_equal(elf_read_word(&cursor), AT_EXECFN);
        assert_string_equal(text_at(&test, elf_read_word(&cursor)), "/path");
        assert_int_equal(elf_read_word(&cursor), AT_NULL);
    }
}

static void arguments_that_do_not_fit_are_an_error(void **state)
{
    (void)state;
    load_fixture test;
    start_memory(&test, all_formats[2]);
    lode_stack stack = {.style = LODE_STACK_PINTOS, .top = TOP, .size = 0x47};
    stack.command_line = "/bin/ls -l foo bar";
    lode_stack_layout layout;
    assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_ARGUMENTS_DO_NOT_FIT);
    assert_untouched(&test);
    stack.size = 0x48;
    assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_OK);
    stack.top = 0x40;
    assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_ARGUMENTS_DO_NOT_FIT);
    stack.top = 0x1000;
    assert_int_equal(lode_build_stack(&test.target, &stack, &layout), LODE_MAP_FAILED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lays_out_the_pintos_example),
        cmocka_unit_test(is_aligned_for_every_count),
        cmocka_unit_test(lays_out_a_linux_stack_in_every_format),
        cmocka_unit_test(arguments_that_do_not_fit_are_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
