/* Growable arrays of any type. A zeroed vector is empty; growing may move its items.
 *
 * The macros evaluate their `vector` argument, a pointer, more than once. */
#pragma once

#include "base/bits.h"
#include "base/compiler.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

void *vector_grow(void *items, size_t *capacity, size_t required_count, size_t item_size);

/* Reserves capacity for `extra` more items. */
#define VECTOR_RESERVE(vector, extra)                                                              \
    (UNLIKELY((vector)->capacity - (vector)->count < (extra))                                      \
         ? (void)((vector)->items =                                                                \
                      vector_grow((vector)->items, &(vector)->capacity, (vector)->count + (extra), \
                                  sizeof *(vector)->items))                                        \
         : (void)0)

/* The item must not be read from the vector itself. */
#define VECTOR_PUSH(vector, ...) \
    (VECTOR_RESERVE(vector, 1), (void)((vector)->items[(vector)->count++] = (__VA_ARGS__)))

#define VECTOR_LAST(vector) (&(vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each item in turn. */
#define VECTOR_EACH(item, vector)                                \
    for (__typeof__ (&*(vector)->items)(item) = (vector)->items; \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define VECTOR_FREE(vector)                         \
    (free((vector)->items), (vector)->items = NULL, \
     (void)((vector)->count = (vector)->capacity = 0))

/* Moves all items of `other`, a vector of the same type, to the end of `vector`. */
#define VECTOR_MOVE(vector, other)                                    \
    do {                                                              \
        if ((vector)->items && (other)->items) {                      \
            VECTOR_RESERVE(vector, (other)->count);                   \
            memcpy((vector)->items + (vector)->count, (other)->items, \
                   (other)->count * sizeof *(other)->items);          \
            (vector)->count += (other)->count;                        \
            VECTOR_FREE(other);                                       \
        } else if ((other)->items) {                                  \
            *(vector) = *(other);                                     \
            memset(other, 0, sizeof *(other));                        \
        }                                                             \
    } while (0)
