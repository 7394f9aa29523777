/* The start-up code that the boards in this directory share. */
#pragma once

#include "../board.h"

/* Defined by sections.ld. */
extern uint8_t stack_top[], program_start[], program_end[];

/* Initializes .data and .bss, and runs the monitor. The stack pointer must be set. */
[[gnu::noreturn]] void start_monitor(void);
