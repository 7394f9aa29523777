/* Windows' share modes, within a process and between the processes that lode runs. */
#pragma once

#include <errno.h>
#include <stdint.h>

/* The values are those of FILE_SHARE_READ, FILE_SHARE_WRITE and FILE_SHARE_DELETE. */
enum {
    SHARE_READ = 1,
    SHARE_WRITE = 2,
    SHARE_DELETE = 4,
    SHARE_ALL = 7,
};

/* The errno values that represent ERROR_SHARING_VIOLATION and ERROR_USER_MAPPED_FILE. */
enum {
    SHARING_VIOLATION = ETXTBSY,
    USER_MAPPED_FILE = EUSERS,
};

typedef struct {
    unsigned access; /* what this open does; none, for one that only reads attributes */
    unsigned shared; /* what other opens may do */
} share_mode;

/* Records the mode for as long as the regular file stays open. Returns false, and records nothing,
 * if it conflicts with that of another open. */
bool windows_claim_file(int descriptor, share_mode mode);
void windows_release_claim(int descriptor);

/* Whether every open of the file allows it to be deleted or renamed. */
bool windows_can_delete(const char *path);

/* Records that the first `size` bytes are mapped, until `descriptor` and its views are closed. */
void windows_lock_mapped_range(int descriptor, uint64_t size);

/* Whether a mapping in any process extends beyond the first `size` bytes. */
bool windows_is_mapped_beyond(int descriptor, uint64_t size);

/* The lock that an open holds if it is to delete the file on close. */
void windows_set_deletion_lock(int descriptor);
bool windows_has_deletion_lock(int descriptor);
