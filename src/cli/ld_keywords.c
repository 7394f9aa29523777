/* The keywords of -z. */
#include "cli/ld_options.h"

#include "base/spelling_suggestion.h"

#include <elf.h>

const lode_option ld_keywords[] = {
    /* Symbols */
    {YES(link.rejects_undefined), "defs", NULL, "report undefined symbols even with --shared"},
    {NO(link.rejects_undefined), "undefs", NULL, "never report them"},
    {SET(link.allows_duplicates), "muldefs", NULL, "use the first of several definitions"},
    {CLEAR(link.resolves_undefined_weak), "dynamic-undefined-weak", NULL,
     "bind undefined weak symbols at run time"},
    {SET(link.resolves_undefined_weak), "nodynamic-undefined-weak", NULL, "resolve them to 0"},
    {SET(link.has_start_stop_gc), "start-stop-gc", NULL,
     "__start_NAME does not keep sections NAME live"},
    {CLEAR(link.has_start_stop_gc), "nostart-stop-gc", NULL, "it does"},
    {CHOICE(link.start_stop_visibility), "start-stop-visibility",
     "protected|default|hidden|internal", "of __start_NAME and __stop_NAME"},
    {SET(link.numbers_local_symbols), "unique-symbol", NULL,
     "append .NUMBER to local symbol names"},
    {CLEAR(link.numbers_local_symbols), "nounique-symbol", NULL, "do not"},
    {YES(link.uses_common_type), "common", NULL, "with -r, give common symbols STT_COMMON"},
    {NO(link.uses_common_type), "nocommon", NULL, "give them STT_OBJECT"},

    /* Segments and headers */
    {PAGE_SIZE_MAX, "max-page-size", "SIZE", "set the largest page size"},
    {PAGE_SIZE_COMMON, "common-page-size", "SIZE", "set the usual page size"},
    {NUMBER(link.stack_size), "stack-size", "SIZE", "set the size of PT_GNU_STACK"},
    {YES(link.has_executable_stack), "execstack", NULL, "make the stack executable"},
    {NO(link.has_executable_stack), "noexecstack", NULL, "do not"},
    {CLEAR(link.has_no_relro), "relro", NULL, "write a PT_GNU_RELRO segment"},
    {SET(link.has_no_relro), "norelro", NULL, "do not"},
    {YES(link.separates_code), "separate-code", NULL, "give code pages of its own"},
    {NO(link.separates_code), "noseparate-code", NULL, "do not"},
    {CLEAR(link.omits_section_headers), "sectionheader", NULL, "write section headers"},
    {SET(link.omits_section_headers), "nosectionheader", NULL,
     "omit them, and all unallocated sections"},

    /* Dynamic relocations */
    {SET(link.binds_now), "now", NULL, "bind all symbols at load time"},
    {CLEAR(link.binds_now), "lazy", NULL, "bind functions on their first call"},
    {NO(link.allows_text_relocations), "text", NULL, "make a text relocation an error"},
    {YES(link.allows_text_relocations), "notext", NULL, "accept it without a warning"},
    {YES(link.allows_text_relocations), "textoff", NULL, "the same"},
    {SET(link.forbids_copy_relocations), "nocopyreloc", NULL, "make a copy relocation an error"},
    {CLEAR(link.separates_relocations), "combreloc", NULL,
     "write one table of dynamic relocations"},
    {SET(link.separates_relocations), "nocombreloc", NULL, "write one for each relocated section"},
    {SET(link.uses_relr), "pack-relative-relocs", NULL, "write relative relocations as DT_RELR"},
    {CLEAR(link.uses_relr), "nopack-relative-relocs", NULL, "do not"},
    {SET(link.lists_relative_relocations), "report-relative-reloc", NULL,
     "list the relative relocations"},

    /* Flags for the dynamic linker */
    {FLAG(link.dynamic_flags_1, DF_1_GLOBAL), "global", NULL, "set DF_1_GLOBAL"},
    {FLAG(link.dynamic_flags_1, DF_1_GLOBAUDIT), "globalaudit", NULL, "set DF_1_GLOBAUDIT"},
    {FLAG(link.dynamic_flags_1, DF_1_INITFIRST), "initfirst", NULL, "set DF_1_INITFIRST"},
    {FLAG(link.dynamic_flags_1, DF_1_INTERPOSE), "interpose", NULL, "set DF_1_INTERPOSE"},
    {FLAG(link.dynamic_flags_1, DF_1_LOADFLTR), "loadfltr", NULL, "set DF_1_LOADFLTR"},
    {FLAG(link.dynamic_flags_1, DF_1_NODEFLIB), "nodefaultlib", NULL, "set DF_1_NODEFLIB"},
    {FLAG(link.dynamic_flags_1, DF_1_NODELETE), "nodelete", NULL, "set DF_1_NODELETE"},
    {FLAG(link.dynamic_flags_1, DF_1_NOOPEN), "nodlopen", NULL, "set DF_1_NOOPEN"},
    {FLAG(link.dynamic_flags_1, DF_1_NODUMP), "nodump", NULL, "set DF_1_NODUMP"},
    {FLAG(link.dynamic_flags_1, DF_1_ORIGIN), "origin", NULL, "set DF_1_ORIGIN"},
    {SET(link.is_unique), "unique", NULL, "set DF_GNU_1_UNIQUE"},
    {CLEAR(link.is_unique), "nounique", NULL, "do not"},

    /* Properties */
    {YES(link.needs_indirect_extern_access), "indirect-extern-access", NULL,
     "require access through the GOT; implies nocopyreloc"},
    {NO(link.needs_indirect_extern_access), "noindirect-extern-access", NULL,
     "remove that property"},
    {SET(link.requests_memory_seal), "memory-seal", NULL, "request that the segments be sealed"},
    {CLEAR(link.requests_memory_seal), "nomemory-seal", NULL, "do not"},

    /* x86 */
    {ASSIGN(link.needed_levels, 1), "x86-64-baseline", NULL, "require this x86-64 ISA level"},
    {ASSIGN(link.needed_levels, 2), "x86-64-v2", NULL, "the same"},
    {ASSIGN(link.needed_levels, 4), "x86-64-v3", NULL, "the same"},
    {ASSIGN(link.needed_levels, 8), "x86-64-v4", NULL, "the same"},
    {FLAG(link.forced_x86_features, GNU_PROPERTY_X86_FEATURE_1_IBT), "ibt", NULL,
     "set the IBT property"},
    {FLAG(link.forced_x86_features, GNU_PROPERTY_X86_FEATURE_1_SHSTK), "shstk", NULL,
     "set the SHSTK property"},
    {SET(link.forces_ibt_plt), "ibtplt", NULL, "start each PLT entry with endbr"},
    {CHOICE(link.cet_report), "cet-report", "none|warning|error",
     "report objects without IBT or SHSTK"},
    {FLAG(link.forced_x86_features, 1 << 2), "lam-u48", NULL,
     "set the LAM_U48 and LAM_U57 properties"},
    {FLAG(link.forced_x86_features, 1 << 3), "lam-u57", NULL, "set the LAM_U57 property"},
    {CHOICE(link.lam_u48_report), "lam-u48-report", "none|warning|error",
     "report objects without LAM_U48"},
    {CHOICE(link.lam_u57_report), "lam-u57-report", "none|warning|error",
     "report objects without LAM_U57"},
    {LAM_REPORT, "lam-report", "none|warning|error", "both"},
    {CHOICE(link.isa_report), "isa-level-report", "none|needed|used|all",
     "report each object's ISA levels"},
    {SET(link.marks_plt), "mark-plt", NULL,
     "describe the x86-64 PLT, so that glibc can rewrite it"},
    {CLEAR(link.marks_plt), "nomark-plt", NULL, "do not"},
    {CALL_PADDING, "call-nop", "PADDING", "prefix-addr, suffix-nop, prefix-BYTE or suffix-BYTE"},
    {UNSUPPORTED, "noreloc-overflow", NULL,
     "the dynamic linker would write 64-bit addresses to 32-bit fields"},

    /* AArch64 */
    {SET(link.target.forces_bti), "force-bti", NULL, "set the BTI property, and use a BTI PLT"},
    {CHOICE(link.target.bti_report), "bti-report", "none|warning|error",
     "then report objects without it"},
    {SET(link.target.uses_pac_plt), "pac-plt", NULL, "authenticate the PLT's slots"},
    {CHOICE(link.target.has_gcs), "gcs", "implicit|always|never", "set the GCS property"},
    {CHOICE(link.target.gcs_report), "gcs-report", "none|warning|error",
     "with gcs=always, report objects without it"},

    {NO_EFFECT, "noextern-protected-data", NULL, "no effect"},
};

const size_t ld_keyword_count = COUNT_OF(ld_keywords);

static void report_unknown_keyword(const char *word, lode_string name, lode_report *report)
{
    lode_suggestion suggestion = {.misspelt = name};
    for (size_t index = 0; index < ld_keyword_count; index++)
        suggestion_offer(&suggestion, string_from(ld_keywords[index].names));
    report_error(report, NULL, "unrecognized option '-z %s'", word);
    if (suggestion.best.size)
        report_note(report, NULL, "did you mean '-z %.*s'?", STRING_ARGS(suggestion.best));
}

bool ld_match_keyword(const char *word, option_match *match, lode_report *report)
{
    lode_string name = {word, strcspn(word, "=")};
    for (const lode_option *row = ld_keywords; row < ld_keywords + ld_keyword_count; row++) {
        if (row->names[0] != word[0] || !string_equal(string_from(row->names), name))
            continue;
        *match = (option_match){row->id, word[name.size] ? word + name.size + 1 : NULL, row,
                                .word = word};
        if (!match->value == !row->value_name)
            return true;
        report_error(report, NULL, "expected '-z %s%s%s', not '-z %s'", row->names,
                     row->value_name ? "=" : "", row->value_name ? row->value_name : "", word);
        return false;
    }
    report_unknown_keyword(word, name, report);
    return false;
}
