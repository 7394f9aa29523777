/* The arguments of the `cpu` directive. The table's generator uses this file too. */
#include "x86/cpu.h"

/* The first name of each level is the one that messages use. */
static const struct {
    char name[12];
    uint8_t cpu;
} levels[] = {
    {"8086", X86_CPU_8086},
    {"186", X86_CPU_186},
    {"286", X86_CPU_286},
    {"386", X86_CPU_386},
    {"486", X86_CPU_486},
    {"586", X86_CPU_PENTIUM},
    {"pentium", X86_CPU_PENTIUM},
    {"pentiummmx", X86_CPU_PENTIUM},
    {"686", X86_CPU_P6},
    {"p6", X86_CPU_P6},
    {"ppro", X86_CPU_P6},
    {"pentiumpro", X86_CPU_P6},
    {"p2", X86_CPU_P6},
    {"pentiumii", X86_CPU_P6},
    {"p3", X86_CPU_KATMAI},
    {"katmai", X86_CPU_KATMAI},
    {"p4", X86_CPU_WILLAMETTE},
    {"willamette", X86_CPU_WILLAMETTE},
    {"prescott", X86_CPU_PRESCOTT},
    {"x64", X86_CPU_X64},
    {"x86-64", X86_CPU_X64},
    {"nehalem", X86_CPU_NEHALEM},
    {"westmere", X86_CPU_WESTMERE},
    {"sandybridge", X86_CPU_SANDYBRIDGE},
    {"ivybridge", X86_CPU_IVYBRIDGE},
    {"ia64", X86_CPU_IA64},
    {"ia-64", X86_CPU_IA64},
    {"itanium", X86_CPU_IA64},
    {"itanic", X86_CPU_IA64},
    {"merced", X86_CPU_IA64},
    {"default", X86_CPU_DEFAULT},
    {"any", X86_CPU_ANY},
    {"all", X86_CPU_ANY},
};

static const struct {
    char name[10];
    uint8_t flag;
    bool is_set;
} switches[] = {
    {"vex", X86_CPU_NO_VEX, false},      {"novex", X86_CPU_NO_VEX, true},
    {"evex", X86_CPU_NO_EVEX, false},    {"noevex", X86_CPU_NO_EVEX, true},
    {"latevex", X86_CPU_LATE_VEX, true}, {"nolatevex", X86_CPU_LATE_VEX, false},
};

x86_cpu x86_find_cpu(lode_string name)
{
    for (size_t index = 0; index < COUNT_OF(levels); index++)
        if (string_equal(name, string_from(levels[index].name)))
            return levels[index].cpu;
    return 0;
}

const char *x86_cpu_name(x86_cpu cpu)
{
    size_t index = 0;
    while (levels[index].cpu != cpu)
        index++;
    return levels[index].name;
}

bool x86_select_cpu(x86_mode *mode, lode_string name)
{
    x86_cpu level = x86_find_cpu(name);
    if (level) {
        mode->cpu = level == X86_CPU_DEFAULT ? 0 : (uint8_t)level;
        if (level == X86_CPU_ANY)
            mode->cpu |= X86_CPU_LATE_VEX;
        return true;
    }
    for (size_t index = 0; index < COUNT_OF(switches); index++) {
        if (!string_equal(name, string_from(switches[index].name)))
            continue;
        mode->cpu &= (uint8_t)~switches[index].flag;
        if (switches[index].is_set)
            mode->cpu |= switches[index].flag;
        return true;
    }
    return false;
}

bool x86_cpu_has_bits(const x86_mode *mode, unsigned bits)
{
    return bits == 16 || x86_cpu_level(mode) >= (bits == 32 ? X86_CPU_386 : X86_CPU_X64);
}
