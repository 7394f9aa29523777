/* OMF: segments and their attributes, and the format's entry points. */
#include "asm/nasm/format/omf.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/debug.h"
#include "asm/nasm/literal.h"

#include <sys/stat.h>
#include <time.h>

omf_section *omf_get_details(asm_state *as, asm_section *section)
{
    if (!section->details)
        section->details = ARENA_NEW(as->arena, omf_section);
    return section->details;
}

asm_section *omf_find_segment(const asm_state *as, lode_string name)
{
    asm_section *section = section_find(as, name);
    return section && section->is_declared ? section : nullptr;
}

static asm_section *create_base(asm_state *as, asm_section *section, omf_base_kind kind)
{
    asm_section *base = section_create(as, SECTION_SPECIAL, section->name);
    base->type = kind;
    base->details = section;
    return base;
}

static asm_section *get_segment_base(asm_state *as, asm_section *section)
{
    omf_section *details = omf_get_details(as, section);
    if (!details->preferred_base)
        details->preferred_base = create_base(as, section, OMF_PREFERRED_BASE);
    return details->preferred_base;
}

/* ---- Segments ---- */

static void read_frame(asm_state *as, omf_segment *segment, lode_string text)
{
    int64_t frame = 0;
    if (literal_read_integer(text, &frame) != INTEGER_OK || (uint64_t)frame > UINT16_MAX)
        asm_error(as, AT_LINE, "'absolute=' takes a segment from 0 to 0xffff, not '%.*s'",
                  STRING_ARGS(text));
    segment->is_absolute = true;
    segment->frame = (uint16_t)frame;
}

static bool apply_valued_attribute(asm_state *as, asm_section *section, format_attribute attribute)
{
    omf_segment *segment = omf_get_segment(as, section);
    if (word_is(attribute.name, "class"))
        segment->class_name = arena_string(as->arena, attribute.value);
    else if (word_is(attribute.name, "overlay"))
        segment->overlay_name = arena_string(as->arena, attribute.value);
    else if (word_is(attribute.name, "align"))
        format_read_alignment(as, attribute.value, &section->alignment);
    else if (word_is(attribute.name, "absolute"))
        read_frame(as, segment, attribute.value);
    else
        return false;
    return true;
}

static bool apply_attribute(asm_state *as, asm_section *section, format_attribute attribute)
{
    static const char combinations[][8] = {[OMF_PRIVATE] = "private",
                                           [OMF_PUBLIC] = "public",
                                           [OMF_STACK] = "stack",
                                           [OMF_COMMON] = "common"};
    omf_segment *segment = omf_get_segment(as, section);
    if (attribute.value.data)
        return apply_valued_attribute(as, section, attribute);
    for (size_t index = 0; index < COUNT_OF(combinations); index++) {
        if (word_is(attribute.name, combinations[index])) {
            segment->combination = (omf_combination)index;
            return true;
        }
    }
    if (word_is(attribute.name, "flat"))
        segment->group = omf_obtain_group(as, STRING("FLAT"))->index;
    else if (word_is_one_of(attribute.name, "use16 use32"))
        segment->is_32_bit = word_is(attribute.name, "use32");
    else
        return false;
    return true;
}

/* As in NASM, what precedes the first `segment` belongs to that segment. */
static asm_section *create_segment(asm_state *as, lode_string name)
{
    omf_state *state = as->format_state;
    asm_section *section =
        as->sections.count ? section_create(as, SECTION_REAL, name) : as->default_section;
    section->name = arena_string(as->arena, name);
    section_declare(as, section);
    section->table_index = (uint32_t)as->sections.count;
    VECTOR_PUSH(&state->module.segments,
                (omf_segment){.name = section->name, .combination = OMF_PUBLIC});
    return section;
}

static void declare_segment(asm_state *as, asm_section *section, lode_string attributes)
{
    bool is_new = !omf_get_details(as, section)->declared_in;
    for (format_attribute attribute; format_consume_attribute(&attributes, &attribute);) {
        if (!apply_attribute(as, section, attribute))
            asm_warn(as, WARNING_SECTION_ATTRIBUTE, AT_LINE,
                     "'%.*s' is not an attribute of an OMF segment", STRING_ARGS(attribute.name));
    }
    const omf_segment *segment = omf_get_segment(as, section);
    section->bits = segment->is_32_bit ? 32 : 16;
    if (is_new)
        omf_define_base(as, section->name,
                        segment->is_absolute ? nullptr
                                             : create_base(as, section, OMF_BASE_OF_SEGMENT),
                        segment->frame);
}

static asm_section *select_section(asm_state *as, lode_string name, lode_string attributes)
{
    omf_state *state = as->format_state;
    name = omf_trim_name(name);
    if (!name.size) {
        asm_error(as, AT_LINE, "expected the name of a segment");
        return nullptr;
    }
    asm_section *section = omf_find_segment(as, name);
    if (!section)
        section = create_segment(as, name);
    omf_section *details = omf_get_details(as, section);
    if (details->declared_in != as->replay.pass)
        declare_segment(as, section, attributes);
    else if (words_trim(attributes).size)
        asm_warn(as, WARNING_OTHER, AT_LINE,
                 "the segment '%s' keeps the attributes of its first declaration",
                 section->name.data);
    details->declared_in = as->replay.pass;
    state->current_segment = section;
    return section;
}

static void declare_external(asm_state *as, asm_section *external)
{
    const omf_state *state = as->format_state;
    omf_get_details(as, external)->enclosing_segment = state->current_segment;
}

static void convert_segment(asm_state *as, const asm_section *section)
{
    omf_segment *segment = omf_get_segment(as, section);
    segment->contents = buffer_string(&section->contents);
    segment->alignment = (uint32_t)max_u64(section->alignment, 1);
    if (section->alignment > OMF_MAX_ALIGNMENT || section->contents.count > UINT32_MAX)
        asm_error(
            as, AT_LINE,
            "the segment '%s' exceeds OMF's limits: an alignment of %u, and a size below 4 GiB",
            section->name.data, OMF_MAX_ALIGNMENT);
    VECTOR_EACH (gap, &section->gaps)
        VECTOR_PUSH(&segment->gaps, (omf_range){(uint32_t)gap->first, (uint32_t)gap->last + 1});
}

/* ---- The format ---- */

/* 0 if the file has no time that DOS can express. */
static uint32_t get_dos_timestamp(const char *path)
{
    struct stat status;
    struct tm time;
    if (stat(path, &status) != 0 || !localtime_r(&status.st_mtime, &time) || time.tm_year < 80 ||
        time.tm_year > 207)
        return 0;
    unsigned date = (unsigned)((time.tm_year - 80) << 9 | (time.tm_mon + 1) << 5 | time.tm_mday);
    return date << 16 | (unsigned)(time.tm_hour << 11 | time.tm_min << 5 | time.tm_sec / 2);
}

static void add_dependencies(asm_state *as, omf_module *module)
{
    VECTOR_EACH (path, &as->sources.dependencies) {
        omf_dependency dependency = {string_from(*path), get_dos_timestamp(*path)};
        if (dependency.timestamp && dependency.path.size <= UINT8_MAX)
            VECTOR_PUSH(&module->dependencies, dependency);
    }
}

static void write_file(asm_state *as, lode_buffer *out)
{
    omf_state *state = as->format_state;
    omf_module *module = &state->module;
    if (!as->sections.count && section_default_is_used(as))
        create_segment(as, as->default_section->name);
    omf_resolve_groups(as);
    format_locate_file(as);
    VECTOR_EACH (section, &as->sections)
        convert_segment(as, *section);
    omf_add_symbols(as);
    VECTOR_EACH (section, &as->sections)
        omf_add_fixups(as, *section);
    module->name = string_from(as->options->source_path);
    module->translator =
        string_from(as->options->is_reproducible ? "The Netwide Assembler"
                                                 : "The Netwide Assembler " DEBUG_NASM_VERSION);
    if (as->options->tracks_dependencies && !state->omits_dependencies)
        add_dependencies(as, module);
    if (!as->messages.has_error)
        format_report_writer_error(as, omf_write_module(module, out));
}

static asm_section *start_format(asm_state *as)
{
    as->format_state = ARENA_NEW(as->arena, omf_state);
    return section_create(as, SECTION_REAL, STRING("__NASMDEFSEG"));
}

static bool run_pragma(asm_state *as, lode_string name, lode_string)
{
    omf_state *state = as->format_state;
    state->omits_dependencies |= word_is(name, "nodepend");
    return word_is(name, "nodepend");
}

static void begin_parse(asm_state *as)
{
    omf_state *state = as->format_state;
    state->current_segment = nullptr;
    state->module.imports.count = 0;
    state->module.exports.count = 0;
}

static void finish_format(asm_state *as)
{
    omf_state *state = as->format_state;
    omf_free_module(&state->module);
    VECTOR_FREE(&state->groups);
    map_free(&state->groups_by_name);
}

static const char macros[] = "%imacro group 1+.nolist\n"
                             "    [group %1]\n"
                             "%endmacro\n"
                             "%imacro uppercase 0+.nolist\n"
                             "    [uppercase %1]\n"
                             "%endmacro\n"
                             "%imacro export 1+.nolist\n"
                             "    [export %1]\n"
                             "%endmacro\n"
                             "%imacro import 1+.nolist\n"
                             "    [import %1]\n"
                             "%endmacro\n";

const asm_format omf_format = {
    .name = "obj",
    .family = "obj",
    .description = "OMF for DOS and OS/2",
    .extension = ".obj",
    .debug_formats = "",
    .unsupported_debug_format = "borland",
    .directive_names = "group uppercase import export",
    .entry_symbol = "..start",
    .macros = macros,
    .bits = 16,
    .has_gaps = true,
    .start = start_format,
    .select_section = select_section,
    .write = write_file,
    .run_directive = omf_run_directive,
    .run_pragma = run_pragma,
    .get_segment_base = get_segment_base,
    .declare_external = declare_external,
    .begin_parse = begin_parse,
    .finish = finish_format,
};
