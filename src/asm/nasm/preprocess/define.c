/* The lists of single-line macros: adding, finding and removing one. */
#include "asm/nasm/preprocess/state.h"

constexpr int MAX_ALIAS_CHAIN_LENGTH = 1000;

static bool is_one_ordinary_token(const asm_define *define)
{
    return define->body_count == 1 && !define->signature.parameter_count &&
           define->body[0]->kind < TOKEN_DIRECTIVE && define->body[0]->kind != TOKEN_SPACE;
}

void atom_find_macros(asm_atom *atom)
{
    asm_define *define = atom->first_spelling->defines;
    while (define && !define_matches_name(define, atom))
        define = define->next;
    atom->define = define;
    atom->replacement = define && is_one_ordinary_token(define) ? define->body[0] : nullptr;
    atom->generation = define && !atom->replacement;

    asm_macro *macro = atom->first_spelling->macros;
    while (macro && !macro_matches_name(macro, atom))
        macro = macro->next;
    atom->macro = macro;
}

void pp_update_spellings(preprocessor *pp, asm_token name)
{
    pp->as->input.generation++;
    asm_token spelling = name;
    do {
        atom_find_macros(spelling);
        if (spelling->generation)
            spelling->generation = ++pp->generation;
        spelling = spelling->next_spelling;
    } while (spelling != name);
}

static asm_token resolve_name(preprocessor *pp, asm_token name)
{
    return name->kind == TOKEN_CONTEXT_NAME ? pp_context_name(pp, name) : name;
}

/* The name at the end of a chain of aliases. nullptr after an error. */
static asm_token follow_aliases(preprocessor *pp, asm_token name)
{
    for (int count = 0; count < MAX_ALIAS_CHAIN_LENGTH; count++) {
        name = resolve_name(pp, name);
        if (!name || !name->define || !name->define->signature.is_alias)
            return name;
        name = name->define->body[0];
    }
    asm_error(pp->as, AT_TOKEN(&name), "the alias '%s' leads back to itself", name->text);
    return nullptr;
}

bool pp_is_defined(preprocessor *pp, asm_token name, bool asks_for_alias)
{
    name = asks_for_alias ? resolve_name(pp, name) : follow_aliases(pp, name);
    return name && name->define && name->define->signature.is_alias == asks_for_alias;
}

/* ---- Defining ---- */

static bool signatures_overlap(const asm_define *old, asm_token name, const pp_signature *new)
{
    size_t count = new->parameter_count;
    size_t old_count = old->signature.parameter_count;
    if (old->name != name && !old->signature.ignores_case && !new->ignores_case)
        return false;
    return !count || !old_count || count == old_count ||
           (signature_is_open(&old->signature) && count + 1 >= old_count);
}

/* A definition that overlaps an older one of another sort hides it instead of replacing it. */
static bool can_replace(preprocessor *pp, const asm_define *old, asm_token name,
                        const pp_signature *new)
{
    asm_state *as = pp->as;
    const pp_signature *signature = &old->signature;
    if (signature->ignores_case != new->ignores_case)
        asm_warn(as, WARNING_DEFINE_CASE, AT_TOKEN(&name),
                 "'%s' hides the macro '%s', which %s letter case", name->text, old->name->text,
                 signature->ignores_case ? "ignores" : "heeds");
    else if (!signature->parameter_count != !new->parameter_count)
        asm_warn(as, WARNING_DEFINE_PARAMETERS, AT_TOKEN(&name),
                 "'%s' is defined both with and without parameters", name->text);
    else if (signature->parameter_count < new->parameter_count)
        asm_warn(as, WARNING_DEFINE_GREEDY, AT_TOKEN(&name),
                 "this form of '%s' hides part of an earlier, greedy one", name->text);
    else
        return true;
    return false;
}

static asm_define *add_define(preprocessor *pp, asm_token name)
{
    asm_define *define = pp->spare_defines;
    if (define) {
        pp->spare_defines = define->next;
    } else {
        define = ARENA_NEW(pp->as->arena, asm_define);
        define->body = define->short_body;
        define->body_capacity = COUNT_OF(define->short_body);
    }
    if (UNLIKELY(name->first_spelling->is_in_inert_body)) {
        name->first_spelling->is_in_inert_body = false;
        pp->inert_generation++;
    }
    define->next = name->first_spelling->defines;
    name->first_spelling->defines = define;
    return define;
}

static void set_body(preprocessor *pp, asm_define *define, asm_tokens body)
{
    uint32_t count = (uint32_t)tokens_count(body);
    if (count > define->body_capacity) {
        /* A list that grows by one %xdefine after another must not leave a copy each time. */
        define->body_capacity = count + define->body_capacity / 2;
        define->body = ARENA_ARRAY(pp->as->arena, asm_token, define->body_capacity);
        define->front_capacity = 0;
    }
    for (size_t index = 0; index < count; index++)
        define->body[index] = body.start[index];
    define->body_count = count;
    define->inert_generation = 0;
}

void pp_define(preprocessor *pp, asm_token name, const pp_signature *signature, asm_tokens body)
{
    name = signature->is_alias ? resolve_name(pp, name) : follow_aliases(pp, name);
    if (!name)
        return;
    asm_define *define = name->first_spelling->defines;
    while (define && !signatures_overlap(define, name, signature))
        define = define->next;
    if (!define || !can_replace(pp, define, name, signature))
        define = add_define(pp, name);
    define->name = name;
    define->signature = *signature;
    define->is_hidden = signature->is_alias && pp->hides_aliases;
    set_body(pp, define, body);
    pp_update_spellings(pp, name);
}

asm_define *pp_find_sole_define(preprocessor *pp, asm_token name)
{
    name = resolve_name(pp, name);
    asm_define *define = name ? name->define : nullptr;
    return define && define == name->first_spelling->defines && !define->next ? define : nullptr;
}

void pp_undefine(preprocessor *pp, asm_token name, bool takes_alias_itself)
{
    name = takes_alias_itself ? resolve_name(pp, name) : follow_aliases(pp, name);
    if (!name)
        return;
    for (asm_define **link = &name->first_spelling->defines; *link;) {
        asm_define *define = *link;
        bool has_name = define->name == name || define->signature.ignores_case;
        if (!has_name || (define->signature.is_alias && !takes_alias_itself)) {
            link = &define->next;
            continue;
        }
        *link = define->next;
        define->next = pp->spare_defines;
        pp->spare_defines = define;
    }
    pp_update_spellings(pp, name);
}
