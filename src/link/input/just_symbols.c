/* --just-symbols: turns the global symbols of an executable or object into an object of absolute
 * symbols, so that the output can refer to code that is loaded separately, such as a ROM's. */
#include "link/input/inputs.h"

#include "link/input/memory_object.h"

static void import_symbol(memory_object *object, const elf_file *elf, const elf_symbols *symbols,
                          uint32_t index)
{
    elf_symbol record = read_input_symbol(symbols, index);
    const char *name = elf_string_at(symbols->names, record.name);
    if (!name || record.section == SHN_UNDEF || record.section == SHN_COMMON ||
        ELF64_ST_BIND(record.info) == STB_LOCAL)
        return;
    uint32_t section = elf_symbol_section(symbols, index, &record);
    if (elf->header.type == ET_REL && section && section < elf->section_count)
        record.value += read_input_section(elf, section).address;
    record.section = SHN_ABS;
    memory_object_add_symbol(object, string_from(name), record);
}

/* Returns the cause of an error, or NULL. */
static const char *import_symbols(const linker *link, memory_object *object, lode_string contents)
{
    elf_file elf;
    elf_status status = elf_open(&elf, contents.data, contents.size);
    if (status != ELF_OK)
        return elf_status_text(status);
    if (get_object_target(contents) != link->target || !link->target)
        return "the file is for another target";
    if (elf.header.type == ET_DYN)
        return "the file is position-independent, so its symbols have no fixed addresses";
    elf_symbols symbols = {};
    for (uint32_t index = 1; index < elf.section_count && status == ELF_OK; index++) {
        if (read_input_section(&elf, index).type == SHT_SYMTAB)
            status = elf_open_symbols(&elf, index, &symbols);
    }
    if (status != ELF_OK)
        return elf_status_text(status);
    if (!symbols.count)
        return "the file has no symbol table";
    for (uint32_t index = symbols.first_global; index < symbols.count; index++)
        import_symbol(object, &elf, &symbols, index);
    object->flags = elf.header.flags;
    return nullptr;
}

input_file *import_symbols_file(linker *link, const char *path)
{
    found_file file;
    int error = open_file(link, path, &file);
    if (!error && !link->target)
        link->target = get_object_target(file.contents);
    memory_object symbols = {};
    const char *cause = error ? strerror(error) : import_symbols(link, &symbols, file.contents);
    if (cause) {
        report_error(link->report, FILE_LOCATION(path), "--just-symbols cannot import symbols: %s",
                     cause);
        return nullptr;
    }
    input_file *object = ARENA_NEW(&link->arena, input_file);
    object->path = file.path;
    object->contents = memory_object_finish(link, &symbols);
    object->has_only_symbols = true;
    return object;
}
