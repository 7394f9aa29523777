/* Handling of .eh_frame and .eh_frame_hdr.
 *
 * .eh_frame is a run of records. An FDE says how to unwind one function, and points back to a CIE,
 * which holds what many functions share. The output keeps the FDEs of live code and their CIEs.
 * .eh_frame_hdr lists the FDEs by address, for the unwinder to search. */
#pragma once

#include "link/context.h"

/* Adds the section's records to its object's. */
void split_eh_frame(linker *link, input_file *object, input_section *section, lode_arena *arena);

/* eh_frame_compact.c: after pruning. */
void compact_eh_frame(linker *link);

static inline uint32_t frame_output_size(const eh_frame_record *record)
{
    return (uint32_t)((int64_t)record->size + record->size_change);
}

/* Without relocations applied. */
void write_eh_frame(const linker *link, const input_section *section, uint8_t *out);

static inline bool frame_is_written(const linker *link, const eh_frame_record *record,
                                    const input_section *section)
{
    return record->is_live && &link->sections[record->section] == section;
}
