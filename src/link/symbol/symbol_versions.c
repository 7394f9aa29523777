/* The symbol table has a default version, "f@@V", under the name "f", and any other version under
 * its full name, "f@V". Two names then stand for one symbol in three cases:
 *
 *   - an object defines "f@@V", which also satisfies references to "f@V";
 *   - a library's default version of "f" is V, so "f@V" must have the address of "f", even if
 *     another module interposes on that;
 *   - ".symver f, f@V" leaves both "f" and "f@V" in an object, and only renames the symbol.
 *
 * During resolution the alias has a provisional definition, so that no archive or library supplies
 * another. Afterwards, references to it are redirected. */
#include "link/symbol/symbol_versions.h"

#include "base/hash_map.h"
#include "link/diagnostics/messages.h"
#include "link/input/inputs.h"
#include "link/symbol/name_matcher.h"
#include "link/symbol/shared_lookup.h"
#include "link/symbol/symbol_table.h"

versioned_name split_versioned_name(lode_string name)
{
    const char *at = memchr(name.data, '@', name.size);
    if (!at)
        return (versioned_name){.name = name, .version = STRING("")};
    size_t length = (size_t)(at - name.data);
    bool is_default = string_starts_with(string_skip(name, length), STRING("@@"));
    return (versioned_name){
        {name.data, length}, string_skip(name, length + 1 + is_default), true, is_default};
}

lode_string format_versioned_name(linker *link, lode_string name, lode_string version)
{
    return arena_format(&link->arena, "%.*s@%.*s", STRING_ARGS(name), STRING_ARGS(version));
}

/* ---- Objects ---- */

static bool have_same_location(const input_file *object, uint32_t left, uint32_t right)
{
    elf_symbol first = read_input_symbol(&object->symbols, left);
    elf_symbol second = read_input_symbol(&object->symbols, right);
    return first.value == second.value && first.section == second.section &&
           elf_symbol_section(&object->symbols, left, &first) ==
               elf_symbol_section(&object->symbols, right, &second);
}

static bool is_weak(const input_file *object, uint32_t index)
{
    return ELF64_ST_BIND(read_input_symbol(&object->symbols, index).info) != STB_GLOBAL;
}

static void set_global_id(const input_file *object, uint32_t index, symbol_id id)
{
    object->global_ids[index - object->symbols.first_global] = id;
}

/* Maps each name without a version that the object defines to its index, or to 0 if the same
 * location is also that name's default version. */
static lode_map index_plain_definitions(const input_file *object)
{
    lode_map indexes = {};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t index = object->symbols.first_global; index < object->symbols.count;
             index++) {
            if (read_input_symbol(&object->symbols, index).section == SHN_UNDEF)
                continue;
            versioned_name name = split_versioned_name(object_symbol_name(object, index));
            uint32_t plain_index = pass == 1 && name.is_default ? map_get(&indexes, name.name) : 0;
            if (pass == 0 && !name.has_version)
                map_insert(&indexes, name.name)->id = index;
            else if (plain_index && have_same_location(object, index, plain_index))
                map_insert(&indexes, name.name)->id = 0;
        }
    }
    return indexes;
}

/* The renamed definition's precedence is that of a weak one, so that "f@@V2" can take the name. */
void redirect_renamed_definitions(linker *link, input_file *object)
{
    lode_map plain_indexes = index_plain_definitions(object);
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        versioned_name name = split_versioned_name(object_symbol_name(object, index));
        uint32_t plain_index =
            name.has_version && !name.is_default ? map_get(&plain_indexes, name.name) : 0;
        if (!plain_index || !have_same_location(object, index, plain_index))
            continue;
        map_insert(&plain_indexes, name.name)->id = 0;
        symbol_alias alias = {get_object_global(object, plain_index),
                              get_object_global(object, index)};
        if (link->symbols[alias.alias].precedence < SYMBOL_WEAK) {
            symbol_define(&link->symbols[alias.alias], SYMBOL_WEAK, object, plain_index);
            VECTOR_PUSH(&link->aliases, alias);
        }
        if (!is_weak(object, plain_index))
            set_global_id(object, plain_index, alias.target);
    }
    map_free(&plain_indexes);
}

/* Of "f" and "f@@V" at one location, the second is the definition, since it has the version. */
static void prefer_versioned_record(link_symbol *symbol, const input_file *object, uint32_t index)
{
    if (symbol->object == object->order && have_same_location(object, symbol->index, index) &&
        !split_versioned_name(object_symbol_name(object, symbol->index)).has_version)
        symbol->index = index;
}

static void add_default_version(linker *link, const input_file *object, uint32_t index,
                                versioned_name name)
{
    symbol_id id = symbols_add(link, format_versioned_name(link, name.name, name.version));
    symbol_precedence precedence = is_weak(object, index) ? SYMBOL_WEAK : SYMBOL_STRONG;
    if (precedence > link->symbols[id].precedence)
        symbol_define(&link->symbols[id], precedence, object, index);
    VECTOR_PUSH(&link->aliases, (symbol_alias){id, get_object_global(object, index)});
}

static uint32_t find_definition(linker *link, const input_file *library, const link_symbol *symbol)
{
    if (symbol->precedence != SYMBOL_UNDEFINED)
        return 0;
    versioned_name name = split_versioned_name(get_symbol_name(symbol));
    return find_library_definition(link, library, make_library_reference(name.name, name.version));
}

static void bind_reference(linker *link, const input_file *library, symbol_id id)
{
    uint32_t index = find_definition(link, library, &link->symbols[id]);
    if (index)
        define_shared(&link->symbols[id], library, index);
}

void add_versioned_names(linker *link, const input_file *object)
{
    for (uint32_t index = object->symbols.first_global; index < object->symbols.count; index++) {
        versioned_name name = split_versioned_name(object_symbol_name(object, index));
        symbol_id id = get_object_global(object, index);
        if (!name.has_version)
            continue;
        if (read_input_symbol(&object->symbols, index).section != SHN_UNDEF) {
            prefer_versioned_record(&link->symbols[id], object, index);
            if (name.is_default)
                add_default_version(link, object, index, name);
        } else if (!name.is_default && link->symbols[id].precedence == SYMBOL_UNDEFINED) {
            VECTOR_PUSH(&link->versioned_references, id);
            VECTOR_EACH (library, &link->libraries)
                bind_reference(link, *library, id);
        }
    }
}

/* ---- Libraries ---- */

bool satisfies_versioned_reference(linker *link, const input_file *library)
{
    VECTOR_EACH (id, &link->versioned_references) {
        if (link->symbols[*id].is_required && find_definition(link, library, &link->symbols[*id]))
            return true;
    }
    return false;
}

void bind_versioned_references(linker *link, const input_file *library)
{
    VECTOR_EACH (id, &link->versioned_references)
        bind_reference(link, library, *id);
}

static versioned_name get_definition_name(const linker *link, const link_symbol *symbol)
{
    return split_versioned_name(
        object_symbol_name(link->objects.items[symbol->object], symbol->index));
}

/* Whether the loader would bind a reference to `versioned` to the definition of `plain`: a
 * definition without a version satisfies any version, if it comes first. */
static bool is_interposed(const linker *link, const name_matcher *script,
                          const link_symbol *versioned, const link_symbol *plain)
{
    if (plain->precedence == SYMBOL_SHARED)
        return plain->object == versioned->object
                   ? plain->index == versioned->index
                   : !get_library_version_name(link->libraries.items[plain->object], plain->index);
    if (!symbol_is_defined_here(plain) || has_hidden_visibility(plain) ||
        is_from_excluded_library(link, plain) || get_definition_name(link, plain).has_version)
        return false;
    const version_pattern *pattern = name_matcher_find(script, get_symbol_name(plain), 0);
    return !pattern || pattern->version == VER_NDX_GLOBAL;
}

/* A dynamic symbol can require a version only from a library that defines it, so a reference that
 * stays undefined is not left to the loader. */
static void finish_reference(linker *link, const name_matcher *script, symbol_id id)
{
    link_symbol versioned = link->symbols[id];
    if (versioned.precedence == SYMBOL_UNDEFINED)
        link->symbols[id].visibility = STV_HIDDEN;
    if (versioned.precedence != SYMBOL_SHARED)
        return;
    const input_file *library = link->libraries.items[versioned.object];
    if (!library_exports(library, versioned.index))
        return;
    symbol_id plain_id = library_symbol_id(link, library, versioned.index);
    if (is_interposed(link, script, &versioned, &link->symbols[plain_id]))
        VECTOR_PUSH(&link->aliases, (symbol_alias){id, plain_id});
}

/* ---- Joining ---- */

/* False if the two names have turned out to be different symbols. */
static bool merge_alias(linker *link, symbol_alias pair)
{
    link_symbol *alias = &link->symbols[pair.alias];
    link_symbol *target = &link->symbols[pair.target];
    if (!split_versioned_name(get_symbol_name(alias)).has_version) {
        if (alias->precedence != SYMBOL_WEAK || alias->is_assigned ||
            get_definition_name(link, alias).has_version)
            return false;
    } else if (alias->precedence > target->precedence) {
        symbol_define(target, alias->precedence, link->objects.items[alias->object], alias->index);
    }
    target->is_required |= alias->is_required;
    symbol_restrict_visibility(target, alias->visibility);
    symbols_list(link, pair.target);
    return true;
}

static void redirect_references(linker *link, const symbol_id *targets)
{
    VECTOR_EACH (each, &link->objects) {
        const input_file *object = *each;
        for (uint32_t index = object->symbols.first_global; index < object->symbols.count;
             index++) {
            symbol_id target = targets[get_object_global(object, index)];
            if (target)
                set_global_id(object, index, target);
        }
    }
    size_t count = 0;
    VECTOR_EACH (id, &link->globals) {
        if (!targets[*id])
            link->globals.items[count++] = *id;
    }
    link->globals.count = count;
}

void join_versioned_names(linker *link)
{
    if (link->versioned_references.count) {
        name_matcher script = name_matcher_open(&link->script->version_patterns);
        VECTOR_EACH (id, &link->versioned_references)
            finish_reference(link, &script, *id);
        name_matcher_close(&script);
    }
    if (link->aliases.count == 0)
        return;
    symbol_id *targets = ARENA_ARRAY(&link->arena, symbol_id, link->names.symbol_count);
    size_t count = 0;
    VECTOR_EACH (pair, &link->aliases) {
        if (targets[pair->alias] || targets[pair->target] == pair->alias ||
            !merge_alias(link, *pair))
            continue;
        targets[pair->alias] = pair->target;
        link->aliases.items[count++] = *pair;
    }
    link->aliases.count = count;
    redirect_references(link, targets);
}

void locate_aliases(linker *link)
{
    VECTOR_EACH (pair, &link->aliases) {
        link_symbol *alias = &link->symbols[pair->alias];
        const link_symbol *target = &link->symbols[pair->target];
        alias->section = target->section;
        alias->value = target->value;
        alias->type = target->type;
        alias->is_absolute = target->is_absolute;
    }
}
