/* %stacksize, %arg and %local: names for the slots of a C-style stack frame. */
#include "asm/nasm/keyword.h"
#include "asm/nasm/preprocess/directives.h"

void pp_run_stacksize(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    static const struct {
        const char *name;
        pp_stack_layout layout;
    } models[] = {
        {"flat", {"ebp", 4, 8, 0}},
        {"flat64", {"rbp", 8, 16, 0}},
        {"large", {"bp", 2, 4, 0}},
        {"small", {"bp", 2, 6, 0}},
    };
    (void)directive;
    operands = tokens_skip_spaces(operands);
    for (size_t index = 0; index < COUNT_OF(models) && !tokens_are_empty(operands); index++) {
        if (atom_is_word(*operands.start, models[index].name)) {
            pp->stack_layout = models[index].layout;
            return;
        }
    }
    pp_expected(pp, operands, "flat, flat64, large or small");
}

/* slot = name ":" size. Returns the bytes that it takes on the stack, or 0 after an error. */
static int64_t consume_slot(preprocessor *pp, asm_tokens *operands, asm_token *name)
{
    asm_tokens slot = tokens_skip_spaces(*operands);
    if (tokens_count(slot) < 3 || tokens_first_kind(slot) != TOKEN_NAME ||
        slot.start[1]->code != ':')
        return pp_expected(pp, slot, "a name and a size, as in count:dword");
    asm_tokens size = pp_expand(pp, AT_TOKEN(slot.start + 2));
    if (get_keyword(*size.start) != KEYWORD_SIZE)
        return pp_expected(pp, size, "a size such as dword");
    *name = *slot.start;
    *operands = tokens_skip_spaces((asm_tokens){slot.start + 3, slot.end});
    return (int64_t)align_up((*size.start)->detail, (uint64_t)pp->stack_layout.slot_size);
}

static void define_slot(preprocessor *pp, asm_token name, int64_t offset)
{
    char text[64];
    snprintf(text, sizeof text, "(%s%+ld)", pp->stack_layout.frame_register, offset);
    pp_define(pp, name, &(pp_signature){}, pp_lex(pp, text));
}

static bool consume_comma(asm_tokens *operands)
{
    bool has_comma = tokens_first_code(*operands) == ',';
    operands->start += has_comma;
    return has_comma;
}

void pp_run_arg(preprocessor *pp, asm_token, asm_tokens operands)
{
    do {
        asm_token name;
        int64_t size = consume_slot(pp, &operands, &name);
        if (!size)
            return;
        define_slot(pp, name, pp->stack_layout.argument_offset);
        pp->stack_layout.argument_offset += size;
    } while (consume_comma(&operands));
}

void pp_run_local(preprocessor *pp, asm_token directive, asm_tokens operands)
{
    int64_t first_offset = pp->stack_layout.local_offset;
    do {
        asm_token name;
        int64_t size = consume_slot(pp, &operands, &name);
        if (!size)
            return;
        pp->stack_layout.local_offset += size;
        define_slot(pp, name, -pp->stack_layout.local_offset);
    } while (consume_comma(&operands));

    asm_token total = atom_intern(pp->atoms, STRING("%$localsize"));
    int64_t size;
    if (pp_evaluate(pp, directive, pp_expand(pp, AT_TOKEN(&total)), &size))
        pp_define(pp, total, &(pp_signature){},
                  pp_push_number(pp, size + pp->stack_layout.local_offset - first_offset));
}
