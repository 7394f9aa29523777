/* msvcrt's own functions, not mingw's replacements. */
#define __USE_MINGW_ANSI_STDIO 0

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

static jmp_buf jump;

static void formats(void)
{
    volatile double zero = 0;
    char text[16];
    printf("[%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%*d]\n", 1, 2, -3, 4, 5, 6, 0, -4, 7);
    printf("[%ld|%lu|%I64d|%llx|%hd|%#x|%#o|%X]\n", -1L, -1UL, LLONG_MIN, 1ULL << 40, 70000, 255, 8,
           171);
    printf("[%s|%.2s|%6s|%-6s|%c|%ls|%S|%%|%s]\n", "a", "bcd", "e", "f", 'g', L"h", L"i",
           (char *)0);
    printf("[%f|%.0f|%.0f|%.2f|%.1f|%08.2f|%#.0f]\n", 1.5, 0.5, 2.5, 1.125, 0.15, -3.14159, 1.0);
    printf("[%e|%.1E|%g|%g|%g|%G|%.17g|%.2g]\n", 1.5, 125.0, 1e5, 1e6, 1e-5, 1e100, 0.1, 125.0);
    printf("[%f|%f|%.2f|%g|%e|%f]\n", 1 / zero, -1 / zero, 1 / zero, 1 / zero, 1 / zero,
           zero / zero); // NOLINT(misc-redundant-expression): a NaN
    printf("%d %d %d %d %d %f %s %f\n", 1, 2, 3, 4, 5, 6.0, "seven", 8.0);
    printf("%d ", sprintf(text, "%p", (void *)0xabc) == 2 * sizeof(void *));
    printf("%d ", _snprintf(text, 3, "abcd"));
    printf("%d %d\n", _snprintf(text, 4, "abcd"), _scprintf("%d", 12345));
    wprintf(L"%s %hs %5c %d\n", L"wide", "narrow", L'x', 42);
}

static void scans(void)
{
    int number = 0;
    int used = 0;
    long other = 0;
    long long large = 0;
    float single = 0;
    double real = 0;
    char word[16];
    char set[16];
    char letter = 0;
    int count =
        sscanf(" 12 ff -9000000000 1.5 2e3 word ab-c,x", "%d %lx %I64d %f %lf %3s%*s %[a-c-],%c%n",
               &number, &other, &large, &single, &real, word, set, &letter, &used);
    printf("%d: %d %ld %I64d %g %g %s %s %c %d\n", count, number, other, large, single, real, word,
           set, letter, used);
    printf("%d %d\n", sscanf("", "%d", &number), sscanf("x", "%d", &number));
    while (scanf("%d,%15[^\n]", &number, word) == 2)
        printf("read %d '%s'\n", number, word);
}

static void numbers(void)
{
    char text[72];
    char *end;
    errno = 0;
    long most = strtol("99999999999z", &end, 10);
    printf("%ld %c %d ", most, *end, errno == ERANGE);
    printf("%lu %ld %d %g\n", strtoul("-1", NULL, 0), wcstol(L"0x1f", NULL, 0), atoi(" 7x"),
           atof("2.5e1"));
    printf("%s ", _itoa(-5, text, 10));
    printf("%s ", _itoa(-5, text, 16));
    printf("%s\n", _i64toa(LLONG_MIN, text, 10));
    div_t parts = div(-7, 2);
    srand(1);
    printf("%d %d %d ", parts.quot, parts.rem, rand());
    printf("%d\n", rand());
    volatile double half = 0.5;
    printf("%.9f %.9f %.9f %.9f\n", acos(half), tanh(half), log10(half), hypot(half, 2));
}

static void strings(void)
{
    char text[32] = "one, two,,three";
    wchar_t wide[16];
    for (char *token = strtok(text, ", "); token; token = strtok(NULL, ", "))
        printf("<%s>", _strupr(token));
    printf(" %d %d %s\n", _stricmp("Ab", "aB"), strcmp(text, "Z") < 0, _strrev(text));
    printf("%d ", (int)mbstowcs(wide, "abcabc", 16));
    printf("%ls %ls %d\n", wcsrchr(wide, 'b'), wcsstr(wide, L"ca"), (int)wcscspn(wide, L"c"));
    printf("%d %d %d %c\n", !!isalpha('a'), !!isspace('\t'), !!isprint('\t'), toupper('q'));
    printf("%s; ", strerror(ENOENT));
    printf("%s; %s\n", strerror(ENOTEMPTY), localeconv()->decimal_point);
    printf("%d %s\n", strncpy_s(text, 4, "abcdef", _TRUNCATE) == STRUNCATE, text);
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void times(void)
{
    time_t moment = 1000000000;
    struct tm parts = *gmtime(&moment);
    char text[96];
    strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %a %j|%c|%x|%#d", &parts);
    printf("%s|%s", text, asctime(&parts));
    parts = *localtime(&moment);
    printf("%d %d\n", mktime(&parts) == moment, clock() >= 0 && time(NULL) > moment);
}

static void on_signal(int number)
{
    longjmp(jump, number);
}

static void say_goodbye(void)
{
    puts("goodbye");
}

int main(void)
{
    atexit(say_goodbye);
    formats();
    scans();
    numbers();
    strings();
    times();
    int items[] = {5, 3, 9, 1, 7};
    qsort(items, 5, sizeof *items, compare);
    printf("%d %d %d\n", items[0], items[4],
           (int)((int *)bsearch(&(int){7}, items, 5, sizeof *items, compare) - items));
    _putenv("Lode_Test=yes");
    printf("%s\n", getenv("LODE_TEST"));
    signal(SIGABRT, on_signal);
    int number = setjmp(jump);
    if (number == 0)
        abort();
    printf("signal %d\n", number);
    return 7;
}
