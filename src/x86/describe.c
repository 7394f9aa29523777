#include "x86/describe.h"

const char *x86_size_keyword(unsigned size)
{
    static const char keywords[][6] = {"byte", "word", "dword", "qword", "oword", "yword", "zword"};
    return size == 10 ? "tword" : keywords[__builtin_ctz(size)];
}

void x86_append_separator(lode_buffer *out, size_t index, size_t count, const char *last_word)
{
    if (index > 0 && index + 1 == count)
        buffer_format(out, " %s ", last_word);
    else if (index > 0)
        buffer_format(out, ", ");
}

void x86_describe_operand(lode_buffer *out, const x86_operand *operand)
{
    if (operand->kind == X86_OPERAND_REGISTER) {
        buffer_format(out, "'");
        x86_append_register_name(out, operand->reg);
        buffer_format(out, "'");
    } else if (operand->kind == X86_OPERAND_MEMORY && operand->size) {
        const char *keyword = x86_size_keyword(operand->size);
        buffer_format(out, "%s %s in memory", keyword[0] == 'o' ? "an" : "a", keyword);
    } else if (operand->kind == X86_OPERAND_MEMORY) {
        buffer_format(out, "a memory operand");
    } else if (operand->size) {
        buffer_format(out, "an immediate %s", x86_size_keyword(operand->size));
    } else {
        buffer_format(out, "an immediate");
    }
}

static void describe_registers(lode_buffer *out, const x86_pattern *pattern)
{
    static const char class_names[][5] = {
        "",   "r8", "",   "r16", "r32", "r64", "sreg", "cr",  "dr",
        "tr", "st", "mm", "xmm", "ymm", "zmm", "k",    "bnd", "tmm",
    };
    x86_traits numbers = (pattern->tolerated & TRAITS_NUMBER_TO_15) / TRAIT_NUMBER(0);
    for (unsigned kind = X86_CLASS_GPR8; kind <= X86_CLASS_TILE; kind++) {
        if (!(pattern->tolerated & TRAIT(kind)) || !class_names[kind][0])
            continue;
        if (__builtin_popcountll(numbers) == 1)
            x86_append_register_name(out, X86_REGISTER(kind, (unsigned)__builtin_ctzll(numbers)));
        else
            buffer_format(out, "%s", class_names[kind]);
        buffer_format(out, pattern->tolerated & TRAIT_SET_OF_FOUR ? "+3/" : "/");
    }
}

static void describe_memory(lode_buffer *out, const x86_pattern *pattern)
{
    if (pattern->size)
        buffer_format(out, "m%u", 8U * pattern->size);
    else
        buffer_format(out, "mem");
    for (unsigned kind = X86_CLASS_XMM; kind <= X86_CLASS_ZMM; kind++)
        if (pattern->tolerated & TRAIT_VECTOR_INDEX(kind))
            buffer_format(out, "[%cmm]", "xyz"[kind - X86_CLASS_XMM]);
    if (pattern->element_size)
        buffer_format(out, "/m%u{1to%u}", 8U * pattern->element_size,
                      (unsigned)pattern->size / pattern->element_size);
    buffer_format(out, "/");
}

static void describe_pattern(lode_buffer *out, const x86_pattern *pattern)
{
    x86_traits tolerated = pattern->tolerated;
    if (!(tolerated & TRAIT_NO_DISTANCE))
        buffer_format(out, tolerated & TRAIT_FAR ? "far " : "short ");
    if (tolerated & TRAIT_TO)
        buffer_format(out, "to ");

    /* Each alternative ends in a slash, and the last one is taken back. */
    describe_registers(out, pattern);
    if (tolerated & TRAITS_MEMORY)
        describe_memory(out, pattern);
    else if (tolerated & TRAIT_IMMEDIATE && !pattern->locations)
        buffer_format(out, "1/");
    else if (tolerated & TRAIT_IMMEDIATE)
        buffer_format(out, "%s%u/", pattern->tail == X86_TAIL_RELATIVE ? "rel" : "imm",
                      8U * pattern->size);
    out->count--;
    if (tolerated & TRAIT_MASK)
        buffer_format(out, tolerated & TRAIT_ZEROING ? "{k}{z}" : "{k}");
}

void x86_describe_form(lode_buffer *out, const x86_form *form)
{
    for (unsigned index = 0; index < form->operand_count; index++) {
        const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
        describe_pattern(out, pattern);
        if (index + 1 < form->operand_count)
            buffer_format(out, pattern->tolerated & TRAIT_BEFORE_COLON ? ":" : ", ");
    }
}
