/* The serial port, over which `lode boot` forwards its standard streams to the kernel. */
#pragma once

#include "lode/boot.h"

#include <stddef.h>

enum {
    CONSOLE_NOT_YET = -1
};

void console_start(void);

/* The stream is LODE_BOOT_OUTPUT or LODE_BOOT_LOG. */
void console_write(lode_boot_kind stream, const void *data, size_t size);

/* Knows %s, %.*s, %d and %lx. */
__attribute__((format(printf, 2, 3))) void console_print(lode_boot_kind stream, const char *format,
                                                         ...);

/* Never waits. Returns the number of bytes, 0 at the end of the input, or CONSOLE_NOT_YET. */
int console_read(void *buffer, uint32_t size);

_Noreturn void console_power_off(int status);
