/* The command line in each of its forms, and the data that start-up code imports. */
#include <stdio.h>
#include <windows.h>

extern __declspec(dllimport) char **__initenv;
extern __declspec(dllimport) char *_acmdln;

int main(int count, char **arguments, char **environment)
{
    int wide_count;
    WCHAR **wide = CommandLineToArgvW(GetCommandLineW(), &wide_count);
    printf("%s\n", strchr(GetCommandLineA(), ' ') + 1);
    for (int index = 1; index < count; index++) {
        char narrow[64];
        WideCharToMultiByte(CP_ACP, 0, wide[index], -1, narrow, sizeof narrow, NULL, NULL);
        printf("[%s]%s", arguments[index], strcmp(narrow, arguments[index]) ? " differs" : "");
    }
    printf("\n%d %d\n", wide_count == count,
           __initenv == environment && strcmp(_acmdln, GetCommandLineA()) == 0);
    return 0;
}
