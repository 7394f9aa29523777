/* A PC: a 16550 serial port, an 8254 timer, and the size of memory in the clock's RAM. */
#include "board.h"

enum {
    MACHINE_I386 = 3,
    MEBIBYTE = 1 << 20,

    SERIAL_DATA = 0x3f8,
    SERIAL_FORMAT = 0x3fb,
    SERIAL_STATUS = 0x3fd,
    HAS_RECEIVED = 1 << 0,
    CAN_SEND = 1 << 5,

    TIMER_COUNTER = 0x40,
    TIMER_MODE = 0x43,
    TICKS_IN_MILLISECOND = 1193,

    CLOCK_INDEX = 0x70,
    CLOCK_DATA = 0x71,
    KIBIBYTES_ABOVE_1M = 0x30,
    BLOCKS_ABOVE_16M = 0x34,
};

static uint8_t port_read(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
    return value;
}

static void port_write(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static uint32_t read_clock_word(uint8_t index)
{
    port_write(CLOCK_INDEX, index);
    uint32_t low = port_read(CLOCK_DATA);
    port_write(CLOCK_INDEX, index + 1);
    return low | (uint32_t)port_read(CLOCK_DATA) << 8;
}

/* It counts down, and wraps around. */
static uint16_t read_timer(void)
{
    port_write(TIMER_MODE, 0);
    uint8_t low = port_read(TIMER_COUNTER);
    return (uint16_t)(low | port_read(TIMER_COUNTER) << 8);
}

void board_start(lode_target *target)
{
    port_write(SERIAL_FORMAT, 0x80); /* the divisor follows: 115,200 baud */
    port_write(SERIAL_DATA, 1);
    port_write(SERIAL_DATA + 1, 0);
    port_write(SERIAL_FORMAT, 3); /* 8 bits, no parity */
    port_write(TIMER_MODE, 0x34); /* periodic, over all 16 bits */
    port_write(TIMER_COUNTER, 0);
    port_write(TIMER_COUNTER, 0);

    uint32_t blocks = read_clock_word(BLOCKS_ABOVE_16M);
    target->machine = MACHINE_I386;
    target->word_size = 4;
    target->base = MEBIBYTE;
    target->window_start = MEBIBYTE;
    target->window_end = blocks ? 16 * MEBIBYTE + (blocks << 16)
                                : MEBIBYTE + (read_clock_word(KIBIBYTES_ABOVE_1M) << 10);
}

void board_send(uint8_t byte)
{
    while (!(port_read(SERIAL_STATUS) & CAN_SEND))
        continue;
    port_write(SERIAL_DATA, byte);
}

int board_receive(unsigned milliseconds)
{
    uint16_t before = read_timer();
    for (uint32_t ticks = 0; !(port_read(SERIAL_STATUS) & HAS_RECEIVED);) {
        if (ticks >= milliseconds * TICKS_IN_MILLISECOND)
            return BOARD_TIMED_OUT;
        uint16_t now = read_timer();
        ticks += (uint16_t)(before - now);
        before = now;
    }
    return port_read(SERIAL_DATA);
}

void board_synchronize_instructions(void)
{
    /* x86 keeps its instruction cache coherent. */
}
