/* An ELF file as objdump sees it. The tables that only describe other sections are not sections. */
#include "inspect/elf/relocations.h"
#include "inspect/object/object.h"

#include "base/memory.h"
#include "format/load_address.h"
#include "inspect/elf/debug_sections.h"

enum {
    X86_PAGE_SIZE = 4096,
    SECTION_LARGE_COMMON = 0xff02,
};

/* ---- Sections ---- */

static unsigned get_flags_from_name(lode_string name)
{
    if (string_starts_with(name, STRING(".debug")) || string_starts_with(name, STRING(".zdebug")) ||
        string_starts_with(name, STRING(".gnu.debuglto_.debug_")) ||
        string_starts_with(name, STRING(".gnu.linkonce.wi.")))
        return SECTION_DEBUGGING | SECTION_OCTETS;
    if (string_starts_with(name, STRING(".note.gnu")) ||
        string_starts_with(name, STRING(".gnu.build.attributes")))
        return SECTION_OCTETS;
    if (string_starts_with(name, STRING(".line")) || string_starts_with(name, STRING(".stab")) ||
        string_equal(name, STRING(".gdb_index")))
        return SECTION_DEBUGGING;
    return 0;
}

static bool is_comdat_group(const elf_view *view, const elf_section *header)
{
    elf_bytes words;
    return elf_section_contents(&view->elf, header, &words) == ELF_OK && words.size >= 4 &&
           elf_read32(&(elf_cursor){words.data, view->format}) & GRP_COMDAT;
}

static unsigned get_section_flags(const elf_view *view, const elf_section *header, lode_string name)
{
    unsigned flags = elf_memory_flags(header);
    if (!(flags & SECTION_ALLOC))
        flags |= get_flags_from_name(name);
    if (header->flags & SHF_TLS)
        flags |= SECTION_THREAD_LOCAL;
    if (header->flags & SHF_EXCLUDE)
        flags |= SECTION_EXCLUDE;
    if (header->type == SHT_GROUP)
        flags |= SECTION_GROUP | (is_comdat_group(view, header) ? SECTION_ONCE_DISCARD : 0);
    if (!(header->flags & SHF_GROUP) && string_starts_with(name, STRING(".gnu.linkonce")))
        flags |= SECTION_ONCE_DISCARD;
    return flags;
}

static unsigned alignment_power(uint64_t alignment)
{
    return alignment ? (unsigned)__builtin_ctzll(alignment) : 0;
}

static bool is_compressed(const elf_section *header, lode_string name)
{
    return header->flags & SHF_COMPRESSED || string_starts_with(name, STRING(".zdebug"));
}

static bool is_decompressed(const dump_object *object, const elf_section *header, lode_string name)
{
    return is_compressed(header, name) && !object->reading.keeps_compressed;
}

static void set_decompressed_size(const elf_view *view, const elf_section *header,
                                  dump_section *section)
{
    compressed_section compressed;
    if (!debug_open_compressed(view, header, &compressed))
        return;
    section->size = compressed.size;
    if (header->flags & SHF_COMPRESSED)
        section->alignment_power = alignment_power(compressed.alignment);
}

static void add_section(dump_object *object, uint32_t index, const elf_section *header,
                        bool has_load_address)
{
    const elf_view *view = &object->elf.view;
    dump_section section = {
        .name = string_from(view_get_section_name(view, header)),
        .address = header->address,
        .load_address = has_load_address && header->flags & SHF_ALLOC
                            ? elf_load_address(&view->elf, header)
                            : header->address,
        .size = header->size,
        .offset = header->offset,
        .alignment_power = alignment_power(header->alignment),
        .header = index,
    };
    section.flags = get_section_flags(view, header, section.name);
    if (is_compressed(header, section.name))
        section.flags |= SECTION_COMPRESSED;
    if (is_decompressed(object, header, section.name))
        set_decompressed_size(view, header, &section);
    object->elf.section_indexes[index] = (uint32_t)object->sections.count;
    VECTOR_PUSH(&object->sections, section);
}

static bool is_relocation_table(const elf_section *header)
{
    return relocations_is_table_type(header->type);
}

/* Whether these are relocations for the linker, which belong to another section. */
static bool relocates_a_section(const elf_view *view, const elf_section *header, uint32_t symbols)
{
    bool is_linked = view->elf.header.type == ET_EXEC || view->elf.header.type == ET_DYN;
    if (!is_relocation_table(header) || (is_linked && header->flags & SHF_ALLOC) || !symbols ||
        header->link != symbols || !header->info || header->info >= view->elf.section_count)
        return false;
    elf_section target = view_get_section(view, header->info);
    return !is_relocation_table(&target);
}

static bool is_section(const elf_view *view, uint32_t index, const elf_section *header,
                       uint32_t symbols)
{
    if (header->type == SHT_STRTAB)
        return index != view->elf.section_names_index &&
               !(symbols && index == view_get_section(view, symbols).link);
    return header->type != SHT_NULL && header->type != SHT_SYMTAB &&
           header->type != SHT_SYMTAB_SHNDX && !relocates_a_section(view, header, symbols);
}

/* All groups come right after the first member of any, unless they came before. */
static void add_groups(dump_object *object, uint32_t first)
{
    for (uint32_t index = first; index < object->elf.view.elf.section_count; index++) {
        elf_section header = view_get_section(&object->elf.view, index);
        if (header.type == SHT_GROUP)
            add_section(object, index, &header, false);
    }
}

/* Binutils lists the dynamic symbols before relocations that use them, and the users of the dynamic
 * strings before those. That shows only where a tool such as patchelf has moved the tables. */
static void add_earlier_needs(dump_object *object, uint32_t index, const elf_section *header,
                              bool has_load_address)
{
    const elf_view *view = &object->elf.view;
    uint32_t count = view->elf.section_count;
    bool is_strings = header->type == SHT_STRTAB && header->flags & SHF_ALLOC &&
                      index == view_find_type(view, SHT_STRTAB);
    uint32_t symbols = is_strings                    ? view_find_type(view, SHT_DYNSYM)
                       : is_relocation_table(header) ? header->link
                                                     : 0;
    if (symbols <= index || symbols >= count || view_get_section(view, symbols).type != SHT_DYNSYM)
        return;
    for (uint32_t other = is_strings ? index + 1 : symbols; other <= symbols; other++) {
        elf_section need = view_get_section(view, other);
        if (object->elf.section_indexes[other] == IN_ABSOLUTE &&
            (!is_strings || need.link == index))
            add_section(object, other, &need, has_load_address);
    }
}

static void read_sections(dump_object *object, uint32_t symbols)
{
    const elf_view *view = &object->elf.view;
    uint32_t count = view->elf.section_count;
    bool has_load_address = elf_has_load_addresses(&view->elf);
    bool has_all_groups = false;
    /* Not from the arena, whose first block would cost each member of an archive a mapping. */
    object->elf.section_indexes = memory_resize(NULL, (size_t)count + 1, sizeof(uint32_t));
    for (uint32_t index = 0; index <= count; index++)
        object->elf.section_indexes[index] = IN_ABSOLUTE;
    VECTOR_RESERVE(&object->sections, count);
    for (uint32_t index = 1; index < count; index++) {
        elf_section header = view_get_section(view, index);
        if (header.type == SHT_SYMTAB || header.type == SHT_DYNSYM)
            object->flags |= FILE_HAS_SYMS;
        if (!is_section(view, index, &header, symbols) ||
            object->elf.section_indexes[index] != IN_ABSOLUTE)
            continue;
        add_earlier_needs(object, index, &header, has_load_address);
        add_section(object, index, &header, has_load_address);
        if (header.flags & SHF_GROUP && !has_all_groups) {
            add_groups(object, index + 1);
            has_all_groups = true;
        }
    }
}

static void attach_relocations(dump_object *object, uint32_t symbols)
{
    const elf_view *view = &object->elf.view;
    for (uint32_t index = 1; index < view->elf.section_count; index++) {
        elf_section header = view_get_section(view, index);
        if (!relocates_a_section(view, &header, symbols) ||
            object->elf.section_indexes[header.info] == IN_ABSOLUTE)
            continue;
        dump_section *target = &object->sections.items[object->elf.section_indexes[header.info]];
        target->flags |= SECTION_RELOC;
        target->relocations_header = index;
        object->flags |= FILE_HAS_RELOC;
    }
}

/* Whether each loaded section has the same offset within a page in the file and in memory. Binutils
 * knows the size of a page only for the machines that it disassembles. */
static bool can_be_paged_in(const dump_object *object)
{
    VECTOR_EACH (section, &object->sections) {
        if (object->code_bits && section->flags & SECTION_LOAD && section->size &&
            (section->address - section->offset) % X86_PAGE_SIZE)
            return false;
    }
    return object->elf.view.elf.segment_count;
}

bool elf_object_open(dump_object *object)
{
    if (!view_open(&object->elf.view, object->out, object->input))
        return false;
    const elf_file *file = &object->elf.view.elf;
    if (file->header.type == ET_CORE) {
        OBJECT_ERROR(object, "this is a core file, which only 'lode readelf' reads");
        return false;
    }
    object->format = FORMAT_ELF;
    object->entry = file->header.entry;
    object->flags = (file->header.type == ET_EXEC ? FILE_EXEC_P : 0) |
                    (file->header.type == ET_DYN ? FILE_DYNAMIC : 0);
    elf_object_identify_machine(object);
    uint32_t symbols = view_find_type(&object->elf.view, SHT_SYMTAB);
    read_sections(object, symbols);
    attach_relocations(object, symbols);
    if (can_be_paged_in(object))
        object->flags |= FILE_D_PAGED;
    return true;
}

elf_bytes elf_object_get_contents(dump_object *object, const dump_section *section)
{
    const elf_view *view = &object->elf.view;
    elf_section header = view_get_section(view, section->header);
    if (is_decompressed(object, &header, section->name))
        return debug_decompress(view, &header, &object->arena);
    return view_get_contents(view, &header);
}

/* ---- Symbols ---- */

static void open_table(symbol_table *table, const elf_view *view, uint32_t type)
{
    uint32_t index = view_find_type(view, type);
    if (index)
        symbols_open(table, view, index);
}

/* Without section headers, a symbol's type decides which of these it is said to be in. */
enum {
    IMPLIED_TEXT,
    IMPLIED_DATA,
    IMPLIED_TLS,
};

static void open_table_without_sections(dump_object *object)
{
    const elf_view *view = &object->elf.view;
    dynamic_table dynamic = view_read_dynamic(view);
    if (!dynamic.count || !symbols_open_dynamic(&object->tables[TABLE_DYNAMIC], view, &dynamic))
        return;
    VECTOR_PUSH(&object->sections, (dump_section){.name = STRING(".text"), .flags = SECTION_CODE});
    VECTOR_PUSH(&object->sections, (dump_section){.name = STRING(".data"), .flags = SECTION_DATA});
    VECTOR_PUSH(&object->sections, (dump_section){.name = STRING(".tdata"), .flags = SECTION_DATA});
}

static uint32_t get_implied_section(const elf_symbol *symbol)
{
    unsigned type = ELF64_ST_TYPE(symbol->info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return IMPLIED_TEXT;
    return type == STT_OBJECT ? IMPLIED_DATA : type == STT_TLS ? IMPLIED_TLS : IN_ABSOLUTE;
}

void elf_object_open_symbols(dump_object *object)
{
    if (!object->elf.view.elf.section_count)
        open_table_without_sections(object);
    open_table(&object->tables[TABLE_STATIC], &object->elf.view, SHT_SYMTAB);
    open_table(&object->tables[TABLE_DYNAMIC], &object->elf.view, SHT_DYNSYM);
    if (!object->reading.uses_debug_file)
        return;
    elf_object_find_debug_file(object);
    if (object->debug.section_indexes)
        open_table(&object->tables[TABLE_SEPARATE], &object->debug.view, SHT_SYMTAB);
}

static uint16_t get_symbol_flags(const elf_symbol *symbol)
{
    static const uint16_t bindings[16] = {[STB_LOCAL] = SYMBOL_LOCAL,
                                          [STB_GLOBAL] = SYMBOL_GLOBAL,
                                          [STB_WEAK] = SYMBOL_WEAK,
                                          [STB_GNU_UNIQUE] = SYMBOL_UNIQUE};
    static const uint16_t types[16] = {
        [STT_OBJECT] = SYMBOL_OBJECT,
        [STT_FUNC] = SYMBOL_FUNCTION,
        [STT_SECTION] = SYMBOL_SECTION | SYMBOL_DEBUGGING,
        [STT_FILE] = SYMBOL_FILE | SYMBOL_DEBUGGING,
        [STT_COMMON] = SYMBOL_OBJECT,
        [STT_GNU_IFUNC] = SYMBOL_INDIRECT_FUNCTION,
    };
    return bindings[ELF64_ST_BIND(symbol->info)] | types[ELF64_ST_TYPE(symbol->info)];
}

dump_symbol elf_object_get_symbol(const dump_object *object, table_kind table, uint32_t index)
{
    const symbol_table *symbols = &object->tables[table];
    const elf_part *part = table == TABLE_SEPARATE ? &object->debug : &object->elf;
    elf_symbol record = symbols_get(symbols, index);
    uint64_t address = record.value;
    uint64_t size = record.size;
    uint32_t section = part->section_indexes[symbols_get_section(symbols, index, &record)];
    if (UNLIKELY(!part->view.elf.section_count) && record.section < SHN_LORESERVE)
        section = get_implied_section(&record);
    unsigned flags = get_symbol_flags(&record);
    lode_string name = symbols_get_name(symbols, index, &record);
    uint16_t machine = part->view.elf.header.machine;
    if (machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV)
        flags |= elf_object_classify_special_symbol(machine, name);
    if (machine == EM_ARM && flags & (SYMBOL_FUNCTION | SYMBOL_INDIRECT_FUNCTION) && address % 2) {
        flags |= SYMBOL_THUMB;
        address--;
    }
    if (record.section == SHN_UNDEF) {
        section = IN_OTHER_FILE;
        flags &= ~(unsigned)SYMBOL_GLOBAL;
    } else if (record.section == SHN_COMMON ||
               (record.section == SECTION_LARGE_COMMON && object->code_bits == 64)) {
        section = IN_COMMON;
        flags &= ~(unsigned)SYMBOL_GLOBAL;
        address = record.size;
        size = record.value;
    } else if (section != IN_ABSOLUTE) {
        const dump_section *containing_section = &object->sections.items[section];
        address += object->flags & (FILE_EXEC_P | FILE_DYNAMIC) ? containing_section->shift
                                                                : containing_section->address;
    }

    symbol_version version = symbols_get_version(symbols, index);
    if (version.kind == VERSION_BASE)
        version.name = STRING("Base");
    if (version.is_hidden || version.kind == VERSION_NEEDED)
        flags |= SYMBOL_HIDDEN_VERSION;
    if (table == TABLE_SEPARATE || !object->tables[TABLE_DYNAMIC].version_indexes.size)
        version.name.data = NULL;
    /* Made in one go: a copy of fields that were just stored one by one would have to wait. */
    return (dump_symbol){name, version.name, address, size, section, (uint16_t)flags, record.other};
}

/* ---- Relocations ---- */

static relocation_run open_run(dump_object *object, const elf_section *header, table_kind symbols)
{
    relocation_run run = {.symbols = symbols};
    if (relocations_open(&object->elf.view, header, &object->arena, &run.elf))
        run.count = run.elf.count;
    return run;
}

relocation_run elf_object_get_relocations(dump_object *object, const dump_section *section)
{
    elf_section header = view_get_section(&object->elf.view, section->relocations_header);
    relocation_run run = open_run(object, &header, TABLE_STATIC);
    if (object->flags & (FILE_EXEC_P | FILE_DYNAMIC))
        run.base = section->address - section->shift;
    return run;
}

/* The dynamic section also shows whether there are relocations in an unsupported format. */
static void add_runs_without_sections(dump_object *object, relocation_runs *runs)
{
    const elf_view *view = &object->elf.view;
    dynamic_table dynamic = view_read_dynamic(view);
    if (!relocations_check_dynamic(view, &dynamic) || runs->count)
        return;
    dynamic_relocations tables[MAX_DYNAMIC_RELOCATION_TABLES];
    size_t count = relocations_find_dynamic(view, &dynamic, tables);
    for (const dynamic_relocations *table = tables; table < tables + count; table++) {
        if (table->type == SHT_RELR)
            continue;
        relocation_run run = {.symbols = TABLE_DYNAMIC};
        run.elf = relocations_from_bytes(view->format, table->type, table->bytes);
        run.count = run.elf.count;
        VECTOR_PUSH(runs, run);
    }
    if (count && !runs->count && !view->elf.section_count)
        OBJECT_ERROR(object,
                     "all its dynamic relocations are RELR, which 'lode readelf -Dr' lists");
}

relocation_runs elf_object_get_dynamic_relocations(dump_object *object)
{
    relocation_runs runs = {0};
    const elf_view *view = &object->elf.view;
    uint32_t symbols = object->format == FORMAT_ELF ? view_find_type(view, SHT_DYNSYM) : 0;
    for (uint32_t index = 1; symbols && index < view->elf.section_count; index++) {
        elf_section header = view_get_section(view, index);
        if (is_relocation_table(&header) && header.link == symbols && header.size)
            VECTOR_PUSH(&runs, open_run(object, &header, TABLE_DYNAMIC));
    }
    if (object->format == FORMAT_ELF)
        add_runs_without_sections(object, &runs);
    return runs;
}
