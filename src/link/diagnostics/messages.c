#include "link/diagnostics/messages.h"

#include "base/memory.h"
#include "base/radix_sort.h"
#include "format/demangle.h"
#include "link/symbol/symbol_table.h"

enum {
    MAX_LABELS_IN_FUNCTION = 200 /* past these, a place is named after its nearest label */
};

static const char *copy_with_terminator(lode_buffer *buffer)
{
    *buffer_extend(buffer, 0) = '\0';
    return buffer->items;
}

static lode_string demangle_in_style(lode_buffer *scratch, lode_string name, const char *style_name)
{
    demangle_style style;
    demangle_style_named(style_name, &style);
    return demangle_symbol(scratch, name, style);
}

lode_string demangle_name(lode_buffer *scratch, lode_string name)
{
    return demangle_in_style(scratch, name, NULL);
}

const char *describe_name(lode_buffer *buffer, const linker *link, lode_string name)
{
    lode_buffer scratch = {0};
    buffer_append_escaped(buffer,
                          link->options->shows_mangled_names
                              ? name
                              : demangle_in_style(&scratch, name, link->options->demangling_style));
    VECTOR_FREE(&scratch);
    return copy_with_terminator(buffer);
}

const char *describe_object(lode_buffer *buffer, const input_file *object)
{
    buffer_append_escaped(buffer, string_from(object->path));
    if (object->member_name.size) {
        VECTOR_PUSH(buffer, '(');
        buffer_append_escaped(buffer, object->member_name);
        VECTOR_PUSH(buffer, ')');
    }
    return copy_with_terminator(buffer);
}

lode_string object_symbol_name(const input_file *object, uint32_t index)
{
    elf_symbol record = read_input_symbol(&object->symbols, index);
    const char *name = elf_string_at(object->symbols.names, record.name);
    uint32_t section = elf_symbol_section(&object->symbols, index, &record);
    if (ELF64_ST_TYPE(record.info) == STT_SECTION && section < object->elf.section_count)
        name = elf_string_at(object->section_names, read_input_section(&object->elf, section).name);
    return string_from(name ? name : "");
}

/* A symbol's section and value, as one number to sort by. */
static uint64_t make_location_key(uint32_t section, uint64_t value)
{
    return (uint64_t)section << 32 | min_u64(value, UINT32_MAX);
}

/* Without the Thumb bit. */
static uint64_t get_symbol_offset(const input_file *object, const elf_symbol *record)
{
    bool may_be_thumb =
        object->elf.header.machine == EM_ARM && ELF64_ST_TYPE(record->info) == STT_FUNC;
    return may_be_thumb ? record->value & ~UINT64_C(1) : record->value;
}

static uint64_t get_symbol_location(const input_file *object, uint32_t index)
{
    elf_symbol record = read_input_symbol(&object->symbols, index);
    return make_location_key(elf_symbol_section(&object->symbols, index, &record),
                             get_symbol_offset(object, &record));
}

/* The symbols' indexes, in the low halves, by section and value. A large object may have thousands
 * of errors, so the first thread that needs this leaves it for the others. */
static const uint64_t *sort_symbols_by_location(input_file *object)
{
    uint64_t *known = object->symbol_order;
    if (known)
        return known;
    uint32_t count = object->symbols.count;
    uint64_t *order = memory_allocate(count + 1, sizeof *order);
    for (uint32_t index = 0; index < count; index++)
        order[index] = get_symbol_location(object, index) << 32 | index;
    sort_by_upper_half(order, count);
    for (uint32_t position = 0; position < count; position++) {
        uint32_t index = (uint32_t)order[position];
        order[position] = get_symbol_location(object, index) >> 32 << 32 | index;
    }
    sort_by_upper_half(order, count);
    if (atomic_compare_exchange_strong(&object->symbol_order, &known, order))
        return order;
    free(order);
    return known;
}

/* Mapping symbols, and the labels that RISC-V's assembler keeps for relaxation. */
static bool is_internal_label(const input_file *object, uint32_t index)
{
    lode_string name = object_symbol_name(object, index);
    return name.size == 0 || name.data[0] == '$' || string_starts_with(name, STRING(".L"));
}

/* The symbol that covers the offset. Assembly gives labels no size, so failing that, the nearest
 * such label before the offset. */
static uint32_t find_enclosing_symbol(input_file *object, uint32_t section, uint64_t offset)
{
    const uint64_t *order = sort_symbols_by_location(object);
    size_t end = 0;
    for (size_t high = object->symbols.count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (get_symbol_location(object, (uint32_t)order[middle]) <=
            make_location_key(section, offset))
            end = middle + 1;
        else
            high = middle;
    }
    uint32_t nearest = 0;
    for (size_t step = 1; step <= min_u64(end, MAX_LABELS_IN_FUNCTION); step++) {
        uint32_t index = (uint32_t)order[end - step];
        elf_symbol record = read_input_symbol(&object->symbols, index);
        if (order[end - step] >> 32 != section || ELF64_ST_TYPE(record.info) == STT_SECTION)
            continue;
        if (offset - get_symbol_offset(object, &record) < record.size)
            return index;
        if (record.size == 0 && !nearest && !is_internal_label(object, index))
            nearest = index;
    }
    return nearest;
}

const char *describe_offset(lode_buffer *buffer, const linker *link, const input_section *section,
                            uint64_t offset)
{
    input_file *object = get_section_object(link, section);
    uint32_t index = find_enclosing_symbol(object, section->index, offset);
    if (index) {
        lode_buffer name = {0};
        buffer_format(buffer, "%s'%s' (", section->flags & SHF_EXECINSTR ? "function " : "",
                      describe_name(&name, link, object_symbol_name(object, index)));
        VECTOR_FREE(&name);
    }
    buffer_format(buffer, "%s+0x%lx%s", section->name, offset, index ? ")" : "");
    return buffer->items;
}

const char *describe_position(lode_buffer *buffer, const linker *link, const input_section *section,
                              uint64_t offset)
{
    describe_offset(buffer, link, section, offset);
    append_source_line(buffer, link, section, offset);
    return buffer->items;
}

void report_object(lode_report *report, lode_severity severity, const input_file *object,
                   const char *format, ...)
{
    lode_buffer name = {0};
    lode_buffer message = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    report_add(report, severity, FILE_LOCATION(describe_object(&name, object)),
               buffer_string(&message));
    VECTOR_FREE(&name);
    VECTOR_FREE(&message);
}
