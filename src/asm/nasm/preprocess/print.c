/* The text of -E: the preprocessed lines, with %line wherever their numbers jump. */
#include "asm/nasm/literal.h"
#include "asm/nasm/preprocess/state.h"

typedef struct {
    lode_buffer *out;
    asm_token file;
    int64_t expected; /* the number that a reader would give the next line, or -1 */
    int64_t step;
} line_printer;

static bool needs_quotes(lode_string name)
{
    if (!name.size || strchr(" '\"`", name.data[0]) || strchr(" '\"`", name.data[name.size - 1]))
        return true;
    for (size_t index = 0; index < name.size; index++) {
        if ((uint8_t)name.data[index] < ' ' || name.data[index] == ';')
            return true;
    }
    return memmem(name.data, name.size, "  ", 2) != nullptr;
}

static void print_line_directive(line_printer *printer, int64_t number)
{
    lode_string name = atom_text(printer->file);
    buffer_format(printer->out, "%%line %ld%+ld ", number, printer->step);
    if (needs_quotes(name))
        literal_quote(printer->out, name);
    else
        buffer_append_string(printer->out, name);
    VECTOR_PUSH(printer->out, '\n');
}

/* A run of lines from one source line gets the step 0, and a gap of one line gets a blank one. */
static void follow_location(line_printer *printer, const pp_line *line)
{
    int64_t number = line->number;
    if (line->file != printer->file) {
        *printer =
            (line_printer){.out = printer->out, .file = line->file, .expected = -1, .step = 1};
    } else if (!printer->step) {
        printer->step = printer->expected + 1 == number;
    } else if (printer->expected + 1 == number) {
        VECTOR_PUSH(printer->out, '\n');
        printer->expected++;
    } else if (printer->expected - 1 == number) {
        printer->step = 0;
    }
}

static const pp_line *get_visible_line(const pp_frame *frame)
{
    while (frame->outer && (frame->is_quiet || !frame->current))
        frame = frame->outer;
    return frame->current;
}

void preprocessor_print(asm_state *as, lode_buffer *out)
{
    preprocessor_start(as);
    preprocessor *pp = as->input.preprocessor;
    line_printer printer = {.out = out, .expected = -1};
    asm_tokens tokens;
    while (preprocessor_next_line(pp, &tokens)) {
        as->input.sequence++;
        const pp_line *line = get_visible_line(pp->frame);
        if (!out)
            continue;
        if (line) {
            follow_location(&printer, line);
            if (printer.expected == -1 && tokens_are_empty(tokens))
                continue;
            if (printer.expected != line->number)
                print_line_directive(&printer, line->number);
            printer.expected = line->number + printer.step;
        }
        preprocessor_append_final_text(pp, out, tokens);
        VECTOR_PUSH(out, '\n');
    }
    preprocessor_finish(as);
}
