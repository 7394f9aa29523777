/* System V's classification: each eightbyte of a value gets a class, which picks its register. */
#pragma once

#include "abi/type.h"

enum {
    ABI_MAX_EIGHTBYTE_COUNT = 8
};

typedef enum {
    ABI_CLASS_NONE, /* only padding */
    ABI_CLASS_INTEGER,
    ABI_CLASS_SSE,
    ABI_CLASS_SSE_UPPER, /* in the same register as the eightbyte before */
    ABI_CLASS_X87,
    ABI_CLASS_X87_UPPER,
    ABI_CLASS_MEMORY,
} abi_class;

typedef struct {
    abi_class of[ABI_MAX_EIGHTBYTE_COUNT];
} abi_classes;

/* Returns false if the value is passed in memory. */
bool abi_classify(const abi_type *type, abi_classes *classes);
