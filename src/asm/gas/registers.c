#include "asm/gas/registers.h"

#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "base/spelling_suggestion.h"
#include "x86/table.h"

/* st = "st" ["(" digit ")"] */
static x86_register consume_stack_index(gas_state *gas)
{
    const char *start = gas->cursor;
    if (gas_consume(gas, '(') && gas_peek(gas) >= '0' && *gas->cursor <= '7') {
        unsigned number = (unsigned)(*gas->cursor++ - '0');
        if (gas_consume(gas, ')'))
            return X86_REGISTER(X86_CLASS_X87, number);
    }
    gas->cursor = start;
    return X86_REGISTER(X86_CLASS_X87, 0);
}

/* The names that differ from those in the instruction table, and those in upper case. */
static x86_register find_other_register(gas_state *gas, lode_string written)
{
    char buffer[GAS_WORD_CAPACITY];
    lode_string name = gas_to_lower_case(buffer, written);
    if (string_equal(name, STRING("rip")))
        return REGISTER_RIP;
    if (string_equal(name, STRING("eip")))
        return REGISTER_EIP;
    if (string_equal(name, STRING("st")))
        return consume_stack_index(gas);
    if (string_starts_with(name, STRING("db")) && !gas->has_bare_registers)
        buffer[1] = 'r';
    x86_register reg = x86_find_register(name);
    return X86_CLASS_OF(reg) == X86_CLASS_X87 ? 0 : reg;
}

x86_register gas_consume_register(gas_state *gas)
{
    const char *start = gas->cursor;
    lode_string name = gas_consume_word(gas);
    uint32_t *cached = name_cache_obtain(&gas->register_cache, name);
    if (UNLIKELY(!*cached))
        *cached = x86_find_register(name);
    x86_register reg = (x86_register)*cached;
    if (!reg || X86_CLASS_OF(reg) == X86_CLASS_X87)
        reg = find_other_register(gas, name);
    if (!reg)
        gas->cursor = start;
    return reg;
}

static void suggest_register(gas_state *gas, lode_string name)
{
    lode_suggestion suggestion = {.misspelt = name};
    for (x86_register_class class = X86_CLASS_GPR8; class <= X86_CLASS_TILE; class++) {
        for (unsigned index = 0; index < x86_register_count(class); index++) {
            gas->scratch.count = 0;
            x86_append_register_name(&gas->scratch,
                                     X86_REGISTER(class, x86_first_register(class) + index));
            suggestion_offer(&suggestion, arena_string(&gas->arena, buffer_string(&gas->scratch)));
        }
    }
    if (suggestion.best.size)
        gas_note(gas, "did you mean '%%%.*s'?", STRING_ARGS(suggestion.best));
}

bool gas_parse_prefixed_register(gas_state *gas, x86_register *reg)
{
    const char *start = gas->cursor++;
    *reg = gas_consume_register(gas);
    if (LIKELY(*reg))
        return true;
    lode_string name = gas_consume_word(gas);
    if (x86_find_unsupported(name) == X86_UNSUPPORTED_REGISTER || gas_is_listed(name, "eiz riz"))
        return gas_error(gas, start, "the register '%%%.*s' is not supported", STRING_ARGS(name));
    gas_error(gas, start, "'%%%.*s' is not a register", STRING_ARGS(name));
    if (gas_can_suggest(gas))
        suggest_register(gas, name);
    return false;
}
