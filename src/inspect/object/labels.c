#include "inspect/object/labels.h"

#include "base/memory.h"
#include "elf/relocation_types.h"

/* ---- Gathering ---- */

static bool is_useful(const dump_symbol *symbol)
{
    bool is_linkage_table = string_starts_with(symbol->name, STRING(".plt")) ||
                            string_starts_with(symbol->name, STRING(".got"));
    /* The RISC-V assembler gives this name to the AUIPC of each PC-relative pair. */
    if (symbol->flags & SYMBOL_SPECIAL && string_equal(symbol->name, STRING(".L0 ")))
        return false;
    return symbol->name.size && symbol->section != IN_OTHER_FILE && symbol->section != IN_COMMON &&
           (!(symbol->flags & SYMBOL_DEBUGGING) || is_linkage_table);
}

static void add_table(label_index *labels, table_kind table)
{
    const dump_object *object = labels->object;
    uint32_t end = object_get_symbol_end(object, table);
    VECTOR_RESERVE(&labels->all, end);
    for (uint32_t index = object_get_first_symbol(object); index < end;
         index = object_next_symbol(object, index)) {
        code_label label = {.symbol = object_get_symbol(object, table, index),
                            .order = (uint32_t)labels->all.count};
        if (label.symbol.flags & SYMBOL_MAPPING)
            VECTOR_PUSH(&labels->mapping_symbols,
                        (mapping_symbol){label.symbol.section,
                                         (uint32_t)labels->mapping_symbols.count,
                                         label.symbol.address, label.symbol.name.data});
        else if (is_useful(&label.symbol))
            VECTOR_PUSH(&labels->all, label);
    }
}

static int compare_relocations(const void *left, const void *right)
{
    const dump_relocation *first = left;
    const dump_relocation *second = right;
    if (first->address != second->address)
        return compare_numbers(first->address, second->address);
    return compare_numbers(first->position, second->position);
}

void sort_relocations(dump_relocation *relocations, size_t count)
{
    bool is_sorted = true;
    for (size_t index = 0; index < count; index++) {
        relocations[index].position = index;
        is_sorted &= index == 0 || relocations[index - 1].address <= relocations[index].address;
    }
    if (!is_sorted)
        qsort(relocations, count, sizeof *relocations, compare_relocations);
}

static uint32_t get_irelative_type(const dump_object *object)
{
    switch (object->isa) {
    case DISASM_AARCH64:
        return ELF_R_AARCH64_IRELATIVE;
    case DISASM_ARM:
        return ELF_R_ARM_IRELATIVE;
    case DISASM_RISCV:
        return ELF_R_RISCV_IRELATIVE;
    default:
        return object->code_bits == 64 ? ELF_R_X86_64_IRELATIVE : ELF_R_386_IRELATIVE;
    }
}

static void read_slots(label_index *labels)
{
    dump_object *object = labels->object;
    uint32_t irelative_type = get_irelative_type(object);
    relocation_runs runs = elf_object_get_dynamic_relocations(object);
    VECTOR_EACH (run, &runs) {
        for (size_t index = 0; index < run->count; index++) {
            dump_relocation relocation = object_get_relocation(object, run, index);
            relocation.address += object->reading.address_shift;
            if (relocation.symbol || relocation.type == irelative_type)
                VECTOR_PUSH(&labels->slots, relocation);
        }
    }
    VECTOR_FREE(&runs);
    sort_relocations(labels->slots.items, labels->slots.count);
}

/* ---- Order ---- */

/* Among the names of one address, a lower value is the better one. */
static unsigned get_precedence(const dump_symbol *symbol)
{
    unsigned flags = symbol->flags;
    bool is_file_name = symbol->name.size > 2 && (string_ends_with(symbol->name, STRING(".o")) ||
                                                  string_ends_with(symbol->name, STRING(".a")));
    const bool penalties[] = {is_file_name,
                              flags & SYMBOL_DEBUGGING,
                              !(flags & SYMBOL_FUNCTION),
                              !(flags & SYMBOL_OBJECT),
                              flags & SYMBOL_LOCAL,
                              !(flags & SYMBOL_GLOBAL)};
    unsigned precedence = 0;
    for (size_t index = 0; index < COUNT_OF(penalties); index++)
        precedence = precedence << 1 | penalties[index];
    return precedence;
}

static int compare_names(lode_string left, lode_string right)
{
    if ((left.data[0] == '.') != (right.data[0] == '.'))
        return left.data[0] == '.' ? 1 : -1;
    int order = memcmp(left.data, right.data, min_u64(left.size, right.size));
    return order ? order : compare_numbers(left.size, right.size);
}

static int compare_labels(const void *left, const void *right)
{
    const dump_symbol *first = &((const code_label *)left)->symbol;
    const dump_symbol *second = &((const code_label *)right)->symbol;
    if (first->address != second->address)
        return compare_numbers(first->address, second->address);
    int order = compare_numbers(get_precedence(first), get_precedence(second));
    if (!order)
        order = compare_numbers(second->size, first->size);
    if (!order)
        order = compare_names(first->name, second->name);
    return order ? order
                 : compare_numbers(((const code_label *)left)->order,
                                   ((const code_label *)right)->order);
}

static int compare_mapping_symbols(const void *left, const void *right)
{
    const mapping_symbol *first = left;
    const mapping_symbol *second = right;
    if (first->section != second->section)
        return compare_numbers(first->section, second->section);
    if (first->address != second->address)
        return compare_numbers(first->address, second->address);
    return compare_numbers(first->order, second->order);
}

/* A counting sort by section. Counts go two indexes up, so that filling leaves each start in place.
 */
static void index_labels(label_index *labels)
{
    size_t section_count = labels->object->sections.count;
    size_t *starts = memory_allocate(section_count + 2, sizeof *starts);
    labels->addresses = memory_allocate(labels->all.count + 1, sizeof *labels->addresses);
    labels->by_section = memory_allocate(labels->all.count + 1, sizeof *labels->by_section);
    labels->section_starts = starts;
    VECTOR_EACH (label, &labels->all) {
        labels->addresses[label - labels->all.items] = label->symbol.address;
        if (label->symbol.section < section_count)
            starts[label->symbol.section + 2]++;
    }
    for (size_t section = 0; section < section_count; section++)
        starts[section + 2] += starts[section + 1];
    VECTOR_EACH (label, &labels->all) {
        if (label->symbol.section < section_count)
            labels->by_section[starts[label->symbol.section + 1]++] = label;
    }
}

void labels_open(label_index *labels, dump_object *object, bool uses_separate_symbols)
{
    *labels = (label_index){.object = object};
    uint32_t first = object_get_first_symbol(object);
    bool has_separate =
        uses_separate_symbols && object_get_symbol_end(object, TABLE_SEPARATE) > first;
    labels->are_dynamic = object_get_symbol_end(object, TABLE_STATIC) <= first && !has_separate;
    add_table(labels, labels->are_dynamic ? TABLE_DYNAMIC : TABLE_STATIC);
    if (has_separate)
        add_table(labels, TABLE_SEPARATE);
    read_slots(labels);
    labels_add_plt_symbols(labels);
    if (labels->all.count)
        qsort(labels->all.items, labels->all.count, sizeof(code_label), compare_labels);
    index_labels(labels);
    if (labels->mapping_symbols.count)
        qsort(labels->mapping_symbols.items, labels->mapping_symbols.count, sizeof(mapping_symbol),
              compare_mapping_symbols);
}

void labels_close(label_index *labels)
{
    VECTOR_EACH (label, &labels->all)
        free(label->readable_name);
    free(labels->addresses);
    free(labels->by_section);
    free(labels->section_starts);
    VECTOR_FREE(&labels->all);
    VECTOR_FREE(&labels->slots);
    VECTOR_FREE(&labels->mapping_symbols);
}

/* ---- Searching ---- */

label_list labels_get_for_section(const label_index *labels, const dump_section *section)
{
    const size_t *start = &labels->section_starts[section - labels->object->sections.items];
    return (label_list){labels->by_section + start[0], start[1] - start[0]};
}

/* The number of mapping symbols in the sections before this one. */
static size_t count_mapping_symbols_before(const label_index *labels, size_t section_index)
{
    size_t low = 0;
    for (size_t high = labels->mapping_symbols.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (labels->mapping_symbols.items[middle].section < section_index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

mapping_list labels_get_mapping_symbols(const label_index *labels, const dump_section *section)
{
    size_t section_index = (size_t)(section - labels->object->sections.items);
    size_t first = count_mapping_symbols_before(labels, section_index);
    return (mapping_list){labels->mapping_symbols.items + first,
                          count_mapping_symbols_before(labels, section_index + 1) - first};
}

size_t labels_find(label_list list, uint64_t address)
{
    size_t position = 0;
    for (size_t count = list.count; count > 1; count -= count / 2) {
        if (list.items[position + count / 2]->symbol.address <= address)
            position += count / 2;
    }
    while (position > 0 &&
           list.items[position - 1]->symbol.address == list.items[position]->symbol.address)
        position--;
    return position;
}

/* How many of the labels are below the address. */
static size_t count_labels_below(const label_index *labels, uint64_t address)
{
    size_t position = 0;
    for (size_t count = labels->all.count; count > 1; count -= count / 2)
        position += labels->addresses[position + count / 2] < address ? count / 2 : 0;
    return position + (labels->addresses[position] < address);
}

code_label *labels_find_nearest(const label_index *labels, uint64_t address)
{
    size_t count =
        address == UINT64_MAX ? labels->all.count : count_labels_below(labels, address + 1);
    size_t position = count ? count - 1 : 0;
    if (position > 0 && labels->addresses[position - 1] == labels->addresses[position])
        position = count_labels_below(labels, labels->addresses[position]);
    return &labels->all.items[position];
}

const dump_relocation *labels_find_slot(const label_index *labels, uint64_t address)
{
    const dump_relocation *slots = labels->slots.items;
    if (!labels->slots.count || address < slots[0].address)
        return NULL;
    size_t position = 0;
    for (size_t count = labels->slots.count; count > 1; count -= count / 2)
        position += slots[position + count / 2].address <= address ? count / 2 : 0;
    return slots[position].address == address ? &slots[position] : NULL;
}
