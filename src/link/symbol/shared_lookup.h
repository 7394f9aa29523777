/* What shared libraries define. */
#pragma once

#include "link/context.h"

/* Before the names of these open objects, and so many in archives' indexes, are entered. */
void choose_lazy_libraries(linker *link, const object_vector *objects, size_t lazy_symbol_count);

/* The symbols from here on are not entered in the symbol table. */
static inline uint32_t entered_symbols_end(const input_file *object)
{
    return object->library && object->library->is_lazy ? object->library->first_hashed
                                                       : object->symbols.count;
}

/* The first is for when the threads have entered their names. From then on only worker 0 does. */
void look_up_all_names(linker *link);
void look_up_new_names(linker *link);

/* Enters the name if nothing has yet, which may move `link->symbols`. */
symbol_id library_symbol_id(linker *link, const input_file *library, uint32_t index);

/* For a library that is not on the command line: gives ids to those of its symbols whose names are
 * in the table, and enters none. */
void match_known_names(linker *link, input_file *library);

/* Whether the program's definition of the name would take the symbol's place at run time. */
bool library_knows_plain_name(const input_file *library, uint32_t index);

/* Whether it is a variable with a value, to which a common symbol is only a reference. */
bool library_initializes(const input_file *library, uint32_t index);
bool library_would_define(const link_symbol *symbol, const input_file *library, uint32_t index);

/* Whether the symbol is a definition that a plain name can be bound to. */
bool library_exports(const input_file *library, uint32_t index);

/* Lets a loaded library's symbol define its name, if it can and nothing else has. */
void adopt_library_symbol(linker *link, const input_file *library, uint32_t index);

/* Makes the library's symbol at `index` the definition, if library_would_define() holds. */
void define_shared(link_symbol *symbol, const input_file *library, uint32_t index);

typedef struct {
    lode_string name;
    lode_string version; /* empty if the reference has none */
    uint32_t hash;
} library_reference;

library_reference make_library_reference(lode_string name, lode_string version);

/* Whether the definition at `index` satisfies a reference with this `version`. */
bool has_matching_version(const input_file *library, uint32_t index, lode_string version);

/* The index of the definition that satisfies `reference`, or 0. For one thread only. */
uint32_t find_library_definition(linker *link, const input_file *library,
                                 library_reference reference);
