/* Opening the files of a link, and the objects in them. */
#pragma once

#include "link/script/script.h"

/* mapped_files.c. An opened file stays in memory until the link ends. */

typedef struct {
    const char *path;
    lode_string contents;
} found_file;

typedef struct {
    lode_file file;
    int error;
} opened_file;

/* Returns 0 or an errno value. */
int open_file(linker *link, const char *path, found_file *found);

/* By position in the options' inputs, for those that are paths. Each that has opened must be kept.
 */
const opened_file *open_named_files(linker *link);
found_file keep_file(linker *link, const char *path, const lode_file *file);

const char *get_thin_member_path(linker *link, const char *archive_path, lode_string member_name);

/* False after an error. Every member of a thin archive is an input, whether or not it is linked. */
bool check_is_no_input(linker *link, const char *path);

/* library_search.c */

/* Replaces a leading "=" or "$SYSROOT" by the system root. Returns `path` itself without one. */
const char *expand_sysroot(linker *link, const char *path);

/* These look through the library directories, and pass over files for another machine. */
bool find_library(linker *link, const char *name, bool is_static, found_file *found);
bool find_in_directories(linker *link, const char *name, found_file *found);
bool find_script(linker *link, const char *name, script_source *source);

/* NULL unless the bytes are ELF, or an archive of it, for a machine that lode links for. */
const link_target *get_object_target(lode_string contents);

/* inputs.c: sets the emulation, and the defaults that depend on the target. */
void apply_target_defaults(linker *link);

/* object_file.c. Mistakes go to the object's own report, and leave `is_open` or `is_named` false.
 */

/* Finds the member's bytes. For one thread only if the archive is thin. */
input_file *get_member_object(linker *link, link_member *member, lode_arena *arena);

/* Checks the file and finds its tables. */
void object_open(linker *link, input_file *object, link_worker *worker);

/* Enters its names in the symbol table, which must have capacity for `object_name_count` more. */
void object_read_names(linker *link, input_file *object, link_worker *worker);
size_t object_name_count(const input_file *object);

/* Both steps, for one thread. False after moving a mistake to the link's report. */
bool object_prepare(linker *link, input_file *object);

/* The name that a symbol is known by: "f@@V2" is the default version, and so is "f". */
lode_string get_table_name(const char *name, bool *has_version);

/* shared_file.c */
bool library_open(input_file *object, lode_arena *arena);
uint16_t library_version(const input_file *object, uint32_t index);

/* The version that the symbol at `index` defines or requires, or NULL if it has none. */
const char *get_library_version_name(const input_file *object, uint32_t index);

/* dependencies.c: adds the libraries that --copy-dt-needed-entries searches to the sources. */
void add_dependency_sources(linker *link);

/* lazy_objects.c. The index is built once the names of the listed objects are read. */
link_archive *add_virtual_archive(linker *link);
void list_lazy_objects(const linker *link, object_vector *objects);
void index_lazy_objects(linker *link);

/* just_symbols.c: NULL after an error. */
input_file *import_symbols_file(linker *link, const char *path);

/* binary_file.c: an object whose .data is the file, between _binary_PATH_start and _end. */
lode_string wrap_binary_file(linker *link, found_file file);
