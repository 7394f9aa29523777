/* lode's side of the crash handler and the ABI checker: see protocol.h. */
#pragma once

#include "abi/convention.h"
#include "base/arena.h"
#include "base/diagnostics.h"

/* ---- Where things are in a linked program ---- */

typedef struct {
    lode_string name;
    uint64_t address;
} monitor_symbol;

typedef struct {
    uint64_t start;
    uint64_t end;
    lode_string file;
    uint32_t line;
    uint32_t source; /* which of the files, from 1, if it is assembly; else 0 */
} monitor_line;

typedef struct {
    uint64_t address;
    lode_string bytes;
} monitor_segment;

typedef struct monitor_map {
    lode_arena arena; /* owns all strings and bytes */
    VECTOR(monitor_symbol) symbols;
    VECTOR(monitor_line) lines;
    VECTOR(monitor_segment) code;
} monitor_map;

/* Adds the symbols, the code and the DWARF lines of an ELF executable. */
void monitor_map_add_elf(monitor_map *map, lode_string executable);
void monitor_add_symbol(monitor_map *map, lode_string name, uint64_t address);
void monitor_add_code(monitor_map *map, uint64_t address, lode_string bytes);
void monitor_map_free(monitor_map *map);

/* Zero or NULL if there is none. */
uint64_t monitor_find_symbol(const monitor_map *map, lode_string name);
const monitor_line *monitor_find_line(const monitor_map *map, uint64_t address);

/* The last name at or before the address, without local labels. Empty if there is none. */
lode_string monitor_find_function(const monitor_map *map, uint64_t address);

/* Whether the program's code has a call that ends here. */
bool monitor_is_return_address(const monitor_map *map, uint64_t address);

/* ---- Embedding the runtime ---- */

typedef struct {
    unsigned word_size;
    const char *const *report_arguments; /* those after "lode", up to a NULL */

    /* For --check-abi; NULL without it */
    const abi_convention *convention;
    const monitor_map *map;
    bool is_freestanding;
} monitor_request;

/* Appends it to the executable in the file. False after an error. */
bool monitor_embed(int descriptor, const monitor_request *request, lode_report *report);

/* ---- Explaining ---- */

/* `record` is what the monitor wrote. The convention is NULL without --check-abi. */
void monitor_diagnose(lode_string record, const monitor_map *map, const abi_convention *convention,
                      const char *program, lode_report *report);
