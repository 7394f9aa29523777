/* The writers, called without a front end. The assemblers' tests compare whole objects. */
#include "elf/relocation_types.h"
#include "object/coff_writer.h"
#include "object/elf_writer.h"
#include "object/macho_writer.h"

#include <elf.h>
#include <setjmp.h>

#include <cmocka.h>

typedef struct {
    lode_arena arena;
    object_file object;
    object_section *code;
    object_symbol_id callee;
    lode_buffer out;
} fixture;

/* "call callee", with `callee` undefined and followed by a local symbol. */
static void build_call(fixture *test, const char *section_name, uint16_t relocation_type)
{
    *test = (fixture){.object.arena = &test->arena};
    test->code = object_add_section(&test->object, string_from(section_name));
    test->callee = object_add_symbol(&test->object,
                                     (object_symbol){STRING("callee"), .binding = OBJECT_GLOBAL});
    object_add_symbol(&test->object, (object_symbol){STRING("local"), .section = test->code->id});
    buffer_append_string(&test->code->contents, STRING("\xe8"));
    object_append_relocated_field(test->code, (object_relocation){.addend = -4,
                                                                  .symbol = test->callee,
                                                                  .type = relocation_type,
                                                                  .size = 4,
                                                                  .is_relative = true});
}

static void free_fixture(fixture *test)
{
    VECTOR_FREE(&test->out);
    object_free(&test->object);
    arena_free(&test->arena);
}

static bool has_bytes(const fixture *test, lode_string bytes)
{
    return memmem(test->out.items, test->out.count, bytes.data, bytes.size);
}

static void test_elf_stores_implicit_addends_and_sorts_locals_first(void **)
{
    fixture test;
    build_call(&test, ".text", ELF_R_386_PC32);
    test.code->type = SHT_PROGBITS;
    assert_null(elf_write_object(&test.object, &(elf_target){.machine = EM_386, .word_size = 4},
                                 &test.out));
    assert_true(has_bytes(&test, STRING("\xe8\xfc\xff\xff\xff")));
    assert_int_equal(object_get_symbol(&test.object, test.callee)->table_index, 2);
    free_fixture(&test);
}

static void test_elf_group_lists_a_section_and_its_relocations(void **)
{
    fixture test;
    build_call(&test, ".text", ELF_R_X86_64_PLT32);
    test.code->type = SHT_PROGBITS;
    test.code->group =
        object_add_group(&test.object, (object_group){.signature = test.callee, .selection = 1});
    elf_target target = {.machine = EM_X86_64, .word_size = 8, .has_addends = true};
    assert_null(elf_write_object(&test.object, &target, &test.out));
    assert_true(has_bytes(&test, STRING("\1\0\0\0\2\0\0\0\6\0\0\0")));
    assert_true(has_bytes(&test, STRING("\xe8\0\0\0\0")));
    free_fixture(&test);
}

static void test_coff_addend_counts_from_the_end_of_the_field_on_windows(void **)
{
    fixture test;
    build_call(&test, ".text", COFF_I386_RELATIVE);
    const object_relocation *call = test.code->relocations.items;
    assert_int_equal(coff_get_implicit_addend(&test.object, (coff_target){}, call), -5);
    coff_options options = {.target.is_windows = true};
    assert_null(coff_write_object(&test.object, &options, &test.out));
    assert_true(has_bytes(&test, STRING("\xe8\0\0\0\0\1\0\0\0\5\0\0\0\x14\0")));
    free_fixture(&test);
}

static void test_macho_rejects_more_than_255_sections(void **)
{
    fixture test;
    build_call(&test, "__TEXT,__text", MACHO_X86_64_BRANCH);
    for (int index = 0; index < MACHO_MAX_SECTIONS; index++)
        object_add_section(&test.object, STRING("__DATA,__data"));
    assert_string_equal(
        macho_write_object(&test.object, &(macho_options){.is_64 = true}, &test.out),
        "Mach-O allows only 255 sections");
    assert_int_equal(test.out.count, 0);
    free_fixture(&test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_elf_stores_implicit_addends_and_sorts_locals_first),
        cmocka_unit_test(test_elf_group_lists_a_section_and_its_relocations),
        cmocka_unit_test(test_coff_addend_counts_from_the_end_of_the_field_on_windows),
        cmocka_unit_test(test_macho_rejects_more_than_255_sections),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
