/* Sections whose addresses are not known yet.
 *
 * Until layout, a section's `contents` has only the bytes whose number is certain. Whatever depends
 * on an address for its size is a fragment, which stands between two of those bytes. Whatever
 * depends on an address for its value is a fixup. */
#pragma once

#include "object/object.h"

/* plus - minus + addend, where either symbol may be 0. */
typedef struct {
    int64_t addend;
    object_symbol_id plus;
    object_symbol_id minus;
} object_value;

typedef struct {
    uint64_t offset; /* counts fixed bytes only */
    object_section_id section;
    uint32_t fragment; /* the number of fragments before it */
} object_location;

/* How a relocation refers to its symbol: the relocation specifiers of the x86 psABIs. */
typedef enum : uint8_t {
    SPECIFIER_NONE,
    SPECIFIER_BRANCH, /* a branch target: x86-64 uses the PLT if the symbol is not local */
    SPECIFIER_PLT,
    SPECIFIER_PLTOFF,
    SPECIFIER_GOT,
    SPECIFIER_GOTX, /* this and the other X forms allow the linker to relax the instruction */
    SPECIFIER_GOTOFF,
    SPECIFIER_GOTPC,
    SPECIFIER_GOTPLT,
    SPECIFIER_GOTPCREL,
    SPECIFIER_GOTPCRELX,
    SPECIFIER_REX_GOTPCRELX,
    SPECIFIER_CODE_4_GOTPCRELX,
    SPECIFIER_CODE_6_GOTPCRELX,
    SPECIFIER_SIZE,
    SPECIFIER_TLSGD, /* from here on, the symbol is thread-local */
    SPECIFIER_TLSLD,
    SPECIFIER_TLSLDM,
    SPECIFIER_GOTTPOFF,
    SPECIFIER_CODE_4_GOTTPOFF,
    SPECIFIER_CODE_6_GOTTPOFF,
    SPECIFIER_TPOFF,
    SPECIFIER_NTPOFF,
    SPECIFIER_DTPOFF,
    SPECIFIER_GOTNTPOFF,
    SPECIFIER_INDNTPOFF,
    SPECIFIER_TLSDESC,
    SPECIFIER_CODE_4_TLSDESC,
    SPECIFIER_TLSCALL,
    SPECIFIER_EXPLICIT, /* object_fixup.type is the relocation type */
} object_specifier;

typedef enum : uint8_t {
    FIXUP_DATA,
    FIXUP_OPERAND, /* an absolute value in an instruction */
    FIXUP_SIGNED,  /* the same, sign-extended by the processor */
    FIXUP_RELATIVE,
} object_fixup_kind;

struct object_fixup {
    object_value value; /* with FIXUP_RELATIVE, the field's own address is subtracted */
    uint32_t offset;
    uint32_t source; /* the front end's source location */
    uint16_t type;
    uint8_t size;
    object_fixup_kind kind;
    object_specifier specifier;
    uint8_t pc_distance;  /* FIXUP_RELATIVE: from the field to the end of the instruction */
    bool is_displacement; /* of a memory operand */
};

typedef enum : uint8_t {
    FRAGMENT_KIND_JUMP,      /* to `value`; `opcode` is that of the short form */
    FRAGMENT_KIND_ALIGNMENT, /* to 2^shift, unless that takes over `value.addend` bytes */
    FRAGMENT_KIND_SPACE,     /* `value` repetitions of the fill pattern */
    FRAGMENT_KIND_ORIGIN,    /* padding up to the offset `value` */
    FRAGMENT_KIND_ULEB128,
    FRAGMENT_KIND_SLEB128,
} object_fragment_kind;

/* Which NOP instructions are valid, and so which are used for padding. */
typedef enum : uint8_t {
    NOPS_NONE,
    NOPS_16_BIT,
    NOPS_I386,
    NOPS_LONG,
} object_nop_set;

typedef struct {
    uint32_t pattern;     /* little-endian, and extended with zeros */
    uint8_t pattern_size; /* from 1 to 8 */
    object_nop_set nops;  /* replaces the pattern */
    uint8_t max_nop_size; /* 0 for no limit */
    bool follows_data;    /* the preceding bytes may be an instruction prefix */
} object_fill;

struct object_fragment {
    object_value value;
    uint64_t offset;
    uint64_t size;       /* set by layout */
    uint64_t total_size; /* of the fragments up to and including this one */
    object_fill fill;
    uint32_t source;
    uint32_t region; /* the number of alignment and origin fragments before it */
    object_fragment_kind kind;
    uint8_t shift;
    uint8_t opcode;
    uint8_t displacement_size; /* of a jump's near form */
    object_specifier specifier;
    bool is_external; /* a jump that needs a relocation; set by layout */
};

/* What layout and fixup resolution need from the front end. */
typedef struct {
    void *context;
    /* Replaces the OBJECT_EXPRESSION symbols in `value` by what they stand for. Returns an error
     * message, or nullptr. */
    const char *(*expand)(void *context, object_value *value);
    void (*report_error)(void *context, uint32_t source, const char *message);
    bool preempts_globals; /* a jump to a global of default visibility needs a relocation */
} object_front_end;

static inline object_location object_get_end(const object_section *section)
{
    return (object_location){section->contents.count + section->reserved_size, section->id,
                             (uint32_t)section->fragments.count};
}

static inline object_location object_get_label_location(const object_symbol *label)
{
    return (object_location){label->value, label->section, label->fragment};
}

static inline void object_define_label(object_symbol *symbol, object_location location)
{
    symbol->value = location.offset;
    symbol->section = location.section;
    symbol->fragment = location.fragment;
}

/* The offset in its section, according to the current sizes of the fragments. */
static inline uint64_t object_get_address(const object_file *object, object_location location)
{
    if (!location.fragment)
        return location.offset;
    const object_section *section = object_get_section(object, location.section);
    return location.offset + section->fragments.items[location.fragment - 1].total_size;
}

static inline bool object_is_constant(object_value value)
{
    return !(value.plus | value.minus);
}

/* Sets the fragment's offset to the end of `section`. */
void object_append_fragment(object_section *section, object_fragment fragment);

/* Appends a field of `fixup.size` zero bytes, and `fixup` for it. */
void object_append_fixup(object_section *section, object_fixup fixup);

/* Writes `size` bytes of padding to `out`. */
void object_write_fill(char *out, uint64_t size, object_fill fill);

/* Moves the contents of `subsection` to the end of `section`. After the last call, update each
 * location and label with object_translate_location(). */
void object_merge_subsection(object_section *section, object_section *subsection);
object_location object_translate_location(const object_file *object, object_location location);

/* Reduces `value` as far as the current addresses allow. Returns an error message, or nullptr. */
const char *object_evaluate(const object_file *object, const object_front_end *front_end,
                            object_value *value);

/* Chooses each fragment's size, and merges its bytes into the contents. Afterwards the offsets of
 * symbols and fixups are final, and more bytes and fixups can be appended. */
void object_lay_out(object_file *object, const object_front_end *front_end);
