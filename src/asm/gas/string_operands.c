/* The string instructions. Their operands are implied, but GNU syntax can write them to give the
 * size, the address size and the source's segment. */
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"

enum {
    NUMBER_DX = 2,
    NUMBER_BX = 3,
    NUMBER_SI = 6,
    NUMBER_DI = 7,
};

typedef struct {
    unsigned size;
    unsigned address_size;
} string_sizes;

static bool unify_size(unsigned *size, unsigned other)
{
    *size = *size ? *size : other;
    return !other || *size == other;
}

static bool apply_memory_operand(gas_state *gas, gas_instruction *instruction, unsigned index,
                                 string_sizes *sizes)
{
    const x86_operand *operand = &instruction->x86.operands[index];
    const gas_operand *details = &instruction->operands[index];
    unsigned number = X86_NUMBER_OF(operand->reg);
    unsigned address_size = gas_get_general_size(operand->reg);
    if (address_size < 2 || operand->index || operand->value || operand->value_kind ||
        (number != NUMBER_SI && number != NUMBER_DI && number != NUMBER_BX))
        return gas_error_in(
            gas, details->text,
            "a string instruction's address must be just its si, di or bx register");
    if (!unify_size(&sizes->address_size, address_size) || !unify_size(&sizes->size, operand->size))
        return gas_error_in(gas, details->text, "the sizes of the operands differ");
    uint8_t segment = details->segment ? gas_get_segment_prefix(details->segment) : 0;
    if (number == NUMBER_DI)
        return !segment || segment == PREFIX_ES ||
               gas_error_in(gas, details->text, "the segment of this operand is always es");
    return !segment || segment == PREFIX_DS || gas_imply_prefix(gas, instruction, segment);
}

static bool apply_operands(gas_state *gas, gas_instruction *instruction, string_sizes *sizes)
{
    for (unsigned index = 0; index < instruction->x86.operand_count; index++) {
        const x86_operand *operand = &instruction->x86.operands[index];
        unsigned size = gas_get_general_size(operand->reg);
        if (operand->reg == X86_REGISTER(X86_CLASS_GPR16, NUMBER_DX))
            continue;
        if (operand->kind == X86_OPERAND_MEMORY) {
            if (!apply_memory_operand(gas, instruction, index, sizes))
                return false;
        } else if (!size || X86_NUMBER_OF(operand->reg) || !unify_size(&sizes->size, size)) {
            return gas_error_in(
                gas, instruction->operands[index].text,
                "expected the accumulator of the instruction's size, or an address");
        }
    }
    if (!sizes->address_size || 8 * sizes->address_size == gas->mode.bits)
        return true;
    if (sizes->address_size != (gas->mode.bits == 32 ? 2 : 4))
        return gas_error(gas, instruction->name.data, "an address cannot have %u bits in this mode",
                         8 * sizes->address_size);
    return gas_imply_prefix(gas, instruction, PREFIX_ADDRESS_SIZE);
}

bool gas_adjust_string(gas_state *gas, gas_instruction *instruction)
{
    lode_string name = x86_mnemonic_name(instruction->x86.mnemonic);
    bool is_xlat = name.data[0] == 'x';
    string_sizes sizes = {.size = instruction->mnemonic.size};
    if (!apply_operands(gas, instruction, &sizes))
        return false;
    if (!sizes.size && !is_xlat) {
        if (gas->is_intel)
            return gas_error(gas, instruction->name.data, "the operand size is ambiguous");
        sizes.size = gas->mode.bits == 16 ? 2 : 4;
        gas_warn(gas, instruction->name.data,
                 "there is no size suffix and no register; assuming %u bits", 8 * sizes.size);
    }
    char buffer[GAS_WORD_CAPACITY];
    memcpy(buffer, name.data, name.size);
    buffer[name.size - 1] = "bbw.d...q."[min_u64(sizes.size, 9)];
    instruction->x86.mnemonic = x86_find_mnemonic((lode_string){buffer, name.size});
    instruction->x86.operand_count = 0;
    return instruction->x86.mnemonic ||
           gas_error(gas, instruction->name.data, "'%.*s' has no form of %u bits",
                     STRING_ARGS(instruction->name), 8 * sizes.size);
}
