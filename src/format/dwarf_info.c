#include "format/dwarf_info.h"

#include "format/dwarf.h"
#include "format/dwarf_entries.h"

enum {
    UNIT_COMPILE = 1,
    UNIT_TYPE = 2,
    UNIT_PARTIAL = 3,
    UNIT_SKELETON = 4,
    OPERATION_ADDRESS = 0x03,
    OPERATION_ADDRESS_INDEX = 0xa1,
};

/* The instructions of a range list. */
enum {
    RANGE_END,
    RANGE_BASE_INDEX,
    RANGE_INDEX_INDEX,
    RANGE_INDEX_LENGTH,
    RANGE_OFFSET_OFFSET,
    RANGE_BASE,
    RANGE_ADDRESS_ADDRESS,
    RANGE_ADDRESS_LENGTH,
};

/* ---- Ranges ---- */

static void add_range(dwarf_ranges *ranges, uint64_t start, uint64_t end, uint32_t owner)
{
    if (start < end)
        VECTOR_PUSH(ranges, (dwarf_range){start, end, owner});
}

static void read_old_ranges(const dwarf_info *info, const dwarf_unit *unit, uint64_t offset,
                            dwarf_ranges *ranges, uint32_t owner)
{
    dwarf_reader list = dwarf_make_reader(info, info->ranges, offset);
    uint64_t base = unit->base_address;
    for (;;) {
        uint64_t start = dwarf_read_number(&list, unit->address_size);
        uint64_t end = dwarf_read_number(&list, unit->address_size);
        if (!start && !end)
            return;
        if (start == UINT64_MAX >> (64 - 8 * unit->address_size))
            base = end;
        else
            add_range(ranges, base + start, base + end, owner);
    }
}

static uint64_t read_list_address(const dwarf_info *info, const dwarf_unit *unit,
                                  dwarf_reader *list, uint64_t kind)
{
    return kind < RANGE_BASE ? dwarf_get_indexed_address(info, unit, dwarf_read_leb128(list, false))
                             : dwarf_read_number(list, unit->address_size);
}

static void read_range_list(const dwarf_info *info, const dwarf_unit *unit, uint64_t offset,
                            dwarf_ranges *ranges, uint32_t owner)
{
    dwarf_reader list = dwarf_make_reader(info, info->range_lists, offset);
    uint64_t base = unit->base_address;
    for (uint64_t kind;
         (kind = dwarf_read_number(&list, 1)) != RANGE_END && kind <= RANGE_ADDRESS_LENGTH;) {
        if (kind == RANGE_OFFSET_OFFSET) {
            uint64_t start = base + dwarf_read_leb128(&list, false);
            add_range(ranges, start, base + dwarf_read_leb128(&list, false), owner);
            continue;
        }
        uint64_t start = read_list_address(info, unit, &list, kind);
        if (kind == RANGE_BASE || kind == RANGE_BASE_INDEX)
            base = start;
        else if (kind == RANGE_INDEX_LENGTH || kind == RANGE_ADDRESS_LENGTH)
            add_range(ranges, start, start + dwarf_read_leb128(&list, false), owner);
        else
            add_range(ranges, start, read_list_address(info, unit, &list, kind), owner);
    }
}

static void read_ranges(const dwarf_info *info, const dwarf_unit *unit, const dwarf_entry *entry,
                        dwarf_ranges *ranges, uint32_t owner)
{
    uint64_t offset = entry->ranges.number;
    if (entry->ranges.form == DWARF_FORM_RNGLISTX)
        offset = unit->range_lists_base + dwarf_get_table_item(info, info->range_lists,
                                                               unit->range_lists_base, offset,
                                                               unit->offset_size);
    if (entry->ranges.form) {
        (unit->version < 5 ? read_old_ranges : read_range_list)(info, unit, offset, ranges, owner);
    } else if (entry->end.form) {
        uint64_t start = dwarf_get_address(info, unit, entry->start);
        bool is_length =
            entry->end.form != DWARF_FORM_ADDR && !dwarf_is_address_index(entry->end.form);
        add_range(ranges, start,
                  dwarf_get_address(info, unit, entry->end) + (is_length ? start : 0), owner);
    }
}

/* ---- Units ---- */

/* Returns false if it is malformed. The version stays 0 for a unit that describes no code. */
static bool read_unit_header(const dwarf_info *info, dwarf_reader *section, dwarf_unit *unit)
{
    unit->offset = info->entries.size - section->rest.size;
    dwarf_reader header = dwarf_read_unit(section, &unit->offset_size);
    bool is_padding = !header.rest.size && !header.has_failed;
    unit->end = info->entries.size - section->rest.size;
    uint64_t version = dwarf_read_number(&header, 2);
    uint64_t type = version >= 5             ? dwarf_read_number(&header, 1)
                    : info->is_types_section ? UNIT_TYPE
                                             : UNIT_COMPILE;
    if (version >= 5)
        unit->address_size = dwarf_read_number(&header, 1);
    unit->more_abbreviations =
        dwarf_make_reader(info, info->abbreviations, dwarf_read_number(&header, unit->offset_size));
    if (version < 5)
        unit->address_size = dwarf_read_number(&header, 1);
    if (type == UNIT_SKELETON)
        dwarf_read_bytes(&header, 8); /* names the split unit */
    if (type == UNIT_TYPE) {
        unit->type_signature = dwarf_read_number(&header, 8);
        unit->type_offset = dwarf_read_number(&header, unit->offset_size);
    }
    unit->entries_offset = unit->end - header.rest.size;
    if (header.has_failed || version < 2 || version > 5 || unit->address_size < 1 ||
        unit->address_size > 8)
        return is_padding;
    if (type == UNIT_COMPILE || type == UNIT_PARTIAL || type == UNIT_SKELETON ||
        (type == UNIT_TYPE && info->includes_type_units))
        unit->version = (unsigned)version;
    return true;
}

bool dwarf_read_unit_headers(dwarf_info *info)
{
    bool is_whole = true;
    for (dwarf_reader section = dwarf_make_reader(info, info->entries, 0); section.rest.size > 0;) {
        dwarf_unit unit = {0};
        is_whole &= read_unit_header(info, &section, &unit);
        if (unit.version)
            VECTOR_PUSH(&info->units, unit);
    }
    return is_whole;
}

bool dwarf_open_unit(const dwarf_info *info, dwarf_unit *unit, dwarf_ranges *ranges)
{
    dwarf_reader reader = dwarf_open_entries(info, unit, unit->entries_offset);
    dwarf_entry entry = dwarf_read_entry(info, unit, &reader);
    unit->directory = dwarf_get_text(info, unit, entry.directory);
    unit->base_address = dwarf_get_address(info, unit, entry.start);
    read_ranges(info, unit, &entry, ranges, (uint32_t)(unit - info->units.items));
    return !reader.has_failed;
}

bool dwarf_read_units(dwarf_info *info, dwarf_ranges *ranges)
{
    bool is_whole = dwarf_read_unit_headers(info);
    VECTOR_EACH (unit, &info->units)
        is_whole &= dwarf_open_unit(info, unit, ranges);
    return is_whole;
}

void dwarf_free_info(dwarf_info *info)
{
    VECTOR_EACH (unit, &info->units)
        VECTOR_FREE(&unit->abbreviations);
    VECTOR_FREE(&info->units);
}

/* ---- Functions ---- */

static dwarf_function name_function(dwarf_info *info, dwarf_unit *unit, dwarf_entry entry)
{
    dwarf_function function = {.name = STRING("")};
    for (size_t step = 0; unit && step < DWARF_MAX_REFERENCES; step++) {
        lode_string symbol_name = dwarf_get_text(info, unit, entry.symbol_name);
        if (symbol_name.size)
            return (dwarf_function){.name = symbol_name, .is_symbol_name = true};
        if (!function.name.size) {
            function.name = dwarf_get_text(info, unit, entry.name);
            function.is_symbol_name = function.name.size && !unit->has_mangled_names;
        }
        unit = dwarf_follow_origin(info, unit, &entry);
    }
    return function;
}

bool dwarf_read_functions(dwarf_info *info, dwarf_unit *unit, dwarf_functions *functions,
                          dwarf_ranges *ranges)
{
    dwarf_reader reader = dwarf_open_entries(info, unit, unit->entries_offset);
    while (reader.rest.size > 0) {
        dwarf_entry entry = dwarf_read_entry(info, unit, &reader);
        if (entry.tag != DWARF_TAG_SUBPROGRAM && entry.tag != DWARF_TAG_INLINED_SUBROUTINE)
            continue;
        size_t first = ranges->count;
        read_ranges(info, unit, &entry, ranges, (uint32_t)functions->count);
        if (ranges->count == first)
            continue;
        dwarf_function function = name_function(info, unit, entry);
        function.start = ranges->items[first].start;
        VECTOR_PUSH(functions, function);
    }
    return !reader.has_failed;
}

/* ---- Declarations ---- */

/* A variable has a range, of one byte, if its expression is nothing but an address. */
static void read_location(const dwarf_info *info, const dwarf_unit *unit, lode_string location,
                          dwarf_ranges *ranges)
{
    dwarf_reader reader = dwarf_make_reader(info, location, 0);
    uint64_t operation = dwarf_read_number(&reader, 1);
    if (operation != OPERATION_ADDRESS && operation != OPERATION_ADDRESS_INDEX)
        return;
    uint64_t address =
        operation == OPERATION_ADDRESS
            ? dwarf_read_number(&reader, unit->address_size)
            : dwarf_get_indexed_address(info, unit, dwarf_read_leb128(&reader, false));
    if (!reader.rest.size)
        add_range(ranges, address, address + 1, 0);
}

/* A definition leaves out whatever its declaration has already said. */
static dwarf_declaration add_declaration(dwarf_info *info, dwarf_unit *unit, dwarf_entry entry)
{
    dwarf_declaration result = {.name = name_function(info, unit, entry).name, .file = UINT32_MAX};
    for (size_t step = 0; unit && step < DWARF_MAX_REFERENCES; step++) {
        if (result.file == UINT32_MAX && entry.file.form) {
            result.unit = (uint32_t)(unit - info->units.items);
            result.file = (uint32_t)entry.file.number;
        }
        if (!result.line)
            result.line = (uint32_t)entry.line.number;
        unit = dwarf_follow_origin(info, unit, &entry);
    }
    return result;
}

bool dwarf_read_declarations(dwarf_info *info, dwarf_unit *unit, dwarf_declarations *declarations)
{
    dwarf_ranges ranges = {0};
    dwarf_reader reader = dwarf_open_entries(info, unit, unit->entries_offset);
    while (reader.rest.size > 0) {
        dwarf_entry entry = dwarf_read_entry(info, unit, &reader);
        ranges.count = 0;
        if (entry.tag == DWARF_TAG_SUBPROGRAM)
            read_ranges(info, unit, &entry, &ranges, 0);
        else if (entry.tag == DWARF_TAG_VARIABLE)
            read_location(info, unit, entry.location, &ranges);
        VECTOR_EACH (range, &ranges) {
            dwarf_declaration declaration = add_declaration(info, unit, entry);
            declaration.address = range->start;
            if (declaration.file != UINT32_MAX && declaration.line)
                VECTOR_PUSH(declarations, declaration);
        }
    }
    VECTOR_FREE(&ranges);
    return !reader.has_failed;
}
