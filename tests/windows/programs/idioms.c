/* Common idioms of Windows programs: attributes, optional services and console commands. */
#define _FILE_OFFSET_BITS 64
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <winsock2.h>

int main(void)
{
    FILE *file = fopen("grown", "wb");
    printf("%d ", ftruncate(fileno(file), 9));
    printf("%ld\n", filelength(fileno(file)));

    char byte;
    DWORD count;
    fclose(file);
    HANDLE writer = CreateFileA("grown", GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    ReadFile(writer, &byte, 1, &count, NULL);
    printf("%lu %d ", GetLastError(), lstrcmpA(NULL, "a"));
    CloseHandle(writer);
    SetFileAttributesA("grown", FILE_ATTRIBUTE_READONLY);
    printf("%d %d ", remove("grown"), DeleteFileA("grown"));
    SetFileAttributesA("grown", FILE_ATTRIBUTE_NORMAL);
    printf("%d\n", remove("grown"));

    HKEY key;
    WSADATA network;
    printf("%ld ", RegOpenKeyExA(HKEY_CURRENT_USER, "Software\\None", 0, KEY_READ, &key));
    printf("%d %d\n", WSAStartup(MAKEWORD(2, 2), &network), Beep(440, 1));
    MEMORYSTATUS memory;
    GlobalMemoryStatus(&memory);
    printf("%d %d\n", !GetActiveWindow(), memory.dwTotalVirtual > 1 << 30);

    const char *commands[] = {"cls", "chcp 65001 > nul", "PAUSE", "pause>nul",
                              "echo a >NUL 2> nul"};
    for (int index = 0; index < 5; index++)
        printf("%d\n", system(commands[index]));
    printf("%d\n", system("test \">nul\" = \">\"nul && ! ls | grep -qix nul"));
    return 0;
}
