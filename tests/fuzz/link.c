/* An object, library, archive, linker script or version script, linked with one sound object. */
#include "fuzz.h"

#include "asm/asm.h"
#include "link/link.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_OUTPUT = 1 << 20
};

static lode_string sound_object(void)
{
    static const asm_setting lines[] = {
        {ASM_SETTING_LINE, "global first, second"},
        {ASM_SETTING_LINE, "first: lea rax, [rel second]"},
        {ASM_SETTING_LINE, "section .data"},
        {ASM_SETTING_LINE, "second: dq first"},
    };
    static asm_result result;
    asm_options options = {FUZZ_PATH, "elf64", lines, .setting_count = COUNT_OF(lines)};
    if (!result.output.count) {
        fuzz_set_input(STRING("\n"));
        require(asm_assemble(&options, &result, &(lode_report){0}));
    }
    return buffer_string(&result.output);
}

static void link_with(link_options *options)
{
    int output = memfd_create("output", MFD_ALLOW_SEALING);
    require(ftruncate(output, MAX_OUTPUT) == 0 && fcntl(output, F_ADD_SEALS, F_SEAL_GROW) == 0);
    lode_report report = {0};
    options->thread_count = 1;
    options->skips_default_directories = true;
    options->rejects_undefined = LINK_NO;
    link_to_descriptor(options, output, &report);
    link_options_free(options);
    VECTOR_FREE(&report.text);
    close(output);
}

void fuzz(lode_string input)
{
    link_input object = {LINK_INPUT_MEMORY, "sound.o", .contents = sound_object()};
    fuzz_set_input(input);
    if (input.data[0] == '\177' || input.data[0] == '!') {
        link_options kinds[] = {{.collects_garbage = true, .icf_mode = LINK_ICF_ALL},
                                {.output_kind = LINK_SHARED, .has_eh_frame_hdr = true},
                                {.is_relocatable = true}};
        for (link_options *options = kinds; options < kinds + COUNT_OF(kinds); options++) {
            VECTOR_PUSH(&options->inputs,
                        (link_input){.name = FUZZ_PATH, .is_whole_archive = true});
            VECTOR_PUSH(&options->inputs, object);
            link_with(options);
        }
        return;
    }

    link_options laid_out = {0};
    VECTOR_PUSH(&laid_out.inputs, (link_input){LINK_INPUT_SCRIPT, .name = FUZZ_PATH});
    VECTOR_PUSH(&laid_out.inputs, object);
    link_with(&laid_out);

    link_options versioned = {.output_kind = LINK_SHARED};
    VECTOR_PUSH(&versioned.version_scripts, FUZZ_PATH);
    VECTOR_PUSH(&versioned.inputs, object);
    link_with(&versioned);
}
