#include "asm/nasm/diagnostics/hints.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/keyword.h"

/* Word processors and web pages insert these. A name may contain them, like any byte outside ASCII.
 */
static bool hint_at_lookalike(asm_state *as, asm_token name)
{
    static const struct {
        char bytes[4];
        char description[36];
    } look_alikes[] = {
        {"\u00a0", "a no-break space"},          {"\u200b", "a space of no width"},
        {"\ufeff", "a byte-order mark"},         {"\u2013", "a dash, and no minus sign"},
        {"\u2014", "a dash, and no minus sign"}, {"\u2212", "a typographic minus sign"},
        {"\u2018", "a typographic quote"},       {"\u2019", "a typographic quote"},
        {"\u201c", "a typographic quote"},       {"\u201d", "a typographic quote"},
    };
    for (size_t index = 0; index < COUNT_OF(look_alikes); index++) {
        if (strstr(name->text, look_alikes[index].bytes)) {
            asm_note(as, "this has %s in it: type it again in plain ASCII",
                     look_alikes[index].description);
            return true;
        }
    }
    return false;
}

static bool is_masm_word(asm_token name)
{
    return word_is_one_of(atom_text(name),
                          ".code .model .stack assume end endm endp ends invoke proc");
}

static bool is_hex_without_zero(asm_token name)
{
    size_t digits = strspn(name->text, "0123456789abcdefABCDEF");
    return digits && strcasecmp(name->text + digits, "h") == 0;
}

static bool follows_two_slashes(const asm_state *as, const asm_token *name)
{
    for (const asm_token *token = as->current.tokens; token && (*token)->kind != TOKEN_END;
         token++) {
        if (token == name)
            return false;
        if (strcmp((*token)->text, "//") == 0)
            return true;
    }
    return false;
}

bool hint_at_name(asm_state *as, const asm_token *name)
{
    bool starts_line = name == as->current.tokens;
    if (hint_at_lookalike(as, *name))
        return true;
    if (starts_line && (is_masm_word(name[0]) || is_masm_word(name[1])))
        asm_note(as, "this looks like MASM, whose directives NASM does not have");
    else if (starts_line && atom_is_word(*name, "org"))
        asm_note(as, "'org' needs '-f bin'; in other formats the linker gives the addresses");
    else if (atom_is_word(*name, "rip"))
        asm_note(as, "an address relative to rip is written '[rel name]'");
    else if (!starts_line && is_hex_without_zero(*name))
        asm_note(as, "a number starts with a digit: write '0%s'", (*name)->text);
    else if (follows_two_slashes(as, name))
        asm_note(as, "'//' divides; a comment starts with ';'");
    else
        return false;
    return true;
}

bool report_unsupported_name(asm_state *as, const asm_token *name)
{
    static const char *const kind_words[] = {
        [X86_UNSUPPORTED_INSTRUCTION] = "instruction",
        [X86_UNSUPPORTED_PREFIX] = "prefix",
        [X86_UNSUPPORTED_REGISTER] = "register",
    };
    x86_unsupported_kind kind = keyword_find_unsupported(*name);
    if (kind)
        asm_error(as, AT_TOKEN(name), "the %s '%s' is not supported", kind_words[kind],
                  (*name)->text);
    return kind;
}
