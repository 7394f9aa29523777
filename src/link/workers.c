/* Shares the work on objects among threads. */
#include "link/passes.h"

enum {
    /* Below this much input for each, starting a thread costs more than it saves. */
    BYTES_PER_WORKER = 2 << 20,
    MAX_WORKER_COUNT = 64,
    CACHE_LINE_SIZE = 64,
};

typedef struct {
    linker *link;
    input_file *const *objects;
    object_task *task;
} object_visit;

void workers_open(linker *link)
{
    size_t requested = link->options->thread_count;
    link->worker_count =
        min_u64(requested ? requested : parallel_processor_count(), MAX_WORKER_COUNT);
    link->workers = ARENA_ARRAY(&link->arena, link_worker, link->worker_count);
}

void workers_engage(linker *link, uint64_t size)
{
    size_t count = link->worker_count;
    if (!link->options->thread_count)
        count = min_u64(count, size / BYTES_PER_WORKER);
    if (count > 1 && !link->pool)
        link->pool = parallel_open(link->worker_count);
    if (!link->pool)
        return;
    parallel_limit(link->pool, max_u64(count, 1));
    if (link->options->timings)
        parallel_start_timing(link->pool);
}

void workers_close(linker *link)
{
    parallel_close(link->pool);
    for (size_t index = 0; index < link->worker_count; index++)
        arena_free(&link->workers[index].arena);
}

static void visit_object(void *context, size_t index, size_t worker)
{
    const object_visit *visit = context;
    visit->task(visit->link, visit->objects[index], &visit->link->workers[worker]);
}

void workers_visit(linker *link, const object_vector *objects, object_task *task)
{
    object_visit visit = {link, objects->items, task};
    parallel_for(link->pool, objects->count, visit_object, &visit);
}

void collect_reports(linker *link)
{
    VECTOR_EACH (object, &link->objects) {
        if ((*object)->report.text.count)
            report_merge(link->report, &(*object)->report);
    }
}

void for_each_object(linker *link, object_task *task)
{
    workers_visit(link, &link->objects, task);
    collect_reports(link);
}

void *allocate_lines(linker *link, size_t count, size_t item_size)
{
    void *memory = arena_allocate_array(&link->arena, count + CACHE_LINE_SIZE, item_size);
    return (void *)align_up((uintptr_t)memory, CACHE_LINE_SIZE);
}
