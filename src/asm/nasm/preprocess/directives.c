/* The table of directives, and those that have no file of their own. */
#include "asm/nasm/preprocess/directives.h"

#include "asm/nasm/directive_arguments.h"
#include "asm/nasm/listing.h"
#include "base/spelling_suggestion.h"

#include <ctype.h>
#include <errno.h>

enum {
    MAX_INCLUDES = 1000000,
    MAX_CONTEXTS = 10000000,
};

/* ---- Files and packages ---- */

static bool read_path(preprocessor *pp, asm_tokens *operands, lode_string *path)
{
    *operands = tokens_skip_spaces(pp_expand(pp, *operands));
    if (tokens_first_kind(*operands) != TOKEN_STRING)
        return pp_expected(pp, *operands, "a file name in quotes");
    pp_warn_if_more(pp, tokens_rest(*operands));
    *operands = AT_TOKEN(operands->start);
    *path = pp_unquote(pp, *operands->start);
    return true;
}

static void report_missing(preprocessor *pp, asm_tokens written, const char *path, int error)
{
    asm_state *as = pp->as;
    /* Without the file, nearly every line after this one would be an error too. */
    asm_fatal(as, written, "cannot read '%s': %s", path, strerror(error));
    lode_buffer places = {};
    VECTOR_EACH (directory, &as->sources.directories)
        buffer_format(&places, ", '%s'", *directory);
    if (*path != '/' && error == ENOENT)
        asm_note(as, "looked in the current directory%.*s; -I adds another",
                 STRING_ARGS(buffer_string(&places)));
    VECTOR_FREE(&places);
}

enum {
    INCLUDE_ALWAYS,
    INCLUDE_ONCE,
};

static void run_include(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_state *as = pp->as;
    lode_string path = {};
    if (!read_path(pp, &operands, &path))
        return;
    int error;
    asm_source *source = sources_open(&as->sources, path.data, true, &error);
    if (!source && as->options->tolerates_missing_includes)
        sources_add_dependency(&as->sources, path.data);
    else if (!source)
        report_missing(pp, operands, path.data, error);
    else if (++pp->include_count > MAX_INCLUDES)
        asm_fatal(as, operands, "files are included more than %d times in all", MAX_INCLUDES);
    else if (directive_variant(directive) == INCLUDE_ALWAYS || !source->was_included)
        pp_enter_source(pp, source, operands);
}

static void run_depend(preprocessor *pp, asm_token, asm_tokens operands)
{
    lode_string path = {};
    if (read_path(pp, &operands, &path))
        sources_add_dependency(&pp->as->sources, path.data);
}

bool pp_read_package_name(preprocessor *pp, asm_tokens operands, lode_string *name)
{
    operands = tokens_skip_spaces(pp_expand(pp, operands));
    asm_token_kind kind = tokens_first_kind(operands);
    if (kind != TOKEN_NAME && kind != TOKEN_STRING)
        return pp_expected(pp, operands, "the name of a package");
    pp_warn_if_more(pp, tokens_rest(operands));
    *name = kind == TOKEN_STRING ? pp_unquote(pp, *operands.start) : atom_text(*operands.start);
    return true;
}

/* Defines __?USE_NAME?__. */
static void define_package_marker(preprocessor *pp, lode_string name)
{
    char upper_case[16] = ""; /* large enough for the name of any package */
    for (size_t index = 0; index < name.size; index++)
        upper_case[index] = (char)toupper((unsigned char)name.data[index]);
    lode_string marker = arena_format(pp->as->arena, "__?USE_%s?__", upper_case);
    pp_define(pp, atom_intern(pp->atoms, marker), &(pp_signature){}, NO_TOKENS);
}

static void run_use(preprocessor *pp, asm_token, asm_tokens operands)
{
    lode_string name;
    lode_string text;
    if (!pp_read_package_name(pp, operands, &name))
        return;
    uint32_t package = pp_find_package(name, &text);
    if (!package) {
        asm_error(pp->as, tokens_trim(operands), "there is no package '%.*s'", STRING_ARGS(name));
        asm_note(pp->as, "the packages are altreg, fp, ifunc, masm, smartalign and vtern");
    } else if (!(pp->used_packages & package)) {
        pp->used_packages |= package;
        define_package_marker(pp, name);
        pp_enter_text(pp, "<package>", text, true);
    }
}

/* ---- Contexts ---- */

enum {
    CONTEXT_PUSH,
    CONTEXT_POP,
    CONTEXT_RENAME,
};

static void run_context(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    operands = pp_expand_name(pp, operands);
    asm_token name = nullptr;
    if (tokens_first_kind(operands) == TOKEN_NAME) {
        name = *operands.start;
        pp_warn_if_more(pp, tokens_rest(operands));
    } else if (!tokens_are_empty(operands)) {
        pp_expected(pp, operands, "a name for the context");
        return;
    }
    pp_context *top = pp->contexts.count ? VECTOR_LAST(&pp->contexts) : nullptr;
    if (directive_variant(directive) == CONTEXT_PUSH && pp->contexts.count == MAX_CONTEXTS)
        asm_fatal(pp->as, AT_LINE, "more than %d contexts are open", MAX_CONTEXTS);
    else if (directive_variant(directive) == CONTEXT_PUSH)
        VECTOR_PUSH(&pp->contexts, (pp_context){name, pp->next_number++});
    else if (!top)
        asm_error(pp->as, AT_TOKEN(&directive), "no context is open for '%s'", directive->text);
    else if (directive_variant(directive) == CONTEXT_RENAME)
        top->name = name;
    else if (name && (!top->name || top->name->first_spelling != name->first_spelling))
        asm_error(pp->as, AT_TOKEN(&name), "the open context is '%s', not '%s'",
                  top->name ? top->name->text : "", name->text);
    else
        pp->contexts.count--;
}

/* ---- Blocks ---- */

bool pp_consume_nolist(preprocessor *pp, asm_tokens *operands)
{
    if (tokens_are_empty(*operands) || *(*operands->start)->text != '.' ||
        !atom_is_word(*operands->start, ".nolist"))
        return false;
    operands->start++;
    return !listing_has_option(pp->as->listing, 'f');
}

static void run_stray_end(preprocessor *pp, asm_token directive, asm_tokens)
{
    asm_error(pp->as, AT_TOKEN(&directive), "this has no %s before it",
              pp_get_role(directive) == ROLE_ENDREP ? "%rep" : "%macro");
}

/* ---- Messages and pragmas ---- */

enum {
    MESSAGE_NOTE, /* only in the listing */
    MESSAGE_WARNING,
    MESSAGE_ERROR,
    MESSAGE_FATAL,
};

static void run_message(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    asm_state *as = pp->as;
    operands = tokens_trim(pp_expand(pp, operands));
    bool is_string = tokens_count(operands) == 1 && tokens_first_kind(operands) == TOKEN_STRING;
    const char *text =
        (is_string ? pp_unquote(pp, *operands.start) : pp_get_text(pp, operands)).data;
    if (directive_variant(directive) == MESSAGE_WARNING)
        asm_warn(as, WARNING_USER, AT_CALL, "%s", text);
    else if (directive_variant(directive) == MESSAGE_FATAL)
        asm_fatal(as, AT_CALL, "%s", text);
    else if (directive_variant(directive) == MESSAGE_ERROR)
        asm_provisional_error(as, text);
    else if (as->listing)
        listing_add_message(as->listing, SEVERITY_NOTE, string_from(text));
}

/* Those that are not the preprocessor's own go on to the assembler as [pragma ...]. */
static void run_pragma(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    operands = tokens_skip_spaces(pp_expand(pp, operands));
    if (tokens_first_kind(operands) != TOKEN_NAME)
        return;
    if (!atom_is_word(*operands.start, "preproc")) {
        const asm_token *start = pp_lex(pp, "[pragma").start;
        pp_push(pp, pp->atoms->space);
        pp_push_all(pp, operands);
        pp_push(pp, atom_for_character(pp->atoms, ']'));
        pp->passed_on = pp_since(pp, start);
        return;
    }
    operands = tokens_skip_spaces(tokens_rest(operands));
    if (!tokens_are_empty(operands) && atom_is_word(*operands.start, "sane_empty_expansion"))
        pp->keeps_empty_arguments = pp_read_switch(pp, directive, tokens_rest(operands));
}

static void run_nothing(preprocessor *, asm_token, asm_tokens)
{
}

/* ---- The table ---- */

/* A '?' in a name is where an 'i' may stand, to make a macro that ignores letter case.
 * A '*' matches any suffix: an unknown conditional must not go unnoticed in a skipped branch. */
static const struct {
    char name[12];
    uint8_t role;
    uint8_t variant;
    pp_handler *run;
} directives[] = {
    {"", ROLE_STATEMENT, 0, nullptr}, /* not looked up yet */
    {"", ROLE_STATEMENT, 0, nullptr}, /* not a directive */
    {"if", ROLE_IF, 0, nullptr},
    {"elif", ROLE_ELIF, 0, nullptr},
    {"else", ROLE_ELSE, 0, nullptr},
    {"endif", ROLE_ENDIF, 0, nullptr},
    {"?define", ROLE_OTHER, DEFINE_PLAIN, pp_run_define},
    {"?xdefine", ROLE_OTHER, DEFINE_EXPANDED, pp_run_define},
    {"?defalias", ROLE_OTHER, DEFINE_ALIAS, pp_run_define},
    {"?assign", ROLE_OTHER, 0, pp_run_assign},
    {"undef", ROLE_OTHER, DEFINE_PLAIN, pp_run_undef},
    {"undefalias", ROLE_OTHER, DEFINE_ALIAS, pp_run_undef},
    {"?defstr", ROLE_OTHER, 0, pp_run_defstr},
    {"?deftok", ROLE_OTHER, 0, pp_run_deftok},
    {"?strcat", ROLE_OTHER, 0, pp_run_strcat},
    {"?strlen", ROLE_OTHER, 0, pp_run_strlen},
    {"?substr", ROLE_OTHER, 0, pp_run_substr},
    {"?pathsearch", ROLE_OTHER, 0, pp_run_pathsearch},
    {"aliases", ROLE_OTHER, 0, pp_run_aliases},
    {"clear", ROLE_OTHER, 0, pp_run_clear},
    {"?macro", ROLE_MACRO, MACRO_PLAIN, pp_run_macro},
    {"?rmacro", ROLE_MACRO, MACRO_RECURSIVE, pp_run_macro},
    {"endmacro", ROLE_ENDMACRO, 0, run_stray_end},
    {"endm", ROLE_ENDMACRO, 0, run_stray_end},
    {"un?macro", ROLE_OTHER, 0, pp_run_unmacro},
    {"exitmacro", ROLE_OTHER, 0, pp_run_exitmacro},
    {"rotate", ROLE_OTHER, 0, pp_run_rotate},
    {"rep", ROLE_REP, 0, pp_run_rep},
    {"endrep", ROLE_ENDREP, 0, run_stray_end},
    {"exitrep", ROLE_OTHER, 0, pp_run_exitrep},
    {"push", ROLE_OTHER, CONTEXT_PUSH, run_context},
    {"pop", ROLE_OTHER, CONTEXT_POP, run_context},
    {"repl", ROLE_OTHER, CONTEXT_RENAME, run_context},
    {"include", ROLE_OTHER, INCLUDE_ALWAYS, run_include},
    {"require", ROLE_OTHER, INCLUDE_ONCE, run_include},
    {"depend", ROLE_OTHER, 0, run_depend},
    {"use", ROLE_OTHER, 0, run_use},
    {"note", ROLE_OTHER, MESSAGE_NOTE, run_message},
    {"warning", ROLE_OTHER, MESSAGE_WARNING, run_message},
    {"error", ROLE_OTHER, MESSAGE_ERROR, run_message},
    {"fatal", ROLE_OTHER, MESSAGE_FATAL, run_message},
    {"pragma", ROLE_OTHER, 0, run_pragma},
    {"stacksize", ROLE_OTHER, 0, pp_run_stacksize},
    {"arg", ROLE_OTHER, 0, pp_run_arg},
    {"local", ROLE_OTHER, 0, pp_run_local},
    {"line", ROLE_LINE, 0, run_nothing},
    {"null", ROLE_OTHER, 0, run_nothing},
    {"if*", ROLE_IF, TEST_UNKNOWN, nullptr},
    {"el*", ROLE_ELIF, TEST_UNKNOWN, nullptr},
};

enum {
    ROW_NOT_A_DIRECTIVE = 1,
    FIRST_ROW,
};

static bool takes_test(size_t row)
{
    return directives[row].role == ROLE_IF || directives[row].role == ROLE_ELIF;
}

static bool match_test(const char *text, uint16_t *detail)
{
    for (pp_test test = 0; test < TEST_COUNT; test++) {
        bool is_plain = strcasecmp(text, pp_test_name(test)) == 0;
        if (is_plain ||
            (fold_case(*text) == 'n' && strcasecmp(text + 1, pp_test_name(test)) == 0)) {
            *detail = (uint16_t)(is_plain ? test : test | DETAIL_NEGATED);
            return true;
        }
    }
    return false;
}

static bool match_row(size_t row, const char *text, uint16_t *detail)
{
    *detail = directives[row].variant;
    for (const char *name = directives[row].name; *name; name++) {
        if (*name == '*')
            return true;
        if (*name == '?' && fold_case(*text) == 'i') {
            *detail |= DETAIL_IGNORES_CASE;
            text++;
        } else if (*name != '?' && *name != fold_case(*text++)) {
            return false;
        }
    }
    return takes_test(row) ? match_test(text, detail) : !*text;
}

pp_role pp_get_role(asm_token directive)
{
    for (size_t row = FIRST_ROW; !directive->meaning; row++) {
        if (row == COUNT_OF(directives))
            directive->meaning = ROW_NOT_A_DIRECTIVE;
        else if (match_row(row, directive->text + 1, &directive->detail))
            directive->meaning = (uint8_t)row;
    }
    return directives[directive->meaning].role;
}

void pp_run_directive(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    /* Some names are functions too, and a line may start with a call: %strcat(a, b) */
    if (UNLIKELY(directive->define) && tokens_first_code(tokens_skip_spaces(operands)) == '(') {
        const asm_token *start = pp_push_all(pp, AT_TOKEN(&directive)).start;
        pp_push_all(pp, operands);
        pp->passed_on = pp_expand(pp, pp_since(pp, start));
        return;
    }
    directives[directive->meaning].run(pp, directive, operands);
}

void pp_report_unknown_directive(preprocessor *pp, const asm_token *directive)
{
    asm_state *as = pp->as;
    if (pp_get_role(*directive) != ROLE_STATEMENT &&
        directive_variant(*directive) != TEST_UNKNOWN) {
        asm_error(as, AT_TOKEN(directive), "a single-line macro cannot expand to a directive");
        return;
    }
    lode_suggestion suggestion = {.misspelt = atom_text(*directive)};
    for (size_t row = FIRST_ROW;
         row < COUNT_OF(directives) && directives[row].variant != TEST_UNKNOWN; row++) {
        const char *name = directives[row].name;
        const char *mark = strchrnul(name, '?');
        for (pp_test test = 0; test < (takes_test(row) ? TEST_COUNT : 1); test++) {
            suggestion_offer(&suggestion,
                             arena_format(as->arena, "%%%.*s%s%s", (int)(mark - name), name,
                                          mark + (*mark != '\0'), pp_test_name(test)));
        }
    }
    asm_error(as, AT_TOKEN(directive), "there is no directive '%s'", (*directive)->text);
    asm_suggest(as, suggestion.best);
}
