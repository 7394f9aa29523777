/* The directives that make and remove single-line macros. */
#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/listing.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/directives.h"

constexpr int MAX_PARAMETERS = 1024;

/* Takes the name off the operands. nullptr after an error. */
static asm_token consume_name(preprocessor *pp, asm_tokens *operands)
{
    *operands = pp_expand_name(pp, *operands);
    if (pp_starts_with_name(*operands))
        return *operands->start++;
    pp_expected(pp, *operands, "the name of a macro");
    return nullptr;
}

static pp_signature get_plain_signature(asm_token directive)
{
    return (pp_signature){.ignores_case = directive->detail & DETAIL_IGNORES_CASE};
}

/* For -Ls. `parameters` includes its parentheses. */
[[gnu::cold, gnu::noinline]] static void list_definition(preprocessor *pp, asm_token name,
                                                         const pp_signature *signature,
                                                         asm_tokens parameters, asm_tokens body)
{
    if (pp->frame->is_unlisted || !listing_has_option(pp->as->listing, 's'))
        return;
    lode_buffer text = {};
    buffer_format(&text, " ;;; %%%s%s %s", signature->ignores_case ? "i" : "",
                  signature->is_alias ? "defalias" : "define", name->text);
    tokens_append_text(&text, parameters);
    VECTOR_PUSH(&text, ' ');
    tokens_append_text(&text, body);
    listing_add_line(pp->as->listing, 0, pp->frame->listed_depth - 1, buffer_string(&text));
    VECTOR_FREE(&text);
}

[[gnu::always_inline]] static inline void define_plainly(preprocessor *pp, asm_token directive,
                                                         asm_token name, asm_tokens body)
{
    pp_signature signature = get_plain_signature(directive);
    if (UNLIKELY(pp->as->listing))
        list_definition(pp, name, &signature, NO_TOKENS, body);
    pp_define(pp, name, &signature, body);
}

/* ---- %define, %xdefine and %defalias ---- */

static uint8_t find_flag_by_name(unsigned code)
{
    switch (code) {
    case '=':
        return PARAMETER_EVALUATED;
    case '&':
        return PARAMETER_QUOTED;
    case CODE_LOGICAL_AND:
        return PARAMETER_QUOTED | PARAMETER_KEEPS_STRING;
    case '!':
        return PARAMETER_UNSTRIPPED;
    case '+':
        return PARAMETER_GREEDY | PARAMETER_OPTIONAL;
    default:
        return 0;
    }
}

/* The letters after the "/" of "=name/ux". The last of them is left as the first operand. */
static bool consume_radix(preprocessor *pp, asm_tokens *operands, uint16_t *flags)
{
    *operands = tokens_skip_spaces(tokens_rest(*operands));
    if (tokens_first_kind(*operands) != TOKEN_NAME)
        return pp_expected(pp, *operands, "the letter of a radix, such as 'x'");
    if (!(*flags & PARAMETER_EVALUATED))
        return asm_error(pp->as, AT_TOKEN(operands->start),
                         "only a parameter with '=' has a radix");
    for (const char *letter = (*operands->start)->text; *letter; letter++) {
        if (strchr("uU", *letter))
            *flags |= PARAMETER_UNSIGNED;
        else if (strchr("sS", *letter))
            *flags &= (uint16_t)~PARAMETER_UNSIGNED;
        else if (get_letter_radix(*letter))
            *flags = (uint16_t)((*flags & UINT8_MAX) | *letter << PARAMETER_RADIX_SHIFT);
        else
            return asm_error(pp->as, AT_TOKEN(operands->start), "'%c' names no radix", *letter);
    }
    return true;
}

/* parameter = {"=" | "&" | "&&" | "!" | "+" | "/" letters | name}
 * The operands start at the "(" or "," before it. Its name goes on the token stack. */
static bool consume_parameter(preprocessor *pp, asm_tokens *operands, uint16_t *flags)
{
    asm_token name = pp->atoms->end;
    for (*flags = 0;;) {
        *operands = tokens_skip_spaces(tokens_rest(*operands));
        unsigned code = tokens_first_code(*operands);
        if (code == '/') {
            if (!consume_radix(pp, operands, flags))
                return false;
        } else if (tokens_first_kind(*operands) == TOKEN_NAME && name == pp->atoms->end) {
            name = *operands->start;
        } else if (find_flag_by_name(code)) {
            *flags |= find_flag_by_name(code);
        } else {
            pp_push(pp, name);
            return true;
        }
    }
}

/* parameters = "(" parameter {"," parameter} ")" */
static bool consume_parameters(preprocessor *pp, asm_tokens *operands, pp_signature *signature)
{
    uint16_t flags[MAX_PARAMETERS];
    size_t count = 0;
    do {
        if (count == MAX_PARAMETERS)
            return asm_error(pp->as, AT_LINE, "a macro takes at most %d parameters",
                             MAX_PARAMETERS);
        if (count && flags[count - 1] & PARAMETER_GREEDY)
            return asm_error(pp->as, AT_LINE, "only the last parameter can be greedy");
        if (!consume_parameter(pp, operands, &flags[count++]))
            return false;
    } while (tokens_first_code(*operands) == ',');
    if (tokens_first_code(*operands) != ')')
        return pp_expected(pp, *operands, "',' or ')' after a parameter's name");
    operands->start++;
    signature->parameters = arena_copy(pp->as->arena, flags, count * sizeof *flags);
    signature->parameter_count = (uint16_t)count;
    return true;
}

static asm_token make_parameter(preprocessor *pp, asm_token name, size_t index)
{
    asm_token parameter = ARENA_NEW(pp->as->arena, asm_atom);
    parameter->kind = TOKEN_PARAMETER;
    parameter->right_edge = JOINS_ANYTHING;
    parameter->text = name->text;
    parameter->size = name->size;
    parameter->number = (int64_t)index;
    parameter->first_spelling = parameter;
    return parameter;
}

static asm_tokens mark_parameters(preprocessor *pp, asm_tokens body, asm_tokens names)
{
    const asm_token *start = pp->top;
    for (const asm_token *token = body.start; token < body.end; token++) {
        const asm_token *name = names.start;
        while (name < names.end && *name != *token)
            name++;
        pp_push(pp, name < names.end ? make_parameter(pp, *name, (size_t)(name - names.start))
                                     : *token);
    }
    return pp_since(pp, start);
}

void pp_run_define(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token name = consume_name(pp, &operands);
    pp_signature signature = get_plain_signature(directive);
    const asm_token *first_name = pp->top;
    const asm_token *parameters = operands.start;
    if (!name ||
        (tokens_first_code(operands) == '(' && !consume_parameters(pp, &operands, &signature)))
        return;
    asm_tokens names = pp_since(pp, first_name);
    asm_tokens body = tokens_skip_spaces(operands);
    if (directive_variant(directive) == DEFINE_ALIAS) {
        if (!pp_starts_with_name(body)) {
            pp_expected(pp, body, "the name that the alias stands for");
            return;
        }
        pp_warn_if_more(pp, tokens_rest(body));
        body = AT_TOKEN(body.start);
        signature.is_alias = true;
    } else if (directive_variant(directive) == DEFINE_EXPANDED) {
        if (UNLIKELY(pp_may_be_long_define(name)) && !signature.parameter_count &&
            !pp->as->listing && pp_extend_define(pp, name, signature.ignores_case, body))
            return;
        /* Parameters are marked before, to keep them from expanding, and again in the result. */
        body = pp_expand(pp, signature.parameter_count ? mark_parameters(pp, body, names) : body);
    }
    if (UNLIKELY(pp->as->listing))
        list_definition(pp, name, &signature, (asm_tokens){parameters, operands.start}, body);
    if (signature.parameter_count && !signature.is_alias)
        body = mark_parameters(pp, body, names);
    pp_define(pp, name, &signature, body);
}

void pp_run_assign(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token name = consume_name(pp, &operands);
    int64_t number = 0;
    if (!name)
        return;
    /* It gets a value even after an error, so that its uses add no more of them. */
    pp_evaluate(pp, directive, pp_expand(pp, operands), &number);
    define_plainly(pp, directive, name, pp_push_number(pp, number));
}

void pp_run_undef(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token name = consume_name(pp, &operands);
    if (!name)
        return;
    pp_warn_if_more(pp, operands);
    pp_undefine(pp, name, directive_variant(directive) == DEFINE_ALIAS);
}

/* ---- Strings ---- */

/* Takes the name and the string after it off the operands, expanding the rest. */
static asm_token consume_name_and_string(preprocessor *pp, asm_tokens *operands, asm_token *string)
{
    asm_token name = consume_name(pp, operands);
    if (!name)
        return nullptr;
    *operands = tokens_skip_spaces(pp_expand(pp, *operands));
    if (tokens_first_kind(*operands) != TOKEN_STRING) {
        pp_expected(pp, *operands, "a string");
        return nullptr;
    }
    *string = *operands->start++;
    return name;
}

void pp_run_defstr(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token name = consume_name(pp, &operands);
    if (!name)
        return;
    lode_string text = pp_get_text(pp, tokens_skip_spaces(pp_expand(pp, operands)));
    define_plainly(pp, directive, name, pp_push_string(pp, text));
}

void pp_run_deftok(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token string;
    asm_token name = consume_name_and_string(pp, &operands, &string);
    if (name)
        define_plainly(pp, directive, name, pp_lex(pp, pp_unquote(pp, string).data));
}

void pp_run_strlen(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token string;
    asm_token name = consume_name_and_string(pp, &operands, &string);
    if (name)
        define_plainly(pp, directive, name,
                       pp_push_number(pp, (int64_t)pp_unquote(pp, string).size));
}

void pp_run_strcat(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token name = consume_name(pp, &operands);
    if (!name)
        return;
    operands = pp_expand(pp, operands);
    lode_buffer *text = &pp->as->scratch;
    text->count = 0;
    for (; !tokens_are_empty(operands); operands.start++) {
        asm_token token = *operands.start;
        if (token->kind == TOKEN_STRING) {
            literal_unquote(text, atom_text(token));
        } else if (token->kind != TOKEN_SPACE && token->code != ',') {
            pp_expected(pp, operands, "a string");
            return;
        }
    }
    define_plainly(pp, directive, name, pp_push_string(pp, buffer_string(text)));
}

/* substr = name string [","] start ["," count] */
void pp_run_substr(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token string;
    asm_token name = consume_name_and_string(pp, &operands, &string);
    if (!name)
        return;
    operands = tokens_skip_spaces(operands);
    operands.start += tokens_first_code(operands) == ',';
    int64_t start;
    int64_t count = 1;
    if (!pp_evaluate_start(pp, directive, &operands, &start) ||
        (tokens_count(operands) > 1 && !pp_evaluate(pp, directive, tokens_rest(operands), &count)))
        return;
    define_plainly(pp, directive, name, pp_substring(pp, string, start, count));
}

void pp_run_pathsearch(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_token string;
    asm_token name = consume_name_and_string(pp, &operands, &string);
    if (!name)
        return;
    pp_warn_if_more(pp, operands);
    define_plainly(pp, directive, name, pp_search_path(pp, string));
}

/* ---- All macros at once ---- */

bool pp_read_switch(preprocessor *pp, asm_token user, asm_tokens operands)
{
    operands = tokens_skip_spaces(operands);
    if (tokens_are_empty(operands) || word_is_one_of(atom_text(*operands.start), "yes true on"))
        return true;
    if (word_is_one_of(atom_text(*operands.start), "no false off"))
        return false;
    int64_t number;
    return !pp_evaluate(pp, user, operands, &number) || number;
}

void pp_run_aliases(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    pp->hides_aliases = !pp_read_switch(pp, directive, pp_expand(pp, operands));
    VECTOR_EACH (atom, &pp->atoms->all) {
        for (asm_define *define = (*atom)->defines; define; define = define->next)
            define->is_hidden = define->signature.is_alias && pp->hides_aliases;
        if ((*atom)->defines)
            pp_update_spellings(pp, *atom);
    }
}

enum {
    CLEAR_DEFINES = 1 << 0,
    CLEAR_ALIASES = 1 << 1,
    CLEAR_MACROS = 1 << 2,
};

static bool belongs_to_context(const preprocessor *pp, const asm_atom *name)
{
    if (!string_starts_with(atom_text(name), STRING("..@")))
        return false;
    uint64_t number = strtoull(name->text + 3, nullptr, 10);
    VECTOR_EACH (context, &pp->contexts) {
        if (context->number == number)
            return true;
    }
    return false;
}

static void clear_definitions(preprocessor *pp, unsigned what, bool in_contexts)
{
    VECTOR_EACH (entry, &pp->atoms->all) {
        asm_atom *atom = *entry;
        if ((!atom->defines && !atom->macros) || belongs_to_context(pp, atom) != in_contexts)
            continue;
        for (asm_define **link = &atom->defines; *link;) {
            if (what & ((*link)->signature.is_alias ? CLEAR_ALIASES : CLEAR_DEFINES))
                *link = (*link)->next;
            else
                link = &(*link)->next;
        }
        if (what & CLEAR_MACROS)
            atom->macros = nullptr;
        pp_update_spellings(pp, atom);
    }
}

static unsigned find_what_to_clear(lode_string word)
{
    unsigned what = 0;
    if (word_is_one_of(word, "all alldef alldefine define def smacro"))
        what |= CLEAR_DEFINES;
    if (word_is_one_of(word, "all alldef alldefine defalias alias salias"))
        what |= CLEAR_ALIASES;
    if (word_is_one_of(word, "all macro mmacro"))
        what |= CLEAR_MACROS;
    return what;
}

/* clear = {"global" | "context" | what} */
void pp_run_clear(preprocessor *pp, asm_token, asm_tokens operands)
{
    operands = tokens_skip_spaces(pp_expand(pp, operands));
    if (tokens_are_empty(operands))
        clear_definitions(pp, CLEAR_DEFINES | CLEAR_MACROS, false);
    bool in_contexts = false;
    for (; !tokens_are_empty(operands); operands = tokens_skip_spaces(tokens_rest(operands))) {
        lode_string word = atom_text(*operands.start);
        unsigned what = find_what_to_clear(word);
        if (what)
            clear_definitions(pp, what, in_contexts);
        else if (word_is_one_of(word, "context ctx global"))
            in_contexts = !word_is(word, "global");
        else if (!word_is_one_of(word, "nothing none ignore - ,"))
            pp_expected(pp, operands, "what to clear, such as 'define', 'macro' or 'all'");
    }
}
