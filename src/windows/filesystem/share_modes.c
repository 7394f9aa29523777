/* Each open of a file locks one byte, far beyond the file's end, with an open file description
 * lock. Linux then keeps the record: duplicates of a handle share it, and it ends with the last of
 * them, also if the process is killed. The byte's offset has the share mode in its high bits, so a
 * conflict is a lock in the range of an incompatible mode. */
#include "windows/filesystem/share_modes.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

static constexpr int64_t FIRST_OFFSET = INT64_C(1) << 62;
static constexpr int64_t MODE_RANGE_SIZE = INT64_C(1) << 54; /* a process id and a counter */

enum {
    MODE_COUNT = (SHARE_ALL + 1) * (SHARE_ALL + 1),
    MAX_BACKOFF_MICROSECONDS = 200,
};

/* Above the share modes: the delete-on-close flag, then one byte for each mapped byte. */
static constexpr int64_t DELETION_OFFSET = FIRST_OFFSET + MODE_COUNT * MODE_RANGE_SIZE;
static constexpr int64_t MAPPING_OFFSET = DELETION_OFFSET + MODE_RANGE_SIZE;

static void lock_range(int descriptor, int64_t start, int64_t size)
{
    bool is_write_only = (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
    struct flock lock = {
        .l_type = is_write_only ? F_WRLCK : F_RDLCK, .l_start = start, .l_len = size};
    fcntl(descriptor, F_OFD_SETLK, &lock);
}

static int64_t get_range_start(share_mode mode)
{
    return FIRST_OFFSET + (mode.access * (SHARE_ALL + 1) + mode.shared) * MODE_RANGE_SIZE;
}

/* A Linux program's lock on the whole file starts lower, and does not count. */
static bool has_claim_in_range(int descriptor, int64_t start, int64_t size)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = size};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
           lock.l_start >= FIRST_OFFSET;
}

static bool has_conflict(int descriptor, share_mode mode)
{
    if (!has_claim_in_range(descriptor, FIRST_OFFSET, MODE_COUNT * MODE_RANGE_SIZE))
        return false;
    for (unsigned index = 0; index < MODE_COUNT; index++) {
        share_mode other = {index / (SHARE_ALL + 1), index % (SHARE_ALL + 1)};
        if ((mode.access & ~other.shared || other.access & ~mode.shared) &&
            has_claim_in_range(descriptor, get_range_start(other), MODE_RANGE_SIZE))
            return true;
    }
    return false;
}

void windows_release_claim(int descriptor)
{
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK, .l_start = FIRST_OFFSET});
}

/* Two racing opens may each detect the other's claim. Both then release it, and retry after a
 * random backoff. */
bool windows_claim_file(int descriptor, share_mode mode)
{
    static atomic_uint claim_count;
    if (!mode.access)
        return true;
    do {
        uint64_t id = (uint64_t)getpid() << 32 | claim_count++;
        lock_range(descriptor, get_range_start(mode) + (int64_t)id, 1);
        if (!has_conflict(descriptor, mode))
            return true;
        windows_release_claim(descriptor);
        usleep((useconds_t)(__builtin_ia32_rdtsc() % MAX_BACKOFF_MICROSECONDS));
    } while (!has_conflict(descriptor, mode));
    return false;
}

/* Unlike F_OFD_GETLK, F_GETLK also reports the locks of `descriptor` itself. */
static bool is_range_locked(int descriptor, int64_t start, int64_t size)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = size};
    return fcntl(descriptor, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
           lock.l_start >= FIRST_OFFSET;
}

void windows_lock_mapped_range(int descriptor, uint64_t size)
{
    lock_range(descriptor, MAPPING_OFFSET, (int64_t)size);
}

bool windows_is_mapped_beyond(int descriptor, uint64_t size)
{
    return size < (uint64_t)(INT64_MAX - MAPPING_OFFSET) &&
           is_range_locked(descriptor, MAPPING_OFFSET + (int64_t)size, 0);
}

void windows_set_deletion_lock(int descriptor)
{
    lock_range(descriptor, DELETION_OFFSET, 1);
}

bool windows_has_deletion_lock(int descriptor)
{
    return is_range_locked(descriptor, DELETION_OFFSET, 1);
}

bool windows_can_delete(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    bool is_allowed = !has_conflict(descriptor, (share_mode){SHARE_DELETE, SHARE_ALL});
    close(descriptor);
    return is_allowed;
}
