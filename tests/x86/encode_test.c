/* What the encoder promises the assembler: fields, the sizes of jumps, unknown values, messages. */
#include "x86/x86.h"

#include <setjmp.h>

#include <cmocka.h>

static const x86_mode long_mode = {.bits = 64, .optimization = X86_OPTIMIZE_ALL};
static const x86_mode real_mode = {.bits = 16, .optimization = X86_OPTIMIZE_ALL};

static x86_operand reg(const char *name)
{
    return (x86_operand){.kind = X86_OPERAND_REGISTER, .reg = x86_find_register(string_from(name))};
}

static x86_operand immediate(x86_value_kind kind, int64_t value)
{
    return (x86_operand){
        .kind = X86_OPERAND_IMMEDIATE, .value_kind = (uint8_t)kind, .value = value};
}

static x86_operand memory(const char *base, x86_value_kind kind, int64_t value)
{
    x86_operand operand = immediate(kind, value);
    operand.kind = X86_OPERAND_MEMORY;
    operand.reg = reg(base).reg;
    return operand;
}

static x86_instruction instruction(const char *name, const x86_operand *operands, size_t count)
{
    x86_instruction result = {.mnemonic = x86_find_mnemonic(string_from(name)),
                              .operand_count = (uint8_t)count};
    memcpy(result.operands, operands, count * sizeof *operands);
    return result;
}

#define INSTRUCTION(name, ...) \
    instruction(name, (x86_operand[]){__VA_ARGS__}, COUNT_OF(((x86_operand[]){__VA_ARGS__})))

static x86_encoding encodes_as(x86_instruction source, x86_mode mode, const char *expected)
{
    x86_encoding encoding;
    assert_true(x86_encode(&source, &mode, 0, &encoding));
    lode_buffer text = {0};
    for (size_t index = 0; index < encoding.size; index++)
        buffer_format(&text, "%s%02x", index ? " " : "", encoding.bytes[index]);
    buffer_fill(&text, 0, 1);
    assert_string_equal(text.items, expected);
    VECTOR_FREE(&text);
    return encoding;
}

static void assert_field(const x86_encoding *encoding, size_t index, x86_field expected)
{
    assert_true(index < encoding->field_count);
    assert_memory_equal(&encoding->fields[index], &expected, sizeof expected);
}

static void assert_warning(const x86_encoding *encoding, const char *class_name)
{
    assert_int_equal(__builtin_popcount(encoding->warnings), 1);
    unsigned bit = (unsigned)__builtin_ctz(encoding->warnings);
    assert_string_equal(x86_describe_warning(bit).class_name, class_name);
}

static void finds_every_name(void **state)
{
    (void)state;
    for (x86_mnemonic mnemonic = 1; mnemonic <= (x86_mnemonic)x86_mnemonic_count(); mnemonic++)
        assert_int_equal(x86_find_mnemonic(x86_mnemonic_name(mnemonic)), mnemonic);
    assert_int_equal(x86_find_register(STRING("r9w")), X86_REGISTER(X86_CLASS_GPR16, 9));
    assert_int_equal(x86_find_register(STRING("zmm32")), 0);
    assert_int_equal(x86_find_register(STRING("mov")), 0);
    assert_int_equal(x86_find_mnemonic(STRING("eax")), 0);
    assert_int_equal(x86_find_prefix(STRING("evex")), 0);
}

static void keeps_one_prefix_of_a_kind(void **state)
{
    (void)state;
    x86_instruction source = {0};
    assert_int_equal(x86_add_prefix(&source, x86_find_prefix(STRING("rep"))), X86_PREFIX_ADDED);
    assert_int_equal(x86_add_prefix(&source, x86_find_prefix(STRING("rep"))), X86_PREFIX_REDUNDANT);
    assert_int_equal(x86_add_prefix(&source, x86_find_prefix(STRING("bnd"))), X86_PREFIX_CONFLICTS);
    encodes_as(source, long_mode, "f3");
}

static void unknown_immediates_are_small_and_displacements_long(void **state)
{
    (void)state;
    x86_operand unknown = immediate(X86_VALUE_UNKNOWN, 0);
    encodes_as(INSTRUCTION("add", reg("ebx"), unknown), long_mode, "83 c3 00");
    encodes_as(INSTRUCTION("add", reg("ebx"), unknown), (x86_mode){.bits = 64},
               "81 c3 00 00 00 00");
    encodes_as(INSTRUCTION("shl", reg("ebx"), unknown), long_mode, "d1 e3");
    encodes_as(INSTRUCTION("jmp", unknown), long_mode, "eb 00");
    encodes_as(INSTRUCTION("mov", reg("eax"), memory("rbx", X86_VALUE_UNKNOWN, 0)), long_mode,
               "8b 83 00 00 00 00");
}

static void addresses_leave_fields(void **state)
{
    (void)state;
    x86_mode mode = long_mode;
    mode.default_rel = true;
    x86_operand variable = memory("", X86_VALUE_ELSEWHERE, 8);
    variable.size = 8;
    x86_encoding encoding =
        encodes_as(INSTRUCTION("mov", variable, immediate(X86_VALUE_ELSEWHERE, 1)), mode,
                   "48 c7 05 00 00 00 00 00 00 00 00");
    assert_field(&encoding, 0, (x86_field){3, 4, 0, X86_FIELD_RELATIVE, 8});
    assert_field(&encoding, 1, (x86_field){7, 4, 1, X86_FIELD_SIGNED, 8});

    x86_operand far_label = immediate(X86_VALUE_ELSEWHERE, 0);
    far_label.flags = X86_FAR;
    encoding = encodes_as(INSTRUCTION("call", far_label), real_mode, "9a 00 00 00 00");
    assert_field(&encoding, 0, (x86_field){1, 2, 0, X86_FIELD_WRAPPING, 2});
    assert_field(&encoding, 1, (x86_field){3, 2, 0, X86_FIELD_SEGMENT, 2});
}

static void thread_local_addresses_are_absolute(void **state)
{
    (void)state;
    x86_mode mode = long_mode;
    mode.default_rel = true;
    x86_instruction load = INSTRUCTION("mov", reg("ebx"), memory("", X86_VALUE_ELSEWHERE, 0));
    load.segment = reg("fs").reg;
    encodes_as(load, mode, "64 8b 1c 25 00 00 00 00");
    load.is_segment_a_prefix = true;
    encodes_as(load, mode, "64 8b 1d 00 00 00 00");
}

static void jumps_are_short_where_they_reach(void **state)
{
    (void)state;
    x86_instruction jump = INSTRUCTION("jz", immediate(X86_VALUE_THIS_SECTION, 129));
    assert_true(encodes_as(jump, long_mode, "74 00").is_relaxable_jump);
    jump.operands[0].value = 130;
    assert_true(encodes_as(jump, long_mode, "0f 84 00 00 00 00").is_relaxable_jump);
    jump.operands[0] = immediate(X86_VALUE_ELSEWHERE, 0);
    assert_false(encodes_as(jump, long_mode, "0f 84 00 00 00 00").is_relaxable_jump);
}

static void old_processors_jump_over_a_near_jump(void **state)
{
    (void)state;
    x86_mode mode = real_mode;
    assert_true(x86_select_cpu(&mode, STRING("286")));
    assert_false(x86_cpu_has_bits(&mode, 32));
    encodes_as(INSTRUCTION("jz", immediate(X86_VALUE_THIS_SECTION, 1000)), mode, "75 03 e9 00 00");
}

static void cpu_chooses_between_vex_and_evex(void **state)
{
    (void)state;
    x86_mode mode = long_mode;
    x86_instruction product = INSTRUCTION("vpdpbusd", reg("xmm0"), reg("xmm1"), reg("xmm2"));
    encodes_as(product, mode, "62 f2 75 08 50 c2");
    assert_true(x86_select_cpu(&mode, STRING("latevex")));
    encodes_as(product, mode, "c4 e2 71 50 c2");
    assert_false(x86_select_cpu(&mode, STRING("z80")));
}

static void warns_of_what_will_not_work(void **state)
{
    (void)state;
    x86_encoding encoding = encodes_as(
        INSTRUCTION("mov", reg("al"), immediate(X86_VALUE_NUMBER, 256)), long_mode, "b0 00");
    assert_warning(&encoding, "number-overflow");

    x86_instruction locked = INSTRUCTION("add", reg("eax"), reg("eax"));
    x86_add_prefix(&locked, x86_find_prefix(STRING("lock")));
    encoding = encodes_as(locked, long_mode, "f0 01 c0");
    assert_warning(&encoding, "prefix-lock-error");

    encoding = encodes_as(INSTRUCTION("pop", reg("cs")), real_mode, "0f");
    assert_warning(&encoding, "obsolete-removed");
}

static void is_right_where_nasm_is_wrong(void **state)
{
    (void)state;
    encodes_as(INSTRUCTION("vmulsh", reg("xmm3"), reg("xmm4"), memory("rdi", X86_VALUE_NUMBER, 12)),
               long_mode, "62 f5 5e 08 59 5f 06");
    x86_operand count = immediate(X86_VALUE_NUMBER, 5);
    count.size = 1;
    encodes_as(INSTRUCTION("psllq", reg("mm3"), count), long_mode, "0f 73 f3 05");

    x86_instruction store =
        INSTRUCTION("vcvtps2ph", memory("rbx", X86_VALUE_NUMBER, 0), reg("zmm5"), count);
    store.rounding = X86_ROUNDING_SAE;
    store.rounding_operand = 1;
    assert_false(x86_encode(&store, &long_mode, 0, &(x86_encoding){0}));
}

static void fails_with(x86_instruction source, x86_mode mode, int operand, const char *message,
                       const char *hint)
{
    assert_false(x86_encode(&source, &mode, 0, &(x86_encoding){0}));
    x86_explanation explanation = x86_explain_failure(&source, &mode, 0, X86_SYNTAX_NASM);
    buffer_fill(&explanation.message, 0, 1);
    buffer_fill(&explanation.hint, 0, 1);
    assert_string_equal(explanation.message.items, message);
    assert_string_equal(explanation.hint.items, hint);
    assert_int_equal(explanation.operand, operand);
    VECTOR_FREE(&explanation.message);
    VECTOR_FREE(&explanation.hint);
}

static void explains_operands_that_fit_no_form(void **state)
{
    (void)state;
    x86_operand place = memory("rdi", X86_VALUE_NUMBER, 0);
    x86_operand five = immediate(X86_VALUE_NUMBER, 5);
    fails_with(INSTRUCTION("mov", place, place), long_mode, -1,
               "no form of 'mov' takes two memory operands", "load one into a register first");
    fails_with(INSTRUCTION("mov", reg("eax"), reg("bx")), long_mode, 1,
               "the operands differ in size: 'eax' has 32 bits, and 'bx' has 16",
               "to widen a value, use 'movzx' or 'movsx'");
    fails_with(INSTRUCTION("push", place), long_mode, 0,
               "the size of this operand is not specified", "write 'word' or 'qword' before it");
    fails_with(INSTRUCTION("ret", five, five), long_mode, -1,
               "'ret' takes 0 or 1 operands, but has 2 here", "its forms are 'ret', 'ret imm16'");
    fails_with(INSTRUCTION("paddb", reg("xmm0"), reg("mm1")), long_mode, 1,
               "no form of 'paddb' takes 'xmm0' and 'mm1'",
               "its forms are 'paddb xmm, xmm/m128', 'paddb mm, mm/m64'");

    place.broadcast = 8;
    fails_with(INSTRUCTION("vaddps", reg("zmm0"), reg("zmm1"), place), long_mode, 2,
               "this broadcast does not fill the 512 bits of the operand",
               "write 'dword [...]{1to16}'");
}

static void explains_what_the_mode_forbids(void **state)
{
    (void)state;
    fails_with(INSTRUCTION("inc", reg("rax")), real_mode, 0, "'rax' exists only in 64-bit mode",
               "this code is 16-bit; for 64-bit code write 'bits 64', or use -f elf64");
    fails_with(INSTRUCTION("aam", immediate(X86_VALUE_NUMBER, 10)), long_mode, -1,
               "'aam' does not exist in 64-bit mode", "");
    fails_with(INSTRUCTION("mov", reg("sil"), reg("ah")), long_mode, 1,
               "ah, bh, ch and dh cannot be used in an instruction that needs a REX prefix",
               "REX is needed for 64-bit operands, for r8 to r31, and for spl, bpl, sil and dil");
    fails_with(INSTRUCTION("lea", reg("ax"), memory("cx", X86_VALUE_NUMBER, 0)), real_mode, 1,
               "there is no such 16-bit address",
               "it can add one of bx and bp to one of si and di, with no scale");

    x86_mode old_mode = real_mode;
    assert_true(x86_select_cpu(&old_mode, STRING("286")));
    fails_with(INSTRUCTION("inc", reg("eax")), old_mode, -1,
               "this form of 'inc' needs cpu 386, but the source chose cpu 286", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_every_name),
        cmocka_unit_test(keeps_one_prefix_of_a_kind),
        cmocka_unit_test(unknown_immediates_are_small_and_displacements_long),
        cmocka_unit_test(addresses_leave_fields),
        cmocka_unit_test(thread_local_addresses_are_absolute),
        cmocka_unit_test(jumps_are_short_where_they_reach),
        cmocka_unit_test(old_processors_jump_over_a_near_jump),
        cmocka_unit_test(cpu_chooses_between_vex_and_evex),
        cmocka_unit_test(warns_of_what_will_not_work),
        cmocka_unit_test(is_right_where_nasm_is_wrong),
        cmocka_unit_test(explains_operands_that_fit_no_form),
        cmocka_unit_test(explains_what_the_mode_forbids),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
