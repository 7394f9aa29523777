/* The x86-64 processor and the timer. */
#pragma once

#include <stdint.h>

enum {
    VECTOR_PAGE_FAULT = 14,
    VECTOR_TIMER = 32, /* the first that is not an exception */
    VECTOR_SYSCALL = 256,
};

/* In the order that entry.asm pushes them. */
typedef struct {
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15;
    uint64_t vector, error_code;
    uint64_t rip, cs, rflags, rsp, ss;
} cpu_registers;

/* The x87 and SSE registers, which the kernel itself never uses. */
typedef struct {
    _Alignas(16) uint16_t x87_control;
    uint8_t x87_status[22];
    uint32_t sse_control;
    uint8_t registers[484];
} cpu_vectors;

void cpu_start(void);
void cpu_acknowledge_timer(void);

/* The state in which a program starts. */
void cpu_reset_state(cpu_registers *registers, cpu_vectors *vectors);

_Noreturn void cpu_resume(const cpu_registers *registers);
_Noreturn void cpu_idle(void);

static inline void cpu_save_vectors(cpu_vectors *vectors)
{
    __asm__ volatile("fxsave64 %0" : "=m"(*vectors));
}

static inline void cpu_restore_vectors(const cpu_vectors *vectors)
{
    __asm__ volatile("fxrstor64 %0" : : "m"(*vectors));
}

static inline uint64_t cpu_get_page_map(void)
{
    uint64_t address;
    __asm__ volatile("mov %%cr3, %0" : "=r"(address));
    return address;
}

static inline void cpu_set_page_map(uint64_t address)
{
    __asm__ volatile("mov %0, %%cr3" : : "r"(address) : "memory");
}

static inline uint64_t cpu_get_fault_address(void)
{
    uint64_t address;
    __asm__ volatile("mov %%cr2, %0" : "=r"(address));
    return address;
}

static inline uint8_t port_read(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static inline void port_write(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}
