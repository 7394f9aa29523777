/* The reader, on one small file written in each class and byte order. */
#include "elf/reader.h"

#include "../support/cmocka_all.h"
#include "../support/elf_writer.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    SEGMENTS = 0x40,
    STRINGS = 0x80,
    SYMBOLS = 0x91,
    RELOCATIONS = 0xd3,
    WIDE_INDEXES = 0xf0,
    SECTIONS = 0x101,
    FEW_SECTIONS = 5,
    MANY_SECTIONS = 70000,
    BUFFER_SIZE = 5 << 20,
};

static const char strings[] = "\0name";

/* Returns the size. The tables are at odd offsets, and the section headers come last. */
static size_t write_file(uint8_t *bytes, elf_format format, uint32_t section_count)
{
    bool is_extended = section_count == MANY_SECTIONS;
    elf_writer writer = {bytes, format};
    put_header(&writer, (elf_header){.type = ET_EXEC,
                                     .machine = EM_H8_300,
                                     .entry = 0x282,
                                     .flags = 0x810000,
                                     .segments_offset = SEGMENTS,
                                     .sections_offset = SECTIONS,
                                     .segment_count = is_extended ? PN_XNUM : 1,
                                     .section_count = is_extended ? 0 : FEW_SECTIONS,
                                     .section_names_index = is_extended ? SHN_XINDEX : 1});
    writer.next = bytes + SEGMENTS;
    put_segment(&writer, (elf_segment){PT_LOAD, PF_R | PF_X, 1, 0xfffc20, 0x7f8, 4, 0x18, 2});
    memcpy(bytes + STRINGS, strings, sizeof strings);
    writer.next = bytes + SYMBOLS;
    put_symbol(&writer, (elf_symbol){.section = SHN_ABS});
    put_symbol(&writer, (elf_symbol){0x80001234, 7, 1, is_extended ? SHN_XINDEX : 3, 0x12, 2});
    writer.next = bytes + RELOCATIONS;
    put_relocation(&writer, (elf_relocation){0x10, -4, 1, 9}, true);
    writer.next = bytes + WIDE_INDEXES + 4;
    put(&writer, 4, MANY_SECTIONS - 1);

    size_t symbol_size = elf_symbol_size(format);
    size_t relocation_size = elf_relocation_size(format, true);
    writer.next = bytes + SECTIONS;
    put_section(&writer, is_extended ? (elf_section){.size = MANY_SECTIONS, .link = 1, .info = 1}
                                     : (elf_section){0});
    put_section(&writer, (elf_section){1, SHT_STRTAB, 0, 0, STRINGS, sizeof strings, 0, 0, 1, 0});
    put_section(&writer,
                (elf_section){0, SHT_SYMTAB, 0, 0, SYMBOLS, 2 * symbol_size, 1, 1, 1, symbol_size});
    put_section(&writer, (elf_section){0, SHT_RELA, 0, 0, RELOCATIONS, relocation_size, 2, 0, 1,
                                       relocation_size});
    put_section(&writer, (elf_section){0, SHT_SYMTAB_SHNDX, 0, 0, WIDE_INDEXES, 8, 2, 0, 4, 4});
    return SECTIONS + section_count * elf_section_size(format);
}

static void check_records(const elf_file *file, uint32_t symbol_section)
{
    assert_int_equal(file->header.machine, EM_H8_300);
    assert_int_equal(file->header.entry, 0x282);
    assert_int_equal(file->header.flags, 0x810000);
    assert_int_equal(file->segment_count, 1);
    assert_int_equal(file->section_names_index, 1);
    elf_segment segment = elf_segment_at(file, 0);
    elf_segment expected = {PT_LOAD, PF_R | PF_X, 1, 0xfffc20, 0x7f8, 4, 0x18, 2};
    assert_memory_equal(&segment, &expected, sizeof segment);

    elf_symbols symbols;
    assert_int_equal(elf_open_symbols(file, 2, &symbols), ELF_OK);
    assert_int_equal(symbols.count, 2);
    assert_int_equal(symbols.first_global, 1);
    elf_symbol symbol = elf_symbol_at(&symbols, 0);
    assert_int_equal(elf_symbol_section(&symbols, 0, &symbol), 0);
    symbol = elf_symbol_at(&symbols, 1);
    assert_string_equal(elf_string_at(symbols.names, symbol.name), "name");
    assert_null(elf_string_at(symbols.names, sizeof strings));
    assert_int_equal(symbol.value, 0x80001234);
    assert_int_equal(symbol.size, 7);
    assert_int_equal(symbol.info, 0x12);
    assert_int_equal(elf_symbol_section(&symbols, 1, &symbol), symbol_section);

    elf_section section = elf_section_at(file, 3);
    elf_relocations relocations;
    assert_int_equal(elf_open_relocations(file, &section, &relocations), ELF_OK);
    assert_int_equal(relocations.count, 1);
    elf_relocation relocation = elf_relocation_at(&relocations, 0);
    assert_memory_equal(&relocation, (&(elf_relocation){0x10, -4, 1, 9}), sizeof relocation);
}

static void reads_every_format_at_every_alignment(void **state)
{
    uint8_t *bytes = *state;
    for (size_t index = 0; index < 4 * 8; index++) {
        uint8_t *start = bytes + index / 4;
        size_t size = write_file(start, all_formats[index % 4], FEW_SECTIONS);
        elf_file file;
        assert_int_equal(elf_open(&file, start, size), ELF_OK);
        assert_int_equal(file.section_count, FEW_SECTIONS);
        check_records(&file, 3);
    }
}

static void reads_extended_numbering(void **state)
{
    for (size_t index = 0; index < 4; index++) {
        size_t size = write_file(*state, all_formats[index], MANY_SECTIONS);
        elf_file file;
        assert_int_equal(elf_open(&file, *state, size), ELF_OK);
        assert_int_equal(file.section_count, MANY_SECTIONS);
        check_records(&file, MANY_SECTIONS - 1);
        assert_int_equal(elf_open(&file, *state, size - 1), ELF_TRUNCATED_SECTION_TABLE);
    }
}

static elf_status status_when_cut(elf_format format, size_t size)
{
    if (size < SELFMAG)
        return ELF_NOT_ELF;
    if (size < elf_header_size(format))
        return ELF_TRUNCATED_HEADER;
    return size < SEGMENTS + elf_segment_size(format) ? ELF_TRUNCATED_SEGMENT_TABLE
                                                      : ELF_TRUNCATED_SECTION_TABLE;
}

/* The bytes end at a page that cannot be read, so reading past them is a crash. */
static void refuses_truncation_at_every_length(void **state)
{
    uint8_t *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + 4096, 4096, PROT_NONE), 0);
    for (size_t index = 0; index < 4; index++) {
        size_t whole = write_file(*state, all_formats[index], FEW_SECTIONS);
        for (size_t size = 0; size < whole; size++) {
            elf_file file;
            assert_int_equal(elf_open(&file, memcpy(pages + 4096 - size, *state, size), size),
                             status_when_cut(all_formats[index], size));
        }
    }
    munmap(pages, 8192);
}

static void checks_what_records_point_to(void **state)
{
    uint8_t *bytes = *state;
    size_t size = write_file(bytes, all_formats[2], FEW_SECTIONS);
    elf_file file;
    assert_int_equal(elf_open(&file, bytes, size), ELF_OK);
    elf_bytes contents;
    elf_symbols symbols;
    assert_int_equal(elf_range(&file, size, 0, &contents), ELF_OK);
    assert_int_equal(elf_range(&file, size, 1, &contents), ELF_TRUNCATED_CONTENTS);
    assert_int_equal(elf_range(&file, 2, UINT64_MAX, &contents), ELF_TRUNCATED_CONTENTS);
    elf_section bss = {.type = SHT_NOBITS, .offset = UINT64_MAX, .size = 100};
    assert_int_equal(elf_section_contents(&file, &bss, &contents), ELF_OK);
    assert_int_equal(contents.size, 0);
    assert_int_equal(elf_open_symbols(&file, FEW_SECTIONS, &symbols), ELF_NO_SUCH_SECTION);
    assert_int_equal(elf_open_symbols(&file, 4, &symbols), ELF_WRONG_RECORD_SIZE);
    bytes[STRINGS + sizeof strings - 1] = 'x';
    assert_int_equal(elf_open_symbols(&file, 2, &symbols), ELF_UNTERMINATED_STRINGS);
    bytes[EI_CLASS] = 3;
    assert_int_equal(elf_open(&file, bytes, size), ELF_UNKNOWN_FORMAT);
}

static int allocate(void **state)
{
    *state = calloc(1, BUFFER_SIZE);
    return *state == NULL;
}

static int release(void **state)
{
    free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_format_at_every_alignment),
        cmocka_unit_test(reads_extended_numbering),
        cmocka_unit_test(refuses_truncation_at_every_length),
        cmocka_unit_test(checks_what_records_point_to),
    };
    return cmocka_run_group_tests(tests, allocate, release);
}
