/* A block is: SOH or STX, its number, the number's complement, the data, and their sum. The last
 * one is padded with 0x1A, which the loader ignores as it does all that follows the segments. */
#include "xmodem.h"

#include "board.h"

enum {
    SMALL_BLOCK = 0x01,
    LARGE_BLOCK = 0x02,
    INTERRUPT = 0x03, /* Ctrl-C */
    END_OF_FILE = 0x04,
    ACKNOWLEDGE = 0x06,
    NEGATIVE_ACKNOWLEDGE = 0x15,
    CANCEL = 0x18,

    SMALL_SIZE = 128,
    LARGE_SIZE = 1024,

    /* In milliseconds. */
    BLOCK_TIMEOUT = 3000,
    BYTE_TIMEOUT = 1000,
    IDLE_TIMEOUT = 100,

    MAX_RETRIES = 10,
    MAX_START_REQUESTS = 40, /* a person needs time to start the sender */
};

typedef struct {
    uint8_t number;
    size_t size;
    uint8_t data[LARGE_SIZE];
} xmodem_block;

static void wait_until_idle(void)
{
    while (board_receive(IDLE_TIMEOUT) != BOARD_TIMED_OUT)
        continue;
}

static bool receive_bytes(uint8_t *bytes, size_t size)
{
    for (size_t index = 0; index < size; index++) {
        int byte = board_receive(BYTE_TIMEOUT);
        if (byte == BOARD_TIMED_OUT)
            return false;
        bytes[index] = (uint8_t)byte;
    }
    return true;
}

/* Returns false unless a complete block with a valid checksum starts with this byte. */
static bool receive_block(int first_byte, xmodem_block *block)
{
    if (first_byte != SMALL_BLOCK && first_byte != LARGE_BLOCK)
        return false;
    block->size = first_byte == SMALL_BLOCK ? SMALL_SIZE : LARGE_SIZE;
    uint8_t numbers[2];
    uint8_t sum;
    if (!receive_bytes(numbers, 2) || !receive_bytes(block->data, block->size) ||
        !receive_bytes(&sum, 1))
        return false;
    for (size_t index = 0; index < block->size; index++)
        sum -= block->data[index];
    block->number = numbers[0];
    return sum == 0 && numbers[0] + numbers[1] == 0xff;
}

static const char *cancel_transfer(const char *reason)
{
    for (int count = 0; count < 3; count++)
        board_send(CANCEL);
    wait_until_idle();
    return reason;
}

/* A corrupted first byte can look like a control character, but then the rest of its block follows.
 */
static bool is_single_byte(void)
{
    return board_receive(IDLE_TIMEOUT) == BOARD_TIMED_OUT;
}

static bool is_cancelled(int byte)
{
    if (byte != CANCEL && byte != INTERRUPT)
        return false;
    int next = board_receive(IDLE_TIMEOUT);
    return next == CANCEL || next == BOARD_TIMED_OUT;
}

const char *xmodem_receive(lode_stream *stream)
{
    xmodem_block block;
    uint32_t block_count = 0;
    int failure_count = 0;
    wait_until_idle();
    board_send(NEGATIVE_ACKNOWLEDGE);
    while (failure_count < (block_count ? MAX_RETRIES : MAX_START_REQUESTS)) {
        int byte = board_receive(BLOCK_TIMEOUT);
        if (byte == END_OF_FILE && is_single_byte()) {
            board_send(ACKNOWLEDGE);
            wait_until_idle();
            return NULL;
        }
        if (is_cancelled(byte)) {
            wait_until_idle();
            return "the sender cancelled the transfer";
        }
        if (!receive_block(byte, &block)) {
            failure_count++;
            wait_until_idle();
            board_send(NEGATIVE_ACKNOWLEDGE);
            continue;
        }

        /* A block comes twice if the sender missed the acknowledgement. */
        if (block.number == (uint8_t)(block_count + 1)) {
            block_count++;
            if (lode_stream_write(stream, block.data, block.size) != LODE_OK)
                return cancel_transfer(NULL);
        } else if (block.number != (uint8_t)block_count) {
            return cancel_transfer("a block is missing");
        }
        failure_count = 0;
        board_send(ACKNOWLEDGE);
    }
    return cancel_transfer(block_count ? "too many corrupted or late blocks"
                                       : "no sender answered");
}
