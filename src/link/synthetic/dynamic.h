/* The tables that the dynamic loader reads. */
#pragma once

#include "link/context.h"

typedef struct {
    symbol_id id;
    uint32_t hash;
    uint32_t name_size; /* without any "@VERSION" */
    uint32_t name_offset;
    uint16_t version;
} dynamic_symbol;

typedef VECTOR(Elf64_Dyn) dynamic_entries;

typedef VECTOR(uint64_t) word_vector;

typedef struct dynamic_state {
    lode_buffer strings;            /* the start of .dynstr; the symbols' names follow */
    dynamic_entries string_entries; /* those whose value is a string */
    VECTOR(dynamic_symbol) symbols; /* the first is empty */
    uint32_t first_hashed;
    uint32_t bucket_count;
    uint32_t bloom_size; /* in words */
    lode_buffer version_definitions;
    uint32_t version_definition_count;
    id_vector version_name_offsets; /* of the definitions, in .dynstr */
    lode_buffer version_needs;
    uint32_t version_need_count;
    size_t relative_count; /* of the relocations in .rela.dyn, where they come first */
    size_t first_relative_of_got;
    word_vector packed;
} dynamic_state;

uint32_t add_dynamic_string(dynamic_state *dynamic, lode_string text); /* dynamic.c */
void plan_versions(linker *link);                                      /* versions.c */
void plan_dynamic_symbols(linker *link);                               /* dynsym.c */
void plan_dynamic_relocations(linker *link);                           /* rela_dyn.c */

elf_relocation make_dynamic_relocation(const linker *link, const dynamic_relocation *record,
                                       bool is_relative);

/* relr.c */
bool uses_relr(const linker *link);
bool is_relr_relocation(
    const linker *link,
    const dynamic_relocation *relocation); /* of those in `relative_relocations` */
void plan_relr(linker *link);

/* After each pass of the layout. Returns the size. */
uint64_t update_relr(linker *link);
