/* The locations of the arguments and the result of one call. */
#pragma once

#include "abi/prototype.h"

/* `size` bytes of a value, from `offset` on. */
typedef struct {
    abi_register reg;
    uint64_t stack_offset; /* for ABI_STACK: above the stack pointer at the callee's entry */
    uint32_t offset;
    uint32_t size;
} abi_piece;

typedef struct {
    const abi_type *type;
    const abi_member *parameter; /* NULL for the result */
    abi_piece pieces[2];
    size_t piece_count;
    bool is_by_reference; /* the only piece is the address of a copy, or of the result buffer */
    bool is_also_integer; /* Win64: a variadic float is in `duplicate_register` too */
    abi_register duplicate_register;
} abi_value;

typedef struct {
    const abi_convention *convention;
    abi_prototype prototype;
    abi_value result;
    abi_value *arguments;
    size_t argument_count;
    uint64_t stack_size;      /* of the shadow space and arguments above the return address */
    uint32_t stack_alignment; /* more than the convention's if an argument needs it */
    uint64_t popped_size;     /* what the callee's `ret` removes of that */
    bool counts_vectors;      /* System V: AL passes `vector_count` to a variadic callee */
    unsigned vector_count;
} abi_call;

/* Parses `source` and assigns a location to each value. Returns false after an error. */
bool abi_describe_call(lode_string source, const abi_convention *convention, lode_arena *arena,
                       abi_call *call, lode_report *report);
