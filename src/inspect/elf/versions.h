/* Collects a file's version definitions or requirements in a vector, one row for each name. */
#pragma once

#include "base/vector.h"
#include "elf/symbol_versions.h"

typedef enum : uint8_t {
    VERSION_NONE,      /* the table has no versions, or the symbol is local */
    VERSION_BASE,      /* global, in no version: objdump's "Base" */
    VERSION_DEFINED,   /* name@@version, or name@version if hidden */
    VERSION_NEEDED,    /* name@version, from another file */
    VERSION_MALFORMED, /* its name is "<corrupt>" */
} version_kind;

typedef VECTOR(elf_version_entry) version_rows;

/* Appends the entries of a table with `count` records; `kind` is VERSION_DEFINED or VERSION_NEEDED.
 * Returns false if the table is malformed. */
bool versions_read(version_rows *rows, version_kind kind, elf_format format, elf_bytes bytes,
                   uint64_t count);

static inline const char *versions_get_string(elf_bytes strings, uint32_t offset)
{
    const char *text = elf_string_at(strings, offset);
    return text ? text : "<corrupt>";
}
