#!/usr/bin/env bash
# `lode run --check-abi`: each rule's example is caught, its corrected version passes, and conforming code is unchanged.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
programs=$ROOT/tests/abi/programs

# assert_violation EXAMPLE LINE MESSAGE [OPTIONS...]: the message names the last line that matches LINE.
assert_violation() {
    local path=$ROOT/examples/abi/$1.asm line
    line=$(grep -n -- "$2" "$path" | tail -n 1 | cut -d: -f1)
    assert_error "$1.asm:$line: error: $3" "$LODE" run --check-abi "${@:4}" "$path" >output
    [[ $(grep -c '^  note: ' messages) -ge 2 ]] || fail "no rule and hint in: $(cat messages)"
    "$LODE" run --check-abi "${@:4}" "$ROOT/examples/abi/$1_fixed.asm" >output
    assert_output "done" tr -d '\r' <output
}

assert_violation alignment 'call puts' "'main' calls 'puts' with a misaligned stack"
assert_violation callee_saved ' ret$' "'main' returns with rbx changed"
assert_violation stack_pointer ' ret$' "'main' returns with rsp not restored: it is 8 bytes too low"
assert_violation direction_flag 'call puts' "'main' calls 'puts' with the direction flag set"
assert_violation scratch 'call puts' "'main' relies on r10 after it calls 'puts'"
assert_violation shadow_space 'call puts' "'main' calls 'puts' without shadow space" -f win64
assert_error "'compare' returns with rdi and xmm6 changed" \
    "$LODE" run --check-abi -f win64 "$ROOT/examples/abi/win64_saved.asm"
assert_output $'done\r' "$LODE" run --check-abi -f win64 "$ROOT/examples/abi/win64_saved_fixed.asm"

expected=$'1 2 3 4 5 6 22.5\n1 10000 9 2 42 4 0\n40000'
assert_output "$expected" "$LODE" run --with "$programs/conforming.asm" "$programs/conforming.c"
assert_output "$expected" "$LODE" run --check-abi --with "$programs/conforming.asm" "$programs/conforming.c"
assert_output $'args.asm\nx' env -C "$ROOT/examples" "$LODE" run --check-abi args.asm x
assert_output $'Hello, Windows\r' "$LODE" run --check-abi -f win64 "$ROOT/examples/windows.asm"
for abi in sysv win64; do
    "$LODE" explain call --abi $abi --asm 'struct { long v[3]; } f(int, ..., double)' >call.asm
    "$LODE" run --check-abi -f ${abi/sysv/elf64} call.asm
done

# assert_callee_violation MESSAGE LINES...: C calls the function that these lines make.
cat >caller.c <<'END'
void function(void);
int main(void)
{
    function();
    return 0;
}
END
assert_callee_violation() {
    printf '%s\n' 'default rel' 'global function' 'extern getpid, puts' function: "${@:2}" >callee.asm
    assert_error "$1" "$LODE" run --check-abi --with callee.asm caller.c
}
assert_callee_violation "callee.asm:7: error: 'function' returns with r12 and r15 changed" 'inc r12' 'inc r15' ret
grep -qF "caller.c:4: note: 'function' was called here" messages
assert_exit_status 125 "$LODE" run --check-abi --with callee.asm caller.c 2>messages
assert_callee_violation "returns with the direction flag set" std ret
assert_callee_violation "returns with rbx changed" 'not rbx' 'jmp getpid'
assert_callee_violation "it is 8 bytes too high" 'pop rax' ret
assert_callee_violation "it is 16 bytes too high" 'ret 16'
assert_callee_violation "the return address of 'function' was overwritten" 'mov dword [rsp], 1' ret
assert_callee_violation "calls a function through a pointer with a misaligned" 'mov rax, [getpid wrt ..got]' 'call rax'
assert_callee_violation "'helper' calls 'getpid' with a misaligned" 'push rax' 'call helper' 'helper: call getpid'
assert_callee_violation "relies on rcx" 'push rax' 'mov ecx, 2' '.again: call getpid' 'loop .again'

printf '%s\n' 'global main' 'extern getpid' 'main: push rax' 'mov r8, rsp' 'call getpid' 'mov eax, [r8]' \
    'pop rcx' ret >pointer.asm
assert_exit_status 139 "$LODE" run --check-abi pointer.asm 2>messages
grep -qF "pointer.asm:6: error: SIGSEGV" messages
grep -qF "a poison value is now in" messages

printf '%s\n' 'global main' 'extern rand' 'main: sub rsp, 40' 'call helper' 'helper: push rbx' 'call rand' >helper.asm
assert_error "'helper' calls 'rand' without shadow space" "$LODE" run --check-abi -f win64 helper.asm

printf '%s\n' 'global _start' 'extern function' '_start: call function' 'mov eax, 60' 'xor edi, edi' \
    syscall >bare.asm
printf '%s\n' 'global function' 'function: inc ebp' ret >callee.asm
assert_error "callee.asm:3: error: 'function' returns with rbp changed" \
    "$LODE" run --check-abi --with callee.asm bare.asm
grep -qF "bare.asm:3: note: 'function' was called here" messages
sed -i s/ebp/eax/ callee.asm
"$LODE" run --check-abi --with callee.asm bare.asm

cat >deep.asm <<'END'
global main, count
extern __chkstk
main:   mov eax, 8192
        call __chkstk
        mov ecx, 200000
count:  xor eax, eax
        jrcxz .done
        dec ecx
        call count
.done:  ret
END
"$LODE" run --check-abi -f win64 deep.asm

echo 'int main(void) { return 0; }' >alone.c
assert_error "needs an assembly source" "$LODE" run --check-abi alone.c
assert_error "needs an assembly source" "$LODE" run --check-abi true
printf '%s\n' 'global main' 'main: ret' >small.asm
assert_error "is for 64-bit code" "$LODE" run --check-abi -f elf32 small.asm
