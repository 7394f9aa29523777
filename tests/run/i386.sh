#!/usr/bin/env bash
# 32-bit programs, from sources and from files.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

for kind in -static -static-pie -no-pie -pie; do
    gcc -m32 -D_GNU_SOURCE -fPIE "$kind" "$ROOT/tests/run/programs/describe.c" -o describe
    assert_output "$(env -i A=1 ./describe a '' b 7</dev/null)" \
        env -i A=1 "$LODE" run ./describe a '' b 7</dev/null
done
assert_error 'this is for i386' "$LODE" run --loader=own ./describe

# The status is the count of arguments, if every register starts at zero.
cat >bare.asm <<'END'
global _start
_start: or ebx, eax
        or ebx, ecx
        or ebx, edx
        or ebx, esi
        or ebx, edi
        or ebx, ebp
        add ebx, [esp]
        mov eax, 1
        int 0x80
END
assert_exit_status 3 "$LODE" run -f elf32 bare.asm one two
"$LODE" as -f elf32 bare.asm
assert_exit_status 1 "$LODE" run bare.o

cat >hello.asm <<'END'
global main
extern printf
main:   push dword [esp + 4]
        push format
        call printf
        add esp, 8
        xor eax, eax
        ret
section .rodata
format: db "%d words", 10, 0
END
assert_output '2 words' "$LODE" run -f elf32 hello.asm x
"$LODE" build -f elf32 hello.asm -o hello
assert_output '1 words' ./hello
echo 'int main(void) { return sizeof(long); }' >long.c
assert_exit_status 4 "$LODE" run -f elf32 long.c
assert_error '-f takes' "$LODE" run -f macho32 hello.asm
