/* Cuts a section into ranges: at its labels, and between them wherever threads can share it. */
#include "format/elf_encode.h"
#include "inspect/objdump/listing.h"

enum {
    BATCH_SIZE = 8 << 10,
    MAX_SEARCH_LENGTH = 512,
    MAX_BLOCK_SIZE = 20, /* of a Thumb IT or VPT instruction and the four that it predicates */
};

/* x86 instruction boundaries are known only by decoding from the start. But one of any 15
 * consecutive bytes starts an instruction, and decodings from all 15 soon converge. The offset at
 * which they do is a true boundary. Returns it, or 0. */
static size_t find_x86_boundary(const code_listing *listing, size_t offset, size_t limit)
{
    const uint8_t *bytes = listing->bytes.data;
    size_t last = offset + MAX_SEARCH_LENGTH;
    if (last + 2 * DISASM_MAX_BYTES > limit)
        return 0;
    /* Bit N is set while one of the decodings has an instruction that starts at `offset` + N. */
    for (uint32_t starts = (1U << DISASM_MAX_BYTES) - 1; offset < last; offset++, starts >>= 1) {
        if (starts == 1)
            return offset;
        if (!(starts & 1))
            continue;
        /* Zeros may be skipped, which is a step of another size. */
        if (memcmp(bytes + offset, (uint8_t[MIN_SKIPPED_ZEROS]){0}, MIN_SKIPPED_ZEROS) == 0)
            return 0;
        disasm_instruction instruction;
        get_options(listing->object)
            ->backend.decode(&listing->style, bytes + offset, limit - offset, 0, &instruction);
        starts |= 1U << instruction.length;
    }
    return 0;
}

/* A halfword that cannot start a 32-bit instruction always ends an instruction. */
static bool is_thumb_boundary(const uint8_t *next)
{
    for (size_t distance = 2; distance <= MAX_BLOCK_SIZE; distance += 2) {
        uint16_t halfword = load16(next - distance);
        bool may_start_block =
            (halfword >> 8 == 0xbf && halfword & 15) || (halfword & 0xef00) == 0xee00;
        if (may_start_block)
            return false;
    }
    return load16(next - 2) < 0xe800;
}

/* After a return, since the decoder carries the upper parts of addresses within a function. */
static bool is_riscv_boundary(const uint8_t *next)
{
    return load16(next - 2) == 0x8082 || load32(next - 4) == 0x00008067;
}

/* The same for the other processors. A zero byte may be part of a run that is skipped. */
static size_t find_mapped_boundary(const code_listing *listing, size_t start, size_t offset,
                                   size_t limit)
{
    const code_run *run = find_run_at(&listing->runs, offset);
    size_t step = run->isa == DISASM_THUMB || run->isa == DISASM_RISCV ? 2 : 4;
    size_t first = max_u64(start, run->start);
    size_t end = min_u64(min_u64(limit, offset + BATCH_SIZE / 2),
                         run == VECTOR_LAST(&listing->runs) ? limit : run[1].start);
    if (run->isa == DISASM_UNSUPPORTED || first % step)
        return 0;
    for (offset = align_up(max_u64(offset, first + MAX_BLOCK_SIZE), step); offset < end;
         offset += step) {
        const uint8_t *next = listing->bytes.data + offset;
        if (*next && (step == 4 || (run->isa == DISASM_THUMB ? is_thumb_boundary(next)
                                                             : is_riscv_boundary(next))))
            return offset;
    }
    return 0;
}

static void add_block(code_listing *listing, code_range range)
{
    bool is_shared = !listing->source && !range.is_data && listing->object->out->descriptor >= 0;
    for (size_t offset = range.start + BATCH_SIZE; is_shared && offset < range.limit;
         offset += BATCH_SIZE) {
        while (offset < range.limit && listing->bytes.data[offset - 1] == 0)
            offset++;
        range.end = listing->style.isa == DISASM_X86
                        ? find_x86_boundary(listing, offset, range.limit)
                        : find_mapped_boundary(listing, range.start, offset, range.limit);
        if (range.end) {
            VECTOR_PUSH(&listing->ranges, range);
            range.start = range.end;
            range.has_title = false;
        }
    }
    range.end = range.limit;
    VECTOR_PUSH(&listing->ranges, range);
}

/* ---- --disassemble=NAME ---- */

typedef enum : uint8_t {
    UNTIL_NEVER,
    UNTIL_FUNCTION, /* the symbol is a function without a size */
    UNTIL_LABEL,
} stop_rule;

typedef struct {
    bool is_on;
    stop_rule rule;
    size_t end;
} name_filter;

static bool has_name(const code_listing *listing, size_t position, lode_string name)
{
    code_label *label = listing->own_labels.items[position];
    return string_equal(label->symbol.name, name) ||
           string_equal(get_label_name(listing->labels, label), name);
}

/* Any of an address's names selects it, and the one that did becomes its title. */
static void filter_block(const code_listing *listing, name_filter *filter, size_t offset,
                         size_t *position)
{
    label_list list = listing->own_labels;
    const dump_symbol *first = &list.items[*position]->symbol;
    if (filter->is_on) {
        bool is_compilers =
            first->flags & SYMBOL_LOCAL && string_starts_with(first->name, STRING(".L"));
        filter->is_on =
            filter->rule == UNTIL_NEVER ||
            (filter->rule == UNTIL_FUNCTION ? !(first->flags & SYMBOL_FUNCTION) : is_compilers);
        return;
    }
    lode_string name = string_from(get_options(listing->object)->only_symbol);
    for (size_t index = *position;
         index < list.count && list.items[index]->symbol.address == first->address; index++) {
        const dump_symbol *symbol = &list.items[index]->symbol;
        if (!has_name(listing, index, name))
            continue;
        *position = index;
        filter->is_on = true;
        filter->rule = !(symbol->flags & SYMBOL_FUNCTION) ? UNTIL_LABEL
                       : symbol->size                     ? UNTIL_NEVER
                                                          : UNTIL_FUNCTION;
        if (filter->rule == UNTIL_NEVER && symbol->size < filter->end - offset)
            filter->end = offset + symbol->size;
        return;
    }
}

/* ---- The plan ---- */

static void plan_blocks(code_listing *listing, byte_span span)
{
    const dump_object *object = listing->object;
    label_list list = listing->own_labels;
    uint64_t base = listing->section->address;
    name_filter filter = {.is_on = !get_options(object)->only_symbol, .end = span.end};
    size_t next = labels_find(list, base + span.start);
    for (size_t offset = span.start; offset < filter.end;) {
        code_range block = {.start = offset, .label = next, .has_title = true};
        const dump_symbol *symbol = list.count ? &list.items[next]->symbol : NULL;
        bool is_reached = symbol && symbol->address <= base + offset;
        if (is_reached && get_options(object)->only_symbol)
            filter_block(listing, &filter, offset, &block.label);
        while (next < list.count && list.items[next]->symbol.address <= base + offset)
            next++;
        uint64_t limit = next < list.count ? list.items[next]->symbol.address - base : filter.end;
        block.limit = limit > offset && limit < filter.end ? limit : filter.end;
        block.is_data =
            is_reached && symbol->flags & SYMBOL_OBJECT && !object_shows(object, DUMP_DATA_AS_CODE);
        if (filter.is_on)
            add_block(listing, block);
        offset = block.limit;
    }
}

void listing_plan(code_listing *listing, byte_span span)
{
    listing->ranges.count = listing->batch_starts.count = 0;
    plan_blocks(listing, span);
    size_t size = BATCH_SIZE;
    VECTOR_EACH (range, &listing->ranges) {
        bool needs_previous_range = range->is_data && listing->style.isa != DISASM_X86 &&
                                    listing->batch_starts.count; /* for its group size */
        if (size >= BATCH_SIZE && !needs_previous_range) {
            VECTOR_PUSH(&listing->batch_starts, (size_t)(range - listing->ranges.items));
            size = 0;
        }
        size += range->end - range->start;
    }
    VECTOR_PUSH(&listing->batch_starts, listing->ranges.count);
}
