/* Turns a memory operand into ModRM, SIB and a displacement.
 *
 * Some register numbers have a second meaning, which is behind most of the special cases here. As
 * a base, 4 (esp) says that a SIB byte follows, and 5 (ebp) with no displacement says that there
 * is no base; in 64-bit mode, and outside a SIB byte, that means relative to rip. As an index, 4
 * says that there is none. */
#include "x86/encoder.h"

enum {
    NUMBER_BX = 3,
    NUMBER_SP = 4,
    NUMBER_BP = 5,
    NUMBER_SI = 6,
    NUMBER_DI = 7,
    MOD_BYTE = 0x40, /* the sizes of displacement */
    MOD_FULL = 0x80,
    RM_SIB = 4,
    RM_NO_BASE = 5,
    RM_NO_BASE_16 = 6,
    NO_INDEX = 4,
};

/* base + index * scale, with what is known of how it was written. */
typedef struct {
    x86_register base;
    x86_register index;
    unsigned scale;
    x86_address_hint hint;
    x86_register hint_register;
} address_terms;

/* ---- The address size ---- */

/* A set of address sizes is the sum of its members: 16, 32 and 64. */
static unsigned get_allowed_address_sizes(x86_register reg)
{
    x86_register_class class = X86_CLASS_OF(reg);
    if (class >= X86_CLASS_GPR16 && class <= X86_CLASS_GPR64)
        return 16U << (class - X86_CLASS_GPR16);
    return 16 | 32 | 64;
}

unsigned x86_choose_address_bits(const x86_job *job, const x86_operand *memory)
{
    unsigned default_bits = job->mode.bits;
    unsigned other = default_bits == 32 ? 16 : 32;
    unsigned allowed = default_bits | other;
    x86_prefix prefix = job->prefixes[X86_SLOT_ADDRESS_SIZE];
    if (prefix)
        allowed &= prefix == X86_ASP ? other : 16U << (prefix - X86_A16);

    x86_register index = x86_get_index(memory);
    if (memory->reg || index)
        allowed &= get_allowed_address_sizes(memory->reg) & get_allowed_address_sizes(index);
    else if (default_bits == 64 ? memory->displacement_size == 2 : memory->displacement_size > 1)
        allowed &= 8U * memory->displacement_size;
    return allowed & default_bits ? default_bits : allowed;
}

/* ---- Addresses without registers ---- */

bool x86_uses_rip_relative(const x86_job *job, const x86_operand *memory)
{
    if (job->mode.bits != 64 || memory->flags & X86_ABS)
        return false;
    if (memory->flags & X86_REL)
        return true;
    unsigned segment = X86_NUMBER_OF(job->segment);
    if (LIKELY(segment < X86_SEGMENT_FS) || job->instruction->is_segment_a_prefix)
        return job->mode.default_rel;
    return segment == X86_SEGMENT_FS ? job->mode.is_fs_relative : job->mode.is_gs_relative;
}

static x86_error lay_out_offset(const x86_job *job, const x86_form *form, const x86_operand *memory,
                                x86_address *address)
{
    if (x86_needs_64_bit_offset(job, memory) && !x86_is_narrow_lea(form))
        return X86_ADDRESS_OUT_OF_RANGE;
    if (x86_uses_rip_relative(job, memory)) {
        /* In the first pass NASM takes an unknown address for a number, and so for absolute. */
        address->is_rip_relative =
            memory->value_kind >= X86_VALUE_THIS_SECTION && !(memory->flags & X86_SELF_RELATIVE);
        if (!address->is_rip_relative && memory->value_kind != X86_VALUE_UNKNOWN)
            x86_warn(job, X86_WARN_ABSOLUTE_NOT_RELATIVE);
    }
    if (address->is_rip_relative && form->flags & (X86_FORM_SIB | X86_FORM_SPLIT))
        return X86_CANNOT_BE_RIP_RELATIVE;

    address->displacement_size = job->address_bits == 16 ? 2 : 4;
    if (memory->displacement_size && memory->displacement_size != address->displacement_size)
        x86_warn(job, X86_WARN_DISPLACEMENT_SIZE_IGNORED);
    if (form->flags & X86_FORM_SIB || (job->mode.bits == 64 && !address->is_rip_relative)) {
        address->modrm = RM_SIB;
        address->has_sib = true;
        address->sib = NO_INDEX << 3 | RM_NO_BASE;
    } else {
        address->modrm = job->address_bits == 16 ? RM_NO_BASE_16 : RM_NO_BASE;
    }
    return X86_OK;
}

/* ---- Addresses with registers ---- */

/* Chooses between no displacement, one byte and `full_size` bytes, and sets the mod field. */
static void size_displacement(const x86_operand *memory, bool may_omit, unsigned full_size,
                              unsigned stride, x86_address *address)
{
    int64_t value = x86_sign_extend(memory->value, full_size);
    bool is_number = x86_is_number(memory);
    if (is_number && value == 0 && may_omit && !memory->displacement_size)
        return;

    bool is_byte = memory->displacement_size <= 1;
    if (stride) {
        value = (int32_t)memory->value;
        is_byte = is_byte && is_number && (value & (stride - 1)) == 0;
        value >>= __builtin_ctz(stride);
    }
    if (stride || !memory->displacement_size)
        is_byte = is_byte && is_number && value == (int8_t)value;
    address->modrm |= is_byte ? MOD_BYTE : MOD_FULL;
    address->displacement_size = is_byte ? 1 : (uint8_t)full_size;
    if (is_byte)
        address->displacement = value;
}

static x86_error lay_out_16_bits(const x86_operand *memory, unsigned stride, x86_address *address)
{
    enum {
        BX = 1 << NUMBER_BX,
        BP = 1 << NUMBER_BP,
        SI = 1 << NUMBER_SI,
        DI = 1 << NUMBER_DI,
    };
    static const uint8_t registers_by_rm[] = {BX | SI, BX | DI, BP | SI, BP | DI, SI, DI, BP, BX};

    x86_register index = x86_get_index(memory);
    if ((memory->reg && X86_CLASS_OF(memory->reg) != X86_CLASS_GPR16) ||
        (index && X86_CLASS_OF(index) != X86_CLASS_GPR16))
        return X86_BAD_ADDRESS_REGISTER;
    if (index && (memory->scale != 1 || index == memory->reg))
        return X86_BAD_16_BIT_ADDRESS;
    if (memory->displacement_size > 2)
        return X86_BAD_DISPLACEMENT_SIZE;

    unsigned registers = (memory->reg ? 1U << X86_NUMBER_OF(memory->reg) : 0) |
                         (index ? 1U << X86_NUMBER_OF(index) : 0);
    for (size_t rm = 0; rm < COUNT_OF(registers_by_rm); rm++) {
        if (registers_by_rm[rm] == registers) {
            address->modrm = (uint8_t)rm;
            size_displacement(memory, rm != RM_NO_BASE_16, 2, stride, address);
            return X86_OK;
        }
    }
    return X86_BAD_16_BIT_ADDRESS;
}

static void swap_registers(address_terms *terms)
{
    x86_register base = terms->base;
    terms->base = terms->index;
    terms->index = base;
    terms->scale = 1;
}

static bool is_hinted(const address_terms *terms, x86_address_hint hint, x86_register reg)
{
    return terms->hint == hint && terms->hint_register == reg;
}

/* Decides which register is the base, as NASM does. */
static void arrange_registers(address_terms *terms, bool is_split, bool is_nosplit)
{
    if (terms->index && terms->scale == 1) {
        bool should_swap = terms->base ? is_hinted(terms, X86_HINT_NOT_BASE, terms->base) ||
                                             is_hinted(terms, X86_HINT_BASE, terms->index)
                                       : !is_hinted(terms, X86_HINT_NOT_BASE, terms->index);
        if (should_swap)
            swap_registers(terms);
    }
    if (!terms->base) {
        /* An index alone needs four bytes of displacement, so eax*2 is better as eax+eax. */
        bool is_summed = terms->hint == X86_HINT_SUMMED;
        unsigned scale = terms->scale;
        bool should_halve =
            scale == 2 && X86_NUMBER_OF(terms->index) != NUMBER_SP && (!is_nosplit || is_summed);
        if (is_split ? is_summed : should_halve || scale == 3 || scale == 5 || scale == 9) {
            terms->base = terms->index;
            terms->scale--;
        }
    } else if (!terms->index && is_hinted(terms, X86_HINT_NOT_BASE, terms->base)) {
        if (is_split || (is_nosplit && X86_NUMBER_OF(terms->base) % 8 != NUMBER_SP))
            swap_registers(terms);
    }
    if (terms->index && terms->scale == 1 && X86_NUMBER_OF(terms->index) == NUMBER_SP)
        swap_registers(terms);
}

static address_terms get_terms(const x86_operand *memory, x86_register extra_index)
{
    if (extra_index)
        return (address_terms){memory->reg, extra_index, 1, X86_HINT_NOT_BASE, extra_index};
    address_terms terms = {memory->reg, x86_get_index(memory), memory->scale, memory->hint,
                           memory->hint_register};
    if (memory->flags & X86_SPLIT_ADDRESS) {
        terms.hint = terms.base ? X86_HINT_BASE : X86_HINT_NOT_BASE;
        terms.hint_register = terms.base ? terms.base : terms.index;
    }
    return terms;
}

static x86_error check_and_arrange(const x86_job *job, const x86_form *form,
                                   const x86_operand *memory, address_terms *terms)
{
    x86_register_class class = job->address_bits == 64 ? X86_CLASS_GPR64 : X86_CLASS_GPR32;
    if (x86_is_vector(terms->base) && (!terms->index || terms->scale == 1))
        swap_registers(terms);
    if (terms->base && X86_CLASS_OF(terms->base) != class)
        return X86_BAD_ADDRESS_REGISTER;
    if (!x86_is_vector(terms->index)) {
        if (terms->index && X86_CLASS_OF(terms->index) != class)
            return X86_BAD_ADDRESS_REGISTER;
        arrange_registers(terms, form->flags & X86_FORM_SPLIT, memory->flags & X86_NOSPLIT);
        if (X86_NUMBER_OF(terms->index) == NUMBER_SP)
            return X86_STACK_POINTER_AS_INDEX;
    }
    unsigned scale = terms->scale;
    if (terms->index && scale != 1 && scale != 2 && scale != 4 && scale != 8)
        return X86_BAD_SCALE;
    if (memory->displacement_size == 2 || memory->displacement_size > 4)
        return X86_BAD_DISPLACEMENT_SIZE;
    return X86_OK;
}

x86_error x86_lay_out_address(const x86_job *job, const x86_form *form, const x86_operand *memory,
                              x86_register extra_index, unsigned stride, x86_address *address)
{
    address->displacement = memory->value;
    address_terms terms = get_terms(memory, extra_index);
    if (!terms.base && !terms.index)
        return lay_out_offset(job, form, memory, address);
    if (memory->flags & X86_REL)
        x86_warn(job, X86_WARN_REGISTERS_NOT_RELATIVE);
    if (job->address_bits == 16)
        return extra_index ? X86_MIXED_ADDRESS_SIZES : lay_out_16_bits(memory, stride, address);

    x86_error error = check_and_arrange(job, form, memory, &terms);
    if (error)
        return error;
    address->base = (uint8_t)X86_NUMBER_OF(terms.base);
    address->index = (uint8_t)X86_NUMBER_OF(terms.index);
    unsigned base = terms.base ? address->base % 8U : RM_NO_BASE;
    address->has_sib = terms.index || base == RM_SIB || form->flags & X86_FORM_SIB;
    address->modrm = (uint8_t)(address->has_sib ? RM_SIB : base);
    if (terms.index)
        address->sib =
            (uint8_t)((unsigned)__builtin_ctz(terms.scale) << 6 | address->index % 8U << 3 | base);
    else
        address->sib = (uint8_t)(NO_INDEX << 3 | base);
    if (terms.base)
        size_displacement(memory, base != RM_NO_BASE, 4, stride, address);
    else
        address->displacement_size = 4;
    return X86_OK;
}
