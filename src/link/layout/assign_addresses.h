/* The interfaces between the files of the layout. */
#pragma once

#include "link/script/evaluate.h"

/* output_sections.c: the object that the linker's own sections follow in link order. */
const input_file *find_synthetic_owner(const linker *link);

typedef void section_visitor(linker *link, input_section *section, void *context);
void visit_in_link_order(linker *link, section_visitor *visit, void *context);

/* One of the two is set. */
typedef struct {
    section_id anchor; /* after this section */
    uint32_t rule;     /* at the end of this rule's sections */
} member_position;

/* Adds a synthetic section to its output section, after place_sections(). */
void insert_member(linker *link, section_id section, member_position position);

/* output_attributes.c */

uint32_t get_section_traits(const input_section *section);
bool is_debug_section_name(lode_string name);

/* Whether the section counts as an input of its output section. The linker's own sections count
 * only once they have a size, apart from those that GNU ld creates in every link. */
bool is_effective_input(const linker *link, const input_section *section);

static inline void add_to_summary(input_summary *summary, const input_section *section)
{
    summary->traits |= get_section_traits(section);
    if (!summary->type) {
        summary->type = section->type;
        summary->is_untyped = section->object && !section->index;
    }
    summary->alignment = (uint8_t)max_u64(summary->alignment, section->alignment);
}

/* The same for a section that may be one of the linker's empty tables. */
void add_input_to_summary(const linker *link, input_summary *summary, const input_section *section);

/* Derives the traits, type and alignment of every output section from its statements, without
 * the orphans. */
void compute_output_attributes(linker *link);
void add_output_inputs(linker *link, script_section *description, input_summary inputs);

/* Repeats that with the linker's own sections, whose sizes are known by now. */
void finish_output_attributes(linker *link);

/* Sets the output section's ELF flags and type from its traits. */
void update_output_header(const linker *link, script_section *description);

/* sort_sections.c: puts the members of every rule in the order that it requests. */
void sort_rule_members(linker *link);
void sort_changed_rule(const linker *link, input_description *rule);

/* split_outputs.c: the part of `whole` that takes `section`. A new part has no `output` yet. */
script_section *choose_output_part(linker *link, script_section *whole,
                                   const input_section *section);

/* spill_sections.c: returns whether it has moved input sections out of a full memory region. */
bool spill_sections(linker *link);

/* orphans.c: finds a spot in the script for each output section that it does not mention. */
void position_orphans(linker *link);

/* memory_regions.c */

typedef struct {
    uint64_t own_alignment; /* that the script requests */
    uint64_t padding;       /* by which aligning has moved the address */
} get_section_start;

void reset_regions(layout_pass *pass);
void inherit_load_regions(linker *link);
script_region *get_region(layout_pass *pass, const script_section *section);
void choose_load_address(layout_pass *pass, output_section *output, script_region *region,
                         get_section_start start);

/* Advances the section's region to the location counter, and its load region by its size. */
void occupy_regions(const layout_pass *pass, const output_section *output, script_region *region);

/* segments.c: makes the program headers, all but their file offsets. */
void build_segments(layout_pass *pass);
void separate_tbss_sections(linker *link);
link_segment *add_segment(linker *link, uint32_t type, uint64_t alignment);
void extend_segment(linker *link, link_segment *segment, output_id id);
uint64_t get_offset_in_segment(const linker *link, const link_segment *segment,
                               const output_section *output);
void sort_by_load_address(const linker *link, id_vector *outputs);

/* Extends the segment downwards over the file's headers. False if it starts too low for that. */
bool include_headers(const layout_pass *pass, link_segment *segment);

/* script_segments.c: those of PHDRS. */
void add_script_segments(layout_pass *pass);

/* assign_addresses.c */
void order_object_sections(linker *link);

/* After code sections have changed their size. */
void forget_code_offsets(const linker *link);

/* False after an error. */
bool repeat_layout(layout_pass *pass);

/* One round, whose sizing pass calls relax_before_placing() for each input section. */
void run_relaxing_round(layout_pass *pass);

/* shrink_sections.c: the first is false after an error. */
bool shrink_sections(layout_pass *pass);
void relax_before_placing(layout_pass *pass, input_section *section);

/* overlaps.c */
void check_overlaps(linker *link);

/* For qsort() and bsearch() on section or output ids. */
static inline int compare_ids(const void *left, const void *right)
{
    return compare_numbers(*(const uint32_t *)left, *(const uint32_t *)right);
}

static inline output_section *get_output(const linker *link, const script_section *description)
{
    return &link->outputs.items[description->output];
}

/* Whether the section exists only for lode's identification string, which must not move others. */
static inline bool has_only_identification(const linker *link, const script_section *description)
{
    return description->output == get_synthetic_section(link, SYNTHETIC_COMMENT)->output &&
           get_output(link, description)->members.count == 1;
}

/* What ALIGN requests, if that is known before the layout; otherwise 1. */
static inline uint64_t get_literal_alignment(const script_section *description)
{
    const script_expression *requested = description->alignment;
    bool is_literal = requested && requested->kind == EXPRESSION_NUMBER;
    return is_literal && __builtin_popcountll(requested->number) == 1 ? requested->number : 1;
}

static inline bool is_tbss(const output_section *output)
{
    return (output->flags & SHF_TLS) && output->type == SHT_NOBITS;
}

/* .tbss is only the end of a template, so what follows it may have the same addresses. */
static inline uint64_t get_output_footprint(const output_section *output)
{
    return is_tbss(output) ? 0 : output->size;
}
