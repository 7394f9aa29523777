#!/usr/bin/env bash
# Expressions, data, sections and symbols.
# shellcheck source=tests/gas/helpers.bash
. "$(dirname "$0")/helpers.bash"

printf 'binary\0data' >blob
echo '.byte 9' >part.s
assert_same --defsym given=0x10 -I . <<'EOF'
/* a comment
   of two lines */ .byte 1 /* and another */, 2 # and one more
/ a whole line
.byte 1+2*3, 1|2+4, 7/2, -7%2, 1<<3, ~5&0xff, !0, !5, 1<2, 2==3, 1&&2, 0||0, 5!1&15, 6^3, 010, 0b11, 'a, '#', '\n'
.quad -1>>1, 0xffffffffffffffff, 1UL<<40, given, .gasversion.; .octa 0x112233445566778899aabbccddeeff00, -1
.uleb128 0, 127, 128, end - start, 1<<63; .sleb128 -1, 63, 64, -65, start - end
.ascii "a\tb\101\x41\"", "; # /*"; .asciz "a" "b", "c"; .string16 "ab"; .base64 "AQID", "/w=="
.float 1.5, 0f-2e3, inf; .double .1, 1e-310; .tfloat 3; .hfloat 1; .bfloat16 1
start: .skip 3, 7; .fill 2, 3, 0x112233; .fill 1, 8, 5; .zero 2; .incbin "blob", 2, 5; .include "part.s"
.balign 2; .balignw 8, 0x1234; .p2align 4,, 3; .align 4, 1; .skip last - later; .org . + 3, 0xcc; .nops 20; .nop; end:
.long (end - start) / 4, (end - start) * 2 + (last - later), (end > start) & 1, forward
count = 1; .byte count; count = count + 1; .byte count; .equiv once, 3; .eqv twice, count * 2; count = 5
.byte twice; forward = end - start; base = %rsi; mov 8(base), base
.struct 4; field: .skip 8; next:
.data 2; .byte next; .data; later: .byte field; .subsection 1; .long 1; .previous; .byte 2; last:
EOF

assert_same <<'EOF'
.file "name.c"; .ident "first"; .ident "second"; .version "1.0"
.section .text.f, "axG", @progbits, f, comdat; .weak f; .type f, @function; f: call g; .size f, .-f
.section .rodata.f, "a?"; .quad f
.section .text.u, "ax", @progbits, unique, 1; ret; .section .text.u, "ax", @progbits, unique, 2; nop
.section .patch, "awo", @progbits, f; .quad f; .section .kept, "aR"; .section .gone, "e"
.section .init_array.00100, "aw"; .quad f; .section .note.mine, "a"; .section .bss.x; .skip 1 << 33
.section "quoted name", "", %nobits; .section .note.GNU-stack, "", @progbits; .text
.pushsection .one, 1, "a"; .byte 1; .pushsection .one; .byte 0; .popsection; .byte 2; .popsection; ret
.comm common, 12; .comm aligned, 4, 64; .local mine; .comm mine, 3, 8; .lcomm small, 6; .largecomm big, 9, 4
.globl alias, early, declared; .set alias, f; .set early, late + 1; .type late, @object; late: .size late, 4
.protected alias; .type unique, @gnu_unique_object; unique: "a b": .weakref reference, target; call reference
.globl v1, v2; v1: v2: .symver v1, v@V1; .symver v2, v@@V2, remove; .symver old, new@V1; call old
renamed = ext + 4; .long renamed
EOF
assert_same_file input.s --elf-stt-common=yes --noexecstack
