/* -I: how long the chains of the symbols' hash tables are. */
#include "inspect/elf/hash_tables.h"
#include "inspect/readelf/internal.h"

typedef VECTOR(uint64_t) length_counts;

static short_name get_percentage(uint64_t part, uint64_t whole)
{
    return short_name_format("%5.1f%%", (double)part * 100 / (double)whole);
}

/* Returns the number of symbols, or UINT64_MAX if chains meet or loop, as no valid ones do. */
static uint64_t count_lengths(const elf_hash_table *table, length_counts *counts)
{
    uint64_t total = 0;
    for (uint64_t bucket = 0; bucket < table->bucket_count; bucket++) {
        uint64_t length = elf_get_chain_length(table, bucket);
        total += length;
        if (total > table->chain_count)
            return UINT64_MAX;
        while (counts->count <= length)
            VECTOR_PUSH(counts, 0);
        counts->items[length]++;
    }
    return total;
}

static void print_counts(const readelf_file *file, const elf_hash_table *table,
                         const length_counts *counts, uint64_t total)
{
    record_stream *out = file->out;
    const char *name = !table->is_gnu                                   ? ".hash"
                       : dynamic_get_value(&file->dynamic, DT_GNU_HASH) ? ".gnu.hash"
                                                                        : ".MIPS.xhash";
    stream_open_record(out, NULL);
    stream_json_text(out, "table", name);
    stream_text(out, "\nHistogram for ");
    if (table->is_gnu)
        stream_print(out, "`%s' ", name);
    stream_print(out,
                 "bucket list length (total of {bucket_count}%lu %s):\n"
                 " Length  Number     %% of total  Coverage\n",
                 table->bucket_count, plural(table->bucket_count, "bucket", "buckets"));
    stream_open_list(out, "buckets_by_length");
    uint64_t covered = 0;
    for (size_t length = 0; length < counts->count; length++) {
        uint64_t count = counts->items[length];
        covered += count * length;
        stream_print(out, "%7zu  {}%-10lu (%s)", length, count,
                     get_percentage(count, table->bucket_count).text);
        if (length)
            stream_print(out, "    %s", get_percentage(covered, total).text);
        stream_char(out, '\n');
    }
    stream_close_list(out);
    stream_close_record(out);
}

static void print_histogram(const readelf_file *file, bool is_gnu)
{
    elf_hash_table table = hash_open(&file->view, &file->dynamic, is_gnu);
    length_counts counts = {0};
    uint64_t total = count_lengths(&table, &counts);
    if (total == UINT64_MAX)
        VIEW_ERROR(&file->view, "the chains of the symbols' hash table are corrupt");
    else if (is_gnu ? total : table.bucket_count)
        print_counts(file, &table, &counts, total);
    VECTOR_FREE(&counts);
}

void readelf_print_histograms(readelf_file *file)
{
    stream_open_list(file->out, "histograms");
    print_histogram(file, false);
    print_histogram(file, true);
    stream_close_list(file->out);
}
