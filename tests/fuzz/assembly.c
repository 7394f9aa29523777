/* A source, for a format that its size chooses. */
#include "fuzz.h"

#include "asm/asm.h"

void fuzz(lode_string input)
{
    static const char *const formats[] = {"elf64", "bin", "elf32", "win64", "macho64", "obj"};
    static const asm_setting limits[] = {{ASM_SETTING_LIMIT, "lines 20000"},
                                         {ASM_SETTING_LIMIT, "rep 1000"}};
    asm_options options = {
        .source_path = FUZZ_PATH,
        .format = formats[input.size % COUNT_OF(formats)],
        .settings = limits,
        .setting_count = COUNT_OF(limits),
        .output_path = "output",
        .debug_format = input.size % 7 == 0 ? "" : NULL,
        .listing = input.size % 11 == 0 ? "" : NULL,
    };
    asm_result result = {0};
    lode_report report = {0};
    (void)asm_assemble(&options, &result, &report);
    asm_result_free(&result);
    VECTOR_FREE(&report.text);
}
