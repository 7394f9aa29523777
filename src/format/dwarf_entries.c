#include "format/dwarf_entries.h"

#include "format/dwarf.h"

dwarf_reader dwarf_make_reader(const dwarf_info *info, lode_string section, uint64_t offset)
{
    dwarf_reader reader = {.rest = section.size ? section : STRING(""),
                           .is_big_endian = info->is_big_endian};
    dwarf_read_bytes(&reader, offset);
    return reader;
}

/* ---- Values ---- */

/* 0 for a form whose values vary in size. */
static size_t get_fixed_size(const dwarf_unit *unit, uint64_t form)
{
    static const uint8_t sizes[] = {
        [DWARF_FORM_DATA1] = 1,    [DWARF_FORM_DATA2] = 2,    [DWARF_FORM_DATA4] = 4,
        [DWARF_FORM_DATA8] = 8,    [DWARF_FORM_REF1] = 1,     [DWARF_FORM_REF2] = 2,
        [DWARF_FORM_REF4] = 4,     [DWARF_FORM_REF8] = 8,     [DWARF_FORM_STRX1] = 1,
        [DWARF_FORM_STRX2] = 2,    [DWARF_FORM_STRX3] = 3,    [DWARF_FORM_STRX4] = 4,
        [DWARF_FORM_ADDRX1] = 1,   [DWARF_FORM_ADDRX2] = 2,   [DWARF_FORM_ADDRX3] = 3,
        [DWARF_FORM_ADDRX4] = 4,   [DWARF_FORM_FLAG] = 1,     [DWARF_FORM_REF_SUP4] = 4,
        [DWARF_FORM_REF_SUP8] = 8, [DWARF_FORM_REF_SIG8] = 8, [DWARF_FORM_DATA16] = 16,
    };
    switch (form) {
    case DWARF_FORM_ADDR:
        return unit->address_size;
    case DWARF_FORM_REF_ADDR:
        return unit->version == 2 ? unit->address_size : unit->offset_size;
    case DWARF_FORM_STRP:
    case DWARF_FORM_LINE_STRP:
    case DWARF_FORM_SEC_OFFSET:
    case DWARF_FORM_STRP_SUP:
    case DWARF_FORM_GNU_REF_ALT:
    case DWARF_FORM_GNU_STRP_ALT:
        return unit->offset_size;
    default:
        return form < COUNT_OF(sizes) ? sizes[form] : 0;
    }
}

static uint64_t read_value(const dwarf_info *info, const dwarf_unit *unit, dwarf_reader *reader,
                           uint64_t form)
{
    size_t size = get_fixed_size(unit, form);
    if (size)
        return dwarf_read_number(reader, size);
    switch (form) {
    case DWARF_FORM_FLAG_PRESENT:
        return 1;
    case DWARF_FORM_STRING:
        return (uintptr_t)dwarf_read_string(reader).data - (uintptr_t)info->entries.data;
    case DWARF_FORM_BLOCK1:
    case DWARF_FORM_BLOCK2:
    case DWARF_FORM_BLOCK4:
        size = form == DWARF_FORM_BLOCK1 ? 1 : form == DWARF_FORM_BLOCK2 ? 2 : 4;
        return dwarf_read_bytes(reader, dwarf_read_number(reader, size)).size;
    case DWARF_FORM_BLOCK:
    case DWARF_FORM_EXPRLOC:
        return dwarf_read_bytes(reader, dwarf_read_leb128(reader, false)).size;
    case DWARF_FORM_SDATA:
    case DWARF_FORM_UDATA:
    case DWARF_FORM_REF_UDATA:
    case DWARF_FORM_STRX:
    case DWARF_FORM_ADDRX:
    case DWARF_FORM_LOCLISTX:
    case DWARF_FORM_RNGLISTX:
    case DWARF_FORM_GNU_ADDR_INDEX:
    case DWARF_FORM_GNU_STR_INDEX:
        return dwarf_read_leb128(reader, form == DWARF_FORM_SDATA);
    default:
        dwarf_fail(reader);
        return 0;
    }
}

uint64_t dwarf_get_table_item(const dwarf_info *info, lode_string table, uint64_t base,
                              uint64_t index, size_t size)
{
    dwarf_reader reader = dwarf_make_reader(info, table, base + index * size);
    return dwarf_read_number(&reader, size);
}

uint64_t dwarf_get_indexed_address(const dwarf_info *info, const dwarf_unit *unit, uint64_t index)
{
    return dwarf_get_table_item(info, info->addresses, unit->addresses_base, index,
                                unit->address_size);
}

bool dwarf_is_address_index(uint64_t form)
{
    return form == DWARF_FORM_ADDRX || (form >= DWARF_FORM_ADDRX1 && form <= DWARF_FORM_ADDRX4);
}

uint64_t dwarf_get_address(const dwarf_info *info, const dwarf_unit *unit, dwarf_value value)
{
    return dwarf_is_address_index(value.form) ? dwarf_get_indexed_address(info, unit, value.number)
                                              : value.number;
}

lode_string dwarf_get_text(const dwarf_info *info, const dwarf_unit *unit, dwarf_value value)
{
    if (value.form == DWARF_FORM_STRING)
        return dwarf_get_string(info->entries, value.number);
    if (value.form == DWARF_FORM_STRP)
        return dwarf_get_string(info->strings, value.number);
    if (value.form == DWARF_FORM_LINE_STRP)
        return dwarf_get_string(info->line_strings, value.number);
    if (value.form == DWARF_FORM_STRX ||
        (value.form >= DWARF_FORM_STRX1 && value.form <= DWARF_FORM_STRX4))
        return dwarf_get_string(info->strings,
                                dwarf_get_table_item(info, info->string_offsets,
                                                     unit->string_offsets_base, value.number,
                                                     unit->offset_size));
    return STRING("");
}

/* ---- Entries ---- */

static void add_field(const dwarf_unit *unit, dwarf_abbreviation *shape, uint64_t attribute,
                      uint64_t form)
{
    size_t size = get_fixed_size(unit, form);
    bool is_empty = !form || form == DWARF_FORM_FLAG_PRESENT || form == DWARF_FORM_IMPLICIT_CONST;
    shape->values_size =
        size || is_empty ? (uint32_t)min_u64(shape->values_size + size, UINT32_MAX) : UINT32_MAX;
    shape->refers_to_other_unit |=
        form == DWARF_FORM_REF_ADDR &&
        (attribute == DWARF_AT_ABSTRACT_ORIGIN || attribute == DWARF_AT_SPECIFICATION);
}

static bool read_abbreviation(dwarf_unit *unit)
{
    dwarf_reader *reader = &unit->more_abbreviations;
    if (!reader->rest.size)
        return false;
    dwarf_abbreviation shape = {.code = dwarf_read_leb128(reader, false)};
    if (!shape.code) {
        reader->rest.size = 0;
        return false;
    }
    shape.tag = dwarf_read_leb128(reader, false);
    shape.has_children = dwarf_read_number(reader, 1);
    shape.fields = reader->rest;
    for (uint64_t form = 1; form;) {
        uint64_t attribute = dwarf_read_leb128(reader, false);
        form = dwarf_read_leb128(reader, false);
        add_field(unit, &shape, attribute, form);
        if (form == DWARF_FORM_IMPLICIT_CONST)
            dwarf_read_leb128(reader, true);
    }
    VECTOR_PUSH(&unit->abbreviations, shape);
    return true;
}

void dwarf_read_all_abbreviations(dwarf_unit *unit)
{
    while (read_abbreviation(unit))
        continue;
}

/* Compilers number them in order. */
static const dwarf_abbreviation *find_abbreviation(dwarf_unit *unit, uint64_t code)
{
    if (code <= unit->abbreviations.count && unit->abbreviations.items[code - 1].code == code)
        return &unit->abbreviations.items[code - 1];
    for (size_t index = 0; index < unit->abbreviations.count || read_abbreviation(unit); index++) {
        if (unit->abbreviations.items[index].code == code)
            return &unit->abbreviations.items[index];
    }
    return NULL;
}

/* C++ in its revisions, Objective-C++, Java, D, Rust and Swift. */
static bool mangles_names(uint64_t language)
{
    static const uint8_t languages[] = {0x04, 0x19, 0x1a, 0x21, 0x2a, 0x2b,
                                        0x3a, 0x11, 0x0b, 0x13, 0x1c, 0x1e};
    return language <= UINT8_MAX && memchr(languages, (int)language, sizeof languages);
}

static void keep_field(dwarf_unit *unit, dwarf_entry *entry, uint64_t attribute, dwarf_value value)
{
    switch (attribute) {
    case DWARF_AT_SIBLING:
        entry->sibling =
            value.form == DWARF_FORM_REF_ADDR ? value.number - unit->offset : value.number;
        break;
    case DWARF_AT_DECLARATION:
        entry->is_declaration = value.number;
        break;
    case DWARF_AT_EXTERNAL:
        entry->is_external = value.number;
        break;
    case DWARF_AT_ENUM_CLASS:
        entry->is_enum_class = value.number;
        break;
    case DWARF_AT_NAME:
        entry->name = value;
        break;
    case DWARF_AT_LINKAGE_NAME:
    case DWARF_AT_MIPS_LINKAGE_NAME:
        entry->symbol_name = value;
        break;
    case DWARF_AT_ABSTRACT_ORIGIN:
    case DWARF_AT_SPECIFICATION:
        entry->origin = value;
        break;
    case DWARF_AT_LOW_PC:
        entry->start = value;
        break;
    case DWARF_AT_HIGH_PC:
        entry->end = value;
        break;
    case DWARF_AT_RANGES:
        entry->ranges = value;
        break;
    case DWARF_AT_COMP_DIR:
        entry->directory = value;
        break;
    case DWARF_AT_DECL_FILE:
        entry->file = value;
        break;
    case DWARF_AT_DECL_LINE:
        entry->line = value;
        break;
    case DWARF_AT_STMT_LIST:
        unit->has_lines = true;
        unit->lines_offset = value.number;
        break;
    case DWARF_AT_LANGUAGE:
        unit->has_mangled_names = mangles_names(value.number);
        break;
    case DWARF_AT_STR_OFFSETS_BASE:
        unit->string_offsets_base = value.number;
        break;
    case DWARF_AT_ADDR_BASE:
        unit->addresses_base = value.number;
        break;
    case DWARF_AT_RNGLISTS_BASE:
        unit->range_lists_base = value.number;
        break;
    default:
        break;
    }
}

const dwarf_abbreviation *dwarf_read_code(dwarf_unit *unit, dwarf_reader *reader)
{
    uint64_t code = dwarf_read_leb128(reader, false);
    const dwarf_abbreviation *shape = code ? find_abbreviation(unit, code) : NULL;
    if (code && !shape)
        dwarf_fail(reader);
    return shape;
}

dwarf_entry dwarf_read_fields(const dwarf_info *info, dwarf_unit *unit, dwarf_reader *reader,
                              const dwarf_abbreviation *shape)
{
    dwarf_entry entry = {.has_children = shape->has_children};
    dwarf_reader fields = {.rest = shape->fields};
    while (!reader->has_failed) {
        uint64_t attribute = dwarf_read_leb128(&fields, false);
        dwarf_value value = {.form = dwarf_read_leb128(&fields, false)};
        if (!value.form) {
            entry.tag = shape->tag;
            break;
        }
        if (value.form == DWARF_FORM_INDIRECT)
            value.form = dwarf_read_leb128(reader, false);
        value.number = value.form == DWARF_FORM_IMPLICIT_CONST
                           ? dwarf_read_leb128(&fields, true)
                           : read_value(info, unit, reader, value.form);
        keep_field(unit, &entry, attribute, value);
        if (attribute == DWARF_AT_LOCATION && !reader->has_failed &&
            (value.form == DWARF_FORM_EXPRLOC || value.form == DWARF_FORM_BLOCK1))
            entry.location = (lode_string){reader->rest.data - value.number, value.number};
    }
    return entry;
}

void dwarf_skip_fields(const dwarf_info *info, dwarf_unit *unit, dwarf_reader *reader,
                       const dwarf_abbreviation *shape)
{
    if (shape->values_size == UINT32_MAX)
        dwarf_read_fields(info, unit, reader, shape);
    else
        dwarf_read_bytes(reader, shape->values_size);
}

dwarf_entry dwarf_read_entry(const dwarf_info *info, dwarf_unit *unit, dwarf_reader *reader)
{
    const dwarf_abbreviation *shape = dwarf_read_code(unit, reader);
    return shape ? dwarf_read_fields(info, unit, reader, shape) : (dwarf_entry){};
}

dwarf_reader dwarf_open_entries(const dwarf_info *info, const dwarf_unit *unit, uint64_t offset)
{
    return dwarf_make_reader(info, string_slice(info->entries, 0, unit->end), offset);
}

static int compare_with_unit(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const dwarf_unit *unit = item;
    return offset < unit->offset ? -1 : offset >= unit->end;
}

dwarf_unit *dwarf_follow_origin(dwarf_info *info, dwarf_unit *unit, dwarf_entry *entry)
{
    uint64_t offset = entry->origin.number;
    if (entry->origin.form == DWARF_FORM_REF_ADDR)
        unit =
            bsearch(&offset, info->units.items, info->units.count, sizeof *unit, compare_with_unit);
    else if (entry->origin.form >= DWARF_FORM_REF1 && entry->origin.form <= DWARF_FORM_REF_UDATA)
        offset += unit->offset;
    else
        unit = NULL;
    if (unit) {
        dwarf_reader reader = dwarf_open_entries(info, unit, offset);
        *entry = dwarf_read_entry(info, unit, &reader);
        entry->offset = offset;
    }
    return unit;
}
