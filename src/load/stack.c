/* A program's first stack. By rising address:
 *
 *     Linux:   argc, argv[], NULL, envp[], NULL, auxv[], padding, strings, auxv's data, end marker
 *     Pintos:  return address, argv[], NULL, padding, strings
 *
 * Linux aligns the stack pointer to 16 bytes. Pintos aligns argv, which leaves the stack pointer
 * as a call would. A 32-bit call takes its arguments from the stack, so there argc and argv follow
 * the return address, padded to 16 bytes. */
#include "lode/load.h"

enum {
    STACK_ALIGNMENT = 16
};

/* ---- Words, from a list or a line ---- */

typedef struct {
    const char *const *list;
    const char *rest_of_line;
    const char *text; /* the current word, which no zero byte need end */
    size_t size;
} stack_words;

static void start_words(stack_words *words, const lode_stack *stack, lode_stack_item kind)
{
    bool is_arguments = kind == LODE_ITEM_ARGUMENT;
    words->rest_of_line = is_arguments ? stack->command_line : NULL;
    words->list = is_arguments ? stack->arguments : stack->environment;
}

static bool next_word(stack_words *words)
{
    const char *text = words->rest_of_line;
    char separator = text ? ' ' : '\0';
    if (text) {
        while (*text == ' ')
            text++;
        if (!*text)
            return false;
    } else {
        if (!words->list || !*words->list)
            return false;
        text = *words->list++;
    }
    size_t size = 0;
    while (text[size] && text[size] != separator)
        size++;
    if (separator)
        words->rest_of_line = text + size;
    words->text = text;
    words->size = size;
    return true;
}

/* ---- Measuring ---- */

static size_t word_size(const lode_target *target)
{
    return target->word_size ? target->word_size : 8;
}

static size_t count_words(const lode_stack *stack, lode_stack_item kind, lode_word *total_size)
{
    stack_words words;
    size_t count = 0;
    for (start_words(&words, stack, kind); next_word(&words); count++)
        *total_size += words.size + 1;
    return count;
}

lode_status lode_measure_stack(const lode_target *target, const lode_stack *stack,
                               lode_stack_layout *layout)
{
    size_t word = word_size(target);
    lode_word arguments_size = 0;
    lode_word environment_size = 0;
    lode_word data_size = 0;
    size_t auxiliary_size = 0;
    layout->argc = count_words(stack, LODE_ITEM_ARGUMENT, &arguments_size);
    size_t pointer_count = layout->argc + 1;
    if (stack->style == LODE_STACK_LINUX) {
        pointer_count += count_words(stack, LODE_ITEM_ENVIRONMENT, &environment_size) + 2;
        auxiliary_size = (stack->auxiliary_count + 1) * 2 * word;
        data_size = word;
        for (size_t index = 0; index < stack->auxiliary_count; index++)
            data_size += stack->auxiliary[index].data_size;
    }

    lode_word strings = stack->top - data_size - environment_size - arguments_size;
    lode_word vectors =
        (strings - auxiliary_size - pointer_count * word) & ~(lode_word)(STACK_ALIGNMENT - 1);
    layout->argument_strings.start = strings;
    layout->argument_strings.size = arguments_size;
    layout->environment_strings.start = strings + arguments_size;
    layout->environment_strings.size = environment_size;
    layout->auxiliary_vector.start = vectors + pointer_count * word;
    layout->auxiliary_vector.size = auxiliary_size;
    if (stack->style == LODE_STACK_LINUX) {
        layout->stack_pointer = vectors;
        layout->argv = vectors + word;
    } else {
        layout->stack_pointer = vectors - word - (word == 4 ? STACK_ALIGNMENT : 0);
        layout->argv = vectors;
    }
    lode_word used = stack->top - layout->stack_pointer;
    bool fits = used <= stack->top && (stack->size == 0 || used <= stack->size);
    return fits ? LODE_OK : LODE_ARGUMENTS_DO_NOT_FIT;
}

/* ---- Writing ---- */

/* It has no initializer, and its zero fields are not adjacent, or clang would call memset. */
typedef struct {
    uint8_t *memory; /* the bytes at `address`, of which `mapped_size` are mapped */
    const lode_target *target;
    size_t mapped_size;
    const lode_stack *stack;
    lode_word address;
    bool has_failed;
} stack_writer;

static void map_more(stack_writer *writer)
{
    const lode_target *target = writer->target;
    size_t page_size = target->page_size;
    size_t mapped_size = (size_t)(writer->stack->top - writer->address);
    size_t rest_of_page = page_size - ((size_t)writer->address & (page_size - 1));
    writer->mapped_size = page_size && rest_of_page < mapped_size ? rest_of_page : mapped_size;
    writer->memory =
        target->map(target->context, writer->address, writer->mapped_size, LODE_READ | LODE_WRITE);
    writer->has_failed = !writer->memory;
}

/* An item is `data_size` bytes of data, then zeros up to `size`. */
static void append_item(stack_writer *writer, lode_stack_item item, size_t index, const void *data,
                        size_t data_size, size_t size)
{
    lode_range range = {writer->address, size};
    for (size_t done = 0; done < size; done++) {
        if (writer->mapped_size == 0)
            map_more(writer);
        if (writer->has_failed)
            return;
        *writer->memory++ = done < data_size ? ((const uint8_t *)data)[done] : 0;
        writer->address++;
        writer->mapped_size--;
    }
    if (writer->stack->observe && size > 0)
        writer->stack->observe(writer->target->context, item, index, range);
}

static void append_word(stack_writer *writer, lode_stack_item item, size_t index, lode_word value)
{
    size_t size = word_size(writer->target);
    bool is_big_endian = writer->target->byte_order == LODE_BIG_ENDIAN;
    uint8_t bytes[8];
    for (size_t byte = 0; byte < size; byte++, value >>= 8)
        bytes[is_big_endian ? size - 1 - byte : byte] = (uint8_t)value;
    append_item(writer, item, index, bytes, size, size);
}

static void pad_to(stack_writer *writer, lode_word address)
{
    append_item(writer, LODE_ITEM_PADDING, 0, NULL, 0, (size_t)(address - writer->address));
}

static void append_pointers(stack_writer *writer, lode_stack_item item, lode_stack_item kind,
                            lode_word string_address)
{
    stack_words words;
    size_t index = 0;
    for (start_words(&words, writer->stack, kind); next_word(&words); index++) {
        append_word(writer, item, index, string_address);
        string_address += words.size + 1;
    }
    append_word(writer, item, index, 0);
}

static void append_strings(stack_writer *writer, lode_stack_item kind)
{
    stack_words words;
    size_t index = 0;
    for (start_words(&words, writer->stack, kind); next_word(&words); index++)
        append_item(writer, kind, index, words.text, words.size, words.size + 1);
}

static void append_auxiliary_vector(stack_writer *writer, lode_word data_address)
{
    const lode_stack *stack = writer->stack;
    for (size_t index = 0; index < stack->auxiliary_count; index++) {
        const lode_auxiliary *entry = &stack->auxiliary[index];
        append_word(writer, LODE_ITEM_AUXILIARY_TYPE, index, entry->type);
        append_word(writer, LODE_ITEM_AUXILIARY_VALUE, index,
                    entry->data ? data_address : entry->value);
        data_address += entry->data_size;
    }
    append_word(writer, LODE_ITEM_AUXILIARY_TYPE, stack->auxiliary_count, 0);
    append_word(writer, LODE_ITEM_AUXILIARY_VALUE, stack->auxiliary_count, 0);
}

static void append_linux_stack(stack_writer *writer, const lode_stack_layout *layout)
{
    const lode_stack *stack = writer->stack;
    const lode_range *environment = &layout->environment_strings;
    append_word(writer, LODE_ITEM_ARGC, 0, layout->argc);
    append_pointers(writer, LODE_ITEM_ARGUMENT_POINTER, LODE_ITEM_ARGUMENT,
                    layout->argument_strings.start);
    append_pointers(writer, LODE_ITEM_ENVIRONMENT_POINTER, LODE_ITEM_ENVIRONMENT,
                    environment->start);
    append_auxiliary_vector(writer, environment->start + environment->size);
    pad_to(writer, layout->argument_strings.start);
    append_strings(writer, LODE_ITEM_ARGUMENT);
    append_strings(writer, LODE_ITEM_ENVIRONMENT);
    for (size_t index = 0; index < stack->auxiliary_count; index++) {
        const lode_auxiliary *entry = &stack->auxiliary[index];
        append_item(writer, LODE_ITEM_AUXILIARY_DATA, index, entry->data, entry->data_size,
                    entry->data_size);
    }
    append_word(writer, LODE_ITEM_END_MARKER, 0, 0);
}

static void append_pintos_stack(stack_writer *writer, const lode_stack_layout *layout)
{
    append_word(writer, LODE_ITEM_RETURN_ADDRESS, 0, 0);
    if (word_size(writer->target) == 4) {
        append_word(writer, LODE_ITEM_ARGC, 0, layout->argc);
        append_word(writer, LODE_ITEM_ARGV, 0, layout->argv);
        pad_to(writer, layout->argv);
    }
    append_pointers(writer, LODE_ITEM_ARGUMENT_POINTER, LODE_ITEM_ARGUMENT,
                    layout->argument_strings.start);
    pad_to(writer, layout->argument_strings.start);
    append_strings(writer, LODE_ITEM_ARGUMENT);
}

lode_status lode_build_stack(const lode_target *target, const lode_stack *stack,
                             lode_stack_layout *layout)
{
    lode_status status = lode_measure_stack(target, stack, layout);
    if (status != LODE_OK)
        return status;
    stack_writer writer;
    writer.memory = NULL;
    writer.target = target;
    writer.mapped_size = 0;
    writer.stack = stack;
    writer.address = layout->stack_pointer;
    writer.has_failed = false;
    if (stack->style == LODE_STACK_LINUX)
        append_linux_stack(&writer, layout);
    else
        append_pintos_stack(&writer, layout);
    return writer.has_failed ? LODE_MAP_FAILED : LODE_OK;
}
