/* The rules by which each convention assigns registers and stack slots. */
#include "abi/call.h"

#include "abi/classify.h"

/* The registers and stack space that earlier values use. */
typedef struct {
    abi_call *call;
    unsigned integer_count;
    unsigned vector_count;
    unsigned mmx_count;
} call_state;

static void add_piece(abi_value *value, abi_register reg, uint32_t offset, uint32_t size)
{
    value->pieces[value->piece_count++] = (abi_piece){.reg = reg, .offset = offset, .size = size};
}

static void assign_stack_slot(abi_call *call, abi_value *value, uint32_t size, uint32_t alignment)
{
    unsigned word_size = call->convention->word_size;
    uint64_t start = align_up(call->stack_size, alignment);
    value->pieces[value->piece_count++] =
        (abi_piece){.reg = ABI_STACK, .stack_offset = word_size + start, .size = size};
    call->stack_size = start + align_up(size, word_size);
    if (alignment > call->stack_alignment)
        call->stack_alignment = alignment;
}

static abi_register allocate_integer_register(call_state *state)
{
    return state->call->convention->integer_arguments[state->integer_count++];
}

/* The caller passes the address of the result buffer as a hidden first argument. */
static void return_by_reference(call_state *state, abi_value *result)
{
    unsigned word_size = state->call->convention->word_size;
    result->is_by_reference = true;
    if (word_size == 8)
        add_piece(result, allocate_integer_register(state), 0, word_size);
    else
        assign_stack_slot(state->call, result, word_size, word_size);
}

/* ---- System V ---- */

static void add_classified_pieces(abi_value *value, const abi_classes *classes,
                                  const abi_register *integers, abi_register vector)
{
    uint32_t size = value->type->size;
    for (uint32_t offset = 0; offset < size; offset += 8) {
        uint32_t part = size - offset < 8 ? size - offset : 8;
        abi_class class = classes->of[offset / 8];
        if (class == ABI_CLASS_INTEGER)
            add_piece(value, *integers++, offset, part);
        else if (class == ABI_CLASS_SSE)
            add_piece(value, vector++, offset, part);
        else if (class == ABI_CLASS_SSE_UPPER)
            value->pieces[value->piece_count - 1].size += part;
        else if (class == ABI_CLASS_X87)
            add_piece(value, ABI_ST0, offset, ABI_X87_SIZE);
    }
}

static void assign_sysv_result(call_state *state, abi_value *result)
{
    static const abi_register integers[] = {ABI_RAX, ABI_RDX};
    const abi_type *type = result->type;
    abi_classes classes;
    if (type->kind == ABI_TYPE_COMPLEX && type->element->kind == ABI_TYPE_X87) {
        add_piece(result, ABI_ST0, 0, ABI_X87_SIZE);
        add_piece(result, ABI_ST1, type->element->size, ABI_X87_SIZE);
    } else if (abi_classify(type, &classes)) {
        add_classified_pieces(result, &classes, integers, ABI_XMM0);
    } else {
        return_by_reference(state, result);
    }
}

static unsigned count_class(const abi_classes *classes, abi_class class)
{
    unsigned count = 0;
    for (size_t index = 0; index < ABI_MAX_EIGHTBYTE_COUNT; index++)
        count += classes->of[index] == class;
    return count;
}

/* A value is never split between registers and the stack, but a later argument may use the
 * remaining registers. `va_arg` saves only XMM registers, so wider variadic values are passed on
 * the stack. */
static void assign_sysv_argument(call_state *state, abi_value *argument)
{
    const abi_convention *convention = state->call->convention;
    const abi_type *type = argument->type;
    abi_classes classes;
    bool has_registers = abi_classify(type, &classes) && !count_class(&classes, ABI_CLASS_X87);
    unsigned integer_count = state->integer_count + count_class(&classes, ABI_CLASS_INTEGER);
    unsigned vector_count = state->vector_count + count_class(&classes, ABI_CLASS_SSE);
    if (!has_registers || integer_count > convention->integer_argument_count ||
        vector_count > convention->vector_argument_count ||
        (argument->parameter->is_unnamed && type->size > 16)) {
        assign_stack_slot(state->call, argument, type->size, type->alignment);
        return;
    }
    add_classified_pieces(argument, &classes, convention->integer_arguments + state->integer_count,
                          ABI_XMM0 + state->vector_count);
    state->integer_count = integer_count;
    state->vector_count = vector_count;
}

/* ---- Win64 ---- */

static bool fits_in_register(const abi_type *type)
{
    return type->size <= 8 && (type->size & (type->size - 1)) == 0;
}

static void assign_win64_result(call_state *state, abi_value *result)
{
    const abi_type *type = result->type;
    bool is_wide =
        type->size == 16 && (type->kind == ABI_TYPE_INTEGER || type->kind == ABI_TYPE_VECTOR);
    if (is_wide || (type->kind == ABI_TYPE_FLOAT && fits_in_register(type)))
        add_piece(result, ABI_XMM0, 0, type->size);
    else if (fits_in_register(type))
        add_piece(result, ABI_RAX, 0, type->size);
    else
        return_by_reference(state, result);
}

/* Each argument takes one position, whatever its kind: the third is in R8 or XMM2. */
static void assign_win64_argument(call_state *state, abi_value *argument)
{
    const abi_type *type = argument->type;
    argument->is_by_reference = !fits_in_register(type);
    uint32_t size = argument->is_by_reference ? 8 : type->size;
    if (state->integer_count == state->call->convention->integer_argument_count) {
        assign_stack_slot(state->call, argument, size, 8);
    } else if (type->kind == ABI_TYPE_FLOAT && !argument->is_by_reference) {
        add_piece(argument, ABI_XMM0 + state->integer_count, 0, size);
        argument->duplicate_register = allocate_integer_register(state);
        argument->is_also_integer = state->call->prototype.type->is_variadic;
    } else {
        add_piece(argument, allocate_integer_register(state), 0, size);
    }
}

/* ---- i386 ---- */

static void assign_i386_result(call_state *state, abi_value *result)
{
    const abi_type *type = result->type;
    if (type->kind == ABI_TYPE_VECTOR) {
        add_piece(result, type->size == 8 ? ABI_MM0 : ABI_XMM0, 0, type->size);
    } else if (type->kind == ABI_TYPE_X87) {
        add_piece(result, ABI_ST0, 0, ABI_X87_SIZE);
    } else if (abi_is_record(type) || type->size > 8) {
        return_by_reference(state, result);
        state->call->popped_size = 4;
    } else if (type->kind == ABI_TYPE_FLOAT) {
        add_piece(result, ABI_ST0, 0, type->size);
    } else {
        add_piece(result, ABI_RAX, 0, type->size < 4 ? type->size : 4);
        if (type->size == 8)
            add_piece(result, ABI_RDX, 4, 4);
    }
}

static void assign_i386_argument(call_state *state, abi_value *argument)
{
    const abi_type *type = argument->type;
    bool is_mmx = type->size == 8;
    unsigned *count = is_mmx ? &state->mmx_count : &state->vector_count;
    if (type->kind == ABI_TYPE_VECTOR && !state->call->prototype.type->is_variadic &&
        *count < state->call->convention->vector_argument_count)
        add_piece(argument, (is_mmx ? ABI_MM0 : ABI_XMM0) + (*count)++, 0, type->size);
    else
        assign_stack_slot(state->call, argument, type->size,
                          type->contains_aligned_scalar ? type->alignment : 4);
}

/* ---- The call ---- */

typedef void assign_function(call_state *state, abi_value *value);

static void assign_locations(abi_call *call)
{
    static const struct {
        assign_function *result;
        assign_function *argument;
    } rules[ABI_COUNT] = {
        [ABI_SYSV] = {assign_sysv_result, assign_sysv_argument},
        [ABI_WIN64] = {assign_win64_result, assign_win64_argument},
        [ABI_CDECL] = {assign_i386_result, assign_i386_argument},
        [ABI_STDCALL] = {assign_i386_result, assign_i386_argument},
    };
    const abi_convention *convention = call->convention;
    call_state state = {.call = call};
    if (call->result.type->kind != ABI_TYPE_VOID)
        rules[convention->id].result(&state, &call->result);
    for (size_t index = 0; index < call->argument_count; index++)
        rules[convention->id].argument(&state, &call->arguments[index]);

    /* A variadic callee cannot know how much there is to pop. */
    bool is_variadic = call->prototype.type->is_variadic;
    if (convention->callee_pops_arguments && !is_variadic)
        call->popped_size = call->stack_size;
    call->counts_vectors = is_variadic && convention->id == ABI_SYSV;
    call->vector_count = state.vector_count;
}

bool abi_describe_call(lode_string source, const abi_convention *convention, lode_arena *arena,
                       abi_call *call, lode_report *report)
{
    *call = (abi_call){
        .convention = convention,
        .stack_size = convention->shadow_size,
        .stack_alignment = convention->stack_alignment,
    };
    if (!abi_parse_prototype(source, convention, arena, &call->prototype, report))
        return false;
    const abi_type *function = call->prototype.type;
    for (const abi_member *parameter = function->members; parameter; parameter = parameter->next)
        call->argument_count++;
    call->arguments = ARENA_ARRAY(arena, abi_value, call->argument_count);
    abi_value *argument = call->arguments;
    for (const abi_member *parameter = function->members; parameter; parameter = parameter->next)
        *argument++ = (abi_value){.type = parameter->type, .parameter = parameter};
    call->result.type = function->element;
    assign_locations(call);
    return true;
}
