/* Iterates over version definitions (.gnu.version_d) and requirements (.gnu.version_r).
 * Freestanding, and inline so that a constant format costs nothing.
 *
 * Both tables are linked lists of records, and each record has a linked list of auxiliary entries
 * with the names. The iterator yields one entry for each name. The layout is the same in both ELF
 * classes, and every record ends with the offset of its successor. */
#pragma once

#include "elf/reader.h"

typedef enum : uint8_t {
    ELF_VERSION_DEFINITIONS,
    ELF_VERSION_REQUIREMENTS,
} elf_version_table;

/* As a record count: follow the lists to their ends and ignore the stored counts, as glibc's
 * dynamic linker does. A definition then yields its own name only, without its parents. */
constexpr uint64_t ELF_VERSIONS_UNCOUNTED = UINT64_MAX;

typedef struct {
    uint32_t name; /* offset in the dynamic string table */
    uint32_t file; /* likewise: the library that provides a required version */
    size_t record_offset;
    size_t name_offset;
    uint32_t name_index; /* within the record; a definition's later names are its parents */
    uint32_t hash;
    uint16_t revision;
    uint16_t name_count;
    uint16_t flags;
    uint16_t index; /* the value that refers to this version in .gnu.version */
} elf_version_entry;

typedef struct {
    elf_version_entry entry;
    bool is_malformed;

    elf_format format;
    elf_bytes bytes;
    elf_version_table table;
    bool is_counted;
    bool has_next_name;
    bool is_last_record;
    uint64_t remaining_record_count;
    size_t remaining_entry_count; /* bounds the work if records share their lists of names */
    uint32_t record_step;
    uint32_t name_step;
} elf_version_reader;

/* `bytes` may extend beyond the table. */
static inline elf_version_reader elf_open_versions(elf_version_table table, elf_format format,
                                                   elf_bytes bytes, uint64_t record_count)
{
    return (elf_version_reader){.format = format,
                                .bytes = bytes,
                                .table = table,
                                .is_counted = record_count != ELF_VERSIONS_UNCOUNTED,
                                .remaining_record_count = record_count,
                                .remaining_entry_count = bytes.size};
}

static inline bool elf_seek_version_record(elf_version_reader *reader, size_t offset, size_t size,
                                           elf_cursor *cursor)
{
    if (offset > reader->bytes.size || size > reader->bytes.size - offset) {
        reader->is_malformed = true;
        return false;
    }
    *cursor = (elf_cursor){reader->bytes.data + offset, reader->format};
    return true;
}

/* Reads the next Elf_Verdef or Elf_Verneed. */
[[gnu::always_inline]] static inline bool elf_read_version_record(elf_version_reader *reader)
{
    bool is_definition = reader->table == ELF_VERSION_DEFINITIONS;
    elf_version_entry *entry = &reader->entry;
    size_t offset = entry->record_offset + reader->record_step;
    elf_cursor cursor;
    if (!elf_seek_version_record(reader, offset, is_definition ? 20 : 16, &cursor))
        return false;
    *entry = (elf_version_entry){.record_offset = offset, .name_index = UINT32_MAX};
    entry->revision = elf_read16(&cursor);
    if (is_definition) {
        entry->flags = elf_read16(&cursor);
        entry->index = elf_read16(&cursor);
        entry->name_count = elf_read16(&cursor);
        entry->hash = elf_read32(&cursor);
    } else {
        entry->name_count = elf_read16(&cursor);
        entry->file = elf_read32(&cursor);
    }
    entry->name_offset = offset;
    reader->name_step = elf_read32(&cursor);
    reader->record_step = elf_read32(&cursor);
    reader->is_last_record = !reader->record_step;
    reader->remaining_record_count--;
    reader->has_next_name = entry->name_count > 0 || (!reader->is_counted && reader->name_step);
    return true;
}

/* Reads the next Elf_Verdaux or Elf_Vernaux. */
[[gnu::always_inline]] static inline bool elf_read_version_name(elf_version_reader *reader)
{
    bool is_definition = reader->table == ELF_VERSION_DEFINITIONS;
    elf_version_entry *entry = &reader->entry;
    entry->name_offset += reader->name_step;
    entry->name_index++;
    reader->is_malformed = reader->remaining_entry_count-- == 0;
    elf_cursor cursor;
    if (reader->is_malformed ||
        !elf_seek_version_record(reader, entry->name_offset, is_definition ? 8 : 16, &cursor))
        return false;
    if (!is_definition) {
        entry->hash = elf_read32(&cursor);
        entry->flags = elf_read16(&cursor);
        entry->index = elf_read16(&cursor);
    }
    entry->name = elf_read32(&cursor);
    reader->name_step = elf_read32(&cursor);
    reader->has_next_name = reader->is_counted ? entry->name_index + 1 < entry->name_count
                                               : !is_definition && reader->name_step;
    return true;
}

/* Advances `reader->entry`. Returns false at the end of the table; `is_malformed` is then set if a
 * list left the bytes, or had fewer records than the count. */
[[gnu::always_inline]] static inline bool elf_read_version(elf_version_reader *reader)
{
    while (!reader->has_next_name) {
        if (!reader->remaining_record_count || reader->is_last_record) {
            reader->is_malformed = reader->is_counted && reader->remaining_record_count;
            return false;
        }
        if (!elf_read_version_record(reader))
            return false;
    }
    return elf_read_version_name(reader);
}
