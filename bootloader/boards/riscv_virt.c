/* QEMU's RISC-V "virt" board, 32-bit or 64-bit: a 16550 UART, and the CLINT's 10 MHz timer. */
#include "start.h"

#define UART ((volatile uint8_t *)0x10000000)
#define TIMER_LOW_WORD (*(volatile uint32_t *)0x0200bff8)

enum {
    MACHINE_RISCV = 243,
    TICKS_PER_MILLISECOND = 10000,
    UART_DATA = 0,
    UART_FORMAT = 3,
    UART_STATUS = 5,
    UART_EIGHT_BITS = 3,
    UART_HAS_RECEIVED = 1 << 0,
    UART_CAN_SEND = 1 << 5,
};

/* Every hart starts here; all but the first wait. A trap is reported, and restarts the monitor. */
__asm__(".pushsection .start, \"ax\"\n"
        ".globl handle_reset\n"
        "handle_reset:\n"
        "    csrr t0, mhartid\n"
        "    bnez t0, park_hart\n"
        "    la t0, handle_trap\n"
        "    csrw mtvec, t0\n"
        "    la sp, stack_top\n"
        "    tail start_monitor\n"
        "park_hart:\n"
        "    wfi\n"
        "    j park_hart\n"
        ".balign 4\n"
        "handle_trap:\n"
        "    la sp, stack_top\n"
        "    csrr a0, mepc\n"
        "    call monitor_report_exception\n"
        "    j handle_reset\n"
        ".popsection");

void board_start(lode_target *target)
{
    UART[UART_FORMAT] = UART_EIGHT_BITS;
    target->machine = MACHINE_RISCV;
    target->word_size = sizeof(lode_word);
    target->base = target->window_start = (lode_word)program_start;
    target->window_end = (lode_word)program_end;
}

void board_send(uint8_t byte)
{
    while (!(UART[UART_STATUS] & UART_CAN_SEND))
        continue;
    UART[UART_DATA] = byte;
}

int board_receive(unsigned milliseconds)
{
    for (uint32_t start = TIMER_LOW_WORD; !(UART[UART_STATUS] & UART_HAS_RECEIVED);) {
        if (TIMER_LOW_WORD - start >= milliseconds * TICKS_PER_MILLISECOND)
            return BOARD_TIMED_OUT;
    }
    return UART[UART_DATA];
}

void board_synchronize_instructions(void)
{
    __asm__ volatile("fence.i" : : : "memory");
}
