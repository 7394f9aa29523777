/* Recognizes the code of a PLT entry, and finds the GOT slot that it jumps through. */
#pragma once

#include "inspect/object/object.h"

typedef struct {
    uint64_t slot_address; /* 0 if no entry starts here */
    size_t size;           /* of the code that was recognized */
    bool is_thumb;
} plt_entry;

/* `got_address` is the value of EBX in position-independent i386 code. */
plt_entry decode_plt_entry(const dump_object *object, lode_string code, uint64_t address,
                           uint64_t got_address);
