#include "console.h"

#include "bytes.h"
#include "cpu.h"

#include <stdarg.h>

enum {
    SERIAL_DATA = 0x3f8,
    SERIAL_QUEUES = 0x3fa,
    SERIAL_FORMAT = 0x3fb,
    SERIAL_STATUS = 0x3fd,
    HAS_RECEIVED = 1 << 0,
    CAN_SEND = 1 << 5,
};

static struct {
    uint8_t bytes[LODE_BOOT_INPUT_LIMIT];
    uint32_t next;
    uint32_t end;
    bool is_requested;
} input;

void console_start(void)
{
    port_write(SERIAL_FORMAT, 3);    /* 8 bits, no parity */
    port_write(SERIAL_QUEUES, 0xc7); /* on, and as deep as they go */
}

static void send(const void *data, size_t size)
{
    for (const uint8_t *byte = data; size > 0; size--) {
        while (!(port_read(SERIAL_STATUS) & CAN_SEND))
            continue;
        port_write(SERIAL_DATA, *byte++);
    }
}

static void receive(void *buffer, size_t size)
{
    for (uint8_t *byte = buffer; size > 0; size--) {
        while (!(port_read(SERIAL_STATUS) & HAS_RECEIVED))
            continue;
        *byte++ = port_read(SERIAL_DATA);
    }
}

static void send_message(lode_boot_kind kind, uint32_t value)
{
    send(&(lode_boot_message){kind, value}, sizeof(lode_boot_message));
}

void console_write(lode_boot_kind stream, const void *data, size_t size)
{
    send_message(stream, (uint32_t)size);
    send(data, size);
}

static void write_number(lode_boot_kind stream, uint64_t magnitude, unsigned base, bool is_negative)
{
    char text[24];
    char *start = text + sizeof text;
    do {
        *--start = "0123456789abcdef"[magnitude % base];
        magnitude /= base;
    } while (magnitude > 0);
    if (is_negative)
        *--start = '-';
    console_write(stream, start, (size_t)(text + sizeof text - start));
}

/* Takes the text after a '%', and returns the text after the conversion. */
static const char *write_value(lode_boot_kind stream, const char *format, va_list values)
{
    if (*format == 'd') {
        int64_t number = va_arg(values, int);
        write_number(stream, (uint64_t)(number < 0 ? -number : number), 10, number < 0);
        return format + 1;
    }
    if (*format == 'l') {
        write_number(stream, va_arg(values, uint64_t), 16, false);
        return format + 2;
    }
    bool has_size = *format == '.';
    size_t size = has_size ? (size_t)va_arg(values, int) : 0;
    const char *text = va_arg(values, const char *);
    console_write(stream, text, has_size ? size : text_size(text, '\0'));
    return format + (has_size ? 3 : 1);
}

void console_print(lode_boot_kind stream, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    while (*format) {
        size_t size = text_size(format, '%');
        console_write(stream, format, size);
        format += size;
        if (*format)
            format = write_value(stream, format + 1, values);
    }
    va_end(values);
}

/* Requests only as many bytes as the program reads, so the rest stays in lode's standard input. */
int console_read(void *buffer, uint32_t size)
{
    if (input.next == input.end) {
        if (!input.is_requested)
            send_message(LODE_BOOT_INPUT, size < sizeof input.bytes ? size : sizeof input.bytes);
        input.is_requested = !(port_read(SERIAL_STATUS) & HAS_RECEIVED);
        if (input.is_requested)
            return CONSOLE_NOT_YET;
        input.next = 0;
        receive(&input.end, sizeof input.end);
        receive(input.bytes, input.end);
    }
    if (size > input.end - input.next)
        size = input.end - input.next;
    memcpy(buffer, input.bytes + input.next, size);
    input.next += size;
    return (int)size;
}

void console_power_off(int status)
{
    send_message(LODE_BOOT_POWER_OFF, (uint32_t)status);
    for (;;)
        __asm__ volatile("hlt");
}
