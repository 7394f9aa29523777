/* What the files of --gdb-index share. */
#pragma once

#include "format/dwarf_names.h"
#include "link/context.h"

constexpr size_t SHARD_COUNT = 32; /* constant, so that the output does not depend on threads */
constexpr size_t SLOT_SIZE = 8;    /* in the hash table */

typedef struct {
    const char *text;
    uint32_t size;
    uint32_t value; /* the unit's number in the index, and the name's flags above that */
} index_name;

typedef struct {
    const dwarf_unit *header;
    uint32_t number; /* compilation units come first, and then type units */
    bool is_malformed;
    dwarf_ranges ranges;
    dwarf_reader
        public_sets[2]; /* of .debug_gnu_pubnames and .debug_gnu_pubtypes, if it has them */
    index_name *names;  /* by shard */
    uint32_t shard_starts[SHARD_COUNT + 1];
} index_unit;

typedef VECTOR(index_unit *) index_units;

/* symbol_table.c */

/* Sets the unit's `names`. */
void distribute_names(index_unit *unit, const dwarf_names *names, lode_arena *arena);

typedef struct symbol_shard symbol_shard;

typedef struct {
    symbol_shard *shards;
    uint64_t slot_count;
    uint64_t pool_size;
} index_symbols;

index_symbols merge_names(linker *link, const index_units *units);

/* Writes the hash table and the constant pool to the zeroed `out`, unless that is NULL, and
 * releases `symbols`. */
void write_symbol_table(const linker *link, index_symbols *symbols, uint8_t *out);
