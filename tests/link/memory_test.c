/* A link from memory to a descriptor touches no file. */
#include "link/link.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

static void links_into_a_descriptor(void **state)
{
    (void)state;
    link_options options = {.is_flat_binary = true};
    VECTOR_PUSH(&options.inputs,
                (link_input){LINK_INPUT_MEMORY, "text", STRING("abc"), .is_raw = true});
    lode_report report = {0};
    int descriptor = memfd_create("output", 0);
    assert_true(link_to_descriptor(&options, descriptor, &report));

    char bytes[8];
    assert_int_equal(read(descriptor, bytes, sizeof bytes), 3);
    assert_memory_equal(bytes, "abc", 3);
    close(descriptor);
    link_options_free(&options);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(links_into_a_descriptor)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
