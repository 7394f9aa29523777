#include "base/parallel.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/jobserver.h"
#include "base/memory.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    parallel_pool *pool;
    size_t worker;
    pthread_t thread;
} pool_helper;

struct parallel_pool {
    pthread_mutex_t lock;
    pthread_cond_t loop_opened;
    pthread_cond_t helpers_left;
    size_t worker_count; /* that a loop may have */
    size_t helper_count; /* those started */
    size_t busy_count;
    size_t allowed_count; /* of helpers in this loop */
    bool is_closing;
    bool is_in_loop;
    pool_helper *helpers;
    int jobserver;
    char *tokens;
    bool is_timed;
    double loop_milliseconds;
    double longest_task; /* of this loop */

    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
};

size_t parallel_processor_count(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return (size_t)CPU_COUNT(&allowed);
}

static double get_time(const parallel_pool *pool)
{
    return pool->is_timed ? clock_milliseconds(CLOCK_MONOTONIC) : 0;
}

/* Returns how long the longest took, if they are timed. */
static double run_tasks(parallel_pool *pool, size_t worker)
{
    double longest = 0;
    for (size_t index; (index = atomic_fetch_add(&pool->next, 1)) < pool->count;) {
        double start = get_time(pool);
        pool->task(pool->context, index, worker);
        double taken = get_time(pool) - start;
        longest = taken > longest ? taken : longest;
    }
    return longest;
}

/* Called with the lock held; releases it while a task runs. */
static void join_loop(parallel_pool *pool, size_t worker)
{
    pthread_mutex_unlock(&pool->lock);
    double longest = run_tasks(pool, worker);
    pthread_mutex_lock(&pool->lock);
    if (longest > pool->longest_task)
        pool->longest_task = longest;
}

/* They go to the calling thread, which can then put them off. */
static void block_interrupts(void)
{
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGHUP);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGQUIT);
    sigaddset(&interrupts, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &interrupts, NULL);
}

/* A helper that wakes too late for a loop is not waited for. */
static void *run_helper_thread(void *argument)
{
    block_interrupts();
    const pool_helper *helper = argument;
    parallel_pool *pool = helper->pool;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        if (pool->next >= pool->count || pool->busy_count >= pool->allowed_count) {
            pthread_cond_wait(&pool->loop_opened, &pool->lock);
            continue;
        }
        pool->busy_count++;
        join_loop(pool, helper->worker);
        if (--pool->busy_count == 0)
            pthread_cond_signal(&pool->helpers_left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* If the system rejects a thread, the work is shared among fewer. */
static void start_helpers(parallel_pool *pool, size_t count)
{
    while (pool->helper_count < count) {
        pool_helper *helper = &pool->helpers[pool->helper_count];
        *helper = (pool_helper){.pool = pool, .worker = pool->helper_count + 1};
        if (pthread_create(&helper->thread, NULL, run_helper_thread, helper) != 0)
            return;
        pool->helper_count++;
    }
}

parallel_pool *parallel_open(size_t worker_count)
{
    parallel_pool *pool = memory_allocate(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->loop_opened, NULL);
    pthread_cond_init(&pool->helpers_left, NULL);
    pool->worker_count = worker_count;
    pool->helpers = memory_allocate(worker_count, sizeof *pool->helpers);
    pool->jobserver = jobserver_open();
    pool->tokens = memory_allocate(worker_count, 1);
    return pool;
}

void parallel_limit(parallel_pool *pool, size_t worker_count)
{
    pool->worker_count = worker_count;
}

void parallel_close(parallel_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->loop_opened);
    pthread_mutex_unlock(&pool->lock);
    for (size_t index = 0; index < pool->helper_count; index++)
        pthread_join(pool->helpers[index].thread, NULL);
    if (pool->jobserver >= 0)
        close(pool->jobserver);
    free(pool->tokens);
    free(pool->helpers);
    free(pool);
}

void parallel_start_timing(parallel_pool *pool)
{
    pool->is_timed = true;
}

double parallel_milliseconds(const parallel_pool *pool)
{
    return pool ? pool->loop_milliseconds : 0;
}

/* Jobserver tokens are held for one loop only, so that other jobs can use them in between. */
void parallel_for(parallel_pool *pool, size_t count, parallel_task *task, void *context)
{
    if (!pool || count < 2 || pool->is_in_loop) {
        for (size_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    double start = get_time(pool);
    size_t helper_count = min_u64(count, pool->worker_count) - 1;
    if (pool->jobserver >= 0)
        helper_count = jobserver_take(pool->jobserver, pool->tokens, helper_count);
    pthread_mutex_lock(&pool->lock);
    pool->allowed_count = helper_count;
    pool->is_in_loop = true;
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->next = 0;
    pool->longest_task = 0;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->loop_opened);
    start_helpers(pool, helper_count);

    pthread_mutex_lock(&pool->lock);
    join_loop(pool, 0);
    while (pool->busy_count > 0)
        pthread_cond_wait(&pool->helpers_left, &pool->lock);
    pool->is_in_loop = false;
    pthread_mutex_unlock(&pool->lock);
    if (pool->jobserver >= 0)
        jobserver_give_back(pool->jobserver, pool->tokens, helper_count);
    pool->loop_milliseconds += get_time(pool) - start - pool->longest_task;
}

typedef struct {
    size_t count;
    size_t range_size;
    parallel_range_task *task;
    void *context;
} range_loop;

static void run_range(void *context, size_t index, size_t worker)
{
    const range_loop *loop = context;
    size_t start = index * loop->range_size;
    size_t end = min_u64(start + loop->range_size, loop->count);
    loop->task(loop->context, (parallel_range){start, end, worker});
}

void parallel_for_ranges(parallel_pool *pool, size_t count, size_t range_size,
                         parallel_range_task *task, void *context)
{
    parallel_for(pool, (count + range_size - 1) / range_size, run_range,
                 &(range_loop){count, range_size, task, context});
}
