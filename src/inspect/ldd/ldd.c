#include "inspect/ldd/ldd.h"

#include "inspect/ldd/graph.h"

#include <errno.h>

enum {
    FILES_PER_BATCH = 8,
};

typedef struct {
    record_stream *out;
    const ldd_options *options;
    ldd_graph graph;
} ldd_job;

/* ---- ldd's list ---- */

/* Scripts expect an address, and nothing has been loaded. */
static void end_line(const ldd_job *job)
{
    stream_text(job->out,
                job->graph.search.format.is_64 ? " (0x0000000000000000)\n" : " (0x00000000)\n");
}

static void print_vdso(const ldd_job *job)
{
    const dl_search *search = &job->graph.search;
    if (search->root || (search->machine != EM_X86_64 && search->machine != EM_386))
        return;
    stream_text(job->out, search->machine == EM_386 ? "\tlinux-gate.so.1" : "\tlinux-vdso.so.1");
    end_line(job);
}

static const char *describe_miss(const ldd_miss *miss)
{
    return miss->error == ENOEXEC ? "it is for another machine" : strerror(miss->error);
}

static void write_json_details(record_stream *out, const ldd_node *node)
{
    stream_json_flag(out, "found", node->requester.path != NULL);
    stream_json_text(out, "path", node->requester.path);
    stream_json_text(out, "needed_by", node->loader->requester.path);
    stream_json_text(out, "rule", node->requester.path ? dl_get_rule_name(node->rule) : NULL);
    stream_json_text(out, "rule_of", node->rule_owner ? node->rule_owner->path : NULL);
    stream_open_list(out, "needs");
    for (size_t index = 0; index < node->need_count; index++)
        stream_json_text(out, "", node->needs[index].name);
    stream_close_list(out);
    stream_open_list(out, "tried");
    for (const ldd_miss *miss = node->misses; miss; miss = miss->next) {
        stream_open_record(out, NULL);
        stream_json_text(out, "path", miss->path);
        stream_json_text(out, "rule", dl_get_rule_name(miss->rule));
        stream_json_text(out, "rule_of", miss->owner ? miss->owner->path : NULL);
        stream_json_text(out, "cause", describe_miss(miss));
        stream_close_record(out);
    }
    stream_close_list(out);
}

static void print_library(const ldd_job *job, const ldd_node *node)
{
    record_stream *out = job->out;
    const char *path = node->requester.path;
    stream_open_record(out, NULL);
    stream_print(out, "\t{name}%s", node->name);
    if (!path || strcmp(path, node->name) != 0)
        stream_print(out, " => %s", path ? path : "not found");
    if (path)
        end_line(job);
    else
        stream_char(out, '\n');
    if (out->is_json)
        write_json_details(out, node);
    stream_close_record(out);
}

static void print_list(const ldd_job *job)
{
    const ldd_graph *graph = &job->graph;
    stream_open_list(job->out, "libraries");
    if (graph->nodes.count == 1)
        stream_text(job->out, "\tstatically linked\n");
    for (size_t index = 1; index < graph->nodes.count; index++) {
        bool is_interpreter = graph->nodes.items[index] == graph->interpreter;
        if (index == 1 && !is_interpreter)
            print_vdso(job);
        print_library(job, graph->nodes.items[index]);
        if (index == 1 && is_interpreter)
            print_vdso(job);
    }
    stream_close_list(job->out);
}

/* ---- The tree ---- */

static void print_rule(record_stream *out, dl_rule rule, const dl_requester *owner)
{
    stream_print(out, " (%s%s%s)", dl_get_rule_name(rule), owner ? " of " : "",
                 owner ? owner->path : "");
}

static void print_branches(record_stream *out, const ldd_node *user, lode_buffer *indent);

/* A library's needs are shown below the file that first needs it, whose run paths found it. */
static void print_branch(record_stream *out, const ldd_node *user, const ldd_need *need,
                         bool is_last, lode_buffer *indent)
{
    const ldd_node *node = need->node;
    stream_raw(out, buffer_string(indent));
    stream_text(out, is_last ? "└─ " : "├─ ");
    stream_print(out, "%s", need->name);
    if (node->loader != user) {
        stream_char(out, '\n');
        return;
    }
    stream_print(out, " => %s", node->requester.path ? node->requester.path : "not found");
    if (node->requester.path)
        print_rule(out, node->rule, node->rule_owner);
    stream_char(out, '\n');

    size_t size = indent->count;
    buffer_append_string(indent, is_last ? STRING("   ") : STRING("│  "));
    for (const ldd_miss *miss = node->misses; miss; miss = miss->next) {
        stream_raw(out, buffer_string(indent));
        stream_print(out, "tried %s", miss->path);
        print_rule(out, miss->rule, miss->owner);
        if (miss->error != ENOENT)
            stream_print(out, ": %s", describe_miss(miss));
        stream_char(out, '\n');
    }
    print_branches(out, node, indent);
    indent->count = size;
}

static void print_branches(record_stream *out, const ldd_node *user, lode_buffer *indent)
{
    for (size_t index = 0; index < user->need_count; index++)
        print_branch(out, user, &user->needs[index], index + 1 == user->need_count, indent);
}

/* Before the file's own needs come a missing interpreter, and LD_PRELOAD's libraries. */
static void print_tree(const ldd_job *job)
{
    const ldd_node *file = job->graph.nodes.items[0];
    lode_buffer indent = {0};
    stream_print(job->out, "%s\n", file->name);
    VECTOR_EACH (node, &job->graph.nodes) {
        bool is_extra = (*node)->loader == file;
        for (size_t index = 0; index < file->need_count; index++)
            is_extra &= file->needs[index].node != *node;
        if (is_extra)
            print_branch(job->out, file, &(ldd_need){(*node)->name, *node}, false, &indent);
    }
    print_branches(job->out, file, &indent);
    VECTOR_FREE(&indent);
}

/* ---- Versions ---- */

static const char *dot_before(const char *path)
{
    return strchr(path, '/') ? "" : "./";
}

static bool has_version(const ldd_node *library, const char *name)
{
    for (size_t index = 0; index < library->version_count && !library->versions[index].file;
         index++) {
        if (strcmp(library->versions[index].name, name) == 0)
            return true;
    }
    return false;
}

static bool defines_versions(const ldd_node *node)
{
    return node->version_count && !node->versions[0].file;
}

/* glibc's ldd has these first, on standard output. */
static void print_missing_versions(const ldd_job *job)
{
    const char *name = job->graph.nodes.items[0]->name;
    VECTOR_EACH (item, &job->graph.nodes) {
        const ldd_node *user = *item;
        for (size_t index = 0; index < user->version_count; index++) {
            const ldd_version *version = &user->versions[index];
            const ldd_node *library =
                version->file ? ldd_graph_find(&job->graph, version->file) : NULL;
            if (!library || has_version(library, version->name))
                continue;
            stream_print(job->out, "%s%s: %s: ", dot_before(name), name, library->requester.path);
            if (defines_versions(library))
                stream_print(job->out, "%sversion `%s' not found", version->is_weak ? "weak " : "",
                             version->name);
            else
                stream_text(job->out, "no version information available");
            stream_print(job->out, " (required by %s%s)\n", user->loader ? "" : dot_before(name),
                         user->requester.path);
        }
    }
}

static void print_version(const ldd_job *job, const ldd_node *user, const ldd_version *version)
{
    record_stream *out = job->out;
    const ldd_node *library = ldd_graph_find(&job->graph, version->file);
    bool is_found = library && has_version(library, version->name);
    stream_open_record(out, NULL);
    stream_json_text(out, "needed_by", user->requester.path);
    stream_print(out, "\t\t{library}%s ({version}%s) %s=> %s\n", version->file, version->name,
                 version->is_weak ? "[WEAK] " : "",
                 is_found ? library->requester.path : "not found");
    stream_json_flag(out, "found", is_found);
    stream_close_record(out);
}

static void print_versions(const ldd_job *job)
{
    const char *heading = "\n\tVersion information:\n";
    stream_open_list(job->out, "versions");
    VECTOR_EACH (item, &job->graph.nodes) {
        const ldd_node *user = *item;
        if (!user->version_count || !user->versions[user->version_count - 1].file)
            continue;
        stream_text(job->out, heading);
        heading = "";
        stream_print(job->out, "\t%s%s:\n", user->loader ? "" : dot_before(user->name),
                     user->requester.path);
        for (size_t index = 0; index < user->version_count; index++) {
            if (user->versions[index].file)
                print_version(job, user, &user->versions[index]);
        }
    }
    stream_close_list(job->out);
}

/* ---- Files ---- */

static void print_file(ldd_job *job, const char *path)
{
    record_stream *out = job->out;
    bool shows_tree = job->options->shows_tree && !out->is_json;
    stream_open_record(out, NULL);
    stream_json_text(out, "file", path);
    if (job->options->path_count > 1 && !shows_tree)
        stream_print(out, "%s:\n", path);
    bool is_dynamic = ldd_graph_build(&job->graph, path, &out->report);
    stream_json_flag(out, "dynamic", is_dynamic);
    if (is_dynamic) {
        stream_json_text(out, "interpreter", job->graph.nodes.items[0]->interpreter);
        print_missing_versions(job);
        if (shows_tree)
            print_tree(job);
        else
            print_list(job);
        if (job->options->shows_versions || out->is_json)
            print_versions(job);
    }
    stream_close_record(out);
}

static void print_files(record_stream *out, void *options, size_t start, size_t end)
{
    ldd_job job = {.out = out, .options = options};
    job.graph.search.root = job.options->root;
    for (size_t index = start; index < end; index++)
        print_file(&job, job.options->paths[index]);
    ldd_graph_free(&job.graph);
}

void ldd_print(record_stream *out, const ldd_options *options)
{
    stream_open_list(out, NULL);
    stream_parallel(out, options->path_count, FILES_PER_BATCH, print_files, (void *)options);
    stream_close_list(out);
}
