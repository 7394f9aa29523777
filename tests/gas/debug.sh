#!/usr/bin/env bash
# Line tables and call frame information.
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

cat >frames.s <<'EOF'
.cfi_sections .eh_frame, .debug_frame
f: .cfi_startproc; .cfi_personality 0x9b, routine; .cfi_lsda 0x1b, .Ltable
push %rbp; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %rbp, 0; mov %rsp, %rbp; .cfi_def_cfa_register 6
.skip 70; .cfi_remember_state; .cfi_register rbx, r12; .cfi_restore 3, 70; .skip 300; .cfi_restore_state
.cfi_offset 80, -24; .cfi_offset 3, 8; .cfi_escape 0x2e, 0x10; .cfi_same_value %r13; jmp f; .cfi_endproc
g: .cfi_startproc; .cfi_undefined rip; ret; .cfi_endproc
h: .cfi_startproc simple; .cfi_signal_frame; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc
.subsection 1; .cfi_startproc; nop; .cfi_def_cfa_offset 1000; nop; .cfi_endproc
.section .gcc_except_table, "a"; .Ltable:
EOF
assert_same_file frames.s
assert_same_file frames.s --gdwarf-cie-version=4

assert_same --gsframe <<'EOF'
.cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; .cfi_offset 6, -16; mov %rsp, %rbp; .cfi_def_cfa_register 6
.skip 300; leave; .cfi_def_cfa 7, 8; ret; .cfi_endproc
.cfi_startproc; lea 8(%rsp), %r10; .cfi_def_cfa 10, 0; push %rbp; .cfi_escape 0x10, 6, 2, 0x76, 0
push %r10; .cfi_escape 0x0f, 3, 0x76, 0x78, 6; ret; .cfi_endproc
.cfi_startproc; .cfi_undefined 16; hlt; .cfi_endproc
EOF

cat >lines.s <<'EOF'
.file 1 "a.c"; .file 2 "include/b.h"
.loc 1 3 1 view -0; .loc 1 4 2 view .Lsecond; jmp .; .loc 2 900 is_stmt 0 discriminator 300 view .Lthird
.p2align 1; .loc 1 5 view .Lsame; .p2align 4; .loc 1 6 view .Llater; .skip 20
.loc 1 2 prologue_end is_stmt 1; .p2align 3; nop; .loc 1 7; .loc 1 8 epilogue_begin; .skip 400; ret
.section .text.cold, "ax"; .loc 1 20; ret
.section .rodata; .uleb128 .Lsecond, .Lthird, .Lsame, .Llater
EOF
for version in 3 4 5; do
    assert_same_file lines.s --gdwarf-$version --debug-prefix-map "$PWD=/source"
done

cat >own.s <<'EOF'
.globl f; .type f, @function; .type g, @function
.macro twice
nop
nop
.endm
f: nop; nop
twice
.size f, .-f
# 40 "directory/other.S"
g: .rept 2
ret
.endr
.size g, .-g
.section .init, "ax"; ret
EOF
assert_same_file own.s --gdwarf-5
assert_same_file own.s --gdwarf-4 --32

# Compression changes nothing that a reader sees. With i386, the addends are compressed too.
for count in {1..60}; do
    printf '.type f%d, @function\nf%d: ret\n.size f%d, 1\n' "$count" "$count" "$count"
done >many.s
"$LODE" gas --32 -g many.s -o plain.o
for method in zlib zstd zlib-gnu; do
    "$LODE" gas --32 -g --compress-debug-sections=$method many.s -o compressed.o
    (($(stat -c %s compressed.o) < $(stat -c %s plain.o))) || fail "expected $method to shrink the object"
    [[ $method == zstd ]] || diff <(readelf -wi plain.o | tail -n +2) <(readelf -wi compressed.o | tail -n +2)
done

# The sum is stored in the order in which it is written.
echo '.file 0 "/" "a.c" md5 0x00112233445566778899aabbccddeeff; .loc 0 1; nop' | "$LODE" gas -o sum.o
python3 -c 'assert bytes.fromhex("00112233445566778899aabbccddeeff") in open("sum.o", "rb").read()'
