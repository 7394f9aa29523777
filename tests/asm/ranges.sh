#!/usr/bin/env bash
# Values that do not fit their fields: which wrap silently, which warn, and which are errors.
# shellcheck source=tests/asm/helpers.bash
source "$(dirname "$0")/helpers.bash"

# In these functions, " / " separates the lines of SOURCE.

# assert_rejected TEXT SOURCE [FORMAT]
assert_rejected() {
    rejects "$1" -f "${3:-bin}" <<<"${2// \/ /$'\n'}"
}

# assert_silent BYTES SOURCE
assert_silent() {
    gives "$1" <<<"${2// \/ /$'\n'}"
    assert_output '' cat messages
}

# assert_warning BYTES SOURCE
assert_warning() {
    gives "$1" <<<"${2// \/ /$'\n'}"
    also_says '[-w+number-overflow]'
}

# Addresses in flat images.
for use in 'mov ebx, [x]' 'push x' 'mov ebx, [rax+x]' 'add rax, x'; do
    assert_rejected '0x80000000 does not fit in 32 signed bits' "bits 64 / org 0x80000000 / x: $use"
done
for use in 'mov eax, x' 'dd x' 'lea rax, [x]'; do
    assert_rejected '0x100000000 does not fit in 32' "bits 64 / org 0x100000000 / x: $use"
done
assert_rejected '0x100000000 does not fit in 32 bits' 'org 0x100000000 / x: dd x'
assert_rejected 'does not fit in 8 signed bits' 'org 200 / x: push byte x'
assert_rejected 'does not fit in 8 signed bits' 'org 200 / x: mov al, [byte bx+x]'
assert_silent '68 00 00 00 80' 'bits 64 / org 0xffffffff80000000 / x: push x'
assert_silent '8d 83 00 00 00 80' 'bits 64 / org 0x80000000 / x: lea eax, [rbx+x]'
assert_silent '68 00 00 00 c0' 'bits 32 / org 0xc0000000 / x: push x'
assert_silent '6a f0' 'org 0xfff0 / x: push byte x'
assert_warning 'b0 00' 'org 0x7c00 / x: mov al, x'
assert_warning '00 00' 'org 0x10000 / x: dw x'
assert_warning 'be 00 00' 'org 0xffff0000 / x: mov si, x'
assert_warning '00 00 10 00' 'bits 32 / org 0xc0100000 / x: dd x + 0x40000000'

# Distances.
assert_rejected 'distance 0xfffffffb' 'bits 64 / jmp 0x100000000'
assert_rejected 'distance -0x100000005' 'bits 64 / org 0x100000000 / call 0'
assert_rejected 'signed bits' 'bits 64 / lea rax, [rel x] / section high vstart=0x100000000 / x: ret'
assert_rejected 'signed bits' 'bits 64 / jmp $ + 0x90000000' elf64
assert_silent 'e9 fb ff ff ef' 'bits 32 / jmp 0xf0000000'
assert_silent 'e9 68 e0' 'org 0xfffffff0 / jmp 0xe05b'

# Addends.
for format in elf32 elfx32 win32 win64 coff macho32; do
    assert_rejected 'addend 0x100000000' 'extern e / dd e + 0x100000000' $format
done
for format in win64 macho64; do
    assert_rejected 'signed bits' 'extern e / lea rax, [rel e + 0x80000000]' $format
done
same_in 'elf32 win32' <<<$'extern e\ndd e - 0xc0000000, e + 0xc0000000'

# Displacements.
for address in rax+0x80000000 'byte rax+200' 'byte eax+200' 'byte rax+0x100000001'; do
    assert_rejected 'displacement does not fit' "bits 64 / mov ebx, [$address]"
done
assert_silent '8d 83 78 a4 6a d7' 'bits 64 / lea eax, [rbx+0xd76aa478]'
assert_silent '8b 40 ff' 'bits 32 / mov eax, [eax+0xffffffff]'
assert_warning '8b 47 01' 'mov ax, [bx+0x10001]'

# Immediates and data.
assert_rejected 'sign-extended dword' 'bits 64 / and rax, 0xffffffff'
assert_rejected 'sign-extended dword' 'bits 64 / and rax, MASK / MASK equ 0x80000000'
assert_rejected 'sign-extended byte' 'bits 32 / add eax, byte 200'
for instruction in 'in al, 0x3f8' 'out 0x3f8, al' 'int 0x180' 'pshufd xmm0, xmm1, 0x100'; do
    assert_rejected '8-bit immediate' "$instruction"
done
assert_rejected 'too large for its format' 'dw 70000.0'
assert_rejected 'at most 18 digits' 'dt 1234567890123456789p'
assert_rejected 'does not fit in 64 bits' 'dq 0x10000000000000000'
assert_rejected 'does not fit in 16 bits' 'x equ 0x10008:0'
assert_silent 'ff 24 7f' 'db -1 / and al, ~0x80'
assert_warning 'b0 9b' 'mov al, 0x2e9b'
assert_warning 'c6 07 9b' 'mov byte [bx], 0x2e9b'
assert_silent '48 83 e0 ff' '[warning -number-overflow] / bits 64 / and rax, 0xffffffff'

# Operands that select another instruction, or none.
assert_rejected 'would change the size' 'bits 32 / o16 add eax, 1'
assert_rejected 'one register twice' 'bits 64 / vpgatherdd xmm0, [rax+xmm0], xmm1'
for mnemonic in vcvtpd2ps vcvtpd2dq vcvttpd2dq vcvtpd2ph vcvtdq2ph vcvtps2phx; do
    assert_rejected 'size of this operand is not specified' "bits 64 / $mnemonic xmm0, [rax]"
done
assert_silent 'c5 fd 5a 00' 'bits 64 / vcvtpd2ps xmm0, yword [rax]'
assert_silent '66 0f 5a 00' 'bits 64 / cvtpd2ps xmm0, [rax]'
for prefix in rex rex64 rex.W rex.wrxb rex64xz data16 addr32; do
    assert_rejected "the prefix '$prefix' is not supported" "bits 64 / $prefix jmp rax"
done
assert_silent '01 00 c3' 'data16 dw 1 / rex: ret'
