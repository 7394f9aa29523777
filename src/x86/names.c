/* Finds mnemonics, registers and prefixes by name. */
#include "base/hash.h"
#include "x86/prefixes.h"
#include "x86/table.h"

const x86_prefix_entry x86_prefixes[X86_PREFIX_COUNT] = {
    [X86_WAIT] = {"wait", X86_SLOT_WAIT, 0x9b},
    [X86_LOCK] = {"lock", X86_SLOT_LOCK, 0xf0},
    [X86_REP] = {"rep", X86_SLOT_REPEAT, 0xf3},
    [X86_REPE] = {"repe", X86_SLOT_REPEAT, 0xf3},
    [X86_REPZ] = {"repz", X86_SLOT_REPEAT, 0xf3},
    [X86_REPNE] = {"repne", X86_SLOT_REPEAT, 0xf2},
    [X86_REPNZ] = {"repnz", X86_SLOT_REPEAT, 0xf2},
    [X86_XACQUIRE] = {"xacquire", X86_SLOT_REPEAT, 0xf2},
    [X86_XRELEASE] = {"xrelease", X86_SLOT_REPEAT, 0xf3},
    [X86_BND] = {"bnd", X86_SLOT_REPEAT, 0xf2},
    [X86_NOBND] = {"nobnd", X86_SLOT_REPEAT, 0},
    [X86_O16] = {"o16", X86_SLOT_OPERAND_SIZE, 0},
    [X86_O32] = {"o32", X86_SLOT_OPERAND_SIZE, 0},
    [X86_O64] = {"o64", X86_SLOT_OPERAND_SIZE, 0},
    [X86_OSP] = {"osp", X86_SLOT_OPERAND_SIZE, 0},
    [X86_A16] = {"a16", X86_SLOT_ADDRESS_SIZE, 0},
    [X86_A32] = {"a32", X86_SLOT_ADDRESS_SIZE, 0},
    [X86_A64] = {"a64", X86_SLOT_ADDRESS_SIZE, 0},
    [X86_ASP] = {"asp", X86_SLOT_ADDRESS_SIZE, 0},
    [X86_NF] = {"{nf}", X86_SLOT_NO_FLAGS, 0},
    [X86_ZU] = {"{zu}", X86_SLOT_ZERO_UPPER, 0},
    [X86_REX] = {"{rex}", X86_SLOT_SCHEME, 0},
    [X86_REX2] = {"{rex2}", X86_SLOT_SCHEME, 0},
    [X86_VEX] = {"{vex}", X86_SLOT_SCHEME, 0},
    [X86_VEX2] = {"{vex2}", X86_SLOT_SCHEME, 0},
    [X86_VEX3] = {"{vex3}", X86_SLOT_SCHEME, 0},
    [X86_EVEX] = {"{evex}", X86_SLOT_SCHEME, 0},
};

static lode_string get_name_text(uint16_t index)
{
    return (lode_string){x86_name_text + x86_names[index].offset, x86_names[index].size};
}

static uint16_t find_name(lode_string name)
{
    for (uint64_t slot = hash_string(name);; slot++) {
        uint16_t index = x86_name_slots[slot % X86_NAME_SLOTS];
        if (!index || string_equal(get_name_text(index), name))
            return index;
    }
}

x86_register x86_find_register(lode_string name)
{
    return x86_names[find_name(name)].reg;
}

x86_mnemonic x86_find_mnemonic(lode_string name)
{
    uint16_t index = find_name(name);
    return index <= x86_last_mnemonic ? index : 0;
}

x86_unsupported_kind x86_find_unsupported(lode_string name)
{
    return x86_names[find_name(name)].unsupported_kind;
}

bool x86_is_new_mnemonic(x86_mnemonic mnemonic)
{
    return x86_first_form(mnemonic)->flags & X86_FORM_NEW;
}

size_t x86_mnemonic_count(void)
{
    return x86_last_mnemonic;
}

lode_string x86_mnemonic_name(x86_mnemonic mnemonic)
{
    return get_name_text(mnemonic);
}

x86_prefix x86_find_prefix(lode_string name)
{
    if (name.size == 0 || name.size >= sizeof x86_prefixes[0].name)
        return 0;
    unsigned end = name.data[0] == '{' ? X86_PREFIX_COUNT : X86_NF;
    for (unsigned prefix = 1; prefix < end; prefix++) {
        const char *known = x86_prefixes[prefix].name;
        if (known[0] == name.data[0] && string_equal(name, string_from(known)))
            return (x86_prefix)prefix;
    }
    return 0;
}

x86_prefix_result x86_add_prefix(x86_instruction *instruction, x86_prefix prefix)
{
    x86_prefix *slot = &instruction->prefixes[x86_prefixes[prefix].slot];
    if (*slot)
        return *slot == prefix ? X86_PREFIX_REDUNDANT : X86_PREFIX_CONFLICTS;
    *slot = prefix;
    return X86_PREFIX_ADDED;
}
