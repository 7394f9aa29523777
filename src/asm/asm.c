/* The assembler's driver. */
#include "asm/nasm/context.h"
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/instrument.h"
#include "asm/nasm/layout/pass.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/limit.h"
#include "asm/nasm/listing.h"
#include "asm/nasm/overwrite_check.h"
#include "asm/nasm/preprocess/preprocessor.h"

/* The settings that are lines of source are left to the preprocessor. */
static void apply_setting(asm_state *as, const asm_setting *setting)
{
    lode_string text = string_from(setting->text);
    warning_state defaults = warning_defaults();
    switch (setting->kind) {
    case ASM_SETTING_INCLUDE_PATH:
        VECTOR_PUSH(&as->sources.directories, setting->text);
        break;
    case ASM_SETTING_WARNING:
        if (!warning_apply(&as->current.modes.warnings, &defaults, text))
            asm_warn(as, WARNING_UNKNOWN_WARNING, AT_LINE, "'%s' names no class of warnings",
                     setting->text);
        break;
    case ASM_SETTING_GLOBAL_PREFIX:
        symbol_set_affix(as, &as->symbols.global_affixes.prefix, text);
        break;
    case ASM_SETTING_GLOBAL_SUFFIX:
        symbol_set_affix(as, &as->symbols.global_affixes.suffix, text);
        break;
    case ASM_SETTING_LOCAL_PREFIX:
        symbol_set_affix(as, &as->symbols.local_affixes.prefix, text);
        break;
    case ASM_SETTING_LOCAL_SUFFIX:
        symbol_set_affix(as, &as->symbols.local_affixes.suffix, text);
        break;
    case ASM_SETTING_LIMIT:
        limit_set(as, text);
        break;
    default:
        break;
    }
}

static void start_assembly(asm_state *as)
{
    static const uint8_t optimizations[] = {
        [ASM_OPTIMIZE_ALL] = X86_OPTIMIZE_ALL,
        [ASM_OPTIMIZE_IMMEDIATES] = X86_OPTIMIZE_IMMEDIATES,
        [ASM_OPTIMIZE_NONE] = X86_OPTIMIZE_NONE,
    };
    const asm_options *options = as->options;
    as->arena = &as->result->arena;
    as->sources.arena = as->arena;
    atoms_start(&as->atoms, as->arena);
    limit_set_defaults(as);
    as->current.modes.x86.optimization = optimizations[options->optimization];
    as->current.modes.x86.bits = options->bits ? options->bits : as->format->bits;
    as->current.modes.warnings = warning_defaults();
    as->current.scope = as->atoms.end;
    as->input.generation = 1;
    as->instrumentation.is_enabled = options->section_symbol_prefix != nullptr;
    for (size_t index = 0; index < options->setting_count; index++)
        apply_setting(as, &options->settings[index]);
    as->initial_modes = as->current.modes;
    as->result->last_bits = as->current.modes.x86.bits;
    as->default_section = as->format->start(as);
}

/* For a listing, and for a source that uses __?PASS?__. */
static void parse_again(asm_state *as)
{
    as->replay.is_last_parse = true;
    if (as->options->listing)
        as->listing = listing_start(as);
    pass_parse(as);
    if (as->listing)
        listing_finish(as->listing);
    as->listing = nullptr;
    as->replay.is_last_parse = false;
    if (as->replay.moved_count)
        pass_converge_labels(as);
}

static void run_assembly(asm_state *as)
{
    pass_parse(as);
    if (!as->messages.is_fatal)
        pass_converge_labels(as);
    bool lists_errors = as->options->listing && strpbrk(as->options->listing, "p+");
    if (!as->messages.is_fatal && (!as->messages.has_certain_error || lists_errors) &&
        (as->options->listing || as->replay.uses_pass_number))
        parse_again(as);
    if (!as->messages.is_fatal)
        pass_emit(as);
    if (!as->messages.has_error) {
        instrument_list_lines(as);
        symbols_keep_listed(as);
        as->format->write(as, &as->result->output);
    }
}

static void finish_assembly(asm_state *as, lode_report *report)
{
    messages_deliver(&as->messages, report);
    VECTOR_EACH (path, &as->sources.dependencies)
        VECTOR_PUSH(&as->result->dependencies, *path);
    as->result->pass_count = as->replay.pass;
    if (as->format->finish)
        as->format->finish(as);
    sections_free(as);
    sources_free(&as->sources);
    atoms_free(&as->atoms);
    VECTOR_FREE(&as->scratch);
    VECTOR_FREE(&as->symbols.all);
    VECTOR_FREE(&as->symbols.defined);
    VECTOR_FREE(&as->replay.fragments);
    VECTOR_FREE(&as->lines);
    VECTOR_FREE(&as->instrumentation.pending_labels);
    VECTOR_FREE(&as->input.statement_tokens);
    VECTOR_FREE(&as->input.warning_stack);
}

bool asm_assemble(const asm_options *options, asm_result *result, lode_report *report)
{
    *result = (asm_result){};
    asm_state as = {.options = options, .result = result};
    if (!format_choose(&as, report))
        return false;
    start_assembly(&as);
    if (options->job == ASM_ASSEMBLE)
        run_assembly(&as);
    else
        preprocessor_print(&as, options->job == ASM_PREPROCESS ? &result->output : nullptr);
    overwrite_check_outputs(&as);
    bool has_error = as.messages.has_error;
    finish_assembly(&as, report);
    return !has_error;
}

void asm_result_free(asm_result *result)
{
    VECTOR_FREE(&result->output);
    VECTOR_FREE(&result->listing);
    VECTOR_FREE(&result->map);
    VECTOR_FREE(&result->dependencies);
    VECTOR_FREE(&result->code_lines);
    arena_free(&result->arena);
}
