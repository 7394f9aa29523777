/* Cuts a file's text into lines, and numbers them. */
#include "asm/nasm/lexer.h"
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/directives.h"

/* In Shift JIS, Big5 and GBK, a character's second byte can be that of a backslash. NASM then takes
 * the next line for more of the comment. */
static bool check_backslash(preprocessor *pp, const pp_file_reader *file, const char *backslash)
{
    const char *comment = memrchr(file->next, ';', (size_t)(backslash - file->next));
    if (!comment || (uint8_t)backslash[-1] <= 0x80 ||
        literal_is_utf8((lode_string){comment, (size_t)(backslash - comment)}))
        return true;
    const asm_location *outer = pp->as->current.location;
    asm_location origin = {
        .file = file->name, .text = file->next, .line = file->next_number, .sequence = UINT32_MAX};
    pp->as->current.location = &origin;
    asm_error(pp->as, AT_LINE,
              "this comment ends in a backslash, or in half of a Shift JIS, Big5 or GBK character");
    asm_note(pp->as, "add a space after the character, or before a backslash that joins the lines");
    pp->as->current.location = outer;
    return false;
}

/* Whether the rest of the line has only white space and a comment. */
static bool is_blank(const char *text)
{
    while (lexer_is_space(*text))
        text++;
    return *text == '\n' || *text == ';';
}

/* Warns if a comment continues onto a line that is not a comment itself. `start` is the reader's
 * state before the lines were joined into `joined`. */
static void check_comment_continuation(preprocessor *pp, pp_file_reader start, const char *end,
                                       const char *joined)
{
    size_t comment_offset = (size_t)(lexer_find_comment(joined) - joined);
    for (size_t offset = 0; start.next < end; start.next_number += start.step) {
        if (offset > comment_offset && !is_blank(start.next)) {
            const asm_location *outer = pp->as->current.location;
            asm_location origin = {.file = start.name,
                                   .text = start.next,
                                   .line = start.next_number,
                                   .sequence = pp->as->input.sequence};
            pp->as->current.location = &origin;
            asm_warn(pp->as, WARNING_COMMENT_CONTINUATION, AT_LINE,
                     "this line is not assembled: the comment before it ends in a backslash");
            asm_note(pp->as, "add a character after the backslash, or start this line with ';'");
            pp->as->current.location = outer;
            return;
        }
        const char *line_end = rawmemchr(start.next, '\n');
        offset += (size_t)(line_end - 1 - start.next);
        start.next = line_end + 1;
    }
}

/* Joins the lines that end in a backslash. */
[[gnu::noinline]] static const char *join_lines(preprocessor *pp, pp_file_reader *file)
{
    pp_file_reader start = *file;
    lode_buffer text = {};
    for (bool continues = true; continues && file->next < file->end;) {
        const char *end = rawmemchr(file->next, '\n');
        continues = end > file->next && end[-1] == '\\' && check_backslash(pp, file, end - 1);
        buffer_append(&text, file->next, (size_t)(end - continues - file->next));
        file->next = end + 1;
        file->next_number += file->step;
    }
    VECTOR_PUSH(&text, '\n');
    const char *joined = arena_string(pp->as->arena, buffer_string(&text)).data;
    if (memchr(joined, ';', text.count))
        check_comment_continuation(pp, start, file->next, joined);
    VECTOR_FREE(&text);
    return joined;
}

/* Looks no further than the first token, which is all that skipping a line takes. */
static void find_role(preprocessor *pp, pp_line *line)
{
    const char *start = line->text;
    while (lexer_is_space(*start))
        start++;
    if (*start == '\n' || *start == ';') {
        line->role = ROLE_BLANK;
    } else if (*line->text == '#') {
        line->role = ROLE_LINE;
    } else if (*start == '%') {
        asm_lexer lexer = {.atoms = pp->atoms, .next = start, .mode = LEX_FOR_PREPROCESSOR};
        asm_token first = lexer_next(&lexer);
        line->role = first->kind == TOKEN_DIRECTIVE ? (uint8_t)pp_get_role(first) : ROLE_STATEMENT;
        line->directive = line->role == ROLE_STATEMENT ? nullptr : first;
        if (line->role == ROLE_ELSE || line->role == ROLE_ENDIF)
            line->has_trailing_text = !is_blank(lexer.next);
        if (line->directive && line->role != ROLE_LINE && pp->as->options->skips_preprocessor)
            line->role = ROLE_BLANK;
    }
}

/* line-directive = ("%line" | "#") number [("+" | "-") step] [file] */
void pp_renumber(preprocessor *pp, pp_file_reader *file)
{
    asm_tokens tokens = tokens_skip_spaces(pp_lex(pp, file->line.text));
    tokens = tokens_skip_spaces(tokens_rest(tokens));
    if (tokens_first_kind(tokens) != TOKEN_NUMBER) {
        pp_expected(pp, tokens, "a line number");
        if (*file->line.text == '#')
            asm_note(pp->as, "in NASM, a comment starts with ';' and a directive with '%%'");
        return;
    }
    uint32_t number = (uint32_t)(*tokens.start++)->number;
    unsigned sign = tokens_first_code(tokens);
    file->step = 1;
    if ((sign == '+' || sign == '-') && tokens_first_kind(tokens_rest(tokens)) == TOKEN_NUMBER) {
        file->step = (uint32_t)(sign == '-' ? -tokens.start[1]->number : tokens.start[1]->number);
        tokens.start += 2;
    }
    file->next_number = number + file->step;
    tokens = tokens_skip_spaces(tokens);
    if (tokens_first_kind(tokens) == TOKEN_STRING)
        file->name = atom_intern(pp->atoms, pp_unquote(pp, *tokens.start));
    else if (!tokens_are_empty(tokens))
        file->name = atom_intern(pp->atoms, pp_get_text(pp, tokens));
}

pp_line *pp_read_line(preprocessor *pp, pp_file_reader *file)
{
    if (file->next == file->end)
        return nullptr;
    pp_line *line = &file->line;
    *line = (pp_line){.number = file->next_number, .file = file->name, .text = file->next};
    const char *end = rawmemchr(file->next, '\n');
    if (UNLIKELY(end > file->next && end[-1] == '\\')) {
        line->text = join_lines(pp, file);
    } else {
        file->next = end + 1;
        file->next_number += file->step;
    }
    find_role(pp, line);
    return line;
}

/* ---- For line_cache.c ---- */

lode_string preprocessor_peek(const preprocessor *pp)
{
    const pp_file_reader *file = &pp->frame->file;
    size_t size = pp->frame->kind == FRAME_FILE ? (size_t)(file->end - file->next) : 0;
    return (lode_string){file->next, size};
}

void preprocessor_skip_line(preprocessor *pp, lode_string text)
{
    pp_file_reader *file = &pp->frame->file;
    file->next = text.data + text.size + 1;
    file->next_number += file->step;
}

/* Each step that changes a line leaves its result further up the token stack. */
bool preprocessor_passed_unchanged(const preprocessor *pp, lode_string text)
{
    const pp_line *line = &pp->frame->file.line;
    return pp->frame->kind == FRAME_FILE && line->text == text.data && line->tokens.end == pp->top;
}
