/* The PLT's records in .eh_frame: one CIE, and an FDE for each PLT section.
 *
 * Profilers and signal handlers unwind from any instruction. All entries of a range are alike, so
 * one DWARF expression derives the CFA from the offset within an entry. */
#include "base/buffer.h"
#include "link/section/input_sections.h"
#include "link/synthetic/plt.h"

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_OFFSET = 0x80,
    OP_AND = 0x1a,
    OP_MUL = 0x1e,
    OP_PLUS = 0x22,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_BREG0 = 0x70,
    ENCODING_PC_RELATIVE_SDATA4 = 0x1b,
    RECORD_ALIGNMENT = 8, /* a gap before the next section would read as a terminator */
};

#define APPEND_BYTES(out, ...) \
    buffer_append(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void append_u32(lode_buffer *out, uint64_t value)
{
    store((uint8_t *)buffer_extend(out, 4), value, 4);
}

/* Pads the record that starts at `offset`, and stores its length. */
static void finish_record(lode_buffer *out, size_t offset)
{
    buffer_fill(out, CFA_NOP, align_up(out->count, RECORD_ALIGNMENT) - out->count);
    store((uint8_t *)out->items + offset, out->count - offset - 4, 4);
}

static void append_cie(const linker *link, lode_buffer *out)
{
    const link_target *target = link->target;
    uint8_t word_size = (uint8_t)elf_word_size(link->format);
    buffer_fill(out, 0, 8);                  /* the length, and the CIE id */
    APPEND_BYTES(out, 1, 'z', 'R', 0);       /* the version, and the augmentation string */
    APPEND_BYTES(out, 1, -word_size & 0x7f); /* the code and data alignment factors */
    APPEND_BYTES(out, target->dwarf_program_counter, 1, ENCODING_PC_RELATIVE_SDATA4);
    APPEND_BYTES(out, CFA_DEF_CFA, target->dwarf_stack_pointer, word_size);
    APPEND_BYTES(out, CFA_OFFSET | target->dwarf_program_counter, 1);
    finish_record(out, 0);
}

/* CFA = SP + word_size * (stack_word_count + (PC % entry_size >= push_end)) */
static void append_cfa_expression(const linker *link, const plt_unwind_range *range,
                                  lode_buffer *out)
{
    const link_target *target = link->target;
    size_t word_size = elf_word_size(link->format);
    const uint8_t expression[] = {
        (uint8_t)(OP_BREG0 + target->dwarf_stack_pointer),
        (uint8_t)(word_size * range->stack_word_count),
        (uint8_t)(OP_BREG0 + target->dwarf_program_counter),
        0,
        (uint8_t)(OP_LIT0 + link->plt->entry_size - 1),
        OP_AND,
        (uint8_t)(OP_LIT0 + range->push_end),
        OP_GE,
        (uint8_t)(OP_LIT0 + word_size),
        OP_MUL,
        OP_PLUS,
    };
    APPEND_BYTES(out, CFA_DEF_CFA_EXPRESSION, sizeof expression);
    buffer_append(out, expression, sizeof expression);
}

/* The size does not depend on addresses, so this also runs before the layout. */
static plt_fdes encode_records(const linker *link, lode_buffer *out)
{
    plt_fdes fdes = {};
    plt_unwind_ranges ranges = get_plt_unwind_ranges(link);
    if (ranges.count == 0 || !section_is_live(get_synthetic_section(link, SYNTHETIC_PLT_EH_FRAME)))
        return fdes;
    append_cie(link, out);
    for (size_t index = 0; index < ranges.count;) {
        synthetic_kind section = ranges.items[index].section;
        size_t offset = out->count;
        plt_fde fde = {get_synthetic_address(link, section),
                       get_synthetic_address(link, SYNTHETIC_PLT_EH_FRAME) + offset};
        fdes.items[fdes.count++] = fde;
        append_u32(out, 0);
        append_u32(out, out->count); /* the offset back to the CIE */
        append_u32(out, fde.code_address - (fde.fde_address + 8));
        append_u32(out, get_synthetic_section(link, section)->size);
        APPEND_BYTES(out, 0); /* no augmentation data */
        for (; index < ranges.count && ranges.items[index].section == section; index++) {
            if (ranges.items[index].offset) {
                APPEND_BYTES(out, CFA_ADVANCE_LOC4);
                append_u32(out, ranges.items[index - 1].size);
            }
            if (ranges.items[index].push_end)
                append_cfa_expression(link, &ranges.items[index], out);
        }
        finish_record(out, offset);
    }
    return fdes;
}

plt_fdes get_plt_fdes(const linker *link)
{
    lode_buffer records = {};
    plt_fdes fdes = encode_records(link, &records);
    VECTOR_FREE(&records);
    return fdes;
}

static void write_records(const linker *link, const input_section *section, uint8_t *out)
{
    lode_buffer records = {};
    encode_records(link, &records);
    memcpy(out, buffer_string(&records).data, section->size);
    VECTOR_FREE(&records);
}

void plan_plt_eh_frame(const linker *link)
{
    lode_buffer records = {};
    encode_records(link, &records);
    plan_synthetic_section(link, SYNTHETIC_PLT_EH_FRAME, records.count, write_records);
    VECTOR_FREE(&records);
}
