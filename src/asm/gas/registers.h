/* The names of registers. */
#pragma once

#include "asm/gas/context.h"

/* These exist only as the base of an address. */
constexpr x86_register REGISTER_RIP = X86_REGISTER(X86_CLASS_NONE, 1);
constexpr x86_register REGISTER_EIP = X86_REGISTER(X86_CLASS_NONE, 2);

/* Consumes a register's name, without its '%'. Returns 0 and consumes nothing if there is none. */
x86_register gas_consume_register(gas_state *gas);

/* The cursor is at the '%'. */
[[nodiscard]] bool gas_parse_prefixed_register(gas_state *gas, x86_register *reg);

/* The size in bytes of a general-purpose register, or 0 for any other. */
static inline unsigned gas_get_general_size(x86_register reg)
{
    x86_register_class class = X86_CLASS_OF(reg);
    if (class < X86_CLASS_GPR8 || class > X86_CLASS_GPR64)
        return 0;
    return class <= X86_CLASS_GPR8_HIGH ? 1 : 2U << (class - X86_CLASS_GPR16);
}

static inline x86_register gas_make_general_register(unsigned size, unsigned number)
{
    return X86_REGISTER(
        size == 1 ? X86_CLASS_GPR8 : X86_CLASS_GPR16 - 1U + (unsigned)__builtin_ctz(size), number);
}
