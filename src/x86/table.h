/* The instruction table, as generate/ expands it from the files in table/ at build time.
 *
 * It is constant and holds no pointers, so it costs nothing at start-up. */
#pragma once

#include "x86/x86.h"

/* ---- Traits ----
 *
 * An operand is described by the set of its traits, and a form lists the traits that it tolerates
 * in each operand. The operand fits when its set is a subset, which takes one machine instruction
 * to test. That is why some traits are negative: "not 1" is what `shl eax, 1` does not tolerate.
 *
 * The difference of two traits is the set of those from the lower up to, but without, the higher.
 */
typedef uint64_t x86_traits;

#define TRAIT(bit) ((x86_traits)1 << (bit))

/* Every operand has one kind. Those of registers are the bits numbered by x86_register_class. */
constexpr x86_traits TRAIT_ABSENT = TRAIT(X86_CLASS_NONE);
constexpr x86_traits TRAIT_MEMORY = TRAIT(18);
#define TRAIT_VECTOR_INDEX(class) TRAIT(19 + (class) - X86_CLASS_XMM)
constexpr x86_traits TRAIT_IMMEDIATE = TRAIT(22);
constexpr unsigned TRAIT_KIND_COUNT = 23;
constexpr x86_traits TRAITS_KIND = TRAIT(TRAIT_KIND_COUNT) - 1;
constexpr x86_traits TRAITS_REGISTER = TRAIT_MEMORY - TRAIT(X86_CLASS_GPR8);
constexpr x86_traits TRAITS_GENERAL = TRAIT(X86_CLASS_SEGMENT) - TRAIT(X86_CLASS_GPR8);
constexpr x86_traits TRAITS_MEMORY = TRAIT_IMMEDIATE - TRAIT_MEMORY;

/* A register's number: 0 to 5 each have a trait, 6 to 15 share one, and so do 16 to 31. */
#define TRAIT_NUMBER(number) TRAIT(23 + (number))
constexpr x86_traits TRAIT_NUMBER_TO_15 = TRAIT_NUMBER(6);
constexpr x86_traits TRAIT_NUMBER_TO_31 = TRAIT_NUMBER(7);
constexpr x86_traits TRAITS_NUMBER_TO_15 = TRAIT_NUMBER_TO_31 - TRAIT_NUMBER(0);

/* The size keyword. Those from byte to zword follow in order, and then tword. */
constexpr x86_traits TRAIT_UNSIZED = TRAIT(31);
constexpr x86_traits TRAIT_BYTE = TRAIT(32);
constexpr x86_traits TRAIT_TWORD = TRAIT(39);
constexpr x86_traits TRAITS_SIZE = TRAIT(40) - TRAIT_UNSIZED;

constexpr x86_traits TRAIT_NOT_ONE = TRAIT(40);
constexpr x86_traits TRAIT_NOT_BYTE_AS_WORD =
    TRAIT(41); /* its low 16 bits are not a sign-extended byte */
constexpr x86_traits TRAIT_NOT_BYTE_AS_DWORD = TRAIT(42);
constexpr x86_traits TRAIT_NOT_UNSIGNED_DWORD = TRAIT(43);
constexpr x86_traits TRAIT_NOT_SIGNED_DWORD = TRAIT(44);
constexpr x86_traits TRAITS_VALUE = TRAIT(45) - TRAIT_NOT_ONE;

constexpr x86_traits TRAIT_NOT_OFFSET = TRAIT(45); /* an address that needs a ModRM byte */
constexpr x86_traits TRAIT_NO_DISTANCE = TRAIT(46);
constexpr x86_traits TRAIT_SHORT = TRAIT(47);
constexpr x86_traits TRAIT_NEAR = TRAIT(48);
constexpr x86_traits TRAIT_FAR = TRAIT(49);
constexpr x86_traits TRAIT_NO_MARK = TRAIT(50);
constexpr x86_traits TRAIT_TO = TRAIT(51);
constexpr x86_traits TRAIT_BEFORE_COLON = TRAIT(52);
constexpr x86_traits TRAIT_MASK = TRAIT(53);
constexpr x86_traits TRAIT_ZEROING = TRAIT(54);
constexpr x86_traits TRAIT_BROADCAST = TRAIT(55);
constexpr x86_traits TRAIT_ROUNDING = TRAIT(56);
constexpr x86_traits TRAIT_SAE = TRAIT(57);
constexpr x86_traits TRAIT_SET_OF_FOUR = TRAIT(58);
constexpr x86_traits TRAIT_IMPOSSIBLE = TRAIT(59);
constexpr x86_traits TRAIT_EXTENDED_ADDRESS = TRAIT(60); /* it uses one of r16 to r31 */

static inline x86_traits x86_size_trait(unsigned size)
{
    if (size == 0)
        return TRAIT_UNSIZED;
    return size == 10 ? TRAIT_TWORD : TRAIT_BYTE << __builtin_ctz(size);
}

static inline x86_traits x86_number_trait(unsigned number)
{
    if (number < 6)
        return TRAIT_NUMBER(number);
    return number < 16 ? TRAIT_NUMBER_TO_15 : TRAIT_NUMBER_TO_31;
}

/* ---- Forms ---- */

constexpr int X86_FORM_OPERANDS = 4;

/* Where an operand is encoded. One that also stands for an omitted operand has two locations. */
typedef enum : uint8_t {
    X86_LOCATION_NONE = 0,
    X86_LOCATION_REG = 1 << 0,
    X86_LOCATION_RM = 1 << 1,
    X86_LOCATION_VVVV = 1 << 2,
    X86_LOCATION_OPCODE = 1 << 3,
    X86_LOCATION_INDEX = 1 << 4,
    X86_LOCATION_TAIL = 1 << 5, /* after the address, as an x86_tail */
} x86_location;

typedef enum : uint8_t {
    X86_TAIL_WRAPPING,
    X86_TAIL_UNSIGNED,
    X86_TAIL_SIGNED, /* extended to the operand size */
    X86_TAIL_RELATIVE,
    X86_TAIL_FAR,      /* an offset, then its segment */
    X86_TAIL_OFFSET,   /* an address with no ModRM byte */
    X86_TAIL_REGISTER, /* in the high half of a byte */
    X86_TAIL_NEGATED,  /* a rotation count, for the opposite direction */
} x86_tail;

typedef struct {
    x86_traits tolerated;
    x86_location locations;
    x86_tail tail;
    uint8_t size;         /* of the memory or the tail, in bytes */
    uint8_t element_size; /* of a broadcast */
} x86_pattern;

typedef enum : uint8_t {
    X86_SCHEME_LEGACY,
    X86_SCHEME_VEX,
    X86_SCHEME_XOP,
    X86_SCHEME_EVEX,
} x86_scheme;

/* In NASM's order, in which each level has all the instructions of those before it. */
typedef enum : uint8_t {
    X86_CPU_8086 = 1,
    X86_CPU_186,
    X86_CPU_286,
    X86_CPU_386,
    X86_CPU_486,
    X86_CPU_PENTIUM,
    X86_CPU_P6,
    X86_CPU_KATMAI,
    X86_CPU_WILLAMETTE,
    X86_CPU_PRESCOTT,
    X86_CPU_X64,
    X86_CPU_NEHALEM,
    X86_CPU_WESTMERE,
    X86_CPU_SANDYBRIDGE,
    X86_CPU_IVYBRIDGE, /* and all later ones */
    X86_CPU_IA64,
    X86_CPU_DEFAULT,
    X86_CPU_ANY,
} x86_cpu;

/* Zero if there is no such level. */
x86_cpu x86_find_cpu(lode_string name);
const char *x86_cpu_name(x86_cpu cpu);

typedef enum : uint32_t {
    X86_FORM_W = 1 << 0,
    X86_FORM_NO_W = 1 << 1,   /* not even after o64 */
    X86_FORM_SUFFIX = 1 << 2, /* a fixed byte follows the address, or the opcode */
    X86_FORM_LOCK = 1 << 3,
    X86_FORM_ELIDES = 1 << 4, /* xacquire and xrelease apply, with lock */
    X86_FORM_ALWAYS_LOCKED = 1 << 5,
    X86_FORM_RELEASES = 1 << 6, /* xrelease applies, without lock */
    X86_FORM_BND = 1 << 7,
    X86_FORM_WAIT = 1 << 8,
    X86_FORM_SIB = 1 << 9,
    X86_FORM_SPLIT = 1 << 10,     /* base and index mean different things, so are never merged */
    X86_FORM_SKIP_JUMP = 1 << 11, /* the opposite condition, which skips a near jump */
    X86_FORM_OBSOLETE = 1 << 12,
    X86_FORM_NEVER_BUILT = 1 << 13,
    X86_FORM_NOW_NOP = 1 << 14,
    X86_FORM_NEEDS_MASK = 1 << 15,
    X86_FORM_DISTINCT = 1 << 16, /* faults if its registers overlap */
    X86_FORM_BY_FOUR = 1 << 17,  /* only multiples of four get an 8-bit displacement, as in NASM */
    X86_FORM_REPEAT = 1 << 18,   /* has rep, written or not */
    /* These decide whether the form is chosen. */
    X86_FORM_OPTIMIZED = 1 << 19, /* only at -Ox */
    X86_FORM_RELAXED = 1 << 20,   /* a short jump, if it reaches */
    X86_FORM_RELAXED_AT_O0 = 1 << 21,
    X86_FORM_LATE_VEX = 1 << 22, /* newer than its EVEX twin, so used only on request */
    X86_FORM_NO_ELISION = 1 << 23,
    X86_FORM_EXACT_SIZE = 1 << 24, /* a prefix cannot override its operand size */
    X86_FORM_NEEDS_KEYWORD =
        1 << 25,           /* only a size keyword distinguishes it from the other forms */
    X86_FORM_NF = 1 << 26, /* accepts {nf} */
    X86_FORM_ZU = 1 << 27, /* accepts {zu} */
    /* These describe the forms of APX. */
    X86_FORM_REX2 = 1 << 28,        /* always has that prefix */
    X86_FORM_PROMOTED = 1 << 29,    /* a legacy or VEX instruction with an EVEX prefix */
    X86_FORM_CONDITIONAL = 1 << 30, /* has default flags in vvvv, and a condition for a mask */
    X86_FORM_NEW = 1U << 31,        /* NASM 2.16.03 lacks it */
} x86_form_flag;

/* The map of most promoted instructions. */
constexpr unsigned X86_MAP_APX = 4;

/* In the last byte of a promoted instruction's EVEX prefix. */
enum {
    X86_EVEX_NF = 0x04, /* leaves the flags unchanged */
    X86_EVEX_ND = 0x10, /* has a new destination in vvvv, or zeroes the destination's upper bits */
};

/* A shape contains the kinds of the first two operands, the number of operands and the mode. As
 * with traits, a subset matches, so one test excludes nearly all the forms of a mnemonic. */
#define SHAPE_COUNT(count) ((uint64_t)1 << (2 * TRAIT_KIND_COUNT + (count)))
#define SHAPE_BITS(bits) ((uint64_t)(bits) << 50) /* 16, 32 and 64 are a bit each */
#define SHAPE_KINDS(first, second) \
    (((first) & TRAITS_KIND) | ((second) & TRAITS_KIND) << TRAIT_KIND_COUNT)

typedef struct {
    uint64_t shape;
    uint16_t patterns[X86_FORM_OPERANDS]; /* indices into x86_patterns */
    x86_form_flag flags;
    uint8_t operand_count;
    x86_scheme scheme;
    uint8_t prefix; /* numbered as in VEX: none, 66, f3, f2 */
    uint8_t map;    /* numbered as in VEX: none, 0f, 0f 38, 0f 3a and so on */
    uint8_t opcode;
    uint8_t suffix;
    uint8_t digit;         /* ModRM's reg field, if no operand goes there */
    uint8_t vector_length; /* 0, 1 and 2 for 128, 256 and 512 bits */
    uint8_t operand_bits;  /* 16 or 32 if a prefix may be needed to get it; or 64; or 0 */
    uint8_t address_bits;  /* the same, for an implied address or counter */
    uint8_t stride;        /* the bytes that each step of an 8-bit displacement stands for */
    uint8_t evex_bits;     /* those that are always set in the prefix's last byte */
    x86_cpu cpu;
    /* The inverse of the patterns' locations. */
    uint8_t locations; /* all of them */
    uint8_t reg_operand;
    uint8_t rm_operand;    /* or the one in the opcode */
    uint8_t vvvv_operand;  /* or the separate index */
    uint8_t tail_operands; /* a bit for each */
} x86_form;

/* REX2 replaces the escape of map 1, and does not extend some rows of maps 0 and 1. */
static inline bool x86_allows_rex2(const x86_form *form)
{
    constexpr unsigned RESERVED_IN_MAP_0 = 1 << 0x4 | 1 << 0x7 | 1 << 0xa | 1 << 0xe;
    constexpr unsigned RESERVED_IN_MAP_1 = 1 << 0x3 | 1 << 0x8;
    if (form->scheme != X86_SCHEME_LEGACY || form->map > 1)
        return false;
    if (!form->map)
        return form->flags & X86_FORM_REX2 || !(RESERVED_IN_MAP_0 >> (form->opcode >> 4) & 1);
    bool is_xsave = !form->prefix && !(form->flags & X86_FORM_SUFFIX) &&
                    ((form->opcode == 0xae && form->digit >= 4 && form->digit <= 6) ||
                     (form->opcode == 0xc7 && form->digit >= 3 && form->digit <= 5));
    return !is_xsave && !(RESERVED_IN_MAP_1 >> (form->opcode >> 4) & 1);
}

/* ---- Names ---- */

constexpr int X86_NAME_SLOTS = 8192;

typedef struct {
    uint16_t offset; /* in x86_name_text */
    uint8_t size;
    x86_unsupported_kind unsupported_kind;
    uint16_t first_form; /* its last is the one before the next name's first */
    x86_register reg;
} x86_name;

/* Nothing, the mnemonics, the registers, and then the unsupported names. */
extern const x86_name x86_names[];
extern const uint16_t x86_last_mnemonic;
extern const char x86_name_text[];
/* Indices into x86_names, placed by hash_string() with linear probing. */
extern const uint16_t x86_name_slots[X86_NAME_SLOTS];
/* In order of preference within each mnemonic. */
extern const x86_form x86_forms[];
extern const x86_pattern x86_patterns[];

/* How many registers the class has, and the number of its first. */
unsigned x86_register_count(x86_register_class class);
unsigned x86_first_register(x86_register_class class);

static inline const x86_form *x86_first_form(x86_mnemonic mnemonic)
{
    return &x86_forms[x86_names[mnemonic].first_form];
}

static inline const x86_form *x86_forms_end(x86_mnemonic mnemonic)
{
    return &x86_forms[x86_names[mnemonic + 1].first_form];
}
