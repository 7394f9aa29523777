/* The dynamic relocations in .rela.dyn. */
#include "link/relocation/addresses.h"
#include "link/relocation/iterator.h"
#include "link/synthetic/dynamic.h"
#include "link/synthetic/got.h"
#include "link/synthetic/plt.h"

static uint8_t *add_got_words(const linker *link, uint8_t *out, bool are_relative)
{
    if (are_relative && uses_relr(link))
        return out;
    for (uint32_t position = 1; position <= link->got.count; position++) {
        elf_relocation relocation = get_got_relocation(link, position);
        if (relocation.type && (relocation.type == link->target->dynamic.relative) == are_relative)
            out = store_output_relocation(link, out, relocation);
    }
    return out;
}

/* The addend of a relative relocation. */
static uint64_t get_target_address(const linker *link, const dynamic_relocation *record,
                                   const link_symbol *symbol)
{
    if (UNLIKELY(link->target->types[record->type].value_kind == VALUE_GOTTP))
        return get_got_entry_address(link, get_symbol_aux(link, symbol)->tls_offset) +
               (uint64_t)record->addend;
    return get_symbol_address(link, symbol, record->addend);
}

/* The loader applies the input's own type, except for addresses and offsets from the thread
 * pointer. */
static elf_relocation make_symbolic_relocation(const linker *link, const dynamic_relocation *record,
                                               const link_symbol *symbol)
{
    const relocation_type *type = &link->target->types[record->type];
    elf_relocation relocation = {.addend = record->addend, .type = record->type};
    if (type->value_kind == VALUE_SYMBOL && type->base == BASE_ZERO)
        relocation.type = link->target->dynamic.word;
    else if (type->value_kind == VALUE_TPOFF)
        relocation.type = link->target->dynamic.tls_offset;
    else if (type->value_kind == VALUE_NEGATED_TPOFF)
        relocation.type = link->target->dynamic.tls_negated_offset;
    if (symbol->is_preemptible)
        relocation.symbol = get_symbol_aux(link, symbol)->dynamic_index;
    else
        relocation.addend = (int64_t)get_own_tls_addend(link, type, symbol, record->addend);
    return relocation;
}

elf_relocation make_dynamic_relocation(const linker *link, const dynamic_relocation *record,
                                       bool is_relative)
{
    const input_file *object = get_section_object(link, &link->sections[record->section]);
    link_symbol scratch;
    const link_symbol *symbol = get_object_symbol(link, object, record->symbol_index, &scratch);
    elf_relocation relocation =
        is_relative ? (elf_relocation){.addend = (int64_t)get_target_address(link, record, symbol),
                                       .type = link->target->dynamic.relative}
                    : make_symbolic_relocation(link, record, symbol);
    relocation.offset = get_dynamic_relocation_address(link, record);
    return relocation;
}

static void add_dynamic_relocations(const linker *link, const input_file *object, uint8_t *out,
                                    bool are_relative)
{
    out += (are_relative ? object->first_relative : object->first_symbolic) *
           get_relocation_size(link);
    VECTOR_EACH (record,
                 are_relative ? &object->relative_relocations : &object->symbolic_relocations) {
        if (are_relative && is_relr_relocation(link, record))
            continue;
        out =
            store_output_relocation(link, out, make_dynamic_relocation(link, record, are_relative));
    }
}

static void write_for_object(void *context, size_t position, size_t worker)
{
    (void)worker;
    const table_output *table = context;
    add_dynamic_relocations(table->link, table->link->objects.items[position], table->out, true);
    add_dynamic_relocations(table->link, table->link->objects.items[position], table->out, false);
}

/* The relative ones come first. Of either kind, the objects' come before the GOT's. */
static void write_relocations(const linker *link, const input_section *section, uint8_t *out)
{
    (void)section;
    parallel_for(link->pool, link->objects.count, write_for_object, &(table_output){link, out});
    add_got_words(link, out + link->dynamic->first_relative_of_got * get_relocation_size(link),
                  true);
    const input_file *last = *VECTOR_LAST(&link->objects);
    out = add_got_words(link,
                        out + (last->first_symbolic + last->symbolic_relocations.count) *
                                  get_relocation_size(link),
                        false);
    VECTOR_EACH (aux, &link->aux) {
        if (aux->is_copy)
            out = store_output_relocation(
                link, out,
                (elf_relocation){get_symbol_address(link, &link->symbols[aux->symbol], 0), 0,
                                 aux->dynamic_index, link->target->dynamic.copy});
    }
    for (uint32_t number = count_plt_relocations(link) + 1; number <= link->plt_symbols.count;
         number++)
        out = store_output_relocation(link, out, make_plt_relocation(link, number));
}

void plan_dynamic_relocations(linker *link)
{
    size_t relative_count = 0;
    size_t relr_count = 0;
    size_t count = link->plt_symbols.count - count_plt_relocations(link);
    VECTOR_EACH (object, &link->objects) {
        (*object)->first_relative = relative_count - relr_count;
        relative_count += (*object)->relative_relocations.count;
        count += (*object)->relative_relocations.count + (*object)->symbolic_relocations.count;
        for (size_t index = 0; uses_relr(link) && index < (*object)->relative_relocations.count;
             index++)
            relr_count += is_relr_relocation(link, &(*object)->relative_relocations.items[index]);
    }
    link->dynamic->first_relative_of_got = relative_count - relr_count;
    for (uint32_t position = 1; position <= link->got.count; position++) {
        uint32_t type = get_got_relocation(link, position).type;
        relative_count += type == link->target->dynamic.relative;
        relr_count += type == link->target->dynamic.relative && uses_relr(link);
        count += type != 0;
    }
    VECTOR_EACH (aux, &link->aux)
        count += aux->is_copy;
    link->dynamic->relative_count = relative_count - relr_count;
    size_t next_symbolic = link->dynamic->relative_count;
    VECTOR_EACH (object, &link->objects) {
        (*object)->first_symbolic = next_symbolic;
        next_symbolic += (*object)->symbolic_relocations.count;
    }
    if (relr_count > 0)
        plan_relr(link);
    plan_synthetic_section(link, SYNTHETIC_RELA_DYN,
                           (count - relr_count) * get_relocation_size(link), write_relocations);
}
