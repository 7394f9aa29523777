/* Locks that are stored in the program's memory. An SRW lock, a condition variable and an INIT_ONCE
 * are pointer-sized and zero-initialized, so they are implemented as futexes. */
#include "windows/handle.h"
#include "windows/kernel32/kernel32.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

static_assert(sizeof(pthread_mutex_t) == 4 * sizeof(void *) + 8, "the size of a CRITICAL_SECTION");

/* False if the time ran out. */
static bool wait_on_futex(atomic_uint *word, unsigned value, DWORD milliseconds)
{
    const long timeout[] = {(long)(milliseconds / 1000), (long)(milliseconds % 1000) * 1000000};
    return syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value,
                   milliseconds == INFINITE ? nullptr : timeout) == 0 ||
           errno != ETIMEDOUT;
}

static void wake_futex(atomic_uint *word, int count)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count);
}

/* ---- Critical sections ---- */

WINAPI void InitializeCriticalSection(void *section)
{
    *(pthread_mutex_t *)section = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static WINAPI BOOL InitializeCriticalSectionAndSpinCount(void *section, UNUSED DWORD spins)
{
    InitializeCriticalSection(section);
    return true;
}

static WINAPI BOOL InitializeCriticalSectionEx(void *section, DWORD spins, UNUSED DWORD flags)
{
    return InitializeCriticalSectionAndSpinCount(section, spins);
}

static WINAPI void EnterCriticalSection(pthread_mutex_t *section)
{
    pthread_mutex_lock(section);
}

static WINAPI BOOL TryEnterCriticalSection(pthread_mutex_t *section)
{
    return pthread_mutex_trylock(section) == 0;
}

static WINAPI void LeaveCriticalSection(pthread_mutex_t *section)
{
    pthread_mutex_unlock(section);
}

static WINAPI void DeleteCriticalSection(pthread_mutex_t *section)
{
    pthread_mutex_destroy(section);
}

/* ---- Slim locks ---- */

enum {
    HAS_SLEEPERS = 1,
    WRITER = 2,
    READER = 4, /* one for each */
};

static bool try_to_lock(atomic_uint *lock, unsigned role)
{
    unsigned excluded = role == WRITER ? ~(unsigned)HAS_SLEEPERS : WRITER;
    for (unsigned state = *lock; !(state & excluded);) {
        if (atomic_compare_exchange_weak(lock, &state, state + role))
            return true;
    }
    return false;
}

static void acquire_lock(atomic_uint *lock, unsigned role)
{
    while (!try_to_lock(lock, role)) {
        unsigned state = atomic_fetch_or(lock, HAS_SLEEPERS) | HAS_SLEEPERS;
        if (state != HAS_SLEEPERS)
            wait_on_futex(lock, state, INFINITE);
    }
}

static void release_lock(atomic_uint *lock, unsigned role)
{
    if (atomic_fetch_sub(lock, role) - role == HAS_SLEEPERS) {
        atomic_fetch_and(lock, ~(unsigned)HAS_SLEEPERS);
        wake_futex(lock, INT_MAX);
    }
}

#define DEFINE_ROLE(name, role)                                   \
    static WINAPI void AcquireSRWLock##name(atomic_uint *lock)    \
    {                                                             \
        acquire_lock(lock, role);                                 \
    }                                                             \
    static WINAPI BOOL TryAcquireSRWLock##name(atomic_uint *lock) \
    {                                                             \
        return try_to_lock(lock, role);                           \
    }                                                             \
    static WINAPI void ReleaseSRWLock##name(atomic_uint *lock)    \
    {                                                             \
        release_lock(lock, role);                                 \
    }

DEFINE_ROLE(Exclusive, WRITER)
DEFINE_ROLE(Shared, READER)

static WINAPI void initialize_word(void **word)
{
    *word = nullptr;
}

/* ---- Condition variables: a count of the wakings ---- */

static WINAPI BOOL SleepConditionVariableCS(atomic_uint *condition, pthread_mutex_t *section,
                                            DWORD milliseconds)
{
    unsigned seen = *condition;
    pthread_mutex_unlock(section);
    bool is_woken = wait_on_futex(condition, seen, milliseconds);
    pthread_mutex_lock(section);
    return is_woken || windows_set_error(ERROR_TIMEOUT);
}

static WINAPI BOOL SleepConditionVariableSRW(atomic_uint *condition, atomic_uint *lock,
                                             DWORD milliseconds, DWORD is_shared)
{
    unsigned seen = *condition;
    release_lock(lock, is_shared ? READER : WRITER);
    bool is_woken = wait_on_futex(condition, seen, milliseconds);
    acquire_lock(lock, is_shared ? READER : WRITER);
    return is_woken || windows_set_error(ERROR_TIMEOUT);
}

static WINAPI void WakeConditionVariable(atomic_uint *condition)
{
    ++*condition;
    wake_futex(condition, 1);
}

static WINAPI void WakeAllConditionVariable(atomic_uint *condition)
{
    ++*condition;
    wake_futex(condition, INT_MAX);
}

/* ---- Once: the state is in the low two bits, and the result in the others ---- */

enum {
    ONCE_RUNNING = 1,
    ONCE_DONE = 2,
};

typedef WINAPI BOOL once_function(void *once, void *argument, void **result);

static WINAPI BOOL InitOnceExecuteOnce(atomic_uintptr_t *once, once_function *function,
                                       void *argument, void **result)
{
    for (uintptr_t state = 0; !atomic_compare_exchange_strong(once, &state, ONCE_RUNNING);
         state = 0) {
        if (state & ONCE_DONE) {
            if (result)
                *result = (void *)(state - ONCE_DONE);
            return true;
        }
        wait_on_futex((atomic_uint *)once, ONCE_RUNNING, INFINITE);
    }
    BOOL is_done = function(once, argument, result);
    *once = is_done ? (result ? (uintptr_t)*result & ~(uintptr_t)3 : 0) | ONCE_DONE : 0;
    wake_futex((atomic_uint *)once, INT_MAX);
    return is_done;
}

/* ---- Atomic operations, which 32-bit programs import ---- */

static WINAPI int32_t InterlockedExchangeAdd(atomic_int *value, int32_t amount)
{
    return atomic_fetch_add(value, amount);
}

static WINAPI int32_t InterlockedIncrement(atomic_int *value)
{
    return ++*value;
}

static WINAPI int32_t InterlockedDecrement(atomic_int *value)
{
    return --*value;
}

static WINAPI int32_t InterlockedExchange(atomic_int *value, int32_t new_value)
{
    return atomic_exchange(value, new_value);
}

static WINAPI int32_t InterlockedCompareExchange(atomic_int *value, int32_t new_value, int expected)
{
    atomic_compare_exchange_strong(value, &expected, new_value);
    return expected;
}

const windows_export kernel32_locks_exports[] = {
    EXPORT(InitializeCriticalSection),
    EXPORT(InitializeCriticalSectionAndSpinCount),
    EXPORT(InitializeCriticalSectionEx),
    EXPORT(EnterCriticalSection),
    EXPORT(TryEnterCriticalSection),
    EXPORT(LeaveCriticalSection),
    EXPORT(DeleteCriticalSection),
    EXPORT_AS("InitializeSRWLock", initialize_word),
    EXPORT(AcquireSRWLockExclusive),
    EXPORT(TryAcquireSRWLockExclusive),
    EXPORT(ReleaseSRWLockExclusive),
    EXPORT(AcquireSRWLockShared),
    EXPORT(TryAcquireSRWLockShared),
    EXPORT(ReleaseSRWLockShared),
    EXPORT_AS("InitializeConditionVariable", initialize_word),
    EXPORT(SleepConditionVariableCS),
    EXPORT(SleepConditionVariableSRW),
    EXPORT(WakeConditionVariable),
    EXPORT(WakeAllConditionVariable),
    EXPORT_AS("InitOnceInitialize", initialize_word),
    EXPORT(InitOnceExecuteOnce),
    EXPORT(InterlockedExchangeAdd),
    EXPORT(InterlockedIncrement),
    EXPORT(InterlockedDecrement),
    EXPORT(InterlockedExchange),
    EXPORT(InterlockedCompareExchange),
    {0},
};
