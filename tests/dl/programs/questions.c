/* Prints what the dl functions and the C library say, leaving out addresses. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int wrapped(void);

static int print_object(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    if ((*(int *)count)++ == 0 || strstr(info->dlpi_name, "libwrap") ||
        strstr(info->dlpi_name, "plugin"))
        printf("object '%s' %d\n", info->dlpi_name, info->dlpi_phnum);
    return 0;
}

static void print_address(const void *address)
{
    Dl_info info;
    if (dladdr(address, &info))
        printf("%s %s %td %.3s\n", info.dli_fname, info.dli_sname,
               (const char *)address - (char *)info.dli_saddr, (char *)info.dli_fbase + 1);
    else
        puts("nowhere");
}

static void print_errors(void *plugin)
{
    dlopen("libabsent.so", RTLD_NOW);
    puts(dlerror());
    printf("%p\n", (void *)dlerror());
    puts(dlsym(plugin, "absent") ? "found" : dlerror());
    dlopen("./broken.so", RTLD_NOW);
    puts(dlerror());
    printf("%p\n", dlopen("./broken.so", RTLD_NOW | RTLD_NOLOAD));
}

static void print_information(void *plugin)
{
    struct link_map *link;
    char origin[4096];
    dlinfo(plugin, RTLD_DI_LINKMAP, &link);
    dlinfo(plugin, RTLD_DI_ORIGIN, origin);
    printf("%s in %s\n", link->l_name, origin);
    for (const ElfW(Dyn) *entry = link->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            puts((const char *)entry->d_un.d_ptr + 1);
    }
    Dl_serinfo size;
    dlinfo(plugin, RTLD_DI_SERINFOSIZE, &size);
    Dl_serinfo *directories = malloc(size.dls_size);
    *directories = size;
    dlinfo(plugin, RTLD_DI_SERINFO, directories);
    puts(directories->dls_serpath[directories->dls_cnt - 1].dls_name);
    free(directories);
}

int main(int count, char **words)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    int seen = 0;
    dl_iterate_phdr(print_object, &seen);
    print_address((char *)dlsym(plugin, "offered") + 1);
    print_address(dlsym(dlopen(NULL, RTLD_NOW), "main"));
    print_address(dlsym(dlopen("libc.so.6", RTLD_NOW), "qsort"));
    print_address(&seen);
    print_errors(plugin);
    print_information(plugin);
    printf("next %d, local %p\n", wrapped(), dlsym(RTLD_DEFAULT, "offered"));

    void *frame;
    backtrace(&frame, 1);
    char **lines = backtrace_symbols(&frame, 1);
    printf("%.*s\n", (int)strcspn(lines[0], "["), lines[0]);
    free(lines);

    /* The program has copies of these variables, which the C library must use. */
    putchar(getopt(count, words, "x:"));
    setenv("ADDED", "1", 1);
    char **last = environ;
    while (last[1])
        last++;
    printf("%d %s %s\n", optind, optarg, *last);
}
