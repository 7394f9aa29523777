/* The file consists of the ELF header, the section headers, and then the groups, the object's
 * sections, the string and symbol tables and the relocations, each aligned to 16 bytes. */
#include "object/elf_writer.h"

#include "format/elf_encode.h"
#include "object/string_table.h"

#include <elf.h>

constexpr size_t FILE_ALIGNMENT = 16;
constexpr size_t SECTION_HEADERS_OFFSET = 64;
constexpr uint16_t X86_64_LARGE_COMMON_INDEX = 0xff02;

/* A section of the file. At most one of the two pointers is set. */
typedef struct {
    elf_section header;
    const lode_buffer *contents;
    const object_section *relocated; /* for a relocation section */
} output_section;

typedef struct {
    object_file *object;
    const elf_target *target;
    elf_format format;
    VECTOR(output_section) sections;
    lode_buffer *group_contents; /* one for each group */
    lode_buffer section_names;
    uint32_t section_names_index;
    lode_buffer symbols;
    lode_buffer symbol_names;
    lode_buffer extended_indexes; /* empty unless a section's index exceeds 16 bits */
    uint32_t symbol_count;
    uint32_t first_global;
} elf_writer;

/* ---- Sections ---- */

/* Returns the index of the new section. */
static uint32_t add_output_section(elf_writer *writer, const char *prefix, lode_string name,
                                   output_section section)
{
    section.header.name = (uint32_t)writer->section_names.count;
    buffer_append_string(&writer->section_names, string_from(prefix));
    append_terminated_string(&writer->section_names, name);
    VECTOR_PUSH(&writer->sections, section);
    return (uint32_t)writer->sections.count - 1;
}

static void join_group(elf_writer *writer, object_group_id group)
{
    if (!group)
        return;
    VECTOR_LAST(&writer->sections)->header.flags |= SHF_GROUP;
    buffer_append_little_endian(&writer->group_contents[group - 1], writer->sections.count - 1, 4);
}

/* A group's index in the file is its id. */
static void add_groups(elf_writer *writer)
{
    const object_file *object = writer->object;
    writer->group_contents = ARENA_ARRAY(object->arena, lode_buffer, object->groups.count);
    for (size_t index = 0; index < object->groups.count; index++) {
        lode_buffer *contents = &writer->group_contents[index];
        buffer_append_little_endian(contents,
                                    object->groups.items[index].selection ? GRP_COMDAT : 0, 4);
        elf_section header = {.type = SHT_GROUP, .alignment = 4, .entry_size = 4};
        add_output_section(writer, "", STRING(".group"),
                           (output_section){header, .contents = contents});
    }
}

static void add_relocation_section(elf_writer *writer, const object_section *section)
{
    bool has_addends = writer->target->has_addends;
    elf_section header = {
        .type = has_addends ? SHT_RELA : SHT_REL,
        .flags = writer->target->sets_info_link ? SHF_INFO_LINK : 0,
        .info = section->table_index,
        .alignment = elf_word_size(writer->format),
        .entry_size = elf_relocation_size(writer->format, has_addends),
    };
    header.size = section->relocations.count * header.entry_size;
    add_output_section(writer, has_addends ? ".rela" : ".rel", section->name,
                       (output_section){header, .relocated = section});
    join_group(writer, section->group);
}

void elf_store_implicit_addends(object_section *section, const elf_target *target)
{
    if (target->has_addends)
        return;
    VECTOR_EACH (relocation, &section->relocations) {
        if (relocation->size)
            object_store_field(&section->contents, relocation->offset, relocation->size,
                               relocation->addend);
    }
}

static void add_section(elf_writer *writer, object_section *section)
{
    if (section->is_omitted)
        return;
    elf_section header = {
        .type = section->type,
        .flags = section->flags,
        .size = object_get_section_size(section),
        .alignment = section->alignment,
        .entry_size = section->entry_size,
    };
    section->table_index = add_output_section(
        writer, "", section->name,
        (output_section){header, .contents = section->has_contents ? &section->contents : nullptr});
    join_group(writer, section->group);
    if (section->has_adjacent_relocations)
        add_relocation_section(writer, section);
    elf_store_implicit_addends(section, writer->target);
}

/* Returns the index of the symbol table. */
static uint32_t add_tables(elf_writer *writer)
{
    elf_section strings = {.type = SHT_STRTAB, .alignment = 1};
    writer->section_names_index =
        add_output_section(writer, "", STRING(".shstrtab"),
                           (output_section){strings, .contents = &writer->section_names});
    elf_section table = {
        .type = SHT_SYMTAB,
        .link = writer->section_names_index + 2, /* .strtab */
        .info = writer->first_global,
        .alignment = elf_word_size(writer->format),
        .entry_size = elf_symbol_size(writer->format),
    };
    uint32_t index = add_output_section(writer, "", STRING(".symtab"),
                                        (output_section){table, .contents = &writer->symbols});
    add_output_section(writer, "", STRING(".strtab"),
                       (output_section){strings, .contents = &writer->symbol_names});
    elf_section indexes = {.type = SHT_SYMTAB_SHNDX, .link = index, .alignment = 1};
    if (writer->extended_indexes.count)
        add_output_section(writer, "", STRING(".symtab_shndx"),
                           (output_section){indexes, .contents = &writer->extended_indexes});
    return index;
}

static void set_links(elf_writer *writer, uint32_t table_index)
{
    const object_file *object = writer->object;
    VECTOR_EACH (section, &writer->sections) {
        if (section->relocated)
            section->header.link = table_index;
    }
    VECTOR_EACH (section, &object->sections) {
        if ((*section)->linked_section)
            writer->sections.items[(*section)->table_index].header.link =
                object_get_section(object, (*section)->linked_section)->table_index;
    }
    for (object_group_id id = 1; id <= object->groups.count; id++) {
        elf_section *header = &writer->sections.items[id].header;
        header->link = table_index;
        header->info =
            object_get_symbol(object, object_get_group(object, id)->signature)->table_index;
    }
}

/* ---- Symbols ---- */

static uint16_t get_special_index(const object_symbol *symbol)
{
    if (symbol->section == OBJECT_ABSOLUTE)
        return SHN_ABS;
    if (symbol->section == OBJECT_LARGE_COMMON)
        return X86_64_LARGE_COMMON_INDEX;
    return symbol->section == OBJECT_COMMON ? SHN_COMMON : SHN_UNDEF;
}

static void store_extended_index(elf_writer *writer, uint32_t symbol_index, uint32_t section_index)
{
    if (!writer->extended_indexes.count)
        buffer_fill(&writer->extended_indexes, 0, 4 * (size_t)writer->symbol_count);
    object_store_field(&writer->extended_indexes, 4 * (uint64_t)symbol_index, 4, section_index);
}

static void store_symbol_record(elf_writer *writer, const object_symbol *symbol)
{
    elf_symbol record = {
        .value = symbol->value,
        .size = symbol->size,
        .section = get_special_index(symbol),
        .info = (uint8_t)ELF64_ST_INFO(symbol->binding, symbol->type),
        .other = symbol->visibility,
    };
    if (symbol->name.data)
        record.name = append_terminated_string(&writer->symbol_names, symbol->name);
    if (object_is_in_section(symbol)) {
        uint32_t index = object_get_section(writer->object, symbol->section)->table_index;
        record.section = index < SHN_LORESERVE ? (uint16_t)index : SHN_XINDEX;
        if (index >= SHN_LORESERVE)
            store_extended_index(writer, symbol->table_index, index);
    }
    store_symbol((uint8_t *)writer->symbols.items +
                     symbol->table_index * elf_symbol_size(writer->format),
                 writer->format, &record);
}

static void build_symbol_table(elf_writer *writer)
{
    object_file *object = writer->object;
    writer->symbol_count = 1;
    writer->first_global = 1;
    VECTOR_EACH (symbol, &object->symbols) {
        writer->symbol_count += !symbol->is_temporary;
        writer->first_global += !symbol->is_temporary && symbol->binding == OBJECT_LOCAL;
    }
    buffer_fill(&writer->symbols, 0, writer->symbol_count * elf_symbol_size(writer->format));
    append_terminated_string(&writer->symbol_names, STRING(""));
    uint32_t next_local = 1;
    uint32_t next_global = writer->first_global;
    VECTOR_EACH (symbol, &object->symbols) {
        if (symbol->is_temporary)
            continue;
        symbol->table_index = symbol->binding == OBJECT_LOCAL ? next_local++ : next_global++;
        store_symbol_record(writer, symbol);
    }
}

/* ---- The file ---- */

/* Numbers too large for the ELF header are stored in the header of section 0. */
static void write_header(elf_writer *writer, lode_buffer *out)
{
    size_t count = writer->sections.count;
    elf_section *first = &writer->sections.items[0].header;
    first->size = count >= SHN_LORESERVE ? count : 0;
    first->link = writer->section_names_index >= SHN_LORESERVE ? writer->section_names_index : 0;

    elf_header header = {
        writer->format,
        .os_abi = writer->target->os_abi,
        .type = ET_REL,
        .machine = writer->target->machine,
        .sections_offset = SECTION_HEADERS_OFFSET,
        .section_count = first->size ? 0 : (uint16_t)count,
        .section_names_index = first->link ? SHN_XINDEX : (uint16_t)writer->section_names_index,
    };
    uint8_t bytes[SECTION_HEADERS_OFFSET] = {};
    store_header(bytes, &header);
    bytes[EI_ABIVERSION] = writer->target->abi_version;
    buffer_append(out, bytes, sizeof bytes);
}

static void write_relocations(const elf_writer *writer, const output_section *section,
                              lode_buffer *out)
{
    uint8_t *next = (uint8_t *)buffer_extend(out, section->header.size);
    VECTOR_EACH (relocation, &section->relocated->relocations) {
        uint32_t index = relocation->symbol
                             ? object_get_symbol(writer->object, relocation->symbol)->table_index
                             : 0;
        next = store_relocation(
            next, writer->format, writer->target->has_addends,
            (elf_relocation){relocation->offset, relocation->addend, index, relocation->type});
    }
}

/* Returns the size of the file. */
static uint64_t assign_offsets(elf_writer *writer)
{
    uint64_t offset =
        align_up(SECTION_HEADERS_OFFSET + writer->sections.count * elf_section_size(writer->format),
                 FILE_ALIGNMENT);
    VECTOR_EACH (section, &writer->sections) {
        section->header.offset = section->header.type == SHT_NULL ? 0 : offset;
        if (section->contents)
            section->header.size = section->contents->count;
        if (section->contents || section->relocated)
            offset += align_up(section->header.size, FILE_ALIGNMENT);
    }
    return offset;
}

static void write_file(elf_writer *writer, lode_buffer *out)
{
    uint64_t file_size = assign_offsets(writer);
    VECTOR_RESERVE(out, file_size + 1);
    write_header(writer, out);
    VECTOR_EACH (section, &writer->sections)
        store_section((uint8_t *)buffer_extend(out, elf_section_size(writer->format)),
                      writer->format, &section->header);
    VECTOR_EACH (section, &writer->sections) {
        if (section->contents)
            buffer_append_string(out, buffer_string(section->contents));
        else if (section->relocated)
            write_relocations(writer, section, out);
        buffer_align(out, FILE_ALIGNMENT);
    }
}

static void free_writer(elf_writer *writer)
{
    for (size_t index = 0; index < writer->object->groups.count; index++)
        VECTOR_FREE(&writer->group_contents[index]);
    VECTOR_FREE(&writer->sections);
    VECTOR_FREE(&writer->section_names);
    VECTOR_FREE(&writer->symbols);
    VECTOR_FREE(&writer->symbol_names);
    VECTOR_FREE(&writer->extended_indexes);
}

const char *elf_write_object(object_file *object, const elf_target *target, lode_buffer *out)
{
    VECTOR_EACH (section, &object->sections) {
        if (target->word_size == 4 && object_get_section_size(*section) > UINT32_MAX)
            return arena_format(object->arena,
                                "'%.*s' is larger than the limit of 4 GiB in 32-bit ELF",
                                STRING_ARGS((*section)->name))
                .data;
    }
    elf_writer writer = {object, target, .format = {.is_64 = target->word_size == 8}};
    add_output_section(&writer, "", STRING(""), (output_section){});
    add_groups(&writer);
    VECTOR_EACH (section, &object->sections)
        add_section(&writer, *section);
    build_symbol_table(&writer);
    uint32_t table_index = add_tables(&writer);
    VECTOR_EACH (section, &object->sections) {
        if ((*section)->relocations.count && !(*section)->has_adjacent_relocations)
            add_relocation_section(&writer, *section);
    }
    set_links(&writer, table_index);
    write_file(&writer, out);
    free_writer(&writer);
    return nullptr;
}
