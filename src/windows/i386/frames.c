/* In 32 bits, the handlers of frames form a chain on the stack, which starts at fs:0. gcc's C++
 * does not use it: it unwinds by its own DWARF tables. */
#include "windows/exception.h"

#include "windows/thread.h"

#define REGISTER(name, field, signal_name) {name, signal_name, offsetof(CONTEXT, field)}
#define END_OF_CHAIN ((const chain_link *)-1)

const windows_register windows_registers[] = {
    REGISTER("eax", eax, REG_EAX),         REGISTER("ebx", ebx, REG_EBX),
    REGISTER("ecx", ecx, REG_ECX),         REGISTER("edx", edx, REG_EDX),
    REGISTER("esi", esi, REG_ESI),         REGISTER("edi", edi, REG_EDI),
    REGISTER("ebp", ebp, REG_EBP),         REGISTER("esp", esp, REG_ESP),
    REGISTER("eip", instruction, REG_EIP), {0},
};

typedef struct chain_link chain_link;

struct chain_link {
    const chain_link *next;
    CDECL DWORD (*handler)(EXCEPTION_RECORD *record, const chain_link *link, CONTEXT *context,
                           void *dispatcher);
};

static bool is_valid_link(const windows_thread_block *block, const chain_link *link)
{
    return link != END_OF_CHAIN && (void *)link >= block->stack_limit &&
           (void *)link < block->stack_base;
}

bool windows_dispatch_to_frames(EXCEPTION_RECORD *record, CONTEXT *context)
{
    const windows_thread_block *block = &windows_get_current_thread()->block;
    for (const chain_link *link = block->exception_list; is_valid_link(block, link);
         link = link->next) {
        if (link->handler(record, link, context, nullptr) == HANDLER_CONTINUE_EXECUTION)
            return true;
    }
    return false;
}

static WINAPI void RaiseException(DWORD code, DWORD flags, DWORD count, const uintptr_t *parameters)
{
    CONTEXT context = {
        .instruction = (DWORD)__builtin_return_address(0),
        .esp = (DWORD)__builtin_frame_address(0),
    };
    windows_raise_software(code, flags, count, parameters, &context);
}

/* A jmp_buf: EBP, EBX, EDI, ESI, ESP, EIP and the chain. */
__asm__(".pushsection .text\n"
        "windows_setjmp:\n"
        "    mov 4(%esp), %ecx\n"
        "    mov %ebp, (%ecx)\n"
        "    mov %ebx, 4(%ecx)\n"
        "    mov %edi, 8(%ecx)\n"
        "    mov %esi, 12(%ecx)\n"
        "    lea 4(%esp), %eax\n"
        "    mov %eax, 16(%ecx)\n"
        "    mov (%esp), %eax\n"
        "    mov %eax, 20(%ecx)\n"
        "    mov %fs:0, %eax\n"
        "    mov %eax, 24(%ecx)\n"
        "    xor %eax, %eax\n"
        "windows_chkstk:\n" /* the whole stack is mapped, so there is nothing to probe */
        "    ret\n"
        "windows_longjmp:\n"
        "    mov 4(%esp), %ecx\n"
        "    mov 8(%esp), %eax\n"
        "    cmp $1, %eax\n" /* 0 becomes 1 */
        "    adc $0, %eax\n"
        "    mov 24(%ecx), %edx\n"
        "    mov %edx, %fs:0\n"
        "    mov (%ecx), %ebp\n"
        "    mov 4(%ecx), %ebx\n"
        "    mov 8(%ecx), %edi\n"
        "    mov 12(%ecx), %esi\n"
        "    mov 16(%ecx), %esp\n"
        "    jmp *20(%ecx)\n"
        ".irp name, setjmp, longjmp, chkstk\n"
        ".globl windows_\\name\n"
        ".hidden windows_\\name\n"
        ".endr\n"
        ".popsection\n");

extern const char windows_setjmp[], windows_chkstk[];

typedef struct {
    DWORD registers[6];
    const chain_link *chain;
} jump_buffer;

[[noreturn]] void windows_longjmp(const jump_buffer *buffer, int value);

/* Calls the handlers of the frames that the jump leaves, with EXCEPTION_UNWINDING. */
[[noreturn]] static CDECL void crt_longjmp(const jump_buffer *buffer, int value)
{
    windows_thread_block *block = &windows_get_current_thread()->block;
    for (const chain_link *link = block->exception_list;
         is_valid_link(block, link) && link < buffer->chain; link = link->next) {
        EXCEPTION_RECORD record = {.code = STATUS_LONGJUMP, .flags = EXCEPTION_UNWINDING};
        block->exception_list = (void *)link->next;
        link->handler(&record, link, &(CONTEXT){}, nullptr);
    }
    windows_longjmp(buffer, value);
}

const windows_export windows_machine_exports[] = {
    EXPORT(RaiseException),
    EXPORT_AS("__chkstk_ms", windows_chkstk),
    EXPORT_AS("_setjmp", windows_setjmp),
    EXPORT_AS("_setjmp3", windows_setjmp),
    EXPORT_AS("longjmp", crt_longjmp),
    {0},
};
