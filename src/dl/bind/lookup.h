/* Finds a name's definition in an object, a scope, or all that a reference can see. */
#pragma once

#include "dl/process.h"
#include "elf/hashes.h"

typedef enum {
    DL_FOR_ADDRESS, /* a canonical PLT entry in the program matches */
    DL_FOR_CALL,    /* only the function's definition matches */
    DL_FOR_COPY,    /* the program's copy relocation does not match */
    DL_FOR_DLSYM,   /* without a version, the default one and not the oldest */
} dl_purpose;

typedef struct {
    lode_string name; /* with a zero after it */
    uint32_t hash;
    dl_purpose purpose;
    const dl_version *version; /* may be NULL */
    dl_namespace *namespace;
    const dl_object *referrer; /* may be NULL */
} dl_query;

/* The address is the value plus the owner's base, except for a TLS symbol. */
typedef struct {
    dl_object *owner; /* NULL for an absolute address, and for an undefined weak symbol */
    uint64_t value;
    uint64_t size;
    uint8_t type;
} dl_definition;

/* For a name whose hash is equal: it almost certainly matches, so there is no early exit. */
static inline bool dl_has_string(const dl_object *object, size_t offset, lode_string name)
{
    size_t size = name.size + 1;
    const char *text = object->strings + offset;
    if (offset + size > object->strings_size)
        return false;
    if (text == name.data || size < 8)
        return text == name.data || strcmp(text, name.data) == 0;
    uint64_t difference = elf_load_word(text + size - 8) ^ elf_load_word(name.data + size - 8);
    for (size_t done = 0; done + 8 < size; done += 8)
        difference |= elf_load_word(text + done) ^ elf_load_word(name.data + done);
    return difference == 0;
}

dl_query dl_make_query(const char *name, dl_purpose purpose);

/* The object's own symbol, without replacements. NULL if it has none. */
const Elf64_Sym *dl_find_symbol(const dl_object *object, const dl_query *query);

/* From the scope's item at `first` on. */
bool dl_find_in_scope(const dl_scope *scope, size_t first, const dl_query *query,
                      dl_definition *definition);

/* In an opened library's search list, without a version. */
bool dl_find_exported(const dl_object *head, const char *name, void **address);

/* In all that the query's user can see. What is found stays loaded as long as the user. */
bool dl_find_for_referrer(const dl_query *query, dl_object *referrer, dl_definition *definition);

/* For the symbol of a relocation. A weak one is always found. */
bool dl_find_reference(dl_object *referrer, uint32_t index, dl_purpose purpose,
                       dl_definition *definition);

/* This runs the resolver of an IFUNC, and allocates the calling thread's data. */
uintptr_t dl_get_address(const dl_definition *definition);

/* The version of the object's symbol, or NULL. */
const dl_version *dl_get_symbol_version(const dl_object *object, uint32_t index);

/* Returns false. */
bool dl_set_symbol_error(lode_dl_error *error, const dl_object *referrer, const char *name,
                         const dl_version *version);

size_t dl_count_symbols(const dl_object *object);

/* The exported symbol that contains the address, or NULL. */
const Elf64_Sym *dl_find_symbol_by_address(const dl_object *object, uintptr_t address);

/* From now on, a search that ends at this name in glibc finds `address`. */
void dl_replace_symbol(const char *name, void (*address)(void));
#define DL_REPLACE(name, address) dl_replace_symbol(name, (void (*)(void))(address))

/* One of the C library's own functions, or NULL. */
void *dl_find_glibc_function(const char *name);
