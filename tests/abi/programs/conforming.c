#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

double many(long a, long b, long c, long d, long e, long f, long g, long h, double x);
void print(double x);
void sort(int *items, size_t count);
int descend(int depth);
int assert_callee_violation(int depth);
int jump_back(void);
int choose(long which);
int length(const char *text);
void spin(void);
void on_signal(int number);

int assert_callee_violation(int depth)
{
    return descend(depth);
}

static void *work(void *total)
{
    for (int round = 0; round < 200; round++)
        *(int *)total += descend(50);
    return NULL;
}

int main(void)
{
    int items[] = {3, 1, 2};
    sort(items, 3);
    print(many(1, 2, 3, 4, 5, 6, 7, 8, 0.5));
    printf("%d %d %d %d %d %d %d\n", items[0], descend(10000), jump_back(), choose(0), choose(1),
           length("four"), length(NULL));

    pthread_t threads[4];
    int totals[4] = {0};
    for (int index = 0; index < 4; index++)
        pthread_create(&threads[index], NULL, work, &totals[index]);
    for (int index = 0; index < 4; index++)
        pthread_join(threads[index], NULL);
    printf("%d\n", totals[0] + totals[1] + totals[2] + totals[3]);

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    spin();
    return 0;
}
