/* A serial monitor: `load` receives an ELF file, `dump` shows it, and `run` enters it. */
#include "board.h"
#include "xmodem.h"

enum {
    MAX_SEGMENTS = 16,
    HEADERS_SIZE = 1024,
    LINE_SIZE = 32,
    BYTES_IN_ROW = 16,
    DELETE = 0x7f,
};

typedef struct {
    lode_target target;
    lode_segment segments[MAX_SEGMENTS];
    lode_plan plan;
    bool is_loaded;
} monitor_state;

/* ---- The terminal ---- */

static void print_text(const char *text)
{
    for (; *text; text++) {
        if (*text == '\n')
            board_send('\r');
        board_send((uint8_t)*text);
    }
}

static void print_hex(const char *before, lode_word value, int digit_count)
{
    print_text(before);
    while (digit_count-- > 0)
        board_send((uint8_t)("0123456789abcdef"[value >> 4 * digit_count & 15]));
}

static void print_address(const char *before, lode_word address)
{
    print_hex(before, address, 2 * sizeof address);
}

static void print_error(const char *text)
{
    print_text("error: ");
    print_text(text);
    print_text("\n");
}

/* A line ends with CR, LF or both. Spaces are dropped, as are characters beyond LINE_SIZE. */
static void read_line(char line[LINE_SIZE])
{
    size_t size = 0;
    for (int byte = 0; byte != '\r' && byte != '\n';) {
        byte = board_receive(1000);
        if ((byte == '\b' || byte == DELETE) && size > 0) {
            size--;
            print_text("\b \b");
        } else if (byte > ' ' && byte < DELETE && size < LINE_SIZE - 1) {
            line[size++] = (char)byte;
            board_send((uint8_t)byte);
        }
        if (byte == '\n' && size == 0) /* the second half of the last line's end */
            byte = 0;
    }
    line[size] = '\0';
    print_text("\n");
}

/* Ignores case. `word` must be in lower case. */
static bool is_word(const char *line, const char *word)
{
    for (; *word; line++, word++) {
        if ((*line | 0x20) != *word)
            return false;
    }
    return *line == '\0';
}

/* ---- Commands ---- */

/* Without paging, an address is its own pointer. */
static void *map_directly(void *, lode_word address, size_t, unsigned)
{
    return (void *)address;
}

static void load_program(monitor_state *monitor)
{
    uint8_t headers[HEADERS_SIZE];
    lode_stream stream = {
        .plan = &monitor->plan, .headers = headers, .header_capacity = sizeof headers};
    print_text("send the ELF file by XMODEM\n");
    const char *error = xmodem_receive(&stream);
    lode_status status = error ? LODE_OK : lode_stream_finish(&stream);
    monitor->is_loaded = !error && status == LODE_OK;
    if (monitor->is_loaded) {
        print_address("\nloaded, entry ", monitor->plan.entry);
        print_text("\n");
    } else {
        print_text("\n");
        print_error(error ? error : lode_status_text(status));
    }
}

static void dump_segment(const lode_segment *segment)
{
    print_address("segment ", segment->address);
    print_address("  file size ", segment->file_size);
    print_address("  memory size ", segment->memory_size);
    print_text(segment->permissions & LODE_READ ? "  r" : "  -");
    print_text(segment->permissions & LODE_WRITE ? "w" : "-");
    print_text(segment->permissions & LODE_EXECUTE ? "x" : "-");
    const uint8_t *bytes = (const uint8_t *)segment->address;
    for (size_t index = 0; index < segment->file_size; index++) {
        if (index % BYTES_IN_ROW == 0) {
            print_address("\n  ", segment->address + index);
            print_text(":");
        }
        print_hex(" ", bytes[index], 2);
    }
    print_text("\n");
}

static void dump_program(const monitor_state *monitor)
{
    print_address("entry ", monitor->plan.entry);
    print_text("\n");
    for (size_t index = 0; index < monitor->plan.segment_count; index++)
        dump_segment(&monitor->segments[index]);
}

static void run_program(const monitor_state *monitor)
{
    board_synchronize_instructions();
    lode_word result = ((lode_word (*)(void))monitor->plan.entry)();
    print_address("returned ", result);
    print_text("\n");
}

static void run_command(monitor_state *monitor, const char *line)
{
    bool is_dump = is_word(line, "dump");
    if (is_word(line, "load"))
        load_program(monitor);
    else if (!is_dump && !is_word(line, "run"))
        print_error("the commands are load, dump and run");
    else if (!monitor->is_loaded)
        print_error("nothing is loaded");
    else if (is_dump)
        dump_program(monitor);
    else
        run_program(monitor);
}

void monitor_report_exception(lode_word address)
{
    print_address("\nerror: exception at ", address);
    print_text("; restarting\n");
}

void monitor_main(void)
{
    static monitor_state monitor = {
        .target = {.map = map_directly, .by_physical_address = true},
        .plan = {.target = &monitor.target,
                 .segments = monitor.segments,
                 .segment_capacity = MAX_SEGMENTS},
    };
    board_start(&monitor.target);
    print_address("lode boot loader: programs go from ", monitor.target.window_start);
    print_address(" to ", monitor.target.window_end - 1);
    print_text("\n");
    for (;;) {
        char line[LINE_SIZE];
        print_text("lode> ");
        read_line(line);
        if (line[0])
            run_command(&monitor, line);
    }
}
