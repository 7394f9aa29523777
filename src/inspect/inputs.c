#include "inspect/inputs.h"

#include "base/input_file.h"

enum {
    FILES_PER_BATCH = 8,
    BYTES_PER_BATCH = 256 << 10,
    BYTES_PER_THIN_MEMBER = 32 << 10, /* a guess, since they are not open yet */
};

typedef struct {
    const char *const *paths;
    size_t path_count;
    const input_visitor *visitor;
} file_walk;

typedef struct {
    const inspect_input *input;
    const input_visitor *visitor;
    archive_file archive;
    VECTOR(archive_member) members;
} member_walk;

void input_report(record_stream *out, const inspect_input *input, lode_severity severity,
                  const char *format, ...)
{
    lode_buffer name = {0};
    buffer_append_string(&name, string_from(input->path));
    if (input->member.data)
        buffer_format(&name, "(%.*s)", STRING_ARGS(input->member));
    lode_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    report_add(&out->report, severity, &(lode_location){.file = buffer_string(&name)},
               buffer_string(&message));
    VECTOR_FREE(&name);
    VECTOR_FREE(&message);
}

static void visit_object(record_stream *out, const inspect_input *input,
                         const input_visitor *visitor)
{
    stream_open_record(out, NULL);
    stream_json_text(out, "file", input->path);
    if (input->member.data)
        stream_json_string(out, "member", input->member);
    visitor->visit_object(out, input, visitor->context);
    stream_close_record(out);
}

static void visit_inner_member(record_stream *out, inspect_input *input, uint64_t offset,
                               const input_visitor *visitor)
{
    archive_file archive;
    archive_member member;
    archive_status status = archive_open(&archive, input->contents);
    if (status == ARCHIVE_OK)
        status = archive_get_member(&archive, offset, &member);
    if (status != ARCHIVE_OK) {
        INPUT_ERROR(out, input, "%s, at offset %#lx", archive_status_text(status), offset);
        return;
    }
    input->inner_archive = input->own_path;
    input->own_path = NULL;
    input->member = member.name;
    input->contents = member.contents;
    visit_object(out, input, visitor);
}

static void visit_thin_member(record_stream *out, inspect_input *input, uint64_t inner_offset,
                              const input_visitor *visitor)
{
    lode_string directory = get_thin_member_directory(input->path, input->member);
    lode_buffer path = {0};
    buffer_format(&path, "%.*s%.*s", STRING_ARGS(directory), STRING_ARGS(input->member));
    lode_file file;
    int error = file_open(&file, path.items);
    if (error) {
        INPUT_ERROR(out, input, "cannot open '%s': %s", path.items, strerror(error));
    } else {
        input->own_path = path.items;
        input->contents = file.contents;
        if (inner_offset)
            visit_inner_member(out, input, inner_offset, visitor);
        else
            visit_object(out, input, visitor);
    }
    file_close(&file);
    VECTOR_FREE(&path);
}

static void visit_members(record_stream *out, void *context, size_t start, size_t end)
{
    const member_walk *walk = context;
    for (size_t index = start; index < end; index++) {
        inspect_input input = *walk->input;
        input.member = walk->members.items[index].name;
        input.member_header = walk->members.items[index].header;
        input.contents = walk->members.items[index].contents;
        if (walk->archive.is_thin)
            visit_thin_member(out, &input, walk->members.items[index].inner_offset, walk->visitor);
        else
            visit_object(out, &input, walk->visitor);
    }
}

static size_t count_members_per_batch(const member_walk *walk)
{
    if (walk->archive.is_thin)
        return BYTES_PER_BATCH / BYTES_PER_THIN_MEMBER;
    return 1 + BYTES_PER_BATCH * walk->members.count / walk->archive.bytes.size;
}

static void visit_archive(record_stream *out, const inspect_input *input,
                          const input_visitor *visitor)
{
    member_walk walk = {.input = input, .visitor = visitor};
    archive_status status = archive_open(&walk.archive, input->contents);
    if (status == ARCHIVE_OK && visitor->visit_archive)
        visitor->visit_archive(out, input, &walk.archive, visitor->context);

    uint64_t offset = walk.archive.first_member;
    while (status == ARCHIVE_OK && offset < input->contents.size) {
        archive_member member;
        status = archive_get_member(&walk.archive, offset, &member);
        if (status == ARCHIVE_OK) {
            VECTOR_PUSH(&walk.members, member);
            offset = member.next;
        }
    }
    stream_parallel(out, walk.members.count, count_members_per_batch(&walk), visit_members, &walk);
    if (status != ARCHIVE_OK)
        INPUT_ERROR(out, input, "%s, at offset %#lx", archive_status_text(status), offset);
    VECTOR_FREE(&walk.members);
}

static void visit_files(record_stream *out, void *context, size_t start, size_t end)
{
    const file_walk *walk = context;
    for (size_t index = start; index < end; index++) {
        lode_file file;
        int error = file_open(&file, walk->paths[index]);
        inspect_input input = {.path = walk->paths[index],
                               .contents = file.contents,
                               .is_one_of_many_files = walk->path_count > 1};
        if (error)
            INPUT_ERROR(out, &input, "cannot open: %s", strerror(error));
        else if (archive_has_magic(file.contents))
            visit_archive(out, &input, walk->visitor);
        else
            visit_object(out, &input, walk->visitor);
        file_close(&file);
    }
}

void inputs_visit(record_stream *out, const char *const *paths, size_t path_count,
                  const input_visitor *visitor)
{
    file_walk walk = {paths, path_count, visitor};
    stream_open_list(out, NULL);
    stream_parallel(out, path_count, FILES_PER_BATCH, visit_files, &walk);
    if (visitor->finish)
        visitor->finish(out, visitor->context);
    stream_close_list(out);
}
