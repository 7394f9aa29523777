/* stream_parallel(): batches are formatted in any order, and written in sequence.
 *
 * They are stored in a ring of streams, so memory stays bounded when the reader is slow. The thread
 * that finishes the oldest batch writes it and the completed ones after it, while the other threads
 * continue. */
#include "inspect/output/internal.h"

#include "base/memory.h"

#include <pthread.h>

enum {
    SLOTS_PER_WORKER = 3,
    MAX_WORKER_COUNT = 16, /* beyond this, writing the output is all that takes time */
};

typedef struct {
    record_stream stream;
    bool is_ready;
    char gap[64]; /* keeps two workers' counts out of one cache line */
} batch_slot;

typedef struct {
    record_stream *out;
    size_t count;
    size_t batch_size;
    stream_task *task;
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t slot_freed;
    batch_slot *slots;
    size_t slot_count;
    size_t oldest; /* the first batch that has not been written */
} batch_ring;

static size_t worker_count(void)
{
    return min_u64(parallel_processor_count(), MAX_WORKER_COUNT);
}

parallel_pool *stream_get_pool(record_stream *out)
{
    if (!out->pool && out->descriptor >= 0)
        out->pool = parallel_open(worker_count());
    return out->pool;
}

/* With the lock held. Only the caller can be here, since `oldest` is not ready while it writes. */
static void write_ready_batches(batch_ring *ring)
{
    for (batch_slot *slot; (slot = &ring->slots[ring->oldest % ring->slot_count])->is_ready;) {
        slot->is_ready = false;
        pthread_mutex_unlock(&ring->lock);
        stream_join_batch(ring->out, &slot->stream);
        pthread_mutex_lock(&ring->lock);
        ring->oldest++;
        pthread_cond_broadcast(&ring->slot_freed);
    }
}

static void run_batch(void *context, size_t index, size_t)
{
    batch_ring *ring = context;
    pthread_mutex_lock(&ring->lock);
    while (index >= ring->oldest + ring->slot_count)
        pthread_cond_wait(&ring->slot_freed, &ring->lock);
    pthread_mutex_unlock(&ring->lock);

    batch_slot *slot = &ring->slots[index % ring->slot_count];
    slot->stream.needs_comma = false;
    size_t start = index * ring->batch_size;
    size_t end = min_u64(start + ring->batch_size, ring->count);
    ring->task(&slot->stream, ring->context, start, end);

    pthread_mutex_lock(&ring->lock);
    slot->is_ready = true;
    write_ready_batches(ring);
    pthread_mutex_unlock(&ring->lock);
}

void stream_parallel(record_stream *out, size_t count, size_t batch_size, stream_task *task,
                     void *context)
{
    size_t workers = count > 2 * batch_size && out->descriptor >= 0 ? worker_count() : 1;
    if (workers == 1) {
        task(out, context, 0, count);
        return;
    }
    batch_ring ring = {
        .out = out,
        .count = count,
        .batch_size = batch_size,
        .task = task,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slot_freed = PTHREAD_COND_INITIALIZER,
        .slots = memory_allocate(workers * SLOTS_PER_WORKER, sizeof(batch_slot)),
        .slot_count = workers * SLOTS_PER_WORKER,
    };
    for (size_t index = 0; index < ring.slot_count; index++)
        stream_open(&ring.slots[index].stream, -1, out->is_json);
    parallel_for(stream_get_pool(out), (count + batch_size - 1) / batch_size, run_batch, &ring);
    for (size_t index = 0; index < ring.slot_count; index++)
        stream_close(&ring.slots[index].stream);
    free(ring.slots);
}
