#include "link/output/chunks.h"

#include "link/relocation/emit_relocs.h"
#include "link/section/eh_frame.h"
#include "link/section/input_sections.h"
#include "link/section/merge.h"
#include "link/section/shrunk_section.h"
#include "link/synthetic/thunks.h"
#include "link/target/target.h"

enum {
    REWRITTEN_REACH = 32, /* relaxing uses no byte further from a relocation's location */
    CHUNKS_PER_LARGE_MEMBER = 4,
    RELOCATIONS_PER_TASK = 64 << 10,
};

/* ---- Building ---- */

/* The number of the output's fill entries that start at or before `offset`. */
static size_t count_fills_up_to(const output_section *output, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = output->fills.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (output->fills.items[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Fills the part within the chunk of the gap from `gap_start` to `end`. The pattern starts anew at
 * `gap_start` and at each fill entry. Without a pattern, code is padded with NOPs. */
static void fill_gap(const linker *link, const file_chunk *chunk, uint8_t *out, uint64_t gap_start,
                     uint64_t end)
{
    const output_section *output = chunk->output;
    for (uint64_t start = max_u64(gap_start, chunk->start), stop; start < end; start = stop) {
        size_t count = count_fills_up_to(output, start);
        output_fill fill = count ? output->fills.items[count - 1] : (output_fill){};
        stop = count < output->fills.count ? min_u64(output->fills.items[count].offset, end) : end;
        uint64_t origin = max_u64(fill.offset, gap_start);
        uint8_t *bytes = out + (start - chunk->start);
        for (uint64_t offset = start; fill.pattern.size && offset < stop; offset++)
            *bytes++ = (uint8_t)fill.pattern.data[(offset - origin) % fill.pattern.size];
        if (!fill.pattern.size && (output->flags & SHF_EXECINSTR) && output->has_inputs &&
            link->target->fill_code)
            link->target->fill_code(bytes, stop - start);
        else if (!fill.pattern.size)
            memset(bytes, 0, stop - start);
    }
}

static void write_section(const linker *link, const input_section *section, uint8_t *out,
                          lode_report *report)
{
    if (section->content == CONTENT_BYTES && section->data)
        memcpy(out, section->data, section->size);
    else if (section->content == CONTENT_SHRUNK)
        write_shrunk_section(link, section, out);
    else
        memset(out, 0, section->size);
    if (section->content == CONTENT_MERGED)
        write_merged(link, section, out);
    else if (section->content == CONTENT_EH_FRAME)
        write_eh_frame(link, section, out);
    else if (section->content == CONTENT_SYNTHETIC)
        section->writer(link, section, out);
    if (section->relocations && link->options->is_relocatable)
        update_addends(link, section, out, report);
    else if (section->relocations)
        link->target->apply_relocations(link, section, ALL_RELOCATIONS, out, report);
    if (UNLIKELY(section->has_patches))
        branch_to_patches(link, section, out, report);
}

/* The margins are for malformed input, whose relocations may reach over a cut. */
static lode_string build_piece(const linker *link, file_chunk *chunk, lode_buffer *buffer)
{
    const input_section *section =
        &link->sections[chunk->output->members.items[chunk->first_member]];
    uint64_t start = chunk->start - section->offset;
    lode_string input = {(const char *)section->data + start, chunk->end - chunk->start};
    if (chunk->reloc_span.first == chunk->reloc_span.end)
        return input;
    buffer->count = 0;
    buffer_fill(buffer, 0, REWRITTEN_REACH);
    buffer_append_string(buffer, input);
    buffer_fill(buffer, 0, REWRITTEN_REACH);
    char *bytes = buffer->items + REWRITTEN_REACH;
    link->target->apply_relocations(link, section, chunk->reloc_span, (uint8_t *)bytes - start,
                                    &chunk->report);
    return (lode_string){bytes, input.size};
}

lode_string build_chunk(const linker *link, file_chunk *chunk, lode_buffer *buffer)
{
    if (chunk->is_piece)
        return build_piece(link, chunk, buffer);
    if (chunk->output->packed)
        return (lode_string){chunk->output->packed + chunk->start, chunk->end - chunk->start};
    buffer->count = 0;
    uint8_t *out = (uint8_t *)buffer_extend(buffer, chunk->end - chunk->start);
    uint64_t done = 0;
    if (chunk->first_member > 0) {
        const input_section *previous =
            &link->sections[chunk->output->members.items[chunk->first_member - 1]];
        done = previous->offset + previous->size;
    }
    for (size_t index = chunk->first_member; index < chunk->member_end; index++) {
        const input_section *section = &link->sections[chunk->output->members.items[index]];
        fill_gap(link, chunk, out, done, section->offset);
        if (section->size)
            write_section(link, section, out + (section->offset - chunk->start), &chunk->report);
        done = section->offset + section->size;
    }
    fill_gap(link, chunk, out, done, chunk->end);
    return buffer_string(buffer);
}

/* ---- Cutting ---- */

typedef struct {
    elf_relocations table;
    atomic_bool is_unsorted;
} order_check;

ALWAYS_INLINE uint64_t get_relocation_offset(const elf_relocations *table, size_t position)
{
    return read_input_relocation(table, position).offset;
}

static void check_order(void *context, parallel_range range)
{
    order_check *check = context;
    for (size_t position = max_u64(range.start, 1); position < range.end; position++) {
        if (get_relocation_offset(&check->table, position - 1) >
            get_relocation_offset(&check->table, position)) {
            check->is_unsorted = true;
            return;
        }
    }
}

/* Those that change the section's bytes. */
static elf_relocations get_applied_relocations(const linker *link, const input_section *section)
{
    if (link->options->is_relocatable && link->target->has_addends)
        return (elf_relocations){0};
    return section_relocations(get_section_object(link, section), section);
}

static bool can_be_split(const linker *link, const input_section *section)
{
    if (section->content != CONTENT_BYTES || !section->data || section->has_patches)
        return false;
    order_check check = {.table = get_applied_relocations(link, section)};
    if (check.table.count && link->options->is_relocatable)
        return false;
    parallel_for_ranges(link->pool, check.table.count, RELOCATIONS_PER_TASK, check_order, &check);
    return !check.is_unsorted &&
           (!check.table.count ||
            get_relocation_offset(&check.table, check.table.count - 1) < section->size);
}

static uint32_t find_first_relocation_from(const elf_relocations *table, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (get_relocation_offset(table, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

/* The first offset from `target_offset` on that no relocation reaches over. It may be past the end.
 */
static uint64_t find_split_offset(const linker *link, const elf_relocations *table,
                                  uint64_t target_offset)
{
    for (size_t next = find_first_relocation_from(table, target_offset);; next++) {
        uint64_t before = next > 0 ? get_relocation_offset(table, next - 1) : 0;
        uint64_t cut = max_u64(target_offset, before + REWRITTEN_REACH);
        if (next == table->count || cut + REWRITTEN_REACH <= get_relocation_offset(table, next))
            return cut;
        if (next > 0 && before < get_relocation_offset(table, next) &&
            relocation_is_independent(link, table, next))
            return get_relocation_offset(table, next);
    }
}

static void split_member(const linker *link, file_chunk piece, uint64_t size, chunk_vector *chunks)
{
    const input_section *section = &link->sections[piece.output->members.items[piece.first_member]];
    elf_relocations table = get_applied_relocations(link, section);
    for (uint64_t start = 0, end; start < section->size; start = end) {
        end = min_u64(find_split_offset(link, &table, start + size), section->size);
        piece.start = section->offset + start;
        piece.end = section->offset + end;
        piece.reloc_span.first = piece.reloc_span.end;
        piece.reloc_span.end =
            end < section->size ? find_first_relocation_from(&table, end) : (uint32_t)table.count;
        VECTOR_PUSH(chunks, piece);
    }
}

/* Takes the members that start within `size` bytes. True if it stops before one that is to be cut.
 */
static bool fill_chunk(const linker *link, file_chunk *chunk, uint64_t size)
{
    const output_section *output = chunk->output;
    uint64_t limit = chunk->end = min_u64(chunk->start + size, output->size);
    for (; !output->packed && chunk->member_end < output->members.count; chunk->member_end++) {
        const input_section *section = &link->sections[output->members.items[chunk->member_end]];
        if (section->offset >= limit)
            break;
        if (section->size > CHUNKS_PER_LARGE_MEMBER * size && can_be_split(link, section)) {
            chunk->end = section->offset;
            return true;
        }
        chunk->end = max_u64(chunk->end, section->offset + section->size);
    }
    return false;
}

void cut_chunks(const linker *link, const output_section *output, uint64_t size,
                chunk_vector *chunks)
{
    file_chunk chunk = {.output = output};
    while (chunk.start < output->size) {
        bool meets_large_member = fill_chunk(link, &chunk, size);
        if (chunk.end > chunk.start)
            VECTOR_PUSH(chunks, chunk);
        if (meets_large_member) {
            file_chunk piece = {output, .first_member = chunk.member_end++, .is_piece = true};
            split_member(link, piece, size, chunks);
        }
        chunk.start = VECTOR_LAST(chunks)->end;
        chunk.first_member = chunk.member_end;
    }
}
