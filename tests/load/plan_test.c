/* Each fault has its own status, and is found before memory is touched. */
#include "fixture.h"

/* Code at 0x1000 with the headers, and data with a BSS at 0x1400. Returns the data. */
static elf_segment *start_program(load_fixture *fixture, elf_format format)
{
    start_fixture(fixture, format);
    fixture->header.entry = 0x1200;
    add_load(fixture, RX, 0, 0x1000, 0x300, 0x300);
    return add_load(fixture, RW, 0x300, 0x1400, 0x10, 0x200);
}

static void expect_refusal(load_fixture *fixture, lode_status expected)
{
    assert_int_equal(load(fixture), expected);
    assert_untouched(fixture);
    assert_int_equal(stream(fixture, 50, 1), expected);
    assert_untouched(fixture);
}

#define REFUSES(status, change)                                       \
    for (size_t index = 0; index < 4; index++) {                      \
        load_fixture test;                                            \
        elf_segment *data = start_program(&test, all_formats[index]); \
        (void)data;                                                   \
        (change);                                                     \
        expect_refusal(&test, status);                                \
    }

static void refuses_the_wrong_kind_of_file(void **state)
{
    (void)state;
    REFUSES(LODE_NOT_EXECUTABLE, test.header.type = ET_REL)
    REFUSES(LODE_WRONG_MACHINE, test.target.machine = EM_ARM)
    REFUSES(LODE_WRONG_CLASS, test.target.word_size = test.format.is_64 ? 4 : 8)
    REFUSES(LODE_WRONG_BYTE_ORDER, test.target.byte_order = test.format.is_big_endian
                                                                ? LODE_LITTLE_ENDIAN
                                                                : LODE_BIG_ENDIAN)
    REFUSES(LODE_NO_SEGMENTS, test.header.segment_count = 0)
    REFUSES(LODE_NO_SEGMENTS, data->type = data[-1].type = PT_NOTE)
    REFUSES(LODE_NEEDS_DYNAMIC_LINKER, data->type = PT_INTERP)
}

static void refuses_faulty_segments(void **state)
{
    (void)state;
    REFUSES(LODE_SEGMENT_LARGER_THAN_MEMORY, data->memory_size = 0xf)
    REFUSES(LODE_ADDRESS_OVERFLOW, data->virtual_address = (uint64_t)-0x1ff)
    REFUSES(LODE_SEGMENTS_OVERLAP, data->virtual_address = 0x12ff)
    REFUSES(LODE_SEGMENTS_OVERLAP, data->virtual_address = 0xe01)
    REFUSES(LODE_TOO_MANY_SEGMENTS, test.plan.segment_capacity = 1)
    REFUSES(LODE_OUTSIDE_WINDOW, test.target.window_start = 0x1001)
    REFUSES(LODE_OUTSIDE_WINDOW, test.target.window_end = 0x15ff)
    REFUSES(LODE_ENTRY_NOT_EXECUTABLE, test.header.entry = 0x1300)
    REFUSES(LODE_ENTRY_NOT_EXECUTABLE, test.header.entry = 0x1400)
}

static void refuses_a_faulty_base(void **state)
{
    (void)state;
    REFUSES(LODE_MISALIGNED_BASE, (test.header.type = ET_DYN, test.target.base = 1))
    REFUSES(LODE_ADDRESS_OVERFLOW,
            (test.header.type = ET_DYN, test.target.base = (lode_word)-0x100))
}

static void refuses_a_damaged_header(void **state)
{
    (void)state;
    const struct {
        size_t offset;
        lode_status status;
    } cases[] = {
        {EI_MAG1, LODE_NOT_ELF},
        {EI_DATA, LODE_UNKNOWN_FORMAT},
        {offsetof(Elf64_Ehdr, e_phentsize), LODE_WRONG_RECORD_SIZE},
    };
    for (size_t index = 0; index < 3; index++) {
        load_fixture test;
        start_program(&test, all_formats[2]);
        write_headers(&test);
        test.file[cases[index].offset] = 9;
        assert_int_equal(load_as_written(&test), cases[index].status);
    }
}

static void refuses_truncation_at_every_length(void **state)
{
    (void)state;
    for (size_t index = 0; index < 4; index++) {
        load_fixture test;
        start_program(&test, all_formats[index]);
        size_t headers_end = elf_header_size(test.format) + 2 * elf_segment_size(test.format);
        for (test.source.size = 0; test.source.size < 0x310; test.source.size++) {
            lode_status expected = test.source.size < SELFMAG       ? LODE_NOT_ELF
                                   : test.source.size < headers_end ? LODE_TRUNCATED_HEADERS
                                                                    : LODE_TRUNCATED_SEGMENT;
            assert_int_equal(load(&test), expected);
            assert_int_equal(stream(&test, 99, 1), expected);
        }
        assert_int_equal(load(&test), LODE_OK);
    }
}

static void fills_the_window_and_the_address_space_to_the_last_byte(void **state)
{
    (void)state;
    for (size_t index = 0; index < 4; index++) {
        load_fixture test;
        start_program(&test, all_formats[index]);
        test.target.window_start = 0x1000;
        test.target.window_end = 0x1600;
        assert_int_equal(load(&test), LODE_OK);
        assert_int_equal(test.plan.headers_address, 0x1000 + elf_header_size(test.format));

        start_fixture(&test, all_formats[index]);
        uint64_t top = test.format.is_64 ? 0 : 1ULL << 32;
        test.origin = top - MEMORY_SIZE;
        test.header.entry = top - 16;
        add_load(&test, RX, 0x200, top - 16, 8, 16);
        assert_int_equal(load(&test), LODE_OK);
        assert_memory_equal(test.memory.bytes + MEMORY_SIZE - 16, test.file + 0x200, 8);
        assert_int_equal(test.memory.bytes[MEMORY_SIZE - 1], 0);
        assert_int_equal(test.plan.headers_address, 0);
    }
}

static void takes_a_virtual_or_physical_entry(void **state)
{
    (void)state;
    load_fixture test;
    elf_segment *data = start_program(&test, all_formats[2]);
    data[-1].physical_address = 0x2000;
    test.target.by_physical_address = true;
    assert_int_equal(load(&test), LODE_OK);
    assert_int_equal(test.plan.entry, 0x2200);
    test.header.entry = 0x2201;
    assert_int_equal(load(&test), LODE_OK);
    assert_int_equal(test.plan.entry, 0x2201);
}

static bool fail_to_read(void *context, lode_word offset, void *buffer, size_t size)
{
    return offset < 0x300 && lode_read_memory(context, offset, buffer, size);
}

static void reports_failed_callbacks(void **state)
{
    (void)state;
    load_fixture test;
    start_program(&test, all_formats[0])->memory_size = MEMORY_SIZE;
    assert_int_equal(load(&test), LODE_MAP_FAILED);
    start_program(&test, all_formats[0]);
    test.source.read = fail_to_read;
    assert_int_equal(load(&test), LODE_READ_FAILED);
}

static void a_stream_needs_its_headers_early(void **state)
{
    (void)state;
    load_fixture test;
    start_program(&test, all_formats[0]);
    test.header.segments_offset = 0x800;
    write_headers(&test);
    assert_int_equal(stream(&test, 100, 1), LODE_HEADERS_TOO_FAR);
    assert_untouched(&test);
    assert_int_equal(load(&test), LODE_OK);
}

static void every_status_has_its_own_text(void **state)
{
    (void)state;
    for (lode_status status = LODE_OK; status <= LODE_ARGUMENTS_DO_NOT_FIT; status++) {
        for (lode_status other = status + 1; other <= LODE_ARGUMENTS_DO_NOT_FIT + 1; other++)
            assert_string_not_equal(lode_status_text(status), lode_status_text(other));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_the_wrong_kind_of_file),
        cmocka_unit_test(refuses_faulty_segments),
        cmocka_unit_test(refuses_a_faulty_base),
        cmocka_unit_test(refuses_a_damaged_header),
        cmocka_unit_test(refuses_truncation_at_every_length),
        cmocka_unit_test(fills_the_window_and_the_address_space_to_the_last_byte),
        cmocka_unit_test(takes_a_virtual_or_physical_entry),
        cmocka_unit_test(reports_failed_callbacks),
        cmocka_unit_test(a_stream_needs_its_headers_early),
        cmocka_unit_test(every_status_has_its_own_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
