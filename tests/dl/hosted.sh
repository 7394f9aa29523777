#!/usr/bin/env bash
# A hosted program cannot tell: the dl functions, the C library's state, and unwinding.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

library libinner.so 'int wrapped(void) { return 1; }'
library libwrap.so 'int wrapped(void) { return 10 + ((int (*)(void))dlsym(RTLD_NEXT, "wrapped"))(); }'
library plugin.so 'int offered(void) { return 1; }'
library broken.so 'extern int lacking; int *pointer = &lacking;'
for kind in '-fPIE -pie' '-fno-pic -no-pie'; do
    # shellcheck disable=SC2086
    gcc -D_GNU_SOURCE $kind "$PROGRAMS/questions.c" -rdynamic "${HERE[@]}" -lwrap -linner -o questions
    agrees ./questions -x value
done

# The C library, and the module that it loads for a character set, use the program's allocator.
program allocator '#include <iconv.h>
    #include <string.h>
    static char heap[1 << 20]; static size_t used = 16;
    void *malloc(size_t size) { used += (size + 15) & ~15; return heap + used - ((size + 15) & ~15); }
    void *calloc(size_t count, size_t size) { return malloc(count * size); }
    void *realloc(void *old, size_t size) { return old ? memmove(malloc(size), old, size) : malloc(size); }
    void free(void *old) { if (old && (size_t)((char *)old - heap) > used) abort(); }
    int main(void) {
        iconv_close(iconv_open("UTF-16", "UTF-8"));
        printf("%d\n", (size_t)(strdup("x") - heap) < used); }'
agrees ./allocator
library libcount.so '#include <unistd.h>
    void *malloc(size_t size) {
    static void *(*next)(size_t);
    if (!next) next = dlsym(RTLD_NEXT, "malloc");
    if (size == 12345) write(1, "seen\n", 5);
    return next(size); }'
program allocate 'int main(void) { void *volatile memory = malloc(12345); }'
LD_PRELOAD=./libcount.so assert_output seen "${OWN[@]}" ./allocate

# Exceptions cross libraries, and cancelling a thread runs C++ destructors, also in a C program.
cat >thrower.cc <<'END'
#include <cstdio>
#include <stdexcept>
#include <unistd.h>
struct guard { const char *text; ~guard() { std::puts(text); } };
thread_local guard own{"thread's"};
extern "C" void fail() { guard g{"unwound"}; throw std::runtime_error("caught"); }
extern "C" void *wait_forever(void *) { guard g{own.text + 6}; for (;;) pause(); }
END
g++ -shared -fPIC thrower.cc -o libthrower.so
echo '#include <cstdio>
    #include <exception>
    extern "C" void fail();
    int main() { try { fail(); } catch (std::exception &e) { std::puts(e.what()); } }' >catcher.cc
g++ catcher.cc "${HERE[@]}" -lthrower -o catcher
agrees ./catcher
program cancel '#include <pthread.h>
    static void *leave(void *unused) { pthread_exit(0); }
    int main(void) { pthread_t thread;
        pthread_create(&thread, 0, leave, 0); pthread_join(thread, 0);
        pthread_create(&thread, 0, dlsym(dlopen("./libthrower.so", RTLD_LAZY), "wait_forever"), 0);
        pthread_cancel(thread); pthread_join(thread, 0); }'
agrees ./cancel

# A constructor may wait for a thread that makes first calls.
library libwaits.so '#include <pthread.h>
    static void *work(void *unused) { puts("worked"); return 0; }
    __attribute__((constructor)) static void start(void) {
        pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }' -Wl,-z,lazy
program open 'int main(int count, char **words) { dlopen(words[1], RTLD_LAZY); }'
agrees ./open ./libwaits.so

# glibc's own handles, an address that is ours, and ways to leave the dl functions early.
program elsewhere '#include <string.h>
    int main(void) { Dl_info info; dladdr(dlopen, &info);
        int (*offered)(void) = dlsym(dlmopen(LM_ID_NEWLM, "plugin.so", RTLD_NOW), "offered");
        printf("%d %s %s\n", offered(), strrchr(info.dli_fname, 47), info.dli_sname); }' "${HERE[@]}"
agrees ./elsewhere
library libfixed.so '__thread int number = 3; int get(void) { return number; }' -ftls-model=initial-exec
cat >leaving.cc <<'END'
#include <cstdio>
#include <dlfcn.h>
#include <link.h>
#include <thread>
#include <unistd.h>
int main()
{
    try {
        dl_iterate_phdr([](dl_phdr_info *, size_t, void *) -> int { throw 1; }, nullptr);
    } catch (int) {
    }
    std::thread([] {
        pthread_cancel(pthread_self());
        dlopen("./plugin.so", RTLD_NOW);
    }).join();
    std::thread([] {
        usleep(20000);
        std::printf("%d\n", dlopen("./libfixed.so", RTLD_NOW) != nullptr);
    }).detach();
    pthread_exit(nullptr);
}
END
g++ leaving.cc -o leaving
agrees ./leaving

# A plug-in is unloaded once the destructors of its thread_local variables have run, and not before.
cat >versioned.cc <<'END'
namespace {
struct state { volatile int version = VERSION; ~state() { version = 0; } };
thread_local state current;
}
extern "C" void *get_version(void *) { return (void *)(long)current.version; }
END
for version in 1 2; do
    g++ -shared -fPIC -DVERSION=$version versioned.cc -o "version$version.so"
done
program reload '#include <pthread.h>
    static void print_version(const char *copy_command, int in_thread) {
        system(copy_command);
        void *plugin = dlopen("./current.so", RTLD_NOW), *(*get)(void *) = dlsym(plugin, "get_version");
        pthread_t thread; void *version = in_thread ? 0 : get(0);
        if (in_thread) { pthread_create(&thread, 0, get, 0); pthread_join(thread, &version); }
        dlclose(plugin); printf("%ld ", (long)version); }
    int main(void) {
        print_version("install version1.so current.so", 1); print_version("install version2.so current.so", 0);
        print_version("install version1.so current.so", 1); }'
assert_output '1 2 2 ' ./reload
agrees ./reload
