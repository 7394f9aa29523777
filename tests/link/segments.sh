#!/bin/bash
# PHDRS, OVERLAY, INCLUDE and INSERT.
# shellcheck source=tests/link/helpers.bash
. "$(dirname "$0")/helpers.bash"

gcc -x assembler -c -o parts.o - <<<$'.globl _start\n_start: ret\n.section .one,"a"\n.fill 5\n.section .two,"a"\n.fill 9\n.data\nvalue: .long 1'
echo 'OVERLAY 0x9000 : AT(0x20000) { .one { *(.one) } .two { *(.two) } }' >overlay.ld
echo 'SECTIONS { . = 0x1000; .text : { *(.text) } INCLUDE overlay.ld
      after = .; two = __load_start_two; .data : { *(.data) } }' >plain.ld
echo 'writable = 6; PHDRS { code PT_LOAD FILEHDR PHDRS; data PT_LOAD FLAGS(writable); }
      SECTIONS { . = 0x10000 + SIZEOF_HEADERS; .text : { *(.text) } :code .one : { *(.one .two) }
      .data 0x20000 : AT(0x30000) { *(.data) } :data }' >segments.ld
for script in plain.ld segments.ld; do
    "$LODE" ld -T $script parts.o -o ours
    ld.bfd -T $script parts.o -o theirs
    diff <(nm ours | cut -d' ' -f1,3) <(nm theirs | cut -d' ' -f1,3)
done
diff <(readelf -lW ours | grep LOAD) <(readelf -lW theirs | grep LOAD)

object main 'extern char mark[]; int main(void) { return *mark; }'
echo 'SECTIONS { .mark : { mark = .; BYTE(42) } } INSERT AFTER .rodata' >insert.ld
link_with gcc main.o -T insert.ld
assert_exit_status 42 ./program

sed -i 's/:data/:date/' segments.ld
assert_error "PHDRS has no segment of this name" "$LODE" ld -T segments.ld parts.o
echo 'MEMORY { rom : o = 0, l = 1K } SECTIONS { .text : { *(.text) } }' >regions.ld
assert_error "no memory region takes section '.text'" "$LODE" ld -T regions.ld parts.o
"$LODE" ld parts.o -Ttext=0x7000 -Tdata=0x9000 --section-start=.two=0x8800 -e 0x7001 -o placed
readelf -hSW placed >headers
grep -q 'Entry point address: *0x7001$' headers
grep -q '\.two .* 0*8800 ' headers
grep -q '\.data .* 0*9000 ' headers

echo 'SECTIONS { .text 0x1000 : { . += 4; *(.text) } }' >entry.ld
"$LODE" ld -T entry.ld --fatal-warnings --no-warn-rwx-segments parts.o -o placed
readelf -h placed | grep -q 'Entry point address: *0x1000$'
