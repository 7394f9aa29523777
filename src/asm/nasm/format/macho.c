/* Mach-O as a source sees it: section attributes, special names and pragmas. */
#include "asm/nasm/format/macho.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/layout/fragment.h"

constexpr uint32_t CODE = MACHO_SECTION_SOME_CODE | MACHO_SECTION_ONLY_CODE;
constexpr uint32_t TYPE_FLAGS = CODE | MACHO_SECTION_ZEROED;

static const struct {
    char alias[16];
    char name[24];
    uint32_t flags; /* also for a section of that name in another segment */
} standard_sections[] = {
    {".text", "__TEXT,__text", CODE},
    {".data", "__DATA,__data", 0},
    {".rodata", "__DATA,__const", 0},
    {".bss", "__DATA,__bss", MACHO_SECTION_ZEROED},
    {".debug_abbrev", "__DWARF,__debug_abbrev", MACHO_SECTION_DEBUG},
    {".debug_info", "__DWARF,__debug_info", MACHO_SECTION_DEBUG},
    {".debug_line", "__DWARF,__debug_line", MACHO_SECTION_DEBUG},
    {".debug_str", "__DWARF,__debug_str", MACHO_SECTION_DEBUG},
};

static const struct {
    char word[20];
    uint32_t flags;
    bool is_type;
} attribute_words[] = {
    {"code", CODE, true},
    {"mixed", MACHO_SECTION_SOME_CODE, true},
    {"data", 0, true},
    {"bss", MACHO_SECTION_ZEROED, true},
    {"zerofill", MACHO_SECTION_ZEROED, true},
    {"debug", MACHO_SECTION_DEBUG, false},
    {"live_support", MACHO_SECTION_LIVE_SUPPORT, false},
    {"no_dead_strip", MACHO_SECTION_NO_DEAD_STRIP, false},
    {"strip_static_syms", MACHO_SECTION_STRIP_STATICS, false},
};

/* ---- Sections ---- */

/* Turns an alias into "segment,section". False after an error. */
static bool expand_name(asm_state *as, lode_string *name, uint32_t *flags)
{
    const char *comma = memchr(name->data, ',', name->size);
    size_t segment_size = comma ? (size_t)(comma - name->data) : 0;
    for (size_t index = 0; index < COUNT_OF(standard_sections); index++) {
        const char *usual = standard_sections[index].name;
        if (string_equal(*name, string_from(standard_sections[index].alias))) {
            *name = string_from(usual);
            *flags = standard_sections[index].flags;
            return true;
        }
        if (string_equal(string_skip(*name, segment_size), string_from(strchr(usual, ','))))
            *flags = standard_sections[index].flags;
    }
    if (!comma) {
        asm_error(as, AT_LINE, "Mach-O has no section '%.*s'", STRING_ARGS(*name));
        asm_note(as, "use .text, .data, .rodata or .bss, or a full name such as __DATA,__mine");
        return false;
    }
    size_t section_size = name->size - segment_size - 1;
    if (!segment_size || !section_size || segment_size > MACHO_NAME_SIZE ||
        section_size > MACHO_NAME_SIZE)
        return asm_error(as, AT_LINE, "each half of '%.*s' must have 1 to %d characters",
                         STRING_ARGS(*name), MACHO_NAME_SIZE);
    return true;
}

static void apply_attribute(asm_state *as, format_attribute attribute, asm_section *section)
{
    if (word_is(attribute.name, "align")) {
        uint64_t alignment;
        if (format_read_alignment(as, attribute.value, &alignment))
            section_raise_alignment(section, alignment);
        return;
    }
    for (size_t index = 0; index < COUNT_OF(attribute_words); index++) {
        if (!word_is(attribute.name, attribute_words[index].word))
            continue;
        if (attribute_words[index].is_type)
            section->flags &= ~(uint64_t)TYPE_FLAGS;
        section->flags |= attribute_words[index].flags;
        return;
    }
    asm_error(as, AT_LINE, "'%.*s' is not a section attribute in Mach-O",
              STRING_ARGS(attribute.name));
}

static asm_section *create_section(asm_state *as, lode_string name, uint32_t flags)
{
    asm_section *section = section_create(as, SECTION_REAL, name);
    section_declare(as, section);
    section->flags = flags;
    section->details = ARENA_NEW(as->arena, macho_section);
    if (as->sections.count == MACHO_MAX_SECTIONS + 1)
        asm_fatal(as, AT_LINE, "Mach-O allows only %d sections", MACHO_MAX_SECTIONS);
    return section;
}

static asm_section *select_section(asm_state *as, lode_string written, lode_string attributes)
{
    lode_string name = written;
    uint32_t flags = 0;
    if (!expand_name(as, &name, &flags))
        return nullptr;
    asm_section *known = section_find(as, name);
    asm_section *section = known ? known : create_section(as, name, flags);
    macho_details(section)->is_named_in_full |= string_equal(name, written);
    uint64_t flags_before = section->flags;
    for (format_attribute attribute; format_consume_attribute(&attributes, &attribute);)
        apply_attribute(as, attribute, section);
    if (known && (section->flags ^ flags_before) & TYPE_FLAGS) {
        section->flags = flags_before;
        asm_error(as, AT_LINE, "'%s' is a section of another type already", section->name.data);
    }
    section->has_contents = !(section->flags & MACHO_SECTION_ZEROED);
    return section;
}

/* ---- Pragmas ---- */

/* names = name {[","] name} */
static void read_kept_names(asm_state *as, lode_string text)
{
    macho_state *state = as->format_state;
    for (lode_string name; (name = words_consume_from_list(&text)).size;) {
        asm_symbol *symbol = symbol_look_up(as, atom_intern(&as->atoms, name));
        VECTOR_PUSH(&state->kept, (macho_symbol_reference){symbol, statement_keep(as, nullptr)});
    }
}

static bool run_pragma(asm_state *as, lode_string name, lode_string text)
{
    if (word_is(name, "no_dead_strip")) {
        read_kept_names(as, text);
        return true;
    }
    if (word_is(name, "build_version")) {
        macho_state *state = as->format_state;
        macho_read_build_version(as, text, &state->build_version);
        return true;
    }
    if (!word_is(name, "subsections_via_symbols"))
        return false;
    if (text.size)
        asm_error(as, AT_LINE, "'subsections_via_symbols' takes no arguments");
    as->replay.needs_second_parse |= !as->has_subsections;
    as->has_subsections = true;
    return true;
}

/* As in NASM, it is the symbol's whole section that stays. */
static void mark_kept_sections(asm_state *as)
{
    const macho_state *state = as->format_state;
    VECTOR_EACH (reference, &state->kept) {
        const asm_symbol *symbol = reference->symbol;
        if (symbol->section && symbol->section->kind == SECTION_REAL) {
            symbol->section->flags |= MACHO_SECTION_NO_DEAD_STRIP;
            continue;
        }
        statement_resume(as, reference->statement);
        asm_error(as, AT_TOKEN(&symbol->name),
                  "'no_dead_strip' takes labels of this file, and '%s' is none",
                  symbol->name->text);
    }
}

/* ---- The format ---- */

static asm_section *start_format(asm_state *as)
{
    macho_state *state = ARENA_NEW(as->arena, macho_state);
    state->is_64 = as->format == &macho64_format;
    as->format_state = state;
    format_define_special(as, "..tlvp", MACHO_WRT_TLVP);
    if (state->is_64)
        format_define_special(as, "..gotpcrel", MACHO_WRT_GOTPCREL);
    return create_section(as, string_from(standard_sections[0].name), standard_sections[0].flags);
}

static void begin_parse(asm_state *as)
{
    macho_state *state = as->format_state;
    state->kept.count = 0;
    state->build_version = (macho_build_version){};
}

/* .rodata moves to the text segment if it has no relocations. */
static void move_constants_to_text(const asm_state *as)
{
    const asm_section *section = section_find(as, STRING("__DATA,__const"));
    lode_string name = STRING("__TEXT,__const");
    if (section && !macho_details(section)->is_named_in_full &&
        !section->output->relocations.count && !section_find(as, name))
        section->output->name = name;
}

static void write_file(asm_state *as, lode_buffer *out)
{
    const macho_state *state = as->format_state;
    object_file object = {.arena = as->arena};
    if (as->debug_format)
        macho_declare_dwarf_sections(as);
    mark_kept_sections(as);
    format_add_sections(as, &object);
    if (as->debug_format)
        macho_add_dwarf(as, &object);
    macho_assign_addresses(&object);
    macho_add_symbols(as, &object);
    VECTOR_EACH (section, &as->sections)
        macho_add_relocations(as, &object, *section);
    move_constants_to_text(as);
    macho_options options = {state->is_64, macho_can_split_sections(as), state->build_version};
    if (!as->messages.has_error)
        format_report_writer_error(as, macho_write_object(&object, &options, out));
    object_free(&object);
}

static void finish_format(asm_state *as)
{
    macho_state *state = as->format_state;
    VECTOR_FREE(&state->kept);
}

static const char macros[] = "%imacro subsections_via_symbols 0.nolist\n"
                             "    %pragma macho subsections_via_symbols\n"
                             "%endmacro\n"
                             "%imacro build_version 3+.nolist\n"
                             "    %pragma macho build_version %1, %2, %3\n"
                             "%endmacro\n"
                             "%imacro no_dead_strip 1+.nolist\n"
                             "    %pragma macho no_dead_strip %1\n"
                             "%endmacro\n";

#define MACHO_FORMAT(format_name, text, initial_bits) \
    {                                                 \
        .name = (format_name),                        \
        .family = "macho",                            \
        .description = (text),                        \
        .extension = ".o",                            \
        .debug_formats = "dwarf",                     \
        .macros = macros,                             \
        .bits = (initial_bits),                       \
        .start = start_format,                        \
        .select_section = select_section,             \
        .write = write_file,                          \
        .run_pragma = run_pragma,                     \
        .begin_parse = begin_parse,                   \
        .finish = finish_format,                      \
    }

const asm_format macho32_format = MACHO_FORMAT("macho32", "Mach-O for i386", 32);
const asm_format macho64_format = MACHO_FORMAT("macho64", "Mach-O for x86-64", 64);
