#include "cpu.h"

enum {
    KERNEL_CODE = 0x08,
    USER_DATA = 0x18 | 3,
    USER_CODE = 0x20 | 3,
    TASK_STATE = 0x28,

    VECTOR_COUNT = 48,
    ENTRY_SIZE = 16,  /* in entry.asm */
    KIND_TASK = 0x89, /* present, and for the kernel only */
    KIND_INTERRUPT_GATE = 0x8e00,

    FLAG_ALWAYS_SET = 1 << 1,
    FLAG_TRAP = 1 << 8,
    FLAG_INTERRUPTS = 1 << 9,
    FLAG_DIRECTION = 1 << 10,
    FLAG_PORT_LEVEL = 3 << 12,
    FLAG_NESTED_TASK = 1 << 14,
    FLAG_ALIGNMENT_CHECK = 1 << 18,

    FIRST_X87_CONTROL = 0x37f, /* both mask every exception, and round to the nearest */
    FIRST_SSE_CONTROL = 0x1f80,

    PIC_COMMAND = 0x20,
    PIC_DATA = 0x21,
    PIC_END_OF_INTERRUPT = 0x20,
    TIMER_COUNTER = 0x40,
    TIMER_MODE = 0x43,
    TIMER_DIVISOR = 1193182 / 250, /* a time slice of 4 ms */
};

#define MSR_SYSCALL_SEGMENTS 0xc0000081
#define MSR_SYSCALL_ENTRY 0xc0000082
#define MSR_SYSCALL_CLEARED_FLAGS 0xc0000084

extern const char interrupt_entries[];
extern const char syscall_entry[];
extern char kernel_stack_top[];

typedef struct __attribute__((packed)) {
    uint16_t limit;
    const void *table;
} table_pointer;

/* All that 64-bit mode needs of a task: the stack for an interrupt in a program. The map of ports
 * lies past the end, which denies programs every port. */
typedef struct __attribute__((packed)) {
    uint32_t reserved;
    const void *kernel_stack;
    uint8_t unused[90];
    uint16_t port_map_offset;
} task_state;

typedef struct {
    uint16_t entry_low;
    uint16_t segment;
    uint16_t kind;
    uint16_t entry_middle;
    uint64_t entry_high;
} interrupt_gate;

static void load_segments(void)
{
    static const task_state task = {.kernel_stack = kernel_stack_top,
                                    .port_map_offset = sizeof task};
    static uint64_t segments[7] = {
        [1] = 0x00209a0000000000, /* the kernel's code */
        [2] = 0x0000920000000000, /* and data */
        [3] = 0x0000f20000000000, /* a program's data */
        [4] = 0x0020fa0000000000, /* and code */
    };
    uint64_t base = (uint64_t)&task;
    segments[TASK_STATE / 8] = (sizeof task - 1) | (base & 0xffffff) << 16 |
                               (uint64_t)KIND_TASK << 40 | (base >> 24 & 0xff) << 56;
    segments[TASK_STATE / 8 + 1] = base >> 32;
    table_pointer pointer = {sizeof segments - 1, segments};
    __asm__ volatile("lgdt %0; ltr %w1" : : "m"(pointer), "r"(TASK_STATE) : "memory");
}

static void load_interrupt_gates(void)
{
    static interrupt_gate gates[VECTOR_COUNT];
    for (int vector = 0; vector < VECTOR_COUNT; vector++) {
        uint64_t entry = (uint64_t)(interrupt_entries + vector * ENTRY_SIZE);
        gates[vector] = (interrupt_gate){(uint16_t)entry, KERNEL_CODE, KIND_INTERRUPT_GATE,
                                         (uint16_t)(entry >> 16), entry >> 32};
    }
    table_pointer pointer = {sizeof gates - 1, gates};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

static void write_msr(uint32_t number, uint64_t value)
{
    __asm__ volatile("wrmsr" : : "c"(number), "a"((uint32_t)value), "d"((uint32_t)(value >> 32)));
}

static void start_timer(void)
{
    port_write(PIC_COMMAND, 0x11); /* three settings follow */
    port_write(PIC_DATA, VECTOR_TIMER);
    port_write(PIC_DATA, 1 << 2); /* the second controller's line */
    port_write(PIC_DATA, 1);      /* x86 mode */
    port_write(PIC_DATA, 0xfe);   /* mask every line but the timer's */
    port_write(TIMER_MODE, 0x34); /* periodic; the low byte comes first */
    port_write(TIMER_COUNTER, TIMER_DIVISOR & 0xff);
    port_write(TIMER_COUNTER, TIMER_DIVISOR >> 8);
}

void cpu_start(void)
{
    load_segments();
    load_interrupt_gates();
    write_msr(MSR_SYSCALL_SEGMENTS, (uint64_t)KERNEL_CODE << 32);
    write_msr(MSR_SYSCALL_ENTRY, (uint64_t)syscall_entry);
    write_msr(MSR_SYSCALL_CLEARED_FLAGS, FLAG_TRAP | FLAG_INTERRUPTS | FLAG_DIRECTION |
                                             FLAG_PORT_LEVEL | FLAG_NESTED_TASK |
                                             FLAG_ALIGNMENT_CHECK);
    start_timer();
}

void cpu_acknowledge_timer(void)
{
    port_write(PIC_COMMAND, PIC_END_OF_INTERRUPT);
}

void cpu_reset_state(cpu_registers *registers, cpu_vectors *vectors)
{
    *registers = (cpu_registers){
        .cs = USER_CODE, .ss = USER_DATA, .rflags = FLAG_ALWAYS_SET | FLAG_INTERRUPTS};
    *vectors = (cpu_vectors){.x87_control = FIRST_X87_CONTROL, .sse_control = FIRST_SSE_CONTROL};
}
