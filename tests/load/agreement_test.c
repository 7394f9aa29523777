/* A property: for random files, streaming in any piece sizes, loading from memory, and a model
 * that goes byte by byte all leave the same bytes and permissions. */
#include "fixture.h"

static unsigned below(unsigned *seed, unsigned limit)
{
    return (unsigned)rand_r(seed) % limit;
}

/* Segments come in any order, may share pages or bytes of the file, and may hold the headers. */
static void make_file(load_fixture *test, unsigned *seed)
{
    start_fixture(test, all_formats[below(seed, 4)]);
    test->header.type = below(seed, 2) ? ET_DYN : ET_EXEC;
    test->header.segments_offset += below(seed, 2) ? 0 : below(seed, 100);
    test->target.base = below(seed, 8) * PAGE_SIZE;
    test->target.page_size = below(seed, 4) ? PAGE_SIZE : 0;
    test->target.by_physical_address = below(seed, 2);
    test->target.ignores_entry = true;

    uint64_t address = 0;
    uint64_t needed_size = 640;
    for (unsigned count = 1 + below(seed, MAX_SEGMENTS); count > 0; count--) {
        address += below(seed, 2) ? below(seed, 3) : below(seed, 400);
        uint64_t offset = below(seed, 4) ? below(seed, 3000) : 0;
        uint64_t file_size = below(seed, 4) ? 1 + below(seed, 600) : 0;
        uint64_t bss_size = file_size && below(seed, 2) ? 0 : 1 + below(seed, 500);
        elf_segment *added =
            add_load(test, below(seed, 8), offset, address, file_size, file_size + bss_size);
        address += added->memory_size;
        *(test->target.by_physical_address ? &added->virtual_address : &added->physical_address) =
            below(seed, 1 << 30);
        if (offset + file_size > needed_size)
            needed_size = offset + file_size;

        elf_segment *other = &test->program_headers[below(seed, test->header.segment_count)];
        elf_segment swapped = *other;
        *other = *added;
        *added = swapped;
    }
    test->source.size = needed_size + (below(seed, 2) ? 0 : below(seed, 128));
    write_headers(test);
}

static void load_by_model(const load_fixture *test, test_memory *memory)
{
    reset_memory(memory);
    for (size_t index = 0; index < test->header.segment_count; index++) {
        const elf_segment *segment = &test->program_headers[index];
        uint64_t address =
            test->target.by_physical_address ? segment->physical_address : segment->virtual_address;
        if (test->header.type == ET_DYN)
            address += test->target.base;
        for (uint64_t byte = 0; byte < segment->memory_size; byte++, address++) {
            if (test->target.page_size) {
                if (!memory->pages[address / PAGE_SIZE])
                    memset(memory->bytes + address / PAGE_SIZE * PAGE_SIZE, 0, PAGE_SIZE);
                memory->pages[address / PAGE_SIZE] |= MAPPED | segment->flags;
            }
            memory->bytes[address] =
                byte < segment->file_size ? test->file[segment->offset + byte] : 0;
        }
    }
}

static void all_three_agree(void **state)
{
    (void)state;
    static const size_t largest_pieces[] = {1, 7, 128, 5000};
    for (unsigned round = 0; round < 2000; round++) {
        unsigned seed = round;
        load_fixture test;
        test_memory expected;
        make_file(&test, &seed);
        load_by_model(&test, &expected);
        assert_int_equal(load_as_written(&test), LODE_OK);
        assert_memory_equal(&test.memory, &expected, sizeof expected);
        for (size_t index = 0; index < 4; index++) {
            reset_memory(&test.memory);
            assert_int_equal(stream(&test, largest_pieces[index], seed), LODE_OK);
            assert_memory_equal(&test.memory, &expected, sizeof expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_three_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
