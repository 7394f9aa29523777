/* A function's unwind codes list what its prologue did, last step first. Undoing those that have
 * run gives the caller's registers. Epilogues have no codes. Windows restricts their instructions
 * instead, so that one is recognised from the code at the address, and is then simulated. */
#include "windows/x86_64/unwind.h"

#include "windows/loader/module.h"

enum {
    UNWIND_IS_CHAINED = 4
};

enum {
    PUSH_REGISTER,
    ALLOCATE_LARGE,
    ALLOCATE_SMALL,
    SET_FRAME_REGISTER,
    SAVE_REGISTER,
    SAVE_REGISTER_FAR,
    SAVE_XMM = 8,
    SAVE_XMM_FAR,
    PUSH_MACHINE_FRAME,
};

typedef struct {
    uint8_t version_and_flags;
    uint8_t prologue_size;
    uint8_t code_count;
    uint8_t frame_register_and_offset;
    uint16_t codes[]; /* padded to an even count; the handler or the chained entry follows */
} unwind_info;

WINAPI const RUNTIME_FUNCTION *RtlLookupFunctionEntry(uint64_t address, uint64_t *base,
                                                      UNUSED void *history)
{
    const windows_module *module = windows_find_module_by_address((void *)address);
    *base = module ? (uint64_t)module->base : 0;
    if (!module)
        return nullptr;
    pe_directory directory = module->file.image.directories[PE_DIRECTORY_EXCEPTIONS];
    const RUNTIME_FUNCTION *table =
        windows_get_image_range(module, directory.address, directory.size);
    size_t low = 0;
    for (size_t high = table ? directory.size / sizeof *table : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (address - *base < table[middle].start)
            high = middle;
        else if (address - *base >= table[middle].end)
            low = middle + 1;
        else
            return &table[middle];
    }
    return nullptr;
}

static uint64_t pop_word(CONTEXT *context)
{
    CONTEXT_STACK(context) += 8;
    return *(const uint64_t *)(CONTEXT_STACK(context) - 8);
}

void windows_unwind_leaf(CONTEXT *context)
{
    context->instruction = pop_word(context);
}

/* A code has, from the lowest bit up: where its step ends, the operation, and a detail of that. */
static unsigned get_prolog_offset(uint16_t code)
{
    return code & 0xffU;
}

static unsigned get_operation_info(uint16_t code)
{
    return code >> 12;
}

static unsigned get_unwind_flags(const unwind_info *info)
{
    return info->version_and_flags >> 3;
}

static unsigned get_operation(uint16_t code)
{
    return code >> 8 & 15U;
}

static unsigned get_slot_count(uint16_t code)
{
    switch (get_operation(code)) {
    case ALLOCATE_LARGE:
        return get_operation_info(code) ? 3 : 2;
    case SAVE_REGISTER:
    case SAVE_XMM:
        return 2;
    case SAVE_REGISTER_FAR:
    case SAVE_XMM_FAR:
        return 3;
    default:
        return 1;
    }
}

/* One extra slot contains a scaled operand; two contain an operand in bytes. */
static uint64_t get_operand(const uint16_t *code, unsigned unit)
{
    return get_slot_count(*code) == 2 ? (uint64_t)code[1] * unit
                                      : code[1] | (uint64_t)code[2] << 16;
}

static void undo_operation(const uint16_t *code, uint64_t frame, CONTEXT *context)
{
    unsigned detail = get_operation_info(*code);
    switch (get_operation(*code)) {
    case PUSH_REGISTER:
        context->registers[detail] = pop_word(context);
        break;
    case ALLOCATE_LARGE:
        CONTEXT_STACK(context) += get_operand(code, 8);
        break;
    case ALLOCATE_SMALL:
        CONTEXT_STACK(context) += (detail + 1) * 8;
        break;
    case SET_FRAME_REGISTER:
        CONTEXT_STACK(context) = frame;
        break;
    case SAVE_REGISTER:
    case SAVE_REGISTER_FAR:
        context->registers[detail] = *(const uint64_t *)(frame + get_operand(code, 8));
        break;
    case SAVE_XMM:
    case SAVE_XMM_FAR:
        memcpy(&context->xmm[detail], (const void *)(frame + get_operand(code, 16)), 16);
        break;
    default:
        break;
    }
}

/* The stack pointer as the prologue left it. */
static uint64_t find_frame(const unwind_info *info, uint64_t offset, const CONTEXT *context)
{
    unsigned frame_register = info->frame_register_and_offset & 15U;
    for (size_t index = 0; index < info->code_count; index += get_slot_count(info->codes[index])) {
        uint16_t code = info->codes[index];
        if (get_operation(code) == SET_FRAME_REGISTER && get_prolog_offset(code) > offset)
            frame_register = 0;
    }
    if (frame_register == 0)
        return CONTEXT_STACK(context);
    return context->registers[frame_register] - (info->frame_register_and_offset & 0xf0U);
}

/* ---- Epilogues ---- */

static int32_t read_signed(const uint8_t *bytes, bool is_byte)
{
    int32_t value = (int8_t)*bytes; // NOLINT(bugprone-signed-char-misuse): sign extension
    if (!is_byte)
        memcpy(&value, bytes, sizeof value);
    return value;
}

/* Decodes "add rsp, N" or "lea rsp, [FRAME_REGISTER + N]", if that is at `code`. Returns its end.
 */
static const uint8_t *simulate_stack_release(const uint8_t *code, unsigned frame_register,
                                             const CONTEXT *context, uint64_t *stack)
{
    if (code[0] == 0x48 && (code[1] == 0x83 || code[1] == 0x81) && code[2] == 0xc4) {
        *stack += (uint64_t)read_signed(code + 3, code[1] == 0x83);
        return code + (code[1] == 0x83 ? 4 : 7);
    }
    if (!frame_register || code[0] != (0x48 | frame_register >> 3) || code[1] != 0x8d ||
        (code[2] & 0x3f) != (0x20 | (frame_register & 7)) || code[2] >> 6 == 3)
        return code;
    unsigned mod = code[2] >> 6;
    code += (frame_register & 7) == 4 ? 4 : 3; /* R12 needs a SIB byte */
    *stack = context->registers[frame_register] + (uint64_t)(mod ? read_signed(code, mod == 1) : 0);
    return code + (mod == 2 ? 4 : mod);
}

/* A return, or a tail call: a jump through a pointer, out of the function, or to its start. */
static bool is_function_exit(const uint8_t *code, uint64_t start, uint64_t end)
{
    if (code[0] == 0xc3 || code[0] == 0xc2 || (code[0] == 0xf3 && code[1] == 0xc3))
        return true;
    if (code[0] == 0xe9 || code[0] == 0xeb) {
        bool is_short = code[0] == 0xeb;
        uint64_t target =
            (uint64_t)code + (is_short ? 2 : 5) + (uint64_t)read_signed(code + 1, is_short);
        return target <= start || target >= end;
    }
    return (code[0] == 0xff && code[1] == 0x25) ||
           ((code[0] & 0xf8) == 0x48 && code[1] == 0xff && (code[2] & 0x38) == 0x20);
}

/* Returns the size of the "pop REGISTER" at `code`, or 0. */
static size_t decode_pop(const uint8_t *code, unsigned *number)
{
    size_t prefix_size = (code[0] & 0xf0) == 0x40;
    *number = (code[prefix_size] & 7U) | (prefix_size ? (code[0] & 1U) << 3 : 0);
    return (code[prefix_size] & 0xf8) == 0x58 ? prefix_size + 1 : 0;
}

/* If the address is in an epilogue, runs the rest of that, up to its return. */
static bool simulate_epilogue(uint64_t base, uint64_t address, const RUNTIME_FUNCTION *function,
                              unsigned frame_register, CONTEXT *context)
{
    uint64_t stack = CONTEXT_STACK(context);
    const uint8_t *pops =
        simulate_stack_release((const uint8_t *)address, frame_register, context, &stack);
    const uint8_t *exit = pops;
    unsigned number;
    for (size_t size; (size = decode_pop(exit, &number));)
        exit += size;
    if (!is_function_exit(exit, base + function->start, base + function->end))
        return false;
    CONTEXT_STACK(context) = stack;
    while (pops < exit) {
        pops += decode_pop(pops, &number);
        context->registers[number] = pop_word(context);
    }
    return true;
}

/* ---- One frame ---- */

/* The processor has pushed an error code, if `has_error_code`, and RIP, CS, RFLAGS, RSP and SS. */
static void undo_machine_frame(bool has_error_code, CONTEXT *context)
{
    const uint64_t *words = (const uint64_t *)CONTEXT_STACK(context) + has_error_code;
    context->instruction = words[0];
    CONTEXT_STACK(context) = words[3];
}

WINAPI void *RtlVirtualUnwind(DWORD handler_kind, uint64_t base, uint64_t address,
                              const RUNTIME_FUNCTION *function, CONTEXT *context,
                              const void **handler_data, uint64_t *frame,
                              UNUSED void *context_pointers)
{
    const unwind_info *info = (const unwind_info *)(base + function->unwind_info);
    uint64_t offset = address - base - function->start;
    bool is_in_prologue = offset < info->prologue_size;
    *frame = find_frame(info, offset, context);
    if (!is_in_prologue && simulate_epilogue(base, address, function,
                                             info->frame_register_and_offset & 15U, context)) {
        windows_unwind_leaf(context);
        return nullptr;
    }
    const DWORD *tail;
    const uint16_t *machine_frame = nullptr;
    for (;; offset = UINT64_MAX) {
        for (size_t index = 0; index < info->code_count;
             index += get_slot_count(info->codes[index])) {
            if (get_prolog_offset(info->codes[index]) > offset)
                continue;
            undo_operation(&info->codes[index], *frame, context);
            if (get_operation(info->codes[index]) == PUSH_MACHINE_FRAME)
                machine_frame = &info->codes[index];
        }
        tail = (const DWORD *)(info->codes + align_up(info->code_count, 2));
        if (!(get_unwind_flags(info) & UNWIND_IS_CHAINED))
            break;
        info = (const unwind_info *)(base + ((const RUNTIME_FUNCTION *)tail)->unwind_info);
    }
    if (machine_frame)
        undo_machine_frame(get_operation_info(*machine_frame), context);
    else
        windows_unwind_leaf(context);
    if (is_in_prologue || !(get_unwind_flags(info) & handler_kind))
        return nullptr;
    *handler_data = tail + 1;
    return (void *)(base + *tail);
}
