/* Threads, locks, memory, the thread block, TLS callbacks and faults. */
#include <process.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <windows.h>

enum {
    THREAD_COUNT = 4,
    ROUNDS = 20000,
};

static LONG events[4];
static CRITICAL_SECTION section;
static SRWLOCK slim = SRWLOCK_INIT;
static CONDITION_VARIABLE changed = CONDITION_VARIABLE_INIT;
static HANDLE mutex;
static int counts[3];
static int finished;
static DWORD slot;
static __thread int own = 5;
static jmp_buf jump;

static void NTAPI on_event(void *base, DWORD event, void *reserved)
{
    (void)base;
    (void)reserved;
    InterlockedIncrement(&events[event]);
}

__attribute__((section(".CRT$XLY"), used)) const PIMAGE_TLS_CALLBACK tls_callback = on_event;

static unsigned WINAPI work(void *argument)
{
    TlsSetValue(slot, argument);
    for (int round = 0; round < ROUNDS; round++) {
        EnterCriticalSection(&section);
        counts[0]++;
        LeaveCriticalSection(&section);
        AcquireSRWLockExclusive(&slim);
        counts[1]++;
        ReleaseSRWLockExclusive(&slim);
        own++;
    }
    WaitForSingleObject(mutex, INFINITE);
    counts[2]++;
    ReleaseMutex(mutex);
    EnterCriticalSection(&section);
    finished++;
    WakeAllConditionVariable(&changed);
    LeaveCriticalSection(&section);
    ExitThread(own + (TlsGetValue(slot) == argument));
}

static void threads(void)
{
    HANDLE handles[THREAD_COUNT];
    DWORD code;
    InitializeCriticalSection(&section);
    mutex = CreateMutexA(NULL, FALSE, NULL);
    slot = TlsAlloc();
    for (int index = 0; index < THREAD_COUNT; index++)
        handles[index] =
            (HANDLE)_beginthreadex(NULL, 0, work, &handles[index], CREATE_SUSPENDED, NULL);
    printf("%lu ", WaitForSingleObject(handles[0], 1));
    for (int index = 0; index < THREAD_COUNT; index++)
        ResumeThread(handles[index]);
    EnterCriticalSection(&section);
    while (finished < THREAD_COUNT)
        SleepConditionVariableCS(&changed, &section, INFINITE);
    LeaveCriticalSection(&section);
    WaitForMultipleObjects(THREAD_COUNT, handles, TRUE, INFINITE);
    GetExitCodeThread(handles[0], &code);
    printf("%d %d %d %lu %d\n", counts[0], counts[1], counts[2], code, own);
    printf("%ld %ld %ld\n", events[DLL_PROCESS_ATTACH], events[DLL_THREAD_ATTACH],
           events[DLL_THREAD_DETACH]);
}

static void memory(void)
{
    MEMORY_BASIC_INFORMATION facts;
    DWORD old;
    char *pages = VirtualAlloc(NULL, 1 << 20, MEM_RESERVE, PAGE_NOACCESS);
    VirtualAlloc(pages + 4096, 8192, MEM_COMMIT, PAGE_READWRITE);
    strcpy(pages + 4096, "\x6a\x2a\x58\xc3"); /* push 42; pop eax; ret */
    VirtualProtect(pages + 4096, 4, PAGE_EXECUTE_READ, &old);
    VirtualQuery(pages + 8192, &facts, sizeof facts);
    printf("%d %lx %lx %d ", ((int (*)(void))(pages + 4096))(), old, facts.State,
           (int)facts.RegionSize);
    printf("%d ", VirtualFree(pages, 0, MEM_RELEASE));
    char *block = HeapAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, 3);
    block = HeapReAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, block, 300);
    printf("%d %d\n", block[299], (int)HeapSize(GetProcessHeap(), 0, block));
}

static void handle_fault(int number)
{
    longjmp(jump, number);
}

static LONG WINAPI handle_exception(EXCEPTION_POINTERS *pointers)
{
    const EXCEPTION_RECORD *record = pointers->ExceptionRecord;
    if (record->ExceptionCode != 0x1234)
        return EXCEPTION_CONTINUE_SEARCH;
    printf("raised %d\n", (int)record->ExceptionInformation[0]);
    return EXCEPTION_CONTINUE_EXECUTION;
}

int main(void)
{
    NT_TIB *block = (NT_TIB *)NtCurrentTeb();
    printf("%d %d\n", block->Self == block,
           (void *)&block < block->StackBase && (void *)&block > block->StackLimit);
    threads();
    memory();

    WCHAR wide[8];
    char narrow[16];
    printf("%d ", MultiByteToWideChar(CP_UTF8, 0, "\xe2\x82\xac\xf0\x9f\x98\x80", -1, wide, 8));
    printf("%x %x ", wide[0], wide[2]);
    printf("%d ", WideCharToMultiByte(1252, 0, wide, 1, narrow, sizeof narrow, NULL, NULL));
    printf("%x\n", narrow[0] & 0xff);
    HMODULE kernel = GetModuleHandleA("KERNEL32.DLL");
    printf("%d %d\n", !!GetProcAddress(kernel, "GetTickCount"), !!GetProcAddress(kernel, "None"));

    AddVectoredExceptionHandler(1, handle_exception);
    RaiseException(0x1234, 0, 1, &(ULONG_PTR){99});
    for (int round = 0; round < 2; round++) {
        signal(SIGSEGV, handle_fault);
        if (setjmp(jump) == 0)
            *(volatile int *)16 = 1;
        puts("caught");
    }
    ExitProcess(3);
}
