#include "asm/core/unicode_space.h"

/* Ranges of UTF-8 sequences that differ only in their last byte. */
static const struct {
    char first[4];
    uint8_t count;
    bool has_width;
} space_ranges[] = {
    {"\u00a0", 1, true},  {"\u1680", 1, true}, {"\u2000", 11, true}, {"\u200b", 1, false},
    {"\u200e", 2, false}, {"\u2028", 2, true}, {"\u202f", 1, true},  {"\u205f", 1, true},
    {"\u2060", 1, false}, {"\u3000", 1, true}, {"\ufeff", 1, false},
};

constexpr char LATIN1_NO_BREAK_SPACE = '\xa0';

typedef struct {
    size_t size; /* 0 if there is no space */
    bool has_width;
} space_match;

static bool is_ascii(char byte)
{
    return (uint8_t)byte < 0x80;
}

static space_match match_space(lode_string text, size_t offset)
{
    const char *start = text.data + offset;
    if (is_ascii(*start))
        return (space_match){};
    /* In Latin-1. Next to another non-ASCII byte, this one may be part of a multibyte character. */
    if (*start == LATIN1_NO_BREAK_SPACE && (!offset || is_ascii(start[-1]))) {
        size_t size = 1;
        while (start[size] == LATIN1_NO_BREAK_SPACE)
            size++;
        return (space_match){is_ascii(start[size]) ? size : 0, true};
    }
    for (size_t index = 0; index < COUNT_OF(space_ranges); index++) {
        const char *first = space_ranges[index].first;
        size_t last = strlen(first) - 1;
        if (!strncmp(start, first, last) &&
            (uint8_t)(start[last] - first[last]) < space_ranges[index].count)
            return (space_match){last + 1, space_ranges[index].has_width};
    }
    return (space_match){};
}

constexpr size_t BLOCK_SIZE = 256;

static bool is_ascii_block(const char *block)
{
    typedef uint64_t vector [[gnu::vector_size(16)]];
    vector all = {};
#pragma GCC unroll 16
    for (size_t offset = 0; offset < BLOCK_SIZE; offset += sizeof(vector)) {
        vector part;
        memcpy(&part, block + offset, sizeof part);
        all |= part;
    }
    return !((all[0] | all[1]) & 0x8080808080808080);
}

static bool has_space(lode_string text)
{
    for (size_t start = 0; start < text.size; start += BLOCK_SIZE) {
        size_t end = min_u64(start + BLOCK_SIZE, text.size);
        /* The last block overlaps the one before it. */
        if (end >= BLOCK_SIZE && is_ascii_block(text.data + end - BLOCK_SIZE))
            continue;
        for (size_t offset = start; offset < end; offset++) {
            if (!is_ascii(text.data[offset]) && match_space(text, offset).size)
                return true;
        }
    }
    return false;
}

/* `opener` is the quote or ';' that started the current string or comment, or 0 in code. */
typedef struct {
    char opener;
    bool is_escaped;
} scan_state;

static void advance_scan_state(scan_state *state, char byte)
{
    bool was_escaped = state->is_escaped;
    state->is_escaped = state->opener == '`' && byte == '\\' && !was_escaped;
    if (byte == '\n')
        *state = (scan_state){};
    else if (!state->opener && strchr("'\"`;", byte))
        state->opener = byte;
    else if (byte == state->opener && byte != ';' && !was_escaped)
        state->opener = 0;
}

lode_string unicode_space_normalize(lode_arena *arena, lode_string text)
{
    if (!text.size || !has_space(text))
        return text;
    char *copy = arena_allocate(arena, text.size + 1);
    size_t size = 0;
    scan_state state = {};
    for (size_t offset = 0; offset < text.size;) {
        space_match space = state.opener ? (space_match){} : match_space(text, offset);
        if (space.size) {
            copy[size] = ' ';
            size += space.has_width;
            offset += space.size;
            continue;
        }
        char byte = text.data[offset++];
        copy[size++] = byte;
        if (byte == '\\' && text.data[offset] == '\n')
            copy[size++] = text.data[offset++]; /* a string or comment continues */
        else
            advance_scan_state(&state, byte);
    }
    return (lode_string){copy, size};
}
