/* Strings, vectors, buffers, arenas and the hash map. */
#include "base/arena.h"
#include "base/buffer.h"
#include "base/hash_map.h"

#include "../support/cmocka_all.h"

static void strings_compare_by_length(void **state)
{
    (void)state;
    lode_string text = STRING("a\0b");
    assert_int_equal(text.size, 3);
    assert_false(string_equal(text, STRING("a")));
    assert_true(string_starts_with(text, STRING("a")));
    assert_true(string_ends_with(text, STRING("b")));
    assert_false(string_ends_with(STRING("b"), text));
    assert_true(string_equal((lode_string){0}, STRING("")));
    assert_true(string_equal_any_case(STRING("Mov"), STRING("mOV")));
}

static void vectors_keep_items_as_they_grow(void **state)
{
    (void)state;
    VECTOR(int) numbers = {0};
    for (int number = 0; number < 10000; number++)
        VECTOR_PUSH(&numbers, number);
    int expected = 0;
    VECTOR_EACH (number, &numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 10000);
    VECTOR_FREE(&numbers);
    assert_int_equal(numbers.count, 0);
}

static void buffers_build_text_and_binary(void **state)
{
    (void)state;
    lode_buffer buffer = {0};
    assert_true(string_equal(buffer_string(&buffer), STRING("")));
    buffer_format(&buffer, "%s%d", "x", 42);
    buffer_align(&buffer, 4);
    buffer_align(&buffer, 4);
    buffer_append_little_endian(&buffer, 0x434241, 2);
    buffer_fill(&buffer, '-', 2);
    assert_true(string_equal(buffer_string(&buffer), STRING("x42\0AB--")));
    VECTOR_FREE(&buffer);
}

static void arenas_give_zeroed_aligned_memory_of_any_size(void **state)
{
    (void)state;
    lode_arena arena = {0};
    lode_string first = arena_format(&arena, "%d", 123);
    for (size_t size = 1; size < 8 << 20; size = size * 3 + 1) {
        char *memory = arena_allocate(&arena, size);
        assert_int_equal((uintptr_t)memory % 8, 0);
        assert_true(memory[0] == 0 && memory[size - 1] == 0);
        memset(memory, 0xff, size);
    }
    assert_string_equal(first.data, "123");
    assert_string_equal(arena_string(&arena, (lode_string){"abc", 2}).data, "ab");
    arena_free(&arena);
}

static void maps_find_every_key_and_no_other(void **state)
{
    (void)state;
    lode_arena arena = {0};
    lode_map map = {0};
    assert_int_equal(map_get(&map, STRING("absent")), 0);
    for (uint32_t id = 1; id <= 20000; id++) {
        map_entry *entry = map_insert(&map, arena_format(&arena, "key%u", id));
        assert_int_equal(entry->id, 0);
        entry->id = id;
    }
    map_insert(&map, (lode_string){0})->id = 7;
    for (uint32_t id = 1; id <= 20000; id++)
        assert_int_equal(map_get(&map, arena_format(&arena, "key%u", id)), id);
    assert_int_equal(map_insert(&map, STRING("key5"))->id, 5);
    assert_int_equal(map_get(&map, STRING("")), 7);
    assert_int_equal(map_get(&map, STRING("key")), 0);
    assert_int_equal(map.count, 20001);
    map_free(&map);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strings_compare_by_length),
        cmocka_unit_test(vectors_keep_items_as_they_grow),
        cmocka_unit_test(buffers_build_text_and_binary),
        cmocka_unit_test(arenas_give_zeroed_aligned_memory_of_any_size),
        cmocka_unit_test(maps_find_every_key_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
