#include "format/coff_reader.h"

#include <ctype.h>

enum {
    DOS_HEADER_SIZE = 64,
    DOS_SIGNATURE_POINTER = 0x3c,
    BIG_HEADER_SIZE = 56,
    BIG_SYMBOL_SIZE = 20,
    PE_HEADER_SIZE_32 = 96, /* without the directories */
    PE_HEADER_SIZE_64 = 112,
    PE_DIRECTORY_SIZE = 8,
};

#define PE_SIGNATURE STRING("PE\0\0")
#define BIG_SIGNATURE STRING("\0\0\xff\xff\2\0")

const char *coff_status_text(coff_status status)
{
    static const char *const texts[] = {
        [COFF_OK] = "no error",
        [COFF_END] = "no more entries",
        [COFF_NOT_COFF] = "not a PE or COFF file",
        [COFF_ONLY_DOS] = "it has no PE header: it is malformed, or for DOS or 16-bit Windows",
        [COFF_TRUNCATED_HEADER] = "the file ends within its headers",
        [COFF_UNKNOWN_OPTIONAL_HEADER] = "the optional header is neither PE32 nor PE32+",
        [COFF_TRUNCATED_SECTION_TABLE] = "the section table is not within the file",
        [COFF_TRUNCATED_SYMBOLS] = "the symbol table is not within the file",
        [COFF_TRUNCATED_CONTENTS] = "a section's contents are not within the file",
        [COFF_TRUNCATED_RELOCATIONS] = "a section's relocations are not within the file",
        [COFF_DAMAGED_IMPORTS] = "the import table is malformed",
        [COFF_DAMAGED_EXPORTS] = "the export table is malformed",
        [COFF_DAMAGED_BASE_RELOCATIONS] = "the base relocation table is malformed",
    };
    return texts[status];
}

static bool is_within_file(const coff_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->bytes.size && size <= file->bytes.size - offset;
}

/* Fields are read in order, from bytes that are known to be there. */
static uint64_t read_field(const char **cursor, size_t size)
{
    *cursor += size;
    return coff_number(*cursor - size, size);
}

static uint16_t read_16(const char **cursor)
{
    return (uint16_t)read_field(cursor, 2);
}

static uint32_t read_32(const char **cursor)
{
    return (uint32_t)read_field(cursor, 4);
}

static pe_version read_version(const char **cursor, size_t part_size)
{
    pe_version version;
    version.major = (uint16_t)read_field(cursor, part_size);
    version.minor = (uint16_t)read_field(cursor, part_size);
    return version;
}

static size_t get_symbol_record_size(const coff_file *file)
{
    return file->is_big_object ? BIG_SYMBOL_SIZE : COFF_SYMBOL_SIZE;
}

/* ---- Headers ---- */

static void decode_image_header(pe_header *header, const char *cursor, size_t word_size)
{
    header->magic = read_16(&cursor);
    header->linker_version = read_version(&cursor, 1);
    header->code_size = read_32(&cursor);
    header->data_size = read_32(&cursor);
    header->zeroed_size = read_32(&cursor);
    header->entry = read_32(&cursor);
    header->code_address = read_32(&cursor);
    header->data_address = word_size == 4 ? read_32(&cursor) : 0;
    header->base = read_field(&cursor, word_size);
    header->section_alignment = read_32(&cursor);
    header->file_alignment = read_32(&cursor);
    header->system_version = read_version(&cursor, 2);
    header->image_version = read_version(&cursor, 2);
    header->subsystem_version = read_version(&cursor, 2);
    header->win32_version = read_32(&cursor);
    header->image_size = read_32(&cursor);
    header->headers_size = read_32(&cursor);
    header->checksum = read_32(&cursor);
    header->subsystem = read_16(&cursor);
    header->dll_flags = read_16(&cursor);
    header->stack_reserve = read_field(&cursor, word_size);
    header->stack_commit = read_field(&cursor, word_size);
    header->heap_reserve = read_field(&cursor, word_size);
    header->heap_commit = read_field(&cursor, word_size);
    header->loader_flags = read_32(&cursor);
    header->directory_count = read_32(&cursor);
}

static coff_status read_image_header(coff_file *file)
{
    size_t offset = (size_t)file->header_offset + COFF_HEADER_SIZE;
    if (!is_within_file(file, offset, 2))
        return COFF_TRUNCATED_HEADER;
    const char *start = file->bytes.data + offset;
    uint64_t magic = coff_number(start, 2);
    if (magic != PE_MAGIC_32 && magic != PE_MAGIC_64)
        return COFF_UNKNOWN_OPTIONAL_HEADER;
    size_t size = magic == PE_MAGIC_64 ? PE_HEADER_SIZE_64 : PE_HEADER_SIZE_32;
    if (!is_within_file(file, offset, size))
        return COFF_TRUNCATED_HEADER;

    pe_header *header = &file->image;
    decode_image_header(header, start, magic == PE_MAGIC_64 ? 8 : 4);
    const char *cursor = start + size;
    for (size_t index = 0; index < PE_DIRECTORY_COUNT && index < header->directory_count; index++) {
        if (!is_within_file(file, offset + size + index * PE_DIRECTORY_SIZE, PE_DIRECTORY_SIZE))
            return COFF_TRUNCATED_HEADER;
        header->directories[index].address = read_32(&cursor);
        header->directories[index].size = read_32(&cursor);
    }
    return COFF_OK;
}

static coff_status read_header(coff_file *file)
{
    if (!is_within_file(file, file->header_offset, COFF_HEADER_SIZE))
        return COFF_TRUNCATED_HEADER;
    const char *cursor = file->bytes.data + file->header_offset;
    file->machine = read_16(&cursor);
    file->section_count = read_16(&cursor);
    file->time_stamp = read_32(&cursor);
    file->symbols_offset = read_32(&cursor);
    file->symbol_count = read_32(&cursor);
    file->sections_offset = file->header_offset + COFF_HEADER_SIZE + read_16(&cursor);
    file->flags = read_16(&cursor);
    return file->is_image ? read_image_header(file) : COFF_OK;
}

static coff_status read_big_header(coff_file *file)
{
    if (!is_within_file(file, 0, BIG_HEADER_SIZE))
        return COFF_TRUNCATED_HEADER;
    const char *cursor = file->bytes.data + BIG_SIGNATURE.size;
    file->is_big_object = true;
    file->machine = read_16(&cursor);
    file->time_stamp = read_32(&cursor);
    cursor += 32; /* a class id, and fields for managed code */
    file->section_count = read_32(&cursor);
    file->symbols_offset = read_32(&cursor);
    file->symbol_count = read_32(&cursor);
    file->sections_offset = BIG_HEADER_SIZE;
    return COFF_OK;
}

static coff_status read_any_header(coff_file *file)
{
    lode_string bytes = file->bytes;
    if (string_starts_with(bytes, BIG_SIGNATURE))
        return read_big_header(file);
    if (string_starts_with(bytes, STRING("MZ"))) {
        if (!is_within_file(file, 0, DOS_HEADER_SIZE))
            return COFF_TRUNCATED_HEADER;
        uint64_t offset = coff_number(bytes.data + DOS_SIGNATURE_POINTER, 4);
        if (!is_within_file(file, offset, PE_SIGNATURE.size) ||
            !string_starts_with(string_skip(bytes, (size_t)offset), PE_SIGNATURE))
            return COFF_ONLY_DOS;
        file->is_image = true;
        file->header_offset = (uint32_t)(offset + PE_SIGNATURE.size);
        return read_header(file);
    }
    uint64_t machine = bytes.size >= 2 ? coff_number(bytes.data, 2) : 0;
    if (machine != COFF_MACHINE_I386 && machine != COFF_MACHINE_AMD64 &&
        machine != COFF_MACHINE_ARM64)
        return COFF_NOT_COFF;
    return read_header(file);
}

/* Windows ignores an image's symbols, so tools leave stale offsets behind: that is not an error. */
static coff_status find_symbols(coff_file *file)
{
    uint64_t size = (uint64_t)file->symbol_count * get_symbol_record_size(file);
    if (file->symbols_offset == 0 || !is_within_file(file, file->symbols_offset, size)) {
        bool is_truncated = !file->is_image && file->symbols_offset != 0;
        file->symbol_count = 0;
        return is_truncated ? COFF_TRUNCATED_SYMBOLS : COFF_OK;
    }
    lode_string rest = string_skip(file->bytes, (size_t)(file->symbols_offset + size));
    if (rest.size >= 4 && coff_number(rest.data, 4) < rest.size)
        rest.size = (size_t)coff_number(rest.data, 4);
    file->strings = rest;
    return COFF_OK;
}

coff_status coff_open(coff_file *file, lode_string bytes)
{
    *file = (coff_file){.bytes = bytes};
    coff_status status = read_any_header(file);
    if (status != COFF_OK)
        return status;
    if (!is_within_file(file, file->sections_offset,
                        (uint64_t)file->section_count * COFF_SECTION_SIZE))
        return COFF_TRUNCATED_SECTION_TABLE;
    return find_symbols(file);
}

lode_string coff_string_at(const coff_file *file, uint64_t offset)
{
    if (offset < 4 || offset >= file->strings.size)
        return STRING("");
    lode_string rest = string_skip(file->strings, (size_t)offset);
    return (lode_string){rest.data, strnlen(rest.data, rest.size)};
}

/* ---- Sections ---- */

/* A long name is "/" and its offset in the string table. */
static lode_string read_section_name(const coff_file *file, const char *field)
{
    lode_string name = {field, strnlen(field, COFF_NAME_SIZE)};
    if (!string_starts_with(name, STRING("/")))
        return name;
    uint32_t offset = 0;
    for (size_t index = 1; index < name.size && isdigit((unsigned char)field[index]); index++)
        offset = offset * 10 + (uint32_t)(field[index] - '0');
    lode_string long_name = coff_string_at(file, offset);
    return long_name.size ? long_name : name;
}

coff_section coff_section_at(const coff_file *file, uint32_t index)
{
    const char *cursor = coff_section_record(file, index);
    coff_section section = {.name = read_section_name(file, cursor)};
    cursor += COFF_NAME_SIZE;
    section.virtual_size = read_32(&cursor);
    section.address = read_32(&cursor);
    section.raw_size = read_32(&cursor);
    section.raw_offset = read_32(&cursor);
    section.relocations_offset = read_32(&cursor);
    section.line_numbers_offset = read_32(&cursor);
    section.relocation_count = read_16(&cursor);
    section.line_number_count = read_16(&cursor);
    section.flags = read_32(&cursor);
    return section;
}

uint32_t coff_section_memory_size(const coff_file *file, const coff_section *section)
{
    return file->is_image && section->virtual_size ? section->virtual_size : section->raw_size;
}

coff_status coff_section_contents(const coff_file *file, const coff_section *section,
                                  lode_string *contents)
{
    uint32_t size = coff_section_memory_size(file, section);
    if (size > section->raw_size)
        size = section->raw_size;
    *contents = STRING("");
    if (size == 0 || section->raw_offset == 0)
        return COFF_OK;
    if (!is_within_file(file, section->raw_offset, size))
        return COFF_TRUNCATED_CONTENTS;
    *contents = (lode_string){file->bytes.data + section->raw_offset, size};
    return COFF_OK;
}

/* ---- Symbols ---- */

static int32_t read_section_number(const coff_file *file, const char **cursor)
{
    if (file->is_big_object)
        return (int32_t)read_32(cursor);
    uint16_t number = read_16(cursor);
    return number > COFF_MAX_SECTIONS ? (int16_t)number : number;
}

coff_symbol coff_symbol_at(const coff_file *file, uint32_t index)
{
    const char *cursor =
        file->bytes.data + file->symbols_offset + index * get_symbol_record_size(file);
    coff_symbol symbol = {.name = {cursor, strnlen(cursor, COFF_NAME_SIZE)}};
    if (coff_number(cursor, 4) == 0)
        symbol.name = coff_string_at(file, coff_number(cursor + 4, 4));
    cursor += COFF_NAME_SIZE;
    symbol.value = read_32(&cursor);
    symbol.section = read_section_number(file, &cursor);
    symbol.type = read_16(&cursor);
    symbol.storage_class = (uint8_t)read_field(&cursor, 1);
    uint64_t count = read_field(&cursor, 1);
    uint32_t records_left = file->symbol_count - index - 1;
    symbol.auxiliary_count = (uint8_t)(count < records_left ? count : records_left);
    symbol.auxiliary = (lode_string){cursor, symbol.auxiliary_count * get_symbol_record_size(file)};
    return symbol;
}

/* ---- Relocations ---- */

coff_status coff_open_relocations(const coff_file *file, const coff_section *section,
                                  coff_relocations *relocations)
{
    uint64_t offset = section->relocations_offset;
    uint32_t count = section->relocation_count;
    *relocations = (coff_relocations){0};
    if (count == 0)
        return COFF_OK;
    if (count == UINT16_MAX && section->flags & COFF_SECTION_MANY_RELOCATIONS) {
        if (!is_within_file(file, offset, COFF_RELOCATION_SIZE))
            return COFF_TRUNCATED_RELOCATIONS;
        count = (uint32_t)coff_number(file->bytes.data + offset, 4) - 1;
        offset += COFF_RELOCATION_SIZE;
    }
    if (!is_within_file(file, offset, (uint64_t)count * COFF_RELOCATION_SIZE))
        return COFF_TRUNCATED_RELOCATIONS;
    *relocations = (coff_relocations){file->bytes.data + offset, count};
    return COFF_OK;
}

coff_relocation coff_relocation_at(const coff_relocations *relocations, uint32_t index)
{
    const char *cursor = relocations->records + (size_t)index * COFF_RELOCATION_SIZE;
    coff_relocation relocation;
    relocation.address = read_32(&cursor);
    relocation.symbol = read_32(&cursor);
    relocation.type = read_16(&cursor);
    return relocation;
}
