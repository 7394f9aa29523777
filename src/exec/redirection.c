#include "exec/redirection.h"

#include "base/compiler.h"
#include "base/string_view.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

/* EM_NONE if the file is not ELF. The bytes of a big-endian number are left swapped. */
static uint16_t read_elf_machine(const char *path)
{
    Elf32_Ehdr header;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return EM_NONE;
    bool is_elf = pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    close(descriptor);
    return is_elf ? header.e_machine : EM_NONE;
}

bool exec_can_preload_into(const char *path)
{
    uint16_t machine = strchr(path, '/') ? read_elf_machine(path) : EM_NONE;
    return machine == EM_NONE || machine == EM_X86_64;
}

/* "ld.lld" for "ld.lld-22" */
static lode_string remove_version_suffix(const char *name)
{
    const char *hyphen = strrchr(name, '-');
    bool has_version = hyphen && hyphen[1] && !hyphen[1 + strspn(hyphen + 1, "0123456789.")];
    return has_version ? (lode_string){name, (size_t)(hyphen - name)} : string_from(name);
}

static bool is_linker_name(lode_string name)
{
    static const char names[][8] = {"ld", "ld.bfd", "ld.gold", "ld.lld", "ld.mold"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (string_equal(name, string_from(names[index])))
            return true;
    }
    return false;
}

/* `name` is a linker's with a target prefix, such as x86_64-linux-gnu-ld. */
static bool has_x86_elf_prefix(const char *name)
{
    bool is_x86 = string_starts_with(string_from(name), STRING("x86_64-")) ||
                  (name[0] == 'i' && name[1] && strncmp(name + 2, "86-", strlen("86-")) == 0);
    return is_x86 && (strstr(name, "-linux-") || strstr(name, "-elf-"));
}

/* Cross compilers also name their linker plain "ld", so its target is inferred from the arguments:
 * the emulation, or else the first ELF object. */
static bool links_for_x86(char *const *arguments)
{
    for (char *const *argument = arguments; *argument; argument++) {
        const char *emulation = strcmp(*argument, "-m") == 0 ? argument[1] : NULL;
        if (string_starts_with(string_from(*argument), STRING("-melf")))
            emulation = *argument + strlen("-m");
        if (emulation)
            return strcmp(emulation, "elf_x86_64") == 0 || strcmp(emulation, "elf_i386") == 0;
    }
    for (char *const *argument = arguments; *argument; argument++) {
        bool is_object = string_ends_with(string_from(*argument), STRING(".o"));
        uint16_t machine = is_object ? read_elf_machine(*argument) : EM_NONE;
        if (machine != EM_NONE)
            return machine == EM_X86_64 || machine == EM_386;
    }
    return true;
}

const char *exec_find_replacement(const char *path, char *const *arguments)
{
    const char *slash = strrchr(path, '/');
    if (slash && path[0] != '/')
        return NULL;
    const char *name = slash ? slash + 1 : path;
    if (strcmp(name, "nasm") == 0)
        return "nasm";
    lode_string stem = remove_version_suffix(name);
    const char *hyphen = memrchr(stem.data, '-', stem.size);
    bool is_linker = is_linker_name(string_skip(stem, hyphen ? (size_t)(hyphen + 1 - name) : 0)) &&
                     (!hyphen || has_x86_elf_prefix(name));
    return is_linker && links_for_x86(arguments) ? "ld" : NULL;
}

bool exec_find_llvm_plugin(char *const *arguments, char path[PATH_MAX])
{
    bool has_plugin_options = false;
    for (char *const *argument = arguments; *argument; argument++) {
        if (strcmp(*argument, "-plugin") == 0 || strcmp(*argument, "--plugin") == 0)
            return false;
        has_plugin_options |= string_starts_with(string_from(*argument), STRING("-plugin-opt="));
    }
    static const char relative_path[] = "/../lib/LLVMgold.so";
    ssize_t size =
        has_plugin_options ? readlink("/proc/self/exe", path, PATH_MAX - sizeof relative_path) : -1;
    if (size <= 0)
        return false;
    memcpy(memrchr(path, '/', (size_t)size), relative_path, sizeof relative_path);
    return access(path, R_OK) == 0;
}
