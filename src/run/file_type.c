#include "run/file_type.h"

#include "base/text_file.h"
#include "elf/reader.h"

#include <elf.h>

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

run_file_type run_detect_file_type(const char *path, lode_string start)
{
    elf_file file;
    if (elf_open(&file, start.data, start.size) != ELF_NOT_ELF)
        return file.header.type == ET_REL ? RUN_FILE_OBJECT : RUN_FILE_EXECUTABLE;
    if (string_starts_with(start, STRING("!<arch>\n")) ||
        string_starts_with(start, STRING("!<thin>\n")))
        return RUN_FILE_ARCHIVE;
    if (has_extension(path, ".asm") || has_extension(path, ".nasm") || has_extension(path, ".s"))
        return RUN_FILE_ASSEMBLY;
    if (has_extension(path, ".c"))
        return RUN_FILE_C;
    if (string_starts_with(text_file_decode(start).text, STRING("#!")))
        return RUN_FILE_SCRIPT;
    return RUN_FILE_OTHER;
}

static const char *describe_foreign(lode_string start)
{
    static const struct {
        const char *magic;
        const char *description;
    } formats[] = {
        {"MZ", "a Windows (PE) or DOS program"},
        {"\x64\x86", "a Windows (COFF) object, which 'lode run -f win64' links"},
        {"\xcf\xfa\xed\xfe", "a macOS (Mach-O) file"},
        {"\xce\xfa\xed\xfe", "a macOS (Mach-O) file"},
        {"\xfe\xed\xfa", "a macOS (Mach-O) file"},
        {"\xca\xfe\xba\xbe", "a macOS universal (Mach-O) file or a Java class"},
        {"!<arch>\n", "an archive of objects"},
        {"!<thin>\n", "a thin archive of objects"},
        {"BC\xc0\xde", "LLVM bitcode"},
        {"#!", "a script"},
        {"PK\x03\x04", "a zip archive"},
        {"\x1f\x8b", "compressed with gzip"},
        {"\xfd\x37zXZ", "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    };
    if (start.size == 0)
        return "empty";
    if (string_starts_with(STRING(ELFMAG), start))
        return "truncated";
    if (string_starts_with(start, STRING("\0asm")))
        return "a WebAssembly module";
    for (size_t index = 0; index < COUNT_OF(formats); index++) {
        if (string_starts_with(start, string_from(formats[index].magic)))
            return formats[index].description;
    }
    return memchr(start.data, 0, start.size) ? "data in an unknown format" : "text";
}

static const char *get_machine_name(uint16_t machine)
{
    static const struct {
        uint16_t machine;
        const char *name;
    } names[] = {
        {EM_386, "i386"},
        {EM_X86_64, "x86-64"},
        {EM_ARM, "ARM"},
        {EM_RISCV, "RISC-V"},
        {EM_AARCH64, "AArch64"},
        {EM_MIPS, "MIPS"},
        {EM_PPC, "PowerPC"},
        {EM_PPC64, "PowerPC 64"},
        {EM_S390, "S/390"},
        {EM_SPARC, "SPARC"},
        {EM_SPARCV9, "SPARC V9"},
        {EM_68K, "68000"},
        {EM_H8_300, "H8/300"},
        {EM_AVR, "AVR"},
        {EM_XTENSA, "Xtensa"},
        {EM_BPF, "BPF"},
        {EM_LOONGARCH, "LoongArch"},
    };
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (names[index].machine == machine)
            return names[index].name;
    }
    return "an unknown machine";
}

void run_report_load_error(lode_report *report, const char *path, lode_string start,
                           const lode_plan *plan, lode_status status)
{
    const lode_location *location = FILE_LOCATION(path);
    const char *text = lode_status_text(status);
    if (status == LODE_NOT_ELF)
        report_error(report, location, "%s: it is %s", text, describe_foreign(start));
    else if (status == LODE_WRONG_MACHINE)
        report_error(report, location, "%s: %s (number %u), not %s", text,
                     get_machine_name(plan->machine), plan->machine,
                     get_machine_name(plan->target->machine));
    else if (status == LODE_WRONG_CLASS)
        report_error(report, location, "%s: %d bits", text, 8 * plan->word_size);
    else if (status == LODE_NOT_EXECUTABLE && (plan->type == ET_REL || plan->type == ET_CORE))
        report_error(report, location, "%s: it is %s", text,
                     plan->type == ET_REL ? "an object that is not linked yet" : "a core dump");
    else if (status == LODE_ENTRY_NOT_EXECUTABLE && plan->type == ET_DYN &&
             plan->entry == plan->base)
        report_error(report, location, "a shared library with no entry point, not a program");
    else
        report_error(report, location, "%s", text);
}
