/* The build attributes of Arm and RISC-V: what a file's code needs of the processor and the ABI.
 *
 * A section is the letter 'A' and a subsection for each vendor, which has lists of tags and values
 * for the whole file, for sections or for symbols. Only the first kind is in use. */
#pragma once

#include "base/buffer.h"
#include "format/dwarf_reader.h"

enum {
    SECTION_TYPE_ATTRIBUTES = 0x70000003, /* of Arm, AArch64 and RISC-V */

    ATTRIBUTE_SCOPE_FILE = 1,
    ATTRIBUTE_SCOPE_SYMBOLS = 3,

    ARM_TAG_CPU_RAW_NAME = 4,
    ARM_TAG_CPU_NAME = 5,
    ARM_TAG_CPU_ARCH = 6,
    ARM_TAG_CPU_ARCH_PROFILE = 7,
    RISCV_TAG_ARCH = 5,
    ATTRIBUTE_TAG_COMPATIBILITY = 32, /* has both a number and a string */
};

/* Values of ARM_TAG_CPU_ARCH. */
enum : uint32_t {
    ARM_ARCH_V4T = 2,
    ARM_ARCH_V6KZ = 7,
    ARM_ARCH_V6T2 = 8,
    ARM_ARCH_V6K = 9,
    ARM_ARCH_V7 = 10,
    ARM_ARCH_V6_M = 11,
    ARM_ARCH_V6S_M = 12,
    ARM_ARCH_V7E_M = 13,
    ARM_ARCH_V8 = 14,
    ARM_ARCH_V8_R = 15,
    ARM_ARCH_V8_M_BASE = 16,
    ARM_ARCH_V8_M_MAIN = 17,
    ARM_ARCH_V8_1_M_MAIN = 21,
};

/* The size field includes itself. The subsection starts with the vendor's name. */
static inline dwarf_reader attributes_read_subsection(dwarf_reader *section)
{
    return dwarf_read_part(section, dwarf_read_number(section, 4) - 4);
}

/* The size field includes itself and the scope. */
static inline dwarf_reader attributes_read_list(dwarf_reader *subsection, uint64_t *scope)
{
    *scope = dwarf_read_number(subsection, 1);
    return dwarf_read_part(subsection, dwarf_read_number(subsection, 4) - 5);
}

/* An odd tag has a string, except among the first tags of Arm. */
static inline bool attribute_has_string(uint64_t tag, bool is_arm)
{
    if (is_arm && tag < ATTRIBUTE_TAG_COMPATIBILITY)
        return tag == ARM_TAG_CPU_RAW_NAME || tag == ARM_TAG_CPU_NAME;
    return tag % 2;
}

constexpr unsigned ATTRIBUTE_TAG_COUNT = 80;

/* By tag. An attribute that is absent is 0, or empty. */
typedef struct {
    uint32_t numbers[ATTRIBUTE_TAG_COUNT];
    lode_string strings[ATTRIBUTE_TAG_COUNT];
} build_attributes;

/* Adds the file attributes of the standard vendor of `machine`, EM_ARM or EM_RISCV, from a section.
 * Higher tags are skipped. False if the section is malformed. */
[[nodiscard]] bool build_attributes_read(build_attributes *attributes, uint16_t machine,
                                         dwarf_reader section);
void build_attributes_append(const build_attributes *attributes, uint16_t machine,
                             lode_buffer *out);
