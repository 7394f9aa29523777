/* Evaluates a script's expressions during a pass of the layout. */
#pragma once

#include "link/script/script.h"

/* A plain number, an absolute address, or an offset in an output section. Which of them a result is
 * follows GNU ld, since it decides what "x = 16" or ". & 0xfff" mean within a section. */
typedef struct {
    uint64_t value;
    output_id output;
    bool is_number;
} script_value;

typedef enum {
    DATA_SEGMENT_UNADJUSTED,
    DATA_SEGMENT_RELRO_ADJUSTED,
    DATA_SEGMENT_PAGE_ADJUSTED,
} data_segment_adjustment;

/* See data_segment.c. */
typedef struct {
    data_segment_adjustment adjustment;
    uint64_t start;
    uint64_t end;
    uint64_t relro_end; /* 0 without DATA_SEGMENT_RELRO_END */
    uint64_t relro_overhang;
    uint64_t max_page_size;
    uint64_t common_page_size;
    bool has_start;
    bool has_end;
} data_segment_state;

typedef struct {
    linker *link;
    uint64_t dot;
    output_id output;              /* the one being laid out, or 0 between sections */
    const script_section *section; /* the latest one that the pass has entered */
    script_region default_region;  /* for the sections in no memory region */
    data_segment_state data;
    uint64_t header_size;
    uint64_t fingerprint;
    bool is_relro_enabled;
    bool is_sizing; /* the pass assigns section addresses, and not only symbols */
    bool is_first;  /* the first sizing pass, which finds the sections that are empty */
    bool is_final;  /* values have converged, so what is wrong now is an error */
    const link_symbol *source_symbol; /* the latest that the result derives from */
    uint32_t source_count;
    bool is_relaxing; /* see shrink_sections.c */
    bool has_shrunk;
    bool is_dot_relative; /* the latest result derives from the location counter */
} layout_pass;

script_value script_evaluate(layout_pass *pass, const script_expression *expression);

/* Evaluates as between sections, where every value is an address. */
uint64_t script_evaluate_absolute(layout_pass *pass, const script_expression *expression);

/* The address that assigning the value gives: a plain number counts from the current section. */
uint64_t script_assigned_address(const layout_pass *pass, script_value value);

/* data_segment.c: DATA_SEGMENT_ALIGN, DATA_SEGMENT_RELRO_END and DATA_SEGMENT_END. */
uint64_t begin_data_segment(layout_pass *pass, uint64_t max_page_size, uint64_t common_page_size);
uint64_t end_relro(layout_pass *pass, uint64_t overhang, uint64_t end);
void end_data_segment(layout_pass *pass, uint64_t end);

/* Runs `size_sections` as often as it takes to find the start of the data segment. */
void size_with_data_segment(layout_pass *pass, void (*size_sections)(layout_pass *pass));
bool is_relro_enabled(const linker *link);
bool has_relro_segment(const layout_pass *pass);
