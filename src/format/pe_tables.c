#include "format/pe_tables.h"

#include "base/bits.h"

enum {
    SECTION_ADDRESS = 12, /* offsets in the record */
    SECTION_RAW_SIZE = 16,
    EXPORTS_SIZE = 40,
    BLOCK_HEADER_SIZE = 8,
};

static uint32_t get_field_32(const char *record, size_t offset)
{
    return (uint32_t)coff_number(record + offset, 4);
}

static uint16_t get_field_16(const char *record, size_t offset)
{
    return (uint16_t)coff_number(record + offset, 2);
}

static lode_string get_file_range(const coff_file *file, uint64_t start, uint64_t end)
{
    if (end > file->bytes.size)
        end = file->bytes.size;
    return start < end ? string_slice(file->bytes, (size_t)start, (size_t)end) : STRING("");
}

/* The padding after a section's virtual size counts, since Windows maps that too. */
lode_string pe_bytes_at(const coff_file *file, uint64_t address)
{
    lode_string found = get_file_range(file, address, file->image.headers_size);
    for (uint32_t index = 0; index < file->section_count; index++) {
        /* A loader comes here for each name, so most sections are passed over undecoded. */
        const char *record = coff_section_record(file, index);
        if (address - get_field_32(record, SECTION_ADDRESS) >=
            get_field_32(record, SECTION_RAW_SIZE))
            continue;
        coff_section section = coff_section_at(file, index);
        uint64_t offset = address - section.address;
        if (section.raw_offset == 0)
            continue;
        found = get_file_range(file, section.raw_offset + offset,
                               (uint64_t)section.raw_offset + section.raw_size);
        if (offset < section.virtual_size)
            break;
    }
    return found;
}

/* NULL unless the file has all of the table. */
static const char *get_table(const coff_file *file, uint64_t address, uint64_t size)
{
    lode_string bytes = pe_bytes_at(file, address);
    return bytes.size >= size ? bytes.data : NULL;
}

static bool get_first_string(lode_string bytes, lode_string *string)
{
    size_t size = strnlen(bytes.data, bytes.size);
    *string = size < bytes.size ? string_slice(bytes, 0, size) : STRING("");
    return size < bytes.size;
}

bool pe_string_at(const coff_file *file, uint64_t address, lode_string *string)
{
    return get_first_string(pe_bytes_at(file, address), string);
}

/* ---- Imports ---- */

coff_status pe_library_at(const coff_file *file, uint32_t index, pe_library *library)
{
    uint32_t start = file->image.directories[PE_DIRECTORY_IMPORTS].address;
    if (start == 0)
        return COFF_END;
    uint64_t address = start + (uint64_t)index * PE_LIBRARY_SIZE;
    const char *record = get_table(file, address, PE_LIBRARY_SIZE);
    if (!record)
        return COFF_DAMAGED_IMPORTS;
    *library = (pe_library){
        .address = (uint32_t)address,
        .lookup_address = get_field_32(record, 0),
        .time_stamp = get_field_32(record, 4),
        .forwarder_chain = get_field_32(record, 8),
        .name_address = get_field_32(record, 12),
        .slots_address = get_field_32(record, 16),
    };
    if (library->name_address == 0 || library->slots_address == 0)
        return COFF_END;
    return pe_string_at(file, library->name_address, &library->name) ? COFF_OK
                                                                     : COFF_DAMAGED_IMPORTS;
}

coff_status pe_import_at(const coff_file *file, const pe_library *library, uint32_t index,
                         pe_import *import)
{
    /* Some linkers write no lookup table: in the file, the import address table has the same
     * entries. */
    uint32_t table = library->lookup_address ? library->lookup_address : library->slots_address;
    size_t word_size = coff_word_size(file);
    uint64_t offset = (uint64_t)index * word_size;
    const char *record = get_table(file, table + offset, word_size);
    if (!record || library->slots_address + offset > UINT32_MAX)
        return COFF_DAMAGED_IMPORTS;
    uint64_t entry = coff_number(record, word_size);
    if (entry == 0)
        return COFF_END;

    *import = (pe_import){
        .is_by_ordinal = entry >> (word_size * 8 - 1),
        .ordinal = (uint16_t)entry,
        .name = STRING(""),
        .entry = entry,
        .slot_address = (uint32_t)(library->slots_address + offset),
    };
    if (import->is_by_ordinal)
        return COFF_OK;
    const char *hint = get_table(file, entry, 2);
    if (!hint || !pe_string_at(file, entry + 2, &import->name))
        return COFF_DAMAGED_IMPORTS;
    import->ordinal = get_field_16(hint, 0);
    return COFF_OK;
}

/* ---- Exports ---- */

coff_status pe_open_exports(const coff_file *file, pe_exports *exports)
{
    *exports = (pe_exports){.name = STRING("")};
    uint32_t address = file->image.directories[PE_DIRECTORY_EXPORTS].address;
    if (address == 0)
        return COFF_OK;
    const char *record = get_table(file, address, EXPORTS_SIZE);
    if (!record)
        return COFF_DAMAGED_EXPORTS;
    pe_exports found = {
        .flags = get_field_32(record, 0),
        .time_stamp = get_field_32(record, 4),
        .version = {get_field_16(record, 8), get_field_16(record, 10)},
        .name_address = get_field_32(record, 12),
        .first_ordinal = get_field_32(record, 16),
        .count = get_field_32(record, 20),
        .name_count = get_field_32(record, 24),
        .addresses_address = get_field_32(record, 28),
        .names_address = get_field_32(record, 32),
        .indexes_address = get_field_32(record, 36),
    };
    if (found.name_address == 0 || !pe_string_at(file, found.name_address, &found.name))
        found.name = STRING("");
    found.addresses = get_table(file, found.addresses_address, (uint64_t)found.count * 4);
    found.names = get_table(file, found.names_address, (uint64_t)found.name_count * 4);
    found.indexes = get_table(file, found.indexes_address, (uint64_t)found.name_count * 2);
    if (!found.addresses || !found.names || !found.indexes)
        return COFF_DAMAGED_EXPORTS;
    found.bytes = pe_bytes_at(file, address);
    found.bytes.size =
        (size_t)min_u64(found.bytes.size, file->image.directories[PE_DIRECTORY_EXPORTS].size);
    *exports = found;
    return COFF_OK;
}

coff_status pe_export_at(const coff_file *file, const pe_exports *exports, uint32_t index,
                         pe_export *export)
{
    if (index >= exports->count)
        return COFF_END;
    uint32_t address = get_field_32(exports->addresses, (size_t)index * 4);
    *export = (pe_export){.address = address, .forward = STRING("")};

    /* An address within the export directory is no code, but the name of another DLL's export. */
    pe_directory directory = file->image.directories[PE_DIRECTORY_EXPORTS];
    bool is_forward = address >= directory.address && address - directory.address < directory.size;
    if (is_forward && !pe_string_at(file, address, &export->forward))
        return COFF_DAMAGED_EXPORTS;
    return COFF_OK;
}

coff_status pe_export_name_at(const coff_file *file, const pe_exports *exports, uint32_t position,
                              lode_string *name, uint32_t *index)
{
    *index = get_field_16(exports->indexes, (size_t)position * 2);
    uint32_t address = get_field_32(exports->names, (size_t)position * 4);
    /* The names mostly follow the directory, which spares the search for their section. */
    uint32_t distance = address - file->image.directories[PE_DIRECTORY_EXPORTS].address;
    bool is_found = distance < exports->bytes.size
                        ? get_first_string(string_skip(exports->bytes, distance), name)
                        : pe_string_at(file, address, name);
    return is_found && *index < exports->count ? COFF_OK : COFF_DAMAGED_EXPORTS;
}

/* The format has the names sorted. */
coff_status pe_find_export(const coff_file *file, const pe_exports *exports, const char *name,
                           uint32_t *index)
{
    uint32_t low = 0;
    uint32_t high = exports->name_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        lode_string candidate;
        coff_status status = pe_export_name_at(file, exports, middle, &candidate, index);
        if (status != COFF_OK)
            return status;
        int order = strcmp(name, candidate.data);
        if (order == 0)
            return COFF_OK;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return COFF_END;
}

/* ---- Base relocations ---- */

coff_status pe_relocation_block_at(const coff_file *file, uint32_t offset,
                                   pe_relocation_block *block)
{
    pe_directory directory = file->image.directories[PE_DIRECTORY_BASE_RELOCATIONS];
    if (directory.address == 0 || (uint64_t)offset + BLOCK_HEADER_SIZE > directory.size)
        return COFF_END;
    lode_string bytes = pe_bytes_at(file, (uint64_t)directory.address + offset);
    if (bytes.size < BLOCK_HEADER_SIZE)
        return COFF_DAMAGED_BASE_RELOCATIONS;
    uint32_t size = get_field_32(bytes.data, 4);
    if (size == 0)
        return COFF_END;
    if (size < BLOCK_HEADER_SIZE || size > bytes.size || size > directory.size - offset)
        return COFF_DAMAGED_BASE_RELOCATIONS;
    *block = (pe_relocation_block){
        .page = get_field_32(bytes.data, 0),
        .size = size,
        .count = (size - BLOCK_HEADER_SIZE) / 2,
        .entries = bytes.data + BLOCK_HEADER_SIZE,
    };
    return COFF_OK;
}
