/* The file consists of the header, load commands for the one segment and for the symbol table, the
 * sections, their relocations, the symbols and their names.
 *
 * A relocation refers to either a symbol or a section. For a section, the field contains the value
 * that it would have if the object were loaded as it is, with each section at its address. */
#include "object/macho_writer.h"

#include "object/string_table.h"

constexpr size_t FILE_ALIGNMENT = 4;

/* The symbol table lists the locals, and then the other two groups sorted by name. */
typedef enum : uint8_t {
    GROUP_LOCAL,
    GROUP_DEFINED,
    GROUP_UNDEFINED,
} symbol_group;

typedef struct {
    object_symbol *symbol;
    uint32_t name_offset;
} symbol_entry;

typedef struct {
    object_file *object;
    const macho_options *options;
    size_t word_size;
    lode_buffer *out;
    VECTOR(symbol_entry) symbols;
    lode_buffer names;
    uint64_t memory_size; /* of the segment */
    uint64_t file_size;

    /* File offsets */
    uint64_t commands_offset;
    uint64_t segment_command_offset;
    uint64_t symbols_command_offset;
    uint64_t sections_offset;
    uint64_t relocations_offset;
    uint64_t symbols_offset;
    uint64_t names_offset;
} macho_writer;

static void append_number(const macho_writer *writer, uint64_t value, size_t size)
{
    buffer_append_little_endian(writer->out, value, size);
}

/* ---- Addresses and relocations ---- */

/* `offset` is the end of the previous section in the file. Returns the end of this one. */
static uint64_t skip_contents(const object_section *section, uint64_t offset)
{
    return section->has_contents ? align_up(offset, FILE_ALIGNMENT) + section->contents.count
                                 : offset;
}

uint64_t macho_assign_addresses(object_file *object)
{
    uint64_t memory_size = 0;
    uint64_t file_size = 0;
    VECTOR_EACH (entry, &object->sections) {
        object_section *section = *entry;
        section->alignment = max_u64(section->alignment, 1);
        section->address = align_up(memory_size, section->alignment);
        memory_size = section->address + object_get_section_size(section);
        /* A segment must not be smaller in memory than in the file. */
        if (section->has_contents)
            memory_size += align_up(file_size, FILE_ALIGNMENT) - file_size;
        file_size = skip_contents(section, file_size);
    }
    return memory_size;
}

static const object_symbol *get_target(const object_file *object,
                                       const object_relocation *relocation)
{
    static const object_symbol no_section = {.type = OBJECT_SECTION};
    return relocation->symbol ? object_get_symbol(object, relocation->symbol) : &no_section;
}

int64_t macho_get_implicit_addend(const object_file *object, bool is_64,
                                  const object_section *section,
                                  const object_relocation *relocation)
{
    const object_symbol *target = get_target(object, relocation);
    uint64_t addend = (uint64_t)relocation->addend;
    if (target->type == OBJECT_SECTION && target->section)
        addend += object_get_section(object, target->section)->address;
    if (!relocation->is_relative)
        return (int64_t)addend;
    if (target->type != OBJECT_SECTION && is_64)
        return (int64_t)(addend + relocation->size);
    return (int64_t)(addend - section->address - relocation->offset);
}

void macho_resolve_debug_relocations(const object_file *object, object_section *section)
{
    VECTOR_EACH (relocation, &section->relocations) {
        const object_section *target =
            object_get_section(object, get_target(object, relocation)->section);
        uint64_t base = target->flags & MACHO_SECTION_DEBUG ? 0 : target->address;
        object_store_field(&section->contents, relocation->offset, relocation->size,
                           (int64_t)base + relocation->addend);
    }
    section->relocations.count = 0;
}

static void store_addends(const macho_writer *writer, object_section *section)
{
    const object_file *object = writer->object;
    VECTOR_EACH (relocation, &section->relocations) {
        object_store_field(
            &section->contents, relocation->offset, relocation->size,
            macho_get_implicit_addend(object, writer->options->is_64, section, relocation));
        section->flags |= MACHO_SECTION_HAS_RELOCATIONS;
        if (get_target(object, relocation)->type != OBJECT_SECTION)
            section->flags |= MACHO_SECTION_NAMES_SYMBOLS;
    }
}

/* The field's offset, and a word with the index of the symbol or section and these bits. */
static void write_relocation(const macho_writer *writer, const object_relocation *relocation)
{
    enum {
        IS_RELATIVE = 1 << 24,
        SIZE_SHIFT = 25,
        IS_EXTERN = 1 << 27,
        TYPE_SHIFT = 28,
    };
    const object_symbol *target = get_target(writer->object, relocation);
    uint32_t word =
        target->type == OBJECT_SECTION ? target->section : target->table_index | IS_EXTERN;
    word |= relocation->is_relative ? IS_RELATIVE : 0;
    word |= (uint32_t)__builtin_ctz(relocation->size) << SIZE_SHIFT;
    word |= (uint32_t)relocation->type << TYPE_SHIFT;
    append_number(writer, relocation->offset | (uint64_t)word << 32, MACHO_RELOCATION_SIZE);
}

/* ---- Symbols ---- */

static symbol_group get_group(const object_symbol *symbol)
{
    if (symbol->section == OBJECT_UNDEFINED || symbol->section == OBJECT_COMMON)
        return GROUP_UNDEFINED;
    return symbol->binding == OBJECT_LOCAL ? GROUP_LOCAL : GROUP_DEFINED;
}

static int compare_symbols(const void *left, const void *right)
{
    const object_symbol *first = ((const symbol_entry *)left)->symbol;
    const object_symbol *second = ((const symbol_entry *)right)->symbol;
    if (get_group(first) != get_group(second))
        return get_group(first) - get_group(second);
    if (get_group(first) == GROUP_LOCAL)
        return first < second ? -1 : 1;
    int order =
        memcmp(first->name.data, second->name.data, min_u64(first->name.size, second->name.size));
    return order ? order : compare_numbers(first->name.size, second->name.size);
}

static void collect_symbols(macho_writer *writer, bool is_local)
{
    VECTOR_EACH (symbol, &writer->object->symbols) {
        if (symbol->type != OBJECT_SECTION && (get_group(symbol) == GROUP_LOCAL) == is_local)
            VECTOR_PUSH(
                &writer->symbols,
                (symbol_entry){symbol, append_terminated_string(&writer->names, symbol->name)});
    }
}

static void number_symbols(macho_writer *writer)
{
    append_terminated_string(&writer->names, STRING(""));
    collect_symbols(writer, false);
    collect_symbols(writer, true);
    if (writer->symbols.count)
        qsort(writer->symbols.items, writer->symbols.count, sizeof(symbol_entry), compare_symbols);
    for (uint32_t index = 0; index < writer->symbols.count; index++)
        writer->symbols.items[index].symbol->table_index = index;
}

static void write_symbol(const macho_writer *writer, const symbol_entry *entry)
{
    const object_symbol *symbol = entry->symbol;
    uint64_t value = symbol->section == OBJECT_COMMON ? symbol->size : symbol->value;
    unsigned type = get_group(symbol) == GROUP_LOCAL ? 0 : MACHO_SYMBOL_EXTERNAL;
    if (symbol->visibility == OBJECT_HIDDEN)
        type |= MACHO_SYMBOL_PRIVATE;
    if (object_is_in_section(symbol)) {
        type |= MACHO_SYMBOL_IN_SECTION;
        value += object_get_section(writer->object, symbol->section)->address;
    } else if (symbol->section == OBJECT_ABSOLUTE) {
        type |= MACHO_SYMBOL_ABSOLUTE;
    }
    append_number(writer, entry->name_offset, 4);
    append_number(writer, type, 1);
    append_number(writer, object_is_in_section(symbol) ? symbol->section : 0, 1);
    append_number(writer, 0, 2); /* n_desc */
    append_number(writer, value, writer->word_size);
}

/* ---- The file ---- */

static void assign_offsets(macho_writer *writer)
{
    const object_file *object = writer->object;
    bool is_64 = writer->options->is_64;
    size_t segment_command_size = is_64 ? 72 : 56;
    size_t section_header_size = is_64 ? 80 : 68;
    size_t relocation_count = 0;
    VECTOR_EACH (section, &object->sections) {
        writer->file_size = skip_contents(*section, writer->file_size);
        relocation_count += (*section)->relocations.count;
    }
    writer->commands_offset = is_64 ? 32 : 28;
    writer->segment_command_offset =
        writer->commands_offset +
        (writer->options->build_version.platform ? MACHO_BUILD_VERSION_COMMAND_SIZE : 0);
    writer->symbols_command_offset = writer->segment_command_offset + segment_command_size +
                                     object->sections.count * section_header_size;
    writer->sections_offset =
        writer->symbols_command_offset + (writer->symbols.count ? MACHO_SYMBOLS_COMMAND_SIZE : 0);
    writer->relocations_offset =
        align_up(writer->sections_offset + writer->file_size, writer->word_size);
    writer->symbols_offset = writer->relocations_offset + relocation_count * MACHO_RELOCATION_SIZE;
    writer->names_offset = writer->symbols_offset + writer->symbols.count * (8 + writer->word_size);
}

static void write_header(const macho_writer *writer)
{
    const macho_options *options = writer->options;
    append_number(writer, options->is_64 ? MACHO_MAGIC_64 : MACHO_MAGIC_32, 4);
    append_number(writer, options->is_64 ? MACHO_CPU_X86_64 : MACHO_CPU_I386, 4);
    append_number(writer, MACHO_CPU_ANY_MODEL, 4);
    append_number(writer, MACHO_FILE_OBJECT, 4);
    unsigned command_count =
        1U + (writer->symbols.count != 0) + (options->build_version.platform != 0);
    append_number(writer, command_count, 4);
    append_number(writer, writer->sections_offset - writer->commands_offset, 4);
    append_number(writer, options->has_subsections ? MACHO_SUBSECTIONS_VIA_SYMBOLS : 0, 4);
    buffer_align(writer->out, writer->word_size);
}

static void write_section_header(const macho_writer *writer, const object_section *section,
                                 uint64_t contents_offset, uint64_t relocations_offset)
{
    lode_string name = section->name;
    size_t comma = (size_t)((const char *)memchr(name.data, ',', name.size) - name.data);
    append_padded_string(writer->out, string_skip(name, comma + 1), MACHO_NAME_SIZE);
    append_padded_string(writer->out, string_slice(name, 0, comma), MACHO_NAME_SIZE);
    append_number(writer, section->address, writer->word_size);
    append_number(writer, object_get_section_size(section), writer->word_size);
    append_number(writer, section->has_contents ? align_up(contents_offset, FILE_ALIGNMENT) : 0, 4);
    append_number(writer, (uint64_t)__builtin_ctzll(section->alignment), 4);
    append_number(writer, section->relocations.count ? relocations_offset : 0, 4);
    append_number(writer, section->relocations.count, 4);
    append_number(writer, section->flags, 4);
    buffer_fill(writer->out, 0, 4 + writer->word_size); /* reserved */
}

static void write_segment_command(const macho_writer *writer)
{
    size_t word_size = writer->word_size;
    append_number(writer,
                  writer->options->is_64 ? MACHO_COMMAND_SEGMENT_64 : MACHO_COMMAND_SEGMENT_32, 4);
    append_number(writer, writer->symbols_command_offset - writer->segment_command_offset, 4);
    buffer_fill(writer->out, 0, MACHO_NAME_SIZE + word_size); /* no name, and the address 0 */
    append_number(writer, writer->memory_size, word_size);
    append_number(writer, writer->sections_offset, word_size);
    append_number(writer, writer->file_size, word_size);
    append_number(writer, MACHO_ALL_ACCESS, 4); /* maxprot */
    append_number(writer, MACHO_ALL_ACCESS, 4); /* initprot */
    append_number(writer, writer->object->sections.count, 4);
    append_number(writer, 0, 4); /* flags */
    uint64_t contents_offset = writer->sections_offset;
    uint64_t relocations_offset = writer->relocations_offset;
    VECTOR_EACH (section, &writer->object->sections) {
        write_section_header(writer, *section, contents_offset, relocations_offset);
        contents_offset = skip_contents(*section, contents_offset);
        relocations_offset += (*section)->relocations.count * MACHO_RELOCATION_SIZE;
    }
}

static void write_build_version_command(const macho_writer *writer)
{
    const macho_build_version *version = &writer->options->build_version;
    append_number(writer, MACHO_COMMAND_BUILD_VERSION, 4);
    append_number(writer, MACHO_BUILD_VERSION_COMMAND_SIZE, 4);
    append_number(writer, version->platform, 4);
    append_number(writer, version->minimum_os, 4);
    append_number(writer, version->sdk, 4);
    append_number(writer, 0, 4); /* the number of tools */
}

static void write_symbols_command(const macho_writer *writer)
{
    append_number(writer, MACHO_COMMAND_SYMBOLS, 4);
    append_number(writer, MACHO_SYMBOLS_COMMAND_SIZE, 4);
    append_number(writer, writer->symbols_offset, 4);
    append_number(writer, writer->symbols.count, 4);
    append_number(writer, writer->names_offset, 4);
    append_number(writer, writer->names.count, 4);
}

/* Each section's relocations are written in reverse order, by convention. */
static void write_sections(const macho_writer *writer)
{
    VECTOR_EACH (section, &writer->object->sections) {
        if (!(*section)->has_contents)
            continue;
        buffer_align(writer->out, FILE_ALIGNMENT);
        buffer_append_string(writer->out, buffer_string(&(*section)->contents));
    }
    buffer_align(writer->out, writer->word_size);
    VECTOR_EACH (section, &writer->object->sections) {
        for (size_t end = (*section)->relocations.count; end > 0; end--)
            write_relocation(writer, &(*section)->relocations.items[end - 1]);
    }
}

static const char *write_file(macho_writer *writer)
{
    if (writer->names_offset > INT32_MAX)
        return "the object is larger than Mach-O's limit of 2 GiB";
    if (!writer->options->is_64 && writer->memory_size > UINT32_MAX)
        return "the sections do not fit in 32-bit addresses";
    if (writer->symbols.count > MACHO_MAX_SYMBOLS)
        return "Mach-O allows only 16777216 symbols";
    if (writer->object->sections.count > MACHO_MAX_SECTIONS)
        return "Mach-O allows only 255 sections";
    VECTOR_EACH (section, &writer->object->sections)
        store_addends(writer, *section);
    VECTOR_RESERVE(writer->out, writer->names_offset + writer->names.count + 1);
    write_header(writer);
    if (writer->options->build_version.platform)
        write_build_version_command(writer);
    write_segment_command(writer);
    if (writer->symbols.count)
        write_symbols_command(writer);
    write_sections(writer);
    VECTOR_EACH (entry, &writer->symbols)
        write_symbol(writer, entry);
    buffer_append_string(writer->out, buffer_string(&writer->names));
    return nullptr;
}

const char *macho_write_object(object_file *object, const macho_options *options, lode_buffer *out)
{
    macho_writer writer = {object, options, .word_size = options->is_64 ? 8 : 4, .out = out};
    writer.memory_size = macho_assign_addresses(object);
    number_symbols(&writer);
    assign_offsets(&writer);
    const char *error = write_file(&writer);
    VECTOR_FREE(&writer.symbols);
    VECTOR_FREE(&writer.names);
    return error;
}
