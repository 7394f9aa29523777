/* A table with a column for each convention. A cell may have several lines. */
#include "inspect/explain/call/call.h"

#include <inttypes.h>

enum {
    MAX_COLUMN_COUNT = 1 + ABI_COUNT,
    COLUMN_GAP = 3,
    MAX_NAMED_MEMBER_COUNT = 4,
    OFFSET_WIDTH = 9,
};

typedef struct {
    lode_buffer cells[MAX_COLUMN_COUNT]; /* each line ends in a newline */
} table_row;

typedef struct {
    VECTOR(table_row) rows;
    const abi_call *calls;
    size_t call_count;
} call_table;

typedef void cell_writer(lode_buffer *cell, const abi_call *call);

/* ---- The table ---- */

static lode_buffer *add_row(call_table *table, lode_string title)
{
    VECTOR_PUSH(&table->rows, (table_row){0});
    lode_buffer *cells = VECTOR_LAST(&table->rows)->cells;
    buffer_format(cells, "%.*s\n", STRING_ARGS(title));
    return cells + 1;
}

static void fill_row(call_table *table, const char *title, cell_writer *write)
{
    lode_buffer *cells = add_row(table, string_from(title));
    for (size_t index = 0; index < table->call_count; index++)
        write(&cells[index], &table->calls[index]);
}

static lode_string consume_line(lode_string *text)
{
    const char *end = memchr(text->data, '\n', text->size);
    lode_string line = string_slice(*text, 0, end ? (size_t)(end - text->data) : text->size);
    *text = string_skip(*text, line.size + (end != NULL));
    return line;
}

static size_t measure_widest_line(const lode_buffer *cell)
{
    size_t widest = 0;
    for (lode_string rest = buffer_string(cell); rest.size;) {
        size_t size = consume_line(&rest).size;
        widest = max_u64(size, widest);
    }
    return widest;
}

static void print_row(record_stream *out, const table_row *row, const size_t *starts)
{
    lode_string rests[MAX_COLUMN_COUNT];
    for (size_t column = 0; column < MAX_COLUMN_COUNT; column++)
        rests[column] = buffer_string(&row->cells[column]);
    for (bool has_more = true; has_more;) {
        size_t used = 0;
        has_more = false;
        for (size_t column = 0; column < MAX_COLUMN_COUNT; column++) {
            lode_string line = consume_line(&rests[column]);
            has_more |= rests[column].size > 0;
            if (line.size) {
                stream_pad(out, used, starts[column]);
                used = starts[column] + stream_string(out, NULL, line);
            }
        }
        stream_char(out, '\n');
    }
}

/* And empties the table. */
static void print_table(record_stream *out, call_table *table)
{
    size_t starts[MAX_COLUMN_COUNT] = {0};
    for (size_t column = 1; column < MAX_COLUMN_COUNT; column++) {
        VECTOR_EACH (row, &table->rows) {
            size_t width = measure_widest_line(&row->cells[column - 1]);
            size_t start = starts[column - 1] + (width ? width + COLUMN_GAP : 0);
            starts[column] = max_u64(start, starts[column]);
        }
    }
    stream_char(out, '\n');
    VECTOR_EACH (row, &table->rows) {
        print_row(out, row, starts);
        for (size_t column = 0; column < MAX_COLUMN_COUNT; column++)
            VECTOR_FREE(&row->cells[column]);
    }
    VECTOR_FREE(&table->rows);
}

static void write_title(lode_buffer *cell, const abi_call *call)
{
    buffer_format(cell, "%s\n", call->convention->title);
}

/* ---- Values ---- */

static const char *get_word_register(const abi_call *call, abi_register reg)
{
    return abi_get_register_name(reg, call->convention->word_size);
}

static void write_location(lode_buffer *cell, const abi_call *call, const abi_piece *piece)
{
    if (piece->reg == ABI_STACK)
        buffer_format(cell, "[%s+%" PRIu64 "]", get_word_register(call, ABI_RSP),
                      piece->stack_offset);
    else
        buffer_format(cell, "%s", call_piece_register(piece));
}

/* The members of a struct that are in a register, if each has a name and lies wholly within it. */
static bool write_members(lode_buffer *cell, const abi_type *type, const abi_piece *piece)
{
    size_t start = cell->count;
    size_t count = 0;
    for (const abi_member *member = type->members; member; member = member->next) {
        uint32_t end = member->offset + abi_get_member_size(member);
        if (end <= piece->offset || member->offset >= piece->offset + piece->size)
            continue;
        bool is_within = member->offset >= piece->offset && end <= piece->offset + piece->size;
        if (!is_within || member->name.size == 0 || ++count > MAX_NAMED_MEMBER_COUNT) {
            cell->count = start;
            return false;
        }
        buffer_format(cell, "%s%.*s", count > 1 ? ", " : ": ", STRING_ARGS(member->name));
    }
    return count > 0;
}

static void write_contents(lode_buffer *cell, const abi_value *value, const abi_piece *piece)
{
    const abi_type *type = value->type;
    if (piece->reg == ABI_STACK) {
        buffer_format(cell, ": %u byte%s", piece->size, piece->size == 1 ? "" : "s");
    } else if (abi_is_record(type)) {
        if (!write_members(cell, type, piece))
            buffer_format(cell, ": bytes %u-%u", piece->offset, piece->offset + piece->size - 1);
    } else if (value->piece_count > 1 && type->kind == ABI_TYPE_COMPLEX) {
        buffer_format(cell, ": %s part", piece->offset ? "imaginary" : "real");
    } else if (value->piece_count > 1) {
        buffer_format(cell, ": %s half", piece->offset ? "high" : "low");
    }
}

static void write_value(lode_buffer *cell, const abi_call *call, const abi_value *value)
{
    if (value->piece_count == 0)
        buffer_format(cell, "none\n");
    for (const abi_piece *piece = value->pieces; piece < value->pieces + value->piece_count;
         piece++) {
        write_location(cell, call, piece);
        if (value->is_also_integer)
            buffer_format(cell, ", and also %s",
                          get_word_register(call, value->duplicate_register));
        if (!value->is_by_reference)
            write_contents(cell, value, piece);
        else if (value->parameter)
            buffer_format(cell, ": address of a copy (%u bytes)", value->type->size);
        else
            buffer_format(cell, ": hidden address of a buffer (%u bytes)\nwhich comes back in %s",
                          value->type->size, get_word_register(call, ABI_RAX));
        buffer_format(cell, "\n");
    }
}

static void write_variadic_rule(lode_buffer *cell, const abi_call *call)
{
    if (call->counts_vectors)
        buffer_format(cell, "al = %u: the vector registers in use\n", call->vector_count);
    else if (call->convention->id == ABI_WIN64)
        buffer_format(cell, "a float in xmm0-3 is also in the\ninteger register of its position\n");
    else
        buffer_format(cell, "all on the stack\n");
    buffer_format(cell, "float goes as double, and char\nand short as int\n");
}

static void add_values(call_table *table)
{
    const abi_call *first = table->calls;
    for (size_t number = 0; number < first->argument_count; number++) {
        lode_buffer *cells = add_row(table, first->arguments[number].parameter->declaration);
        for (size_t index = 0; index < table->call_count; index++)
            write_value(&cells[index], &first[index], &first[index].arguments[number]);
    }
    if (first->prototype.type->is_variadic)
        fill_row(table, "...", write_variadic_rule);
    lode_buffer title = {0};
    buffer_format(&title, "result: %.*s", STRING_ARGS(first->prototype.result_text));
    lode_buffer *cells = add_row(table, buffer_string(&title));
    for (size_t index = 0; index < table->call_count; index++)
        write_value(&cells[index], &first[index], &first[index].result);
    VECTOR_FREE(&title);
}

/* ---- The stack ---- */

typedef struct {
    int64_t offset;
    lode_string text;
} stack_slot;

typedef struct {
    lode_arena arena;
    VECTOR(stack_slot) slots; /* from the lowest address up */
    uint64_t end;
} stack_drawing;

static void add_slot(stack_drawing *drawing, int64_t offset, uint64_t size, lode_string text)
{
    if (offset > (int64_t)drawing->end)
        VECTOR_PUSH(&drawing->slots, (stack_slot){(int64_t)drawing->end, STRING("padding")});
    VECTOR_PUSH(&drawing->slots, (stack_slot){offset, text});
    drawing->end = (uint64_t)offset + size;
}

static void add_value_slot(stack_drawing *drawing, const abi_call *call, const abi_value *value)
{
    const abi_piece *piece = value->pieces;
    if (value->piece_count == 0 || piece->reg != ABI_STACK)
        return;
    lode_string name = value->parameter ? value->parameter->name : STRING("the result");
    if (name.size == 0)
        name = arena_format(&drawing->arena, "argument %td", value - call->arguments + 1);
    if (value->is_by_reference)
        name = arena_format(&drawing->arena, "address of %.*s", STRING_ARGS(name));
    add_slot(drawing, (int64_t)piece->stack_offset,
             align_up(piece->size, call->convention->word_size), name);
}

static void list_slots(stack_drawing *drawing, const abi_call *call)
{
    const abi_convention *convention = call->convention;
    unsigned word_size = convention->word_size;
    if (convention->red_zone_size)
        add_slot(drawing, -(int64_t)convention->red_zone_size, convention->red_zone_size,
                 STRING("red zone"));
    add_slot(drawing, 0, word_size, STRING("return address"));
    for (unsigned index = 0; index < convention->shadow_size / word_size; index++)
        add_slot(drawing, (int64_t)drawing->end, word_size,
                 arena_format(&drawing->arena, "shadow space for %s",
                              get_word_register(call, convention->integer_arguments[index])));
    add_value_slot(drawing, call, &call->result);
    for (size_t index = 0; index < call->argument_count; index++)
        add_value_slot(drawing, call, &call->arguments[index]);
}

static void write_border(lode_buffer *cell, size_t width)
{
    buffer_format(cell, "%*s +", OFFSET_WIDTH, "");
    buffer_fill(cell, '-', width + 2);
    buffer_format(cell, "+\n");
}

static void write_stack(lode_buffer *cell, const abi_call *call)
{
    stack_drawing drawing = {0};
    list_slots(&drawing, call);
    const char *pointer = get_word_register(call, ABI_RSP);
    size_t width = 0;
    VECTOR_EACH (slot, &drawing.slots)
        width = max_u64(slot->text.size, width);

    buffer_format(cell, "The stack at entry, %s\n", call->convention->title);
    write_border(cell, width);
    for (size_t index = drawing.slots.count; index-- > 0;) {
        const stack_slot *slot = &drawing.slots.items[index];
        const char *place = arena_format(&drawing.arena, "%s%+" PRId64, pointer, slot->offset).data;
        buffer_format(cell, "%*s | %-*.*s |", OFFSET_WIDTH, slot->offset ? place : pointer,
                      (int)width, STRING_ARGS(slot->text));
        if (slot->offset == 0)
            buffer_format(cell, " <- %s", pointer);
        buffer_format(cell, "\n");
        if (slot->offset <= call->convention->word_size)
            write_border(cell, width);
    }
    VECTOR_FREE(&drawing.slots);
    arena_free(&drawing.arena);
}

/* ---- The rules ---- */

/* Runs of numbered registers are joined: "r12-r15". */
static void write_registers(lode_buffer *cell, const abi_call *call, abi_registers set)
{
    const char *separator = "";
    for (abi_register reg = ABI_RAX; reg < ABI_MM0; reg++) {
        if (!(set & ABI_BIT(reg)))
            continue;
        abi_register last = reg;
        while (reg >= ABI_R8 && last != ABI_R15 && last + 1 < ABI_MM0 && set & ABI_BIT(last + 1))
            last++;
        buffer_format(cell, "%s%s", separator, get_word_register(call, reg));
        if (last != reg)
            buffer_format(cell, "-%s", get_word_register(call, last));
        separator = " ";
        reg = last;
    }
    buffer_format(cell, "\n");
}

static void write_callee_saved(lode_buffer *cell, const abi_call *call)
{
    write_registers(cell, call, call->convention->callee_saved);
}

static void write_scratch(lode_buffer *cell, const abi_call *call)
{
    write_registers(cell, call, call->convention->scratch);
}

static void write_alignment(lode_buffer *cell, const abi_call *call)
{
    const char *pointer = get_word_register(call, ABI_RSP);
    buffer_format(cell, "%s is a multiple of %u at the call,\nand %s+%u is at entry\n", pointer,
                  call->stack_alignment, pointer, call->convention->word_size);
}

static void write_reserved(lode_buffer *cell, uint64_t size, const char *meaning)
{
    if (size)
        buffer_format(cell, "%" PRIu64 " bytes%s\n", size, meaning);
    else
        buffer_format(cell, "none\n");
}

static void write_shadow_space(lode_buffer *cell, const abi_call *call)
{
    write_reserved(cell, call->convention->shadow_size, ", which the caller reserves");
}

static void write_red_zone(lode_buffer *cell, const abi_call *call)
{
    write_reserved(cell, call->convention->red_zone_size, ", which a leaf may use");
}

static void write_clean_up(lode_buffer *cell, const abi_call *call)
{
    uint64_t left = call->stack_size - call->popped_size;
    if (call->popped_size)
        buffer_format(cell, "the callee: ret %" PRIu64 "\n", call->popped_size);
    if (left)
        buffer_format(cell, "the caller: %" PRIu64 " bytes\n", left);
    if (call->stack_size == 0)
        buffer_format(cell, "the %s: nothing to remove here\n",
                      call->convention->callee_pops_arguments ? "callee" : "caller");
}

/* ---- Where compilers differ ---- */

static bool contains(const abi_type *type, abi_type_kind kind, uint32_t size)
{
    bool is_found = type->kind == kind && type->size == size;
    if (type->element)
        is_found |= contains(type->element, kind, size);
    for (const abi_member *member = type->members; member; member = member->next)
        is_found |= contains(member->type, kind, size);
    return is_found;
}

static void print_notes(record_stream *out, const abi_call *call)
{
    const abi_type *function = call->prototype.type;
    const abi_type *result = function->element;
    bool is_win64 = call->convention->id == ABI_WIN64;
    if (is_win64 && contains(function, ABI_TYPE_X87, 16))
        stream_text(out, "\nThat is gcc's long double. To Microsoft's compiler it is a double.\n");
    if (is_win64 && result->kind == ABI_TYPE_VECTOR && result->size > 16)
        stream_text(out, "\nThat is gcc's way. Microsoft's compiler returns it in ymm0 or zmm0.\n");
    if (call->convention->word_size != 4)
        return;
    if (abi_is_record(result))
        stream_text(out, "\nThat is gcc -m32's way. On 32-bit Windows, a struct of 1, 2, 4 or 8 "
                         "bytes comes back in\nedx:eax, and under cdecl the caller removes the "
                         "hidden address of any other.\n");
    for (const abi_member *parameter = function->members; parameter; parameter = parameter->next) {
        const abi_type *type = parameter->type;
        if (abi_is_record(type) &&
            (contains(type, ABI_TYPE_FLOAT, 8) || contains(type, ABI_TYPE_INTEGER, 8))) {
            stream_text(out, "\nOn 32-bit Windows, a member of 8 bytes is aligned to 8, so a "
                             "struct may be larger.\n");
            return;
        }
    }
}

void call_write_text(record_stream *out, const abi_call *calls, size_t count)
{
    call_table table = {.calls = calls, .call_count = count};
    stream_string(out, NULL, calls->prototype.text);
    stream_char(out, '\n');
    fill_row(&table, "", write_title);
    add_values(&table);
    print_table(out, &table);

    fill_row(&table, "", write_stack);
    print_table(out, &table);

    fill_row(&table, "", write_title);
    fill_row(&table, "callee saves", write_callee_saved);
    fill_row(&table, "caller saves", write_scratch);
    fill_row(&table, "alignment", write_alignment);
    fill_row(&table, "shadow space", write_shadow_space);
    fill_row(&table, "red zone", write_red_zone);
    fill_row(&table, "who cleans up", write_clean_up);
    print_table(out, &table);
    bool has_noted_i386 = false;
    for (size_t index = 0; index < count; index++) {
        bool is_i386 = calls[index].convention->word_size == 4;
        if (!is_i386 || !has_noted_i386)
            print_notes(out, &calls[index]);
        has_noted_i386 |= is_i386;
    }
}
