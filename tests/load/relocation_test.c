/* Relative relocations in each of their three encodings. Addresses equal file offsets. */
#include "fixture.h"

enum {
    DYNAMIC = 0x200,
    TABLE = 0x300,
    DATA = 0x400,
    END = 0xa00,
    BASE = 0x2000,
};

static elf_writer writer_at(load_fixture *test, size_t offset)
{
    return (elf_writer){test->file + offset, test->format};
}

static uint64_t word_at(const load_fixture *test, const uint8_t *bytes)
{
    elf_cursor cursor = {bytes, test->format};
    return elf_read_word(&cursor);
}

static elf_writer start_program(load_fixture *test, elf_format format)
{
    start_fixture(test, format);
    test->header.type = ET_DYN;
    test->header.entry = 0x100;
    test->target.base = BASE;
    add_load(test, RX, 0, 0, END, END);
    add_load(test, RW, DYNAMIC, DYNAMIC, 0x100, 0x100)->type = PT_DYNAMIC;
    elf_writer data = writer_at(test, DATA);
    while (data.next < test->file + END)
        put_word(&data, 0x111);
    return writer_at(test, TABLE);
}

static void name_table(load_fixture *test, const elf_writer *table, int tag, int size_tag)
{
    elf_writer writer = writer_at(test, DYNAMIC);
    uint64_t words[] = {
        (uint64_t)tag, TABLE, (uint64_t)size_tag, (uint64_t)(table->next - test->file - TABLE),
        DT_NULL,       0};
    for (size_t index = 0; index < 6; index++)
        put_word(&writer, words[index]);
}

static void load_both_ways(load_fixture *test)
{
    assert_int_equal(load(test), LODE_OK);
    assert_int_equal(test->plan.entry, BASE + 0x100);
    test_memory loaded = test->memory;
    reset_memory(&test->memory);
    assert_int_equal(stream(test, 33, 1), LODE_OK);
    assert_memory_equal(&test->memory, &loaded, sizeof loaded);
}

static void applies_rela_and_rel(void **state)
{
    (void)state;
    for (size_t index = 0; index < 8; index++) {
        bool has_addends = index >= 4;
        load_fixture test;
        elf_writer table = start_program(&test, all_formats[index % 4]);
        uint64_t across_pages = DATA + PAGE_SIZE - 2;
        elf_writer place = writer_at(&test, across_pages);
        put_word(&place, 0x111);
        put_relocation(&table, (elf_relocation){0}, has_addends);
        put_relocation(&table, (elf_relocation){across_pages, -8, 0, R_RISCV_RELATIVE},
                       has_addends);
        name_table(&test, &table, has_addends ? DT_RELA : DT_REL,
                   has_addends ? DT_RELASZ : DT_RELSZ);
        load_both_ways(&test);
        assert_int_equal(word_at(&test, test.memory.bytes + BASE + across_pages),
                         has_addends ? BASE - 8 : BASE + 0x111);
    }
}

static void applies_relr(void **state)
{
    (void)state;
    for (size_t index = 0; index < 4; index++) {
        load_fixture test;
        elf_writer table = start_program(&test, all_formats[index]);
        size_t size = elf_word_size(test.format);
        size_t bits = 8 * size - 1;
        put_word(&table, DATA);
        put_word(&table, 1 | 1 << 2 | 1ULL << bits);
        put_word(&table, 1 | 1 << 1);
        name_table(&test, &table, DT_RELR, DT_RELRSZ);
        load_both_ways(&test);
        for (size_t word = 0; word < (END - DATA) / size; word++) {
            bool is_moved = word == 0 || word == 2 || word == bits || word == bits + 1;
            assert_int_equal(word_at(&test, test.memory.bytes + BASE + DATA + word * size),
                             is_moved ? BASE + 0x111 : 0x111);
        }
    }
}

static void expect_refusal(elf_relocation relocation, int tag, int size_tag, lode_status expected)
{
    load_fixture test;
    elf_writer table = start_program(&test, all_formats[2]);
    put_relocation(&table, relocation, true);
    name_table(&test, &table, tag, size_tag);
    if (expected == LODE_BAD_DYNAMIC_TABLE)
        test.program_headers[0].file_size = TABLE + 8;
    assert_int_equal(load(&test), expected);
    assert_untouched(&test);
    assert_int_equal(stream(&test, 500, 1), expected);
    test.target.has_dynamic_linker = true;
    assert_int_equal(load(&test), LODE_OK);
    assert_memory_equal(test.memory.bytes + BASE, test.file, test.program_headers[0].file_size);
}

static void refuses_what_it_cannot_apply(void **state)
{
    (void)state;
    elf_relocation good = {DATA, 0, 0, R_RISCV_RELATIVE};
    expect_refusal((elf_relocation){DATA, 0, 1, R_RISCV_64}, DT_RELA, DT_RELASZ,
                   LODE_UNSUPPORTED_RELOCATION);
    expect_refusal((elf_relocation){END - 7, 0, 0, R_RISCV_RELATIVE}, DT_RELA, DT_RELASZ,
                   LODE_RELOCATION_OUTSIDE_SEGMENTS);
    expect_refusal(good, DT_JMPREL, DT_PLTRELSZ, LODE_UNSUPPORTED_RELOCATION);
    expect_refusal(good, DT_NEEDED, DT_RELASZ, LODE_NEEDS_DYNAMIC_LINKER);
    expect_refusal(good, DT_RELA, DT_RELASZ, LODE_BAD_DYNAMIC_TABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(applies_rela_and_rel),
        cmocka_unit_test(applies_relr),
        cmocka_unit_test(refuses_what_it_cannot_apply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
