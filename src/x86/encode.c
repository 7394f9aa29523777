/* Writes the bytes of an instruction, once its form is chosen:
 *
 *     prefixes   REX, REX2, VEX or EVEX   opcode   ModRM   SIB   displacement   immediates
 */
#include "x86/cpu.h"
#include "x86/encoder.h"

#include <endian.h>

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    REX = 0x40,
    MOD_REGISTER = 0xc0,
    OPERAND_SIZE_BYTE = 0x66,
    ADDRESS_SIZE_BYTE = 0x67,
};

enum {
    VEX2_BYTE = 0xc5,
    VEX3_BYTE = 0xc4,
    XOP_BYTE = 0x8f,
    VEX_W = 0x80,
    REX2_MAP_1 = 0x80,
    EVEX_FIXED = 0x04,
    EVEX_B = 0x10, /* a broadcast or, with a register, rounding or {sae} */
    EVEX_Z = 0x80,
};

/* The operands, assigned to the fields of the encoding. Registers are numbers from 0 to 31. */
typedef struct {
    unsigned reg;
    unsigned vvvv;
    const x86_operand *memory;
    x86_address address;
} assigned_operands;

static void append_byte(x86_encoding *encoding, unsigned byte)
{
    encoding->bytes[encoding->size++] = (uint8_t)byte;
}

/* ---- Placing the operands ---- */

static unsigned get_register_number(const x86_job *job, unsigned index)
{
    return X86_NUMBER_OF(job->instruction->operands[index].reg);
}

static x86_error assign_memory(const x86_job *job, const x86_form *form,
                               assigned_operands *assigned)
{
    const x86_operand *memory = assigned->memory;
    unsigned stride = form->stride;
    x86_register extra_index = 0;
    if (memory->broadcast)
        stride = x86_patterns[form->patterns[form->rm_operand]].element_size;
    if (UNLIKELY(form->flags & X86_FORM_BY_FOUR) && memory->value % 4)
        stride = 4; /* which rules out an 8-bit displacement */
    if (UNLIKELY(form->locations & X86_LOCATION_INDEX))
        extra_index = job->instruction->operands[form->vvvv_operand].reg;
    /* movdir64b and enqcmd have a second address, in a register, which must be as wide. */
    if (UNLIKELY(form->address_bits) && form->address_bits != job->address_bits &&
        (memory->reg || memory->index || job->mode.bits != 64))
        return X86_MIXED_ADDRESS_SIZES;
    return x86_lay_out_address(job, form, memory, extra_index, stride, &assigned->address);
}

static x86_error assign_operands(const x86_job *job, const x86_form *form,
                                 assigned_operands *assigned)
{
    assigned->reg = form->locations & X86_LOCATION_REG ? get_register_number(job, form->reg_operand)
                                                       : form->digit;
    if (form->locations & X86_LOCATION_VVVV)
        assigned->vvvv = get_register_number(job, form->vvvv_operand);
    if (!(form->locations & (X86_LOCATION_RM | X86_LOCATION_OPCODE))) {
        assigned->address.modrm = MOD_REGISTER;
        return X86_OK;
    }
    const x86_operand *operand = &job->instruction->operands[form->rm_operand];
    if (operand->kind != X86_OPERAND_REGISTER) {
        assigned->memory = operand;
        return assign_memory(job, form, assigned);
    }
    assigned->address.base = (uint8_t)X86_NUMBER_OF(operand->reg);
    assigned->address.modrm = MOD_REGISTER | assigned->address.base % 8;
    return X86_OK;
}

/* Without REX, the numbers of spl, bpl, sil and dil mean ah to bh, in forms that have those. */
static bool has_new_byte_register(const x86_job *job, const x86_form *form)
{
    if (LIKELY(!((job->traits[0] | job->traits[1]) & TRAIT(X86_CLASS_GPR8))))
        return false;
    for (unsigned index = 0; index < form->operand_count; index++)
        if (job->traits[index] & TRAIT(X86_CLASS_GPR8) && get_register_number(job, index) >= 4 &&
            x86_patterns[form->patterns[index]].tolerated & TRAIT(X86_CLASS_GPR8_HIGH))
            return true;
    return false;
}

/* cr8 to cr15 are left to put_legacy_escape(). */
static bool needs_64_bits(const x86_job *job, const x86_form *form)
{
    for (unsigned index = 0; index < form->operand_count; index++) {
        const x86_operand *operand = &job->instruction->operands[index];
        x86_register reg = operand->kind == X86_OPERAND_IMMEDIATE ? 0 : operand->reg;
        if (X86_CLASS_OF(reg) == X86_CLASS_GPR64 ||
            (X86_NUMBER_OF(reg) >= 8 && X86_CLASS_OF(reg) != X86_CLASS_CONTROL) ||
            (operand->kind == X86_OPERAND_MEMORY && X86_NUMBER_OF(operand->index) >= 8))
            return true;
    }
    return has_new_byte_register(job, form) || job->prefixes[X86_SLOT_OPERAND_SIZE] == X86_O64 ||
           job->prefixes[X86_SLOT_SCHEME] == X86_REX || job->prefixes[X86_SLOT_SCHEME] == X86_REX2;
}

/* ---- Legacy prefixes ---- */

static void check_lock_and_elision(const x86_job *job, const x86_form *form, bool has_memory)
{
    x86_prefix repeat = job->prefixes[X86_SLOT_REPEAT];
    bool is_locked = job->prefixes[X86_SLOT_LOCK];
    unsigned flags = has_memory ? form->flags : 0;
    if (is_locked && !(flags & X86_FORM_LOCK))
        x86_warn(job, X86_WARN_NOT_LOCKABLE);
    if (is_locked && flags & X86_FORM_ALWAYS_LOCKED)
        x86_warn(job, X86_WARN_LOCK_REDUNDANT);
    if (repeat != X86_XACQUIRE && repeat != X86_XRELEASE)
        return;
    if (flags & X86_FORM_ALWAYS_LOCKED || (repeat == X86_XRELEASE && flags & X86_FORM_RELEASES))
        return;
    if (!(flags & X86_FORM_ELIDES))
        x86_warn(job, X86_WARN_CANNOT_ELIDE);
    else if (!is_locked)
        x86_warn(job, X86_WARN_ELISION_NEEDS_LOCK);
}

static x86_prefix get_repeat_prefix(const x86_job *job, const x86_form *form)
{
    x86_prefix written = job->prefixes[X86_SLOT_REPEAT];
    if (form->flags & X86_FORM_REPEAT && !written)
        return X86_REP;
    if (form->flags & X86_FORM_BND)
        return job->mode.default_bnd && written != X86_NOBND ? X86_BND : written;
    return written == X86_BND && form->flags & X86_FORM_RELAXED ? 0 : written;
}

/* A prefix that was written wins over the size of the operands. */
static bool has_operand_size_byte(const x86_job *job, const x86_form *form)
{
    unsigned bits = UNLIKELY(job->prefixes[X86_SLOT_OPERAND_SIZE])
                        ? x86_get_prefix_operand_bits(job)
                        : form->operand_bits;
    return bits == (job->mode.bits == 16 ? 32 : 16) && !(form->flags & X86_FORM_PROMOTED);
}

static bool has_address_size_byte(const x86_job *job, const x86_form *form)
{
    return job->address_bits != job->mode.bits ||
           (form->address_bits && form->address_bits != job->mode.bits);
}

/* All those that come before the size prefixes. */
static void append_rare_prefixes(const x86_job *job, const x86_form *form, x86_encoding *encoding)
{
    static const uint8_t segment_bytes[8] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65};
    if (job->prefixes[X86_SLOT_WAIT] || form->flags & X86_FORM_WAIT)
        append_byte(encoding, x86_prefixes[X86_WAIT].byte);
    uint8_t repeat = x86_prefixes[get_repeat_prefix(job, form)].byte;
    if (repeat)
        append_byte(encoding, repeat);
    if (job->prefixes[X86_SLOT_LOCK])
        append_byte(encoding, x86_prefixes[X86_LOCK].byte);
    if (job->segment)
        append_byte(encoding, segment_bytes[X86_NUMBER_OF(job->segment)]);
}

static bool has_rare_prefixes(const x86_job *job, const x86_form *form)
{
    return x86_has_prefixes(job) || job->segment || job->mode.default_bnd ||
           form->flags & (X86_FORM_WAIT | X86_FORM_REPEAT);
}

static x86_error check_rare_prefixes(const x86_job *job, const x86_form *form, bool has_memory)
{
    const x86_instruction *instruction = job->instruction;
    unsigned segment = X86_NUMBER_OF(job->segment);
    if (segment > X86_SEGMENT_GS)
        return X86_BAD_SEGMENT_PREFIX;
    /* Before a branch, cs and ds are hints. */
    if (job->segment && segment < X86_SEGMENT_FS && job->mode.bits == 64 &&
        (has_memory || !(form->flags & X86_FORM_BND)))
        x86_warn(job, X86_WARN_SEGMENT_IGNORED);
    if (instruction->mnemonic)
        check_lock_and_elision(job, form, has_memory);
    if (job->prefixes[X86_SLOT_REPEAT] == X86_BND && !get_repeat_prefix(job, form))
        x86_warn(job, X86_WARN_BND_DROPPED);

    unsigned prefix_bits = x86_get_prefix_operand_bits(job);
    if (prefix_bits && form->operand_bits && prefix_bits != form->operand_bits) {
        /* The prefix is only padding before REX.W. */
        bool is_padding = form->flags & X86_FORM_W;
        x86_warn(job, is_padding ? X86_WARN_OPERAND_SIZE_PREFIX : X86_WARN_OPERAND_SIZE_CONFLICT);
    }
    return X86_OK;
}

static bool has_rex_w(const x86_job *job, const x86_form *form)
{
    return form->flags & X86_FORM_W ||
           (job->prefixes[X86_SLOT_OPERAND_SIZE] == X86_O64 && !(form->flags & X86_FORM_NO_W));
}

unsigned x86_short_jump_size(const x86_job *job, const x86_form *form)
{
    if (LIKELY(!has_rare_prefixes(job, form)))
        return 2;
    x86_encoding prefixes = {};
    append_rare_prefixes(job, form, &prefixes);
    bool has_rex = has_rex_w(job, form) || job->prefixes[X86_SLOT_SCHEME];
    return 2U + prefixes.size + has_operand_size_byte(job, form) +
           has_address_size_byte(job, form) + has_rex;
}

/* ---- From the mandatory prefix to the opcode map ---- */

/* The fourth bits of the register numbers. */
static unsigned get_rex_bits(const assigned_operands *assigned)
{
    return (assigned->reg & 8) >> 1 | (assigned->address.index & 8U) >> 2 |
           (assigned->address.base & 8U) >> 3;
}

/*     d5   map R4 X4 B4 W R3 X3 B3 */
[[gnu::cold]] static x86_error append_rex2(const x86_job *job, const x86_form *form,
                                           const assigned_operands *assigned, unsigned rex)
{
    if ((job->traits[0] | job->traits[1]) & TRAIT(X86_CLASS_GPR8_HIGH))
        return X86_HIGH_BYTE_WITH_REX;
    unsigned fifth_bits = (assigned->reg & 16) << 2 | (assigned->address.index & 16U) << 1 |
                          (assigned->address.base & 16U);
    append_byte(job->encoding, X86_REX2_BYTE);
    append_byte(job->encoding, (form->map ? REX2_MAP_1 : 0) | fifth_bits | rex);
    return x86_cpu_level(&job->mode) < X86_CPU_IVYBRIDGE ? X86_NEEDS_APX : X86_OK;
}

static x86_error append_legacy_escape(const x86_job *job, const x86_form *form,
                                      const assigned_operands *assigned)
{
    static const uint8_t prefix_bytes[] = {0, 0x66, 0xf3, 0xf2};
    x86_encoding *encoding = job->encoding;
    if (form->prefix)
        append_byte(encoding, prefix_bytes[form->prefix]);

    unsigned rex = get_rex_bits(assigned) | (has_rex_w(job, form) ? REX_W : 0);
    if (UNLIKELY(((assigned->reg | assigned->address.index | assigned->address.base) & 16) |
                 (form->flags & X86_FORM_REX2)))
        return append_rex2(job, form, assigned, rex);
    if (rex || job->prefixes[X86_SLOT_SCHEME] || has_new_byte_register(job, form)) {
        if (UNLIKELY(job->prefixes[X86_SLOT_SCHEME] == X86_REX2))
            return append_rex2(job, form, assigned, rex);
        if ((job->traits[0] | job->traits[1]) & TRAIT(X86_CLASS_GPR8_HIGH))
            return X86_HIGH_BYTE_WITH_REX;
        if (job->mode.bits == 64) {
            append_byte(encoding, REX | rex);
        } else {
            /* Outside 64-bit mode, AMD's processors reach cr8 through a lock prefix. */
            if (x86_cpu_level(&job->mode) < X86_CPU_X64)
                return X86_NEEDS_64_BITS;
            if (job->prefixes[X86_SLOT_LOCK])
                return X86_LOCK_WITH_CR8;
            append_byte(encoding, x86_prefixes[X86_LOCK].byte);
        }
    }
    if (form->map)
        append_byte(encoding, X86_OPCODE_ESCAPE);
    if (form->map > 1)
        append_byte(encoding, form->map == 2 ? 0x38 : 0x3a);
    return X86_OK;
}

/* VEX and EVEX store their register bits inverted, which ~ shows here:
 *
 *     c5                       ~R ~vvvv L pp
 *     c4  ~R ~X ~B map         W ~vvvv L pp
 *     62  ~R ~X ~B ~R' B4 map  W ~vvvv ~X4 pp  z L'L b ~V' mask
 *
 * In a promoted instruction, the last byte is instead 0 0 0 ND ~V' NF 0 0, or 0 0 0 0 condition.
 */
static x86_error append_vex(const x86_job *job, const x86_form *form,
                            const assigned_operands *assigned)
{
    x86_encoding *encoding = job->encoding;
    x86_prefix requested = job->prefixes[X86_SLOT_SCHEME];
    unsigned rex = get_rex_bits(assigned);
    unsigned w = form->flags & X86_FORM_W ? VEX_W : 0;
    unsigned last = (~assigned->vvvv & 15) << 3 | (unsigned)form->vector_length << 2 | form->prefix;
    if (form->map == 1 && !w && !(rex & (REX_X | REX_B)) && requested != X86_VEX3) {
        append_byte(encoding, VEX2_BYTE);
        append_byte(encoding, (~rex & REX_R) << 5 | last);
        return X86_OK;
    }
    append_byte(encoding, form->scheme == X86_SCHEME_XOP ? XOP_BYTE : VEX3_BYTE);
    append_byte(encoding, (~rex & 7) << 5 | form->map);
    append_byte(encoding, w | last);
    return requested == X86_VEX2 ? X86_NEEDS_VEX3 : X86_OK;
}

/* The configure scripts of FFmpeg and x264 reject an assembler that rejects this invalid store:
 * vmovdqa32 [eax]{k1}{z}, zmm0. They never run it. */
__attribute__((cold, noinline)) static bool is_configure_probe(const x86_instruction *instruction)
{
    const x86_operand *memory = &instruction->operands[0];
    return instruction->mnemonic == x86_find_mnemonic(STRING("vmovdqa32")) &&
           memory->reg == X86_REGISTER(X86_CLASS_GPR32, 0) && !memory->index &&
           x86_is_number(memory) && !memory->value && X86_NUMBER_OF(memory->mask) == 1 &&
           instruction->operands[1].reg == X86_REGISTER(X86_CLASS_ZMM, 0);
}

static x86_error check_evex(const x86_job *job, const x86_form *form,
                            const assigned_operands *assigned)
{
    const x86_instruction *instruction = job->instruction;
    const x86_operand *destination = &instruction->operands[0];
    bool is_masked = X86_NUMBER_OF(destination->mask);
    if (instruction->rounding && assigned->memory)
        return X86_ROUNDING_WITH_MEMORY;
    if (destination->flags & X86_ZEROING && destination->kind == X86_OPERAND_MEMORY) {
        if (!is_configure_probe(instruction))
            return X86_ZEROING_MEMORY;
        x86_warn(job, X86_WARN_ZEROING_MEMORY);
    }
    if (destination->flags & X86_ZEROING && !is_masked)
        return X86_ZEROING_WITHOUT_MASK;
    return form->flags & X86_FORM_NEEDS_MASK && !is_masked ? X86_MASK_MISSING : X86_OK;
}

/* General registers 16 to 31 have B4 and X4, instead of the bits that vector registers borrow. */
static void apply_extended_registers(const x86_job *job, const x86_form *form,
                                     const assigned_operands *assigned, uint8_t prefix[static 4])
{
    enum {
        B4 = 0x08,
        NOT_X3 = 0x40,
        NOT_X4 = 0x04,
        NOT_V4 = 0x08
    };
    const x86_address *address = &assigned->address;
    if (address->base & 16)
        prefix[1] |= B4 | (address->index & 8 ? 0 : NOT_X3);
    if (address->index & 16 && job->traits[form->rm_operand] & TRAIT_MEMORY) {
        prefix[2] ^= NOT_X4;
        prefix[3] |= assigned->vvvv & 16 ? 0 : NOT_V4;
    }
}

static void apply_promoted_bits(const x86_job *job, const x86_form *form, uint8_t prefix[static 4])
{
    if (form->flags & X86_FORM_CONDITIONAL) {
        prefix[2] ^= (uint8_t)((~(unsigned)job->instruction->default_flags & 15U) << 3);
        prefix[3] = 0;
    }
    prefix[3] |= (uint8_t)(form->evex_bits | (job->prefixes[X86_SLOT_NO_FLAGS] ? X86_EVEX_NF : 0) |
                           (job->prefixes[X86_SLOT_ZERO_UPPER] ? X86_EVEX_ND : 0));
}

static x86_error append_evex(const x86_job *job, const x86_form *form,
                             const assigned_operands *assigned)
{
    const x86_instruction *instruction = job->instruction;
    const x86_operand *destination = &instruction->operands[0];

    /* The fifth bit of r/m borrows X, and that of a vector index borrows V'. */
    unsigned rex = get_rex_bits(assigned) | (assigned->address.base & 16U) >> 3;
    unsigned last = (~(assigned->vvvv | assigned->address.index) & 16) >> 1;
    last |= X86_NUMBER_OF(destination->mask) | (destination->flags & X86_ZEROING ? EVEX_Z : 0);
    if (instruction->rounding == X86_ROUNDING_SAE)
        last |= EVEX_B;
    else if (instruction->rounding)
        last |= EVEX_B | (instruction->rounding - (unsigned)X86_ROUNDING_NEAREST) << 5;
    else
        last |= (unsigned)form->vector_length << 5;
    if (assigned->memory && assigned->memory->broadcast)
        last |= EVEX_B;

    x86_encoding *encoding = job->encoding;
    append_byte(encoding, X86_EVEX_BYTE);
    append_byte(encoding, (~rex & 7) << 5 | (~assigned->reg & 16) | form->map);
    append_byte(encoding, (form->flags & X86_FORM_W ? VEX_W : 0) | (~assigned->vvvv & 15) << 3 |
                              EVEX_FIXED | form->prefix);
    append_byte(encoding, last);
    uint8_t *prefix = encoding->bytes + encoding->size - 4;
    if (UNLIKELY(job->traits[form->rm_operand] & (TRAITS_GENERAL | TRAIT_EXTENDED_ADDRESS)))
        apply_extended_registers(job, form, assigned, prefix);
    if (UNLIKELY(form->flags & X86_FORM_PROMOTED))
        apply_promoted_bits(job, form, prefix);
    return check_evex(job, form, assigned);
}

/* ---- Displacements and immediates ---- */

/* Writes a number, or leaves a field for the assembler. */
static void append_value(const x86_job *job, const x86_operand *operand, int64_t value,
                         unsigned size, x86_field_kind kind, unsigned effective_size)
{
    x86_encoding *encoding = job->encoding;
    if (!x86_is_number(operand) || kind >= X86_FIELD_RELATIVE) {
        uint8_t index = (uint8_t)(operand - job->instruction->operands);
        encoding->fields[encoding->field_count++] = (x86_field){
            encoding->size, (uint8_t)size, index, (uint8_t)kind, (uint8_t)effective_size};
        value = 0;
    }
    /* One store of all eight bytes is quicker than a loop, and there is always space for it. */
    uint64_t bytes = htole64((uint64_t)value);
    memcpy(encoding->bytes + encoding->size, &bytes, sizeof bytes);
    encoding->size += (uint8_t)size;
}

static void check_displacement(const x86_job *job, int64_t value, const x86_address *address,
                               unsigned effective_size)
{
    /* An 8-bit displacement has been divided by its stride. */
    unsigned size = address->displacement_size;
    if ((size && x86_is_changed_by_extension(address->displacement, size, effective_size)) ||
        x86_is_changed_by_extension(value, 4, effective_size))
        x86_warn(job, X86_WARN_DISPLACEMENT_OVERFLOW);
    else if (!x86_wraps_into(value, effective_size))
        x86_warn(job, X86_WARN_ADDRESS_WRAPS);
}

static unsigned get_effective_address_size(const x86_job *job, const x86_form *form)
{
    return job->address_bits == 64 && x86_is_narrow_lea(form) ? 4 : job->address_bits / 8;
}

static void append_address(const x86_job *job, const x86_form *form,
                           const assigned_operands *assigned)
{
    const x86_address *address = &assigned->address;
    append_byte(job->encoding, address->modrm | assigned->reg % 8 << 3);
    if (!assigned->memory)
        return;
    if (address->has_sib)
        append_byte(job->encoding, address->sib);

    const x86_operand *memory = assigned->memory;
    unsigned size = address->displacement_size;
    unsigned address_size = job->address_bits / 8;
    if (UNLIKELY(memory->value != (int16_t)memory->value || memory->displacement_size) &&
        x86_is_number(memory))
        check_displacement(job, memory->value, address, get_effective_address_size(job, form));
    if (address->is_rip_relative)
        append_value(job, memory, 0, size, X86_FIELD_RELATIVE,
                     get_effective_address_size(job, form));
    else if (size)
        append_value(job, memory, address->displacement, size,
                     size < address_size ? X86_FIELD_SIGNED : X86_FIELD_WRAPPING,
                     get_effective_address_size(job, form));
}

static unsigned get_operand_size(const x86_job *job, const x86_form *form)
{
    return (form->operand_bits ? form->operand_bits : job->mode.bits) / 8U;
}

static bool has_byte_destination(const x86_form *form)
{
    const x86_pattern *destination = &x86_patterns[form->patterns[0]];
    return destination->size == 1 && !(destination->tolerated & TRAIT_IMMEDIATE);
}

static void check_immediate(const x86_job *job, const x86_form *form, x86_tail tail, int64_t value,
                            unsigned size)
{
    if (tail != X86_TAIL_SIGNED) {
        /* An operation of the immediate's own size is correct modulo that size. A port number, a
         * count or a selector is not. */
        bool is_modular = size > 1 || (tail != X86_TAIL_UNSIGNED && has_byte_destination(form));
        if (!x86_wraps_into(value, size) && !is_modular)
            x86_warn(job, X86_WARN_IMMEDIATE_OVERFLOW);
        else if (!x86_wraps_into(value, size) || (tail == X86_TAIL_UNSIGNED && value < 0))
            x86_warn(job, X86_WARN_BYTE_OVERFLOW + (unsigned)__builtin_ctz(size));
        return;
    }
    /* 0xffff is as good as -1 for a 16-bit operation. */
    unsigned operand_size = get_operand_size(job, form);
    /* The byte may have been chosen for the value's low half, and is then not what is too small. */
    bool is_byte_too_small = size == 1 && (operand_size < 8 || value == (int32_t)value);
    if (x86_is_changed_by_extension(value, size, operand_size))
        x86_warn(job, is_byte_too_small ? X86_WARN_SIGNED_BYTE_OVERFLOW
                                        : X86_WARN_SIGNED_DWORD_OVERFLOW);
    else if (!x86_wraps_into(value, operand_size))
        x86_warn(job, X86_WARN_BYTE_OVERFLOW + (unsigned)__builtin_ctz(operand_size));
}

static x86_error append_tail(const x86_job *job, const x86_form *form, unsigned index)
{
    const x86_operand *operand = &job->instruction->operands[index];
    const x86_pattern *pattern = &x86_patterns[form->patterns[index]];
    x86_tail tail = pattern->tail;
    if (tail == X86_TAIL_REGISTER) {
        append_byte(job->encoding, X86_NUMBER_OF(operand->reg) << 4);
        return X86_OK;
    }
    if (UNLIKELY(tail == X86_TAIL_NEGATED)) {
        append_byte(job->encoding,
                    -(unsigned)operand->value % (form->flags & X86_FORM_W ? 64 : 32));
        return operand->value_kind > X86_VALUE_UNKNOWN ? X86_COUNT_IS_ADDRESS : X86_OK;
    }
    if (tail == X86_TAIL_RELATIVE) {
        /* Outside 64-bit mode, a near branch wraps around with the instruction pointer. */
        bool is_signed = pattern->size == 1 || job->mode.bits == 64;
        append_value(job, operand, 0, pattern->size, X86_FIELD_RELATIVE,
                     is_signed ? 8 : pattern->size);
        return X86_OK;
    }

    unsigned size = tail == X86_TAIL_OFFSET ? job->address_bits / 8 : pattern->size;
    if (x86_is_number(operand) && (uint64_t)operand->value > INT8_MAX)
        check_immediate(job, form, tail, operand->value, size);
    append_value(job, operand, operand->value, size,
                 tail == X86_TAIL_SIGNED && size == 4 ? X86_FIELD_SIGNED : X86_FIELD_WRAPPING,
                 tail == X86_TAIL_SIGNED ? get_operand_size(job, form) : size);
    if (tail != X86_TAIL_FAR)
        return X86_OK;
    append_value(job, operand, 0, 2, X86_FIELD_SEGMENT, 2);
    return x86_is_number(operand) ? X86_FAR_NUMBER : X86_OK;
}

static x86_error append_tails(const x86_job *job, const x86_form *form)
{
    /* A far address is written segment first, but stored offset first. */
    unsigned swap = job->traits[0] & TRAIT_BEFORE_COLON ? 1 : 0;
    x86_error error = X86_OK;
    for (unsigned rest = form->tail_operands; rest && !error; rest &= rest - 1)
        error = append_tail(job, form, (unsigned)__builtin_ctz(rest) ^ swap);
    return error;
}

/* ---- The whole instruction ---- */

static void warn_of_obsolete(const x86_job *job, const x86_form *form)
{
    if (!(form->flags & X86_FORM_NEVER_BUILT) && form->cpu == x86_cpu_level(&job->mode))
        x86_warn(job, X86_WARN_OBSOLETE_VALID);
    else if (form->flags & X86_FORM_NOW_NOP)
        x86_warn(job, X86_WARN_OBSOLETE_NOP);
    else
        x86_warn(job, X86_WARN_OBSOLETE_REMOVED);
}

/* In a vector instruction with EVEX, only the destination has to differ from the others. */
static void check_overlap(const x86_job *job, const x86_form *form,
                          const assigned_operands *assigned)
{
    unsigned source = assigned->memory ? assigned->address.index : assigned->address.base;
    bool has_source = !(job->traits[form->rm_operand] & TRAIT_MEMORY);
    bool has_vvvv = form->locations & X86_LOCATION_VVVV;
    bool overlaps_reg =
        (has_source && assigned->reg == source) || (has_vvvv && assigned->reg == assigned->vvvv);
    bool is_pairwise = form->scheme != X86_SCHEME_EVEX || form->flags & X86_FORM_PROMOTED;
    if ((form->locations & X86_LOCATION_REG && overlaps_reg) ||
        (is_pairwise && assigned->vvvv == source))
        x86_warn(job, X86_WARN_REGISTERS_OVERLAP);
}

static x86_error append_prefixes(const x86_job *job, const x86_form *form,
                                 const assigned_operands *assigned)
{
    if (job->mode.bits != 64 && needs_64_bits(job, form))
        return X86_NEEDS_64_BITS;
    if (UNLIKELY(has_rare_prefixes(job, form))) {
        x86_error error = check_rare_prefixes(job, form, assigned->memory);
        if (error)
            return error;
        append_rare_prefixes(job, form, job->encoding);
    }
    if (has_operand_size_byte(job, form))
        append_byte(job->encoding, OPERAND_SIZE_BYTE);
    if (has_address_size_byte(job, form))
        append_byte(job->encoding, ADDRESS_SIZE_BYTE);
    return X86_OK;
}

static x86_error append_escape(const x86_job *job, const x86_form *form,
                               const assigned_operands *assigned)
{
    if (form->scheme == X86_SCHEME_LEGACY)
        return append_legacy_escape(job, form, assigned);
    return form->scheme == X86_SCHEME_EVEX ? append_evex(job, form, assigned)
                                           : append_vex(job, form, assigned);
}

static void append_opcode(x86_encoding *encoding, const x86_form *form,
                          const assigned_operands *assigned)
{
    if (UNLIKELY(form->flags & X86_FORM_SKIP_JUMP)) {
        append_byte(encoding, form->opcode ^ 1U); /* the opposite condition */
        append_byte(encoding, 1U + x86_patterns[form->patterns[0]].size);
        append_byte(encoding, X86_OPCODE_NEAR_JUMP);
    } else {
        append_byte(encoding,
                    form->opcode +
                        (form->locations & X86_LOCATION_OPCODE ? assigned->address.base % 8U : 0));
    }
}

/* Runs before the immediate is written. Only a promoted form can be too long without a prefix that
 * the source asks for. */
static x86_error check_rare_form(const x86_job *job, const x86_form *form,
                                 const assigned_operands *assigned)
{
    unsigned size = job->encoding->size;
    if (form->tail_operands)
        size += x86_patterns[form->patterns[__builtin_ctz(form->tail_operands)]].size;
    if (form->flags & X86_FORM_OBSOLETE)
        warn_of_obsolete(job, form);
    if (form->flags & X86_FORM_DISTINCT)
        check_overlap(job, form, assigned);
    return form->flags & X86_FORM_PROMOTED && size > X86_MAX_INSTRUCTION_SIZE ? X86_TOO_LONG
                                                                              : X86_OK;
}

x86_error x86_append_instruction(const x86_job *job, const x86_form *form)
{
    assigned_operands assigned = {};
    x86_error error = assign_operands(job, form, &assigned);
    if (!error)
        error = append_prefixes(job, form, &assigned);
    if (error || !job->instruction->mnemonic)
        return error;
    error = append_escape(job, form, &assigned);
    if (error)
        return error;

    append_opcode(job->encoding, form, &assigned);
    if (form->locations & (X86_LOCATION_REG | X86_LOCATION_RM))
        append_address(job, form, &assigned);
    if (form->flags & X86_FORM_SUFFIX)
        append_byte(job->encoding, form->suffix);
    if (UNLIKELY(form->flags & (X86_FORM_OBSOLETE | X86_FORM_DISTINCT | X86_FORM_PROMOTED)))
        error = check_rare_form(job, form, &assigned);
    return error ? error : append_tails(job, form);
}

x86_error x86_run_job(x86_job *job)
{
    static const x86_form prefixes_alone;
    x86_error error = x86_classify_operands(job);
    if (error)
        return error;
    if (UNLIKELY(!job->instruction->mnemonic) &&
        (job->prefixes[X86_SLOT_NO_FLAGS] || job->prefixes[X86_SLOT_ZERO_UPPER]))
        return X86_WRONG_SCHEME;
    if (UNLIKELY(!job->instruction->mnemonic))
        return job->prefixes[X86_SLOT_SCHEME] > X86_REX
                   ? X86_WRONG_SCHEME
                   : x86_append_instruction(job, &prefixes_alone);
    const x86_form *form = x86_choose_form(job);
    return form ? x86_append_instruction(job, form) : X86_NO_FORM;
}

/* Inlining every step saves about a fifteenth of the work. */
__attribute__((flatten)) bool x86_encode(const x86_instruction *instruction, const x86_mode *mode,
                                         int64_t address, x86_encoding *encoding)
{
    x86_job job;
    x86_start_job(&job, instruction, mode, address, encoding);
    return x86_run_job(&job) == X86_OK;
}
