/* The bounds-checked reader for archives in memory: System V's, thin ones, BSD's and Microsoft's.
 * It copies nothing.
 *
 * A member is known by the offset of its header. */
#pragma once

#include "base/string_view.h"

#include <ar.h>
#include <stdint.h>

typedef enum : uint8_t {
    ARCHIVE_OK,
    ARCHIVE_NOT_ARCHIVE,
    ARCHIVE_TRUNCATED,
    ARCHIVE_MALFORMED_HEADER,
    ARCHIVE_MALFORMED_NAME,
    ARCHIVE_MALFORMED_INDEX,
} archive_status;

/* Reads well after "FILE: error: ". */
const char *archive_status_text(archive_status status);

/* For each global symbol, in one order: the offset of the member that defines it, and its name. */
typedef struct {
    size_t count;
    const char *offsets;
    size_t offset_size; /* 0 if the archive has no index */
    lode_string names;  /* one after another; the last byte, if there is any, is zero */
} archive_index;

/* BSD's index: pairs of little-endian words, an offset in `names` and the offset of a member. */
typedef struct {
    size_t count;
    const char *entries;
    size_t word_size;  /* 0 if the archive has no such index */
    lode_string names; /* the last byte, if there is any, is zero */
} archive_bsd_index;

typedef struct {
    lode_string bytes;
    bool is_thin; /* members are files of their own, named relative to the archive */
    lode_string long_names;
    char long_name_end; /* a new line, or in Microsoft's archives a zero byte */
    archive_index index;
    archive_bsd_index bsd_index;
    uint64_t first_member; /* there are no more members at or past the size of `bytes` */
} archive_file;

typedef struct {
    lode_string name;
    lode_string contents; /* empty in a thin archive */
    const struct ar_hdr *header;
    uint64_t next;
    uint64_t inner_offset; /* if not 0, the name is that of an archive which has the member here */
} archive_member;

bool archive_has_magic(lode_string bytes);
[[nodiscard]] archive_status archive_open(archive_file *archive, lode_string bytes);
[[nodiscard]] archive_status archive_get_member(const archive_file *archive, uint64_t offset,
                                                archive_member *member);
uint64_t archive_index_offset(const archive_index *index, size_t position);

/* What goes before the name of a thin archive's member to make its path. */
lode_string get_thin_member_directory(const char *archive_path, lode_string member);

/* Returns the offset of the member. `name` is empty if it lies outside the index. */
uint64_t archive_read_bsd_entry(const archive_bsd_index *index, size_t position, lode_string *name);
