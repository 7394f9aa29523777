#include "samples.h"

#include "x86/describe.h"

typedef struct {
    const x86_form *form;
    unsigned bits;
    unsigned *seed;
    sample_target target;
    sample result;
} sampler;

static unsigned below(const sampler *self, size_t limit)
{
    return (unsigned)rand_r(self->seed) % (unsigned)limit;
}

static bool one_in(const sampler *self, unsigned count)
{
    return below(self, count) == 0;
}

/* The number of one of the set bits. */
static unsigned pick_trait(const sampler *self, x86_traits traits)
{
    for (unsigned skip = below(self, (size_t)__builtin_popcountll(traits)); skip > 0; skip--)
        traits &= traits - 1;
    return (unsigned)__builtin_ctzll(traits);
}

static x86_register write_register(sampler *self, x86_register_class class, x86_traits tolerated)
{
    unsigned count = x86_register_count(class);
    if (class <= X86_CLASS_GPR64 && count > 16 && self->target == FOR_NASM)
        count = 16;
    if (self->bits != 64 && count > 8)
        count = class == X86_CLASS_GPR8 ? 4 : 8;
    unsigned number;
    do
        number = x86_first_register(class) + below(self, one_in(self, 4) && count > 2 ? 2 : count);
    while (!(tolerated & x86_number_trait(number)));
    x86_append_register_name(&self->result.text, X86_REGISTER(class, number));
    return X86_REGISTER(class, number);
}

static void write_keywords(sampler *self, const x86_pattern *pattern, x86_operand *operand)
{
    static const struct {
        x86_traits trait;
        x86_operand_flag flag;
        const char *word;
    } keywords[] = {
        {TRAIT_SHORT, X86_SHORT, "short "},
        {TRAIT_NEAR, X86_NEAR, "near "},
        {TRAIT_FAR, X86_FAR, "far "},
        {TRAIT_TO, X86_TO, "to "},
    };
    for (size_t index = 0; index < COUNT_OF(keywords); index++) {
        bool is_optional = keywords[index].flag != X86_TO && pattern->tolerated & TRAIT_NO_DISTANCE;
        if (pattern->tolerated & keywords[index].trait && (!is_optional || one_in(self, 3))) {
            operand->flags |= (uint16_t)keywords[index].flag;
            buffer_format(&self->result.text, "%s", keywords[index].word);
        }
    }
}

static void write_size(sampler *self, x86_traits sizes, x86_operand *operand)
{
    x86_traits trait = TRAIT(pick_trait(self, sizes & TRAITS_SIZE));
    if (trait == TRAIT_UNSIZED)
        return;
    operand->size = trait == TRAIT_TWORD ? 10 : (uint8_t)(trait / TRAIT_BYTE);
    buffer_format(&self->result.text, "%s ", x86_size_keyword(operand->size));
}

static void write_registers_of_16_bits(sampler *self, x86_operand *operand)
{
    x86_traits bases = TRAIT_NUMBER(3) | TRAIT_NUMBER(5);
    if (one_in(self, 2)) {
        operand->reg = write_register(self, X86_CLASS_GPR16, bases);
        buffer_format(&self->result.text, "+");
    }
    operand->index = X86_REGISTER(X86_CLASS_GPR16, 6 + below(self, 2));
    operand->scale = 1;
    x86_append_register_name(&self->result.text, operand->index);
}

static void write_registers(sampler *self, const x86_pattern *pattern, unsigned kind,
                            unsigned address_bits, x86_operand *operand)
{
    x86_register_class class = address_bits == 64 ? X86_CLASS_GPR64 : X86_CLASS_GPR32;
    bool is_vector = TRAIT(kind) != TRAIT_MEMORY;
    bool has_index = is_vector || (one_in(self, 2) && !(self->form->flags & X86_FORM_SPLIT));
    x86_traits numbers = TRAITS_NUMBER_TO_15;
    if (pattern->tolerated & TRAIT_EXTENDED_ADDRESS)
        numbers |= TRAIT_NUMBER_TO_31;
    /* NASM turns eax*2 into eax+eax, and GNU as does not. */
    if (!has_index || !one_in(self, 4) || self->target == FOR_GNU_AS) {
        operand->reg = write_register(self, class, numbers);
        operand->hint = X86_HINT_BASE;
        operand->hint_register = operand->reg;
    }
    if (!has_index)
        return;

    buffer_format(&self->result.text, "+");
    if (is_vector)
        class = (x86_register_class)(X86_CLASS_XMM + kind -
                                     (unsigned)__builtin_ctzll(TRAIT_VECTOR_INDEX(X86_CLASS_XMM)));
    size_t start = self->result.text.count;
    do {
        self->result.text.count = start;
        operand->index = write_register(self, class, is_vector ? pattern->tolerated : numbers);
    } while (operand->index == operand->reg || (!is_vector && X86_NUMBER_OF(operand->index) == 4));
    operand->scale = (uint8_t)(operand->reg ? 1U << below(self, 4) : 2U << below(self, 3));
    buffer_format(&self->result.text, "*%u", operand->scale);
}

static void write_memory(sampler *self, const x86_pattern *pattern, unsigned kind,
                         x86_operand *operand)
{
    static const int displacements[] = {0,   0,    1,    2,   4,   12,   16,   64,
                                        127, -128, -129, 128, 256, -512, 8128, 8192};
    lode_buffer *text = &self->result.text;
    operand->kind = X86_OPERAND_MEMORY;
    write_keywords(self, pattern, operand);
    if (pattern->element_size && one_in(self, 3)) {
        operand->broadcast = pattern->size / pattern->element_size;
        write_size(self, TRAIT_UNSIZED | x86_size_trait(pattern->element_size), operand);
    } else if (self->target == FOR_GNU_AS && pattern->size) {
        write_size(self, x86_size_trait(pattern->size), operand);
    } else {
        write_size(self, pattern->tolerated, operand);
    }

    unsigned address_bits = one_in(self, 4) ? (self->bits == 32 ? 16 : 32) : self->bits;
    if (self->form->address_bits)
        address_bits = self->form->address_bits;
    /* The instructions that check bounds have no smaller addresses. */
    bool is_mpx =
        string_starts_with(x86_mnemonic_name(self->result.instruction.mnemonic), STRING("bnd"));
    if (is_mpx)
        address_bits = self->bits == 64 ? 64 : 32;
    bool is_vector = TRAIT(kind) != TRAIT_MEMORY;
    bool needs_registers =
        is_vector || is_mpx || self->form->address_bits || self->target == FOR_GNU_AS;
    buffer_format(text, "[");
    if (needs_registers || (pattern->tolerated & TRAIT_NOT_OFFSET && !one_in(self, 8))) {
        if (address_bits == 16 && !is_vector)
            write_registers_of_16_bits(self, operand);
        else
            write_registers(self, pattern, kind, self->bits == 64 ? address_bits : 32, operand);
    } else if (self->bits == 64 && !(pattern->tolerated & TRAIT_NOT_OFFSET)) {
        operand->displacement_size = 8;
        buffer_format(text, "qword ");
    }
    operand->value = displacements[below(self, COUNT_OF(displacements))];
    if (self->target == FOR_GNU_AS && self->form->flags & X86_FORM_BY_FOUR)
        operand->value *= 4;
    buffer_format(text, "%+d]", (int)operand->value);
    if (operand->broadcast)
        buffer_format(text, "{1to%u}", operand->broadcast);
}

static void write_immediate(sampler *self, const x86_pattern *pattern, x86_operand *operand)
{
    static const int64_t values[] = {
        0,      1,      5,       127,       128,       255,        -1,         -128,        -129,
        0xff80, 0x7fff, 0x10000, INT32_MIN, INT32_MAX, 0xffffff80, 0x80000000, 0x123456789a};
    operand->kind = X86_OPERAND_IMMEDIATE;
    if (self->target == FOR_NASM && one_in(self, 6)) {
        operand->flags |= X86_STRICT;
        buffer_format(&self->result.text, "strict ");
    }
    write_keywords(self, pattern, operand);
    if (self->target == FOR_NASM)
        write_size(self, pattern->tolerated, operand);
    if (pattern->locations & X86_LOCATION_TAIL && pattern->tail == X86_TAIL_RELATIVE) {
        static const int distances[] = {0, 100, -100, 129, -126, 130, -127, 1000};
        bool may_be_far = pattern->size > 1 || self->form->flags & X86_FORM_RELAXED;
        operand->value_kind = X86_VALUE_THIS_SECTION;
        operand->value = distances[below(self, may_be_far ? COUNT_OF(distances) : 3)];
        buffer_format(&self->result.text, "$");
    } else {
        operand->value = pattern->locations ? values[below(self, COUNT_OF(values))] : 1;
        if (self->target == FOR_GNU_AS && pattern->size == 1 && pattern->tail != X86_TAIL_SIGNED)
            operand->value &= UINT8_MAX;
        else if (self->target == FOR_GNU_AS && self->form->map == 7)
            operand->value &= UINT32_MAX; /* the number of a model-specific register */
        else if (self->target == FOR_GNU_AS && pattern->size < 8)
            operand->value = x86_sign_extend(operand->value, pattern->size ? pattern->size : 1);
        if (pattern->locations &
            X86_LOCATION_RM) /* the address of `lea`, which NASM would truncate */
            operand->value = (int32_t)operand->value;
    }
    buffer_format(&self->result.text, "%+lld", (long long)operand->value);
}

static void write_decorations(sampler *self, x86_traits tolerated, x86_operand *operand)
{
    lode_buffer *text = &self->result.text;
    if (tolerated & TRAIT_SET_OF_FOUR) {
        operand->flags |= X86_REGISTER_SET;
        operand->value = 3;
        buffer_format(text, "+3");
    }
    if (tolerated & TRAIT_MASK && (one_in(self, 2) || self->form->flags & X86_FORM_NEEDS_MASK)) {
        operand->mask = X86_REGISTER(X86_CLASS_MASK, 1 + below(self, 7));
        buffer_format(text, "{k%u}", X86_NUMBER_OF(operand->mask));
        if (tolerated & TRAIT_ZEROING && operand->kind == X86_OPERAND_REGISTER && one_in(self, 2)) {
            operand->flags |= X86_ZEROING;
            buffer_format(text, "{z}");
        }
    }
    if (tolerated & TRAIT_BEFORE_COLON)
        operand->flags |= X86_BEFORE_COLON;
}

static void write_rounding(sampler *self, x86_traits tolerated, unsigned index)
{
    static const char *const words[] = {"", "rn-sae", "rd-sae", "ru-sae", "rz-sae", "sae"};
    x86_instruction *instruction = &self->result.instruction;
    if (!(tolerated & (TRAIT_ROUNDING | TRAIT_SAE)) || instruction->rounding || one_in(self, 2))
        return;
    for (unsigned other = 0; other <= index; other++)
        if (instruction->operands[other].kind == X86_OPERAND_MEMORY)
            return;
    instruction->rounding =
        (uint8_t)(tolerated & TRAIT_SAE ? X86_ROUNDING_SAE : X86_ROUNDING_NEAREST + below(self, 4));
    instruction->rounding_operand = (uint8_t)index;
    buffer_format(&self->result.text, ", {%s}", words[instruction->rounding]);
}

static void write_operand(sampler *self, unsigned index)
{
    const x86_pattern *pattern = &x86_patterns[self->form->patterns[index]];
    x86_operand *operand = &self->result.instruction.operands[index];
    x86_traits kinds = pattern->tolerated & TRAITS_KIND;
    if (self->bits != 64)
        kinds &= ~TRAIT(X86_CLASS_GPR64);
    if (self->result.instruction.rounding)
        kinds &= ~TRAITS_MEMORY;

    unsigned kind = pick_trait(self, kinds);
    if (TRAIT(kind) & TRAITS_MEMORY) {
        write_memory(self, pattern, kind, operand);
    } else if (TRAIT(kind) == TRAIT_IMMEDIATE) {
        write_immediate(self, pattern, operand);
    } else {
        operand->kind = X86_OPERAND_REGISTER;
        if (pattern->tolerated & TRAIT_TO)
            write_keywords(self, pattern, operand);
        if (self->form->flags & X86_FORM_NEEDS_KEYWORD)
            write_size(self, pattern->tolerated & ~TRAIT_UNSIZED, operand);
        operand->reg = write_register(self, (x86_register_class)kind, pattern->tolerated);
    }
    write_decorations(self, pattern->tolerated, operand);
    write_rounding(self, pattern->tolerated, index);
}

static void add_prefix(sampler *self, const char *name)
{
    x86_add_prefix(&self->result.instruction, x86_find_prefix(string_from(name)));
    buffer_format(&self->result.text, "%s ", name);
}

/* GNU as chooses among equal encodings in its own way, unless a prefix forces one. */
static void write_gnu_prefixes(sampler *self)
{
    if (x86_takes_default_flags(self->result.instruction.mnemonic))
        return;
    if (self->form->scheme == X86_SCHEME_EVEX)
        add_prefix(self, "{evex}");
    else if (self->form->scheme == X86_SCHEME_VEX)
        add_prefix(self, "{vex3}");
    else if (self->bits == 64 && x86_allows_rex2(self->form) &&
             !(self->form->flags & X86_FORM_REX2) && one_in(self, 4))
        add_prefix(self, "{rex2}");
    if (self->form->flags & X86_FORM_NF && one_in(self, 2))
        add_prefix(self, "{nf}");
}

static void write_default_flags(sampler *self)
{
    static const char *const lists[] = {"", "cf", "zf", "sf,cf", "of", "of,sf,zf,cf"};
    static const uint8_t values[] = {0, 1, 2, 5, 8, 15};
    unsigned index = below(self, COUNT_OF(lists));
    self->result.instruction.default_flags = values[index];
    buffer_format(&self->result.text, " {dfv=%s}", lists[index]);
}

/* Mostly those that force the form, or that suit it. */
static void write_prefix(sampler *self)
{
    static const char *const legacy[] = {"lock", "rep", "repne", "xrelease", "xacquire", "bnd"};
    const char *name = NULL;
    if (self->form->scheme == X86_SCHEME_EVEX)
        name = one_in(self, 2) ? "{evex}" : NULL;
    else if (self->form->flags & X86_FORM_LATE_VEX)
        name = "{vex}";
    else if (self->form->scheme == X86_SCHEME_VEX)
        name = one_in(self, 8) ? "{vex3}" : NULL;
    else if (self->form->flags & X86_FORM_LOCK && one_in(self, 3))
        name = legacy[below(self, COUNT_OF(legacy))];
    if (name)
        add_prefix(self, name);
}

sample make_sample(x86_mnemonic mnemonic, const x86_form *form, unsigned bits, sample_target target,
                   unsigned *seed)
{
    sampler self = {.form = form, .bits = bits, .target = target};
    self.seed = seed;
    x86_instruction *instruction = &self.result.instruction;
    instruction->mnemonic = mnemonic;
    instruction->operand_count = form->operand_count;
    if (target == FOR_NASM)
        write_prefix(&self);
    else
        write_gnu_prefixes(&self);
    buffer_append_string(&self.result.text, x86_mnemonic_name(mnemonic));
    if (x86_takes_default_flags(mnemonic))
        write_default_flags(&self);
    for (unsigned index = 0; index < form->operand_count; index++) {
        bool is_offset = index == 1 && instruction->operands[0].flags & X86_BEFORE_COLON;
        buffer_format(&self.result.text, index == 0 ? " " : is_offset ? ":" : ", ");
        write_operand(&self, index);
    }
    return self.result;
}
