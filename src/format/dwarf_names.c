#include "format/dwarf_names.h"

#include "format/dwarf.h"
#include "format/dwarf_entries.h"

/* A unit, namespace, class or enumeration, whose children are from `start` up to `end`. */
typedef struct dwarf_scope {
    uint64_t start;
    uint64_t end;
    lode_string prefix; /* of the children's names, such as "std::vector<int>::" */
    uint32_t parent;
} dwarf_scope;

typedef struct dwarf_definition {
    dwarf_value origin;
    uint8_t kind;
} dwarf_definition;

typedef struct {
    dwarf_info *info;
    dwarf_unit *unit;
    dwarf_unit_names *all_names;
    dwarf_unit_names *own;
    lode_arena *arena;
    dwarf_reader reader;
    uint32_t scope;
    bool may_leave_unit; /* the other units are scanned */
} unit_scan;

static unit_scan start_scan(dwarf_info *info, size_t index, dwarf_unit_names *all_names,
                            lode_arena *arena)
{
    dwarf_unit *unit = &info->units.items[index];
    return (unit_scan){info,      unit,
                       all_names, &all_names[index],
                       arena,     .reader = dwarf_open_entries(info, unit, unit->entries_offset)};
}

static uint64_t get_offset(const unit_scan *scan)
{
    return scan->unit->end - scan->reader.rest.size;
}

/* ---- Names ---- */

static lode_string find_prefix(const dwarf_unit_names *names, uint64_t offset)
{
    const dwarf_scope *scopes = names->scopes.items;
    size_t low = 0;
    for (size_t high = names->scopes.count; low + 1 < high;) {
        size_t middle = low + (high - low) / 2;
        *(scopes[middle].start <= offset ? &low : &high) = middle;
    }
    while (low && scopes[low].end <= offset)
        low = scopes[low].parent;
    return low ? scopes[low].prefix : STRING("");
}

static lode_string qualify_name(const unit_scan *scan, lode_string prefix, lode_string name)
{
    return prefix.size && name.size ? arena_join(scan->arena, prefix, name) : name;
}

/* The name and linkage of a definition are those of the declaration at the end of its chain. */
static dwarf_name resolve_definition(const unit_scan *scan, dwarf_definition definition)
{
    dwarf_unit *unit = scan->unit;
    dwarf_entry entry = {.origin = definition.origin};
    lode_string name = STRING("");
    bool is_external = false;
    for (size_t step = 0; entry.origin.form && step < DWARF_MAX_REFERENCES; step++) {
        bool may_follow = entry.origin.form != DWARF_FORM_REF_ADDR || scan->may_leave_unit;
        if (!may_follow || !(unit = dwarf_follow_origin(scan->info, unit, &entry)))
            return (dwarf_name){STRING(""), 0};
        name = name.size ? name : dwarf_get_text(scan->info, unit, entry.name);
        is_external |= entry.is_external;
    }
    lode_string prefix =
        find_prefix(&scan->all_names[unit - scan->info->units.items], entry.offset);
    return (dwarf_name){qualify_name(scan, prefix, name),
                        definition.kind | (is_external ? 0 : DWARF_NAME_STATIC)};
}

static void add_name(const unit_scan *scan, lode_string text, uint8_t kind, bool is_global)
{
    if (text.size)
        VECTOR_PUSH(&scan->own->names,
                    (dwarf_name){text, kind | (is_global ? 0 : DWARF_NAME_STATIC)});
}

static lode_string get_qualified_name(const unit_scan *scan, const dwarf_entry *entry)
{
    return qualify_name(scan, scan->own->scopes.items[scan->scope].prefix,
                        dwarf_get_text(scan->info, scan->unit, entry->name));
}

static void add_definition(const unit_scan *scan, const dwarf_entry *entry, uint8_t kind)
{
    if (entry->is_declaration && !entry->location.size)
        return;
    if (entry->origin.form)
        VECTOR_PUSH(&scan->own->definitions, (dwarf_definition){entry->origin, kind});
    else
        add_name(scan, get_qualified_name(scan, entry), kind, entry->is_external);
}

/* ---- Scanning ---- */

/* After link-time optimization, a function may be inlined into a unit that has no entry of its own
 * for it. A breakpoint on the function must find that unit too. */
static void skip_children(unit_scan *scan, const dwarf_entry *parent)
{
    uint64_t sibling = scan->unit->offset + parent->sibling;
    if (parent->origin.form != DWARF_FORM_REF_ADDR && sibling > get_offset(scan) &&
        sibling <= scan->unit->end) {
        dwarf_read_bytes(&scan->reader, sibling - get_offset(scan));
        return;
    }
    for (size_t depth = 1; depth > 0 && scan->reader.rest.size > 0;) {
        const dwarf_abbreviation *shape = dwarf_read_code(scan->unit, &scan->reader);
        if (!shape) {
            depth--;
            continue;
        }
        depth += shape->has_children;
        if (shape->refers_to_other_unit && shape->tag == DWARF_TAG_INLINED_SUBROUTINE) {
            dwarf_entry entry = dwarf_read_fields(scan->info, scan->unit, &scan->reader, shape);
            add_definition(scan, &entry, DWARF_NAME_FUNCTION);
        } else {
            dwarf_skip_fields(scan->info, scan->unit, &scan->reader, shape);
        }
    }
}

/* In C, a struct does not qualify the names in it, and neither does a plain enumeration in C++. */
static void add_scope(unit_scan *scan, const dwarf_entry *entry)
{
    bool is_namespace = entry->tag == DWARF_TAG_NAMESPACE || entry->tag == DWARF_TAG_MODULE;
    bool is_cxx = scan->unit->has_mangled_names;
    lode_string prefix = scan->own->scopes.items[scan->scope].prefix;
    lode_string name = entry->origin.form
                           ? resolve_definition(scan, (dwarf_definition){entry->origin, 0}).text
                           : get_qualified_name(scan, entry);
    if (is_namespace && !name.size)
        name = qualify_name(scan, prefix, STRING("(anonymous namespace)"));
    if (!entry->is_declaration)
        add_name(scan, name, DWARF_NAME_TYPE, is_cxx || is_namespace);
    if (!entry->has_children)
        return;
    if (name.size && (is_namespace || (is_cxx && (entry->tag != DWARF_TAG_ENUMERATION_TYPE ||
                                                  entry->is_enum_class))))
        prefix = arena_join(scan->arena, name, STRING("::"));
    VECTOR_PUSH(&scan->own->scopes,
                (dwarf_scope){get_offset(scan), UINT64_MAX, prefix, scan->scope});
    scan->scope = (uint32_t)scan->own->scopes.count - 1;
}

typedef enum {
    ROLE_NONE,
    ROLE_SCOPE,
    ROLE_FUNCTION,
    ROLE_VARIABLE,
    ROLE_ENUMERATOR,
    ROLE_SIMPLE_TYPE,
} entry_role;

static entry_role get_role(uint64_t tag)
{
    static const uint8_t roles[] = {
        [DWARF_TAG_NAMESPACE] = ROLE_SCOPE,     [DWARF_TAG_MODULE] = ROLE_SCOPE,
        [DWARF_TAG_CLASS_TYPE] = ROLE_SCOPE,    [DWARF_TAG_STRUCTURE_TYPE] = ROLE_SCOPE,
        [DWARF_TAG_UNION_TYPE] = ROLE_SCOPE,    [DWARF_TAG_ENUMERATION_TYPE] = ROLE_SCOPE,
        [DWARF_TAG_SUBPROGRAM] = ROLE_FUNCTION, [DWARF_TAG_VARIABLE] = ROLE_VARIABLE,
        [DWARF_TAG_CONSTANT] = ROLE_VARIABLE,   [DWARF_TAG_ENUMERATOR] = ROLE_ENUMERATOR,
        [DWARF_TAG_TYPEDEF] = ROLE_SIMPLE_TYPE, [DWARF_TAG_BASE_TYPE] = ROLE_SIMPLE_TYPE,
    };
    return tag < COUNT_OF(roles) ? roles[tag] : ROLE_NONE;
}

static void scan_entry(unit_scan *scan, const dwarf_abbreviation *shape)
{
    entry_role role = get_role(shape->tag);
    if (role == ROLE_NONE && !shape->has_children) {
        dwarf_skip_fields(scan->info, scan->unit, &scan->reader, shape);
        return;
    }
    dwarf_entry entry = dwarf_read_fields(scan->info, scan->unit, &scan->reader, shape);
    if (role == ROLE_SCOPE)
        add_scope(scan, &entry);
    else if (role == ROLE_FUNCTION || role == ROLE_VARIABLE)
        add_definition(scan, &entry,
                       role == ROLE_FUNCTION ? DWARF_NAME_FUNCTION : DWARF_NAME_VARIABLE);
    else if (role == ROLE_ENUMERATOR)
        add_name(scan, get_qualified_name(scan, &entry), DWARF_NAME_VARIABLE,
                 scan->unit->has_mangled_names);
    else if (role == ROLE_SIMPLE_TYPE)
        add_name(scan, get_qualified_name(scan, &entry), DWARF_NAME_TYPE, false);
    if (role != ROLE_SCOPE && entry.has_children)
        skip_children(scan, &entry);
}

bool dwarf_scan_unit(dwarf_info *info, size_t index, dwarf_unit_names *all_names, lode_arena *arena)
{
    unit_scan scan = start_scan(info, index, all_names, arena);
    VECTOR_PUSH(&scan.own->scopes, (dwarf_scope){0, UINT64_MAX, STRING(""), 0});
    dwarf_read_entry(info, scan.unit, &scan.reader);
    while (scan.reader.rest.size > 0) {
        const dwarf_abbreviation *shape = dwarf_read_code(scan.unit, &scan.reader);
        if (shape) {
            scan_entry(&scan, shape);
        } else {
            scan.own->scopes.items[scan.scope].end = get_offset(&scan);
            scan.scope = scan.own->scopes.items[scan.scope].parent;
        }
    }
    VECTOR_EACH (shape, &scan.unit->abbreviations)
        scan.own->refers_to_other_units |= shape->refers_to_other_unit;
    return !scan.reader.has_failed;
}

void dwarf_name_definitions(dwarf_info *info, size_t index, dwarf_unit_names *all_names,
                            lode_arena *arena)
{
    unit_scan scan = start_scan(info, index, all_names, arena);
    scan.may_leave_unit = scan.own->refers_to_other_units;
    VECTOR_EACH (definition, &scan.own->definitions) {
        dwarf_name name = resolve_definition(&scan, *definition);
        if (name.text.size)
            VECTOR_PUSH(&scan.own->names, name);
    }
}

void dwarf_free_names(dwarf_unit_names *names)
{
    VECTOR_FREE(&names->scopes);
    VECTOR_FREE(&names->definitions);
    VECTOR_FREE(&names->names);
}
