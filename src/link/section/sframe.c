#include "link/section/sframe.h"

#include "base/memory.h"
#include "format/elf_encode.h"
#include "link/diagnostics/messages.h"
#include "link/relocation/emit_relocs.h"
#include "link/section/input_sections.h"
#include "link/synthetic/plt.h"
#include "link/target/target.h"

typedef struct {
    uint16_t magic;
    uint8_t version;
    uint8_t flags;
    uint8_t abi;
    int8_t fixed_frame_pointer_offset;
    int8_t fixed_return_address_offset;
    uint8_t auxiliary_header_size;
    uint32_t function_count;
    uint32_t row_count;
    uint32_t rows_size;
    uint32_t functions_offset; /* both from the end of the auxiliary header */
    uint32_t rows_offset;
} sframe_header;

enum {
    SFRAME_MAGIC = 0xdee2,
    MAX_VERSION = 3,
    FLAG_SORTED = 1,
    FLAG_PC_RELATIVE = 4, /* a function's address is relative to its field, not to the header */
    VERSION_1_REPEAT_SIZE = 16,
    ATTRIBUTES_SIZE = 5, /* in version 3 these precede a function's rows */
    FUNCTION_ROW_TYPE_MASK = 0xf,
    FUNCTION_REPEATS = 0x10, /* the rows apply to each block of `repeat_size` bytes */
    ROW_CFA_FROM_STACK_POINTER = 3,
    PLT_ROW_SIZE = 3,
};

static const uint8_t descriptor_sizes[MAX_VERSION + 1] = {[1] = 17, [2] = 20, [3] = 16};

typedef struct {
    section_id section;
    uint32_t size;
    uint64_t offset; /* in `section` */
    elf_bytes rows;
    uint32_t row_count;
    uint8_t info;
    uint8_t type; /* 0 before version 3 */
    uint8_t repeat_size;
} sframe_function;

typedef struct sframe_input {
    const struct sframe_input *next;
    uint8_t version;
    uint32_t function_count;
    sframe_function *functions;
} sframe_input;

typedef struct sframe_table {
    sframe_header header;
    sframe_function *functions;
} sframe_table;

/* ---- Reading ---- */

/* Sets `rows.size` to the size of `row_count` rows. False if that exceeds its initial value. A row
 * has a start offset, an info byte, and as many data words as that byte says. */
static bool measure_rows(sframe_function *function)
{
    size_t size = 0;
    for (uint32_t index = 0; index < function->row_count; index++) {
        size += (size_t)1 << (function->info & FUNCTION_ROW_TYPE_MASK);
        if (size >= function->rows.size)
            return false;
        uint8_t info = function->rows.data[size];
        size += 1 + ((size_t)(info >> 1 & 0xf) << (info >> 5 & 3));
    }
    bool fits = size <= function->rows.size;
    function->rows.size = size;
    return fits;
}

static bool read_descriptor(uint8_t version, const uint8_t *descriptor, elf_bytes rows,
                            sframe_function *function)
{
    const uint8_t *fields = descriptor + (version == 3 ? 8 : 4); /* after the address */
    uint64_t rows_offset = load32(fields + 4) + (uint64_t)(version == 3 ? ATTRIBUTES_SIZE : 0);
    if (rows_offset > rows.size)
        return false;
    function->size = load32(fields);
    function->rows = (elf_bytes){rows.data + rows_offset, rows.size - rows_offset};
    if (version == 3) {
        const uint8_t *attributes = function->rows.data - ATTRIBUTES_SIZE;
        function->row_count = load16(attributes);
        function->info = attributes[2];
        function->type = attributes[3];
        function->repeat_size = attributes[4];
    } else {
        function->row_count = load32(fields + 8);
        function->info = fields[12];
        function->repeat_size = version == 2 ? fields[13] : VERSION_1_REPEAT_SIZE;
    }
    return measure_rows(function);
}

/* As for .eh_frame, the code is this object's own, even if another object's symbol takes
 * precedence. A relocation of type NONE, which -r leaves for discarded code, has no section. */
static bool locate_function(const input_file *object, elf_relocation relocation,
                            sframe_function *function)
{
    if (relocation.symbol >= object->symbols.count)
        return false;
    elf_symbol record = read_input_symbol(&object->symbols, relocation.symbol);
    function->section = get_object_section(
        object, elf_symbol_section(&object->symbols, relocation.symbol, &record));
    function->offset = record.value + (uint64_t)relocation.addend;
    return true;
}

static bool read_functions(const input_file *object, const input_section *section,
                           const sframe_header *header, sframe_input *input, lode_arena *arena)
{
    uint64_t header_size = sizeof *header + header->auxiliary_header_size;
    uint64_t descriptors_offset = header_size + header->functions_offset;
    uint64_t descriptor_size = descriptor_sizes[header->version];
    uint64_t rows_offset = header_size + header->rows_offset;
    if (descriptors_offset + header->function_count * descriptor_size > section->size ||
        rows_offset + header->rows_size > section->size)
        return false;
    elf_bytes rows = {section->data + rows_offset, header->rows_size};
    elf_relocations relocations = section_relocations(object, section);
    input->functions = ARENA_ARRAY(arena, sframe_function, relocations.count);
    for (size_t index = 0; index < relocations.count; index++) {
        elf_relocation relocation = read_input_relocation(&relocations, index);
        if (relocation.type == 0)
            continue;
        uint64_t offset = relocation.offset - descriptors_offset;
        sframe_function *function = &input->functions[input->function_count++];
        if (offset % descriptor_size || offset / descriptor_size >= header->function_count ||
            !read_descriptor(header->version, section->data + relocation.offset, rows, function) ||
            !locate_function(object, relocation, function))
            return false;
    }
    return true;
}

void read_sframe_section(const linker *link, input_file *object, input_section *section,
                         lode_arena *arena)
{
    bool is_ignored =
        section->is_discarded || link->options->discards_sframe || !section->data || !section->size;
    section->is_discarded = true;
    section_set_live(section, false);
    if (is_ignored)
        return;
    sframe_header header = {};
    memcpy(&header, section->data, min_u64(sizeof header, section->size));
    if (header.magic == SFRAME_MAGIC &&
        (header.version == 0 || header.version > MAX_VERSION || !header.abi ||
         header.abi != link->target->sframe.abi || header.fixed_frame_pointer_offset != 0 ||
         header.fixed_return_address_offset != link->target->sframe.return_address_offset)) {
        (void)OBJECT_ERROR(object,
                           "section '%s': SFrame version %u for ABI %u is not supported; "
                           "--discard-sframe links without it",
                           section->name, header.version, header.abi);
        return;
    }
    sframe_input *input = ARENA_NEW(arena, sframe_input);
    *input = (sframe_input){.next = object->sframe_inputs, .version = header.version};
    object->sframe_inputs = input;
    if (header.magic != SFRAME_MAGIC || !read_functions(object, section, &header, input, arena))
        (void)OBJECT_ERROR(object, "section '%s' is not a valid SFrame table", section->name);
}

/* ---- Writing ---- */

static uint64_t get_function_address(const linker *link, const sframe_function *function)
{
    return get_section_address(link, &link->sections[function->section]) + function->offset;
}

static int compare_functions(const void *left, const void *right, void *link)
{
    return compare_numbers(get_function_address(link, left), get_function_address(link, right));
}

/* Returns the output's functions in a new array. Under -r their addresses are not final. */
static sframe_function *sort_functions(const linker *link)
{
    size_t count = link->sframe->header.function_count;
    sframe_function *functions = memory_allocate(count, sizeof *functions);
    memcpy(functions, link->sframe->functions, count * sizeof *functions);
    if (!link->options->is_relocatable)
        qsort_r(functions, count, sizeof *functions, compare_functions, (void *)link);
    return functions;
}

static uint64_t get_descriptor_address(const linker *link, size_t index)
{
    return get_synthetic_address(link, SYNTHETIC_SFRAME) + sizeof(sframe_header) +
           index * descriptor_sizes[link->sframe->header.version];
}

static void write_table(const linker *link, const input_section *section, uint8_t *out)
{
    const sframe_header *header = &link->sframe->header;
    uint8_t *descriptors = mempcpy(out, header, sizeof *header);
    uint8_t *first_row = descriptors + header->rows_offset;
    uint8_t *rows = first_row;
    sframe_function *functions = sort_functions(link);
    for (size_t index = 0; index < header->function_count; index++) {
        const sframe_function *function = &functions[index];
        uint64_t base = header->flags & FLAG_PC_RELATIVE ? get_descriptor_address(link, index)
                                                         : get_section_address(link, section);
        out = descriptors + index * descriptor_sizes[header->version];
        out = store(out,
                    link->options->is_relocatable ? 0 : get_function_address(link, function) - base,
                    header->version == 3 ? 8 : 4);
        out = store(store(out, function->size, 4), (uint64_t)(rows - first_row), 4);
        if (header->version == 3) {
            rows = store(store(rows, function->row_count, 2), function->info, 1);
            rows = store(store(rows, function->type, 1), function->repeat_size, 1);
        } else {
            out = store(store(out, function->row_count, 4), function->info, 1);
            store(out, function->repeat_size, header->version == 2);
        }
        rows = mempcpy(rows, function->rows.data, function->rows.size);
    }
    free(functions);
}

uint32_t count_sframe_functions(const linker *link)
{
    return has_synthetic_section(link, SYNTHETIC_SFRAME) ? link->sframe->header.function_count : 0;
}

void write_sframe_relocations(const linker *link, uint8_t *out)
{
    sframe_function *functions = sort_functions(link);
    for (size_t index = 0; index < link->sframe->header.function_count; index++) {
        output_id code =
            find_nearest_present(link, link->sections[functions[index].section].output);
        const output_section *output = &link->outputs.items[code];
        elf_relocation relocation = {
            .offset =
                get_listed_address(link, get_synthetic_section(link, SYNTHETIC_SFRAME)->output,
                                   get_descriptor_address(link, index)),
            .addend = (int64_t)(get_function_address(link, &functions[index]) - output->address),
            .symbol = output->symbol_index,
            .type = link->sframe->header.version == 3 ? link->target->sframe.pc64_type
                                                      : link->target->sframe.pc32_type,
        };
        out = store_output_relocation(link, out, relocation);
    }
    free(functions);
}

/* ---- Planning ---- */

static void add_function(sframe_table *table, const sframe_function *function)
{
    sframe_header *header = &table->header;
    table->functions[header->function_count++] = *function;
    header->row_count += function->row_count;
    header->rows_size +=
        (uint32_t)function->rows.size + (header->version == 3 ? ATTRIBUTES_SIZE : 0);
}

static void add_plt_functions(linker *link, sframe_table *table)
{
    plt_unwind_ranges ranges = get_plt_unwind_ranges(link);
    for (const plt_unwind_range *range = ranges.items; range < ranges.items + ranges.count;
         range++) {
        uint8_t cfa_offset = (uint8_t)(8 * range->stack_word_count);
        const uint8_t rows[][PLT_ROW_SIZE] = {
            {0, ROW_CFA_FROM_STACK_POINTER, cfa_offset},
            {range->push_end, ROW_CFA_FROM_STACK_POINTER, (uint8_t)(cfa_offset + 8)},
        };
        uint32_t row_count = range->push_end ? 2 : 1;
        add_function(table, &(sframe_function){
                                .section = link->synthetic[range->section],
                                .size = range->size,
                                .offset = range->offset,
                                .rows = {arena_copy(&link->arena, rows, sizeof rows),
                                         (size_t)row_count * PLT_ROW_SIZE},
                                .row_count = row_count,
                                .info = FUNCTION_REPEATS,
                                .repeat_size = link->plt->entry_size,
                            });
    }
}

void plan_sframe_table(linker *link)
{
    sframe_header header = {SFRAME_MAGIC, .abi = link->target->sframe.abi,
                            .fixed_return_address_offset =
                                link->target->sframe.return_address_offset};
    size_t capacity = MAX_PLT_UNWIND_RANGE_COUNT;
    VECTOR_EACH (object, &link->objects) {
        for (const sframe_input *input = (*object)->sframe_inputs; input; input = input->next) {
            header.version = (uint8_t)max_u64(header.version, input->version);
            capacity += input->function_count;
        }
    }
    if (header.version == 0)
        return;
    header.flags = (link->options->is_relocatable ? 0 : FLAG_SORTED) |
                   (header.version > 1 ? FLAG_PC_RELATIVE : 0);
    sframe_table *table = link->sframe = ARENA_NEW(&link->arena, sframe_table);
    *table = (sframe_table){header, ARENA_ARRAY(&link->arena, sframe_function, capacity)};
    VECTOR_EACH (object, &link->objects) {
        for (const sframe_input *input = (*object)->sframe_inputs; input; input = input->next) {
            for (uint32_t index = 0; index < input->function_count; index++) {
                if (section_is_live(&link->sections[input->functions[index].section]))
                    add_function(table, &input->functions[index]);
            }
        }
    }
    if (header.version > 1) /* version 1 has no `repeat_size` */
        add_plt_functions(link, table);
    if (table->header.function_count == 0)
        return;
    table->header.rows_offset = table->header.function_count * descriptor_sizes[header.version];
    plan_synthetic_section(
        link, SYNTHETIC_SFRAME,
        sizeof header + (uint64_t)table->header.rows_offset + table->header.rows_size, write_table);
}
