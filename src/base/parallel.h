/* The one parallel-for.
 *
 * The calling thread is worker 0. The others start with the first loop that has work for them, and
 * sleep between loops. Tasks are handed out in order, one at a time, so a task should be worth at
 * least a microsecond. Under make's jobserver, a loop has only as many helpers as it gets tokens.
 */
#pragma once

#include <stddef.h>

typedef struct parallel_pool parallel_pool;

/* `worker` is below the pool's worker count, and no two running tasks have the same one. */
typedef void parallel_task(void *context, size_t index, size_t worker);

/* How many processors this process may run on. */
size_t parallel_processor_count(void);

parallel_pool *parallel_open(size_t worker_count);

/* Between loops: has the later ones use at most so many of the workers, and at least one. */
void parallel_limit(parallel_pool *pool, size_t worker_count);
void parallel_close(parallel_pool *pool);

/* Returns when the task has run for every index below `count`. The pool may be NULL: the calling
 * thread then does all the work, as worker 0. So it does for a loop inside a task. */
void parallel_for(parallel_pool *pool, size_t count, parallel_task *task, void *context);

/* The same for items that are too small to be handed out singly. */
typedef struct {
    size_t start;
    size_t end;
    size_t worker;
} parallel_range;

typedef void parallel_range_task(void *context, parallel_range range);
void parallel_for_ranges(parallel_pool *pool, size_t count, size_t range_size,
                         parallel_range_task *task, void *context);

/* From now on, times each task. */
void parallel_start_timing(parallel_pool *pool);

/* How much of the time since then more workers could shorten: that of each loop, less its longest
 * task. The pool may be NULL. */
double parallel_milliseconds(const parallel_pool *pool);
