/* The registers that exist, and their names. The table's generator uses this file too. */
#include "x86/table.h"

static const struct {
    char stem[5]; /* what stands before and after the number, for those with no name */
    char ending[2];
    uint8_t count;
    char names[8][4];
} classes[] = {
    [X86_CLASS_GPR8] = {"r", "b", 32, {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"}},
    [X86_CLASS_GPR8_HIGH] = {"", "", 4, {[4] = "ah", "ch", "dh", "bh"}},
    [X86_CLASS_GPR16] = {"r", "w", 32, {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}},
    [X86_CLASS_GPR32] = {"r", "d", 32, {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"}},
    [X86_CLASS_GPR64] = {"r", "", 32, {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}},
    [X86_CLASS_SEGMENT] = {"segr", "", 8, {"es", "cs", "ss", "ds", "fs", "gs"}},
    [X86_CLASS_CONTROL] = {.stem = "cr", .count = 16},
    [X86_CLASS_DEBUG] = {.stem = "dr", .count = 16},
    [X86_CLASS_TEST] = {.stem = "tr", .count = 8},
    [X86_CLASS_X87] = {.stem = "st", .count = 8},
    [X86_CLASS_MMX] = {.stem = "mm", .count = 8},
    [X86_CLASS_XMM] = {.stem = "xmm", .count = 32},
    [X86_CLASS_YMM] = {.stem = "ymm", .count = 32},
    [X86_CLASS_ZMM] = {.stem = "zmm", .count = 32},
    [X86_CLASS_MASK] = {.stem = "k", .count = 8},
    [X86_CLASS_BOUND] = {.stem = "bnd", .count = 4},
    [X86_CLASS_TILE] = {.stem = "tmm", .count = 8},
};

unsigned x86_register_count(x86_register_class class)
{
    return classes[class].count;
}

unsigned x86_first_register(x86_register_class class)
{
    return class == X86_CLASS_GPR8_HIGH ? 4 : 0;
}

void x86_append_register_name(lode_buffer *out, x86_register reg)
{
    x86_register_class class = X86_CLASS_OF(reg);
    unsigned number = X86_NUMBER_OF(reg);
    if (number < 8 && classes[class].names[number][0])
        buffer_append_string(out, string_from(classes[class].names[number]));
    else
        buffer_format(out, "%s%u%s", classes[class].stem, number, classes[class].ending);
}
