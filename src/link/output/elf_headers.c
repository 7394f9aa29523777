/* Assigns file offsets, and writes the ELF header and the program headers. */
#include "format/elf_encode.h"
#include "link/layout/assign_addresses.h"
#include "link/output/section_headers.h"
#include "link/passes.h"
#include "link/relocation/addresses.h"
#include "link/section/input_sections.h"

/* -e takes an address in place of a symbol. */
static bool read_entry_number(const linker *link, uint64_t *address)
{
    const char *text = link->options->entry;
    if (!text || !*text)
        return false;
    char *end;
    *address = strtoull(text, &end, 0);
    return !*end;
}

static uint64_t get_entry_address(const linker *link)
{
    const link_symbol *entry = &link->symbols[link->entry];
    if (symbol_is_defined_here(entry))
        return get_symbol_address(link, entry, 0);
    uint64_t address;
    if (read_entry_number(link, &address))
        return address;
    const script_section *text = script_find_section(link->script, STRING(".text"));
    bool is_program = link->options->output_kind != LINK_SHARED && !link->options->is_relocatable;
    return (link->entry || is_program) && text ? link->outputs.items[text->output].address : 0;
}

/* STT_GNU_IFUNC, STB_GNU_UNIQUE and SHF_GNU_RETAIN have a meaning only under ELFOSABI_GNU. */
static uint8_t get_os_abi(const linker *link)
{
    VECTOR_EACH (object, &link->objects) {
        if ((*object)->has_gnu_symbols ||
            (link->options->is_relocatable && (*object)->elf.header.os_abi == ELFOSABI_GNU))
            return ELFOSABI_GNU;
    }
    VECTOR_EACH (output, &link->outputs) {
        if (output->flags & SHF_GNU_RETAIN)
            return ELFOSABI_GNU;
    }
    return ELFOSABI_NONE;
}

/* The kernel ignores the addresses of an ET_DYN file, so a PIE that has a base address is ET_EXEC.
 */
static uint16_t get_file_type(const linker *link)
{
    if (link->options->is_relocatable)
        return ET_REL;
    if (link->options->output_kind != LINK_PIE)
        return link->is_position_independent ? ET_DYN : ET_EXEC;
    VECTOR_EACH (segment, &link->segments) {
        if (segment->header.type == PT_LOAD && segment->header.virtual_address == 0)
            return ET_DYN;
    }
    return ET_EXEC;
}

static void write_file_header(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    const output_section *outputs = link->outputs.items;
    size_t count = link->section_table ? link->output_order.count + 1 : 0;
    elf_header header = {
        link->format,
        .type = get_file_type(link),
        .os_abi = get_os_abi(link),
        .machine = link->target->machine,
        .flags = link->header_flags,
        .entry = get_entry_address(link) |
                 (link->options->target.has_thumb_entry && link->target->has_thumb_bit),
        .segments_offset = link->segments.count ? elf_header_size(link->format) : 0,
        .sections_offset = outputs[link->section_table].file_offset,
        .segment_count = (uint16_t)link->segments.count,
        .section_count = count < SHN_LORESERVE ? (uint16_t)count : 0,
        .section_names_index = narrow_section_index(outputs[link->section_names].header_index),
    };
    out = store_header(out, &header);
    VECTOR_EACH (segment, &link->segments)
        out = store_segment(out, link->format, &segment->header);
}

static void append_to_file(linker *link, output_id id)
{
    output_section *output = &link->outputs.items[id];
    output->file_offset = align_up(link->file_size, min_u64(output->alignment, link->page_size));
    output->is_written = output->type != SHT_NOBITS;
    link->file_size = output->file_offset + (output->is_written ? output->size : 0);
}

/* A segment's offset and address must agree within a page. */
static void assign_segment_offsets(linker *link)
{
    VECTOR_EACH (segment, &link->segments) {
        elf_segment *header = &segment->header;
        if (header->type != PT_LOAD)
            continue;
        if (!segment->has_file_header)
            header->offset =
                link->file_size + (header->virtual_address - link->file_size) % header->alignment;
        else if (header->virtual_address % header->alignment)
            header->alignment = link->page_size;
        link->file_size = max_u64(link->file_size, header->offset + header->file_size);
    }
    VECTOR_EACH (id, &link->output_order) {
        output_section *output = &link->outputs.items[*id];
        if (!output->load_segment) {
            append_to_file(link, *id);
            continue;
        }
        const link_segment *segment = &link->segments.items[output->load_segment - 1];
        output->file_offset = segment->header.offset + get_offset_in_segment(link, segment, output);
        output->is_written = output->type != SHT_NOBITS;
    }
    VECTOR_EACH (segment, &link->segments) {
        elf_segment *header = &segment->header;
        if (header->type == PT_PHDR) {
            header->offset = elf_header_size(link->format);
            header->virtual_address = header->physical_address =
                link->header_address + header->offset;
            header->file_size = header->memory_size =
                link->segments.count * elf_segment_size(link->format);
        } else if (header->type != PT_LOAD) {
            header->offset = link->outputs.items[segment->first].file_offset;
        }
    }
}

static bool has_image(const output_section *output)
{
    return (output->flags & SHF_ALLOC) && output->type != SHT_NOBITS;
}

/* A flat binary is the image of memory from the lowest load address on. */
static void assign_flat_offsets(linker *link)
{
    uint64_t start = UINT64_MAX;
    VECTOR_EACH (output, &link->outputs) {
        output->is_written = output->is_present && output->size && has_image(output);
        if (output->is_written)
            start = min_u64(start, output->load_address);
    }
    VECTOR_EACH (output, &link->outputs) {
        output->file_offset = output->load_address - start;
        if (output->is_written)
            link->file_size = max_u64(link->file_size, output->file_offset + output->size);
    }
}

static void remove_unallocated_outputs(linker *link)
{
    size_t count = 0;
    VECTOR_EACH (id, &link->output_order) {
        if (link->outputs.items[*id].flags & SHF_ALLOC)
            link->output_order.items[count++] = *id;
    }
    link->output_order.count = count;
}

/* Numbers the sections, and adds .shstrtab unless there are no section headers. */
static void number_sections(linker *link)
{
    if (link->options->omits_section_headers) {
        remove_unallocated_outputs(link);
    } else {
        link->section_names = add_table(link, ".shstrtab", SHT_STRTAB, 1);
        VECTOR_PUSH(&link->output_order, link->section_names);
    }
    uint64_t names_size = 1;
    uint32_t count = 1;
    VECTOR_EACH (id, &link->output_order) {
        link->outputs.items[*id].header_index = count++;
        names_size += link->outputs.items[*id].name.size + 1;
    }
    if (link->section_names)
        add_table_part(link, link->section_names, write_section_names, 0, names_size);
}

void assign_file_offsets(linker *link)
{
    if (link->output_order.count >= SHN_LORESERVE - 1 && link->is_dynamic) {
        report_error(link->report, NULL, "a dynamic output has more than %d sections",
                     SHN_LORESERVE - 2);
        return;
    }
    link_choice checks = link->options->checks_sections;
    if (checks == LINK_DEFAULT ? !link->options->is_relocatable : checks == LINK_YES)
        check_overlaps(link);
    if (link->script->is_flat_binary) {
        assign_flat_offsets(link);
        return;
    }
    uint64_t entry;
    bool needs_entry = link->options->output_kind != LINK_SHARED || link->options->entry;
    if (needs_entry && link->entry && !symbol_is_defined_here(&link->symbols[link->entry]) &&
        !read_entry_number(link, &entry))
        report_warning(link->report, NULL,
                       "the entry symbol '%.*s' is not defined; the program starts at 0x%lx",
                       STRING_ARGS(get_symbol_name(&link->symbols[link->entry])),
                       get_entry_address(link));

    number_sections(link);
    output_id headers = add_table(link, "", SHT_NULL, 1);
    add_table_part(link, headers, write_file_header, 0,
                   elf_header_size(link->format) +
                       link->segments.count * elf_segment_size(link->format));
    append_to_file(link, headers);
    assign_segment_offsets(link);
    if (link->options->omits_section_headers)
        return;
    link->section_table = add_table(link, "", SHT_NULL, elf_word_size(link->format));
    add_table_part(link, link->section_table, write_section_table, 0,
                   (link->output_order.count + 1) * elf_section_size(link->format));
    append_to_file(link, link->section_table);
}
