/* Groups the output's sections into segments, as the script's PHDRS says or else as GNU ld does. */
#include "link/layout/assign_addresses.h"
#include "link/section/input_sections.h"
#include "link/section/sframe.h"
#include "link/target/target.h"

link_segment *add_segment(linker *link, uint32_t type, uint64_t alignment)
{
    VECTOR_PUSH(&link->segments, (link_segment){.header = {type, PF_R, .alignment = alignment}});
    return VECTOR_LAST(&link->segments);
}

static link_segment *add_load_segment(linker *link)
{
    return add_segment(link, PT_LOAD, link->options->is_unpaged ? 1 : link->page_size);
}

/* Sections lie in a segment as their load addresses say. That differs from their addresses only
 * where PHDRS puts an overlay into one segment. */
uint64_t get_offset_in_segment(const linker *link, const link_segment *segment,
                               const output_section *output)
{
    const output_section *first = &link->outputs.items[segment->first];
    if (segment->header.type != PT_LOAD && output->address >= first->address)
        return output->address - segment->header.virtual_address;
    uint64_t address = first->address + (output->load_address - first->load_address);
    if (output->type == SHT_NOBITS)
        address = max_u64(address, output->address);
    return address - segment->header.virtual_address;
}

void extend_segment(linker *link, link_segment *segment, output_id id)
{
    output_section *output = &link->outputs.items[id];
    elf_segment *header = &segment->header;
    if (!segment->first) {
        segment->first = id;
        header->virtual_address = output->address;
        header->physical_address = output->load_address;
    }
    if (header->type == PT_TLS || !is_tbss(output)) {
        uint64_t end = get_offset_in_segment(link, segment, output) + output->size;
        if (output->flags & SHF_ALLOC)
            header->memory_size = max_u64(header->memory_size, end);
        if (output->type != SHT_NOBITS)
            header->file_size = max_u64(header->file_size, end);
    }
    header->alignment = max_u64(header->alignment, output->alignment);
    header->flags |=
        (output->flags & SHF_WRITE ? PF_W : 0U) | (output->flags & SHF_EXECINSTR ? PF_X : 0U);
    if (header->type == PT_LOAD)
        output->load_segment = (uint32_t)(segment - link->segments.items) + 1;
}

static bool is_loaded_or_tls(const output_section *output)
{
    return output->description->traits & (TRAIT_LOADED | TRAIT_TLS);
}

/* Of several sections with one name, GNU ld takes the region of the first. */
static const script_region *get_region_by_name(const linker *link, const output_section *output)
{
    if (!link->script->has_layout && !link->options->section_addresses.count)
        return nullptr;
    return script_find_section(link->script, output->name)->chosen_region;
}

/* `last` is the latest section of the segment, and `traits` are those of all its sections. */
static bool starts_segment(const linker *link, uint32_t traits, const output_section *last,
                           const output_section *output)
{
    uint64_t page = link->page_size;
    uint64_t start = output->load_address;
    uint64_t end = last->load_address + get_output_footprint(last);
    if (start - output->address != last->load_address - last->address || start < end ||
        get_region_by_name(link, output) != get_region_by_name(link, last))
        return true;
    if (!link->options->is_unpaged && (end - 1) / page == start / page)
        return false;
    if (start / page > align_up(end, page) / page ||
        (!is_loaded_or_tls(last) && is_loaded_or_tls(output)))
        return true;
    if (link->options->is_unpaged)
        return false;
    uint32_t own_traits = output->description->traits;
    bool changes_code = (own_traits ^ traits) & TRAIT_CODE;
    return (own_traits & ~traits & TRAIT_WRITABLE) || (changes_code && link->separates_code);
}

bool include_headers(const layout_pass *pass, link_segment *segment)
{
    elf_segment *header = &segment->header;
    uint64_t size = pass->header_size;
    if (segment->first) {
        size += (header->virtual_address - size) % header->alignment;
        if (header->virtual_address < size)
            return false;
        header->virtual_address -= size;
        header->physical_address -= size;
    }
    header->memory_size += size;
    header->file_size = header->file_size ? header->file_size + size : pass->header_size;
    segment->has_file_header = true;
    pass->link->header_address = header->virtual_address;
    return true;
}

/* The headers are loaded if the script or the loader uses them, or if they fit in the first page.
 */
static bool loads_headers(const layout_pass *pass, const output_section *first)
{
    const linker *link = pass->link;
    if (link->options->is_unpaged || first->load_address < pass->header_size)
        return false;
    return link->script->uses_header_size || has_synthetic_section(link, SYNTHETIC_INTERPRETER) ||
           first->load_address % link->page_size >= pass->header_size % link->page_size;
}

/* Before code, the headers get a segment of their own, which is loaded at an earlier page. False
 * if they stay in the first section's segment. */
static bool add_header_segment(const layout_pass *pass, const output_section *first)
{
    linker *link = pass->link;
    uint64_t page = link->page_size;
    uint64_t load_address = (first->load_address - pass->header_size) & -page;
    bool shares_page = (load_address + pass->header_size - 1) / page == first->load_address / page;
    if (!link->separates_code || !(first->description->traits & TRAIT_CODE) ||
        (shares_page && load_address < page) || first->address < pass->header_size)
        return false;
    link_segment *segment = add_load_segment(link);
    segment->header.virtual_address = (first->address - pass->header_size) & -page;
    segment->header.physical_address = load_address - (shares_page ? page : 0);
    return include_headers(pass, segment);
}

static int compare_load_addresses(const void *left, const void *right, void *outputs)
{
    const output_section *first = (const output_section *)outputs + *(const output_id *)left;
    const output_section *second = (const output_section *)outputs + *(const output_id *)right;
    int order = compare_numbers(first->load_address, second->load_address);
    if (order == 0)
        order = compare_numbers(first->address, second->address);
    if (order == 0)
        order =
            (first->size && !is_loaded_or_tls(first)) - (second->size && !is_loaded_or_tls(second));
    if (order == 0)
        order = compare_numbers(get_output_footprint(first), get_output_footprint(second));
    return order ? order : compare_numbers(first->header_index, second->header_index);
}

void sort_by_load_address(const linker *link, id_vector *outputs)
{
    if (outputs->count)
        qsort_r(outputs->items, outputs->count, sizeof *outputs->items, compare_load_addresses,
                link->outputs.items);
}

static void add_loads(const layout_pass *pass)
{
    linker *link = pass->link;
    id_vector loaded = {};
    VECTOR_EACH (id, &link->output_order) {
        if (link->outputs.items[*id].flags & SHF_ALLOC)
            VECTOR_PUSH(&loaded, *id);
    }
    if (loaded.count == 0)
        return;
    sort_by_load_address(link, &loaded);
    const output_section *first = &link->outputs.items[loaded.items[0]];
    bool shares_segment = loads_headers(pass, first) && !add_header_segment(pass, first);
    size_t first_index = link->segments.count;
    const output_section *last = nullptr;
    uint32_t traits = 0;
    VECTOR_EACH (id, &loaded) {
        const output_section *output = &link->outputs.items[*id];
        if (!last || starts_segment(link, traits, last, output)) {
            if (id == VECTOR_LAST(&loaded) && is_tbss(output))
                break;
            add_load_segment(link);
            traits = 0;
        }
        traits |= output->description->traits;
        extend_segment(link, VECTOR_LAST(&link->segments), *id);
        last = output;
    }
    VECTOR_FREE(&loaded);
    if (shares_segment && last)
        include_headers(pass, &link->segments.items[first_index]);
}

static void add_synthetic_segment(linker *link, uint32_t type, synthetic_kind which)
{
    if (has_synthetic_section(link, which))
        extend_segment(link, add_segment(link, type, 1),
                       get_synthetic_section(link, which)->output);
}

/* Notes share a segment if they are adjacent and equally aligned. */
static void add_notes(linker *link)
{
    const output_section *previous = nullptr;
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (output->type != SHT_NOTE || !(output->flags & SHF_ALLOC)) {
            previous = nullptr;
            continue;
        }
        if (!previous || previous->alignment != output->alignment ||
            align_up(previous->load_address + previous->size, output->alignment) !=
                output->load_address)
            add_segment(link, PT_NOTE, 1);
        extend_segment(link, VECTOR_LAST(&link->segments), *id);
        previous = output;
    }
}

static void add_tls(linker *link)
{
    link_segment *segment = nullptr;
    VECTOR_EACH (id, &link->output_order) {
        if (!(link->outputs.items[*id].flags & SHF_TLS))
            continue;
        if (!segment)
            segment = add_segment(link, PT_TLS, 1);
        extend_segment(link, segment, *id);
        segment->header.flags = PF_R;
    }
}

/* A script may merge the note into a section with other contents, which gets no such segment. */
static void add_properties(linker *link)
{
    const output_section *output =
        &link->outputs.items[get_synthetic_section(link, SYNTHETIC_PROPERTIES)->output];
    if (string_equal(output->name, STRING(".note.gnu.property")))
        add_synthetic_segment(link, PT_GNU_PROPERTY, SYNTHETIC_PROPERTIES);
}

/* The end of the last page that a loadable segment below `limit` maps. */
static uint64_t find_mapped_end(const layout_pass *pass, uint64_t limit)
{
    uint64_t end = 0;
    VECTOR_EACH (segment, &pass->link->segments) {
        const elf_segment *header = &segment->header;
        if (header->type == PT_LOAD && header->virtual_address < limit)
            end = max_u64(end, header->virtual_address + header->memory_size);
    }
    return align_up(end, max_u64(pass->data.max_page_size, pass->link->page_size));
}

/* Whether a segment with file contents starts in the range. Otherwise its first page is shared with
 * sections that must stay as they are. */
static bool starts_loaded_relro(const layout_pass *pass)
{
    VECTOR_EACH (segment, &pass->link->segments) {
        uint64_t start = pass->link->outputs.items[segment->first].address;
        if (segment->header.type == PT_LOAD && segment->first && segment->header.file_size &&
            start >= pass->data.start && start < pass->data.relro_end)
            return true;
    }
    return false;
}

/* The first section of the range within the earliest loadable segment, or 0. */
static output_id find_first_relro_section(const layout_pass *pass)
{
    const output_section *outputs = pass->link->outputs.items;
    output_id first = 0;
    VECTOR_EACH (id, &pass->link->output_order) {
        const output_section *output = &outputs[*id];
        if (!output->load_segment)
            continue;
        const elf_segment *load = &pass->link->segments.items[output->load_segment - 1].header;
        if (load->memory_size && output->size && output->address >= pass->data.start &&
            output->address < pass->data.relro_end &&
            (!first || output->load_segment < outputs[first].load_segment))
            first = *id;
    }
    return first;
}

/* The segment may end within a section, but not past the last page that is mapped. */
static void add_relro(const layout_pass *pass)
{
    linker *link = pass->link;
    output_id first = find_first_relro_section(pass);
    if (!first)
        return;
    const output_section *output = &link->outputs.items[first];
    elf_segment load = link->segments.items[output->load_segment - 1].header;
    uint64_t end = min_u64(pass->data.relro_end, find_mapped_end(pass, pass->data.relro_end));
    uint64_t file_end = max_u64(load.virtual_address + load.file_size, output->address);
    link_segment *segment = add_segment(link, PT_GNU_RELRO, 1);
    segment->first = first;
    segment->header.virtual_address = output->address;
    segment->header.physical_address = output->load_address;
    segment->header.memory_size = end - output->address;
    segment->header.file_size = min_u64(end, file_end) - output->address;
}

static void add_stack(linker *link)
{
    elf_segment *header = &add_segment(link, PT_GNU_STACK, 16)->header;
    header->flags = PF_R | PF_W | (has_executable_stack(link) ? PF_X : 0);
    header->memory_size = link->options->stack_size;
}

/* The unwinder finds .ARM.exidx by its segment. */
static void add_exidx(linker *link)
{
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (output->type == SHT_ARM_EXIDX && (output->flags & SHF_ALLOC) && output->size) {
            extend_segment(link, add_segment(link, PT_ARM_EXIDX, 1), *id);
            return;
        }
    }
}

static void add_attributes(linker *link)
{
    if (!link->target->attributes.segment_type ||
        !has_synthetic_section(link, SYNTHETIC_ATTRIBUTES) || link->options->omits_section_headers)
        return;
    add_synthetic_segment(link, link->target->attributes.segment_type, SYNTHETIC_ATTRIBUTES);
}

static void add_default_segments(const layout_pass *pass)
{
    linker *link = pass->link;
    if (has_synthetic_section(link, SYNTHETIC_INTERPRETER))
        add_segment(link, PT_PHDR, elf_word_size(link->format));
    add_synthetic_segment(link, PT_INTERP, SYNTHETIC_INTERPRETER);
    add_loads(pass);
    add_synthetic_segment(link, PT_DYNAMIC, SYNTHETIC_DYNAMIC);
    add_notes(link);
    add_tls(link);
    add_properties(link);
    add_synthetic_segment(link, PT_GNU_EH_FRAME, SYNTHETIC_EH_FRAME_HDR);
    add_synthetic_segment(link, ELF_PT_GNU_SFRAME, SYNTHETIC_SFRAME);
    if (link->target->has_exidx)
        add_exidx(link);
    add_attributes(link);
    add_stack(link);
    if (has_relro_segment(pass) && starts_loaded_relro(pass))
        add_relro(pass);
}

/* The bounds come from the sections, since PHDRS need not have a PT_TLS segment. */
static void locate_tls(linker *link)
{
    const tls_format *tls = &link->target->tls;
    const output_section *first = nullptr;
    VECTOR_EACH (id, &link->output_order) {
        const output_section *output = &link->outputs.items[*id];
        if (!(output->flags & SHF_TLS))
            continue;
        first = first ? first : output;
        link->tls_start = first->address;
        link->thread_pointer =
            tls->is_variant_2
                ? first->address +
                      align_up(output->address + output->size - first->address, first->alignment)
                : first->address - align_up(tls->tcb_size, first->alignment);
    }
}

/* A section of zero-initialized TLS does not advance the location counter, so the next one starts
 * at the same address. Moving that afterwards changes only TLS offsets. */
void separate_tbss_sections(linker *link)
{
    uint64_t end = 0;
    VECTOR_EACH (id, &link->output_order) {
        output_section *output = &link->outputs.items[*id];
        if (!is_tbss(output))
            continue;
        if (output->address < end && !output->description->address) {
            uint64_t shift = align_up(end, output->alignment) - output->address;
            output->address += shift;
            output->load_address += shift;
            VECTOR_EACH (segment, &link->segments) {
                elf_segment *header = &segment->header;
                if (header->type == PT_TLS && segment->first)
                    header->memory_size =
                        max_u64(header->memory_size,
                                output->address + output->size - header->virtual_address);
            }
        }
        if (output->size)
            end = output->address + output->size;
    }
    locate_tls(link);
}

void build_segments(layout_pass *pass)
{
    linker *link = pass->link;
    link->segments.count = 0;
    if (link->options->is_relocatable)
        return;
    uint32_t index = 0;
    VECTOR_EACH (id, &link->output_order) {
        link->outputs.items[*id].header_index = ++index;
        link->outputs.items[*id].load_segment = 0;
    }
    if (link->script->segments.count || pass->is_final)
        add_script_segments(pass);
    if (link->script->segments.count == 0)
        add_default_segments(pass);
    locate_tls(link);
}
