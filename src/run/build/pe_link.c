#include "run/build/pe_link.h"

#include "base/hash_map.h"
#include "format/coff_reader.h"

enum {
    IMAGE_BASE = 0x400000, /* low, for code that takes addresses in 32 bits */
    MAX_IMAGE_SIZE = 0x70000000,
    PAGE_BYTES = 4096,
    FILE_ALIGNMENT = 512,
    SIGNATURE_OFFSET = 64,
    THUNK_SIZE = 8,
    START_SIZE = 16,
    COMMON_ALIGNMENT = 64,
    LIBRARY_RECORD_SIZE = 20,
    LIBRARY_RECORDS_SIZE = 2 * LIBRARY_RECORD_SIZE, /* the one library's, and an empty one */
    HINT_SIZE = 2,                                  /* before an import's name */
    STACK_RESERVE = 8 << 20,
};

typedef struct {
    lode_string name;
    uint32_t flags;
    uint32_t address;
    uint64_t size;
    lode_buffer contents;
} output_section;

typedef struct {
    const char *path;
    coff_file file;
    output_section **sections; /* NULL for one that is left out */
} object_file;

typedef struct {
    lode_string name;
    const object_file *object;
    output_section *section; /* NULL for an absolute value */
    uint32_t value;
} definition;

typedef struct {
    lode_arena arena;
    lode_report *report;
    monitor_map *map; /* may be NULL */
    size_t word_size;
    VECTOR(object_file) objects;
    VECTOR(output_section *) sections;
    lode_map ids;
    VECTOR(definition) definitions; /* by id, less one */
    VECTOR(lode_string) imports;
    output_section *commons;
    output_section *thunks; /* a jump through each import's slot, then the start-up code */
    output_section *slots;  /* the rest of the import table follows them */
    uint32_t headers_size;
    uint32_t image_size;
} pe_linker;

static output_section *add_section(pe_linker *linker, lode_string name, uint32_t flags)
{
    output_section *section = ARENA_NEW(&linker->arena, output_section);
    *section = (output_section){.name = name, .flags = flags | COFF_SECTION_READ};
    VECTOR_PUSH(&linker->sections, section);
    return section;
}

static uint32_t get_section_address(definition found)
{
    return (found.section ? IMAGE_BASE + found.section->address : 0) + found.value;
}

/* A 32-bit name has an underscore before it, and under stdcall "@BYTES" after it. */
static lode_string undecorate(const pe_linker *linker, lode_string name)
{
    if (linker->word_size == 8)
        return name;
    const char *at = memchr(name.data, '@', name.size);
    name.size = at ? (size_t)(at - name.data) : name.size;
    return string_skip(name, string_starts_with(name, STRING("_")));
}

/* ---- Reading ---- */

static void read_section(pe_linker *linker, object_file *object, uint32_t index)
{
    coff_section section = coff_section_at(&object->file, index);
    lode_string contents;
    coff_status status = coff_section_contents(&object->file, &section, &contents);
    if (status != COFF_OK)
        report_error(linker->report, FILE_LOCATION(object->path), "%s", coff_status_text(status));
    if (string_starts_with(section.name, STRING(".ctors")))
        report_error(linker->report, FILE_LOCATION(object->path),
                     "it has constructors, which need mingw's start-up code: link it with mingw");
    if (section.flags & (COFF_SECTION_FOR_LINKER | COFF_SECTION_REMOVED | COFF_SECTION_DISCARDABLE))
        return;
    output_section *output = object->sections[index] =
        add_section(linker, section.name, section.flags);
    output->size = section.raw_size;
    buffer_append_string(&output->contents, contents);
}

static definition get_definition(const object_file *object, coff_symbol symbol)
{
    bool has_section = symbol.section > 0 && (uint32_t)symbol.section <= object->file.section_count;
    return (definition){symbol.name, object,
                        has_section ? object->sections[symbol.section - 1] : NULL, symbol.value};
}

static void define_symbol(pe_linker *linker, definition added)
{
    map_entry *entry = map_insert(&linker->ids, added.name);
    if (entry->id == 0) {
        VECTOR_PUSH(&linker->definitions, added);
        entry->id = (uint32_t)linker->definitions.count;
    } else if (!added.section || !(added.section->flags & COFF_SECTION_COMDAT)) {
        report_error(linker->report, FILE_LOCATION(added.object->path),
                     "'%.*s' is already defined in %s", STRING_ARGS(added.name),
                     linker->definitions.items[entry->id - 1].object->path);
    }
}

static void read_object(pe_linker *linker, pe_link_input input)
{
    object_file *object = &linker->objects.items[linker->objects.count];
    *object = (object_file){.path = input.path};
    coff_status status = coff_open(&object->file, input.bytes);
    if (status != COFF_OK || object->file.is_image ||
        coff_word_size(&object->file) != linker->word_size) {
        report_error(linker->report, FILE_LOCATION(input.path), "%s",
                     status > COFF_NOT_COFF   ? coff_status_text(status)
                     : linker->word_size == 8 ? "not a source, nor an object for win64"
                                              : "not a source, nor an object for win32");
        return;
    }
    linker->objects.count++;
    object->sections = ARENA_ARRAY(&linker->arena, output_section *, object->file.section_count);
    for (uint32_t index = 0; index < object->file.section_count; index++)
        read_section(linker, object, index);
}

/* ---- Symbols ---- */

typedef void symbol_visitor(pe_linker *linker, const object_file *object, coff_symbol symbol);

static void visit_symbols(pe_linker *linker, symbol_visitor *visit)
{
    VECTOR_EACH (object, &linker->objects) {
        for (uint32_t index = 0; index < object->file.symbol_count; index++) {
            coff_symbol symbol = coff_symbol_at(&object->file, index);
            visit(linker, object, symbol);
            index += symbol.auxiliary_count;
        }
    }
}

static void define_global(pe_linker *linker, const object_file *object, coff_symbol symbol)
{
    if (symbol.storage_class == COFF_CLASS_EXTERNAL && symbol.section != COFF_SYMBOL_UNDEFINED)
        define_symbol(linker, get_definition(object, symbol));
}

/* A weak symbol names another, which stands for it if no object defines it. */
static void define_weak(pe_linker *linker, const object_file *object, coff_symbol symbol)
{
    if (symbol.storage_class != COFF_CLASS_WEAK || !symbol.auxiliary_count ||
        map_get(&linker->ids, symbol.name))
        return;
    uint32_t index = (uint32_t)coff_number(symbol.auxiliary.data, 4);
    if (index >= object->file.symbol_count)
        return;
    definition added = get_definition(object, coff_symbol_at(&object->file, index));
    added.name = symbol.name;
    if (added.section)
        define_symbol(linker, added);
}

static uint32_t add_import(pe_linker *linker, lode_string name)
{
    VECTOR_PUSH(&linker->imports, name);
    return (uint32_t)linker->imports.count - 1;
}

/* What no object defines is a common symbol if it has a size, and otherwise an import. */
static void define_commons_and_imports(pe_linker *linker, const object_file *object,
                                       coff_symbol symbol)
{
    if (symbol.section != COFF_SYMBOL_UNDEFINED || symbol.storage_class != COFF_CLASS_EXTERNAL ||
        map_get(&linker->ids, symbol.name))
        return;
    definition added = {symbol.name, object, linker->commons, (uint32_t)linker->commons->size};
    lode_string prefix = STRING("__imp_");
    bool is_slot = string_starts_with(symbol.name, prefix);
    if (symbol.value) {
        linker->commons->size += align_up(symbol.value, COMMON_ALIGNMENT);
    } else {
        lode_string name = undecorate(linker, string_skip(symbol.name, is_slot ? prefix.size : 0));
        added.section = is_slot ? linker->slots : linker->thunks;
        added.value =
            add_import(linker, name) * (uint32_t)(is_slot ? linker->word_size : THUNK_SIZE);
    }
    define_symbol(linker, added);
}

static void map_symbol(pe_linker *linker, const object_file *object, coff_symbol symbol)
{
    definition found = get_definition(object, symbol);
    if (found.section)
        monitor_add_symbol(linker->map, symbol.name, get_section_address(found));
}

/* The names that tutorials give their linkers. From `main` on, they get arguments. */
static const definition *find_entry(const pe_linker *linker, bool *is_main)
{
    static const char *const names[] = {"mainCRTStartup", "_start", "start",  "Start",
                                        "main",           "_main",  "WinMain"};
    *is_main = false;
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        *is_main |= strcmp(names[index], "main") == 0;
        VECTOR_EACH (found, &linker->definitions) {
            if (string_equal(undecorate(linker, found->name), string_from(names[index])))
                return found;
        }
    }
    return NULL;
}

/* ---- Layout ---- */

static void append_little_endian(lode_buffer *bytes, uint64_t value, size_t size)
{
    buffer_append_little_endian(bytes, value, size);
}

static size_t get_optional_header_size(const pe_linker *linker)
{
    return (linker->word_size == 8 ? 112U : 96U) + PE_DIRECTORY_COUNT * 8;
}

/* In the import table, after the slots and the empty one that ends them. */
static uint32_t get_library_offset(const pe_linker *linker)
{
    return (uint32_t)((linker->imports.count + 1) * linker->word_size);
}

static bool assign_addresses(pe_linker *linker)
{
    linker->thunks->size = linker->imports.count * THUNK_SIZE + START_SIZE;
    linker->slots->size = get_library_offset(linker) + LIBRARY_RECORDS_SIZE + sizeof PE_ANY_LIBRARY;
    VECTOR_EACH (name, &linker->imports)
        linker->slots->size += align_up(HINT_SIZE + name->size + 1, 2);
    linker->headers_size = (uint32_t)align_up(SIGNATURE_OFFSET + 4 + COFF_HEADER_SIZE +
                                                  get_optional_header_size(linker) +
                                                  linker->sections.count * COFF_SECTION_SIZE,
                                              FILE_ALIGNMENT);
    uint64_t next = linker->headers_size;
    VECTOR_EACH (section, &linker->sections) {
        (*section)->address = (uint32_t)align_up(next, COFF_MAX_ALIGNMENT);
        next = align_up(next, COFF_MAX_ALIGNMENT) + (*section)->size;
    }
    linker->image_size = (uint32_t)align_up(next + 1, PAGE_BYTES);
    if (next <= MAX_IMAGE_SIZE && linker->sections.count <= COFF_MAX_SECTIONS)
        return true;
    report_error(linker->report, NULL, "a Windows program can have at most %d MB, in %d sections",
                 MAX_IMAGE_SIZE >> 20, COFF_MAX_SECTIONS);
    return false;
}

static void write_imports(pe_linker *linker)
{
    lode_buffer *table = &linker->slots->contents;
    lode_buffer *code = &linker->thunks->contents;
    uint32_t slots = linker->slots->address;
    uint32_t library_name = slots + get_library_offset(linker) + LIBRARY_RECORDS_SIZE;
    lode_buffer names = {0};
    buffer_append(&names, PE_ANY_LIBRARY, sizeof PE_ANY_LIBRARY);
    VECTOR_EACH (name, &linker->imports) {
        /* jmp [SLOT] */
        uint32_t slot = slots + (uint32_t)table->count;
        append_little_endian(code, 0x25ff, 2);
        append_little_endian(code,
                             linker->word_size == 8
                                 ? slot - (linker->thunks->address + code->count + 4)
                                 : IMAGE_BASE + slot,
                             4);
        buffer_align(code, THUNK_SIZE);
        append_little_endian(table, library_name + names.count, linker->word_size);
        append_little_endian(&names, 0, HINT_SIZE);
        buffer_append_string(&names, *name);
        buffer_fill(&names, 0, 2 - name->size % 2);
    }
    append_little_endian(table, 0, linker->word_size);
    buffer_fill(table, 0, 12); /* no look-up table, time or forwarders */
    append_little_endian(table, library_name, 4);
    append_little_endian(table, slots, 4);
    buffer_fill(table, 0, LIBRARY_RECORD_SIZE);
    buffer_append(table, names.items, names.count);
    VECTOR_FREE(&names);
}

/* Goes to the last import, PE_CALL_MAIN. In 64 bits: mov ecx, MAIN; jmp THUNK.
 * In 32: push MAIN; call THUNK. */
static uint32_t write_start(pe_linker *linker, uint32_t main_address)
{
    lode_buffer *code = &linker->thunks->contents;
    size_t start = code->count;
    append_little_endian(code, linker->word_size == 8 ? 0xb9 : 0x68, 1);
    append_little_endian(code, main_address, 4);
    append_little_endian(code, linker->word_size == 8 ? 0xe9 : 0xe8, 1);
    append_little_endian(code, start - THUNK_SIZE - (code->count + 4), 4);
    return IMAGE_BASE + linker->thunks->address + (uint32_t)start;
}

/* ---- Relocations ---- */

/* False if the symbol is in a section that is left out, or in none. An absent weak one is at 0. */
static bool find_address(const pe_linker *linker, const object_file *object, coff_symbol symbol,
                         uint64_t *address)
{
    bool is_weak = symbol.storage_class == COFF_CLASS_WEAK;
    bool is_global = is_weak || symbol.storage_class == COFF_CLASS_EXTERNAL;
    uint32_t id = is_global ? map_get(&linker->ids, symbol.name) : 0;
    definition found = id ? linker->definitions.items[id - 1] : get_definition(object, symbol);
    *address = get_section_address(found);
    return id || found.section || is_weak || symbol.section == COFF_SYMBOL_ABSOLUTE;
}

static bool apply_relocation(const pe_linker *linker, const object_file *object,
                             output_section *section, coff_relocation relocation)
{
    bool is_64_bit = linker->word_size == 8;
    size_t size = is_64_bit && relocation.type == COFF_AMD64_ADDRESS_64 ? 8 : 4;
    uint64_t value;
    if (relocation.symbol >= object->file.symbol_count ||
        relocation.address + (uint64_t)size > section->contents.count ||
        !find_address(linker, object, coff_symbol_at(&object->file, relocation.symbol), &value))
        return false;

    /* AMD64 has six relative types, by how many bytes follow the field. */
    unsigned trailing = (unsigned)relocation.type -
                        (unsigned)(is_64_bit ? COFF_AMD64_RELATIVE : COFF_I386_RELATIVE);
    if (trailing <= (is_64_bit ? 5 : 0))
        value -= IMAGE_BASE + section->address + relocation.address + 4 + trailing;
    else if (relocation.type == (is_64_bit ? COFF_AMD64_FROM_IMAGE : COFF_I386_FROM_IMAGE))
        value -= IMAGE_BASE;
    else if (size != 8 &&
             relocation.type != (is_64_bit ? COFF_AMD64_ADDRESS_32 : COFF_I386_ADDRESS))
        return false;
    char *location = section->contents.items + relocation.address;
    value += coff_number(location, size);
    memcpy(location, &value, size);
    return true;
}

static void apply_relocations(const pe_linker *linker, const object_file *object)
{
    for (uint32_t index = 0; index < object->file.section_count; index++) {
        coff_section section = coff_section_at(&object->file, index);
        coff_relocations relocations;
        bool is_valid = coff_open_relocations(&object->file, &section, &relocations) == COFF_OK;
        for (uint32_t at = 0; is_valid && object->sections[index] && at < relocations.count; at++)
            is_valid = apply_relocation(linker, object, object->sections[index],
                                        coff_relocation_at(&relocations, at));
        if (!is_valid)
            report_error(linker->report, FILE_LOCATION(object->path),
                         "section '%.*s' has a malformed or unsupported relocation",
                         STRING_ARGS(section.name));
    }
}

/* ---- Writing ---- */

static void write_file_header(const pe_linker *linker, lode_buffer *image)
{
    buffer_append_string(image, STRING("MZ"));
    buffer_fill(image, 0, SIGNATURE_OFFSET - 4 - image->count);
    append_little_endian(image, SIGNATURE_OFFSET, 4);
    buffer_append_string(image, STRING("PE\0\0"));
    append_little_endian(image, linker->word_size == 8 ? COFF_MACHINE_AMD64 : COFF_MACHINE_I386, 2);
    append_little_endian(image, linker->sections.count, 2);
    buffer_fill(image, 0, 12); /* no time or symbols */
    append_little_endian(image, get_optional_header_size(linker), 2);
    append_little_endian(image, COFF_FILE_EXECUTABLE | COFF_FILE_NO_RELOCATIONS, 2);
}

/* What lode's loader does not read is left zero. */
static void write_optional_header(const pe_linker *linker, uint32_t entry, lode_buffer *image)
{
    size_t word_size = linker->word_size;
    append_little_endian(image, word_size == 8 ? PE_MAGIC_64 : PE_MAGIC_32, 2);
    buffer_fill(image, 0, 14); /* the linker's version; the sizes of code and data */
    append_little_endian(image, entry - IMAGE_BASE, 4);
    buffer_fill(image, 0, 12 - word_size); /* where the code starts and, in 32 bits, the data */
    append_little_endian(image, IMAGE_BASE, word_size);
    append_little_endian(image, PAGE_BYTES, 4);
    append_little_endian(image, FILE_ALIGNMENT, 4);
    buffer_fill(image, 0, 16); /* versions */
    append_little_endian(image, linker->image_size, 4);
    append_little_endian(image, linker->headers_size, 4);
    append_little_endian(image, 0, 4); /* the checksum */
    append_little_endian(image, PE_SUBSYSTEM_CONSOLE, 2);
    append_little_endian(image, 0, 2); /* a DLL's flags */
    append_little_endian(image, STACK_RESERVE, word_size);
    buffer_fill(image, 0, 3 * word_size + 4); /* other sizes of stack and heap; loader flags */
    append_little_endian(image, PE_DIRECTORY_COUNT, 4);
    uint32_t imports = linker->slots->address + get_library_offset(linker);
    for (int index = 0; index < PE_DIRECTORY_COUNT; index++)
        append_little_endian(image, index == PE_DIRECTORY_IMPORTS ? imports : 0,
                             sizeof(pe_directory));
}

static void write_sections(const pe_linker *linker, lode_buffer *image)
{
    uint64_t offset = linker->headers_size;
    VECTOR_EACH (item, &linker->sections) {
        const output_section *section = *item;
        uint64_t raw_size = align_up(section->contents.count, FILE_ALIGNMENT);
        size_t name_size =
            section->name.size < COFF_NAME_SIZE ? section->name.size : COFF_NAME_SIZE;
        append_little_endian(image, coff_number(section->name.data, name_size), COFF_NAME_SIZE);
        append_little_endian(image, section->size, 4);
        append_little_endian(image, section->address, 4);
        append_little_endian(image, raw_size, 4);
        append_little_endian(image, offset, 4);
        buffer_fill(image, 0, 12); /* no relocations or line numbers */
        append_little_endian(image, section->flags, 4);
        offset += raw_size;
    }
    VECTOR_EACH (section, &linker->sections) {
        buffer_align(image, FILE_ALIGNMENT);
        buffer_append_string(image, buffer_string(&(*section)->contents));
    }
    buffer_align(image, FILE_ALIGNMENT);
}

static void fill_map(pe_linker *linker)
{
    visit_symbols(linker, map_symbol);
    VECTOR_EACH (section, &linker->sections) {
        if ((*section)->flags & COFF_SECTION_EXECUTE)
            monitor_add_code(linker->map, IMAGE_BASE + (*section)->address,
                             buffer_string(&(*section)->contents));
    }
}

static void link_objects(pe_linker *linker, lode_buffer *image)
{
    visit_symbols(linker, define_global);
    visit_symbols(linker, define_weak);
    bool is_main;
    const definition *found = find_entry(linker, &is_main);
    if (!found || !found->section || !(found->section->flags & COFF_SECTION_EXECUTE)) {
        report_error(linker->report, FILE_LOCATION(linker->objects.items->path),
                     "the program has no entry point");
        report_note(linker->report, NULL, "define a global 'main' or 'start' in 'section .text'");
        return;
    }
    definition entry = *found;
    linker->commons = add_section(linker, STRING(".common"), COFF_SECTION_WRITE);
    linker->thunks = add_section(linker, STRING(".thunks"), COFF_SECTION_EXECUTE);
    linker->slots = add_section(linker, STRING(".idata"), COFF_SECTION_WRITE);
    visit_symbols(linker, define_commons_and_imports);
    add_import(linker, STRING(PE_CALL_MAIN));
    if (!assign_addresses(linker))
        return;

    write_imports(linker);
    VECTOR_EACH (object, &linker->objects)
        apply_relocations(linker, object);
    uint32_t start =
        is_main ? write_start(linker, get_section_address(entry)) : get_section_address(entry);
    write_file_header(linker, image);
    write_optional_header(linker, start, image);
    write_sections(linker, image);
    if (linker->map)
        fill_map(linker);
}

bool pe_link(const pe_link_input *inputs, size_t count, size_t word_size, lode_buffer *image,
             monitor_map *map, lode_report *report)
{
    pe_linker linker = {.report = report, .map = map, .word_size = word_size};
    size_t error_count = report->error_count;
    VECTOR_RESERVE(&linker.objects, count); /* definitions point to them */
    for (size_t index = 0; index < count; index++)
        read_object(&linker, inputs[index]);
    if (report->error_count == error_count)
        link_objects(&linker, image);

    VECTOR_EACH (section, &linker.sections)
        VECTOR_FREE(&(*section)->contents);
    VECTOR_FREE(&linker.sections);
    VECTOR_FREE(&linker.objects);
    VECTOR_FREE(&linker.definitions);
    VECTOR_FREE(&linker.imports);
    map_free(&linker.ids);
    arena_free(&linker.arena);
    return report->error_count == error_count;
}
