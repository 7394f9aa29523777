#include "inspect/explain/stack/stack.h"

#include "base/arena.h"
#include "elf/records.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

/* A longer string pushes its own row's type to the right, not every row's. */
enum {
    MAX_COLUMN_WIDTH = 40
};

typedef struct {
    uint64_t address;
    const char *name;
    const char *bytes;
    const char *type;
} stack_row;

typedef struct {
    lode_arena arena;
    const lode_stack *stack;
    uint8_t word_size;
    uint64_t start;
    uint8_t *memory;
    VECTOR(stack_row) rows;
} stack_table;

static void *map_stack(void *context, lode_word address, size_t, unsigned)
{
    const stack_table *table = context;
    return table->memory + (address - table->start);
}

static const char *quote_string(stack_table *table, const uint8_t *bytes, size_t size)
{
    lode_buffer text = {0};
    for (size_t index = 0; index < size; index++) {
        uint8_t byte = bytes[index];
        if (byte == 0)
            buffer_append_string(&text, STRING("\\0"));
        else if (byte < ' ' || byte > '~')
            buffer_format(&text, "\\x%02x", byte);
        else
            buffer_format(&text, "%s%c", byte == '"' || byte == '\\' ? "\\" : "", byte);
    }
    const char *quoted =
        arena_format(&table->arena, "\"%.*s\"", STRING_ARGS(buffer_string(&text))).data;
    VECTOR_FREE(&text);
    return quoted;
}

static const char *describe_word(stack_table *table, lode_stack_item item, const uint8_t *bytes)
{
    elf_cursor cursor = {bytes, {.is_64 = table->word_size == 8}};
    uint64_t value = elf_read_word(&cursor);
    if (item == LODE_ITEM_AUXILIARY_TYPE)
        return value == AT_PAGESZ ? "AT_PAGESZ" : value == AT_EXECFN ? "AT_EXECFN" : "AT_NULL";
    return arena_format(&table->arena, item == LODE_ITEM_ARGC ? "%" PRIu64 : "%#" PRIx64, value)
        .data;
}

static void add_row(void *context, lode_stack_item item, size_t index, lode_range range)
{
    static const struct {
        const char *name;
        const char *after_index; /* NULL if the name has no index */
        const char *type;        /* NULL for a string */
    } kinds[] = {
        [LODE_ITEM_PADDING] = {"padding", NULL, NULL},
        [LODE_ITEM_RETURN_ADDRESS] = {"return address", NULL, "void (*)()"},
        [LODE_ITEM_ARGC] = {"argc", NULL, "long"},
        [LODE_ITEM_ARGV] = {"argv", NULL, "char **"},
        [LODE_ITEM_ARGUMENT_POINTER] = {"argv", "", "char *"},
        [LODE_ITEM_ENVIRONMENT_POINTER] = {"envp", "", "char *"},
        [LODE_ITEM_AUXILIARY_TYPE] = {"auxv", ".type", "long"},
        [LODE_ITEM_AUXILIARY_VALUE] = {"auxv", ".value", "long"},
        [LODE_ITEM_ARGUMENT] = {"argv", "[...]", NULL},
        [LODE_ITEM_ENVIRONMENT] = {"envp", "[...]", NULL},
        [LODE_ITEM_AUXILIARY_DATA] = {"auxv", "[...]", NULL},
        [LODE_ITEM_END_MARKER] = {"end marker", NULL, "void *"},
    };
    stack_table *table = context;
    const uint8_t *bytes = table->memory + (range.start - table->start);
    stack_row row = {range.start, kinds[item].name, "0", kinds[item].type};
    if (kinds[item].after_index)
        row.name =
            arena_format(&table->arena, "%s[%zu]%s", row.name, index, kinds[item].after_index).data;
    if (row.type) {
        row.bytes = describe_word(table, item, bytes);
    } else if (item == LODE_ITEM_PADDING) {
        row.type = arena_format(&table->arena, "uint8_t[%zu]", (size_t)range.size).data;
    } else {
        row.bytes = quote_string(table, bytes, range.size);
        row.type = arena_format(&table->arena, "char[%zu]", (size_t)range.size).data;
    }
    VECTOR_PUSH(&table->rows, row);
}

static int widen_column(int width, const char *text)
{
    size_t size = strlen(text);
    return size > (size_t)width && size <= MAX_COLUMN_WIDTH ? (int)size : width;
}

static void print_rows(lode_buffer *out, const stack_table *table)
{
    int address_width = snprintf(NULL, 0, "%#" PRIx64, VECTOR_LAST(&table->rows)->address);
    int name_width = widen_column(0, "Name");
    int bytes_width = widen_column(0, "Bytes");
    address_width = widen_column(address_width, "Address");
    VECTOR_EACH (row, &table->rows) {
        name_width = widen_column(name_width, row->name);
        bytes_width = widen_column(bytes_width, row->bytes);
    }
    buffer_format(out, "%-*s  %-*s  %-*s  Type\n", address_width, "Address", name_width, "Name",
                  bytes_width, "Bytes");
    for (size_t index = table->rows.count; index-- > 0;) {
        const stack_row *row = &table->rows.items[index];
        buffer_format(out, "%#-*" PRIx64 "  %-*s  %-*s  %s\n", address_width, row->address,
                      name_width, row->name, bytes_width, row->bytes, row->type);
    }
}

static void print_registers(lode_buffer *out, const stack_table *table,
                            const lode_stack_layout *layout)
{
    char prefix = table->word_size == 8 ? 'R' : 'E';
    buffer_format(out, "\n%cSP = %#" PRIxPTR "\n", prefix, layout->stack_pointer);
    if (table->stack->style == LODE_STACK_LINUX)
        buffer_format(out, "%cDX = 0\n", prefix);
    else if (table->word_size == 8)
        buffer_format(out, "RDI = %zu\nRSI = %#" PRIxPTR "\n", layout->argc, layout->argv);
}

lode_status inspect_stack(lode_buffer *out, lode_stack stack, uint8_t word_size)
{
    const char *name = stack.arguments[0];
    const lode_auxiliary auxiliary[] = {
        {.type = AT_PAGESZ, .value = 4096},
        {.type = AT_EXECFN, .data = name, .data_size = strlen(name) + 1},
    };
    stack.auxiliary = auxiliary;
    stack.auxiliary_count = COUNT_OF(auxiliary);
    stack.observe = add_row;
    stack_table table = {.stack = &stack, .word_size = word_size};
    lode_target target = {.map = map_stack, .context = &table, .word_size = word_size};
    lode_stack_layout layout;
    lode_status status = lode_measure_stack(&target, &stack, &layout);
    if (status != LODE_OK)
        return status;

    table.start = layout.stack_pointer;
    table.memory = arena_allocate(&table.arena, stack.top - table.start);
    lode_build_stack(&target, &stack, &layout);
    print_rows(out, &table);
    print_registers(out, &table, &layout);
    VECTOR_FREE(&table.rows);
    arena_free(&table.arena);
    return LODE_OK;
}
