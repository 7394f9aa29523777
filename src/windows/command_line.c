#include "windows/command_line.h"

/* Backslashes are literal unless a quote follows them. */
static void append_quoted(lode_buffer *line, const char *word)
{
    bool needs_quotes = !*word || strpbrk(word, " \t\n");
    buffer_fill(line, '"', needs_quotes);
    while (*word) {
        size_t slashes = strspn(word, "\\");
        word += slashes;
        bool is_before_quote = *word == '"' || (!*word && needs_quotes);
        buffer_fill(line, '\\', is_before_quote ? 2 * slashes + (*word == '"') : slashes);
        if (*word)
            VECTOR_PUSH(line, *word++);
    }
    buffer_fill(line, '"', needs_quotes);
}

char *windows_join_command_line(char *const *words)
{
    lode_buffer line = {0};
    for (char *const *word = words; *word; word++) {
        buffer_fill(&line, ' ', word > words);
        append_quoted(&line, *word);
    }
    VECTOR_PUSH(&line, '\0');
    return line.items;
}

/* Before a quote, each pair of backslashes gives one, and an odd one makes the quote literal. So
 * does a second quote within quotes. */
static const char *parse_argument(const char *line, lode_buffer *words)
{
    for (bool is_quoted = false; *line && (is_quoted || !strchr(" \t", *line));) {
        size_t slashes = strspn(line, "\\");
        line += slashes;
        buffer_fill(words, '\\', *line == '"' ? slashes / 2 : slashes);
        if (*line != '"') {
            if (slashes == 0)
                VECTOR_PUSH(words, *line++);
        } else if (slashes % 2 || (is_quoted && line[1] == '"')) {
            VECTOR_PUSH(words, '"');
            line += slashes % 2 ? 1 : 2;
        } else {
            is_quoted = !is_quoted;
            line++;
        }
    }
    VECTOR_PUSH(words, '\0');
    return line;
}

int windows_split_command_line(const char *line, lode_buffer *words)
{
    int count = 0;
    for (; *(line += strspn(line, " \t")); count++)
        line = parse_argument(line, words);
    return count;
}
