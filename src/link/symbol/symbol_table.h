/* The table of global names, and what symbols stand for.
 *
 * Any number of threads may add names at once, without locks, within the capacity reserved before.
 */
#pragma once

#include "link/context.h"

/* Makes capacity for so many more symbols. Moves `link->symbols`, so no other thread may run. */
void symbols_reserve(linker *link, size_t extra);

/* A name with its hash. Making the key starts fetching its part of the table, so it pays to make
 * several keys before using the first. */
typedef struct {
    lode_string name;
    uint32_t hash;
} symbol_key;

enum {
    KEYS_PER_BATCH = 16
};

symbol_key symbols_key(const linker *link, lode_string name);
symbol_id symbols_intern(linker *link, link_worker *worker, symbol_key key);
symbol_id symbols_find(const linker *link, lode_string name);

/* These three reserve their own capacity, and so are for one thread. */
symbol_id symbols_add(linker *link, lode_string name);
symbol_id symbols_add_unnamed(linker *link, link_symbol symbol); /* never found by its name */
symbol_id symbols_mention(linker *link, lode_string name);       /* also lists it in `globals` */

static inline void symbols_list(linker *link, symbol_id id)
{
    if (!link->symbols[id].is_listed)
        VECTOR_PUSH(&link->globals, id);
    link->symbols[id].is_listed = true;
}

static inline void symbol_define(link_symbol *symbol, symbol_precedence precedence,
                                 const input_file *object, uint32_t index)
{
    symbol->precedence = (uint8_t)precedence;
    symbol->object = object->order;
    symbol->index = index;
}

/* Internal is the strictest, then hidden, then protected. */
static inline void symbol_restrict_visibility(link_symbol *symbol, uint8_t visibility)
{
    if (visibility != STV_DEFAULT &&
        (symbol->visibility == STV_DEFAULT || visibility < symbol->visibility))
        symbol->visibility = visibility;
}

/* The object's own record of a symbol that an object or a library defines. */
elf_symbol get_symbol_record(const linker *link, const link_symbol *symbol);
uint64_t get_symbol_size(const linker *link, const link_symbol *symbol);

/* Whether --exclude-libs hides a symbol that the output defines. */
bool is_from_excluded_library(const linker *link, const link_symbol *symbol);

static inline bool has_hidden_visibility(const link_symbol *symbol)
{
    return symbol->visibility == STV_HIDDEN || symbol->visibility == STV_INTERNAL;
}

/* elf_symbol_section(), with the usual case inline. */
static inline uint32_t get_symbol_section_index(const input_file *object, uint32_t index,
                                                const elf_symbol *record)
{
    if (LIKELY(record->section < SHN_LORESERVE))
        return record->section;
    elf_symbol copy = *record; /* so that the caller's record can stay in registers */
    return elf_symbol_section(&object->symbols, index, &copy);
}

/* Sets the fields that say where one of the object's symbols is. */
static inline void symbol_locate(const input_file *object, uint32_t index, const elf_symbol *record,
                                 link_symbol *symbol)
{
    uint32_t section = get_symbol_section_index(object, index, record);
    symbol->section = section ? get_object_section(object, section) : SECTION_NONE;
    symbol->is_absolute = section == 0;
    symbol->value = record->value;
    symbol->type = ELF64_ST_TYPE(record->info);
}

/* The symbol at a valid index. A local one is described in `scratch`, without its name. */
ALWAYS_INLINE const link_symbol *get_object_symbol_as(elf_format format, const linker *link,
                                                      const input_file *object, uint32_t index,
                                                      link_symbol *scratch)
{
    if (index >= object->symbols.first_global)
        return &link->symbols[get_object_global(object, index)];
    if (UNLIKELY(object->local_ids) && object->local_ids[index])
        return &link->symbols[object->local_ids[index]];
    elf_symbol record = read_input_symbol_as(format, &object->symbols, index);
    *scratch = (link_symbol){.object = object->order, .index = index, .precedence = SYMBOL_STRONG};
    symbol_locate(object, index, &record, scratch);
    return scratch;
}

ALWAYS_INLINE const link_symbol *get_object_symbol(const linker *link, const input_file *object,
                                                   uint32_t index, link_symbol *scratch)
{
    return get_object_symbol_as(link->format, link, object, index, scratch);
}
