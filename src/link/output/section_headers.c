/* The section headers and their names. */
#include "link/output/section_headers.h"

#include "link/relocation/emit_relocs.h"
#include "link/section/input_sections.h"
#include "link/synthetic/dynamic.h"
#include "link/target/target.h"

static uint32_t get_header_index(const linker *link, synthetic_kind which)
{
    return link->outputs.items[get_synthetic_section(link, which)->output].header_index;
}

/* The fields whose meaning depends on the section's type. */
static void add_links(const linker *link, elf_section *header)
{
    uint32_t type = header->type;
    if (type == SHT_SYMTAB || type == SHT_DYNSYM)
        header->entry_size = elf_symbol_size(link->format);
    if (type == SHT_SYMTAB) {
        header->link = link->outputs.items[link->symbol_names].header_index;
        header->info = link->local_symbol_count;
    } else if (type == SHT_RELA || type == SHT_REL || type == SHT_HASH || type == SHT_GNU_HASH ||
               type == SHT_GNU_versym) {
        header->link = link->is_dynamic ? get_header_index(link, SYNTHETIC_DYNSYM) : 0;
        header->entry_size = type == SHT_RELA || type == SHT_REL ? get_relocation_size(link)
                             : type == SHT_GNU_versym            ? 2
                                                                 : 0;
    } else if (link->dynamic &&
               (type == SHT_DYNSYM || type == SHT_DYNAMIC || type == SHT_GNU_verneed)) {
        header->link = get_header_index(link, SYNTHETIC_DYNSTR);
        header->info =
            type == SHT_GNU_verneed ? link->dynamic->version_need_count : type == SHT_DYNSYM;
    }
    if (link->dynamic && type == SHT_GNU_verdef) {
        header->link = get_header_index(link, SYNTHETIC_DYNSTR);
        header->info = link->dynamic->version_definition_count;
    }
    if (type == SHT_RELR || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY ||
        type == SHT_PREINIT_ARRAY)
        header->entry_size = elf_word_size(link->format);
    if (type == SHT_SYMTAB_SHNDX)
        header->link = link->outputs.items[link->symbol_table].header_index;
    if (type == SHT_HASH || type == SHT_SYMTAB_SHNDX ||
        (type == SHT_GNU_HASH && !link->format.is_64))
        header->entry_size = 4;
    if (type == SHT_DYNAMIC)
        header->entry_size = 2 * elf_word_size(link->format);
}

/* Debuggers and profilers name PLT entries by these fields. */
static void add_plt_links(const linker *link, output_id id, elf_section *header)
{
    if (!has_synthetic_section(link, SYNTHETIC_PLT))
        return;
    if (id == get_synthetic_section(link, SYNTHETIC_RELA_PLT)->output &&
        header->size == get_synthetic_section(link, SYNTHETIC_RELA_PLT)->size && link->is_dynamic &&
        (header->info = get_header_index(link, SYNTHETIC_GOT_PLT)))
        header->flags |= SHF_INFO_LINK;
    if ((id == get_synthetic_section(link, SYNTHETIC_PLT)->output ||
         id == get_synthetic_section(link, SYNTHETIC_SECOND_PLT)->output) &&
        link->outputs.items[id].members.count == 1)
        header->entry_size = link->plt->entry_size;
}

/* A section stays a table, or a set of strings to merge, if all its parts are of the same kind. */
static void add_entry_size(const linker *link, const output_section *output, elf_section *header)
{
    uint64_t size = 0;
    uint32_t flags = 0;
    VECTOR_EACH (id, &output->members) {
        const input_section *section = &link->sections[*id];
        if (!section->object && !section->size)
            continue;
        uint32_t own_flags = section->flags & (SHF_MERGE | SHF_STRINGS);
        uint64_t own_size =
            section->object
                ? read_input_section(&get_section_object(link, section)->elf, section->index)
                      .entry_size
                : own_flags != 0;
        if (!own_size || (size && (own_size != size || own_flags != flags)))
            return;
        size = own_size;
        flags = own_flags;
    }
    if (size && output->size % size == 0) {
        header->entry_size = size;
        header->flags |= flags;
    }
}

/* What ties the sections of an object together. */
static void add_object_links(const linker *link, const output_section *output, elf_section *header)
{
    const output_section *outputs = link->outputs.items;
    if (output->relocated) {
        header->link = outputs[link->symbol_table].header_index;
        header->info = outputs[output->relocated].header_index;
    }
    VECTOR_EACH (id, &output->members) {
        const input_section *section = &link->sections[*id];
        if (section->type != SHT_GROUP && !(section->flags & output->flags & SHF_LINK_ORDER))
            continue;
        const input_file *object = get_section_object(link, section);
        elf_section input = read_input_section(&object->elf, section->index);
        if (section->type == SHT_GROUP) {
            header->link = outputs[link->symbol_table].header_index;
            header->info = listed_symbol_index(link, object, input.info);
        } else if (!header->link) {
            header->link =
                outputs[link->sections[get_object_section(object, input.link)].output].header_index;
        }
    }
}

void write_section_table(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    uint32_t name = 1;
    size_t count = link->output_order.count + 1;
    uint32_t names_index = link->outputs.items[link->section_names].header_index;
    out = store_section(out, link->format,
                        &(elf_section){.size = count < SHN_LORESERVE ? 0 : count,
                                       .link = names_index < SHN_LORESERVE ? 0 : names_index});
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        elf_section header = {name,
                              output->type,
                              output->flags,
                              output->address,
                              output->file_offset,
                              output->size,
                              .alignment = output->alignment};
        /* A script can give a section an address that is less aligned than its inputs. */
        if (header.address % max_u64(header.alignment, 1))
            header.alignment = header.address & -header.address;
        add_links(link, &header);
        add_entry_size(link, output, &header);
        add_plt_links(link, *id, &header);
        if (emits_relocation_tables(link) || (output->flags & SHF_LINK_ORDER))
            add_object_links(link, output, &header);
        out = store_section(out, link->format, &header);
        name += (uint32_t)output->name.size + 1;
    }
}

void write_section_names(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    VECTOR_EACH (id, &link->output_order)
        out = mempcpy(out + 1, link->outputs.items[*id].name.data,
                      link->outputs.items[*id].name.size);
}
