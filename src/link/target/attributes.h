/* Merges the objects' build attributes into one section, by a target's rules. */
#pragma once

#include "format/build_attributes.h"
#include "link/target/target.h"

typedef struct {
    linker *link;
    build_attributes merged;
    const input_file *owners[ATTRIBUTE_TAG_COUNT]; /* by tag: the object that set the value */
} attribute_merge;

/* Not called for the first object, whose attributes are copied. */
typedef void attribute_merger(attribute_merge *merge, const input_file *object,
                              const build_attributes *attributes);

void merge_build_attributes(attribute_merge *merge, attribute_merger *merge_object);

/* Whether the object has any code, without which its e_flags mean nothing. */
bool has_code(const linker *link, const input_file *object);

static inline void set_attribute(attribute_merge *merge, unsigned tag, uint32_t value,
                                 const input_file *owner)
{
    merge->merged.numbers[tag] = value;
    merge->owners[tag] = owner;
}

/* Reports "OBJECT: SUBJECT: it uses OWN, but OTHER uses OTHERS", unless --no-warn-mismatch is set.
 */
typedef struct {
    const char *subject;
    const char *own;
    const char *others;
    const input_file *other;
} attribute_conflict;

void report_conflict(linker *link, lode_severity severity, const input_file *object,
                     attribute_conflict conflict);
