/* An XMODEM transfer into the streaming loader, which must keep within its window. */
#include "fuzz.h"

#include "../../bootloader/board.h"
#include "../../bootloader/xmodem.h"

enum {
    WINDOW_START = 0x400000,
    WINDOW_SIZE = 0x10000,
    MAX_SEGMENTS = 16,
    HEADERS_SIZE = 1024,
};

static lode_string line;
static bool is_sending; /* the sender waits for the receiver's first byte */

void board_send(uint8_t byte)
{
    (void)byte;
    is_sending = true;
}

int board_receive(unsigned milliseconds)
{
    (void)milliseconds;
    if (!is_sending || !line.size)
        return BOARD_TIMED_OUT;
    uint8_t byte = (uint8_t)line.data[0];
    line = string_skip(line, 1);
    return byte;
}

static void *map(void *context, lode_word address, size_t size, unsigned permissions)
{
    (void)permissions;
    require(size <= WINDOW_SIZE && address - WINDOW_START <= WINDOW_SIZE - size);
    return (char *)context + (address - WINDOW_START);
}

void fuzz(lode_string input)
{
    static char memory[WINDOW_SIZE];
    lode_target target = {.map = map,
                          .context = memory,
                          .window_start = WINDOW_START,
                          .window_end = WINDOW_START + WINDOW_SIZE,
                          .base = WINDOW_START};
    lode_segment segments[MAX_SEGMENTS];
    uint8_t headers[HEADERS_SIZE];
    lode_plan plan = {.target = &target, .segments = segments, .segment_capacity = MAX_SEGMENTS};
    lode_stream stream = {.plan = &plan, .headers = headers, .header_capacity = sizeof headers};
    line = input;
    is_sending = false;
    /* Few mutations keep a block's sum right, so a bare file goes straight to the loader. */
    if (input.data[0] == '\177')
        lode_stream_write(&stream, input.data, input.size);
    else if (xmodem_receive(&stream))
        return;
    lode_stream_finish(&stream);
}
