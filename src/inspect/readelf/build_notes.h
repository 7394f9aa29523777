/* The notes in which the annobin plug-in records how each range of code was compiled. Red Hat's
 * compilers use it, so many prebuilt libraries have them. */
#pragma once

#include "inspect/elf/notes.h"
#include "inspect/readelf/internal.h"

typedef struct {
    uint64_t value;
    uint32_t index;
} valued_symbol;

/* Start with `file` set and the rest zero. Free `symbols` at the end. */
typedef struct {
    readelf_file *file;
    const symbol_table *table; /* NULL until it is needed */
    VECTOR(valued_symbol) symbols;
    struct {
        uint64_t start;
        uint64_t end;
    } ranges[2]; /* the last of a file and of a function, for the notes that give none */
} build_note_reader;

bool is_build_note(const elf_note *note);

/* The owner field contains the attribute and its value. */
void build_note_print_attribute(readelf_file *file, const elf_note *note);

/* False if the description has no valid size. */
bool build_note_print_range(build_note_reader *reader, const elf_note *note);
