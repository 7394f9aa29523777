#!/usr/bin/env bash
# What objects require of the process: an ISA level, indirect access, executable or small stacks.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

# No CPU has the level after x86-64-v4.
cat >level.s <<'END'
.section .note.GNU-stack, "", @progbits
.section .note.gnu.property, "a", @note
.balign 8
.long 4, 16, 5
.asciz "GNU"
.long 0xc0008002, 4, 0x10, 0
END
program future 'int main(void) { puts("started"); }' level.s
assert_error 'CPU ISA level is lower than required' "${OWN[@]}" ./future
library libfuture.so 'int value;' level.s
program open 'int main(int, char **arguments) { puts(dlopen(arguments[1], RTLD_NOW) ? "open" : dlerror()); }'
agrees ./open ./libfuture.so
program baseline 'int main(void) { puts("started"); }' -Wl,-z,x86-64-v2
agrees ./baseline

# The programs are linked before the library's symbols become protected.
source='int counter = 1; int get_counter(void) { return counter; }'
library libcounter.so "$source"
fixed=(-fno-pic -no-pie "${HERE[@]}" -lcounter)
program copies 'extern int counter; int main(void) { printf("%d\n", counter); }' "${fixed[@]}"
program points 'int get_counter(void); int main(void) { printf("%p\n", get_counter); }' "${fixed[@]}"
program calls 'int get_counter(void); int main(void) { printf("%d\n", get_counter()); }' "${fixed[@]}"
library libcounter.so "$source" -fvisibility=protected -mno-direct-extern-access
assert_error "copies the protected symbol 'counter'" "${OWN[@]}" ./copies
assert_error "own address for the protected symbol 'get_counter'" "${OWN[@]}" ./points
agrees ./calls

# A library that is there from the start makes the stack of every thread executable.
library libnested.so 'static int apply(int (*volatile call)(void)) { return call(); }
    void *run_nested(void *value) { int inner(void) { return (long)value; } printf("%d\n", apply(inner)); }' \
    -Wl,-z,execstack
program nested '#include <pthread.h>
    void *run_nested(void *);
    int main(void) { pthread_t thread;
        run_nested((void *)1); pthread_create(&thread, 0, run_nested, (void *)2); pthread_join(thread, 0); }' \
    "${HERE[@]}" -lnested
agrees ./nested
"$LODE" run --trace ./nested 2>trace >/dev/null
assert_output 1 grep -c 'load  libnested.so' trace
agrees ./open ./libnested.so # which fails from glibc 2.41 on

# The space that is left of a stack that the program supplies is within 1 KiB of glibc's.
for size in 8 3000; do
    library libdata.so "__thread char data[$size] = {7};"
    program small '#include <pthread.h>
        extern __thread char data[]; static _Alignas(4096) char stack[32768];
        static void *report(void *) { return (void *)((char *)__builtin_frame_address(0) - stack + data[0]); }
        int main(void) { pthread_attr_t attributes; pthread_t thread; void *free_size;
            pthread_attr_init(&attributes); pthread_attr_setstack(&attributes, stack, sizeof stack);
            pthread_create(&thread, &attributes, report, 0); pthread_join(thread, &free_size);
            printf("%ld\n", (long)free_size); }' "${HERE[@]}" -ldata
    lost_size=$(($(./small) - $("${OWN[@]}" ./small)))
    ((lost_size >= 0 && lost_size <= 1024 && lost_size % 16 == 0)) || fail "the stack lost $lost_size bytes"
done

# With an effective user other than the real one, glibc's loader is in secure mode.
if ((EUID == 0)); then
    chmod 755 .
    library libintruder.so '__attribute__((constructor)) static void start(void) { puts("preloaded"); }'
    secure=(setpriv --ruid=65534)
    assert_output started "${secure[@]}" "${OWN[@]}" ./baseline
    for name in LD_PRELOAD $'\177D_PRELOAD'; do
        assert_output started python3 -c 'import os, sys
os.setresuid(65534, 0, 0)
os.execve(sys.argv[3], sys.argv[3:], {sys.argv[1]: sys.argv[2]})' \
            "$name" "$PWD/libintruder.so" "${OWN[@]}" ./baseline
    done
    assert_error 'libcounter.so: cannot open' "${secure[@]}" "${OWN[@]}" ./calls # which is in $ORIGIN
fi
