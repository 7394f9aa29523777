/* Loads a 64-bit Windows DLL into a Linux program, which can then call its exports.
 *
 *     typedef LODE_PE_CALL const char *version_function(void);
 *
 *     lode_pe_error error;
 *     lode_pe *zlib = lode_pe_open("zlib1.dll", &error);
 *     version_function *version = (version_function *)lode_pe_function(zlib, "zlibVersion");
 *     puts(version());
 *     lode_pe_close(zlib);
 *
 * It is for DLLs that compute: lode supplies the common parts of kernel32 and msvcrt, and a call
 * to any other import ends the process with its name. In the DLL, `long` has 32 bits and `wchar_t`
 * 16. Link with -llode-pe -lm. Any thread may call these functions. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For the type of every function of the DLL, and of every callback that it is given. */
#define LODE_PE_CALL __attribute__((ms_abi))

#define LODE_PE_API __attribute__((visibility("default")))

typedef struct lode_pe lode_pe;

/* Cast it to the function's real type. */
typedef void (*lode_pe_any_function)(void);

typedef struct {
    char message[512]; /* "FILE: error: CAUSE" */
} lode_pe_error;

/* Loads the DLL and those that it needs from its directory, and runs their entry points. Opening a
 * file again gives the same DLL. NULL after an error, which `error` gets unless it is NULL. */
LODE_PE_API lode_pe *lode_pe_open(const char *path, lode_pe_error *error);

/* The same from a copy of these bytes. The path names the DLL, and the directory to search. */
LODE_PE_API lode_pe *lode_pe_open_memory(const void *bytes, size_t size, const char *path,
                                         lode_pe_error *error);

/* An export, or NULL if there is none. Forwarded exports are followed. */
LODE_PE_API lode_pe_any_function lode_pe_function(lode_pe *dll, const char *name);
LODE_PE_API lode_pe_any_function lode_pe_ordinal(lode_pe *dll, unsigned ordinal);
LODE_PE_API void *lode_pe_data(lode_pe *dll, const char *name);

/* Windows code finds its thread's data through the GS register. Each function here sets that up
 * for the thread that calls it; any other thread calls this once before it calls into a DLL. */
LODE_PE_API void lode_pe_attach_thread(void);

/* Undoes one opening. The last runs the DLL's entry point again, and unmaps it. NULL is allowed. */
LODE_PE_API void lode_pe_close(lode_pe *dll);

#ifdef __cplusplus
}
#endif
