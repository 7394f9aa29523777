/* A file and its libraries, in the order in which the dynamic linker would load them. */
#pragma once

#include "base/arena.h"
#include "base/diagnostics.h"
#include "base/hash_map.h"
#include "dl/search/search.h"

typedef struct ldd_node ldd_node;

typedef struct {
    const char *file; /* that should define it; NULL for one that is defined here */
    const char *name;
    bool is_weak;
} ldd_version;

typedef struct {
    const char *name;
    ldd_node *node;
} ldd_need;

typedef struct ldd_miss {
    struct ldd_miss *next;
    const char *path;
    dl_rule rule;
    const dl_requester *owner;
    int error;
} ldd_miss;

struct ldd_node {
    const char *name;       /* as it was first requested */
    dl_requester requester; /* its path is NULL if it was not found */
    const ldd_node *loader;
    dl_rule rule;
    const dl_requester *rule_owner;
    ldd_miss *misses; /* only if it was not found */

    const char *soname;
    const char *interpreter;
    ldd_need *needs;
    size_t need_count;
    ldd_version *versions; /* those that it defines, and then those that it needs */
    size_t version_count;
    dev_t device;
    ino_t inode;
    bool is_listed;
};

/* A zeroed one with its search's root set can be built again and again. */
typedef struct {
    dl_search search;
    lode_arena arena;
    VECTOR(ldd_node *) nodes; /* the file itself first */
    ldd_node *interpreter;
    VECTOR(ldd_need) names; /* by which a library was found, or calls itself */
    lode_map name_numbers;  /* from 1 */
} ldd_graph;

/* False after an error. */
bool ldd_graph_build(ldd_graph *graph, const char *path, lode_report *report);
void ldd_graph_free(ldd_graph *graph);

/* The library that was found for a name, or NULL. */
ldd_node *ldd_graph_find(const ldd_graph *graph, const char *name);

/* Reads the dynamic section into the node. Returns what is wrong with the file, or NULL. */
const char *ldd_read_node(ldd_node *node, const dl_image *image, elf_header *header,
                          lode_arena *arena);
