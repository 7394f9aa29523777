#!/bin/bash
# The keywords for GNU properties, the marked PLT and relaxed calls, beside GNU ld.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

assemble calls 'call first@PLT; call second@PLT; call *own@GOTPCREL(%rip); .hidden own; .globl own; own: ret' \
    --noexecstack -mx86-used-note=yes
assemble calls32 'call *own@GOT(%ebx); .hidden own; .globl own; own: ret' --32

check_properties() {
    "$LD" -shared calls.o -z memory-seal -z indirect-extern-access -z lam-u48 -z x86-64-v2 -z x86-64-v3 -o all.so
    readelf -n all.so >notes
    assert_match 'memory seal' cat notes
    assert_match '1_needed: indirect external access' cat notes
    assert_match 'x86 feature: LAM_U48, LAM_U57$' cat notes
    assert_match 'x86 ISA needed: x86-64-v3$' cat notes

    "$LD" -r calls.o -z memory-seal -z indirect-extern-access -z lam-u57 -o marked.o
    "$LD" -shared marked.o -z noindirect-extern-access -z lam-u57-report=error
    assert_no_match 'memory seal|indirect external|LAM_U48' readelf -n a.out
    assert_error "missing LAM_U48 property" "$LD" -shared marked.o -z lam-report=error
    "$LD" -shared calls.o -z cet-report=warning -z ibt -z lam-u48-report=warning -z isa-level-report=all 2>messages
    assert_match 'calls.o: warning: missing SHSTK property' cat messages
    assert_match 'calls.o: warning: missing LAM_U48 property' cat messages
    assert_match 'calls.o: .*x86 ISA used: x86-64-baseline' cat messages
}
each_ld check_properties

# assert_marked_plt SECTION ARGUMENTS...: the tags describe SECTION, and each addend is an indirect jump.
assert_marked_plt() {
    local address size addend
    "$LD" -shared calls.o -z mark-plt "${@:2}"
    read -r size address < <(size -Ax a.out | awk -v name="$1" '$1 == name { print $2, $3 }')
    assert_output "$address $size 0x10" xargs < <(readelf -d a.out | awk '/X86_64_PLT/ { print $3 }')
    for addend in $(readelf -rW a.out | awk '/JUMP_SLOT/ { print $7 }'); do
        assert_match "^ +$addend:\s+ff 25" objdump -d a.out
    done
}

# assert_call BYTES KEYWORD
assert_call() {
    "$LD" -shared calls.o -z "call-nop=$2"
    assert_match "$1" xargs < <(objcopy -O binary -j .text a.out text.bin && od -An -tx1 text.bin)
    "$LD" -m elf_i386 -shared calls32.o -z "call-nop=$2"
    assert_match "$1" xargs < <(objcopy -O binary -j .text a.out text.bin && od -An -tx1 text.bin)
}
check_code() {
    assert_marked_plt .plt
    assert_marked_plt .plt.sec -z ibtplt
    "$LD" -shared calls.o -z mark-plt -z nomark-plt
    assert_no_match X86_64_PLT readelf -d a.out

    assert_call '67 e8 00 00 00 00 c3' prefix-addr
    assert_call '2e e8 00 00 00 00 c3' prefix-0x2e
    assert_call 'e8 01 00 00 00 90 c3' suffix-nop
    assert_call 'e8 01 00 00 00 fc c3' suffix-0xfc
    assert_error call-nop "$LD" -shared calls.o -z call-nop=middle
}
each_ld check_code

object hello 'int puts(const char *); int main(void) { return puts("hello") < 0; }'
link_with gcc hello.o -Wl,-z,mark-plt,-z,call-nop=suffix-nop
assert_match 'Name: GLIBC_(2\.36|ABI_DT_X86_64_PLT) ' readelf -V program
# The output requires glibc 2.36.
if [[ $(getconf GNU_LIBC_VERSION) != *2.35 ]]; then
    assert_output hello ./program
    assert_output hello "$LODE" run --loader=own ./program
fi
