/* Copy relocations and canonical PLT entries. They give a shared library's symbol a fixed address
 * in an executable, which code that is not position-independent requires.
 *
 * A function gets a canonical PLT entry. For a variable the executable reserves space, a copy
 * relocation makes the loader copy the initial value there, and the library is bound to the copy.
 */
#include "base/radix_sort.h"
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"
#include "link/synthetic/got.h"

static void sort_variables_by_address(linker *link, const input_file *library)
{
    shared_file *details = library->library;
    details->variables_by_address = ARENA_ARRAY(&link->arena, uint64_t, library->symbols.count);
    for (uint32_t index = library->symbols.first_global; index < library->symbols.count; index++) {
        elf_symbol record = read_input_symbol(&library->symbols, index);
        if (record.section != SHN_UNDEF && record.size && ELF64_ST_TYPE(record.info) != STT_FUNC)
            details->variables_by_address[details->variable_count++] = record.value << 32 | index;
    }
    sort_by_upper_half(details->variables_by_address, details->variable_count);
}

/* May move `link->symbols`. */
static symbol_id get_alias_id(linker *link, const input_file *library, uint32_t index)
{
    const char *version = get_library_version_name(library, index);
    if (library_exports(library, index) || !version)
        return library_symbol_id(link, library, index);
    symbol_id id = symbols_add(link, format_versioned_name(link, object_symbol_name(library, index),
                                                           string_from(version)));
    define_shared(&link->symbols[id], library, index);
    return id;
}

/* Other names and versions of the variable, as "environ" is of "__environ", must move with it. */
static void move_aliases(linker *link, link_symbol copy, const elf_symbol *record)
{
    const input_file *library = link->libraries.items[copy.object];
    const shared_file *details = library->library;
    if (!details->variables_by_address)
        sort_variables_by_address(link, library);
    const uint64_t *variables = details->variables_by_address;
    uint32_t key = (uint32_t)record->value;
    for (size_t position = find_by_upper_half(variables, details->variable_count, key);
         position < details->variable_count && variables[position] >> 32 == key; position++) {
        uint32_t index = (uint32_t)variables[position];
        elf_symbol other = read_input_symbol(&library->symbols, index);
        if (other.value != record->value || other.section != record->section ||
            other.size > record->size)
            continue;
        symbol_id id = get_alias_id(link, library, index);
        link_symbol *alias = &link->symbols[id];
        if (alias->precedence != SYMBOL_SHARED || alias->object != copy.object ||
            alias->index != index || alias->section != SECTION_NONE)
            continue;
        alias->section = copy.section;
        alias->value = copy.value;
        alias->is_preemptible = alias->is_exported = true;
        obtain_symbol_aux(link, id);
    }
}

/* Whether the library's memory at `address` is read-only once it is relocated. */
static bool is_read_only(const input_file *library, uint64_t address)
{
    for (uint32_t index = 0; index < library->elf.segment_count; index++) {
        elf_segment segment = elf_segment_at(&library->elf, index);
        if (address - segment.virtual_address < segment.memory_size &&
            (segment.type == PT_GNU_RELRO || (segment.type == PT_LOAD && !(segment.flags & PF_W))))
            return true;
    }
    return false;
}

static void allocate_copy_relocation(linker *link, symbol_id id, const elf_symbol *record)
{
    link_symbol *symbol = &link->symbols[id];
    const input_file *library = link->libraries.items[symbol->object];
    synthetic_kind which =
        is_read_only(library, record->value) &&
                section_is_live(get_synthetic_section(link, SYNTHETIC_DYNBSS_RELRO))
            ? SYNTHETIC_DYNBSS_RELRO
            : SYNTHETIC_DYNBSS;
    /* A symbol has no alignment of its own: it gets as much of its section's as its address has. */
    elf_section origin = read_input_section(&library->elf, record->section);
    unsigned alignment = (unsigned)__builtin_ctzll(record->value | max_u64(origin.alignment, 1));
    input_section *home = get_synthetic_section(link, which);
    if (!section_is_live(home))
        report_error(link->report, NULL, "the script discards %s, which the copy of '%.*s' needs",
                     home->name, STRING_ARGS(get_symbol_name(symbol)));
    home->alignment = (uint8_t)max_u64(home->alignment, alignment);
    symbol->section = link->synthetic[which];
    symbol->value = align_up(home->size, UINT64_C(1) << alignment);
    symbol->is_exported = true;
    home->size = symbol->value + record->size;
    obtain_symbol_aux(link, id)->is_copy = true;
    link->objects.items[0]->has_gnu_symbols |= ELF64_ST_BIND(record->info) == STB_GNU_UNIQUE;
    move_aliases(link, *symbol, record);
}

/* Assembly often leaves a symbol without a type. */
static bool is_function(const input_file *library, const link_symbol *symbol,
                        const elf_symbol *record)
{
    return symbol->type == STT_FUNC ||
           (symbol->type == STT_NOTYPE && record->size == 0 &&
            record->section < library->elf.section_count &&
            (read_input_section(&library->elf, record->section).flags & SHF_EXECINSTR));
}

/* Returns why the variable cannot have a copy, or NULL. */
static const char *check_copy_relocation(const linker *link, const input_file *library,
                                         const elf_symbol *record)
{
    if (link->options->forbids_copy_relocations)
        return "-z nocopyreloc is set";
    if (link->options->needs_indirect_extern_access == LINK_YES)
        return "-z indirect-extern-access is set";
    if (ELF64_ST_VISIBILITY(record->other) == STV_PROTECTED)
        return "it is protected";
    if (record->section >= library->elf.section_count)
        return "it is in no section";
    return record->size == 0 ? "its size is 0" : nullptr;
}

void allocate_copy_or_canonical_plt(linker *link, symbol_id id)
{
    link_symbol *symbol = &link->symbols[id];
    if (symbol->section != SECTION_NONE)
        return;
    const input_file *library = link->libraries.items[symbol->object];
    elf_symbol record = get_symbol_record(link, symbol);
    lode_buffer name = {};
    if (is_function(library, symbol, &record)) {
        symbol->needs |= NEEDS_PLT;
        if (ELF64_ST_VISIBILITY(record.other) == STV_PROTECTED)
            report_object(
                link->report, SEVERITY_ERROR, library,
                "the protected function '%s' would have a second address in the executable; "
                "compile the code that takes its address with -fPIE",
                describe_name(&name, link, get_symbol_name(symbol)));
    } else if (check_copy_relocation(link, library, &record)) {
        report_object(link->report, SEVERITY_ERROR, library,
                      "'%s' cannot be copied: %s; compile the code that uses it with -fPIC",
                      describe_name(&name, link, get_symbol_name(symbol)),
                      check_copy_relocation(link, library, &record));
    } else {
        allocate_copy_relocation(link, id, &record);
    }
    VECTOR_FREE(&name);
}
