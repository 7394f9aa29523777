#include "asm/gas/prefixes.h"

/* SLOT_COUNT if `byte` is no prefix. */
static gas_prefix_slot get_slot(uint8_t byte)
{
    switch (byte) {
    case PREFIX_WAIT:
        return SLOT_WAIT;
    case PREFIX_ES:
    case PREFIX_CS:
    case PREFIX_SS:
    case PREFIX_DS:
    case PREFIX_FS:
    case PREFIX_GS:
        return SLOT_SEGMENT;
    case PREFIX_ADDRESS_SIZE:
        return SLOT_ADDRESS_SIZE;
    case PREFIX_OPERAND_SIZE:
        return SLOT_OPERAND_SIZE;
    case PREFIX_REPEAT:
    case PREFIX_REPEAT_NOT_EQUAL:
        return SLOT_REPEAT;
    case PREFIX_LOCK:
        return SLOT_LOCK;
    default:
        return (byte & 0xf0) == PREFIX_REX ? SLOT_REX : SLOT_COUNT;
    }
}

bool gas_add_prefix(gas_prefixes *prefixes, uint8_t byte)
{
    gas_prefix_slot slot = get_slot(byte);
    bool is_free =
        slot == SLOT_REX ? !(prefixes->bytes[slot] & byte & 0xf) : !prefixes->bytes[slot];
    prefixes->bytes[slot] |= is_free ? byte : 0;
    prefixes->has_any = true;
    return is_free;
}

uint8_t gas_get_segment_prefix(x86_register segment)
{
    static const uint8_t bytes[8] = {PREFIX_ES, PREFIX_CS, PREFIX_SS,
                                     PREFIX_DS, PREFIX_FS, PREFIX_GS};
    return bytes[X86_NUMBER_OF(segment) % 8];
}

bool gas_merge_prefixes(x86_encoding *encoding, gas_prefixes prefixes, bool is_64_bit)
{
    size_t old_count = 0;
    for (; old_count + 1 < encoding->size; old_count++) {
        uint8_t byte = encoding->bytes[old_count];
        if (get_slot(byte) >= (is_64_bit ? SLOT_COUNT : SLOT_REX))
            break;
        if (!gas_add_prefix(&prefixes, byte))
            return false;
    }
    uint8_t sorted[SLOT_COUNT];
    size_t count = 0;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        sorted[count] = prefixes.bytes[slot];
        count += sorted[count] != 0;
    }
    memmove(encoding->bytes + count, encoding->bytes + old_count, encoding->size - old_count);
    memcpy(encoding->bytes, sorted, count);
    encoding->size += (uint8_t)(count - old_count);
    for (size_t index = 0; index < encoding->field_count; index++)
        encoding->fields[index].offset += (uint8_t)(count - old_count);
    return true;
}
