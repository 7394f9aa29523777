/* Chooses the first form of a mnemonic that fits the operands, the mode and the prefixes. */
#include "x86/cpu.h"
#include "x86/encoder.h"

/* ---- The traits of operands ---- */

unsigned x86_register_size(x86_register reg)
{
    static const uint8_t sizes[X86_CLASS_TILE + 1] = {
        [X86_CLASS_GPR8] = 1,    [X86_CLASS_GPR8_HIGH] = 1, [X86_CLASS_GPR16] = 2,
        [X86_CLASS_GPR32] = 4,   [X86_CLASS_GPR64] = 8,     [X86_CLASS_SEGMENT] = 2,
        [X86_CLASS_CONTROL] = 4, [X86_CLASS_DEBUG] = 4,     [X86_CLASS_TEST] = 4,
    };
    return sizes[X86_CLASS_OF(reg)];
}

static x86_traits get_register_traits(const x86_job *job, const x86_operand *operand)
{
    x86_traits traits =
        TRAIT(X86_CLASS_OF(operand->reg)) | x86_number_trait(X86_NUMBER_OF(operand->reg));
    if (LIKELY(!operand->size))
        return traits;
    if (!x86_register_size(operand->reg))
        return traits | x86_size_trait(operand->size);
    if (x86_register_size(operand->reg) != operand->size)
        x86_warn(job, X86_WARN_REGISTER_SIZE_IGNORED);
    return traits;
}

/* Whether the address can follow the opcode directly, as in the short forms of `mov eax, [x]`. */
static bool is_plain_offset(const x86_job *job, const x86_operand *operand)
{
    if (!operand->displacement_size && x86_needs_64_bit_offset(job, operand))
        return true;
    unsigned default_bits = job->address_bits == 16 ? 16 : 32;
    unsigned bits = operand->displacement_size ? 8U * operand->displacement_size : default_bits;
    return bits == job->address_bits && !x86_uses_rip_relative(job, operand);
}

static x86_traits get_memory_traits(const x86_job *job, const x86_operand *operand)
{
    /* The size keyword of a broadcast is that of one element, which x86_check_form() checks. */
    x86_traits traits = operand->broadcast ? TRAIT_BROADCAST : x86_size_trait(operand->size);
    x86_register index = x86_get_index(operand);
    if (operand->reg || index || !is_plain_offset(job, operand))
        traits |= TRAIT_NOT_OFFSET;
    if (UNLIKELY((operand->reg | index) & 16) &&
        (x86_is_extended_register(operand->reg) || x86_is_extended_register(index)))
        traits |= TRAIT_EXTENDED_ADDRESS;
    x86_register vector = x86_is_vector(operand->reg) ? operand->reg : index;
    if (LIKELY(!x86_is_vector(vector)))
        return traits | TRAIT_MEMORY;
    return traits | TRAIT_VECTOR_INDEX(X86_CLASS_OF(vector)) |
           x86_number_trait(X86_NUMBER_OF(vector));
}

/* The first pass hopes that an unknown value will be small. */
static x86_traits get_value_traits(const x86_job *job, const x86_operand *operand)
{
    bool may_shrink = job->mode.optimization != X86_OPTIMIZE_NONE && !(operand->flags & X86_STRICT);
    if (!x86_is_number(operand))
        return operand->value_kind == X86_VALUE_UNKNOWN && may_shrink ? 0 : TRAITS_VALUE;

    uint64_t value = (uint64_t)operand->value;
    x86_traits traits = value == 1 ? 0 : TRAIT_NOT_ONE;
    if (!may_shrink)
        return traits | (TRAITS_VALUE & ~TRAIT_NOT_ONE);
    if (value < 128)
        return traits;
    if ((uint16_t)(value + 128) > UINT8_MAX)
        traits |= TRAIT_NOT_BYTE_AS_WORD;
    if ((uint32_t)(value + 128) > UINT8_MAX)
        traits |= TRAIT_NOT_BYTE_AS_DWORD;
    if (value > UINT32_MAX)
        traits |= TRAIT_NOT_UNSIGNED_DWORD;
    if (operand->value != (int32_t)operand->value)
        traits |= TRAIT_NOT_SIGNED_DWORD;
    return traits;
}

/* The traits of the keywords and decorations that most operands lack. */
static x86_traits get_keyword_traits(const x86_job *job, const x86_operand *operand)
{
    unsigned flags = operand->flags;
    x86_traits distance = (flags & X86_SHORT ? TRAIT_SHORT : 0) |
                          (flags & X86_NEAR ? TRAIT_NEAR : 0) | (flags & X86_FAR ? TRAIT_FAR : 0);
    if (distance && operand->kind == X86_OPERAND_REGISTER) {
        x86_warn(job, X86_WARN_REGISTER_SIZE_IGNORED);
        distance = 0;
    }
    x86_traits mark =
        (flags & X86_TO ? TRAIT_TO : 0) | (flags & X86_BEFORE_COLON ? TRAIT_BEFORE_COLON : 0);
    x86_traits traits = (distance ? distance : TRAIT_NO_DISTANCE) | (mark ? mark : TRAIT_NO_MARK);
    if (X86_NUMBER_OF(operand->mask))
        traits |= TRAIT_MASK;
    if (flags & X86_ZEROING)
        traits |= TRAIT_ZEROING;
    if (flags & X86_REGISTER_SET && operand->value)
        traits |= operand->value == 3 ? TRAIT_SET_OF_FOUR : TRAIT_IMPOSSIBLE;
    if (operand->broadcast && operand->kind != X86_OPERAND_MEMORY)
        traits |= TRAIT_IMPOSSIBLE;
    return traits;
}

x86_error x86_classify_operands(x86_job *job)
{
    enum {
        KEYWORDS = X86_SHORT | X86_NEAR | X86_FAR | X86_TO | X86_BEFORE_COLON | X86_ZEROING |
                   X86_REGISTER_SET
    };
    const x86_instruction *instruction = job->instruction;
    job->address_bits = job->mode.bits;
    if (UNLIKELY(job->prefixes[X86_SLOT_ADDRESS_SIZE]))
        job->address_bits = x86_choose_address_bits(job, &(x86_operand){});

    job->traits[0] = job->traits[1] = TRAIT_ABSENT;
    for (unsigned index = 0; index < instruction->operand_count; index++) {
        const x86_operand *operand = &instruction->operands[index];
        x86_traits traits = TRAIT_NO_DISTANCE | TRAIT_NO_MARK;
        if (UNLIKELY((operand->flags & KEYWORDS) | operand->mask | operand->broadcast))
            traits = get_keyword_traits(job, operand);
        if (operand->kind == X86_OPERAND_REGISTER) {
            traits |= get_register_traits(job, operand);
        } else if (operand->kind == X86_OPERAND_MEMORY) {
            job->address_bits = x86_choose_address_bits(job, operand);
            traits |= get_memory_traits(job, operand);
        } else {
            traits |=
                TRAIT_IMMEDIATE | x86_size_trait(operand->size) | get_value_traits(job, operand);
        }
        job->traits[index] = traits;
    }
    if (UNLIKELY(instruction->rounding) && instruction->rounding_operand < X86_MAX_OPERANDS)
        job->traits[instruction->rounding_operand] |=
            instruction->rounding == X86_ROUNDING_SAE ? TRAIT_SAE : TRAIT_ROUNDING;
    return job->address_bits ? X86_OK : X86_MIXED_ADDRESS_SIZES;
}

/* ---- Forms ---- */

bool x86_patterns_fit(const x86_job *job, const x86_form *form)
{
    for (unsigned index = 0; index < form->operand_count; index++)
        if (job->traits[index] & ~x86_patterns[form->patterns[index]].tolerated)
            return false;
    return true;
}

static bool broadcast_fits(const x86_job *job, const x86_form *form)
{
    for (unsigned index = 0; index < form->operand_count; index++) {
        const x86_operand *operand = &job->instruction->operands[index];
        const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
        if (operand->broadcast)
            return operand->broadcast * pattern->element_size == pattern->size &&
                   (!operand->size || operand->size == pattern->element_size);
    }
    return true;
}

static bool scheme_fits(const x86_job *job, const x86_form *form)
{
    bool is_vex = form->scheme == X86_SCHEME_VEX || form->scheme == X86_SCHEME_XOP;
    unsigned cpu = job->mode.cpu;
    switch (job->prefixes[X86_SLOT_SCHEME]) {
    case 0:
        if (form->scheme == X86_SCHEME_EVEX)
            return !(cpu & X86_CPU_NO_EVEX);
        if (form->flags & X86_FORM_LATE_VEX && !(cpu & (X86_CPU_LATE_VEX | X86_CPU_NO_EVEX)))
            return false;
        return !is_vex || !(cpu & X86_CPU_NO_VEX);
    case X86_REX:
        return form->scheme == X86_SCHEME_LEGACY;
    case X86_REX2:
        return x86_allows_rex2(form);
    case X86_EVEX:
        return form->scheme == X86_SCHEME_EVEX;
    default:
        return is_vex;
    }
}

/* A prefix may override the size of the operands, with a warning, unless the processor would then
 * decode another instruction, another length or another immediate value. */
static bool is_operand_size_prefix_valid(const x86_job *job, const x86_form *form)
{
    constexpr x86_traits VECTOR_REGISTERS = TRAIT(X86_CLASS_MMX) | TRAIT(X86_CLASS_XMM);
    unsigned bits = x86_get_prefix_operand_bits(job);
    if (!bits || bits == form->operand_bits)
        return true;
    /* Before a vector instruction, the byte 0x66 is part of the opcode. */
    bool needs_byte = bits == (job->mode.bits == 16 ? 32 : 16);
    if (form->scheme != X86_SCHEME_LEGACY)
        return !needs_byte && bits != 64;
    if (needs_byte && (job->traits[0] | job->traits[1]) & VECTOR_REGISTERS)
        return false;
    if (!form->operand_bits)
        return true;
    return !(form->flags & X86_FORM_EXACT_SIZE) &&
           !(form->tail_operands && job->traits[form->operand_count - 1] & TRAIT_NOT_BYTE_AS_DWORD);
}

static bool is_address_size_prefix_valid(const x86_job *job, const x86_form *form)
{
    return !job->prefixes[X86_SLOT_ADDRESS_SIZE] || !form->address_bits ||
           form->address_bits == job->address_bits;
}

static bool has_size_keyword(const x86_instruction *instruction)
{
    for (unsigned index = 0; index < instruction->operand_count; index++) {
        const x86_operand *operand = &instruction->operands[index];
        if (operand->size && operand->kind != X86_OPERAND_IMMEDIATE)
            return true;
    }
    return false;
}

static bool repeat_prefix_fits(const x86_job *job, const x86_form *form)
{
    if (form->scheme != X86_SCHEME_LEGACY)
        return !job->prefixes[X86_SLOT_REPEAT]; /* it would raise #UD */
    switch (job->prefixes[X86_SLOT_REPEAT]) {
    case X86_XACQUIRE:
    case X86_XRELEASE:
        return !(form->flags & X86_FORM_NO_ELISION);
    case X86_BND:
    case X86_NOBND:
        return form->flags & (X86_FORM_BND | X86_FORM_RELAXED);
    case X86_REPNE:
    case X86_REPNZ:
        /* On a branch, the byte of repne means bnd. */
        return !(form->flags & X86_FORM_BND) || form->flags & X86_FORM_RELAXED;
    default:
        return true;
    }
}

static bool jump_may_be_short(const x86_job *job, const x86_form *form)
{
    const x86_operand *target = &job->instruction->operands[0];
    bool is_enabled =
        job->mode.optimization == X86_OPTIMIZE_ALL ||
        (job->mode.optimization == X86_OPTIMIZE_NONE && form->flags & X86_FORM_RELAXED_AT_O0);
    if (!is_enabled || target->flags & X86_STRICT)
        return false;
    if (target->value_kind != X86_VALUE_UNKNOWN && target->value_kind != X86_VALUE_THIS_SECTION)
        return false;
    job->encoding->is_relaxable_jump = true;
    return target->value_kind == X86_VALUE_UNKNOWN ||
           x86_is_short_jump(job->address, x86_short_jump_size(job, form), target->value);
}

x86_error x86_check_form(const x86_job *job, const x86_form *form)
{
    if (form->flags & X86_FORM_OPTIMIZED && job->mode.optimization != X86_OPTIMIZE_ALL)
        return X86_NOT_APPLICABLE;
    if (form->scheme == X86_SCHEME_EVEX && !broadcast_fits(job, form))
        return X86_WRONG_BROADCAST;
    if (job->mode.cpu || x86_has_prefixes(job) ||
        form->flags & (X86_FORM_LATE_VEX | X86_FORM_NEEDS_KEYWORD)) {
        if (!scheme_fits(job, form))
            return X86_WRONG_SCHEME;
        if (job->prefixes[X86_SLOT_NO_FLAGS] && !(form->flags & X86_FORM_NF))
            return X86_WRONG_NO_FLAGS_PREFIX;
        if (job->prefixes[X86_SLOT_ZERO_UPPER] && !(form->flags & X86_FORM_ZU))
            return X86_WRONG_ZERO_UPPER_PREFIX;
        if (form->cpu > x86_cpu_level(&job->mode))
            return X86_WRONG_CPU;
        if (!repeat_prefix_fits(job, form))
            return X86_WRONG_REPEAT_PREFIX;
        if (!is_operand_size_prefix_valid(job, form))
            return X86_WRONG_OPERAND_SIZE_PREFIX;
        if (!is_address_size_prefix_valid(job, form))
            return X86_WRONG_ADDRESS_SIZE_PREFIX;
        if (form->flags & X86_FORM_NEEDS_KEYWORD && !has_size_keyword(job->instruction))
            return X86_KEYWORD_MISSING;
    }
    if (form->flags & X86_FORM_RELAXED && !jump_may_be_short(job, form))
        return X86_NOT_APPLICABLE;
    return X86_OK;
}

const x86_form *x86_choose_form(const x86_job *job)
{
    const x86_instruction *instruction = job->instruction;
    uint64_t shape = SHAPE_KINDS(job->traits[0], job->traits[1]) |
                     SHAPE_COUNT(instruction->operand_count) | SHAPE_BITS(job->mode.bits);
    const x86_form *end = x86_forms_end(instruction->mnemonic);
    for (const x86_form *form = x86_first_form(instruction->mnemonic); form < end; form++)
        if (UNLIKELY((form->shape & shape) == shape) && x86_patterns_fit(job, form) &&
            x86_check_form(job, form) == X86_OK)
            return form;
    return nullptr;
}
