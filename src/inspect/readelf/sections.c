/* -S and -t: the section headers. */
#include "format/compressed.h"
#include "inspect/names/elf_names.h"
#include "inspect/readelf/internal.h"

enum {
    NAME_WIDTH = 17,
    SECTIONS_PER_BATCH = 1024,
    FLAG_MBIND = 1 << 24,
    FLAG_LARGE_OR_VLE = 1 << 28, /* on x86-64 and on PowerPC */
    FLAG_ARM_PURE_CODE = 1 << 29,
};

/* ---- Flags ---- */

static bool knows_retain(const elf_header *header)
{
    return header->os_abi == ELFOSABI_GNU || header->os_abi == ELFOSABI_FREEBSD;
}

static bool knows_mbind(const elf_header *header)
{
    return knows_retain(header) || header->os_abi == ELFOSABI_NONE;
}

static char get_flag_letter(const elf_header *header, unsigned position)
{
    static const char shared[] = "WAXxMSILOGTC";
    uint64_t flag = UINT64_C(1) << position;
    if (position < sizeof shared - 1)
        return shared[position];
    if (flag == SHF_EXCLUDE)
        return 'E';
    if (flag == SHF_GNU_RETAIN && knows_retain(header))
        return 'R';
    if (flag == FLAG_MBIND && knows_mbind(header))
        return 'D';
    if (flag == FLAG_LARGE_OR_VLE && (header->machine == EM_X86_64 || header->machine == EM_PPC))
        return header->machine == EM_PPC ? 'v' : 'l';
    if (flag == FLAG_ARM_PURE_CODE && header->machine == EM_ARM)
        return 'y';
    return (char)(flag & SHF_MASKOS ? 'o' : flag & SHF_MASKPROC ? 'p' : 'x');
}

/* One 'o' or 'p' stands for all the higher flags of its range. */
static short_name get_flag_letters(const elf_header *header, uint64_t flags)
{
    short_name letters = {0};
    for (char *next = letters.text; flags; next++) {
        *next = get_flag_letter(header, (unsigned)__builtin_ctzll(flags));
        flags &= flags - 1;
        flags &= ~(uint64_t)(*next == 'o' ? SHF_MASKOS : *next == 'p' ? SHF_MASKPROC : 0);
    }
    return letters;
}

static lode_string get_flag_word(const elf_header *header, unsigned position)
{
    char letter = get_flag_letter(header, position);
    lode_string word = name_list_find(
        "WRITE|ALLOC|EXEC|4=MERGE|STRINGS|INFO LINK|LINK ORDER|OS NONCONF|GROUP|TLS|COMPRESSED|"
        "31=EXCLUDE",
        position);
    if (letter == 'R' || letter == 'D')
        return letter == 'R' ? STRING("GNU_RETAIN") : STRING("GNU_MBIND");
    const char *own = header->machine == EM_ARM   ? "28=ENTRYSECT|ARM_PURECODE"
                      : header->machine == EM_PPC ? "28=VLE"
                      : header->machine == EM_X86_64 || header->machine == EM_386 ? "30=ORDERED"
                                                                                  : "";
    return word.size ? word : name_list_find(own, position);
}

static void print_flag_words(record_stream *out, const readelf_file *file, uint64_t flags)
{
    int digits = (int)file->digits;
    const char *separator = "";
    uint64_t rest = 0;
    stream_print(out, "       [%.*lx]: ", digits, flags);
    for (; flags; flags &= flags - 1) {
        lode_string word = get_flag_word(file->header, (unsigned)__builtin_ctzll(flags));
        if (word.size) {
            stream_print(out, "%s%.*s", separator, STRING_ARGS(word));
            separator = ", ";
        } else {
            rest |= flags & -flags;
        }
    }
    const uint64_t ranges[] = {SHF_MASKOS, SHF_MASKPROC, ~(uint64_t)(SHF_MASKOS | SHF_MASKPROC)};
    for (size_t index = 0; index < COUNT_OF(ranges); index++) {
        if (rest & ranges[index]) {
            stream_print(out, "%s%.*s (%.*lx)", separator,
                         STRING_ARGS(name_list_find("OS|PROC|UNKNOWN", index)), digits,
                         rest & ranges[index]);
            separator = ", ";
        }
    }
    stream_char(out, '\n');
}

static void print_key(const readelf_file *file)
{
    uint16_t machine = file->header->machine;
    stream_text(file->out,
                "Key to Flags:\n"
                "  W (write), A (alloc), X (execute), M (merge), S (strings), I (info),\n"
                "  L (link order), O (extra OS processing required), G (group), T (TLS),\n"
                "  C (compressed), x (unknown), o (OS specific), E (exclude),\n");
    stream_print(file->out, "  %s%s%sp (processor specific)\n",
                 knows_retain(file->header) ? "R (retain), " : "",
                 knows_mbind(file->header) ? "D (mbind), " : "",
                 machine == EM_X86_64 ? "l (large), "
                 : machine == EM_ARM  ? "y (purecode), "
                 : machine == EM_PPC  ? "v (VLE), "
                                      : "");
}

/* ---- Rows ---- */

static bool has_details(const readelf_file *file)
{
    return file->options->parts & SHOW_SECTION_DETAILS;
}

static bool fits_one_line(const readelf_file *file)
{
    return !file->view.format.is_64 || file->options->is_wide;
}

static void print_compression(record_stream *out, const readelf_file *file,
                              const elf_section *section)
{
    elf_bytes bytes;
    compressed_section compressed;
    if (elf_section_contents(&file->view.elf, section, &bytes) != ELF_OK ||
        !compressed_open(&compressed, file->view.format, bytes))
        return;
    lode_string method = name_list_find("1=ZLIB|ZSTD", compressed.method);
    short_name name = short_name_or(method, "[<unknown>: 0x%x]", compressed.method);
    stream_open_record(out, "compression");
    stream_print(out, "       {method}%s, {size}%.*lx, {alignment}%lu\n", name.text,
                 (int)file->digits, compressed.size, compressed.alignment);
    stream_close_record(out);
}

static void print_one_line(record_stream *out, const readelf_file *file, const elf_section *section)
{
    stream_hex(out, "address", section->address, file->digits);
    stream_char(out, ' ');
    stream_hex(out, "offset", section->offset, 6);
    stream_char(out, ' ');
    stream_hex(out, "size", section->size, 6);
    stream_char(out, ' ');
    stream_hex(out, "entry_size", section->entry_size, 2);
    if (has_details(file) && !out->is_json)
        stream_text(out, "  ");
    else
        stream_print(out, " {flag_letters}%3s ",
                     get_flag_letters(file->header, section->flags).text);
    stream_decimal(out, "link", section->link, 2);
    stream_char(out, ' ');
    stream_decimal(out, "info", section->info, 3);
    stream_char(out, ' ');
    stream_decimal(out, "alignment", section->alignment, 2);
    stream_char(out, '\n');
}

static void print_two_lines(record_stream *out, const readelf_file *file,
                            const elf_section *section)
{
    if (has_details(file))
        stream_print(out, " %016lx  %016lx  %u\n       %016lx %016lx  %-16u  %lu\n",
                     section->address, section->offset, section->link, section->size,
                     section->entry_size, section->info, section->alignment);
    else
        stream_print(out, " %016lx  %08lx\n       %016lx  %016lx %3s      %2u   %3u     %lu\n",
                     section->address, section->offset, section->size, section->entry_size,
                     get_flag_letters(file->header, section->flags).text, section->link,
                     section->info, section->alignment);
}

static void print_section(record_stream *out, const readelf_file *file, uint32_t index,
                          lode_buffer *scratch)
{
    elf_section section = view_get_section(&file->view, index);
    const char *name = view_get_section_name(&file->view, &section);
    stream_open_record(out, NULL);
    stream_print(out, "  [{index}%2u] ", index);
    if (has_details(file))
        stream_print(out, "{name}%.*s\n      ", file->max_title_length, name);
    else
        readelf_print_name(out, file->options, scratch, "name", string_from(name), -NAME_WIDTH);
    stream_print(out, file->options->is_wide ? " {type}%-15s " : " %-15.15s ",
                 get_section_type_name(file->header->machine, section.type).text);
    stream_json_number(out, "type_number", section.type);
    stream_json_number(out, "flags", section.flags);
    if (fits_one_line(file))
        print_one_line(out, file, &section);
    else
        print_two_lines(out, file, &section);
    if (has_details(file))
        print_flag_words(out, file, section.flags);
    if (has_details(file) && section.flags & SHF_COMPRESSED)
        print_compression(out, file, &section);
    stream_close_record(out);
}

static void print_sections(record_stream *out, void *context, size_t start, size_t end)
{
    lode_buffer scratch = {0};
    for (size_t index = start; index < end; index++)
        print_section(out, context, (uint32_t)index, &scratch);
    VECTOR_FREE(&scratch);
}

static void print_heading(const readelf_file *file)
{
    record_stream *out = file->out;
    const char *address = file->view.format.is_64 ? "Address" : "Addr";
    stream_print(out, "\nSection %s:\n  [Nr] Name%s",
                 plural(file->view.elf.section_count, "Header", "Headers"),
                 has_details(file) ? "" : "       ");
    stream_text(out, has_details(file) ? "\n       " : "       ");
    if (fits_one_line(file))
        stream_print(out, "Type            %-*s Off    Size   ES %s Lk Inf Al\n", (int)file->digits,
                     address, has_details(file) ? " " : "Flg");
    else if (has_details(file))
        stream_text(out, "Type              Address          Offset            Link\n"
                         "       Size              EntSize          Info              Align\n");
    else
        stream_text(out, "Type             Address           Offset\n"
                         "       Size              EntSize          Flags  Link  Info  Align\n");
    if (has_details(file))
        stream_text(out, "       Flags\n");
}

void readelf_print_sections(readelf_file *file)
{
    record_stream *out = file->out;
    uint32_t count = file->view.elf.section_count;
    stream_open_list(out, "sections");
    if (count) {
        if (!(file->options->parts & SHOW_HEADER))
            stream_print(out, "There %s %u section %s, starting at offset %#lx:\n",
                         plural(count, "is", "are"), count, plural(count, "header", "headers"),
                         file->header->sections_offset);
        print_heading(file);
        stream_parallel(out, count, SECTIONS_PER_BATCH, print_sections, file);
        if (!has_details(file))
            print_key(file);
    } else if (!file->header->sections_offset) {
        stream_text(out, "\nThere are no sections in this file.\n");
    }
    stream_close_list(out);
}
