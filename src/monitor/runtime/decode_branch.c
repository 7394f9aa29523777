/* Just enough decoding to know where a call or jump goes. */
#include "monitor/runtime/runtime.h"

#include "abi/convention.h"

enum {
    CALL_RELATIVE = 0xe8,
    JUMP_RELATIVE = 0xe9,
    INDIRECT = 0xff, /* a call or a jump, by its ModRM byte */
};

static int64_t read_signed(const uint8_t **code, size_t size)
{
    int32_t wide = 0;
    if (size == sizeof wide)
        __builtin_memcpy(&wide, *code, sizeof wide);
    *code += size;
    return size == 1 ? (int8_t)(*code)[-1] : wide;
}

/* The value of a ModRM operand. */
static uint64_t read_operand(const uint8_t **code, unsigned rex, const uint64_t *registers)
{
    unsigned modrm = *(*code)++;
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    if (mode == 3)
        return registers[base | (rex & 1) << 3];
    bool is_relative = mode == 0 && base == ABI_RBP;
    uint64_t address = 0;
    if (base == ABI_RSP) {
        unsigned sib = *(*code)++;
        unsigned index = (sib >> 3 & 7) | (rex & 2) << 2;
        address = index == ABI_RSP ? 0 : registers[index] << (sib >> 6);
        base = sib & 7;
    }
    bool has_base = mode != 0 || base != ABI_RBP;
    address += (uint64_t)read_signed(code, mode == 2 || !has_base ? 4 : mode);
    address += has_base ? registers[base | (rex & 1) << 3] : 0;
    return read_word(is_relative ? address + (uint64_t)*code : address);
}

static bool is_rex(uint8_t byte)
{
    return byte >> 4 == 4;
}

/* Branch hints, the two sizes, the repeats and REX. */
static bool is_ignored_prefix(uint8_t byte)
{
    return byte == 0x2e || byte == 0x3e || byte == 0x66 || byte == 0x67 || byte == 0xf2 ||
           byte == 0xf3 || is_rex(byte);
}

uint64_t decode_branch_target(const uint8_t *instruction, const uint64_t *registers, uint64_t *end)
{
    const uint8_t *code = instruction;
    unsigned rex = 0;
    for (; is_ignored_prefix(*code); code++)
        rex = is_rex(*code) ? *code : 0;
    uint8_t opcode = *code++;
    uint64_t target = (uint64_t)instruction;
    if (opcode == CALL_RELATIVE || opcode == JUMP_RELATIVE) {
        target = (uint64_t)read_signed(&code, 4);
        target += (uint64_t)code;
    } else if (opcode == INDIRECT) {
        target = read_operand(&code, rex, registers);
    }
    *end = (uint64_t)code;
    return target;
}
