/* The macros that every source starts with, and the packages of %use. Their text is in macros/. */
#include "asm/nasm/format/format.h"
#include "asm/nasm/preprocess/state.h"

#include "asm_macro_texts.h"

/* Before NASM 2.15, __?NAME?__ was spelt __NAME__. */
static const char *const old_macro_names =
    "SECT SECTALIGN_ALIGN_UPDATES_SECTION FLOAT FLOAT_DAZ FLOAT_ROUND NASM_MAJOR NASM_MINOR "
    "NASM_SUBMINOR NASM_PATCHLEVEL NASM_SNAPSHOT NASM_VERSION_ID NASM_VER OUTPUT_FORMAT "
    "DEBUG_FORMAT DATE DATE_NUM TIME TIME_NUM UTC_DATE UTC_DATE_NUM UTC_TIME UTC_TIME_NUM "
    "POSIX_TIME FILE LINE BITS PTR PASS ";

static const char *const old_keywords =
    "infinity nan qnan snan float8 float16 float32 float64 float80m float80e float128l float128h "
    "utf16 utf16le utf16be utf32 utf32le utf32be ilog2e ilog2w ilog2f ilog2c ";

static asm_token enclose_text(preprocessor *pp, lode_string before, lode_string name,
                              lode_string after)
{
    char text[64]; /* large enough for any of the names above */
    char *end = mempcpy(mempcpy(text, before.data, before.size), name.data, name.size);
    return atom_intern_joined(pp->atoms, (lode_string){text, (size_t)(end - text)}, after);
}

static void define_old_names(preprocessor *pp, const char *names, bool are_keywords)
{
    asm_token own_name = atom_intern(pp->atoms, STRING("%?"));
    for (const char *end; (end = strchr(names, ' ')); names = end + 1) {
        lode_string name = {names, (size_t)(end - names)};
        asm_token current = enclose_text(pp, STRING("__?"), name, STRING("?__"));
        pp_signature signature = {.ignores_case = are_keywords};
        /* A keyword stands for itself, so that %ifdef can request it. */
        if (are_keywords)
            pp_define(pp, current, &signature, AT_TOKEN(&own_name));
        signature.is_alias = true;
        pp_define(pp, enclose_text(pp, STRING("__"), name, STRING("__")), &signature,
                  AT_TOKEN(&current));
    }
}

static void define_as_text(preprocessor *pp, lode_string name, const char *text)
{
    pp_define(pp, atom_intern(pp->atoms, name), &(pp_signature){}, pp_lex(pp, text));
}

void pp_enter_standard_macros(preprocessor *pp)
{
    const asm_state *as = pp->as;
    pp_define_functions(pp);
    define_old_names(pp, old_macro_names, false);
    define_old_names(pp, old_keywords, true);
    define_as_text(pp, STRING("__?OUTPUT_FORMAT?__"), as->options->format);
    if (as->debug_format)
        define_as_text(pp, STRING("__?DEBUG_FORMAT?__"), as->debug_format);
    if (as->options->job == ASM_ASSEMBLE)
        define_as_text(pp, STRING("__?ASSEMBLING?__"), "1");
    pp_enter_text(pp, "<format macros>", string_from(as->format->macros), true);
    pp_enter_text(pp, "<standard macros>", STRING(STANDARD_MACROS), true);
}

uint32_t pp_find_package(lode_string name, lode_string *text)
{
    static const struct {
        const char *name;
        const char *text;
    } packages[] = {
        {"altreg", ALTREG_MACROS},         {"fp", FP_MACROS},
        {"ifunc", IFUNC_MACROS},           {"masm", MASM_MACROS},
        {"smartalign", SMARTALIGN_MACROS}, {"vtern", VTERN_MACROS},
    };
    for (size_t index = 0; index < COUNT_OF(packages); index++) {
        if (string_equal_any_case(name, string_from(packages[index].name))) {
            *text = string_from(packages[index].text);
            return 1U << index;
        }
    }
    return 0;
}
