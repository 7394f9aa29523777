/* Starts QEMU, and serves the kernel's messages until it powers off. */
#include "boot/archive.h"

#include "base/output_file.h"
#include "lode/boot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define QEMU "qemu-system-x86_64"

enum {
    STILL_RUNNING = -1,
    STATUS_NOT_FOUND = 127,
    READ_SIZE = 64 << 10,
};

typedef struct {
    const boot_options *options;
    lode_report *report;
    pid_t qemu;
    int from_kernel;
    int to_kernel;
    int timer;
    lode_boot_message message; /* for output, `value` counts down the bytes still to come */
    size_t message_size;       /* how much of it has arrived */
    uint32_t requested_input;
    int status;
} boot_machine;

static void report_failure(boot_machine *machine, const char *action, int error)
{
    report_error(machine->report, NULL, "cannot %s: %s", action, strerror(error));
    machine->status = BOOT_STATUS_FAILED;
}

static int write_all(int descriptor, lode_string bytes)
{
    return output_append(&(lode_output){.descriptor = descriptor}, bytes);
}

/* ---- Starting ---- */

/* A microvm has only the devices that are named here, and so starts fastest. */
static _Noreturn void exec_qemu(const boot_options *options, int archive, int input, int output)
{
    char memory[16];
    char archive_path[32];
    snprintf(memory, sizeof memory, "%u", options->memory_size);
    snprintf(archive_path, sizeof archive_path, "/dev/fd/%d", fcntl(archive, F_DUPFD, 3));
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    execlp(QEMU, QEMU, "-machine", "microvm,acpi=off,rtc=off,pit=on,pic=on", "-accel", "tcg",
           "-cpu", "max", "-m", memory, "-nodefaults", "-no-user-config", "-no-reboot", "-display",
           "none", "-serial", "stdio", "-kernel", options->kernel_path, "-initrd", archive_path,
           NULL);
    _exit(STATUS_NOT_FOUND);
}

static void start_timer(boot_machine *machine)
{
    double seconds = machine->options->timeout;
    struct itimerspec setting = {.it_value.tv_sec = (time_t)seconds};
    setting.it_value.tv_nsec = (long)((seconds - (double)setting.it_value.tv_sec) * 1e9);
    machine->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    timerfd_settime(machine->timer, 0, &setting, NULL);
}

static bool start_machine(boot_machine *machine, lode_string archive_bytes)
{
    int input[2] = {-1, -1};
    int output[2] = {-1, -1};
    int archive = memfd_create("archive", MFD_CLOEXEC);
    bool is_ready = archive >= 0 && write_all(archive, archive_bytes) == 0 &&
                    pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;
    machine->qemu = is_ready ? fork() : -1;
    if (machine->qemu == 0)
        exec_qemu(machine->options, archive, input[0], output[1]);
    if (machine->qemu < 0)
        report_failure(machine, "start " QEMU, errno);
    start_timer(machine);
    close(archive);
    close(input[0]);
    close(output[1]);
    machine->to_kernel = input[1];
    machine->from_kernel = output[0];
    return machine->qemu > 0;
}

/* ---- Serving ---- */

/* Consumes some of the bytes, and returns their number. */
static size_t consume_bytes(boot_machine *machine, lode_string bytes)
{
    lode_boot_message *message = &machine->message;
    size_t taken = 1;
    if (machine->message_size < sizeof *message) {
        ((char *)message)[machine->message_size++] = bytes.data[0];
        if (machine->message_size < sizeof *message)
            return taken;
    } else {
        taken = bytes.size < message->value ? bytes.size : message->value;
        message->value -= (uint32_t)taken;
        int stream = message->kind == LODE_BOOT_OUTPUT ? STDOUT_FILENO : STDERR_FILENO;
        int error = write_all(stream, string_slice(bytes, 0, taken));
        if (error && stream == STDOUT_FILENO)
            report_failure(machine, "write the program's output", error);
    }

    if (message->kind == LODE_BOOT_POWER_OFF)
        machine->status = (int)(message->value & 0xff);
    if (message->kind == LODE_BOOT_INPUT)
        machine->requested_input = message->value;
    if (message->kind == LODE_BOOT_INPUT || message->value == 0)
        machine->message_size = 0;
    return taken;
}

static void report_stop(boot_machine *machine)
{
    siginfo_t end = {0};
    waitid(P_PID, (id_t)machine->qemu, &end, WEXITED | WNOWAIT);
    if (end.si_status == STATUS_NOT_FOUND) {
        report_error(machine->report, NULL, "cannot start " QEMU);
        report_note(machine->report, NULL,
                    "on Debian or Ubuntu, install the package qemu-system-x86");
    } else {
        report_error(machine->report, NULL, QEMU " stopped before the kernel had finished");
    }
    machine->status = BOOT_STATUS_FAILED;
}

static void read_kernel(boot_machine *machine)
{
    char buffer[READ_SIZE];
    ssize_t size = read(machine->from_kernel, buffer, sizeof buffer);
    if (size <= 0) {
        report_stop(machine);
        return;
    }
    lode_string bytes = {buffer, (size_t)size};
    while (bytes.size > 0 && machine->status == STILL_RUNNING)
        bytes = string_skip(bytes, consume_bytes(machine, bytes));
}

/* Input that cannot be read has ended. */
static void send_input(boot_machine *machine)
{
    struct {
        uint32_t size;
        char bytes[LODE_BOOT_INPUT_LIMIT];
    } reply;
    size_t requested = machine->requested_input;
    ssize_t size = read(STDIN_FILENO, reply.bytes,
                        requested < sizeof reply.bytes ? requested : sizeof reply.bytes);
    reply.size = size > 0 ? (uint32_t)size : 0;
    write_all(machine->to_kernel, (lode_string){(char *)&reply, sizeof reply.size + reply.size});
    machine->requested_input = 0;
}

static void serve_machine(boot_machine *machine)
{
    struct pollfd events[] = {
        {.fd = machine->timer, .events = POLLIN},
        {.fd = machine->requested_input ? STDIN_FILENO : -1, .events = POLLIN},
        {.fd = machine->from_kernel, .events = POLLIN},
    };
    poll(events, COUNT_OF(events), -1);
    if (events[0].revents) {
        report_error(machine->report, NULL, "timed out after %g s", machine->options->timeout);
        machine->status = BOOT_STATUS_TIMED_OUT;
    } else if (events[2].revents) {
        read_kernel(machine);
    } else if (events[1].revents) {
        send_input(machine);
    }
}

int boot_run(const boot_options *options, lode_report *report)
{
    lode_buffer archive = {0};
    if (access(options->kernel_path, R_OK) != 0) {
        report_error(report, FILE_LOCATION(options->kernel_path), "cannot open the kernel: %s",
                     strerror(errno));
        return BOOT_STATUS_FAILED;
    }
    if (!boot_make_archive(options, &archive, report)) {
        VECTOR_FREE(&archive);
        return BOOT_STATUS_FAILED;
    }
    boot_machine machine = {.options = options, .report = report, .status = STILL_RUNNING};
    bool has_started = start_machine(&machine, buffer_string(&archive));
    VECTOR_FREE(&archive);
    while (machine.status == STILL_RUNNING)
        serve_machine(&machine);
    if (has_started) {
        kill(machine.qemu, SIGKILL);
        waitpid(machine.qemu, NULL, 0);
    }
    close(machine.to_kernel);
    close(machine.from_kernel);
    close(machine.timer);
    return machine.status;
}
