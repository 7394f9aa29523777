/* The one volume, which is Linux's root. mingw's ftruncate() looks for it before a file grows. */
#include "windows/handle.h"
#include "windows/text.h"

#include <sys/stat.h>

enum {
    FILE_CASE_PRESERVED_NAMES = 0x2,
    FILE_UNICODE_ON_DISK = 0x4,
    VOLUME_SEARCH = 1, /* the handle of every search */
};

static BOOL copy_whole_text(const char *text, void *buffer, DWORD capacity, bool is_wide)
{
    return !buffer || windows_copy_to_buffer(text, buffer, capacity, is_wide) < capacity ||
           windows_set_error(ERROR_INSUFFICIENT_BUFFER);
}

static BOOL describe_volume(const char *root, DWORD *serial, DWORD *max_name_length, DWORD *flags)
{
    struct stat status;
    if (!windows_check_result(stat(*root ? root : ".", &status)))
        return false;
    if (serial)
        *serial = (DWORD)status.st_dev;
    if (max_name_length)
        *max_name_length = NAME_MAX;
    if (flags)
        *flags = FILE_CASE_PRESERVED_NAMES | FILE_UNICODE_ON_DISK;
    return true;
}

DEFINE_A_W(BOOL, GetVolumeInformation,
           (const void *root, void *label, DWORD label_capacity, DWORD *serial,
            DWORD *max_name_length, DWORD *flags, void *system, DWORD system_capacity),
           describe_volume(HOST_PATH(root), serial, max_name_length, flags) &&
               copy_whole_text("", label, label_capacity, is_wide) &&
               copy_whole_text("NTFS", system, system_capacity, is_wide))
DEFINE_A_W(HANDLE, FindFirstVolume, (void *name, DWORD capacity),
           copy_whole_text("Z:\\", name, capacity, is_wide) ? VOLUME_SEARCH : INVALID_HANDLE_VALUE)

static WINAPI BOOL FindNextVolume(UNUSED HANDLE search, UNUSED void *name, UNUSED DWORD capacity)
{
    return windows_set_error(ERROR_NO_MORE_FILES);
}

static WINAPI BOOL FindVolumeClose(HANDLE search)
{
    return search == VOLUME_SEARCH || windows_set_error(ERROR_INVALID_HANDLE);
}

const windows_export kernel32_volumes_exports[] = {
    EXPORT_A_W(GetVolumeInformation),
    EXPORT_A_W(FindFirstVolume),
    EXPORT_FOR_BOTH(FindNextVolume),
    EXPORT(FindVolumeClose),
    {0},
};
