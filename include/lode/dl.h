/* Loads x86-64 shared libraries into a program that uses glibc 2.35 or later, in place of dlopen.
 *
 *     lode_dl_error error;
 *     lode_dl_space *space = lode_dl_create(NULL, &error);
 *     lode_dl_library *zlib = lode_dl_open(space, "libz.so.1", 0, &error);
 *     const char *(*version)(void) = lode_dl_symbol(zlib, "zlibVersion", &error);
 *     lode_dl_destroy(space);
 *
 * A function that fails returns NULL and fills in the error, which may itself be NULL. All may be
 * called from any thread. docs/dynamic.md is the guide. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    LODE_DL_OK,
    LODE_DL_NO_MEMORY,
    LODE_DL_LIBRARY_NOT_FOUND,
    LODE_DL_NOT_A_LIBRARY, /* another kind of file, or one that is cut short */
    LODE_DL_BAD_FILE,
    LODE_DL_VERSION_NOT_FOUND,
    LODE_DL_SYMBOL_NOT_FOUND,
    LODE_DL_UNSUPPORTED,
} lode_dl_status;

/* Text that does not fit is cut short. Names in it are as the files have them. */
typedef struct {
    lode_dl_status status;
    char message[1020]; /* one line */
    char notes[3072];   /* any number of lines, such as the places that were tried */
} lode_dl_error;

/* A namespace. Its libraries see each other and the process's C library, and nothing else, so two
 * namespaces can hold two versions of one library, or two copies of its variables. */
typedef struct lode_dl_space lode_dl_space;
typedef struct lode_dl_library lode_dl_library;

/* Zero is the default of every field. */
typedef struct {
    /* Is asked first for each symbol that a library does not define itself, and returns an address,
     * or NULL to leave it to the other libraries. `version` may be NULL. */
    void *(*supply)(void *context, const char *name, const char *version);
    void *context;
    const char *library_path; /* directories with colons between, in place of LD_LIBRARY_PATH */
} lode_dl_options;

enum {
    LODE_DL_LAZY = 1,   /* bind a function on its first call, which ends the process if it fails */
    LODE_DL_GLOBAL = 2, /* libraries opened later in the namespace see its symbols */
};

/* The options may be NULL. */
lode_dl_space *lode_dl_create(const lode_dl_options *options, lode_dl_error *error);

/* Unloads all that is in it, even libraries that ask never to be unloaded. */
void lode_dl_destroy(lode_dl_space *space);

/* Loads a library and those that it needs, and runs their constructors; after a failure, none
 * stays. A name without a slash is searched for as by dlopen. Opening it again gives the same
 * library. */
lode_dl_library *lode_dl_open(lode_dl_space *space, const char *name, unsigned flags,
                              lode_dl_error *error);

/* The bytes are copied. `name` appears in messages, and other libraries may ask for it. */
lode_dl_library *lode_dl_open_memory(lode_dl_space *space, const char *name, const void *bytes,
                                     size_t size, unsigned flags, lode_dl_error *error);

/* Looks in the library, then in those that it needs. */
void *lode_dl_symbol(lode_dl_library *library, const char *name, lode_dl_error *error);
void *lode_dl_versioned_symbol(lode_dl_library *library, const char *name, const char *version,
                               lode_dl_error *error);

/* Once for each open. What is no longer used has its destructors run, and is unloaded. */
void lode_dl_close(lode_dl_library *library);

#ifdef __cplusplus
}
#endif
