#include "inspect/size/size.h"

#include "inspect/object/object.h"

enum {
    TEXT,
    DATA,
    ZEROED,
    KIND_COUNT,
};

enum {
    BERKELEY_WIDTH = 7,
    GNU_WIDTH = 10,
};

/* With the "0x" or "0" in front. */
static size_t get_printed_size(const size_job *job, uint64_t value)
{
    size_t size = job->radix == 16 ? 3 : job->radix == 8 ? 2 : 1;
    while (value /= job->radix)
        size++;
    return size;
}

static void print_number(record_stream *out, const size_job *job, const char *key, uint64_t value,
                         int width)
{
    if (job->radix == 10 || out->is_json) {
        stream_decimal(out, key, value, (size_t)width);
        return;
    }
    stream_pad(out, get_printed_size(job, value), (size_t)width);
    stream_print(out, job->radix == 8 ? "0%lo" : "0x%lx", value);
}

static void print_archive(record_stream *out, const inspect_input *input)
{
    if (!input->member.data)
        return;
    stream_text(out, " (ex ");
    stream_string(out, NULL, string_from(input_archive(input)));
    stream_char(out, ')');
}

static uint64_t get_common_size(dump_object *object)
{
    uint64_t size = 0;
    object_open_symbols(object);
    for (uint32_t index = object_get_first_symbol(object);
         index < object_get_symbol_end(object, TABLE_STATIC);
         index = object_next_symbol(object, index)) {
        dump_symbol symbol = object_get_symbol(object, TABLE_STATIC, index);
        size += symbol.section == IN_COMMON ? symbol.address : 0;
    }
    return size;
}

/* ---- One line for a file ---- */

static void print_sums(record_stream *out, const size_job *job, const uint64_t sums[KIND_COUNT])
{
    static const char keys[KIND_COUNT][5] = {"text", "data", "bss"};
    bool is_berkeley = job->format == SIZE_BERKELEY;
    uint64_t total = sums[TEXT] + sums[DATA] + sums[ZEROED];
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        print_number(out, job, keys[kind], sums[kind], is_berkeley ? BERKELEY_WIDTH : GNU_WIDTH);
        stream_char(out, is_berkeley ? '\t' : ' ');
    }
    if (is_berkeley) {
        if (job->radix == 8)
            stream_print(out, "{total}%*lo", BERKELEY_WIDTH, total);
        else
            stream_decimal(out, "total", total, BERKELEY_WIDTH);
        stream_char(out, '\t');
        stream_pad(out, stream_count_hex_digits(total), BERKELEY_WIDTH);
        stream_hex(out, NULL, total, 1);
        stream_char(out, '\t');
    } else {
        print_number(out, job, "total", total, GNU_WIDTH);
        stream_char(out, ' ');
    }
}

static void print_line(record_stream *out, const inspect_input *input, size_job *job,
                       const uint64_t sums[KIND_COUNT])
{
    for (size_t kind = 0; job->shows_totals && kind < KIND_COUNT; kind++)
        job->totals[kind] += sums[kind];
    print_sums(out, job, sums);
    stream_string(out, NULL, input_name(input));
    print_archive(out, input);
    stream_char(out, '\n');
}

static void add_section(uint64_t sums[KIND_COUNT], const size_job *job, unsigned flags,
                        uint64_t size)
{
    unsigned text_flags = SECTION_CODE | (job->format == SIZE_BERKELEY ? SECTION_READONLY : 0);
    if (flags & SECTION_ALLOC)
        sums[flags & text_flags ? TEXT : flags & SECTION_CONTENTS ? DATA : ZEROED] += size;
}

/* The sums need nothing but the section headers. False if the file needs a closer look. */
static bool add_headers(uint64_t sums[KIND_COUNT], const size_job *job, lode_string bytes)
{
    elf_file elf;
    if (job->format == SIZE_SYSTEM_V || job->counts_common ||
        elf_open(&elf, bytes.data, bytes.size) != ELF_OK || elf.header.type == ET_CORE ||
        !elf.section_count)
        return false;
    for (uint32_t index = 1; index < elf.section_count; index++) {
        elf_section header = inspect_decode_section(&elf, index);
        if (header.size > bytes.size - min_u64(header.offset, bytes.size) &&
            header.type != SHT_NOBITS)
            return false;
        if (header.flags & SHF_ALLOC)
            add_section(sums, job, elf_memory_flags(&header), header.size);
    }
    return true;
}

static void print_totals(record_stream *out, void *context)
{
    const size_job *job = context;
    if (!job->shows_totals || job->format == SIZE_SYSTEM_V)
        return;
    const uint64_t sums[] = {job->totals[TEXT], job->totals[DATA], job->totals[ZEROED]};
    stream_open_record(out, NULL);
    stream_json_flag(out, "is_total", true);
    print_sums(out, job, sums);
    stream_text(out, "(TOTALS)\n");
    stream_close_record(out);
}

/* ---- One line for a section ---- */

typedef struct {
    size_t name;
    int size;
    int address;
} column_widths;

static void print_section(record_stream *out, const size_job *job, const column_widths *widths,
                          const dump_section *section)
{
    stream_open_record(out, NULL);
    stream_pad(out, stream_string(out, "name", section->name), widths->name);
    stream_text(out, "   ");
    print_number(out, job, "size", section->size, widths->size);
    stream_text(out, "   ");
    print_number(out, job, "address", section->address, widths->address);
    stream_char(out, '\n');
    stream_close_record(out);
}

static void print_sections(dump_object *object, const size_job *job, uint64_t common)
{
    record_stream *out = object->out;
    if (job->counts_common)
        VECTOR_PUSH(
            &object->sections,
            (dump_section){.name = STRING("*COM*"), .size = common, .flags = SECTION_ALLOC});
    column_widths widths = {0};
    uint64_t total = 0;
    uint64_t highest = 0;
    VECTOR_EACH (section, &object->sections) {
        if (!section->flags)
            continue;
        widths.name = max_u64(section->name.size, widths.name);
        highest = max_u64(section->address, highest);
        total += section->size;
    }
    widths.size = (int)max_u64(get_printed_size(job, total), strlen("size"));
    widths.address = (int)max_u64(get_printed_size(job, highest), strlen("addr"));

    stream_string(out, NULL, input_name(object->input));
    stream_text(out, "  ");
    print_archive(out, object->input);
    stream_print(out, ":\n%-*s   %*s   %*s\n", (int)widths.name, "section", widths.size, "size",
                 widths.address, "addr");
    stream_open_list(out, "sections");
    VECTOR_EACH (section, &object->sections) {
        if (section->flags)
            print_section(out, job, &widths, section);
    }
    stream_close_list(out);
    stream_print(out, "%-*s   ", (int)widths.name, "Total");
    print_number(out, job, "total", total, widths.size);
    stream_text(out, "\n\n\n");
}

static void print_object(dump_object *object, size_job *job)
{
    object_check_sections(object);
    uint64_t common = job->counts_common ? get_common_size(object) : 0;
    if (job->format == SIZE_SYSTEM_V) {
        print_sections(object, job, common);
        return;
    }
    uint64_t sums[KIND_COUNT] = {[ZEROED] = common};
    VECTOR_EACH (section, &object->sections)
        add_section(sums, job, section->flags, section->size);
    print_line(object->out, object->input, job, sums);
}

static void visit_object(record_stream *out, const inspect_input *input, void *context)
{
    size_job *job = context;
    uint64_t sums[KIND_COUNT] = {0};
    if (add_headers(sums, job, input->contents)) {
        print_line(out, input, job, sums);
        return;
    }
    dump_object object = {.out = out, .input = input, .reading.keeps_compressed = true};
    if (object_read(&object))
        print_object(&object, job);
    else if (input->contents.size)
        job->has_met_unknown_format = true;
    if (object.elf.view.elf.segment_count && !object.elf.view.elf.section_count)
        input_report(
            out, input, SEVERITY_WARNING,
            "there are no section headers to add up; 'lode readelf -l' shows the segments");
    object_release(&object);
}

input_visitor size_visitor(size_job *job, record_stream *out)
{
    if (job->format == SIZE_GNU)
        stream_set_heading(out, "      text       data        bss      total filename\n");
    else if (job->format == SIZE_BERKELEY && job->radix == 8)
        stream_set_heading(out, "   text\t   data\t    bss\t    oct\t    hex\tfilename\n");
    else if (job->format == SIZE_BERKELEY)
        stream_set_heading(out, "   text\t   data\t    bss\t    dec\t    hex\tfilename\n");
    return (input_visitor){.visit_object = visit_object, .finish = print_totals, .context = job};
}
