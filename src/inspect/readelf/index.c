/* -c: an archive's index of symbols. */
#include "inspect/archive_index.h"
#include "inspect/readelf/internal.h"

static void print_entry(record_stream *out, const inspect_input *input, const index_entry *entry,
                        void *context)
{
    const bool *is_thin = context;
    if (entry->is_new_member)
        stream_print(out, "Contents of binary %s%c%.*s%c at offset 0x%lx\n", input->path,
                     *is_thin ? '[' : '(', STRING_ARGS(entry->member), *is_thin ? ']' : ')',
                     entry->offset);
    stream_print(out, "\t{name}%s\n", entry->symbol.data);
}

void readelf_print_archive_index(record_stream *out, const inspect_input *input,
                                 const archive_file *archive)
{
    if (!archive->index.offset_size && !archive->bsd_index.word_size) {
        input_report(out, input, SEVERITY_WARNING, "the archive has no index");
        return;
    }
    stream_print(out, "Index of archive %s: (%zu entries, %#zx bytes in the symbol table)\n",
                 input->path, archive_count_index_entries(archive),
                 archive->index.names.size + archive->bsd_index.names.size);
    bool is_thin = archive->is_thin;
    archive_index_print(out, input, archive, print_entry, &is_thin);
}
