/* Converts LLVM's Arm and Thumb syntax to that of GNU objdump. They differ in register and
 * condition names, in width qualifiers, in a few aliases, and in the comments. */
#include "disasm/llvm/statement.h"

#include <ctype.h>
#include <stdlib.h>

#define CONDITIONS " eq ne cs cc hs lo mi pl vs vc hi ls ge lt gt le al "

enum {
    WORD_OFFSET_MASK = 3,
    MIN_UNCOMMENTED_VALUE = -16,
    MAX_UNCOMMENTED_VALUE = 32,
};

/* A mnemonic such as "ldreq.w" in three parts. */
typedef struct {
    char stem[32];
    char condition[3];
    char qualifier[32];
} mnemonic_parts;

typedef struct {
    asm_statement *statement;
    mnemonic_parts name;
    bool is_thumb;
    bool is_narrow;
} arm_conversion;

static void rename_condition(char *condition)
{
    if (strcmp(condition, "hs") == 0)
        strcpy(condition, "cs");
    else if (strcmp(condition, "lo") == 0)
        strcpy(condition, "cc");
}

static mnemonic_parts split_mnemonic(const char *mnemonic)
{
    mnemonic_parts parts = {};
    size_t size = strcspn(mnemonic, ".");
    memcpy(parts.stem, mnemonic, size);
    strcpy(parts.qualifier, mnemonic + size);
    /* Only stems that are compared below, or that end in "hs" or "lo", need to be exact. */
    if (size > 2 && is_name_in_list(parts.stem + size - 2, CONDITIONS) &&
        !is_name_in_list(parts.stem, " teq svc hvc movs lsls mls muls adcs sbcs rscs bics vmls ")) {
        strcpy(parts.condition, parts.stem + size - 2);
        parts.stem[size - 2] = '\0';
        rename_condition(parts.condition);
    }
    return parts;
}

static bool has_stem_in(const arm_conversion *conversion, const char *list)
{
    return is_name_in_list(conversion->name.stem, list);
}

static void comment_on_value(asm_statement *statement, int64_t value)
{
    if (value < MIN_UNCOMMENTED_VALUE || value > MAX_UNCOMMENTED_VALUE)
        append_suffix(statement, "\t@ 0x%x", (uint32_t)value);
}

/* ---- Registers ---- */

/* "{d8, d9, d10}" becomes "{d8-d10}". */
static void convert_to_register_range(operand_text list)
{
    const char *first_comma = strchr(list, ',');
    if (list[0] == '{' && first_comma && !strchr(list, '['))
        set_operand(list, "%.*s-%s", (int)(first_comma - list), list, strrchr(list, ',') + 2);
}

/* Only a list of consecutive registers is a range. */
static void convert_structure_list(operand_text list)
{
    char *first_end;
    long first = strtol(list + 2, &first_end, 10);
    if (*first_end == ',' && strtol(first_end + 3, nullptr, 10) == first + 1)
        convert_to_register_range(list);
    replace_text(list, ", ", ",");
}

static void convert_registers(const arm_conversion *conversion, bool uses_numbers)
{
    asm_statement *statement = conversion->statement;
    for (size_t index = 0; index < statement->operand_count; index++) {
        char *operand = statement->operands[index];
        if (!uses_numbers && strstr(operand, "r1")) {
            replace_text(operand, "r10", "sl");
            replace_text(operand, "r11", "fp");
            replace_text(operand, "r12", "ip");
        }
        if (statement->mnemonic[0] != 'v')
            continue;
        if (operand[0] == '[')
            replace_text(operand, ":", " :");
        if (has_stem_in(conversion, " vpush vpop vldmia vldmdb vstmia vstmdb "))
            convert_to_register_range(operand);
        else if (operand[0] == '{' && operand[1] == 'd')
            convert_structure_list(operand);
    }
}

/* ---- PC-relative operands ---- */

static void convert_branch(arm_conversion *conversion)
{
    bool switches_to_arm = conversion->is_thumb && has_stem_in(conversion, " blx ");
    convert_branch_operand(conversion->statement, conversion->is_thumb ? 4 : 8,
                           switches_to_arm ? WORD_OFFSET_MASK : 0);
    if (conversion->is_narrow && has_stem_in(conversion, " b "))
        strcpy(conversion->name.qualifier, ".n");
}

static void set_literal_target(const arm_conversion *conversion, int64_t offset,
                               const char *narrow_prefix)
{
    asm_statement *statement = conversion->statement;
    statement->target_kind = DISASM_DATA;
    statement->target_offset = offset + (conversion->is_thumb ? 4 : 8);
    statement->alignment_mask = WORD_OFFSET_MASK;
    statement->target_prefix = conversion->is_narrow ? narrow_prefix : "\t@ ";
    if (conversion->is_narrow)
        append_suffix(statement, ")");
}

/* Thumb's ADR is printed as the addition that it is. */
static void convert_address_generation(arm_conversion *conversion)
{
    static const char prefixes[8][13] = {"\t@ (adr r0, ", "\t@ (adr r1, ", "\t@ (adr r2, ",
                                         "\t@ (adr r3, ", "\t@ (adr r4, ", "\t@ (adr r5, ",
                                         "\t@ (adr r6, ", "\t@ (adr r7, "};
    asm_statement *statement = conversion->statement;
    int64_t offset;
    if (!parse_immediate(get_last_operand(statement), &offset))
        return;
    set_operand(get_last_operand(statement), "#%ld", labs(offset));
    insert_operand(statement, 1, "pc");
    strcpy(conversion->name.stem, offset < 0 ? "sub" : "add");
    conversion->name.qualifier[0] = '\0';
    if (conversion->is_narrow)
        set_literal_target(conversion, offset, prefixes[statement->word >> 8 & 7]);
    else if (conversion->is_thumb)
        strcat(conversion->name.stem, "w");
    if (!conversion->is_narrow)
        comment_on_value(statement, labs(offset));
}

/* ---- Aliases ---- */

static void convert_stack_operation(arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    if (!conversion->is_thumb || conversion->is_narrow)
        return;
    bool is_push = has_stem_in(conversion, " push ");
    strcpy(conversion->name.stem, is_push ? "stmdb" : "ldmia");
    strcpy(conversion->name.qualifier, is_push ? "" : ".w");
    insert_operand(statement, 0, "sp!");
}

/* In Arm state, a transfer of one register to or from the stack is printed as PUSH or POP. */
static bool convert_single_stack_transfer(arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    uint32_t encoding = statement->word & 0x0fff0fff;
    bool is_push = encoding == 0x052d0004;
    if (conversion->is_thumb || (!is_push && encoding != 0x049d0004))
        return false;
    char *name = statement->operands[0];
    replace_text(name, "{", "");
    replace_text(name, "}", "");
    append_suffix(statement,
                  is_push ? "\t\t@ (str%s %s, [sp, #-4]!)" : "\t\t@ (ldr%s %s, [sp], #4)",
                  conversion->name.condition, name);
    set_operand(name, "{%s}", name);
    statement->operand_count = 1;
    strcpy(conversion->name.stem, is_push ? "push" : "pop");
    return true;
}

static void convert_narrow_alias(arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    if (has_stem_in(conversion, " rsb rsbs ")) {
        strcpy(conversion->name.stem, has_stem_in(conversion, " rsbs ") ? "negs" : "neg");
        statement->operand_count = 2;
    } else if (has_stem_in(conversion, " mul muls ") || (statement->word & 0xff00) == 0x4400) {
        statement->operand_count = 2;
    } else if (statement->word == 0x46c0) {
        strcpy(conversion->name.stem, "nop");
        statement->operand_count = 0;
        append_suffix(statement, "\t\t\t@ (mov r8, r8)");
    }
}

/* "lsrs.w r0, r1, #2" becomes "movs.w r0, r1, lsr #2". */
static void convert_shift_to_move(arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    char *stem = conversion->name.stem;
    if (statement->operand_count == 2)
        insert_operand(statement, 2, "rrx");
    else
        set_operand(statement->operands[2], "%.3s %s", stem, statement->operands[2]);
    strcpy(stem, stem[3] == 's' ? "movs" : "mov");
    strcpy(conversion->name.qualifier, ".w");
}

static void convert_wide_alias(arm_conversion *conversion)
{
    if (has_stem_in(conversion, " ldr str ldrb strb ldrh strh ldrsb ldrsh and ands orr orrs eor "
                                "eors bic bics adc adcs sbc sbcs mvn mvns mul "))
        strcpy(conversion->name.qualifier, ".w");
    else if (has_stem_in(conversion, " rsb rsbs teq "))
        conversion->name.qualifier[0] = '\0';
    else if ((conversion->statement->word & 0xffef0000) == 0xea4f0000 &&
             !has_stem_in(conversion, " mov movs "))
        convert_shift_to_move(conversion);
}

/* "#56, #20" is 56 rotated right by 20 bits. */
static void convert_explicit_rotation(asm_statement *statement)
{
    uint32_t rotation = 2 * (statement->word >> 8 & 15);
    uint32_t byte = statement->word & 0xff;
    set_operand(statement->operands[2], "#%u, %u", byte, rotation);
    statement->operand_count = 3;
    comment_on_value(statement, (int32_t)(byte >> rotation | byte << (-rotation & 31)));
}

static void convert_arm_alias(arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    if (has_stem_in(conversion, " ldrd strd ")) {
        remove_statement_operand(statement, 1);
    } else if (has_stem_in(conversion, " stm ") && strchr(statement->operands[0], '!')) {
        strcpy(conversion->name.stem, "stmia");
    } else if (has_stem_in(conversion, " nop ")) {
        insert_operand(statement, 0, "{0}");
    } else if (statement->operand_count == 4 && statement->operands[2][0] == '#' &&
               statement->operands[3][0] == '#' && statement->word >> 25 & 1 &&
               !(statement->word >> 26 & 3)) {
        convert_explicit_rotation(statement);
    } else if (statement->word == 0xe1a00000) {
        strcpy(conversion->name.stem, "nop");
        statement->operand_count = 0;
        append_suffix(statement, "\t\t\t@ (mov r0, r0)");
    }
}

static void convert_alias(arm_conversion *conversion)
{
    if (!conversion->is_thumb)
        convert_arm_alias(conversion);
    else if (has_stem_in(conversion, " ldm stm "))
        strcat(conversion->name.stem, "ia");
    else if (conversion->is_narrow)
        convert_narrow_alias(conversion);
    else
        convert_wide_alias(conversion);
}

/* ---- System and coprocessor operands ---- */

/* "p15, #0, r0, c13, c0, #3" becomes "15, 0, r0, cr13, cr0, {3}". */
static void convert_coprocessor_operands(asm_statement *statement)
{
    for (size_t index = 0; index < statement->operand_count; index++) {
        char *operand = statement->operands[index];
        if (index == 0 || (index == 1 && operand[0] == '#'))
            set_operand(operand, "%s", operand + 1);
        else if (operand[0] == 'c')
            set_operand(operand, "cr%s", operand + 1);
        else if (index == 5)
            set_operand(operand, "{%s}", operand + 1);
        else
            replace_text(operand, "apsr", "APSR");
    }
}

/* The register's name is in upper case, and the fields after it are not. */
static void convert_special_register(operand_text operand)
{
    static const char renames[][2][12] = {{"APSR_nzcvqg", "CPSR_fs"},
                                          {"APSR_nzcvq", "CPSR_f"},
                                          {"APSR_g", "CPSR_s"},
                                          {"APSR", "CPSR"},
                                          {"XPSR", "PSR"}};
    bool has_fields = strncasecmp(operand + 1, "psr", 3) == 0;
    for (char *letter = operand; *letter && !(has_fields && *letter == '_'); letter++)
        *letter = (char)toupper(*letter);
    for (size_t index = 0; index < COUNT_OF(renames); index++) {
        if (strcmp(operand, renames[index][0]) == 0)
            strcpy(operand, renames[index][1]);
    }
}

/* objdump prints the eight encoded bits of a floating-point constant, and its value in a comment.
 */
static void convert_vector_immediate(const arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    const char *type = conversion->name.qualifier;
    char *operand = get_last_operand(statement);
    int64_t value;
    if (has_stem_in(conversion, " vcmp vcmpe ")) {
        strcpy(operand, "#0.0");
    } else if ((statement->word & 0x0fb00cf0) == 0x0eb00800 && has_stem_in(conversion, " vmov ")) {
        float constant = strtof(operand + 1, nullptr);
        uint32_t bits;
        memcpy(&bits, &constant, sizeof bits);
        /* It is a multiple of 1/128, so it needs at most seven decimals. */
        int multiple = (int)(constant * 128);
        int precision = multiple % 64 == 0 ? 1 : multiple % 16 == 0 ? 3 : 7;
        set_operand(operand, "#%u", (statement->word >> 12 & 0xf0) | (statement->word & 15));
        append_suffix(statement, "\t@ 0x%08x % .*f", bits, precision, constant);
    } else if (has_stem_in(conversion, " vmov vmvn vorr vbic ") && has_text_prefix(type, ".i") &&
               parse_immediate(operand, &value)) {
        int digit_count = (int)strtol(type + 2, nullptr, 10) / 4;
        if (digit_count == 16) {
            set_operand(operand, "#0x%016lx", value);
            return;
        }
        set_operand(operand, "#%d", (int32_t)value);
        append_suffix(statement, "\t@ 0x%0*x", digit_count, (uint32_t)value);
    }
}

/* ---- Immediates and addresses ---- */

static void convert_address(const arm_conversion *conversion, operand_text operand)
{
    const char *hash = strchr(operand, '#');
    bool has_index = strchr(operand, ',') && (!hash || hash[-2] != ',');
    if (has_index)
        return;
    int64_t offset = hash ? strtol(hash + 1, nullptr, 0) : 0;
    if (!hash && conversion->is_narrow)
        replace_text(operand, "]", ", #0]");
    if (has_text_prefix(operand, "[pc"))
        set_literal_target(conversion, offset, "\t@ (");
    else if (!conversion->is_thumb || conversion->statement->mnemonic[0] == 'v' ||
             (offset > 0 && !strchr(operand, '!')))
        comment_on_value(conversion->statement, offset);
    else if (has_stem_in(conversion, " ldrd strd "))
        comment_on_value(conversion->statement, labs(offset));
}

static void convert_last_operand(const arm_conversion *conversion)
{
    asm_statement *statement = conversion->statement;
    char *operand = get_last_operand(statement);
    int64_t value;
    if (operand[0] == '[') {
        convert_address(conversion, operand);
    } else if (operand[0] == '#' && statement->mnemonic[0] == 'v') {
        convert_vector_immediate(conversion);
    } else if (!parse_immediate(operand, &value)) {
        return;
    } else if (has_stem_in(conversion, " svc ")) {
        set_operand(operand, conversion->is_thumb ? "%ld" : "0x%08lx", value);
        if (conversion->is_thumb)
            comment_on_value(statement, value);
    } else if (has_stem_in(conversion, " bkpt ")) {
        set_operand(operand, "0x%04lx", value);
    } else {
        /* A post-index offset is signed, as is every immediate in Arm state. */
        bool is_offset = statement->operand_count > 2 &&
                         statement->operands[statement->operand_count - 2][0] == '[';
        if (!is_offset)
            set_operand(operand, "#%ld",
                        conversion->is_thumb ? (int64_t)(uint32_t)value : (int32_t)value);
        if (!is_offset || !conversion->is_thumb ||
            !has_text_prefix(conversion->name.qualifier, ".w"))
            comment_on_value(statement, value);
    }
}

/* ---- A statement ---- */

/* The number of instructions that "itte" or "vpst" predicates, or 0. */
static uint8_t get_block_length(const char *mnemonic)
{
    size_t stem_size = has_text_prefix(mnemonic, "it")     ? 1
                       : has_text_prefix(mnemonic, "vpt")  ? 2
                       : has_text_prefix(mnemonic, "vpst") ? 3
                                                           : 0;
    return stem_size ? (uint8_t)strspn(mnemonic + stem_size, "te") : 0;
}

static void convert_by_mnemonic(arm_conversion *conversion)
{
    if (has_stem_in(conversion, " b bl blx cbz cbnz le letp wls wlstp ")) {
        convert_branch(conversion);
    } else if (has_stem_in(conversion, " adr ")) {
        convert_address_generation(conversion);
    } else if (convert_single_stack_transfer(conversion)) {
        return;
    } else if (has_stem_in(conversion, " push pop ")) {
        convert_stack_operation(conversion);
    } else if (has_stem_in(conversion, " mrs msr ")) {
        convert_special_register(conversion->statement->operands[has_stem_in(conversion, " mrs ")]);
    } else {
        if (conversion->statement->operands[0][0] == 'p' &&
            isdigit(conversion->statement->operands[0][1]) && conversion->name.stem[0] != 'v')
            convert_coprocessor_operands(conversion->statement);
        convert_alias(conversion);
        convert_last_operand(conversion);
    }
}

void arm_convert_statement(asm_statement *statement, const disasm_style *style)
{
    arm_conversion conversion = {.statement = statement,
                                 .name = split_mnemonic(statement->mnemonic),
                                 .is_thumb = style->isa == DISASM_THUMB,
                                 .is_narrow = statement->length == 2};
    statement->block_length = get_block_length(statement->mnemonic);
    if (statement->block_length) {
        rename_condition(statement->operands[0]);
        return;
    }
    convert_registers(&conversion, style->uses_register_numbers);
    convert_by_mnemonic(&conversion);
    stpcpy(stpcpy(stpcpy(statement->mnemonic, conversion.name.stem), conversion.name.condition),
           conversion.name.qualifier);
}

void arm_describe_invalid(asm_statement *statement)
{
    set_mnemonic(statement, "\t\t@ <UNDEFINED>");
    append_suffix(statement, " instruction: 0x%0*x", 2 * statement->length, statement->word);
}
