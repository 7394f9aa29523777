/* What depends on the processor of an ELF file: binutils' names for it, and its special symbols. */
#include "inspect/elf/attributes.h"
#include "inspect/object/object.h"

#include <ctype.h>

static disasm_arm_profile get_arm_profile(const elf_view *view, uint64_t version)
{
    if (version == ARM_ARCH_V8_1_M_MAIN)
        return DISASM_ARM_V8_1_M;
    if ((version >= ARM_ARCH_V6_M && version <= ARM_ARCH_V7E_M) || version == ARM_ARCH_V8_M_BASE ||
        version == ARM_ARCH_V8_M_MAIN ||
        view_read_attributes(view).numbers[ARM_TAG_CPU_ARCH_PROFILE] == 'M')
        return DISASM_ARM_M_PROFILE;
    return version >= ARM_ARCH_V8 ? DISASM_ARM_V8 : DISASM_ARM_V7;
}

static void identify_arm(dump_object *object)
{
    static const char names[][15] = {
        "armv3m",   "armv4",    "armv4t",  "armv5t",         "armv5te",      "armv5tej",
        "armv6",    "armv6kz",  "armv6t2", "armv6k",         "armv7",        "armv6-m",
        "armv6s-m", "armv7e-m", "armv8-a", "armv8-r",        "armv8-m.base", "armv8-m.main",
        "arm",      "arm",      "arm",     "armv8.1-m.main", "armv9-a"};
    uint64_t version = view_read_attributes(&object->elf.view).numbers[ARM_TAG_CPU_ARCH];
    object->format_name = "elf32-littlearm";
    object->machine_name = version < COUNT_OF(names) ? names[version] : "arm";
    object->isa = DISASM_ARM;
    object->arm_profile = get_arm_profile(&object->elf.view, version);
}

static void identify_little_endian(dump_object *object, uint16_t machine, bool is_64)
{
    if (machine == EM_X86_64) {
        object->format_name = is_64 ? "elf64-x86-64" : "elf32-x86-64";
        object->machine_name = is_64 ? "i386:x86-64" : "i386:x64-32";
        object->code_bits = 64;
        object->isa = DISASM_X86;
    } else if (!is_64 && (machine == EM_386 || machine == EM_IAMCU)) {
        object->format_name = machine == EM_386 ? "elf32-i386" : "elf32-iamcu";
        object->machine_name = machine == EM_386 ? "i386" : "iamcu";
        object->code_bits = 32;
        object->isa = DISASM_X86;
    } else if (machine == EM_AARCH64) {
        object->format_name = is_64 ? "elf64-littleaarch64" : "elf32-littleaarch64";
        object->machine_name = is_64 ? "aarch64" : "aarch64:ilp32";
        object->isa = DISASM_AARCH64;
    } else if (machine == EM_RISCV) {
        object->format_name = is_64 ? "elf64-littleriscv" : "elf32-littleriscv";
        object->machine_name = is_64 ? "riscv:rv64" : "riscv:rv32";
        object->isa = DISASM_RISCV;
    } else if (!is_64 && machine == EM_ARM) {
        identify_arm(object);
    }
}

const char *elf_object_get_generic_format(const dump_object *object)
{
    elf_format format = object->elf.view.format;
    return format.is_64 ? (format.is_big_endian ? "elf64-big" : "elf64-little")
                        : (format.is_big_endian ? "elf32-big" : "elf32-little");
}

void elf_object_identify_machine(dump_object *object)
{
    const elf_header *header = &object->elf.view.elf.header;
    object->address_digits = header->format.is_64 ? 16 : 8;
    object->format_name = elf_object_get_generic_format(object);
    object->machine_name = "UNKNOWN!";
    if (!header->format.is_big_endian)
        identify_little_endian(object, header->machine, header->format.is_64);
}

/* "$t" or "$t.123"; on RISC-V also "$x" with an ISA string. */
static bool is_mapping_name(uint16_t machine, lode_string name)
{
    if (name.size < 2 || name.data[0] != '$' || !islower((unsigned char)name.data[1]))
        return false;
    bool has_one_letter = name.size == 2 || name.data[2] == '.';
    if (machine == EM_ARM)
        return has_one_letter;
    return (has_one_letter && (name.data[1] == 'x' || name.data[1] == 'd')) ||
           (machine == EM_RISCV && string_starts_with(name, STRING("$xrv")));
}

uint16_t elf_object_classify_special_symbol(uint16_t machine, lode_string name)
{
    if (is_mapping_name(machine, name))
        return SYMBOL_MAPPING | SYMBOL_SPECIAL;
    /* Linker relaxation needs RISC-V objects to keep the assembler's local labels. */
    bool is_local_label = !name.size || string_starts_with(name, STRING(".L")) ||
                          string_starts_with(name, STRING(".."));
    return machine == EM_RISCV && is_local_label ? SYMBOL_SPECIAL : 0;
}
