#include "format/build_attributes.h"

#include <elf.h>

enum {
    FORMAT_VERSION = 'A',
    LENGTH_SIZE = 4,
    SCOPE_SIZE = 1,
};

static lode_string get_vendor(uint16_t machine)
{
    return machine == EM_ARM ? STRING("aeabi") : STRING("riscv");
}

static bool has_string(uint16_t machine, uint64_t tag)
{
    return attribute_has_string(tag, machine == EM_ARM) || tag == ATTRIBUTE_TAG_COMPATIBILITY;
}

static bool has_number(uint16_t machine, uint64_t tag)
{
    return !attribute_has_string(tag, machine == EM_ARM);
}

static bool read_list(build_attributes *attributes, uint16_t machine, dwarf_reader list)
{
    while (list.rest.size) {
        uint64_t tag = dwarf_read_leb128(&list, false);
        uint64_t number = has_number(machine, tag) ? dwarf_read_leb128(&list, false) : 0;
        lode_string text = has_string(machine, tag) ? dwarf_read_string(&list) : STRING("");
        if (tag < ATTRIBUTE_TAG_COUNT) {
            attributes->numbers[tag] = (uint32_t)number;
            attributes->strings[tag] = text;
        }
    }
    return !list.has_failed;
}

bool build_attributes_read(build_attributes *attributes, uint16_t machine, dwarf_reader section)
{
    if (dwarf_read_number(&section, 1) != FORMAT_VERSION)
        return false;
    while (section.rest.size) {
        dwarf_reader part = attributes_read_subsection(&section);
        bool is_standard = string_equal(dwarf_read_string(&part), get_vendor(machine));
        while (is_standard && part.rest.size) {
            uint64_t scope;
            dwarf_reader list = attributes_read_list(&part, &scope);
            if (scope == ATTRIBUTE_SCOPE_FILE && !read_list(attributes, machine, list))
                return false;
        }
        if (part.has_failed)
            return false;
    }
    return !section.has_failed;
}

static void buffer_append_uleb128(lode_buffer *out, uint64_t value)
{
    for (; value >> 7; value >>= 7)
        VECTOR_PUSH(out, (char)(value | 0x80));
    VECTOR_PUSH(out, (char)value);
}

static void append_terminated(lode_buffer *out, lode_string text)
{
    buffer_append_string(out, text);
    VECTOR_PUSH(out, '\0');
}

void build_attributes_append(const build_attributes *attributes, uint16_t machine, lode_buffer *out)
{
    lode_buffer list = {};
    for (unsigned tag = 0; tag < ATTRIBUTE_TAG_COUNT; tag++) {
        if (!attributes->numbers[tag] && !attributes->strings[tag].size)
            continue;
        buffer_append_uleb128(&list, tag);
        if (has_number(machine, tag))
            buffer_append_uleb128(&list, attributes->numbers[tag]);
        if (has_string(machine, tag))
            append_terminated(&list, attributes->strings[tag]);
    }
    size_t list_size = SCOPE_SIZE + LENGTH_SIZE + list.count;
    VECTOR_PUSH(out, FORMAT_VERSION);
    buffer_append_little_endian(out, LENGTH_SIZE + get_vendor(machine).size + 1 + list_size,
                                LENGTH_SIZE);
    append_terminated(out, get_vendor(machine));
    VECTOR_PUSH(out, ATTRIBUTE_SCOPE_FILE);
    buffer_append_little_endian(out, list_size, LENGTH_SIZE);
    buffer_append_string(out, buffer_string(&list));
    VECTOR_FREE(&list);
}
