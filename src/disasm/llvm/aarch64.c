/* Converts LLVM's AArch64 syntax to that of GNU objdump. They differ in the radix of immediates, in
 * a few aliases, and in the comments. */
#include "disasm/llvm/statement.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    PAGE_OFFSET_MASK = 0xfff,
    MOVE_IMMEDIATE_COLUMNS = 23,
};

/* In the order of their encoding: objdump's name, and the synonyms that it lists in a comment. */
static const char conditions[16][4][6] = {
    {"eq", "none"},
    {"ne", "any"},
    {"cs", "hs", "nlast"},
    {"cc", "lo", "ul", "last"},
    {"mi", "first"},
    {"pl", "nfrst"},
    {"vs"},
    {"vc"},
    {"hi", "pmore"},
    {"ls", "plast"},
    {"ge", "tcont"},
    {"lt", "tstop"},
    {"gt"},
    {"le"},
    {"al"},
    {"nv"},
};

static bool matches_encoding(const asm_statement *statement, uint32_t mask, uint32_t bits)
{
    return (statement->word & mask) == bits;
}

/* ---- PC-relative operands and conditions ---- */

static bool has_pc_relative_operand(const asm_statement *statement)
{
    return matches_encoding(statement, 0x5c000000, 0x14000000) || /* B, BL, CBZ, TBZ */
           matches_encoding(statement, 0xde000000, 0x54000000) || /* B.cond, CB<cc> */
           matches_encoding(statement, 0xfe000000, 0xf4000000) || /* CB<cc>, 64-bit */
           matches_encoding(statement, 0x1f000000, 0x10000000) || /* ADR, ADRP */
           matches_encoding(statement, 0x3b000000, 0x18000000);   /* literal loads */
}

static void convert_conditional_branch(asm_statement *statement)
{
    auto names = conditions[statement->word & 15];
    const char *stem = statement->mnemonic[1] == 'c' ? "bc" : "b";
    set_mnemonic(statement, "%s.%s", stem, names[0]);
    for (size_t index = 1; index < 4 && names[index][0]; index++)
        append_suffix(statement, "%s%s.%s", index == 1 ? "  // " : ", ", stem, names[index]);
}

static void convert_condition_operand(asm_statement *statement)
{
    char *operand = get_last_operand(statement);
    for (size_t code = 0; code < COUNT_OF(conditions); code++) {
        auto names = conditions[code];
        if (strcmp(operand, names[0]) != 0 && strcmp(operand, names[1]) != 0)
            continue;
        strcpy(operand, names[0]);
        if (names[1][0])
            append_suffix(statement, "\t// %s = %s", names[0], names[1]);
        for (size_t index = 2; index < 4 && names[index][0]; index++)
            append_suffix(statement, ", %s", names[index]);
        return;
    }
}

/* ---- Immediates ---- */

static void convert_move_immediate(asm_statement *statement, int64_t value)
{
    bool is_32_bit = statement->operands[0][0] == 'w';
    char *operand = statement->operands[1];
    set_operand(operand, "#0x%lx", is_32_bit ? (uint32_t)value : (uint64_t)value);
    int padding = MOVE_IMMEDIATE_COLUMNS - (int)strlen(operand);
    append_suffix(statement, "%*s\t// #%ld", padding, "", is_32_bit ? (int32_t)value : value);
}

static bool has_hexadecimal_immediates(const asm_statement *statement)
{
    char register_kind = statement->operands[0][0];
    return register_kind != 'z' && register_kind != 'p' &&
           is_name_in_list(
               statement->mnemonic,
               " add sub cmp adds subs cmn movk movz movn ccmp ccmn fccmp fccmpe movi mvni orr "
               "bic svc hvc smc brk hlt addg subg msr hint ");
}

static void convert_immediates(asm_statement *statement)
{
    for (size_t index = 0; index < statement->operand_count; index++) {
        char *operand = statement->operands[index];
        int64_t value;
        if (operand[0] != '#')
            continue;
        if (!parse_immediate(operand, &value)) {
            if (strcmp(operand, "#0.0") != 0 && strlen(operand) > strlen("#0.5"))
                set_operand(operand, "#%.18e", strtod(operand + 1, nullptr));
        } else if (has_mnemonic(statement, "mov") && strchr("wxs", statement->operands[0][0])) {
            convert_move_immediate(statement, value);
        } else if (has_hexadecimal_immediates(statement)) {
            set_operand(operand, "#0x%lx", (uint64_t)value);
        }
    }
}

/* ---- Registers ---- */

/* "{ v0.16b, v1.16b }" becomes "{v0.16b-v1.16b}" if the numbers are consecutive. */
static void convert_register_list(operand_text operand)
{
    replace_text(operand, "{ ", "{");
    replace_text(operand, " }", "}");
    replace_text(operand, " - ", "-");
    const char *first_comma = strchr(operand, ',');
    if (!first_comma ||
        (strtol(operand + 2, nullptr, 10) + 1) % 32 != strtol(first_comma + 3, nullptr, 10))
        return;
    set_operand(operand, "%.*s-%s", (int)(first_comma - operand), operand,
                strrchr(operand, ',') + 2);
}

static void convert_to_lower_case(asm_statement *statement)
{
    for (size_t index = 0; index < statement->operand_count; index++) {
        for (char *character = statement->operands[index]; *character; character++)
            *character = (char)tolower(*character);
    }
}

/* A widening shift by 0 is an extension: "sshll2" becomes "sxtl2". */
static void convert_widening_shift(asm_statement *statement)
{
    if (strcmp(get_last_operand(statement), "#0") != 0)
        return;
    set_mnemonic(statement, "%cxtl%s", statement->mnemonic[0],
                 statement->mnemonic + strlen("sshll"));
    statement->operand_count--;
}

void aarch64_convert_statement(asm_statement *statement)
{
    if (has_pc_relative_operand(statement)) {
        convert_branch_operand(statement, 0,
                               has_mnemonic(statement, "adrp") ? PAGE_OFFSET_MASK : 0);
        if (matches_encoding(statement, 0xff000000, 0x54000000))
            convert_conditional_branch(statement);
        return;
    }
    if (matches_encoding(statement, 0xffc00000, 0xd5000000)) /* system instructions */
        convert_to_lower_case(statement);
    if (matches_encoding(statement, 0x1f600000, 0x1a400000) || /* CCMP */
        matches_encoding(statement, 0x1fe00000, 0x1a800000) || /* CSEL */
        matches_encoding(statement, 0x5f200400, 0x1e200400))   /* FCCMP, FCSEL */
        convert_condition_operand(statement);
    if (matches_encoding(statement, 0x9f87fc00, 0x0f00a400))
        convert_widening_shift(statement);
    if (has_mnemonic(statement, "bfi") && strcmp(statement->operands[1] + 1, "zr") == 0) {
        strcpy(statement->mnemonic, "bfc");
        remove_statement_operand(statement, 1);
    }
    convert_immediates(statement);
    for (size_t index = 0; index < statement->operand_count; index++) {
        if (statement->operands[index][0] == '{')
            convert_register_list(statement->operands[index]);
    }
}

void aarch64_describe_invalid(asm_statement *statement)
{
    set_mnemonic(statement, ".inst\t0x%08x", statement->word);
    append_suffix(statement, " ; undefined");
}
