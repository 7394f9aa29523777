#include "inspect/ldd/graph.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    ldd_graph *graph;
    lode_report *report;
    ldd_miss **last_miss;
} graph_builder;

static const char *copy_string(ldd_graph *graph, const char *text)
{
    return arena_string(&graph->arena, string_from(text)).data;
}

/* ---- Names ---- */

ldd_node *ldd_graph_find(const ldd_graph *graph, const char *name)
{
    uint32_t number = map_get(&graph->name_numbers, string_from(name));
    return number ? graph->names.items[number - 1].node : NULL;
}

static void add_name(ldd_graph *graph, const char *name, ldd_node *node)
{
    map_entry *entry = name ? map_insert(&graph->name_numbers, string_from(name)) : NULL;
    if (entry && !entry->id) {
        VECTOR_PUSH(&graph->names, (ldd_need){name, node});
        entry->id = (uint32_t)graph->names.count;
    }
}

/* ---- Libraries ---- */

static void record_miss(void *context, const dl_candidate *candidate, int error)
{
    graph_builder *builder = context;
    ldd_miss *miss = ARENA_NEW(&builder->graph->arena, ldd_miss);
    *miss = (ldd_miss){NULL, copy_string(builder->graph, candidate->path), candidate->rule,
                       candidate->owner, error};
    *builder->last_miss = miss;
    builder->last_miss = &miss->next;
}

static ldd_node *find_by_file(const ldd_graph *graph, const struct stat *status)
{
    VECTOR_EACH (name, &graph->names) {
        if (name->node->inode == status->st_ino && name->node->device == status->st_dev)
            return name->node;
    }
    return NULL;
}

static const char *make_absolute(ldd_graph *graph, const char *path)
{
    char directory[PATH_MAX];
    if (path[0] == '/')
        return path;
    if (!getcwd(directory, sizeof directory))
        return "/";
    return arena_format(&graph->arena, "%s/%s", directory, path).data;
}

/* One that is not found is searched for again for each file that needs it. */
static ldd_node *find_or_add_library(graph_builder *builder, const ldd_node *user, const char *name)
{
    ldd_graph *graph = builder->graph;
    ldd_node *node = ldd_graph_find(graph, name);
    if (node)
        return node;
    node = ARENA_NEW(&graph->arena, ldd_node);
    *node = (ldd_node){.name = name, .loader = user, .requester.loader = &user->requester};
    builder->last_miss = &node->misses;
    dl_image image;
    dl_candidate candidate;
    if (!dl_search_find(&graph->search, &user->requester, name, &image, &candidate))
        return node;

    ldd_node *same = find_by_file(graph, &image.status);
    if (!same) {
        node->misses = NULL;
        node->requester.path = copy_string(graph, candidate.path);
        node->requester.absolute_path = make_absolute(graph, node->requester.path);
        node->rule = candidate.rule;
        node->rule_owner = candidate.owner;
        elf_header header;
        const char *error = ldd_read_node(node, &image, &header, &graph->arena);
        if (error)
            report_error(builder->report, FILE_LOCATION(candidate.path),
                         "%s needs this as a library, but: %s", user->requester.path, error);
        add_name(graph, node->soname, node);
    }
    close(image.descriptor);
    add_name(graph, name, same ? same : node);
    return same ? same : node;
}

/* The interpreter is there from the start, and is added to the list when it is needed. */
static void add_to_list(ldd_graph *graph, ldd_node *node, const ldd_node *user)
{
    if (node->is_listed)
        return;
    node->is_listed = true;
    node->loader = user;
    VECTOR_PUSH(&graph->nodes, node);
    /* glibc puts the interpreter before the libraries that it has just failed to find. */
    ldd_node **candidate = VECTOR_LAST(&graph->nodes);
    for (; node == graph->interpreter && !candidate[-1]->requester.path; candidate--) {
        candidate[0] = candidate[-1];
        candidate[-1] = node;
    }
}

static void add_interpreter(graph_builder *builder, ldd_node *file)
{
    ldd_graph *graph = builder->graph;
    const char *path = file->interpreter;
    if (!path && !graph->search.root && graph->search.machine == EM_X86_64)
        path = DL_INTERPRETER_64;
    if (!path && !graph->search.root && graph->search.machine == EM_386)
        path = DL_INTERPRETER_32;
    graph->interpreter = path && file->need_count ? find_or_add_library(builder, file, path) : NULL;
    if (graph->interpreter && !graph->interpreter->requester.path && file->interpreter)
        add_to_list(graph, graph->interpreter, file);
}

static void add_preloads(graph_builder *builder, const ldd_node *file)
{
    ldd_graph *graph = builder->graph;
    const char *variable = graph->search.root ? NULL : getenv("LD_PRELOAD");
    char *rest = variable ? (char *)copy_string(graph, variable) : NULL;
    for (const char *name; rest && (name = strtok_r(NULL, ": ", &rest));) {
        ldd_node *node = find_or_add_library(builder, file, name);
        if (node->requester.path)
            add_to_list(graph, node, file);
    }
}

/* What a search has learnt serves the next file too, if that is for the same machine. */
static void configure_search(dl_search *search, const elf_header *header)
{
    if (search->machine == header->machine && search->format.is_64 == header->format.is_64 &&
        search->format.is_big_endian == header->format.is_big_endian &&
        search->flags == header->flags)
        return;
    dl_search_release_cache(search);
    *search = (dl_search){.machine = header->machine,
                          .format = header->format,
                          .flags = header->flags,
                          .root = search->root};
}

static bool read_file(ldd_graph *graph, ldd_node *file, lode_report *report)
{
    const char *path = file->requester.path;
    struct stat status;
    dl_image image;
    bool is_special = stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    int error = is_special ? 0 : dl_image_open(&image, path);
    if (is_special || error) {
        report_error(report, FILE_LOCATION(path), "%s",
                     error ? strerror(error) : "not a regular file");
        return false;
    }
    elf_header header;
    const char *message = ldd_read_node(file, &image, &header, &graph->arena);
    close(image.descriptor);
    if (message) {
        report_error(report, FILE_LOCATION(path), "%s", message);
        return false;
    }

    configure_search(&graph->search, &header);
    char real_path[PATH_MAX];
    bool follows_links = file->interpreter && realpath(path, real_path);
    file->requester.absolute_path =
        follows_links ? copy_string(graph, real_path) : make_absolute(graph, path);
    return true;
}

bool ldd_graph_build(ldd_graph *graph, const char *path, lode_report *report)
{
    graph->nodes.count = 0;
    graph->names.count = 0;
    map_free(&graph->name_numbers);
    ldd_node *file = ARENA_NEW(&graph->arena, ldd_node);
    *file = (ldd_node){.name = path, .requester.path = path, .is_listed = true};
    if (!read_file(graph, file, report))
        return false;

    graph_builder builder = {graph, report, NULL};
    graph->search.program = &file->requester;
    graph->search.library_path = getenv("LD_LIBRARY_PATH");
    graph->search.observe_miss = record_miss;
    graph->search.context = &builder;
    VECTOR_PUSH(&graph->nodes, file);
    add_name(graph, file->soname, file);
    add_interpreter(&builder, file);
    add_preloads(&builder, file);
    for (size_t next = 0; next < graph->nodes.count; next++) {
        ldd_node *user = graph->nodes.items[next];
        for (ldd_need *need = user->needs; need < user->needs + user->need_count; need++) {
            need->node = find_or_add_library(&builder, user, need->name);
            add_to_list(graph, need->node, user);
        }
    }
    return true;
}

void ldd_graph_free(ldd_graph *graph)
{
    dl_search_release_cache(&graph->search);
    arena_free(&graph->arena);
    VECTOR_FREE(&graph->nodes);
    VECTOR_FREE(&graph->names);
    map_free(&graph->name_numbers);
}
