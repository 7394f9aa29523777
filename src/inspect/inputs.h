/* Walks the files of a command line, and the members of those that are archives, thin or not.
 *
 * In JSON the output is a list with a record for each file or member. It starts with "file" and,
 * for a member, "member"; the visitor adds the rest. */
#pragma once

#include "format/archive.h"
#include "inspect/output/stream.h"

typedef struct {
    const char *path;     /* as the command line has it */
    lode_string member;   /* as the archive names it; `.data` is NULL if this is no member */
    const char *own_path; /* of the file that a member of a thin archive is; otherwise NULL */
    const struct ar_hdr *member_header;
    const char *inner_archive; /* the ordinary archive in which a thin one has it, or NULL */
    lode_string contents;
    bool is_one_of_many_files; /* the command line names several files */
} inspect_input;

/* As binutils' titles have it. */
static inline lode_string input_name(const inspect_input *input)
{
    if (input->own_path)
        return string_from(input->own_path);
    return input->member.data ? input->member : string_from(input->path);
}

/* The path of the archive that has a member's bytes or names its file. */
static inline const char *input_archive(const inspect_input *input)
{
    return input->inner_archive ? input->inner_archive : input->path;
}

/* The visits run on any thread, several at a time, so they write to `out` alone. */
typedef struct {
    void (*visit_object)(record_stream *out, const inspect_input *input, void *context);

    /* Before the members; may be NULL. In JSON it is between records, and may add whole ones. */
    void (*visit_archive)(record_stream *out, const inspect_input *input,
                          const archive_file *archive, void *context);
    /* After the last file; may be NULL. It too may add whole records. */
    void (*finish)(record_stream *out, void *context);
    void *context;
} input_visitor;

void inputs_visit(record_stream *out, const char *const *paths, size_t path_count,
                  const input_visitor *visitor);

/* A message at "FILE" or "ARCHIVE(MEMBER)", in `out->report`. */
PRINTF_LIKE(4)
void input_report(record_stream *out, const inspect_input *input, lode_severity severity,
                  const char *format, ...);

#define INPUT_ERROR(out, input, ...) input_report(out, input, SEVERITY_ERROR, __VA_ARGS__)
