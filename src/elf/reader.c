#include "elf/reader.h"

enum {
    SECTION_TYPE_RELA = 4,
    SECTION_TYPE_NOBITS = 8,
    SECTION_TYPE_WIDE_INDEXES = 18,
    FIRST_RESERVED_INDEX = 0xff00,
    STORED_ELSEWHERE = 0xffff,
};

const char *elf_status_text(elf_status status)
{
    switch (status) {
    case ELF_OK:
        break;
    case ELF_NOT_ELF:
        return "not an ELF file";
    case ELF_UNKNOWN_FORMAT:
        return "the ELF header has an unknown class or byte order";
    case ELF_TRUNCATED_HEADER:
        return "truncated: the file ends inside the ELF header";
    case ELF_TRUNCATED_SEGMENT_TABLE:
        return "truncated: the program headers reach past the end of the file";
    case ELF_TRUNCATED_SECTION_TABLE:
        return "truncated: the section headers reach past the end of the file";
    case ELF_TRUNCATED_CONTENTS:
        return "truncated: a section or segment reaches past the end of the file";
    case ELF_WRONG_RECORD_SIZE:
        return "a table's records have the wrong size for the file's class";
    case ELF_NO_SUCH_SECTION:
        return "a header refers to a section that does not exist";
    case ELF_UNTERMINATED_STRINGS:
        return "a string table does not end with a zero byte";
    }
    return "no error";
}

static bool is_within_file(const elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->bytes.size && size <= file->bytes.size - offset;
}

/* Numbers too large for the header are kept in the fields of section 0. */
static elf_status open_section_table(elf_file *file)
{
    const elf_header *header = &file->header;
    if (header->sections_offset == 0)
        return ELF_OK;
    if (header->section_size < elf_section_size(header->format))
        return ELF_WRONG_RECORD_SIZE;
    if (!is_within_file(file, header->sections_offset, header->section_size))
        return ELF_TRUNCATED_SECTION_TABLE;

    elf_section first = elf_section_at(file, 0);
    uint64_t count = header->section_count ? header->section_count : first.size;
    if (count > UINT32_MAX ||
        !is_within_file(file, header->sections_offset, count * header->section_size))
        return ELF_TRUNCATED_SECTION_TABLE;
    file->section_count = (uint32_t)count;
    file->section_names_index =
        header->section_names_index == STORED_ELSEWHERE ? first.link : header->section_names_index;
    return ELF_OK;
}

static elf_status open_segment_table(elf_file *file)
{
    const elf_header *header = &file->header;
    uint32_t count = header->segment_count;
    if (count == STORED_ELSEWHERE && file->section_count > 0)
        count = elf_section_at(file, 0).info;
    if (count == 0)
        return ELF_OK;
    if (header->segment_size < elf_segment_size(header->format))
        return ELF_WRONG_RECORD_SIZE;
    if (!is_within_file(file, header->segments_offset, (uint64_t)count * header->segment_size))
        return ELF_TRUNCATED_SEGMENT_TABLE;
    file->segment_count = count;
    return ELF_OK;
}

elf_status elf_open(elf_file *file, const void *data, size_t size)
{
    *file = (elf_file){.bytes = {data, size}};
    if (size < 4 || !elf_has_magic(data))
        return ELF_NOT_ELF;
    if (size < ELF_IDENTITY_SIZE)
        return ELF_TRUNCATED_HEADER;
    elf_format format;
    if (!elf_decode_format(data, &format))
        return ELF_UNKNOWN_FORMAT;
    if (size < elf_header_size(format))
        return ELF_TRUNCATED_HEADER;
    elf_decode_header(format, data, &file->header);

    /* One table may be readable when the other is not. */
    elf_status sections_status = open_section_table(file);
    elf_status segments_status = open_segment_table(file);
    return segments_status != ELF_OK ? segments_status : sections_status;
}

elf_segment elf_segment_at(const elf_file *file, uint32_t index)
{
    const elf_header *header = &file->header;
    size_t offset = (size_t)header->segments_offset + (size_t)index * header->segment_size;
    elf_segment segment;
    elf_decode_segment(header->format, file->bytes.data + offset, &segment);
    return segment;
}

elf_status elf_range(const elf_file *file, uint64_t offset, uint64_t size, elf_bytes *bytes)
{
    if (!is_within_file(file, offset, size))
        return ELF_TRUNCATED_CONTENTS;
    *bytes = (elf_bytes){file->bytes.data + offset, (size_t)size};
    return ELF_OK;
}

elf_status elf_section_contents(const elf_file *file, const elf_section *section, elf_bytes *bytes)
{
    if (section->type == SECTION_TYPE_NOBITS)
        return elf_range(file, 0, 0, bytes);
    return elf_range(file, section->offset, section->size, bytes);
}

elf_status elf_open_strings(const elf_file *file, uint32_t section_index, elf_bytes *strings)
{
    if (section_index >= file->section_count)
        return ELF_NO_SUCH_SECTION;
    elf_section section = elf_section_at(file, section_index);
    elf_status status = elf_section_contents(file, &section, strings);
    if (status == ELF_OK && strings->size > 0 && strings->data[strings->size - 1] != 0)
        return ELF_UNTERMINATED_STRINGS;
    return status;
}

static elf_status open_records(const elf_file *file, const elf_section *section, size_t record_size,
                               elf_bytes *records)
{
    if (section->size > 0 && section->entry_size != record_size)
        return ELF_WRONG_RECORD_SIZE;
    return elf_section_contents(file, section, records);
}

static elf_status open_wide_indexes(const elf_file *file, uint32_t symbols_index, elf_bytes *bytes)
{
    if (file->section_count < FIRST_RESERVED_INDEX)
        return ELF_OK;
    for (uint32_t index = 0; index < file->section_count; index++) {
        elf_section section = elf_section_at(file, index);
        if (section.type == SECTION_TYPE_WIDE_INDEXES && section.link == symbols_index)
            return elf_section_contents(file, &section, bytes);
    }
    return ELF_OK;
}

elf_status elf_open_symbols(const elf_file *file, uint32_t section_index, elf_symbols *symbols)
{
    *symbols = (elf_symbols){.format = file->header.format};
    if (section_index >= file->section_count)
        return ELF_NO_SUCH_SECTION;
    elf_section section = elf_section_at(file, section_index);
    size_t record_size = elf_symbol_size(symbols->format);
    elf_bytes records;
    elf_status status = open_records(file, &section, record_size, &records);
    if (status == ELF_OK)
        status = elf_open_strings(file, section.link, &symbols->names);
    if (status == ELF_OK)
        status = open_wide_indexes(file, section_index, &symbols->wide_indexes);
    if (status != ELF_OK)
        return status;

    symbols->records = records.data;
    symbols->count = (uint32_t)(records.size / record_size);
    symbols->first_global = section.info < symbols->count ? section.info : symbols->count;
    return ELF_OK;
}

uint32_t elf_symbol_section(const elf_symbols *symbols, uint32_t index, const elf_symbol *symbol)
{
    if (symbol->section < FIRST_RESERVED_INDEX)
        return symbol->section;
    if (symbol->section != STORED_ELSEWHERE || index >= symbols->wide_indexes.size / 4)
        return 0;
    elf_cursor cursor = {symbols->wide_indexes.data + (size_t)index * 4, symbols->format};
    return elf_read32(&cursor);
}

elf_status elf_open_relocations(const elf_file *file, const elf_section *section,
                                elf_relocations *relocations)
{
    elf_format format = file->header.format;
    bool has_addends = section->type == SECTION_TYPE_RELA;
    size_t record_size = elf_relocation_size(format, has_addends);
    elf_bytes records = {0};
    elf_status status = open_records(file, section, record_size, &records);
    *relocations = (elf_relocations){format, has_addends, records.data, records.size / record_size};
    return status;
}
