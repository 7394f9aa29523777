/* Selects the symbols to list, and gives each its type letter. */
#include "inspect/nm/internal.h"

#include <ctype.h>

enum {
    SYMBOLS_PER_BATCH = 1024
};

/* Windows' special sections, also with a suffix such as "$4". */
static char get_letter_from_name(lode_string name)
{
    static const struct {
        char name[9];
        char letter;
    } known[] = {{".drectve", 'i'}, {".edata", 'e'}, {".idata", 'i'}, {".pdata", 'p'}};
    for (size_t index = 0; name.size >= strlen(".edata") && index < COUNT_OF(known); index++) {
        /* Each symbol comes here, and two letters rule out nearly all. */
        if (name.data[1] != known[index].name[1] || name.data[2] != known[index].name[2])
            continue;
        lode_string prefix = string_from(known[index].name);
        if (string_starts_with(name, prefix) &&
            (name.size == prefix.size || strchr(".$0123456789", name.data[prefix.size])))
            return known[index].letter;
    }
    return 0;
}

static char get_section_letter(const dump_section *section)
{
    char letter = get_letter_from_name(section->name);
    if (letter)
        return letter;
    if (section->flags & SECTION_CODE)
        return 't';
    if (section->flags & SECTION_DATA)
        return section->flags & SECTION_READONLY ? 'r' : 'd';
    if (!(section->flags & SECTION_CONTENTS))
        return 'b';
    if (section->flags & SECTION_DEBUGGING)
        return 'N';
    return section->flags & SECTION_READONLY ? 'n' : '?';
}

static char get_ifunc_letter(const char *letters, const dump_symbol *symbol)
{
    if (!letters || !letters[0])
        return 'i';
    if (symbol->flags & SYMBOL_GLOBAL)
        return letters[0];
    return (char)(letters[1] ? letters[1] : 'i');
}

static char get_symbol_letter(const nm_file *file, const dump_symbol *symbol)
{
    bool is_weak = symbol->flags & SYMBOL_WEAK;
    bool is_object = symbol->flags & SYMBOL_OBJECT;
    if (symbol->section == IN_COMMON)
        return 'C';
    if (symbol->section == IN_OTHER_FILE)
        return (char)(!is_weak ? 'U' : is_object ? 'v' : 'w');
    if (symbol->flags & SYMBOL_INDIRECT_FUNCTION)
        return get_ifunc_letter(file->options->indirect_letters, symbol);
    if (is_weak)
        return is_object ? 'V' : 'W';
    if (symbol->flags & SYMBOL_UNIQUE)
        return 'u';
    if (!(symbol->flags & (SYMBOL_GLOBAL | SYMBOL_LOCAL)))
        return '?';
    int letter = symbol->section == IN_ABSOLUTE
                     ? 'a'
                     : get_section_letter(&file->object.sections.items[symbol->section]);
    return (char)(symbol->flags & SYMBOL_GLOBAL ? toupper(letter) : letter);
}

static bool is_selected(const nm_options *options, const dump_symbol *symbol)
{
    bool is_undefined = symbol->section == IN_OTHER_FILE;
    if (symbol->flags & SYMBOL_DEBUGGING && !options->lists_debugging_symbols)
        return false;
    if (symbol->flags & SYMBOL_SPECIAL && !options->lists_special_symbols)
        return false;
    if (options->order == ORDER_BY_SIZE && (is_undefined || symbol->section == IN_ABSOLUTE))
        return false;
    if (options->lists_only_defined && is_undefined)
        return false;
    if (options->lists_only_undefined)
        return is_undefined;
    if (options->lists_only_external)
        return is_undefined || symbol->section == IN_COMMON ||
               symbol->flags & (SYMBOL_GLOBAL | SYMBOL_WEAK | SYMBOL_UNIQUE);
    return !(options->omits_weak && symbol->flags & SYMBOL_WEAK);
}

static inline void set_entry(nm_symbol *entry, const nm_file *file, const dump_symbol *symbol,
                             char letter)
{
    bool is_common = symbol->section == IN_COMMON && file->object.format == FORMAT_ELF;
    *entry = (nm_symbol){
        .name = symbol->name,
        .address = symbol->address,
        .size = is_common ? symbol->address : symbol->size,
        .section = symbol->section,
        .flags = symbol->flags,
        .letter = (char)(is_selected(file->options, symbol) ? letter : 0),
    };
}

void nm_add_symbol(nm_file *file, const dump_symbol *symbol, char letter)
{
    VECTOR_PUSH(&file->symbols, (nm_symbol){0});
    set_entry(VECTOR_LAST(&file->symbols), file, symbol, letter);
}

static void collect_plt_symbols(nm_file *file)
{
    label_index labels;
    labels_open(&labels, &file->object, false);
    VECTOR_EACH (label, &labels.all) {
        if (label->symbol.flags & SYMBOL_PLT_ENTRY)
            nm_add_symbol(file, &label->symbol, get_symbol_letter(file, &label->symbol));
    }
    labels_close(&labels);
}

static void collect_elf_batch(void *context, size_t batch, size_t)
{
    nm_file *file = context;
    size_t end = (batch + 1) * SYMBOLS_PER_BATCH;
    for (uint32_t index = (uint32_t)(batch * SYMBOLS_PER_BATCH);
         index < end && index < file->table_end; index++) {
        symbols_prefetch_name(&file->object.tables[file->table], index);
        dump_symbol symbol = elf_object_get_symbol(&file->object, file->table, index);
        set_entry(&file->symbols.items[index], file, &symbol,
                  (char)(index ? get_symbol_letter(file, &symbol) : 0));
    }
}

static void collect_coff(nm_file *file)
{
    const dump_object *object = &file->object;
    memset(file->symbols.items, 0, file->table_end * sizeof(nm_symbol));
    for (uint32_t index = 0; index < file->table_end; index = object_next_symbol(object, index)) {
        dump_symbol symbol = coff_object_get_symbol(object, index);
        set_entry(&file->symbols.items[index], file, &symbol, get_symbol_letter(file, &symbol));
    }
}

bool nm_collect_symbols(nm_file *file)
{
    dump_object *object = &file->object;
    if (object->format == FORMAT_ELF && file->table == TABLE_STATIC && nm_collect_lto_symbols(file))
        return file->symbols.count > 0;
    object_open_symbols(object);
    uint32_t end = object_get_symbol_end(object, file->table);
    if (end <= object_get_first_symbol(object))
        return false;
    VECTOR_RESERVE(&file->symbols, end);
    file->symbols.count = file->table_end = end;
    if (object->format == FORMAT_ELF)
        parallel_for(nm_pool(file), (end - 1) / SYMBOLS_PER_BATCH + 1, collect_elf_batch, file);
    else
        collect_coff(file);
    if (file->options->lists_plt_symbols)
        collect_plt_symbols(file);
    return true;
}
