#!/usr/bin/env bash
# AArch64: instruction fields, thunks, BTI and PAC, and the Cortex-A53 errata.
# shellcheck source=tests/link/cross.bash
. "$(dirname "$0")/cross.bash"
TRIPLE=aarch64-linux-gnu
EXIT='mov x8, 93; svc 0'

cross_assemble fields '.globl _start
    _start: movz x0, :abs_g3:value; movk x0, :abs_g2_nc:value; movk x0, :abs_g1_nc:value
    movk x0, :abs_g0_nc:value; movz x0, :abs_g1_s:negative; movz x0, :prel_g1:value
    adr x0, value; adrp x0, value; add x0, x0, :lo12:value; ldr x0, value
    ldrb w0, [x0, :lo12:value]; ldrh w0, [x0, :lo12:value]; ldr q0, [x0, :lo12:value]
    tbz x0, 1, other; b.eq other; bl other; bl absent
    add x0, x0, :tprel_hi12:local; ldr w0, [x0, :tprel_lo12:local]; movz x0, :tprel_g1:local
    adrp x3, :gottprel:local; ldr x3, [x3, :gottprel_lo12:local]
    adrp x0, :tlsdesc:local; ldr x1, [x0, :tlsdesc_lo12:local]; add x0, x0, :tlsdesc_lo12:local
    .tlsdesccall local; blr x1
    .weak absent
    .section .text.other, "ax"; .globl other; other: ret
    .data; .balign 16; .zero 32; value: .quad other; .word other - .; .short other - .
    .section .tdata, "awT"; .balign 64; .zero 8; local: .word 1'
echo 'negative = -0x12345;
    SECTIONS { .text 0x10000 : { *(.text*) } .data : { *(.data) } .tdata : { *(.tdata) } }' >script
assert_same_image -T script fields.o

# Calls over 128 MiB and over 4 GiB, to a function without a landing pad under BTI.
cross_assemble far ".globl _start
    _start: bti c; mov x0, 0; bl near; bl far; $EXIT
    .section .near, \"ax\"; near: add x0, x0, 40; ret
    .section .far, \"ax\"; far: add x0, x0, 2; ret"
FAR=(--section-start=.near=0x20000000 --section-start=.far=0x200000000)
"$LODE" ld "${FAR[@]}" far.o -o program
assert_exit_status 42 run_program
assert_match '__.*_veneer' "$TRIPLE-nm" program
"$LODE" ld "${FAR[@]}" -z force-bti far.o -o program 2>messages
grep -q 'far.o: warning: missing BTI property' messages
assert_match 'AArch64 feature: BTI' "$TRIPLE-readelf" -n program
assert_exit_status 42 run_program -cpu max

cross_assemble short '.globl _start; _start: b.eq far; .section .far, "ax"; .globl far; far: ret'
assert_error "against 'far'" "$LODE" ld -Ttext=0x1000 --section-start=.far=0x201000 short.o
grep -qF 'the distance 0x200000 does not fit in 21 bits (-0x100000 to 0xfffff)' messages
cross_assemble odd '.globl _start; _start: ldr x0, [x0, :lo12:odd]; .data; .byte 0; odd: .byte 0'
assert_error 'is not a multiple of 8' "$LODE" ld odd.o

# The PLT's forms, and a callee whose registers lazy binding must preserve.
cross_assemble caller '.variant_pcs callee; bl callee'
"$LODE" ld -shared -z force-bti -z bti-report=none -z pac-plt caller.o -o library.so
for tag in BTI_PLT PAC_PLT VARIANT_PCS; do
    assert_match "AARCH64_$tag" "$TRIPLE-readelf" -d library.so
done
assert_match 'VARIANT_PCS.*callee' "$TRIPLE-readelf" -W --dyn-syms library.so
assert_match 'autia1716' disassemble library.so

# The same bytes as data must stay as they are.
SEQUENCE='adrp x1, value; ldr x2, [sp]; ldr x0, [x1, :lo12:value]'
cross_assemble errata ".globl _start
    _start: mov x3, 6; b 1f; .balign 4096; .zero 4088
    1: $SEQUENCE
    str x2, [sp]; madd x0, x3, x3, x0; $EXIT
    .balign 4096; .zero 4088; .word 0x90000001, 0xf94003e2, 0xf9400020
    .data; .quad 0; value: .quad 6"
"$LODE" ld --fix-cortex-a53-843419 --fix-cortex-a53-835769 errata.o -o program
assert_exit_status 42 run_program
assert_output '835769 843419' xargs < <("$TRIPLE-nm" program | grep -oP '__erratum_\K\d+')
assert_no_match 'madd|\[x1' disassemble --disassemble=_start --stop-address=0x403020 program

# Address 0 is out of ADR's reach. Without KEEP, the unwind tables are garbage.
cross_assemble weak ".weak absent; .globl _start
    _start: .cfi_startproc; adr x0, absent; cbnz x0, 1f; mov x0, 42; 1: $EXIT; .cfi_endproc"
echo 'ENTRY(_start) SECTIONS { .text 0x40000000 : { *(.text) } .eh_frame : { *(.eh_frame) } }' >script
"$LODE" ld --gc-sections -T script weak.o -o program
assert_exit_status 42 run_program
assert_no_match eh_frame "$TRIPLE-readelf" -S program

# Under a script, a patch follows its own section, and does not enlarge a later range.
"$TRIPLE-as" -o bounded.o <<<'.globl _start; _start: .skip 0xff8; adrp x0, far; str x2, [x2]; ldr x1, [x0, :lo12:far]; ret
    .section .bounded, "ax"; ret; .data; far: .quad 0'
echo 'SECTIONS { .text 0 : { *(.text) first = .; *(.bounded) last = .; } .data 0x10000000 : { *(.data) } }
    ASSERT(last - first == 4, "a patch is in the range") ASSERT(first > 0x2000, "no patch")' >bounded.ld
"$LODE" ld --fix-cortex-a53-843419 -T bounded.ld bounded.o -o bounded
