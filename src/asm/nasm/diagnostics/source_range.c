#include "asm/nasm/diagnostics/source_range.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/lexer.h"

constexpr int MAX_CALLS_SHOWN = 10;

/* These limits keep the cost of a message independent of the length of its line. */
constexpr size_t MAX_SHORT_LINE_LENGTH = 512;
constexpr uint32_t MAX_LONG_LINE_SEARCH_COUNT = 100;
constexpr size_t MAX_EXPANSION_LENGTH = 400;

/* ---- Finding the column ---- */

typedef struct {
    asm_token token;
    uint32_t start;
    uint32_t end;
} located_token;

typedef VECTOR(located_token) located_tokens;

static located_tokens lex_line_again(asm_state *as, const char *text)
{
    located_tokens tokens = {};
    asm_lexer lexer = {.atoms = &as->atoms, .next = text, .mode = LEX_FOR_PREPROCESSOR};
    for (;;) {
        uint32_t start = (uint32_t)(lexer.next - text);
        asm_token token = lexer_next(&lexer);
        if (token->kind == TOKEN_END)
            return tokens;
        if (token->kind != TOKEN_SPACE)
            VECTOR_PUSH(&tokens, (located_token){token, start, (uint32_t)(lexer.next - text)});
    }
}

/* By their text, since a number's atom may be a lent one. */
static bool are_equal_tokens(asm_token left, asm_token right)
{
    return string_equal(atom_text(left), atom_text(right));
}

/* How many tokens of the line the offending token covers if it starts at `index`, or 0. */
static size_t match_at(const located_tokens *line, size_t index, asm_tokens offending_token)
{
    size_t count = 0;
    for (const asm_token *token = offending_token.start; token < offending_token.end; token++) {
        if ((*token)->kind == TOKEN_SPACE || (*token)->kind == TOKEN_END)
            continue;
        if (index + count == line->count ||
            !are_equal_tokens(line->items[index + count].token, *token))
            return 0;
        count++;
    }
    return count;
}

/* In "mov eax, eax", the offending token may be the second of its kind. */
static size_t count_earlier_matches(const asm_state *as, asm_tokens offending_token,
                                    size_t max_token_count)
{
    size_t count = 0;
    for (const asm_token *token = as->current.tokens;
         token && (*token)->kind != TOKEN_END && max_token_count-- > 0; token++) {
        if (token == offending_token.start)
            return count;
        count += are_equal_tokens(*token, *offending_token.start);
    }
    return 0;
}

static void mark_range(lode_location *location, const located_token *first,
                       const located_token *last)
{
    location->column = first->start + 1;
    location->width = last->end - first->start;
}

/* A long line is searched only for its first messages. Later ones give just its number. */
static bool can_search_line(asm_state *as, const char *text)
{
    if (memchr(text, '\n', MAX_SHORT_LINE_LENGTH))
        return true;
    /* The key is the line's address. */
    lode_string key = {(const char *)&text, sizeof text};
    lode_map *counts = &as->messages.search_counts;
    if (!map_get(counts, key))
        key = arena_string(as->arena, key);
    return map_insert(counts, key)->id++ < MAX_LONG_LINE_SEARCH_COUNT;
}

/* Marks the offending token in the line. If it is not there, marks the whole statement and is
 * false. */
static bool locate_tokens(asm_state *as, const asm_location *origin, asm_tokens offending_token,
                          lode_location *location)
{
    *location = (lode_location){.file = atom_text(origin->file), .line = origin->line};
    if (!can_search_line(as, origin->text))
        return true;
    location->text = (lode_string){origin->text, strcspn(origin->text, "\n")};
    located_tokens line = lex_line_again(as, origin->text);
    if (line.count)
        mark_range(location, line.items, VECTOR_LAST(&line));

    bool is_found = false;
    size_t twins =
        tokens_are_empty(offending_token)
            ? 0
            : count_earlier_matches(as, offending_token, line.count + MAX_SHORT_LINE_LENGTH);
    for (size_t index = 0; index < line.count && !tokens_are_empty(offending_token); index++) {
        size_t count = match_at(&line, index, offending_token);
        if (count)
            mark_range(location, &line.items[index], &line.items[index + count - 1]);
        is_found |= count > 0;
        if (are_equal_tokens(line.items[index].token, *offending_token.start) && twins-- == 0 &&
            count)
            break;
    }
    VECTOR_FREE(&line);
    return is_found;
}

asm_source_range source_range_find(asm_state *as, const asm_location *innermost,
                                   asm_tokens offending_token)
{
    asm_source_range range = {.offending_token = offending_token, .innermost = innermost};
    if (!innermost) {
        range.location.file = string_from(as->options->source_path);
        return range;
    }
    for (range.origin = innermost;; range.origin = range.origin->caller) {
        range.is_exact = locate_tokens(as, range.origin, offending_token, &range.location);
        if (range.is_exact || !range.origin->macro || !range.origin->caller)
            break;
    }
    /* With no token to go by, a line in a macro that the same file defines is the better guess. */
    if (tokens_are_empty(offending_token) && innermost->file == range.origin->file) {
        range.origin = innermost;
        locate_tokens(as, innermost, offending_token, &range.location);
    }
    return range;
}

/* ---- The chain of macro calls ---- */

static void add_inner_lines(asm_state *as, lode_report *backtrace, const asm_location *origin,
                            const asm_location *outermost, size_t capacity)
{
    if (origin == outermost || capacity == 0)
        return;
    add_inner_lines(as, backtrace, origin->caller, outermost, capacity - 1);
    lode_location location;
    locate_tokens(as, origin, AT_LINE, &location);
    report_note(backtrace, &location, "in macro '%s'", origin->macro->text);
}

static void add_callers(asm_state *as, lode_report *backtrace, const asm_location *origin)
{
    size_t count = 0;
    for (; origin->caller; origin = origin->caller) {
        if (++count > MAX_CALLS_SHOWN && origin->caller->caller)
            continue;
        lode_location location;
        const asm_token *name = &origin->macro;
        locate_tokens(as, origin->caller, origin->macro ? AT_TOKEN(name) : AT_LINE, &location);
        if (origin->macro)
            report_note(backtrace, &location, "in this call of macro '%s'", origin->macro->text);
        else
            report_note(backtrace, &(lode_location){.file = location.file, .line = location.line},
                        "included here");
    }
    if (count > MAX_CALLS_SHOWN + 1)
        report_note(backtrace, nullptr, "%zu calls are not shown", count - MAX_CALLS_SHOWN - 1);
}

/* The parser's tokens have no spaces, so a few are put back. */
static bool needs_space(asm_token left, asm_token right)
{
    bool are_words = !right->code && atoms_may_join(left, right);
    return are_words || left->code == ',' || (left->kind == TOKEN_NAME && right->code == '[');
}

static void add_expansion(asm_state *as, lode_report *backtrace)
{
    lode_buffer text = {};
    for (const asm_token *token = as->current.tokens; (*token)->kind != TOKEN_END; token++) {
        if (text.count > MAX_EXPANSION_LENGTH) {
            buffer_append_string(&text, STRING(" ..."));
            break;
        }
        if (token > as->current.tokens &&
            (token == as->current.tokens + 1 || needs_space(token[-1], *token)))
            VECTOR_PUSH(&text, ' ');
        buffer_append_string(&text, atom_text(*token));
    }
    report_note(backtrace, nullptr, "the line expands to: %.*s", STRING_ARGS(buffer_string(&text)));
    VECTOR_FREE(&text);
}

void add_macro_backtrace(asm_state *as, const asm_source_range *range, lode_report *backtrace)
{
    if (range->origin) {
        add_inner_lines(as, backtrace, range->innermost, range->origin, MAX_CALLS_SHOWN);
        add_callers(as, backtrace, range->origin);
    }
    asm_tokens offending_token = range->offending_token;
    if (as->current.tokens && !range->is_exact && tokens_first_kind(offending_token) != TOKEN_END)
        add_expansion(as, backtrace);
}
