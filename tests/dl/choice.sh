#!/usr/bin/env bash
# By default a program goes to its own interpreter. lode's refuses what it cannot host.
# shellcheck source=tests/dl/helpers.bash
source "$(dirname "$0")/helpers.bash"

# assert_not_hosted REASON COMMAND...
assert_not_hosted() {
    assert_output "$("${@:2}")" "$LODE" run "${@:2}"
    assert_error "$1" "${OWN[@]}" "${@:2}"
}

main='int main(int count, char **words) { printf("%s %d %s\n", *words, count, getenv("LD_PRELOAD")); }'
program large "__thread char data[100000]; $main"
LD_PRELOAD=libm.so.6 assert_not_hosted 'thread-local data' ./large word
library liblarge.so '__thread char data[100000]; char *get(void) { return data; }' -ftls-model=initial-exec
program needy "$main" "${HERE[@]}" -llarge
assert_not_hosted 'static TLS' ./needy
program sanitized "$main" -fsanitize=leak
LSAN_OPTIONS=detect_leaks=0 assert_not_hosted sanitizer ./sanitized
program profiled "$main" -pg
assert_not_hosted gprof ./profiled
cp /lib64/ld-linux-x86-64.so.2 other-loader
program other "$main" "-Wl,--dynamic-linker,$PWD/other-loader"
assert_not_hosted 'its interpreter is' ./other
program plain "$main" "${HERE[@]}"
LD_DYNAMIC_WEAK=1 assert_not_hosted LD_DYNAMIC_WEAK ./plain
install -m 4755 plain privileged
assert_not_hosted set-user-id ./privileged

for option in --loader=own --now --trace; do
    "$LODE" run -v "$option" ./plain 2>steps >/dev/null
    grep -q "lode's own loader" steps
done
for option in -v --loader=auto --loader=system; do
    "$LODE" run -v "$option" ./plain 2>steps >/dev/null
    assert_exit_status 1 grep -q lode-host steps
done
assert_error "need lode's own loader" "$LODE" run --loader=system --trace ./plain
assert_error 'takes auto, own or system' "$LODE" run --loader=mine ./plain
cp "$(gcc -print-file-name=libc.so.6)" .
assert_not_hosted 'another C library' ./plain
