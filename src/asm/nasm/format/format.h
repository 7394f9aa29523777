/* Output formats. Each gives meaning to its own section attributes and directives while the source
 * is read, and turns the finished sections, symbols and relocations into a file. */
#pragma once

#include "asm/nasm/directive.h"

struct asm_format {
    const char *name;
    const char *family; /* what %pragma calls all of its kind: "elf", or "win coff" */
    const char *description;
    const char *extension;
    const char *debug_formats;   /* separated by spaces, the usual one first */
    const char *directive_names; /* those of run_directive, separated by spaces; or nullptr */
    const char *unsupported_debug_format; /* what NASM writes for -g, if lode cannot; or nullptr */
    const char *entry_symbol; /* a reserved name that the source may define; or nullptr */
    const char *macros;
    const void *details;
    uint8_t bits;  /* that a source starts in */
    bool has_gaps; /* reserved space among a section's contents is left out of the file */

    /* Sets asm_state.format_state, and returns the section that a source starts in. */
    asm_section *(*start)(asm_state *as);

    /* For [section]. A source may be read several times, so this must bear repeating. nullptr after
     * an error. */
    asm_section *(*select_section)(asm_state *as, lode_string name, lode_string attributes);

    /* asm_symbols.defined lists the symbols, and the relocations' bytes are zero. */
    void (*write)(asm_state *as, lode_buffer *out);

    /* The rest are optional. Those that return bool return whether they recognized the name. */
    bool (*run_directive)(asm_state *as, asm_directive *directive);
    bool (*run_pragma)(asm_state *as, lode_string name, lode_string text);
    /* For `seg`: the special section that stands for the base of a real or external one. */
    asm_section *(*get_segment_base)(asm_state *as, asm_section *section);
    void (*declare_external)(asm_state *as, asm_section *external);
    void (*begin_parse)(asm_state *as);
    void (*end_parse)(asm_state *as);
    void (*finish)(asm_state *as);
};

/* Sets asm_state.format and asm_state.debug_format from the options. */
bool format_choose(asm_state *as, lode_report *report);

/* Whether a %pragma with this word is meant for the format. */
bool format_matches_name(const asm_format *format, lode_string word);
