#include "asm/nasm/directive.h"

#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/format/format.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/fragment.h"
#include "asm/nasm/layout/symbol.h"
#include "asm/nasm/listing.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/pragma.h"
#include "asm/nasm/preprocess/preprocessor.h"
#include "asm/nasm/value.h"
#include "base/spelling_suggestion.h"

/* Statements kept so far still refer to the old modes. */
static asm_modes *change_modes(asm_state *as)
{
    as->current.kept_modes = nullptr;
    as->input.generation++;
    return &as->current.modes;
}

/* ---- Sections ---- */

static void run_section(asm_state *as, asm_directive *directive)
{
    lode_string attributes = directive->text;
    lode_string name = words_consume(&attributes);
    asm_section *section = as->format->select_section(as, name, attributes);
    if (section && section->bits)
        change_modes(as)->x86.bits = section->bits;
    if (!section || section == as->position.section)
        return;
    fragment_add(as, (asm_fragment){.kind = FRAGMENT_SECTION, .section = section});
    section_enter(as, section);
}

static void run_absolute(asm_state *as, asm_directive *directive)
{
    const asm_token *start = directive->parser.next;
    asm_value value;
    asm_address address = {};
    if (expression_observe(&directive->parser, &value) &&
        (value_register(&value) || !value_to_address(as, &value, &address)))
        asm_error(as, parser_since(&directive->parser, start),
                  "'absolute' takes a number or an address");
    fragment_add(as, (asm_fragment){.kind = FRAGMENT_ABSOLUTE,
                                    .size = address.offset,
                                    .section = address.section});
    section_enter_absolute(as, address.section, address.offset);
}

static void run_sectalign(asm_state *as, asm_directive *directive)
{
    const asm_token *start = directive->parser.next;
    int64_t alignment;
    if (!directive->text.size ||
        !expression_observe_number(&directive->parser, "align", &alignment))
        return;
    asm_section *section = as->position.section;
    if (!is_power_of_two((uint64_t)alignment) || (uint64_t)alignment > INT32_MAX)
        asm_error(as, parser_since(&directive->parser, start),
                  "an alignment must be a power of two up to 2^30, not %ld", alignment);
    else if (section)
        section_raise_alignment(section, (uint64_t)alignment);
}

/* ---- Symbols ---- */

/* declaration = name [size] [":" attributes] */
static void declare_symbols(asm_state *as, asm_directive *directive, asm_symbol_kind kind)
{
    const asm_token *name = directive->parser.next;
    if ((*name)->kind != TOKEN_NAME) {
        asm_expected(as, name, "a name");
        return;
    }
    keyword_release_extended_register(*name);
    lode_string rest = string_skip(directive->text, (*name)->size);
    lode_string size_text = words_consume_until(&rest, ':');
    int64_t size = 0;
    if (kind != SYMBOL_COMMON && words_trim(size_text).size)
        asm_expected(as, name + 1, "':' or the end of the line");
    else if (kind == SYMBOL_COMMON &&
             literal_read_integer(words_consume(&size_text), &size) != INTEGER_OK)
        asm_error(as, AT_TOKEN(name), "'common' takes a name and a size in bytes");
    else
        symbol_declare(as, name, kind, words_trim(rest), size);
}

static void run_global(asm_state *as, asm_directive *directive)
{
    declare_symbols(as, directive, SYMBOL_GLOBAL);
}

static void run_static(asm_state *as, asm_directive *directive)
{
    declare_symbols(as, directive, SYMBOL_STATIC);
}

static void run_extern(asm_state *as, asm_directive *directive)
{
    declare_symbols(as, directive, SYMBOL_EXTERN);
}

static void run_required(asm_state *as, asm_directive *directive)
{
    declare_symbols(as, directive, SYMBOL_REQUIRED);
}

static void run_common(asm_state *as, asm_directive *directive)
{
    declare_symbols(as, directive, SYMBOL_COMMON);
}

/* ---- Modes ---- */

static void run_bits(asm_state *as, asm_directive *directive)
{
    asm_token bits = *directive->parser.next;
    if (bits->kind != TOKEN_NUMBER ||
        (bits->number != 16 && bits->number != 32 && bits->number != 64))
        asm_expected(as, directive->parser.next, "16, 32 or 64");
    else if (!x86_cpu_has_bits(&as->current.modes.x86, (unsigned)bits->number))
        asm_error(as, AT_TOKEN(directive->parser.next), "the chosen 'cpu' has no %ld-bit mode",
                  bits->number);
    else
        change_modes(as)->x86.bits = (uint8_t)bits->number;
}

static void run_cpu(asm_state *as, asm_directive *directive)
{
    for (lode_string word; (word = words_consume_from_list(&directive->text)).size;) {
        char buffer[KEYWORD_CAPACITY];
        if (!x86_select_cpu(&change_modes(as)->x86, keyword_lower_case(buffer, word)))
            asm_error(as, AT_LINE, "'%.*s' is not a known processor", STRING_ARGS(word));
    }
}

/* setting = [("fs" | "gs") ":"] ("rel" | "abs") | "bnd" | "nobnd" */
static bool parse_default_setting(asm_parser *parser, x86_mode *mode)
{
    bool *is_relative = &mode->default_rel;
    asm_token word = *parser->next;
    if (atom_is_word(word, "bnd") || atom_is_word(word, "nobnd")) {
        mode->default_bnd = atom_is_word(*parser->next++, "bnd");
        return true;
    }
    if ((atom_is_word(word, "fs") || atom_is_word(word, "gs")) && parser->next[1]->code == ':') {
        is_relative = atom_is_word(word, "fs") ? &mode->is_fs_relative : &mode->is_gs_relative;
        parser->next += 2;
    }
    if (!atom_is_word(*parser->next, "rel") && !atom_is_word(*parser->next, "abs"))
        return asm_expected(parser->as, parser->next, "'rel', 'abs', 'bnd' or 'nobnd'");
    *is_relative = atom_is_word(*parser->next++, "rel");
    return true;
}

/* default = "default" setting {[","] setting} */
static void run_default(asm_state *as, asm_directive *directive)
{
    asm_parser *parser = &directive->parser;
    x86_mode *mode = &change_modes(as)->x86;
    while (parse_default_setting(parser, mode) && (*parser->next)->code != ']')
        parser_consume(parser, ',');
}

static void run_float(asm_state *as, asm_directive *directive)
{
    static const char *const roundings[] = {
        [FLOAT_ROUND_NEAR] = "near",
        [FLOAT_ROUND_DOWN] = "down",
        [FLOAT_ROUND_UP] = "up",
        [FLOAT_ROUND_ZERO] = "zero",
    };
    lode_string word = directive->text;
    float_mode *mode = &change_modes(as)->floats;
    for (size_t index = 0; index < COUNT_OF(roundings); index++) {
        if (word_is(word, roundings[index])) {
            mode->rounding = (uint8_t)index;
            return;
        }
    }
    if (word_is(word, "daz") || word_is(word, "nodaz"))
        mode->flushes_denormals = word_is(word, "daz");
    else if (word_is(word, "default"))
        *mode = (float_mode){};
    else
        asm_expected(as, directive->parser.next, "near, up, down, zero, daz, nodaz or default");
}

static void run_warning(asm_state *as, asm_directive *directive)
{
    warning_state *state = &change_modes(as)->warnings;
    if (word_is(directive->text, "push"))
        VECTOR_PUSH(&as->input.warning_stack, *state);
    else if (word_is(directive->text, "pop") && as->input.warning_stack.count)
        *state = as->input.warning_stack.items[--as->input.warning_stack.count];
    else if (word_is(directive->text, "pop"))
        asm_warn(as, WARNING_STACK_EMPTY, AT_LINE, "there is no '[warning push]' for this 'pop'");
    else if (!warning_apply(state, &as->initial_modes.warnings, directive->text))
        asm_warn(as, WARNING_UNKNOWN_WARNING, AT_LINE, "'%.*s' names no class of warnings",
                 STRING_ARGS(directive->text));
}

static void run_list(asm_state *as, asm_directive *directive)
{
    unsigned code = (*directive->parser.next)->code;
    if (code != '+' && code != '-')
        asm_expected(as, directive->parser.next, "'+' or '-'");
    else if (as->listing)
        listing_pause(as->listing, code == '-' && !listing_has_option(as->listing, 'F'));
}

/* Notes for a debugging format. None of those here takes any. */
static void run_debug(asm_state *as, asm_directive *directive)
{
    if ((*directive->parser.next)->kind != TOKEN_NAME)
        asm_expected(as, directive->parser.next, "a name");
}

/* ---- Choosing the directive ---- */

static const struct {
    const char *name;
    void (*run)(asm_state *as, asm_directive *directive);
} directives[] = {
    {"sectalign", run_sectalign}, {"section", run_section},   {"segment", run_section},
    {"global", run_global},       {"extern", run_extern},     {"absolute", run_absolute},
    {"static", run_static},       {"required", run_required}, {"common", run_common},
    {"bits", run_bits},           {"cpu", run_cpu},           {"default", run_default},
    {"float", run_float},         {"warning", run_warning},   {"list", run_list},
    {"debug", run_debug},         {"pragma", pragma_run},
};

bool directive_exists(const asm_state *as, lode_string name)
{
    for (size_t index = 0; index < COUNT_OF(directives); index++) {
        if (word_is(name, directives[index].name))
            return true;
    }
    return as->format->directive_names && word_is_one_of(name, as->format->directive_names);
}

static void reject_directive(asm_state *as, const asm_token *name)
{
    lode_suggestion suggestion = {.misspelt = atom_text(*name)};
    for (size_t index = 0; index < COUNT_OF(directives); index++)
        suggestion_offer(&suggestion, string_from(directives[index].name));
    asm_error(as, AT_TOKEN(name), "the '%s' format has no directive '%s'", as->options->format,
              (*name)->text);
    asm_suggest(as, suggestion.best);
}

/* False if neither the assembler nor the format has such a directive. */
static bool dispatch_directive(asm_state *as, asm_directive *directive)
{
    for (size_t index = 0; index < COUNT_OF(directives); index++) {
        if (atom_is_word(directive->name, directives[index].name)) {
            directives[index].run(as, directive);
            return true;
        }
    }
    return as->format->run_directive && as->format->run_directive(as, directive);
}

/* directive = "[" name text "]" */
void directive_run(asm_state *as, const asm_token *tokens, asm_tokens line)
{
    const asm_token *name = tokens + 1;
    as->current.progress.uses_names = true;
    if ((*name)->kind != TOKEN_NAME) {
        asm_expected(as, name, "the name of a directive");
        return;
    }
    lode_buffer buffer = {};
    preprocessor_append_final_text(as->input.preprocessor, &buffer, line);
    lode_string text = string_skip(words_trim(buffer_string(&buffer)), 1);
    const char *end = memchr(text.data, ']', text.size);
    if (end) {
        text = words_trim(string_slice(text, 0, (size_t)(end - text.data)));
        asm_directive directive = {
            .name = *name,
            .parser = {.as = as, .next = name + 1},
            .text = words_trim(string_skip(text, (*name)->size)),
        };
        if (!dispatch_directive(as, &directive))
            reject_directive(as, name);
    } else {
        asm_error(as, AT_LINE, "this directive lacks its closing ']'");
    }
    VECTOR_FREE(&buffer);
}
