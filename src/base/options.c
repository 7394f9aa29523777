#include "base/options.h"

#include "base/spelling_suggestion.h"

#include <assert.h>

enum {
    HELP_COLUMN = 30
};

/* Takes the first name off a list of them. */
static lode_string next_name(const char **names)
{
    const char *end = strchrnul(*names, ' ');
    lode_string name = {*names, (size_t)(end - *names)};
    *names = *end ? end + 1 : end;
    return name;
}

static bool is_one_letter(lode_string name)
{
    return name.size == 2;
}

static bool value_is_optional(const lode_option *option)
{
    return option->value_name && option->value_name[0] == '[';
}

/* How many characters of the word the name accounts for, or 0 if the word is something else. */
static size_t match_name(const option_reader *reader, const lode_option *option, lode_string name,
                         lode_string word)
{
    if (reader->allows_one_dash && name.data[1] == '-' && word.data[1] != '-')
        name = string_skip(name, 1);
    if (!string_starts_with(word, name))
        return 0;
    if (word.size == name.size)
        return name.size;
    bool value_may_follow = is_one_letter(name) || word.data[name.size] == '=';
    return option->value_name && value_may_follow ? name.size : 0;
}

static size_t get_initial(const char *name)
{
    return (unsigned char)name[1 + (name[1] == '-')] % 32;
}

static void build_index(option_reader *reader)
{
    assert(reader->table_size <= MAX_OPTION_COUNT);
    for (size_t row = 0; row < reader->table_size; row++) {
        for (const char *names = reader->table[row].names; *names;)
            reader->rows_by_initial[get_initial(next_name(&names).data)][row / 64] |= UINT64_C(1)
                                                                                      << row % 64;
    }
    reader->is_indexed = true;
}

/* The first row from `start` on that has a name with the initial of `word`, or the table's size. */
static size_t find_candidate_row(const option_reader *reader, const char *word, size_t start)
{
    const uint64_t *rows = reader->rows_by_initial[get_initial(word)];
    for (size_t row = start; row < reader->table_size; row = (row | 63) + 1) {
        uint64_t bits = rows[row / 64] >> row % 64;
        if (bits)
            return row + (size_t)__builtin_ctzll(bits);
    }
    return reader->table_size;
}

#define EACH_CANDIDATE_ROW(row, reader, word)                                                    \
    for (size_t row = 0; ((row) = find_candidate_row(reader, word, row)) < (reader)->table_size; \
         (row)++)

/* The longest name wins: "-MF" is not "-M" with the value "F". */
static const lode_option *find_option(option_reader *reader, lode_string word, size_t *name_size)
{
    const lode_option *best = NULL;
    *name_size = 0;
    if (!reader->is_indexed)
        build_index(reader);
    EACH_CANDIDATE_ROW (row, reader, word.data) {
        const lode_option *option = &reader->table[row];
        for (const char *names = option->names; *names;) {
            size_t size = match_name(reader, option, next_name(&names), word);
            if (size > *name_size) {
                best = option;
                *name_size = size;
            }
        }
    }
    return best;
}

static void report_unknown(const option_reader *reader, const char *word)
{
    lode_suggestion suggestion = {.misspelt = {word, strcspn(word, "=")}};
    for (size_t index = 0; index < reader->table_size; index++) {
        for (const char *names = reader->table[index].names; *names;)
            suggestion_offer(&suggestion, next_name(&names));
    }
    report_error(reader->report, NULL, "unrecognized option '%s'", word);
    if (suggestion.best.size)
        report_note(reader->report, NULL, "did you mean '%.*s'?", STRING_ARGS(suggestion.best));
}

static bool read_value(option_reader *reader, const lode_option *option, const char *word,
                       const char *joined_value, option_match *match)
{
    bool is_letter = word[1] && !word[2];
    *match = (option_match){option->id & ~OPTION_NO_ABBREVIATION, joined_value, option,
                            (char)(is_letter ? word[1] : 0), is_letter ? NULL : word};
    if (joined_value || !option->value_name || value_is_optional(option))
        return true;
    if (!*reader->arguments) {
        report_error(reader->report, NULL, "option '%s' needs a value: %s %s", word, word,
                     option->value_name);
        return false;
    }
    match->value = *reader->arguments++;
    return true;
}

/* The long name in the row that `word` abbreviates, up to any "=", or else an empty string. */
static lode_string find_abbreviated_name(const option_reader *reader, const lode_option *option,
                                         const char *word)
{
    lode_string start = {word, strcspn(word, "=")};
    size_t skipped_size = reader->allows_one_dash && word[1] != '-';
    for (const char *names = option->names; *names && !(option->id & OPTION_NO_ABBREVIATION);) {
        lode_string name = next_name(&names);
        if (string_starts_with(string_skip(name, skipped_size), start))
            return name;
    }
    return STRING("");
}

/* The one option that `word` abbreviates, or NULL. */
static const lode_option *find_abbreviated(const option_reader *reader, const char *word,
                                           size_t *name_size)
{
    const lode_option *found = NULL;
    EACH_CANDIDATE_ROW (row, reader, word) {
        if (!find_abbreviated_name(reader, &reader->table[row], word).size)
            continue;
        if (found)
            return NULL;
        found = &reader->table[row];
    }
    *name_size = strcspn(word, "=");
    return found && (found->value_name || !word[*name_size]) ? found : NULL;
}

/* Returns false, without a message, unless `word` abbreviates several options. */
static bool report_ambiguous(const option_reader *reader, const char *word)
{
    lode_buffer names = {};
    size_t count = 0;
    EACH_CANDIDATE_ROW (row, reader, word) {
        lode_string name = find_abbreviated_name(reader, &reader->table[row], word);
        if (name.size)
            buffer_format(&names, "%s%.*s", count++ ? ", " : "", STRING_ARGS(name));
    }
    if (count > 1)
        report_error(reader->report, NULL, "option '%s' is ambiguous: %s", word, names.items);
    VECTOR_FREE(&names);
    return count > 1;
}

static bool read_letter(option_reader *reader, option_match *match)
{
    const char word[] = {'-', *reader->letters++, '\0'};
    const char *rest = *reader->letters ? reader->letters : NULL;
    size_t name_size;
    const lode_option *option = find_option(reader, string_from(word), &name_size);
    reader->letters = option && !option->value_name ? rest : NULL;
    if (!option) {
        report_unknown(reader, word);
        return false;
    }
    return read_value(reader, option, word, option->value_name ? rest : NULL, match);
}

/* Whether a word with one dash is a long name, or the start of one, up to any "=". GNU ld never
 * reads that as a letter with a value, except for libraries and outputs such as "-ld" and "-oo". */
static bool starts_long_name(const option_reader *reader, const char *word)
{
    lode_string start = {word, strcspn(word, "=")};
    bool may_be_abbreviated = word[1] != 'l' && word[1] != 'o';
    EACH_CANDIDATE_ROW (row, reader, word) {
        for (const char *names = reader->table[row].names; *names;) {
            lode_string name = string_skip(next_name(&names), 1);
            if (string_starts_with(name, start) && (may_be_abbreviated || name.size == start.size))
                return true;
        }
    }
    return false;
}

/* Whether each letter of a word such as "-sx" is an option without a value. */
static bool is_letter_group(option_reader *reader, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        size_t name_size;
        const lode_option *option =
            find_option(reader, string_from((char[]){'-', *letter, '\0'}), &name_size);
        if (!option || option->value_name)
            return false;
    }
    return true;
}

static bool read_option(option_reader *reader, const char *word, option_match *match)
{
    size_t name_size;
    const lode_option *option = find_option(reader, string_from(word), &name_size);
    if (option && reader->allows_one_dash && name_size == 2 && word[2] && word[2] != '=' &&
        starts_long_name(reader, word))
        option = NULL;
    if (!option && (reader->follows_getopt || reader->allows_one_dash))
        option = find_abbreviated(reader, word, &name_size);
    if (!option) {
        if (reader->allows_one_dash && report_ambiguous(reader, word))
            return false;
        if (reader->allows_one_dash && is_letter_group(reader, word))
            reader->letters = word + 1;
        else
            report_unknown(reader, word);
        return false;
    }
    const char *value = word + name_size + !is_one_letter((lode_string){word, name_size});
    return read_value(reader, option, word, word[name_size] ? value : NULL, match);
}

bool options_next(option_reader *reader, option_match *match)
{
    while (reader->letters || *reader->arguments) {
        if (reader->letters) {
            if (read_letter(reader, match))
                return true;
            continue;
        }
        const char *word = *reader->arguments++;
        if (reader->has_seen_end_marker || word[0] != '-' || !word[1]) {
            *match = (option_match){.id = OPTION_OPERAND, .value = word};
            return true;
        }
        if (strcmp(word, "--") == 0)
            reader->has_seen_end_marker = true;
        else if (reader->follows_getopt && word[1] != '-')
            reader->letters = word + 1;
        else if (read_option(reader, word, match))
            return true;
    }
    return false;
}

static void print_option(FILE *stream, const lode_option *option)
{
    int width = 0;
    lode_string name = {0};
    for (const char *names = option->names; *names;) {
        name = next_name(&names);
        width += fprintf(stream, "%s%.*s", width ? ", " : "  ", STRING_ARGS(name));
    }
    if (value_is_optional(option))
        width += fprintf(stream, "[%s%s", is_one_letter(name) ? "" : "=", option->value_name + 1);
    else if (option->value_name)
        width += fprintf(stream, " %s", option->value_name);
    if (width >= HELP_COLUMN - 1) {
        fputc('\n', stream);
        width = 0;
    }
    fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void options_print_help(FILE *stream, const lode_option *table, size_t table_size)
{
    for (size_t index = 0; index < table_size; index++) {
        if (table[index].help)
            print_option(stream, &table[index]);
    }
}
