/* Finds a library's file by glibc's rules, for the dynamic linker and ldd. It allocates nothing.
 *
 * A name with a slash is a path. Any other is searched for in
 *   1. the RPATH of the file that needs it, of the file that needed that one, and so on up to the
 *      program, unless the first has a RUNPATH;
 *   2. LD_LIBRARY_PATH;
 *   3. the RUNPATH of the file that needs it;
 *   4. the system cache;
 *   5. the system's directories.
 * In each directory, the subdirectories for this processor come first. A file for another machine
 * is passed over. */
#pragma once

#include "dl/map_segments.h"
#include "dl/search/hwcaps.h"
#include "elf/records.h"

#include <limits.h>

/* A file that needs libraries. */
typedef struct dl_requester {
    const char *path;
    const char *absolute_path; /* whose directory is $ORIGIN; for the program, without links */
    const char *rpath;         /* each of these two may be NULL */
    const char *runpath;
    bool skips_system_directories;     /* -z nodefaultlib */
    const struct dl_requester *loader; /* the file that first needed this one, or NULL */
} dl_requester;

/* $ORIGIN: the file's directory. */
lode_string dl_get_origin(const dl_requester *requester);

typedef enum {
    DL_RULE_PATH,
    DL_RULE_RPATH,
    DL_RULE_LIBRARY_PATH,
    DL_RULE_RUNPATH,
    DL_RULE_LD_SO_CACHE,
    DL_RULE_SYSTEM_DIRECTORY,
} dl_rule;

/* "RPATH", "the system cache", and so on. */
const char *dl_get_rule_name(dl_rule rule);

typedef struct {
    dl_rule rule;
    const dl_requester *owner; /* of the RPATH or RUNPATH, or NULL */
    char path[PATH_MAX];
} dl_candidate;

/* `error` is an errno value: ENOEXEC for another machine's file. */
typedef void dl_miss_observer(void *context, const dl_candidate *candidate, int error);

typedef struct {
    uint64_t hash;           /* of its path */
    uint32_t subdirectories; /* a bit for each of the hardware's that may exist */
} dl_known_directory;

typedef struct {
    uint16_t machine;
    elf_format format;
    uint32_t flags;           /* from the program's ELF header */
    const char *root;         /* NULL, or the directory that stands for "/", with no last slash */
    const char *library_path; /* may be NULL */
    const dl_requester *program; /* may be NULL */
    bool is_secure; /* AT_SECURE: $ORIGIN leads nowhere, since a hard link could change it */
    dl_miss_observer *observe_miss;
    void *context;

    /* Cached state; initially zero. */
    lode_string ld_so_cache;
    bool has_tried_ld_so_cache;
    bool knows_hwcaps;
    dl_hwcaps hwcaps;
    char library_directory[48];         /* $LIB */
    dl_known_directory directories[32]; /* by hash; a later one pushes an earlier one out */
} dl_search;

/* On success, `image` is open and its path is the one in `candidate`. */
bool dl_search_find(dl_search *search, const dl_requester *requester, const char *name,
                    dl_image *image, dl_candidate *candidate);

/* Whether the requester has directories to search that a program without run paths would not have.
 */
bool dl_search_has_run_paths(const dl_search *search, const dl_requester *requester);

/* Unmaps ld.so.cache. A later search reads it again. */
void dl_search_release_cache(dl_search *search);
