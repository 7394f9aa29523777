#include "oracles.h"

#include "base/input_file.h"

#include <Zydis/Zydis.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

/* ---- NASM and GNU as ---- */

#define SEPARATOR "(next)"

/* Sample N is on line 2N + 2, and a refused one leaves that line empty. */
static void write_source(const sample *samples, size_t count, const char *header,
                         const char *data_directive, const machine_code *answers)
{
    FILE *source = fopen("samples.asm", "w");
    assert_non_null(source);
    fprintf(source, "%s\n", header);
    for (size_t index = 0; index < count; index++) {
        lode_string text = answers[index].size ? buffer_string(&samples[index].text) : STRING("");
        fprintf(source, "%.*s\n%s \"" SEPARATOR "\"\n", STRING_ARGS(text), data_directive);
    }
    assert_int_equal(fclose(source), 0);
}

/* Marks the samples that it refuses. True if there were none. */
static bool run_assembler(const char *command, size_t count, machine_code *answers)
{
    FILE *messages = popen(command, "r"); // NOLINT(bugprone-command-processor)
    assert_non_null(messages);
    bool has_refused = false;
    char message[256];
    while (fgets(message, sizeof message, messages)) {
        if (strstr(message, "Assembler messages:"))
            continue;
        const char *place = strstr(message, "samples.asm:");
        size_t line = place ? strtoul(place + strlen("samples.asm:"), NULL, 10) : 0;
        if (line < 2 || line / 2 > count)
            fail_msg("%s: %s", command, message);
        answers[line / 2 - 1].size = 0;
        has_refused = true;
    }
    assert_int_equal(pclose(messages) != 0, has_refused);
    return !has_refused;
}

static void ask_assembler(const sample *samples, size_t count, const char *command,
                          const char *header, const char *data_directive, machine_code *answers)
{
    for (size_t index = 0; index < count; index++)
        answers[index].size = 1;
    /* Its first pass finds some errors, and its last the others. */
    do
        write_source(samples, count, header, data_directive, answers);
    while (!run_assembler(command, count, answers));

    lode_file output;
    assert_int_equal(file_open(&output, "samples.bin"), 0);
    lode_string rest = output.contents;
    for (size_t index = 0; index < count; index++) {
        const char *end = memmem(rest.data, rest.size, SEPARATOR, strlen(SEPARATOR));
        assert_non_null(end);
        answers[index].size = (size_t)(end - rest.data);
        assert_true(answers[index].size <= X86_ENCODING_CAPACITY);
        memcpy(answers[index].bytes, rest.data, answers[index].size);
        rest = string_skip(rest, answers[index].size + strlen(SEPARATOR));
    }
    file_close(&output);
    unlink("samples.asm");
    unlink("samples.bin");
}

void ask_nasm(const sample *samples, size_t count, const x86_mode *mode, machine_code *answers)
{
    char command[80];
    char header[16];
    snprintf(command, sizeof command, "nasm -a -w-all -O%c -o samples.bin samples.asm 2>&1",
             "01x"[mode->optimization]);
    snprintf(header, sizeof header, "[bits %u]", mode->bits);
    ask_assembler(samples, count, command, header, "db", answers);
}

/* sed translates the size keywords and register sets into GNU's Intel syntax. */
void ask_gnu_as(const sample *samples, size_t count, unsigned bits, machine_code *answers)
{
    static const char command[] =
        "sed -i -E 's/\\<oword /xmmword /; s/\\<([yz])word /\\1mmword /; s/\\<tword /tbyte /;"
        " s/(word|byte) \\[/\\1 ptr [/; s/(mm[0-9]+)\\+3/\\1/;"
        " /tilecfg|movdir64b|enqcmd/s/zmmword ptr//; s/(msr|msrns) \\+/\\1 /' samples.asm &&"
        " as -W samples.asm -o samples.bin 2>&1 && objcopy -O binary -j .text samples.bin";
    char header[64];
    snprintf(header, sizeof header, ".intel_syntax noprefix; .arch .amx_transpose; .code%u", bits);
    ask_assembler(samples, count, command, header, ".ascii", answers);
}

/* ---- Zydis ---- */

static bool is_same_register(ZydisRegister theirs, x86_register ours)
{
    if (theirs == ZYDIS_REGISTER_NONE || !ours)
        return false;
    lode_buffer name = {0};
    x86_append_register_name(&name, ours);
    bool is_same = string_equal(buffer_string(&name), string_from(ZydisRegisterGetString(theirs)));
    VECTOR_FREE(&name);
    return is_same;
}

/* Addresses are compared as sums, since eax*2 may come back as eax+eax. */
static bool has_same_multiplier(const ZydisDecodedOperandMem *theirs, const x86_operand *ours,
                                x86_register reg)
{
    int scale = theirs->scale ? theirs->scale : 1;
    return !reg ||
           is_same_register(theirs->base, reg) + is_same_register(theirs->index, reg) * scale ==
               (ours->reg == reg) + (ours->index == reg) * ours->scale;
}

static bool is_same_operand(const ZydisDecodedOperand *theirs, const x86_operand *ours)
{
    if (ours->kind == X86_OPERAND_REGISTER)
        return theirs->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               is_same_register(theirs->reg.value, ours->reg);
    return theirs->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (int16_t)theirs->mem.disp.value == ours->value &&
           has_same_multiplier(&theirs->mem, ours, ours->reg) &&
           has_same_multiplier(&theirs->mem, ours, ours->index);
}

/* The address and the vector registers must all come back, in the same order. General registers
 * may change their size or their order, so are left to the comparison with NASM. */
static bool has_same_operands(const ZydisDisassembledInstruction *theirs,
                              const x86_instruction *ours)
{
    size_t next = 0;
    for (size_t index = 0; index < ours->operand_count; index++) {
        const x86_operand *operand = &ours->operands[index];
        if (operand->kind == X86_OPERAND_IMMEDIATE ||
            (operand->kind == X86_OPERAND_REGISTER && X86_CLASS_OF(operand->reg) < X86_CLASS_MMX))
            continue;
        do {
            if (next == theirs->info.operand_count)
                return false;
        } while (!is_same_operand(&theirs->operands[next++], operand));
    }
    return true;
}

static ZydisMachineMode get_machine_mode(unsigned bits)
{
    return bits == 64   ? ZYDIS_MACHINE_MODE_LONG_64
           : bits == 32 ? ZYDIS_MACHINE_MODE_LEGACY_32
                        : ZYDIS_MACHINE_MODE_LEGACY_16;
}

size_t measure_with_zydis(const machine_code *code, unsigned bits)
{
    ZydisDisassembledInstruction decoded;
    ZyanStatus status =
        ZydisDisassembleIntel(get_machine_mode(bits), 0, code->bytes, sizeof code->bytes, &decoded);
    return ZYAN_SUCCESS(status) ? decoded.info.length : 0;
}

decoding ask_zydis(const sample *source, const machine_code *code, unsigned bits)
{
    ZydisMachineMode mode = get_machine_mode(bits);
    ZydisDisassembledInstruction decoded;
    decoding result = {.mnemonic = "", .text = "(invalid)"};
    if (ZYAN_FAILED(ZydisDisassembleIntel(mode, 0, code->bytes, code->size, &decoded)) ||
        decoded.info.length != code->size)
        return result;
    result.has_same_operands = has_same_operands(&decoded, &source->instruction);
    result.mnemonic = ZydisMnemonicGetString(decoded.info.mnemonic);
    snprintf(result.text, sizeof result.text, "%s", decoded.text);
    return result;
}
