/* Watches a GOT slot, and makes first calls with every kind of argument, from many threads. */
#include <immintrin.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

extern const ElfW(Ehdr) __ehdr_start;
extern void *_GLOBAL_OFFSET_TABLE_[];

void *own_address(void);
double add_all(long, long, long, long, long, long, double, double, double, double, double, double,
               double, double, ...);
double add_vectors(__m256d, __m256d);

static int count_slots_holding(const void *address)
{
    size_t size = 0;
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        size = entry->d_tag == DT_PLTRELSZ ? entry->d_un.d_val : size;
    int count = 0;
    for (size_t index = 0; index < size / sizeof(ElfW(Rela)); index++)
        count += ((void *volatile *)_GLOBAL_OFFSET_TABLE_)[3 + index] == address;
    return count;
}

__attribute__((target("avx"))) static double call_with_vectors(void)
{
    return add_vectors(_mm256_set_pd(1, 2, 3, 4), _mm256_set_pd(5, 6, 7, 8));
}

static pthread_barrier_t barrier;

static void *call(void *sum)
{
    pthread_barrier_wait(&barrier);
    *(double *)sum = add_all(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15.0);
    return NULL;
}

int main(void)
{
    extern void *const exported_address;
    int before = count_slots_holding(exported_address);
    own_address();
    printf("bound: %d, then %d\n", before, count_slots_holding(exported_address));

    pthread_t threads[8];
    double sums[8];
    double total = 0;
    pthread_barrier_init(&barrier, NULL, 8);
    for (int index = 0; index < 8; index++)
        pthread_create(&threads[index], NULL, call, &sums[index]);
    for (int index = 0; index < 8; index++) {
        pthread_join(threads[index], NULL);
        total += sums[index];
    }
    printf("%g %g\n", total, __builtin_cpu_supports("avx") ? call_with_vectors() : 36);
}
