/* From the names of GNU syntax, with their size suffixes, to the instruction table. */
#pragma once

#include "asm/gas/context.h"
#include "base/spelling_suggestion.h"

/* How an instruction's operands differ from those of the table. See adjust.c. */
enum : uint8_t {
    RULE_NONE,
    RULE_MOVE,
    RULE_MOVE_ABSOLUTE,
    RULE_MOVE_QUADWORD, /* movq is also mov with a suffix */
    RULE_MOVE_DOUBLEWORD,
    RULE_EXTEND,
    RULE_CHECKSUM,
    RULE_SHIFT,
    RULE_DOUBLE_SHIFT,
    RULE_DIVIDE,
    RULE_EXCHANGE,
    RULE_PORT,
    RULE_STRING,
    RULE_STRING_OR_SCALAR, /* movsd and cmpsd */
    RULE_STACK,
    RULE_IMPLIED_STACK, /* ret, leave and their like */
    RULE_IMPLIED_SIZE,  /* iret, lgdt and their like */
    RULE_INTERRUPT,
    RULE_NARROW_REGISTER, /* a 64-bit register is encoded as the 32-bit one */
    RULE_SELECTOR,        /* a register of any size is encoded as the 16-bit one */
    RULE_PREDICATE,       /* the name implies the immediate in `source_size` */
    RULE_IMPLIED_REGISTERS,
    RULE_FLOAT,
    RULE_STATUS_WORD,
    RULE_JUMP, /* from here on, an operand without '*' is a target and not memory */
    RULE_CALL,
    RULE_FAR_BRANCH,
    RULE_LOOP,
    RULE_OTHER_BRANCH,
};

/* These take names in lower case. The result is zero for an unknown one. */
gas_mnemonic gas_find_mnemonic(lode_string name, bool is_intel);
uint8_t gas_find_prefix(lode_string name);

/* Whether GNU as has `name`, but the instruction table does not. */
bool gas_is_unsupported_mnemonic(lode_string name);

void gas_offer_mnemonics(gas_state *gas, lode_suggestion *suggestion);
