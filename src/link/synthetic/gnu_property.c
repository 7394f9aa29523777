/* GNU properties: what each object says of its code, such as that it works with shadow stacks, or
 * which instructions it needs. The output says what holds for all of them together. */
#include "link/synthetic/gnu_property.h"

#include "link/diagnostics/messages.h"
#include "link/passes.h"
#include "link/section/input_sections.h"

enum {
    PROPERTY_HEADER_SIZE = 8,
    PROPERTY_MEMORY_SEAL = 3, /* only an option sets it */
};

/* A type's range says how its bits combine. An object without the property has none of the bits. */
static const struct {
    uint32_t first;
    uint32_t last;
    bool is_intersected;
    bool needs_all_objects;
} ranges[] = {
    {GNU_PROPERTY_STACK_SIZE, PROPERTY_MEMORY_SEAL, false, false},
    {0xb0000000, 0xb0007fff, true, true},
    {0xb0008000, 0xb000ffff, false, false},
    {0xc0000000, 0xc0007fff, true, true},
    {0xc0008000, 0xc000ffff, false, false},
    {0xc0010000, 0xc0017fff, false, true},
};

typedef struct {
    uint32_t type;
    uint64_t bits; /* of GNU_PROPERTY_STACK_SIZE: the largest value */
    uint32_t range;
    uint32_t last_object;
    uint32_t object_count;
} merged_property;

struct property_list {
    const linker *link;
    VECTOR(merged_property) properties;
    uint32_t object_count; /* of those that have code or data */
};

/* The first two processor-specific numbers are obsolete on x86. */
static bool is_reserved_for_other_target(const linker *link, uint32_t type)
{
    return (type == GNU_PROPERTY_LOPROC || type == GNU_PROPERTY_LOPROC + 1) &&
           type != link->target->feature_property;
}

static void merge_property(property_list *list, const input_file *object, uint32_t type,
                           uint64_t bits)
{
    uint32_t range = 0;
    while (range < COUNT_OF(ranges) && (type < ranges[range].first || type > ranges[range].last))
        range++;
    if (range == COUNT_OF(ranges) || is_reserved_for_other_target(list->link, type) ||
        (type == PROPERTY_MEMORY_SEAL && object->order))
        return;
    VECTOR_EACH (known, &list->properties) {
        if (known->type != type)
            continue;
        if (type == GNU_PROPERTY_STACK_SIZE)
            known->bits = max_u64(known->bits, bits);
        else
            known->bits = ranges[range].is_intersected ? known->bits & bits : known->bits | bits;
        known->object_count += known->last_object != object->order;
        known->last_object = object->order;
        return;
    }
    VECTOR_PUSH(&list->properties, (merged_property){type, bits, range, object->order, 1});
}

static size_t get_value_size(uint32_t type, size_t word_size)
{
    return type == GNU_PROPERTY_STACK_SIZE ? word_size : type <= PROPERTY_MEMORY_SEAL ? 0 : 4;
}

/* False if a size leads past the end. */
static bool read_notes(property_list *list, const input_file *object, size_t alignment)
{
    elf_bytes notes = object->properties;
    for (uint64_t offset = 0; offset < notes.size;) {
        if (offset + NOTE_HEADER_SIZE > notes.size)
            return false;
        uint64_t end = offset + NOTE_HEADER_SIZE + load32(notes.data + offset + 4);
        if (end > notes.size)
            return false;
        for (offset += NOTE_HEADER_SIZE; offset < end;) {
            const uint8_t *record = notes.data + offset;
            if (offset + PROPERTY_HEADER_SIZE > end)
                return false;
            offset += PROPERTY_HEADER_SIZE + (uint64_t)load32(record + 4);
            if (offset > end)
                return false;
            size_t value_size = get_value_size(load32(record), alignment);
            if (load32(record + 4) == value_size) {
                uint64_t value = 0;
                memcpy(&value, record + PROPERTY_HEADER_SIZE, value_size);
                merge_property(list, object, load32(record), le64toh(value));
            }
            offset = align_up(offset, alignment);
        }
    }
    return true;
}

static int compare_types(const void *left, const void *right)
{
    return compare_numbers(((const merged_property *)left)->type,
                           ((const merged_property *)right)->type);
}

static merged_property *find_property(const property_list *list, uint32_t type)
{
    VECTOR_EACH (property, &list->properties) {
        if (property->type == type)
            return property;
    }
    return nullptr;
}

static bool holds_for_output(const property_list *list, const merged_property *property)
{
    if (!ranges[property->range].needs_all_objects)
        return property->bits || property->type == GNU_PROPERTY_NO_COPY_ON_PROTECTED;
    return property->object_count == list->object_count &&
           (property->bits || !ranges[property->range].is_intersected);
}

uint64_t get_property(const property_list *list, uint32_t type)
{
    const merged_property *property = find_property(list, type);
    return property && holds_for_output(list, property) ? property->bits : 0;
}

uint64_t get_object_property(const linker *link, const input_file *object, uint32_t type)
{
    property_list list = {.link = link};
    read_notes(&list, object, elf_word_size(link->format));
    const merged_property *property = find_property(&list, type);
    uint64_t bits = property ? property->bits : 0;
    VECTOR_FREE(&list.properties);
    return bits;
}

void set_property(property_list *list, uint32_t type, uint64_t bits)
{
    merge_property(list, list->link->objects.items[0], type, bits);
    merged_property *property = find_property(list, type);
    property->bits = bits;
    property->object_count = list->object_count;
}

static void make_note(linker *link, property_list *list, size_t alignment)
{
    uint8_t *note =
        arena_allocate(&link->arena, NOTE_HEADER_SIZE + list->properties.count *
                                                            (PROPERTY_HEADER_SIZE + alignment));
    size_t size = 0;
    if (list->properties.count)
        qsort(list->properties.items, list->properties.count, sizeof *list->properties.items,
              compare_types);
    VECTOR_EACH (property, &list->properties) {
        if (!holds_for_output(list, property))
            continue;
        size_t value_size = get_value_size(property->type, alignment);
        store(store(store(note + NOTE_HEADER_SIZE + size, property->type, 4), value_size, 4),
              property->bits, value_size);
        size += align_up(PROPERTY_HEADER_SIZE + value_size, alignment);
    }
    store_note_header(note, "GNU", NT_GNU_PROPERTY_TYPE_0, size);
    get_synthetic_section(link, SYNTHETIC_PROPERTIES)->data = note;
    get_synthetic_section(link, SYNTHETIC_PROPERTIES)->size = size ? NOTE_HEADER_SIZE + size : 0;
}

static void apply_generic_options(const link_options *options, property_list *list)
{
    if (options->requests_memory_seal)
        set_property(list, PROPERTY_MEMORY_SEAL, 1);
    if (options->needs_indirect_extern_access == LINK_DEFAULT)
        return;
    uint64_t bit = GNU_PROPERTY_1_NEEDED_INDIRECT_EXTERN_ACCESS;
    uint64_t others = get_property(list, GNU_PROPERTY_1_NEEDED) & ~bit;
    set_property(list, GNU_PROPERTY_1_NEEDED,
                 others | (options->needs_indirect_extern_access == LINK_YES ? bit : 0));
}

void merge_properties(linker *link)
{
    size_t alignment = elf_word_size(link->format);
    property_list list = {.link = link};
    VECTOR_EACH (object, &link->objects) {
        list.object_count += (*object)->order && !(*object)->has_only_symbols;
        if (!read_notes(&list, *object, alignment))
            report_object(link->report, SEVERITY_ERROR, *object,
                          ".note.gnu.property is malformed: a size leads past its end");
    }
    apply_generic_options(link->options, &list);
    if (link->target->finish_properties)
        link->target->finish_properties(link, &list);
    make_note(link, &list, alignment);
    VECTOR_FREE(&list.properties);
}
