#include "asm/gas/sections.h"

#include "asm/gas/input.h"
#include "asm/gas/lines.h"
#include "asm/gas/messages.h"
#include "asm/gas/symbols.h"

#include <elf.h>

constexpr uint32_t DATA = SHF_ALLOC | SHF_WRITE;
constexpr uint32_t CODE = SHF_ALLOC | SHF_EXECINSTR;
constexpr uint64_t SYSTEM_FLAGS = SHF_MASKOS | SHF_MASKPROC;

typedef enum : uint8_t {
    MATCH_EXACT,
    MATCH_FAMILY, /* also NAME.anything */
    MATCH_PREFIX,
} name_match;

typedef struct {
    char name[20];
    name_match match;
    uint32_t type;
    uint32_t flags;
} standard_section;

static const standard_section standard_sections[] = {
    {".text", MATCH_FAMILY, SHT_PROGBITS, CODE},
    {".data", MATCH_FAMILY, SHT_PROGBITS, DATA},
    {".rodata", MATCH_FAMILY, SHT_PROGBITS, SHF_ALLOC},
    {".bss", MATCH_FAMILY, SHT_NOBITS, DATA},
    {".tdata", MATCH_FAMILY, SHT_PROGBITS, DATA | SHF_TLS},
    {".tbss", MATCH_FAMILY, SHT_NOBITS, DATA | SHF_TLS},
    {".init_array", MATCH_FAMILY, SHT_INIT_ARRAY, DATA},
    {".fini_array", MATCH_FAMILY, SHT_FINI_ARRAY, DATA},
    {".preinit_array", MATCH_FAMILY, SHT_PREINIT_ARRAY, DATA},
    {".init", MATCH_EXACT, SHT_PROGBITS, CODE},
    {".fini", MATCH_EXACT, SHT_PROGBITS, CODE},
    {".plt", MATCH_EXACT, SHT_PROGBITS, CODE},
    {".got", MATCH_EXACT, SHT_PROGBITS, DATA},
    {".data1", MATCH_EXACT, SHT_PROGBITS, DATA},
    {".rodata1", MATCH_EXACT, SHT_PROGBITS, SHF_ALLOC},
    {".persistent.bss", MATCH_EXACT, SHT_NOBITS, DATA},
    {".persistent", MATCH_FAMILY, SHT_PROGBITS, DATA},
    {".noinit", MATCH_FAMILY, SHT_NOBITS, DATA},
    {".gnu.linkonce.b", MATCH_FAMILY, SHT_NOBITS, DATA},
    {".gnu.linkonce.n", MATCH_FAMILY, SHT_NOBITS, DATA},
    {".gnu.linkonce.p", MATCH_FAMILY, SHT_PROGBITS, DATA},
    {".gnu.lto_", MATCH_PREFIX, SHT_PROGBITS, SHF_EXCLUDE},
    {".note.GNU-stack", MATCH_EXACT, SHT_PROGBITS, 0},
    {".note", MATCH_PREFIX, SHT_NOTE, 0},
    {".ltext", MATCH_FAMILY, SHT_PROGBITS, CODE | SECTION_FLAG_LARGE},
    {".ldata", MATCH_FAMILY, SHT_PROGBITS, DATA | SECTION_FLAG_LARGE},
    {".lrodata", MATCH_FAMILY, SHT_PROGBITS, SHF_ALLOC | SECTION_FLAG_LARGE},
    {".lbss", MATCH_FAMILY, SHT_NOBITS, DATA | SECTION_FLAG_LARGE},
};

static const standard_section *find_standard_section(const gas_state *gas, lode_string name)
{
    for (size_t index = 0; index < COUNT_OF(standard_sections); index++) {
        const standard_section *standard = &standard_sections[index];
        lode_string prefix = string_from(standard->name);
        if (!string_starts_with(name, prefix) ||
            (standard->flags & SECTION_FLAG_LARGE && gas->target.machine != EM_X86_64))
            continue;
        if (name.size == prefix.size || standard->match == MATCH_PREFIX ||
            (standard->match == MATCH_FAMILY && name.data[prefix.size] == '.'))
            return standard;
    }
    return nullptr;
}

/* ---- Creating sections ---- */

static gas_section *add_section(gas_state *gas, lode_string name)
{
    gas_section *section = ARENA_NEW(&gas->arena, gas_section);
    section->output = object_add_section(&gas->object, name);
    section->output->alignment = 1;
    section->parent = section;
    section->location = gas->input.buffer ? gas_locate_statement(gas) : 0;
    VECTOR_PUSH(&gas->sections.all, section);
    return section;
}

object_group_id gas_obtain_group(gas_state *gas, lode_string signature, bool is_comdat)
{
    map_entry *entry = map_insert(&gas->sections.group_ids, signature);
    if (!entry->id)
        entry->id = object_add_group(
            &gas->object, (object_group){.signature = gas_obtain_symbol(gas, signature)});
    object_get_group(&gas->object, entry->id)->selection |= is_comdat;
    return entry->id;
}

static bool is_array(uint32_t type)
{
    return type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY || type == SHT_PREINIT_ARRAY;
}

/* The standard flags are added to the requested ones, unless those contradict them. */
static void set_attributes(gas_state *gas, object_section *output,
                           const gas_section_request *request)
{
    const standard_section *standard = find_standard_section(gas, request->name);
    output->type = request->type ? request->type : SHT_PROGBITS;
    output->flags = request->flags;
    output->entry_size = request->entry_size;
    if (standard && (!request->type || is_array(standard->type)))
        output->type = standard->type;
    uint64_t neutral_flags = SYSTEM_FLAGS | SHF_LINK_ORDER | SHF_MERGE | SHF_STRINGS;
    if (standard && !(request->flags & ~neutral_flags & ~(uint64_t)standard->flags))
        output->flags |= standard->flags;
    if (is_array(output->type))
        output->entry_size = gas->target.word_size;
    output->has_contents = output->type != SHT_NOBITS;
}

static void check_attributes(gas_state *gas, const gas_section *section,
                             const gas_section_request *request)
{
    object_section *output = section->output;
    object_section requested = {};
    set_attributes(gas, &requested, request);
    const char *changed = nullptr;
    if (request->type && requested.type != output->type)
        changed = "type";
    else if (request->flags && (requested.flags ^ output->flags) & ~SYSTEM_FLAGS)
        changed = "flags";
    else if (request->flags & SHF_MERGE && requested.entry_size != output->entry_size)
        changed = "entry size";
    else
        output->flags |= request->flags & SYSTEM_FLAGS;
    if (!changed || !gas->input.buffer)
        return;
    if (find_standard_section(gas, request->name))
        gas_warn(gas, gas->statement, "'%.*s' keeps the %s of its first declaration",
                 STRING_ARGS(request->name), changed);
    else
        gas_error(gas, gas->statement, "this changes the %s of '%.*s'", changed,
                  STRING_ARGS(request->name));
    gas_note_at(gas, section->location, "the first declaration is here");
}

/* Sections of one name are distinct if they differ in any other part of this key. */
static lode_string build_key(gas_state *gas, const gas_section_request *request)
{
    bool is_retained = request->flags & SECTION_FLAG_RETAIN;
    if (!request->group.size && !request->linked_symbol.size && !request->unique_id && !is_retained)
        return request->name;
    lode_buffer *key = &gas->scratch;
    key->count = 0;
    lode_string parts[] = {request->name, request->group, request->linked_symbol};
    for (size_t index = 0; index < COUNT_OF(parts); index++) {
        buffer_append_string(key, parts[index]);
        VECTOR_PUSH(key, '\0');
    }
    buffer_append_little_endian(key, request->unique_id << 1 | is_retained, 8);
    return buffer_string(key);
}

static gas_section *find_by_key(const gas_state *gas, lode_string key)
{
    uint32_t number = map_get(&gas->sections.numbers, key);
    return number ? gas->sections.all.items[number - 1] : nullptr;
}

static void register_last_section(gas_state *gas, lode_string key)
{
    map_insert(&gas->sections.numbers, arena_string(&gas->arena, key))->id =
        (uint32_t)gas->sections.all.count;
}

gas_section *gas_obtain_section(gas_state *gas, const gas_section_request *request)
{
    lode_string key = build_key(gas, request);
    gas_section *section = find_by_key(gas, key);
    if (section) {
        if (request->type || request->flags)
            check_attributes(gas, section, request);
        return section;
    }
    section = add_section(gas, request->name);
    register_last_section(gas, key);
    set_attributes(gas, section->output, request);
    if (request->group.size)
        section->output->group = gas_obtain_group(gas, request->group, request->is_comdat);
    if (request->linked_symbol.size)
        section->linked_symbol = gas_obtain_symbol(gas, request->linked_symbol);
    return section;
}

gas_section *gas_obtain_named_section(gas_state *gas, const char *name)
{
    return gas_obtain_section(gas, &(gas_section_request){.name = string_from(name)});
}

object_section *gas_obtain_output_section(gas_state *gas, const char *name)
{
    const gas_section *section = gas_obtain_named_section(gas, name);
    if (!section->output->has_contents)
        gas_error_at(gas, section->location, "the section '%s' must have contents", name);
    return section->output;
}

gas_section *gas_find_section(gas_state *gas, const char *name)
{
    return find_by_key(gas, string_from(name));
}

gas_section *gas_obtain_subsection(gas_state *gas, gas_section *parent, int64_t number)
{
    if (!number)
        return parent;
    /* The key starts with a zero byte, as no name does. */
    const uint64_t words[] = {0, parent->output->id, (uint64_t)number};
    lode_string key = {(const char *)words, sizeof words};
    gas_section *section = find_by_key(gas, key);
    if (section)
        return section;
    section = add_section(gas, parent->output->name);
    register_last_section(gas, key);
    section->parent = parent;
    section->number = number;
    section->output->has_contents = parent->output->has_contents;
    return section;
}

gas_section *gas_create_absolute_section(gas_state *gas)
{
    gas_section *section = add_section(gas, STRING("*ABS*"));
    section->is_absolute = true;
    section->output->has_contents = false;
    section->output->is_omitted = true;
    return section;
}

void gas_enter_section(gas_state *gas, gas_section *section)
{
    gas->sections.previous = gas->section;
    gas->section = section;
}

/* ---- The end of the assembly ---- */

static int compare_subsections(const void *left, const void *right)
{
    const gas_section *first = *(gas_section *const *)left;
    const gas_section *second = *(gas_section *const *)right;
    return first->parent == second->parent
               ? compare_numbers((uint64_t)first->number, (uint64_t)second->number)
               : compare_numbers(first->parent->output->id, second->parent->output->id);
}

static void translate_frames(gas_state *gas)
{
    cfi_table *table = &gas->frames.table;
    VECTOR_EACH (function, &table->functions) {
        for (uint32_t index = 0; index < function->instruction_count; index++) {
            cfi_instruction *instruction =
                &table->instructions.items[function->first_instruction + index];
            object_location location = object_translate_location(
                &gas->object, (object_location){instruction->offset, function->start.section,
                                                instruction->fragment});
            instruction->offset = (uint32_t)location.offset;
            instruction->fragment = location.fragment;
        }
        function->start = object_translate_location(&gas->object, function->start);
        function->end = object_translate_location(&gas->object, function->end);
    }
}

static void merge_subsections(gas_state *gas)
{
    VECTOR(gas_section *) subsections = {};
    VECTOR_EACH (section, &gas->sections.all) {
        if ((*section)->parent != *section)
            VECTOR_PUSH(&subsections, *section);
    }
    if (!subsections.count)
        return;
    qsort(subsections.items, subsections.count, sizeof(gas_section *), compare_subsections);
    VECTOR_EACH (entry, &subsections) {
        gas_section *section = *entry;
        object_merge_subsection(section->parent->output, section->output);
        gas_merge_rows(gas, section);
    }
    VECTOR_EACH (symbol, &gas->object.symbols) {
        if (object_is_in_section(symbol))
            object_define_label(
                symbol, object_translate_location(&gas->object, object_get_label_location(symbol)));
    }
    translate_frames(gas);
    VECTOR_FREE(&subsections);
}

static void check_no_contents(gas_state *gas, const gas_section *section)
{
    const object_section *output = section->output;
    gas_location location = section->location;
    bool has_values = output->fixups.count;
    if (has_values)
        location = output->fixups.items[0].source;
    VECTOR_EACH (byte, &output->contents)
        has_values |= *byte != 0;
    VECTOR_EACH (fragment, &output->fragments)
        has_values |=
            fragment->kind == FRAGMENT_KIND_JUMP || fragment->kind >= FRAGMENT_KIND_ULEB128;
    if (has_values)
        gas_error_at(gas, location,
                     "the section '%.*s' has no contents, so it cannot store code or non-zero data",
                     STRING_ARGS(output->name));
}

/* The name of a section stands for its start, unless the source defines or exports that name. */
static void define_section_name(gas_state *gas, const object_section *section)
{
    object_symbol_id id = map_get(&gas->symbols.ids, section->name);
    object_symbol *symbol = id ? gas_get_symbol(gas, id) : nullptr;
    if (symbol && symbol->section == OBJECT_UNDEFINED && symbol->binding == OBJECT_LOCAL) {
        symbol->section = section->id;
        symbol->is_temporary = true;
    }
}

void gas_close_sections(gas_state *gas)
{
    merge_subsections(gas);
    VECTOR_EACH (entry, &gas->sections.all) {
        object_section *output = (*entry)->output;
        if (!output->is_omitted)
            define_section_name(gas, output);
        if (!output->has_contents)
            check_no_contents(gas, *entry);
        else if (output->contents.count > UINT32_MAX)
            gas_error_at(gas, (*entry)->location, "'%.*s' is larger than the limit of 4 GiB",
                         STRING_ARGS(output->name));
    }
}

static void add_explicit_relocation(gas_state *gas, gas_explicit_relocation *relocation)
{
    object_value offset = relocation->offset;
    object_section *section = relocation->section;
    const char *error = object_evaluate(&gas->object, &gas->front_end, &offset);
    const object_symbol *label = offset.plus ? gas_get_symbol(gas, offset.plus) : nullptr;
    if (!error && (offset.minus || (label && !object_is_in_section(label))))
        error = "the offset of a relocation must be a constant or a label";
    if (!error && label)
        section = object_get_section(&gas->object, label->section);
    uint64_t address = (uint64_t)offset.addend + (label ? label->value : 0);
    if (!error && (address > section->contents.count ||
                   address + relocation->fixup.size > section->contents.count))
        error = "the relocation's field is outside its section";
    relocation->fixup.offset = (uint32_t)address;
    if (error)
        gas_error_at(gas, relocation->fixup.source, "%s", error);
    else
        VECTOR_PUSH(&section->fixups, relocation->fixup);
}

static void complete_section(gas_state *gas, const gas_section *section)
{
    object_section *output = section->output;
    if (section->linked_symbol) {
        const object_symbol *symbol = gas_get_symbol(gas, section->linked_symbol);
        const gas_section *named = find_by_key(gas, symbol->name);
        if (object_is_in_section(symbol))
            output->linked_section = symbol->section;
        else if (named)
            output->linked_section = named->output->id;
        else
            gas_error_at(gas, section->location,
                         "the section is linked to '%.*s', which is not defined",
                         STRING_ARGS(symbol->name));
    }
    if (output->flags & SECTION_FLAG_RETAIN)
        gas->target.os_abi = ELFOSABI_GNU;
    if (output->flags & SHF_MERGE && output->entry_size && output->has_contents)
        buffer_align(&output->contents,
                     min_u64(output->entry_size & -output->entry_size, output->alignment));
    if (!output->group)
        return;
    /* A signature that is only a name becomes a local symbol. */
    object_symbol_id id = object_get_group(&gas->object, output->group)->signature;
    object_symbol *signature = gas_get_symbol(gas, id);
    if (signature->section == OBJECT_UNDEFINED && signature->binding == OBJECT_LOCAL &&
        !gas_get_details(gas, id)->is_referenced)
        signature->section = output->id;
}

void gas_complete_sections(gas_state *gas)
{
    VECTOR_EACH (relocation, &gas->sections.relocations)
        add_explicit_relocation(gas, relocation);
    VECTOR_EACH (section, &gas->sections.all)
        complete_section(gas, *section);
}

void gas_free_sections(gas_sections *sections)
{
    map_free(&sections->numbers);
    map_free(&sections->group_ids);
    VECTOR_FREE(&sections->all);
    VECTOR_FREE(&sections->stack);
    VECTOR_FREE(&sections->relocations);
}
