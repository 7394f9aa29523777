/* The index finds every pattern that matches, among random patterns over a small alphabet. */
#include "link/symbol/wildcard_index.h"

#include "../support/cmocka_all.h"
#include "base/arena.h"
#include "link/script/script.h"

enum {
    PATTERN_COUNT = 300,
    NAME_COUNT = 300,
    ROUND_COUNT = 20,
};

static lode_string generate_text(lode_arena *arena, unsigned *seed, size_t piece_kind_count)
{
    static const char *const pieces[] = {"a",  "b", "c", "]",    "ab",   "bca",  "*",   "*",
                                         "*a", "?", "[", "[ab]", "[!a]", "[]c]", "\\b", "[a-c]"};
    lode_string text = STRING("");
    for (int count = 1 + rand_r(seed) % 7; count > 0; count--)
        text =
            arena_join(arena, text, string_from(pieces[(size_t)rand_r(seed) % piece_kind_count]));
    return text;
}

static void mark_candidate(void *context, uint32_t pattern)
{
    ((bool *)context)[pattern] = true;
}

static void test_every_match_is_a_candidate(void **)
{
    size_t match_count = 0;
    size_t candidate_count = 0;
    for (unsigned round = 0; round < ROUND_COUNT; round++) {
        unsigned seed = round;
        lode_arena arena = {};
        lode_string patterns[PATTERN_COUNT];
        for (size_t number = 0; number < PATTERN_COUNT; number++)
            patterns[number] = generate_text(&arena, &seed, 16);
        wildcard_index index = wildcard_index_build(patterns, PATTERN_COUNT);
        for (size_t count = 0; count < NAME_COUNT; count++) {
            lode_string name = generate_text(&arena, &seed, 6);
            bool is_candidate[PATTERN_COUNT] = {};
            wildcard_index_visit(&index, name, mark_candidate, is_candidate);
            for (size_t number = 0; number < PATTERN_COUNT; number++) {
                bool matches = wildcard_matches(patterns[number], name);
                assert_true(is_candidate[number] || !matches);
                match_count += matches;
                candidate_count += is_candidate[number];
            }
        }
        wildcard_index_free(&index);
        arena_free(&arena);
    }
    assert_true(match_count > (size_t)ROUND_COUNT * NAME_COUNT);
    assert_true(candidate_count < (size_t)ROUND_COUNT * NAME_COUNT * PATTERN_COUNT * 2 / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_match_is_a_candidate)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
