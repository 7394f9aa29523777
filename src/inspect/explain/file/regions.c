/* Divides the file and its memory into named parts. */
#include "inspect/explain/file/layout.h"

enum {
    MIN_GAP_SIZE = 64,     /* less is the alignment of the next part, and is not shown */
    MAX_REGION_COUNT = 96, /* beyond this, neighbours are shown as one */
};

typedef VECTOR(file_region) region_list;

/* ---- What the headers name ---- */

static void claim_table(const file_layout *layout, region_list *claims, const char *name,
                        const char *purpose, uint64_t offset, uint64_t size)
{
    file_region region = {name,
                          purpose,
                          REGION_HEADERS,
                          .is_in_file = true,
                          .segment = NO_SEGMENT,
                          .offset = offset,
                          .size = size,
                          .is_header_table = true};
    for (size_t index = 0; index < layout->plan.segment_count && !region.is_in_memory; index++) {
        const lode_segment *segment = &layout->segments[index];
        if (offset - segment->file_offset < segment->file_size) {
            region.segment = index;
            region.is_in_memory = true;
            region.address = segment->address + offset - segment->file_offset;
        }
    }
    if (size)
        VECTOR_PUSH(claims, region);
}

static void claim_section(const file_layout *layout, region_list *claims,
                          const elf_section *section)
{
    const elf_view *view = &layout->view;
    const char *name = view_get_section_name(view, section);
    file_region region = {
        .name = name,
        .kind = layout_get_section_kind(section, name),
        .is_in_file = section->type != SHT_NOBITS,
        .segment = section->flags & SHF_ALLOC ? layout_find_segment_at(layout, section->address)
                                              : NO_SEGMENT,
        .offset = section->offset,
        .address = section->address,
        .size = section->size,
    };
    /* Each thread gets its own zeroed variables, so the segment has no space for them. */
    region.is_in_memory =
        region.segment != NO_SEGMENT && (region.is_in_file || !(section->flags & SHF_TLS));
    elf_bytes contents;
    if (section->type == SHT_NULL || !region.size || !(region.is_in_file || region.is_in_memory) ||
        !view_check(view, section, elf_section_contents(&view->elf, section, &contents)))
        return;
    VECTOR_PUSH(claims, region);
}

static int compare_claims(const void *left, const void *right)
{
    const file_region *first = left;
    const file_region *second = right;
    if (first->segment != second->segment)
        return compare_numbers(first->segment, second->segment);
    return first->is_in_memory ? compare_numbers(first->address, second->address)
                               : compare_numbers(first->offset, second->offset);
}

static region_list find_claims(const file_layout *layout)
{
    const elf_file *file = &layout->view.elf;
    const elf_header *header = &file->header;
    region_list claims = {0};
    claim_table(layout, &claims, "ELF header",
                "Says what the file is: its machine, its entry point, and where its two tables of "
                "headers are.",
                0, elf_header_size(header->format));
    claim_table(layout, &claims, "program headers",
                "The list of segments. It is all that a loader reads: sections are only for "
                "linkers and other tools.",
                header->segments_offset, (uint64_t)file->segment_count * header->segment_size);
    claim_table(layout, &claims, "section headers",
                "The list of sections, for linkers and debuggers. A program runs without it.",
                header->sections_offset, (uint64_t)file->section_count * header->section_size);
    for (uint32_t index = 1; index < file->section_count; index++) {
        elf_section section = view_get_section(&layout->view, index);
        claim_section(layout, &claims, &section);
    }
    qsort(claims.items, claims.count, sizeof *claims.items, compare_claims);
    return claims;
}

static uint64_t get_start(const file_region *region)
{
    return region->is_in_memory ? region->address : region->offset;
}

static bool is_relro(const file_layout *layout, const file_region *region)
{
    return region->is_in_memory && region->size <= layout->sealed.size &&
           region->address - layout->sealed.start <= layout->sealed.size - region->size;
}

/* Each joins more than the one before. */
typedef enum : uint8_t {
    JOIN_MESSAGES, /* a C library has dozens for the linker, each in a section of its own */
    JOIN_ONE_KIND,
    JOIN_ANY,
} join_rule;

static bool is_message(const file_region *region)
{
    return string_starts_with(string_from(region->name), STRING(".gnu.warning."));
}

static bool is_contents(const file_region *region)
{
    return region->kind != REGION_HEADERS && region->kind != REGION_TOOLS;
}

static bool may_join(const file_layout *layout, const file_region *first, const file_region *second,
                     join_rule rule)
{
    if (first->segment != second->segment || first->is_in_file != second->is_in_file ||
        is_relro(layout, first) != is_relro(layout, second))
        return false;
    if (rule == JOIN_ANY)
        return first->kind == second->kind || (is_contents(first) && is_contents(second));
    bool is_near = get_start(second) - (get_start(first) + first->size) < MIN_GAP_SIZE;
    return is_near && first->kind == second->kind &&
           (rule == JOIN_ONE_KIND || (is_message(first) && is_message(second)));
}

/* Where the run that starts at `first` ends. */
static size_t find_run_end(const file_layout *layout, const region_list *claims, size_t first,
                           join_rule rule)
{
    size_t end = first + 1;
    while (end < claims->count &&
           may_join(layout, &claims->items[end - 1], &claims->items[end], rule))
        end++;
    return end;
}

static size_t count_runs(const file_layout *layout, const region_list *claims, join_rule rule)
{
    size_t count = 0;
    for (size_t first = 0; first < claims->count; first = find_run_end(layout, claims, first, rule))
        count++;
    return count;
}

static void join_neighbours(file_layout *layout, region_list *claims)
{
    join_rule rule = JOIN_MESSAGES;
    while (rule < JOIN_ANY && count_runs(layout, claims, rule) > MAX_REGION_COUNT)
        rule++;
    size_t kept = 0;
    for (size_t first = 0, end; first < claims->count; first = end) {
        end = find_run_end(layout, claims, first, rule);
        file_region joined = claims->items[first];
        const file_region *last = &claims->items[end - 1];
        joined.size = get_start(last) + last->size - get_start(&joined);
        joined.gap_size = joined.size;
        for (size_t index = first; index < end; index++)
            joined.gap_size -= min_u64(claims->items[index].size, joined.gap_size);
        if (end - first > 1) {
            joined.purpose = arena_format(&layout->arena, "%zu sections, from %s to %s.",
                                          end - first, joined.name, last->name)
                                 .data;
            joined.name =
                arena_format(&layout->arena, "%zu from %s", end - first, joined.name).data;
        }
        claims->items[kept++] = joined;
    }
    claims->count = kept;
}

/* ---- What they leave over ---- */

static void add_region(file_layout *layout, file_region region)
{
    region.is_relro = region.segment != NO_SEGMENT && is_relro(layout, &region);
    if (!region.purpose)
        region.purpose = layout_get_section_purpose(&layout->arena, region.name, region.kind);
    VECTOR_PUSH(&layout->regions, region);
}

static bool is_filler(const file_layout *layout, uint64_t offset, uint64_t size)
{
    const uint8_t *bytes = layout->view.elf.bytes.data + offset;
    return memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void add_unnamed_bytes(file_layout *layout, size_t index, uint64_t start, uint64_t size)
{
    const lode_segment *segment = &layout->segments[index];
    file_region region = {.is_in_file = true,
                          .is_in_memory = true,
                          .segment = index,
                          .offset = segment->file_offset + start,
                          .address = segment->address + start,
                          .size = size};
    bool has_sections = layout->view.elf.section_count;
    if (has_sections && size < MIN_GAP_SIZE)
        return;
    if (has_sections && (layout->is_firmware || is_filler(layout, region.offset, size))) {
        region.kind = REGION_PADDING;
        region.name = "padding";
        region.purpose = "Brings the next part to the address that it asks for.";
    } else {
        region.kind = segment->permissions & LODE_EXECUTE ? REGION_CODE
                      : segment->permissions & LODE_WRITE ? REGION_DATA
                                                          : REGION_CONSTANTS;
        region.name = layout_get_kind_name(region.kind);
        region.purpose =
            "No section names these bytes, so only the segment's permissions tell what they are.";
    }
    add_region(layout, region);
}

/* From `start` up to `end`, which count from the segment's own start. */
static void fill_segment(file_layout *layout, size_t index, uint64_t start, uint64_t end)
{
    const lode_segment *segment = &layout->segments[index];
    uint64_t middle = segment->file_size < start ? start
                      : segment->file_size < end ? segment->file_size
                                                 : end;
    if (start < middle)
        add_unnamed_bytes(layout, index, start, middle - start);
    bool is_shown =
        end == segment->memory_size || (end - middle >= MIN_GAP_SIZE && !layout->is_firmware);
    if (middle < end && is_shown)
        add_region(layout, (file_region){"zeros", .kind = REGION_ZEROS, .is_in_memory = true,
                                         .segment = index, .address = segment->address + middle,
                                         .size = end - middle});
}

static void add_outside(file_layout *layout, region_kind kind, const char *name, uint64_t start,
                        uint64_t end)
{
    file_region region = {name,
                          .kind = kind,
                          .is_in_memory = true,
                          .segment = NO_SEGMENT,
                          .address = start,
                          .size = end - start};

    region.purpose =
        kind == REGION_PADDING
            ? "Memory is mapped in whole pages of 4 KiB. This much of one belongs to no segment."
            : "Nothing is mapped between these two segments.";
    if (start < end)
        add_region(layout, region);
}

/* The memory between two segments; either may be NULL. */
static void add_between(file_layout *layout, const lode_segment *before, const lode_segment *after)
{
    uint64_t mask = layout->plan.page_mask;
    uint64_t start = before ? before->address + before->memory_size : after->address & ~mask;
    uint64_t end = after ? after->address : (start + mask) & ~mask;
    uint64_t hole_start = (start + mask) & ~mask;
    uint64_t hole_end = end & ~mask;
    if (hole_start > hole_end || hole_start < start)
        hole_start = hole_end = end;
    add_outside(layout, REGION_PADDING, before ? "rest of the page" : "start of the page", start,
                hole_start);
    add_outside(layout, REGION_UNMAPPED, "not mapped", hole_start, hole_end);
    add_outside(layout, REGION_PADDING, "start of the page", hole_end, end);
    if (start < end)
        layout->memory_size += end - start - (hole_end - hole_start);
}

/* Returns the first claim that is not in memory. */
static const file_region *add_memory(file_layout *layout, const file_region *claim,
                                     const file_region *end)
{
    size_t count = layout->plan.segment_count;
    for (size_t index = 0; index < count; index++) {
        const lode_segment *segment = &layout->segments[index];
        add_between(layout, index ? segment - 1 : NULL, segment);
        uint64_t done = 0;
        for (; claim < end && claim->segment == index; claim++) {
            uint64_t start = claim->address - segment->address;
            uint64_t remaining_size = segment->memory_size - start;
            if (done < start)
                fill_segment(layout, index, done, start);
            add_region(layout, *claim);
            done = max_u64(done, start + min_u64(claim->size, remaining_size));
        }
        fill_segment(layout, index, done, segment->memory_size);
        layout->memory_size += segment->memory_size;
    }
    if (count)
        add_between(layout, &layout->segments[count - 1], NULL);
    return claim;
}

static int compare_offsets(const void *left, const void *right)
{
    const file_region *first = *(file_region *const *)left;
    const file_region *second = *(file_region *const *)right;
    return first->offset != second->offset ? compare_numbers(first->offset, second->offset)
                                           : (first > second) - (first < second);
}

static void order_by_offset(file_layout *layout)
{
    layout->file_order.count = 0;
    VECTOR_EACH (region, &layout->regions) {
        if (region->is_in_file)
            VECTOR_PUSH(&layout->file_order, region);
    }
    if (layout->file_order.count)
        qsort(layout->file_order.items, layout->file_order.count, sizeof(file_region *),
              compare_offsets);
}

static void add_file_gaps(file_layout *layout)
{
    region_list gaps = {0};
    uint64_t done = 0;
    uint64_t file_size = layout->view.elf.bytes.size;
    order_by_offset(layout);
    for (size_t index = 0; index <= layout->file_order.count; index++) {
        const file_region *next =
            index < layout->file_order.count ? layout->file_order.items[index] : NULL;
        uint64_t end = next ? next->offset : file_size;
        if (end > done && end <= file_size && end - done >= MIN_GAP_SIZE)
            VECTOR_PUSH(&gaps, (file_region){.is_in_file = true,
                                             .segment = NO_SEGMENT,
                                             .offset = done,
                                             .size = end - done});
        if (next && done < next->offset + next->size)
            done = next->offset + next->size;
    }
    VECTOR_EACH (gap, &gaps) {
        bool is_padding = is_filler(layout, gap->offset, gap->size);
        gap->kind = is_padding ? REGION_PADDING : REGION_TOOLS;
        gap->name = is_padding ? "padding" : "unclaimed bytes";
        gap->purpose =
            is_padding ? "A segment can be mapped straight from the file only if it starts at the "
                         "same offset within a page as in memory. This brings the next one there."
                       : "No header accounts for these bytes. They may be a signature or an "
                         "attached archive, or what is left of a corrupt file.";
        add_region(layout, *gap);
    }
    VECTOR_FREE(&gaps);
    order_by_offset(layout);
}

void layout_find_regions(file_layout *layout)
{
    region_list claims = find_claims(layout);
    join_neighbours(layout, &claims);
    const file_region *end = claims.items + claims.count;
    for (const file_region *claim = add_memory(layout, claims.items, end); claim < end; claim++)
        add_region(layout, *claim);
    add_file_gaps(layout);
    VECTOR_FREE(&claims);
}

const file_region *layout_find_region_at(const file_layout *layout, uint64_t address)
{
    VECTOR_EACH (region, &layout->regions) {
        if (region->segment != NO_SEGMENT && address - region->address < region->size)
            return region;
    }
    return NULL;
}

const file_region *layout_get_side_region(const file_layout *layout, bool is_memory, size_t index)
{
    const firmware_layout *firmware = &layout->firmware;
    if (layout->is_firmware && is_memory)
        return index < firmware->ram.count ? firmware->ram.items[index] : NULL;
    if (layout->is_firmware)
        return index < firmware->rom.count ? firmware->rom.items[index] : NULL;
    if (!is_memory)
        return index < layout->file_order.count ? layout->file_order.items[index] : NULL;
    bool is_left = index < layout->regions.count && layout->regions.items[index].is_in_memory;
    return is_left ? &layout->regions.items[index] : NULL;
}
