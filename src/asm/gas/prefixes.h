/* Prefix bytes. GNU syntax can write any of them, so they are added after the encoder has run. */
#pragma once

#include "x86/x86.h"

enum : uint8_t {
    PREFIX_ES = 0x26,
    PREFIX_CS = 0x2e,
    PREFIX_SS = 0x36,
    PREFIX_DS = 0x3e,
    PREFIX_REX = 0x40,
    PREFIX_REX_W = 0x48,
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_OPERAND_SIZE = 0x66,
    PREFIX_ADDRESS_SIZE = 0x67,
    PREFIX_WAIT = 0x9b,
    PREFIX_LOCK = 0xf0,
    PREFIX_REPEAT_NOT_EQUAL = 0xf2,
    PREFIX_REPEAT = 0xf3,
};

/* In the order in which GNU as writes them. */
typedef enum : uint8_t {
    SLOT_WAIT,
    SLOT_SEGMENT,
    SLOT_ADDRESS_SIZE,
    SLOT_OPERAND_SIZE,
    SLOT_REPEAT,
    SLOT_LOCK,
    SLOT_REX,
    SLOT_COUNT,
} gas_prefix_slot;

typedef struct {
    uint8_t bytes[SLOT_COUNT];
    bool has_any;
} gas_prefixes;

/* False if the slot is taken. REX prefixes are combined. */
[[nodiscard]] bool gas_add_prefix(gas_prefixes *prefixes, uint8_t byte);

uint8_t gas_get_segment_prefix(x86_register segment);

/* Adds `prefixes` to those of `encoding`, and sorts them all. False if two have the same slot. */
[[nodiscard]] bool gas_merge_prefixes(x86_encoding *encoding, gas_prefixes prefixes,
                                      bool is_64_bit);
