#include "inspect/object/plt_entries.h"

#include "format/elf_encode.h"

enum {
    X86_JUMP_SIZE = 6,
};

static plt_entry decode_x86(const dump_object *object, lode_string code, uint64_t address,
                            uint64_t got_address)
{
    lode_string rest = code;
    if (string_starts_with(rest, object->code_bits == 64 ? STRING("\xf3\x0f\x1e\xfa")
                                                         : STRING("\xf3\x0f\x1e\xfb")))
        rest = string_skip(rest, 4); /* ENDBR */
    if (string_starts_with(rest, STRING("\xf2")))
        rest = string_skip(rest, 1); /* BND */
    bool is_direct = string_starts_with(rest, STRING("\xff\x25"));
    bool is_from_got = object->code_bits == 32 && string_starts_with(rest, STRING("\xff\xa3"));
    if (rest.size < X86_JUMP_SIZE || !(is_direct || is_from_got))
        return (plt_entry){};
    uint64_t displacement = (uint64_t)(int32_t)coff_number(rest.data + 2, 4);
    size_t size = code.size - rest.size + X86_JUMP_SIZE;
    uint64_t base = is_from_got ? got_address : object->code_bits == 64 ? address + size : 0;
    return (plt_entry){.slot_address = base + displacement, .size = size};
}

/* 0 beyond the end, which matches no instruction below. */
static uint32_t get_word(lode_string code, size_t index)
{
    return index < code.size / 4 ? load32((const uint8_t *)code.data + 4 * index) : 0;
}

/* [bti c]; adrp x16, PAGE; ldr x17, [x16, OFFSET] */
static plt_entry decode_aarch64(lode_string code, uint64_t address)
{
    size_t first = get_word(code, 0) == 0xd503245f;
    uint32_t page = get_word(code, first);
    uint32_t load = get_word(code, first + 1);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xbfc003ff) != 0xb9400211)
        return (plt_entry){};
    int64_t page_count = (int64_t)((int32_t)(page << 8) >> 13) * 4 + (page >> 29 & 3);
    uint64_t offset = (uint64_t)(load >> 10 & 0xfff) << (load >> 30);
    return (plt_entry){.slot_address = ((address + 4 * first) & ~UINT64_C(0xfff)) +
                                       (uint64_t)page_count * 4096 + offset,
                       .size = 4 * (first + 2)};
}

/* auipc t3, HIGH; ld t3, LOW(t3) */
static plt_entry decode_riscv(lode_string code, uint64_t address)
{
    uint32_t high = get_word(code, 0);
    uint32_t load = get_word(code, 1);
    if ((high & 0xfff) != 0xe17 || (load & 0xfefff) != 0xe2e03)
        return (plt_entry){};
    int64_t offset = (int64_t)(int32_t)(high & 0xfffff000) + ((int32_t)load >> 20);
    return (plt_entry){.slot_address = address + (uint64_t)offset, .size = 8};
}

static uint32_t get_rotated_immediate(uint32_t word)
{
    uint32_t rotation = 2 * (word >> 8 & 15);
    return (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
}

/* add ip, pc, A; add ip, ip, B; [add ip, ip, C]; ldr pc, [ip, D]!
 * or: ldr ip, 1f; add ip, ip, pc; ldr pc, [ip]; 1: .word OFFSET */
static plt_entry decode_arm(lode_string code, uint64_t address)
{
    if (get_word(code, 0) == 0xe59fc004 && get_word(code, 1) == 0xe08cc00f &&
        get_word(code, 2) == 0xe59cf000)
        return (plt_entry){.slot_address = address + 12 + get_word(code, 3), .size = 16};
    if (get_word(code, 0) >> 12 != 0xe28fc)
        return (plt_entry){};
    uint64_t slot = address + 8 + get_rotated_immediate(get_word(code, 0));
    size_t index = 1;
    for (; index < 3 && get_word(code, index) >> 12 == 0xe28cc; index++)
        slot += get_rotated_immediate(get_word(code, index));
    uint32_t load = get_word(code, index);
    return load >> 12 == 0xe5bcf
               ? (plt_entry){.slot_address = slot + (load & 0xfff), .size = 4 * (index + 1)}
               : (plt_entry){};
}

/* Of a Thumb MOVW or MOVT, read as one little-endian word. */
static uint32_t get_move_immediate(uint32_t word)
{
    return (word & 15) << 12 | (word >> 10 & 1) << 11 | (word >> 28 & 7) << 8 | (word >> 16 & 0xff);
}

/* Arm code, optionally after Thumb's "bx pc"; or movw ip, LOW; movt ip, HIGH; add ip, pc */
static plt_entry decode_arm_or_thumb(lode_string code, uint64_t address)
{
    uint32_t first = get_word(code, 0);
    if ((first & 0x8f00fbf0) == 0x0c00f240 && (uint16_t)get_word(code, 2) == 0x44fc)
        return (plt_entry){
            address + 12 +
                (get_move_immediate(get_word(code, 1)) << 16 | get_move_immediate(first)),
            12, true};
    size_t stub_size = (uint16_t)first == 0x4778 ? 4 : 0;
    plt_entry entry = decode_arm(string_skip(code, stub_size), address + stub_size);
    entry.size += stub_size;
    return entry;
}

plt_entry decode_plt_entry(const dump_object *object, lode_string code, uint64_t address,
                           uint64_t got_address)
{
    switch (object->isa) {
    case DISASM_X86:
        return decode_x86(object, code, address, got_address);
    case DISASM_AARCH64:
        return decode_aarch64(code, address);
    case DISASM_RISCV:
        return decode_riscv(code, address);
    case DISASM_ARM:
        return decode_arm_or_thumb(code, address);
    default:
        return (plt_entry){};
    }
}
