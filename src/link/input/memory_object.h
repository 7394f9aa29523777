/* Builds a small relocatable object in memory: global symbols, and at most one data section. */
#pragma once

#include "link/context.h"

enum {
    MEMORY_OBJECT_DATA_INDEX = 3 /* of the section .data */
};

/* A zeroed one is empty. */
typedef struct {
    VECTOR(elf_symbol) symbols;
    lode_buffer names;
    lode_string data; /* there is no data section if `.data` is NULL */
    uint32_t flags;   /* e_flags */
} memory_object;

void memory_object_add_symbol(memory_object *object, lode_string name, elf_symbol record);

/* Returns the file's bytes, in the link's arena, and releases `object`. */
lode_string memory_object_finish(linker *link, memory_object *object);
