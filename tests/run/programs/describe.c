/* Prints what a program can see of its process, leaving out what changes from run to run. */
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/rseq.h>
#include <sys/wait.h>
#include <unistd.h>

extern const ElfW(Ehdr) __ehdr_start;
extern const char _start[];

static _Thread_local int own_number = 42;

static void print_lines(const char *path, const char *containing)
{
    FILE *file = fopen(path, "r");
    for (char line[4096]; fgets(line, sizeof line, file);) {
        if (strstr(line, containing))
            fputs(line, stdout);
    }
    fclose(file);
}

static void print_file(const char *path)
{
    FILE *file = fopen(path, "r");
    for (int byte; (byte = getc(file)) != EOF;)
        putchar(byte ? byte : '|');
    fclose(file);
}

static void *print_own_number(void *unused)
{
    printf("thread-local %d\n", own_number);
    return unused;
}

static int use_stack(int depth)
{
    volatile char frame[4000] = {1};
    return depth == 0 ? 0 : use_stack(depth - 1) + frame[0];
}

int main(void)
{
    printf("headers %d %d, entry %d, path %s, platform %s, base %d\n",
           getauxval(AT_PHDR) == (unsigned long)&__ehdr_start + __ehdr_start.e_phoff,
           getauxval(AT_PHNUM) == __ehdr_start.e_phnum,
           getauxval(AT_ENTRY) == (unsigned long)_start, (const char *)getauxval(AT_EXECFN),
           (const char *)getauxval(AT_PLATFORM), getauxval(AT_BASE) != 0);
    printf("rseq %u, children %d, stack %d\n", __rseq_size, waitpid(-1, NULL, __WALL),
           use_stack(1500));
    for (int descriptor = 0; descriptor < 20; descriptor++)
        printf("%d ", fcntl(descriptor, F_GETFD));
    print_file("/proc/self/cmdline");
    print_file("/proc/self/environ");
    const char *fields[] = {
        "Name:", "Uid:", "CapEff:", "Threads:", "SigBlk:", "SigCgt:", "Cpus_allowed:"};
    for (size_t index = 0; index < sizeof fields / sizeof *fields; index++)
        print_lines("/proc/self/status", fields[index]);
    print_lines("/proc/self/maps", "/lode\n");
    pthread_t thread;
    return pthread_create(&thread, NULL, print_own_number, NULL) || pthread_join(thread, NULL);
}
