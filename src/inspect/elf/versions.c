#include "inspect/elf/versions.h"

bool versions_read(version_rows *rows, version_kind kind, elf_format format, elf_bytes bytes,
                   uint64_t count)
{
    elf_version_reader reader = elf_open_versions(
        kind == VERSION_DEFINED ? ELF_VERSION_DEFINITIONS : ELF_VERSION_REQUIREMENTS, format, bytes,
        min_u64(count, ELF_VERSIONS_UNCOUNTED - 1));
    while (elf_read_version(&reader))
        VECTOR_PUSH(rows, reader.entry);
    return !reader.is_malformed;
}
