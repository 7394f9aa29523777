/* -g: section groups. Each is a word of flags, and the indexes of its sections. */
#include "inspect/readelf/internal.h"

static void print_flags(record_stream *out, uint32_t flags)
{
    const uint32_t os_mask = 0x0ff00000;
    const uint32_t processor_mask = 0xf0000000;
    stream_json_number(out, "flags", flags);
    if (flags == GRP_COMDAT)
        stream_text(out, "COMDAT ");
    else if (flags)
        stream_print(out, "[0x%x: %s%s%s]", flags, flags & os_mask ? "<OS specific>" : "",
                     flags & processor_mask ? "<PROC specific>" : "",
                     flags & ~(GRP_COMDAT | os_mask | processor_mask) ? "<unknown>" : "");
}

static void print_group(readelf_file *file, uint32_t index, const elf_section *section)
{
    record_stream *out = file->out;
    const symbol_table *symbols = readelf_get_symbols(file, section->link);
    elf_bytes words = view_get_contents(&file->view, section);
    if (section->info >= symbols->symbols.count || words.size < 4) {
        VIEW_ERROR(&file->view, "the group in section %u is corrupt", index);
        return;
    }
    elf_symbol signature = symbols_get(symbols, section->info);
    elf_cursor cursor = {words.data, file->view.format};
    size_t count = words.size / 4 - 1;
    stream_open_record(out, NULL);
    stream_char(out, '\n');
    print_flags(out, elf_read32(&cursor));
    stream_print(out,
                 "group section [{index}%5u] `{name}%s' [{signature}%s] contains %zu sections:\n"
                 "   [Index]    Name\n",
                 index, view_get_section_name(&file->view, section),
                 symbols_get_name(symbols, section->info, &signature).data, count);
    stream_open_list(out, "sections");
    for (; count > 0; count--) {
        uint32_t member = elf_read32(&cursor);
        if (member >= file->view.elf.section_count) {
            VIEW_ERROR(&file->view, "the group in section %u has section %u, which does not exist",
                       index, member);
            break;
        }
        stream_open_record(out, NULL);
        stream_print(out, "   [{index}%5u]   {name}%.*s\n", member, file->max_title_length,
                     readelf_get_section_name(file, member));
        stream_close_record(out);
    }
    stream_close_list(out);
    stream_close_record(out);
}

void readelf_print_groups(readelf_file *file)
{
    if (!view_find_type(&file->view, SHT_GROUP))
        stream_text(file->out, "\nThere are no section groups in this file.\n");
    stream_open_list(file->out, "groups");
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (section.type == SHT_GROUP)
            print_group(file, index, &section);
    }
    stream_close_list(file->out);
}
