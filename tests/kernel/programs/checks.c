/* Runs on the kernel. Its first argument names the behaviour to check. */
#include "pintos.h"

#include <stdint.h>

#define STACK_TOP 0x47480000L
#define FLAG_TRAP 0x100
#define FLAG_DIRECTION 0x400
#define FLAG_NESTED_TASK 0x4000
#define KERNEL_START 0x8004000000L

void _start(int argc, char **argv);

static _Alignas(4096) char pages[2 * 4096];
static volatile int counter = 5;

static void spin(void)
{
    while (counter)
        continue;
}

static bool reads(int descriptor, const char *expected)
{
    char text[16] = {0};
    return read(descriptor, text, length(expected)) == (int)length(expected) &&
           equal(text, expected);
}

static int open_digits(void)
{
    create("digits", 10);
    int descriptor = open("digits");
    write(descriptor, "0123456789", 10);
    seek(descriptor, 0);
    return descriptor;
}

static void print_arguments(int argc, char **argv)
{
    CHECK((uintptr_t)argv % 16 == 0 && argv[-1] == NULL && argv[argc] == NULL);
    CHECK((long)(argv[argc - 1] + length(argv[argc - 1]) + 1) == STACK_TOP);
    for (int index = 0; index < argc; index++) {
        print("[");
        print(argv[index]);
        print("]");
    }
    print("\n");
}

static void check_fork(void)
{
    int descriptor = open_digits();
    CHECK(reads(descriptor, "01") && dup2(descriptor, 300) == 300);
    register long kept __asm__("r13") = 77;
    double half = counter / 2.0;
    long id = 2;
    __asm__ volatile("syscall"
                     : "+a"(id), "+r"(kept), "+x"(half)
                     : "D"("a-name-that-is-too-long")
                     : "rcx", "r11", "memory");
    CHECK(kept == 77 && half == 2.5 && counter == 5);
    if (id == 0) {
        counter = 6;
        CHECK(reads(descriptor, "23") && reads(300, "45"));
        close(descriptor);
        exit(81);
    }
    CHECK(wait(id) == 81 && counter == 5 && reads(descriptor, "23"));
}

static void check_wait(void)
{
    int first = fork("first");
    if (first == 0) {
        int orphan = fork("orphan");
        if (orphan == 0)
            spin();
        exit(orphan);
    }
    int grandchild = wait(first);
    CHECK(grandchild > 0 && wait(grandchild) == -1);
    CHECK(wait(first) == -1 && wait(0x0c020301) == -1 && wait(-1) == -1);
}

static void check_exec(void)
{
    CHECK(open_digits() == 2 && reads(2, "012"));
    CHECK(IN_CHILD(exec("  checks   arguments  a b ")) == 0);
    CHECK(IN_CHILD(exec("absent a")) == -1);
    CHECK(IN_CHILD(exec("digits")) == -1);
    for (size_t index = 0; index < sizeof pages - 1; index++)
        pages[index] = (char)(index < 7 ? "checks "[index] : "x "[index % 2]);
    CHECK(IN_CHILD(exec(pages)) == -1);
    exec("checks after-exec");
}

static void check_after_exec(void)
{
    CHECK(reads(2, "345") && counter == 5 && pages[0] == 0);
}

static void check_names(void)
{
    CHECK(!create("", 1) && !create("123456789012345", 1) && !create("huge", 0xffffffff));
    CHECK(create("12345678901234", 1) && create("a", 0) && !create("a", 1));
    CHECK(open("") == -1 && open("absent") == -1 && open("123456789012345") == -1);
    int descriptor = open_digits();
    CHECK(remove("digits") && !remove("digits") && open("digits") == -1);
    CHECK(create("digits", 5000) && reads(descriptor, "0123") && write(descriptor, "x", 1) == 1);
    CHECK(filesize(descriptor) == 10 && filesize(open("digits")) == 5000);
}

static void check_files(void)
{
    int file = open_digits();
    CHECK(file == 2 && open("digits") == 3 && reads(2, "012") && reads(3, "0") && tell(2) == 3);
    seek(file, 8);
    CHECK(write(file, "abcd", 4) == 2 && filesize(file) == 10 && read(file, pages, 1) == 0);
    seek(file, 100);
    CHECK(tell(file) == 100 && read(file, pages, 1) == 0 && write(file, "x", 1) == 0);
    seek(file, 0);
    CHECK(read(file, pages + 4090, 50) == 10 && equal(pages + 4090, "01234567ab"));
    close(file);
    close(file);
    const int bad[] = {2, -1, 4, 0x20101234, INT32_MIN};
    for (int index = 0; index < 5; index++) {
        CHECK(read(bad[index], pages, 1) == -1 && write(bad[index], "x", 1) == -1);
        CHECK(filesize(bad[index]) == -1 && tell(bad[index]) == -1);
    }
    CHECK(read(1, pages, 1) == -1 && write(0, "x", 1) == -1);
    CHECK(open("put") == 2 && reads(2, "from the host"));
}

static void check_running_executable(void)
{
    int own = open("checks");
    int other = open("other");
    CHECK(write(own, "\x7f", 1) == 0 && write(other, "\x7f", 1) == 1);
    CHECK(IN_CHILD(0) == 0 && write(own, "\x7f", 1) == 0);
    CHECK(IN_CHILD(exec("other write-other")) == 0 && write(other, "E", 1) == 1);
}

static void check_write_other(void)
{
    CHECK(write(3, "E", 1) == 0);
}

static void check_dup2(void)
{
    int file = open_digits();
    CHECK(dup2(file, 999) == 999 && reads(file, "01") && reads(999, "23"));
    CHECK(dup2(file, file) == file && dup2(50, 999) == -1 && dup2(file, -2) == -1);
    close(file);
    CHECK(reads(999, "45") && dup2(1, 462) == 462 && dup2(999, 1) == 1);
    print("AB");
    CHECK(dup2(462, 1) == 1 && tell(999) == 8 && write(462, "by 462\n", 7) == 7);
    seek(999, 6);
    CHECK(dup2(999, 0) == 0 && reads(0, "AB89"));
}

static void copy_input(void)
{
    CHECK(dup2(0, 500) == 500 && read(500, pages, 3) == 3 && write(1, pages, 3) == 3);
    for (int size; (size = read(0, pages, sizeof pages)) > 0;)
        write(1, pages, size);
}

static void run_code(void *code)
{
    ((void (*)(void))code)();
}

/* Loading SS puts off a debug trap until after the next instruction. */
static void call_with_flags(long flags)
{
    long number = 12;
    __asm__ volatile("mov %%ss, %%edx; push %1; popfq; mov %%edx, %%ss; syscall; cld"
                     : "+a"(number)
                     : "r"(flags), "D"(2)
                     : "rcx", "rdx", "r11", "memory");
}

static void check_faults(void)
{
    const long addresses[] = {0,        0x20101234,  STACK_TOP, STACK_TOP - 4097, KERNEL_START,
                              1L << 47, -0x7ff00000, -1};
    int file = open_digits();
    for (size_t index = 0; index < sizeof addresses / sizeof *addresses; index++) {
        volatile char *bad = (char *)addresses[index];
        CHECK(IN_CHILD(*bad) == -1 && IN_CHILD(*bad = 1) == -1);
        CHECK(IN_CHILD(run_code((void *)bad)) == -1);
        CHECK(IN_CHILD(fork(bad)) == -1 && IN_CHILD(exec(bad)) == -1);
        CHECK(IN_CHILD(create(bad, 1)) == -1 && IN_CHILD(remove(bad)) == -1);
        CHECK(IN_CHILD(open(bad)) == -1);
        CHECK(IN_CHILD(read(file, bad, 1)) == -1 && IN_CHILD(write(1, bad, 1)) == -1);
    }
    char *last = (char *)STACK_TOP - 1;
    CHECK(IN_CHILD(write(file, last, 2)) == -1 && IN_CHILD(read(file, last, 2)) == -1);
    CHECK(IN_CHILD((*last = 'x', open(last))) == -1);
    CHECK(IN_CHILD(read(file, check_faults, 1)) == -1);
    CHECK(IN_CHILD(*(volatile char *)check_faults = 0) == -1);
    CHECK(IN_CHILD((pages[0] = (char)0xc3, run_code(pages))) == -1);
    CHECK(IN_CHILD(counter = 7 / (counter - 5)) == -1 && IN_CHILD(CALL(99, 0, 0, 0)) == -1);
    CHECK(IN_CHILD(({ __asm__ volatile("cli"); })) == -1);
    CHECK(IN_CHILD(({ __asm__ volatile("ud2"); })) == -1);
    CHECK(IN_CHILD(({ __asm__ volatile("outb %al, $0x80"); })) == -1);
    CHECK(IN_CHILD(({ __asm__ volatile("xor %esp, %esp; push %rax"); })) == -1);
    CHECK(IN_CHILD(call_with_flags(FLAG_TRAP)) == -1);
    CHECK(IN_CHILD(call_with_flags(FLAG_DIRECTION | FLAG_NESTED_TASK)) == 0);
    CHECK(IN_CHILD(write(file, pages, 0xffffffff)) == -1);

    for (int index = 0; index < 7; index++)
        pages[4093 + index] = "digits"[index];
    CHECK(reads(open(pages + 4093), "0123"));
}

/* Neither child makes a call that waits, so only the timer can give the second its turn. */
static void check_preemption(void)
{
    create("flag", 0);
    if (fork("spinner") == 0) {
        for (;;)
            __asm__ volatile("pcmpeqb %%xmm7, %%xmm7" : : : "xmm7");
    }
    register double kept __asm__("xmm7") = 1.5;
    __asm__ volatile("" : "+x"(kept));
    int remover = fork("remover");
    if (remover == 0)
        exit(remove("flag"));
    while (!create("flag", 0))
        continue;
    __asm__ volatile("" : "+x"(kept));
    CHECK(kept == 1.5 && wait(remover) == 1);
}

/* Each level also holds descriptors, and leaves behind a child that has crashed. */
static int fork_to_the_limit(void)
{
    int child = fork("deep");
    if (child != 0)
        return wait(child);
    for (int depth = 1;; depth++) {
        for (int count = 0; count < 3; count++)
            open("checks");
        if (depth % 16 == 0)
            CHECK(IN_CHILD(open(NULL)) == -1);
        child = fork("deep");
        if (child != 0)
            exit(child < 0 ? depth : wait(child));
    }
}

static void check_out_of_memory(void)
{
    int depth = fork_to_the_limit();
    CHECK(depth > 100);
    for (int round = 0; round < 10; round++)
        CHECK(fork_to_the_limit() == depth);
}

void _start(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } checks[] = {
        {"fork", check_fork},
        {"wait", check_wait},
        {"exec", check_exec},
        {"after-exec", check_after_exec},
        {"names", check_names},
        {"files", check_files},
        {"running", check_running_executable},
        {"write-other", check_write_other},
        {"dup2", check_dup2},
        {"input", copy_input},
        {"faults", check_faults},
        {"preemption", check_preemption},
        {"memory", check_out_of_memory},
        {"spin", spin},
    };
    for (size_t index = 0; index < sizeof checks / sizeof *checks; index++) {
        if (equal(argv[1], checks[index].name)) {
            checks[index].run();
            exit(0);
        }
    }
    if (equal(argv[1], "halt"))
        halt();
    if (equal(argv[1], "return"))
        return;
    print_arguments(argc, argv);
    exit(equal(argv[1], "arguments") ? 0 : 300);
}
