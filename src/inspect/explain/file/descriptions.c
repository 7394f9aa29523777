/* The text of the layout: what the usual sections are for, and sizes and permissions. */
#include "inspect/elf/relocations.h"
#include "inspect/explain/file/layout.h"

/* On each line, a name and its purpose. The first name that starts a section's is taken. */
static const char purposes[] =
    ".interp The path of the dynamic loader, which the kernel starts in the program's place.\n"
    ".note.gnu.build-id A hash that names this very build, by which debuggers find its symbols.\n"
    ".note.gnu.property The processor features that the code needs or supports.\n"
    ".note.ABI-tag The oldest kernel that the program runs on.\n"
    ".note Notes for the loader or for tools.\n"
    ".gnu.hash A hash table by which the dynamic loader finds a symbol here.\n"
    ".hash The older hash table by which the dynamic loader finds a symbol here.\n"
    ".dynsym The symbols that the file exports, and those that it needs from them.\n"
    ".dynstr The names of the dynamic symbols and of the libraries.\n"
    ".gnu.version_r The versions that the file needs from each library.\n"
    ".gnu.version_d The versions that the file defines.\n"
    ".gnu.version The version of each dynamic symbol.\n"
    ".rela.plt One relocation for each function of a library that is called through a stub.\n"
    ".rel.plt One relocation for each function of a library that is called through a stub.\n"
    ".relr The locations that contain an address within the file, packed. The loader adds the "
    "base.\n"
    ".rel Relocations: locations to patch once the addresses are known.\n"
    ".init_array The functions to call before main.\n"
    ".preinit_array The functions to call before any library's own.\n"
    ".fini_array The functions to call at exit.\n"
    ".init Code that runs at start-up.\n"
    ".fini Code that runs at exit.\n"
    ".plt Stubs for calls into libraries. Each jumps through a slot of the global offset table.\n"
    ".rodata Strings, tables and other constants.\n"
    ".eh_frame_hdr An index into .eh_frame, by address.\n"
    ".eh_frame How to unwind each function's frame, for exceptions and backtraces.\n"
    ".gcc_except_table Where each function catches exceptions or cleans up after them.\n"
    ".tdata The first values of thread-local variables. Each thread gets a copy.\n"
    ".data.rel.ro Constants that hold addresses, so the loader must write to them once.\n"
    ".dynamic The dynamic loader's table of contents: libraries, symbols and relocations.\n"
    ".got.plt The addresses of the libraries' functions, filled in at start-up or at first call.\n"
    ".got The global offset table: addresses that the loader fills in, so that code need not "
    "change.\n"
    ".comment Names the compiler and the linker.\n"
    ".gnu_debug Names a separate file that has the debug information.\n"
    ".symtab Every function and variable by name, for linkers, debuggers and profilers.\n"
    ".strtab The names of the symbols.\n"
    ".shstrtab The names of the sections.\n"
    ".debug_line Which line of source each instruction comes from.\n"
    ".debug Debug information. It takes space in the file, but none in memory.\n";

const char *layout_get_kind_name(region_kind kind)
{
    static const char names[REGION_KIND_COUNT][10] = {
        "headers", "linking", "code", "constants", "data", "zeros", "tools", "padding", "unmapped"};
    return names[kind];
}

static const char *get_kind_purpose(region_kind kind)
{
    switch (kind) {
    case REGION_CODE:
        return "Machine code. Processes that run the same file share its pages.";
    case REGION_CONSTANTS:
        return "Data that the program only reads.";
    case REGION_DATA:
        return "Variables that start with a value. A page is copied when it is first written to.";
    case REGION_ZEROS:
        return "Variables that start as zero. They take no space in the file: the loader clears "
               "the "
               "memory.";
    case REGION_LINKING:
        return "A table for the linker or the loader.";
    default:
        return "For tools only.";
    }
}

const char *layout_get_section_purpose(lode_arena *arena, const char *name, region_kind kind)
{
    for (const char *line = purposes; *line; line = strchr(line, '\n') + 1) {
        const char *text = strchr(line, ' ') + 1;
        if (strncmp(name, line, (size_t)(text - 1 - line)) == 0)
            return arena_string(arena, (lode_string){text, strcspn(text, "\n")}).data;
    }
    return get_kind_purpose(kind);
}

region_kind layout_get_section_kind(const elf_section *section, const char *name)
{
    if (!(section->flags & SHF_ALLOC))
        return relocations_is_table_type(section->type) || section->type == SHT_GROUP
                   ? REGION_LINKING
                   : REGION_TOOLS;
    if (section->type == SHT_NOBITS)
        return REGION_ZEROS;
    if (section->flags & SHF_EXECINSTR)
        return REGION_CODE;
    if (section->type == SHT_NOTE)
        return REGION_HEADERS;
    bool is_unwinding = section->type == SHT_X86_64_UNWIND;
    if ((section->type != SHT_PROGBITS && !is_unwinding) || strncmp(name, ".got", 4) == 0 ||
        strcmp(name, ".interp") == 0)
        return REGION_LINKING;
    return section->flags & SHF_WRITE ? REGION_DATA : REGION_CONSTANTS;
}

/* ---- Formatting of numbers ---- */

short_name layout_format_size(uint64_t size)
{
    if (size < 1024)
        return short_name_format("%lu B", size);
    int power = (63 - __builtin_clzll(size)) / 10;
    return short_name_format("%.1f %ciB", (double)size / (double)(UINT64_C(1) << 10 * power),
                             " KMGTPE"[power]);
}

short_name layout_format_permissions(unsigned permissions)
{
    return (short_name){{permissions & LODE_READ ? 'r' : '-', permissions & LODE_WRITE ? 'w' : '-',
                         permissions & LODE_EXECUTE ? 'x' : '-'}};
}

const char *layout_describe_permissions(unsigned permissions)
{
    static const char words[8][24] = {
        "no access", "execute only",     "write only",     "write and execute",
        "read only", "read and execute", "read and write", "read, write and execute"};
    return words[permissions & 7];
}
