/* Gives each defined symbol its section and value, and finds symbols that are defined twice. */
#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"

#define WARNING_PREFIX ".gnu.warning."

enum {
    DUPLICATES_WITH_LINES = 5 /* of each object */
};

static void define_common(linker *link, input_file *object, const elf_symbol *record,
                          link_symbol *symbol)
{
    bool is_large = record->section == SHN_LARGE_COMMON;
    bool is_tls = ELF64_ST_TYPE(record->info) == STT_TLS;
    symbol->type = is_tls ? STT_TLS : STT_OBJECT;
    if (link->options->is_relocatable && !link->options->allocates_commons &&
        !link->script->allocates_commons) {
        link_choice choice = link->options->uses_common_type;
        if (!is_tls && (choice == LINK_DEFAULT ? ELF64_ST_TYPE(record->info) == STT_COMMON
                                               : choice == LINK_YES))
            symbol->type = STT_COMMON;
        return;
    }
    symbol->section = object->first_section + object->section_count++;
    input_section *section = &link->sections[symbol->section];
    *section = (input_section){
        .name = is_tls     ? ".tcommon"
                : is_large ? "LARGE_COMMON"
                           : "COMMON",
        .size = symbol->value,
        .object = object->order,
        .flags = SHF_ALLOC | SHF_WRITE | (is_tls ? SHF_TLS : 0) | (is_large ? SHF_LARGE : 0),
        .type = SHT_NOBITS,
        .alignment = symbol->common_alignment,
    };
    classify_section(link, object, section);
    symbol->value = 0;
    if (section->size >> 48 || section->alignment >= 32)
        (void)OBJECT_ERROR(object, "a common symbol has an impossible size or alignment");
}

/* Old start files have a .gnu.linkonce section for what compilers now put in a COMDAT group. */
static bool is_deduplicable(const input_section *section)
{
    return (section->flags & SHF_GROUP) || is_linkonce_section(section);
}

static bool is_linkonce_copy(const input_section *first, const input_section *second)
{
    return is_deduplicable(first) && is_deduplicable(second) &&
           is_linkonce_section(first) != is_linkonce_section(second);
}

/* Two names for one thing are no conflict, and neither is a copy in a section that is dropped. */
static void check_duplicate(const linker *link, input_file *object, uint32_t index,
                            const elf_symbol *record)
{
    const link_symbol *symbol = &link->symbols[get_object_global(object, index)];
    if ((object->has_only_symbols || link->objects.items[symbol->object]->has_only_symbols) &&
        !link->options->rejects_imported_duplicates)
        return;
    link_symbol second = {0};
    symbol_locate(object, index, record, &second);
    elf_symbol first = get_symbol_record(link, symbol);
    bool is_same_place = first.section == record->section && first.value == record->value &&
                         (second.is_absolute || symbol->object == object->order);
    link_symbol winner = {};
    symbol_locate(link->objects.items[symbol->object], symbol->index, &first, &winner);
    if (is_same_place || link->sections[second.section].is_discarded ||
        is_linkonce_copy(&link->sections[winner.section], &link->sections[second.section]))
        return;
    lode_buffer name = {0};
    lode_buffer line = {0};
    if (object->report.error_count + object->report.warning_count < DUPLICATES_WITH_LINES)
        append_source_line(&line, link, &link->sections[second.section], second.value);
    report_object(
        &object->report, get_recoverable_severity(link), object,
        "duplicate symbol '%s' (%s+0x%lx)%.*s", describe_name(&name, link, get_symbol_name(symbol)),
        link->sections[second.section].name, second.value, STRING_ARGS(buffer_string(&line)));
    VECTOR_FREE(&line);
    name.count = 0;
    report_note(&object->report, NULL, "first defined in %s",
                describe_object(&name, link->objects.items[symbol->object]));
    VECTOR_FREE(&name);
}

/* The record is one that has lost to the symbol's definition. */
static void warn_about_common(const linker *link, input_file *object, const link_symbol *symbol,
                              const elf_symbol *record)
{
    if (record->section != SHN_COMMON && symbol->precedence != SYMBOL_COMMON)
        return;
    lode_buffer name = {0};
    lode_buffer other = {0};
    report_object(&object->report, SEVERITY_WARNING, object, "the common symbol '%s' is also in %s",
                  describe_name(&name, link, get_symbol_name(symbol)),
                  describe_object(&other, link->objects.items[symbol->object]));
    VECTOR_FREE(&name);
    VECTOR_FREE(&other);
}

/* The code that was compiled with the common symbol would access memory past the definition. */
static void check_common_size(const linker *link, input_file *object, const link_symbol *symbol,
                              const elf_symbol *common)
{
    uint64_t size = get_symbol_record(link, symbol).size;
    if (size == 0 || size >= common->size)
        return;
    const object_vector *files =
        symbol->precedence == SYMBOL_SHARED ? &link->libraries : &link->objects;
    lode_buffer name = {};
    lode_buffer other = {};
    report_object(&object->report, SEVERITY_WARNING, object,
                  "the common symbol '%s' has size %lu, but its definition in %s has size %lu",
                  describe_name(&name, link, get_symbol_name(symbol)), common->size,
                  describe_object(&other, files->items[symbol->object]), size);
    VECTOR_FREE(&name);
    VECTOR_FREE(&other);
}

static void define_object_symbols(linker *link, input_file *object, link_worker *worker)
{
    (void)worker;
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        elf_symbol record = read_input_symbol(&object->symbols, index);
        if (UNLIKELY(record.other & STO_VARIANT_CALL))
            link->symbols[get_object_global(object, index)].other_flags = STO_VARIANT_CALL;
        if (record.section == SHN_UNDEF)
            continue;
        link_symbol *symbol = &link->symbols[get_object_global(object, index)];
        bool is_common = record.section == SHN_COMMON || record.section == SHN_LARGE_COMMON;
        if (UNLIKELY(is_common) &&
            (symbol->precedence == SYMBOL_STRONG || symbol->precedence == SYMBOL_SHARED))
            check_common_size(link, object, symbol, &record);
        if (symbol->precedence == SYMBOL_SHARED) /* the record is a common symbol's */
            continue;
        if (symbol->object != object->order || symbol->index != index) {
            if (UNLIKELY(link->options->warns_about_commons))
                warn_about_common(link, object, symbol, &record);
            if (ELF64_ST_BIND(record.info) == STB_GLOBAL && !is_common &&
                !link->options->allows_duplicates)
                check_duplicate(link, object, index, &record);
        } else if (symbol->precedence == SYMBOL_COMMON) {
            define_common(link, object, &record, symbol);
        } else {
            symbol_locate(object, index, &record, symbol);
            if (UNLIKELY(symbol->type == STT_GNU_IFUNC ||
                         ELF64_ST_BIND(record.info) == STB_GNU_UNIQUE))
                object->has_gnu_symbols = true;
        }
    }
}

/* A section ".gnu.warning.NAME" holds a text to show to whoever uses NAME. */
static symbol_id warned_symbol(const linker *link, const char *section_name)
{
    lode_string name = string_from(section_name);
    if (!string_starts_with(name, STRING(WARNING_PREFIX)))
        return 0;
    return symbols_find(link, string_skip(name, strlen(WARNING_PREFIX)));
}

static void add_warning(linker *link, symbol_id id, elf_bytes bytes)
{
    const char *text = (const char *)bytes.data;
    link->symbols[id].has_warning = true;
    VECTOR_PUSH(&link->warnings, (symbol_warning){id, {text, strnlen(text, bytes.size)}});
}

/* A section ".gnu.warning", without a name, warns of linking the object at all. */
static void find_warnings(linker *link, const input_file *object)
{
    OBJECT_EACH_SECTION (section, link, object) {
        if (section->data && strcmp(section->name, ".gnu.warning") == 0 &&
            !link->options->is_relocatable)
            report_object(link->report, SEVERITY_WARNING, object, "%.*s",
                          (int)min_u64(section->size, INT32_MAX), (const char *)section->data);
        symbol_id id = warned_symbol(link, section->name);
        if (id && section->data)
            add_warning(link, id, (elf_bytes){section->data, section->size});
    }
}

/* A library's warning holds only where its definition is the one in use. */
static void find_library_warnings(linker *link, const input_file *library)
{
    for (uint32_t index = 1; index < library->elf.section_count; index++) {
        elf_section header = read_input_section(&library->elf, index);
        const char *name = elf_string_at(library->section_names, header.name);
        symbol_id id = name ? warned_symbol(link, name) : 0;
        elf_bytes bytes;
        if (link->symbols[id].precedence == SYMBOL_SHARED &&
            link->symbols[id].object == library->order &&
            elf_section_contents(&library->elf, &header, &bytes) == ELF_OK && bytes.size)
            add_warning(link, id, bytes);
    }
}

void define_symbols(linker *link)
{
    for_each_object(link, define_object_symbols);
    locate_aliases(link);
    VECTOR_EACH (object, &link->objects) {
        if ((*object)->has_notable_sections)
            find_warnings(link, *object);
    }
    VECTOR_EACH (library, &link->libraries)
        find_library_warnings(link, *library);
}

void release_symbol_warnings(linker *link)
{
    VECTOR_FREE(&link->warnings);
}
