/* Finding, creating and entering sections and subsections. */
#pragma once

#include "asm/gas/context.h"

constexpr uint32_t SECTION_FLAG_RETAIN = 1 << 21; /* SHF_GNU_RETAIN */
constexpr uint32_t SECTION_FLAG_LARGE = 1 << 28;  /* SHF_X86_64_LARGE */

/* What a .section directive specifies. Zero means unspecified. */
typedef struct {
    lode_string name;
    uint32_t type;
    uint64_t flags;
    uint64_t entry_size;
    lode_string linked_symbol;
    lode_string group;
    bool is_comdat;
    uint64_t unique_id; /* plus one */
} gas_section_request;

/* Creates the section if it does not exist. The request's strings must outlive the state. */
gas_section *gas_obtain_section(gas_state *gas, const gas_section_request *request);

/* The same, for a section with the standard attributes of its name. */
gas_section *gas_obtain_named_section(gas_state *gas, const char *name);

/* The same, for a section that lode appends to. */
object_section *gas_obtain_output_section(gas_state *gas, const char *name);

/* nullptr if the source has no such section outside of groups. */
gas_section *gas_find_section(gas_state *gas, const char *name);

gas_section *gas_obtain_subsection(gas_state *gas, gas_section *parent, int64_t number);
gas_section *gas_create_absolute_section(gas_state *gas);
object_group_id gas_obtain_group(gas_state *gas, lode_string signature, bool is_comdat);

/* The current section becomes the one for .previous. */
void gas_enter_section(gas_state *gas, gas_section *section);

/* Before layout: joins the subsections, and checks each section's contents. */
void gas_close_sections(gas_state *gas);

/* After layout: sets links and group signatures, and adds the fixups of .reloc. */
void gas_complete_sections(gas_state *gas);

void gas_free_sections(gas_sections *sections);
