/* A NASM program that makes the call: `main` sends sample values, the callee stores what it gets,
 * and `main` compares the two. Either half can be assembled alone, to be linked with C. */
#include "inspect/explain/call/call.h"

#include <inttypes.h>

enum {
    COMMENT_COLUMN = 48,
    BYTES_PER_LINE = 16,
    MAX_SENT_SIZE = 1 << 20,
};

typedef struct {
    record_stream *out;
    lode_arena arena;
    const abi_call *call;
    const char *name;
    unsigned word_size;
    const char *comment; /* for the next line */
} asm_writer;

#define TEXT(writer, ...) (arena_format(&(writer)->arena, __VA_ARGS__).data)

PRINTF_LIKE(2) static void write_line(asm_writer *writer, const char *format, ...)
{
    lode_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format(&text, "    ");
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    stream_string(writer->out, NULL, buffer_string(&text));
    if (writer->comment) {
        stream_pad(writer->out, text.count, COMMENT_COLUMN - 1);
        stream_print(writer->out, " ; %s", writer->comment);
    }
    stream_char(writer->out, '\n');
    writer->comment = NULL;
    VECTOR_FREE(&text);
}

static const char *format_word(const asm_writer *writer, abi_register reg)
{
    return abi_get_register_name(reg, writer->word_size);
}

static void comment_on(asm_writer *writer, const abi_value *value)
{
    writer->comment = value->parameter ? value->parameter->declaration.data : "the result";
}

/* The role is "sent" or "got". */
static const char *write_label(asm_writer *writer, const char *role, const abi_value *value)
{
    if (!value->parameter)
        return TEXT(writer, "%s_%s_result", writer->name, role);
    return TEXT(writer, "%s_%s_%td", writer->name, role, value - writer->call->arguments + 1);
}

static const char *format_part(asm_writer *writer, const char *role, const abi_value *value,
                               const abi_piece *piece)
{
    const char *whole = write_label(writer, role, value);
    return piece->offset ? TEXT(writer, "%s+%u", whole, piece->offset) : whole;
}

static const char *on_stack(asm_writer *writer, uint64_t offset)
{
    return TEXT(writer, "%s+%" PRIu64, format_word(writer, ABI_RSP), offset);
}

/* The arguments, then the result. */
static const abi_value *format_value_address(const asm_writer *writer, size_t index)
{
    const abi_call *call = writer->call;
    return index < call->argument_count ? &call->arguments[index] : &call->result;
}

static bool is_in_registers(const abi_value *value)
{
    return value->piece_count && !value->is_by_reference && value->pieces->reg != ABI_STACK;
}

static bool is_in_mmx(const abi_value *value)
{
    return value->piece_count && value->pieces->reg >= ABI_MM0 && value->pieces->reg < ABI_ST0;
}

/* ---- Moving values ---- */

static const char *select_move(const abi_piece *piece)
{
    if (piece->reg < ABI_XMM0)
        return "mov";
    if (piece->reg >= ABI_MM0)
        return "movq";
    if (piece->size > 8)
        return piece->size > 16 ? "vmovups" : "movups";
    return piece->size > 4 ? "movsd" : "movss";
}

static const char *get_size_keyword(uint32_t size)
{
    static const char *const keywords[] = {
        [1] = "byte", [2] = "word", [4] = "dword", [8] = "qword", [ABI_X87_SIZE] = "tword"};
    return keywords[size];
}

/* Compilers widen a small integer to 32 bits, and some rely on it. */
static void load_piece(asm_writer *writer, const abi_value *value, const abi_piece *piece)
{
    const char *source = format_part(writer, "sent", value, piece);
    if (piece->reg >= ABI_ST0)
        write_line(writer, "fld %s [%s]", get_size_keyword(piece->size), source);
    else if (piece->size <= 2)
        write_line(writer, "%s %s, %s [%s]", value->type->is_signed ? "movsx" : "movzx",
                   abi_get_register_name(piece->reg, 4), get_size_keyword(piece->size), source);
    else
        write_line(writer, "%s %s, [%s]", select_move(piece), call_piece_register(piece), source);
}

static void load_registers(asm_writer *writer, const abi_value *value)
{
    comment_on(writer, value);
    bool is_x87_stack = value->pieces->reg == ABI_ST0; /* what is loaded last is on top */
    for (size_t index = 0; index < value->piece_count; index++)
        load_piece(writer, value,
                   &value->pieces[is_x87_stack ? value->piece_count - 1 - index : index]);
    if (value->is_also_integer)
        write_line(writer, "movq %s, %s", format_word(writer, value->duplicate_register),
                   call_piece_register(value->pieces));
}

static void store_registers(asm_writer *writer, const abi_value *value)
{
    comment_on(writer, value);
    for (const abi_piece *piece = value->pieces; piece < value->pieces + value->piece_count;
         piece++) {
        const char *target = format_part(writer, "got", value, piece);
        if (piece->reg >= ABI_ST0)
            write_line(writer, "fstp %s [%s]", get_size_keyword(piece->size), target);
        else if (value->is_also_integer && value->parameter->is_unnamed)
            write_line(writer, "mov [%s], %s", target,
                       format_word(writer, value->duplicate_register));
        else
            write_line(writer, "%s [%s], %s", select_move(piece), target,
                       call_piece_register(piece));
    }
}

/* ---- The callee ---- */

/* The register that contains the address of a value that is passed by reference. */
static const char *find_address(asm_writer *writer, const abi_value *value)
{
    if (value->pieces->reg != ABI_STACK)
        return format_word(writer, value->pieces->reg);
    const char *spare = format_word(writer, writer->word_size == 8 ? ABI_R10 : ABI_RCX);
    write_line(writer, "mov %s, [%s]", spare, on_stack(writer, value->pieces->stack_offset));
    return spare;
}

static void receive_argument(asm_writer *writer, const abi_value *value)
{
    if (is_in_registers(value)) {
        store_registers(writer, value);
    } else if (value->piece_count) {
        comment_on(writer, value);
        const char *source = value->is_by_reference ? find_address(writer, value)
                                                    : on_stack(writer, value->pieces->stack_offset);
        write_line(writer, "copy %s, %s, %u", write_label(writer, "got", value), source,
                   value->type->size);
    }
}

static void write_callee(asm_writer *writer)
{
    const abi_call *call = writer->call;
    bool uses_mmx = false;
    stream_print(writer->out, "$%s:\n", writer->name);
    for (size_t index = 0; index < call->argument_count; index++) {
        receive_argument(writer, &call->arguments[index]);
        uses_mmx |= is_in_mmx(&call->arguments[index]);
    }
    if (uses_mmx)
        write_line(writer, "emms");
    if (call->result.is_by_reference) {
        comment_on(writer, &call->result);
        const char *result_buffer = find_address(writer, &call->result);
        write_line(writer, "copy %s, %s, %u", result_buffer,
                   write_label(writer, "sent", &call->result), call->result.type->size);
        write_line(writer, "mov %s, %s", format_word(writer, ABI_RAX), result_buffer);
    } else if (call->result.piece_count) {
        load_registers(writer, &call->result);
    }
    if (call->popped_size)
        write_line(writer, "ret %" PRIu64, call->popped_size);
    else
        write_line(writer, "ret");
}

/* ---- The caller ---- */

static uint32_t get_alignment(const abi_value *value)
{
    return (uint32_t)max_u64(value->type->alignment, 16);
}

static void send_address(asm_writer *writer, const abi_value *value, const char *address)
{
    const abi_piece *piece = value->pieces;
    write_line(writer, "lea %s, [%s]",
               format_word(writer, piece->reg == ABI_STACK ? ABI_RAX : piece->reg), address);
    if (piece->reg == ABI_STACK)
        write_line(writer, "mov [%s], %s",
                   on_stack(writer, piece->stack_offset - writer->word_size),
                   format_word(writer, ABI_RAX));
}

/* Copies lie above the arguments; `*frame_used` is where the next may start. */
static void send_argument(asm_writer *writer, const abi_value *value, uint64_t *frame_used)
{
    const char *source = write_label(writer, "sent", value);
    uint32_t size = value->type->size;
    if (is_in_registers(value)) {
        load_registers(writer, value);
    } else if (value->is_by_reference) {
        uint64_t offset = align_up(*frame_used, get_alignment(value));
        *frame_used = offset + size;
        comment_on(writer, value);
        write_line(writer, "copy %s, %s, %u", on_stack(writer, offset), source, size);
        send_address(writer, value, on_stack(writer, offset));
    } else if (value->piece_count) {
        comment_on(writer, value);
        write_line(writer, "copy %s, %s, %u",
                   on_stack(writer, value->pieces->stack_offset - writer->word_size), source,
                   (unsigned)align_up(size, writer->word_size));
    }
}

static void write_frame(asm_writer *writer)
{
    const abi_call *call = writer->call;
    uint64_t size = call->stack_size;
    uint32_t alignment = call->stack_alignment;
    for (const abi_value *value = call->arguments; value < call->arguments + call->argument_count;
         value++) {
        if (value->is_by_reference) {
            size = align_up(size, get_alignment(value)) + value->type->size;
            alignment = get_alignment(value) > alignment ? get_alignment(value) : alignment;
        }
    }
    write_line(writer, "push %s", format_word(writer, ABI_RBP));
    write_line(writer, "mov %s, %s", format_word(writer, ABI_RBP), format_word(writer, ABI_RSP));
    if (size) {
        writer->comment =
            call->convention->shadow_size ? "shadow space and arguments" : "arguments";
        write_line(writer, "sub %s, %" PRIu64, format_word(writer, ABI_RSP), align_up(size, 16));
    }
    write_line(writer, "and %s, -%u", format_word(writer, ABI_RSP), alignment);
}

static void compare_value(asm_writer *writer, const abi_value *value)
{
    if (value->is_by_reference) {
        write_line(writer, "compare %s, %s, %u", write_label(writer, "got", value),
                   write_label(writer, "sent", value), value->type->size);
        return;
    }
    for (const abi_piece *piece = value->pieces; piece < value->pieces + value->piece_count;
         piece++)
        write_line(writer, "compare %s, %s, %u", format_part(writer, "got", value, piece),
                   format_part(writer, "sent", value, piece), piece->size);
}

static void write_caller(asm_writer *writer)
{
    const abi_call *call = writer->call;
    stream_text(writer->out, "global main\nmain:\n");
    write_frame(writer);
    uint64_t frame_used = call->stack_size;
    if (call->result.is_by_reference) {
        writer->comment = "space for the result";
        send_address(writer, &call->result, write_label(writer, "got", &call->result));
    }
    for (size_t index = 0; index < call->argument_count; index++)
        send_argument(writer, &call->arguments[index], &frame_used);
    if (call->counts_vectors) {
        writer->comment = "the vector registers in use";
        write_line(writer, "mov eax, %u", call->vector_count);
    }
    write_line(writer, "call $%s", writer->name);
    if (is_in_registers(&call->result))
        store_registers(writer, &call->result);
    if (is_in_mmx(&call->result))
        write_line(writer, "emms");

    stream_text(writer->out, "%ifndef ONLY_CALLER\n");
    for (size_t index = 0; index <= call->argument_count; index++)
        compare_value(writer, format_value_address(writer, index));
    stream_text(writer->out, "%endif\n"
                             "    xor eax, eax\n"
                             "    leave\n"
                             "    ret\n"
                             ".differs:\n"
                             "    mov eax, 1\n"
                             "    leave\n"
                             "    ret\n");
}

/* ---- The rest of the file ---- */

static void write_sample(asm_writer *writer, const abi_type *type, size_t number)
{
    static const char directives[] = {[1] = 'b', [2] = 'w', [4] = 'd', [8] = 'q', [16] = 'o'};
    if (type->kind == ABI_TYPE_X87 || type->kind == ABI_TYPE_FLOAT) {
        write_line(writer, "d%c %zu.5", type->kind == ABI_TYPE_X87 ? 't' : directives[type->size],
                   number);
    } else if (type->is_boolean) {
        write_line(writer, "db 1");
    } else {
        /* Each value has bytes of its own, none of which makes a float that is no number. */
        for (uint32_t start = 0; start < type->size; start += BYTES_PER_LINE) {
            lode_buffer bytes = {0};
            for (uint32_t at = start; at < type->size && at < start + BYTES_PER_LINE; at++)
                buffer_format(&bytes, "%s%zu", at > start ? ", " : "",
                              (number * 10 + at) % 113 + 1);
            write_line(writer, "db %.*s", STRING_ARGS(buffer_string(&bytes)));
            VECTOR_FREE(&bytes);
        }
    }
}

/* Each is padded, so that whole registers can be moved. */
static void write_data(asm_writer *writer)
{
    size_t count = writer->call->argument_count + (writer->call->result.type->size > 0);
    stream_text(writer->out, "\nsection .data\n");
    for (size_t index = 0; index < count; index++) {
        const abi_value *value = format_value_address(writer, index);
        stream_print(writer->out, "align %u, db 0\n%s:\n", get_alignment(value),
                     write_label(writer, "sent", value));
        comment_on(writer, value);
        write_sample(writer, value->type, index + 1);
    }
    stream_text(writer->out, "align 16, db 0\n\nsection .bss\n");
    for (size_t index = 0; index < count; index++) {
        const abi_value *value = format_value_address(writer, index);
        stream_print(writer->out, "alignb %u\n%s: resb %u\n", get_alignment(value),
                     write_label(writer, "got", value), (unsigned)align_up(value->type->size, 16));
    }
}

/* Both macros go over the bytes a word at a time, then one at a time. */
static void write_macro(asm_writer *writer, const char *name, const char *operation,
                        const char *after)
{
    const char *accumulator = format_word(writer, ABI_RAX);
    stream_print(writer->out, "%%macro %s 3\n  %%assign at 0\n", name);
    for (int is_tail = 0; is_tail <= 1; is_tail++) {
        stream_print(writer->out, "  %%rep %%3 %s %u\n", is_tail ? "%" : "/", writer->word_size);
        write_line(writer, "mov %s, [%%2 + at]", is_tail ? "al" : accumulator);
        write_line(writer, "%s [%%1 + at], %s", operation, is_tail ? "al" : accumulator);
        stream_text(writer->out, after);
        write_line(writer, "%%assign at at + %u", is_tail ? 1 : writer->word_size);
        stream_text(writer->out, "  %endrep\n");
    }
    stream_text(writer->out, "%endmacro\n\n");
}

static void write_heading(asm_writer *writer)
{
    const abi_convention *convention = writer->call->convention;
    const char *format = convention->id == ABI_WIN64 ? "-f win64 " : "";
    stream_print(writer->out,
                 "; %s\n"
                 ";\n"
                 "; Under %s, main sends sample values, and the callee stores what it gets.\n"
                 "; The status of 'lode run %sFILE.asm' is 0 if each one arrived.\n"
                 "; To link one half with C, assemble with -DONLY_CALLER or -DONLY_CALLEE.\n\n",
                 writer->call->prototype.text.data, convention->title,
                 writer->word_size == 4 ? "-f elf32 " : format);
    stream_text(writer->out, writer->word_size == 8 ? "bits 64\ndefault rel\n\n" : "bits 32\n\n");
    stream_text(writer->out, "; copy TARGET, SOURCE, SIZE\n");
    write_macro(writer, "copy", "mov", "");
    stream_text(writer->out, "; compare ONE, OTHER, SIZE\n");
    write_macro(writer, "compare", "cmp", "    jne .differs\n");
}

void call_write_program(record_stream *out, const abi_call *call)
{
    asm_writer writer = {.out = out, .call = call, .word_size = call->convention->word_size};
    uint64_t size = 0;
    for (size_t index = 0; index <= call->argument_count; index++)
        size += format_value_address(&writer, index)->type->size;
    if (size > MAX_SENT_SIZE || call->popped_size > UINT16_MAX) {
        report_error(&out->report, NULL, "--asm writes values of at most %d bytes in all",
                     size > MAX_SENT_SIZE ? MAX_SENT_SIZE : UINT16_MAX);
        return;
    }
    bool is_main = string_equal(call->prototype.name, STRING("main"));
    writer.name = is_main ? "other_main" : TEXT(&writer, "%.*s", STRING_ARGS(call->prototype.name));

    write_heading(&writer);
    stream_print(out,
                 "section .text\n\n"
                 "%%ifdef ONLY_CALLEE\nglobal $%s\n%%endif\n"
                 "%%ifdef ONLY_CALLER\nextern $%s\n%%else\n",
                 writer.name, writer.name);
    write_callee(&writer);
    stream_text(out, "%endif\n\n%ifndef ONLY_CALLEE\n");
    write_caller(&writer);
    stream_text(out, "%endif\n");
    write_data(&writer);
    stream_text(out, "\n%ifnidn __?OUTPUT_FORMAT?__, win64\n"
                     "section .note.GNU-stack noalloc noexec nowrite progbits\n"
                     "%endif\n");
    arena_free(&writer.arena);
}
