/* Encodes and decodes the immediates of Arm and Thumb instructions. With REL, an immediate holds
 * the addend before it receives the value. */
#include "link/target/arm.h"

enum : uint32_t {
    UP_BIT = 1 << 23, /* a load adds its offset */
    ALU_ADD_BIT = 1 << 23,
    ALU_SUBTRACT_BIT = 1 << 22,
    THUMB_UP_BIT = 1 << 7,
    THUMB_SUBTRACT_BITS = 0xa0, /* turn ADDW into SUBW */
};

static int64_t negate_if(bool is_negative, uint32_t magnitude)
{
    return is_negative ? -(int64_t)magnitude : magnitude;
}

static uint32_t get_magnitude(uint64_t value)
{
    return (int32_t)value < 0 ? -(uint32_t)value : (uint32_t)value;
}

/* ---- Thumb's scattered immediates ---- */

static uint32_t decode_thumb_immediate12(uint32_t instruction)
{
    return extract_bits(instruction, 10, 1) << 11 | extract_bits(instruction, 28, 3) << 8 |
           extract_bits(instruction, 16, 8);
}

static uint32_t encode_thumb_immediate12(uint32_t instruction, uint64_t value)
{
    return (instruction & 0x8f00fbff) | extract_bits(value, 11, 1) << 10 |
           extract_bits(value, 8, 3) << 28 | extract_bits(value, 0, 8) << 16;
}

/* The bits J1 and J2 are 1 where bits 23 and 22 of the distance equal its sign. */
static int64_t decode_thumb_branch24(uint32_t instruction)
{
    uint32_t sign = extract_bits(instruction, 10, 1);
    return sign_extend(sign << 24 | (extract_bits(instruction, 29, 1) ^ sign ^ 1) << 23 |
                           (extract_bits(instruction, 27, 1) ^ sign ^ 1) << 22 |
                           extract_bits(instruction, 0, 10) << 12 |
                           extract_bits(instruction, 16, 11) << 1,
                       25);
}

static uint32_t encode_thumb_branch24(uint32_t instruction, uint64_t value)
{
    uint32_t sign = extract_bits(value, 24, 1);
    return (instruction & 0xd000f800) | sign << 10 | (extract_bits(value, 23, 1) ^ sign ^ 1) << 29 |
           (extract_bits(value, 22, 1) ^ sign ^ 1) << 27 | extract_bits(value, 12, 10) |
           extract_bits(value, 1, 11) << 16;
}

static int64_t decode_thumb_branch19(uint32_t instruction)
{
    return sign_extend(
        extract_bits(instruction, 10, 1) << 20 | extract_bits(instruction, 27, 1) << 19 |
            extract_bits(instruction, 29, 1) << 18 | extract_bits(instruction, 0, 6) << 12 |
            extract_bits(instruction, 16, 11) << 1,
        21);
}

static uint32_t encode_thumb_branch19(uint32_t instruction, uint64_t value)
{
    return (instruction & 0xd000fbc0) | extract_bits(value, 20, 1) << 10 |
           extract_bits(value, 19, 1) << 27 | extract_bits(value, 18, 1) << 29 |
           extract_bits(value, 12, 6) | extract_bits(value, 1, 11) << 16;
}

/* ---- Groups ---- */

/* An Arm immediate is 8 bits at an even position. A sequence of instructions takes such groups from
 * the highest bits of a value down. Returns the position of the highest group. */
static unsigned find_group_shift(uint32_t magnitude)
{
    unsigned width = magnitude ? (33 - (unsigned)__builtin_clz(magnitude)) & ~1U : 0;
    return width > 8 ? width - 8 : 0;
}

static uint32_t remove_groups(uint32_t magnitude, unsigned count)
{
    for (; count > 0; count--)
        magnitude &= ~(0xffU << find_group_shift(magnitude));
    return magnitude;
}

static bool encode_group(const relocation_type *type, uint32_t *instruction, uint64_t value)
{
    bool is_negative = (int32_t)value < 0;
    uint32_t rest = remove_groups(get_magnitude(value), type->bit_count);
    uint32_t up = is_negative ? 0 : UP_BIT;
    unsigned shift = find_group_shift(rest);
    switch (type->field) {
    case ARM_FIELD_LDR:
        *instruction = (*instruction & 0xff7ff000) | up | (rest & 0xfff);
        return rest < 0x1000;
    case ARM_FIELD_LDRS:
        *instruction = (*instruction & 0xff7ff0f0) | up | (rest & 0xf0) << 4 | (rest & 0xf);
        return rest < 0x100;
    case ARM_FIELD_LDC:
        *instruction = (*instruction & 0xff7fff00) | up | extract_bits(rest, 2, 8);
        return rest < 0x400 && rest % 4 == 0;
    default:
        *instruction = (*instruction & 0xff3ff000) |
                       (is_negative ? ALU_SUBTRACT_BIT : ALU_ADD_BIT) | (32 - shift) % 32 << 7 |
                       rest >> shift;
        return type->field == ARM_FIELD_UNCHECKED_ALU || remove_groups(rest, 1) == 0;
    }
}

/* ---- All fields ---- */

int64_t arm_decode_field(arm_field field, uint32_t instruction)
{
    switch (field) {
    case ARM_FIELD_PREL31:
        return sign_extend(instruction, 31);
    case ARM_FIELD_MOVW:
    case ARM_FIELD_MOVT:
        return sign_extend(extract_bits(instruction, 16, 4) << 12 | (instruction & 0xfff), 16);
    case ARM_FIELD_ALU:
    case ARM_FIELD_UNCHECKED_ALU:
        return negate_if(instruction & ALU_SUBTRACT_BIT,
                         (uint32_t)((instruction & 0xff) * UINT64_C(0x100000001) >>
                                    2 * extract_bits(instruction, 8, 4)));
    case ARM_FIELD_LDR:
        return negate_if(!(instruction & UP_BIT), instruction & 0xfff);
    case ARM_FIELD_LDRS:
        return negate_if(!(instruction & UP_BIT),
                         extract_bits(instruction, 8, 4) << 4 | (instruction & 0xf));
    case ARM_FIELD_LDC:
        return negate_if(!(instruction & UP_BIT), (instruction & 0xff) << 2);
    case THUMB_FIELD_MOVW:
    case THUMB_FIELD_MOVT:
        return sign_extend((instruction & 0xf) << 12 | decode_thumb_immediate12(instruction), 16);
    case THUMB_FIELD_ADR:
        return negate_if(instruction & THUMB_SUBTRACT_BITS, decode_thumb_immediate12(instruction));
    case THUMB_FIELD_PC12:
        return negate_if(!(instruction & THUMB_UP_BIT), extract_bits(instruction, 16, 12));
    case THUMB_FIELD_PC8: /* the largest immediate stands for -4 */
        return (int64_t)((((instruction & 0xff) << 2) + 4) & 0x3ff) - 4;
    case THUMB_FIELD_JUMP6:
        return (int64_t)(((extract_bits(instruction, 9, 1) << 6 | extract_bits(instruction, 3, 5)
                                                                      << 1) +
                          4) &
                         0x7f) -
               4;
    case THUMB_FIELD_JUMP8:
        return sign_extend(instruction << 1, 9);
    case THUMB_FIELD_JUMP11:
        return sign_extend(instruction << 1, 12);
    case ARM_FIELD_BRANCH:
        return sign_extend(instruction << 2, 26);
    case THUMB_FIELD_BRANCH19:
        return decode_thumb_branch19(instruction);
    case THUMB_FIELD_BRANCH24:
        return decode_thumb_branch24(instruction);
    default:
        return instruction & 0xff;
    }
}

static uint32_t encode_plain_field(arm_field field, uint32_t instruction, uint64_t value)
{
    if (field == ARM_FIELD_MOVT || field == THUMB_FIELD_MOVT)
        value >>= 16;
    switch (field) {
    case ARM_FIELD_PREL31:
        return (instruction & 0x80000000) | extract_bits(value, 0, 31);
    case ARM_FIELD_MOVW:
    case ARM_FIELD_MOVT:
        return (instruction & 0xfff0f000) | extract_bits(value, 12, 4) << 16 |
               extract_bits(value, 0, 12);
    case THUMB_FIELD_MOVW:
    case THUMB_FIELD_MOVT:
        return encode_thumb_immediate12(instruction & ~0xfU, value) | extract_bits(value, 12, 4);
    case THUMB_FIELD_PC8:
        return (instruction & 0xff00) | extract_bits(value, 2, 8);
    case THUMB_FIELD_JUMP6:
        return (instruction & 0xfd07) | extract_bits(value, 6, 1) << 9 |
               extract_bits(value, 1, 5) << 3;
    case THUMB_FIELD_JUMP8:
        return (instruction & 0xff00) | extract_bits(value, 1, 8);
    case THUMB_FIELD_JUMP11:
        return (instruction & 0xf800) | extract_bits(value, 1, 11);
    case ARM_FIELD_BRANCH:
        return (instruction & 0xff000000) | extract_bits(value, 2, 24);
    case THUMB_FIELD_BRANCH19:
        return encode_thumb_branch19(instruction, value);
    case THUMB_FIELD_BRANCH24:
        return encode_thumb_branch24(instruction, value);
    default:
        return (instruction & 0xff00) |
               extract_bits(value, 8 * (unsigned)(field - THUMB_FIELD_BYTE_0), 8);
    }
}

bool arm_encode_field(const relocation_type *type, uint32_t *instruction, uint64_t value)
{
    bool is_negative = (int32_t)value < 0;
    uint32_t magnitude = get_magnitude(value);
    if (type->field >= ARM_FIELD_ALU && type->field <= ARM_FIELD_LDC)
        return encode_group(type, instruction, value);
    if (type->field == THUMB_FIELD_ADR) {
        *instruction = encode_thumb_immediate12(*instruction & ~THUMB_SUBTRACT_BITS, magnitude) |
                       (is_negative ? THUMB_SUBTRACT_BITS : 0);
        return magnitude < 0x1000;
    }
    if (type->field == THUMB_FIELD_PC12) {
        *instruction = (*instruction & 0xf000ff7f) | (is_negative ? 0 : THUMB_UP_BIT) |
                       (magnitude & 0xfff) << 16;
        return magnitude < 0x1000;
    }
    *instruction = encode_plain_field(type->field, *instruction, value);
    return true;
}
