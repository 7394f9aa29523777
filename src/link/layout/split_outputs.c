/* --split-by-file and --split-by-reloc: under -r, an output section that would reach a limit is
 * continued in sections named NAME.0, NAME.1 and so on. An input section is never divided. */
#include "link/layout/assign_addresses.h"

#include "link/section/input_sections.h"

typedef struct output_split {
    script_section *part; /* the latest */
    uint32_t next_number;
    uint64_t size; /* these two are of `part` */
    uint64_t relocation_count;
} output_split;

static bool reaches_limit(uint64_t amount, uint64_t limit)
{
    return limit && amount >= limit;
}

/* Other sections, such as debug information and notes, are recognized by their exact names. */
static bool can_split(const input_section *section)
{
    return section->object && section->content == CONTENT_BYTES && (section->flags & SHF_ALLOC) &&
           (section->type == SHT_PROGBITS || section->type == SHT_NOBITS);
}

script_section *choose_output_part(linker *link, script_section *whole,
                                   const input_section *section)
{
    if (!can_split(section))
        return whole;
    if (!whole->split) {
        whole->split = ARENA_NEW(&link->arena, output_split);
        whole->split->part = whole;
    }
    output_split *split = whole->split;
    uint64_t count = section_relocations(get_section_object(link, section), section).count;
    if (split->size && section->size &&
        (reaches_limit(split->size + section->size, link->options->split_size) ||
         reaches_limit(split->relocation_count + count, link->options->split_relocation_count))) {
        split->part = script_add_anonymous_section(
            link,
            arena_format(&link->arena, "%.*s.%u", STRING_ARGS(whole->name), split->next_number++));
        split->part->is_orphan = true;
        split->size = split->relocation_count = 0;
    }
    split->size += section->size;
    split->relocation_count += count;
    return split->part;
}
