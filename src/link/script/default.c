/* The layout of a link that brings no script.
 *
 * There are four segments: headers and the loader's tables, code, constants, and data. What the
 * loader write-protects after relocating (RELRO) leads the data. Sections that are not named here,
 * such as notes and debug information, are placed as orphans. */
#include "link/script/script.h"
#include "link/target/target.h"

static void add_text(lode_buffer *out, const char *text)
{
    if (text)
        buffer_append_string(out, string_from(text));
}

static bool has_shared_inputs(const linker *link)
{
    VECTOR_EACH (source, &link->sources) {
        if (source->kind == SOURCE_LIBRARY)
            return true;
    }
    return false;
}

/* Dynamic output is for a loader, whatever the emulation. */
bool script_is_bare_metal(const linker *link)
{
    return link->emulation->is_bare_metal && link->target->script.bare_metal_end &&
           link->options->output_kind == LINK_EXECUTABLE && !has_shared_inputs(link);
}

static const char property_note[] = ".note.gnu.property : { *(.note.gnu.property) }\n";

/* -Ttext moves the code and all that follows it, but not the first segment. A note that stayed
 * there would stretch a flat image from the code to the default base address. */
static bool has_notes_after_code(const linker *link)
{
    return link->options->section_addresses.count > 0 || link->options->is_flat_binary;
}

static void add_trailing_notes(lode_buffer *out)
{
    add_text(out, property_note);
    add_text(out, ".note.ABI-tag : { *(.note.ABI-tag) }\n"
                  ".note.package : { *(.note.package) }\n");
}

static void add_tables(lode_buffer *out, const linker *link)
{
    uint64_t base = link->options->output_kind == LINK_EXECUTABLE ? link->emulation->image_base : 0;
    buffer_format(out, ". = SEGMENT_START(text-segment, 0x%lx);\n", base);
    add_text(out, "PROVIDE(__executable_start = .);\n");
    add_text(out, script_is_bare_metal(link) ? nullptr : ". += SIZEOF_HEADERS;\n");
    add_text(out, ".interp : { *(.interp) }\n");
    if (!has_notes_after_code(link))
        add_text(out, property_note);
    add_text(out, ".note.gnu.build-id : { *(.note.gnu.build-id) }\n"
                  ".hash : { *(.hash) }\n"
                  ".gnu.hash : { *(.gnu.hash) }\n"
                  ".dynsym : { *(.dynsym) }\n"
                  ".dynstr : { *(.dynstr) }\n"
                  ".gnu.version : { *(.gnu.version) }\n"
                  ".gnu.version_d : { *(.gnu.version_d) }\n"
                  ".gnu.version_r : { *(.gnu.version_r) }\n");
    const char *kind = link->target->has_addends ? "rela" : "rel";
    buffer_format(out, ".%s.dyn : { *(.%s.dyn) }\n", kind, kind);
    buffer_format(out, ".%s.plt : { *(.%s.plt)\n", kind, kind);
    buffer_format(out, "  PROVIDE_HIDDEN(__%s_iplt_start = .); *(.%s.iplt)\n", kind, kind);
    buffer_format(out, "  PROVIDE_HIDDEN(__%s_iplt_end = .); }\n", kind);
    add_text(out, ".relr.dyn : { *(.relr.dyn) }\n");
}

static const char code[] = ".init : { KEEP(*(.init)) }\n"
                           ".plt : { *(.plt) }\n"
                           ".plt.sec : { *(.plt.sec) }\n"
                           ".text : {\n"
                           "  *(.text.unlikely .text.unlikely.*)\n"
                           "  *(.text.exit .text.exit.*)\n"
                           "  *(.text.startup .text.startup.*)\n"
                           "  *(.text.hot .text.hot.*)\n"
                           "  *(SORT(.text.sorted.*))\n"
                           "  *(.text .text.* .gnu.linkonce.t.*) }\n"
                           ".fini : { KEEP(*(.fini)) }\n"
                           "PROVIDE(__etext = .); PROVIDE(_etext = .); PROVIDE(etext = .);\n";

static void add_constants(lode_buffer *out, const linker *link)
{
    add_text(out, ". = SEGMENT_START(rodata-segment, .);\n"
                  ".rodata : { *(.rodata .rodata.* .gnu.linkonce.r.*) }\n");
    add_text(out, link->target->script.after_constants);
    add_text(out, ".eh_frame_hdr : { *(.eh_frame_hdr) }\n"
                  ".eh_frame : { KEEP(*(.eh_frame)) }\n"
                  ".sframe : { *(.sframe) }\n"
                  ".gcc_except_table : { *(.gcc_except_table*) }\n");
}

/* Old compilers' .ctors and .dtors join the arrays, but not the end marks in their start files. */
static void add_array(lode_buffer *out, const char *name, const char *old_name)
{
    buffer_format(out,
                  ".%s : { PROVIDE_HIDDEN(__%s_start = .);\n"
                  "  KEEP(*(SORT_BY_INIT_PRIORITY(.%s.*) SORT_BY_INIT_PRIORITY(.%s.*)))\n"
                  "  KEEP(*(.%s EXCLUDE_FILE(*crtbegin.o *crtbegin?.o *crtend.o *crtend?.o) .%s))\n"
                  "  PROVIDE_HIDDEN(__%s_end = .); }\n",
                  name, name, name, old_name, name, old_name, name);
}

static void add_relro(lode_buffer *out, const linker *link)
{
    add_text(out, ".tdata : { PROVIDE_HIDDEN(__tdata_start = .); *(.tdata .tdata.*) }\n"
                  ".tbss : { *(.tbss .tbss.* .tcommon) }\n"
                  ".preinit_array : { PROVIDE_HIDDEN(__preinit_array_start = .);\n"
                  "  KEEP(*(.preinit_array)) PROVIDE_HIDDEN(__preinit_array_end = .); }\n");
    add_array(out, "init_array", "ctors");
    add_array(out, "fini_array", "dtors");
    add_text(out, ".ctors : { KEEP(*(.ctors)) }\n"
                  ".dtors : { KEEP(*(.dtors)) }\n"
                  ".data.rel.ro : { *(.data.rel.ro.local*) *(.data.rel.ro .data.rel.ro.*) }\n"
                  ".dynamic : { *(.dynamic) }\n");
    bool is_bare_metal = script_is_bare_metal(link);
    add_text(out, link->options->binds_now || is_bare_metal ? ".got : { *(.got.plt) *(.got) }\n"
                                                            : ".got : { *(.got) }\n");
    add_text(out, is_bare_metal ? nullptr : ". = DATA_SEGMENT_RELRO_END(0, .);\n");
}

static bool has_imported_symbols(const link_options *options)
{
    VECTOR_EACH (input, &options->inputs) {
        if (input->kind == LINK_INPUT_SYMBOLS)
            return true;
    }
    return false;
}

static void add_data(lode_buffer *out, const linker *link)
{
    const default_script_parts *parts = &link->target->script;
    /* The output's own bounds must replace those that --just-symbols imports. */
    bool defines_bounds = has_imported_symbols(link->options);
    add_text(out, ".got.plt : { *(.got.plt) }\n");
    add_text(out, parts->before_data);
    add_text(out, ".data : { *(.data .data.* .gnu.linkonce.d.*) }\n");
    add_text(out, parts->after_data);
    add_text(out, ". = .; /* orphans go before an assignment to the location counter */\n"
                  "PROVIDE(_edata = .); PROVIDE(edata = .);\n"
                  "PROVIDE(__bss_start = .);\n");
    add_text(out, defines_bounds ? "_edata = .; __bss_start = .;\n" : nullptr);
    add_text(out, parts->before_bss);
    add_text(out, ".bss : { *(.dynbss) *(.bss .bss.* .gnu.linkonce.b.*) *(COMMON) }\n");
    add_text(out, parts->after_bss);
    add_text(out, ". = ALIGN(8);\n"
                  "PROVIDE(_end = .); PROVIDE(end = .);\n");
    add_text(out, defines_bounds ? "_end = .;\n" : nullptr);
    add_text(out, parts->at_end);
    add_text(out, ". = DATA_SEGMENT_END(.);\n"
                  ".comment 0 : { *(.comment) }\n");
}

script_source script_build_default(linker *link)
{
    const link_options *options = link->options;
    const char *page_break =
        link->separates_code && !options->is_unpaged ? ". = ALIGN(CONSTANT(MAXPAGESIZE));\n" : "";
    bool is_bare_metal = script_is_bare_metal(link);
    link_script *script = link->script;
    if (script)
        script->is_default_only = !script->statements.first && !script->insertions.count &&
                                  !script->regions.count && !script->segments.count &&
                                  !options->warns_of_section_alignment && !is_bare_metal;
    if (script)
        script->is_bare_metal_default = is_bare_metal;
    lode_buffer out = {0};
    add_text(&out, "SECTIONS {\n");
    add_tables(&out, link);
    bool has_constants_first =
        options->has_one_read_only_segment && *page_break && !has_notes_after_code(link);
    if (has_constants_first)
        add_constants(&out, link);
    add_text(&out, page_break);
    add_text(&out, code);
    add_text(&out, page_break);
    if (!has_constants_first)
        add_constants(&out, link);
    if (has_notes_after_code(link))
        add_trailing_notes(&out);
    if (!options->has_writable_code && is_bare_metal)
        add_text(&out, ". = ALIGN(CONSTANT(MAXPAGESIZE)) + (. & (CONSTANT(MAXPAGESIZE) - 1));\n");
    else if (!options->has_writable_code)
        add_text(&out,
                 ". = DATA_SEGMENT_ALIGN(CONSTANT(MAXPAGESIZE), CONSTANT(COMMONPAGESIZE));\n");
    add_relro(&out, link);
    if (is_bare_metal)
        add_text(&out, link->target->script.bare_metal_end);
    else
        add_data(&out, link);
    if (options->exports_all && options->output_kind != LINK_SHARED)
        add_text(&out, "}\nEXTERN(_edata __bss_start _end)\n");
    else
        add_text(&out, "}\n");
    script_source source = {"the default script", arena_string(&link->arena, buffer_string(&out))};
    VECTOR_FREE(&out);
    return source;
}
