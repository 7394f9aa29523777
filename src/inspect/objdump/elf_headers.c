/* -p for ELF: the segments, the dynamic section and the versions. */
#include "inspect/names/elf_names.h"
#include "inspect/objdump/internal.h"

static short_name get_segment_name(uint32_t type)
{
    lode_string name = name_list_find("NULL|LOAD|DYNAMIC|INTERP|NOTE|SHLIB|PHDR|TLS|"
                                      "0x6474e550=EH_FRAME|STACK|RELRO|0x6474e554=SFRAME",
                                      type);
    return short_name_or(name, "%#x", type);
}

static void print_segment(const dump_object *object, const elf_segment *segment)
{
    record_stream *out = object->out;
    int digits = (int)object->address_digits;
    int power = segment->alignment > 1 ? 64 - __builtin_clzll(segment->alignment - 1) : 0;
    const char flags[] = {segment->flags & PF_R ? 'r' : '-', segment->flags & PF_W ? 'w' : '-',
                          segment->flags & PF_X ? 'x' : '-', '\0'};
    uint32_t other_flags = segment->flags & ~(uint32_t)(PF_R | PF_W | PF_X);
    stream_open_record(out, NULL);
    stream_print(out,
                 "{type}%8s off    0x{offset}%0*lx vaddr 0x{address}%0*lx paddr "
                 "0x{load_address}%0*lx align 2**{alignment_power}%d\n",
                 get_segment_name(segment->type).text, digits, segment->offset, digits,
                 segment->virtual_address, digits, segment->physical_address, power);
    stream_print(out,
                 "         filesz 0x{file_size}%0*lx memsz 0x{memory_size}%0*lx flags {flags}%s",
                 digits, segment->file_size, digits, segment->memory_size, flags);
    if (other_flags)
        stream_print(out, " %x", other_flags);
    stream_char(out, '\n');
    stream_close_record(out);
}

static bool names_a_string(uint64_t tag)
{
    return name_list_find("1=NEEDED|14=SONAME|RPATH|29=RUNPATH|0x6ffffefa=CONFIG|DEPAUDIT|AUDIT|"
                          "0x7ffffffd=AUXILIARY|0x7fffffff=FILTER",
                          tag)
        .size;
}

static void print_dynamic_entry(const dump_object *object, const dynamic_table *table,
                                dynamic_entry entry)
{
    record_stream *out = object->out;
    short_name name = get_dynamic_tag_name(EM_NONE, entry.tag);
    if (strchr(name.text, ' '))
        name = short_name_format("%#lx", entry.tag);
    stream_open_record(out, NULL);
    stream_print(out, "  {tag}%-20s ", name.text);
    if (names_a_string(entry.tag)) {
        const char *text = dynamic_get_string(table, entry.value);
        if (!text)
            OBJECT_ERROR(object, "the name in the dynamic entry %s lies outside the string table",
                         name.text);
        stream_print(out, "{name}%s\n", text ? text : "<corrupt>");
    } else {
        stream_print(out, "0x{value}%0*lx\n", (int)object->address_digits, entry.value);
    }
    stream_close_record(out);
}

/* Binutils goes by the section's name, and never by the program headers. */
static void print_dynamic_section(const dump_object *object)
{
    uint32_t section_index = view_find_name(&object->elf.view, ".dynamic");
    if (!section_index || view_get_section(&object->elf.view, section_index).type == SHT_NOBITS)
        return;
    dynamic_table table = view_read_dynamic(&object->elf.view);
    stream_text(object->out, "\nDynamic Section:\n");
    stream_open_list(object->out, "dynamic");
    for (size_t index = 0; index < table.count; index++) {
        dynamic_entry entry = dynamic_get_entry(&table, index);
        if (entry.tag != DT_NULL)
            print_dynamic_entry(object, &table, entry);
    }
    stream_close_list(object->out);
}

/* ---- Versions ---- */

/* Takes a definition's first row, and returns the row after its parents. */
static const elf_version_entry *print_definition(record_stream *out, const elf_version_entry *row,
                                                 const elf_version_entry *end, elf_bytes strings)
{
    stream_print(out, "{index}%u 0x{flags}%02x 0x{hash}%08x {name}%s\n", row->index, row->flags,
                 row->hash, versions_get_string(strings, row->name));
    stream_open_list(out, "parents");
    for (row++; row < end && row->name_index > 0; row++)
        stream_print(out, row->name_index == 1 ? "\t{}%s " : "{}%s ",
                     versions_get_string(strings, row->name));
    stream_close_list(out);
    if (row[-1].name_index > 0)
        stream_char(out, '\n');
    return row;
}

static const elf_version_entry *print_need(record_stream *out, const elf_version_entry *row,
                                           elf_bytes strings)
{
    if (row->name_index == 0 || out->is_json)
        stream_print(out, "  required from {file}%s:\n", versions_get_string(strings, row->file));
    stream_print(out, "    0x{hash}%08x 0x{flags}%02x {index}%02u {name}%s\n", row->hash,
                 row->flags, row->index, versions_get_string(strings, row->name));
    return row + 1;
}

static void print_versions(const dump_object *object, version_kind kind)
{
    bool are_defined = kind == VERSION_DEFINED;
    const elf_view *view = &object->elf.view;
    record_stream *out = object->out;
    uint32_t index = view_find_type(view, are_defined ? SHT_GNU_verdef : SHT_GNU_verneed);
    if (!index)
        return;
    elf_section section = view_get_section(view, index);
    elf_bytes strings = {0};
    version_rows rows = {0};
    if (view_check(view, &section, elf_open_strings(&view->elf, section.link, &strings)) &&
        !versions_read(&rows, kind, view->format, view_get_contents(view, &section), section.info))
        OBJECT_ERROR(object, "the table of %s versions is corrupt",
                     are_defined ? "defined" : "needed");
    stream_text(out, are_defined ? "\nVersion definitions:\n" : "\nVersion References:\n");
    stream_open_list(out, are_defined ? "defined_versions" : "needed_versions");
    for (const elf_version_entry *row = rows.items; row && row < rows.items + rows.count;) {
        stream_open_record(out, NULL);
        row = are_defined ? print_definition(out, row, rows.items + rows.count, strings)
                          : print_need(out, row, strings);
        stream_close_record(out);
    }
    stream_close_list(out);
    VECTOR_FREE(&rows);
}

static void print_private_flags(const dump_object *object)
{
    uint32_t flags = object->elf.view.elf.header.flags;
    uint32_t eabi_version = object->isa == DISASM_ARM ? flags >> 24 : 0;
    if (object->isa != DISASM_ARM && object->isa != DISASM_AARCH64)
        return;
    stream_print(object->out, "private flags = 0x{private_flags}%x:", flags);
    if (eabi_version)
        stream_print(object->out, " [Version%u EABI]", eabi_version);
    if (eabi_version == 5 && flags & EF_ARM_ABI_FLOAT_SOFT)
        stream_text(object->out, " [soft-float ABI]");
    if (eabi_version == 5 && flags & EF_ARM_ABI_FLOAT_HARD)
        stream_text(object->out, " [hard-float ABI]");
    stream_char(object->out, '\n');
}

void print_elf_headers(dump_object *object)
{
    const elf_file *file = &object->elf.view.elf;
    if (file->segment_count)
        stream_text(object->out, "\nProgram Header:\n");
    stream_open_list(object->out, "segments");
    for (uint32_t index = 0; index < file->segment_count; index++) {
        elf_segment segment = elf_segment_at(file, index);
        print_segment(object, &segment);
    }
    stream_close_list(object->out);
    print_dynamic_section(object);
    print_versions(object, VERSION_DEFINED);
    print_versions(object, VERSION_NEEDED);
    print_private_flags(object);
}
