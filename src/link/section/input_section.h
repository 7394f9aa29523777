/* An input section, and the records into which .eh_frame is split. */
#pragma once

#include "link/ids.h"

#include <stdatomic.h>

enum {
    SECTION_NONE,      /* at address 0: where absolute, computed and undefined symbols are */
    SECTION_DISCARDED, /* stands for all that were never built */
    SECTION_FIRST,
};

typedef enum : uint8_t {
    CONTENT_BYTES,
    CONTENT_EH_FRAME,
    CONTENT_SYNTHETIC, /* `writer` makes the bytes */
    /* In these two, an input offset is not the output offset. */
    CONTENT_MERGED, /* `detail` is in `merged` */
    CONTENT_SHRUNK, /* see shrunk_section.h */
} section_content;

typedef struct input_section input_section;

/* Gets `section->size` zeroed bytes to fill. Runs beside other writers. */
typedef void section_writer(const linker *link, const input_section *section, uint8_t *out);

/* For a writer that shares its table among the workers. */
typedef struct {
    const linker *link;
    uint8_t *out;
} table_output;

/* One cache line. */
struct input_section {
    const char *name;
    union {
        const uint8_t *data;
        section_writer *writer;
    };
    uint64_t size;
    uint64_t offset; /* in the output section */
    uint32_t object;
    uint32_t index;       /* in the object */
    uint32_t relocations; /* the index of its relocation section, or 0 */
    uint32_t detail;      /* of plain bytes: the first frame record about them, plus one */
    union {
        uint32_t rule;    /* until sections are placed: the script's rule that takes it, or 0 */
        output_id output; /* from then on */
    };
    uint32_t flags;
    uint32_t type;
    uint8_t alignment; /* as a power of two */
    section_content content;
    bool is_discarded : 1;
    bool has_gc_dependents : 1; /* see gc_sections.c */
    bool has_patches : 1;       /* see thunks.c */
    atomic_bool is_live;
};

/* A record of .eh_frame: a CIE, an FDE, or the end mark. */
typedef struct eh_frame_record {
    uint32_t offset;
    uint32_t size;
    uint32_t first_relocation;
    uint32_t relocation_count;
    uint32_t output_offset; /* within its section */
    uint32_t cie;           /* the record's CIE; a CIE's is itself */
    uint32_t next;          /* the next record about the same code, plus one */
    section_id section;     /* of a repeated CIE: this and `output_offset` are the first one's */
    section_id code;        /* what an FDE describes */
    int8_t size_change;     /* by padding that is cut or added */
    bool is_live;
} eh_frame_record;
