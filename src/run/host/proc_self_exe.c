/* Emulates /proc/self/exe, and updates the auxiliary vector, so that both describe the program. */
#include "run/host/host.h"

#include "dl/bind/lookup.h"
#include "dl/bind/trampoline.h"
#include "run/exec/prctl_mm_map.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

/* ---- /proc/self/exe, where lode could not change the link itself ---- */

static const char *get_program_path(void)
{
    return dl_process.program->requester.absolute_path;
}

static bool is_own_link(const char *path)
{
    if (!path || strncmp(path, "/proc/", strlen("/proc/")) != 0)
        return false;
    char *rest;
    bool is_own_number = strtol(path + strlen("/proc/"), &rest, 10) == getpid();
    return strcmp(rest, is_own_number ? "/exe" : "self/exe") == 0;
}

static ssize_t read_link_at(int directory, const char *path, char *buffer, size_t capacity)
{
    if (!is_own_link(path))
        return readlinkat(directory, path, buffer, capacity);
    size_t size = strnlen(get_program_path(), capacity);
    memcpy(buffer, get_program_path(), size);
    return (ssize_t)size;
}

static ssize_t read_link(const char *path, char *buffer, size_t capacity)
{
    return read_link_at(AT_FDCWD, path, buffer, capacity);
}

uintptr_t host_redirect_path(dl_saved_registers *saved);

/* The path is the first argument, or the second if a number was pushed. */
DL_NAMED_IN_ASSEMBLY uintptr_t host_redirect_path(dl_saved_registers *saved)
{
    uintptr_t *path = saved->stack[0] ? &saved->rsi : &saved->rdi;
    if (is_own_link((const char *)*path))
        *path = (uintptr_t)get_program_path();
    return 0;
}

/* The functions that follow the link, with the index of the path argument. Some are variadic, so
 * they are entered by a jump. */
#define PATH_FUNCTIONS(EACH)        \
    EACH(realpath, 0)               \
    EACH(__realpath_chk, 0)         \
    EACH(canonicalize_file_name, 0) \
    EACH(open, 0)                   \
    EACH(open64, 0)                 \
    EACH(openat, 1)                 \
    EACH(openat64, 1)               \
    EACH(fopen, 0)                  \
    EACH(fopen64, 0)                \
    EACH(stat, 0)                   \
    EACH(stat64, 0)                 \
    EACH(execl, 0)                  \
    EACH(execlp, 0)                 \
    EACH(execv, 0)                  \
    EACH(execve, 0)                 \
    EACH(execvp, 0)                 \
    EACH(posix_spawn, 1)            \
    EACH(posix_spawnp, 1)

#define DEFINE_REDIRECTION(name, argument_index)          \
    DL_NAKED static void redirect_##name(void)            \
    {                                                     \
        __asm__("   push $" #argument_index "\n"          \
                "   lea host_redirect_path(%rip), %r11\n" \
                "   call dl_call_preserving_registers\n"  \
                "   add $8, %rsp\n"                       \
                "   jmp " #name "@PLT\n");                \
    }
#define ADD_REDIRECTION(name, argument_index) DL_REPLACE(#name, redirect_##name);

PATH_FUNCTIONS(DEFINE_REDIRECTION)

void host_emulate_proc_self_exe(const host_job *job)
{
    struct stat status;
    if (!job->real_path[0] ||
        (stat("/proc/self/exe", &status) == 0 && dl_is_from_file(job->program, &status)))
        return;
    DL_REPLACE("readlink", read_link);
    DL_REPLACE("__readlink_chk", read_link);
    DL_REPLACE("readlinkat", read_link_at);
    DL_REPLACE("__readlinkat_chk", read_link_at);
    PATH_FUNCTIONS(ADD_REDIRECTION)
}

/* ---- The auxiliary vector ---- */

/* The kernel keeps a copy of the vector, by which a debugger that attaches finds the program. */
static void update_mm_map(const dl_object *program, const mm_map *earlier)
{
    mm_map memory_map = *earlier;
    memory_map.start_code = program->extent.start;
    memory_map.end_code = memory_map.end_data = program->extent.start + program->extent.size;
    memory_map.start_data = program->writable.start;
    memory_map.brk = (uintptr_t)sbrk(0);
    prctl(PR_SET_MM, PR_SET_MM_MAP, &memory_map, sizeof memory_map, 0);
}

void host_update_auxv(const host_job *job)
{
    const dl_object *program = job->program;
    const mm_map *memory_map = NULL;
    char **after_environment = job->environment;
    while (*after_environment++)
        continue;
    for (Elf64_auxv_t *entry = (Elf64_auxv_t *)after_environment; entry->a_type != AT_NULL;
         entry++) {
        uint64_t *value = &entry->a_un.a_val;
        if (entry->a_type == AT_PHDR) {
            *value = (uintptr_t)program->headers;
        } else if (entry->a_type == AT_PHNUM) {
            *value = program->header_count;
        } else if (entry->a_type == AT_ENTRY) {
            *value = program->entry;
        } else if (entry->a_type == AT_EXECFN) {
            *value = (uintptr_t)job->request.started_path;
        } else if (entry->a_type == MM_MAP_AUXV_TYPE) {
            memory_map = (const mm_map *)*value;
            *value = 0;
        }
    }
    if (memory_map)
        update_mm_map(program, memory_map);
}
