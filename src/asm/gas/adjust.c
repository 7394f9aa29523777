/* The instruction table describes Intel's mnemonics and operands. These rules convert what GNU
 * syntax expresses differently: size suffixes, omitted operands, and its choices among encodings.
 */
#include "asm/gas/instruction.h"
#include "asm/gas/messages.h"
#include "asm/gas/mnemonic.h"
#include "asm/gas/registers.h"
#include "asm/gas/scanner.h"

constexpr x86_register REGISTER_CL = X86_REGISTER(X86_CLASS_GPR8, 1);
constexpr x86_register REGISTER_DX = X86_REGISTER(X86_CLASS_GPR16, 2);
constexpr x86_register REGISTER_ST0 = X86_REGISTER(X86_CLASS_X87, 0);

/* ---- Changing the operands ---- */

static x86_register get_register(const gas_instruction *instruction, unsigned index)
{
    const x86_operand *operand = &instruction->x86.operands[index];
    return index < instruction->x86.operand_count && operand->kind == X86_OPERAND_REGISTER
               ? operand->reg
               : 0;
}

static bool has_register_of(const gas_instruction *instruction, x86_register_class first,
                            x86_register_class last)
{
    for (unsigned index = 0; index < instruction->x86.operand_count; index++) {
        x86_register_class class = X86_CLASS_OF(get_register(instruction, index));
        if (class >= first && class <= last)
            return true;
    }
    return false;
}

static void insert_operand(gas_instruction *instruction, unsigned index, x86_operand operand)
{
    for (unsigned end = instruction->x86.operand_count++; end > index; end--) {
        instruction->x86.operands[end] = instruction->x86.operands[end - 1];
        instruction->operands[end] = instruction->operands[end - 1];
    }
    instruction->x86.operands[index] = operand;
    instruction->operands[index] = (gas_operand){.text = instruction->name};
}

static void remove_first_operand(gas_instruction *instruction)
{
    instruction->x86.operands[0] = instruction->x86.operands[1];
    instruction->operands[0] = instruction->operands[1];
    instruction->x86.operand_count = 1;
}

static x86_operand make_register(x86_register reg)
{
    return (x86_operand){.kind = X86_OPERAND_REGISTER, .reg = reg};
}

static void rename_instruction(gas_instruction *instruction, const char *name)
{
    instruction->x86.mnemonic = x86_find_mnemonic(string_from(name));
}

bool gas_imply_prefix(gas_state *gas, gas_instruction *instruction, uint8_t byte)
{
    return gas_add_prefix(&instruction->prefixes, byte) ||
           gas_error(gas, instruction->name.data,
                     "the instruction has two prefixes of the same kind");
}

/* ---- Suffixes ---- */

static bool reject_suffix(gas_state *gas, const gas_instruction *instruction)
{
    return gas_error(gas, instruction->name.data,
                     "'%.*s' cannot have this size suffix in %u-bit mode",
                     STRING_ARGS(instruction->name), gas->mode.bits);
}

static bool reject_register_size(gas_state *gas, const gas_instruction *instruction, unsigned index,
                                 unsigned size)
{
    lode_string text = instruction->operands[index].text;
    return gas_error_in(gas, text, "'%.*s' needs a register of %u bits here, and '%.*s' has %u",
                        STRING_ARGS(instruction->name), 8 * size, STRING_ARGS(text),
                        8 * gas_get_general_size(get_register(instruction, index)));
}

/* The suffix must match a general register among the operands from `first` up to `end`. If there is
 * none, it is the size of the memory operand. */
static bool apply_suffix(gas_state *gas, gas_instruction *instruction, unsigned first, unsigned end,
                         uint8_t size)
{
    x86_operand *memory = nullptr;
    unsigned mismatch = end;
    for (unsigned index = first; size && index < end; index++) {
        x86_operand *operand = &instruction->x86.operands[index];
        unsigned register_size =
            operand->kind == X86_OPERAND_REGISTER ? gas_get_general_size(operand->reg) : 0;
        if (register_size == size)
            return true;
        mismatch = register_size ? index : mismatch;
        memory = operand->kind == X86_OPERAND_MEMORY ? operand : memory;
    }
    if (mismatch < end)
        return reject_register_size(gas, instruction, mismatch, size);
    if (memory && !memory->broadcast) {
        if (memory->size && memory->size != size)
            return gas_error(gas, instruction->name.data,
                             "the suffix and the operand have different sizes");
        memory->size = size;
    }
    return !size || memory || size > 8 || first == end || reject_suffix(gas, instruction);
}

static bool apply_plain_suffix(gas_state *gas, gas_instruction *instruction)
{
    if (instruction->mnemonic.size && !instruction->x86.operand_count &&
        x86_first_form(instruction->x86.mnemonic)->operand_count == 0)
        return reject_suffix(gas, instruction);
    return apply_suffix(gas, instruction, 0, instruction->x86.operand_count,
                        instruction->mnemonic.size);
}

static bool select_operand_size(gas_state *gas, gas_instruction *instruction, unsigned size)
{
    if (size == 1 || size > 8 || (size == 8 && gas->mode.bits != 64))
        return reject_suffix(gas, instruction);
    if (size == 8)
        return gas_imply_prefix(gas, instruction, PREFIX_REX_W);
    return size != (gas->mode.bits == 16 ? 4 : 2) ||
           gas_imply_prefix(gas, instruction, PREFIX_OPERAND_SIZE);
}

/* ---- Moves ---- */

static bool adjust_move(gas_state *gas, gas_instruction *instruction)
{
    if (instruction->x86.operand_count != 2)
        return true;
    x86_operand *source = &instruction->x86.operands[1];
    x86_register_class class = X86_CLASS_OF(get_register(instruction, 0));
    /* A segment register has 16 bits whatever the suffix, and needs no prefix to say so. */
    if (UNLIKELY(class == X86_CLASS_SEGMENT ||
                 X86_CLASS_OF(get_register(instruction, 1)) == X86_CLASS_SEGMENT)) {
        instruction->mode.optimization = X86_OPTIMIZE_ALL;
        if (gas_find_memory_operand(instruction) >= 0)
            return instruction->mnemonic.size != 1 || reject_suffix(gas, instruction);
    }
    /* The linker expects a ModRM byte before a GOT offset, and lock elision requires one. */
    if (UNLIKELY(instruction->operands[1].specifier == SPECIFIER_GOT ||
                 instruction->prefixes.bytes[SLOT_REPEAT]) &&
        gas_find_memory_operand(instruction) >= 0)
        instruction->direction = X86_DIRECTION_LOAD;
    if (class == X86_CLASS_GPR64 && source->kind == X86_OPERAND_IMMEDIATE &&
        source->value == (int32_t)source->value) {
        object_specifier specifier = instruction->operands[1].specifier;
        source->size = specifier == SPECIFIER_GOTOFF || specifier == SPECIFIER_PLTOFF ||
                               specifier == SPECIFIER_GOTPLT || specifier == SPECIFIER_SIZE
                           ? 8
                           : 4;
    }
    return apply_suffix(gas, instruction, 0, 2, instruction->mnemonic.size);
}

static bool adjust_absolute_move(gas_state *gas, gas_instruction *instruction)
{
    int memory = gas_find_memory_operand(instruction);
    x86_operand *operands = instruction->x86.operands;
    if (gas->mode.bits != 64 || instruction->x86.operand_count != 2 ||
        (memory < 0 ? X86_CLASS_OF(get_register(instruction, 0)) != X86_CLASS_GPR64 ||
                          operands[1].kind != X86_OPERAND_IMMEDIATE
                    : operands[memory].reg || operands[memory].index ||
                          operands[memory].flags & X86_REL || X86_NUMBER_OF(operands[!memory].reg)))
        return gas_error(gas, instruction->name.data,
                         "'movabs' moves an immediate to a 64-bit register, or between the "
                         "accumulator and an absolute address, in 64-bit mode");
    if (memory >= 0 && !instruction->prefixes.bytes[SLOT_ADDRESS_SIZE])
        operands[memory].displacement_size = 8;
    instruction->direction = X86_DIRECTION_ANY; /* there is only one encoding */
    return apply_plain_suffix(gas, instruction);
}

static bool adjust_quadword_move(gas_state *gas, gas_instruction *instruction)
{
    if (has_register_of(instruction, X86_CLASS_MMX, X86_CLASS_XMM))
        return true;
    instruction->x86.mnemonic = gas->move_mnemonic;
    instruction->mnemonic.size = 8;
    return adjust_move(gas, instruction);
}

static void adjust_doubleword_move(gas_instruction *instruction)
{
    int memory = gas_find_memory_operand(instruction);
    if (has_register_of(instruction, X86_CLASS_GPR64, X86_CLASS_GPR64) ||
        (memory >= 0 && instruction->x86.operands[memory].size == 8))
        rename_instruction(instruction, x86_mnemonic_name(instruction->x86.mnemonic).data[0] == 'v'
                                            ? "vmovq"
                                            : "movq");
}

/* movsb, movsw and movsl are also the string instruction, with its suffix. */
static bool adjust_extension(gas_state *gas, gas_instruction *instruction)
{
    gas_mnemonic *mnemonic = &instruction->mnemonic;
    if (!get_register(instruction, 0) && instruction->name.size == 5 && !mnemonic->size &&
        mnemonic->source_size && (instruction->name.data[3] | 0x20) == 's') {
        rename_instruction(instruction, "movsb");
        mnemonic->size = mnemonic->source_size;
        return gas_adjust_string(gas, instruction);
    }
    return instruction->x86.operand_count != 2 ||
           (apply_suffix(gas, instruction, 0, 1, mnemonic->size) &&
            apply_suffix(gas, instruction, 1, 2, mnemonic->source_size));
}

static bool adjust_exchange(gas_state *gas, gas_instruction *instruction)
{
    constexpr x86_register RAX = X86_REGISTER(X86_CLASS_GPR64, 0);
    if (!apply_plain_suffix(gas, instruction))
        return false;
    if (!instruction->direction)
        instruction->direction = X86_DIRECTION_STORE;
    if (get_register(instruction, 0) == RAX && get_register(instruction, 1) == RAX &&
        gas->mode.bits == 64) {
        rename_instruction(instruction, "nop");
        instruction->x86.operand_count = 0;
    }
    return true;
}

/* ---- Omitted operands ---- */

/* `count` is the number of operands with the shift count. APX's separate destination is another. */
static bool adjust_shift(gas_state *gas, gas_instruction *instruction, unsigned count)
{
    x86_instruction *x86 = &instruction->x86;
    /* clang omits a count of 1 after a separate destination too, which GNU as rejects. */
    bool lacks_count = count == 2 && x86->operand_count == 2 && gas->mode.bits == 64 &&
                       x86->operands[1].kind != X86_OPERAND_IMMEDIATE &&
                       get_register(instruction, 1) != REGISTER_CL;
    if (x86->operand_count == count - 1 || lacks_count)
        insert_operand(instruction, x86->operand_count,
                       count == 2 ? (x86_operand){.kind = X86_OPERAND_IMMEDIATE, .value = 1}
                                  : make_register(REGISTER_CL));
    return x86->operand_count < count ||
           apply_suffix(gas, instruction, 0, x86->operand_count - 1U, instruction->mnemonic.size);
}

static bool adjust_division(gas_state *gas, gas_instruction *instruction)
{
    x86_register first = get_register(instruction, 0);
    unsigned size = gas_get_general_size(first);
    if (!apply_plain_suffix(gas, instruction))
        return false;
    if (instruction->x86.operand_count != 2 || !size || X86_NUMBER_OF(first))
        return true;
    remove_first_operand(instruction);
    return apply_suffix(gas, instruction, 0, 1, (uint8_t)size);
}

static bool adjust_port(gas_state *gas, gas_instruction *instruction)
{
    unsigned data = x86_mnemonic_name(instruction->x86.mnemonic).data[0] == 'o';
    uint8_t size = instruction->mnemonic.size;
    if (instruction->x86.operand_count == 1 && size)
        insert_operand(instruction, data, make_register(gas_make_general_register(size, 0)));
    if (instruction->x86.operand_count != 2)
        return true;
    x86_operand *port = &instruction->x86.operands[!data];
    if (port->kind == X86_OPERAND_MEMORY && port->reg == REGISTER_DX && !port->index &&
        !port->value)
        *port = make_register(REGISTER_DX);
    return apply_suffix(gas, instruction, data, data + 1, size);
}

static void adjust_interrupt(gas_instruction *instruction)
{
    const x86_operand *vector = &instruction->x86.operands[0];
    if (instruction->x86.operand_count == 1 && vector->kind == X86_OPERAND_IMMEDIATE &&
        vector->value == 3) {
        rename_instruction(instruction, "int3");
        instruction->x86.operand_count = 0;
    }
}

/* The table has few of these forms with their registers. The first gives the address size. */
static bool adjust_implied_registers(gas_state *gas, gas_instruction *instruction)
{
    lode_string name = x86_mnemonic_name(instruction->x86.mnemonic);
    unsigned bits = 8 * gas_get_general_size(get_register(instruction, 0));
    if (name.data[0] == 'b')
        return apply_plain_suffix(gas, instruction);
    for (unsigned index = 0; index < instruction->x86.operand_count; index++) {
        x86_register reg = get_register(instruction, index);
        if (gas_get_general_size(reg) < 2 ||
            X86_NUMBER_OF(reg) != index + (index == 2 && name.data[1] == 'w'))
            return gas_error_in(gas, instruction->operands[index].text,
                                "'%.*s' does not use this register here", STRING_ARGS(name));
    }
    instruction->x86.operand_count = 0;
    if (!bits || bits == gas->mode.bits || gas_is_listed(name, "mwait mwaitx skinit"))
        return true;
    if (bits != (gas->mode.bits == 32 ? 16 : 32))
        return gas_error(gas, instruction->name.data, "an address cannot have %u bits in this mode",
                         bits);
    return gas_imply_prefix(gas, instruction, PREFIX_ADDRESS_SIZE);
}

/* ---- The stack ---- */

static uint8_t get_stack_size(const gas_state *gas, const gas_instruction *instruction)
{
    if (instruction->mnemonic.size)
        return instruction->mnemonic.size;
    return gas->has_32_bit_stack ? 4 : gas->mode.bits / 8;
}

/* In 64-bit mode the stack has 64 bits without a prefix, and cannot have 32. */
static bool adjust_implied_stack(gas_state *gas, gas_instruction *instruction)
{
    uint8_t size = get_stack_size(gas, instruction);
    if (8U * size == gas->mode.bits)
        return true;
    return size == 4 && gas->mode.bits == 64 ? reject_suffix(gas, instruction)
                                             : select_operand_size(gas, instruction, size);
}

static bool adjust_stack(gas_state *gas, gas_instruction *instruction)
{
    x86_operand *operand = &instruction->x86.operands[0];
    if (instruction->x86.operand_count != 1 || gas_get_general_size(get_register(instruction, 0)))
        return apply_plain_suffix(gas, instruction);
    if (operand->kind == X86_OPERAND_REGISTER)
        return adjust_implied_stack(gas, instruction);
    uint8_t size = operand->size ? operand->size : get_stack_size(gas, instruction);
    if (instruction->prefixes.bytes[SLOT_OPERAND_SIZE] && !instruction->mnemonic.size &&
        !instruction->prefixes.bytes[SLOT_REX]) {
        instruction->prefixes.bytes[SLOT_OPERAND_SIZE] = 0;
        size = gas->mode.bits == 16 ? 4 : 2;
    }
    if (size == 1 || (size == 4 && gas->mode.bits == 64) || (size == 8 && gas->mode.bits != 64))
        return gas_error(gas, instruction->name.data,
                         "the stack has no items of %u bits in %u-bit mode", 8U * size,
                         gas->mode.bits);
    operand->size = operand->kind == X86_OPERAND_IMMEDIATE && size == 8 ? 0 : size;
    return true;
}

static bool adjust_implied_size(gas_state *gas, gas_instruction *instruction)
{
    lode_string name = x86_mnemonic_name(instruction->x86.mnemonic);
    uint8_t size = instruction->mnemonic.size;
    if (gas->mode.bits == 64 && string_ends_with(name, STRING("dt")))
        return !size || size == 8 || reject_suffix(gas, instruction);
    if (!size && gas->has_32_bit_stack && string_equal(name, STRING("retf")))
        size = 4;
    return select_operand_size(gas, instruction, size);
}

/* ---- Other registers ---- */

static bool narrow_registers(gas_state *gas, gas_instruction *instruction, unsigned size)
{
    if (!apply_plain_suffix(gas, instruction))
        return false;
    for (unsigned index = 0; index < instruction->x86.operand_count; index++) {
        x86_register reg = get_register(instruction, index);
        if (gas_get_general_size(reg) > size &&
            (gas->mode.bits == 64 || gas_get_general_size(reg) < 8))
            instruction->x86.operands[index].reg =
                gas_make_general_register(size, X86_NUMBER_OF(reg));
    }
    return true;
}

/* With a destination other than st(0), AT&T syntax exchanges the names fsub and fsubr, and fdiv and
 * fdivr. The System V assembler did so, and compilers depend on it. */
static void swap_reversed_operation(gas_instruction *instruction)
{
    static const char pairs[][2][8] = {
        {"fsub", "fsubr"}, {"fsubp", "fsubrp"}, {"fdiv", "fdivr"}, {"fdivp", "fdivrp"}};
    lode_string name = x86_mnemonic_name(instruction->x86.mnemonic);
    for (size_t index = 0; index < 2 * COUNT_OF(pairs); index++) {
        if (string_equal(name, string_from(pairs[index / 2][index % 2])))
            rename_instruction(instruction, pairs[index / 2][!(index % 2)]);
    }
}

static bool adjust_float(gas_state *gas, gas_instruction *instruction)
{
    x86_instruction *x86 = &instruction->x86;
    if (gas_find_memory_operand(instruction) >= 0)
        return apply_plain_suffix(gas, instruction);
    bool pops = string_ends_with(x86_mnemonic_name(x86->mnemonic), STRING("p"));
    if (x86->operand_count == 2 && get_register(instruction, 0) == REGISTER_ST0 &&
        get_register(instruction, 1) == REGISTER_ST0)
        x86->operand_count = 1;
    if (!gas->is_intel &&
        (pops || !x86->operand_count ||
         (x86->operand_count == 2 && get_register(instruction, 0) != REGISTER_ST0)))
        swap_reversed_operation(instruction);
    return true;
}

/* ---- The whole instruction ---- */

static bool apply_rule(gas_state *gas, gas_instruction *instruction)
{
    switch (instruction->mnemonic.rule) {
    case RULE_MOVE:
        return adjust_move(gas, instruction);
    case RULE_MOVE_ABSOLUTE:
        return adjust_absolute_move(gas, instruction);
    case RULE_MOVE_QUADWORD:
        return adjust_quadword_move(gas, instruction);
    case RULE_MOVE_DOUBLEWORD:
        adjust_doubleword_move(instruction);
        return apply_plain_suffix(gas, instruction);
    case RULE_EXTEND:
        return adjust_extension(gas, instruction);
    case RULE_CHECKSUM:
        return instruction->x86.operand_count != 2 ||
               apply_suffix(gas, instruction, 1, 2, instruction->mnemonic.size);
    case RULE_SHIFT:
        return adjust_shift(gas, instruction, 2);
    case RULE_DOUBLE_SHIFT:
        return adjust_shift(gas, instruction, 3);
    case RULE_DIVIDE:
        return adjust_division(gas, instruction);
    case RULE_EXCHANGE:
        return adjust_exchange(gas, instruction);
    case RULE_PORT:
        return adjust_port(gas, instruction);
    case RULE_STRING_OR_SCALAR:
        if (has_register_of(instruction, X86_CLASS_XMM, X86_CLASS_XMM))
            return apply_plain_suffix(gas, instruction);
        instruction->mnemonic.size = 4;
        [[fallthrough]];
    case RULE_STRING:
        return gas_adjust_string(gas, instruction);
    case RULE_STACK:
        return adjust_stack(gas, instruction);
    case RULE_IMPLIED_STACK:
        return adjust_implied_stack(gas, instruction);
    case RULE_IMPLIED_SIZE:
        return adjust_implied_size(gas, instruction);
    case RULE_INTERRUPT:
        adjust_interrupt(instruction);
        return apply_plain_suffix(gas, instruction);
    case RULE_NARROW_REGISTER:
    case RULE_SELECTOR:
        return narrow_registers(gas, instruction,
                                instruction->mnemonic.rule == RULE_SELECTOR ? 2 : 4);
    case RULE_PREDICATE:
        if (instruction->x86.operand_count == 3)
            insert_operand(instruction, 3,
                           (x86_operand){.kind = X86_OPERAND_IMMEDIATE,
                                         .value = instruction->mnemonic.source_size});
        return true;
    case RULE_IMPLIED_REGISTERS:
        return adjust_implied_registers(gas, instruction);
    case RULE_FLOAT:
        return adjust_float(gas, instruction);
    case RULE_STATUS_WORD:
        if (!instruction->x86.operand_count)
            insert_operand(instruction, 0, make_register(gas_make_general_register(2, 0)));
        [[fallthrough]];
    case RULE_NONE:
        return apply_plain_suffix(gas, instruction);
    default:
        return gas_adjust_branch(gas, instruction);
    }
}

/* An override that names the default segment is omitted. */
static bool apply_segment(gas_state *gas, gas_instruction *instruction, unsigned index)
{
    const x86_operand *memory = &instruction->x86.operands[index];
    unsigned base = X86_NUMBER_OF(memory->reg);
    bool is_stack = memory->reg && (base == 4 || base == 5);
    uint8_t prefix = gas_get_segment_prefix(instruction->operands[index].segment);
    if (!prefix)
        return gas_error_in(gas, instruction->operands[index].text,
                            "this segment register has no prefix");
    return prefix == (is_stack ? PREFIX_SS : PREFIX_DS) ||
           prefix == instruction->prefixes.bytes[SLOT_SEGMENT] ||
           gas_imply_prefix(gas, instruction, prefix);
}

bool gas_adjust_instruction(gas_state *gas, gas_instruction *instruction)
{
    if (!apply_rule(gas, instruction))
        return false;
    for (unsigned index = 0; index < instruction->x86.operand_count; index++) {
        const gas_operand *details = &instruction->operands[index];
        if (UNLIKELY(details->is_indirect) && instruction->mnemonic.rule < RULE_JUMP &&
            !gas->is_intel)
            return gas_error_in(gas, details->text, "only the target of a branch can have '*'");
        if (UNLIKELY(details->segment) &&
            instruction->x86.operands[index].kind == X86_OPERAND_MEMORY &&
            !apply_segment(gas, instruction, index))
            return false;
    }
    return true;
}
