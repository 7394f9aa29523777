/* GNU syntax from strings, alternating with direct additions to the object, as a compiler would. */
#include "asm/gas/gas.h"

#include <setjmp.h>

#include <cmocka.h>

static void test_text_and_direct_bytes_share_a_section(void **)
{
    lode_report report = {};
    lode_buffer out = {};
    gas_options options = {};
    gas_state *gas = gas_create(&options, &report);
    gas_assemble_text(gas, "first", STRING("jmp 1f"));
    buffer_append_string(&object_get_section(gas_get_object(gas), 1)->contents, STRING("\xcc\xcc"));
    object_add_symbol(gas_get_object(gas), (object_symbol){STRING("own"), .section = 1});
    gas_assemble_text(gas, "second", STRING("1: named: ret"));
    assert_true(gas_finish(gas, &out));
    assert_non_null(memmem(out.items, out.count, "\xeb\x02\xcc\xcc\xc3", 5));
    assert_non_null(memmem(out.items, out.count, "own\0named", 9));
    gas_destroy(gas);
    VECTOR_FREE(&out);
}

static void test_the_first_distinctive_line_gives_the_syntax(void **)
{
    assert_true(gas_is_gnu_syntax(STRING("\nstart:\n  nop\n  .text")));
    assert_true(gas_is_gnu_syntax(STRING("/* comment */")));
    assert_true(gas_is_gnu_syntax(STRING("#include <a.h>")));
    assert_true(gas_is_gnu_syntax(STRING("push %rbp")));
    assert_false(gas_is_gnu_syntax(STRING("; comment\n.text")));
    assert_false(gas_is_gnu_syntax(STRING("# 1 \"a.s\"\nSECTION .text")));
    assert_false(gas_is_gnu_syntax(STRING(".byte db 1")));
    assert_false(gas_is_gnu_syntax(STRING("nop")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text_and_direct_bytes_share_a_section),
        cmocka_unit_test(test_the_first_distinctive_line_gives_the_syntax),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
