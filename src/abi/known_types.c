/* What C's, POSIX's and Windows' headers would declare, so that a prototype can be pasted alone. */
#include "abi/parser.h"

static const char common_declarations[] =
    "typedef char int8_t, CHAR, INT8;"
    "typedef unsigned char uint8_t, __mmask8, BYTE, UCHAR, BOOLEAN, UINT8;"
    "typedef short int16_t, SHORT, INT16;"
    "typedef unsigned short uint16_t, char16_t, __mmask16, WORD, USHORT, WCHAR, UINT16, ATOM;"
    "typedef int int32_t, pid_t, clockid_t, errno_t, INT, INT32, LONG, BOOL, WINBOOL, HRESULT,"
    "    NTSTATUS;"
    "typedef unsigned uint32_t, char32_t, mode_t, uid_t, gid_t, socklen_t, useconds_t,"
    "    __mmask32, UINT, UINT32, ULONG, DWORD, COLORREF;"
    "typedef long clock_t;"
    "typedef long long int64_t, intmax_t, off64_t, LONGLONG, LONG64, INT64;"
    "typedef unsigned long long uint64_t, uintmax_t, __mmask64, ULONGLONG, ULONG64, UINT64,"
    "    DWORD64;"
    "typedef float FLOAT;"
    "typedef void VOID, *va_list, *jmp_buf, *sigjmp_buf, *locale_t, *sighandler_t,"
    "    *__compar_fn_t, *HANDLE, *HMODULE, *HINSTANCE, *HWND, *HDC, *HKEY, *HMENU, *HLOCAL,"
    "    *HGLOBAL, *FARPROC, *REFIID, *PVOID, *LPVOID, *LPCVOID, *PSTR, *PCSTR, *PWSTR,"
    "    *PCWSTR, *LPSTR, *LPCSTR, *LPWSTR, *LPCWSTR, *LPCTSTR, *LPTSTR, *LPDWORD, *PDWORD,"
    "    *PLONG, *PULONG, *LPBOOL, *PBYTE, *LPBYTE, *PHANDLE, *PLARGE_INTEGER, *LPOVERLAPPED,"
    "    *LPSECURITY_ATTRIBUTES, *LPTHREAD_START_ROUTINE;"
    "typedef struct { int quot, rem; } div_t;"
    "typedef struct { long quot, rem; } ldiv_t;"
    "typedef struct { long long quot, rem; } lldiv_t;"
    "typedef struct { SHORT X, Y; } COORD;"
    "typedef struct { LONG x, y; } POINT;"
    "typedef union { LONGLONG QuadPart; } LARGE_INTEGER, ULARGE_INTEGER;"
    "typedef int __attribute__((vector_size(8))) __m64;"
    "typedef float __attribute__((vector_size(16))) __m128, __m128d, __m128i;"
    "typedef float __attribute__((vector_size(32))) __m256, __m256d, __m256i;"
    "typedef float __attribute__((vector_size(64))) __m512, __m512d, __m512i;";

lode_string abi_build_known_types(lode_arena *arena, const abi_convention *convention)
{
    bool is_64_bit = convention->word_size == 8;
    const char *word = is_64_bit ? "long long" : "int";
    const char *wide = convention->wide_character_size == 2 ? "unsigned short" : "int";
    return arena_format(
        arena,
        "typedef %s ssize_t, ptrdiff_t, intptr_t, off_t, time_t, INT_PTR, LONG_PTR, LPARAM,"
        "    LRESULT;"
        "typedef unsigned %s size_t, uintptr_t, SIZE_T, UINT_PTR, ULONG_PTR, DWORD_PTR, WPARAM,"
        "    SOCKET, pthread_t;"
        "typedef %s wchar_t, wint_t;"
        "%s%s",
        word, word, wide, common_declarations,
        is_64_bit ? "typedef __int128 __int128_t; typedef unsigned __int128 __uint128_t;" : "");
}
