/* Expands a table file's `list`, `for` and {a,b} into plain rows. */
#include "base/input_file.h"
#include "x86/generate/generate.h"

typedef struct {
    lode_string text; /* with its continuations, without its indentation and comment */
    size_t indentation;
    size_t number;
} table_line;

typedef VECTOR(table_line) line_list;

typedef struct {
    lode_string name;
    lode_string value;
} binding;

typedef struct {
    generator *state;
    line_list lines;
    VECTOR(binding) bindings; /* lists and loop variables, the innermost last */
} expander;

/* A line that ends in a backslash goes on in the next. */
static line_list read_lines(lode_string contents)
{
    line_list lines = {};
    lode_buffer text = {};
    table_line line = {};
    const char *start = contents.data;
    string_list pieces = split(contents, '\n');
    for (size_t index = 0; index < pieces.count; index++) {
        lode_string piece = split(pieces.items[index], '#').items[0];
        if (!text.count)
            line = (table_line){.indentation = (size_t)(piece.data - start), .number = index + 1};
        if (index + 1 < pieces.count)
            start = (const char *)rawmemchr(start, '\n') + 1;

        bool is_continued = consume_suffix(&piece, "\\");
        buffer_append_string(&text, piece);
        if (text.count && !is_continued) {
            line.text = buffer_string(&text);
            VECTOR_PUSH(&lines, line);
            text = (lode_buffer){};
        }
    }
    return lines;
}

/* Finds the first `open` and the `close` after it, and parts the text around them. */
static bool find_brackets(const generator *state, lode_string *text, char open, char close,
                          lode_string *before, lode_string *inside)
{
    const char *start = memchr(text->data, open, text->size);
    if (!start)
        return false;
    *before = string_slice(*text, 0, (size_t)(start - text->data));
    *text = string_skip(*text, before->size + 1);
    const char *end = memchr(text->data, close, text->size);
    if (!end)
        fail(state, "'%c' is not closed", open);
    *inside = string_slice(*text, 0, (size_t)(end - text->data));
    *text = string_skip(*text, inside->size + 1);
    return true;
}

static lode_string look_up(const expander *self, lode_string name)
{
    for (size_t index = self->bindings.count; index-- > 0;)
        if (string_equal(self->bindings.items[index].name, name))
            return self->bindings.items[index].value;
    fail(self->state, "<%.*s> is not defined", STRING_ARGS(name));
}

static lode_string substitute(const expander *self, lode_string text)
{
    lode_buffer result = {};
    lode_string before;
    lode_string name;
    while (find_brackets(self->state, &text, '<', '>', &before, &name)) {
        buffer_append_string(&result, before);
        buffer_append_string(&result, look_up(self, name));
    }
    buffer_append_string(&result, text);
    return buffer_string(&result);
}

/* All the {a,b} of a row advance together. */
static void expand_alternatives(generator *state, lode_string row)
{
    size_t count = 0;
    size_t choice = 0;
    do {
        lode_buffer result = {};
        lode_string rest = row;
        lode_string before;
        lode_string inside;
        while (find_brackets(state, &rest, '{', '}', &before, &inside)) {
            string_list alternatives = split(inside, ',');
            if (count && count != alternatives.count)
                fail(state, "the braces of this row hold lists of different lengths");
            count = alternatives.count;
            buffer_append_string(&result, before);
            buffer_append_string(&result, alternatives.items[choice]);
        }
        buffer_append_string(&result, rest);
        buffer_append_string(&result, state->common_words);
        add_row(state, buffer_string(&result));
    } while (++choice < count);
}

static void expand_lines(expander *self, size_t start, size_t end);

/* for NAME:NAME... in VALUE:VALUE... VALUE:VALUE... */
static void expand_loop(expander *self, const string_list *words, size_t start, size_t end)
{
    if (words->count < 4 || !is_word(words->items[2], "in"))
        fail(self->state, "a loop is written 'for NAMES in VALUES'");
    string_list names = split(words->items[1], ':');
    size_t outer_count = self->bindings.count;
    for (size_t item = 3; item < words->count; item++) {
        string_list values = split(words->items[item], ':');
        if (values.count > names.count)
            fail(self->state, "'%.*s' has too many parts", STRING_ARGS(words->items[item]));
        for (size_t index = 0; index < names.count; index++) {
            lode_string value = index < values.count ? values.items[index] : STRING("");
            VECTOR_PUSH(&self->bindings, (binding){names.items[index], value});
        }
        expand_lines(self, start, end);
        self->bindings.count = outer_count;
    }
}

static void expand_lines(expander *self, size_t start, size_t end)
{
    generator *state = self->state;
    for (size_t next = start; next < end;) {
        const table_line *line = &self->lines.items[next++];
        state->line = line->number;
        lode_string text = substitute(self, line->text);
        string_list words = split_words(text);
        if (is_word(words.items[0], "for")) {
            size_t body = next;
            while (next < end && self->lines.items[next].indentation > line->indentation)
                next++;
            expand_loop(self, &words, body, next);
        } else if (is_word(words.items[0], "list") && words.count > 2) {
            lode_string value = string_skip(text, (size_t)(words.items[2].data - text.data));
            VECTOR_PUSH(&self->bindings, (binding){words.items[1], value});
        } else if (is_word(words.items[0], "all")) {
            state->common_words = string_skip(text, words.items[0].size);
        } else if (is_word(words.items[0], "cpu") && words.count == 2) {
            state->cpu = x86_find_cpu(words.items[1]);
            if (!state->cpu)
                fail(state, "unknown cpu");
        } else {
            expand_alternatives(state, text);
        }
    }
}

void expand_file(generator *state, const char *path)
{
    state->path = path;
    state->line = 0;
    state->cpu = X86_CPU_8086;
    state->common_words = STRING("");
    lode_file file;
    int error = file_open(&file, path);
    if (error)
        fail(state, "%s", strerror(error));
    expander self = {.state = state, .lines = read_lines(file.contents)};
    expand_lines(&self, 0, self.lines.count);
}
