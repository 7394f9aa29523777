/* Uses library.c by name and by ordinal, through a DLL that only forwards, and as a plug-in. */
#include <stdio.h>
#include <windows.h>

__declspec(dllimport) int next_count(void);
__declspec(dllimport) int next_own(void);
__declspec(dllimport) int nameless(void);
__declspec(dllimport) int by_name(void);
__declspec(dllimport) int by_ordinal(void);
__declspec(dllimport) size_t measure(const char *text);
extern int counter; /* without dllimport, so that mingw patches the code at the start */

static DWORD WINAPI work(void *unused)
{
    (void)unused;
    return next_own();
}

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        return MessageBoxA(NULL, "text", "title", MB_OK);
    DWORD code;
    next_count();
    next_own();
    HANDLE thread = CreateThread(NULL, 0, work, NULL, 0, NULL);
    WaitForSingleObject(thread, INFINITE);
    GetExitCodeThread(thread, &code);
    printf("%d %d %lu ", counter, next_own(), code);
    printf("%d %d %d %d ", nameless(), by_name(), by_ordinal(), (int)measure("four"));

    HMODULE plugin = LoadLibraryA("PLUGIN");
    printf("%d ", (int)GetProcAddress(plugin, "next_count")());
    printf("%d ", (int)GetProcAddress(plugin, MAKEINTRESOURCEA(9))());
    FreeLibrary(plugin);
    printf("%d ", !GetModuleHandleA("plugin.dll") && !LoadLibraryA("none.dll"));
    return 0;
}
