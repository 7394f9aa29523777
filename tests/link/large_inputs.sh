#!/usr/bin/env bash
# A large object is scanned and written in parts, and no cut may spoil a relocation or a message.
# shellcheck source=tests/link/helpers.bash
source "$(dirname "$0")/helpers.bash"

# Each round is of an odd size, and has code that the linker rewrites.
cat >large.s <<'END'
    .globl add_up, words
add_up:
    push %rbx
    xor %ebx, %ebx
    .rept 60000
    .byte 0x66
    lea counter@tlsgd(%rip), %rdi
    .byte 0x66, 0x66, 0x48
    call __tls_get_addr@PLT
    add (%rax), %ebx
    mov one@GOTPCREL(%rip), %rax
    add (%rax), %ebx
    add one(%rip), %ebx
    add one(%rip), %ebx
    .endr
    mov %ebx, %eax
    pop %rbx
    ret
    .section .tdata, "awT"
counter: .long 2
    .data
one: .long 1
words:
    .rept 100000
    .quad add_up
    .endr
    .fill 1000000, 1, 7
END
as large.s -o large.o
(($(stat -c %s large.o) > 8 << 20))
object main 'int add_up(void); extern struct { void *all[100000]; char rest[1000000]; } words;
    int main(void) { int wrong = add_up() != 60000 * 5;
        for (int i = 0; i < 100000; i++) wrong |= words.all[i] != add_up;
        for (int i = 0; i < 1000000; i++) wrong |= words.rest[i] != 7;
        return wrong; }' -fPIC
for threads in 1 5; do
    link_with gcc main.o large.o -Wl,--threads=$threads
    ./program
    mv program program$threads
done
cmp program1 program5

printf '.rept 400000\nmovl $.data, %%eax\n.endr\n' | as -o fixed.o
assert_error '.text+0x1 is not position-independent' "$TOOLS/ld" -shared fixed.o --threads=5
assert_output 10 grep -c error messages

# More files than Linux lets a process map.
echo '.section .note.GNU-stack; .fill 8200' | as -o padded.o
for _ in {1..66000}; do echo padded.o; done >many
"$TOOLS/ld" -r @many -o joined.o
