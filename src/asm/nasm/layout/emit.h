/* Puts bytes, addresses and empty space at the current position. In a layout pass, the same
 * calls only move the position. */
#pragma once

#include "asm/nasm/expression.h"

void emit_bytes(asm_state *as, const void *bytes, size_t size);

/* The same, for the first `size` bytes of an array: copying all of it is quicker than a call. */
static inline void emit_start_of(asm_state *as, const void *array, size_t array_size, size_t size)
{
    lode_buffer *output = as->position.output;
    if (UNLIKELY(!output || as->listing || output->capacity - output->count <= array_size)) {
        emit_bytes(as, array, size);
        return;
    }
    memcpy(output->items + output->count, array, array_size);
    output->count += size;
    as->position.offset += (int64_t)size;
}

void emit_file(asm_state *as, lode_string bytes); /* a listing shows only their count */
void emit_fill(asm_state *as, uint8_t byte, int64_t count);
void emit_reserve(asm_state *as, int64_t size);

typedef struct {
    asm_address target;
    int64_t counts_from; /* for a relative field, the offset in this section */
    uint8_t size;
    uint8_t effective_size; /* as in x86_field; 0 for data */
    x86_field_kind kind;
    uint8_t dependence; /* of the target */
    bool is_jump;
    uint8_t apx_code_size; /* see x86_get_apx_code_size(); set only with `wrt` */
    asm_tokens written;
} asm_fixup;

void emit_fixup(asm_state *as, const asm_fixup *field);

/* Notes that the statement's bytes rest on a value that may change. */
static inline void emit_depends_on(asm_state *as, uint8_t dependence)
{
    as->current.progress.must_be_kept |= dependence != DEPENDENCE_NONE;
}

/* The same, for a value that also decides the statement's size. */
static inline void emit_size_depends_on(asm_state *as, uint8_t dependence)
{
    emit_depends_on(as, dependence);
    as->current.progress.size_may_change |= dependence != DEPENDENCE_NONE;
}

/* Whether an error in the statement's bytes is certain by now, and so should be reported. */
static inline bool emit_is_final(const asm_state *as)
{
    return as->replay.pass_kind == PASS_EMIT || as->replay.is_last_parse ||
           !as->current.progress.must_be_kept;
}

/* Repeats the last `size` bytes, so that they stand `count` times in all. */
void emit_copies(asm_state *as, int64_t size, int64_t count);

/* Parses what is next and emits it `count` times over. */
typedef bool emit_action(asm_parser *parser, void *context);
bool emit_repeatedly(asm_parser *parser, int64_t count, emit_action *action, void *context);
