/* Turns the monitor's fault record into a message: what happened, on which line, and how to fix it.
 */
#include "monitor/monitor.h"

#include "asm/asm.h"
#include "base/input_file.h"
#include "base/text_file.h"
#include "monitor/protocol.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

enum {
    MAX_CALLER_COUNT = 4,
    PAGE_BYTES = 4096,
    NEAR_THE_STACK = 64 << 10,
};

typedef struct {
    monitor_fault_record fault;
    lode_string stack; /* what has not been searched yet */
    bool is_stack_mapped;
    const monitor_map *map;
    const abi_convention *convention;
    const char *program;
    lode_arena arena;
    lode_report *report;
} diagnosis;

#define TEXT(state, ...) (arena_format(&(state)->arena, __VA_ARGS__).data)
#define NOTE(state, ...) report_note((state)->report, NULL, __VA_ARGS__)

/* ---- Source locations ---- */

static lode_string read_line(diagnosis *state, const monitor_line *line)
{
    lode_file file;
    if (file_open(&file, line->file.data) != 0)
        return (lode_string){0};
    lode_string rest = text_file_decode(file.contents).text;
    const char *end;
    for (uint32_t number = 1; (end = memchr(rest.data, '\n', rest.size)) && number < line->line;
         number++)
        rest = string_skip(rest, (size_t)(end + 1 - rest.data));
    rest.size = end ? (size_t)(end - rest.data) : rest.size;
    rest.size -= string_ends_with(rest, STRING("\r"));
    lode_string text = arena_string(&state->arena, rest);
    file_close(&file);
    return text;
}

static bool has_changed(const diagnosis *state, const monitor_line *line)
{
    struct stat status;
    return stat(line->file.data, &status) == 0 &&
           (uint64_t)status.st_ctim.tv_sec * 1000000000 + (uint64_t)status.st_ctim.tv_nsec >
               state->fault.start_time;
}

static void report_at_address(diagnosis *state, lode_severity severity, uint64_t address,
                              const char *message)
{
    const monitor_line *line = monitor_find_line(state->map, address);
    lode_location location = {.file = string_from(state->program)};
    if (line)
        location =
            (lode_location){.file = line->file, .line = line->line, .text = read_line(state, line)};
    report_add(state->report, severity, &location, string_from(message));
    if (line && has_changed(state, line))
        NOTE(state, "that file has changed since the program started, so the line may be wrong");
}

static const char *find_function(diagnosis *state, uint64_t address)
{
    lode_string name = monitor_find_function(state->map, address);
    return name.size ? TEXT(state, "'%s'", name.data) : "the program";
}

/* The assembler emits a symbol that names the target of each call or jump. */
static const char *find_callee(diagnosis *state, uint64_t address)
{
    const monitor_line *line = monitor_find_line(state->map, address);
    VECTOR_EACH (symbol, &state->map->symbols) {
        if (line && symbol->address == line->start &&
            string_starts_with(symbol->name, STRING(ASM_CALLEE_PREFIX)))
            return TEXT(state, "'%s'",
                        strchr(symbol->name.data + strlen(ASM_CALLEE_PREFIX), '.') + 1);
    }
    return "a function through a pointer";
}

static const char *get_register_name(const diagnosis *state, abi_register reg)
{
    return abi_get_register_name(reg, state->fault.word_size);
}

static const char *list_registers(diagnosis *state, abi_registers set)
{
    const char *text = "";
    for (; set; set &= set - 1) {
        const char *separator = set & (set - 1) ? ", " : " and ";
        text = TEXT(state, "%s%s%s", text, *text ? separator : "",
                    get_register_name(state, (abi_register)__builtin_ctz(set)));
    }
    return text;
}

/* ---- Crashes ---- */

static void print_registers(diagnosis *state)
{
    static const uint8_t order[] = {ABI_RAX, ABI_RBX, ABI_RCX, ABI_RDX, ABI_RSI, ABI_RDI,
                                    ABI_RBP, ABI_RSP, ABI_R8,  ABI_R9,  ABI_R10, ABI_R11,
                                    ABI_R12, ABI_R13, ABI_R14, ABI_R15};
    const monitor_fault_record *fault = &state->fault;
    lode_buffer *text = &state->report->text;
    int digits = 2 * (int)fault->word_size;
    int count = fault->word_size == 8 ? 16 : 8;
    for (int index = 0; index < count; index++)
        buffer_format(text, "  %3s %0*" PRIx64 "%s", get_register_name(state, order[index]), digits,
                      fault->registers[order[index]], index % 4 == 3 ? "\n" : "");
    buffer_format(text, "  %s %0*" PRIx64 "  flags %08" PRIx64 "\n", count == 16 ? "rip" : "eip",
                  digits, fault->instruction, fault->flags);
}

/* Without frame pointers, a return address is known only by the call before it. */
static uint64_t find_next_caller(diagnosis *state)
{
    size_t word_size = state->fault.word_size;
    while (state->stack.size >= word_size) {
        uint64_t word = 0;
        memcpy(&word, state->stack.data, word_size);
        state->stack = string_skip(state->stack, word_size);
        if (monitor_is_return_address(state->map, word) && monitor_find_line(state->map, word - 1))
            return word - 1;
    }
    return 0;
}

static const char *describe_signal(diagnosis *state)
{
    const monitor_fault_record *fault = &state->fault;
    const char *text =
        TEXT(state, "SIG%s (%s)", sigabbrev_np(fault->signal), sigdescr_np(fault->signal));
    bool has_address = (fault->signal == SIGSEGV || fault->signal == SIGBUS) &&
                       fault->signal_code > 0 && fault->signal_code != SI_KERNEL;
    return has_address ? TEXT(state, "%s at address 0x%" PRIx64, text, fault->address) : text;
}

/* The last instruction of some assembly code, if the address is a little after it. */
static const monitor_line *find_overrun_line(const diagnosis *state, uint64_t address)
{
    const monitor_line *last = NULL;
    VECTOR_EACH (line, &state->map->lines) {
        if (line->source && address - line->end < PAGE_BYTES && (!last || line->end > last->end))
            last = line;
    }
    return monitor_find_function(state->map, address).size ? NULL : last;
}

static void note_poison(diagnosis *state)
{
    const monitor_fault_record *fault = &state->fault;
    if (!state->convention || fault->signal_code != SI_KERNEL)
        return;
    abi_registers found = 0;
    for (unsigned number = 0; number < ABI_XMM0; number++) {
        if (monitor_is_poison(fault->registers[number]))
            found |= ABI_BIT(number);
    }
    if (found)
        NOTE(state,
             "--check-abi overwrites the scratch registers after each call, and a poison value "
             "is now in %s: keep what a call must not change in a callee-saved register",
             list_registers(state, found));
}

static void note_wild_branch(diagnosis *state)
{
    const monitor_fault_record *fault = &state->fault;
    NOTE(state, "a jump, call or return went to an address that contains no code");
    if (fault->popped != fault->instruction || fault->popped == 0)
        return;
    /* A freestanding program starts with argc where a return address would be. */
    const monitor_line *start =
        monitor_find_line(state->map, monitor_find_symbol(state->map, STRING("_start")));
    if (start && start->source && fault->popped < PAGE_BYTES)
        NOTE(state, "'_start' has no caller to return to: end it with the exit system call");
    NOTE(state, "'ret' takes the top of the stack: match every push with a pop before it");
    if (!state->convention && fault->word_size == 8 && !(start && start->source))
        NOTE(state, "'lode run --check-abi' finds a return with the stack not restored");
}

static void note_cause(diagnosis *state, bool is_in_own_code)
{
    const monitor_fault_record *fault = &state->fault;
    uint64_t distance = fault->address - fault->registers[ABI_RSP];
    if (fault->signal == SIGFPE && fault->signal_code == FPE_INTDIV)
        NOTE(state, "the divisor is zero, or the quotient does not fit: 'div' divides %s:%s",
             get_register_name(state, ABI_RDX), get_register_name(state, ABI_RAX));
    if (fault->signal != SIGSEGV || fault->signal_code <= 0)
        return;
    if (fault->signal_code == SI_KERNEL)
        NOTE(state, "that is a misaligned vector, an invalid address or a privileged instruction");
    else if (fault->address == fault->instruction && !is_in_own_code)
        note_wild_branch(state);
    else if (distance < NEAR_THE_STACK && state->is_stack_mapped)
        NOTE(state, "that is past the top of the stack: a loop may have overrun a local array");
    else if (distance + NEAR_THE_STACK < 2 * NEAR_THE_STACK)
        NOTE(state, "the stack has overflowed");
    else if (fault->signal_code == SEGV_ACCERR)
        NOTE(state, "that memory is there, but does not allow this use: it may be read-only");
    if (fault->signal_code == SI_KERNEL && !is_in_own_code && !state->convention &&
        fault->word_size == 8)
        NOTE(state, "'lode run --check-abi' finds a call with a misaligned stack");
    note_poison(state);
}

/* `shown` is the call that has been named already, or 0. A line is not named twice running. */
static void note_callers(diagnosis *state, uint64_t shown)
{
    uint64_t call;
    for (int count = 0; count < MAX_CALLER_COUNT && (call = find_next_caller(state)); count++) {
        const monitor_line *line = monitor_find_line(state->map, call);
        const monitor_line *last = shown ? monitor_find_line(state->map, shown) : NULL;
        if (!last || line->line != last->line || !string_equal(line->file, last->file))
            NOTE(state, "the stack contains a call from %s at %s:%u", find_function(state, call),
                 line->file.data, line->line);
        shown = call;
    }
}

static void diagnose_crash(diagnosis *state)
{
    const monitor_fault_record *fault = &state->fault;
    /* A trap is reported after its instruction, and a fault before it. */
    uint64_t location = fault->instruction - (fault->signal == SIGTRAP);
    const char *signal = describe_signal(state);
    bool is_in_own_code = monitor_find_line(state->map, location);
    const monitor_line *last = is_in_own_code ? NULL : find_overrun_line(state, location);
    uint64_t caller = is_in_own_code || last ? 0 : find_next_caller(state);
    if (last) {
        report_at_address(state, SEVERITY_ERROR, last->start,
                          TEXT(state, "%s after this line", signal));
        NOTE(state, "the program ran past the end of its code: it must return or exit");
    } else if (caller) {
        report_at_address(
            state, SEVERITY_ERROR, caller,
            TEXT(state, "%s during this call from %s", signal, find_function(state, caller)));
    } else {
        report_at_address(state, SEVERITY_ERROR, location,
                          TEXT(state, "%s in %s", signal, find_function(state, location)));
    }
    if (!last)
        note_cause(state, is_in_own_code);
    note_callers(state, caller);
    print_registers(state);
}

/* ---- ABI violations ---- */

static void diagnose_outgoing_call(diagnosis *state)
{
    const monitor_fault_record *fault = &state->fault;
    const char *title = state->convention->title;
    const char *call = TEXT(state, "%s calls %s", find_function(state, fault->instruction),
                            find_callee(state, fault->instruction));
    if (fault->kind == MONITOR_MISALIGNED) {
        report_at_address(state, SEVERITY_ERROR, fault->instruction,
                          TEXT(state, "%s with a misaligned stack", call));
        NOTE(state,
             "%s requires rsp to be a multiple of 16 at a call, and it is %" PRId64 " above one",
             title, fault->amount);
        NOTE(state,
             "a function starts 8 bytes off: subtract %" PRId64 " more from rsp before the "
             "call, and add it back after",
             fault->amount);
    } else if (fault->kind == MONITOR_NO_SHADOW_SPACE) {
        report_at_address(state, SEVERITY_ERROR, fault->instruction,
                          TEXT(state, "%s without shadow space", call));
        NOTE(state,
             "%s lets the callee overwrite the %u bytes above rsp, and the caller's return "
             "address is at [rsp+%" PRId64 "]",
             title, state->convention->shadow_size, fault->amount);
        NOTE(state,
             "subtract %u more from rsp after the last push, and add it back before the "
             "first pop",
             state->convention->shadow_size);
    } else {
        report_at_address(state, SEVERITY_ERROR, fault->instruction,
                          TEXT(state, "%s with the direction flag set", call));
        NOTE(state, "%s requires the direction flag clear at each call and return", title);
        NOTE(state, "put 'cld' before the call");
    }
}

static void diagnose_changed_registers(diagnosis *state, const char *function)
{
    abi_registers changed = (abi_registers)state->fault.amount;
    report_at_address(
        state, SEVERITY_ERROR, state->fault.instruction,
        TEXT(state, "%s returns with %s changed", function, list_registers(state, changed)));
    abi_registers saved = state->convention->callee_saved;
    NOTE(state, "under %s the callee saves %s%s", state->convention->title,
         list_registers(state, saved % ABI_BIT(ABI_XMM0)),
         saved >> ABI_XMM0 ? ", and xmm6 to xmm15" : "");
    NOTE(state, "%s each at the start and restore it before returning, or use a scratch register",
         changed >> ABI_XMM0 ? "store" : "push");
    if (state->convention->shadow_size)
        NOTE(state, "a copy is not safe in the shadow space of a call, the 32 bytes above rsp");
}

static void diagnose_return(diagnosis *state)
{
    const monitor_fault_record *fault = &state->fault;
    const char *function = find_function(state, fault->entry);
    const char *title = state->convention->title;
    uint64_t location = fault->instruction;
    if (fault->kind == MONITOR_REGISTER_CHANGED) {
        diagnose_changed_registers(state, function);
    } else if (fault->kind == MONITOR_STACK_UNBALANCED) {
        report_at_address(
            state, SEVERITY_ERROR, location,
            TEXT(state, "%s returns with rsp not restored: it is %" PRId64 " bytes too %s",
                 function, imaxabs(fault->amount), fault->amount < 0 ? "low" : "high"));
        NOTE(state, "%s requires rsp as it was at entry, and the caller removes any arguments",
             title);
        NOTE(state, "on each path, match every push with a pop, and every 'sub rsp' with an 'add'");
    } else if (fault->kind == MONITOR_RETURN_ADDRESS_CHANGED) {
        report_at_address(state, SEVERITY_ERROR, location,
                          TEXT(state, "the return address of %s was overwritten", function));
        NOTE(state, "it is at [rsp] on entry: reserve space below it with 'sub rsp' for variables");
    } else {
        report_at_address(state, SEVERITY_ERROR, location,
                          TEXT(state, "%s returns with the direction flag set", function));
        NOTE(state, "%s requires the direction flag clear at each call and return", title);
        NOTE(state, "put 'cld' before the return");
    }
    if (monitor_find_line(state->map, fault->call - 1))
        report_at_address(state, SEVERITY_NOTE, fault->call - 1,
                          TEXT(state, "%s was called here", function));
    else
        report_at_address(state, SEVERITY_NOTE, fault->entry,
                          TEXT(state, "%s starts here, and was called by %s", function,
                               monitor_find_function(state->map, fault->call - 1).size
                                   ? find_function(state, fault->call - 1)
                                   : "a library"));
}

static void diagnose_scratch_use(diagnosis *state)
{
    uint64_t call = state->fault.call - 1;
    const char *name = list_registers(state, (abi_registers)state->fault.amount);
    report_at_address(state, SEVERITY_ERROR, call,
                      TEXT(state, "%s relies on %s after it calls %s", find_function(state, call),
                           name, find_callee(state, call)));
    NOTE(state, "under %s, %s is a scratch register, which any call may change",
         state->convention->title, name);
    NOTE(state, "keep the value in a callee-saved register such as rbx, or on the stack");
}

void monitor_diagnose(lode_string record, const monitor_map *map, const abi_convention *convention,
                      const char *program, lode_report *report)
{
    diagnosis state = {.map = map, .convention = convention, .program = program, .report = report};
    const monitor_fault_record *fault = &state.fault;
    if (record.size >= sizeof *fault) {
        memcpy(&state.fault, record.data, sizeof *fault);
        state.stack = string_skip(record, sizeof *fault);
        state.is_stack_mapped = state.stack.size > 0;
    }
    if ((fault->word_size != 4 && fault->word_size != 8) ||
        (fault->kind != MONITOR_CRASH && !convention))
        report_error(report, NULL, "standard input contains no record of a crash");
    else if (fault->kind == MONITOR_CRASH)
        diagnose_crash(&state);
    else if (fault->kind <= MONITOR_DIRECTION_AT_CALL)
        diagnose_outgoing_call(&state);
    else if (fault->kind == MONITOR_SCRATCH_USED)
        diagnose_scratch_use(&state);
    else
        diagnose_return(&state);
    arena_free(&state.arena);
}
