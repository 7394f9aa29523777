/* Determines whether a program is freestanding, with `_start`, or uses the C library, with `main`.
 */
#include "elf/reader.h"
#include "run/build/build.h"

#include <elf.h>

static bool is_windows_name(const char *name)
{
    static const char *const prefixes[] = {"ExitProcess", "GetStdHandle", "WinMain",
                                           "mainCRTStartup"};
    const char *plain = name + strspn(name, "_");
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (string_starts_with(string_from(plain), string_from(prefixes[index])))
            return true;
    }
    return strcmp(name, "_main") == 0;
}

void build_note_windows(run_job *job)
{
    report_note(job->report, NULL,
                "this looks like a program for Windows: run it with '-f win64' or '-f win32'");
}

static void scan_symbols(build_entries *entries, const build_unit *unit, const elf_file *file,
                         const elf_symbols *symbols)
{
    for (uint32_t index = 0; index < symbols->count; index++) {
        elf_symbol symbol = elf_symbol_at(symbols, index);
        const char *name = elf_string_at(symbols->names, symbol.name);
        entries->has_references |= index > 0 && symbol.section == SHN_UNDEF;
        entries->is_for_windows |= name && index >= symbols->first_global && is_windows_name(name);
        if (!name || symbol.section == SHN_UNDEF)
            continue;
        bool is_start = strcmp(name, "_start") == 0;
        if (!is_start && strcmp(name, "main") != 0)
            continue;
        if (index >= symbols->first_global) {
            *(is_start ? &entries->has_start : &entries->has_main) = true;
            if (symbol.section < file->section_count &&
                !(elf_section_at(file, symbol.section).flags & SHF_EXECINSTR)) {
                entries->data_name = name;
                entries->data_path = unit->path;
            }
        } else {
            entries->local_name = name;
            entries->local_path = unit->path;
        }
    }
}

static void scan_object(build_entries *entries, const build_unit *unit)
{
    elf_file file;
    if (elf_open(&file, unit->object.data, unit->object.size) != ELF_OK) {
        entries->is_partly_unknown = true;
        return;
    }
    entries->is_i386 |= file.header.machine == EM_386;
    for (uint32_t index = 0; index < file.section_count; index++) {
        elf_symbols symbols;
        if (elf_section_at(&file, index).type == SHT_SYMTAB &&
            elf_open_symbols(&file, index, &symbols) == ELF_OK)
            scan_symbols(entries, unit, &file, &symbols);
    }
}

static bool check_entries(run_job *job, const build_entries *entries)
{
    const run_options *options = job->options;
    const lode_location *location = FILE_LOCATION(options->files.items[0]);
    VECTOR_EACH (library, &options->libraries) {
        if (entries->has_start && strcmp(*library, "c") == 0) {
            report_error(job->report, location,
                         "a program with its own '_start' runs bare, and the C library works only "
                         "after its own start-up code");
            report_note(job->report, NULL, "rename '_start' to 'main'");
            return false;
        }
    }
    if (entries->data_name) {
        report_error(job->report, FILE_LOCATION(entries->data_path),
                     "the program cannot start at '%s', which is in a section for data",
                     entries->data_name);
        report_note(job->report, NULL, "in assembly, put 'section .text' before it");
        return false;
    }
    if (entries->has_start || entries->has_main)
        return true;
    if (entries->local_name) {
        report_error(job->report, FILE_LOCATION(entries->local_path),
                     "the program cannot start at '%s', which is not global", entries->local_name);
        report_note(job->report, NULL, "in assembly, add the line 'global %s'",
                    entries->local_name);
        return false;
    }
    if (entries->is_partly_unknown || options->libraries.count)
        return true;
    report_error(job->report, location, "the program has no entry point");
    if (entries->is_for_windows)
        build_note_windows(job);
    else
        report_note(job->report, NULL,
                    "define a global '_start' to run bare, or 'main' to get the C library");
    return false;
}

bool build_find_entries(run_job *job, const build_unit *units, build_entries *entries)
{
    *entries = (build_entries){.is_i386 = run_targets_i386(job->options)};
    for (size_t index = 0; index < job->options->files.count; index++)
        scan_object(entries, &units[index]);
    return check_entries(job, entries);
}
