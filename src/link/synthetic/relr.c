/* RELR (-z pack-relative-relocs): relative relocations, encoded as addresses and bitmaps.
 *
 * Their size depends on the layout, which in turn depends on the size; it is never allowed to
 * shrink, so that the two converge. An empty bitmap fills what is left over. */
#include "elf/relr.h"
#include "link/relocation/addresses.h"
#include "link/script/script.h"
#include "link/section/input_sections.h"
#include "link/synthetic/dynamic.h"
#include "link/synthetic/got.h"

bool uses_relr(const linker *link)
{
    return link->options->uses_relr && section_is_live(get_synthetic_section(link, SYNTHETIC_RELR));
}

bool is_relr_relocation(const linker *link, const dynamic_relocation *relocation)
{
    const input_section *section = &link->sections[relocation->section];
    return uses_relr(link) && section->alignment > 0 && relocation->offset % 2 == 0 &&
           !link->outputs.items[section->output].description->member_alignment;
}

static int compare_addresses(const void *left, const void *right)
{
    return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

static word_vector list_addresses(const linker *link)
{
    word_vector addresses = {0};
    VECTOR_EACH (object, &link->objects) {
        VECTOR_EACH (record, &(*object)->relative_relocations) {
            if (is_relr_relocation(link, record))
                VECTOR_PUSH(&addresses, get_dynamic_relocation_address(link, record));
        }
    }
    for (uint32_t position = 1; position <= link->got.count; position++) {
        if (get_got_relocation(link, position).type == link->target->dynamic.relative)
            VECTOR_PUSH(&addresses, get_got_entry_address(link, position));
    }
    qsort(addresses.items, addresses.count, sizeof *addresses.items, compare_addresses);
    return addresses;
}

static void write_relr(const linker *link, const input_section *section, uint8_t *out)
{
    const word_vector *words = &link->dynamic->packed;
    for (size_t index = 0; index < section->size / elf_word_size(link->format); index++)
        out = store_word(out, link->format, index < words->count ? words->items[index] : 1);
}

void plan_relr(linker *link)
{
    plan_synthetic_section(link, SYNTHETIC_RELR, elf_word_size(link->format), write_relr);
}

uint64_t update_relr(linker *link)
{
    input_section *section = get_synthetic_section(link, SYNTHETIC_RELR);
    if (section->size == 0)
        return 0;
    word_vector *words = &link->dynamic->packed;
    VECTOR_FREE(words);
    *words = list_addresses(link);
    words->count = elf_encode_relr(words->items, words->count, elf_word_size(link->format));
    section->size = max_u64(section->size, words->count * elf_word_size(link->format));
    return section->size;
}
