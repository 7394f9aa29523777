/* Loads the DT_NEEDED dependencies of shared libraries, as the dynamic linker will.
 *
 * What any of these libraries uses or defines must be exported if the program has it, and what it
 * uses must be defined somewhere, in the required version, or the program would fail when it runs.
 */
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/passes.h"
#include "link/script/script.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"
#include "link/symbol/symbol_versions.h"
#include "link/target/target.h"

#include <glob.h>

enum {
    MAX_INCLUDE_DEPTH = 8
};

typedef struct {
    linker *link;
    object_vector libraries; /* the link's own, then those that only libraries need */
    lode_map sonames;
} library_closure;

/* ---- Finding a library ---- */

static bool try_directory(linker *link, lode_string directory, const char *name, found_file *file)
{
    const char *path = arena_format(&link->arena, "%.*s/%s", STRING_ARGS(directory), name).data;
    return directory.size && open_file(link, path, file) == 0 &&
           get_object_target(file->contents) == link->target;
}

/* The size of "$NAME" or "${NAME}" at the start of `text`, or 0. */
static size_t measure_token(lode_string text, lode_string name)
{
    if (!string_starts_with(text, STRING("$")))
        return 0;
    bool has_braces = string_starts_with(text, STRING("${"));
    lode_string rest = string_skip(text, 1 + has_braces);
    if (!string_starts_with(rest, name) ||
        (has_braces && !string_starts_with(string_skip(rest, name.size), STRING("}"))))
        return 0;
    return name.size + (has_braces ? 3 : 1);
}

/* Replaces $ORIGIN, $LIB and a system root prefix. */
static lode_string expand_directory(linker *link, lode_string directory, const input_file *user)
{
    const char *slash = strrchr(user->path, '/');
    lode_buffer expanded = {};
    for (size_t size; directory.size; directory = string_skip(directory, max_u64(size, 1))) {
        if ((size = measure_token(directory, STRING("ORIGIN"))))
            buffer_append_string(&expanded,
                                 slash ? (lode_string){user->path, (size_t)(slash - user->path)}
                                       : STRING("."));
        else if ((size = measure_token(directory, STRING("LIB"))))
            buffer_append_string(&expanded, link->format.is_64 ? STRING("lib64") : STRING("lib"));
        else
            VECTOR_PUSH(&expanded, directory.data[0]);
    }
    const char *path = arena_string(&link->arena, buffer_string(&expanded)).data;
    VECTOR_FREE(&expanded);
    return string_from(expand_sysroot(link, path));
}

/* The list has colons between its directories, and may be NULL. An absolute directory of a run path
 * is in the target's file system, and so is tried below the system root first. */
static bool try_list(linker *link, const char *list, bool is_run_path, const input_file *user,
                     const char *name, found_file *file)
{
    const char *root = is_run_path ? link->options->sysroot : nullptr;
    for (const char *end; list && *list; list = end + (*end == ':')) {
        end = strchrnul(list, ':');
        lode_string directory =
            expand_directory(link, (lode_string){list, (size_t)(end - list)}, user);
        if ((root && *list == '/' &&
             try_directory(link, arena_join(&link->arena, string_from(root), directory), name,
                           file)) ||
            try_directory(link, directory, name, file))
            return true;
    }
    return false;
}

/* ld.so.conf lists directories, and after "include" a pattern for more such files. */
static bool try_configured(linker *link, const char *pattern, unsigned depth, const char *name,
                           found_file *file)
{
    const char *root = link->options->sysroot ? link->options->sysroot : "";
    const char *base = pattern[0] == '/' ? "" : "/etc/";
    glob_t paths = {0};
    glob(arena_format(&link->arena, "%s%s%s", root, base, pattern).data, 0, NULL, &paths);
    bool is_found = false;
    for (size_t index = 0; index < paths.gl_pathc && depth < MAX_INCLUDE_DEPTH; index++) {
        lode_file list;
        if (file_open(&list, paths.gl_pathv[index]) != 0)
            continue;
        char *rest = (char *)arena_string(&link->arena, list.contents).data;
        file_close(&list);
        while (rest && !is_found) {
            char *line = strsep(&rest, "\n");
            char *word = strtok_r(strsep(&line, "#"), " \t\r", &line);
            bool includes = word && strcmp(word, "include") == 0;
            if (includes && (word = strtok_r(NULL, " \t\r", &line)))
                is_found = try_configured(link, word, depth + 1, name, file);
            else if (word)
                is_found =
                    try_directory(link, arena_format(&link->arena, "%s%s", root, word), name, file);
        }
    }
    globfree(&paths);
    return is_found;
}

static bool find_needed(linker *link, const input_file *user, const char *name, found_file *file)
{
    if (strchr(name, '/'))
        return open_file(link, name, file) == 0;
    const link_names *given[] = {&link->options->needed_directories, &link->options->run_paths};
    for (size_t index = 0; index < COUNT_OF(given); index++) {
        VECTOR_EACH (list, given[index]) {
            if (try_list(link, *list, given[index] == &link->options->run_paths, user, name, file))
                return true;
        }
    }
    const char *lists[] = {getenv("LD_RUN_PATH"), getenv("LD_LIBRARY_PATH"),
                           user->library->run_path};
    for (size_t index = 0; index < COUNT_OF(lists); index++) {
        if (try_list(link, lists[index], lists[index] == user->library->run_path, user, name, file))
            return true;
    }
    return find_in_directories(link, name, file) ||
           try_configured(link, "ld.so.conf", 0, name, file);
}

static input_file *find_source_library(const linker *link, const char *soname)
{
    VECTOR_EACH (source, &link->sources) {
        if (source->kind == SOURCE_LIBRARY && strcmp(source->object->library->soname, soname) == 0)
            return source->object;
    }
    return NULL;
}

/* NULL if the file is not a valid library. */
static input_file *open_library(linker *link, found_file file, const char *name)
{
    input_file *library = ARENA_NEW(&link->arena, input_file);
    library->path = file.path;
    library->contents = file.contents;
    library->library = ARENA_NEW(&link->arena, shared_file);
    library->library->soname = name;
    object_open(link, library, &link->workers[0]);
    VECTOR_FREE(&library->report.text);
    return library->is_open ? library : NULL;
}

static input_file *open_needed(linker *link, const input_file *user, const char *name)
{
    input_file *library = find_source_library(link, name);
    found_file file;
    if (!library && find_needed(link, user, name, &file) &&
        (library = open_library(link, file, name)))
        match_known_names(link, library);
    return library;
}

/* ---- --copy-dt-needed-entries ---- */

/* Adds the dependencies of `user` that are not in `sonames`, as if after --as-needed. */
static void add_needed_sources(linker *link, const input_file *root, const input_file *user,
                               lode_map *sonames)
{
    for (uint32_t index = 0; index < user->library->needed_count; index++) {
        const char *name = user->library->needed[index];
        if (map_insert(sonames, string_from(name))->id++)
            continue;
        const input_file *known = find_source_library(link, name);
        found_file file = known ? (found_file){known->path, known->contents} : (found_file){};
        input_file *library =
            known || find_needed(link, user, name, &file) ? open_library(link, file, name) : NULL;
        if (!library)
            continue;
        library->library->root = root;
        VECTOR_PUSH(&link->sources,
                    (link_source){SOURCE_LIBRARY, .is_as_needed = true, .object = library});
    }
}

void add_dependency_sources(linker *link)
{
    for (size_t index = 0, count = link->sources.count; index < count; index++) {
        input_file *root = link->sources.items[index].object;
        if (!root || !root->library || !root->library->searches_dependencies)
            continue;
        object_open(link, root, &link->workers[0]);
        lode_map sonames = {};
        size_t next = link->sources.count;
        for (add_needed_sources(link, root, root, &sonames); next < link->sources.count; next++)
            add_needed_sources(link, root, link->sources.items[next].object, &sonames);
        map_free(&sonames);
    }
}

/* ---- The closure ---- */

static void add_dependencies(library_closure *closure, const input_file *user)
{
    linker *link = closure->link;
    for (uint32_t index = 0; index < user->library->needed_count; index++) {
        const char *name = user->library->needed[index];
        if (map_insert(&closure->sonames, string_from(name))->id++)
            continue;
        input_file *library = open_needed(link, user, name);
        if (library)
            VECTOR_PUSH(&closure->libraries, library);
        else
            report_object(link->report, SEVERITY_WARNING, user,
                          "cannot find %s, which it needs; name its directory with -rpath-link",
                          name);
    }
}

/* ---- Symbols ---- */

static void export_known_names(linker *link, const input_file *library)
{
    for (uint32_t index = library->symbols.first_global; index < library->symbols.count; index++) {
        symbol_id id = get_object_global(library, index);
        if (id && library_knows_plain_name(library, index))
            link->symbols[id].is_known_to_library = true;
    }
}

static bool is_visible_definition(const link_symbol *symbol)
{
    return symbol_is_defined_here(symbol) && !has_hidden_visibility(symbol);
}

static bool is_defined_by_output(linker *link, const link_symbol *plain,
                                 library_reference reference)
{
    if (!reference.version.size)
        return is_visible_definition(plain);
    if (is_visible_definition(plain) && plain->version > VER_NDX_GLOBAL &&
        string_equal(link->script->versions.items[plain->version % ELF_VERSION_HIDDEN - 2].name,
                     reference.version))
        return true;
    return is_visible_definition(&link->symbols[symbols_find(
        link, format_versioned_name(link, reference.name, reference.version))]);
}

static const input_file *find_defining_library(linker *link, library_reference reference)
{
    const object_vector *lists[] = {&link->libraries, &link->indirect_libraries};
    for (size_t index = 0; index < COUNT_OF(lists); index++) {
        VECTOR_EACH (library, lists[index]) {
            if (find_library_definition(link, *library, reference))
                return *library;
        }
    }
    return nullptr;
}

static void report_undefined_reference(linker *link, const input_file *library,
                                       const link_symbol *plain, library_reference reference)
{
    lode_buffer text = {};
    report_object(link->report, get_undefined_severity(link), library,
                  "undefined reference to '%s%s%.*s'", describe_name(&text, link, reference.name),
                  reference.version.size ? "@" : "", STRING_ARGS(reference.version));
    text.count = 0;
    reference.version.size = 0;
    const input_file *other = find_defining_library(link, reference);
    if (other)
        report_note(link->report, NULL, "%s defines it, but not with that version", other->path);
    else if (symbol_is_defined_here(plain) && !is_visible_definition(plain))
        report_note(link->report, NULL, "%s defines it, but as a hidden symbol",
                    describe_object(&text, link->objects.items[plain->object]));
    VECTOR_FREE(&text);
}

static void check_reference(linker *link, const input_file *library, uint32_t index)
{
    const link_symbol *plain = &link->symbols[get_object_global(library, index)];
    const char *version_name = get_library_version_name(library, index);
    lode_string version = string_from(version_name ? version_name : "");
    if (plain->precedence == SYMBOL_SHARED &&
        has_matching_version(link->libraries.items[plain->object], plain->index, version))
        return;
    library_reference reference =
        make_library_reference(object_symbol_name(library, index), version);
    if (!find_defining_library(link, reference) && !is_defined_by_output(link, plain, reference) &&
        !is_ignored_symbol(link, reference.name))
        report_undefined_reference(link, library, plain, reference);
}

static void check_library_references(linker *link, const object_vector *libraries)
{
    VECTOR_EACH (each, libraries) {
        const input_file *library = *each;
        uint32_t end = library->library->buckets.size ? library->library->first_hashed
                                                      : library->symbols.count;
        for (uint32_t index = library->symbols.first_global; index < end; index++) {
            elf_symbol record = read_input_symbol(&library->symbols, index);
            if (record.section == SHN_UNDEF && ELF64_ST_BIND(record.info) == STB_GLOBAL)
                check_reference(link, library, index);
        }
    }
}

static bool checks_libraries(const link_options *options)
{
    return options->checks_libraries == LINK_DEFAULT ? options->output_kind != LINK_SHARED
                                                     : options->checks_libraries == LINK_YES;
}

/* Only now is it known what the program hides, and what the linker defines. */
void check_library_uses(linker *link)
{
    if (!checks_libraries(link->options))
        return;
    check_library_references(link, &link->libraries);
    check_library_references(link, &link->indirect_libraries);
}

void load_dependencies(linker *link)
{
    if (link->options->output_kind == LINK_SHARED && !checks_libraries(link->options))
        return;
    library_closure closure = {.link = link};
    VECTOR_EACH (library, &link->libraries) {
        VECTOR_PUSH(&closure.libraries, *library);
        map_insert(&closure.sonames, string_from((*library)->library->soname))->id = 1;
    }
    for (size_t index = 0; index < closure.libraries.count; index++) {
        add_dependencies(&closure, closure.libraries.items[index]);
        if (index < link->libraries.count)
            continue;
        export_known_names(link, closure.libraries.items[index]);
        VECTOR_PUSH(&link->indirect_libraries, closure.libraries.items[index]);
    }

    VECTOR_FREE(&closure.libraries);
    map_free(&closure.sonames);
}

void release_dependencies(linker *link)
{
    VECTOR_FREE(&link->indirect_libraries);
}
