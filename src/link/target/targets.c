/* The table of emulations. The first one of each target is its default. */
#include "base/buffer.h"
#include "link/target/target.h"

#include <fnmatch.h>

static const link_emulation emulations[] = {
    {"elf_x86_64", "", &target_x86_64, 0x400000, false},
    {"elf_i386", "i[3-7]86-*", &target_i386, 0x8048000, false},
    {"aarch64linux", "aarch64-*linux-*", &target_aarch64, 0x400000, false},
    {"aarch64elf", "aarch64-*", &target_aarch64, 0x400000, true},
    {"elf64lriscv", "riscv64-*", &target_riscv64, 0x10000, false},
    {"elf64lriscv_lp64f", "", &target_riscv64, 0x10000, false},
    {"elf64lriscv_lp64", "", &target_riscv64, 0x10000, false},
    {"elf32lriscv", "riscv32-*", &target_riscv32, 0x10000, false},
    {"elf32lriscv_ilp32f", "", &target_riscv32, 0x10000, false},
    {"elf32lriscv_ilp32", "", &target_riscv32, 0x10000, false},
    {"armelf", "arm*-none-eabi*", &target_arm, 0x8000, true},
    {"armelf_linux_eabi", "arm*-linux-*", &target_arm, 0x10000, false},
};

#define EACH_EMULATION(emulation)                        \
    for (const link_emulation *(emulation) = emulations; \
         (emulation) < emulations + COUNT_OF(emulations); (emulation)++)

const link_emulation *find_emulation(lode_string name)
{
    EACH_EMULATION (emulation) {
        if (string_equal(name, string_from(emulation->name)))
            return emulation;
    }
    return nullptr;
}

const link_emulation *get_default_emulation(const link_target *target)
{
    EACH_EMULATION (emulation) {
        if (emulation->target == target)
            return emulation;
    }
    return emulations;
}

const link_target *find_target_by_format(lode_string format_name)
{
    EACH_EMULATION (emulation) {
        if (string_equal(format_name, string_from(emulation->target->format_name)))
            return emulation->target;
    }
    return nullptr;
}

const link_target *find_target_by_header(const elf_header *header)
{
    EACH_EMULATION (emulation) {
        const link_target *target = emulation->target;
        if (target->machine == header->machine && target->format.is_64 == header->format.is_64 &&
            !header->format.is_big_endian)
            return target;
    }
    return nullptr;
}

const link_target *find_target_in_script(lode_string text)
{
    static const char command[] = "OUTPUT_FORMAT(";
    const char *found = memmem(text.data, text.size, command, strlen(command));
    if (!found)
        return nullptr;
    lode_string argument = string_skip(text, (size_t)(found - text.data) + strlen(command));
    const char *end = memchr(argument.data, ')', argument.size);
    return end ? find_target_by_format((lode_string){argument.data, (size_t)(end - argument.data)})
               : nullptr;
}

bool is_known_architecture(lode_string name)
{
    EACH_EMULATION (emulation) {
        if (string_starts_with(name, string_from(emulation->target->architecture)))
            return true;
    }
    return string_equal(name, STRING("i8086"));
}

bool link_is_known_format(const char *name)
{
    return find_target_by_format(string_from(name));
}

const char *link_find_emulation(const char *program_name)
{
    EACH_EMULATION (emulation) {
        if (fnmatch(emulation->triple, program_name, 0) == 0)
            return emulation->name;
    }
    return nullptr;
}

void link_append_emulations(lode_buffer *out)
{
    EACH_EMULATION (emulation)
        buffer_format(out, " %s", emulation->name);
}

void link_append_formats(lode_buffer *out)
{
    EACH_EMULATION (emulation) {
        if (get_default_emulation(emulation->target) == emulation)
            buffer_format(out, " %s", emulation->target->format_name);
    }
}
