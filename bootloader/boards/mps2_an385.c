/* Arm's MPS2 board with the AN385 image: a Cortex-M3 at 25 MHz, a CMSDK UART, and SysTick. */
#include "start.h"

#define UART ((volatile uart_registers *)0x40004000)
#define SYSTICK ((volatile systick_registers *)0xe000e010)
#define RESET_CONTROL (*(volatile uint32_t *)0xe000ed0c)

typedef struct {
    uint32_t data, state, control, interrupts, baud_divisor;
} uart_registers;

typedef struct {
    uint32_t control, reload, current;
} systick_registers;

enum {
    MACHINE_ARM = 40,
    CLOCK_HERTZ = 25000000,
    UART_TRANSMIT_FULL = 1 << 0,
    UART_RECEIVE_FULL = 1 << 1,
    UART_ENABLE_BOTH_DIRECTIONS = 3,
    SYSTICK_ENABLE_ON_CORE_CLOCK = 5,
    SYSTICK_MASK = 0xffffff,
    REQUEST_SYSTEM_RESET = 0x05fa0004,
    STACKED_PC_INDEX = 6,
};

void handle_reset(void);

void handle_reset(void)
{
    start_monitor();
}

[[gnu::used]] static void report_fault(const uint32_t *exception_frame)
{
    monitor_report_exception(exception_frame[STACKED_PC_INDEX]);
    RESET_CONTROL = REQUEST_SYSTEM_RESET;
    for (;;)
        continue;
}

/* Bit 2 of LR selects the stack that has the exception frame. */
[[gnu::naked]] static void handle_fault(void)
{
    __asm__("tst lr, #4; ite eq; mrseq r0, msp; mrsne r0, psp; b report_fault");
}

/* The initial stack pointer, and the handlers of reset, NMI and HardFault. Other faults are
 * disabled, and so escalate to HardFault. */
[[gnu::section(".start"), gnu::used]] static const struct {
    void *stack_pointer;
    void (*handlers[3])(void);
} vector_table = {stack_top, {handle_reset, handle_fault, handle_fault}};

void board_start(lode_target *target)
{
    UART->baud_divisor = CLOCK_HERTZ / 115200;
    UART->control = UART_ENABLE_BOTH_DIRECTIONS;
    target->machine = MACHINE_ARM;
    target->word_size = 4;
    target->base = target->window_start = (lode_word)program_start;
    target->window_end = (lode_word)program_end;
}

void board_send(uint8_t byte)
{
    while (UART->state & UART_TRANSMIT_FULL)
        continue;
    UART->data = byte;
}

int board_receive(unsigned milliseconds)
{
    /* A program may have reconfigured the timer. */
    SYSTICK->reload = SYSTICK_MASK;
    SYSTICK->control = SYSTICK_ENABLE_ON_CORE_CLOCK;
    uint32_t before = SYSTICK->current;
    for (uint32_t ticks = 0; !(UART->state & UART_RECEIVE_FULL);) {
        if (ticks >= milliseconds * (CLOCK_HERTZ / 1000))
            return BOARD_TIMED_OUT;
        uint32_t now = SYSTICK->current;
        ticks += (before - now) & SYSTICK_MASK;
        before = now;
    }
    return (uint8_t)UART->data;
}

void board_synchronize_instructions(void)
{
    __asm__ volatile("dsb; isb" : : : "memory");
}
