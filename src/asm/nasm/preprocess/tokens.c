/* The token stack, and the small conversions between tokens, text and numbers. */
#include "asm/nasm/expression.h"
#include "asm/nasm/lexer.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/state.h"
#include "base/memory.h"

#include <sys/mman.h>

constexpr int STACK_CAPACITY = 8 << 20; /* only the pages that a line needs are ever touched */

void pp_stack_start(preprocessor *pp)
{
    pp->stack = mmap(nullptr, STACK_CAPACITY * sizeof(asm_token), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pp->stack == MAP_FAILED)
        out_of_memory();
    pp->top = pp->stack;
    pp->pending = pp->stack + STACK_CAPACITY;
}

void pp_stack_free(preprocessor *pp)
{
    munmap(pp->stack, STACK_CAPACITY * sizeof(asm_token));
}

bool pp_report_full_stack(preprocessor *pp)
{
    return asm_fatal(pp->as, AT_LINE, "expanding this line takes more than %d tokens",
                     STACK_CAPACITY);
}

asm_tokens pp_push_all(preprocessor *pp, asm_tokens tokens)
{
    const asm_token *start = pp->top;
    if (pp_has_capacity(pp, tokens_count(tokens))) {
        while (!tokens_are_empty(tokens))
            *pp->top++ = *tokens.start++;
    }
    return pp_since(pp, start);
}

asm_tokens pp_push_number(preprocessor *pp, int64_t number)
{
    const asm_token *start = pp->top;
    if (number < 0)
        pp_push(pp, atom_for_character(pp->atoms, '-'));
    pp_push(pp, atom_for_number(pp->atoms, number < 0 ? -(uint64_t)number : (uint64_t)number));
    return pp_since(pp, start);
}

asm_tokens pp_push_string(preprocessor *pp, lode_string text)
{
    const asm_token *start = pp->top;
    if (text.size > MAX_STRING_LENGTH) {
        asm_fatal(pp->as, AT_LINE, "this makes a string of more than %d bytes", MAX_STRING_LENGTH);
        text.size = 0;
    }
    lode_buffer quoted = {};
    literal_quote(&quoted, text);
    pp_push(pp, atom_intern(pp->atoms, buffer_string(&quoted)));
    VECTOR_FREE(&quoted);
    return pp_since(pp, start);
}

static asm_tokens lex_text(preprocessor *pp, const char *text, bool lends_numbers, unsigned *kinds)
{
    const asm_token *start = pp->top;
    asm_lexer lexer = {.atoms = pp->atoms,
                       .next = text,
                       .mode = LEX_FOR_PREPROCESSOR,
                       .lends_numbers = lends_numbers};
    pp->top = lexer_read_line(&lexer, pp->top, pp->pending - 1, kinds);
    pp_has_capacity(pp, 1);
    return pp_since(pp, start);
}

asm_tokens pp_lex(preprocessor *pp, const char *text)
{
    unsigned kinds;
    return lex_text(pp, text, false, &kinds);
}

static bool names_macro(asm_tokens tokens)
{
    for (const asm_token *token = tokens.start; token < tokens.end; token++) {
        if ((*token)->define || (*token)->macro)
            return true;
    }
    return false;
}

/* A line of a block runs again, so its tokens must be permanent. Those of a file's line need not
 * be, unless a directive or a macro keeps them. */
void pp_lex_line(preprocessor *pp, pp_line *line)
{
    bool is_in_file = line == &pp->frame->file.line;
    asm_token *start = pp->top;
    unsigned kinds;
    pp->atoms->loan_count = 0;
    asm_tokens tokens = lex_text(pp, line->text, is_in_file, &kinds);
    if (pp->atoms->loan_count && (kinds >= TOKEN_DIRECTIVE || names_macro(tokens)))
        atoms_keep(pp->atoms, start, tokens_count(tokens));
    line->has_substitutions = kinds >= TOKEN_MACRO_NAME;
    if (line->directive && !tokens_are_empty(tokens))
        tokens = tokens_rest(tokens_skip_spaces(tokens));
    if (line->directive && !tokens_are_empty(tokens) && tokens.end[-1]->kind == TOKEN_OPEN_STRING)
        asm_warn(pp->as, WARNING_OPEN_STRING, AT_TOKEN(tokens.end - 1),
                 "this string lacks its closing %c", *tokens.end[-1]->text);
    line->tokens = is_in_file ? tokens : tokens_copy(pp->as->arena, tokens);
}

asm_tokens pp_lex_string(preprocessor *pp, lode_string text)
{
    char *copy = memory_allocate(text.size + 1, 1);
    asm_tokens tokens = pp_lex(pp, memcpy(copy, text.data, text.size));
    free(copy);
    return tokens;
}

/* ---- Text ---- */

static lode_string terminate_text(lode_buffer *buffer)
{
    VECTOR_PUSH(buffer, '\0');
    buffer->count--;
    return buffer_string(buffer);
}

lode_string pp_unquote(preprocessor *pp, asm_token string)
{
    lode_buffer *out = &pp->as->scratch;
    out->count = 0;
    literal_unquote(out, atom_text(string));
    return terminate_text(out);
}

const char *pp_environment_value(preprocessor *pp, asm_token name)
{
    if (name->kind == TOKEN_ENVIRONMENT)
        name = atom_intern(pp->atoms, string_skip(atom_text(name), 2));
    if (name->kind != TOKEN_STRING)
        return getenv(name->text);
    lode_buffer text = {};
    literal_unquote(&text, atom_text(name));
    const char *value = getenv(terminate_text(&text).data);
    VECTOR_FREE(&text);
    return value;
}

static void append_token(preprocessor *pp, lode_buffer *out, const asm_token *token)
{
    if ((*token)->kind != TOKEN_ENVIRONMENT) {
        buffer_append_string(out, atom_text(*token));
        return;
    }
    const char *value = pp_environment_value(pp, *token);
    if (value)
        buffer_append_string(out, string_from(value));
    else
        asm_warn(pp->as, WARNING_ENVIRONMENT, AT_TOKEN(token), "the environment has no variable %s",
                 (*token)->text + 2);
}

lode_string pp_get_text(preprocessor *pp, asm_tokens tokens)
{
    lode_buffer *out = &pp->as->scratch;
    out->count = 0;
    for (const asm_token *token = tokens.start; token < tokens.end; token++)
        append_token(pp, out, token);
    return terminate_text(out);
}

void preprocessor_append_final_text(preprocessor *pp, lode_buffer *out, asm_tokens tokens)
{
    for (const asm_token *token = tokens.start; token < tokens.end; token++) {
        asm_token name =
            (*token)->kind == TOKEN_CONTEXT_NAME ? pp_context_name(pp, *token) : nullptr;
        append_token(pp, out, name ? &name : token);
    }
}

/* ---- Names that are local to a call or a context ---- */

asm_token pp_numbered_name(preprocessor *pp, asm_token written, size_t prefix_size, uint64_t number)
{
    if (written->cached_for == number + 1)
        return written->cached;
    /* The digits end at the location counter, and the mark goes before however many there are. */
    lode_string mark = STRING("..@");
    char buffer[sizeof "..@." + DECIMAL_CAPACITY];
    char *dot = buffer + mark.size + DECIMAL_CAPACITY;
    char *start = dot - string_from_number(buffer + mark.size, number).size - mark.size;
    memcpy(start, mark.data, mark.size);
    *dot = '.';
    written->cached_for = number + 1;
    written->cached = atom_intern_joined(pp->atoms, (lode_string){start, (size_t)(dot + 1 - start)},
                                         string_skip(atom_text(written), prefix_size));
    return written->cached;
}

asm_token pp_context_name(preprocessor *pp, asm_token name)
{
    size_t depth = strspn(name->text + 1, "$");
    size_t count = pp->contexts.count;
    if (depth <= count)
        return pp_numbered_name(pp, name, depth + 1, pp->contexts.items[count - depth].number);
    if (count)
        asm_error(pp->as, AT_TOKEN(&name), "'%s' reaches %zu contexts back, but only %zu are open",
                  name->text, depth, count);
    else
        asm_error(pp->as, AT_TOKEN(&name), "'%s' needs a context, and no %%push has opened one",
                  name->text);
    return nullptr;
}

/* ---- Expressions ---- */

bool pp_evaluate_start(preprocessor *pp, asm_token user, asm_tokens *tokens, int64_t *number)
{
    if (!pp_has_capacity(pp, tokens_count(*tokens) + 1))
        return false;
    asm_token *start = pp->top;
    asm_token *end = start;
    for (const asm_token *token = tokens->start; token < tokens->end; token++) {
        *end = *token;
        end += (*token)->kind != TOKEN_SPACE;
    }
    *end = pp->atoms->end;
    pp->top = end + 1;
    asm_parser parser = {.as = pp->as, .next = start};
    bool is_valid = expression_observe_number(&parser, user->text, number);
    *tokens = (asm_tokens){parser.next, end};
    return is_valid;
}

bool pp_evaluate(preprocessor *pp, asm_token user, asm_tokens tokens, int64_t *number)
{
    if (!pp_evaluate_start(pp, user, &tokens, number))
        return false;
    pp_warn_if_more(pp, tokens);
    return true;
}

/* ---- Messages ---- */

bool pp_expected(preprocessor *pp, asm_tokens found, const char *what)
{
    return asm_expected(pp->as, tokens_are_empty(found) ? &pp->atoms->end : found.start, what);
}

void pp_warn_if_more(preprocessor *pp, asm_tokens rest)
{
    rest = tokens_skip_spaces(rest);
    if (!tokens_are_empty(rest))
        asm_warn(pp->as, WARNING_TRAILING, rest, "the line is ignored from '%s' on",
                 (*rest.start)->text);
}
