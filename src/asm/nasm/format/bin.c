/* Flat images as a source sees them, and the addresses in their bytes. */
#include "asm/nasm/format/bin.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/symbol.h"

/* ---- Sections ---- */

static asm_section *create_section(asm_state *as, lode_string name)
{
    asm_section *section = section_create(as, SECTION_REAL, name);
    bin_section *details = ARENA_NEW(as->arena, bin_section);
    section->details = details;
    section->has_contents = !string_equal(name, STRING(".bss"));
    details->has_type =
        !section->has_contents || !as->sections.count || string_equal(name, STRING(".data"));
    details->previous =
        as->sections.count && section->has_contents ? *VECTOR_LAST(&as->sections) : nullptr;
    section_declare(as, section);
    return section;
}

static asm_section *start_format(asm_state *as)
{
    as->format_state = ARENA_NEW(as->arena, bin_state);
    return create_section(as, STRING(".text"));
}

static void begin_parse(asm_state *as)
{
    bin_state *state = as->format_state;
    state->has_origin = false;
    state->attributes.count = 0;
    VECTOR_EACH (section, &as->sections)
        (*section)->alignment = 0;
}

static void set_type(asm_state *as, asm_section *section, lode_string attributes)
{
    bin_section *details = bin_details(section);
    for (format_attribute attribute; format_consume_attribute(&attributes, &attribute);) {
        bool has_contents = word_is(attribute.name, "progbits");
        if (!has_contents && !word_is(attribute.name, "nobits"))
            continue;
        if (details->has_type && has_contents != section->has_contents)
            asm_error(as, AT_LINE, "'%s' is %s already", section->name.data,
                      section->has_contents ? "progbits" : "nobits");
        else
            section->has_contents = has_contents;
        details->has_type = true;
    }
    details->has_type = true;
}

static asm_section *select_section(asm_state *as, lode_string name, lode_string attributes)
{
    bin_state *state = as->format_state;
    asm_section *section = section_find(as, name);
    if (!section)
        section = create_section(as, name);
    set_type(as, section, attributes);
    bin_section *details = bin_details(section);
    if (attributes.size || !details->declaration)
        details->declaration = statement_keep(as, nullptr);
    if (attributes.size)
        VECTOR_PUSH(
            &state->attributes,
            (bin_attributes){section, arena_string(as->arena, attributes), details->declaration});
    return section;
}

/* section.NAME.start is relative to the load address, so it gets a special section as its base. */
static void end_parse(asm_state *as)
{
    VECTOR_EACH (entry, &as->sections) {
        asm_section *section = *entry;
        if (bin_details(section)->has_labels)
            continue;
        bin_details(section)->has_labels = true;
        asm_section *as_loaded = section_create(as, SECTION_SPECIAL, section->name);
        as_loaded->details = section->details;
        symbol_define_special(as, arena_format(as->arena, "section.%s.start", section->name.data),
                              as_loaded);
        symbol_define_special(as, arena_format(as->arena, "section.%s.vstart", section->name.data),
                              section);
    }
}

/* ---- Directives ---- */

static void run_org(asm_state *as, asm_directive *directive)
{
    bin_state *state = as->format_state;
    int64_t origin;
    if (!expression_observe_number(&directive->parser, "org", &origin))
        return;
    if (state->has_origin && state->origin != (uint64_t)origin) {
        asm_error(as, AT_LINE, "the origin is 0x%lx already", state->origin);
        asm_note(as, "'org' says where the image is loaded; to pad, write 'times N-($-$$) db 0'");
    }
    state->has_origin = true;
    state->origin = (uint64_t)origin;
}

/* map = "map" {"brief" | "sections" | "segments" | "symbols" | "all" | file} */
static void run_map(asm_state *as, asm_directive *directive)
{
    bin_state *state = as->format_state;
    const unsigned brief = MAP_ORIGIN | MAP_SUMMARY;
    for (lode_string word; (word = words_consume(&directive->text)).size;) {
        if (word_is(word, "brief"))
            state->map_parts |= brief;
        else if (word_is_one_of(word, "sections segments"))
            state->map_parts |= brief | MAP_SECTIONS;
        else if (word_is(word, "symbols"))
            state->map_parts |= MAP_SYMBOLS;
        else if (word_is(word, "all"))
            state->map_parts |= brief | MAP_SECTIONS | MAP_SYMBOLS;
        else if (!as->result->map_path)
            as->result->map_path = arena_string(as->arena, word).data;
        else if (!string_equal(word, string_from(as->result->map_path)))
            asm_warn(as, WARNING_OTHER, AT_LINE, "the map goes to '%s' already",
                     as->result->map_path);
    }
    if (!state->map_parts)
        state->map_parts = brief;
    if (!as->result->map_path)
        as->result->map_path = "stdout";
}

static bool run_directive(asm_state *as, asm_directive *directive)
{
    if (atom_is_word(directive->name, "org"))
        run_org(as, directive);
    else if (atom_is_word(directive->name, "map"))
        run_map(as, directive);
    else
        return false;
    return true;
}

/* ---- Linking ---- */

static void check_symbols(asm_state *as)
{
    VECTOR_EACH (symbol, &as->symbols.defined) {
        if ((*symbol)->kind == SYMBOL_COMMON)
            asm_error(as, format_locate_symbol(as, *symbol), "a flat image has no common symbols");
        else if ((*symbol)->attributes.size)
            asm_error(as, format_locate_symbol(as, *symbol),
                      "symbols have no attributes in a flat image");
    }
}

static void resolve_relocations(asm_state *as, asm_section *section,
                                const asm_relocation *relocation)
{
    const asm_section *target = relocation->target.section;
    if (section_is_external(target)) {
        asm_error(as, format_locate_relocation(as, relocation),
                  "a flat image cannot refer to '%s' in another file", target->name.data);
        asm_note(as, "for an object file, choose a format such as -f elf64");
        return;
    }
    uint64_t base = 0;
    if (target) {
        const bin_section *details = bin_details(target);
        base = target->kind == SECTION_SPECIAL ? details->load.address : details->run.address;
    }
    uint64_t address = base + (uint64_t)relocation->target.offset;
    uint64_t value = address;
    if (relocation->kind == X86_FIELD_RELATIVE)
        value -= bin_details(section)->run.address +
                 (uint64_t)(relocation->offset + relocation->distance);
    /* A branch that wraps around reaches every address of its own size, from anywhere. */
    bool is_reachable = relocation->kind == X86_FIELD_RELATIVE &&
                        relocation->effective_size == relocation->size &&
                        x86_wraps_into((int64_t)address, relocation->size);
    bool is_modulo_32_bits = relocation->statement->modes->x86.bits != 64 && base <= UINT32_MAX &&
                             x86_wraps_into(relocation->target.offset, 4);
    if (!is_reachable)
        format_check_range(as, relocation, (int64_t)value, is_modulo_32_bits);
    format_fill_field(&section->contents, relocation, (int64_t)value);
}

static void write_file(asm_state *as, lode_buffer *out)
{
    check_symbols(as);
    if (!bin_place_sections(as))
        return;
    VECTOR_EACH (section, &as->sections) {
        VECTOR_EACH (relocation, &(*section)->relocations)
            resolve_relocations(as, *section, relocation);
    }
    statement_forget(as);
    bin_write_image(as, out);
    if (as->result->map_path)
        bin_write_map(as, &as->result->map);
}

static void finish_format(asm_state *as)
{
    bin_state *state = as->format_state;
    VECTOR_FREE(&state->attributes);
    VECTOR_FREE(&state->order);
}

static const char macros[] = "%imacro org 1+.nolist\n"
                             "    [org %1]\n"
                             "%endmacro\n";

#define FLAT_FORMAT(format_name, text, file_extension) \
    {                                                  \
        .name = (format_name),                         \
        .family = "bin",                               \
        .description = (text),                         \
        .extension = (file_extension),                 \
        .debug_formats = "",                           \
        .macros = macros,                              \
        .bits = 16,                                    \
        .start = start_format,                         \
        .select_section = select_section,              \
        .write = write_file,                           \
        .run_directive = run_directive,                \
        .directive_names = "org map",                  \
        .begin_parse = begin_parse,                    \
        .end_parse = end_parse,                        \
        .finish = finish_format,                       \
    }

const asm_format bin_format = FLAT_FORMAT("bin", "a flat image", "");
const asm_format intel_hex_format = FLAT_FORMAT("ith", "a flat image as Intel hex", ".ith");
const asm_format s_record_format =
    FLAT_FORMAT("srec", "a flat image as Motorola S-records", ".srec");
