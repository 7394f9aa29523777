#include "base/spelling_suggestion.h"

#include "base/bits.h"

#include <ctype.h>

/* A change of letter case is the likeliest slip, so it costs less than any other edit. */
enum {
    CASE_COST = 1,
    EDIT_COST = 8,
    TOO_FAR = 1000,
};

/* The cost of turning one name into the other within so many insertions, deletions, replacements
 * and swaps. With at most two edits, trying each is quicker than filling a table. */
static size_t compute_edit_distance(lode_string left, lode_string right, size_t edits)
{
    if (left.size > right.size + edits || right.size > left.size + edits)
        return TOO_FAR;
    size_t cost = 0;
    while (left.size && right.size &&
           tolower((unsigned char)*left.data) == tolower((unsigned char)*right.data)) {
        if (*left.data != *right.data)
            cost = CASE_COST;
        left = string_skip(left, 1);
        right = string_skip(right, 1);
    }
    if (!left.size || !right.size)
        return cost + EDIT_COST * (left.size + right.size);
    if (edits == 0)
        return TOO_FAR;

    size_t rest = compute_edit_distance(string_skip(left, 1), string_skip(right, 1), edits - 1);
    rest = (size_t)min_u64(rest, compute_edit_distance(string_skip(left, 1), right, edits - 1));
    rest = (size_t)min_u64(rest, compute_edit_distance(left, string_skip(right, 1), edits - 1));
    if (left.size > 1 && right.size > 1 && left.data[0] == right.data[1] &&
        left.data[1] == right.data[0])
        rest = (size_t)min_u64(
            rest, compute_edit_distance(string_skip(left, 2), string_skip(right, 2), edits - 1));
    return cost + EDIT_COST + rest;
}

void suggestion_offer(lode_suggestion *suggestion, lode_string candidate)
{
    size_t edits = (size_t)min_u64(suggestion->misspelt.size / 3, 2);
    size_t cost = compute_edit_distance(suggestion->misspelt, candidate, edits);
    if (cost == 0 || cost >= TOO_FAR)
        return;
    /* Ties go the same way in whatever order the names come. */
    int order = compare_numbers(cost, suggestion->best_distance);
    if (order == 0)
        order = compare_numbers(candidate.size, suggestion->best.size);
    if (order == 0)
        order = memcmp(candidate.data, suggestion->best.data, candidate.size);
    if (!suggestion->best.size || order < 0) {
        suggestion->best = candidate;
        suggestion->best_distance = cost;
    }
}
