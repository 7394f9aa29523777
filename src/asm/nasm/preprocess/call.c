/* The third step for a line: calling a multi-line macro. */
#include "asm/nasm/listing.h"
#include "asm/nasm/preprocess/directives.h"

/* ---- Choosing the macro ---- */

/* A macro that is running is passed over, unless it may call itself. */
static bool is_free(const asm_macro *macro)
{
    return !macro->active_count || macro->is_recursive;
}

static asm_macro *find_form(asm_macro *macro, asm_token name, size_t count)
{
    for (; macro; macro = macro->next) {
        if (macro_matches_name(macro, name) && count >= macro->fewest &&
            (count <= macro->most || macro->is_greedy))
            break;
    }
    return macro;
}

static bool is_braced(asm_tokens argument, pp_argument_list list)
{
    return argument.start > list.all.start && argument.start[-1]->code == '{';
}

/* Adds the defaults, and gives a greedy parameter all that is left. */
static void complete_arguments(preprocessor *pp, const asm_macro *macro, pp_argument_list list)
{
    size_t first_missing =
        list.count < macro->fewest ? macro->default_count : list.count - macro->fewest;
    pp->spare_arguments.count = list.count;
    for (size_t index = first_missing; index < macro->default_count; index++)
        VECTOR_PUSH(&pp->spare_arguments, macro->defaults[index]);
    if (!macro->is_greedy || pp->spare_arguments.count <= macro->most)
        return;
    pp->spare_arguments.count = macro->most;
    if (list.count <= macro->most || macro->most == 0)
        return;
    asm_tokens *last = VECTOR_LAST(&pp->spare_arguments);
    if (!is_braced(*last, list))
        *last = tokens_trim((asm_tokens){last->start, list.all.end});
}

static bool follows_plain_argument(const preprocessor *pp, pp_argument_list list)
{
    asm_tokens before = pp->spare_arguments.items[list.count - 2];
    return !tokens_are_empty(before) && !is_braced(before, list);
}

/* Old NASM could not tell an empty last argument from none, and sources rely on it. */
__attribute__((noinline)) static asm_macro *
find_form_by_legacy_rules(preprocessor *pp, asm_macro *first, const asm_token *name,
                          pp_argument_list list, bool has_space)
{
    asm_macro *macro = find_form(first, *name, list.count);
    pp_argument_list shorter = {tokens_trim(list.all), list.count - list.ends_with_comma, false};
    shorter.all.end -= list.ends_with_comma;
    bool drops_defaults = macro && list.count <= macro->fewest;
    if (!macro && list.ends_with_comma)
        macro = find_form(first, *name, shorter.count);
    else if (!macro && list.count == 0 && has_space)
        macro = find_form(first, *name, 1);
    if (!macro || !is_free(macro))
        return macro;

    /* In a greedy argument the comma stays, unless plain text comes before it. */
    bool keeps_comma = list.ends_with_comma && macro->is_greedy && list.count > macro->most &&
                       !follows_plain_argument(pp, list);
    complete_arguments(pp, macro, keeps_comma ? list : shorter);
    if (drops_defaults)
        pp->spare_arguments.count = shorter.count;
    asm_warn(pp->as, WARNING_ARGUMENTS_LEGACY, AT_TOKEN(name),
             list.ends_with_comma ? "the empty last argument of '%s' is dropped"
                                  : "'%s' takes an argument, and gets none",
             (*name)->text);
    return macro;
}

static void warn_of_count(preprocessor *pp, const asm_token *name, size_t count)
{
    asm_warn(pp->as, WARNING_MACRO_ARGUMENTS, AT_TOKEN(name),
             "no form of the macro '%s' takes %zu argument%s", (*name)->text, count,
             count == 1 ? "" : "s");
}

/* `call` starts at the name. If it calls a macro, its arguments are left in spare_arguments. */
static asm_macro *find_macro(preprocessor *pp, asm_tokens call)
{
    asm_token name = *call.start;
    asm_macro *first = name->macro;
    while (first && !(macro_matches_name(first, name) && is_free(first)))
        first = first->next;
    if (!first)
        return nullptr;

    pp_argument_list list = pp_split_arguments(pp, tokens_rest(call));
    asm_macro *macro = find_form(first, name, list.count);
    if (UNLIKELY(!macro || list.ends_with_comma) && !pp->keeps_empty_arguments)
        macro = find_form_by_legacy_rules(pp, first, call.start, list, tokens_count(call) > 1);
    else if (macro)
        complete_arguments(pp, macro, list);
    if (!macro)
        warn_of_count(pp, call.start, list.count);
    return macro && is_free(macro) ? macro : nullptr;
}

bool preprocessor_reject_call(asm_state *as, const asm_token *name)
{
    const asm_macro *macro = (*name)->macro;
    if (macro->active_count) {
        asm_error(as, AT_TOKEN(name), "the macro '%s' cannot call itself", (*name)->text);
        asm_note(as, "one that is defined with %%rmacro can");
        return false;
    }
    asm_withdraw_warning(as, WARNING_MACRO_ARGUMENTS);
    asm_error(as, AT_TOKEN(name), "no form of the macro '%s' takes these arguments", (*name)->text);
    for (; macro; macro = macro->next) {
        if (!macro_matches_name(macro, *name))
            continue;
        if (macro->is_greedy || macro->most == INT32_MAX)
            asm_note(as, "it takes %u or more", macro->fewest);
        else
            asm_note(as, macro->fewest == macro->most ? "it takes %u" : "it takes %u to %u",
                     macro->fewest, macro->most);
    }
    return false;
}

/* ---- Entering it ---- */

/* Whether the body takes the label before the call, as %00. */
static bool uses_label(preprocessor *pp, const asm_macro *macro)
{
    for (pp_line *line = macro->body.start; line < macro->body.end; line++) {
        if (!line->tokens.start)
            pp_lex_line(pp, line);
        for (const asm_token *token = line->tokens.start; token < line->tokens.end; token++) {
            if ((*token)->kind == TOKEN_ARGUMENT_FORM && strcmp((*token)->text, "%00") == 0)
                return true;
        }
    }
    return false;
}

static void list_call(preprocessor *pp, const pp_call *call)
{
    lode_buffer text = {};
    buffer_format(&text, " ;;; [macro] %s", call->called_as->text);
    VECTOR_EACH (argument, &call->arguments) {
        buffer_append_string(&text,
                             argument == call->arguments.items ? STRING(" {") : STRING(",{"));
        tokens_append_text(&text, *argument);
        VECTOR_PUSH(&text, '}');
    }
    listing_add_line(pp->as->listing, 0, pp->frame->listed_depth - 2, buffer_string(&text));
    VECTOR_FREE(&text);
}

static void enter_macro(preprocessor *pp, asm_macro *macro, asm_token called_as, asm_token label)
{
    asm_state *as = pp->as;
    if (!pp->frame->call)
        pp->calls_left = as->limits[LIMIT_MACRO_CALLS];
    if (UNLIKELY(--pp->calls_left < 0))
        asm_fatal(as, AT_LINE, "this call leads to more than %ld others",
                  as->limits[LIMIT_MACRO_CALLS]);
    pp_frame *frame = pp_enter(pp, FRAME_MACRO, macro->body, macro->is_unlisted);
    if (!frame)
        return;
    pp_call *call = &frame->own_call;
    pp_argument_vector spare = call->arguments;
    *call = (pp_call){
        .macro = macro,
        .called_as = called_as,
        .label = label,
        .arguments = pp->spare_arguments,
        .number = pp->next_number++,
    };
    pp->spare_arguments = spare;
    frame->call = call;
    macro->active_count++;
    if (UNLIKELY(as->listing) && !frame->is_unlisted && listing_has_option(as->listing, 'm'))
        list_call(pp, call);
}

/* call = [label [":"]] name [argument {"," argument}] */
bool pp_call_macro(preprocessor *pp, asm_tokens *line)
{
    asm_tokens call = tokens_skip_spaces(*line);
    if (!pp_starts_with_name(call))
        return false;
    asm_token first = *call.start;
    asm_macro *macro = first->macro ? find_macro(pp, call) : nullptr;
    if (macro) {
        enter_macro(pp, macro, first, nullptr);
        line->end = line->start;
        return true;
    }

    call = tokens_skip_spaces(tokens_rest(call));
    bool has_colon = tokens_first_code(call) == ':';
    if (has_colon)
        call = tokens_skip_spaces(tokens_rest(call));
    if (tokens_are_empty(call) || !(*call.start)->macro || !(macro = find_macro(pp, call)))
        return false;
    bool takes_label = uses_label(pp, macro);
    *line = pp_push_all(pp, (asm_tokens){line->start, takes_label ? line->start : call.start});
    if (!takes_label && !has_colon)
        pp_push(pp, atom_for_character(pp->atoms, ':'));
    line->end = pp->top;
    enter_macro(pp, macro, *call.start, takes_label ? first : nullptr);
    if (pp->as->listing && !takes_label && !pp->frame->is_unlisted)
        listing_add_line(pp->as->listing, 0, pp->frame->listed_depth - 1, pp_get_text(pp, *line));
    return true;
}

/* ---- Within a call ---- */

void pp_run_exitmacro(preprocessor *pp, asm_token directive, asm_tokens)
{
    if (!pp->frame->call) {
        asm_error(pp->as, AT_TOKEN(&directive), "'%s' stands outside any macro", directive->text);
        return;
    }
    while (pp->frame->kind != FRAME_MACRO)
        pp_leave(pp);
    if (pp->conditions.count > pp->frame->condition_count)
        pp->conditions.count = pp->frame->condition_count;
    pp_leave(pp);
}

void pp_run_rotate(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    pp_call *call = pp->frame->call;
    int64_t steps;
    if (!pp_evaluate(pp, directive, pp_expand(pp, operands), &steps))
        return;
    if (!call || !call->arguments.count) {
        asm_error(pp->as, AT_TOKEN(&directive), "there are no macro arguments to rotate");
        return;
    }
    int64_t count = (int64_t)call->arguments.count;
    int64_t rotation = (steps % count + (int64_t)call->rotation) % count;
    call->rotation = (size_t)(rotation < 0 ? rotation + count : rotation);
}
