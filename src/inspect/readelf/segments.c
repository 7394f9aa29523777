/* -l: the program headers, and the sections in each. */
#include "inspect/names/elf_names.h"
#include "inspect/readelf/internal.h"

#include <limits.h>

enum {
    SEGMENT_SFRAME = 0x6474e554
};

static bool can_type_contain(uint32_t type, const elf_section *section)
{
    /* .tbss takes no space in any but the TLS segment. */
    bool may_contain_tls = type == PT_TLS || (section->type != SHT_NOBITS &&
                                              (type == PT_LOAD || type == PT_GNU_RELRO));
    if (section->flags & SHF_TLS ? !may_contain_tls : type == PT_TLS || type == PT_PHDR)
        return false;
    bool is_in_memory = type == PT_LOAD || type == PT_DYNAMIC || type == PT_GNU_EH_FRAME ||
                        type == PT_GNU_STACK || type == PT_GNU_RELRO || type == SEGMENT_SFRAME;
    return section->flags & SHF_ALLOC || !is_in_memory;
}

/* An empty section belongs to the segment that it starts, not to the one that it ends. */
static bool range_contains(uint64_t start, uint64_t size, uint64_t place, uint64_t section_size,
                           bool excludes_start)
{
    uint64_t distance = place - start;
    return place >= start && distance <= size - 1 && distance + section_size <= size &&
           !(excludes_start && distance == 0);
}

static bool segment_contains(const elf_segment *segment, const elf_section *section)
{
    bool excludes_start = (segment->type == PT_DYNAMIC || segment->type == PT_NOTE) &&
                          !section->size && segment->memory_size;
    return can_type_contain(segment->type, section) &&
           (section->type == SHT_NOBITS ||
            range_contains(segment->offset, segment->file_size, section->offset, section->size,
                           excludes_start)) &&
           (!(section->flags & SHF_ALLOC) ||
            range_contains(segment->virtual_address, segment->memory_size, section->address,
                           section->size, excludes_start));
}

static void print_contained_sections(const readelf_file *file, const elf_segment *segment)
{
    stream_open_list(file->out, "sections");
    for (uint32_t index = 1; index < file->view.elf.section_count; index++) {
        elf_section section = view_get_section(&file->view, index);
        if (segment_contains(segment, &section))
            stream_print(file->out, "{}%.*s ", file->max_title_length,
                         view_get_section_name(&file->view, &section));
    }
    stream_close_list(file->out);
}

static void print_mapping(const readelf_file *file)
{
    stream_text(file->out, "\n Section to Segment mapping:\n  Segment Sections...\n");
    for (uint32_t index = 0; index < file->view.elf.segment_count; index++) {
        elf_segment segment = elf_segment_at(&file->view.elf, index);
        stream_print(file->out, "   %02u     ", index);
        print_contained_sections(file, &segment);
        stream_char(file->out, '\n');
    }
}

static void print_segment(const readelf_file *file, const elf_segment *segment)
{
    record_stream *out = file->out;
    const char flags[] = {segment->flags & PF_R ? 'R' : ' ', segment->flags & PF_W ? 'W' : ' ',
                          segment->flags & PF_X ? 'E' : ' ', '\0'};
    short_name type = get_segment_type_name(file->header->machine, segment->type);
    stream_print(out, "  %-14.14s ", type.text);
    stream_json_text(out, "type", type.text);
    stream_json_number(out, "type_number", segment->type);
    stream_json_number(out, "flags", segment->flags);
    if (file->view.format.is_64 && !file->options->is_wide) {
        stream_print(out, "0x%016lx 0x%016lx 0x%016lx\n%17s0x%016lx 0x%016lx  %s    0x%lx\n",
                     segment->offset, segment->virtual_address, segment->physical_address, "",
                     segment->file_size, segment->memory_size, flags, segment->alignment);
        return;
    }
    int digits = (int)file->digits;
    int size_digits = file->view.format.is_64 ? 6 : 5;
    stream_print(out,
                 "0x{offset}%06lx 0x{address}%.*lx 0x{physical_address}%.*lx 0x{file_size}%.*lx "
                 "0x{memory_size}%.*lx %s {alignment}%#lx\n",
                 segment->offset, digits, segment->virtual_address, digits,
                 segment->physical_address, size_digits, segment->file_size, size_digits,
                 segment->memory_size, flags, segment->alignment);
}

static void print_contents(const readelf_file *file, uint32_t index, const elf_segment *segment)
{
    elf_bytes bytes;
    if (!segment->file_size || segment->type == PT_NULL)
        return;
    if (elf_range(&file->view.elf, segment->offset, segment->file_size, &bytes) != ELF_OK) {
        /* Separate debug information may keep the segments of the file that it came from. */
        if (!file->view.elf.section_count)
            VIEW_ERROR(&file->view, "truncated: segment %u reaches past the end of the file",
                       index);
    } else if (segment->type == PT_INTERP) {
        stream_print(file->out, "      [Requesting program interpreter: {interpreter}%.*s]\n",
                     (int)(bytes.size < PATH_MAX ? bytes.size : PATH_MAX),
                     (const char *)bytes.data);
    }
}

static void print_heading(const readelf_file *file)
{
    record_stream *out = file->out;
    uint32_t count = file->view.elf.segment_count;
    if (!(file->options->parts & SHOW_HEADER))
        stream_print(out,
                     "\nElf file type is %s\nEntry point 0x%lx\n"
                     "There %s %u program %s, starting at offset %lu\n",
                     get_file_type_name(file->header, &file->dynamic).text, file->header->entry,
                     plural(count, "is", "are"), count, plural(count, "header", "headers"),
                     file->header->segments_offset);
    stream_text(out, "\nProgram Headers:\n  Type           Offset   ");
    if (!file->view.format.is_64)
        stream_text(out, "VirtAddr   PhysAddr   FileSiz MemSiz  Flg Align\n");
    else if (file->options->is_wide)
        stream_text(out, "VirtAddr           PhysAddr           FileSiz  MemSiz   Flg Align\n");
    else
        stream_text(out, "          VirtAddr           PhysAddr\n"
                         "                 FileSiz            MemSiz              Flags  Align\n");
}

void readelf_print_segments(readelf_file *file)
{
    record_stream *out = file->out;
    uint32_t count = file->view.elf.segment_count;
    if (count)
        print_heading(file);
    else if (!file->header->segment_count)
        stream_text(out, "\nThere are no program headers in this file.\n");
    stream_open_list(out, "segments");
    for (uint32_t index = 0; index < count; index++) {
        elf_segment segment = elf_segment_at(&file->view.elf, index);
        stream_open_record(out, NULL);
        print_segment(file, &segment);
        print_contents(file, index, &segment);
        if (out->is_json) /* the text has a table of its own for these */
            print_contained_sections(file, &segment);
        stream_close_record(out);
    }
    stream_close_list(out);
    if (count && file->view.section_names.size && !out->is_json)
        print_mapping(file);
}
