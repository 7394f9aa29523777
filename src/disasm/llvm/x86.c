/* Converts LLVM's AT&T and Intel syntax to those of GNU objdump. */
#include "disasm/llvm/x86.h"

#include "base/bits.h"
#include "disasm/llvm/decoder.h"
#include "disasm/llvm/statement.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MNEMONIC_COLUMNS = 6,
    PREFIX_LOCK = 0xf0,
};

typedef struct {
    char prefixes[64]; /* "lock ", "{nf} " */
    asm_statement statement;
} x86_statement;

/* LLVM separates prefixes from the mnemonic with tabs. */
static void parse_x86_statement(x86_statement *parsed, const char *text)
{
    asm_statement *statement = &parsed->statement;
    parsed->prefixes[0] = '\0';
    for (;;) {
        statement_parse(statement, text);
        size_t size = strlen(parsed->prefixes);
        bool is_prefix =
            statement->mnemonic[0] == '{' ||
            is_name_in_list(statement->mnemonic,
                            " lock rep repne notrack xacquire xrelease addr32 data16 ");
        if (!is_prefix || !statement->operand_count ||
            size + strlen(statement->mnemonic) + 2 > sizeof parsed->prefixes)
            return;
        stpcpy(stpcpy(parsed->prefixes + size, statement->mnemonic), " ");
        text += strspn(text, "\t ") + strlen(statement->mnemonic);
    }
}

/* The default flags of CCMP and CTEST precede the first operand without a comma. */
static char *skip_default_flags(char *operand)
{
    return has_text_prefix(operand, "{dfv") ? strchr(operand, '}') + 1 : operand;
}

static void convert_common_operand(operand_text operand)
{
    replace_text(operand, "}\t", "} ");
    replace_text(skip_default_flags(operand), " {", "{");
    replace_text(operand, ", ", ",");
    if (has_text_prefix(operand, "{dfv"))
        replace_text(operand, "f,", "f, ");
}

static void convert_att_operand(operand_text operand)
{
    const char *address = strchr(operand, '(');
    bool is_16_bit = address && (strstr(address, "%si") || strstr(address, "%di"));
    if (address && !is_16_bit && strchr(address, ',') &&
        strchr(address, ',') == strrchr(address, ','))
        replace_text(operand, ")", ",1)");
}

/* "qword ptr [rax + 4*rbx]" becomes "QWORD PTR [rax+rbx*4]". */
static void convert_intel_operand(operand_text operand)
{
    char *size_end = strstr(operand, " ptr");
    for (char *letter = skip_default_flags(operand); size_end && letter < size_end + strlen(" ptr");
         letter++)
        *letter = (char)toupper(*letter);
    replace_text(operand, " + ", "+");
    replace_text(operand, " - ", "-");
    const char *broadcast = strstr(operand, "{1to");
    if (broadcast) {
        set_operand(operand, "%.*s", (int)(broadcast - operand), operand);
        replace_text(operand, "PTR", "BCST");
    }
    const char *star = strchr(operand, '*');
    const char *plus = strchr(operand, '+');
    if (!star && plus && (plus[1] == 'e' || plus[1] == 'r')) {
        const char *end = plus + 1 + strcspn(plus + 1, "+-]");
        set_operand(operand, "%.*s*1%s", (int)(end - operand), operand, end);
    } else if (star) {
        int name_size = (int)strcspn(star + 1, "+-]");
        set_operand(operand, "%.*s%.*s*%c%s", (int)(star - 1 - operand), operand, name_size,
                    star + 1, star[-1], star + 1 + name_size);
    }
}

static bool has_sized_register(const asm_statement *statement)
{
    for (size_t index = 0; index < statement->operand_count; index++) {
        const char *operand = statement->operands[index];
        if (strchr(operand, '%') && !strchr(operand, '(') && strcmp(operand, "%cl") != 0)
            return true;
    }
    return false;
}

/* objdump prints an immediate as an unsigned number of the operand size. */
static void convert_negative_immediates(asm_statement *statement, char size_suffix)
{
    unsigned bits = size_suffix == 'q' ? 64 : size_suffix == 'l' ? 32 : size_suffix == 'w' ? 16 : 8;
    for (size_t index = 0; index < statement->operand_count; index++) {
        char *operand = statement->operands[index];
        const char *minus = strchr(operand, '-');
        int64_t value;
        if (minus && parse_immediate(minus, &value))
            set_operand(operand, "%.*s0x%lx", (int)(minus - operand), operand,
                        (uint64_t)value & UINT64_MAX >> (64 - bits));
    }
}

/* objdump omits the size suffix if a register determines the size. Intel syntax has none. */
static void remove_size_suffix(asm_statement *att, const asm_statement *intel)
{
    size_t size = strlen(intel->mnemonic);
    if (has_text_prefix(att->mnemonic, intel->mnemonic) &&
        is_name_in_list(att->mnemonic + size, " b w l q ") && has_sized_register(att))
        att->mnemonic[size] = '\0';
}

static void find_rip_relative_target(asm_statement *att, asm_statement *printed)
{
    for (size_t index = 0; index < att->operand_count; index++) {
        char *operand = skip_default_flags(att->operands[index]);
        if (!strstr(operand, "(%rip)"))
            continue;
        const char *colon = strchr(operand, ':');
        printed->target_kind = DISASM_DATA;
        printed->target_prefix = "        # ";
        printed->target_offset =
            strtol(colon ? colon + 1 : operand + (operand[0] == '*'), nullptr, 0) + printed->length;
    }
}

static void format_x86_statement(x86_statement *parsed, bool is_intel, disasm_instruction *result)
{
    asm_statement *statement = &parsed->statement;
    for (size_t index = 0; index < statement->operand_count; index++) {
        convert_common_operand(statement->operands[index]);
        (is_intel ? convert_intel_operand : convert_att_operand)(statement->operands[index]);
    }
    char *last = get_last_operand(statement);
    if (is_intel && statement->operand_count > 1 && last[0] == '{') { /* {sae} or a rounding mode */
        char *previous = statement->operands[--statement->operand_count - 1];
        set_operand(previous, "%s%s", previous, last);
    }
    set_mnemonic(statement, "%s%s", parsed->prefixes, statement->mnemonic);
    const char *padding = has_text_prefix(statement->operands[0], "{dfv")
                              ? " "
                              : &"       "[min_u64(strlen(statement->mnemonic), MNEMONIC_COLUMNS)];
    statement_format(statement, padding, ",", result);
}

static size_t decode_x86_statement(const disasm_llvm *llvm, void *context, const uint8_t *bytes,
                                   size_t size, x86_statement *parsed)
{
    char text[DISASM_TEXT_CAPACITY];
    /* LLVM takes a leading LOCK prefix for an instruction of its own. */
    size_t lock_count = bytes[0] == PREFIX_LOCK;
    char *rest = stpcpy(text, lock_count ? "lock " : "");
    size_t length =
        llvm->disassemble(context, bytes + lock_count, min_u64(size, DISASM_MAX_BYTES) - lock_count,
                          0, rest, sizeof text - (size_t)(rest - text));
    length = length > 1 ? length + lock_count : 0;
    parse_x86_statement(parsed, length ? text : "");
    parsed->statement.length = (uint8_t)length;
    return length;
}

bool x86_decode_with_llvm(const disasm_style *style, const uint8_t *bytes, size_t size,
                          uint64_t address, disasm_instruction *result)
{
    if (disasm_load_llvm(style->llvm)) {
        style->llvm->has_undecoded_x86 = true;
        return false;
    }
    disasm_decoder *decoder = disasm_acquire_decoder(style);
    x86_statement att;
    x86_statement intel;
    bool is_valid = decode_x86_statement(style->llvm, decoder->context, bytes, size, &att) &&
                    decode_x86_statement(style->llvm, decoder->intel_context, bytes, size, &intel);
    disasm_release_decoder(decoder);
    if (!is_valid)
        return false;
    x86_statement *printed = style->is_intel ? &intel : &att;
    convert_negative_immediates(&printed->statement,
                                att.statement.mnemonic[strlen(att.statement.mnemonic) - 1]);
    remove_size_suffix(&att.statement, &intel.statement);
    find_rip_relative_target(&att.statement, &printed->statement);
    format_x86_statement(printed, style->is_intel, result);
    result->target += address;
    return true;
}
