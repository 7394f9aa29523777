/* From an ELF file to segments in memory: plan, copy, relocate, and the same from a stream.
 *
 * One file, so that it is easy to copy into a kernel. A range is represented by its last byte, not
 * its end, because a segment may reach the very top of the address space. */
#include "lode/load.h"

#include "elf/records.h"

enum {
    TYPE_EXECUTABLE = 2,
    TYPE_SHARED = 3,
    MAX_RECORD_SIZE = 64,

    SEGMENT_LOAD = 1,
    SEGMENT_DYNAMIC = 2,
    SEGMENT_INTERPRETER = 3,
    SEGMENT_STACK = 0x6474e551,

    TAG_END = 0,
    TAG_NEEDED = 1,
    TAG_PLT_SIZE = 2,
    TAG_RELA = 7,
    TAG_RELA_SIZE = 8,
    TAG_REL = 17,
    TAG_REL_SIZE = 18,
    TAG_RELR_SIZE = 35,
    TAG_RELR = 36,
};

const char *lode_status_text(lode_status status)
{
    static const char *const texts[] = {
        [LODE_OK] = "no error",
        [LODE_READ_FAILED] = "the file could not be read",
        [LODE_MAP_FAILED] = "there is not enough memory for the program",
        [LODE_NOT_ELF] = "not an ELF file",
        [LODE_UNKNOWN_FORMAT] = "the ELF header has an unknown class or byte order",
        [LODE_TRUNCATED_HEADERS] = "truncated: the file ends before its headers do",
        [LODE_TRUNCATED_SEGMENT] = "truncated: a segment reaches past the end of the file",
        [LODE_NOT_EXECUTABLE] = "an ELF file, but not an executable",
        [LODE_WRONG_MACHINE] = "built for another machine",
        [LODE_WRONG_CLASS] = "built for another word size",
        [LODE_WRONG_BYTE_ORDER] = "built for the other byte order",
        [LODE_WRONG_RECORD_SIZE] = "the program headers have the wrong size for the file's class",
        [LODE_NO_SEGMENTS] = "there is no segment to load",
        [LODE_TOO_MANY_SEGMENTS] = "there are more segments than the loader has capacity for",
        [LODE_SEGMENT_LARGER_THAN_MEMORY] = "a segment's file size is above its memory size",
        [LODE_ADDRESS_OVERFLOW] = "a segment wraps around the end of the address space",
        [LODE_OUTSIDE_WINDOW] = "a segment lies outside the memory that programs may use",
        [LODE_SEGMENTS_OVERLAP] = "two segments overlap",
        [LODE_MISALIGNED_BASE] = "the base address is not at the start of a page",
        [LODE_ENTRY_NOT_EXECUTABLE] = "the entry point is outside the executable segments",
        [LODE_NEEDS_DYNAMIC_LINKER] = "dynamically linked, and there is no dynamic linker here",
        [LODE_BAD_DYNAMIC_TABLE] = "a dynamic or relocation table lies outside the segments",
        [LODE_UNSUPPORTED_RELOCATION] = "a relocation is of another kind than relative",
        [LODE_RELOCATION_OUTSIDE_SEGMENTS] = "a relocation's offset is outside the segments",
        [LODE_HEADERS_TOO_FAR] = "the program headers end too far into the file to stream it",
        [LODE_ARGUMENTS_DO_NOT_FIT] = "the arguments do not fit on the stack",
    };
    return (size_t)status < sizeof texts / sizeof *texts ? texts[status] : "unknown error";
}

/* Copies zeros if `from` is NULL. */
static void copy_bytes(uint8_t *to, const uint8_t *from, size_t size)
{
    typedef size_t __attribute__((may_alias)) any_word;
    size_t index = 0;
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(any_word) == 0) {
        for (; from && size - index >= 2 * sizeof(any_word); index += 2 * sizeof(any_word)) {
            *(any_word *)(to + index) = *(const any_word *)(from + index);
            ((any_word *)(to + index))[1] = ((const any_word *)(from + index))[1];
        }
        for (; !from && size - index >= sizeof(any_word); index += sizeof(any_word))
            *(any_word *)(to + index) = 0;
    }
    for (; index < size; index++)
        to[index] = from ? from[index] : 0;
}

bool lode_read_memory(void *context, lode_word offset, void *buffer, size_t size)
{
    copy_bytes(buffer, (const uint8_t *)context + offset, size);
    return true;
}

static lode_word min_u64(lode_word left, lode_word right)
{
    return left < right ? left : right;
}

/* Whether `size` bytes from `offset` on lie within `total`. */
static bool fits_in_range(lode_word offset, lode_word size, lode_word total)
{
    return offset <= total && size <= total - offset;
}

/* Whether a number from the file is too large for this build. Several can be ORed together. */
static bool is_too_wide(uint64_t number)
{
    return number != (lode_word)number;
}

static lode_word get_last_byte(const lode_segment *segment)
{
    return segment->address + segment->memory_size - 1;
}

static const lode_segment *get_segments_end(const lode_plan *plan)
{
    return plan->segments + plan->segment_count;
}

static elf_format get_format(const lode_plan *plan)
{
    return (elf_format){plan->word_size == 8, plan->is_big_endian};
}

/* The segment that contains the word at this address. */
static const lode_segment *find_segment(const lode_plan *plan, lode_word linked_address)
{
    for (const lode_segment *segment = plan->segments; segment < get_segments_end(plan);
         segment++) {
        if (fits_in_range(linked_address - segment->linked_address, plan->word_size,
                          segment->memory_size))
            return segment;
    }
    return NULL;
}

/* ---- Planning ---- */

static lode_status read_header(lode_plan *plan, const lode_source *source, elf_header *header)
{
    uint8_t bytes[MAX_RECORD_SIZE];
    size_t size = (size_t)min_u64(source->size, sizeof bytes);
    if (!source->read(source->context, 0, bytes, size))
        return LODE_READ_FAILED;
    if (size < 4 || !elf_has_magic(bytes))
        return LODE_NOT_ELF;
    if (size < ELF_IDENTITY_SIZE)
        return LODE_TRUNCATED_HEADERS;
    elf_format format;
    if (!elf_decode_format(bytes, &format))
        return LODE_UNKNOWN_FORMAT;
    if (size < elf_header_size(format))
        return LODE_TRUNCATED_HEADERS;
    elf_decode_header(format, bytes, header);
    plan->type = header->type;
    plan->machine = header->machine;
    plan->word_size = (uint8_t)elf_word_size(format);
    plan->is_big_endian = format.is_big_endian;
    plan->is_position_independent = header->type == TYPE_SHARED;
    plan->header_size = header->segment_size;
    plan->header_count = header->segment_count;

    const lode_target *target = plan->target;
    if (target->machine && target->machine != plan->machine)
        return LODE_WRONG_MACHINE;
    if (target->word_size && target->word_size != plan->word_size)
        return LODE_WRONG_CLASS;
    if (target->byte_order == (format.is_big_endian ? LODE_LITTLE_ENDIAN : LODE_BIG_ENDIAN))
        return LODE_WRONG_BYTE_ORDER;
    if (header->type != TYPE_EXECUTABLE && header->type != TYPE_SHARED)
        return LODE_NOT_EXECUTABLE;
    if (is_too_wide(header->entry | header->segments_offset))
        return LODE_ADDRESS_OVERFLOW;
    return LODE_OK;
}

static size_t get_header_table_size(const lode_plan *plan)
{
    return (size_t)plan->header_count * plan->header_size;
}

static lode_status add_segment(lode_plan *plan, const elf_segment *found)
{
    const lode_target *target = plan->target;
    uint64_t address =
        target->by_physical_address ? found->physical_address : found->virtual_address;
    if (is_too_wide(address | found->virtual_address | found->memory_size))
        return LODE_ADDRESS_OVERFLOW;
    if ((lode_word)found->file_size > (lode_word)found->memory_size)
        return LODE_SEGMENT_LARGER_THAN_MEMORY;
    lode_word size = (lode_word)(target->omits_bss ? found->file_size : found->memory_size);
    if (size == 0)
        return LODE_OK;
    if (plan->segment_count == plan->segment_capacity)
        return LODE_TOO_MANY_SEGMENTS;
    if ((lode_word)found->alignment > plan->alignment)
        plan->alignment = (lode_word)found->alignment;

    lode_segment *segment = &plan->segments[plan->segment_count++];
    for (; segment > plan->segments && segment[-1].address > (lode_word)address; segment--)
        copy_bytes((uint8_t *)segment, (const uint8_t *)(segment - 1), sizeof *segment);
    segment->address = (lode_word)address;
    segment->linked_address = (lode_word)found->virtual_address;
    segment->memory_size = size;
    segment->file_offset = (lode_word)found->offset;
    segment->file_size = (lode_word)found->file_size;
    segment->permissions = found->flags & (LODE_READ | LODE_WRITE | LODE_EXECUTE);

    lode_word headers = plan->headers_offset - segment->file_offset;
    if (fits_in_range(headers, get_header_table_size(plan), segment->file_size))
        plan->headers_address = segment->address + headers;
    return LODE_OK;
}

static lode_status add_program_header(lode_plan *plan, const elf_segment *found,
                                      lode_word file_size)
{
    lode_word offset = (lode_word)found->offset;
    lode_word size = (lode_word)found->file_size;
    if (found->type == SEGMENT_INTERPRETER) {
        plan->interpreter.start = offset;
        plan->interpreter.size = size;
        return plan->target->has_dynamic_linker ? LODE_OK : LODE_NEEDS_DYNAMIC_LINKER;
    }
    if (found->type == SEGMENT_DYNAMIC) {
        plan->dynamic.start = (lode_word)found->virtual_address;
        plan->dynamic.size = size;
    }
    if (found->type == SEGMENT_STACK)
        plan->wants_executable_stack = found->flags & LODE_EXECUTE;
    if (found->type != SEGMENT_LOAD)
        return LODE_OK;
    if (is_too_wide(found->offset | found->file_size) ||
        (size && !fits_in_range(offset, size, file_size)))
        return LODE_TRUNCATED_SEGMENT;
    return add_segment(plan, found);
}

/* Loaded by physical address, an entry may be given either way: Multiboot kernels name the virtual
 * address, and Linux the physical one. */
static lode_status find_entry(lode_plan *plan, lode_word entry)
{
    bool is_executable = plan->target->ignores_entry;
    plan->entry = entry;
    for (const lode_segment *segment = plan->segments; segment < get_segments_end(plan);
         segment++) {
        if (!(segment->permissions & LODE_EXECUTE))
            continue;
        if (entry - segment->linked_address < segment->memory_size) {
            plan->entry += segment->address - segment->linked_address;
            return LODE_OK;
        }
        is_executable |= entry - segment->address < segment->memory_size;
    }
    return is_executable ? LODE_OK : LODE_ENTRY_NOT_EXECUTABLE;
}

static lode_status check_addresses(const lode_plan *plan, lode_word base)
{
    const lode_target *target = plan->target;
    lode_word highest = plan->word_size == 8 ? (lode_word)-1 : UINT32_MAX;
    lode_word mask = plan->page_mask;
    if (base & mask)
        return LODE_MISALIGNED_BASE;
    for (const lode_segment *segment = plan->segments; segment < get_segments_end(plan);
         segment++) {
        lode_word first = segment->address - plan->base + base;
        lode_word last = first + segment->memory_size - 1;
        if (first < base || last < first || last > highest)
            return LODE_ADDRESS_OVERFLOW;
        if ((first & ~mask) < target->window_start || (last | mask) > target->window_end - 1)
            return LODE_OUTSIDE_WINDOW;
        if (segment > plan->segments && segment->address <= get_last_byte(segment - 1))
            return LODE_SEGMENTS_OVERLAP;
    }
    return LODE_OK;
}

lode_status lode_plan_move(lode_plan *plan, lode_word base)
{
    if (!plan->is_position_independent)
        base = 0;
    lode_status status = check_addresses(plan, base);
    if (status != LODE_OK)
        return status;
    lode_word distance = base - plan->base;
    for (size_t index = 0; index < plan->segment_count; index++)
        plan->segments[index].address += distance;
    if (plan->headers_address)
        plan->headers_address += distance;
    plan->entry += distance;
    plan->base = base;
    return LODE_OK;
}

/* A stream's source contains only the headers, so the file size is a separate argument.
 * `required_size` receives the offset at which the program headers end, once that is known. */
static lode_status plan_segments(lode_plan *plan, const lode_source *source, lode_word file_size,
                                 lode_word *required_size)
{
    copy_bytes((uint8_t *)plan + offsetof(lode_plan, segment_count), NULL,
               sizeof *plan - offsetof(lode_plan, segment_count));
    plan->page_mask = plan->target->page_size ? plan->target->page_size - 1 : 0;
    elf_header header;
    lode_status status = read_header(plan, source, &header);
    if (status != LODE_OK)
        return status;
    lode_word table = (lode_word)header.segments_offset;
    plan->headers_offset = table;
    *required_size = table + get_header_table_size(plan);
    if (!fits_in_range(table, get_header_table_size(plan), source->size))
        return LODE_TRUNCATED_HEADERS;

    for (lode_word offset = table; offset < *required_size; offset += plan->header_size) {
        uint8_t bytes[MAX_RECORD_SIZE];
        size_t size = elf_segment_size(header.format);
        if (plan->header_size < size)
            return LODE_WRONG_RECORD_SIZE;
        if (!source->read(source->context, offset, bytes, size))
            return LODE_READ_FAILED;
        elf_segment found;
        elf_decode_segment(header.format, bytes, &found);
        status = add_program_header(plan, &found, file_size);
        if (status != LODE_OK)
            return status;
    }
    if (plan->segment_count == 0)
        return LODE_NO_SEGMENTS;
    status = find_entry(plan, (lode_word)header.entry);
    return status == LODE_OK ? lode_plan_move(plan, plan->target->base) : status;
}

/* ---- Placing ---- */

/* Two segments may share a page: it gets the bytes of both, and the union of their permissions. */
unsigned lode_page_permissions(const lode_plan *plan, lode_word address)
{
    lode_word mask = plan->page_mask;
    unsigned permissions = 0;
    for (const lode_segment *segment = plan->segments; segment < get_segments_end(plan);
         segment++) {
        if (segment->address <= (address | mask) && get_last_byte(segment) >= (address & ~mask))
            permissions |= segment->permissions;
    }
    return permissions;
}

/* Lets the source read into the target from `offset` on, a page at a time. NULL gives zeros. */
static lode_status transfer_bytes(const lode_plan *plan, lode_word address, lode_word size,
                                  const lode_source *source, lode_word offset)
{
    const lode_target *target = plan->target;
    size_t offset_bits = (target->page_size - 1) & (SIZE_MAX / 2); /* no paging: one huge page */
    for (lode_word done = 0; done < size;) {
        size_t piece = (size_t)min_u64(size - done, (offset_bits & ~(size_t)address) + 1);
        uint8_t *memory =
            target->map(target->context, address, piece, lode_page_permissions(plan, address));
        if (!memory)
            return LODE_MAP_FAILED;
        if (!source)
            copy_bytes(memory, NULL, piece);
        else if (!source->read(source->context, offset + done, memory, piece))
            return LODE_READ_FAILED;
        address += piece;
        done += piece;
    }
    return LODE_OK;
}

/* Clears the rest of each segment's pages. That may reach into a neighbour, so it comes first. */
static lode_status clear_around_contents(const lode_plan *plan)
{
    lode_word mask = plan->page_mask;
    lode_status status = LODE_OK;
    for (const lode_segment *segment = plan->segments;
         segment < get_segments_end(plan) && status == LODE_OK; segment++) {
        lode_word end = segment->address + segment->file_size;
        status = transfer_bytes(plan, segment->address & ~mask, segment->address & mask, NULL, 0);
        if (status == LODE_OK)
            status = transfer_bytes(plan, end, (get_last_byte(segment) | mask) + 1 - end, NULL, 0);
    }
    return status;
}

/* Gives each segment its share of the source, which is the part of the file from `start` on. */
static lode_status copy_contents(const lode_plan *plan, const lode_source *source, lode_word start)
{
    lode_status status = LODE_OK;
    for (const lode_segment *segment = plan->segments;
         segment < get_segments_end(plan) && status == LODE_OK; segment++) {
        lode_word from = start > segment->file_offset ? start : segment->file_offset;
        lode_word to = min_u64(start + source->size, segment->file_offset + segment->file_size);
        if (from < to)
            status = transfer_bytes(plan, segment->address + (from - segment->file_offset),
                                    to - from, source, from - start);
    }
    return status;
}

/* ---- Relocating ---- */

/* The tables are walked twice: in the file to check them, then in memory to apply them. After a
 * failure, every word reads as zero and nothing is written. */
typedef struct {
    const lode_plan *plan;
    const lode_source *file; /* NULL when applying */
    lode_status status;
} load_relocator;

static uint32_t get_relative_type(uint16_t machine)
{
    static const uint16_t types[][2] = {
        {2, 22},     /* SPARC */
        {3, 8},      /* i386 */
        {4, 22},     /* 68000 */
        {20, 22},    /* PowerPC */
        {21, 22},    /* PowerPC 64 */
        {22, 12},    /* S/390 */
        {40, 23},    /* ARM */
        {42, 165},   /* SuperH */
        {43, 22},    /* SPARC V9 */
        {62, 8},     /* x86-64 */
        {183, 1027}, /* AArch64 */
        {243, 3},    /* RISC-V */
        {258, 3},    /* LoongArch */
    };
    for (size_t index = 0; index < sizeof types / sizeof *types; index++) {
        if (types[index][0] == machine)
            return types[index][1];
    }
    return 0;
}

/* A source that goes the other way, and takes bytes out of the target. */
static bool copy_out(void *context, lode_word offset, void *memory, size_t size)
{
    copy_bytes((uint8_t *)context + offset, memory, size);
    return true;
}

/* Reads the word at a linked address and steps past it. Zero after a failure. */
static lode_word read_word(load_relocator *relocator, lode_word *address)
{
    const lode_plan *plan = relocator->plan;
    const lode_source *file = relocator->file;
    size_t size = plan->word_size;
    if (relocator->status != LODE_OK)
        return 0;
    const lode_segment *segment = find_segment(plan, *address);
    lode_word offset = segment ? *address - segment->linked_address : 0;
    uint8_t bytes[8];
    lode_source word = {copy_out, bytes, size};
    *address += size;
    if (!segment || offset + size > segment->file_size)
        relocator->status = LODE_BAD_DYNAMIC_TABLE;
    else if (!file)
        relocator->status = transfer_bytes(plan, segment->address + offset, size, &word, 0);
    else if (!file->read(file->context, segment->file_offset + offset, bytes, size))
        relocator->status = LODE_READ_FAILED;
    elf_cursor cursor = {bytes, get_format(plan)};
    return relocator->status == LODE_OK ? (lode_word)elf_read_word(&cursor) : 0;
}

/* Without an explicit addend, the word at the location is the addend. */
static void relocate_word(load_relocator *relocator, lode_word location, const lode_word *addend)
{
    const lode_plan *plan = relocator->plan;
    size_t size = plan->word_size;
    const lode_segment *segment = find_segment(plan, location);
    if (!segment) {
        relocator->status = LODE_RELOCATION_OUTSIDE_SEGMENTS;
        return;
    }
    lode_word address = segment->address + (location - segment->linked_address);
    lode_word value = plan->base + (addend ? *addend : read_word(relocator, &location));
    if (relocator->file || relocator->status != LODE_OK)
        return;
    uint8_t bytes[8];
    for (size_t index = 0; index < size; index++, value >>= 8)
        bytes[plan->is_big_endian ? size - 1 - index : index] = (uint8_t)value;
    lode_source word = {lode_read_memory, bytes, size};
    relocator->status = transfer_bytes(plan, address, size, &word, 0);
}

static void relocate_table(load_relocator *relocator, lode_word start, lode_word size,
                           bool has_addends)
{
    const lode_plan *plan = relocator->plan;
    lode_word next = start;
    while (next - start < size && relocator->status == LODE_OK) {
        lode_word location = read_word(relocator, &next);
        uint32_t type = (uint32_t)read_word(relocator, &next); /* these kinds name no symbol */
        lode_word addend = has_addends ? read_word(relocator, &next) : 0;
        if (type == 0)
            continue;
        if (type == get_relative_type(plan->machine))
            relocate_word(relocator, location, has_addends ? &addend : NULL);
        else
            relocator->status = LODE_UNSUPPORTED_RELOCATION;
    }
}

/* RELR: an even word is an address. An odd one is a bitmap of the words that follow. */
static void relocate_packed_table(load_relocator *relocator, lode_word start, lode_word size)
{
    size_t word_size = relocator->plan->word_size;
    lode_word next = start;
    lode_word location = 0;
    while (next - start < size && relocator->status == LODE_OK) {
        lode_word word = read_word(relocator, &next);
        size_t count = 8 * word_size - 1;
        if (!(word & 1)) {
            location = word;
            word = 2;
            count = 1;
        }
        for (; count > 0; count--, location += word_size) {
            word >>= 1;
            if (word & 1)
                relocate_word(relocator, location, NULL);
        }
    }
}

static lode_status relocate_image(const lode_plan *plan, const lode_source *file)
{
    if (plan->target->has_dynamic_linker)
        return LODE_OK;
    load_relocator relocator = {plan, file, LODE_OK};
    lode_word values[TAG_RELR + 1]; /* by tag */
    copy_bytes((uint8_t *)values, NULL, sizeof values);
    for (lode_word next = plan->dynamic.start; next - plan->dynamic.start < plan->dynamic.size;) {
        lode_word tag = read_word(&relocator, &next);
        lode_word value = read_word(&relocator, &next);
        if (tag == TAG_END)
            break;
        if (tag == TAG_NEEDED)
            return LODE_NEEDS_DYNAMIC_LINKER;
        if (tag <= TAG_RELR)
            values[tag] = value;
    }
    if (values[TAG_PLT_SIZE] > 0)
        return LODE_UNSUPPORTED_RELOCATION;
    relocate_table(&relocator, values[TAG_RELA], values[TAG_RELA_SIZE], true);
    relocate_table(&relocator, values[TAG_REL], values[TAG_REL_SIZE], false);
    relocate_packed_table(&relocator, values[TAG_RELR], values[TAG_RELR_SIZE]);
    return relocator.status;
}

/* ---- From a file ---- */

lode_status lode_plan_file(lode_plan *plan, const lode_source *source)
{
    lode_word headers_end;
    lode_status status = plan_segments(plan, source, source->size, &headers_end);
    return status == LODE_OK ? relocate_image(plan, source) : status;
}

static lode_status copy_segments(const lode_plan *plan, const lode_source *source)
{
    lode_status status = clear_around_contents(plan);
    return status == LODE_OK ? copy_contents(plan, source, 0) : status;
}

lode_status lode_load(const lode_plan *plan, const lode_source *source)
{
    lode_status status = copy_segments(plan, source);
    return status == LODE_OK ? relocate_image(plan, NULL) : status;
}

/* ---- From a stream ---- */

/* Plans from the bytes so far, and copies those that belong to a segment. */
static lode_status plan_stream(lode_stream *stream)
{
    lode_source headers = {lode_read_memory, stream->headers, stream->offset};
    lode_status status = plan_segments(stream->plan, &headers, (lode_word)-1, &stream->wanted);
    stream->is_planned = status == LODE_OK;
    return stream->is_planned ? copy_segments(stream->plan, &headers) : status;
}

static lode_status add_header_byte(lode_stream *stream, uint8_t byte)
{
    stream->headers[stream->offset++] = byte;
    if (stream->offset < MAX_RECORD_SIZE || stream->offset < stream->wanted)
        return LODE_OK;
    lode_status status = plan_stream(stream);
    if (status != LODE_TRUNCATED_HEADERS)
        return status;
    bool can_wait = stream->wanted > stream->offset && stream->wanted <= stream->header_capacity;
    return can_wait ? LODE_OK : LODE_HEADERS_TOO_FAR;
}

lode_status lode_stream_write(lode_stream *stream, const void *data, size_t size)
{
    const uint8_t *bytes = data;
    for (; size > 0 && !stream->is_planned && stream->status == LODE_OK; size--)
        stream->status = add_header_byte(stream, *bytes++);
    if (size > 0 && stream->status == LODE_OK) {
        lode_source piece = {lode_read_memory, (void *)bytes, size};
        stream->status = copy_contents(stream->plan, &piece, stream->offset);
        stream->offset += size;
    }
    return stream->status;
}

lode_status lode_stream_finish(lode_stream *stream)
{
    const lode_plan *plan = stream->plan;
    if (stream->status == LODE_OK && !stream->is_planned)
        stream->status = plan_stream(stream);
    if (stream->status != LODE_OK)
        return stream->status;
    for (const lode_segment *segment = plan->segments; segment < get_segments_end(plan);
         segment++) {
        if (segment->file_size &&
            !fits_in_range(segment->file_offset, segment->file_size, stream->offset))
            return LODE_TRUNCATED_SEGMENT;
    }
    return relocate_image(plan, NULL);
}
