#!/usr/bin/env bash
# Each library is found where glibc finds it.
# shellcheck source=tests/dl/helpers.bash disable=SC2016
source "$(dirname "$0")/helpers.bash"

leaf() {
    library "$1/libleaf.so" "const char *where(void) { return \"$1\"; }"
}
for directory in rpath variable runpath . lib/x86_64-linux-gnu; do
    leaf $directory
done
library middle/libmiddle.so 'const char *where(void); void show(void) { puts(where()); }' -L. -lleaf
main='void show(void); int main(void) { show(); }'
link=(-Lmiddle -lmiddle '-Wl,-rpath-link,.')

# RPATH is inherited and beats the variable; RUNPATH is neither.
program old "$main" "${link[@]}" -Wl,--disable-new-dtags,-rpath,'$ORIGIN/middle:${ORIGIN}/rpath'
program new "$main" "${link[@]}" -Wl,--enable-new-dtags,-rpath,'$ORIGIN/middle:$ORIGIN/runpath'
LD_LIBRARY_PATH=variable assert_output rpath "${OWN[@]}" ./old
LD_LIBRARY_PATH=variable agrees ./new
LD_LIBRARY_PATH='/absent;:variable' agrees ./new
LD_LIBRARY_PATH='$ORIGIN/$LIB:variable' agrees ./new
assert_error 'libleaf.so: cannot open shared object file' "${OWN[@]}" ./new
grep -q 'middle/libmiddle.so needs it' messages
grep -q 'tried /etc/ld.so.cache (the system cache)' messages
grep -q 'tried /usr/lib/libleaf.so (a system directory)' messages
assert_exit_status 127 "${OWN[@]}" ./new 2>messages

# A directory whose name is too long does not become the current one.
LD_LIBRARY_PATH=/$(printf '%05000d' 0):variable assert_output variable "${OWN[@]}" ./new

# A library's RUNPATH turns the program's RPATH off.
library middle/libmiddle.so 'const char *where(void); void show(void) { puts(where()); }' -L. -lleaf \
    -Wl,--enable-new-dtags,-rpath,'$ORIGIN/../runpath'
assert_output runpath "${OWN[@]}" ./old
LD_LIBRARY_PATH=variable agrees ./old

# $ORIGIN is the directory of the real file.
mkdir elsewhere
ln -s ../old elsewhere/link
agrees elsewhere/link

# Subfolders for the processor, and files for another machine.
for directory in x86_64 tls glibc-hwcaps/x86-64-v{2,4}; do
    leaf "runpath/$directory"
    agrees ./old
done
library narrow/libleaf.so 'int where;' -m32
LD_LIBRARY_PATH=narrow:variable assert_output variable "${OWN[@]}" ./old
mkdir text
echo 'INPUT(other)' >text/libleaf.so
LD_LIBRARY_PATH=text assert_error 'text/libleaf.so: not an ELF file' "${OWN[@]}" ./old

head -c 3000 variable/libleaf.so >text/libleaf.so
LD_LIBRARY_PATH=text assert_error 'text/libleaf.so: truncated' "${OWN[@]}" ./old

library libfirst.so 'const char *where(void) { return "preloaded"; }'
LD_PRELOAD='./libfirst.so libm.so.6' assert_output preloaded "${OWN[@]}" ./old
LD_PRELOAD=./libfirst.so assert_output ./libfirst.so "${OWN[@]}" /usr/bin/printenv LD_PRELOAD
LD_PRELOAD=absent.so assert_output ok "${OWN[@]}" /bin/echo ok 2>messages
grep -q 'LD_PRELOAD: absent.so' messages

program squeeze 'const char *zlibVersion(void); int main(void) { puts(zlibVersion()); }' -lz
"$LODE" run --trace ./squeeze 2>trace >/dev/null
grep -q 'load  libz.so.1 => /.*libz.so.1 for ./squeeze, by the system cache' trace
"$LODE" run --trace ./old 2>trace >/dev/null
grep -q 'load  libmiddle.so => .* by RPATH of ./old' trace
