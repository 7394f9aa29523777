/* What the steps of encoding share: choosing a form (match.c), laying out its address (address.c),
 * writing its bytes (encode.c), and saying why one of these failed (explain.c). */
#pragma once

#include "x86/prefixes.h"
#include "x86/table.h"

typedef enum {
    X86_OK,
    X86_NO_FORM,
    /* Why a form whose patterns match is not chosen. Of several, the last is the most specific. */
    X86_NOT_APPLICABLE,
    X86_KEYWORD_MISSING,
    X86_WRONG_OPERAND_SIZE_PREFIX,
    X86_WRONG_ADDRESS_SIZE_PREFIX,
    X86_WRONG_BROADCAST,
    X86_WRONG_SCHEME,
    X86_WRONG_NO_FLAGS_PREFIX,
    X86_WRONG_ZERO_UPPER_PREFIX,
    X86_WRONG_CPU,
    X86_WRONG_REPEAT_PREFIX,
    /* Errors in an address. */
    X86_MIXED_ADDRESS_SIZES,
    X86_BAD_ADDRESS_REGISTER,
    X86_BAD_16_BIT_ADDRESS,
    X86_BAD_SCALE,
    X86_STACK_POINTER_AS_INDEX,
    X86_BAD_DISPLACEMENT_SIZE,
    X86_CANNOT_BE_RIP_RELATIVE,
    X86_ADDRESS_OUT_OF_RANGE,
    /* Errors in the whole instruction. */
    X86_NEEDS_64_BITS,
    X86_HIGH_BYTE_WITH_REX,
    X86_NEEDS_VEX3,
    X86_NEEDS_APX,
    X86_BAD_SEGMENT_PREFIX,
    X86_LOCK_WITH_CR8,
    X86_ROUNDING_WITH_MEMORY,
    X86_ZEROING_WITHOUT_MASK,
    X86_ZEROING_MEMORY,
    X86_MASK_MISSING,
    X86_FAR_NUMBER,
    X86_COUNT_IS_ADDRESS,
    X86_TOO_LONG,
} x86_error;

typedef enum {
    X86_WARN_BYTE_OVERFLOW,
    X86_WARN_WORD_OVERFLOW,
    X86_WARN_DWORD_OVERFLOW,
    X86_WARN_SIGNED_BYTE_OVERFLOW,
    X86_WARN_SIGNED_DWORD_OVERFLOW,
    X86_WARN_IMMEDIATE_OVERFLOW,
    X86_WARN_DISPLACEMENT_OVERFLOW,
    X86_WARN_ADDRESS_WRAPS,
    X86_WARN_NOT_LOCKABLE,
    X86_WARN_LOCK_REDUNDANT,
    X86_WARN_CANNOT_ELIDE,
    X86_WARN_ELISION_NEEDS_LOCK,
    X86_WARN_BND_DROPPED,
    X86_WARN_OPERAND_SIZE_PREFIX,
    X86_WARN_OPERAND_SIZE_CONFLICT,
    X86_WARN_SEGMENT_IGNORED,
    X86_WARN_ABSOLUTE_NOT_RELATIVE,
    X86_WARN_DISPLACEMENT_SIZE_IGNORED,
    X86_WARN_REGISTERS_NOT_RELATIVE,
    X86_WARN_REGISTER_SIZE_IGNORED,
    X86_WARN_REGISTERS_OVERLAP,
    X86_WARN_ZEROING_MEMORY,
    X86_WARN_OBSOLETE_VALID,
    X86_WARN_OBSOLETE_NOP,
    X86_WARN_OBSOLETE_REMOVED,
    X86_WARNING_COUNT,
} x86_warning;

enum {
    X86_MAX_INSTRUCTION_SIZE = 15,
    X86_EVEX_BYTE = 0x62,
    X86_REX2_BYTE = 0xd5,
};

/* The numbers of the last two segment registers. */
enum {
    X86_SEGMENT_FS = 4,
    X86_SEGMENT_GS,
};

/* One instruction on its way to bytes. */
typedef struct {
    const x86_instruction *instruction;
    /* Copies of what nearly every step reads. */
    x86_mode mode;
    x86_prefix prefixes[X86_PREFIX_SLOTS];
    x86_register segment;
    int64_t address;
    x86_encoding *encoding;
    unsigned address_bits;
    x86_traits traits[X86_MAX_OPERANDS];
} x86_job;

/* The mod and r/m fields, and all that follows from them. */
typedef struct {
    uint8_t modrm;
    uint8_t sib;
    bool has_sib;
    bool is_rip_relative;
    uint8_t base; /* register numbers, whose high bits go into a prefix */
    uint8_t index;
    uint8_t displacement_size;
    int64_t displacement; /* divided by the stride, if it takes one byte */
} x86_address;

/* Field by field: building the job whole and copying it took two fifths of the encoder's time. */
static inline void x86_start_job(x86_job *job, const x86_instruction *instruction,
                                 const x86_mode *mode, int64_t address, x86_encoding *encoding)
{
    job->instruction = instruction;
    job->mode = *mode;
    memcpy(job->prefixes, instruction->prefixes, sizeof job->prefixes);
    job->segment = instruction->segment;
    job->address = address;
    job->encoding = encoding;
    encoding->size = 0;
    encoding->field_count = 0;
    encoding->warnings = 0;
    encoding->is_relaxable_jump = false;
}

static inline bool x86_has_prefixes(const x86_job *job)
{
    uint64_t all;
    memcpy(&all, job->prefixes, sizeof all);
    return all != 0;
}

/* The operand size that o16, o32, o64 or osp selects, or 0 without such a prefix. */
static inline unsigned x86_get_prefix_operand_bits(const x86_job *job)
{
    x86_prefix prefix = job->prefixes[X86_SLOT_OPERAND_SIZE];
    if (prefix == X86_OSP)
        return job->mode.bits == 16 ? 32 : 16;
    return prefix ? 16U << (prefix - X86_O16) : 0;
}

static inline void x86_warn(const x86_job *job, x86_warning warning)
{
    job->encoding->warnings |= 1U << warning;
}

static inline bool x86_is_number(const x86_operand *operand)
{
    return operand->value_kind == X86_VALUE_NUMBER && !(operand->flags & X86_SELF_RELATIVE);
}

/* For an address without registers: whether sign-extending 32 bits cannot give it. */
static inline bool x86_needs_64_bit_offset(const x86_job *job, const x86_operand *memory)
{
    return memory->value != (int32_t)memory->value && job->address_bits == 64 &&
           x86_is_number(memory);
}

static inline bool x86_is_vector(x86_register reg)
{
    return X86_CLASS_OF(reg) >= X86_CLASS_XMM && X86_CLASS_OF(reg) <= X86_CLASS_ZMM;
}

static inline x86_register x86_get_index(const x86_operand *operand)
{
    return operand->scale ? operand->index : 0;
}

/* A `lea` with a 16- or 32-bit destination discards the upper bits of the address. */
static inline bool x86_is_narrow_lea(const x86_form *form)
{
    return !form->map && form->opcode == X86_OPCODE_LEA && form->operand_bits < 64;
}

/* Fills in the job's address_bits and traits. */
x86_error x86_classify_operands(x86_job *job);
/* In bytes. Zero for the registers whose size depends on the instruction. */
unsigned x86_register_size(x86_register reg);
bool x86_patterns_fit(const x86_job *job, const x86_form *form);
/* What, apart from its patterns and the mode, speaks against a form. */
x86_error x86_check_form(const x86_job *job, const x86_form *form);
/* nullptr if none fits. */
const x86_form *x86_choose_form(const x86_job *job);

/* Zero if the registers, the prefix and the mode leave no size. */
unsigned x86_choose_address_bits(const x86_job *job, const x86_operand *memory);
bool x86_uses_rip_relative(const x86_job *job, const x86_operand *memory);
/* `extra_index` is the index that bndldx and bndstx can take as an operand of its own. */
x86_error x86_lay_out_address(const x86_job *job, const x86_form *form, const x86_operand *memory,
                              x86_register extra_index, unsigned stride, x86_address *address);

/* The size of a relaxed jump's short form, prefixes included. */
unsigned x86_short_jump_size(const x86_job *job, const x86_form *form);
x86_error x86_append_instruction(const x86_job *job, const x86_form *form);
x86_error x86_run_job(x86_job *job);
