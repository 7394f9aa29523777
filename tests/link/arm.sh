#!/usr/bin/env bash
# Arm: instruction fields, interworking, veneers, .ARM.exidx and build attributes.
# shellcheck source=tests/link/cross.bash
. "$(dirname "$0")/cross.bash"
TRIPLE=arm-none-eabi

cat >script <<'EOF'
SECTIONS {
    .text 0x08000000 : { LONG(thumb + 1) LONG(alias) *(.text*) }
    .ARM.extab : { *(.ARM.extab*) }
    .ARM.exidx : { *(.ARM.exidx*) }
    .data 0x20000000 : AT(0x08001000) { *(.ram) *(.data) }
    alias = thumb;
}
EOF
define() {
    echo ".section ${3:-.text.$2}, \"ax\"; .$1; .align 2; .globl $2; .type $2, %function; $2:"
}

cross_assemble fields ".syntax unified; .weak absent
    $(define arm arm) bl thumb; blx other; bl absent; bleq other
    movw r0, :lower16:thumb + 4; movt r0, :upper16:value - 4; movw r0, :lower16:value - .
    add r0, pc, #:pc_g0_nc:(other - 8); add r0, r0, #:pc_g1_nc:(other - 4); ldr r0, [r0, #:pc_g2:(other)]
    $(define thumb thumb) bl arm; nop; blx thumb; bl other; bl absent; beq.w thumb2; b.w thumb2
    movw r0, :lower16:value; movt r0, :upper16:value; b.n thumb2; beq.n thumb2
    $(define thumb thumb2) bx lr
    $(define arm other) bx lr
    .data; value: .word thumb, thumb(target1), thumb(target2)" -march=armv7-a
assert_same_image -e arm -T script --no-fix-cortex-a8 fields.o

# A call from flash to RAM and back, with each kind of veneer.
check_veneers() {
    local caller=$1 callee=$2 branch=$3
    cross_assemble veneers ".syntax unified
        $(define thumb thumb) bx lr
        $(define "$caller" flash) $branch ram
        $(define "$callee" ram .ram) $branch flash" "${@:4}"
    assert_same_image -e flash -T script veneers.o
    assert_match __ram_veneer "$TRIPLE-nm" program
    assert_same_image -e flash -T script --pic-veneer veneers.o
}
check_veneers thumb thumb bl -mcpu=cortex-m0
check_veneers thumb thumb b.w -mcpu=cortex-m4
check_veneers arm arm b -mcpu=cortex-r5
check_veneers thumb thumb bl -mcpu=cortex-r5
check_veneers thumb thumb b.w -mcpu=cortex-r5
cross_assemble veneers ".syntax unified; $(define thumb thumb) bl ram; $(define arm ram .ram) bl thumb" \
    -mcpu=arm7tdmi
assert_same_image -e thumb -T script veneers.o

# Execute-only code gets a veneer without a literal.
for processor in cortex-m0 cortex-m3; do
    cross_assemble pure '.syntax unified; .thumb; .section .text.pure, "0x20000006"
        .globl _start; .thumb_func; _start: movs r0, 42; bl far
        .section .far, "ax"; .thumb_func; far: movs r7, 1; svc 0' -mcpu=$processor
    "$LODE" ld --section-start=.far=0x12345678 -Ttext=0x10000 pure.o -o program
    assert_exit_status 42 qemu-arm ./program
    assert_no_match 'ldr|\.word' disassemble program
done

# Equal entries merge, and code without an entry gets a terminator before it.
function_with() {
    echo "$(define thumb "$1") .fnstart; $2; bx lr; .fnend"
}
cross_assemble unwind ".syntax unified
    $(function_with thumb .cantunwind); $(function_with second .cantunwind)
    $(function_with third '.save {r4, lr}'); $(function_with fourth '.save {r4, lr}')
    $(define thumb __aeabi_unwind_cpp_pr0) bx lr
    $(function_with last '.personality thumb; .save {r4, lr}')" -mcpu=cortex-m3
assert_same_image -e thumb -T script --no-merge-exidx-entries unwind.o
assert_same_image -e thumb -T script unwind.o
assert_output 5 grep -c '^0x' <("$TRIPLE-readelf" -u program)
assert_match 'EXIDX' "$TRIPLE-readelf" -l program

compile() {
    "$TRIPLE-gcc" -c -x c "${@:2}" -o "$1.o" - <<<"float $1(float x) { return x * 2; }"
}
compile soft -mcpu=cortex-m3
compile hard -mcpu=cortex-m4 -mfloat-abi=hard
compile softfp -mcpu=cortex-m4 -mfloat-abi=softfp -fno-short-enums
compile application -mcpu=cortex-a9
assert_error 'hard.o: error: float ABI mismatch: it uses VFP registers for arguments (-mfloat-abi=hard), but soft.o' \
    "$LODE" ld -r soft.o hard.o
"$LODE" ld -r --no-warn-mismatch soft.o hard.o
assert_error 'it uses the A profile, but soft.o uses the M profile' "$LODE" ld -r soft.o application.o
"$LODE" ld -r soft.o softfp.o -o joined.o 2>messages
grep -q 'softfp.o: warning: enum size mismatch' messages
"$TRIPLE-ld" -r --no-enum-size-warning soft.o softfp.o -o expected.o
assert_output "$("$TRIPLE-readelf" -A expected.o)" "$TRIPLE-readelf" -A joined.o
"$LODE" ld -e hard hard.o -o program
assert_match 'Version5 EABI, hard-float ABI' "$TRIPLE-readelf" -h program

# A script can give some dynamic relocations a table of their own.
cross_assemble tables '.data; 1: .word 1b; .section .data.runtime, "aw"; .word 1b, 1b'
echo 'SECTIONS { .data : { *(.data*) } .runtime_rel : { *(.rel*.runtime) } .rel.dyn : { *(.rel*) } }' >script
"$LODE" ld -pie --no-dynamic-linker -e 0 -T script tables.o -o program
assert_match "'.runtime_rel' .* contains 2 entries" "$TRIPLE-readelf" -r program
assert_match "'.rel.dyn' .* contains 1 entry" "$TRIPLE-readelf" -r program
assert_match 'RELSZ\) +24' "$TRIPLE-readelf" -d program

# Each kind of branch that the Cortex-A8 erratum affects, across a page boundary.
for branch in 'b.w near' 'bl near' 'bne.w near' 'blx other'; do
    cross_assemble erratum ".syntax unified; $(define thumb thumb) .balign 4096
        .arm; .type other, %function; other: bx lr
        .thumb; near: bx lr; .zero 4084; add.w r0, r0, 1; $branch" -mcpu=cortex-a8
    assert_same_image -e thumb erratum.o
    assert_match __erratum_657417 "$TRIPLE-nm" program
    assert_same_image -e thumb --no-fix-cortex-a8 erratum.o
done

"$TRIPLE-gcc" -mcpu=cortex-m33 -mcmse -c -x c -o secure.o - <<<'__attribute__((cmse_nonsecure_entry)) void f(void) {}'
assert_error "'__acle_se_f' needs a secure gateway veneer" "$LODE" ld -e f secure.o

# A script's expression keeps the Thumb bit, and GOT offsets count from the output section.
cross_assemble derived ".syntax unified; $(define thumb thumb) bx lr
    .data; .word chosen, shifted, odd, thumb(GOT), thumb(GOTOFF)" -mcpu=cortex-m3
echo 'chosen = DEFINED(other) ? other : thumb; shifted = ABSOLUTE(thumb) + 2; odd = thumb + 1;
    SECTIONS { .text 0x100 : { *(.text*) LONG(odd) } .got : { *(.got*) } .data : { *(.data) } }' >script
assert_same_image -e chosen -T script derived.o
assert_match 'Entry point address: +0x101' "$TRIPLE-readelf" -h program
