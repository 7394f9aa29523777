/* The first half of object_lay_out(): choosing the sizes of fragments. */
#pragma once

#include "object/fragment.h"

constexpr uint64_t SHORT_JUMP_SIZE = 2;
constexpr uint64_t MAX_FRAGMENT_SIZE = (uint64_t)1 << 62;

/* Returns nullptr, or a fragment whose size does not converge. */
const object_fragment *relax_sections(object_file *object, const object_front_end *front_end);

/* The size that a space or origin fragment at `address` requires. Returns an error message, or
 * nullptr. */
const char *relax_measure_padding(const object_file *object, const object_front_end *front_end,
                                  const object_section *section, const object_fragment *fragment,
                                  uint64_t address, uint64_t *size);

static inline uint64_t relax_get_address(const object_fragment *fragment)
{
    return fragment->offset + fragment->total_size - fragment->size;
}
