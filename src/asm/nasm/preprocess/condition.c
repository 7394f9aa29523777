/* %if in all its forms: the tests, and the skipping of branches. */
#include "asm/nasm/directive.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/condition_cache.h"
#include "asm/nasm/preprocess/directives.h"

#include <unistd.h>

/* ---- Tests ---- */

static pp_answer make_result(bool truth)
{
    return truth ? ANSWER_YES : ANSWER_NO;
}

static pp_answer reject_condition(preprocessor *pp, asm_tokens found, const char *what)
{
    pp_expected(pp, found, what);
    return ANSWER_FAULTY;
}

/* The tests that take a list of names, and are true if any name passes. */
static pp_answer test_names(preprocessor *pp, pp_test test, asm_tokens names)
{
    const pp_context *context = pp->contexts.count ? VECTOR_LAST(&pp->contexts) : nullptr;
    for (names = tokens_trim(names); !tokens_are_empty(names);) {
        asm_token name = *names.start;
        bool is_variable = name->kind == TOKEN_STRING || name->kind == TOKEN_ENVIRONMENT;
        bool holds;
        if (test == TEST_ENVIRONMENT && (is_variable || name->kind == TOKEN_NAME))
            holds = pp_environment_value(pp, name) != nullptr;
        else if (test == TEST_CONTEXT && name->kind == TOKEN_NAME)
            holds =
                context && context->name && context->name->first_spelling == name->first_spelling;
        else if (test == TEST_DEFINED && name->kind == TOKEN_DIRECTIVE)
            holds = name->define != nullptr;
        else if (pp_starts_with_name(names))
            holds = pp_is_defined(pp, name, test == TEST_ALIAS);
        else
            return reject_condition(pp, names, "a name");
        if (holds)
            return ANSWER_YES;
        names = tokens_skip_spaces(tokens_rest(names));
    }
    return ANSWER_NO;
}

static bool strings_are_identical(asm_token left, asm_token right, bool ignores_case)
{
    lode_buffer texts[2] = {{0}};
    literal_unquote(&texts[0], atom_text(left));
    literal_unquote(&texts[1], atom_text(right));
    bool are_identical = (ignores_case ? string_equal_any_case : string_equal)(
        buffer_string(&texts[0]), buffer_string(&texts[1]));
    VECTOR_FREE(&texts[0]);
    VECTOR_FREE(&texts[1]);
    return are_identical;
}

static bool are_identical(asm_token left, asm_token right, bool ignores_case)
{
    if (left == right)
        return true;
    if (left->kind == TOKEN_STRING && right->kind == TOKEN_STRING)
        return strings_are_identical(left, right, ignores_case);
    return ignores_case && left->first_spelling == right->first_spelling;
}

/* Spaces do not count while both sides last. As in NASM, one left over at the end does. */
static pp_answer test_identical(preprocessor *pp, asm_tokens tokens, bool ignores_case)
{
    const asm_token *comma = tokens.start;
    while (comma < tokens.end && (*comma)->code != ',')
        comma++;
    if (comma == tokens.end)
        return reject_condition(pp, NO_TOKENS, "two texts with a comma between them");
    const asm_token *left = tokens.start;
    const asm_token *right = comma + 1;
    while (left < comma && right < tokens.end) {
        if ((*right)->code == ',')
            return reject_condition(pp, AT_TOKEN(right), "only one comma");
        if ((*left)->kind == TOKEN_SPACE)
            left++;
        else if ((*right)->kind == TOKEN_SPACE)
            right++;
        else if (!are_identical(*left++, *right++, ignores_case))
            return ANSWER_NO;
    }
    return make_result(left == comma && right == tokens.end);
}

static bool starts_with_number(asm_tokens tokens)
{
    while (tokens_first_kind(tokens) == TOKEN_SPACE || tokens_first_code(tokens) == '-' ||
           tokens_first_code(tokens) == '+')
        tokens.start++;
    return tokens_first_kind(tokens) == TOKEN_NUMBER;
}

static pp_answer test_package(preprocessor *pp, pp_test test, asm_tokens operands)
{
    lode_string name;
    lode_string text;
    if (!pp_read_package_name(pp, operands, &name))
        return ANSWER_FAULTY;
    return make_result(pp_find_package(name, &text) &
                       (test == TEST_USING ? pp->used_packages : ~0U));
}

/* The include path is not searched. */
static pp_answer test_file(preprocessor *pp, asm_tokens tokens)
{
    tokens = tokens_skip_spaces(tokens);
    if (tokens_first_kind(tokens) != TOKEN_STRING)
        return reject_condition(pp, tokens, "a file name in quotes");
    pp_warn_if_more(pp, tokens_rest(tokens));
    return make_result(access(pp_unquote(pp, *tokens.start).data, R_OK) == 0);
}

/* True for the directives of the preprocessor, the assembler and the format, and for db and its
 * like. The name may be quoted. */
static pp_answer test_directive(preprocessor *pp, asm_tokens tokens)
{
    tokens = tokens_skip_spaces(tokens);
    if (tokens_first_kind(tokens) == TOKEN_STRING)
        tokens = tokens_skip_spaces(pp_lex(pp, pp_unquote(pp, *tokens.start).data));
    if (tokens_are_empty(tokens))
        return ANSWER_NO;
    asm_token name = *tokens.start;
    if (name->kind == TOKEN_DIRECTIVE)
        return make_result(pp_get_role(name) != ROLE_STATEMENT &&
                           directive_variant(name) != TEST_UNKNOWN);
    asm_keyword keyword = get_keyword(name);
    return make_result((keyword_is_operation(keyword) && keyword != KEYWORD_INSTRUCTION) ||
                       directive_exists(pp->as, atom_text(name)));
}

static pp_answer test_expression(preprocessor *pp, asm_token user, asm_tokens tokens)
{
    /* A name that is left is a label, whose value no record of macros can vouch for. */
    for (const asm_token *token = tokens.start; pp->cache_is_recording && token < tokens.end;
         token++) {
        if ((*token)->kind == TOKEN_NAME || (*token)->code == '$' ||
            (*token)->code == CODE_SECTION_START)
            cache_note_unrepeatable(pp);
    }
    int64_t number;
    return pp_evaluate(pp, user, tokens, &number) ? make_result(number != 0) : ANSWER_FAULTY;
}

static pp_answer run_test(preprocessor *pp, asm_token user, pp_test test, asm_tokens operands)
{
    switch (test) {
    case TEST_CONTEXT:
    case TEST_DEFINED:
    case TEST_ALIAS:
        return test_names(pp, test, operands);
    case TEST_DIRECTIVE:
        return test_directive(pp, operands);
    case TEST_MACRO:
        return pp_test_macro(pp, operands);
    case TEST_USABLE:
    case TEST_USING:
        return test_package(pp, test, operands);
    default:
        break;
    }
    asm_tokens tokens = pp_expand(pp, operands);
    switch (test) {
    case TEST_IDENTICAL:
    case TEST_IDENTICAL_ANY_CASE:
        return test_identical(pp, tokens, test == TEST_IDENTICAL_ANY_CASE);
    case TEST_NUMBER:
        return make_result(starts_with_number(tokens));
    case TEST_NAME:
        return make_result(tokens_first_kind(tokens_skip_spaces(tokens)) == TOKEN_NAME);
    case TEST_STRING:
        return make_result(tokens_first_kind(tokens_skip_spaces(tokens)) == TOKEN_STRING);
    case TEST_EMPTY:
    case TEST_TOKEN:
        return make_result(tokens_count(tokens_trim(tokens)) == (test == TEST_TOKEN));
    case TEST_FILE:
        return test_file(pp, tokens);
    case TEST_ENVIRONMENT:
        return test_names(pp, test, tokens);
    default:
        return test_expression(pp, user, tokens);
    }
}

pp_answer pp_run_test(preprocessor *pp, asm_token user, unsigned detail, asm_tokens operands)
{
    pp_answer answer = run_test(pp, user, detail & DETAIL_VARIANT, operands);
    return answer == ANSWER_FAULTY || !(detail & DETAIL_NEGATED) ? answer
                                                                 : make_result(answer == ANSWER_NO);
}

const char *pp_test_name(pp_test test)
{
    static const char names[TEST_COUNT][10] = {
        [TEST_EXPRESSION] = "",
        [TEST_CONTEXT] = "ctx",
        [TEST_DEFINED] = "def",
        [TEST_ALIAS] = "defalias",
        [TEST_EMPTY] = "empty",
        [TEST_ENVIRONMENT] = "env",
        [TEST_NAME] = "id",
        [TEST_IDENTICAL] = "idn",
        [TEST_IDENTICAL_ANY_CASE] = "idni",
        [TEST_MACRO] = "macro",
        [TEST_NUMBER] = "num",
        [TEST_STRING] = "str",
        [TEST_TOKEN] = "token",
        [TEST_USABLE] = "usable",
        [TEST_USING] = "using",
        [TEST_FILE] = "file",
        [TEST_DIRECTIVE] = "directive",
    };
    return names[test];
}

/* ---- Branches ---- */

static pp_answer test_uncached(preprocessor *pp, pp_line *line)
{
    return pp_run_test(pp, line->directive, line->directive->detail, pp_line_tokens(pp, line));
}

/* An expression in a block is remembered from its second run on. */
static pp_answer test_line(preprocessor *pp, pp_line *line)
{
    if (!line->is_memorable) {
        pp_answer answer = test_uncached(pp, line);
        line->is_memorable = directive_variant(line->directive) == TEST_EXPRESSION &&
                             line + 1 == pp->frame->next && cache_can_store(line);
        return answer;
    }
    bool truth;
    if (cache_recall(pp, line, &truth))
        return make_result(truth);
    cache_start_recording(pp);
    pp_answer answer = test_uncached(pp, line);
    if (answer == ANSWER_FAULTY)
        cache_note_unrepeatable(pp);
    cache_finish_recording(pp, answer == ANSWER_YES);
    return answer;
}

__attribute__((noinline)) static pp_line *search_for_branch(preprocessor *pp, pp_line *from)
{
    const pp_frame *frame = pp->frame;
    bool is_in_block = frame->kind != FRAME_FILE && from == frame->current && !pp->as->listing;
    size_t depth = 0;
    for (pp_line *previous = from, *line; (line = pp_consume_line(pp)); previous = line) {
        is_in_block &= line == previous + 1 && pp->frame == frame;
        if (line->role == ROLE_IF) {
            depth++;
        } else if (depth > 0) {
            depth -= line->role == ROLE_ENDIF;
        } else if (line->role >= ROLE_ELIF && line->role <= ROLE_ENDIF) {
            from->skip = is_in_block ? (uint32_t)(line - from) : 0;
            return line;
        }
    }
    return nullptr;
}

/* Goes to the %elif, %else or %endif that ends the branch which `from` starts. */
static pp_line *skip_branch(preprocessor *pp, pp_line *from)
{
    pp_frame *frame = pp->frame;
    if (!from->skip || from + from->skip >= frame->end)
        return search_for_branch(pp, from);
    frame->current = from + from->skip;
    frame->next = frame->current + 1;
    return frame->current;
}

/* A word after %else or %endif may be meant as a comment, but not a condition or a statement. */
[[gnu::cold]] static void report_trailing_text(preprocessor *pp, const pp_line *line)
{
    asm_tokens rest = tokens_skip_spaces(pp_lex(pp, line->text));
    rest = tokens_skip_spaces(tokens_rest(rest));
    if (tokens_are_empty(rest))
        return;
    asm_token first = *rest.start;
    bool is_condition = line->role == ROLE_ELSE && !strncasecmp(first->text, "if", 2);
    if (!is_condition && first->kind != TOKEN_DIRECTIVE &&
        !keyword_is_operation(get_keyword(first))) {
        pp_warn_if_more(pp, rest);
        return;
    }
    asm_error(pp->as, AT_TOKEN(rest.start), "expected the end of the line after '%s', found '%s'",
              line->directive->text, first->text);
    if (is_condition)
        asm_suggest(pp->as, STRING("%elif"));
}

/* Whether the branch that this %if, %elif or %else starts is to be assembled. */
static bool is_taken(preprocessor *pp, pp_line *line)
{
    pp_condition *condition = VECTOR_LAST(&pp->conditions);
    if (UNLIKELY(directive_variant(line->directive) == TEST_UNKNOWN)) {
        /* The test of a later NASM is no error where an earlier branch makes it irrelevant. */
        if (!condition->is_decided ||
            strncasecmp(line->directive->text, "%elif", strlen("%elif")) != 0)
            pp_report_unknown_directive(pp, &line->directive);
        condition->is_decided = true;
        return false;
    }
    if (UNLIKELY(line->has_trailing_text))
        report_trailing_text(pp, line);
    if (UNLIKELY(condition->has_else)) {
        asm_warn(pp->as, line->role == ROLE_ELSE ? WARNING_ELSE_ELSE : WARNING_ELSE_ELIF, AT_LINE,
                 "this branch comes after %%else, and is never taken");
        return false;
    }
    condition->has_else = line->role == ROLE_ELSE;
    if (condition->is_decided)
        return false;
    pp_answer answer = condition->has_else ? ANSWER_YES : test_line(pp, line);
    condition->is_decided = answer != ANSWER_NO;
    return answer == ANSWER_YES;
}

void pp_run_conditional(preprocessor *pp, pp_line *line)
{
    if (line->role == ROLE_IF) {
        VECTOR_PUSH(&pp->conditions,
                    (pp_condition){.line = line->number, .file = line->file, .text = line->text});
    } else if (UNLIKELY(!pp->conditions.count)) {
        asm_error(pp->as, AT_TOKEN(&line->directive), "this has no %%if before it");
        return;
    }
    while (line->role != ROLE_ENDIF) {
        if (is_taken(pp, line))
            return;
        line = skip_branch(pp, line);
        if (!line)
            return;
    }
    if (UNLIKELY(line->has_trailing_text))
        report_trailing_text(pp, line);
    pp->conditions.count--;
}
