/* The pieces in which the output is built. They do not depend on the number of workers. */
#pragma once

#include "link/relocation/relocation.h"

/* From `start` to `end` of an output section, with the members that lie there. */
typedef struct {
    const output_section *output;
    uint64_t start;
    uint64_t end;
    size_t first_member;
    size_t member_end;
    bool is_piece;              /* of one large member */
    relocation_span reloc_span; /* that lie in the piece */
    lode_report report;
} file_chunk;

typedef VECTOR(file_chunk) chunk_vector;

/* A chunk is larger than `size` where a small member, or a table, would otherwise be cut. */
void cut_chunks(const linker *link, const output_section *output, uint64_t size,
                chunk_vector *chunks);

/* The chunk's bytes, relocated. They may be in the buffer, whose contents are lost. */
lode_string build_chunk(const linker *link, file_chunk *chunk, lode_buffer *buffer);
