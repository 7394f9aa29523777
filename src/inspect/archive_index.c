#include "inspect/archive_index.h"

static archive_status next_entry(const archive_file *archive, size_t position, lode_string *names,
                                 index_entry *entry)
{
    uint64_t offset = 0;
    entry->symbol = (lode_string){};
    if (archive->bsd_index.word_size) {
        offset = archive_read_bsd_entry(&archive->bsd_index, position, &entry->symbol);
    } else if (names->size) {
        entry->symbol = string_from(names->data);
        *names = string_skip(*names, entry->symbol.size + 1);
        offset = archive_index_offset(&archive->index, position);
    }
    if (!entry->symbol.data)
        return ARCHIVE_MALFORMED_INDEX;
    entry->is_new_member = position == 0 || offset != entry->offset;
    entry->offset = offset;
    archive_member member = {.name = entry->member};
    if (entry->is_new_member && archive_get_member(archive, offset, &member) != ARCHIVE_OK)
        return ARCHIVE_MALFORMED_INDEX;
    entry->member = member.name;
    return ARCHIVE_OK;
}

size_t archive_count_index_entries(const archive_file *archive)
{
    return archive->bsd_index.word_size ? archive->bsd_index.count : archive->index.count;
}

void archive_index_print(record_stream *out, const inspect_input *input,
                         const archive_file *archive, index_printer *print, void *context)
{
    stream_open_record(out, NULL);
    stream_json_text(out, "file", input->path);
    stream_open_list(out, "index");
    lode_string names = archive->index.names;
    index_entry entry = {0};
    for (size_t position = 0; position < archive_count_index_entries(archive); position++) {
        archive_status status = next_entry(archive, position, &names, &entry);
        if (status != ARCHIVE_OK) {
            INPUT_ERROR(out, input, "%s, at entry %zu", archive_status_text(status), position);
            break;
        }
        stream_open_record(out, NULL);
        stream_json_string(out, "member", entry.member);
        print(out, input, &entry, context);
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_close_record(out);
}
