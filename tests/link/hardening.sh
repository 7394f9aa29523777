#!/bin/bash
# Executable stacks and RWX segments are reported, and outputs require the glibc features they use.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble start '.globl _start; _start: ret; .data; .long 1'
assemble request '.section .note.GNU-stack, "x"'
assert_silent() { "$LODE" ld --fatal-warnings start.o "$@"; }

assert_error "request.o: warning: requires an executable stack" assert_silent request.o
assert_error "request.o: error: requires an executable stack" "$LODE" ld start.o request.o -error-execstack
assert_silent request.o --no-warn-execstack
assert_match 'GNU_STACK .* RWE' readelf -lW a.out
assert_silent request.o -z noexecstack
assert_silent -z execstack
assert_error "-z execstack makes the stack executable" assert_silent -z execstack --warn-execstack

assert_error "warning: the LOAD segment" assert_silent -N
rm a.out
assert_error "has RWX permissions" "$LODE" ld start.o -N --error-rwx-segments
[[ ! -e a.out ]]
assert_silent -N --no-warn-rwx-segments --error-rwx-segments
assert_silent -N --oformat binary

assert_silent -pie -z now
assert_match 'Flags: NOW PIE' readelf -d a.out

# make_libc BITS VERSIONS: a stub of the C library.
make_libc() {
    assemble libc '.globl ___tls_get_addr; ___tls_get_addr: ret' "--$1"
    echo "GLIBC_2.3 { *; }; $2" >versions
    "$LODE" ld -shared libc.o -soname libc.so.6 --version-script versions -o libc.so
}
list_requirements() {
    "$LODE" ld -shared user.o libc.so "$@"
    readelf -V a.out | grep -o 'GLIBC_ABI_[A-Z0-9_]*' || true
}
source='__thread int value; int get_value(void) { return value; }'
for bits in 64 32; do
    object user "$source" -m$bits -fPIC -mtls-dialect=gnu2
    make_libc $bits ""
    assert_output "" list_requirements
    assert_output GLIBC_ABI_GNU2_TLS list_requirements --gnu2-tls-tag
    make_libc $bits "GLIBC_ABI_GNU2_TLS {}; GLIBC_ABI_GNU_TLS {};"
    assert_output GLIBC_ABI_GNU2_TLS list_requirements
    assert_output "" list_requirements --no-gnu2-tls-tag
done
object user "$source" -m32 -fPIC -mtls-dialect=gnu
assert_output GLIBC_ABI_GNU_TLS list_requirements
assert_output "" list_requirements --no-gnu-tls-tag

# The kernel would ignore the base address of an ET_DYN file.
assert_silent -pie
assert_match 'Type: +DYN' readelf -h a.out
assert_silent -pie -Ttext-segment=0x400000
assert_match 'Type: +EXEC' readelf -h a.out
