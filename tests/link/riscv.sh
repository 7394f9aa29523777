#!/usr/bin/env bash
# RISC-V: relaxation, label differences, TLS descriptors, and attributes.
# shellcheck source=tests/link/cross.bash
. "$(dirname "$0")/cross.bash"
TRIPLE=riscv64-linux-gnu

cat >code.s <<'EOF'
    .globl _start
    .weak absent
_start:
    .option push; .option norelax; lla gp, __global_pointer$; .option pop
    call near; tail near; call middle; call far
    lui a0, %hi(small); lw a1, %lo(small)(a0); sw a1, %lo(small + 4)(a0)
    lui a0, %hi(far); addi a0, a0, %lo(far)
    lla a0, small; lla a0, absent; lui a0, %hi(absent); addi a0, a0, %lo(absent)
    lui a0, %tprel_hi(local); add a0, a0, tp, %tprel_add(local); lw a0, %tprel_lo(local)(a0)
    beqz a0, near
    .balign 16
near:
    ret
    .size _start, . - _start
    .zero 3000
middle:
    tail _start
    .section .far, "ax"
far: ret
    .data
    .word near - _start; .half middle - near; .byte near - _start
    .section .sdata, "aw"
    .zero 64
small: .word 1, 2
    .size small, 8
    .section .tdata, "awT"
local: .word 3
EOF
cat >script <<'EOF'
SECTIONS {
    .text 0x80000 : { *(.text) }
    .data : { *(.data) __global_pointer$ = . + 0x400; *(.sdata) }
    .tdata : { *(.tdata) }
    .far 0x200000 : AT(0x82000) { *(.far) }
}
EOF
for flags in '32 rv32imac ilp32' '32 rv32i ilp32' '64 rv64gc lp64d'; do
    read -r bits isa abi <<<"$flags"
    "$TRIPLE-as" -march="$isa" -mabi="$abi" code.s -o code.o
    assert_same_image -m "elf${bits}lriscv" --no-relax -T script code.o
    assert_same_image -m "elf${bits}lriscv" -T script code.o
    assert_output "$("$TRIPLE-nm" -S expected | grep ' _start')" grep ' _start' <("$TRIPLE-nm" -S program)
done
"$LODE" ld --no-relax-gp -T script code.o -o program 2>messages
assert_no_match '\(gp\)' disassemble program
"$LODE" ld --emit-relocs -T script code.o -o program 2>messages
assert_match 'R_RISCV_RVC_JUMP.*near' "$TRIPLE-readelf" -rW program

# ULEB128 differences and TLS descriptors, which the packaged assembler lacks.
assemble_with_llvm() {
    llvm-mc-22 -triple=riscv64 -mattr=+c,+d,+relax -target-abi=lp64d -filetype=obj -o "$1.o" <<<"$2"
}
assemble_with_llvm leb '.globl _start
    _start: call next; .zero 124; next: lla a0, 2f; lbu a0, (a0); li a7, 93; ecall
    .data; 2: .uleb128 next - _start'
"$LODE" ld leb.o -o program
assert_exit_status $((0x80)) run_program # 128 in two bytes, where the input has 132
assemble_with_llvm descriptor '.globl get_local
    get_local: 1: auipc a1, %tlsdesc_hi(local); ld t1, %tlsdesc_load_lo(1b)(a1)
    addi a0, a1, %tlsdesc_add_lo(1b); jalr t0, 0(t1), %tlsdesc_call(1b)
    add a0, a0, tp; lw a0, (a0); ret'
"$TRIPLE-gcc" -c -fPIC -x c -o local.o - <<<'__thread int local = 42;'
"$TRIPLE-gcc" -c -x c -o main.o - <<<'int get_local(void); int main(void) { return get_local(); }'
"$LODE" ld -shared local.o -o local.so
for definition in local.o local.so; do
    link_with "$TRIPLE-gcc" main.o descriptor.o $definition
    assert_exit_status 42 run_program
done
"$LODE" ld -shared descriptor.o -o descriptor.so
assert_match 'R_RISCV_TLSDESC.*local' "$LODE" readelf -rW descriptor.so

cross_assemble soft 'ret' -march=rv64imac -mabi=lp64
cross_assemble bits 'ret' -march=rv64i_zbb_zicsr -mabi=lp64
cross_assemble hard 'ret' -march=rv64gc -mabi=lp64d
"$LODE" ld -r bits.o soft.o -o joined.o
"$TRIPLE-ld" -r bits.o soft.o -o expected.o
assert_output "$("$TRIPLE-readelf" -A expected.o)" "$TRIPLE-readelf" -A joined.o
assert_match 'Flags: .*RVC, soft-float' "$TRIPLE-readelf" -h joined.o
assert_error 'hard.o: error: float ABI mismatch: it uses lp64d (double float), but soft.o uses lp64' \
    "$LODE" ld -r soft.o hard.o
cross_assemble jump '.globl _start; _start: jal far; .section .far, "ax"; .globl far; far: ret'
assert_error 'the distance 0x1ff000 does not fit in 21 bits' \
    "$LODE" ld -Ttext=0x1000 --section-start=.far=0x200000 jump.o
