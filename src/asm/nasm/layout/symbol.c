#include "asm/nasm/layout/symbol.h"

#include "asm/nasm/diagnostics/hints.h"
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/section.h"
#include "base/spelling_suggestion.h"

static bool is_local_name(const asm_atom *name)
{
    return name->text[0] == '.' && name->text[1] != '.';
}

static bool is_special_name(const asm_atom *name)
{
    return name->text[0] == '.' && name->text[1] == '.' && name->text[2] != '@';
}

static asm_token get_full_name(asm_state *as, asm_token name)
{
    /* "$eax" is the label eax. */
    if (*name->text == '$')
        name = atom_intern(&as->atoms, string_skip(atom_text(name), 1));
    if (!is_local_name(name))
        return name;
    if (name->cached_for != (uintptr_t)as->current.scope) {
        name->cached_for = (uintptr_t)as->current.scope;
        name->cached =
            atom_intern_joined(&as->atoms, atom_text(as->current.scope), atom_text(name));
    }
    return name->cached;
}

asm_symbol *symbol_look_up(asm_state *as, asm_token name)
{
    name = get_full_name(as, name);
    if (!name->symbol) {
        name->symbol = ARENA_NEW(as->arena, asm_symbol);
        name->symbol->name = name;
        VECTOR_PUSH(&as->symbols.all, name->symbol);
    }
    return name->symbol;
}

/* ---- Definitions ---- */

static void report_redefinition(asm_state *as, asm_symbol *symbol, bool differs)
{
    const char *local_part = strrchr(symbol->name->text, '.');
    asm_token written = symbol->name;
    if (local_part && written->text[0] != '.')
        written = atom_intern(&as->atoms, string_from(local_part));
    if (differs)
        asm_error(as, AT_TOKEN(&written), "'%s' is already defined", symbol->name->text);
    else
        asm_warn(as, WARNING_LABEL_REDEF, AT_TOKEN(&written),
                 "'%s' is defined again, with the same value", symbol->name->text);
    const asm_location *origin = asm_get_location(as);
    if (origin && origin->macro && symbol->origin && symbol->origin->text == origin->text)
        asm_note(as, "in a macro, '%%%%%s' gives each call a label of its own", written->text);
    asm_note_at(as, symbol->origin, written, "the first definition is here");
}

static void list_definition(asm_state *as, asm_symbol *symbol)
{
    if (symbol->definition_number && symbol->defined_in == as->replay.pass)
        as->symbols.defined.items[symbol->definition_number - 1] = nullptr;
    VECTOR_PUSH(&as->symbols.defined, symbol);
    symbol->definition_number = (uint32_t)as->symbols.defined.count;
    symbol->origin = asm_get_location(as);
}

static void set_value(asm_state *as, asm_symbol *symbol, asm_section *section, int64_t offset,
                      asm_layout_dependence dependence)
{
    as->replay.moved_count +=
        !symbol->defined_in || symbol->section != section || symbol->offset != offset;
    if (as->replay.pass_kind == PASS_PARSE)
        list_definition(as, symbol);
    symbol->section = section;
    symbol->offset = offset;
    symbol->dependence = (uint8_t)dependence;
    symbol->defined_in = as->replay.pass;
}

void symbol_define(asm_state *as, asm_symbol *symbol, asm_section *section, int64_t offset,
                   asm_layout_dependence dependence)
{
    if (UNLIKELY(symbol_is_external(symbol))) {
        symbol->kind = SYMBOL_GLOBAL;
    } else if (UNLIKELY(symbol->defined_in == as->replay.pass || symbol->kind == SYMBOL_SPECIAL)) {
        report_redefinition(as, symbol, symbol->section != section || symbol->offset != offset);
        return;
    }
    set_value(as, symbol, section, offset, dependence);
}

static bool is_entry_symbol(const asm_state *as, const asm_symbol *symbol)
{
    return as->format->entry_symbol && strcmp(symbol->name->text, as->format->entry_symbol) == 0;
}

void symbol_define_label(asm_state *as, const asm_token *name)
{
    asm_symbol *symbol = obtain_symbol(as, *name);
    if (is_special_name(symbol->name) && symbol->kind != SYMBOL_SPECIAL &&
        !is_entry_symbol(as, symbol)) {
        asm_error(as, AT_TOKEN(name), "names that start with '..' are reserved");
        asm_note(as, "'..@' starts a label that leaves the scope of local labels alone");
        return;
    }
    const asm_position *position = &as->position;
    as->current.progress.uses_names = true;
    symbol_define(as, symbol, position->base, position->offset, position->dependence);
    symbol->is_label = true;
    if ((*name)->text[(*name)->text[0] == '$'] != '.')
        as->current.scope = symbol->name;
    if (position->dependence != DEPENDENCE_NONE)
        fragment_add(as, (asm_fragment){.kind = FRAGMENT_LABEL, .symbol = symbol});
}

void symbol_define_special(asm_state *as, lode_string name, asm_section *section)
{
    asm_symbol *symbol = symbol_look_up(as, atom_intern(&as->atoms, name));
    symbol->kind = SYMBOL_SPECIAL;
    symbol->section = section;
    symbol->defined_in = UINT32_MAX;
}

/* ---- Declarations ---- */

static void set_attributes(asm_state *as, asm_symbol *symbol, lode_string attributes)
{
    if (!attributes.size)
        return;
    symbol->attributes = arena_string(as->arena, attributes);
    symbol->declaration = statement_keep(as, nullptr);
}

/* False if the declaration changes nothing more. */
static bool change_kind(asm_state *as, const asm_token *name, asm_symbol *symbol,
                        asm_symbol_kind kind, lode_string attributes)
{
    static const char *const words[] = {"local",    "static", "global", "extern",
                                        "required", "common", "special"};
    bool is_external = is_external_kind(kind);
    if (symbol->kind == kind || symbol->kind == SYMBOL_LOCAL ||
        (symbol->kind == SYMBOL_EXTERN && is_external)) {
        if (attributes.size && symbol->attributes.size &&
            !string_equal_any_case(attributes, symbol->attributes))
            return asm_error(as, AT_TOKEN(name), "'%s' was declared with other attributes: '%s'",
                             symbol->name->text, symbol->attributes.data);
    } else if (is_external && symbol_is_global(symbol)) {
        if (!symbol->attributes.size)
            set_attributes(as, symbol, attributes);
        return symbol->kind == SYMBOL_REQUIRED;
    } else if (!symbol_is_external(symbol) || kind == SYMBOL_STATIC) {
        return asm_error(as, AT_TOKEN(name), "'%s' is declared both %s and %s", symbol->name->text,
                         words[symbol->kind], words[kind]);
    }
    set_attributes(as, symbol, attributes);
    /* An extern that this file defines is a global, whichever comes first. */
    bool is_defined_here = symbol->defined_in && !section_is_external(symbol->section);
    if (is_external && is_defined_here) {
        symbol->kind = SYMBOL_GLOBAL;
        return false;
    }
    if (kind != SYMBOL_GLOBAL || !symbol_is_external(symbol))
        symbol->kind = (uint8_t)kind;
    return true;
}

void symbol_declare(asm_state *as, const asm_token *name, asm_symbol_kind kind,
                    lode_string attributes, int64_t common_size)
{
    asm_symbol *symbol = obtain_symbol(as, *name);
    if (!change_kind(as, name, symbol, kind, attributes) || kind < SYMBOL_EXTERN)
        return;
    if (symbol->defined_in == as->replay.pass && kind != SYMBOL_COMMON)
        return;
    if (symbol->defined_in == as->replay.pass && symbol->common_size) {
        if (symbol->common_size != common_size)
            report_redefinition(as, symbol, true);
        return;
    }
    asm_section *section = symbol->section;
    if (!section_is_external(section))
        section = section_create_external(as, symbol);
    if (as->format->declare_external)
        as->format->declare_external(as, section);
    symbol->common_size = common_size;
    set_value(as, symbol, section, 0, DEPENDENCE_NONE);
}

/* ---- Reading the source again ---- */

void symbols_forget_declarations(asm_state *as)
{
    VECTOR_EACH (entry, &as->symbols.all) {
        asm_symbol *symbol = *entry;
        symbol->is_used = false;
        symbol->is_reported = false;
        symbol->attributes = (lode_string){};
        symbol->declaration = nullptr;
        symbol->previous_kind = symbol->kind;
        if (symbol->kind != SYMBOL_SPECIAL)
            symbol->kind = SYMBOL_LOCAL;
    }
}

void symbols_remove_stale_definitions(asm_state *as)
{
    VECTOR_EACH (entry, &as->symbols.all) {
        asm_symbol *symbol = *entry;
        if (!symbol->defined_in || symbol->defined_in >= as->replay.pass)
            continue;
        symbol->defined_in = 0;
        symbol->section = nullptr;
        symbol->definition_number = 0;
        as->replay.moved_count++;
    }
}

/* ---- Messages ---- */

static lode_string suggest_name(asm_state *as, const asm_atom *written, const asm_symbol *symbol)
{
    lode_suggestion suggestion = {.misspelt = atom_text(symbol->name)};
    VECTOR_EACH (known, &as->symbols.all) {
        if ((*known)->defined_in)
            suggestion_offer(&suggestion, atom_text((*known)->name));
    }
    lode_string scope = atom_text(as->current.scope);
    if (is_local_name(written) && string_starts_with(suggestion.best, scope))
        return string_skip(suggestion.best, scope.size);
    VECTOR_EACH (atom, &as->atoms.all) {
        if ((*atom)->kind == TOKEN_NAME &&
            ((*atom)->defines || (*atom)->meaning == KEYWORD_REGISTER))
            suggestion_offer(&suggestion, atom_text(*atom));
    }
    return suggestion.best;
}

/* A local label of the same name, under another label. */
static const asm_symbol *find_in_other_scope(const asm_state *as, const asm_atom *written)
{
    VECTOR_EACH (known, &as->symbols.all) {
        if ((*known)->defined_in && string_ends_with(atom_text((*known)->name), atom_text(written)))
            return *known;
    }
    return nullptr;
}

void symbol_report_undefined(asm_state *as, const asm_token *name, asm_symbol *symbol)
{
    as->current.progress.has_failed = true;
    as->messages.last_was_dropped = true;
    if (symbol->is_reported || as->replay.pass_kind == PASS_LAYOUT)
        return;
    symbol->is_reported = true;
    bool is_too_early = as->replay.pass_kind == PASS_PARSE;
    if (atom_is_word(*name, "ptr")) {
        asm_error(as, AT_TOKEN(name),
                  "NASM has no 'ptr': write the size alone, as in 'dword [rbx]'");
        return;
    }
    if (keyword_find_unsupported(*name) == X86_UNSUPPORTED_REGISTER) {
        report_unsupported_name(as, name);
        return;
    }
    asm_error(as, AT_TOKEN(name), "'%s' is not defined%s", symbol->name->text,
              is_too_early ? " before this line, which needs its value" : "");
    if (!asm_can_suggest(as) || hint_at_name(as, name))
        return;
    const asm_symbol *elsewhere = is_local_name(*name) ? find_in_other_scope(as, *name) : nullptr;
    lode_string suggestion =
        elsewhere ? atom_text(elsewhere->name) : suggest_name(as, *name, symbol);
    asm_suggest(as, suggestion);
    if (symbol->kind == SYMBOL_GLOBAL)
        asm_note(as, "'global' exports a name; 'extern' is for one that another file defines");
    else if (!suggestion.size && !is_too_early && *(*name)->text != '.')
        asm_note(as, "if another file defines it, add 'extern %s'", symbol->name->text);
}

/* ---- The symbol table ---- */

void symbols_keep_listed(asm_state *as)
{
    size_t count = 0;
    VECTOR_EACH (symbol, &as->symbols.defined) {
        if (*symbol && ((*symbol)->kind != SYMBOL_EXTERN || (*symbol)->is_used))
            as->symbols.defined.items[count++] = *symbol;
    }
    as->symbols.defined.count = count;
}

void symbol_set_affix(asm_state *as, lode_string *affix, lode_string text)
{
    if (!affix->data)
        *affix = arena_string(as->arena, text);
}

lode_string symbol_get_output_name(asm_state *as, const asm_symbol *symbol)
{
    bool is_local = symbol->kind == SYMBOL_LOCAL || symbol->kind == SYMBOL_COMMON;
    const asm_affixes *affixes =
        is_local ? &as->symbols.local_affixes : &as->symbols.global_affixes;
    if (!affixes->prefix.size && !affixes->suffix.size)
        return atom_text(symbol->name);
    return arena_format(as->arena, "%s%s%s", affixes->prefix.size ? affixes->prefix.data : "",
                        symbol->name->text, affixes->suffix.size ? affixes->suffix.data : "");
}
