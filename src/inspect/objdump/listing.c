/* The lines of a disassembly. */
#include "inspect/objdump/listing.h"

enum {
    X86_BYTES_PER_LINE = 7,
    ARM_BYTES_PER_LINE = 4,
    RISCV_BYTES_PER_LINE = 8,
    DATA_BYTES_PER_LINE = 16,
    MAX_PADDING_ZEROS = 2, /* so few are skipped if they are the last before a label */
};

typedef struct {
    record_stream *out;
    const code_listing *listing;
    const code_range *range;
    unsigned shows;
    size_t bytes_per_line;
    size_t next_relocation;
    lode_buffer scratch;
    code_reader reader;
    /* The number of bytes that are printed as one little-endian number. As in objdump, the contents
     * of a variable are grouped like the last instruction before it. */
    size_t group_size;
} range_writer;

/* ---- Addresses ---- */

static void write_line_address(const range_writer *writer, size_t offset)
{
    const code_listing *listing = writer->listing;
    record_stream *out = writer->out;
    uint64_t address = object_wrap(listing->object, listing->section->address + offset);
    if (writer->shows & DUMP_NO_ADDRESSES && !out->is_json) {
        stream_char(out, '\t');
        return;
    }
    stream_pad(out, stream_count_hex_digits(address), listing->address_column_count);
    stream_hex(out, "address", address, 0);
    stream_text(out, ":\t");
}

static void write_named_address(const range_writer *writer, uint64_t address, bool is_own)
{
    const code_listing *listing = writer->listing;
    const dump_object *object = listing->object;
    record_stream *out = writer->out;
    bool has_labels = listing->labels->all.count || listing->labels->mapping_symbols.count;
    if (!(writer->shows & DUMP_NO_ADDRESSES) || out->is_json) {
        if (!has_labels)
            stream_text(out, "0x");
        stream_hex(out, "address", object_wrap(object, address),
                   writer->shows & DUMP_LONG_ADDRESSES ? object->address_digits : 0);
    }
    if (has_labels)
        print_symbolic_address(out, listing->labels, listing->section, address, is_own);
    else if (writer->shows & DUMP_FILE_OFFSETS)
        stream_print(out, " (File Offset: 0x{offset}%lx)",
                     listing->section->offset + address - listing->section->address);
}

static void write_titles(const range_writer *writer)
{
    const code_listing *listing = writer->listing;
    record_stream *out = writer->out;
    label_list list = listing->own_labels;
    uint64_t address = listing->section->address + writer->range->start;
    size_t position = writer->range->label;
    stream_char(out, '\n');
    do {
        stream_open_record(out, NULL);
        stream_json_string(out, "kind", STRING("label"));
        if (!(writer->shows & DUMP_NO_ADDRESSES) || out->is_json)
            write_full_address(out, listing->object, "address", address);
        print_labelled_address(out, listing->labels, listing->section, address,
                               list.count ? list.items[position] : NULL);
        stream_text(out, ":\n");
        stream_close_record(out);
    } while (writer->shows & DUMP_ALL_LABELS && ++position < list.count &&
             list.items[position]->symbol.address == list.items[position - 1]->symbol.address);
}

/* ---- Bytes ---- */

static void write_byte_groups(const range_writer *writer, size_t offset, size_t count, size_t width)
{
    size_t group_size = writer->group_size;
    size_t group_columns = 2 * group_size + 1;
    size_t blank_group_count = (max_u64(count, width) - count + group_size - 1) / group_size;
    /* Of an incomplete group, objdump prints only the space. */
    size_t size =
        (count / group_size + blank_group_count) * group_columns + (count % group_size > 0);
    char *destination = stream_reserve(writer->out, size);
    stream_blank(destination, size);
    const uint8_t *group = writer->listing->bytes.data + offset;
    for (size_t done = 0; done + group_size <= count;
         done += group_size, destination += group_columns) {
        for (size_t index = 0; index < group_size; index++)
            stream_format_byte(destination + 2 * index, group[done + group_size - 1 - index]);
    }
    writer->out->bytes.count += size;
}

/* Each byte and a space, and then spaces up to `width` bytes. Of a byte beyond the next label, only
 * the space is left. */
static void write_bytes(const range_writer *writer, size_t offset, size_t count, size_t width)
{
    if (writer->group_size > 1) {
        write_byte_groups(writer, offset, count, width);
        return;
    }
    record_stream *out = writer->out;
    const uint8_t *bytes = writer->listing->bytes.data + offset;
    size_t remaining_size = offset < writer->range->limit ? writer->range->limit - offset : 0;
    size_t shown = min_u64(count, remaining_size);
    size_t size = 3 * (count > width ? count : width) - 2 * (count - shown);
    char *destination = stream_reserve(out, size);
    stream_blank(destination, size);
    for (size_t index = 0; index < shown; index++)
        stream_format_byte(destination + 3 * index, bytes[index]);
    out->bytes.count += size;
}

static bool fits_one_line(const range_writer *writer, size_t length)
{
    return length <= writer->bytes_per_line || writer->shows & (DUMP_WIDE | DUMP_LONG_ADDRESSES) ||
           !(writer->shows & DUMP_BYTES) || writer->out->is_json;
}

static void open_line(const range_writer *writer, size_t offset, size_t length)
{
    const code_listing *listing = writer->listing;
    record_stream *out = writer->out;
    if (UNLIKELY(listing->source))
        source_text_print(listing->source, listing->section, offset);
    if (UNLIKELY(writer->shows & DUMP_LONG_ADDRESSES) && !out->is_json) {
        write_named_address(writer, listing->section->address + offset, true);
        stream_char(out, ' ');
    } else {
        write_line_address(writer, offset);
    }
    if (UNLIKELY(out->is_json)) {
        stream_bytes(out, "bytes", listing->bytes.data + offset, length, "");
    } else if (writer->shows & DUMP_BYTES) {
        write_bytes(writer, offset, fits_one_line(writer, length) ? length : writer->bytes_per_line,
                    writer->bytes_per_line);
        stream_raw(out, writer->range->is_data ? STRING("    ") : STRING("\t"));
    }
}

static void write_further_lines(const range_writer *writer, size_t offset, size_t length)
{
    size_t width = writer->bytes_per_line;
    for (size_t done = width; done < length; done += width) {
        stream_char(writer->out, '\n');
        write_line_address(writer, offset + done);
        write_bytes(writer, offset + done, min_u64(length - done, width), 0);
    }
}

/* ---- The three kinds of line. Each returns how many bytes it stands for. ---- */

static size_t get_bytes_per_line(const code_listing *listing, size_t group_size)
{
    size_t requested = get_options(listing->object)->bytes_per_line;
    if (requested)
        return align_up(requested, group_size);
    if (listing->style.isa == DISASM_RISCV)
        return group_size == 1 ? RISCV_BYTES_PER_LINE - 2 : RISCV_BYTES_PER_LINE;
    return listing->style.isa == DISASM_X86 ? X86_BYTES_PER_LINE : ARM_BYTES_PER_LINE;
}

/* The relocation of the instruction at `offset`, if its target is relative to the symbol. */
static const dump_relocation *find_target_relocation(const range_writer *writer, size_t offset)
{
    const code_listing *listing = writer->listing;
    if (!listing->relocates_targets || writer->next_relocation == listing->relocations.count)
        return NULL;
    const dump_relocation *relocation = &listing->relocations.items[writer->next_relocation];
    return relocation->address == listing->section->address + offset ? relocation : NULL;
}

static void write_target(range_writer *writer, const disasm_instruction *instruction,
                         const dump_relocation *relocation)
{
    const code_listing *listing = writer->listing;
    record_stream *out = writer->out;
    dump_symbol symbol = {};
    if (relocation)
        symbol =
            object_get_symbol(listing->object, listing->relocation_symbols, relocation->symbol);
    uint64_t target = instruction->target + symbol.address;
    if (listing->style.isa != DISASM_X86)
        target = object_wrap(listing->object, target);
    if (instruction->target_kind == DISASM_DATA)
        stream_text(out, instruction->target_prefix);
    stream_open_record(out, "target");
    if (symbol.section == IN_OTHER_FILE) {
        if (!(writer->shows & DUMP_NO_ADDRESSES) || out->is_json)
            stream_hex(out, "address", target,
                       writer->shows & DUMP_LONG_ADDRESSES ? listing->object->address_digits : 0);
        print_symbol_with_offset(out, listing->object, listing->section, target, &symbol);
    } else {
        write_named_address(writer, target, false);
    }
    stream_close_record(out);
}

/* Returns whether the bytes are a data directive. */
static bool decode_instruction(range_writer *writer, size_t offset, bool is_relocated,
                               disasm_instruction *instruction)
{
    const code_listing *listing = writer->listing;
    size_t limit = listing->stops_at_labels ? writer->range->limit : listing->bytes.size;
    uint64_t address = listing->section->address + offset;
    if (listing->style.isa == DISASM_X86) {
        writer->reader.backend->decode(&listing->style, listing->bytes.data + offset,
                                       limit - offset, address, instruction);
        return false;
    }
    code_item item =
        code_reader_read(&writer->reader, offset, limit, is_relocated ? 0 : address, instruction);
    writer->group_size = item.group_size;
    writer->bytes_per_line = get_bytes_per_line(listing, item.group_size);
    return item.is_data;
}

static size_t write_instruction(range_writer *writer, size_t offset)
{
    record_stream *out = writer->out;
    const dump_relocation *relocation = find_target_relocation(writer, offset);
    disasm_instruction instruction;
    bool is_data = decode_instruction(writer, offset, relocation, &instruction);
    if (UNLIKELY(out->is_json))
        stream_json_string(out, "kind", is_data ? STRING("data") : STRING("instruction"));
    open_line(writer, offset, instruction.length);
    lode_string text = {instruction.text, instruction.text_size};
    if (UNLIKELY(out->is_json)) {
        while (text.size && strchr(" \t,", text.data[text.size - 1]))
            text.size--;
        stream_json_string(out, "text", text);
    } else {
        stream_raw(out, text);
    }
    if (instruction.target_kind != DISASM_NO_TARGET)
        write_target(writer, &instruction, relocation);
    if (instruction.suffix_size && !out->is_json)
        stream_raw(out, (lode_string){instruction.text + text.size, instruction.suffix_size});
    if (!fits_one_line(writer, instruction.length))
        write_further_lines(writer, offset, instruction.length);
    return instruction.length;
}

static size_t write_data(const range_writer *writer, size_t offset)
{
    size_t length = writer->range->limit - offset;
    length = min_u64(length, writer->bytes_per_line);
    open_line(writer, offset, length);
    for (size_t index = 0; index < length; index++)
        stream_char(writer->out, stream_byte_as_text(writer->listing->bytes.data[offset + index]));
    return length;
}

/* How many zeros at the offset give way to "...". */
static size_t count_skipped(const range_writer *writer, size_t offset)
{
    const uint8_t *bytes = writer->listing->bytes.data;
    if (LIKELY(bytes[offset]) || writer->shows & DUMP_ZEROS)
        return 0;
    size_t end = offset;
    while (end < writer->range->limit && !bytes[end])
        end++;
    size_t count = end - offset;
    if (end == writer->range->limit)
        return count >= MIN_SKIPPED_ZEROS || count <= MAX_PADDING_ZEROS ? count : 0;
    /* The next instruction may start with a zero. */
    return count >= MIN_SKIPPED_ZEROS ? count & ~(size_t)3 : 0;
}

static size_t write_skip(const range_writer *writer, size_t offset, size_t count)
{
    const dump_section *section = writer->listing->section;
    stream_json_number(writer->out, "address", section->address + offset);
    stream_json_number(writer->out, "size", count);
    if (writer->shows & DUMP_FILE_OFFSETS && offset + count < writer->range->limit)
        stream_print(writer->out, "\t... (skipping %zu zeroes, resuming at file offset: 0x%lx)\n",
                     count, section->offset + offset + count);
    else
        stream_text(writer->out, "\t...\n");
    return count;
}

/* ---- Relocations ---- */

static size_t find_first_relocation(const code_listing *listing, uint64_t address)
{
    size_t low = 0;
    for (size_t high = listing->relocations.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (listing->relocations.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_relocation_before(const range_writer *writer, size_t offset)
{
    const code_listing *listing = writer->listing;
    return writer->next_relocation < listing->relocations.count &&
           listing->relocations.items[writer->next_relocation].address - listing->section->address <
               offset;
}

static void write_relocations(range_writer *writer, size_t end)
{
    const dump_object *object = writer->listing->object;
    record_stream *out = writer->out;
    stream_open_list(out, "relocations");
    while (has_relocation_before(writer, end)) {
        const dump_relocation *relocation =
            &writer->listing->relocations.items[writer->next_relocation++];
        dump_symbol symbol =
            object_get_symbol(object, writer->listing->relocation_symbols, relocation->symbol);
        stream_open_record(out, NULL);
        stream_text(out, writer->shows & DUMP_WIDE ? "\t" : "\t\t\t");
        stream_hex(out, "offset", object_wrap(object, relocation->address), 0);
        stream_text(out, ": ");
        stream_string(out, "type", object_get_relocation_name(object, relocation->type));
        stream_char(out, '\t');
        if (!symbol.name.size)
            symbol.name = object_get_section_name(object, symbol.section);
        write_symbol_name(out, object, "symbol", &symbol, &writer->scratch);
        write_addend(out, "addend", relocation->addend, 0);
        stream_char(out, '\n');
        stream_close_record(out);
    }
    stream_close_list(out);
}

/* ---- A range ---- */

static size_t write_line(range_writer *writer, size_t offset)
{
    record_stream *out = writer->out;
    size_t skipped = count_skipped(writer, offset);
    bool is_data = writer->range->is_data;
    if (UNLIKELY(out->is_json)) {
        stream_open_record(out, NULL);
        if (skipped || is_data)
            stream_json_string(out, "kind", skipped ? STRING("zeros") : STRING("data"));
    }
    size_t length = skipped   ? write_skip(writer, offset, skipped)
                    : is_data ? write_data(writer, offset)
                              : write_instruction(writer, offset);
    while (!writer->listing->prints_relocations && has_relocation_before(writer, offset + length))
        writer->next_relocation++;
    bool has_relocations = has_relocation_before(writer, offset + length);
    if (!skipped && !(has_relocations && writer->shows & DUMP_WIDE))
        stream_char(out, '\n');
    if (has_relocations)
        write_relocations(writer, offset + length);
    stream_close_record(out);
    return length;
}

static void write_range(range_writer *writer, const code_range *range)
{
    const code_listing *listing = writer->listing;
    bool has_data_width = range->is_data && !get_options(listing->object)->bytes_per_line;
    writer->range = range;
    writer->bytes_per_line = has_data_width ? DATA_BYTES_PER_LINE : get_bytes_per_line(listing, 1);
    writer->next_relocation =
        find_first_relocation(listing, listing->section->address + range->start);
    if (range->has_title && (!(writer->shows & DUMP_LONG_ADDRESSES) || writer->out->is_json))
        write_titles(writer);
    for (size_t offset = range->start; offset < range->end;)
        offset += write_line(writer, offset);
}

void listing_write_batch(record_stream *out, const code_listing *listing, size_t batch)
{
    const objdump_options *options = get_options(listing->object);
    range_writer writer = {
        .out = out,
        .listing = listing,
        .shows = options->shows,
        .group_size = 1,
        .reader = {&options->backend, &listing->runs, listing->bytes.data, .style = listing->style},
    };
    const size_t *starts = listing->batch_starts.items;
    for (size_t index = starts[batch]; index < starts[batch + 1]; index++)
        write_range(&writer, &listing->ranges.items[index]);
    code_reader_close(&writer.reader);
    VECTOR_FREE(&writer.scratch);
}
