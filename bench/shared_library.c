/* Opens a library and looks its functions up, and prints the seconds for bench/libraries.py: of the
 * opening, of a first look-up, and of a later one.
 *
 * usage: shared_library LIBRARY <NAMES
 *
 * It uses the system's calls, or with USE_DL or USE_PE, those of lode/dl.h or lode/pe.h. */
#include "now.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined USE_DL
#include "lode/dl.h"
#define OPEN(path) lode_dl_open(lode_dl_create(NULL, NULL), path, 0, NULL)
#define FIND(library, name) lode_dl_symbol(library, name, NULL)
#elif defined USE_PE
#include "lode/pe.h"
#define OPEN(path) lode_pe_open(path, &(lode_pe_error){0})
#define FIND(library, name) lode_pe_function(library, name)
#elif defined _WIN32
#include <windows.h>
#define OPEN(path) LoadLibraryA(path)
#define FIND(library, name) GetProcAddress(library, name)
#else
#include <dlfcn.h>
#define OPEN(path) dlopen(path, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#endif

enum {
    LOOK_UPS = 200000,
    MOST_NAMES = 100000,
};

static char *names[MOST_NAMES];
static size_t name_count;

static double time_look_ups(void *library, size_t count)
{
    double start = now();
    for (size_t done = 0, next = 0; done < count; done++) {
        if (!FIND(library, names[next]))
            exit(EXIT_FAILURE);
        next = next + 1 < name_count ? next + 1 : 0;
    }
    return (now() - start) / (double)count;
}

int main(int count, char **words)
{
    for (char name[4096]; name_count < MOST_NAMES && scanf("%4095s", name) == 1;)
        names[name_count++] = strdup(name);
    if (count != 2 || !name_count)
        return EXIT_FAILURE;
    double start = now();
    void *library = OPEN(words[1]);
    double opening = now() - start;
    if (!library)
        return EXIT_FAILURE;
    double first = time_look_ups(library, name_count);
    time_look_ups(library, LOOK_UPS);
    printf("%g %g %g\n", opening, first, time_look_ups(library, LOOK_UPS));
    return EXIT_SUCCESS;
}
