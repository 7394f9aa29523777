/* COFF as a source sees it: section attributes, special names and directives. */
#include "asm/nasm/format/coff.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/literal.h"

/* DJGPP has only the flags for a section's content type, and no alignments. */
constexpr uint32_t CONTENT_FLAGS = COFF_SECTION_CODE | COFF_SECTION_DATA | COFF_SECTION_ZEROED;
constexpr uint32_t READ_ONLY = COFF_SECTION_DATA | COFF_SECTION_READ;

typedef struct {
    char word[8]; /* the attribute that requests it */
    char name[8]; /* the section that has it unasked */
    uint32_t flags;
    uint8_t alignment;
    bool needs_windows;
    bool needs_64_bits;
} section_kind;

static const section_kind section_kinds[] = {
    {"code", .flags = COFF_SECTION_CODE | COFF_SECTION_READ | COFF_SECTION_EXECUTE, 16},
    {"text", .flags = COFF_SECTION_CODE | COFF_SECTION_READ | COFF_SECTION_EXECUTE, 16},
    {"data", ".data", .flags = READ_ONLY | COFF_SECTION_WRITE, 4},
    {"bss", ".bss", .flags = COFF_SECTION_ZEROED | COFF_SECTION_READ | COFF_SECTION_WRITE, 4},
    {"rdata", ".rdata", READ_ONLY, 8, .needs_windows = true},
    {"info", "", COFF_SECTION_FOR_LINKER | COFF_SECTION_REMOVED, 1, .needs_windows = true},
    {"", ".rodata", .flags = READ_ONLY, 16},
    {"", ".pdata", READ_ONLY, 4, .needs_64_bits = true},
    {"", ".xdata", READ_ONLY, 8, .needs_64_bits = true},
};

static const section_kind handlers_kind = {.flags = COFF_SECTION_FOR_LINKER};
static const section_kind debug_kind = {.flags = READ_ONLY | COFF_SECTION_DISCARDABLE, 1};

/* The attributes in one directive. Zero means unspecified. */
typedef struct {
    const section_kind *kind;
    uint32_t granted_permissions; /* by ELF's attributes */
    uint32_t denied_permissions;
    bool is_unallocated;
    uint64_t alignment;
    lode_string comdat;
    uint8_t selection;
} section_request;

/* ---- Attributes ---- */

static const section_kind *find_kind_by_word(lode_string word)
{
    for (size_t index = 0; word.size && index < COUNT_OF(section_kinds); index++) {
        if (word_is(word, section_kinds[index].word))
            return &section_kinds[index];
    }
    return nullptr;
}

/* A section of any other name contains code. */
static const section_kind *find_kind_by_name(const coff_state *state, lode_string name)
{
    for (size_t index = 0; name.size && index < COUNT_OF(section_kinds); index++) {
        const section_kind *kind = &section_kinds[index];
        if (string_equal(name, string_from(kind->name)) &&
            (state->target.is_64 || !kind->needs_64_bits))
            return kind;
    }
    return &section_kinds[0];
}

/* comdat = selection ":" symbol */
static void read_comdat(asm_state *as, lode_string text, section_request *request)
{
    if (text.size < 3 || text.data[0] < '1' || text.data[0] > '0' + COFF_SELECT_NEWEST ||
        text.data[1] != ':') {
        asm_error(as, AT_LINE,
                  "'comdat' takes a selection from 1 to 7 and a symbol: comdat=2:name");
        return;
    }
    request->selection = (uint8_t)(text.data[0] - '0');
    request->comdat = string_skip(text, 2);
}

/* Sources give every format the attributes of ELF and OMF. Returns whether `word` is one. */
static bool read_foreign_attribute(lode_string word, section_request *request)
{
    if (word_is(word, "nobits"))
        request->kind = find_kind_by_word(STRING("bss"));
    else if (word_is(word, "exec"))
        request->granted_permissions |= COFF_SECTION_EXECUTE;
    else if (word_is(word, "write"))
        request->granted_permissions |= COFF_SECTION_WRITE;
    else if (word_is(word, "noexec"))
        request->denied_permissions |= COFF_SECTION_EXECUTE;
    else if (word_is_one_of(word, "nowrite readonly"))
        request->denied_permissions |= COFF_SECTION_WRITE;
    else if (word_is(word, "noalloc"))
        request->is_unallocated = true;
    else
        return word_is_one_of(word, "alloc progbits public private flat class use16 use32 use64");
    return true;
}

static void read_attribute(asm_state *as, format_attribute attribute, section_request *request)
{
    const coff_state *state = as->format_state;
    const section_kind *kind = find_kind_by_word(attribute.name);
    if (word_is(attribute.name, "comdat")) {
        read_comdat(as, attribute.value, request);
    } else if (word_is(attribute.name, "align")) {
        if (format_read_alignment(as, attribute.value, &request->alignment) &&
            request->alignment > COFF_MAX_ALIGNMENT)
            asm_error(as, AT_LINE, "the largest alignment in COFF is %d", COFF_MAX_ALIGNMENT);
    } else if (kind && kind->needs_windows && !state->target.is_windows) {
        asm_error(as, AT_LINE, "only win32 and win64 have '%s' sections", kind->word);
    } else if (kind) {
        request->kind = kind;
    } else if (!read_foreign_attribute(attribute.name, request)) {
        asm_warn(as, WARNING_SECTION_ATTRIBUTE, AT_LINE,
                 "'%.*s' is not a section attribute in COFF", STRING_ARGS(attribute.name));
    }
}

/* ---- Sections ---- */

static uint32_t get_section_flags(const coff_state *state, const section_kind *kind,
                                  const section_request *request)
{
    uint32_t flags = kind->flags;
    /* Permissions mean nothing for a marker such as .note.GNU-stack. */
    if (!request->is_unallocated)
        flags = (flags | request->granted_permissions) & ~request->denied_permissions;
    if (flags & COFF_SECTION_CODE && !(flags & COFF_SECTION_EXECUTE))
        flags ^= COFF_SECTION_CODE | COFF_SECTION_DATA;
    return (state->target.is_windows ? flags : flags & CONTENT_FLAGS) |
           (request->comdat.size ? COFF_SECTION_COMDAT : 0);
}

static void declare_section(asm_state *as, asm_section *section)
{
    section_declare(as, section);
    section->table_index = (uint32_t)as->sections.count;
    section->details = ARENA_NEW(as->arena, coff_section);
    coff_details(section)->declaration = statement_keep(as, nullptr);
}

/* The first section for a COMDAT symbol. Microsoft's linker requires it to precede those that are
 * associated with it, so it may get its index before it gets a name. */
static asm_section *find_leader(asm_state *as, lode_string comdat)
{
    coff_state *state = as->format_state;
    uint32_t index = map_get(&state->leaders, comdat);
    if (index)
        return as->sections.items[index - 1];
    comdat = arena_string(as->arena, comdat);
    asm_section *section =
        section_create(as, SECTION_REAL, arena_format(as->arena, " %s", comdat.data));
    declare_section(as, section);
    coff_details(section)->comdat = comdat;
    map_insert(&state->leaders, comdat)->id = section->table_index;
    return section;
}

static asm_section *create_section(asm_state *as, lode_string key, const section_request *request)
{
    asm_section *leader = request->selection ? find_leader(as, request->comdat) : nullptr;
    bool is_associative = request->selection == COFF_SELECT_ASSOCIATIVE;
    if (leader && !is_associative && !coff_details(leader)->name.data) {
        leader->name = key;
        map_insert(&as->sections_by_name, key)->id = leader->table_index;
        return leader;
    }
    asm_section *section = section_find(as, key);
    if (!section)
        section = section_create(as, SECTION_REAL, key);
    declare_section(as, section);
    coff_details(section)->comdat = leader ? coff_details(leader)->comdat : STRING("");
    coff_details(section)->leader = is_associative ? leader : nullptr;
    return section;
}

static asm_section *obtain_section(asm_state *as, lode_string name, const section_request *request)
{
    coff_state *state = as->format_state;
    lode_string key = name;
    if (request->selection)
        key = arena_format(as->arena, "%.*s %s %.*s", STRING_ARGS(name),
                           request->selection == COFF_SELECT_ASSOCIATIVE ? "with" : "of",
                           STRING_ARGS(request->comdat));
    asm_section *section = section_find(as, key);
    if (section && section->is_declared)
        return section;

    const section_kind *kind = request->kind ? request->kind : find_kind_by_name(state, name);
    section = create_section(as, key, request);
    section->flags = get_section_flags(state, kind, request);
    section->has_contents = !(kind->flags & COFF_SECTION_ZEROED) || request->selection;
    coff_section *details = coff_details(section);
    details->name = arena_string(as->arena, name);
    VECTOR_PUSH(&state->name_order, section->table_index);
    details->default_alignment = state->target.is_windows ? kind->alignment : 0;
    details->selection = request->selection;
    return section;
}

static asm_section *select_section(asm_state *as, lode_string name, lode_string attributes)
{
    const coff_state *state = as->format_state;
    section_request request = {};
    for (format_attribute attribute; format_consume_attribute(&attributes, &attribute);)
        read_attribute(as, attribute, &request);
    /* As in ELF, `write` alone declares data. */
    if (request.granted_permissions == COFF_SECTION_WRITE && !request.kind &&
        !string_equal(name, STRING(".text")))
        request.denied_permissions |= COFF_SECTION_EXECUTE;
    asm_section *section = obtain_section(as, name, &request);
    coff_section *details = coff_details(section);
    if (request.selection != details->selection ||
        (request.kind && get_section_flags(state, request.kind, &request) != section->flags))
        asm_warn(as, WARNING_OTHER, AT_LINE, "'%s' keeps the attributes of its first declaration",
                 details->name.data);
    if (request.alignment > details->chosen_alignment)
        details->chosen_alignment = (uint16_t)request.alignment;
    return section;
}

static asm_section *obtain_own_section(asm_state *as, const char *name, const section_kind *kind)
{
    return obtain_section(as, string_from(name), &(section_request){.kind = kind});
}

/* ---- Directives ---- */

static bool run_directive(asm_state *as, asm_directive *directive)
{
    coff_state *state = as->format_state;
    bool is_export = atom_is_word(directive->name, "export");
    if (!is_export && !(atom_is_word(directive->name, "safeseh") && as->format == &win32_format))
        return false;
    lode_string name = words_consume(&directive->text);
    if (!name.size || directive->text.size) {
        asm_error(as, AT_LINE, "'%s' takes one name", directive->name->text);
        return true;
    }
    coff_name_reference reference = {arena_string(as->arena, name), statement_keep(as, nullptr)};
    if (is_export) {
        obtain_own_section(as, ".drectve", find_kind_by_word(STRING("info")));
        VECTOR_PUSH(&state->exports, reference);
    } else {
        obtain_own_section(as, ".sxdata", &handlers_kind);
        VECTOR_PUSH(&state->handlers, reference);
    }
    return true;
}

/* Options for the linker. NASM drops a repeated one, unless it repeats the newest. */
static void append_exports(asm_state *as)
{
    const coff_state *state = as->format_state;
    lode_map numbers = {};
    uint32_t count = 0;
    VECTOR_EACH (export, &state->exports) {
        map_entry *entry = map_insert(&numbers, export->name);
        if (entry->id && entry->id != count)
            continue;
        count++;
        entry->id = entry->id ? entry->id : count;
        buffer_format(&section_find(as, STRING(".drectve"))->contents, "-export:%s ",
                      export->name.data);
    }
    map_free(&numbers);
}

/* ---- The format ---- */

static asm_section *start_format(asm_state *as)
{
    coff_state *state = ARENA_NEW(as->arena, coff_state);
    state->target.is_windows = as->format != &coff_format;
    state->target.is_64 = as->format == &win64_format;
    as->format_state = state;
    as->default_section = section_create(as, SECTION_REAL, STRING(".text"));
    if (state->target.is_64)
        format_define_special(as, "..imagebase", COFF_WRT_IMAGEBASE);
    format_define_special(as, "..symtab", COFF_WRT_SYMTAB);
    if (as->debug_format) {
        obtain_own_section(as, ".debug$S", &debug_kind);
        obtain_own_section(as, ".debug$T", &debug_kind);
    }
    return as->default_section;
}

static void begin_parse(asm_state *as)
{
    coff_state *state = as->format_state;
    state->exports.count = 0;
    state->handlers.count = 0;
}

/* Without a directive that names it, .text exists only if something refers to it. */
static void resolve_default_section(asm_state *as)
{
    asm_section *section = as->default_section;
    if (section->is_declared)
        return;
    bool is_needed = section_default_is_used(as);
    VECTOR_EACH (entry, &as->sections) {
        VECTOR_EACH (relocation, &(*entry)->relocations)
            is_needed |= relocation->target.section == section;
    }
    if (is_needed)
        obtain_own_section(as, section->name.data, nullptr);
}

static void check_sections(asm_state *as)
{
    VECTOR_EACH (section, &as->sections) {
        const coff_section *details = coff_details(*section);
        if (details->name.data)
            continue;
        statement_resume(as, details->declaration);
        asm_error(as, AT_LINE, "no section is the COMDAT '%s' that this one is associated with",
                  details->comdat.data);
    }
}

/* A leader precedes the sections that are associated with it, so its group exists by then. */
static void convert_section_details(asm_state *as, object_file *object, const asm_section *section)
{
    const coff_section *details = coff_details(section);
    object_section *output = section->output;
    output->name = details->name;
    output->alignment =
        max_u64(section->alignment,
                details->chosen_alignment ? details->chosen_alignment : details->default_alignment);
    if (section->alignment > COFF_MAX_ALIGNMENT)
        asm_warn(as, WARNING_OTHER, AT_LINE, "'%s' is aligned to only %d bytes, COFF's limit",
                 details->name.data, COFF_MAX_ALIGNMENT);
    if (details->leader)
        output->group = details->leader->output->group;
    else if (details->selection)
        output->group = object_add_group(
            object, (object_group){.leader = output->id, .selection = details->selection});
}

static void build_object(asm_state *as, object_file *object)
{
    append_exports(as);
    format_add_sections(as, object);
    format_locate_file(as);
    VECTOR_EACH (section, &as->sections)
        convert_section_details(as, object, *section);
    coff_add_symbols(as, object);
    VECTOR_EACH (section, &as->sections)
        coff_add_relocations(as, object, *section);
    if (as->debug_format)
        coff_add_codeview(as, object);
}

static void write_file(asm_state *as, lode_buffer *out)
{
    resolve_default_section(as);
    check_sections(as);
    if (as->messages.has_error)
        return;
    const coff_state *state = as->format_state;
    coff_options options = {
        .target = state->target,
        .source_name = string_from(as->options->is_reproducible ? "" : as->options->source_path),
        .name_order = state->name_order.items,
    };
    object_file object = {.arena = as->arena};
    build_object(as, &object);
    if (!as->messages.has_error)
        format_report_writer_error(as, coff_write_object(&object, &options, out));
    object_free(&object);
}

static void finish_format(asm_state *as)
{
    coff_state *state = as->format_state;
    VECTOR_FREE(&state->name_order);
    VECTOR_FREE(&state->exports);
    VECTOR_FREE(&state->handlers);
    map_free(&state->leaders);
    map_free(&state->symbols_by_address);
}

static const char macros[] = "%imacro export 1+.nolist\n"
                             "    [export %1]\n"
                             "%endmacro\n"
                             "%imacro safeseh 1.nolist\n"
                             "    [safeseh %1]\n"
                             "%endmacro\n";

#define COFF_FORMAT(format_name, names, text, file_extension, debug, initial_bits) \
    {                                                                              \
        .name = (format_name),                                                     \
        .family = (names),                                                         \
        .description = (text),                                                     \
        .extension = (file_extension),                                             \
        .debug_formats = (debug),                                                  \
        .macros = macros,                                                          \
        .bits = (initial_bits),                                                    \
        .start = start_format,                                                     \
        .select_section = select_section,                                          \
        .write = write_file,                                                       \
        .run_directive = run_directive,                                            \
        .directive_names = "export safeseh",                                       \
        .begin_parse = begin_parse,                                                \
        .finish = finish_format,                                                   \
    }

const asm_format coff_format = COFF_FORMAT("coff", "coff", "COFF for DJGPP", ".o", "", 32);
const asm_format win32_format =
    COFF_FORMAT("win32", "win coff", "COFF for Windows on i386", ".obj", "cv8", 32);
const asm_format win64_format =
    COFF_FORMAT("win64", "win coff", "COFF for Windows on x86-64", ".obj", "cv8", 64);
