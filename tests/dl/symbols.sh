#!/usr/bin/env bash
# Each kind of symbol and relocation leads where it does under glibc.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

source='int counter = 5, *pointers[] = {&counter, &counter};
    static int hidden[3] = {1, 2, 3}, *relative[] = {hidden, hidden + 1, hidden + 2};
    int chosen(void) { return 1; }
    static int fast(void) { return 9; }
    static void *pick(void) { return *relative[0] ? fast : 0; }
    int tuned(void) __attribute__((ifunc("pick")));
    static int inner(void) __attribute__((ifunc("pick")));
    extern int absent(void) __attribute__((weak));
    void report(void *address) {
        printf("%d %d %d %d %d %d %d\n", *pointers[1], *relative[2], chosen(), tuned(), inner(),
               !absent, address == (void *)tuned || address == (void *)report); }'
main='extern int counter; void report(void *); int chosen(void) { return 2; }
    int main(void) { counter++; report(report); }'
for flags in --hash-style=gnu --hash-style=sysv -zpack-relative-relocs -Bsymbolic -znow \
    -zmax-page-size=0x200000 -znoseparate-code; do
    library libkinds.so "$source" "-Wl,$flags"
    for kind in '-fPIE -pie' '-fno-pic -no-pie'; do
        # shellcheck disable=SC2086
        program kinds "$main" "${HERE[@]}" -lkinds $kind "-Wl,$flags"
        agrees ./kinds
    done
done

library libtext.so 'int value = 4; int get(void) { return value; }' -fno-pic -mcmodel=large -Wl,-z,notext
program text 'int get(void); int main(void) { printf("%d\n", get()); }' "${HERE[@]}" -ltext
agrees ./text

# Versions: a program keeps the one that it was linked with, and one from before gets the oldest.
main='int get(void); int main(void) {
    int (*newest)(void) = dlsym(RTLD_DEFAULT, "get"), (*first)(void) = dlvsym(RTLD_DEFAULT, "get", "V1");
    printf("%d %d %d\n", get(), newest(), first()); }'
library libget.so 'int get(void) { return 0; }'
program before "$main" "${HERE[@]}" -lget
echo 'V1 { get; }; V2 { get; } V1;' >versions
library libget.so 'int one(void) { return 1; } int two(void) { return 2; }
    __asm__(".symver one, get@V1; .symver two, get@@V2");' -Wl,--version-script,versions
program after "$main" "${HERE[@]}" -lget
assert_output '1 2 1' "${OWN[@]}" ./before
assert_output '2 2 1' "${OWN[@]}" ./after
echo 'V1 { get; };' >versions
library libget.so 'int get(void) { return 1; }' -Wl,--version-script,versions
assert_error "libget.so: version \`V2' not found (required by ./after)" "${OWN[@]}" ./after
library libget.so 'int other;'
assert_error './before: undefined symbol: get' "${OWN[@]}" --now ./before

# A filter's symbols come from the library that it names.
library libreal.so 'int get(void) { return 7; }'
library libget.so 'int get(void) { return 0; }' "${HERE[@]}" -Wl,--filter,libreal.so
program filtered 'int get(void); int main(void) { printf("%d\n", get()); }' "${HERE[@]}" -lget
assert_output 7 "${OWN[@]}" ./filtered

# Two plug-ins that do not see each other still share a C++ inline variable.
echo 'inline int &count() { static int value; return value; }
    extern "C" int next() { return ++count(); }' >unique.cc
g++ -shared -fPIC unique.cc -o one.so
cp one.so two.so
program unique 'int main(void) {
    void *one = dlopen("./one.so", RTLD_NOW), *two = dlopen("./two.so", RTLD_NOW);
    int (*first)(void) = dlsym(one, "next"), (*second)(void) = dlsym(two, "next");
    first(); dlclose(one); printf("%d\n", second()); }'
assert_output 2 "${OWN[@]}" ./unique
