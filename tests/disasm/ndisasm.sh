#!/usr/bin/env bash
# lode ndisasm: the output of NASM's ndisasm, and text that assembles to the same bytes.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

# assert_same_output OPTION...: for input.bin.
assert_same_output() {
    diff <(ndisasm "$@" input.bin) <("$LODE" ndisasm "$@" input.bin) || fail "with '$*'"
}

# assert_round_trip BITS < SOURCE: the disassembly assembles to the bytes of the source.
assert_round_trip() {
    "$LODE" as --bits "$1" - -o input.bin
    "$LODE" ndisasm -b "$1" input.bin | cut -c29- | "$LODE" as --bits "$1" - -o output.bin
    cmp input.bin output.bin
}

assert_round_trip 16 <<'EOF'
start: mov ax, [es:bx+si-2]
    mov byte [0x1234], 5
    add sp, -2
    shl word [bp+4], cl
    rol al, 3
    push dword 0x12345
    xchg ax, cx
    rep movsb
    repe cmpsw
    lock inc dword [di]
    in al, 0x60
    jmp 0xf000:0xfff0
    call far [bx]
    jmp short start
    jnz near start
    loop start
    pushfd
    retf 4
    fadd to st2
    fld tword [si]
    fnstsw ax
    db 0xff
EOF
assert_same_output
assert_same_output -o 100h -e 3
assert_same_output -s 2 -k 5,3 -s 0x20

assert_round_trip 64 <<'EOF'
    mov rax, 0x1122334455667788
    movzx eax, byte [rbx+rcx*8-0x100]
    mov rax, [fs:0x28]
    setg [rsp]
    cmovna r8d, r9d
    call [rax]
    nop dword [rax+rax+0x40]
    movaps xmm1, [rsp]
    vaddps zmm1{k1}{z}, zmm2, [rax+64]{1to16}
    iretq
EOF
assert_same_output -b 64
"$LODE" as --bits 64 - -o input.bin <<<$'start: lea rdi, [rel start]\njc start\nxchg ax, ax'
assert_same_output -b 64 -o 0x1000
assert_same_output -b 64 -o 0x123456789

# ndisasm takes the rounding mode for a vector length.
assert_round_trip 64 <<<$'vaddpd zmm1, zmm2, zmm3, {rz-sae}\nvcmpps k1, zmm2, zmm3, {sae}, 1'

# A branch into the middle of what would be one instruction.
printf '\xeb\x01\xb8\x90\xc3' >input.bin
assert_output '00000003  90                nop' grep nop < <("$LODE" ndisasm -a input.bin)
assert_output '00000000  EB01              jmp short 0x3' head -1 < <("$("$LODE" --tool-dir=all)/ndisasm" - <input.bin)

assert_error "'-b' takes 16, 32 or 64" "$LODE" ndisasm -b 8 input.bin
assert_error "'-k' takes two numbers" "$LODE" ndisasm -k 5 input.bin
assert_error "the vendor 'cyrix' is not supported" "$LODE" ndisasm -p cyrix input.bin
assert_error 'missing.bin: error: cannot read it' "$LODE" ndisasm missing.bin
