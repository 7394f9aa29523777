/* The CREL decoder, on tables that are encoded by hand. */
#include "elf/crel.h"

#include "../support/cmocka_all.h"

static void assert_next_entry(elf_crel_reader *reader, elf_relocation expected)
{
    elf_relocation actual;
    assert_true(elf_read_crel(reader, &actual));
    assert_memory_equal(&actual, &expected, sizeof actual);
}

static const uint8_t with_addends[] = {
    3 << 3 | 4 | 1,                         /* three entries, addends, offsets in units of 2 */
    2 << 3 | 7,     5,    4,    0x7c,       /* offset 4, symbol 5, type 4, addend -4 */
    0x80 | 1,       0x10, 0x7f,             /* offset + 2 * 256, symbol - 1 */
    1 << 3 | 4,     0x84, 0x80, 0x80, 0x01, /* offset + 2, addend + 0x200004 */
};

static void test_explicit_addends(void **)
{
    elf_crel_reader reader;
    assert_true(elf_open_crel(&reader, (elf_format){.is_64 = true},
                              (elf_bytes){with_addends, sizeof with_addends}));
    assert_int_equal(reader.count, 3);
    assert_true(reader.has_addends);
    assert_next_entry(&reader, (elf_relocation){4, -4, 5, 4});
    assert_next_entry(&reader, (elf_relocation){516, -4, 4, 4});
    assert_next_entry(&reader, (elf_relocation){518, 0x200000, 4, 4});
}

static void test_offset_wraps_in_32_bits(void **)
{
    static const uint8_t table[] = {2 << 3, 8 << 2 | 3, 1,    2,   0x80 | 28 << 2,
                                    0xff,   0xff,       0xff, 0x3f};
    elf_crel_reader reader;
    assert_true(elf_open_crel(&reader, (elf_format){}, (elf_bytes){table, sizeof table}));
    assert_false(reader.has_addends);
    assert_next_entry(&reader, (elf_relocation){8, 0, 1, 2});
    assert_next_entry(&reader, (elf_relocation){4, 0, 1, 2});
}

static void test_truncation_is_detected(void **)
{
    for (size_t size = 0; size < sizeof with_addends; size++) {
        elf_crel_reader reader;
        elf_relocation entry;
        bool is_valid =
            elf_open_crel(&reader, (elf_format){.is_64 = true}, (elf_bytes){with_addends, size});
        for (size_t index = 0; is_valid && index < reader.count; index++)
            is_valid = elf_read_crel(&reader, &entry);
        assert_false(is_valid);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_explicit_addends),
        cmocka_unit_test(test_offset_wraps_in_32_bits),
        cmocka_unit_test(test_truncation_is_detected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
