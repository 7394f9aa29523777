/* The record stream: its numbers against printf's, and the order of parallel batches. */
#include "base/input_file.h"
#include "inspect/output/stream.h"

#include "../support/cmocka_all.h"

#include <sys/mman.h>
#include <unistd.h>

static record_stream *open_stream(record_stream *out, bool is_json)
{
    stream_open(out, memfd_create("output", 0), is_json);
    return out;
}

static void expect_output(record_stream *out, lode_buffer *expected)
{
    stream_close(out);
    lode_file file;
    assert_int_equal(file_open_descriptor(&file, out->descriptor), 0);
    assert_int_equal(file.contents.size, expected->count);
    assert_memory_equal(file.contents.data, expected->items, expected->count);
    file_close(&file);
    close(out->descriptor);
    VECTOR_FREE(expected);
}

static void numbers_look_as_printf_makes_them(void **state)
{
    (void)state;
    record_stream out;
    lode_buffer expected = {0};
    open_stream(&out, false);
    for (unsigned turn = 0; turn < 65 * 17; turn++) {
        uint64_t value = turn % 65 == 64 ? 0 : 0xfedcba9876543210 >> turn % 65;
        int width = (int)(turn % 17);
#define SAMPLE                                                                                    \
    "%#lx|%#06lx|%-*lu|%*ld|%0*ld|%#5lo|%lX|%.*s|%-4c|%d%%\n", value, value, width, value, width, \
        (int64_t)value, width, (int64_t)value, value, value, width, "a short text", 'c',          \
        (int)value
        stream_print(&out, SAMPLE);
        buffer_format(&expected, SAMPLE);
        stream_hex(&out, "key", value, (size_t)width);
        stream_decimal(&out, "key", value, (size_t)width);
        buffer_format(&expected, "%0*lx%*lu", width, value, width, value);
    }
    expect_output(&out, &expected);
}

static void json_has_only_the_fields_with_keys(void **state)
{
    (void)state;
    record_stream out;
    stream_open_record(open_stream(&out, true), NULL);
    stream_print(&out, "text {big}%lx {small}%d %u {name}%-9s{{", UINT64_MAX, -2, 3U, "a\"b");
    stream_open_list(&out, "list");
    stream_hex(&out, "", 16, 8);
    stream_hex(&out, NULL, 17, 8);
    stream_close_list(&out);
    stream_close_record(&out);
    lode_buffer expected = {0};
    buffer_format(
        &expected,
        "{\"big\":18446744073709551615,\"small\":-2,\"name\":\"a\\\"b\",\"list\":[16]}\n");
    expect_output(&out, &expected);
}

/* Leaves some batches empty. */
static void print_some(record_stream *out, void *context, size_t start, size_t end)
{
    (void)context;
    for (size_t index = start; index < end; index++) {
        if (index % 100 >= 30)
            stream_print(out, "{}%zu,", index);
    }
}

static void batches_keep_their_order(void **state)
{
    (void)state;
    const size_t count = 100000;
    for (int is_json = 0; is_json < 2; is_json++) {
        record_stream out;
        stream_open_list(open_stream(&out, is_json), NULL);
        stream_parallel(&out, count, 7, print_some, NULL);
        stream_close_list(&out);

        lode_buffer expected = {0};
        buffer_format(&expected, "%s", is_json ? "[" : "");
        for (size_t index = 0; index < count; index++) {
            if (index % 100 >= 30)
                buffer_format(&expected, is_json && index == count - 1 ? "%zu]\n" : "%zu,", index);
        }
        expect_output(&out, &expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_look_as_printf_makes_them),
        cmocka_unit_test(json_has_only_the_fields_with_keys),
        cmocka_unit_test(batches_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
