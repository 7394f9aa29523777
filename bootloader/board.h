/* The interface between the monitor and a board: pc.c, or a file in boards/. */
#pragma once

#include "lode/load.h"

enum {
    BOARD_TIMED_OUT = -1
};

/* ---- Implemented by the board ---- */

/* Sets up the serial port, and sets the machine and the address range that programs may use. */
void board_start(lode_target *target);

void board_send(uint8_t byte);

/* Returns a byte, or BOARD_TIMED_OUT. */
int board_receive(unsigned milliseconds);

/* Makes code that was written as data visible to instruction fetches. */
void board_synchronize_instructions(void);

/* ---- Called by the board ---- */

[[gnu::noreturn]] void monitor_main(void);

/* For a board's fault handler, before it restarts the monitor. */
void monitor_report_exception(lode_word address);
