/* A DLL with addresses to relocate, TLS data of its own, and an entry point. */
#include <stdio.h>
#include <windows.h>

extern ULONG _tls_index;
extern char _tls_start;

__attribute__((section(".tls$B"))) int per_thread = 40;
int counter = 10;
static int *volatile counter_address = &counter;

int next_count(void);
int next_own(void);
int nameless(void);
double apply(double (*function)(double, int), double value);

int next_count(void)
{
    return ++*counter_address;
}

/* As Microsoft's compiler reaches a __declspec(thread) variable. */
int next_own(void)
{
    char **blocks = ((char ***)NtCurrentTeb())[11];
    return ++*(int *)(blocks[_tls_index] + ((char *)&per_thread - &_tls_start));
}

int nameless(void)
{
    return 77;
}

double apply(double (*function)(double, int), double value)
{
    return function(value, 3);
}

BOOL WINAPI DllMain(HINSTANCE base, DWORD event, void *reserved)
{
    (void)base;
    (void)reserved;
    if (event == DLL_PROCESS_ATTACH || event == DLL_PROCESS_DETACH)
        printf("%s ", event == DLL_PROCESS_ATTACH ? "attach" : "detach");
    return !getenv("REFUSE");
}
