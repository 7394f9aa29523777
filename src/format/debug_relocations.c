#include "format/debug_relocations.h"

#include "base/compiler.h"
#include "elf/leb128.h"
#include "elf/relocation_types.h"

#include <elf.h>

typedef struct {
    uint16_t machine;
    uint16_t type;
    uint8_t bit_count;
    patch_operation operation;
} patch_rule;

/* The relocation types that occur in debug sections. Where linker relaxation can delete code, a
 * length is a pair of relocations at one offset: SET or ADD of the end label, then SUB of the start
 * label. */
static const patch_rule patch_rules[] = {
    {EM_X86_64, ELF_R_X86_64_32, 32, PATCH_SET},
    {EM_X86_64, ELF_R_X86_64_64, 64, PATCH_SET},
    {EM_X86_64, ELF_R_X86_64_PC32, 32, PATCH_PC_RELATIVE},
    {EM_X86_64, ELF_R_X86_64_PC64, 64, PATCH_PC_RELATIVE},
    {EM_X86_64, ELF_R_X86_64_DTPOFF32, 32, PATCH_SET},
    {EM_X86_64, ELF_R_X86_64_DTPOFF64, 64, PATCH_SET},
    {EM_386, ELF_R_386_TLS_LDO_32, 32, PATCH_SET},
    {EM_386, ELF_R_386_32, 32, PATCH_SET},
    {EM_386, ELF_R_386_PC32, 32, PATCH_PC_RELATIVE},
    {EM_ARM, ELF_R_ARM_ABS32, 32, PATCH_SET},
    {EM_ARM, ELF_R_ARM_REL32, 32, PATCH_PC_RELATIVE},
    {EM_ARM, ELF_R_ARM_TLS_LDO32, 32, PATCH_SET},
    {EM_AARCH64, ELF_R_AARCH64_TLS_DTPREL64, 64, PATCH_SET},
    {EM_AARCH64, ELF_R_AARCH64_PREL64, 64, PATCH_PC_RELATIVE},
    {EM_AARCH64, ELF_R_AARCH64_ABS32, 32, PATCH_SET},
    {EM_AARCH64, ELF_R_AARCH64_P32_ABS32, 32, PATCH_SET},
    {EM_AARCH64, ELF_R_AARCH64_ABS64, 64, PATCH_SET},
    {EM_AARCH64, ELF_R_AARCH64_PREL32, 32, PATCH_PC_RELATIVE},
    {EM_PPC, ELF_R_PPC_ADDR32, 32, PATCH_SET},
    {EM_PPC, ELF_R_PPC_REL32, 32, PATCH_PC_RELATIVE},
    {EM_PPC64, ELF_R_PPC64_ADDR32, 32, PATCH_SET},
    {EM_PPC64, ELF_R_PPC64_ADDR64, 64, PATCH_SET},
    {EM_PPC64, ELF_R_PPC64_REL32, 32, PATCH_PC_RELATIVE},
    {EM_S390, ELF_R_390_32, 32, PATCH_SET},
    {EM_S390, ELF_R_390_64, 64, PATCH_SET},
    {EM_S390, ELF_R_390_PC32, 32, PATCH_PC_RELATIVE},
    {EM_MIPS, ELF_R_MIPS_32, 32, PATCH_SET},
    {EM_MIPS, ELF_R_MIPS_64, 64, PATCH_SET},
    {EM_68K, ELF_R_68K_32, 32, PATCH_SET},
    {EM_68K, ELF_R_68K_PC32, 32, PATCH_PC_RELATIVE},
    {EM_H8_300, ELF_R_H8_DIR32, 32, PATCH_SET},
    {EM_H8_300, ELF_R_H8_DIR16, 16, PATCH_SET},
    {EM_LOONGARCH, ELF_R_LARCH_32, 32, PATCH_SET},
    {EM_LOONGARCH, ELF_R_LARCH_64, 64, PATCH_SET},
    {EM_LOONGARCH, ELF_R_LARCH_ADD8, 8, PATCH_ADD},
    {EM_LOONGARCH, ELF_R_LARCH_ADD16, 16, PATCH_ADD},
    {EM_LOONGARCH, ELF_R_LARCH_ADD32, 32, PATCH_ADD},
    {EM_LOONGARCH, ELF_R_LARCH_ADD64, 64, PATCH_ADD},
    {EM_LOONGARCH, ELF_R_LARCH_SUB8, 8, PATCH_SUBTRACT},
    {EM_LOONGARCH, ELF_R_LARCH_SUB16, 16, PATCH_SUBTRACT},
    {EM_LOONGARCH, ELF_R_LARCH_SUB32, 32, PATCH_SUBTRACT},
    {EM_LOONGARCH, ELF_R_LARCH_SUB64, 64, PATCH_SUBTRACT},
    {EM_LOONGARCH, ELF_R_LARCH_32_PCREL, 32, PATCH_PC_RELATIVE},
    {EM_LOONGARCH, ELF_R_LARCH_ADD6, 6, PATCH_ADD},
    {EM_LOONGARCH, ELF_R_LARCH_SUB6, 6, PATCH_SUBTRACT},
    {EM_LOONGARCH, ELF_R_LARCH_ADD_ULEB128, PATCH_ULEB128, PATCH_ADD},
    {EM_LOONGARCH, ELF_R_LARCH_SUB_ULEB128, PATCH_ULEB128, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_32, 32, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_64, 64, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_32_PCREL, 32, PATCH_PC_RELATIVE},
    {EM_RISCV, ELF_R_RISCV_ADD8, 8, PATCH_ADD},
    {EM_RISCV, ELF_R_RISCV_ADD16, 16, PATCH_ADD},
    {EM_RISCV, ELF_R_RISCV_ADD32, 32, PATCH_ADD},
    {EM_RISCV, ELF_R_RISCV_ADD64, 64, PATCH_ADD},
    {EM_RISCV, ELF_R_RISCV_SUB6, 6, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_SUB8, 8, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_SUB16, 16, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_SUB32, 32, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_SUB64, 64, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_SET6, 6, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_SET8, 8, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_SET16, 16, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_SET32, 32, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_SET_ULEB128, PATCH_ULEB128, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_SUB_ULEB128, PATCH_ULEB128, PATCH_SUBTRACT},
    {EM_RISCV, ELF_R_RISCV_TLS_DTPREL32, 32, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_TLS_DTPREL64, 64, PATCH_SET},
    {EM_RISCV, ELF_R_RISCV_RELAX, 0, PATCH_NOTHING},
};

static const patch_rule *find_rule(const elf_header *header, uint32_t type)
{
    static const patch_rule no_patch = {};
    type = elf_get_first_relocation_type(header, type);
    for (size_t index = 0; type && index < COUNT_OF(patch_rules); index++) {
        if (patch_rules[index].machine == header->machine && patch_rules[index].type == type)
            return &patch_rules[index];
    }
    return type ? nullptr : &no_patch;
}

static uint64_t combine_values(patch_operation operation, uint64_t field, uint64_t value)
{
    return operation == PATCH_SUBTRACT ? field - value
           : operation == PATCH_ADD    ? field + value
                                       : value;
}

static bool patch_uleb128(uint8_t *location, size_t remaining_size, patch_operation operation,
                          uint64_t value)
{
    uint64_t field;
    size_t size = leb128_decode(location, remaining_size, false, &field);
    value = combine_values(operation, field, value);
    for (size_t index = 0; index < size; index++, value >>= 7)
        location[index] = (uint8_t)((location[index] & 0x80) | (value & 0x7f));
    return size > 0;
}

bool debug_patch_field(debug_contents contents, uint64_t offset, uint8_t bit_count,
                       patch_operation operation, uint64_t value)
{
    if (offset >= contents.size)
        return false;
    uint8_t *location = contents.data + offset;
    if (bit_count == PATCH_ULEB128)
        return patch_uleb128(location, contents.size - offset, operation, value);
    size_t size = (bit_count + 7U) / 8;
    if (size > contents.size - offset)
        return false;
    uint64_t field =
        elf_read_field(&(elf_cursor){location, {.is_big_endian = contents.is_big_endian}}, size);
    uint64_t mask = UINT64_MAX >> (64 - bit_count);
    value = (field & ~mask) | (combine_values(operation, field, value) & mask);
    for (size_t index = 0; index < size; index++, value >>= 8)
        location[contents.is_big_endian ? size - 1 - index : index] = (uint8_t)value;
    return true;
}

static uint64_t get_symbol_address(const elf_file *file, const elf_symbols *symbols, uint32_t index,
                                   const uint64_t *section_addresses)
{
    elf_symbol symbol = elf_symbol_at(symbols, index);
    uint32_t section = elf_symbol_section(symbols, index, &symbol);
    return symbol.value +
           (section_addresses && section < file->section_count ? section_addresses[section] : 0);
}

debug_relocation_result debug_apply_relocations(debug_contents contents, const elf_file *file,
                                                const elf_relocations *table,
                                                const elf_symbols *symbols,
                                                const uint64_t *section_addresses)
{
    debug_relocation_result result = {};
    for (size_t index = 0; index < table->count; index++) {
        elf_relocation relocation = elf_get_relocation(&file->header, table, index);
        const patch_rule *rule = find_rule(&file->header, relocation.type);
        if (!rule)
            result.unsupported_type = relocation.type;
        if (!rule || rule->operation == PATCH_NOTHING)
            continue;
        if (relocation.symbol >= symbols->count)
            return (debug_relocation_result){.is_malformed = true, .malformed_index = index};
        uint64_t value = get_symbol_address(file, symbols, relocation.symbol, section_addresses) +
                         (uint64_t)relocation.addend;
        if (rule->operation == PATCH_PC_RELATIVE)
            value -= relocation.offset;
        bool has_implicit_addend = !table->has_addends && rule->operation != PATCH_SUBTRACT;
        if (!debug_patch_field(contents, relocation.offset, rule->bit_count,
                               has_implicit_addend ? PATCH_ADD : rule->operation, value))
            return (debug_relocation_result){.is_malformed = true, .malformed_index = index};
    }
    return result;
}
