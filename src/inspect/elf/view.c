#include "inspect/elf/view.h"

elf_bytes view_get_available_bytes(const elf_view *view, const elf_section *section)
{
    elf_bytes file = view->elf.bytes;
    if (section->type == SHT_NOBITS || section->offset > file.size)
        return (elf_bytes){file.data, 0};
    return (elf_bytes){file.data + section->offset,
                       min_u64(section->size, file.size - section->offset)};
}

static elf_bytes trim_to_last_string(elf_bytes strings)
{
    while (strings.size > 0 && strings.data[strings.size - 1])
        strings.size--;
    return strings;
}

elf_bytes view_get_available_strings(const elf_view *view, uint32_t index)
{
    if (index >= view->elf.section_count)
        return (elf_bytes){0};
    elf_section section = view_get_section(view, index);
    return trim_to_last_string(view_get_available_bytes(view, &section));
}

bool view_open(elf_view *view, record_stream *out, const inspect_input *input)
{
    *view = (elf_view){.out = out, .input = input};
    elf_status status = elf_open(&view->elf, input->contents.data, input->contents.size);
    if (status != ELF_OK)
        VIEW_ERROR(view, "%s", elf_status_text(status));
    if (status == ELF_NOT_ELF || status == ELF_UNKNOWN_FORMAT || status == ELF_TRUNCATED_HEADER)
        return false;
    view->format = view->elf.header.format;

    if (view->elf.section_count && view->elf.section_names_index) {
        status = elf_open_strings(&view->elf, view->elf.section_names_index, &view->section_names);
        if (status != ELF_OK) {
            view->section_names = view_get_available_strings(view, view->elf.section_names_index);
            VIEW_ERROR(view, "cannot read the sections' names: %s", elf_status_text(status));
        }
    }
    return true;
}

const char *view_get_section_name(const elf_view *view, const elf_section *section)
{
    const char *name = elf_string_at(view->section_names, section->name);
    return name ? name : view->section_names.size ? "<corrupt>" : "<no-strings>";
}

uint32_t view_find_type(const elf_view *view, uint32_t type)
{
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        if (view_get_section(view, index).type == type)
            return index;
    }
    return 0;
}

uint32_t view_find_name(const elf_view *view, const char *name)
{
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (strcmp(view_get_section_name(view, &section), name) == 0)
            return index;
    }
    return 0;
}

bool view_check(const elf_view *view, const elf_section *section, elf_status status)
{
    if (status != ELF_OK)
        VIEW_ERROR(view, "cannot read section '%s': %s", view_get_section_name(view, section),
                   elf_status_text(status));
    return status == ELF_OK;
}

elf_bytes view_get_contents(const elf_view *view, const elf_section *section)
{
    elf_bytes bytes = view_get_available_bytes(view, section);
    if (section->type != SHT_NOBITS && bytes.size < section->size)
        view_check(view, section, ELF_TRUNCATED_CONTENTS);
    return bytes;
}

void view_check_sections(const elf_view *view)
{
    elf_bytes bytes;
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section section = view_get_section(view, index);
        if (section.size && section.type != SHT_NULL &&
            !view_check(view, &section, elf_section_contents(&view->elf, &section, &bytes)))
            return;
        if (view->section_names.size && section.name >= view->section_names.size) {
            VIEW_ERROR(view, "section %u is corrupt: its name lies outside the string table",
                       index);
            return;
        }
    }
}

elf_bytes view_get_bytes_at(const elf_view *view, uint64_t address)
{
    elf_bytes file = view->elf.bytes;
    for (uint32_t index = 0; index < view->elf.segment_count; index++) {
        elf_segment segment = elf_segment_at(&view->elf, index);
        uint64_t distance = address - segment.virtual_address;
        if (segment.type != PT_LOAD || segment.offset > file.size)
            continue;
        uint64_t size = min_u64(segment.file_size, file.size - segment.offset);
        if (distance < size)
            return (elf_bytes){file.data + segment.offset + distance, size - distance};
    }
    return (elf_bytes){file.data, 0};
}

/* A file of separate debug information keeps the segment, but its section is empty. */
static elf_bytes find_dynamic_records(const elf_view *view)
{
    elf_bytes records = {0};
    for (uint32_t index = 0; index < view->elf.segment_count; index++) {
        elf_segment segment = elf_segment_at(&view->elf, index);
        if (segment.type != PT_DYNAMIC)
            continue;
        uint32_t section_index = view_find_name(view, ".dynamic");
        if (section_index) {
            elf_section section = view_get_section(view, section_index);
            return view_get_contents(view, &section);
        }
        if (elf_range(&view->elf, segment.offset, segment.file_size, &records) != ELF_OK)
            VIEW_ERROR(view, "truncated: the dynamic segment reaches past the end of the file");
    }
    return records;
}

static elf_bytes find_dynamic_strings(const elf_view *view, const dynamic_table *table)
{
    uint64_t address = dynamic_get_value(table, DT_STRTAB);
    uint64_t size = dynamic_get_value(table, DT_STRSZ);
    elf_bytes strings = address ? view_get_bytes_at(view, address) : (elf_bytes){0};
    if (strings.size > size)
        strings.size = size;
    return trim_to_last_string(strings);
}

dynamic_table dynamic_table_from_bytes(elf_format format, elf_bytes records)
{
    dynamic_table table = {.format = format, .records = records.data};
    size_t capacity = records.size / (2 * elf_word_size(format));
    while (table.count < capacity) {
        if (dynamic_get_entry(&table, table.count++).tag == DT_NULL)
            break;
    }
    return table;
}

dynamic_table view_read_dynamic(const elf_view *view)
{
    dynamic_table table = dynamic_table_from_bytes(view->format, find_dynamic_records(view));
    table.strings = find_dynamic_strings(view, &table);
    return table;
}

dynamic_entry dynamic_get_entry(const dynamic_table *table, size_t index)
{
    elf_cursor cursor = {table->records + index * 2 * elf_word_size(table->format), table->format};
    uint64_t tag = elf_read_word(&cursor);
    return (dynamic_entry){tag, elf_read_word(&cursor)};
}

uint64_t dynamic_get_value(const dynamic_table *table, uint64_t tag)
{
    for (size_t index = table->count; index-- > 0;) {
        dynamic_entry entry = dynamic_get_entry(table, index);
        if (entry.tag == tag)
            return entry.value;
    }
    return 0;
}

const char *dynamic_get_string(const dynamic_table *table, uint64_t value)
{
    return value <= UINT32_MAX ? elf_string_at(table->strings, (uint32_t)value) : NULL;
}
