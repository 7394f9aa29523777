#include "base/response_file.h"

#include "base/output_file.h"
#include "base/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

enum {
    MAX_NESTING_DEPTH = 64
};

typedef struct {
    VECTOR(char *) arguments;
    response_files *files;
    lode_arena *arena;
    lode_report *report;
    bool is_too_deep;
} response_reader;

static void add_argument(response_reader *reader, char *word, unsigned depth);

/* Unquotes the argument at `*next` in place, and advances past it. Returns false if a quote is
 * unterminated. */
static bool split_argument(char **next)
{
    char *in = *next;
    char *out = in;
    char quote = 0;
    for (; *in && (quote || !isspace((unsigned char)*in)); in++) {
        if (*in == '\\' && in[1])
            *out++ = *++in;
        else if (*in == quote)
            quote = 0;
        else if (!quote && (*in == '"' || *in == '\''))
            quote = *in;
        else
            *out++ = *in;
    }
    *next = *in ? in + 1 : in;
    *out = '\0';
    return !quote;
}

lode_string response_read(const char *path, response_files *files, lode_arena *arena,
                          lode_report *report)
{
    lode_file file;
    int error = file_open(&file, path);
    if (error) {
        report_error(report, FILE_LOCATION(path), "cannot read the response file: %s",
                     strerror(error));
        return arena_string(arena, STRING(""));
    }
    VECTOR_PUSH(files, (lode_file){.device = file.device, .inode = file.inode});
    decoded_text decoded = text_file_decode(file.contents);
    if (decoded.error || memchr(decoded.text.data, '\0', decoded.text.size)) {
        report_error(report, FILE_LOCATION(path), "the response file is %s",
                     decoded.error ? decoded.error : "not text: it contains a zero byte");
        decoded.text.size = 0;
    }
    lode_string text = arena_string(arena, decoded.text);
    file_close(&file);
    return text;
}

static void check_output(const response_files *files, const char *path, lode_report *report)
{
    VECTOR_EACH (file, files) {
        if (path && file_is_at(file, path)) {
            report_error(report, FILE_LOCATION(path), "an output would replace this response file");
            return;
        }
    }
}

void response_check_outputs(const response_files *files, const char *const *paths, size_t count,
                            lode_report *report)
{
    for (size_t index = 0; index < count; index++) {
        check_output(files, paths[index], report);
        for (size_t other = 0; paths[index] && other < index; other++) {
            if (paths[other] && output_paths_collide(paths[other], paths[index]))
                report_error(report, FILE_LOCATION(paths[index]),
                             "two outputs would go to this file");
        }
    }
}

static void add_file(response_reader *reader, const char *path, unsigned depth)
{
    char *next = (char *)response_read(path, reader->files, reader->arena, reader->report).data;
    while (*(next += strspn(next, " \t\n\v\f\r")) && !reader->is_too_deep) {
        char *word = next;
        if (split_argument(&next))
            add_argument(reader, word, depth);
        else
            report_error(reader->report, FILE_LOCATION(path), "a quote is never closed");
    }
}

static void add_argument(response_reader *reader, char *word, unsigned depth)
{
    /* As in GNU tools, a word that names no file stays as it is: "-rpath @loader_path". */
    if (word[0] != '@' || (access(word + 1, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR))) {
        VECTOR_PUSH(&reader->arguments, word);
        return;
    }
    const char *path = word + 1;
    if (depth == MAX_NESTING_DEPTH) {
        reader->is_too_deep = true;
        report_error(reader->report, FILE_LOCATION(path), "response files nest more than %d deep",
                     MAX_NESTING_DEPTH);
        return;
    }
    add_file(reader, path, depth + 1);
}

char **response_expand(char *const *arguments, response_files *files, lode_arena *arena,
                       lode_report *report)
{
    response_reader reader = {.files = files, .arena = arena, .report = report};
    for (; *arguments; arguments++)
        add_argument(&reader, *arguments, 0);
    VECTOR_PUSH(&reader.arguments, NULL);
    char **expanded =
        arena_copy(arena, reader.arguments.items, reader.arguments.count * sizeof(char *));
    VECTOR_FREE(&reader.arguments);
    return expanded;
}
