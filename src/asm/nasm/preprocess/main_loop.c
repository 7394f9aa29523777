/* The preprocessor's main loop, with its start and its end. */
#include "asm/nasm/listing.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/directives.h"

/* ---- Start and end ---- */

static void append_setting(lode_buffer *text, const asm_setting *setting)
{
    size_t name_size = strcspn(setting->text, "=");
    switch (setting->kind) {
    case ASM_SETTING_DEFINE:
        buffer_format(text, "%%define %.*s %s\n", (int)name_size, setting->text,
                      setting->text + name_size + (setting->text[name_size] == '='));
        break;
    case ASM_SETTING_UNDEFINE:
        buffer_format(text, "%%undef %s\n", setting->text);
        break;
    case ASM_SETTING_INCLUDE:
        buffer_append_string(text, STRING("%include "));
        literal_quote(text, string_from(setting->text));
        VECTOR_PUSH(text, '\n');
        break;
    case ASM_SETTING_PRAGMA:
        buffer_format(text, "%%pragma %s\n", setting->text);
        break;
    case ASM_SETTING_LINE:
        buffer_format(text, "%s\n", setting->text);
        break;
    default:
        break;
    }
}

static void enter_command_line(preprocessor *pp)
{
    const asm_options *options = pp->as->options;
    lode_buffer text = {};
    for (size_t index = 0; index < options->setting_count; index++)
        append_setting(&text, &options->settings[index]);
    pp_enter_text(pp, "<command line>", arena_string(pp->as->arena, buffer_string(&text)), false);
    pp->frame->is_unlisted = true;
    VECTOR_FREE(&text);
}

static void forget_macros(asm_state *as)
{
    VECTOR_EACH (entry, &as->atoms.all) {
        asm_atom *atom = *entry;
        atom->defines = nullptr;
        atom->macros = nullptr;
        atom->define = nullptr;
        atom->macro = nullptr;
        atom->replacement = nullptr;
        atom->generation = 0;
    }
    VECTOR_EACH (source, &as->sources.opened)
        (*source)->was_included = false;
}

void preprocessor_start(asm_state *as)
{
    forget_macros(as);
    preprocessor *pp = ARENA_NEW(as->arena, preprocessor);
    as->input.preprocessor = pp;
    pp->as = as;
    pp->atoms = &as->atoms;
    pp->frame = ARENA_NEW(as->arena, pp_frame);
    pp->generation = 1;
    pp->inert_generation = 1;
    pp->collection_threshold = MIN_COLLECTION_THRESHOLD;
    pp->stack_layout =
        (pp_stack_layout){.frame_register = "ebp", .slot_size = 4, .argument_offset = 8};
    pp_stack_start(pp);

    int error;
    const char *path = as->options->source_path;
    asm_source *source = as->options->reads_standard_input
                             ? sources_open_standard_input(&as->sources, path, &error)
                             : sources_open(&as->sources, path, false, &error);
    if (!source) {
        asm_fatal(as, AT_LINE, "cannot read it: %s", strerror(error));
        return;
    }
    pp_enter_source(pp, source, AT_LINE);
    if (as->options->skips_preprocessor || as->messages.is_fatal)
        return;
    enter_command_line(pp);
    pp_enter_standard_macros(pp);
}

void preprocessor_finish(asm_state *as)
{
    preprocessor *pp = as->input.preprocessor;
    while (pp->frame->outer)
        pp->frame = pp->frame->outer;
    for (pp_frame *frame = pp->frame; frame; frame = frame->inner)
        VECTOR_FREE(&frame->own_call.arguments);
    VECTOR_FREE(&pp->conditions);
    VECTOR_FREE(&pp->contexts);
    VECTOR_FREE(&pp->define_arguments);
    VECTOR_FREE(&pp->spare_arguments);
    pp_stack_free(pp);
    as->input.preprocessor = nullptr;
}

/* ---- The loop ---- */

/* A macro's argument may be a directive. */
static bool run_as_directive(preprocessor *pp, pp_line *line, asm_tokens tokens)
{
    pp_line made = *line;
    made.directive = *tokens.start;
    made.role = (uint8_t)pp_get_role(made.directive);
    made.tokens = tokens_rest(tokens);
    made.has_substitutions = false;
    if (made.role == ROLE_STATEMENT)
        return false;
    if (made.role >= ROLE_IF && made.role <= ROLE_ENDIF)
        pp_run_conditional(pp, &made);
    else
        pp_run_directive(pp, made.directive, made.tokens);
    return true;
}

/* False if nothing of the line is left for the assembler. */
static bool run_statement(preprocessor *pp, pp_line *line, asm_tokens *out)
{
    asm_tokens tokens = pp_line_tokens(pp, line);
    asm_tokens first = tokens_skip_spaces(tokens);
    if (UNLIKELY(tokens_first_kind(first) == TOKEN_DIRECTIVE) && run_as_directive(pp, line, first))
        return false;
    *out = pp_expand(pp, tokens);
    if (pp_call_macro(pp, out))
        return !tokens_are_empty(*out);
    first = tokens_skip_spaces(*out);
    if (LIKELY(tokens_first_kind(first) != TOKEN_DIRECTIVE))
        return true;
    pp_report_unknown_directive(pp, first.start);
    return false;
}

static void list_result(preprocessor *pp, asm_tokens line)
{
    if (pp->frame->is_unlisted || !listing_has_option(pp->as->listing, 'e') ||
        tokens_are_empty(line))
        return;
    lode_buffer text = {};
    buffer_append_string(&text, STRING(" ;;; "));
    preprocessor_append_final_text(pp, &text, line);
    listing_add_line(pp->as->listing, 0, pp->frame->listed_depth - 1, buffer_string(&text));
    VECTOR_FREE(&text);
}

bool preprocessor_next_line(preprocessor *pp, asm_tokens *out)
{
    for (pp_line *line; (line = pp_consume_line(pp));) {
        pp->top = pp->frame->stack_top;
        bool has_result = false;
        switch (line->role) {
        case ROLE_STATEMENT:
            has_result = run_statement(pp, line, out);
            break;
        case ROLE_BLANK:
            *out = NO_TOKENS;
            has_result = pp->as->options->job == ASM_PREPROCESS;
            break;
        case ROLE_IF:
        case ROLE_ELIF:
        case ROLE_ELSE:
        case ROLE_ENDIF:
            pp_run_conditional(pp, line);
            break;
        default:
            pp_run_directive(pp, line->directive, pp_line_tokens(pp, line));
        }
        if (UNLIKELY(pp->passed_on.start)) {
            *out = pp->passed_on;
            pp->passed_on = NO_TOKENS;
            has_result = true;
        }
        if (has_result) {
            if (UNLIKELY(pp->as->listing))
                list_result(pp, *out);
            return true;
        }
    }
    return false;
}
