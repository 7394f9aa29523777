#include "asm/nasm/smartalign.h"

#include "asm/nasm/data.h"
#include "asm/nasm/diagnostics/message.h"
#include "asm/nasm/instruction.h"
#include "asm/nasm/keyword.h"
#include "asm/nasm/layout/emit.h"
#include "x86/nops.h"

typedef struct {
    uint8_t count; /* of the entries that are used */
    x86_nop_table bytes;
} nop_set;

static const nop_set plain = {1, {"\x90"}};

static const nop_set prefixed = {4, {"\x90", "\x66\x90", "\x66\x66\x90", "\x66\x66\x66\x90"}};

/* Moves and `lea`s of si and di onto themselves. */
static const nop_set moves_16 = {
    8,
    {"\x90", "\x89\xf6", "\x8d\x74\x00", "\x8d\xb4\x00\x00", "\x8d\xb4\x00\x00\x90",
     "\x8d\xb4\x00\x00\x89\xff", "\x8d\xb4\x00\x00\x8d\x7d\x00",
     "\x8d\xb4\x00\x00\x8d\xbd\x00\x00"},
};

static const nop_set prefixed_then_moves_16 = {
    8,
    {"\x90", "\x66\x90", "\x66\x66\x90", "\x66\x66\x66\x90", "\x8d\xb4\x00\x00\x90",
     "\x8d\xb4\x00\x00\x89\xff", "\x8d\xb4\x00\x00\x8d\x7d\x00",
     "\x8d\xb4\x00\x00\x8d\xbd\x00\x00"},
};

static const nop_set moves_of_esi = {
    7,
    {"\x90", "\x89\xf6", "\x8d\x76\x00", "\x8d\x74\x26\x00", "\x90\x8d\x74\x26\x00",
     "\x8d\xb6\x00\x00\x00\x00", "\x8d\xb4\x26\x00\x00\x00\x00"},
};

static const nop_set moves_of_eax = {
    7,
    {"\x90", "\x8b\xc0", "\x8d\x04\x20", "\x8d\x44\x20\x00", "\x8d\x44\x20\x00\x90",
     "\x8d\x80\x00\x00\x00\x00", "\x8d\x04\x05\x00\x00\x00\x00"},
};

static const nop_set long_nops_16 = {4, X86_LONG_NOPS};
static const nop_set long_nops = {8, X86_LONG_NOPS};

/* For 16, 32 and 64 bits. The styles are numbered as in macros/smartalign.mac. */
static const nop_set *const styles[][3] = {
    {&plain, &plain, &plain},                            /* nop */
    {&moves_16, &moves_of_esi, &prefixed},               /* generic */
    {&prefixed, &prefixed, &prefixed},                   /* k8 */
    {&prefixed, &moves_of_eax, &prefixed},               /* k7 */
    {&long_nops_16, &long_nops, &long_nops},             /* p6 */
    {&plain, &moves_of_eax, &prefixed},                  /* k7, after nop */
    {&prefixed_then_moves_16, &moves_of_eax, &prefixed}, /* k7, after generic */
};

static int64_t get_padding_size(const asm_state *as, int64_t boundary)
{
    return (boundary - as->position.offset % boundary) % boundary;
}

static void emit_nops(asm_state *as, const nop_set *set, int64_t size)
{
    size_t rest = (size_t)size % set->count;
    if (size >= set->count) {
        emit_bytes(as, set->bytes[set->count - 1], set->count);
        emit_copies(as, set->count, size / set->count);
    }
    if (rest)
        emit_bytes(as, set->bytes[rest - 1], rest);
}

static bool emit_jump_to(asm_state *as, asm_token label)
{
    asm_token tokens[] = {atom_intern(&as->atoms, STRING("jmp")), label, as->atoms.end};
    keyword_resolve(tokens[0]);
    asm_instruction jump;
    instruction_start(&jump);
    return instruction_parse(&(asm_parser){.as = as, .next = tokens}, &jump) &&
           instruction_emit(as, &jump);
}

static bool read_setting(asm_parser *parser, int64_t *number)
{
    const asm_token *start = parser->next;
    asm_value value;
    if (!expression_evaluate(parser, &value))
        return false;
    *number = value.number;
    emit_size_depends_on(parser->as, value.dependence);
    if (!value_is_number(&value) || !parser_consume(parser, ','))
        return asm_error(parser->as, parser_since(parser, start), "'align' needs a plain number");
    return true;
}

bool padding_emit(asm_parser *parser)
{
    asm_state *as = parser->as;
    int64_t style;
    int64_t threshold;
    int64_t boundary;
    parser->next++;
    if (!read_setting(parser, &style) || !read_setting(parser, &threshold) ||
        !read_setting(parser, &boundary))
        return false;
    if ((uint64_t)style >= COUNT_OF(styles) || boundary <= 0 || boundary > INT32_MAX)
        return asm_error(as, AT_LINE, "%ld is not a valid alignment", boundary);

    emit_size_depends_on(as, as->position.dependence);
    const nop_set *set = styles[style][as->current.modes.x86.bits / 32];
    if (threshold != -1 && get_padding_size(as, boundary) > threshold) {
        if (!emit_jump_to(as, *parser->next))
            return false;
        set = &plain;
    }
    emit_nops(as, set, get_padding_size(as, boundary));
    return true;
}
