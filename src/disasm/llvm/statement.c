#include "disasm/llvm/statement.h"

#include "base/bits.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void copy_truncated(char *destination, size_t capacity, const char *text, size_t size)
{
    *(char *)mempcpy(destination, text, min_u64(size, capacity - 1)) = '\0';
}

static size_t measure_operand(const char *text)
{
    size_t size = 0;
    for (int depth = 0; text[size] && (text[size] != ',' || depth > 0); size++) {
        char character = text[size];
        depth += (character == '[' || character == '{' || character == '(') -
                 (character == ']' || character == '}' || character == ')');
    }
    return size;
}

void statement_parse(asm_statement *statement, const char *text)
{
    statement->operand_count = 0;
    statement->operands[0][0] = statement->suffix[0] = '\0';
    statement->target_kind = DISASM_NO_TARGET;
    statement->target_offset = 0;
    statement->target_prefix = nullptr;
    statement->alignment_mask = 0;
    statement->block_length = 0;

    text += strspn(text, "\t ");
    size_t size = strcspn(text, "\t ");
    copy_truncated(statement->mnemonic, sizeof statement->mnemonic, text, size);
    for (text += size; *(text += strspn(text, ",\t ")); text += size) {
        bool is_last = statement->operand_count == MAX_OPERAND_COUNT - 2; /* one may be inserted */
        size = is_last ? strlen(text) : measure_operand(text);
        copy_truncated(statement->operands[statement->operand_count++], OPERAND_CAPACITY, text,
                       size);
    }
}

static char *append_text(char *out, const char *end, const char *text)
{
    return mempcpy(out, text, min_u64(strlen(text), (size_t)(end - out)));
}

void statement_format(const asm_statement *statement, const char *after_mnemonic,
                      const char *separator, disasm_instruction *result)
{
    const char *end = result->text + UINT8_MAX;
    char *out = append_text(result->text, end, statement->mnemonic);
    for (size_t index = 0; index < statement->operand_count; index++) {
        out = append_text(out, end, index ? separator : after_mnemonic);
        out = append_text(out, end, statement->operands[index]);
    }
    result->text_size = (uint8_t)(out - result->text);
    result->suffix_size = (uint8_t)(append_text(out, end, statement->suffix) - out);
    result->length = statement->length;
    result->target_kind = statement->target_kind;
    result->target = (uint64_t)statement->target_offset;
    result->target_prefix = statement->target_prefix;
}

bool is_name_in_list(const char *name, const char *list)
{
    size_t size = strlen(name);
    for (const char *match = list; size && (match = strstr(match + 1, name));) {
        if (match[-1] == ' ' && match[size] == ' ')
            return true;
    }
    return false;
}

bool parse_immediate(const char *operand, int64_t *value)
{
    const char *digits = operand + (operand[0] == '#');
    char *end;
    *value = (int64_t)strtoull(digits, &end, 0);
    return end != digits && !*end;
}

[[gnu::format(printf, 3, 0)]] static void format_in_place(char *destination, size_t capacity,
                                                          const char *format, va_list arguments)
{
    operand_text text;
    vsnprintf(text, sizeof text, format, arguments);
    copy_truncated(destination, capacity, text, strlen(text));
}

void set_operand(operand_text operand, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_in_place(operand, OPERAND_CAPACITY, format, arguments);
    va_end(arguments);
}

void set_mnemonic(asm_statement *statement, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_in_place(statement->mnemonic, sizeof statement->mnemonic, format, arguments);
    va_end(arguments);
}

void append_suffix(asm_statement *statement, const char *format, ...)
{
    size_t size = strlen(statement->suffix);
    va_list arguments;
    va_start(arguments, format);
    format_in_place(statement->suffix + size, sizeof statement->suffix - size, format, arguments);
    va_end(arguments);
}

void insert_operand(asm_statement *statement, size_t index, const char *text)
{
    memmove(statement->operands + index + 1, statement->operands + index,
            (statement->operand_count++ - index) * sizeof(operand_text));
    copy_truncated(statement->operands[index], OPERAND_CAPACITY, text, strlen(text));
}

void remove_statement_operand(asm_statement *statement, size_t index)
{
    memmove(statement->operands + index, statement->operands + index + 1,
            (--statement->operand_count - index) * sizeof(operand_text));
}

void replace_text(operand_text operand, const char *old_text, const char *new_text)
{
    size_t old_size = strlen(old_text);
    size_t new_size = strlen(new_text);
    for (char *match = operand; (match = strstr(match, old_text)); match += new_size) {
        if (strlen(operand) - old_size + new_size >= OPERAND_CAPACITY)
            return;
        memmove(match + new_size, match + old_size, strlen(match + old_size) + 1);
        memcpy(match, new_text, new_size); // NOLINT(bugprone-not-null-terminated-result)
    }
}

void convert_branch_operand(asm_statement *statement, int64_t bias, uint16_t alignment_mask)
{
    char *operand = get_last_operand(statement);
    if (!parse_immediate(operand, &statement->target_offset))
        return;
    operand[0] = '\0';
    statement->target_offset += bias;
    statement->target_kind = DISASM_BRANCH;
    statement->alignment_mask = alignment_mask;
}
