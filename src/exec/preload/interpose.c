/* lode-exec.so, which `lode exec` preloads into every process of a build.
 *
 * Compilers and build systems find their linker in ways that no variable controls, but all of them
 * start it with one of the C library's functions below. These start lode instead. They also keep
 * the library in the child's environment, which some build systems clear. */
#include "exec/environment.h"
#include "exec/redirection.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct {
    const char *path;
    char *const *arguments;
    char *const *environment;
    bool searches_path;

    /* For posix_spawn */
    bool spawns;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} start_request;

/* Indexed by `searches_path` */
static typeof(&execve) next_exec[2];
static typeof(&posix_spawn) next_spawn[2];

static char lode_directory[PATH_MAX];

/* The constructor of another library may start a program before this one has run. */
__attribute__((constructor)) static void initialize_once(void)
{
    Dl_info info;
    if (*lode_directory || !dladdr(lode_directory, &info))
        return;
    next_exec[false] = dlsym(RTLD_NEXT, "execve");
    next_exec[true] = dlsym(RTLD_NEXT, "execvpe");
    next_spawn[false] = dlsym(RTLD_NEXT, "posix_spawn");
    next_spawn[true] = dlsym(RTLD_NEXT, "posix_spawnp");
    size_t size = strlen(info.dli_fname) - strlen("/" EXEC_LIBRARY_NAME);
    *(char *)mempcpy(lode_directory, info.dli_fname, size) = '\0';
}

/* gcc's AddressSanitizer would refuse to run after a preloaded library. */
EXPORTED const char *get_asan_options(void) __asm__("__asan_default_options");

const char *get_asan_options(void)
{
    return "verify_asan_link_order=0";
}

static size_t count_arguments(char *const *arguments)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    return count;
}

/* All memory is on the stack, since the caller may be the child of a vfork. */
static int start_program(start_request request)
{
    initialize_once();
    int saved_error = errno;
    const char *tool = request.arguments && *request.arguments
                           ? exec_find_replacement(request.path, request.arguments)
                           : NULL;
    if (tool) {
        size_t count = count_arguments(request.arguments);
        char **arguments = alloca((count + 3) * sizeof(char *));
        char **next = arguments + 1;
        char *plugin_path = alloca(PATH_MAX);
        if (exec_find_llvm_plugin(request.arguments, plugin_path)) {
            *next++ = (char *)"-plugin";
            *next++ = plugin_path;
        }
        memcpy(next, request.arguments + 1, count * sizeof(char *));
        arguments[0] = alloca(strlen(lode_directory) + sizeof "/tools/" + strlen(tool));
        stpcpy(stpcpy(stpcpy(arguments[0], lode_directory), "/tools/"), tool);
        request.path = arguments[0];
        request.arguments = arguments;
    }
    void *buffer = alloca(exec_get_environment_size(request.environment, lode_directory));
    char **environment = exec_build_environment(buffer, request.environment, lode_directory,
                                                exec_can_preload_into(request.path));
    errno = saved_error;
    if (!request.spawns)
        return next_exec[request.searches_path](request.path, request.arguments, environment);
    return next_spawn[request.searches_path](request.child, request.path, request.actions,
                                             request.attributes, request.arguments, environment);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
    return start_program(
        (start_request){.path = path, .arguments = arguments, .environment = environment});
}

EXPORTED int execvpe(const char *path, char *const arguments[], char *const environment[])
{
    return start_program((start_request){
        .path = path, .arguments = arguments, .environment = environment, .searches_path = true});
}

EXPORTED int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORTED int execvp(const char *path, char *const arguments[])
{
    return execvpe(path, arguments, environ);
}

/* Without `request.environment`, that follows the NULL which ends the list. */
static int start_with_list(start_request request, const char *first, va_list list)
{
    va_list copy;
    va_copy(copy, list);
    size_t count = 0;
    for (const char *argument = first; argument; argument = va_arg(copy, const char *))
        count++;
    va_end(copy);
    char **arguments = alloca((count + 1) * sizeof(char *));
    arguments[0] = (char *)first;
    for (size_t index = 1; index <= count; index++)
        arguments[index] = va_arg(list, char *);
    request.arguments = arguments;
    if (!request.environment)
        request.environment = va_arg(list, char *const *);
    return start_program(request);
}

#define DEFINE_LIST_FUNCTION(name, ...)                                                        \
    EXPORTED int name(const char *path, const char *first, ...)                                \
    {                                                                                          \
        va_list list;                                                                          \
        va_start(list, first);                                                                 \
        int result = start_with_list((start_request){.path = path, __VA_ARGS__}, first, list); \
        va_end(list);                                                                          \
        return result;                                                                         \
    }
#define OWN_ENVIRONMENT (environ ? environ : (char *[]){NULL})

DEFINE_LIST_FUNCTION(execl, .environment = OWN_ENVIRONMENT)
DEFINE_LIST_FUNCTION(execlp, .environment = OWN_ENVIRONMENT, .searches_path = true)
DEFINE_LIST_FUNCTION(execle, .environment = NULL)

#define DEFINE_SPAWN_FUNCTION(name, searches_path)                                               \
    EXPORTED int name(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions, \
                      const posix_spawnattr_t *attributes, char *const arguments[],              \
                      char *const environment[])                                                 \
    {                                                                                            \
        return start_program((start_request){path, arguments, environment, searches_path, true,  \
                                             child, actions, attributes});                       \
    }

DEFINE_SPAWN_FUNCTION(posix_spawn, false)
DEFINE_SPAWN_FUNCTION(posix_spawnp, true)

/* These start the shell inside the C library, with `environ`. If the program has removed the
 * library from that, it is replaced during the call. */
#define DEFINE_SHELL_FUNCTION(type, name, parameters, arguments)                 \
    EXPORTED type name parameters                                                \
    {                                                                            \
        initialize_once();                                                       \
        typeof(&(name)) next = dlsym(RTLD_NEXT, #name);                          \
        const char *preloads = getenv("LD_PRELOAD");                             \
        if (preloads && strstr(preloads, EXEC_LIBRARY_NAME))                     \
            return next arguments;                                               \
        char **saved = environ;                                                  \
        void *buffer = alloca(exec_get_environment_size(saved, lode_directory)); \
        environ = exec_build_environment(buffer, saved, lode_directory, true);   \
        type result = next arguments;                                            \
        environ = saved;                                                         \
        return result;                                                           \
    }

DEFINE_SHELL_FUNCTION(int, system, (const char *command), (command))
DEFINE_SHELL_FUNCTION(FILE *, popen, (const char *command, const char *mode), (command, mode))

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
