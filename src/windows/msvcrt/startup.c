/* What a program's start-up code calls and reads, and the way out again. */
#include "windows/handle.h"
#include "windows/msvcrt/msvcrt.h"
#include "windows/process.h"

#include <unistd.h>

enum {
    LOCK_COUNT = 64
};

typedef CDECL int crt_callback(void);

static int commit_mode;
static int zero;
static const char *program_name;
static char **first_environment;
static WCHAR **wide_arguments;
static WCHAR **wide_environment;
static pthread_mutex_t locks[LOCK_COUNT];
static VECTOR(crt_callback *) exit_callbacks;
static pthread_mutex_t exit_callbacks_lock = PTHREAD_MUTEX_INITIALIZER;

void msvcrt_start(void)
{
    first_environment = environ;
    for (size_t index = 0; index < LOCK_COUNT; index++)
        locks[index] = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    msvcrt_start_characters();
    msvcrt_start_clock();
    msvcrt_start_errors();
    msvcrt_start_streams();
    program_name = windows_process.arguments[0];
}

/* ---- Arguments and environment ---- */

static WCHAR **widen_list(char *const *list)
{
    VECTOR(WCHAR *) copy = {0};
    for (; *list; list++)
        VECTOR_PUSH(&copy, windows_duplicate_text(*list, true));
    VECTOR_PUSH(&copy, nullptr);
    return copy.items;
}

/* The old list is not freed, since the program may keep pointers into it. */
void msvcrt_refresh_environment(void)
{
    if (wide_environment)
        wide_environment = widen_list(environ);
}

static CDECL WCHAR ***crt_p_wargv(void)
{
    if (!wide_arguments)
        wide_arguments = widen_list(windows_process.arguments);
    return &wide_arguments;
}

static CDECL WCHAR ***crt_p_wenviron(void)
{
    if (!wide_environment)
        wide_environment = widen_list(environ);
    return &wide_environment;
}

/* Linux's shell has already expanded wildcards. */
static int get_main_arguments(int *count, void **arguments, void **environment, bool is_wide)
{
    *count = windows_process.argument_count;
    *arguments = is_wide ? (void *)*crt_p_wargv() : windows_process.arguments;
    *environment = is_wide ? (void *)*crt_p_wenviron() : environ;
    return 0;
}

DEFINE_BOTH(int, _getmainargs, _wgetmainargs, (int *count, void **arguments, void **environment),
            get_main_arguments(count, arguments, environment, is_wide))

DEFINE(void *, p_argc, (void), &windows_process.argument_count)
DEFINE(void *, p_argv, (void), &windows_process.arguments)
DEFINE(void *, p_acmdln, (void), &windows_process.command_line)
DEFINE(void *, p_wcmdln, (void), &windows_process.wide_command_line)
DEFINE(void *, p_environ, (void), &environ)
DEFINE(void *, p_initenv, (void), &first_environment)
DEFINE(void *, p_fmode, (void), &msvcrt_default_mode)
DEFINE(void *, p_commode, (void), &commit_mode)
DEFINE(void *, get_initial_narrow_environment, (void), environ)
DEFINE(void *, get_initial_wide_environment, (void), *crt_p_wenviron())
DEFINE(int, set_fmode, (int mode), (msvcrt_default_mode = mode, 0))
DEFINE(int, get_fmode, (int *mode), (*mode = msvcrt_default_mode, 0))

/* For the settings that choose how Windows shows an error, and the like. */
DEFINE(intptr_t, no_effect, (void), 0)

/* ---- Constructors and destructors ---- */

static CDECL void crt_initterm(crt_callback **next, crt_callback **end)
{
    for (; next < end; next++) {
        if (*next)
            (*next)();
    }
}

static CDECL int crt_initterm_e(crt_callback **next, crt_callback **end)
{
    int error = 0;
    for (; next < end && !error; next++)
        error = *next ? (*next)() : 0;
    return error;
}

static CDECL crt_callback *crt_onexit(crt_callback *callback)
{
    pthread_mutex_lock(&exit_callbacks_lock);
    VECTOR_PUSH(&exit_callbacks, callback);
    pthread_mutex_unlock(&exit_callbacks_lock);
    return callback;
}

DEFINE(int, atexit, (crt_callback * callback), crt_onexit(callback) ? 0 : -1)

/* A DLL keeps a list of its own. */
typedef struct {
    crt_callback **start;
    crt_callback **end;
} callback_list;

static CDECL crt_callback *crt_dllonexit(crt_callback *callback, crt_callback ***start,
                                         crt_callback ***end)
{
    size_t count = (size_t)(*end - *start);
    crt_callback **list = realloc(*start, (count + 1) * sizeof *list);
    if (!list)
        return nullptr;
    *start = list;
    *end = list + count + 1;
    return list[count] = callback;
}

DEFINE(int, initialize_onexit_table, (callback_list * list), (*list = (callback_list){0}, 0))
DEFINE(int, register_onexit_function, (callback_list * list, crt_callback *callback),
       crt_dllonexit(callback, &list->start, &list->end) ? 0 : -1)

static CDECL int crt_execute_onexit_table(callback_list *list)
{
    while (list->end > list->start)
        (*--list->end)();
    free(list->start);
    return crt_initialize_onexit_table(list);
}

static CDECL void crt_cexit(void)
{
    for (;;) {
        pthread_mutex_lock(&exit_callbacks_lock);
        crt_callback *last =
            exit_callbacks.count ? exit_callbacks.items[--exit_callbacks.count] : nullptr;
        pthread_mutex_unlock(&exit_callbacks_lock);
        if (!last)
            return;
        last();
    }
}

[[noreturn]] static CDECL void crt_exit_at_once(int code)
{
    windows_exit((DWORD)code);
}

[[noreturn]] static CDECL void crt_exit(int code)
{
    crt_cexit();
    crt_exit_at_once(code);
}

[[noreturn]] static CDECL void crt_amsg_exit(int number)
{
    fprintf(stderr, "runtime error R60%02d\n", number);
    crt_exit_at_once(255);
}

/* The start-up code of a program that is made from sources. */
[[noreturn]] static CDECL void crt_call_main(CDECL int (*main_function)(int, char **, char **))
{
    crt_exit(main_function(windows_process.argument_count, windows_process.arguments, environ));
}

static CDECL void crt_lock(unsigned number)
{
    pthread_mutex_lock(&locks[number % LOCK_COUNT]);
}

static CDECL void crt_unlock(unsigned number)
{
    pthread_mutex_unlock(&locks[number % LOCK_COUNT]);
}

const windows_export msvcrt_startup_exports[] = {
    /* Data */
    EXPORT_AS("__argc", &windows_process.argument_count),
    EXPORT_AS("__argv", &windows_process.arguments),
    EXPORT_AS("__wargv", &wide_arguments),
    EXPORT_AS("_acmdln", &windows_process.command_line),
    EXPORT_AS("_wcmdln", &windows_process.wide_command_line),
    EXPORT_AS("__initenv", &first_environment),
    EXPORT_AS("__winitenv", &wide_environment),
    EXPORT_AS("_environ", &environ),
    EXPORT_AS("_wenviron", &wide_environment),
    EXPORT_AS("_fmode", &msvcrt_default_mode),
    EXPORT_AS("_commode", &commit_mode),
    EXPORT_AS("_adjust_fdiv", &zero),
    EXPORT_AS("_pgmptr", &program_name),
    /* Functions */
    CRT_(_getmainargs),
    CRT_(_wgetmainargs),
    CRT_AS(__p___argc, p_argc),
    CRT_AS(__p___argv, p_argv),
    CRT_AS(__p___wargv, p_wargv),
    CRT_AS(__p__acmdln, p_acmdln),
    CRT_AS(__p__wcmdln, p_wcmdln),
    CRT_AS(__p__environ, p_environ),
    CRT_AS(__p__wenviron, p_wenviron),
    CRT_AS(__p___initenv, p_initenv),
    CRT_AS(__p___winitenv, p_wenviron),
    CRT_AS(__p__fmode, p_fmode),
    CRT_AS(__p__commode, p_commode),
    CRT_(get_initial_narrow_environment),
    CRT_(get_initial_wide_environment),
    CRT_(set_fmode),
    CRT_(get_fmode),
    CRT_(initterm),
    CRT_(initterm_e),
    CRT_(onexit),
    CRT(atexit),
    CRT_AS(_crt_atexit, atexit),
    CRT_AS(__dllonexit, dllonexit),
    CRT_(initialize_onexit_table),
    CRT_(register_onexit_function),
    CRT_(execute_onexit_table),
    CRT_(cexit),
    CRT(exit),
    CRT_AS(_exit, exit_at_once),
    CRT_AS(_Exit, exit_at_once),
    CRT_(amsg_exit),
    CRT_(lock),
    CRT_(unlock),
    EXPORT_AS(PE_CALL_MAIN, crt_call_main),
    CRT_AS(__main, no_effect),
    CRT_AS(_CRT_INIT, no_effect),
    CRT_AS(__lconv_init, no_effect),
    CRT_AS(__set_app_type, no_effect),
    CRT_AS(_set_app_type, no_effect),
    CRT_AS(__setusermatherr, no_effect),
    CRT_AS(_c_exit, no_effect),
    CRT_AS(_set_error_mode, no_effect),
    CRT_AS(_set_new_mode, no_effect),
    CRT_AS(_set_abort_behavior, no_effect),
    CRT_AS(_set_invalid_parameter_handler, no_effect),
    CRT_AS(_configthreadlocale, no_effect),
    CRT_AS(_configure_narrow_argv, no_effect),
    CRT_AS(_configure_wide_argv, no_effect),
    CRT_AS(_initialize_narrow_environment, no_effect),
    CRT_AS(_initialize_wide_environment, no_effect),
    {0},
};
