/* The x86 encoder: names and operands in, bytes out.
 *
 * Where several encodings are equivalent, the choice is NASM's. The encoder is a pure function that
 * knows no symbols: it returns the offset of each field that needs an address. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum {
    X86_MAX_OPERANDS = 5,
    X86_MAX_FIELDS = 3,
    X86_ENCODING_CAPACITY = 32, /* prefixes can take an instruction past the processor's 15 bytes */
};

/* ---- Names ---- */

typedef enum : uint8_t {
    X86_CLASS_NONE,
    X86_CLASS_GPR8,      /* al to r31b, with spl, bpl, sil and dil as 4 to 7 */
    X86_CLASS_GPR8_HIGH, /* ah, ch, dh and bh, as 4 to 7 */
    X86_CLASS_GPR16,
    X86_CLASS_GPR32,
    X86_CLASS_GPR64,
    X86_CLASS_SEGMENT,
    X86_CLASS_CONTROL,
    X86_CLASS_DEBUG,
    X86_CLASS_TEST,
    X86_CLASS_X87,
    X86_CLASS_MMX,
    X86_CLASS_XMM,
    X86_CLASS_YMM,
    X86_CLASS_ZMM,
    X86_CLASS_MASK,
    X86_CLASS_BOUND,
    X86_CLASS_TILE,
} x86_register_class;

/* A class and a number in the processor's order. Zero is no register. */
typedef uint16_t x86_register;

#define X86_REGISTER(class, number) ((x86_register)((unsigned)(class) << 5 | (unsigned)(number)))
#define X86_CLASS_OF(reg) ((x86_register_class)((reg) >> 5))
#define X86_NUMBER_OF(reg) ((unsigned)(reg) & 31U)

/* From 1 up to x86_mnemonic_count(). Zero is no instruction. */
typedef uint16_t x86_mnemonic;

/* From 1 up. Zero is no prefix. */
typedef uint8_t x86_prefix;

/* These take lower-case names, and return zero for an unknown one. A prefix that is written in
 * braces is looked up with them: "{evex}". */
x86_register x86_find_register(lode_string name);
x86_mnemonic x86_find_mnemonic(lode_string name);
x86_prefix x86_find_prefix(lode_string name);

/* What a name means to a later NASM or in the processor manuals, if the table lacks it. */
typedef enum : uint8_t {
    X86_NOT_UNSUPPORTED,
    X86_UNSUPPORTED_INSTRUCTION,
    X86_UNSUPPORTED_PREFIX,
    X86_UNSUPPORTED_REGISTER,
} x86_unsupported_kind;

x86_unsupported_kind x86_find_unsupported(lode_string name);

/* Whether NASM 2.16.03 lacks the name, so that existing sources may use it for a symbol. */
bool x86_is_new_mnemonic(x86_mnemonic mnemonic);
/* Whether it is one of r16 to r31, in any size. */
static inline bool x86_is_extended_register(x86_register reg)
{
    return reg & 16 && X86_CLASS_OF(reg) <= X86_CLASS_GPR64;
}

/* Whether it is a conditional comparison or test, which takes {dfv=...}. */
bool x86_takes_default_flags(x86_mnemonic mnemonic);
/* Parses the lower-case list in {dfv=of,sf,zf,cf}. False if `names` is not a list of these. */
[[nodiscard]] bool x86_parse_default_flags(lode_string names, uint8_t *flags);

size_t x86_mnemonic_count(void);
lode_string x86_mnemonic_name(x86_mnemonic mnemonic);
void x86_append_register_name(lode_buffer *out, x86_register reg);

/* ---- Operands ---- */

typedef enum : uint8_t {
    X86_OPERAND_NONE,
    X86_OPERAND_REGISTER,
    X86_OPERAND_MEMORY,
    X86_OPERAND_IMMEDIATE,
} x86_operand_kind;

/* What is known of an immediate or a displacement. */
typedef enum : uint8_t {
    X86_VALUE_NUMBER,
    X86_VALUE_UNKNOWN,      /* the first pass has yet to meet a symbol in it */
    X86_VALUE_THIS_SECTION, /* an offset in the instruction's own section */
    X86_VALUE_ELSEWHERE,    /* an offset from another section or an external symbol */
} x86_value_kind;

typedef enum : uint16_t {
    X86_NO_OPERAND_FLAGS = 0,
    X86_STRICT = 1 << 0,
    X86_SHORT = 1 << 1,
    X86_NEAR = 1 << 2,
    X86_FAR = 1 << 3,
    X86_TO = 1 << 4,
    X86_BEFORE_COLON = 1 << 5, /* the 8 of "jmp 8:start" */
    X86_REL = 1 << 6,
    X86_ABS = 1 << 7,
    X86_NOSPLIT = 1 << 8,
    X86_SPLIT_ADDRESS = 1 << 9,  /* written as [base + displacement, index * scale] */
    X86_SELF_RELATIVE = 1 << 10, /* the value is an address minus one in this section */
    X86_ZEROING = 1 << 11,
    X86_REGISTER_SET = 1 << 12, /* "zmm4+3", with the 3 in `value` */
} x86_operand_flag;

/* An address with two registers can often be encoded in two ways. NASM goes by how it was
 * written: by whether the first register stood alone or was multiplied, and by whether terms of
 * one register were added together. */
typedef enum : uint8_t {
    X86_HINT_NONE,
    X86_HINT_BASE,
    X86_HINT_NOT_BASE,
    X86_HINT_SUMMED,
} x86_address_hint;

typedef struct {
    int64_t value;
    x86_operand_flag flags;
    x86_register reg; /* the register, or an address's base */
    x86_register index;
    x86_register hint_register; /* the first register written in the address */
    x86_register mask;          /* {k1} */
    x86_operand_kind kind;
    x86_value_kind value_kind;
    x86_address_hint hint;
    uint8_t scale;             /* of the index, as written: 3, 5 and 9 occur */
    uint8_t size;              /* in bytes, from "byte" to "zword"; 0 if not written */
    uint8_t displacement_size; /* the same, written inside the brackets */
    uint8_t broadcast;         /* the N of {1toN}, or 0 */
} x86_operand;

/* ---- Instructions ---- */

typedef enum : uint8_t {
    X86_ROUNDING_NONE,
    X86_ROUNDING_NEAREST,
    X86_ROUNDING_DOWN,
    X86_ROUNDING_UP,
    X86_ROUNDING_ZERO,
    X86_ROUNDING_SAE, /* suppresses exceptions only */
} x86_rounding;

constexpr int X86_PREFIX_SLOTS = 8;

typedef struct {
    x86_mnemonic mnemonic; /* zero for a line of prefixes alone */
    uint8_t operand_count;
    x86_rounding rounding;
    uint8_t rounding_operand; /* the operand that it was written after */
    bool is_segment_a_prefix; /* "fs mov", which `default rel` still applies to */
    x86_register segment;     /* an override, before the mnemonic or in an address */
    alignas(8) x86_prefix prefixes[X86_PREFIX_SLOTS]; /* set by x86_add_prefix() */
    uint8_t default_flags; /* OF, SF, ZF and CF, from bit 3 down, if the condition is false */
    x86_operand operands[X86_MAX_OPERANDS];
} x86_instruction;

typedef enum {
    X86_PREFIX_ADDED,
    X86_PREFIX_REDUNDANT,
    X86_PREFIX_CONFLICTS,
} x86_prefix_result;

x86_prefix_result x86_add_prefix(x86_instruction *instruction, x86_prefix prefix);

typedef enum : uint8_t {
    X86_OPTIMIZE_NONE,       /* -O0 */
    X86_OPTIMIZE_IMMEDIATES, /* -O1 */
    X86_OPTIMIZE_ALL,        /* -Ox */
} x86_optimization;

/* What directives and options have set. */
typedef struct {
    uint8_t bits;
    x86_optimization optimization;
    uint8_t cpu; /* set by x86_select_cpu(); zero allows everything */
    bool default_rel;
    bool is_fs_relative; /* these two replace default_rel for [fs:x] and [gs:x] */
    bool is_gs_relative;
    bool default_bnd;
} x86_mode;

/* Takes a lower-case word of the `cpu` directive. False if there is no such level. */
[[nodiscard]] bool x86_select_cpu(x86_mode *mode, lode_string name);
/* Whether the chosen cpu has the 16-, 32- or 64-bit mode. */
bool x86_cpu_has_bits(const x86_mode *mode, unsigned bits);

/* ---- Encoding ---- */

/* The few that are known outside the table. */
enum {
    X86_OPCODE_ESCAPE = 0x0f,
    X86_OPCODE_NEAR_CONDITIONAL = 0x80, /* after the escape, and plus the condition */
    X86_OPCODE_LEA = 0x8d,
    X86_OPCODE_CALL = 0xe8,
    X86_OPCODE_NEAR_JUMP = 0xe9,
    X86_OPCODE_SHORT_JUMP = 0xeb,
};

typedef enum : uint8_t {
    X86_FIELD_WRAPPING, /* an absolute value, as wide as its destination */
    X86_FIELD_SIGNED,   /* an absolute value that the processor sign-extends */
    X86_FIELD_RELATIVE, /* a distance from the end of the instruction */
    X86_FIELD_SEGMENT,  /* the segment of the operand, in "call far label" */
} x86_field_kind;

/* Bytes left zero for the assembler to fill or relocate: every relative field, and every other
 * one whose operand is not a plain number. */
typedef struct {
    uint8_t offset;
    uint8_t size;
    uint8_t operand;
    x86_field_kind kind;
    uint8_t effective_size; /* of the value that the processor uses, after any sign extension */
} x86_field;

/* The value of the low `size` bytes, taken as signed. */
static inline int64_t x86_sign_extend(int64_t value, unsigned size)
{
    unsigned shift = 64 - 8 * size;
    return (int64_t)((uint64_t)value << shift) >> shift;
}

/* Whether the bits above the low `size` bytes are all zeros or all ones. */
static inline bool x86_wraps_into(int64_t value, unsigned size)
{
    return size == 8 || (uint64_t)(value >> (8 * size)) + 1 <= 1;
}

/* Whether storing `size` bytes of `value` and sign-extending them changes any of its low
 * `effective_size` bytes. */
static inline bool x86_is_changed_by_extension(int64_t value, unsigned size,
                                               unsigned effective_size)
{
    return effective_size > size &&
           x86_sign_extend(value, size) != x86_sign_extend(value, effective_size);
}

typedef struct {
    uint8_t bytes[X86_ENCODING_CAPACITY];
    uint8_t size;
    uint8_t field_count;
    x86_field fields[X86_MAX_FIELDS];
    uint32_t warnings; /* a bit for each x86_warning */
    /* A jump whose size depends on its distance: it is short exactly when x86_is_short_jump(). */
    bool is_relaxable_jump;
} x86_encoding;

/* Whether a jump at `address`, `short_size` bytes long in its short form, reaches `target`. */
static inline bool x86_is_short_jump(int64_t address, unsigned short_size, int64_t target)
{
    return (uint64_t)target - (uint64_t)address - short_size + 128 < 256;
}

/* `address` is the instruction's offset in its section. False if it has no encoding. */
[[nodiscard]] bool x86_encode(const x86_instruction *instruction, const x86_mode *mode,
                              int64_t address, x86_encoding *encoding);

/* For an encoding of 64-bit code. */
bool x86_has_rex2_prefix(const x86_encoding *encoding);

/* For a `field` after a ModRM byte in 64-bit code: its distance from the start of a REX2 prefix (4)
 * or of a promoted instruction's EVEX prefix (6), or else 0. This is the N of the relocations
 * R_X86_64_CODE_N_*, which tell the linker where the instruction that it may rewrite starts. */
unsigned x86_get_apx_code_size(const x86_encoding *encoding, const x86_field *field);

/* ---- Messages ---- */

typedef struct {
    lode_buffer message;
    lode_buffer hint; /* may be empty */
    int operand;      /* the index of the offending operand, or -1 for all of them */
} x86_explanation;

/* Selects the directives and options that a hint names. */
typedef enum : uint8_t {
    X86_SYNTAX_NASM,
    X86_SYNTAX_GNU,
} x86_syntax;

/* Explains why x86_encode() failed. The caller frees the buffers. */
x86_explanation x86_explain_failure(const x86_instruction *instruction, const x86_mode *mode,
                                    int64_t address, x86_syntax syntax);

typedef struct {
    const char *class_name; /* NASM's, as in -w-number-overflow */
    const char *message;
} x86_warning_text;

/* For one set bit of x86_encoding.warnings, given by its number. */
x86_warning_text x86_describe_warning(unsigned bit);
