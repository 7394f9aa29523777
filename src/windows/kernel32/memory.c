/* Pages, and views of files. */
#include "windows/filesystem/share_modes.h"
#include "windows/handle.h"
#include "windows/pages.h"
#include "windows/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

enum {
    MEM_COMMIT = 0x1000,
    MEM_RESERVE = 0x2000,
    MEM_DECOMMIT = 0x4000,
    MEM_RELEASE = 0x8000,
    MEM_FREE = 0x10000,
    MEM_RESET = 0x80000,
    FILE_MAP_COPY = 0x1,
    FILE_MAP_WRITE = 0x2,
    FILE_MAP_EXECUTE = 0x20,
    SEC_IMAGE = 0x1000000,
    VIEW_ALIGNMENT = 64 << 10,
};

/* ---- Pages ---- */

static void *fail_with_error(DWORD error)
{
    windows_set_error(error);
    return nullptr;
}

/* A view cannot get more access than it was mapped with, nor become copy-on-write later. */
static bool check_view_protection(windows_region region, DWORD protection)
{
    constexpr DWORD COPY_ON_WRITE = PAGE_WRITECOPY | PAGE_EXECUTE_WRITECOPY;
    if (region.type != MEM_MAPPED)
        return true;
    if (protection & COPY_ON_WRITE && !(region.allocation_protection & COPY_ON_WRITE))
        return windows_set_error(ERROR_NOT_SUPPORTED);
    if (windows_get_host_protection(protection) &
        ~windows_get_host_protection(region.allocation_protection))
        return windows_set_error(ERROR_INVALID_PARAMETER);
    return true;
}

static WINAPI void *VirtualAlloc(char *address, size_t size, DWORD type, DWORD protection)
{
    if (size == 0 || !(type & (MEM_COMMIT | MEM_RESERVE | MEM_RESET)))
        return fail_with_error(ERROR_INVALID_PARAMETER);
    if (type & MEM_RESET)
        return address;
    if (address && !(type & MEM_RESERVE)) {
        windows_region region = windows_find_region(address);
        if (!check_view_protection(region, protection))
            return nullptr;
        bool is_committed = region.base && windows_protect_pages(address, size, protection);
        return is_committed ? windows_get_page_start(address)
                            : fail_with_error(ERROR_INVALID_ADDRESS);
    }
    size_t excess = (uintptr_t)address % WINDOWS_GRANULARITY;
    char *base = windows_map_pages(address ? address - excess : nullptr, size + excess,
                                   type & MEM_COMMIT ? protection : PAGE_RESERVED, MEM_PRIVATE);
    return base ? base : fail_with_error(address ? ERROR_INVALID_ADDRESS : ERROR_NOT_ENOUGH_MEMORY);
}

static WINAPI BOOL VirtualFree(char *address, size_t size, DWORD type)
{
    windows_region region = windows_find_region(address);
    if (region.type != MEM_PRIVATE || (size == 0 && region.base != address))
        return windows_set_error(ERROR_INVALID_ADDRESS);
    if (type == MEM_RELEASE && size == 0) {
        windows_unmap_pages(address);
        return true;
    }
    size = size ? size : region.size;
    if (type != MEM_DECOMMIT || !windows_protect_pages(address, size, PAGE_RESERVED))
        return windows_set_error(ERROR_INVALID_PARAMETER);
    return windows_check_result(madvise(windows_get_page_start(address),
                                        windows_get_page_span(address, size), MADV_DONTNEED));
}

static WINAPI BOOL VirtualProtect(void *address, size_t size, DWORD protection, DWORD *previous)
{
    if (!previous)
        return windows_set_error(ERROR_INVALID_PARAMETER);
    windows_region region = windows_find_region(address);
    if (!check_view_protection(region, protection))
        return false;
    DWORD old = region.base ? region.protection : PAGE_READWRITE;
    *previous = old;
    return (old != PAGE_RESERVED && windows_protect_pages(address, size, protection)) ||
           windows_set_error(ERROR_INVALID_ADDRESS);
}

typedef struct {
    void *page;
    void *region;
    DWORD allocation_protection;
    size_t size;
    DWORD state;
    DWORD protection;
    DWORD type;
} MEMORY_BASIC_INFORMATION;

/* What Linux's C library has mapped is described a page at a time. */
static windows_region describe_foreign_page(char *page)
{
    bool is_mapped = msync(page, 1, MS_ASYNC) == 0;
    return (windows_region){
        .base = is_mapped ? page : nullptr,
        .type = is_mapped ? MEM_PRIVATE : 0,
        .allocation_protection = is_mapped ? PAGE_READWRITE : 0,
        .protection = is_mapped ? PAGE_READWRITE : PAGE_NOACCESS,
        .run_size = WINDOWS_PAGE_SIZE,
    };
}

static WINAPI size_t VirtualQuery(const void *address, MEMORY_BASIC_INFORMATION *info, size_t size)
{
    if (size < sizeof *info)
        return (size_t)windows_set_error(ERROR_INVALID_PARAMETER);
    windows_region region = windows_find_region(address);
    if (!region.base)
        region = describe_foreign_page(windows_get_page_start(address));
    DWORD state = region.protection == PAGE_RESERVED ? MEM_RESERVE : MEM_COMMIT;
    *info = (MEMORY_BASIC_INFORMATION){
        .page = windows_get_page_start(address),
        .region = region.base,
        .allocation_protection = region.allocation_protection,
        .size = region.run_size,
        .state = region.base ? state : MEM_FREE,
        .protection = region.protection,
        .type = region.type,
    };
    return sizeof *info;
}

/* On x86, the instruction cache is coherent. */
static WINAPI BOOL FlushInstructionCache(UNUSED HANDLE process, UNUSED void *address,
                                         UNUSED size_t size)
{
    return true;
}

typedef struct {
    DWORD size;
    DWORD load;
    uint64_t physical, free_physical, paged, free_paged, addresses, free_addresses, extended;
} MEMORYSTATUSEX;

static WINAPI BOOL GlobalMemoryStatusEx(MEMORYSTATUSEX *status)
{
    struct sysinfo host;
    sysinfo(&host);
    status->physical = status->paged = (uint64_t)host.totalram * host.mem_unit;
    status->free_physical = status->free_paged = (uint64_t)host.freeram * host.mem_unit;
    status->load = (DWORD)(100 - status->free_physical * 100 / status->physical);
    status->addresses = status->free_addresses = sizeof(void *) == 8 ? 1ULL << 47 : 1ULL << 31;
    status->extended = 0;
    return true;
}

typedef struct {
    DWORD size;
    DWORD load;
    size_t amounts[6]; /* those of MEMORYSTATUSEX, as far as they fit */
} MEMORYSTATUS;

static WINAPI void GlobalMemoryStatus(MEMORYSTATUS *status)
{
    MEMORYSTATUSEX full;
    GlobalMemoryStatusEx(&full);
    const uint64_t amounts[] = {full.physical,   full.free_physical, full.paged,
                                full.free_paged, full.addresses,     full.free_addresses};
    *status = (MEMORYSTATUS){.size = sizeof *status, .load = full.load};
    for (size_t index = 0; index < COUNT_OF(amounts); index++)
        status->amounts[index] =
            amounts[index] < PTRDIFF_MAX ? (size_t)amounts[index] : PTRDIFF_MAX;
}

/* ---- Views of files ---- */

static bool allows_shared_writes(DWORD protection)
{
    return protection == PAGE_READWRITE || protection == PAGE_EXECUTE_READWRITE;
}

/* The file is opened again, so that the mapping does not keep its handle's share mode, and has no
 * more access than it needs. Returns -1 with errno set if the handle lacks that access. */
static int open_mapped_file(HANDLE file, bool writes)
{
    if (file == INVALID_HANDLE_VALUE)
        return memfd_create("mapping", MFD_CLOEXEC);
    int descriptor = windows_get_descriptor(file);
    int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0)
        return -1;
    if ((flags & O_ACCMODE) == O_WRONLY || (writes && (flags & (O_ACCMODE | O_APPEND)) != O_RDWR)) {
        errno = EACCES;
        return -1;
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    int reopened = open(path, (writes ? O_RDWR : O_RDONLY) | O_NONBLOCK | O_CLOEXEC);
    return reopened >= 0 ? reopened : dup(descriptor);
}

/* Returns 0 or a Windows error code. A size of 0 becomes the file's. */
static DWORD set_mapping_size(int descriptor, uint64_t *size, bool can_grow)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        return ERROR_INVALID_HANDLE;
    *size = *size ? *size : (uint64_t)status.st_size;
    if (*size == 0)
        return ERROR_FILE_INVALID;
    if (*size <= (uint64_t)status.st_size)
        return 0;
    if (!can_grow)
        return ERROR_NOT_ENOUGH_MEMORY;
    return ftruncate(descriptor, (off_t)*size) == 0 ? 0 : ERROR_DISK_FULL;
}

static HANDLE create_mapping(HANDLE file, DWORD flags, uint64_t size, const char *name)
{
    DWORD protection = flags & 0xff;
    bool is_anonymous = file == INVALID_HANDLE_VALUE;
    if (flags & SEC_IMAGE)
        return windows_set_error(ERROR_NOT_SUPPORTED);
    if (__builtin_popcount(protection) != 1 || protection & (PAGE_NOACCESS | PAGE_EXECUTE) ||
        (is_anonymous && size == 0))
        return windows_set_error(ERROR_INVALID_PARAMETER);
    int descriptor = open_mapped_file(file, allows_shared_writes(protection));
    if (!windows_check_result(descriptor))
        return 0;
    DWORD error =
        set_mapping_size(descriptor, &size, is_anonymous || allows_shared_writes(protection));
    if (error) {
        close(descriptor);
        return windows_set_error(error);
    }
    windows_lock_mapped_range(descriptor, size);
    return windows_create_object((windows_object){.kind = OBJECT_MAPPING,
                                                  .descriptor = descriptor,
                                                  .size = size,
                                                  .protection = protection},
                                 name);
}

DEFINE_A_W(HANDLE, CreateFileMapping,
           (HANDLE file, UNUSED void *security, DWORD protection, DWORD high, DWORD low,
            const void *name),
           create_mapping(file, protection, (uint64_t)high << 32 | low, NARROW(name)))
DEFINE_A_W(HANDLE, OpenFileMapping, (DWORD access, UNUSED BOOL inherits, const void *name),
           windows_open_object(OBJECT_MAPPING, NARROW(name), !(access & FILE_MAP_WRITE)))

static void *map_view(const windows_object *mapping, DWORD access, uint64_t offset, size_t size)
{
    if (offset % VIEW_ALIGNMENT)
        return fail_with_error(ERROR_MAPPED_ALIGNMENT);
    if (offset >= mapping->size || size > mapping->size - offset ||
        (access & FILE_MAP_WRITE && !allows_shared_writes(mapping->protection)) ||
        (access & FILE_MAP_EXECUTE &&
         !(windows_get_host_protection(mapping->protection) & PROT_EXEC)))
        return fail_with_error(ERROR_ACCESS_DENIED);
    size = size ? size : (size_t)(mapping->size - offset);
    bool is_copy = (access & (FILE_MAP_COPY | FILE_MAP_WRITE)) == FILE_MAP_COPY;
    DWORD protection = access & FILE_MAP_WRITE ? PAGE_READWRITE : PAGE_READONLY;
    if (is_copy)
        protection = PAGE_WRITECOPY;
    if (access & FILE_MAP_EXECUTE)
        protection *= PAGE_EXECUTE_READ / PAGE_READONLY; /* the PAGE_EXECUTE_ variant */
    char *view = windows_map_pages(nullptr, size, protection, MEM_MAPPED);
    if (!view)
        return fail_with_error(ERROR_NOT_ENOUGH_MEMORY);
    if (mmap(view, size, windows_get_host_protection(protection),
             MAP_FIXED | (is_copy ? MAP_PRIVATE : MAP_SHARED), mapping->descriptor,
             (off_t)offset) != MAP_FAILED)
        return view;
    windows_set_host_error();
    windows_unmap_pages(view);
    return nullptr;
}

static WINAPI void *MapViewOfFile(HANDLE handle, DWORD access, DWORD high, DWORD low, size_t size)
{
    pthread_mutex_lock(&windows_objects_lock);
    const windows_object *mapping = windows_get_object(handle, OBJECT_MAPPING);
    void *view = nullptr;
    if (mapping && access & FILE_MAP_WRITE && windows_is_read_only(handle))
        windows_set_error(ERROR_ACCESS_DENIED);
    else if (mapping)
        view = map_view(mapping, access, (uint64_t)high << 32 | low, size);
    pthread_mutex_unlock(&windows_objects_lock);
    return view;
}

static WINAPI BOOL UnmapViewOfFile(void *view)
{
    if (windows_find_region(view).type != MEM_MAPPED)
        return windows_set_error(ERROR_INVALID_ADDRESS);
    windows_unmap_pages(view);
    return true;
}

static WINAPI BOOL FlushViewOfFile(void *view, UNUSED size_t size)
{
    windows_region region = windows_find_region(view);
    return region.type == MEM_MAPPED
               ? windows_check_result(msync(region.base, region.size, MS_ASYNC))
               : windows_set_error(ERROR_INVALID_ADDRESS);
}

const windows_export kernel32_memory_exports[] = {
    EXPORT(VirtualAlloc),
    EXPORT(VirtualFree),
    EXPORT(VirtualProtect),
    EXPORT(VirtualQuery),
    EXPORT(FlushInstructionCache),
    EXPORT(GlobalMemoryStatus),
    EXPORT(GlobalMemoryStatusEx),
    EXPORT_A_W(CreateFileMapping),
    EXPORT_A_W(OpenFileMapping),
    EXPORT(MapViewOfFile),
    EXPORT(UnmapViewOfFile),
    EXPORT(FlushViewOfFile),
    {0},
};
