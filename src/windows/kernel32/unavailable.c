/* Optional services that portable programs query at start-up. Each behaves as on a machine that
 * lacks it: the registry is empty, the network is down, and there is no desktop or speaker. */
#include "windows/handle.h"

enum {
    WSASYSNOTREADY = 10091,
    WSANOTINITIALISED = 10093,
};

static WINAPI DWORD RegOpenKey(UNUSED HANDLE parent, UNUSED const void *name, HANDLE *key)
{
    *key = 0;
    return ERROR_FILE_NOT_FOUND;
}

static WINAPI DWORD RegOpenKeyEx(HANDLE parent, const void *name, UNUSED DWORD options,
                                 UNUSED DWORD rights, HANDLE *key)
{
    return RegOpenKey(parent, name, key);
}

static WINAPI DWORD RegQueryValueEx(UNUSED HANDLE key, UNUSED const void *name,
                                    UNUSED DWORD *reserved, UNUSED DWORD *type, UNUSED void *data,
                                    UNUSED DWORD *size)
{
    return ERROR_FILE_NOT_FOUND;
}

/* The only valid keys are the predefined ones. */
static WINAPI DWORD RegCloseKey(HANDLE key)
{
    return key ? 0 : ERROR_INVALID_HANDLE;
}

static WINAPI int WSAStartup(UNUSED WORD version, UNUSED void *info)
{
    return WSASYSNOTREADY;
}

static WINAPI int WSACleanup(void)
{
    windows_set_error(WSANOTINITIALISED);
    return -1;
}

/* libgcrypt, for one, stirs these into its random numbers. */
static WINAPI HANDLE return_no_window(void)
{
    return 0;
}

static WINAPI BOOL fail_desktop_query(UNUSED void *point)
{
    return windows_set_error(ERROR_ACCESS_DENIED);
}

static WINAPI BOOL GetProcessWorkingSetSize(UNUSED HANDLE process, UNUSED size_t *least,
                                            UNUSED size_t *limit)
{
    return windows_set_error(ERROR_NOT_SUPPORTED);
}

/* Programs rely on the tone's duration as a delay. */
static WINAPI BOOL Beep(UNUSED DWORD frequency, DWORD milliseconds)
{
    Sleep(milliseconds);
    return true;
}

const windows_export kernel32_absent_exports[] = {
    EXPORT_FOR_BOTH(RegOpenKey),
    EXPORT_FOR_BOTH(RegOpenKeyEx),
    EXPORT_FOR_BOTH(RegQueryValueEx),
    EXPORT(RegCloseKey),
    EXPORT(WSAStartup),
    EXPORT(WSACleanup),
    EXPORT(Beep),
    EXPORT_AS("GetActiveWindow", return_no_window),
    EXPORT_AS("GetCapture", return_no_window),
    EXPORT_AS("GetClipboardOwner", return_no_window),
    EXPORT_AS("GetClipboardViewer", return_no_window),
    EXPORT_AS("GetDesktopWindow", return_no_window),
    EXPORT_AS("GetFocus", return_no_window),
    EXPORT_AS("GetForegroundWindow", return_no_window),
    EXPORT_AS("GetInputState", return_no_window),
    EXPORT_AS("GetMessagePos", return_no_window),
    EXPORT_AS("GetMessageTime", return_no_window),
    EXPORT_AS("GetOpenClipboardWindow", return_no_window),
    EXPORT_AS("GetProcessWindowStation", return_no_window),
    EXPORT_AS("GetCaretPos", fail_desktop_query),
    EXPORT_AS("GetCursorPos", fail_desktop_query),
    EXPORT(GetProcessWorkingSetSize),
    {0},
};
