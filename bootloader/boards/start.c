#include "start.h"

extern uint8_t data_start[], data_end[], data_in_rom[], bss_start[], bss_end[];

/* The compiler calls these two for structure assignments. */
void *memcpy(void *destination, const void *source, size_t size);
void *memset(void *destination, int value, size_t size);

void *memcpy(void *destination, const void *source, size_t size)
{
    for (size_t index = 0; index < size; index++)
        ((uint8_t *)destination)[index] = ((const uint8_t *)source)[index];
    return destination;
}

void *memset(void *destination, int value, size_t size)
{
    for (size_t index = 0; index < size; index++)
        ((uint8_t *)destination)[index] = (uint8_t)value;
    return destination;
}

void start_monitor(void)
{
    memcpy(data_start, data_in_rom, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
    monitor_main();
}
