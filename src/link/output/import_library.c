/* --out-implib: an object with the output's global symbols as absolute ones. Linking with it is the
 * same as passing the output to --just-symbols. */
#include "link/passes.h"

#include "base/output_file.h"
#include "link/input/memory_object.h"
#include "link/relocation/addresses.h"
#include "link/symbol/symbol_table.h"

static bool is_imported(const linker *link, const link_symbol *symbol)
{
    return symbol_is_defined_here(symbol) && symbol->precedence != SYMBOL_LINKER_DEFINED &&
           section_is_live(&link->sections[symbol->section]) &&
           !(has_hidden_visibility(symbol) && link->options->output_kind == LINK_SHARED);
}

void write_import_library(linker *link)
{
    const char *path = link->options->import_library_path;
    if (!path)
        return;
    memory_object object = {.flags = link->header_flags};
    VECTOR_EACH (id, &link->globals) {
        const link_symbol *symbol = &link->symbols[*id];
        if (!is_imported(link, symbol))
            continue;
        elf_symbol record = make_output_symbol(link, symbol);
        record.section = SHN_ABS;
        memory_object_add_symbol(&object, get_symbol_name(symbol), record);
    }
    int error = output_write_file(path, memory_object_finish(link, &object), 0666);
    if (error)
        report_error(link->report, FILE_LOCATION(path), "cannot write: %s", strerror(error));
}
