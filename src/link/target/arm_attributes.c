/* Merges Arm's .ARM.attributes, derives e_flags from them, and finds which instructions the linker
 * may use. Most attributes are requirements, of which the output has the highest. */
#include "link/diagnostics/messages.h"
#include "link/target/arm.h"
#include "link/target/attributes.h"

enum : uint32_t {
    TAG_THUMB_ISA = 9,
    TAG_FP_ARCH = 10,
    TAG_R9_USE = 14,
    TAG_RW_DATA = 15,
    TAG_RO_DATA = 16,
    TAG_WCHAR_SIZE = 18,
    TAG_FP_NUMBER_MODEL = 23,
    TAG_ALIGN_PRESERVED = 25,
    TAG_ENUM_SIZE = 26,
    TAG_HARD_FP_USE = 27,
    TAG_VFP_ARGUMENTS = 28,
    TAG_OPTIMIZATION_GOALS = 30,
    TAG_FP_OPTIMIZATION_GOALS = 31,
    TAG_FP16_FORMAT = 38,
    TAG_VIRTUALIZATION = 68,
    TAG_BTI_USE = 74,
    TAG_PACRET_USE = 76,
    ARGUMENTS_IN_VFP = 1,
    COMPATIBLE_WITH_ALL = 3, /* for R9, enums and VFP arguments */
};

/* ---- Architectures ---- */

static bool is_v6_m(uint32_t arch)
{
    return arch == ARM_ARCH_V6_M || arch == ARM_ARCH_V6S_M;
}

/* The numbers follow the order of publication, so a later one does not always include an earlier.
 */
static uint32_t combine_architectures(uint32_t first, uint32_t second)
{
    uint32_t low = (uint32_t)min_u64(first, second);
    uint32_t high = (uint32_t)max_u64(first, second);
    if ((low == ARM_ARCH_V6KZ && high == ARM_ARCH_V6T2) ||
        (low == ARM_ARCH_V6T2 && high == ARM_ARCH_V6K))
        return ARM_ARCH_V7;
    if (low == ARM_ARCH_V6KZ && high == ARM_ARCH_V6K)
        return low;
    if (is_v6_m(high) && (low == ARM_ARCH_V6T2 || low == ARM_ARCH_V7))
        return ARM_ARCH_V7;
    if (high == ARM_ARCH_V8_M_BASE && (low == ARM_ARCH_V7 || low == ARM_ARCH_V7E_M))
        return ARM_ARCH_V8_M_MAIN;
    return low == ARM_ARCH_V8 && high == ARM_ARCH_V8_R ? low : high;
}

static void merge_architecture(attribute_merge *merge, const input_file *object,
                               const build_attributes *attributes)
{
    uint32_t own = attributes->numbers[ARM_TAG_CPU_ARCH];
    uint32_t combined = combine_architectures(own, merge->merged.numbers[ARM_TAG_CPU_ARCH]);
    if (combined == merge->merged.numbers[ARM_TAG_CPU_ARCH])
        return;
    set_attribute(merge, ARM_TAG_CPU_ARCH, combined, object);
    for (unsigned tag = ARM_TAG_CPU_RAW_NAME; tag <= ARM_TAG_CPU_NAME; tag++)
        merge->merged.strings[tag] = combined == own ? attributes->strings[tag] : STRING("");
}

/* From VFPv3 on, each version has an odd number with 32 registers, and the next one with 16. */
static uint32_t combine_fp_architectures(uint32_t first, uint32_t second)
{
    uint32_t low = (uint32_t)min_u64(first, second);
    uint32_t high = (uint32_t)max_u64(first, second);
    return low >= 3 && low % 2 && high % 2 == 0 ? high - 1 : high;
}

static uint32_t find_features(const linker *link, const build_attributes *attributes)
{
    uint32_t arch = attributes->numbers[ARM_TAG_CPU_ARCH];
    uint32_t profile = attributes->numbers[ARM_TAG_CPU_ARCH_PROFILE];
    bool is_m_arch = is_v6_m(arch) || arch == ARM_ARCH_V7E_M || arch == ARM_ARCH_V8_M_BASE ||
                     arch == ARM_ARCH_V8_M_MAIN || arch == ARM_ARCH_V8_1_M_MAIN;
    bool has_long_bl = arch == ARM_ARCH_V6T2 || arch >= ARM_ARCH_V7;
    /* On an ARM1176, which can run any earlier code, BLX with an immediate may go astray. */
    const link_target_options *options = &link->options->target;
    bool has_blx =
        has_long_bl || options->forces_blx || (options->skips_arm1176_fix && arch > ARM_ARCH_V4T);
    uint32_t thumb_isa = attributes->numbers[TAG_THUMB_ISA];
    bool has_thumb2 = thumb_isa < 3 ? thumb_isa == 2
                                    : has_long_bl && !is_v6_m(arch) && arch != ARM_ARCH_V8_M_BASE;
    return ((profile ? profile == 'M' : is_m_arch) ? ARM_IS_THUMB_ONLY : 0) |
           (has_blx ? ARM_HAS_BLX : 0) | (has_thumb2 ? ARM_HAS_THUMB2 | ARM_HAS_MOVW : 0) |
           (has_long_bl ? ARM_HAS_LONG_THUMB_BL : 0) |
           (arch == ARM_ARCH_V8_M_BASE ? ARM_HAS_MOVW : 0) |
           (arch >= ARM_ARCH_V6T2 ? ARM_HAS_NOP : 0) |
           (arch == ARM_ARCH_V7 && (profile == 'A' || !profile) ? ARM_MAY_BE_CORTEX_A8 : 0);
}

/* ---- Attributes that must agree ---- */

static const char *describe_value(linker *link, unsigned tag, uint32_t value)
{
    if (tag == TAG_VFP_ARGUMENTS && value <= ARGUMENTS_IN_VFP)
        return value ? "VFP registers for arguments (-mfloat-abi=hard)"
                     : "core registers for arguments (-mfloat-abi=soft or softfp)";
    if (tag == TAG_ENUM_SIZE && value < COMPATIBLE_WITH_ALL)
        return value == 1 ? "the smallest enums (-fshort-enums)" : "32-bit enums";
    return arena_format(&link->arena,
                        tag == ARM_TAG_CPU_ARCH_PROFILE ? "the %c profile"
                        : tag == TAG_WCHAR_SIZE         ? "%u bytes"
                                                        : "%u",
                        value)
        .data;
}

static void report_mismatch(const attribute_merge *merge, const input_file *object, unsigned tag,
                            uint32_t value)
{
    const link_target_options *options = &merge->link->options->target;
    if ((tag == TAG_ENUM_SIZE && options->ignores_enum_sizes) ||
        (tag == TAG_WCHAR_SIZE && options->ignores_wchar_sizes))
        return;
    const char *subject = tag == TAG_VFP_ARGUMENTS          ? "float ABI"
                          : tag == ARM_TAG_CPU_ARCH_PROFILE ? "architecture profile"
                          : tag == TAG_ENUM_SIZE            ? "enum size"
                          : tag == TAG_WCHAR_SIZE           ? "wchar_t size"
                          : tag == TAG_R9_USE               ? "Tag_ABI_PCS_R9_use"
                                                            : "Tag_ABI_FP_16bit_format";
    report_conflict(
        merge->link,
        tag == TAG_ENUM_SIZE || tag == TAG_WCHAR_SIZE ? SEVERITY_WARNING : SEVERITY_ERROR, object,
        (attribute_conflict){subject, describe_value(merge->link, tag, value),
                             describe_value(merge->link, tag, merge->merged.numbers[tag]),
                             merge->owners[tag]});
}

/* Whether the attribute constrains other objects in no way. */
static bool is_neutral(const build_attributes *attributes, unsigned tag)
{
    uint32_t value = attributes->numbers[tag];
    if (tag == TAG_VFP_ARGUMENTS)
        return value == COMPATIBLE_WITH_ALL || !attributes->numbers[TAG_FP_NUMBER_MODEL];
    if (tag == TAG_R9_USE)
        return value == COMPATIBLE_WITH_ALL;
    return value == 0 || (tag == TAG_ENUM_SIZE && value == COMPATIBLE_WITH_ALL);
}

static void merge_exclusive(attribute_merge *merge, const input_file *object,
                            const build_attributes *attributes, unsigned tag)
{
    uint32_t own = attributes->numbers[tag];
    uint32_t known = merge->merged.numbers[tag];
    bool is_known_general =
        tag == ARM_TAG_CPU_ARCH_PROFILE && known == 'S' && own != 'M'; /* A or R */
    if (is_neutral(attributes, tag) ||
        (tag == ARM_TAG_CPU_ARCH_PROFILE && own == 'S' && known && known != 'M'))
        return;
    if (is_neutral(&merge->merged, tag) || is_known_general)
        set_attribute(merge, tag, own, object);
    else if (own != known)
        report_mismatch(merge, object, tag, own);
}

/* ---- All attributes ---- */

static uint32_t combine_values(unsigned tag, uint32_t own, uint32_t known)
{
    switch (tag) {
    case TAG_FP_ARCH:
        return combine_fp_architectures(own, known);
    case TAG_RW_DATA:
    case TAG_RO_DATA:
    case TAG_ALIGN_PRESERVED:
    case TAG_BTI_USE:
    case TAG_PACRET_USE:
        return (uint32_t)min_u64(own, known);
    case TAG_OPTIMIZATION_GOALS:
    case TAG_FP_OPTIMIZATION_GOALS:
        return known;
    case TAG_VIRTUALIZATION:
        return own | known;
    default:
        return (uint32_t)max_u64(own, known);
    }
}

static void merge_object(attribute_merge *merge, const input_file *object,
                         const build_attributes *attributes)
{
    static const uint8_t exclusive_tags[] = {ARM_TAG_CPU_ARCH_PROFILE, TAG_R9_USE,
                                             TAG_WCHAR_SIZE,           TAG_ENUM_SIZE,
                                             TAG_VFP_ARGUMENTS,        TAG_FP16_FORMAT};
    uint32_t *numbers = merge->merged.numbers;
    for (size_t index = 0; index < COUNT_OF(exclusive_tags); index++)
        merge_exclusive(merge, object, attributes, exclusive_tags[index]);
    merge_architecture(merge, object, attributes);
    /* 0 stands for all that the FP architecture has. */
    uint32_t fp_use = attributes->numbers[TAG_HARD_FP_USE];
    if (attributes->numbers[TAG_FP_ARCH])
        numbers[TAG_HARD_FP_USE] =
            !numbers[TAG_FP_ARCH] || fp_use == numbers[TAG_HARD_FP_USE] ? fp_use : 0;
    for (unsigned tag = ARM_TAG_CPU_ARCH_PROFILE; tag < ATTRIBUTE_TAG_COUNT; tag++) {
        if (tag != TAG_HARD_FP_USE && !memchr(exclusive_tags, (int)tag, sizeof exclusive_tags))
            numbers[tag] = combine_values(tag, attributes->numbers[tag], numbers[tag]);
    }
}

/* A library's e_flags say "soft float" even if it has no floating-point code. */
static void check_library(const attribute_merge *merge, const input_file *library)
{
    for (uint32_t index = 1; index < library->elf.section_count; index++) {
        elf_section header = read_input_section(&library->elf, index);
        elf_bytes bytes;
        if (header.type != SHT_ARM_ATTRIBUTES ||
            elf_section_contents(&library->elf, &header, &bytes) != ELF_OK)
            continue;
        build_attributes attributes = {};
        if (build_attributes_read(&attributes, EM_ARM,
                                  (dwarf_reader){.rest = {(const char *)bytes.data, bytes.size}}) &&
            !is_neutral(&attributes, TAG_VFP_ARGUMENTS) &&
            !is_neutral(&merge->merged, TAG_VFP_ARGUMENTS) &&
            attributes.numbers[TAG_VFP_ARGUMENTS] != merge->merged.numbers[TAG_VFP_ARGUMENTS])
            report_mismatch(merge, library, TAG_VFP_ARGUMENTS,
                            attributes.numbers[TAG_VFP_ARGUMENTS]);
    }
}

/* GNU ld gives each such function an entry from non-secure code. */
static void reject_secure_entries(const linker *link)
{
    VECTOR_EACH (id, &link->globals) {
        const link_symbol *symbol = &link->symbols[*id];
        if (symbol_is_defined_here(symbol) &&
            string_starts_with(get_symbol_name(symbol), STRING("__acle_se_"))) {
            report_object(link->report, SEVERITY_ERROR, link->objects.items[symbol->object],
                          "'%.*s' needs a secure gateway veneer (CMSE), which lode does not create",
                          STRING_ARGS(get_symbol_name(symbol)));
            return;
        }
    }
}

void arm_merge_attributes(linker *link)
{
    attribute_merge merge = {.link = link};
    merge_build_attributes(&merge, merge_object);
    VECTOR_EACH (library, &link->libraries)
        check_library(&merge, *library);
    VECTOR_EACH (object, &link->objects) {
        if (EF_ARM_EABI_VERSION((*object)->elf.header.flags) < EF_ARM_EABI_VER4 &&
            has_code(link, *object))
            report_object(link->report, SEVERITY_ERROR, *object,
                          "e_flags 0x%x: the code is for an ABI older than EABI version 4",
                          (*object)->elf.header.flags);
    }
    link->features = find_features(link, &merge.merged);
    if ((link->features & ARM_IS_THUMB_ONLY) && !link->options->is_relocatable)
        reject_secure_entries(link);
    link->header_flags = EF_ARM_EABI_VER5;
    if (!link->options->is_relocatable)
        link->header_flags |= merge.merged.numbers[TAG_VFP_ARGUMENTS] == ARGUMENTS_IN_VFP
                                  ? EF_ARM_ABI_FLOAT_HARD
                                  : EF_ARM_ABI_FLOAT_SOFT;
}
