/* The directives that reserve space, align, or move the location counter. */
#include "asm/gas/directives.h"
#include "asm/gas/evaluate.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/lines.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"

#include <elf.h>
#include <stdckdint.h>

constexpr uint64_t MAX_RESERVED_SIZE = (uint64_t)1 << 62;
constexpr int64_t MAX_ALIGNMENT_SHIFT = 31;

static object_fill get_nop_fill(const gas_state *gas)
{
    object_fill fill = {.pattern = 0x90, .pattern_size = 1, .nops = NOPS_LONG};
    if (gas->mode.bits == 16)
        fill.nops = NOPS_16_BIT;
    else if (gas->mode.bits == 32 && gas->target.machine == EM_386)
        fill.nops = NOPS_I386;
    fill.follows_data = gas->section->parent->ends_with_data;
    return fill;
}

/* Parses "," and a constant, which may be left out. `is_given` may be nullptr. */
static bool parse_optional(gas_state *gas, int64_t *number, bool *is_given)
{
    bool has_value = gas_consume(gas, ',') && gas_peek(gas) != ',' && !gas_is_at_end(gas);
    if (is_given)
        *is_given = has_value;
    return !has_value || gas_parse_constant(gas, number);
}

/* ---- Space ---- */

bool gas_append_space(gas_state *gas, object_value count, object_fill fill)
{
    object_section *section = gas->section->output;
    gas->section->parent->ends_with_data = !fill.nops;
    if (!section->has_contents && (fill.pattern || fill.nops))
        return gas_error(gas, gas->statement,
                         "the section '%.*s' has no contents, so its fill value must be 0",
                         STRING_ARGS(section->name));
    if (!object_is_constant(count) && (!gas_simplify(gas, &count) || !object_is_constant(count))) {
        object_append_fragment(section, (object_fragment){count, .fill = fill,
                                                          .source = gas_locate_statement(gas),
                                                          .kind = FRAGMENT_KIND_SPACE});
        return !gas->section->is_absolute || gas_require_constant(gas, gas->statement, &count);
    }
    if (count.addend < 0) {
        gas_warn(gas, gas->statement, "the count %ld is negative, so nothing is stored",
                 count.addend);
        return true;
    }
    uint64_t size;
    uint64_t limit = section->has_contents ? UINT32_MAX : MAX_RESERVED_SIZE;
    if (ckd_mul(&size, count.addend, fill.pattern_size) || size > limit ||
        object_get_end(section).offset + size > limit)
        return gas_fatal(gas, gas_locate_statement(gas),
                         "this makes the section larger than the limit of %s",
                         section->has_contents ? "4 GiB" : "2^62 bytes");
    if (section->has_contents)
        object_write_fill(buffer_extend(&section->contents, size), size, fill);
    else
        section->reserved_size += size;
    return true;
}

/* space = ".space" count ["," value] */
bool gas_run_space(gas_state *gas, int size)
{
    object_value count;
    int64_t value = 0;
    if (!gas_parse_expression(gas, &count) || !parse_optional(gas, &value, nullptr))
        return false;
    if (!x86_wraps_into(value, (unsigned)size))
        gas_warn(gas, gas->statement,
                 "the fill value %#lx does not fit in %d bits, and is truncated", value, 8 * size);
    return gas_append_space(gas, count,
                            (object_fill){(uint32_t)value, .pattern_size = (uint8_t)size});
}

/* fill = ".fill" count ["," size ["," value]]. As in GNU as, only 32 bits of the value are used. */
bool gas_run_fill(gas_state *gas, int)
{
    object_value count;
    int64_t size = 1;
    int64_t value = 0;
    if (!gas_parse_expression(gas, &count) || !parse_optional(gas, &size, nullptr) ||
        !parse_optional(gas, &value, nullptr))
        return false;
    if (size < 0 || size > 8)
        return gas_error(gas, gas->statement, "the size of an item must be from 0 to 8, not %ld",
                         size);
    if (size > 4 && (uint64_t)value > UINT32_MAX)
        gas_warn(gas, gas->statement, "'.fill' stores only the low 32 bits of %#lx", value);
    return !size || gas_append_space(gas, count,
                                     (object_fill){(uint32_t)value, .pattern_size = (uint8_t)size});
}

/* nops = ".nops" size ["," max_nop_size] */
bool gas_run_nops(gas_state *gas, int)
{
    object_value size;
    int64_t max_nop_size = 0;
    if (!gas_parse_expression(gas, &size) ||
        (gas_consume(gas, ',') && !gas_parse_bounded(gas, "size of a NOP", 0, 11, &max_nop_size)))
        return false;
    object_fill fill = get_nop_fill(gas);
    fill.max_nop_size = (uint8_t)max_nop_size;
    return gas_append_space(gas, size, fill);
}

/* nop = ".nop" [size] */
bool gas_run_nop(gas_state *gas, int)
{
    int64_t size = 1;
    if (!gas_is_at_end(gas) && !gas_parse_constant(gas, &size))
        return false;
    gas_add_instruction_row(gas);
    bool is_valid = gas_append_space(gas, (object_value){.addend = size > 1 ? size : 1},
                                     (object_fill){.pattern = 0x90, .pattern_size = 1});
    gas->section->parent->ends_with_data = false;
    return is_valid;
}

/* ---- The location counter ---- */

bool gas_set_location_counter(gas_state *gas, object_value value, uint8_t fill)
{
    object_section *section = gas->section->output;
    if (gas->section->is_absolute) {
        bool is_valid = gas_require_constant(gas, gas->statement, &value);
        section->reserved_size = (uint64_t)value.addend - section->contents.count;
        return is_valid;
    }
    object_append_fragment(section,
                           (object_fragment){value, .fill = {.pattern = fill, .pattern_size = 1},
                                             .source = gas_locate_statement(gas),
                                             .kind = FRAGMENT_KIND_ORIGIN});
    return true;
}

/* org = ".org" expression ["," fill] */
bool gas_run_org(gas_state *gas, int)
{
    object_value value;
    int64_t fill = 0;
    return gas_parse_expression(gas, &value) && parse_optional(gas, &fill, nullptr) &&
           gas_set_location_counter(gas, value, (uint8_t)fill);
}

/* ---- Alignment ---- */

void gas_align(gas_state *gas, uint8_t shift, object_fill fill, int64_t max_size)
{
    object_section *section = gas->section->output;
    uint64_t alignment = (uint64_t)1 << shift;
    if (gas->section->is_absolute) {
        section->reserved_size += -object_get_end(section).offset & (alignment - 1);
    } else if (shift) {
        section->alignment = max_u64(section->alignment, alignment);
        object_append_fragment(section, (object_fragment){.value.addend = max_size,
                                                          .fill = fill,
                                                          .source = gas_locate_statement(gas),
                                                          .kind = FRAGMENT_KIND_ALIGNMENT,
                                                          .shift = shift});
    }
}

static bool parse_alignment_shift(gas_state *gas, bool is_power, int64_t *shift)
{
    *shift = 0;
    if (gas_is_at_end(gas))
        return true;
    if (is_power)
        return gas_parse_bounded(gas, "exponent", 0, MAX_ALIGNMENT_SHIFT, shift);
    const char *start = gas->cursor;
    int64_t alignment;
    if (!gas_parse_bounded(gas, "alignment", 0, (int64_t)1 << MAX_ALIGNMENT_SHIFT, &alignment))
        return false;
    if (alignment & (alignment - 1)) {
        gas_error(gas, start, "the alignment %ld is not a power of two", alignment);
        gas_note(gas, "'.p2align' takes the exponent");
        return false;
    }
    *shift = alignment ? __builtin_ctzll((uint64_t)alignment) : 0;
    return true;
}

/* align = ".p2align" alignment ["," [fill] ["," max_size]] */
bool gas_run_align(gas_state *gas, int argument)
{
    int64_t shift;
    int64_t pattern = 0;
    int64_t max_size = 0;
    bool has_pattern;
    if (!parse_alignment_shift(gas, argument & ALIGN_BY_POWER, &shift) ||
        !parse_optional(gas, &pattern, &has_pattern) || !parse_optional(gas, &max_size, nullptr))
        return false;
    object_fill fill = {(uint32_t)pattern,
                        .pattern_size = has_pattern ? (uint8_t)(argument & ~ALIGN_BY_POWER) : 1};
    /* In code, a fill of one-byte NOPs also requests the longer ones. */
    bool is_nop = !has_pattern || (fill.pattern_size == 1 && (uint8_t)pattern == 0x90);
    if (gas->section->parent->output->flags & SHF_EXECINSTR && is_nop) {
        fill = get_nop_fill(gas);
        if (gas->options->pads_with_single_nops)
            fill.nops = NOPS_NONE;
    }
    gas_align(gas, (uint8_t)shift, fill, max_size > 0 ? max_size : 0);
    return true;
}
