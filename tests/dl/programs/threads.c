/* Uses a library's thread-local variables in a thread that is older than the library, in the main
 * one, and in newer ones, one of them with the smallest stack. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>

long first_step(void);

static _Thread_local long own = 100;
static long (*late_step)(void);
static pthread_barrier_t opened;

static void *use_variables(void *unused)
{
    volatile char frame[6000] = {0};
    first_step();
    late_step();
    own += first_step() + 1000 * late_step() + frame[0];
    *(long *)unused = own;
    return NULL;
}

static void *wait_and_use(void *result)
{
    pthread_barrier_wait(&opened);
    return use_variables(result);
}

int main(int count, char **words)
{
    (void)count;
    long results[4];
    pthread_t thread;
    pthread_barrier_init(&opened, NULL, 2);
    pthread_create(&thread, NULL, wait_and_use, &results[0]);
    void *library = dlopen(words[1], RTLD_LAZY);
    late_step = dlsym(library, "late_step");
    pthread_barrier_wait(&opened);
    pthread_join(thread, NULL);
    use_variables(&results[1]);

    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN);
    pthread_create(&thread, &small, use_variables, &results[2]);
    pthread_join(thread, NULL);
    long seen = *(long *)dlsym(library, "late_number");

    dlclose(library);
    late_step = dlsym(dlopen(words[1], RTLD_NOW), "late_step");
    use_variables(&results[3]);

    double (*logarithm)(double) = dlsym(dlopen("libm.so.6", RTLD_NOW), "log");
    errno = 0;
    logarithm(-1);
    printf("%ld %ld %ld %ld %ld %d\n", results[0], results[1], results[2], results[3], seen, errno);
}
