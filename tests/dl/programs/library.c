/* Uses lode/dl.h on the libraries that tests/dl/library.sh builds. */
#include "lode/dl.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lode_dl_error error;

static int call(lode_dl_library *library, const char *name)
{
    int (*function)(void) = lode_dl_symbol(library, name, &error);
    assert(function);
    return function();
}

static void keeps_versions_apart(void)
{
    lode_dl_space *old = lode_dl_create(&(lode_dl_options){.library_path = "old"}, &error);
    lode_dl_space *new = lode_dl_create(&(lode_dl_options){.library_path = "new"}, &error);
    lode_dl_library *first = lode_dl_open(old, "./libuser.so", 0, &error);
    lode_dl_library *second = lode_dl_open(new, "./libuser.so", LODE_DL_LAZY, &error);
    assert(call(first, "ask") == 101);
    assert(call(first, "ask") == 102);
    assert(call(second, "ask") == 201);
    assert(lode_dl_open(old, "./libuser.so", 0, &error) == first);
    lode_dl_close(first);
    assert(call(first, "ask") == 103);
    lode_dl_close(first);
    assert(getenv("UNLOADED") && call(lode_dl_open(old, "./libuser.so", 0, &error), "ask") == 101);
    lode_dl_destroy(old);
    lode_dl_destroy(new);
}

static void opens_from_memory(void)
{
    static char bytes[1 << 16];
    size_t size = fread(bytes, 1, sizeof bytes, fopen("new/libversion.so", "rb"));
    lode_dl_space *space = lode_dl_create(NULL, &error);
    assert(!lode_dl_open_memory(space, "cut", bytes, 1000, 0, &error));
    assert(error.status == LODE_DL_NOT_A_LIBRARY && strncmp(error.message, "cut: ", 5) == 0);
    assert(lode_dl_open_memory(space, "kept", bytes, size, 0, &error));
    memset(bytes, 0, size);
    assert(call(lode_dl_open(space, "./libuser.so", 0, &error), "ask") == 201);
    lode_dl_destroy(space);
}

static void searches_beside_a_file_in_the_root(void)
{
    static char bytes[1 << 16];
    size_t size = fread(bytes, 1, sizeof bytes, fopen("librooted.so", "rb"));
    lode_dl_space *space = lode_dl_create(NULL, &error);
    assert(!lode_dl_open_memory(space, "/librooted.so", bytes, size, 0, &error));
    assert(strstr(error.notes, "tried /libversion.so"));
    lode_dl_destroy(space);
}

static int three_hundred(void)
{
    return 300;
}

static void *supply(void *expected, const char *name, const char *version)
{
    return strcmp(name, expected) == 0 && !version ? (void *)three_hundred : NULL;
}

static void takes_symbols_and_gives_errors(void)
{
    lode_dl_space *space = lode_dl_create(NULL, &error);
    assert(!lode_dl_open(space, "./libuser.so", 0, &error));
    assert(error.status == LODE_DL_LIBRARY_NOT_FOUND &&
           strstr(error.notes, "/usr/lib/libversion.so"));
    assert(!lode_dl_open(space, "./libloose.so", 0, &error));
    assert(error.status == LODE_DL_SYMBOL_NOT_FOUND && strstr(error.message, "symbol: version"));
    lode_dl_library *library = lode_dl_open(space, "old/libversion.so", LODE_DL_GLOBAL, NULL);
    assert(call(lode_dl_open(space, "./libloose.so", 0, &error), "ask") == 101);
    assert(!lode_dl_symbol(library, "absent", &error) && error.status == LODE_DL_SYMBOL_NOT_FOUND);
    assert(lode_dl_versioned_symbol(library, "puts", "GLIBC_2.2.5", &error) == (void *)puts);
    lode_dl_destroy(space);

    space = lode_dl_create(&(lode_dl_options){.supply = supply, .context = (char[]){"version"}},
                           &error);
    assert(call(lode_dl_open(space, "./libloose.so", 0, &error), "ask") == 301);
    lode_dl_destroy(space);
}

static void *churn(void *space)
{
    for (int round = 0; round < 200; round++) {
        lode_dl_library *library = lode_dl_open(space, "./libuser.so", LODE_DL_LAZY, NULL);
        assert(call(library, "ask") > 100);
        lode_dl_close(library);
    }
    return NULL;
}

static void serves_threads(void)
{
    lode_dl_space *space = lode_dl_create(&(lode_dl_options){.library_path = "old"}, &error);
    pthread_t threads[4];
    for (int index = 0; index < 4; index++)
        pthread_create(&threads[index], NULL, churn, space);
    for (int index = 0; index < 4; index++)
        pthread_join(threads[index], NULL);
    lode_dl_destroy(space);
}

int main(void)
{
    keeps_versions_apart();
    opens_from_memory();
    searches_beside_a_file_in_the_root();
    takes_symbols_and_gives_errors();
    serves_threads();
    lode_dl_library *library = lode_dl_open(lode_dl_create(NULL, &error), "./libcxx.so", 0, &error);
    assert(call(library, "catch_own") == 5);
    void *own = lode_dl_symbol(library, "catch_own", &error);
    for (int round = 0; round < 1000; round++) { /* enough for the library to get its index */
        assert(lode_dl_symbol(library, "catch_own", &error) == own);
        assert(lode_dl_symbol(library, "stdout", &error) == &stdout);
        assert(!lode_dl_symbol(library, "catch_ow", NULL));
    }
}
