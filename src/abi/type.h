/* C's types, with the sizes and layout that one convention gives them. */
#pragma once

#include "abi/convention.h"
#include "base/arena.h"

enum {
    ABI_MAX_TYPE_SIZE = 1 << 28,
    ABI_X87_SIZE = 10, /* of a long double, without its padding */
};

typedef enum {
    ABI_TYPE_VOID,
    ABI_TYPE_INTEGER, /* of 1 to 16 bytes */
    ABI_TYPE_POINTER,
    ABI_TYPE_FLOAT, /* IEEE, of 4, 8 or 16 bytes */
    ABI_TYPE_X87,
    ABI_TYPE_COMPLEX,
    ABI_TYPE_VECTOR,
    ABI_TYPE_ARRAY,
    ABI_TYPE_STRUCT,
    ABI_TYPE_UNION,
    ABI_TYPE_FUNCTION,
} abi_type_kind;

typedef struct abi_type abi_type;
typedef struct abi_member abi_member;

/* Of a struct or union, or a function's parameter. */
struct abi_member {
    abi_member *next;
    const abi_type *type;
    lode_string name;        /* may be empty */
    lode_string declaration; /* of a parameter: "const char *text" */
    lode_string type_text;   /* and "const char *" */
    uint32_t offset;
    uint32_t alignment; /* requested by an attribute, or zero */
    bool is_packed;
    bool is_bit_field;
    uint32_t bit_count;
    uint32_t first_bit; /* within the byte at `offset` */
    bool is_unnamed;    /* a variadic argument */
};

struct abi_type {
    abi_type_kind kind;
    uint32_t size;
    uint32_t alignment;    /* zero while the type is incomplete */
    uint32_t depth;        /* of the aggregates within it */
    uint64_t member_count; /* at all depths; an array counts once */
    bool is_signed;
    bool is_boolean;
    bool is_variadic;
    bool contains_aligned_scalar; /* such as a vector: one that i386 aligns on the stack */
    const abi_type *element;      /* of an array, vector or complex; a function's result */
    const abi_type *target;       /* of a pointer */
    abi_member *members;
    lode_string result_text; /* of a function, as it was first declared */
};

abi_type *abi_create_scalar(lode_arena *arena, const abi_convention *convention, abi_type_kind kind,
                            uint32_t size);

/* An array, vector or complex. The whole is no larger than ABI_MAX_TYPE_SIZE. */
abi_type *abi_create_sequence(lode_arena *arena, abi_type_kind kind, const abi_type *element,
                              uint32_t count);

/* Assigns the member offsets of a struct or union, which completes the type. Returns false if it is
 * too large. */
bool abi_lay_out_record(abi_type *type, const abi_convention *convention, uint32_t least_alignment);

static inline bool abi_is_record(const abi_type *type)
{
    return type->kind == ABI_TYPE_STRUCT || type->kind == ABI_TYPE_UNION;
}

/* The bytes that a member touches, from its offset on. */
static inline uint32_t abi_get_member_size(const abi_member *member)
{
    return member->is_bit_field ? (member->first_bit + member->bit_count + 7) / 8
                                : member->type->size;
}
