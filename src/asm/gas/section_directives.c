/* The directives that select a section or add to a particular one. */
#include "asm/gas/directives.h"
#include "asm/gas/expression.h"
#include "asm/gas/input.h"
#include "asm/gas/messages.h"
#include "asm/gas/scanner.h"
#include "asm/gas/sections.h"
#include "elf/relocation_types.h"

#include <elf.h>

constexpr uint32_t TYPE_X86_64_UNWIND = 0x70000001;
constexpr int64_t MAX_SUBSECTION_NUMBER = INT32_MAX;

/* ---- .section ---- */

/* Without quotes, a name can have any character but a space or a comma. */
static bool parse_section_name(gas_state *gas, lode_string *name)
{
    if (gas_peek(gas) == '"')
        return gas_parse_name(gas, name);
    const char *start = gas->cursor;
    while (*gas->cursor && *gas->cursor != ',' &&
           !gas_has_class(*gas->cursor, CHARACTER_SPACE | CHARACTER_TERMINATOR))
        gas->cursor++;
    *name = (lode_string){start, (size_t)(gas->cursor - start)};
    return name->size || gas_expected(gas, "a section name");
}

static lode_string substitute_section_name(gas_state *gas, lode_string name)
{
    gas->scratch.count = 0;
    for (; name.size; name = string_skip(name, 1)) {
        if (string_starts_with(name, STRING("%S"))) {
            buffer_append_string(&gas->scratch, gas->section->output->name);
            name = string_skip(name, 1);
        } else {
            VECTOR_PUSH(&gas->scratch, name.data[0]);
        }
    }
    return arena_string(&gas->arena, buffer_string(&gas->scratch));
}

static void inherit_group(const gas_state *gas, gas_section_request *request)
{
    object_group_id id = gas->section->parent->output->group;
    if (!id)
        return;
    const object_group *group = object_get_group(&gas->object, id);
    request->group = gas_get_symbol(gas, group->signature)->name;
    request->is_comdat = group->selection;
}

static bool parse_flags(gas_state *gas, gas_section_request *request)
{
    static const char letters[] = "awxMSGToeRl";
    static const uint32_t flags[] = {
        SHF_ALLOC, SHF_WRITE,      SHF_EXECINSTR, SHF_MERGE,           SHF_STRINGS,       SHF_GROUP,
        SHF_TLS,   SHF_LINK_ORDER, SHF_EXCLUDE,   SECTION_FLAG_RETAIN, SECTION_FLAG_LARGE};
    gas_peek(gas);
    const char *start = gas->cursor;
    lode_string text;
    if (!gas_parse_string(gas, &text))
        return false;
    for (char *next = (char *)text.data; *next;) {
        const char *letter = strchr(letters, *next);
        if (gas_has_class(*next, CHARACTER_DIGIT)) {
            request->flags |= strtoull(next, &next, 0);
            continue;
        }
        if (letter)
            request->flags |= flags[letter - letters];
        else if (*next == '?')
            inherit_group(gas, request);
        else
            return gas_error(gas, start,
                             "the section flag '%c' is not supported; the flags are \"%s?\"", *next,
                             letters);
        next++;
    }
    return true;
}

/* type = ("@" | "%") (name | number) | string */
static bool parse_type(gas_state *gas, gas_section_request *request)
{
    static const struct {
        char name[16];
        uint32_t type;
    } types[] = {
        {"progbits", SHT_PROGBITS},
        {"nobits", SHT_NOBITS},
        {"note", SHT_NOTE},
        {"init_array", SHT_INIT_ARRAY},
        {"fini_array", SHT_FINI_ARRAY},
        {"preinit_array", SHT_PREINIT_ARRAY},
        {"unwind", TYPE_X86_64_UNWIND},
    };
    const char *start = gas->cursor++;
    lode_string name = gas_consume_word(gas);
    if (*start == '"' && !gas_expect(gas, '"'))
        return false;
    if (name.size && gas_has_class(name.data[0], CHARACTER_DIGIT))
        request->type = (uint32_t)strtoul(name.data, nullptr, 0);
    for (size_t index = 0; index < COUNT_OF(types); index++) {
        if (string_equal(name, string_from(types[index].name)))
            request->type = types[index].type;
    }
    return request->type ||
           gas_error(gas, start, "'%.*s' is not a section type", STRING_ARGS(name));
}

/* Consumes "," if the word after it is `word`, which is consumed too. */
static bool consume_option(gas_state *gas, const char *word)
{
    const char *start = gas->cursor;
    if (gas_consume(gas, ',') && gas_consume_keyword(gas, word))
        return true;
    gas->cursor = start;
    return false;
}

static bool consume_type_comma(gas_state *gas)
{
    if (gas_peek(gas) != ',')
        return false;
    const char *next = gas_skip_class(gas->cursor + 1, CHARACTER_SPACE);
    if (*next != '@' && *next != '%' && *next != '"')
        return false;
    gas->cursor = next;
    return true;
}

static bool parse_entry_size(gas_state *gas, gas_section_request *request)
{
    int64_t size = 1;
    bool is_required = request->flags & SHF_MERGE;
    bool is_given = gas_peek(gas) == ',' &&
                    (is_required || gas_has_class(*gas_skip_class(gas->cursor + 1, CHARACTER_SPACE),
                                                  CHARACTER_DIGIT));
    if (is_required && !is_given)
        return gas_expected(gas, "the entry size that the flag 'M' requires");
    if (is_given &&
        !(gas_consume(gas, ',') && gas_parse_bounded(gas, "entry size", 0, UINT32_MAX, &size)))
        return false;
    request->entry_size = (uint64_t)size;
    return true;
}

/* attributes = flags ["," type] ["," entry_size] ["," symbol] ["," group ["," "comdat"]]
 *              ["," "unique" "," id] */
static bool parse_attributes(gas_state *gas, gas_section_request *request)
{
    if (!parse_flags(gas, request) || (consume_type_comma(gas) && !parse_type(gas, request)))
        return false;
    if (request->flags & (SHF_MERGE | SHF_STRINGS) && !parse_entry_size(gas, request))
        return false;
    if (request->flags & SHF_LINK_ORDER && !consume_option(gas, "0") &&
        !(gas_expect(gas, ',') && parse_section_name(gas, &request->linked_symbol)))
        return false;
    if (request->flags & SHF_GROUP) {
        request->flags &= ~(uint64_t)SHF_GROUP;
        if (!gas_expect(gas, ',') || !parse_section_name(gas, &request->group))
            return false;
        request->is_comdat = consume_option(gas, "comdat") ||
                             string_starts_with(request->name, STRING(".gnu.linkonce"));
    }
    int64_t id = -1;
    if (consume_option(gas, "unique") &&
        !(gas_expect(gas, ',') && gas_parse_bounded(gas, "unique id", 0, UINT32_MAX, &id)))
        return false;
    request->unique_id = (uint64_t)(id + 1);
    return true;
}

static bool parse_subsection_number(gas_state *gas, int64_t *number)
{
    return gas_parse_bounded(gas, "subsection number", 0, MAX_SUBSECTION_NUMBER, number);
}

/* section = ".section" name ["," attributes] | ".pushsection" name ["," number] ["," attributes] */
bool gas_run_section(gas_state *gas, int is_pushed)
{
    gas_section_request request = {};
    int64_t number = 0;
    if (!parse_section_name(gas, &request.name))
        return false;
    if (gas->options->substitutes_section_names)
        request.name = substitute_section_name(gas, request.name);
    if (gas_is_listed(request.name, ".symtab .strtab .shstrtab .symtab_shndx"))
        return gas_error(gas, gas->statement, "the section name '%.*s' is reserved",
                         STRING_ARGS(request.name));
    bool has_more = gas_consume(gas, ',');
    if (has_more && is_pushed && gas_has_class(gas_peek(gas), CHARACTER_DIGIT)) {
        if (!parse_subsection_number(gas, &number))
            return false;
        has_more = gas_consume(gas, ',');
    }
    if (has_more && !parse_attributes(gas, &request))
        return false;
    if (is_pushed)
        VECTOR_PUSH(&gas->sections.stack, (gas_section_pair){gas->section, gas->sections.previous});
    gas_enter_section(gas, gas_obtain_subsection(gas, gas_obtain_section(gas, &request), number));
    return true;
}

/* ---- Other ways to switch ---- */

static bool enter_subsection(gas_state *gas, gas_section *parent)
{
    int64_t number = 0;
    if (!gas_is_at_end(gas) && !parse_subsection_number(gas, &number))
        return false;
    gas_enter_section(gas, gas_obtain_subsection(gas, parent, number));
    return true;
}

bool gas_run_standard_section(gas_state *gas, int index)
{
    return enter_subsection(gas, gas->sections.all.items[index]);
}

bool gas_run_subsection(gas_state *gas, int)
{
    if (gas->section->is_absolute)
        return gas_error(gas, gas->statement, "the absolute section has no subsections");
    return enter_subsection(gas, gas->section->parent);
}

bool gas_run_popsection(gas_state *gas, int)
{
    gas_sections *sections = &gas->sections;
    if (!sections->stack.count)
        return gas_error(gas, gas->statement, "'.popsection' has no matching '.pushsection'");
    gas_section_pair saved = sections->stack.items[--sections->stack.count];
    gas->section = saved.current;
    sections->previous = saved.previous;
    return true;
}

bool gas_run_previous(gas_state *gas, int)
{
    if (gas->sections.previous)
        gas_enter_section(gas, gas->sections.previous);
    else
        gas_warn(gas, gas->statement, "there is no previous section");
    return true;
}

/* struct = ".struct" offset */
bool gas_run_struct(gas_state *gas, int)
{
    int64_t offset = 0;
    if (!gas_is_at_end(gas) && !gas_parse_constant(gas, &offset))
        return false;
    gas_enter_section(gas, gas_create_absolute_section(gas));
    gas->section->output->reserved_size = (uint64_t)offset;
    return true;
}

bool gas_run_attach_to_group(gas_state *gas, int)
{
    lode_string name;
    if (!parse_section_name(gas, &name))
        return false;
    object_section *output = gas->section->parent->output;
    if (output->group)
        gas_warn(gas, gas->statement, "'%.*s' stays in the group that it has already",
                 STRING_ARGS(output->name));
    else
        output->group = gas_obtain_group(gas, name, false);
    return true;
}

/* ---- Additions to other sections ---- */

bool gas_run_ident(gas_state *gas, int)
{
    gas_section *outer = gas->section;
    gas->section = gas_obtain_named_section(gas, ".comment");
    object_section *comment = gas->section->output;
    comment->flags |= SHF_MERGE | SHF_STRINGS;
    comment->entry_size = 1;
    if (!comment->contents.count)
        VECTOR_PUSH(&comment->contents, '\0');
    bool is_valid = gas_run_strings(gas, 1);
    gas->section = outer;
    return is_valid;
}

bool gas_run_version(gas_state *gas, int)
{
    constexpr uint32_t VERSION_NOTE = 1;
    lode_string name;
    if (!gas_parse_string(gas, &name))
        return false;
    object_section *note = gas_obtain_output_section(gas, ".note");
    note->alignment = max_u64(note->alignment, 4);
    buffer_append_little_endian(&note->contents, name.size + 1, 8); /* and no descriptor */
    buffer_append_little_endian(&note->contents, VERSION_NOTE, 4);
    buffer_append(&note->contents, name.data, name.size + 1);
    buffer_align(&note->contents, 4);
    return true;
}

/* ---- .reloc ---- */

typedef struct {
    char name[34];
    uint8_t type;
} relocation_name;

#define NAME_ROW(name, number) {#name, number},
static const relocation_name x86_64_names[] = {
    ELF_X86_64_RELOCATION_TYPES(NAME_ROW){"BFD_RELOC_NONE", ELF_R_X86_64_NONE},
    {"BFD_RELOC_8", ELF_R_X86_64_8},
    {"BFD_RELOC_16", ELF_R_X86_64_16},
    {"BFD_RELOC_32", ELF_R_X86_64_32},
    {"BFD_RELOC_64", ELF_R_X86_64_64},
    {},
};
static const relocation_name i386_names[] = {
    ELF_I386_RELOCATION_TYPES(NAME_ROW){"BFD_RELOC_NONE", ELF_R_386_NONE},
    {"BFD_RELOC_8", ELF_R_386_8},
    {"BFD_RELOC_16", ELF_R_386_16},
    {"BFD_RELOC_32", ELF_R_386_32},
    {},
};

/* The size of the implicit addend, which only i386 has. */
static uint8_t get_addend_size(const gas_state *gas, uint8_t type)
{
    if (gas->target.has_addends || type == ELF_R_386_NONE || type == ELF_R_386_TLS_DESC_CALL)
        return 0;
    if (type == ELF_R_386_16 || type == ELF_R_386_PC16)
        return 2;
    return type == ELF_R_386_8 || type == ELF_R_386_PC8 ? 1 : 4;
}

/* reloc = ".reloc" offset "," type ["," expression] */
bool gas_run_reloc(gas_state *gas, int)
{
    gas_explicit_relocation relocation = {.section = gas->section->parent->output};
    if (!gas_parse_expression(gas, &relocation.offset) || !gas_expect(gas, ','))
        return false;
    lode_string name = gas_consume_word(gas);
    const relocation_name *row = gas->target.machine == EM_386 ? i386_names : x86_64_names;
    while (*row->name && !string_equal_any_case(name, string_from(row->name)))
        row++;
    if (!*row->name)
        return gas_error(gas, name.data, "'%.*s' is not a relocation type of this target",
                         STRING_ARGS(name));
    relocation.fixup = (object_fixup){
        .source = gas_locate_statement(gas), .type = row->type, .specifier = SPECIFIER_EXPLICIT};
    if (gas_consume(gas, ',') && !gas_parse_expression(gas, &relocation.fixup.value))
        return false;
    relocation.fixup.size = get_addend_size(gas, row->type);
    VECTOR_PUSH(&gas->sections.relocations, relocation);
    return true;
}
