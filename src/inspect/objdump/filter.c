#include "inspect/objdump/filter.h"

bool object_selects(const dump_object *object, lode_string section_name)
{
    bool is_selected = get_options(object)->sections.count == 0;
    VECTOR_EACH (choice, &get_options(object)->sections) {
        if (string_equal(section_name, string_from(choice->name))) {
            choice->was_found = true;
            is_selected = true;
        }
    }
    return is_selected;
}

static size_t get_offset_within(uint64_t address, const dump_section *section, size_t size)
{
    if (address < section->address)
        return 0;
    return address - section->address < size ? address - section->address : size;
}

byte_span object_get_span(const dump_object *object, const dump_section *section, size_t size)
{
    const objdump_options *options = get_options(object);
    bool has_stop = options->stop_address != UINT64_MAX;
    return (byte_span){get_offset_within(options->start_address, section, size),
                       has_stop ? get_offset_within(options->stop_address, section, size) : size};
}
