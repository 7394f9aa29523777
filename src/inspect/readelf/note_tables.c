/* -n: notes. */
#include "inspect/elf/debug_sections.h"
#include "inspect/readelf/build_notes.h"

enum {
    OWNER_WIDTH = 20,
};

constexpr uint32_t NOTE_PACKAGE = 0xcafe1a7e;

static const char gnu_types[] =
    "1=NT_GNU_ABI_TAG (ABI version tag)|NT_GNU_HWCAP (DSO-supplied software HWCAP info)|"
    "NT_GNU_BUILD_ID (unique build ID bitstring)|NT_GNU_GOLD_VERSION (gold version)|"
    "NT_GNU_PROPERTY_TYPE_0|0x100=NT_GNU_BUILD_ATTRIBUTE_OPEN|NT_GNU_BUILD_ATTRIBUTE_FUNC";

static const char other_types[] = "1=NT_VERSION (version)|NT_ARCH (architecture)|4=GO BUILDID|"
                                  "0x100=OPEN|func|0xcafe1a7e=FDO_PACKAGING_METADATA";

static const char core_types[] =
    "1=NT_PRSTATUS (prstatus structure)|NT_FPREGSET (floating point registers)|"
    "NT_PRPSINFO (prpsinfo structure)|NT_TASKSTRUCT (task structure)|6=NT_AUXV (auxiliary vector)|"
    "0x100=NT_PPC_VMX (ppc Altivec registers)|0x102=NT_PPC_VSX (ppc VSX registers)|"
    "NT_PPC_TAR (ppc TAR register)|NT_PPC_PPR (ppc PPR register)|NT_PPC_DSCR (ppc DSCR register)|"
    "NT_PPC_EBB (ppc EBB registers)|NT_PPC_PMU (ppc PMU registers)|"
    "0x200=NT_386_TLS (x86 TLS information)|NT_386_IOPERM (x86 I/O permissions)|"
    "NT_X86_XSTATE (x86 XSAVE extended state)|NT_X86_CET (x86 CET state)|"
    "0x300=NT_S390_HIGH_GPRS (s390 upper register halves)|"
    "0x306=NT_S390_LAST_BREAK (s390 last breaking event address)|"
    "NT_S390_SYSTEM_CALL (s390 system call restart data)|"
    "NT_S390_TDB (s390 transaction diagnostic block)|"
    "NT_S390_VXRS_LOW (s390 vector registers 0-15 upper half)|"
    "NT_S390_VXRS_HIGH (s390 vector registers 16-31)|0x400=NT_ARM_VFP (arm VFP registers)|"
    "NT_ARM_TLS (AArch TLS registers)|NT_ARM_HW_BREAK (AArch hardware breakpoint registers)|"
    "NT_ARM_HW_WATCH (AArch hardware watchpoint registers)|"
    "NT_ARM_SYSTEM_CALL (AArch system call number)|NT_ARM_SVE (AArch SVE registers)|"
    "NT_ARM_PAC_MASK (AArch pointer authentication code masks)|"
    "0x409=NT_ARM_TAGGED_ADDR_CTRL (AArch tagged address control)|"
    "NT_ARM_PAC_ENABLED_KEYS (AArch64 pointer authentication enabled keys)|"
    "0x4643=NT_RISCV_CSR (RISC-V control and status registers)|0x46494c45=NT_FILE (mapped files)|"
    "0x46e62b7f=NT_PRXFPREG (user_xfpregs structure)|0x53494749=NT_SIGINFO (siginfo_t data)|"
    "0xff000000=NT_GDB_TDESC (GDB XML target description)";

static short_name get_type_name(const readelf_file *file, const elf_note *note)
{
    const char *list = file->header->type == ET_CORE ? core_types : other_types;
    if (note_is_from(note, "GNU"))
        list = gnu_types;
    else if (note_is_from(note, "stapsdt"))
        list = "3=NT_STAPSDT (SystemTap probe descriptors)";
    else if (note_is_from(note, "AMDGPU"))
        list = "32=NT_AMDGPU_METADATA (code object metadata)";
    lode_string name = name_list_find(list, note->type);
    return short_name_or(name, "Unknown note type: (0x%08x)", note->type);
}

/* Up to the next zero byte, and past it. */
static lode_string cut_string(elf_bytes *bytes)
{
    lode_string text = {(const char *)bytes->data, strnlen((const char *)bytes->data, bytes->size)};
    size_t size = text.size + (text.size < bytes->size);
    *bytes = (elf_bytes){bytes->data + size, bytes->size - size};
    return text;
}

/* These return false if the description is too short for its type. */

static bool print_abi_tag(const readelf_file *file, elf_bytes bytes)
{
    if (bytes.size < 16)
        return false;
    elf_cursor cursor = {bytes.data, file->view.format};
    lode_string system =
        name_list_find("Linux|Hurd|Solaris|FreeBSD|NetBSD|Syllable|NaCl", elf_read32(&cursor));
    uint32_t major = elf_read32(&cursor);
    uint32_t minor = elf_read32(&cursor);
    stream_print(file->out, "    OS: {os}%.*s, ABI: {abi}%s\n",
                 STRING_ARGS(system.size ? system : STRING("Unknown")),
                 short_name_format("%u.%u.%u", major, minor, elf_read32(&cursor)).text);
    return true;
}

static bool print_capabilities(const readelf_file *file, elf_bytes bytes)
{
    if (bytes.size < 8)
        return false;
    elf_cursor cursor = {bytes.data, file->view.format};
    uint32_t count = elf_read32(&cursor);
    stream_print(file->out,
                 "      Hardware Capabilities: num entries: {count}%u, enabled mask: {mask}%x\n",
                 count, elf_read32(&cursor));
    return true;
}

static bool print_gnu(const readelf_file *file, const elf_note *note)
{
    record_stream *out = file->out;
    elf_bytes bytes = note->description;
    switch (note->type) {
    case NT_GNU_ABI_TAG:
        return print_abi_tag(file, bytes);
    case NT_GNU_HWCAP:
        return print_capabilities(file, bytes);
    case NT_GNU_BUILD_ID:
        stream_text(out, "    Build ID: ");
        stream_bytes(out, "build_id", bytes.data, bytes.size, "");
        break;
    case NT_GNU_GOLD_VERSION:
        stream_text(out, "    Version: ");
        stream_string(out, "version", cut_string(&bytes));
        break;
    case NT_GNU_PROPERTY_TYPE_0:
        readelf_print_properties(file, bytes);
        break;
    default:
        stream_text(out, "    Description data: ");
        stream_bytes(out, "bytes", bytes.data, bytes.size, " ");
    }
    stream_char(out, '\n');
    return true;
}

/* SystemTap's: three addresses and three strings. */
static bool print_probe(const readelf_file *file, elf_bytes bytes)
{
    size_t addresses_size = 3 * elf_word_size(file->view.format);
    if (bytes.size < addresses_size)
        return false;
    elf_cursor cursor = {bytes.data, file->view.format};
    uint64_t location = elf_read_word(&cursor);
    uint64_t base = elf_read_word(&cursor);
    uint64_t semaphore = elf_read_word(&cursor);
    bytes = (elf_bytes){cursor.next, bytes.size - addresses_size};
    lode_string provider = cut_string(&bytes);
    lode_string name = cut_string(&bytes);
    lode_string arguments = cut_string(&bytes);
    int digits = (int)file->digits;
    stream_print(file->out,
                 "    Provider: {provider}%.*s\n    Name: {name}%.*s\n"
                 "    Location: 0x{location}%.*lx, Base: 0x{base}%.*lx, "
                 "Semaphore: 0x{semaphore}%.*lx\n    Arguments: {arguments}%.*s\n",
                 STRING_ARGS(provider), STRING_ARGS(name), digits, location, digits, base, digits,
                 semaphore, STRING_ARGS(arguments));
    return true;
}

/* A core file's: a count, the page size, three words for each mapping, and then their paths. */
static bool print_mapped_files(const readelf_file *file, elf_bytes bytes)
{
    record_stream *out = file->out;
    size_t word_size = elf_word_size(file->view.format);
    if (bytes.size < 2 * word_size)
        return false;
    elf_cursor cursor = {bytes.data, file->view.format};
    uint64_t count = elf_read_word(&cursor);
    if (count > (bytes.size / word_size - 2) / 3)
        return false;
    size_t table_size = (2 + 3 * count) * word_size;
    elf_bytes paths = {bytes.data + table_size, bytes.size - table_size};
    int digits = (int)file->digits;
    stream_print(out, "    Page size: {page_size}%lu\n    %*s%*s%*s\n", elf_read_word(&cursor),
                 2 + digits, "Start", 4 + digits, "End", 4 + digits, "Page Offset");
    stream_open_list(out, "mappings");
    for (; count > 0; count--) {
        uint64_t start = elf_read_word(&cursor);
        uint64_t end = elf_read_word(&cursor);
        lode_string path = cut_string(&paths);
        stream_open_record(out, NULL);
        stream_print(out, "    0x{start}%.*lx  0x{end}%.*lx  0x{page}%.*lx\n        {path}%.*s\n",
                     digits, start, digits, end, digits, elf_read_word(&cursor), STRING_ARGS(path));
        stream_close_record(out);
    }
    stream_close_list(out);
    return true;
}

static bool print_description(const readelf_file *file, const elf_note *note)
{
    record_stream *out = file->out;
    elf_bytes bytes = note->description;
    if (note_is_from(note, "GNU"))
        return print_gnu(file, note);
    if (note_is_from(note, "stapsdt"))
        return print_probe(file, bytes);
    if (note_is_from(note, "CORE") && note->type == NT_FILE)
        return print_mapped_files(file, bytes);
    if (note_is_from(note, "FDO") && note->type == NOTE_PACKAGE) {
        lode_string text = cut_string(&bytes);
        stream_print(out, "    Packaging Metadata: {package}%.*s\n", STRING_ARGS(text));
        return true;
    }
    bool is_shown = bytes.size && (!note_is_from(note, "CORE") || out->is_json);
    if (is_shown) {
        stream_text(out, "   description data: ");
        stream_bytes(out, "bytes", bytes.data, bytes.size, " ");
    }
    if (is_shown || file->options->is_wide)
        stream_char(out, '\n');
    return true;
}

static void print_note(readelf_file *file, build_note_reader *builds, const elf_note *note)
{
    record_stream *out = file->out;
    lode_string owner = note_get_owner(note);
    owner.size = strnlen(owner.data, owner.size);
    stream_open_record(out, NULL);
    stream_text(out, "  ");
    if (is_build_note(note))
        build_note_print_attribute(file, note);
    else
        readelf_print_name(out, file->options, &file->scratch, "owner",
                           note->owner.size || out->is_json ? owner : STRING("(NONE)"),
                           -OWNER_WIDTH);
    stream_print(out, " 0x{size}%08zx\t{type}%s", note->description.size,
                 get_type_name(file, note).text);
    stream_char(out, file->options->is_wide ? '\t' : '\n');
    stream_json_number(out, "type_number", note->type);
    if (!(is_build_note(note) ? build_note_print_range(builds, note)
                              : print_description(file, note))) {
        stream_text(out, "    <corrupt>\n");
        VIEW_ERROR(&file->view, "a note of type %s is too short", get_type_name(file, note).text);
    }
    stream_close_record(out);
}

/* Probes and annobin's ranges have addresses, which an object relocates. GNU's notes have none. */
static bool may_have_addresses(note_reader reader)
{
    elf_note first;
    return notes_next(&reader, &first) && !note_is_from(&first, "GNU");
}

/* The section's index is 0 for a segment. */
static void print_notes(readelf_file *file, build_note_reader *builds, uint32_t section,
                        uint64_t offset, uint64_t size, uint64_t alignment)
{
    record_stream *out = file->out;
    note_reader reader = {.format = file->view.format, .alignment = alignment};
    if (!size)
        return;
    if (elf_range(&file->view.elf, offset, size, &reader.rest) != ELF_OK) {
        VIEW_ERROR(&file->view,
                   "truncated: the notes at offset %#lx reach past the end of the file", offset);
        return;
    }
    lode_arena arena = {0};
    if (section && may_have_addresses(reader))
        reader.rest = debug_relocate(&file->view, section, reader.rest, NULL, &arena);
    stream_open_record(out, NULL);
    if (section)
        stream_print(out, "\nDisplaying notes found in: {section}%s\n",
                     readelf_get_section_name(file, section));
    else
        stream_print(out, "\nDisplaying notes found at file offset 0x%08lx with length 0x%08lx:\n",
                     offset, size);
    stream_json_number(out, "offset", offset);
    stream_text(out, "  Owner                Data size \tDescription\n");
    stream_open_list(out, "entries");
    for (elf_note note; notes_next(&reader, &note);)
        print_note(file, builds, &note);
    stream_close_list(out);
    stream_close_record(out);
    arena_free(&arena);
    if (reader.rest.size)
        VIEW_ERROR(&file->view, "the note at offset %#lx is corrupt",
                   offset + size - reader.rest.size);
}

void readelf_print_notes(readelf_file *file)
{
    const elf_file *elf = &file->view.elf;
    bool uses_sections = file->header->type != ET_CORE && view_find_type(&file->view, SHT_NOTE);
    build_note_reader builds = {.file = file};
    stream_open_list(file->out, "notes");
    for (uint32_t index = 1; uses_sections && index < elf->section_count; index++) {
        elf_section section = elf_section_at(elf, index);
        if (section.type == SHT_NOTE)
            print_notes(file, &builds, index, section.offset, section.size, section.alignment);
    }
    for (uint32_t index = 0; !uses_sections && index < elf->segment_count; index++) {
        elf_segment segment = elf_segment_at(elf, index);
        if (segment.type == PT_NOTE)
            print_notes(file, &builds, 0, segment.offset, segment.file_size, segment.alignment);
    }
    stream_close_list(file->out);
    VECTOR_FREE(&builds.symbols);
}
