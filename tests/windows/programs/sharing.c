/* Share modes, file mappings and named objects. With the argument "second", it is the other process
 * of tests/windows/sharing.sh; the last argument makes the objects' names unique. */
#include <errno.h>
#include <io.h>
#include <share.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define CHECK(condition)   \
    ((condition) ? (void)0 \
                 : (void)(printf("line %d: error %lu\n", __LINE__, GetLastError()), exit(1)))
#define FAILS_WITH(call, error) CHECK(!(call) && GetLastError() == (error))

static const char *name;

static HANDLE open_file(const char *path, DWORD access, DWORD sharing, DWORD disposition)
{
    HANDLE file = CreateFileA(path, access, sharing, NULL, disposition, 0, NULL);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static const char *get_name(char suffix)
{
    static char text[300];
    snprintf(text, sizeof text, "%s%c", name, suffix);
    return text;
}

/* "data" is open for writing, and shared with readers. */
static void check_exclusion(void)
{
    FAILS_WITH(open_file("data", GENERIC_WRITE, 7, CREATE_ALWAYS), ERROR_SHARING_VIOLATION);
    FAILS_WITH(open_file("data", GENERIC_READ, FILE_SHARE_READ, OPEN_EXISTING),
               ERROR_SHARING_VIOLATION);
    FAILS_WITH(DeleteFileA("data"), ERROR_SHARING_VIOLATION);
    FAILS_WITH(MoveFileA("data", "moved"), ERROR_SHARING_VIOLATION);
    CHECK(!fopen("data", "w") && errno == EACCES && !_fsopen("data", "r", _SH_DENYWR));
    CHECK(CloseHandle(open_file("data", 0, 0, OPEN_EXISTING)));
    FILE *reader = fopen("data", "r");
    CHECK(reader && getc(reader) == 'x' && fclose(reader) == 0);
}

static void check_mappings(void)
{
    HANDLE file = open_file("mapped", GENERIC_READ | GENERIC_WRITE, 0, CREATE_ALWAYS);
    FAILS_WITH(CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 0, NULL), ERROR_FILE_INVALID);
    FAILS_WITH(CreateFileMappingA(file, NULL, PAGE_WRITECOPY, 0, 9, NULL), ERROR_NOT_ENOUGH_MEMORY);
    CHECK(GetFileSize(file, NULL) == 0);
    HANDLE mapping = CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 1 << 17, get_name('f'));
    FAILS_WITH(MapViewOfFile(mapping, FILE_MAP_READ, 0, 4096, 0), ERROR_MAPPED_ALIGNMENT);
    FAILS_WITH(MapViewOfFile(mapping, FILE_MAP_READ | FILE_MAP_EXECUTE, 0, 0, 0),
               ERROR_ACCESS_DENIED);
    HANDLE reader = OpenFileMappingA(FILE_MAP_READ, FALSE, get_name('f'));
    FAILS_WITH(MapViewOfFile(reader, FILE_MAP_WRITE, 0, 0, 0), ERROR_ACCESS_DENIED);
    DWORD previous;
    void *view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
    FAILS_WITH(VirtualProtect(view, 1, PAGE_READWRITE, &previous), ERROR_INVALID_PARAMETER);
    FAILS_WITH(VirtualProtect(view, 1, PAGE_WRITECOPY, &previous), ERROR_NOT_SUPPORTED);
    CHECK(VirtualProtect(view, 1, PAGE_NOACCESS, &previous));
    CHECK(VirtualProtect(view, 1, PAGE_READONLY, &previous));
    CHECK(MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0) && CloseHandle(file));

    file = open_file("mapped", GENERIC_READ, 7, OPEN_EXISTING);
    FAILS_WITH(CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 0, NULL), ERROR_ACCESS_DENIED);
    mapping = CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL);
    FAILS_WITH(MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0), ERROR_ACCESS_DENIED);
    CHECK(MapViewOfFile(mapping, FILE_MAP_COPY, 0, 0, 0));
}

static void check_truncation(void)
{
    HANDLE file = open_file("truncated", GENERIC_READ | GENERIC_WRITE, 7, CREATE_ALWAYS);
    HANDLE mapping = CreateFileMappingA(file, NULL, PAGE_READWRITE, 0, 8192, NULL);
    FAILS_WITH(SetEndOfFile(file), ERROR_USER_MAPPED_FILE);
    char *view = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, 0);
    CHECK(CloseHandle(mapping));
    FAILS_WITH(SetEndOfFile(file), ERROR_USER_MAPPED_FILE);
    FAILS_WITH(open_file("truncated", GENERIC_WRITE, 7, CREATE_ALWAYS), ERROR_USER_MAPPED_FILE);
    FAILS_WITH(CopyFileA("mapped", "truncated", FALSE), ERROR_USER_MAPPED_FILE);
    FILE *stream = fopen("truncated", "r+");
    CHECK(!fopen("truncated", "w") && _chsize(fileno(stream), 8191) < 0);
    CHECK(_chsize(fileno(stream), 9000) == 0 && view[8191] == 0);
    CHECK(UnmapViewOfFile(view) && SetEndOfFile(file));
}

static HANDLE open_lock_file(const char *path, DWORD disposition)
{
    HANDLE file = CreateFileA(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, disposition,
                              FILE_FLAG_DELETE_ON_CLOSE, NULL);
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static void check_delete_on_close(void)
{
    HANDLE file = open_lock_file("lock", CREATE_NEW);
    HANDLE copy;
    CHECK(DuplicateHandle(GetCurrentProcess(), file, GetCurrentProcess(), &copy, 0, FALSE,
                          DUPLICATE_SAME_ACCESS));
    CHECK(CloseHandle(file) && _access("lock", 0) == 0);
    CHECK(CloseHandle(copy) && _access("lock", 0) < 0);
    FILE *stream = fopen("lock", "wD");
    CHECK(_access("lock", 0) == 0 && fclose(stream) == 0 && _access("lock", 0) < 0);
    CHECK(open_lock_file("lock", CREATE_NEW)); /* stays open until exit */
}

/* "lock" and the mutex exist, in this process or in the other. */
static void check_name_conflicts(void)
{
    FAILS_WITH(open_lock_file("lock", CREATE_NEW), ERROR_FILE_EXISTS);
    FAILS_WITH(open_lock_file("lock", OPEN_ALWAYS), ERROR_SHARING_VIOLATION);
    FAILS_WITH(CreateEventA(NULL, FALSE, FALSE, get_name('m')), ERROR_INVALID_HANDLE);
    FAILS_WITH(OpenSemaphoreA(SYNCHRONIZE, FALSE, get_name('m')), ERROR_INVALID_HANDLE);
}

static int run_second(void)
{
    check_name_conflicts();
    HANDLE mutex = CreateMutexA(NULL, TRUE, get_name('m'));
    CHECK(GetLastError() == ERROR_ALREADY_EXISTS && WaitForSingleObject(mutex, 5) == WAIT_TIMEOUT);
    check_exclusion();
    CHECK(ReleaseSemaphore(OpenSemaphoreA(SEMAPHORE_ALL_ACCESS, FALSE, get_name('s')), 2, NULL));
    CHECK(WaitForSingleObject(mutex, INFINITE) == WAIT_OBJECT_0);
    CHECK(SetEvent(OpenEventA(EVENT_ALL_ACCESS, FALSE, get_name('e'))));
    return TerminateProcess(GetCurrentProcess(), 0);
}

int main(int count, char **arguments)
{
    name = arguments[count - 1];
    if (count > 2)
        return run_second();
    check_mappings();
    check_truncation();
    check_delete_on_close();
    DWORD size;
    HANDLE file = open_file("data", GENERIC_WRITE, FILE_SHARE_READ, CREATE_ALWAYS);
    CHECK(WriteFile(file, "x", 1, &size, NULL));
    check_exclusion();

    FAILS_WITH(OpenMutexA(SYNCHRONIZE, FALSE, get_name('m')), ERROR_FILE_NOT_FOUND);
    HANDLE mutex = CreateMutexA(NULL, TRUE, get_name('m'));
    HANDLE semaphore = CreateSemaphoreA(NULL, 0, 2, get_name('s'));
    HANDLE event = CreateEventA(NULL, FALSE, FALSE, get_name('e'));
    check_name_conflicts();
    puts("ready");
    fflush(stdout);
    CHECK(WaitForSingleObject(semaphore, 60000) == 0 && WaitForSingleObject(semaphore, 0) == 0);
    CHECK(WaitForSingleObject(semaphore, 0) == WAIT_TIMEOUT && ReleaseMutex(mutex));
    CHECK(WaitForSingleObject(event, 60000) == 0);
    CHECK(WaitForSingleObject(mutex, 60000) == WAIT_ABANDONED);
    CHECK(CloseHandle(file) && DeleteFileA("data"));
    CHECK(CloseHandle(mutex) && CloseHandle(semaphore) && CloseHandle(event));
    return 0;
}
