/* -h: the ELF header. */
#include "inspect/names/elf_names.h"
#include "inspect/readelf/internal.h"

static void print_identity(const readelf_file *file)
{
    record_stream *out = file->out;
    const uint8_t *identity = file->view.elf.bytes.data;
    stream_text(out, "ELF Header:\n  Magic:   ");
    stream_bytes(out, "identity", identity, EI_NIDENT, " ");
    stream_print(out,
                 "\n"
                 "  Class:                             ELF{class}%d\n"
                 "  Data:                              2's complement, {byte_order}%s endian\n"
                 "  Version:                           %u%s\n"
                 "  OS/ABI:                            {os_abi}%s\n"
                 "  ABI Version:                       {abi_version}%u\n",
                 file->view.format.is_64 ? 64 : 32,
                 file->view.format.is_big_endian ? "big" : "little", identity[EI_VERSION],
                 identity[EI_VERSION] == EV_CURRENT ? " (current)"
                 : identity[EI_VERSION]             ? " <unknown>"
                                                    : "",
                 get_os_abi_name(file->header).text, identity[EI_ABIVERSION]);
}

/* A number that is too large for the header is in section 0, and follows in brackets. */
static void print_count(record_stream *out, const char *label, const char *key, uint16_t stored,
                        bool is_elsewhere, uint32_t real)
{
    stream_print(out, "\n  %-35s%u", label, stored);
    if (is_elsewhere)
        stream_print(out, " (%u)", real);
    stream_json_number(out, key, is_elsewhere ? real : stored);
}

static void print_counts(const readelf_file *file)
{
    record_stream *out = file->out;
    const elf_header *header = file->header;
    const elf_file *elf = &file->view.elf;
    bool has_sections = elf->section_count > 0;
    stream_print(out,
                 "\n"
                 "  Size of this header:               {header_size}%u (bytes)\n"
                 "  Size of program headers:           {segment_header_size}%u (bytes)",
                 header->header_size, header->segment_size);
    print_count(out, "Number of program headers:", "segment_count", header->segment_count,
                has_sections && header->segment_count == PN_XNUM, elf->segment_count);
    stream_print(out, "\n  Size of section headers:           {section_header_size}%u (bytes)",
                 header->section_size);
    print_count(out, "Number of section headers:", "section_count", header->section_count,
                has_sections && !header->section_count, elf->section_count);
    print_count(out, "Section header string table index:", "section_names_index",
                header->section_names_index,
                has_sections && header->section_names_index == SHN_XINDEX,
                elf->section_names_index);
    uint32_t names = has_sections ? elf->section_names_index : header->section_names_index;
    if (names && names >= (has_sections ? elf->section_count : header->section_count))
        stream_text(out, " <corrupt: out of range>");
    stream_char(out, '\n');
}

void readelf_print_header(readelf_file *file)
{
    record_stream *out = file->out;
    const elf_header *header = file->header;
    stream_open_record(out, "header");
    print_identity(file);
    stream_json_number(out, "type_number", header->type);
    stream_json_number(out, "machine_number", header->machine);
    stream_print(out,
                 "  Type:                              {type}%s\n"
                 "  Machine:                           {machine}%s\n"
                 "  Version:                           0x{version}%x\n"
                 "  Entry point address:               0x{entry}%lx\n"
                 "  Start of program headers:          {segments_offset}%lu (bytes into file)\n"
                 "  Start of section headers:          {sections_offset}%lu (bytes into file)\n"
                 "  Flags:                             0x{flags}%x",
                 get_file_type_name(file->header, &file->dynamic).text,
                 get_machine_name(header->machine).text, header->version, header->entry,
                 header->segments_offset, header->sections_offset, header->flags);
    readelf_print_header_flags(file);
    print_counts(file);
    stream_close_record(out);
}
