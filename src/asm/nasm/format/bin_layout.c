/* Reads the attributes of the sections of a flat image, and assigns their addresses. */
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/bin.h"
#include "asm/nasm/layout/fragment.h"

constexpr int DEFAULT_ALIGNMENT = 4;

asm_tokens bin_locate_section(asm_state *as, const asm_section *section)
{
    statement_forget(as);
    if (bin_details(section)->declaration)
        statement_resume(as, bin_details(section)->declaration);
    return AT_LINE;
}

/* ---- Attributes ---- */

static void read_attribute(asm_state *as, bin_section *details, format_attribute attribute)
{
    lode_string name = attribute.name;
    bin_placement *placement = words_consume_prefix(&name, "v") ? &details->run : &details->load;
    bool is_start = word_is(name, "start");
    int64_t number;
    if (word_is(name, "follows") && attribute.value.size) {
        placement->follows = attribute.value;
    } else if (!(is_start || word_is(name, "align")) || !attribute.value.size) {
        if (!word_is_one_of(name, "progbits nobits"))
            asm_warn(as, WARNING_OTHER, AT_LINE,
                     "'%.*s' is not a section attribute in a flat image",
                     STRING_ARGS(attribute.name));
    } else if (!expression_evaluate_text(as, attribute.value, "section", &number)) {
        return;
    } else if (is_start && placement->has_address && placement->address != (uint64_t)number) {
        asm_error(as, AT_LINE, "this section starts at 0x%lx already", placement->address);
    } else if (is_start) {
        placement->has_address = true;
        placement->address = (uint64_t)number;
    } else if (!is_power_of_two((uint64_t)number)) {
        asm_error(as, AT_LINE, "an alignment must be a power of two, not %ld", number);
    } else if ((uint64_t)number > placement->alignment) {
        placement->alignment = (uint64_t)number;
    }
}

static void check_placement(asm_state *as, const bin_placement *placement)
{
    if (placement->has_address && placement->follows.size)
        asm_error(as, AT_LINE, "a section has a start or follows another, but not both");
    if (placement->has_address && placement->alignment && placement->address % placement->alignment)
        asm_error(as, AT_LINE, "0x%lx is not a multiple of the alignment %lu", placement->address,
                  placement->alignment);
    if (placement->follows.size && !section_find(as, placement->follows))
        asm_error(as, AT_LINE, "there is no section '%.*s' to follow",
                  STRING_ARGS(placement->follows));
}

static bool is_given(const bin_placement *placement)
{
    return placement->has_address || placement->alignment || placement->follows.size;
}

/* A nobits section has only the address that it runs at, however that was given. */
static void complete_placements(const asm_section *section)
{
    bin_section *details = bin_details(section);
    if (section->alignment > details->load.alignment)
        details->load.alignment = section->alignment;
    if (section->has_contents)
        return;
    if (details->load.alignment > details->run.alignment)
        details->run.alignment = details->load.alignment;
    if (details->load.has_address || details->load.follows.size)
        details->run = details->load;
    details->load.follows = (lode_string){};
}

static void read_attributes(asm_state *as)
{
    const bin_state *state = as->format_state;
    VECTOR_EACH (attributes, &state->attributes) {
        statement_resume(as, attributes->statement);
        bin_section *details = bin_details(attributes->section);
        lode_string text = attributes->text;
        for (format_attribute attribute; format_consume_attribute(&text, &attribute);)
            read_attribute(as, details, attribute);
        check_placement(as, &details->load);
        check_placement(as, &details->run);
        if (!attributes->section->has_contents && is_given(&details->load) &&
            is_given(&details->run))
            asm_error(as, AT_LINE,
                      "a nobits section has one address: give start or vstart, not both");
    }
    VECTOR_EACH (section, &as->sections)
        complete_placements(*section);
}

/* ---- Addresses ---- */

static void place_after(bin_placement *placement, uint64_t address)
{
    if (!placement->alignment)
        placement->alignment = DEFAULT_ALIGNMENT;
    placement->address = align_up(address, placement->alignment);
    placement->has_address = true;
}

/* `end` is that of the image so far. A section with `vfollows=` is left to
 * place_remaining_sections(). */
static void place_with_bytes(bin_section *details, uint64_t end)
{
    if (!details->load.has_address)
        place_after(&details->load, end);
    if (!details->run.has_address && !details->run.follows.size) {
        uint64_t alignment = details->run.alignment;
        details->run.address = alignment ? align_up(end, alignment) : details->load.address;
        details->run.has_address = true;
    }
}

static bool place_in_image(asm_state *as, const section_list *order)
{
    bin_state *state = as->format_state;
    bin_placement *first = &bin_details(order->items[0])->load;
    if (!first->has_address)
        first->address = align_up(state->origin, first->alignment ? first->alignment : 1);
    first->has_address = true;
    if (!state->has_origin)
        state->origin = first->address;

    uint64_t end = first->address;
    const asm_section *last = nullptr;
    VECTOR_EACH (entry, order) {
        const asm_section *section = *entry;
        bin_section *details = bin_details(section);
        place_with_bytes(details, end);
        if (details->load.address < state->origin && section->size)
            return asm_error(as, bin_locate_section(as, section),
                             "'%s' starts at 0x%lx, before the origin 0x%lx", section->name.data,
                             details->load.address, state->origin);
        if (details->load.address < end && section->size)
            return asm_error(as, bin_locate_section(as, section),
                             "'%s' starts at 0x%lx, but '%s' reaches to 0x%lx", section->name.data,
                             details->load.address, last->name.data, end);
        if (details->load.address >= end) {
            end = details->load.address + (uint64_t)section->size;
            last = section;
        }
    }
    return true;
}

/* The section whose run-time end is this one's run-time start. */
static asm_section *get_predecessor(const asm_state *as, const asm_section *section,
                                    const asm_section *last_with_bytes)
{
    const bin_section *details = bin_details(section);
    if (details->run.follows.size)
        return section_find(as, details->run.follows);
    return (asm_section *)(details->previous ? details->previous : last_with_bytes);
}

/* Follows each chain of predecessors to a section that has its address, and then places the chain
 * in reverse. A chain longer than the list of sections is a cycle. */
static bool place_remaining_sections(asm_state *as, const section_list *order,
                                     const asm_section *last_with_bytes)
{
    section_list chain = {};
    VECTOR_EACH (section, order) {
        asm_section *before = *section;
        for (; !bin_details(before)->run.has_address && chain.count <= order->count;
             before = get_predecessor(as, before, last_with_bytes))
            VECTOR_PUSH(&chain, before);
        if (chain.count > order->count) {
            VECTOR_FREE(&chain);
            return asm_error(as, bin_locate_section(as, before),
                             "'%s' is in a circle of vfollows=", before->name.data);
        }
        for (; chain.count; before = chain.items[--chain.count])
            place_after(&bin_details(*VECTOR_LAST(&chain))->run,
                        bin_details(before)->run.address + (uint64_t)before->size);
        if (!(*section)->has_contents)
            bin_details(*section)->load.address = bin_details(*section)->run.address;
    }
    VECTOR_FREE(&chain);
    return true;
}

bool bin_place_sections(asm_state *as)
{
    read_attributes(as);
    section_list order = {};
    bool is_valid =
        !as->messages.has_error && bin_order_sections(as, &order) && place_in_image(as, &order);
    const asm_section *last_with_bytes = is_valid ? *VECTOR_LAST(&order) : nullptr;
    VECTOR_EACH (section, &as->sections) {
        if (!(*section)->has_contents)
            VECTOR_PUSH(&order, *section);
    }
    ((bin_state *)as->format_state)->order = order;
    return is_valid && place_remaining_sections(as, &order, last_with_bytes);
}
