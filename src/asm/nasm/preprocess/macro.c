/* Multi-line macros: defining, removing and looking for them. */
#include "asm/nasm/preprocess/directives.h"
#include "base/spelling_suggestion.h"

static bool consume_count(preprocessor *pp, asm_tokens *operands, uint32_t *count)
{
    if (tokens_first_kind(*operands) != TOKEN_NUMBER || (*operands->start)->meaning ||
        (uint64_t)(*operands->start)->number > INT32_MAX)
        return pp_expected(pp, *operands, "a number of parameters");
    *count = (uint32_t)(*operands->start++)->number;
    return true;
}

/* counts = number ["-" (number | "*")] ["+"] */
static bool consume_counts(preprocessor *pp, asm_tokens *operands, asm_macro *macro)
{
    if (!consume_count(pp, operands, &macro->fewest))
        return false;
    macro->most = macro->fewest;
    if (tokens_first_code(*operands) == '-') {
        operands->start++;
        macro->most = INT32_MAX;
        if (tokens_first_code(*operands) == '*')
            operands->start++;
        else if (!consume_count(pp, operands, &macro->most))
            return false;
    }
    macro->is_greedy = tokens_first_code(*operands) == '+';
    operands->start += macro->is_greedy;
    return macro->fewest <= macro->most ||
           asm_error(pp->as, AT_LINE, "the smaller number of parameters comes first");
}

/* Leaves the rest of the operands expanded. */
static bool consume_name(preprocessor *pp, asm_tokens *operands, asm_macro *macro)
{
    *operands = pp_expand_name(pp, *operands);
    if (tokens_first_kind(*operands) != TOKEN_NAME)
        return pp_expected(pp, *operands, "the name of a macro");
    macro->name = *operands->start;
    *operands = tokens_skip_spaces(pp_expand(pp, tokens_rest(*operands)));
    return true;
}

static void consume_defaults(preprocessor *pp, asm_tokens operands, asm_macro *macro)
{
    asm_state *as = pp->as;
    if (tokens_are_empty(operands))
        return;
    operands = tokens_copy(as->arena, operands);
    atoms_keep(pp->atoms, (asm_token *)operands.start, tokens_count(operands));
    pp_argument_list list = pp_split_arguments(pp, operands);
    if (list.ends_with_comma && !pp->keeps_empty_arguments) {
        list.count--;
        asm_warn(as, WARNING_ARGUMENTS_LEGACY, AT_LINE, "the empty default at the end is dropped");
    }
    asm_tokens *defaults =
        arena_copy(as->arena, pp->spare_arguments.items, list.count * sizeof *defaults);
    size_t capacity = macro->most - macro->fewest;
    if (list.count > capacity && !macro->is_greedy)
        asm_warn(as, WARNING_MACRO_DEFAULTS, AT_LINE,
                 "'%s' has %zu defaults for %zu optional parameters", macro->name->text, list.count,
                 capacity);
    if (list.count > capacity && capacity && macro->is_greedy)
        defaults[capacity - 1].end = defaults[list.count - 1].end;
    macro->defaults = defaults;
    macro->default_count = (uint32_t)list.count;
}

/* header = name counts [".nolist"] [defaults] */
static bool read_header(preprocessor *pp, asm_token directive, asm_tokens operands,
                        asm_macro *macro)
{
    *macro = (asm_macro){.ignores_case = directive->detail & DETAIL_IGNORES_CASE};
    if (!consume_name(pp, &operands, macro) || !consume_counts(pp, &operands, macro))
        return false;
    macro->is_unlisted = pp_consume_nolist(pp, &operands);
    consume_defaults(pp, operands, macro);
    return true;
}

static bool has_overlapping_form(const asm_macro *form)
{
    for (const asm_macro *macro = form->name->first_spelling->macros; macro; macro = macro->next) {
        if (macro->name == form->name && (macro->fewest <= form->most || form->is_greedy) &&
            (form->fewest <= macro->most || macro->is_greedy))
            return true;
    }
    return false;
}

void pp_run_macro(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_macro *macro = ARENA_NEW(pp->as->arena, asm_macro);
    bool is_valid = read_header(pp, directive, operands, macro);
    macro->is_recursive = directive_variant(directive) == MACRO_RECURSIVE;
    if (is_valid && has_overlapping_form(macro))
        asm_warn(pp->as, WARNING_MACRO_REDEFINED, AT_TOKEN(&macro->name),
                 "the macro '%s' is defined again", macro->name->text);
    if (!pp_consume_block(pp, ROLE_ENDMACRO, &macro->body) || !macro->name)
        return;
    /* With a faulty header it takes any arguments and does nothing, so that its calls pass. */
    if (!is_valid)
        *macro = (asm_macro){.name = macro->name, .most = INT32_MAX};
    asm_macro **list = &macro->name->first_spelling->macros;
    macro->next = *list;
    *list = macro;
    pp_update_spellings(pp, macro->name);
}

void pp_run_unmacro(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_macro form;
    if (!read_header(pp, directive, operands, &form))
        return;
    for (asm_macro **link = &form.name->first_spelling->macros; *link;) {
        asm_macro *macro = *link;
        bool is_match = macro->ignores_case == form.ignores_case &&
                        macro_matches_name(macro, form.name) && macro->fewest == form.fewest &&
                        macro->most == form.most && macro->is_greedy == form.is_greedy;
        if (is_match && macro->active_count)
            asm_error(pp->as, AT_TOKEN(&form.name), "a macro cannot be removed while it runs");
        if (is_match)
            *link = macro->next;
        else
            link = &macro->next;
    }
    pp_update_spellings(pp, form.name);
}

pp_answer pp_test_macro(preprocessor *pp, asm_tokens operands)
{
    asm_macro form = {.most = INT32_MAX};
    if (!consume_name(pp, &operands, &form) ||
        (!tokens_are_empty(operands) && !consume_counts(pp, &operands, &form)))
        return ANSWER_FAULTY;
    pp_warn_if_more(pp, operands);
    return has_overlapping_form(&form) ? ANSWER_YES : ANSWER_NO;
}

lode_string preprocessor_suggest_macro(asm_state *as, lode_string misspelt)
{
    lode_suggestion suggestion = {.misspelt = misspelt};
    VECTOR_EACH (atom, &as->atoms.all) {
        for (const asm_macro *macro = (*atom)->macros; macro; macro = macro->next)
            suggestion_offer(&suggestion, atom_text(macro->name));
    }
    return suggestion.best;
}
