/* Text mode, paths and directories, through msvcrt and through kernel32. */
#include <direct.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <sys/stat.h>
#include <windows.h>

static void show(const char *path, const char *mode)
{
    char bytes[64];
    FILE *file = fopen(path, mode);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    for (size_t index = 0; index < size; index++)
        printf("%02x ", bytes[index]);
    printf("%s\n", feof(file) ? "end" : "more");
    fclose(file);
}

static void streams(void)
{
    char line[16];
    FILE *file = fopen("Work\\text.txt", "w+");
    fprintf(file, "a\nb\n");
    rewind(file);
    printf("%d ", (int)strlen(fgets(line, sizeof line, file)));
    printf("%ld ", ftell(file));
    ungetc('x', file);
    printf("%c\n", getc(file));
    fclose(file);
    file = fopen("work/text.txt", "a");
    printf("%ld ", ftell(file));
    fputs("\032d", file);
    fflush(file);
    printf("%ld\n", ftell(file));
    fclose(file);
    show("work/TEXT.TXT", "rb");
    show("work/text.txt", "r");
    printf("%d ", !fopen("work/none", "r") && errno == ENOENT);
    printf("%d\n", !fopen("work", "r") && errno == EACCES);
}

static void descriptors(void)
{
    char bytes[8];
    struct stat status;
    int descriptor = open("work/raw.bin", O_CREAT | O_RDWR, S_IREAD | S_IWRITE);
    printf("%d ", write(descriptor, "x\ny", 3));
    lseek(descriptor, 0, SEEK_SET);
    printf("%d ", read(descriptor, bytes, 3));
    printf("%d ", bytes[1]);
    printf("%d ", _setmode(descriptor, O_BINARY) == O_TEXT);
    fstat(descriptor, &status);
    printf("%d %d\n", (int)status.st_size, S_ISREG(status.st_mode));
    close(descriptor);
    printf("%d ", rename("work/raw.bin", "work/text.txt"));
    printf("%d\n", rmdir("work") == -1 && errno == ENOTEMPTY);
    DIR *directory = opendir("work");
    for (struct dirent *entry; (entry = readdir(directory));)
        printf("%s ", entry->d_name);
    closedir(directory);
    puts("");
}

static void handles(void)
{
    char bytes[MAX_PATH];
    char *name;
    DWORD count;
    HANDLE file = CreateFileW(L"work\\w\u00e9.dat", GENERIC_READ | GENERIC_WRITE, 0, NULL,
                              CREATE_NEW, 0, NULL);
    WriteFile(file, "hello\n", 6, &count, NULL);
    SetFilePointer(file, 1, NULL, FILE_BEGIN);
    ReadFile(file, bytes, sizeof bytes, &count, NULL);
    printf("%lu %lu %lu ", count, GetFileSize(file, NULL), GetFileType(file));
    HANDLE mapping = CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL);
    const char *view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
    printf("%.5s\n", view);
    UnmapViewOfFile(view);
    CloseHandle(mapping);
    CloseHandle(file);

    CreateFileA("work/none", GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    printf("%lu ", GetLastError());
    CreateFileA("none/none", GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
    printf("%lu ", GetLastError());
    CopyFileA("work/raw.bin", "work/text.txt", TRUE);
    printf("%lu ", GetLastError());
    GetFullPathNameA("work/../work/./x.y", sizeof bytes, bytes, &name);
    printf("%.6s %s\n", name - 6, name);

    WIN32_FIND_DATAW found;
    SetCurrentDirectoryA("work");
    HANDLE search = FindFirstFileW(L"*.???", &found);
    do {
        if (!(found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
            printf("%x %lu %d\n", found.cFileName[1], found.nFileSizeLow,
                   DeleteFileW(found.cFileName));
    } while (FindNextFileW(search, &found));
    FindClose(search);
    SetCurrentDirectoryA("..");
}

int main(void)
{
    mkdir("Work");
    streams();
    descriptors();
    handles();
    printf("%d\n", RemoveDirectoryA("work"));
    fflush(stdout);
    _setmode(1, O_BINARY);
    puts("binary");
    return 0;
}
