#include "asm/nasm/pragma.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/limit.h"
#include "asm/nasm/listing.h"

/* False if the name is that of no affix. */
static bool set_affix(asm_state *as, lode_string name, lode_string text)
{
    lode_string *affix = nullptr;
    if (word_is_one_of(name, "prefix gprefix"))
        affix = &as->symbols.global_affixes.prefix;
    else if (word_is_one_of(name, "suffix gsuffix"))
        affix = &as->symbols.global_affixes.suffix;
    else if (word_is(name, "lprefix"))
        affix = &as->symbols.local_affixes.prefix;
    else if (word_is(name, "lsuffix"))
        affix = &as->symbols.local_affixes.suffix;
    if (affix)
        symbol_set_affix(as, affix, text);
    return affix != nullptr;
}

/* pragma = area name [text]. One for another format or another assembler is not an error. */
void pragma_run(asm_state *as, asm_directive *directive)
{
    lode_string text = directive->text;
    lode_string area = words_consume(&text);
    if (word_is(area, "limit")) {
        limit_set(as, text);
        return;
    }
    const asm_format *format = as->format;
    lode_string name = words_consume(&text);
    bool is_for_format = word_is(area, "output") || format_matches_name(format, area);
    if (word_is(area, "list") && word_is(name, "options")) {
        if (as->listing)
            listing_change_options(as->listing, text);
    } else if (is_for_format && !set_affix(as, name, text) &&
               !(format->run_pragma && format->run_pragma(as, name, text))) {
        asm_warn(as, WARNING_PRAGMA_UNKNOWN, AT_LINE, "unknown pragma '%.*s'", STRING_ARGS(name));
    }
}
