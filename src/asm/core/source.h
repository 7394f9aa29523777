/* The files that a source is made of: finding them, and reading each once. */
#pragma once

#include "base/arena.h"
#include "base/hash_map.h"
#include "base/input_file.h"
#include "base/text_file.h"
#include "base/vector.h"

typedef struct {
    const char *path;
    lode_file file;
    lode_string text; /* see source_get_text() */
    bool was_included;
    bool is_standard_input;
    bool is_device; /* it may never end, so only source_get_text() reads it */
} asm_source;

typedef struct {
    lode_arena *arena;
    VECTOR(const char *) directories;
    VECTOR(asm_source *) opened;
    lode_map opened_by_name; /* the name as written gives an index in `opened`, plus one */
    VECTOR(const char *) unread_paths; /* of inputs that were named, but not read */
    VECTOR(const char *) dependencies;
    lode_map dependency_names;
} asm_sources;

/* Tries the name as it is, and then in each directory if `searches`. nullptr with an errno value.
 */
[[nodiscard]] asm_source *sources_open(asm_sources *sources, const char *name, bool searches,
                                       int *error);

/* `name` stands for it in messages. A second call returns the same source. */
[[nodiscard]] asm_source *sources_open_standard_input(asm_sources *sources, const char *name,
                                                      int *error);

void sources_add_dependency(asm_sources *sources, const char *path);
void sources_free(asm_sources *sources);

/* As text_file_decode(), but a binary file is an error too. */
decoded_text source_decode(lode_string bytes);

/* The lines, each ending in a line feed, without a byte-order mark. If the file is not text that
 * can be assembled, this returns what it seems to be instead. */
[[nodiscard]] const char *source_get_text(asm_sources *sources, asm_source *source,
                                          lode_string *text);
