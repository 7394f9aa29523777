/* Decodes AArch64, Arm, Thumb and RISC-V.
 *
 * LLVM takes about a microsecond for an instruction, and programs repeat most of their encodings.
 * So every instruction is formatted as if at address 0, and cached by its encoding. Only the
 * instructions of a Thumb IT or VPT block bypass the cache: their text depends on the block, which
 * LLVM tracks by seeing them in order. */
#include "disasm/llvm/decoder.h"

#include "base/bits.h"
#include "disasm/llvm/statement.h"

enum {
    FIRST_WIDE_THUMB_HALFWORD = 0xe800,
    MAX_BLOCK_LENGTH = 4,
    MAX_CACHED_TEXT_SIZE =
        sizeof(decoder_cache_entry) - offsetof(relative_instruction, instruction.text),
};

static uint32_t read_halfword(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

static uint8_t get_length(disasm_isa isa, uint32_t first_halfword)
{
    if (isa == DISASM_RISCV)
        return riscv_get_length(first_halfword);
    return isa == DISASM_THUMB && first_halfword < FIRST_WIDE_THUMB_HALFWORD ? 2 : 4;
}

/* The first four bytes at most. */
static uint32_t read_word(disasm_isa isa, const uint8_t *bytes, uint8_t length)
{
    if (length == 2)
        return read_halfword(bytes);
    return isa == DISASM_THUMB ? read_halfword(bytes) << 16 | read_halfword(bytes + 2)
                               : read_halfword(bytes + 2) << 16 | read_halfword(bytes);
}

void decoder_end_block(disasm_decoder *decoder)
{
    static const uint8_t thumb_nop[] = {0x00, 0xbf};
    char text[32];
    /* After an unpredictable sequence, LLVM can have both an IT and a VPT block open. */
    for (int count = 0; count < 2 * MAX_BLOCK_LENGTH; count++)
        decoder->llvm->disassemble(decoder->context, thumb_nop, sizeof thumb_nop, 0, text,
                                   sizeof text);
    decoder->remaining_block_length = 0;
}

static void convert_statement(asm_statement *statement, const disasm_style *style)
{
    if (style->isa == DISASM_AARCH64)
        aarch64_convert_statement(statement);
    else if (style->isa == DISASM_RISCV)
        riscv_convert_statement(statement, style);
    else
        arm_convert_statement(statement, style);
}

static void describe_invalid(asm_statement *statement, disasm_isa isa, const uint8_t *bytes)
{
    if (isa == DISASM_AARCH64)
        aarch64_describe_invalid(statement);
    else if (isa == DISASM_RISCV)
        riscv_describe_invalid(statement, bytes);
    else
        arm_describe_invalid(statement);
}

/* LLVM rejects Thumb's valid "strd r4, r5, [sp, #-8]!" before Armv8. So the instruction is decoded
 * with another base register, which must differ from the two that it transfers. */
static bool disassemble_stack_pair(const disasm_decoder *decoder, uint32_t word, operand_text text)
{
    uint8_t base = 0;
    while (base == (word >> 12 & 15) || base == (word >> 8 & 15))
        base++;
    const uint8_t bytes[] = {(uint8_t)((word >> 16 & 0xf0) | base), (uint8_t)(word >> 24),
                             (uint8_t)word, (uint8_t)(word >> 8)};
    if (!decoder->llvm->disassemble(decoder->context, bytes, sizeof bytes, 0, text,
                                    OPERAND_CAPACITY))
        return false;
    replace_text(text, (char[]){'[', 'r', (char)('0' + base), '\0'}, "[sp");
    return true;
}

/* Returns whether LLVM accepts the encoding. */
static bool format_instruction(disasm_decoder *decoder, const uint8_t *bytes, uint8_t length,
                               uint32_t word, relative_instruction *result)
{
    disasm_isa isa = decoder->style->isa;
    char text[DISASM_TEXT_CAPACITY];
    bool is_stack_pair = isa == DISASM_THUMB && (word & 0xff6f0000) == 0xe96d0000;
    bool is_valid = is_stack_pair ? disassemble_stack_pair(decoder, word, text)
                                  : decoder->llvm->disassemble(decoder->context, bytes, length, 0,
                                                               text, sizeof text) == length;
    asm_statement statement;
    statement.word = word;
    statement.length = length;
    statement_parse(&statement, is_valid ? text : "");
    if (is_valid)
        convert_statement(&statement, decoder->style);
    else
        describe_invalid(&statement, isa, bytes);
    statement_format(&statement, "\t", isa == DISASM_RISCV ? "," : ", ", &result->instruction);
    result->word = word;
    result->alignment_mask = statement.alignment_mask;
    result->block_length = statement.block_length;
    return is_valid;
}

static void decode_uncached(disasm_decoder *decoder, const uint8_t *bytes, uint8_t length,
                            uint32_t word, decoder_cache_entry *entry, relative_instruction *result)
{
    bool is_valid = format_instruction(decoder, bytes, length, word, result);
    bool is_in_block = decoder->remaining_block_length;
    if (result->block_length) {
        decoder->remaining_block_length = (uint8_t)min_u64(
            decoder->remaining_block_length + result->block_length, 2 * MAX_BLOCK_LENGTH);
        return;
    }
    /* A rejected encoding may have opened a block, or failed to advance one. */
    if (!is_valid && decoder->style->isa == DISASM_THUMB)
        decoder_end_block(decoder);
    else if (is_in_block)
        decoder->remaining_block_length--;
    if (!is_in_block && length <= sizeof word &&
        result->instruction.text_size + result->instruction.suffix_size <= MAX_CACHED_TEXT_SIZE)
        memcpy(entry, result, sizeof *entry);
}

bool disasm_decode_next(disasm_decoder *decoder, const uint8_t *bytes, size_t size,
                        uint64_t address, disasm_instruction *result)
{
    disasm_isa isa = decoder->style->isa;
    uint8_t length = size < 2 ? 2 : get_length(isa, read_halfword(bytes));
    if (length > size)
        return false;
    uint32_t word = read_word(isa, bytes, length);
    decoder_cache_entry *entry = &decoder->cache[word * 0x9e3779b1 >> (32 - DECODER_CACHE_BITS)];
    relative_instruction decoded;
    memcpy(&decoded, entry, sizeof *entry);
    if (decoded.word == word && decoded.instruction.length == length &&
        !decoder->remaining_block_length) {
        memcpy(result, &decoded.instruction,
               sizeof *entry - offsetof(relative_instruction, instruction));
    } else {
        decode_uncached(decoder, bytes, length, word, entry, &decoded);
        *result = decoded.instruction;
    }
    result->target += address & ~(uint64_t)decoded.alignment_mask;
    if (isa == DISASM_RISCV && result->text[0] != '.')
        riscv_track_address(&decoder->addresses, decoder->style, word, address, result);
    return true;
}
