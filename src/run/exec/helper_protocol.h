/* Helper executables, beside lode, start what lode's own process cannot, such as i386 code.
 *
 * A helper gets the program's file as an open descriptor, and four arguments before the program's:
 *
 *     HELPER SETTINGS PATH STARTED_PATH ARGV0 ARGS...
 *
 * The host gets them at the end of its environment instead, since glibc keeps the address of argv.
 */
#pragma once

#include "base/bits.h"
#include "base/compiler.h"

#include <stdlib.h>

/* Even, so that the host can turn their pointers into entries of the auxiliary vector. */
enum {
    HELPER_ARGUMENT_COUNT = 4
};

enum {
    HELPER_SETTINGS_SIZE = 16
};

enum {
    HELPER_IS_VERBOSE = 1 << 0,
    HELPER_BINDS_NOW = 1 << 1,
    HELPER_TRACES = 1 << 2,
    HELPER_IS_DEBUGGED = 1 << 3,
    HELPER_HAS_EXECUTABLE_STACK = 1 << 4,
    HELPER_IS_RESTARTED = 1 << 5,
    HELPER_TLS_SIZE_SHIFT = 16, /* the size of the host's TLS segment is in the bits above */
};

/* Of the TLS segment in the host's file */
enum {
    HELPER_MAX_TLS_SIZE = 8 << 10,
    HELPER_TLS_ALIGNMENT = 64,
};

static inline size_t helper_get_tls_size(unsigned flags)
{
    return flags >> HELPER_TLS_SIZE_SHIFT;
}

static inline unsigned helper_set_tls_size(unsigned flags, size_t size)
{
    size = (size_t)align_up(min_u64(size, HELPER_MAX_TLS_SIZE), HELPER_TLS_ALIGNMENT);
    return flags % (1U << HELPER_TLS_SIZE_SHIFT) | (unsigned)size << HELPER_TLS_SIZE_SHIFT;
}

#define HELPER_CANNOT_HOST_NOTE \
    "only its own loader can start this program, which --loader=own, --trace and --now rule out"

/* How the host gets LD_PRELOAD, so that its own loader does not see it. */
#define HELPER_HIDDEN_PRELOAD "\177D_PRELOAD="

/* Called by this name, lode is itself a helper, which starts the host again with other flags. */
#define HELPER_OF_LODE "lode-run64"

typedef struct {
    int descriptor;
    unsigned flags;
    const char *path;         /* of the file, or of the source that it was made from */
    const char *started_path; /* which differs for a script */
    char **arguments;
} helper_request;

/* The flags above the descriptor, a letter for each four bits. printf and strtol would cost a small
 * program eight page faults. */
static inline void helper_write_settings(char text[HELPER_SETTINGS_SIZE + 1], int descriptor,
                                         unsigned flags)
{
    uint64_t settings = (uint64_t)flags << 32 | (uint32_t)descriptor;
    for (int index = 0; index < HELPER_SETTINGS_SIZE; index++)
        text[index] = (char)('a' + (settings >> 4 * index & 0xf));
    text[HELPER_SETTINGS_SIZE] = '\0';
}

/* Returns false if the arguments are not a request. */
static inline bool helper_read_request(char **arguments, helper_request *request)
{
    for (int index = 0; index <= HELPER_ARGUMENT_COUNT; index++) {
        if (!arguments[index])
            return false;
    }
    uint64_t settings = 0;
    for (int index = 0; index < HELPER_SETTINGS_SIZE; index++) {
        if (arguments[1][index] < 'a' || arguments[1][index] > 'p')
            return false;
        settings |= (uint64_t)(arguments[1][index] - 'a') << 4 * index;
    }
    request->descriptor = (int)(uint32_t)settings;
    request->flags = (unsigned)(settings >> 32);
    request->path = arguments[2];
    request->started_path = arguments[3];
    request->arguments = arguments + HELPER_ARGUMENT_COUNT;
    return true;
}
