/* lode-run32: the static loader, built for i386. */
#include "run/run.h"

int main(int count, char **arguments)
{
    (void)count;
    return run_as_helper(arguments);
}
