/* `lode ndisasm`: disassembles a flat file, with the command line and the layout of NASM's. */
#include "base/input_file.h"
#include "base/memory.h"
#include "base/options.h"
#include "cli/commands.h"
#include "cli/objdump_decoder.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    OPTION_BITS = 1,
    OPTION_32_BITS,
    OPTION_ORIGIN,
    OPTION_SYNC,
    OPTION_AUTO_SYNC,
    OPTION_HEADER,
    OPTION_SKIP,
    OPTION_VENDOR,
    OPTION_VERSION,
    OPTION_HELP,
};

constexpr size_t BYTES_PER_ROW = 8;

static const lode_option option_table[] = {
    {OPTION_BITS, "-b", "BITS", "the mode: 16 (default), 32 or 64"},
    {OPTION_32_BITS, "-u", nullptr, "the same as -b 32"},
    {OPTION_ORIGIN, "-o", "ADDRESS", "the address of the first byte"},
    {OPTION_SYNC, "-s", "ADDRESS", "an instruction starts here"},
    {OPTION_AUTO_SYNC, "-a -i", nullptr,
     "an instruction starts at the target of each forward branch"},
    {OPTION_HEADER, "-e", "SIZE", "ignore this many bytes at the start of the file"},
    {OPTION_SKIP, "-k", "ADDRESS,SIZE", "do not disassemble these bytes"},
    {OPTION_VENDOR, "-p", "VENDOR", "intel or amd; the output is the same"},
    {OPTION_VERSION, "-v -r --version", nullptr, "print the version"},
    {OPTION_HELP, "-h --help", nullptr, "print this help"},
};

typedef struct {
    uint64_t address;
    uint64_t size; /* of the bytes to skip there */
} sync_point;

typedef struct {
    const char *path;
    uint64_t bits;
    uint64_t origin;
    uint64_t header_size;
    VECTOR(sync_point) sync_points;
    bool syncs_at_targets;
    int question; /* the option that requests the help or the version */
} ndisasm_request;

/* ---- Options ---- */

/* Takes decimal, and hexadecimal as 0x100, $100 or 100h. Returns the text after the number. */
static const char *read_number(const char *text, uint64_t *number)
{
    size_t size = strcspn(text, ",");
    bool has_suffix = size && (text[size - 1] | 0x20) == 'h';
    bool is_hexadecimal = has_suffix || *text == '$' || strncasecmp(text, "0x", 2) == 0;
    const char *start = text + (*text == '$');
    char *end;
    errno = 0;
    *number = strtoull(start, &end, is_hexadecimal ? 16 : 10);
    return errno || end == start || *start == '-' || end + has_suffix != text + size ? nullptr
                                                                                     : text + size;
}

static void read_numbers(option_match match, uint64_t *first, uint64_t *second, lode_report *report)
{
    const char *rest = read_number(match.value, first);
    if (second)
        rest = rest && *rest ? read_number(rest + 1, second) : nullptr;
    if (!rest || *rest)
        report_error(report, nullptr, "'-%c' takes %s, not '%s'", match.letter,
                     second ? "two numbers and a comma" : "a number", match.value);
}

static void apply_option(ndisasm_request *request, option_match match, lode_report *report)
{
    sync_point point = {};
    switch (match.id) {
    case OPTION_OPERAND:
        if (request->path)
            report_error(report, nullptr, "there can be one file, but '%s' and '%s' are given",
                         request->path, match.value);
        request->path = match.value;
        break;
    case OPTION_BITS:
        read_numbers(match, &request->bits, nullptr, report);
        break;
    case OPTION_32_BITS:
        request->bits = 32;
        break;
    case OPTION_ORIGIN:
        read_numbers(match, &request->origin, nullptr, report);
        break;
    case OPTION_SYNC:
    case OPTION_SKIP:
        read_numbers(match, &point.address, match.id == OPTION_SKIP ? &point.size : nullptr,
                     report);
        VECTOR_PUSH(&request->sync_points, point);
        break;
    case OPTION_AUTO_SYNC:
        request->syncs_at_targets = true;
        break;
    case OPTION_HEADER:
        read_numbers(match, &request->header_size, nullptr, report);
        break;
    case OPTION_VENDOR:
        if (strcmp(match.value, "intel") != 0 && strcmp(match.value, "amd") != 0)
            report_error(report, nullptr,
                         "the vendor '%s' is not supported: there are intel and amd", match.value);
        break;
    default:
        request->question = match.id;
    }
}

/* False if there is nothing to disassemble. */
static bool read_options(char **arguments, ndisasm_request *request, lode_report *report)
{
    option_reader reader = {.table = option_table,
                            .table_size = COUNT_OF(option_table),
                            .arguments = arguments + 1,
                            .report = report,
                            .follows_getopt = true};
    for (option_match match; options_next(&reader, &match);)
        apply_option(request, match, report);
    if (request->question == OPTION_HELP) {
        puts("usage: lode ndisasm [OPTIONS] FILE\n\nThe FILE '-' is standard input.\n");
        options_print_help(stdout, option_table, COUNT_OF(option_table));
    } else if (request->question) {
        puts("NDISASM version 2.16.03 (lode " LODE_VERSION ", compatible)");
    } else if (!report->error_count && request->bits != 16 && request->bits != 32 &&
               request->bits != 64) {
        report_error(report, nullptr, "'-b' takes 16, 32 or 64, not %" PRIu64, request->bits);
    } else if (!report->error_count && !request->path) {
        report_error(report, nullptr, "no file is given; 'lode ndisasm -h' lists the options");
    }
    return !request->question && !report->error_count;
}

/* ---- Disassembling ---- */

static char *write_hexadecimal(char *out, uint64_t number, unsigned digit_count)
{
    while (digit_count--)
        *out++ = "0123456789ABCDEF"[number >> 4 * digit_count & 15];
    return out;
}

static char *write_bytes(char *out, const uint8_t *bytes, size_t count)
{
    for (size_t index = 0; index < count; index++)
        out = write_hexadecimal(out, bytes[index], 2);
    return out;
}

/* printf would take a third of the time. */
static void print_row(uint64_t address, const uint8_t *bytes, const nasm_instruction *instruction)
{
    constexpr size_t BYTES_WIDTH = 2 + 2 * BYTES_PER_ROW + 2;
    char row[NASM_TEXT_CAPACITY + 80];
    char *end =
        write_hexadecimal(row, address, (unsigned)(67 - __builtin_clzll(address | UINT32_MAX)) / 4);
    memset(end, ' ', BYTES_WIDTH);
    write_bytes(end + 2, bytes, min_u64(instruction->length, BYTES_PER_ROW));
    end = stpcpy(end + BYTES_WIDTH, instruction->text);
    if (instruction->length > BYTES_PER_ROW)
        end = write_bytes(stpcpy(end, "\n         -"), bytes + BYTES_PER_ROW,
                          instruction->length - BYTES_PER_ROW);
    *end++ = '\n';
    fwrite_unlocked(row, 1, (size_t)(end - row), stdout);
}

static int compare_sync_points(const void *left, const void *right)
{
    const sync_point *first = left;
    const sync_point *second = right;
    return (first->address > second->address) - (first->address < second->address);
}

/* Returns the offset of the first byte from `offset` on that no -k skips. `*next` is the index of
 * the first sync point that has not been passed. */
static size_t apply_skips(const ndisasm_request *request, size_t offset, size_t size, size_t *next)
{
    for (; *next < request->sync_points.count; ++*next) {
        const sync_point *point = &request->sync_points.items[*next];
        if (point->address > request->origin + offset)
            break;
        if (point->address == request->origin + offset && point->size) {
            printf("%08" PRIX64 "  skipping 0x%" PRIX64 " bytes\n", point->address, point->size);
            offset += min_u64(point->size, size - offset);
        }
    }
    return offset;
}

/* No instruction extends over a byte that is marked as the start of another. */
static void disassemble_bytes(ndisasm_request *request, const disasm_backend *backend,
                              const uint8_t *bytes, size_t size)
{
    bool *is_start = memory_allocate(size + 1, sizeof *is_start);
    VECTOR_EACH (point, &request->sync_points)
        is_start[min_u64(point->address - request->origin, size)] = true;
    if (request->sync_points.count)
        qsort(request->sync_points.items, request->sync_points.count, sizeof(sync_point),
              compare_sync_points);
    size_t next_point = 0;
    for (size_t offset = 0; (offset = apply_skips(request, offset, size, &next_point)) < size;) {
        size_t limit = 1;
        while (limit < DISASM_MAX_BYTES && offset + limit < size && !is_start[offset + limit])
            limit++;
        nasm_instruction instruction;
        backend->format_nasm((unsigned)request->bits, bytes + offset, limit,
                             request->origin + offset, &instruction);
        if (instruction.is_branch && request->syncs_at_targets)
            is_start[min_u64(instruction.target - request->origin, size)] = true;
        print_row(request->origin + offset, bytes + offset, &instruction);
        offset += instruction.length;
    }
    free(is_start);
}

static void disassemble_file(ndisasm_request *request, const disasm_backend *backend,
                             lode_report *report)
{
    lode_file file;
    int error = strcmp(request->path, "-") == 0 ? file_open_descriptor(&file, STDIN_FILENO)
                                                : file_open(&file, request->path);
    if (error) {
        report_error(report, FILE_LOCATION(request->path), "cannot read it: %s", strerror(error));
        return;
    }
    if (request->header_size < file.contents.size) {
        lode_string code = string_skip(file.contents, request->header_size);
        disassemble_bytes(request, backend, (const uint8_t *)code.data, code.size);
    }
    file_close(&file);
}

int command_ndisasm(char **arguments)
{
    lode_report report = {};
    ndisasm_request request = {.bits = 16};
    if (read_options(arguments, &request, &report)) {
        disasm_backend backend = objdump_load_decoder(arguments, &report);
        if (backend.format_nasm)
            disassemble_file(&request, &backend, &report);
    }
    VECTOR_FREE(&request.sync_points);
    report_print(&report, stderr);
    return report.error_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
