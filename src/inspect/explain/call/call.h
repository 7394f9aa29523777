/* `lode explain call`: one call under one or more conventions, in three forms. */
#pragma once

#include "abi/call.h"
#include "inspect/output/stream.h"

/* The calls are of one prototype, and stand side by side. */
void call_write_text(record_stream *out, const abi_call *calls, size_t count);
void call_write_json(record_stream *out, const abi_call *calls, size_t count);

/* A NASM program with a caller and a callee. */
void call_write_program(record_stream *out, const abi_call *call);

/* The register as an instruction would name it for this piece. */
static inline const char *call_piece_register(const abi_piece *piece)
{
    return abi_get_register_name(piece->reg, piece->size);
}
