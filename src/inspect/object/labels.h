/* The symbols by which a disassembly names addresses. */
#pragma once

#include "inspect/object/object.h"

#include <stdatomic.h>

typedef struct {
    dump_symbol symbol;
    uint32_t order;                /* in the file's tables */
    _Atomic(char *) readable_name; /* demangled when it is first needed */
} code_label;

typedef struct {
    uint32_t section;
    uint32_t order; /* in the file's tables */
    uint64_t address;
    const char *name;
} mapping_symbol;

typedef struct {
    const mapping_symbol *items;
    size_t count;
} mapping_list;

typedef struct {
    dump_object *object;
    VECTOR(code_label) all; /* by address, and at one address the best name first */
    uint64_t *addresses;    /* theirs, apart, for a faster search */
    bool are_dynamic;

    /* The same, section by section: a section's are from its own start to the next one's. */
    code_label **by_section;
    size_t *section_starts;

    VECTOR(dump_relocation) slots;          /* the dynamic relocations of GOT slots, sorted */
    VECTOR(mapping_symbol) mapping_symbols; /* by section and address; they are not labels */
} label_index;

typedef struct {
    code_label **items;
    size_t count;
} label_list;

void labels_open(label_index *labels, dump_object *object, bool uses_separate_symbols);
void labels_close(label_index *labels);

label_list labels_get_for_section(const label_index *labels, const dump_section *section);
mapping_list labels_get_mapping_symbols(const label_index *labels, const dump_section *section);

/* The position of the best label at or before the address; 0 if all come after it. */
size_t labels_find(label_list list, uint64_t address);

/* The same among all labels, of which there is at least one. */
code_label *labels_find_nearest(const label_index *labels, uint64_t address);

/* Sorts by address, and keeps the order of those at one address. */
void sort_relocations(dump_relocation *relocations, size_t count);

/* NULL if no dynamic relocation names what is at the address. */
const dump_relocation *labels_find_slot(const label_index *labels, uint64_t address);

/* plt_symbols.c: adds "name@plt" for each entry of the procedure linkage tables. */
void labels_add_plt_symbols(label_index *labels);
